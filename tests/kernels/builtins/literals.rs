//! Constants reach the device with every bit. Each is chosen there, so that the compiler cannot fold it away.

use super::bounds::Bound::{Bits, Exact};
use super::inputs::{float_pairs, small_integers};

agree!(floats, small_integers(0, 1), |[k]: [u32; 1]| -> [f32; 10] {
    Bits => [
        if k == 0 { f32::MAX } else { f32::MIN },
        if k == 0 { 3.4028233e38 } else { 1e38 },
        if k == 0 { f32::MIN_POSITIVE } else { -1.1754945e-38 },
        if k == 0 { 1e-45 } else { -1.1754942e-38 },
        if k == 0 { f32::INFINITY } else { f32::NEG_INFINITY },
        if k == 0 { -0.0 } else { f32::EPSILON },
        if k == 0 { f32::from_bits(0x7fc0_1234) } else { f32::from_bits(0xffc0_0000) },
        // The shortest digits of these lie halfway to the next float, or so nearly that a double does.
        if k == 0 { 33554450.0 } else { 7.038531e-26 },
        if k == 0 { 134218200.0 } else { 1073752000.0 },
        if k == 0 { 0.1 } else { 4294967040.0 },
    ],
});

agree!(floats_in_comparisons, float_pairs(), |[a, _]: [f32; 2]| -> [u32; 7] {
    Bits => [
        (a <= f32::MAX) as u32, (a == f32::MIN) as u32, (a < f32::INFINITY) as u32, (a >= f32::MIN_POSITIVE) as u32,
        (a == 1e-45) as u32, (a > 1e-40) as u32, (a > -1e-41) as u32,
    ],
});

agree!(floats_in_arithmetic, small_integers(1, 2), |[k]: [u32; 1]| -> [f32; 4] {
    Exact => [
        f32::MAX * (1.5 - 0.5 * k as f32), f32::MIN_POSITIVE * k as f32, (k as f32 * 2e38).min(f32::MAX),
        f32::MAX.midpoint(k as f32 * 1e38),
    ],
});

agree!(integers, small_integers(0, 1), |[k]: [u32; 1]| -> [i64; 9] {
    Bits => [
        (if k == 0 { i32::MIN } else { i32::MAX }) as i64, (i32::MIN + k as i32) as i64, (i32::MIN / (k as i32 + 1)) as i64,
        (i32::MIN >> k) as i64, (if k == 0 { u32::MAX } else { 1 << 31 }) as i64,
        if k == 0 { i64::MIN } else { i64::MAX }, (if k == 0 { u64::MAX } else { 1 << 63 }) as i64,
        (if k == 0 { i16::MIN } else { i16::MAX }) as i64, (if k == 0 { i8::MIN } else { i8::MAX }) as i64,
    ],
});
