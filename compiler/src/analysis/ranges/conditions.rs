//! What the host can test, from ranges, to know a condition's value in every iteration.

use super::Ranges;
use crate::analysis::prover::is_integer;
use crate::ir::{Op, Value};
use crate::types::Scalar;

/// Conditions nested deeper than this are not taken apart: shared operands could make that exponential.
const DEPTH: u32 = 6;

impl Ranges<'_> {
    /// A condition for the host that makes this one true in every iteration.
    pub fn ensures(&mut self, condition: Value) -> Option<Value> {
        self.decides(condition, true, DEPTH)
            .filter(|enough| self.values.bits(*enough) != Some(0))
    }

    /// The same for either `truth`.
    fn decides(&mut self, condition: Value, truth: bool, depth: u32) -> Option<Value> {
        if self.is_on_host(condition) {
            return Some(match truth {
                true => condition,
                false => self.values.unary(Op::Not, condition),
            });
        }
        let depth = depth.checked_sub(1)?;
        let node = self.values[condition].clone();
        match (&node.op, &node.operands[..]) {
            (Op::Not, &[inner]) => self.decides(inner, !truth, depth),
            (Op::And | Op::Or, &[left, right]) => {
                let left = self.decides(left, truth, depth)?;
                let right = self.decides(right, truth, depth)?;
                let needs_both = (node.op == Op::And) == truth;
                let op = if needs_both { Op::And } else { Op::Or };
                Some(self.values.binary(op, left, right))
            }
            (_, &[left, right]) if is_integer(&self.values[left].ty) => {
                self.decides_test(node.op, [left, right], truth)
            }
            _ => None,
        }
    }

    fn decides_test(&mut self, op: Op, [left, right]: [Value; 2], truth: bool) -> Option<Value> {
        match (&op, truth) {
            (Op::SumFits | Op::ProductFits, true) => {
                let [left, right] = [self.definite(left)?, self.definite(right)?]
                    .map(|range| self.values.cast(range.high, Scalar::Usize));
                Some(self.values.test(op, left, right))
            }
            // Two sides that both vary are likely to vary together, which ranges cannot show.
            _ if !self.is_on_host(left) && !self.is_on_host(right) => None,
            (Op::Lt | Op::Le, true) => self.below(op, left, right),
            (Op::Lt, false) => self.below(Op::Le, right, left),
            (Op::Le, false) => self.below(Op::Lt, right, left),
            (Op::Eq, false) => {
                let ways = [
                    self.below(Op::Lt, left, right),
                    self.below(Op::Lt, right, left),
                ];
                let ways = ways.into_iter().flatten();
                ways.reduce(|one, other| self.values.binary(Op::Or, one, other))
            }
            _ => None,
        }
    }

    /// Compares the greatest value of `lesser` with the least of `greater`.
    fn below(&mut self, op: Op, lesser: Value, greater: Value) -> Option<Value> {
        let high = self.of(lesser).high;
        let low = self.of(greater).low;
        let is_of_use = !self.is_vague(lesser, high) && !self.is_vague(greater, low);
        is_of_use.then(|| self.values.test(op, high, low))
    }
}
