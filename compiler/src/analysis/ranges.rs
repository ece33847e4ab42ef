//! The least and greatest value that an integer takes in a parallel loop, as expressions for the host.
//!
//! This is interval arithmetic in `i64`. It covers what the prover's polynomials do not, such as shifts, masks and
//! clamps, but it takes operands for unrelated, so a range may be wider than the truth.

use super::placement::Placement;
use super::prover::is_integer;
use crate::hash::HashMap;
use crate::ir::{Op, Value, Values};
use crate::types::{Scalar, Ty};

/// A constant bound beyond this says no more than the type does, and no length will be above it.
const VAGUE: i128 = 1 << 24;
/// Conditions nested deeper than this are not taken apart: shared operands could make that exponential.
const DEPTH: u32 = 6;

#[derive(Clone, Copy)]
struct Range {
    low: Value,
    high: Value,
}

pub struct Ranges<'a> {
    values: &'a mut Values,
    placement: &'a mut Placement,
    /// The count of each loop, under its counter.
    counts: HashMap<Value, Value>,
    known: HashMap<Value, Range>,
}

impl<'a> Ranges<'a> {
    pub fn new(
        values: &'a mut Values,
        placement: &'a mut Placement,
        counts: HashMap<Value, Value>,
    ) -> Ranges<'a> {
        Ranges {
            values,
            placement,
            counts,
            known: HashMap::default(),
        }
    }

    /// A condition for the host that makes this one true in every iteration.
    pub fn ensures(&mut self, condition: Value) -> Option<Value> {
        self.decides(condition, true, DEPTH)
            .filter(|it| self.values.bits(*it) != Some(0))
    }

    /// The least and the greatest, as `i64`s for the host.
    pub fn bounds(&mut self, value: Value) -> Option<[Value; 2]> {
        self.definite(value).map(|Range { low, high }| [low, high])
    }

    fn decides(&mut self, condition: Value, truth: bool, depth: u32) -> Option<Value> {
        if self.is_steady(condition) {
            return Some(if truth {
                condition
            } else {
                self.values.unary(Op::Not, condition)
            });
        }
        let (node, depth) = (self.values[condition].clone(), depth.checked_sub(1)?);
        match (&node.op, &node.operands[..], truth) {
            (Op::Not, &[inner], _) => self.decides(inner, !truth, depth),
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                let (a, b) = (
                    self.decides(a, truth, depth)?,
                    self.decides(b, truth, depth)?,
                );
                Some(self.values.binary(Op::And, a, b))
            }
            (Op::And | Op::Or, &[a, b], _) => {
                let (a, b) = (
                    self.decides(a, truth, depth)?,
                    self.decides(b, truth, depth)?,
                );
                Some(self.values.binary(Op::Or, a, b))
            }
            (_, &[a, _], _) if !is_integer(&self.values[a].ty) => None,
            (Op::SumFits | Op::ProductFits, &[a, b], true) => {
                let [a, b] = [self.definite(a)?, self.definite(b)?]
                    .map(|it| self.values.cast(it.high, Scalar::Usize));
                Some(self.values.test(node.op, a, b))
            }
            // Two sides that both vary are likely to vary together, which ranges cannot show.
            (_, &[a, b], _) if !self.is_steady(a) && !self.is_steady(b) => None,
            (Op::Lt | Op::Le, &[a, b], true) => self.below(node.op, a, b),
            (Op::Lt | Op::Le, &[a, b], false) => {
                self.below(if node.op == Op::Lt { Op::Le } else { Op::Lt }, b, a)
            }
            (Op::Eq, &[a, b], false) => {
                let sides = [self.below(Op::Lt, a, b), self.below(Op::Lt, b, a)];
                sides
                    .into_iter()
                    .flatten()
                    .reduce(|a, b| self.values.binary(Op::Or, a, b))
            }
            _ => None,
        }
    }

    fn below(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (high, low) = (self.of(a).high, self.of(b).low);
        let is_vague =
            |it: Value, bound: Value| self.values.bits(it).is_none() && self.is_vague(bound);
        (!is_vague(a, high) && !is_vague(b, low)).then(|| self.values.test(op, high, low))
    }

    fn of(&mut self, value: Value) -> Range {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let range = if self.is_steady(value) {
            let exact = self.values.cast(value, Scalar::I64);
            Range {
                low: exact,
                high: exact,
            }
        } else {
            self.derived(value).unwrap_or_else(|| self.of_type(value))
        };
        self.known.insert(value, range);
        range
    }

    /// The range, unless it is much like that of any 32 bits.
    fn definite(&mut self, value: Value) -> Option<Range> {
        let range = is_integer(&self.values[value].ty).then(|| self.of(value))?;
        (self.values.bits(value).is_some()
            || !(self.is_vague(range.low) || self.is_vague(range.high)))
        .then_some(range)
    }

    fn derived(&mut self, value: Value) -> Option<Range> {
        let (node, [zero, one]) = (
            self.values[value].clone(),
            [0, 1].map(|it| self.values.number(Scalar::I64, it)),
        );
        let unsigned = !node.ty.as_scalar()?.is_signed();
        let (low, high) = match (&node.op, &node.operands[..]) {
            (Op::Bound(_), _) => {
                let count = self.definite(*self.counts.get(&value)?)?;
                let count = self.values.binary(Op::Max, count.high, one);
                (zero, self.values.binary(Op::Sub, count, one))
            }
            (Op::Cast, &[from]) if self.values[from].ty == Ty::BOOL => (zero, one),
            (Op::Cast, &[from]) => {
                let (range, from) = (
                    self.definite(from)?,
                    self.values[from].ty.as_scalar()?.range(),
                );
                let to = node.ty.as_scalar()?.range();
                return Some(if to.0 <= from.0 && from.1 <= to.1 {
                    range
                } else {
                    self.unless_wrapped(value, range)
                });
            }
            (Op::Add | Op::Sub | Op::Mul, &[a, b]) => return self.arithmetic(value, a, b),
            (Op::Min | Op::Max, &[a, b]) => {
                let (a, b) = (self.of(a), self.of(b));
                (
                    self.extreme(value, a.low, b.low),
                    self.extreme(value, a.high, b.high),
                )
            }
            (Op::Select, &[_, a, b]) => {
                let (a, b) = (self.definite(a)?, self.definite(b)?);
                (
                    self.values.binary(Op::Min, a.low, b.low),
                    self.values.binary(Op::Max, a.high, b.high),
                )
            }
            (Op::And, &[a, b]) if unsigned => {
                let (a, b) = (self.of(a), self.of(b));
                (zero, self.values.binary(Op::Min, a.high, b.high))
            }
            (Op::And, &[_, mask]) if self.values.integer(mask) >= Some(0) => {
                (zero, self.of(mask).high)
            }
            (Op::Shr, &[a, bits]) if self.is_steady(bits) => {
                let a = self.of(a);
                (
                    self.values.binary(Op::Shr, a.low, bits),
                    self.values.binary(Op::Shr, a.high, bits),
                )
            }
            (Op::Div, &[a, b])
                if self.is_steady(b) && (unsigned || self.values.integer(b) > Some(0)) =>
            {
                let (a, b) = (self.definite(a)?, self.of(b).low);
                (
                    self.values.binary(Op::Div, a.low, b),
                    self.values.binary(Op::Div, a.high, b),
                )
            }
            (Op::Rem, &[_, b]) if unsigned => {
                let divisor = self.definite(b)?.high;
                let divisor = self.values.binary(Op::Max, divisor, one);
                (zero, self.values.binary(Op::Sub, divisor, one))
            }
            _ => return None,
        };
        Some(Range { low, high })
    }

    fn arithmetic(&mut self, value: Value, left: Value, right: Value) -> Option<Range> {
        let (a, b) = (self.definite(left)?, self.definite(right)?);
        let (op, scalar) = (
            self.values[value].op.clone(),
            self.values[value].ty.as_scalar()?,
        );
        let mut apply = |a, b| self.values.binary(op.clone(), a, b);
        let (low, high) = match op {
            Op::Sub => (apply(a.low, b.high), apply(a.high, b.low)),
            Op::Mul if scalar.is_signed() => {
                let corners = [
                    apply(a.low, b.low),
                    apply(a.low, b.high),
                    apply(a.high, b.low),
                    apply(a.high, b.high),
                ];
                let mut all = |op: Op| {
                    corners
                        .into_iter()
                        .reduce(|a, b| self.values.binary(op.clone(), a, b))
                };
                (all(Op::Min)?, all(Op::Max)?)
            }
            Op::Mul => return Some(self.unsigned_product(value, a, b)),
            _ => (apply(a.low, b.low), apply(a.high, b.high)),
        };
        let subtrahend = &self.values[right];
        let saturates =
            op == Op::Sub && subtrahend.op == Op::Min && subtrahend.operands.contains(&left);
        if scalar != Scalar::Usize && (scalar.is_signed() || !saturates) {
            return Some(self.unless_wrapped(value, Range { low, high }));
        }
        // It does not wrap, so what lies outside the type does not occur.
        let whole = self.of_type(value);
        let (limit, clamp) = if op == Op::Sub {
            (whole.low, Op::Max)
        } else {
            (whole.high, Op::Min)
        };
        let [low, high] = [low, high].map(|it| self.values.binary(clamp.clone(), it, limit));
        Some(Range { low, high })
    }

    /// Two factors of 32 bits can be too much for an `i64`.
    fn unsigned_product(&mut self, value: Value, a: Range, b: Range) -> Range {
        let (low, high) = (
            self.values.binary(Op::Mul, a.low, b.low),
            self.values.binary(Op::Mul, a.high, b.high),
        );
        let whole = self.of_type(value);
        let [bits, limit] = [high, whole.high].map(|it| self.values.cast(it, Scalar::U64));
        let fits = self.values.test(Op::Le, bits, limit);
        Range {
            low: self.values.select(fits, low, whole.low),
            high: self.values.select(fits, high, whole.high),
        }
    }

    fn unless_wrapped(&mut self, value: Value, Range { low, high }: Range) -> Range {
        let whole = self.of_type(value);
        let (above, below) = (
            self.values.test(Op::Le, whole.low, low),
            self.values.test(Op::Le, high, whole.high),
        );
        let fits = self.values.binary(Op::And, above, below);
        Range {
            low: self.values.select(fits, low, whole.low),
            high: self.values.select(fits, high, whole.high),
        }
    }

    /// The type's own limit wins outright, and so stays a constant that is known for vague.
    fn extreme(&mut self, value: Value, a: Value, b: Value) -> Value {
        let (op, whole) = (self.values[value].op.clone(), self.of_type(value));
        let limit = if op == Op::Min { whole.low } else { whole.high };
        if [a, b].contains(&limit) {
            limit
        } else {
            self.values.binary(op, a, b)
        }
    }

    fn of_type(&mut self, value: Value) -> Range {
        let (least, greatest) = self.values[value]
            .ty
            .as_scalar()
            .unwrap_or(Scalar::U32)
            .range();
        Range {
            low: self.values.number(Scalar::I64, least),
            high: self.values.number(Scalar::I64, greatest),
        }
    }

    fn is_vague(&self, bound: Value) -> bool {
        self.values
            .integer(bound)
            .is_some_and(|bound| bound.abs() >= VAGUE)
    }

    fn is_steady(&mut self, value: Value) -> bool {
        !self.placement.is_on_device(self.values, value)
    }
}
