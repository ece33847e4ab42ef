//! Builds the loop that `batching` has decided on, with as few serial tasks in a round as can be.
//!
//! ```text
//! loop { test; reduce; finish; last; count }   =>   test; loop { reduce; finish, count, test; last }
//! ```
//!
//! A `while` tests first and often counts last, which would be two serial tasks of their own. So the test moves to
//! the end of the round before, and from there both move up past the last parallel loops, into the serial task that
//! finishes a reduction. Those loops still have to run in the round that turns out to be the last: that is `Ending`.
//!
//! The rotation is sound if the test defines nothing for the rest of the round. The move is sound if the moved code
//! commutes with the loops, and at most one of the two can fail.

use std::slice::from_ref;

use super::speculation::needs_real_round;
use super::split::may_overtake;
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::{Placement, is_driven};
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Copier, Kind, Label, Op, Phase, Predicate, Program, Statement, Value, Var,
};
use crate::types::Ty;

/// How many rounds each batch has more than the one before.
const GROWTH: u32 = 2;

/// A variable on the device, and the value as which the host reads it.
#[derive(Clone, Copy)]
pub struct Watched {
    pub var: Var,
    seen: Value,
}

impl Watched {
    pub fn new(program: &mut Program, name: &str, ty: Ty) -> Watched {
        let var = program.new_var(name, ty.clone());
        let seen = program.values.bind(ty);
        program.predication.watched.push((var, seen));
        Watched { var, seen }
    }
}

/// The loop's exits already store to `phase`. `carried` are the host's variables that outlive a round.
pub fn batched(
    program: &mut Program,
    placement: &mut Placement,
    mut repeat: Statement,
    phase: Watched,
    carried: &[Var],
) -> Block {
    let copies = Vec::from_iter(carried.iter().map(|&var| {
        let ir::Variable { name, ty, .. } = program.vars[var.0].clone();
        (var, Watched::new(program, &format!("last_{name}"), ty))
    }));
    let mut builder = Builder {
        label: program.new_label(),
        program,
        placement,
        phase,
        copies: &copies,
        span: repeat.span,
        before: Vec::new(),
    };
    builder.declare(phase.var, Some(Phase::Running as u32));
    for (_, copy) in &copies {
        builder.declare(copy.var, None);
    }

    let mut round = std::mem::take(repeat.kind.blocks_mut().remove(0));
    builder.keep_copies(&mut round);
    builder.clamp_indices(&mut round);
    let mut block = match repeat.kind {
        Kind::Loop(..) => builder.rotate_test(&mut round),
        _ => Vec::new(),
    };
    builder.raise_tail(&mut round);
    builder.stop_at_known_exits(&mut round);
    builder.do_once(&mut round);
    round.extend(builder.count_down(&repeat.kind));
    *repeat.kind.blocks_mut()[0] = round;
    block.push(repeat);
    let predicated = builder.predicated(builder.label, Phase::Running, block);
    builder.before.into_iter().chain([predicated]).collect()
}

pub struct Builder<'a> {
    pub program: &'a mut Program,
    pub placement: &'a mut Placement,
    phase: Watched,
    /// Each carried variable, with its copy.
    copies: &'a [(Var, Watched)],
    /// Of the block around the loop.
    label: Label,
    pub span: Span,
    before: Block,
}

impl Builder<'_> {
    fn declare(&mut self, var: Var, start: Option<u32>) {
        self.before.push(Kind::Declare(var).at(self.span));
        if let Some(start) = start {
            let start = self.program.values.word(start);
            self.before.push(self.store(var, start));
        }
    }

    pub fn counter(&mut self, name: &str, start: u32) -> Var {
        let var = self.program.new_var(name, Ty::U32);
        self.declare(var, Some(start));
        var
    }

    pub fn load(&mut self, var: Var, block: &mut Block) -> Value {
        let ty = self.program.vars[var.0].ty.clone();
        let value = self.program.values.bind(ty);
        block.push(Kind::Load(value, var.into()).at(self.span));
        value
    }

    pub fn store(&self, var: Var, value: Value) -> Statement {
        Kind::Store(var.into(), value).at(self.span)
    }

    pub fn is_exit(&self, kind: &Kind) -> bool {
        super::is_exit(self.phase.var, kind)
    }

    fn exits(&self, statement: &Statement) -> bool {
        ir::any(from_ref(statement), |kind| self.is_exit(kind))
    }

    fn predicated(&mut self, label: Label, open_until: Phase, block: Block) -> Statement {
        let predicate = Predicate {
            phase: self.phase.var,
            open_until,
            wait: self.wait(open_until),
            span: self.span,
        };
        self.program.predication.blocks.insert(label, predicate);
        Kind::Block(label, block).at(self.span)
    }

    /// Waits for the device. If that is past `open_until`, it takes back the host's variables and leaves the loop.
    pub fn wait(&mut self, open_until: Phase) -> Block {
        let values = &mut self.program.values;
        let open_until = values.word(open_until as u32);
        let is_over = values.test(Op::Lt, open_until, self.phase.seen);
        let restore = |&(var, copy): &(Var, Watched)| self.store(var, copy.seen);
        let mut leave = Vec::from_iter(self.copies.iter().map(restore));
        leave.push(Kind::Break(self.label).at(self.span));
        let copies = self.copies.iter().map(|(_, copy)| *copy);
        copies
            .chain([self.phase])
            .map(|watched| Kind::Load(watched.seen, watched.var.into()))
            .chain([Kind::If(is_over, leave, Vec::new())])
            .map(|kind| kind.at(self.span))
            .collect()
    }

    /// The loads stand before the statement that exits, as inside it they would take their variables to the device.
    fn keep_copies(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            if is_driven(&statement) {
                for inner in statement.kind.blocks_mut() {
                    self.keep_copies(inner);
                }
            } else if self.exits(&statement) {
                let copies = self.copies.iter();
                let stores = Vec::from_iter(
                    copies.map(|&(var, copy)| Kind::Store(copy.var.into(), self.load(var, block))),
                );
                let mut exit = vec![statement];
                ir::rewrite(&mut exit, &mut |statement, block| {
                    if self.is_exit(&statement.kind) {
                        block.extend(stores.iter().map(|kind| kind.clone().at(statement.span)));
                    }
                    block.push(statement);
                });
                block.extend(exit);
                continue;
            }
            block.push(statement);
        }
    }

    /// Moves the exits that open a round to its end. Returns a copy of them, to stand before the loop.
    fn rotate_test(&mut self, round: &mut Block) -> Block {
        let opening = round.iter().position(launches).unwrap_or(0);
        let exits = |statement: &Statement| self.exits(statement);
        let Some(last) = round[..opening].iter().rposition(exits) else {
            return Vec::new();
        };
        let (test, rest) = round.split_at(last + 1);
        let later = Effects::of(self.program, rest);
        let declares = Effects::of(self.program, test)
            .touches()
            .any(|(root, touch)| touch.creates && later.uses(root));
        if declares || Footprint::of(self.program, test).feeds(&Footprint::of(self.program, rest)) {
            return Vec::new();
        }

        let mut copier = Copier::default();
        let mut first_test = copier.block(self.program, test);
        for statement in test {
            if let Some(known) = self.known_exit(statement) {
                let known = copier.value(self.program, known);
                first_test.push(self.wait_if(known));
            }
        }
        round.rotate_left(last + 1);
        first_test
    }

    /// Moves the serial code that ends a round up to the last serial task within it.
    fn raise_tail(&mut self, round: &mut Block) {
        let end = round.iter().rposition(launches).map_or(0, |last| last + 1);
        let has_serial_task = |statement: &Statement| self.has_serial_task(statement);
        let Some(serial) = round[..end].iter().rposition(has_serial_task) else {
            return;
        };
        let (loops, tail) = round[serial + 1..].split_at(end - serial - 1);
        if loops.is_empty() || !self.joins(&round[serial], tail) || !self.may_swap(loops, tail) {
            return;
        }
        let mut tail = round.split_off(end);
        let loops = round.split_off(serial + 1);
        let ending = self.program.values.word(Phase::Ending as u32);
        ir::rewrite(&mut tail, &mut |mut statement, block| {
            if self.is_exit(&statement.kind) {
                statement.kind = Kind::Store(self.phase.var.into(), ending);
            }
            block.push(statement);
        });
        round.extend(tail);
        let label = self.program.new_label();
        round.push(self.predicated(label, Phase::Ending, loops));
    }

    fn may_swap(&self, loops: &[Statement], tail: &[Statement]) -> bool {
        let can_fail = |block| Effects::of(self.program, block).can_fail();
        let footprint = |block| Footprint::of(self.program, block);
        // A check among the loops may be what keeps an index or a count of the tail in range.
        let relies_on_checks = |kind: &Kind| {
            let index = kind.place().and_then(|place| place.indices().next());
            kind.is_loop() || index.is_some()
        };
        footprint(loops).commutes_with(&footprint(tail))
            && !(can_fail(loops) && (can_fail(tail) || ir::any(tail, relies_on_checks)))
            && !ir::any(loops, needs_real_round)
    }

    /// Whether `tail` has serial code, and from its first exit on is sure to stay one task when it follows `earlier`.
    fn joins(&mut self, earlier: &Statement, tail: &[Statement]) -> bool {
        let earlier = Footprint::of(self.program, from_ref(earlier));
        let first_exit = tail.iter().position(|statement| self.exits(statement));
        let from_exit = &tail[first_exit.unwrap_or(tail.len())..];
        tail.iter().any(|statement| self.has_serial_task(statement))
            && from_exit.iter().all(|statement| {
                self.has_serial_task(statement) || may_overtake(self.program, statement, &earlier)
            })
    }

    fn has_serial_task(&mut self, statement: &Statement) -> bool {
        let values = &self.program.values;
        match &statement.kind {
            Kind::For(repeat) if repeat.parallel.is_some() => {
                self.placement.is_on_device(values, repeat.count)
            }
            kind if is_driven(statement) => kind
                .blocks()
                .into_iter()
                .flatten()
                .any(|inner| self.has_serial_task(inner)),
            _ => self.placement.needs_device(values, statement),
        }
    }

    /// Ends a round. A `for` that runs out needs a last wait only to set the host's variables.
    fn count_down(&mut self, repeat: &Kind) -> Block {
        let size = self.counter("batch", GROWTH);
        let queued = self.counter("queued", 0);
        let mut block = Vec::new();
        let [old_size, old_queued] = [size, queued].map(|var| self.load(var, &mut block));
        let mut wait = self.wait(Phase::Running);

        let values = &mut self.program.values;
        let [zero, one, growth] = [0, 1, GROWTH].map(|number| values.word(number));
        let new_size = values.binary(Op::Add, old_size, growth);
        let new_queued = values.binary(Op::Add, old_queued, one);
        let mut is_due = values.test(Op::Eq, new_queued, old_size);
        if let Kind::For(repeat) = repeat
            && !self.copies.is_empty()
        {
            let one = values.usize(1);
            let next = values.binary(Op::Add, repeat.counter, one);
            let is_last = values.test(Op::Eq, next, repeat.count);
            is_due = values.binary(Op::Or, is_due, is_last);
        }
        wait.extend([self.store(size, new_size), self.store(queued, zero)]);
        let go_on = vec![self.store(queued, new_queued)];
        block.push(Kind::If(is_due, wait, go_on).at(self.span));
        block
    }
}

fn launches(statement: &Statement) -> bool {
    statement.kind.is_parallel() || is_driven(statement)
}
