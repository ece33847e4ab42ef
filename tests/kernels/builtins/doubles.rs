//! `f64`, on the devices that have it. Its functions keep to the bounds of `f32`, in its own units.

use vitric::kernel;

use super::bounds::Bound::{Bits, Exact};
use super::bounds::*;
use super::inputs::{
    double_divisions, double_pairs, float_pairs, flush_free_double_pairs, fractions,
    steep_double_powers, wide_ties,
};
use crate::harness::each_gl_backend;

agree!(classes_and_constants, double_pairs(), |[a, _]: [f64; 2]| -> [u64; 23] {
    Bits => [
        a.is_nan() as u64, a.is_finite() as u64, a.is_infinite() as u64, a.is_normal() as u64, a.is_subnormal() as u64,
        a.is_sign_positive() as u64, a.is_sign_negative() as u64, a.to_bits(), f64::from_bits(a.to_bits()).to_bits(),
        f64::MIN.to_bits(), f64::MAX.to_bits(), f64::MIN_POSITIVE.to_bits(), f64::EPSILON.to_bits(),
        f64::INFINITY.to_bits(), f64::NEG_INFINITY.to_bits(), f64::NAN.is_nan() as u64, f64::MANTISSA_DIGITS as u64,
        u64::from_le_bytes(a.to_le_bytes()), u64::from_le_bytes(a.to_be_bytes()), u64::from_le_bytes(a.to_ne_bytes()),
        f64::from_le_bytes(a.to_le_bytes()).to_bits(), f64::from_be_bytes(a.to_be_bytes()).to_bits(),
        f64::from_ne_bytes(a.to_ne_bytes()).to_bits(),
    ],
});

agree!(literals_keep_every_bit, fractions(), |[a]: [f64; 1]| -> [f64; 10] {
    Exact => [
        a * 0.1, a * 0.017453292519943295, a * 1.5707963267341256, a * -2.220446049250313e-16, a * 1e-290, a * 1e23,
        a * 0.75, a * 1234567890.25, a * -9999999999.75, a * 4503599627370497.0,
    ],
});

agree!(extreme_literals, fractions(), |[a]: [f64; 1]| -> [u64; 6] {
    Bits => [
        (if a < 0.0 { f64::MAX } else { f64::MIN }).to_bits(), (if a < 0.0 { f64::MIN_POSITIVE } else { -0.0 }).to_bits(),
        (if a < 0.0 { 5e-324f64 } else { -1e-310 }).to_bits(), (if a < 0.0 { f64::INFINITY } else { 1e308 }).to_bits(),
        (f64::from_bits(a.to_bits() % 4) < 1e-323) as u64, (a * f64::MAX).is_finite() as u64,
    ],
});

agree!(integers_are_rounded_once, wide_ties(), |[n]: [u64; 1]| -> [f64; 6] {
    Exact => [
        n as f64, n as i64 as f64, n as u32 as f64, n as i32 as f64, n as f64 - 9007199254740992.0,
        f64::from((n as f64) as f32),
    ],
});

agree!(comparisons_and_casts, double_pairs(), |[a, b]: [f64; 2]| -> [u64; 11] {
    Bits => [
        (a < b) as u64, (a <= b) as u64, (a == b) as u64, (a != b) as u64, 1 - (a < b) as u64, a as u64,
        a as i64 as u64, a as u32 as u64, a as i32 as u64, a as u8 as u64, a as i16 as u64,
    ],
});

agree!(every_float_is_a_double, float_pairs(), |[a, _]: [f32; 2]| -> [f64; 1] {
    Exact => [f64::from(a)],
});

agree!(exact_with_denormals also lax, double_pairs(), |[a, b]: [f64; 2]| -> [f64; 9] {
    Exact => [
        a % b, a.copysign(b), a.signum(), a.div_euclid(b), a as f32 as f64, a.to_bits() as f64,
        a.to_bits() as i64 as f64,
    ],
    EQUAL => [a.min(b), a.max(b)],
});

agree!(rounding, flush_free_double_pairs(), |[a, b]: [f64; 2]| -> [f64; 8] {
    Exact => [
        a.abs(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.clamp(b.min(-1.0), b.max(2.5)),
    ],
    EQUAL => [a.midpoint(b)],
});

agree!(chosen_constants_keep_their_signs, fractions(), |[a, b]: [f64; 2]| -> [f64; 6] {
    Exact => [
        if a < b { -1.0 } else { 0.0 }, if a < b { 0.0 } else { -1.0 }, if a < b { 1.0 } else { -0.0 },
        if a < b { -0.0 } else { 1.0 }, if a < b { -1.0 } else { -0.0 }, if a < b { 0.0 } else { -0.0 },
    ],
});

agree!(arithmetic, flush_free_double_pairs().filter(is_moderate), |[a, b]: [f64; 2]| -> [f64; 4] {
    EQUAL => [a.fract(), a.rem_euclid(b)],
    PRODUCT => [a.to_degrees(), a.to_radians()],
});

agree!(division_over_the_whole_range also lax, double_divisions(), |[a, b]: [f64; 2]| -> [f64; 8] {
    DIVISION => [a / b, b.recip(), b.powi(-1), a / 3.0, a / 1e308, a / f64::MIN, a / 3e-308, 1e308 / b],
});

/// Drivers may cut corners on infinities and NaN, and flush denormals.
fn is_moderate(pair: &[f64; 2]) -> bool {
    pair.iter()
        .all(|value| (1e-150..1e150).contains(&value.abs()))
}

agree!(formulas, fractions(), |[a, b, c]: [f64; 3]| -> [f64; 10] {
    FORMULA => [a.mul_add(b, c)],
    LOG_BASE => [(a.abs() * 50.0).log(b.abs() * 50.0)],
    POWI => [(a + a.signum()).powi((b * 41.0) as i32), a.powi(5), (a + 2.0).powi(-3)],
    PRODUCT => [a.powi(2)],
    Exact => [a.powi(0), a.powi(1), a.signum().powi(i32::MAX), a.signum().powi(i32::MIN)],
});

agree!(roots_and_logarithms also lax, flush_free_double_pairs(), |[a, b]: [f64; 2]| -> [f64; 10] {
    SQRT => [a.sqrt()],
    CBRT => [a.cbrt()],
    HYPOT => [a.hypot(b)],
    EXP => [a.exp(), a.exp2()],
    EXP_M1 => [a.exp_m1()],
    LN => [a.ln()],
    LOG => [a.log2(), a.log10(), a.ln_1p()],
});

agree!(float_powers, flush_free_double_pairs().chain(steep_double_powers()), |[a, b]: [f64; 2]| -> [f64; 3] {
    POWF => [a.powf(b), a.powf(b.trunc()), a.powf(2.2)],
});

agree!(results_that_doubles_hold_exactly, (-1022..1024).map(|n| [n.into(), 0.0]), |[n, zero]: [f64; 2]| -> [f64; 9] {
    EQUAL => [
        n.exp2(), n.exp2().log2(), 2.0f64.powf(n), (n * n * n).cbrt(), zero.exp(), zero.cos(), zero.cosh(),
        (zero + 1.0).ln(), (n + 1100.0).tanh(),
    ],
});

agree!(angles, flush_free_double_pairs(), |[a, b]: [f64; 2]| -> [f64; 12] {
    SIN => [a.sin(), a.cos(), a.sin_cos().0, a.sin_cos().1],
    TAN => [a.tan()],
    ASIN => [a.asin(), a.acos()],
    ATAN => [a.atan(), a.atan2(b)],
    HYPERBOLIC => [a.sinh(), a.cosh(), a.tanh()],
});

/// No double is nearer a multiple of pi / 2. The C library's own cosine of it can be off by 8 ulp.
#[test]
fn the_hardest_angle_is_reduced() {
    #[kernel]
    fn cosines(angles: &mut [f64]) {
        for angle in angles {
            *angle = angle.cos();
        }
    }

    each_gl_backend(|gpu| {
        if gpu.limits().has_f64() {
            let mut angles = gpu.upload(&[6381956970095103.0 * 2f64.powi(797)])?;
            cosines(gpu, &mut angles)?;
            let got = angles.get(0)?;
            assert!(
                SIN.error(&got, &-4.687165924254628e-19) <= SIN.units(),
                "{got:e}"
            );
        }
        Ok(())
    });
}

agree!(inverse_hyperbolic, flush_free_double_pairs().map(where_std_is_good), |[a, b, c]: [f64; 3]| -> [f64; 3] {
    INVERSE_HYPERBOLIC => [a.asinh(), b.acosh(), c.atanh()],
});

/// std's formulas overflow early, and lose digits in `acosh` just above 1 and in `atanh` just above -1.
fn where_std_is_good([a, _]: [f64; 2]) -> [f64; 3] {
    let unless = |from: f64, to: f64| if from < a && a < to { 2.0 } else { a };
    let acosh = if a > 1e150 {
        unless(1e150, f64::INFINITY)
    } else {
        unless(1.0, 1.1)
    };
    [
        if a.is_finite() {
            a.clamp(-1e300, 1e300)
        } else {
            a
        },
        acosh,
        unless(-1.0, -0.5),
    ]
}

agree!(signs_of_zero, double_pairs().into_iter().filter(|[a, _]| *a == 0.0), |[a, b]: [f64; 2]| -> [f64; 13] {
    Exact => [
        a.sin(), a.tan(), a.asin(), a.atan(), a.sinh(), a.tanh(), a.asinh(), a.atanh(), a.cbrt(), a.exp_m1(), a.ln_1p(),
        a.atan2(b), a.powf(b),
    ],
});
