//! Turns the body of a loop over groups into code that all invocations of a group run in step.
//!
//! ```text
//! sums[g] = s                 =>   if invocation == 0 { sums[g] = s }
//! old = atomic next += 1           if invocation == 0 { broadcast = atomic next += 1 }; old = broadcast
//! ```
//!
//! They share out the loops over threads. Each computes the rest for itself, and comes to the same values, so an effect
//! that others could see is left to the first of them. `barriers` then keeps them from overtaking each other.

use super::{bits, failed_threads};
use crate::analysis::effects::{Effect, Effects, effect};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::builder::{only_if, threads, words};
use crate::ir::{
    self, Block, Combine, Kind, Op, Place, Program, Root, Space, Statement, Step, Substitution,
    Value, Var,
};
use crate::types::{Scalar, Ty};

struct Group<'a> {
    program: &'a mut Program,
    /// The invocation's number in its group.
    invocation: Value,
    /// The variables that are declared outside the loops over threads.
    declared: Vec<Var>,
    used: HashSet<Value>,
    /// If threads can panic, the values that may then be anything.
    spoilt: Option<HashSet<Value>>,
    /// The words of shared memory that are left, and the last one that was taken for a broadcast.
    room: u32,
    broadcast: Option<Var>,
    /// What stands for each old value that has been broadcast.
    received: Substitution,
}

/// `room` is the shared memory that is free. One word more is always kept for this pass.
pub fn lower(
    program: &mut Program,
    body: &mut Block,
    invocation: Value,
    declared: Vec<Var>,
    room: u32,
) {
    let prints = Effects::of(program, body).prints;
    if prints {
        failed_threads::stop_at(program, body);
    }
    let mut operands = Vec::new();
    let mut loaded = HashSet::default();
    let mut can_panic = false;
    ir::visit(body, &mut |Statement { kind, .. }| {
        operands.extend(kind.operands());
        let is_counter =
            |value: &Value| matches!(kind, Kind::For(repeat) if repeat.counter == *value);
        loaded.extend(kind.bound().into_iter().filter(|value| !is_counter(value)));
        can_panic |= kind
            .as_threads()
            .is_some_and(|threads| program.reaches(&threads.body, Kind::is_check));
    });
    let mut group = Group {
        used: HashSet::from_iter(program.values.reachable(operands, |_| false)),
        program,
        invocation,
        declared,
        spoilt: (can_panic && !prints).then_some(loaded),
        room,
        broadcast: None,
        received: Substitution::default(),
    };
    group.in_step(body);
    if !group.received.is_empty() {
        group
            .program
            .values
            .substitute_in(body, &mut group.received);
    }
}

impl Group<'_> {
    fn in_step(&mut self, block: &mut Block) {
        for Statement { mut kind, span } in std::mem::take(block) {
            if kind.as_threads().is_none() {
                kind.blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.in_step(inner));
            }
            // What a thread that panicked has left behind is no bound for a loop.
            match &mut kind {
                Kind::Loop(_, body) if self.spoilt.is_some() => {
                    _ = body.splice(..0, self.give_up_after_panic(span))
                }
                Kind::For(repeat) if self.may_be_spoilt(repeat.count) => {
                    block.extend(self.give_up_after_panic(span))
                }
                _ => {}
            }
            match kind {
                _ if !self.is_seen_by_others(&kind) => block.push(kind.at(span)),
                Kind::Store(place, value) if self.program.values[value].op == Op::Repeat => {
                    block.push(fill(self.program, &place, value, span));
                }
                Kind::Atomic {
                    place,
                    op,
                    value,
                    previous,
                } if self.used.contains(&previous) => {
                    let received = self.broadcast_update(place, op, value, span, block);
                    self.program.values.copy_name(previous, received);
                    self.received.insert(previous, received);
                }
                _ => block.push(self.once(vec![kind.at(span)], span)),
            }
        }
    }

    /// Whether the statement's own effect would show if every invocation had it.
    fn is_seen_by_others(&self, kind: &Kind) -> bool {
        let is_private = |root: Root| matches!(root, Root::Var(var) if self.declared.contains(&var) && !self.program.vars[var.0].is_shared);
        match effect(kind) {
            Some(Effect::Store(place)) => !is_private(place.root),
            Some(
                Effect::Atomic { .. } | Effect::Reduce(_) | Effect::Print | Effect::Allocate(_),
            ) => true,
            Some(
                Effect::Load(_)
                | Effect::Declare(_)
                | Effect::Call(_)
                | Effect::Check
                | Effect::Loop
                | Effect::Jump(_)
                | Effect::Synchronise,
            )
            | None => false,
        }
    }

    fn may_be_spoilt(&self, value: Value) -> bool {
        self.spoilt.as_ref().is_some_and(|spoilt| {
            let sources = self.program.values.reachable([value], |_| false);
            sources.iter().any(|source| spoilt.contains(source))
        })
    }

    fn once(&mut self, effects: Block, span: Span) -> Statement {
        only_if(
            self.program.apply(Op::Eq, self.invocation, 0),
            effects,
            span,
        )
    }

    /// The first invocation makes an atomic update, and all get the old value. That has one word at most.
    fn broadcast_update(
        &mut self,
        place: Place,
        op: Combine,
        value: Value,
        span: Span,
        block: &mut Block,
    ) -> Value {
        let word = self.broadcast_word();
        let values = &mut self.program.values;
        let scalar = values[value].ty.as_scalar().unwrap_or(Scalar::U32);
        let previous = values.bind(Ty::Scalar(scalar));
        let steps = [
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            },
            Kind::Store(word.into(), bits::words_of(values, previous)[0]),
        ];
        block.push(self.once(steps.map(|kind| kind.at(span)).into(), span));
        let received = self.program.load(word.into(), span, block);
        bits::from_words(&mut self.program.values, scalar, &[received])
    }

    /// A word of its own saves a broadcast the barrier that ends the one before.
    fn broadcast_word(&mut self) -> Var {
        if let (Some(last), 0) = (self.broadcast, self.room) {
            return last;
        }
        self.room -= u32::from(self.broadcast.is_some());
        let word = self.program.new_var("broadcast", Ty::U32);
        self.program.vars[word.0].is_shared = true;
        *self.broadcast.insert(word)
    }

    fn give_up_after_panic(&mut self, span: Span) -> Block {
        let mut block = Vec::new();
        let none = self.program.values.word(0);
        let first = words(Space::State, self.program.values.usize(0));
        let record = self.broadcast_update(first, Combine::Or, none, span, &mut block);
        let calm = self.program.values.test(Op::Eq, record, none);
        block.push(Kind::If(calm, Vec::new(), vec![Kind::Return(None).at(span)]).at(span));
        block
    }
}

/// Has the threads store an array that repeats one element.
pub fn fill(program: &mut Program, place: &Place, mut value: Value, span: Span) -> Statement {
    let mut extents = Vec::new();
    while program.values[value].op == Op::Repeat {
        extents.push(program.values[value].ty.arity());
        value = program.values[value].operands[0];
    }
    let mut stride: u32 = extents.iter().product();
    threads(program, stride, span, |program, mut rest| {
        let mut place = place.clone();
        for extent in extents {
            stride /= extent;
            let [index, within] = program.div_rem(rest, stride);
            place = place.then(Step::Index(index));
            rest = within;
        }
        vec![Kind::Store(place, value).at(span)]
    })
}
