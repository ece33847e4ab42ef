//! The constants and methods of `f32`, with those that glam's `FloatExt` adds. `f64` shares those marked `FLOATS`.

use super::*;

pub const OF_FLOAT_EXT: [&str; 9] = [
    "lerp",
    "lerp_monotonic",
    "fract_gl",
    "smoothstep",
    "inverse_lerp",
    "remap",
    "step",
    "saturate",
    "move_towards",
];

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    rust(F32, "const MIN: Self = -3.4028235e38;"),
    rust(F32, "const MAX: Self = 3.4028235e38;"),
    rust(F32, "const MIN_POSITIVE: Self = 1.1754944e-38;"),
    rust(F32, "const EPSILON: Self = 1.1920929e-7;"),
    rust(F32, "const MANTISSA_DIGITS: u32 = 24;"),
    rust(F32, "const INFINITY: Self = f32::from_bits(0x7f80_0000);"),
    rust(F32, "const NEG_INFINITY: Self = f32::from_bits(0xff80_0000);"),
    rust(F32, "const NAN: Self = f32::from_bits(0x7fc0_0000);"),

    // Bits and classes.
    glsl(F32, "fn to_bits(self) -> u32", "rs_to_bits(self)"),
    glsl(F32, "fn from_bits(bits: u32) -> Self", "rs_from_bits(bits)"),
    glsl(F32, "fn is_nan(self) -> bool", "rs_is_nan(self)"),
    glsl(F32, "fn is_finite(self) -> bool", "rs_is_finite(self)"),
    rust(FLOATS, "fn is_infinite(self) -> bool { self.to_bits() << 1 == Self::INFINITY.to_bits() << 1 }"),
    rust(FLOATS, "fn is_normal(self) -> bool { self.is_finite() && self.to_bits() & Self::INFINITY.to_bits() != 0 }"),
    rust(FLOATS, "fn is_subnormal(self) -> bool { self != 0.0 && self.to_bits() & Self::INFINITY.to_bits() == 0 }"),
    rust(FLOATS, "fn is_sign_positive(self) -> bool { self.to_bits() as Signed >= 0 }"),
    rust(FLOATS, "fn is_sign_negative(self) -> bool { (self.to_bits() as Signed) < 0 }"),

    // Signs and rounding.
    glsl(FLOATS, "fn abs(self) -> Self", "abs(self)"),
    glsl(F32, "fn copysign(self, sign: Self) -> Self", "rs_copysign(self, sign)"),
    rust(FLOATS, "fn signum(self) -> Self { if self.is_nan() { self } else { Self::copysign(1.0, self) } }"),
    glsl(F32, "fn floor(self) -> Self", "floor(self)"),
    glsl(F32, "fn ceil(self) -> Self", "ceil(self)"),
    glsl(F32, "fn trunc(self) -> Self", "trunc(self)"),
    glsl(F32, "fn round(self) -> Self", "rs_round(self)"),
    glsl(F32, "fn round_ties_even(self) -> Self", "roundEven(self)"),
    rust(FLOATS, "fn fract(self) -> Self { self - self.trunc() }"),
    rust(FLOATS, r#"fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min { min } else if self > max { max } else { self }
    }"#),

    // Arithmetic.
    rust(FLOATS, "fn recip(self) -> Self { 1.0 / self }"),
    // ES 3.1 has no `fma`, and elsewhere it need not fuse. GPUs that can fuse do so for this expression too.
    // The body rounds once, by Boldo and Melquiond's method: it finds what the product and the sum lose, and adds
    // those with rounding to odd, so that a tie in the last sum is a true one.
    glsl(FLOATS, "fn mul_add(self, a: Self, b: Self) -> Self {
        let split = |x: Self| {
            let half: Unsigned = 1 << ((Self::MANTISSA_DIGITS - 1) / 2);
            let head = Self::from_bits((x.to_bits() + half) & !(2 * half - 1));
            (head, x - head)
        };
        let add = |x: Self, y: Self| (x + y, (x - (x + y - (x + y - x))) + (y - (x + y - x)));
        let ((x_head, x_tail), (a_head, a_tail), product) = (split(self), split(a), self * a);
        let (sum, sum_lost) = add(product, b);
        let product_lost = x_head * a_head - product + x_head * a_tail + x_tail * a_head + x_tail * a_tail;
        let (lost, rest) = add(product_lost, sum_lost);
        let toward_zero = lost.to_bits() - (rest.is_sign_negative() != lost.is_sign_negative()) as Unsigned;
        let odd = if rest == 0.0 { lost } else { Self::from_bits(toward_zero | 1) };
        if lost != 0.0 && lost.is_finite() && sum.is_finite() { sum + odd } else { sum }
    }", "(self * a + b)"),
    glsl(F32, "fn midpoint(self, other: Self) -> Self", "rs_midpoint(self, other)"),
    glsl(F32, "fn div_euclid(self, rhs: Self) -> Self", "rs_div_euclid(self, rhs)"),
    rust(FLOATS, "fn rem_euclid(self, rhs: Self) -> Self {
        let remainder = self % rhs;
        if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
    }"),

    // Roots, powers and logarithms.
    glsl(FLOATS, "fn sqrt(self) -> Self", "sqrt(self)"),
    glsl(F32, "fn cbrt(self) -> Self", "rs_cbrt(self)"),
    glsl(F32, "fn hypot(self, other: Self) -> Self", "rs_hypot(self, other)"),
    glsl(F32, "fn powi(self, n: i32) -> Self", "rs_powi(self, n)"),
    glsl(F32, "fn powf(self, n: Self) -> Self", "rs_powf(self, n)"),
    glsl(F32, "fn exp(self) -> Self", "rs_exp(self)"),
    glsl(F32, "fn exp2(self) -> Self", "rs_exp2(self)"),
    glsl(F32, "fn exp_m1(self) -> Self", "rs_exp_m1(self)"),
    glsl(F32, "fn ln(self) -> Self", "rs_ln(self)"),
    glsl(F32, "fn ln_1p(self) -> Self", "rs_ln_1p(self)"),
    glsl(F32, "fn log2(self) -> Self", "rs_log2(self)"),
    glsl(F32, "fn log10(self) -> Self", "rs_log10(self)"),
    rust(FLOATS, "fn log(self, base: Self) -> Self { self.ln() / base.ln() }"),

    // Angles.
    rust(F32, "fn to_degrees(self) -> Self { self * 57.29578 }"),
    rust(F32, "fn to_radians(self) -> Self { self * 0.017453292 }"),
    glsl(F32, "fn sin(self) -> Self", "rs_sin(self)"),
    glsl(F32, "fn cos(self) -> Self", "rs_cos(self)"),
    glsl(F32, "fn tan(self) -> Self", "rs_tan(self)"),
    rust(FLOATS, "fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }"),
    glsl(F32, "fn asin(self) -> Self", "rs_asin(self)"),
    glsl(F32, "fn acos(self) -> Self", "rs_acos(self)"),
    glsl(F32, "fn atan(self) -> Self", "rs_atan(self)"),
    glsl(F32, "fn atan2(self, other: Self) -> Self", "rs_atan2(self, other)"),
    glsl(F32, "fn sinh(self) -> Self", "rs_sinh(self)"),
    glsl(F32, "fn cosh(self) -> Self", "rs_cosh(self)"),
    glsl(F32, "fn tanh(self) -> Self", "rs_tanh(self)"),
    glsl(F32, "fn asinh(self) -> Self", "rs_asinh(self)"),
    glsl(F32, "fn acosh(self) -> Self", "rs_acosh(self)"),
    glsl(F32, "fn atanh(self) -> Self", "rs_atanh(self)"),

    // `FloatExt`. Vectors have some of these with the same definition.
    rust(F32 | VECS, "fn lerp(self, rhs: Self, s: f32) -> Self { self * (1.0 - s) + rhs * s }"),
    rust(F32 | VECS, "fn lerp_monotonic(self, rhs: Self, s: f32) -> Self { self + (rhs - self) * s }"),
    rust(F32 | VECS, "fn fract_gl(self) -> Self { self - self.floor() }"),
    rust(F32 | VECS, "fn smoothstep(self, edge0: Self, edge1: Self) -> Self {
        let t = ((self - edge0) / (edge1 - edge0)).saturate();
        t * t * (3.0f32 - t * 2.0f32)
    }"),
    rust(F32, "fn inverse_lerp(a: Self, b: Self, v: Self) -> Self { (v - a) / (b - a) }"),
    rust(F32, "fn remap(self, in_start: Self, in_end: Self, out_start: Self, out_end: Self) -> Self {
        out_start.lerp(out_end, Self::inverse_lerp(in_start, in_end, self))
    }"),
    rust(F32, "fn step(self, value: Self) -> Self { if value < self { 0.0 } else { 1.0 } }"),
    rust(F32, "fn saturate(self) -> Self { if self < 0.0 { 0.0 } else if self > 1.0 { 1.0 } else { self } }"),
    rust(F32, "fn move_towards(self, rhs: Self, d: Self) -> Self {
        let gap = rhs - self;
        if gap.abs() <= d { rhs } else { self + gap.signum() * d }
    }"),
];
