//! A scalar, with a bound on how far another correct run could be from it.
//!
//! Passes may regroup float sums and products. Over the real numbers that changes nothing, so each run keeps a bound on
//! its distance from the result in real arithmetic: a running error analysis. Two runs agree if they are no further
//! apart than their two bounds. Where no operation rounds, as with small whole numbers, both bounds are zero.

use crate::ir::{Combine, Math, Op, evaluate};
use crate::types::{Scalar, Ty};

/// One scalar of a run.
#[derive(Clone, Copy, Debug)]
pub struct Datum {
    /// As wide as its type, with zeros above.
    pub bits: u64,
    /// Zero if it is exact, infinite if another order could give any other value, and NaN if it is undefined. Only a
    /// float has any other bound. So adding two bounds gives the worse of these cases.
    pub(super) error: f64,
}

impl Datum {
    pub(super) const UNDEFINED: Datum = Datum {
        bits: 0,
        error: f64::NAN,
    };

    /// One with no error.
    pub const fn exact(bits: u64) -> Datum {
        Datum { bits, error: 0.0 }
    }

    /// Whether it comes from memory that nothing has stored to, or from an operation that has no result.
    pub fn is_undefined(self) -> bool {
        self.error.is_nan()
    }

    /// Whether a correct run could as well have computed any other value.
    pub fn is_arbitrary(self) -> bool {
        self.error == f64::INFINITY
    }

    pub(super) fn arbitrary(self) -> Datum {
        Datum {
            error: self.error + f64::INFINITY,
            ..self
        }
    }

    /// The same, for a run in which no pass may regroup anything.
    pub fn without_rounding(self) -> Datum {
        Datum {
            error: unless_finite(self.error),
            ..self
        }
    }

    /// Whether a run that computed this agrees with the reference. As `docs/exceptions.md` allows, the sign of a zero and
    /// the bits of a NaN do not count.
    pub fn agrees_with(self, reference: Datum, scalar: Scalar) -> bool {
        if reference.is_undefined() || self.is_undefined() {
            return reference.is_undefined();
        }
        let bound = self.error + reference.error;
        if self.bits == reference.bits || bound == f64::INFINITY {
            return true;
        }
        let [ours, theirs] = [self, reference].map(|datum| scalar.float(datum.bits));
        // The bounds are themselves rounded.
        scalar.is_float()
            && ((ours - theirs).abs() <= bound * (1.0 + 1e-9) || (ours.is_nan() && theirs.is_nan()))
    }

    /// The number, as Rust would print it.
    pub fn text(self, scalar: Scalar) -> String {
        match scalar {
            _ if self.is_undefined() => "undefined".into(),
            Scalar::F32 => format!("{:?}", f32::from_bits(self.bits as u32)),
            Scalar::F64 => format!("{:?}", f64::from_bits(self.bits)),
            _ => scalar.integer(self.bits).to_string(),
        }
    }
}

/// An operation on scalars of the type `from`. One with a single operand gets that twice.
#[inline]
pub fn apply(op: &Op, from: Scalar, to: Scalar, a: Datum, b: Datum) -> Datum {
    if from.is_float() {
        return on_floats(op, from, to, a, b);
    }
    let mut error = a.error + b.error;
    // Most operations are on indices and conditions, which need no arithmetic in 128 bits.
    let is_word = matches!(from, Scalar::Usize | Scalar::U32 | Scalar::Bool);
    let bits = match op {
        Op::And => a.bits & b.bits,
        Op::Or => a.bits | b.bits,
        Op::Eq => (a.bits == b.bits) as u64,
        Op::Add if is_word => (a.bits + b.bits) as u32 as u64,
        Op::Mul if is_word => (a.bits * b.bits) as u32 as u64,
        Op::Sub if is_word => a.bits.wrapping_sub(b.bits) as u32 as u64,
        Op::SumFits if is_word => (a.bits + b.bits <= u32::MAX.into()) as u64,
        Op::ProductFits if is_word => (a.bits * b.bits <= u32::MAX.into()) as u64,
        Op::Lt if is_word => (a.bits < b.bits) as u64,
        Op::Le if is_word => (a.bits <= b.bits) as u64,
        // The host may divide before the check that guards it, and then gets these.
        Op::Div | Op::Rem if b.bits == 0 => 0,
        Op::Div if is_word => (a.bits as u32 / b.bits as u32) as u64,
        Op::Rem if is_word => (a.bits as u32 % b.bits as u32) as u64,
        Op::DivCeil if b.bits == 0 => a.bits,
        Op::Shl | Op::Shr if b.bits >= from.promoted().width().into() => return Datum::UNDEFINED,
        _ => match evaluate(op, from, to, &[a.bits, b.bits]) {
            Some(bits) => bits,
            None => return Datum::UNDEFINED,
        },
    };
    if error != 0.0 {
        // One side decides `false & x` and `true | x`, as it does `false && x`.
        let decides = |side: Datum| side.error == 0.0 && side.bits == u64::from(*op == Op::Or);
        if matches!((op, from), (Op::And | Op::Mul, _) | (Op::Or, Scalar::Bool))
            && (decides(a) || decides(b))
        {
            error = 0.0;
        }
    }
    Datum { bits, error }
}

/// What an atomic update leaves in a place that held `old`.
pub fn combine(op: Combine, scalar: Scalar, old: Datum, value: Datum) -> Datum {
    match op {
        Combine::Exchange => value,
        Combine::Claim => Datum {
            bits: if old.bits == 0 { value.bits } else { old.bits },
            error: old.error + value.error,
        },

        _ => apply(&op.op(), scalar, scalar, old, value),
    }
}

/// A maths function, whose first operand is a `from` and whose result is a `to`.
pub fn call(
    function: Math,
    from: &Ty,
    to: &Ty,
    operands: &[Vec<(Scalar, Datum)>],
) -> Option<Vec<Datum>> {
    let compute = |mut bits: &[u64]| {
        let each = operands
            .iter()
            .map(|operand| bits.split_off(..operand.len()));
        function.evaluate_all(from, to, &each.collect::<Option<Vec<_>>>()?)
    };
    with_sensitivity(&operands.concat(), to.lane()?, compute)
}

fn on_floats(op: &Op, from: Scalar, to: Scalar, a: Datum, b: Datum) -> Datum {
    let x = from.float(a.bits);
    let y = from.float(b.bits);
    let carried = a.error + b.error;
    let (bits, error) = match op {
        Op::Neg => (from.round(-x), a.error),
        Op::Add | Op::Sub => {
            let y = if *op == Op::Sub { -y } else { y };
            let sum = x + y;
            let bits = from.round(sum);
            // Knuth's TwoSum gives what the addition in `f64` has lost.
            let part = sum - x;
            let lost = (x - (sum - part)) + (y - part);
            let error = carried + lost.abs() + (sum - from.float(bits)).abs();
            (
                bits,
                if x.is_finite() && y.is_finite() {
                    or_infinite(error, carried)
                } else {
                    unless_finite(carried)
                },
            )
        }
        Op::Mul => {
            let product = x * y;
            let bits = from.round(product);
            let lost = match from {
                Scalar::F32 => 0.0,
                _ if product.abs() < 1e-290 && x != 0.0 && y != 0.0 => 1e-290,
                _ => x.mul_add(y, -product),
            };
            let spread = x.abs() * b.error + y.abs() * a.error + a.error * b.error;
            let error = if x.is_finite() && y.is_finite() {
                or_infinite(
                    spread + lost.abs() + (product - from.float(bits)).abs(),
                    carried,
                )
            } else if may_be_zero(x, a.error) || may_be_zero(y, b.error) {
                carried + f64::INFINITY
            } else {
                unless_finite(carried)
            };
            (bits, error)
        }
        Op::Min | Op::Max => {
            // Zeros are ordered by their signs, so that the order of the operands cannot show.
            let is_first =
                y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_lt() == (*op == Op::Min));
            let error = if carried.is_nan() {
                carried
            } else {
                a.error.max(b.error)
            };
            (if is_first { a.bits } else { b.bits }, error)
        }
        Op::Eq | Op::Lt | Op::Le => {
            let bits = evaluate(op, from, to, &[a.bits, b.bits]).unwrap_or_default();
            let is_close = carried > 0.0 && (x - y).abs() <= carried;
            (
                bits,
                if is_close {
                    f64::INFINITY
                } else {
                    unless_finite(carried)
                },
            )
        }
        _ if carried == 0.0 => {
            return evaluate(op, from, to, &[a.bits, b.bits])
                .map_or(Datum::UNDEFINED, Datum::exact);
        }
        _ => {
            let compute = |bits: &[u64]| Some(vec![evaluate(op, from, to, bits)?]);
            return with_sensitivity(&[(from, a), (from, b)], to, compute)
                .map_or(Datum::UNDEFINED, |result| result[0]);
        }
    };
    Datum { bits, error }
}

fn may_be_zero(number: f64, error: f64) -> bool {
    error > 0.0 && number.abs() <= error
}

/// For a result on which a small error in the operands has no effect.
fn unless_finite(carried: f64) -> f64 {
    if carried.is_finite() { 0.0 } else { carried }
}

/// A result that overflows might not in another order.
fn or_infinite(error: f64, carried: f64) -> f64 {
    if error.is_finite() {
        error
    } else {
        carried + f64::INFINITY
    }
}

/// Computes a function that no pass regroups. Its error is how far the results move when each operand moves to either end
/// of its range. That takes the function for smooth over the range, so a wide one makes the results arbitrary.
fn with_sensitivity(
    operands: &[(Scalar, Datum)],
    to: Scalar,
    compute: impl Fn(&[u64]) -> Option<Vec<u64>>,
) -> Option<Vec<Datum>> {
    const WIDEST: f64 = 1.0 / 64.0;
    let mut bits = Vec::from_iter(operands.iter().map(|(_, operand)| operand.bits));
    let mut results = Vec::from_iter(compute(&bits)?.into_iter().map(Datum::exact));
    let carried: f64 = operands.iter().map(|(_, operand)| operand.error).sum();
    if carried == 0.0 || !carried.is_finite() {
        results.iter_mut().for_each(|result| result.error = carried);
        return Some(results);
    }
    for (position, &(scalar, operand)) in operands
        .iter()
        .enumerate()
        .filter(|(_, (scalar, _))| scalar.is_float())
    {
        let number = scalar.float(operand.bits);
        let is_wide = operand.error > WIDEST * number.abs().min(1.0);
        for direction in [-1.0, 1.0] {
            bits[position] =
                scalar.round(number + direction * (operand.error + last_place(scalar, number)));
            for (result, moved) in results.iter_mut().zip(compute(&bits)?) {
                let distance = (to.float(moved) - to.float(result.bits)).abs();
                result.error += match moved == result.bits {
                    true if !to.is_float() || !is_wide => 0.0,
                    false if to.is_float() && !is_wide && distance.is_finite() => {
                        distance + last_place(to, to.float(moved))
                    }
                    _ => f64::INFINITY,
                };
            }
        }
        bits[position] = operand.bits;
    }
    Some(results)
}

/// At least the distance from a finite float to its neighbours.
fn last_place(scalar: Scalar, number: f64) -> f64 {
    let epsilon = if scalar == Scalar::F32 {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    };
    if number.is_finite() {
        number.abs() * epsilon + scalar.float(1)
    } else {
        0.0
    }
}
