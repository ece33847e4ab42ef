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
    glsl(F64, "fn to_bits(self) -> u64", "unpackDouble2x32(self)"),
    glsl(F64, "fn from_bits(bits: u64) -> Self", "packDouble2x32(bits)"),
    glsl(F64, "fn is_nan(self) -> bool", "rs_is_nan_f64(self)"),
    glsl(F64, "fn is_finite(self) -> bool", "rs_is_finite_f64(self)"),
    glsl(F64, "fn copysign(self, sign: Self) -> Self", "rs_copysign_f64(self, sign)"),
    glsl(F64, "fn floor(self) -> Self", "rs_floor_f64(self)"),
    glsl(F64, "fn ceil(self) -> Self", "rs_ceil_f64(self)"),
    glsl(F64, "fn trunc(self) -> Self", "rs_trunc_f64(self)"),
    glsl(F64, "fn round(self) -> Self", "rs_round_f64(self)"),
    glsl(F64, "fn round_ties_even(self) -> Self", "rs_round_ties_even_f64(self)"),

    // Arithmetic.
    glsl(F64, "fn midpoint(self, other: Self) -> Self", "rs_midpoint_f64(self, other)"),
    glsl(F64, "fn div_euclid(self, rhs: Self) -> Self", "rs_div_euclid_f64(self, rhs)"),

    // Roots, powers and logarithms.
    glsl(F64, "fn cbrt(self) -> Self", "rs_cbrt_f64(self)"),
    glsl(F64, "fn hypot(self, other: Self) -> Self", "rs_hypot_f64(self, other)"),
    glsl(F64, "fn powi(self, n: i32) -> Self", "rs_powi_f64(self, n)"),
    glsl(F64, "fn powf(self, n: Self) -> Self", "rs_powf_f64(self, n)"),
    glsl(F64, "fn exp(self) -> Self", "rs_exp_f64(self)"),
    glsl(F64, "fn exp2(self) -> Self", "rs_exp2_f64(self)"),
    glsl(F64, "fn exp_m1(self) -> Self", "rs_exp_m1_f64(self)"),
    glsl(F64, "fn ln(self) -> Self", "rs_ln_f64(self)"),
    glsl(F64, "fn ln_1p(self) -> Self", "rs_ln_1p_f64(self)"),
    glsl(F64, "fn log2(self) -> Self", "rs_log2_f64(self)"),
    glsl(F64, "fn log10(self) -> Self", "rs_log10_f64(self)"),

    // Angles.
    rust(F64, "fn to_degrees(self) -> Self { self * 57.29577951308232 }"),
    rust(F64, "fn to_radians(self) -> Self { self * 0.017453292519943295 }"),
    glsl(F64, "fn sin(self) -> Self", "rs_sin_f64(self)"),
    glsl(F64, "fn cos(self) -> Self", "rs_cos_f64(self)"),
    glsl(F64, "fn tan(self) -> Self", "rs_tan_f64(self)"),
    glsl(F64, "fn asin(self) -> Self", "rs_asin_f64(self)"),
    glsl(F64, "fn acos(self) -> Self", "rs_acos_f64(self)"),
    glsl(F64, "fn atan(self) -> Self", "rs_atan_f64(self)"),
    glsl(F64, "fn atan2(self, other: Self) -> Self", "rs_atan2_f64(self, other)"),
    glsl(F64, "fn sinh(self) -> Self", "rs_sinh_f64(self)"),
    glsl(F64, "fn cosh(self) -> Self", "rs_cosh_f64(self)"),
    glsl(F64, "fn tanh(self) -> Self", "rs_tanh_f64(self)"),
    glsl(F64, "fn asinh(self) -> Self", "rs_asinh_f64(self)"),
    glsl(F64, "fn acosh(self) -> Self", "rs_acosh_f64(self)"),
    glsl(F64, "fn atanh(self) -> Self", "rs_atanh_f64(self)"),
];
