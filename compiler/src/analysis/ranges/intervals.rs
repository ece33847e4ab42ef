//! The range of each operation's result, from those of its operands.

use super::{Range, Ranges};
use crate::ir::{Op, Value};
use crate::types::{Scalar, Ty};

impl Ranges<'_> {
    /// `None` if nothing is known but the type.
    pub(super) fn derived(&mut self, value: Value) -> Option<Range> {
        let node = self.values[value].clone();
        let is_unsigned = !node.ty.as_scalar()?.is_signed();
        Some(match (&node.op, &node.operands[..]) {
            (Op::Bound(_), _) => self.less_than(*self.counts.get(&value)?)?,
            (Op::Rem, &[_, divisor]) if is_unsigned => self.less_than(divisor)?,
            (Op::Cast, &[from]) => self.cast(value, from)?,
            (Op::Add | Op::Sub | Op::Mul, &[left, right]) => self.arithmetic(value, left, right)?,
            (Op::Min | Op::Max, &[left, right]) => {
                let [left, right] = [left, right].map(|operand| self.of(operand));
                Range {
                    low: self.extreme(value, left.low, right.low),
                    high: self.extreme(value, left.high, right.high),
                }
            }
            (Op::Select, &[_, then, otherwise]) => {
                let [then, otherwise] = [self.definite(then)?, self.definite(otherwise)?];
                Range {
                    low: self.values.binary(Op::Min, then.low, otherwise.low),
                    high: self.values.binary(Op::Max, then.high, otherwise.high),
                }
            }
            (Op::And, &[left, right]) if is_unsigned => {
                let [left, right] = [left, right].map(|operand| self.of(operand).high);
                let high = self.values.binary(Op::Min, left, right);
                self.up_to(high)
            }
            (Op::And, &[_, mask]) if self.values.integer(mask) >= Some(0) => {
                let high = self.of(mask).high;
                self.up_to(high)
            }
            (Op::Shr, &[number, bits]) if self.is_on_host(bits) => {
                let number = self.of(number);
                self.at_both_ends(Op::Shr, number, bits)
            }
            (Op::Div, &[number, divisor])
                if self.is_on_host(divisor)
                    && (is_unsigned || self.values.integer(divisor) > Some(0)) =>
            {
                let number = self.definite(number)?;
                let divisor = self.of(divisor).low;
                self.at_both_ends(Op::Div, number, divisor)
            }
            _ => return None,
        })
    }

    fn up_to(&mut self, high: Value) -> Range {
        let low = self.values.number(Scalar::I64, 0);
        Range { low, high }
    }

    /// Of a number that is below `end` and not negative. There is none if `end` is zero, so any range will do then.
    fn less_than(&mut self, end: Value) -> Option<Range> {
        let end = self.definite(end)?.high;
        let one = self.values.number(Scalar::I64, 1);
        let end = self.values.binary(Op::Max, end, one);
        let high = self.values.binary(Op::Sub, end, one);
        Some(self.up_to(high))
    }

    /// For an operation that never falls as its left operand rises.
    fn at_both_ends(&mut self, op: Op, left: Range, right: Value) -> Range {
        Range {
            low: self.values.binary(op.clone(), left.low, right),
            high: self.values.binary(op, left.high, right),
        }
    }

    fn cast(&mut self, value: Value, from: Value) -> Option<Range> {
        if self.values[from].ty == Ty::BOOL {
            let one = self.values.number(Scalar::I64, 1);
            return Some(self.up_to(one));
        }
        let range = self.definite(from)?;
        let (least, greatest) = self.values[from].ty.as_scalar()?.range();
        let (floor, ceiling) = self.values[value].ty.as_scalar()?.range();
        let widens = floor <= least && greatest <= ceiling;
        Some(if widens {
            range
        } else {
            self.unless_wrapped(value, range)
        })
    }

    /// For a sum, difference or product.
    fn arithmetic(&mut self, value: Value, left: Value, right: Value) -> Option<Range> {
        let op = self.values[value].op.clone();
        let scalar = self.values[value].ty.as_scalar()?;
        let operands = [self.definite(left)?, self.definite(right)?];
        let exact = self.without_wrapping(op.clone(), scalar, operands);
        if op == Op::Mul && !scalar.is_signed() {
            return Some(self.unless_product_wrapped(value, exact));
        }
        // `a - min(a, b)` is how a subtraction saturates.
        let subtrahend = &self.values[right];
        let saturates = op == Op::Sub
            && !scalar.is_signed()
            && subtrahend.op == Op::Min
            && subtrahend.operands.contains(&left);
        if scalar != Scalar::Usize && !saturates {
            return Some(self.unless_wrapped(value, exact));
        }
        // It does not wrap, so what lies outside the type does not occur.
        let whole = self.of_type(value);
        Some(match op {
            Op::Sub => self.at_both_ends(Op::Max, exact, whole.low),
            _ => self.at_both_ends(Op::Min, exact, whole.high),
        })
    }

    fn without_wrapping(&mut self, op: Op, scalar: Scalar, [left, right]: [Range; 2]) -> Range {
        let mut apply = |left, right| self.values.binary(op.clone(), left, right);
        let [low, high] = match op {
            Op::Sub => [apply(left.low, right.high), apply(left.high, right.low)],
            Op::Mul if scalar.is_signed() => {
                let first = apply(left.low, right.low);
                let other_corners = [
                    apply(left.low, right.high),
                    apply(left.high, right.low),
                    apply(left.high, right.high),
                ];
                [Op::Min, Op::Max].map(|op| {
                    let extreme = |so_far, corner| self.values.binary(op.clone(), so_far, corner);
                    other_corners.into_iter().fold(first, extreme)
                })
            }
            _ => [apply(left.low, right.low), apply(left.high, right.high)],
        };
        Range { low, high }
    }

    /// The range if the value's type holds all of it, and else that of the type.
    fn unless_wrapped(&mut self, value: Value, range: Range) -> Range {
        let whole = self.of_type(value);
        let fits_below = self.values.test(Op::Le, whole.low, range.low);
        let fits_above = self.values.test(Op::Le, range.high, whole.high);
        let fits = self.values.binary(Op::And, fits_below, fits_above);
        self.either(fits, range, whole)
    }

    /// The same for two unsigned factors, whose product can be too much for an `i64`.
    fn unless_product_wrapped(&mut self, value: Value, range: Range) -> Range {
        let whole = self.of_type(value);
        let [high, limit] = [range.high, whole.high].map(|end| self.values.cast(end, Scalar::U64));
        let fits = self.values.test(Op::Le, high, limit);
        self.either(fits, range, whole)
    }

    fn either(&mut self, condition: Value, then: Range, otherwise: Range) -> Range {
        Range {
            low: self.values.select(condition, then.low, otherwise.low),
            high: self.values.select(condition, then.high, otherwise.high),
        }
    }

    /// The lesser or greater of two bounds, as `value` is a minimum or a maximum. The type's own limit wins outright,
    /// and so stays a constant that is known for vague.
    fn extreme(&mut self, value: Value, one: Value, other: Value) -> Value {
        let op = self.values[value].op.clone();
        let whole = self.of_type(value);
        let limit = if op == Op::Min { whole.low } else { whole.high };
        if [one, other].contains(&limit) {
            limit
        } else {
            self.values.binary(op, one, other)
        }
    }
}
