//! Tells, for `checks`, whether the iterations in which a condition holds form one unbroken run.

use crate::analysis::invariance::Invariance;
use crate::analysis::prover::{Facts, is_integer};
use crate::ir::{Message, Op, Poly, Value, Values};

/// Indices are shallow, and a bound keeps the search through shared operands short.
const DEPTH: u32 = 12;

pub struct Convexity<'a> {
    pub values: &'a Values,
    /// Those inside the loop.
    pub facts: &'a mut Facts,
    pub counter: Value,
    pub invariance: &'a Invariance,
}

impl Convexity<'_> {
    /// Whether a check passes in every iteration if it does in the first and the last, and can be made without them.
    pub fn ends_decide(&mut self, ok: Value, panic: &Message) -> bool {
        let mut shown = panic.arguments.iter();
        self.is_convex(ok, DEPTH) && shown.all(|value| self.degree(*value, DEPTH).is_some())
    }

    fn is_convex(&mut self, condition: Value, depth: u32) -> bool {
        let node = &self.values[condition];
        match (&node.op, &node.operands[..], depth.checked_sub(1)) {
            _ if self.is_invariant(condition) => true,
            (Op::And, &[a, b], Some(depth)) => self.is_convex(a, depth) && self.is_convex(b, depth),
            (Op::Or, &[a, b], Some(depth)) => self.is_invariant(a) && self.is_convex(b, depth),
            (Op::Lt | Op::Le | Op::SumFits, &[a, b], _) => {
                self.degree(a, depth).and(self.degree(b, depth)).is_some()
            }
            (Op::ProductFits, &[a, b], _) => {
                let degrees = self.degree(a, depth).zip(self.degree(b, depth));
                degrees.is_some_and(|(a, b)| a + b <= 1)
            }
            _ => false,
        }
    }

    /// 0 for a loop-invariant value, and 1 for one that is linear in the counter through every step of its computation.
    fn degree(&mut self, value: Value, depth: u32) -> Option<u32> {
        if value == self.counter || self.is_invariant(value) {
            return Some(u32::from(value == self.counter));
        }
        let node = &self.values[value];
        if !is_integer(&node.ty) || !matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Cast) {
            return None;
        }
        let depth = depth.checked_sub(1)?;
        let degrees = node
            .operands
            .iter()
            .map(|operand| self.degree(*operand, depth));
        let sum = degrees.sum::<Option<u32>>()?;
        let may_wrap = self.facts.poly(self.values, value) == Poly::from(value);
        (!may_wrap && (node.op != Op::Mul || sum <= 1)).then_some(1)
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.invariance.holds(self.values, value)
    }
}
