//! `f32`.

use vitric::glam::{FloatExt, Mat2, Vec2, Vec4};
use vitric::kernel;

use super::agree::{assert_rows, report};
use super::bounds::Bound::{Bits, Exact};
use super::bounds::*;
use super::inputs::{between, divisions, float_pairs, flush_free_pairs, halves, steep_powers};
use crate::harness::each_gl_backend;

agree!(classes_and_constants, float_pairs(), |[a, _]: [f32; 2]| -> [u32; 17] {
    Bits => [
        a.is_nan() as u32, a.is_finite() as u32, a.is_infinite() as u32, a.is_normal() as u32, a.is_subnormal() as u32,
        a.is_sign_positive() as u32, a.is_sign_negative() as u32, a.to_bits(), f32::from_bits(a.to_bits()).to_bits(),
        f32::MIN.to_bits(), f32::MAX.to_bits(), f32::MIN_POSITIVE.to_bits(), f32::EPSILON.to_bits(),
        f32::INFINITY.to_bits(), f32::NEG_INFINITY.to_bits(), f32::NAN.is_nan() as u32, f32::MANTISSA_DIGITS,
    ],
});

agree!(comparisons_and_casts, float_pairs(), |[a, b]: [f32; 2]| -> [u32; 9] {
    Bits => [
        (a < b) as u32, (a <= b) as u32, (a > b) as u32, (a >= b) as u32, (a == b) as u32, (a != b) as u32,
        1 - (a < b) as u32, a as u32, (a as i32).cast_unsigned(),
    ],
});

agree!(bytes, float_pairs(), |[a, _]: [f32; 2]| -> [[u8; 4]; 5] {
    Bits => [
        a.to_le_bytes(), a.to_be_bytes(), f32::from_le_bytes(a.to_le_bytes()).to_ne_bytes(),
        f32::from_be_bytes(a.to_be_bytes()).to_le_bytes(), f32::from_ne_bytes(a.to_ne_bytes()).to_le_bytes(),
    ],
});

agree!(exact_with_denormals also lax, float_pairs(), |[a, b]: [f32; 2]| -> [f32; 7] {
    Exact => [a % b, a.copysign(b), a.signum(), a.div_euclid(b), a.step(b)],
    EQUAL => [a.min(b), a.max(b)],
});

agree!(rounding, flush_free_pairs(), |[a, b]: [f32; 2]| -> [f32; 9] {
    Exact => [
        a.abs(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.saturate(),
        a.clamp(b.min(-1.0), b.max(2.5)),
    ],
    EQUAL => [a.midpoint(b)],
});

agree!(arithmetic, flush_free_pairs().filter(is_moderate), |[a, b]: [f32; 2]| -> [f32; 5] {
    EQUAL => [a.fract(), a.fract_gl(), a.rem_euclid(b)],
    PRODUCT => [a.to_degrees(), a.to_radians()],
});

agree!(division_over_the_whole_range also lax, divisions(), |[a, b]: [f32; 2]| -> [f32; 9] {
    DIVISION => [a / b, b.recip(), b.powi(-1), a / 3.0, a / 1e38, a / f32::MIN, a / 2e-38, 3e38 / b, ratio(a, 2e38)],
});

/// The driver sees that a divisor is constant, and the compiler does not.
#[vitric::device]
fn ratio(a: f32, b: f32) -> f32 {
    a / b
}

agree!(division_of_lanes also lax, divisions(), |[a, b]: [f32; 2]| -> [Vec4; 4] {
    DIVISION => [
        Vec4::new(a, b, 1.0, a) / Vec4::new(b, a, b, 3e38), Vec4::new(a, b, 1.0, -a) / b, a / Vec4::new(a, b, 2.0, -b),
        Vec4::from_array((Mat2::from_cols(Vec2::new(a, b), Vec2::ONE) / b).to_cols_array()),
    ],
});

/// Drivers may cut corners on infinities and NaN, and flush denormals.
fn is_moderate(pair: &[f32; 2]) -> bool {
    pair.iter()
        .all(|value| (1e-18..1e18).contains(&value.abs()))
}

agree!(formulas, between(-1.0, 1.0), |[a, b, c]: [f32; 3]| -> [f32; 7] {
    FORMULA => [
        a.mul_add(b, c), a.lerp(b, c), a.lerp_monotonic(b, c), f32::inverse_lerp(a, b + 3.0, c),
        a.remap(b - 2.0, c + 2.0, c, b), a.smoothstep(b - 1.5, c + 1.5), a.move_towards(b, c.abs()),
    ],
});

agree!(roots_and_logarithms also lax, flush_free_pairs(), |[a, b]: [f32; 2]| -> [f32; 10] {
    SQRT => [a.sqrt()],
    CBRT => [a.cbrt()],
    HYPOT => [a.hypot(b)],
    EXP => [a.exp(), a.exp2()],
    EXP_M1 => [a.exp_m1()],
    LN => [a.ln()],
    LOG => [a.log2(), a.log10(), a.ln_1p()],
});

agree!(logarithm_in_any_base, between(0.01, 50.0), |[a, b]: [f32; 2]| -> [f32; 1] {
    LOG_BASE => [a.log(b)],
});

agree!(float_powers also lax, flush_free_pairs().chain(steep_powers()), |[a, b]: [f32; 2]| -> [f32; 3] {
    POWF => [a.powf(b), a.powf(b.trunc()), a.powf(2.2)],
});

agree!(integer_powers, between(-1.0, 1.0), |[a, b]: [f32; 2]| -> [f32; 8] {
    POWI => [(a + a.signum()).powi((b * 41.0) as i32), a.powi(5), (a + 2.0).powi(-3)],
    PRODUCT => [a.powi(2)],
    Exact => [a.powi(0), a.powi(1), a.signum().powi(i32::MAX), a.signum().powi(i32::MIN)],
});

agree!(results_that_floats_hold_exactly, halves(), |[a, b]: [f32; 2]| -> [f32; 9] {
    EQUAL => [
        (a * 30.0).exp2(), (a * 30.0).exp2().log2(), 2.0f32.powf(a * 30.0), a.powi(b.abs() as i32), (a * 0.0).exp(),
        (a * 0.0).cos(), (a * 0.0).cosh(), (a * 0.0 + 1.0).ln(), (a + 20.0).tanh(),
    ],
});

agree!(angles also lax, flush_free_pairs(), |[a, b]: [f32; 2]| -> [f32; 12] {
    SIN => [a.sin(), a.cos(), a.sin_cos().0, a.sin_cos().1],
    TAN => [a.tan()],
    ASIN => [a.asin(), a.acos()],
    ATAN => [a.atan(), a.atan2(b)],
    HYPERBOLIC => [a.sinh(), a.cosh(), a.tanh()],
});

agree!(signs_of_zero, float_pairs().into_iter().filter(|[a, _]| *a == 0.0), |[a, b]: [f32; 2]| -> [f32; 13] {
    Exact => [
        a.sin(), a.tan(), a.asin(), a.atan(), a.sinh(), a.tanh(), a.asinh(), a.atanh(), a.cbrt(), a.exp_m1(), a.ln_1p(),
        a.atan2(b), a.powf(b),
    ],
});

// std's `f32` formulas lose digits near 1 and overflow early, so `f64` is the reference here.
test! { fn inverse_hyperbolic_functions() {
    #[kernel]
    fn inverses(inputs: &[f32], rows: &mut [[f32; 3]]) {
        for i in 0..inputs.len() {
            rows[i] = [inputs[i].asinh(), inputs[i].acosh(), inputs[i].atanh()];
        }
    }

    let columns = ["asinh", "acosh", "atanh"].map(|name| (name, INVERSE_HYPERBOLIC));
    let inputs: Vec<f32> = flush_free_pairs().map(|[a, _]| a).collect();
    let true_values =
        |&a: &f32| [f64::asinh, f64::acosh, f64::atanh].map(|inverse| inverse(a.into()) as f32);
    let expected = Vec::from_iter(inputs.iter().map(true_values));
    let check = |gpu: &vitric::Device| {
        let mut rows = gpu.zeros(inputs.len())?;
        let buffer = gpu.upload(&inputs)?;
        inverses(gpu, &buffer, &mut rows)?;
        report(
            gpu,
            &columns,
            &assert_rows(&columns, &inputs, &rows.to_vec()?, &expected),
        );
        Ok(())
    };
    each_gl_backend(check);
    super::lax(check);
}}
