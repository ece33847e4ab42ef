//! Builds the loop that `batches` has decided on, with as few serial tasks in a round as can be.
//!
//! A `while` tests first and often counts last, which would be two serial tasks of their own. So the test moves to
//! the end of the round before, and from there both move up past the last parallel loops, into the serial task that
//! finishes a reduction. Those loops still have to run in the round that turns out to be the last: that is `Ending`.

use std::slice::from_ref;

use super::split::may_overtake;
use crate::analysis::footprint::{Footprint, can_fail};
use crate::analysis::placement::{Placement, is_driven};
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Copier, Kind, Label, Op, Phase, Predicate, Program, Statement, Value, Var,
};
use crate::types::Ty;

/// How many rounds each batch has more than the one before.
const GROWTH: u32 = 2;

/// A new variable on the device, and the value as which the host reads it.
pub fn watch(program: &mut Program, name: &str, ty: Ty) -> (Var, Value) {
    let watched = (program.new_var(name, ty.clone()), program.values.bind(ty));
    program.predication.watched.push(watched);
    watched
}

/// The loop's exits already store to `phase`. `carried` are the host's variables that outlive a round.
pub fn batched(
    program: &mut Program,
    placement: &mut Placement,
    mut it: Statement,
    phase: (Var, Value),
    carried: &[Var],
) -> Block {
    let copies = Vec::from_iter(carried.iter().map(|var| {
        let ir::Variable { name, ty, .. } = program.vars[var.0].clone();
        (*var, watch(program, &format!("last_{name}"), ty))
    }));
    let (label, span) = (program.new_label(), it.span);
    let mut builder = Builder {
        program,
        placement,
        phase,
        copies,
        label,
        span,
        before: Vec::new(),
    };
    builder.declare(phase.0, Some(Phase::Running as u32));
    builder
        .copies
        .clone()
        .into_iter()
        .for_each(|(_, (copy, _))| builder.declare(copy, None));

    let mut round = std::mem::take(it.kind.blocks_mut().remove(0));
    builder.keep_copies(&mut round);
    builder.clamp_indices(&mut round);
    let mut predicated = builder.tighten(&mut round, matches!(it.kind, Kind::Loop(..)));
    builder.stop_at_known_exits(&mut round);
    builder.do_once(&mut round);
    round.extend(builder.count_down(&it.kind));
    *it.kind.blocks_mut()[0] = round;
    predicated.push(it);
    let predicated = builder.predicate(label, Phase::Running, predicated);
    builder.before.into_iter().chain([predicated]).collect()
}

pub struct Builder<'a> {
    pub program: &'a mut Program,
    pub placement: &'a mut Placement,
    phase: (Var, Value),
    /// Each carried variable, with its copy.
    copies: Vec<(Var, (Var, Value))>,
    /// Of the block around the loop.
    label: Label,
    pub span: Span,
    before: Block,
}

impl Builder<'_> {
    fn declare(&mut self, var: Var, start: Option<u32>) {
        let start = start.map(|start| Kind::Store(var.into(), self.program.values.word(start)));
        self.before.extend(
            [Kind::Declare(var)]
                .into_iter()
                .chain(start)
                .map(|kind| kind.at(self.span)),
        );
    }

    pub fn counter(&mut self, name: &str, start: u32) -> Var {
        let var = self.program.new_var(name, Ty::U32);
        self.declare(var, Some(start));
        var
    }

    pub fn load(&mut self, var: Var, block: &mut Block) -> Value {
        let value = self
            .program
            .values
            .bind(self.program.vars[var.0].ty.clone());
        block.push(Kind::Load(value, var.into()).at(self.span));
        value
    }

    pub fn is_exit(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Store(place, _) if *place == self.phase.0.into())
    }

    fn exits(&self, statement: &Statement) -> bool {
        ir::any(from_ref(statement), |kind| self.is_exit(kind))
    }

    fn predicate(&mut self, label: Label, open_until: Phase, block: Block) -> Statement {
        let predicate = Predicate {
            phase: self.phase.0,
            open_until,
            wait: self.wait(open_until),
            span: self.span,
        };
        self.program.predication.blocks.insert(label, predicate);
        Kind::Block(label, block).at(self.span)
    }

    pub fn wait(&mut self, open_until: Phase) -> Block {
        let open_until = self.program.values.word(open_until as u32);
        let is_closed = self.program.values.test(Op::Lt, open_until, self.phase.1);
        let watched = self
            .copies
            .iter()
            .map(|(_, copy)| *copy)
            .chain([self.phase]);
        let restore = self
            .copies
            .iter()
            .map(|&(var, (_, seen))| Kind::Store(var.into(), seen));
        let leave = restore
            .chain([Kind::Break(self.label)])
            .map(|kind| kind.at(self.span))
            .collect();
        let loads = watched.map(|(var, seen)| Kind::Load(seen, var.into()));
        loads
            .chain([Kind::If(is_closed, leave, Vec::new())])
            .map(|kind| kind.at(self.span))
            .collect()
    }

    /// The loads stand before the statement that exits, as inside it they would take their variables to the device.
    fn keep_copies(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            if is_driven(&statement) {
                statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.keep_copies(inner));
            } else if self.exits(&statement) {
                let copies = self.copies.clone().into_iter();
                let stores = Vec::from_iter(
                    copies.map(|(var, (copy, _))| Kind::Store(copy.into(), self.load(var, block))),
                );
                let mut exit = vec![statement];
                ir::rewrite(&mut exit, &mut |statement, block| {
                    let stores = stores.iter().filter(|_| self.is_exit(&statement.kind));
                    block.extend(stores.map(|kind| kind.clone().at(statement.span)));
                    block.push(statement);
                });
                block.extend(exit);
                continue;
            }
            block.push(statement);
        }
    }

    /// Moves the serial code at the two ends of a round to the last serial task within it. Returns the first test.
    fn tighten(&mut self, round: &mut Block, may_rotate: bool) -> Block {
        let launches = |it: &Statement| it.kind.is_parallel() || is_driven(it);
        let (first, last) = (
            round.iter().position(launches),
            round.iter().rposition(launches),
        );
        let (start, end) = (first.unwrap_or(0), last.map_or(0, |last| last + 1));
        let test = round[..start]
            .iter()
            .rposition(|it| self.exits(it))
            .map_or(0, |last| last + 1);
        let (head, rest) = (
            Footprint::of(self.program, &round[..test]),
            Footprint::of(self.program, &round[test..]),
        );
        let declares =
            |kind: &Kind| matches!(kind, Kind::Declare(var) if rest.touches(ir::Root::Var(*var)));
        let test = if may_rotate && !head.feeds(&rest) && !ir::any(&round[..test], declares) {
            test
        } else {
            0
        };

        let mut copier = Copier::default();
        let mut first_test = copier.block(self.program, &round[..test]);
        for known in Vec::from_iter(round[..test].iter().filter_map(|it| self.known_exit(it))) {
            let known = copier.value(self.program, known);
            first_test.push(self.wait_if(known));
        }
        round.rotate_left(test);
        let end = end - test;
        let Some(serial) = round[..end].iter().rposition(|it| self.has_serial_task(it)) else {
            return first_test;
        };
        let (loops, tail) = (&round[serial + 1..end], &round[end..]);
        // A check among the loops may be what keeps an index or a count of the tail in range.
        let needs_checks = |kind: &Kind| {
            kind.is_loop() || kind.place().is_some_and(|it| it.indices().next().is_some())
        };
        if !loops.is_empty()
            && self.joins(&round[serial], tail)
            && Footprint::of(self.program, loops).commutes_with(&Footprint::of(self.program, tail))
            && !(can_fail(self.program, loops)
                && (can_fail(self.program, tail) || ir::any(tail, needs_checks)))
            && !ir::any(loops, |kind| {
                matches!(kind, Kind::Require(..) | Kind::Allocate(..))
            })
        {
            let (mut tail, loops) = (round.split_off(end), round.split_off(serial + 1));
            let (ending, label) = (
                self.program.values.word(Phase::Ending as u32),
                self.program.new_label(),
            );
            ir::rewrite(
                &mut tail,
                &mut |statement, block| match self.is_exit(&statement.kind) {
                    true => block.push(Kind::Store(self.phase.0.into(), ending).at(statement.span)),
                    false => block.push(statement),
                },
            );
            round.extend(
                tail.into_iter()
                    .chain([self.predicate(label, Phase::Ending, loops)]),
            );
        }
        first_test
    }

    /// Whether `tail` has serial code, and from its first exit on is sure to stay one task when it follows `earlier`.
    fn joins(&mut self, earlier: &Statement, tail: &[Statement]) -> bool {
        let (earlier, first_exit) = (
            Footprint::of(self.program, from_ref(earlier)),
            tail.iter().position(|it| self.exits(it)),
        );
        tail.iter().any(|it| self.has_serial_task(it))
            && tail[first_exit.unwrap_or(tail.len())..]
                .iter()
                .all(|it| self.has_serial_task(it) || may_overtake(self.program, it, &earlier))
    }

    pub fn has_serial_task(&mut self, statement: &Statement) -> bool {
        let values = &self.program.values;
        match &statement.kind {
            Kind::For(it) if it.parallel.is_some() => self.placement.is_on_device(values, it.count),
            kind if is_driven(statement) => kind
                .blocks()
                .into_iter()
                .flatten()
                .any(|it| self.has_serial_task(it)),
            _ => self.placement.needs_device(values, statement),
        }
    }

    /// Ends a round. A `for` that runs out needs a last wait only to set the host's variables.
    fn count_down(&mut self, it: &Kind) -> Block {
        let (size, queued, mut block) = (
            self.counter("batch", GROWTH),
            self.counter("queued", 0),
            Vec::new(),
        );
        let (old_size, old_queued) = (self.load(size, &mut block), self.load(queued, &mut block));
        let (mut wait, values) = (self.wait(Phase::Running), &mut self.program.values);
        let [zero, one, growth] = [0, 1, GROWTH].map(|it| values.word(it));
        let (new_size, new_queued) = (
            values.binary(Op::Add, old_size, growth),
            values.binary(Op::Add, old_queued, one),
        );
        let mut is_due = values.test(Op::Eq, new_queued, old_size);
        if let (Kind::For(it), false) = (it, self.copies.is_empty()) {
            let one = values.usize(1);
            let next = values.binary(Op::Add, it.counter, one);
            let is_last = values.test(Op::Eq, next, it.count);
            is_due = values.binary(Op::Or, is_due, is_last);
        }
        wait.extend(
            [(size, new_size), (queued, zero)]
                .map(|(var, value)| Kind::Store(var.into(), value).at(self.span)),
        );
        let go_on = vec![Kind::Store(queued.into(), new_queued).at(self.span)];
        block.push(Kind::If(is_due, wait, go_on).at(self.span));
        block
    }
}
