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
    math(F32, "fn to_bits(self) -> u32", Math::ToBits),
    math(F32, "fn from_bits(bits: u32) -> Self", Math::FromBits),
    math(F32, "fn is_nan(self) -> bool", Math::IsNan),
    math(F32, "fn is_finite(self) -> bool", Math::IsFinite),
    rust(FLOATS, "fn is_infinite(self) -> bool { self.to_bits() << 1 == Self::INFINITY.to_bits() << 1 }"),
    rust(FLOATS, "fn is_normal(self) -> bool { self.is_finite() && self.to_bits() & Self::INFINITY.to_bits() != 0 }"),
    rust(FLOATS, "fn is_subnormal(self) -> bool { self != 0.0 && self.to_bits() & Self::INFINITY.to_bits() == 0 }"),
    rust(FLOATS, "fn is_sign_positive(self) -> bool { self.to_bits() as Signed >= 0 }"),
    rust(FLOATS, "fn is_sign_negative(self) -> bool { (self.to_bits() as Signed) < 0 }"),

    // Signs and rounding.
    math(FLOATS, "fn abs(self) -> Self", Math::Abs),
    math(F32, "fn copysign(self, sign: Self) -> Self", Math::Copysign),
    rust(FLOATS, "fn signum(self) -> Self { if self.is_nan() { self } else { Self::copysign(1.0, self) } }"),
    math(F32, "fn floor(self) -> Self", Math::Floor),
    math(F32, "fn ceil(self) -> Self", Math::Ceil),
    math(F32, "fn trunc(self) -> Self", Math::Trunc),
    math(F32, "fn round(self) -> Self", Math::Round),
    math(F32, "fn round_ties_even(self) -> Self", Math::RoundTiesEven),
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
    math(FLOATS, "fn mul_add(self, a: Self, b: Self) -> Self {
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
    }", Math::MulAdd),
    math(F32, "fn midpoint(self, other: Self) -> Self", Math::Midpoint),
    math(F32, "fn div_euclid(self, rhs: Self) -> Self", Math::DivEuclid),
    rust(FLOATS, "fn rem_euclid(self, rhs: Self) -> Self {
        let remainder = self % rhs;
        if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
    }"),

    // Roots, powers and logarithms.
    math(FLOATS, "fn sqrt(self) -> Self", Math::Sqrt),
    math(F32, "fn cbrt(self) -> Self", Math::Cbrt),
    math(F32, "fn hypot(self, other: Self) -> Self", Math::Hypot),
    math(F32, "fn powi(self, n: i32) -> Self", Math::Powi),
    math(F32, "fn powf(self, n: Self) -> Self", Math::Powf),
    math(F32, "fn exp(self) -> Self", Math::Exp),
    math(F32, "fn exp2(self) -> Self", Math::Exp2),
    math(F32, "fn exp_m1(self) -> Self", Math::ExpM1),
    math(F32, "fn ln(self) -> Self", Math::Ln),
    math(F32, "fn ln_1p(self) -> Self", Math::Ln1p),
    math(F32, "fn log2(self) -> Self", Math::Log2),
    math(F32, "fn log10(self) -> Self", Math::Log10),
    rust(FLOATS, "fn log(self, base: Self) -> Self { self.ln() / base.ln() }"),

    // Angles.
    rust(F32, "fn to_degrees(self) -> Self { self * 57.29578 }"),
    rust(F32, "fn to_radians(self) -> Self { self * 0.017453292 }"),
    math(F32, "fn sin(self) -> Self", Math::Sin),
    math(F32, "fn cos(self) -> Self", Math::Cos),
    math(F32, "fn tan(self) -> Self", Math::Tan),
    rust(FLOATS, "fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }"),
    math(F32, "fn asin(self) -> Self", Math::Asin),
    math(F32, "fn acos(self) -> Self", Math::Acos),
    math(F32, "fn atan(self) -> Self", Math::Atan),
    math(F32, "fn atan2(self, other: Self) -> Self", Math::Atan2),
    math(F32, "fn sinh(self) -> Self", Math::Sinh),
    math(F32, "fn cosh(self) -> Self", Math::Cosh),
    math(F32, "fn tanh(self) -> Self", Math::Tanh),
    math(F32, "fn asinh(self) -> Self", Math::Asinh),
    math(F32, "fn acosh(self) -> Self", Math::Acosh),
    math(F32, "fn atanh(self) -> Self", Math::Atanh),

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
