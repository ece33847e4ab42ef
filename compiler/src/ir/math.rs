//! The maths functions that the IR has as operations, and what they compute on the host.

use crate::types::{Scalar, Ty};

/// A function of std or glam that cannot panic. Its operands are that function's, with `self` first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    // On integers.
    CountOnes,
    LeadingZeros,
    ReverseBits,
    UnsignedAbs,
    Signum,
    Isqrt,
    SaturatingMul,

    // On floats, and lane by lane on their vectors.
    Abs,
    Floor,
    Ceil,
    Trunc,
    Sqrt,
    /// The product may be rounded. A `precise` kernel has the exact formula written out instead.
    MulAdd,

    // On floats.
    ToBits,
    FromBits,
    IsNan,
    IsFinite,
    Copysign,
    Round,
    RoundTiesEven,
    Midpoint,
    DivEuclid,
    Cbrt,
    Hypot,
    Powi,
    Powf,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,

    // On whole vectors and matrices.
    Dot,
    Cross,
    Transpose,
    Determinant,
    /// The transpose of a matrix times a vector.
    TransposeMul,
    /// A matrix cut down to the result's size, or filled out from the identity.
    Resize,
}

/// Defines a function that evaluates with std's own methods of one float type.
macro_rules! on_floats {
    ($name:ident, $float:ty) => {
        fn $name(function: Math, operands: &[u64]) -> Option<u64> {
            let float = |position: usize| <$float>::from_bits(operands[position] as _);
            let x = float(0);
            let result = match function {
                Math::ToBits => x,
                Math::IsNan => return Some(x.is_nan().into()),
                Math::IsFinite => return Some(x.is_finite().into()),
                Math::MulAdd => x.mul_add(float(1), float(2)),
                Math::Powi => x.powi(operands[1] as i32),
                Math::Abs => x.abs(),
                Math::Floor => x.floor(),
                Math::Ceil => x.ceil(),
                Math::Trunc => x.trunc(),
                Math::Sqrt => x.sqrt(),
                Math::Round => x.round(),
                Math::RoundTiesEven => x.round_ties_even(),
                Math::Cbrt => x.cbrt(),
                Math::Exp => x.exp(),
                Math::Exp2 => x.exp2(),
                Math::ExpM1 => x.exp_m1(),
                Math::Ln => x.ln(),
                Math::Ln1p => x.ln_1p(),
                Math::Log2 => x.log2(),
                Math::Log10 => x.log10(),
                Math::Sin => x.sin(),
                Math::Cos => x.cos(),
                Math::Tan => x.tan(),
                Math::Asin => x.asin(),
                Math::Acos => x.acos(),
                Math::Atan => x.atan(),
                Math::Sinh => x.sinh(),
                Math::Cosh => x.cosh(),
                Math::Tanh => x.tanh(),
                Math::Asinh => x.asinh(),
                Math::Acosh => x.acosh(),
                Math::Atanh => x.atanh(),
                Math::Copysign => x.copysign(float(1)),
                Math::Midpoint => x.midpoint(float(1)),
                Math::DivEuclid => x.div_euclid(float(1)),
                Math::Hypot => x.hypot(float(1)),
                Math::Powf => x.powf(float(1)),
                Math::Atan2 => x.atan2(float(1)),
                _ => return None,
            };
            Some(result.to_bits().into())
        }
    };
}

on_floats!(on_f32, f32);
on_floats!(on_f64, f64);

impl Math {
    /// The name that messages and listings use, which is the method's where there is only one.
    pub fn name(self) -> &'static str {
        match self {
            Math::CountOnes => "count_ones",
            Math::LeadingZeros => "leading_zeros",
            Math::ReverseBits => "reverse_bits",
            Math::UnsignedAbs => "unsigned_abs",
            Math::Signum => "signum",
            Math::Isqrt => "isqrt",
            Math::SaturatingMul => "saturating_mul",
            Math::Abs => "abs",
            Math::Floor => "floor",
            Math::Ceil => "ceil",
            Math::Trunc => "trunc",
            Math::Sqrt => "sqrt",
            Math::MulAdd => "mul_add",
            Math::ToBits => "to_bits",
            Math::FromBits => "from_bits",
            Math::IsNan => "is_nan",
            Math::IsFinite => "is_finite",
            Math::Copysign => "copysign",
            Math::Round => "round",
            Math::RoundTiesEven => "round_ties_even",
            Math::Midpoint => "midpoint",
            Math::DivEuclid => "div_euclid",
            Math::Cbrt => "cbrt",
            Math::Hypot => "hypot",
            Math::Powi => "powi",
            Math::Powf => "powf",
            Math::Exp => "exp",
            Math::Exp2 => "exp2",
            Math::ExpM1 => "exp_m1",
            Math::Ln => "ln",
            Math::Ln1p => "ln_1p",
            Math::Log2 => "log2",
            Math::Log10 => "log10",
            Math::Sin => "sin",
            Math::Cos => "cos",
            Math::Tan => "tan",
            Math::Asin => "asin",
            Math::Acos => "acos",
            Math::Atan => "atan",
            Math::Atan2 => "atan2",
            Math::Sinh => "sinh",
            Math::Cosh => "cosh",
            Math::Tanh => "tanh",
            Math::Asinh => "asinh",
            Math::Acosh => "acosh",
            Math::Atanh => "atanh",
            Math::Dot => "dot",
            Math::Cross => "cross",
            Math::Transpose => "transpose",
            Math::Determinant => "determinant",
            Math::TransposeMul => "transpose_mul",
            Math::Resize => "resize",
        }
    }

    /// The bits of the result for scalar operands, of which the first is a `from`. It is `None` if the function does
    /// not take that type.
    ///
    /// Expressions are not folded with this, as the last digit of a result would then depend on the build machine.
    pub fn evaluate(self, from: Scalar, operands: &[u64]) -> Option<u64> {
        match from {
            Scalar::F32 => on_f32(self, operands),
            Scalar::F64 => on_f64(self, operands),
            _ => on_integer(self, from, operands),
        }
    }

    /// The same for operands of any type, each given as its scalars in memory order. The first is a `from`, and the
    /// result a `to`.
    pub fn evaluate_all(self, from: &Ty, to: &Ty, operands: &[&[u64]]) -> Option<Vec<u64>> {
        let floats = |position: usize| {
            let bits = operands[position].iter();
            Vec::from_iter(bits.map(|bits| f32::from_bits(*bits as u32)))
        };
        let size = from.arity() as usize;
        let result = match self {
            Math::Dot => vec![dot(&floats(0), &floats(1))],
            Math::Cross => cross(&floats(0), &floats(1)).into(),
            Math::Determinant => vec![determinant(&floats(0), size)],
            Math::Transpose => {
                let elements = floats(0);
                matrix(size, |column, row| elements[row * size + column])
            }
            Math::TransposeMul => {
                let vector = floats(1);
                let elements = floats(0);
                Vec::from_iter(elements.chunks(size).map(|column| dot(column, &vector)))
            }
            Math::Resize => {
                let elements = floats(0);
                matrix(to.arity() as usize, |column, row| {
                    if column.max(row) < size {
                        elements[column * size + row]
                    } else {
                        f32::from(column == row)
                    }
                })
            }
            _ => {
                let evaluate_lane = |lane: usize| {
                    let scalars = Vec::from_iter(operands.iter().map(|operand| operand[lane]));
                    self.evaluate(from.lane()?, &scalars)
                };
                return (0..operands[0].len()).map(evaluate_lane).collect();
            }
        };
        Some(result.iter().map(|float| float.to_bits().into()).collect())
    }
}

fn on_integer(function: Math, scalar: Scalar, operands: &[u64]) -> Option<u64> {
    let bits = operands[0];
    let number = scalar.integer(bits);
    let left_aligned = bits << (64 - scalar.width());
    Some(match function {
        Math::FromBits => bits,
        Math::CountOnes => bits.count_ones().into(),
        Math::LeadingZeros => left_aligned.leading_zeros().min(scalar.width()).into(),
        Math::ReverseBits => left_aligned.reverse_bits(),
        Math::UnsignedAbs => scalar.wrap(number.abs()),
        Math::Signum => scalar.wrap(number.signum()),
        Math::Isqrt => bits.isqrt(),
        Math::SaturatingMul => {
            let (least, greatest) = scalar.range();
            let product = number.saturating_mul(scalar.integer(operands[1]));
            scalar.wrap(product.clamp(least, greatest))
        }
        _ => return None,
    })
}

/// The elements of a square matrix, column after column.
fn matrix(size: usize, element: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    Vec::from_iter((0..size * size).map(|index| element(index / size, index % size)))
}

/// The sum is taken in glam's order.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let product = |lane: usize| a[lane] * b[lane];
    match a.len() {
        2 => product(0) + product(1),
        3 => product(0) + product(1) + product(2),
        _ => (product(0) + product(2)) + (product(1) + product(3)),
    }
}

fn cross(a: &[f32], b: &[f32]) -> [f32; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - b[i] * a[j])
}

/// Expands along the first column.
fn determinant(elements: &[f32], size: usize) -> f32 {
    if size == 1 {
        return elements[0];
    }
    let cofactor = |left_out: usize| {
        let minor = matrix(size - 1, |column, row| {
            elements[(column + 1) * size + row + usize::from(row >= left_out)]
        });
        [1.0, -1.0][left_out % 2] * determinant(&minor, size - 1)
    };
    dot(&elements[..size], &Vec::from_iter((0..size).map(cofactor)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(floats: &[f32]) -> Vec<u64> {
        floats.iter().map(|float| float.to_bits().into()).collect()
    }

    #[test]
    fn scalars_keep_to_their_width() {
        let minus = |number: i128| Scalar::I32.wrap(-number);
        let cases = [
            (Math::LeadingZeros, Scalar::U32, vec![0], 32),
            (Math::ReverseBits, Scalar::I32, vec![1], 1 << 31),
            (Math::UnsignedAbs, Scalar::I8, vec![0x80], 128),
            (
                Math::SaturatingMul,
                Scalar::I32,
                vec![minus(3), 1 << 30],
                1 << 31,
            ),
            (
                Math::Powi,
                Scalar::F64,
                vec![2f64.to_bits(), minus(1)],
                0.5f64.to_bits(),
            ),
        ];
        for (function, from, operands, expected) in cases {
            assert_eq!(
                function.evaluate(from, &operands),
                Some(expected),
                "{function:?}"
            );
        }
    }

    #[test]
    fn matrices_are_in_columns() {
        let matrix = bits(&[1.0, 2.0, 3.0, 4.0]);
        let vector = bits(&[10.0, 1.0]);
        let of_matrix = |function: Math, to: Ty| {
            function
                .evaluate_all(&Ty::Matrix(2), &to, &[&matrix, &vector])
                .unwrap()
        };
        let wider = bits(&[1.0, 2.0, 0.0, 3.0, 4.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!(of_matrix(Math::Resize, Ty::Matrix(3)), wider);
        assert_eq!(
            of_matrix(Math::Transpose, Ty::Matrix(2)),
            bits(&[1.0, 3.0, 2.0, 4.0])
        );
        assert_eq!(
            of_matrix(Math::TransposeMul, Ty::Vector(Scalar::F32, 2)),
            bits(&[12.0, 34.0])
        );
        let determinant =
            Math::Determinant.evaluate_all(&Ty::Matrix(3), &Ty::Scalar(Scalar::F32), &[&wider]);
        assert_eq!(determinant, Some(bits(&[-2.0])));
    }
}
