//! Computes operations on constants, to the very bits that Rust would.

use super::Op;
use crate::types::Scalar;

/// An operation on the bits of scalars of the type `from`.
pub fn evaluate(op: &Op, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
    if let Op::Half(index) = op {
        return Some(to.wrap((operands[0] >> (32 * index)).into()));
    } else if from.is_float() {
        return evaluate_float(
            op,
            to,
            from.float(operands[0]),
            operands.get(1).map(|bits| from.float(*bits)),
        );
    }
    let a = from.integer(operands[0]);
    let b = operands.get(1).map(|bits| from.integer(*bits));
    let fits = |number: i128| i128::from(number <= u32::MAX.into());
    let exact = match op {
        Op::Cast if to == Scalar::F32 => return Some((a as f32).to_bits().into()),
        Op::Cast if to == Scalar::F64 => return Some((a as f64).to_bits()),
        Op::Cast | Op::Chunk => a,
        Op::FromWords if to.is_wide() => a | b? << 32,
        Op::FromWords if to == Scalar::Bool => (a != 0).into(),
        Op::FromWords => a,
        Op::Not if from == Scalar::Bool => 1 - a,
        Op::Not => !a,
        Op::Neg => -a,
        Op::Add => a + b?,
        Op::Sub => a - b?,
        Op::Mul => a.wrapping_mul(b?),
        Op::Div => a.checked_div(b?)?,
        Op::Rem => a.checked_rem(b?)?,
        Op::DivCeil => (a + b? - 1).checked_div(b?)?,
        Op::And => a & b?,
        Op::Or => a | b?,
        Op::Xor => a ^ b?,
        Op::Shl => a << (b? & 63),
        Op::Shr => a >> (b? & 63),
        Op::Min => a.min(b?),
        Op::Max => a.max(b?),
        Op::Eq => (a == b?).into(),
        Op::Lt => (a < b?).into(),
        Op::Le => (a <= b?).into(),
        Op::SumFits => fits(a + b?),
        Op::ProductFits => fits(a * b?),
        Op::Count { inclusive } => (b? - a + i128::from(*inclusive)).max(0),
        _ => return None,
    };
    Some(to.wrap(exact))
}

/// An `f64` has over twice the digits of an `f32`, so rounding by way of it changes no result of these operations.
fn evaluate_float(op: &Op, to: Scalar, a: f64, b: Option<f64>) -> Option<u64> {
    let float = match op {
        Op::Cast if to.is_float() => a,
        Op::Cast => return Some(to.wrap((a as i128).clamp(to.range().0, to.range().1))),
        Op::Eq => return Some((a == b?).into()),
        Op::Lt => return Some((a < b?).into()),
        Op::Le => return Some((a <= b?).into()),
        Op::Neg => -a,
        Op::Add => a + b?,
        Op::Sub => a - b?,
        Op::Mul => a * b?,
        Op::Div => a / b?,
        Op::Rem => a % b?,
        _ => return None,
    };
    Some(to.round(float))
}
