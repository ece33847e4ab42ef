//! Keeps the host harmless while it runs ahead, in rounds of a batched loop that may turn out not to be real.

use std::slice::from_ref;

use super::rounds::Builder;
use crate::analysis::placement::is_driven;
use crate::ir::{self, Block, Kind, Op, Phase, Statement, Step, Value};

/// How far the condition of an exit is taken apart.
const DEPTH: u32 = 8;

impl Builder<'_> {
    /// A check may have been proved from an exit, which the host now runs past.
    pub fn clamp_indices(&mut self, block: &mut Block) {
        for statement in block {
            if !is_driven(statement) && self.placement.needs_device(&self.program.values, statement)
            {
                continue;
            }
            statement
                .kind
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.clamp_indices(inner));
            let Some(place) = statement.kind.place_mut() else {
                continue;
            };
            let mut ty = self.program.root_type(place.root);
            for step in &mut place.path {
                if let Step::Index(index) = step {
                    let last = self.program.values.usize(ty.arity() - 1);
                    *index = self.program.values.binary(Op::Min, *index, last);
                }
                ty = step.within(&ty);
            }
        }
    }

    /// Where the host can tell that an exit is taken, it goes no further: counts past it may have wrapped around.
    pub fn stop_at_known_exits(&mut self, block: &mut Block) {
        let mut known = Vec::new();
        for mut statement in std::mem::take(block) {
            let is_ending = statement
                .kind
                .label()
                .is_some_and(|it| self.program.predication.blocks.contains_key(&it));
            let is_serial = !statement.kind.is_parallel()
                && self.has_serial_task(&statement)
                && !is_driven(&statement);
            if !is_ending && !is_serial && ir::any(from_ref(&statement), Kind::is_loop) {
                block.extend(known.drain(..).map(|known| self.wait_if(known)));
            }
            if is_serial {
                known.extend(self.known_exit(&statement));
            } else if !is_ending && is_driven(&statement) {
                statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.stop_at_known_exits(inner));
            }
            block.push(statement);
        }
        block.extend(known.into_iter().map(|known| self.wait_if(known)));
    }

    /// A condition of the host's under which the statement is sure to exit.
    pub fn known_exit(&mut self, statement: &Statement) -> Option<Value> {
        let Kind::If(condition, then, otherwise) = &statement.kind else {
            return None;
        };
        let exits = |branch: &Block| branch.last().is_some_and(|last| self.is_exit(&last.kind));
        let truth = exits(then);
        (truth || exits(otherwise)).then(|| self.enough_for(*condition, truth, DEPTH))?
    }

    fn enough_for(&mut self, condition: Value, truth: bool, depth: u32) -> Option<Value> {
        let values = &mut self.program.values;
        if !self.placement.is_on_device(values, condition) {
            return Some(if truth {
                condition
            } else {
                values.unary(Op::Not, condition)
            });
        }
        let (node, depth) = (values[condition].clone(), depth.checked_sub(1)?);
        match (node.op, truth) {
            (Op::Not, _) => self.enough_for(node.operands[0], !truth, depth),
            (Op::Or, true) | (Op::And, false) => {
                let sides = Vec::from_iter(
                    node.operands
                        .iter()
                        .filter_map(|it| self.enough_for(*it, truth, depth)),
                );
                sides
                    .into_iter()
                    .reduce(|a, b| self.program.values.binary(Op::Or, a, b))
            }
            _ => None,
        }
    }

    pub fn wait_if(&mut self, condition: Value) -> Statement {
        Kind::If(condition, self.wait(Phase::Running), Vec::new()).at(self.span)
    }

    /// What the host cannot try without its showing is the same in every round, so it is done in the first real one.
    pub fn do_once(&mut self, round: &mut Block) {
        ir::rewrite(round, &mut |statement, block| {
            if !matches!(statement.kind, Kind::Require(..) | Kind::Allocate(..)) {
                return block.push(statement);
            }
            let (times, [never, once]) = (
                self.counter("times", 0),
                [0, 1].map(|it| self.program.values.word(it)),
            );
            let (so_far, mut first) = (self.load(times, block), self.wait(Phase::Running));
            first.extend([statement, Kind::Store(times.into(), once).at(self.span)]);
            block.push(
                Kind::If(
                    self.program.values.test(Op::Eq, so_far, never),
                    first,
                    Vec::new(),
                )
                .at(self.span),
            );
        });
    }
}
