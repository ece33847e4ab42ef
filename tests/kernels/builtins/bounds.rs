//! How far each float function may be from the CPU's result, on any driver.
//!
//! The bounds allow for GLSL's division (2.5 ulp), for an approximate square root, and for flushed denormals.

use Bound::{Absolute, Relative};

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// The same bits.
    Bits,
    /// The same bits, except that any NaN stands for any other.
    Exact,
    /// Within so many times `f32::EPSILON` of the value.
    Relative(f32),
    /// As `Relative`, but of 1 where the value is smaller: for sums of terms near 1, which may cancel.
    Absolute(f32),
}

/// The same number, with either sign of zero.
pub const EQUAL: Bound = Relative(0.0);
/// One product, which a driver may merge with its neighbours.
pub const PRODUCT: Bound = Relative(1.0);
pub const DIVISION: Bound = Relative(3.0);
pub const SQRT: Bound = Relative(3.0);
pub const CBRT: Bound = Relative(2.0);
pub const HYPOT: Bound = Relative(4.0);
/// `exp` and `exp2`.
pub const EXP: Bound = Relative(2.0);
pub const EXP_M1: Bound = Relative(3.0);
pub const LN: Bound = Relative(2.0);
/// `log2`, `log10` and `ln_1p`.
pub const LOG: Bound = Relative(4.0);
pub const LOG_BASE: Bound = Relative(7.0);
pub const POWF: Bound = Relative(6.0);
/// For exponents up to 40. The CPU's own error grows with the exponent.
pub const POWI: Bound = Relative(24.0);
/// `sin` and `cos`, of any angle.
pub const SIN: Bound = Relative(3.0);
pub const TAN: Bound = Relative(7.0);
/// `asin` and `acos`.
pub const ASIN: Bound = Relative(8.0);
/// `atan` and `atan2`.
pub const ATAN: Bound = Relative(5.0);
/// `sinh`, `cosh` and `tanh`.
pub const HYPERBOLIC: Bound = Relative(6.0);
/// `asinh`, `acosh` and `atanh`, from the true value.
pub const INVERSE_HYPERBOLIC: Bound = Relative(8.0);
/// Methods that are a short formula, such as `mul_add`, `lerp`, `normalize` and `inverse`, on well-conditioned inputs.
pub const FORMULA: Bound = Absolute(32.0);

impl Bound {
    pub fn allows(self, got_bits: u32, want_bits: u32) -> bool {
        let (got, want) = (f32::from_bits(got_bits), f32::from_bits(want_bits));
        let same = got_bits == want_bits || (got.is_nan() && want.is_nan());
        let within = |error: f32| want.is_finite() && (got - want).abs() <= error;
        let flushed = want.is_subnormal() && got.abs() <= f32::MIN_POSITIVE;
        match self {
            Bound::Bits => got_bits == want_bits,
            Bound::Exact => same,
            Relative(units) => same || flushed || within(units * f32::EPSILON * want.abs()),
            Absolute(units) => same || within(units * f32::EPSILON * want.abs().max(1.0)),
        }
    }
}
