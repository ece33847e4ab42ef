//! The constants and methods of `f64` that it does not share with `f32`.

use super::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    rust(F64, "const MIN: Self = -1.7976931348623157e308;"),
    rust(F64, "const MAX: Self = 1.7976931348623157e308;"),
    rust(F64, "const MIN_POSITIVE: Self = 2.2250738585072014e-308;"),
    rust(F64, "const EPSILON: Self = 2.220446049250313e-16;"),
    rust(F64, "const MANTISSA_DIGITS: u32 = 53;"),
    rust(F64, "const INFINITY: Self = 1.0 / 0.0;"),
    rust(F64, "const NEG_INFINITY: Self = -1.0 / 0.0;"),
    rust(F64, "const NAN: Self = f64::from_bits(0x7ff8_0000_0000_0000);"),

    // Bits, classes, signs and rounding.
    math(F64, "fn to_bits(self) -> u64", Math::ToBits),
    math(F64, "fn from_bits(bits: u64) -> Self", Math::FromBits),
    math(F64, "fn is_nan(self) -> bool", Math::IsNan),
    math(F64, "fn is_finite(self) -> bool", Math::IsFinite),
    math(F64, "fn copysign(self, sign: Self) -> Self", Math::Copysign),
    math(F64, "fn floor(self) -> Self", Math::Floor),
    math(F64, "fn ceil(self) -> Self", Math::Ceil),
    math(F64, "fn trunc(self) -> Self", Math::Trunc),
    math(F64, "fn round(self) -> Self", Math::Round),
    math(F64, "fn round_ties_even(self) -> Self", Math::RoundTiesEven),

    // Arithmetic.
    math(F64, "fn midpoint(self, other: Self) -> Self", Math::Midpoint),
    math(F64, "fn div_euclid(self, rhs: Self) -> Self", Math::DivEuclid),

    // Roots, powers and logarithms.
    math(F64, "fn cbrt(self) -> Self", Math::Cbrt),
    math(F64, "fn hypot(self, other: Self) -> Self", Math::Hypot),
    math(F64, "fn powi(self, n: i32) -> Self", Math::Powi),
    math(F64, "fn powf(self, n: Self) -> Self", Math::Powf),
    math(F64, "fn exp(self) -> Self", Math::Exp),
    math(F64, "fn exp2(self) -> Self", Math::Exp2),
    math(F64, "fn exp_m1(self) -> Self", Math::ExpM1),
    math(F64, "fn ln(self) -> Self", Math::Ln),
    math(F64, "fn ln_1p(self) -> Self", Math::Ln1p),
    math(F64, "fn log2(self) -> Self", Math::Log2),
    math(F64, "fn log10(self) -> Self", Math::Log10),

    // Angles.
    rust(F64, "fn to_degrees(self) -> Self { self * 57.29577951308232 }"),
    rust(F64, "fn to_radians(self) -> Self { self * 0.017453292519943295 }"),
    math(F64, "fn sin(self) -> Self", Math::Sin),
    math(F64, "fn cos(self) -> Self", Math::Cos),
    math(F64, "fn tan(self) -> Self", Math::Tan),
    math(F64, "fn asin(self) -> Self", Math::Asin),
    math(F64, "fn acos(self) -> Self", Math::Acos),
    math(F64, "fn atan(self) -> Self", Math::Atan),
    math(F64, "fn atan2(self, other: Self) -> Self", Math::Atan2),
    math(F64, "fn sinh(self) -> Self", Math::Sinh),
    math(F64, "fn cosh(self) -> Self", Math::Cosh),
    math(F64, "fn tanh(self) -> Self", Math::Tanh),
    math(F64, "fn asinh(self) -> Self", Math::Asinh),
    math(F64, "fn acosh(self) -> Self", Math::Acosh),
    math(F64, "fn atanh(self) -> Self", Math::Atanh),
];
