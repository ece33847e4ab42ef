//! How far each float function may be from the CPU's result, on any driver.
//!
//! The bounds allow for GLSL's division (2.5 ulp), for an approximate square root, and for flushed denormals.

use std::any::TypeId;

use vitric::bytemuck::{Pod, bytes_of, cast, cast_slice};

use Bound::{Absolute, Relative};

#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// The same bits.
    Bits,
    /// The same bits, except that any NaN stands for any other.
    Exact,
    /// Within so many times its type's `EPSILON` of the value.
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
    pub fn units(self) -> f64 {
        if let Relative(units) | Absolute(units) = self {
            units.into()
        } else {
            0.0
        }
    }

    /// The error of the worst lane, in this bound's units. A value is an `f64` or, unless for `Bits`, made of `f32`.
    pub fn error<T: Pod>(self, got: &T, want: &T) -> f64 {
        if bytes_of(got) == bytes_of(want) {
            0.0
        } else if matches!(self, Bound::Bits) {
            f64::INFINITY
        } else if TypeId::of::<T>() == TypeId::of::<f64>() {
            self.lane_error(cast(*got), cast(*want), f64::EPSILON, f64::MIN_POSITIVE)
        } else {
            let [got, want] =
                [got, want].map(|value| cast_slice::<T, f32>(std::slice::from_ref(value)));
            let (epsilon, least_normal) = (f32::EPSILON.into(), f32::MIN_POSITIVE.into());
            let error = |(&got, &want): (&f32, &f32)| {
                self.lane_error(got.into(), want.into(), epsilon, least_normal)
            };
            got.iter().zip(want).map(error).fold(0.0, f64::max)
        }
    }

    fn lane_error(self, got: f64, want: f64, epsilon: f64, least_normal: f64) -> f64 {
        let flushed = want != 0.0 && want.abs() < least_normal && got.abs() <= least_normal;
        let error = match self {
            _ if got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan()) => 0.0,
            Relative(_) if got == want || flushed => 0.0,
            Relative(_) => (got - want).abs() / want.abs() / epsilon,
            Absolute(_) => (got - want).abs() / want.abs().max(1.0) / epsilon,
            Bound::Bits | Bound::Exact => f64::INFINITY,
        };
        if error.is_nan() { f64::INFINITY } else { error }
    }
}
