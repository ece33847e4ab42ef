//! The GLSL for each maths function: GLSL's own where that is Rust's, and otherwise one from `support/`.

use super::text::Text;
use crate::ir::Math;
use crate::types::Scalar::{self, F64, I32};

/// A function of operands of which the first is made of `from`. `size` is the arity of the result.
pub fn call(function: Math, from: Scalar, size: u32, mut operands: Vec<Text>) -> Text {
    let name = match function {
        Math::MulAdd => {
            let mut next = || operands.remove(0);
            return Text::infix(Text::infix(next(), "*", next()), "+", next()).parenthesised();
        }
        Math::TransposeMul => {
            return Text::infix(operands.remove(1), "*", operands.remove(0)).parenthesised();
        }
        Math::Resize => &format!("mat{size}"),
        Math::CountOnes | Math::LeadingZeros if !from.is_wide() => {
            operands = vec![Text::call("uint", operands)];
            &support(function, from)
        }
        Math::ReverseBits => {
            if from.is_wide() {
                operands = vec![operands.remove(0).field("yx")];
            }
            "bitfieldReverse"
        }
        Math::SaturatingMul if from == I32 => "rs_saturating_mul_int",
        Math::SaturatingMul => "rs_saturating_mul_uint",
        Math::ToBits if from.is_wide() => "unpackDouble2x32",
        Math::FromBits if from.is_wide() => "packDouble2x32",
        Math::Floor | Math::Ceil | Math::Trunc | Math::RoundTiesEven if from == F64 => {
            &support(function, from)
        }
        Math::Signum => "sign",
        Math::RoundTiesEven => "roundEven",
        Math::Abs
        | Math::Floor
        | Math::Ceil
        | Math::Trunc
        | Math::Sqrt
        | Math::Dot
        | Math::Cross
        | Math::Transpose
        | Math::Determinant => function.name(),
        _ => &support(function, from),
    };
    Text::call(name, operands)
}

fn support(function: Math, from: Scalar) -> String {
    let suffix = match from {
        F64 => "_f64",
        _ if from.is_wide() => "_u64",
        _ => "",
    };
    format!("rs_{}{suffix}", function.name())
}
