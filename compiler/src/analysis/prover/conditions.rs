//! Boolean values: learning from them, and deciding them.

use super::Facts;
use super::integers::is_integer;
use crate::ir::{For, Kind, Op, Poly, Value, Values};
use crate::types::Ty;

/// Conditions nested deeper than this are not taken apart: shared operands could make that exponential.
const DEPTH: u32 = 8;

impl Facts {
    /// Learns what holds after a statement has run to its end.
    pub fn pass(&mut self, values: &Values, kind: &Kind) {
        let leaves = |kind: &Kind| {
            kind.is_jump() || matches!(kind, Kind::Check(ok, _) if values.bits(*ok) == Some(0))
        };
        let jumps =
            |block: &[crate::ir::Statement]| block.last().is_some_and(|last| leaves(&last.kind));
        match kind {
            Kind::Check(ok, _) => self.assume(values, *ok, true),
            Kind::If(condition, then, otherwise) if jumps(then) != jumps(otherwise) => {
                self.assume(values, *condition, jumps(otherwise));
            }
            _ => {}
        }
    }

    /// Learns what holds on entering a statement's block, counted as `Kind::blocks` lists them.
    pub fn enter(&mut self, values: &Values, kind: &Kind, block: usize) {
        match kind {
            Kind::If(condition, ..) => self.assume(values, *condition, block == 0),
            Kind::For(repeat) => self.enter_loop(values, repeat),
            Kind::Loop(_, body) => self.order.enter_loop(None, body),
            _ => {}
        }
    }

    /// Learns what holds at the start of an iteration.
    pub fn enter_loop(&mut self, values: &Values, repeat: &For) {
        self.order.enter_loop(Some(repeat.counter), &repeat.body);
        self.learn_below(values, repeat.counter.into(), repeat.count);
    }

    pub fn assume(&mut self, values: &Values, condition: Value, truth: bool) {
        if self.truths.get(condition).is_some() {
            return;
        }
        self.truths.insert(condition, truth);
        match (
            &values[condition].op,
            &values[condition].operands[..],
            truth,
        ) {
            (Op::Not, &[inner], _) => self.assume(values, inner, !truth),
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                self.assume(values, a, truth);
                self.assume(values, b, truth);
            }
            (Op::Eq, &[a, b], _) if is_integer(&values[a].ty) => {
                let difference = self.poly(values, a) - &self.poly(values, b);
                for side in [difference.clone(), -difference] {
                    if truth {
                        self.learn(values, side);
                    } else if self.holds(values, &side) {
                        self.learn(values, side - 1);
                    }
                }
            }
            _ => self
                .inequality(values, condition, truth)
                .into_iter()
                .for_each(|fact| self.learn(values, fact)),
        }
    }

    pub fn proves(&mut self, values: &Values, condition: Value) -> bool {
        self.decides(values, condition, true, DEPTH)
    }

    fn decides(&mut self, values: &Values, condition: Value, truth: bool, depth: u32) -> bool {
        if let Some(known) = values
            .bits(condition)
            .map(|bits| bits == 1)
            .or(self.truths.get(condition).copied())
        {
            return known == truth;
        }
        let Some(depth) = depth.checked_sub(1) else {
            return false;
        };
        match (
            &values[condition].op,
            &values[condition].operands[..],
            truth,
        ) {
            (Op::Not, &[inner], _) => self.decides(values, inner, !truth, depth),
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                self.decides(values, a, truth, depth) && self.decides(values, b, truth, depth)
            }
            (Op::And | Op::Or, &[a, b], _) => {
                // The right side may count on having been reached past the left.
                self.decides(values, a, truth, depth)
                    || self.scoped(|facts| {
                        facts.assume(values, a, !truth);
                        facts.decides(values, b, truth, depth)
                    })
            }
            (Op::Eq, &[a, b], false) if is_integer(&values[a].ty) => {
                let difference = self.poly(values, a) - &self.poly(values, b);
                self.holds(values, &(difference.clone() - 1))
                    || self.holds(values, &(-difference - 1))
            }
            _ => self
                .inequality(values, condition, truth)
                .is_some_and(|claim| self.holds(values, &claim)),
        }
    }

    /// The polynomial that is at least zero exactly when the condition has this truth.
    fn inequality(&mut self, values: &Values, condition: Value, truth: bool) -> Option<Poly> {
        let node = &values[condition];
        let &[a, b] = &node.operands[..] else {
            return None;
        };
        if !is_integer(&values[a].ty) || node.ty != Ty::BOOL {
            return None;
        }
        let (a, b) = (self.poly(values, a), self.poly(values, b));
        let claim = match node.op {
            Op::Lt => b - &a - 1,
            Op::Le => b - &a,
            Op::SumFits => -(a + &b) + i128::from(u32::MAX),
            Op::ProductFits => -(a * &b) + i128::from(u32::MAX),
            _ => return None,
        };
        Some(if truth { claim } else { -claim - 1 })
    }
}
