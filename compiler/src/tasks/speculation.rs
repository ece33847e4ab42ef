//! Keeps the host harmless while it runs ahead, in rounds of a batched loop that may turn out not to be real.
//!
//! ```text
//! if n == 0 || done { phase = Ended }        if n == 0 || done { phase = Ended }
//! let v = vec![0; m];                   =>   if first_round { wait; allocate v }
//! for i in 0..n - 1 { .. }                   if n == 0 { wait }
//!                                            for i in 0..n - 1 { .. }
//! ```
//!
//! A wait leaves the loop if that has ended, so what follows it belongs to a real round. The host's indices are
//! clamped, which changes none in a real round, and its arithmetic cannot fail.

use std::slice::from_ref;

use super::rounds::Builder;
use crate::analysis::effects::{Effect, effect};
use crate::analysis::placement::is_driven;
use crate::ir::{self, Block, Kind, Op, Phase, Statement, Step, Value};

/// How far the condition of an exit is taken apart.
const DEPTH: u32 = 8;

/// Whether the host cannot try the statement without its showing.
pub fn needs_real_round(kind: &Kind) -> bool {
    matches!(kind, Kind::Require(..)) || matches!(effect(kind), Some(Effect::Allocate(_)))
}

impl Builder<'_> {
    /// A check may have been proved from an exit, which the host now runs past.
    pub fn clamp_indices(&mut self, block: &mut Block) {
        for statement in block {
            if !is_driven(statement) && self.placement.needs_device(&self.program.values, statement)
            {
                continue;
            }
            for inner in statement.kind.blocks_mut() {
                self.clamp_indices(inner);
            }
            let Some(place) = statement.kind.place_mut() else {
                continue;
            };
            let mut ty = self.program.root_type(place.root);
            for step in &mut place.path {
                if let Step::Index(index) = step {
                    let last = self.program.values.usize(ty.arity().saturating_sub(1));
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
            let predicates = &self.program.predication.blocks;
            let label = statement.kind.label();
            // The loops that an exit was moved past come before it.
            let is_ending = label.is_some_and(|label| predicates.contains_key(&label));
            if self.placement.is_serial(&self.program.values, &statement) {
                known.extend(self.known_exit(&statement));
            } else if !is_ending {
                if ir::any(from_ref(&statement), Kind::is_loop) {
                    block.extend(known.drain(..).map(|known| self.wait_if(known)));
                }
                if is_driven(&statement) {
                    for inner in statement.kind.blocks_mut() {
                        self.stop_at_known_exits(inner);
                    }
                }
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

    /// A condition of the host's which implies that `condition` has this truth.
    fn enough_for(&mut self, condition: Value, truth: bool, depth: u32) -> Option<Value> {
        let values = &mut self.program.values;
        if !self.placement.is_on_device(values, condition) {
            return Some(if truth {
                condition
            } else {
                values.unary(Op::Not, condition)
            });
        }
        let node = values[condition].clone();
        let depth = depth.checked_sub(1)?;
        match (node.op, truth) {
            (Op::Not, _) => self.enough_for(node.operands[0], !truth, depth),
            (Op::Or, true) | (Op::And, false) => {
                let enough = |side: &Value| self.enough_for(*side, truth, depth);
                let sides = Vec::from_iter(node.operands.iter().filter_map(enough));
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

    /// What needs a real round is the same in every round, so it is done in the first.
    pub fn do_once(&mut self, round: &mut Block) {
        ir::rewrite(round, &mut |statement, block| {
            if !needs_real_round(&statement.kind) {
                return block.push(statement);
            }
            let times = self.counter("times", 0);
            let [never, once] = [0, 1].map(|number| self.program.values.word(number));
            let so_far = self.load(times, block);
            let is_first = self.program.values.test(Op::Eq, so_far, never);
            let mut first = self.wait(Phase::Running);
            first.extend([statement, self.store(times, once)]);
            block.push(Kind::If(is_first, first, Vec::new()).at(self.span));
        });
    }
}
