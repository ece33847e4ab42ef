//! The body of a loop over groups, as code that all invocations of a group run in step. They share out the loops
//! over threads, and leave any other effect to the first of them.

use super::storage_classes;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::builder::threads;
use crate::ir::builder::words;
use crate::ir::{
    self, Block, Combine, Kind, Op, Place, Program, Root, Space, Statement, Step, Value, Var,
};
use crate::types::Ty;

struct Group<'a> {
    program: &'a mut Program,
    /// The invocation's number in its group.
    lane: Value,
    declared: Vec<Var>,
    used: HashSet<Value>,
    /// If threads can panic, the values that may then be anything.
    spoilt: Option<HashSet<Value>>,
}

pub fn lower(
    program: &mut Program,
    body: &mut Block,
    lane: Value,
    notes: &mut Vec<(Span, String)>,
) {
    let declared = storage_classes::assign(program, body, notes);
    let (mut roots, mut loaded, mut can_panic) = (Vec::new(), HashSet::default(), false);
    ir::visit(body, &mut |Statement { kind, .. }| {
        roots.extend(kind.operands());
        loaded.extend(
            kind.bound()
                .into_iter()
                .filter(|it| !matches!(kind, Kind::For(of) if of.counter == *it)),
        );
        can_panic |= kind
            .as_threads()
            .is_some_and(|it| program.reaches(&it.body, Kind::is_check));
    });
    let used = HashSet::from_iter(program.values.reachable(roots, |_| false));
    Group {
        program,
        lane,
        declared,
        used,
        spoilt: can_panic.then_some(loaded),
    }
    .in_step(body);
}

impl Group<'_> {
    fn in_step(&mut self, block: &mut Block) {
        for Statement { mut kind, span } in std::mem::take(block) {
            if kind.as_threads().is_none() {
                kind.blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.in_step(inner));
            }
            match &mut kind {
                Kind::Store(
                    Place {
                        root: Root::Var(var),
                        ..
                    },
                    _,
                ) if self.declared.contains(var) && !self.program.vars[var.0].is_shared => {
                    block.push(kind.at(span))
                }
                Kind::Store(place, value) if self.program.values[*value].op == Op::Repeat => {
                    block.push(fill(self.program, place, *value, span))
                }
                Kind::Atomic { previous, .. } if self.used.contains(previous) => {
                    let drawn = self
                        .program
                        .values
                        .bind(self.program.values[*previous].ty.clone());
                    let previous = std::mem::replace(previous, drawn);
                    block.extend(self.broadcast(kind, drawn, previous, span));
                }
                Kind::Store(..) | Kind::Atomic { .. } | Kind::Reduce(..) | Kind::Print(..) => {
                    block.push(self.once(vec![kind], span))
                }
                // What a thread that panicked has left behind is no bound for a loop.
                Kind::Loop(_, body) if self.spoilt.is_some() => {
                    body.splice(..0, self.give_up_after_panic(span));
                    block.push(kind.at(span));
                }
                Kind::For(it) if self.may_be_spoilt(it.count) => block.extend(
                    self.give_up_after_panic(span)
                        .into_iter()
                        .chain([kind.at(span)]),
                ),
                _ => block.push(kind.at(span)),
            }
        }
    }

    fn may_be_spoilt(&self, value: Value) -> bool {
        self.spoilt.as_ref().is_some_and(|spoilt| {
            self.program
                .values
                .reachable([value], |_| false)
                .iter()
                .any(|it| spoilt.contains(it))
        })
    }

    fn once(&mut self, effects: Vec<Kind>, span: Span) -> Statement {
        let zero = self.program.values.usize(0);
        let is_first = self.program.values.test(Op::Eq, self.lane, zero);
        Kind::If(
            is_first,
            effects.into_iter().map(|kind| kind.at(span)).collect(),
            Vec::new(),
        )
        .at(span)
    }

    /// The first invocation runs a statement that defines `found`, which all then have as `result`.
    fn broadcast(
        &mut self,
        statement: Kind,
        found: Value,
        result: Value,
        span: Span,
    ) -> [Statement; 2] {
        let var = self
            .program
            .new_var("broadcast", self.program.values[found].ty.clone());
        self.program.vars[var.0].is_shared = true;
        [
            self.once(vec![statement, Kind::Store(var.into(), found)], span),
            Kind::Load(result, var.into()).at(span),
        ]
    }

    fn give_up_after_panic(&mut self, span: Span) -> Block {
        let values = &mut self.program.values;
        let ([previous, record], none, first) = (
            [(); 2].map(|()| values.bind(Ty::U32)),
            values.word(0),
            values.usize(0),
        );
        let calm = values.test(Op::Eq, record, none);
        let read = Kind::Atomic {
            place: words(Space::State, first),
            op: Combine::Or,
            value: none,
            previous,
        };
        let leave = Kind::If(calm, Vec::new(), vec![Kind::Return(None).at(span)]).at(span);
        self.broadcast(read, previous, record, span)
            .into_iter()
            .chain([leave])
            .collect()
    }
}

/// Has the threads store an array that repeats one element.
pub fn fill(program: &mut Program, place: &Place, mut value: Value, span: Span) -> Statement {
    let mut extents = Vec::new();
    while program.values[value].op == Op::Repeat {
        extents.push(program.values[value].ty.arity());
        value = program.values[value].operands[0];
    }
    let mut left = extents.iter().product();
    let count = program.values.usize(left);
    threads(program, count, span, |program, mut thread| {
        let mut place = place.clone();
        for extent in extents {
            left /= extent;
            let stride = program.values.usize(left);
            place = place.then(Step::Index(program.values.binary(Op::Div, thread, stride)));
            thread = program.values.binary(Op::Rem, thread, stride);
        }
        vec![Kind::Store(place, value).at(span)]
    })
}
