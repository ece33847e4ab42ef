//! Methods panic where std's and glam's do, with the same words.

use vitric::glam::{BVec3, Mat2};
use vitric::{Device, Error, kernel};

use crate::harness::{Outcome, each_backend, each_gl_backend};

fn assert_panics(gpu: &Device, launch: Outcome, words: &str) {
    match launch.and_then(|()| gpu.sync()) {
        Err(Error::Panic { message, .. }) => {
            assert!(message.contains(words), "{message:?} lacks {words:?}")
        }
        other => panic!("expected a panic with {words:?}, got {other:?}"),
    }
}

/// Defines a test that each expression panics, with `$zero` read from a buffer.
macro_rules! panics {
    ($name:ident, $each:ident, |$zero:ident| { $($value:expr => $words:literal,)+ }) => {
        #[test]
        fn $name() {
            $each(|gpu| {
                $({
                    #[kernel]
                    fn fail(cells: &mut [u32]) {
                        for index in 0..cells.len() {
                            let $zero = cells[index];
                            cells[index] = $value;
                        }
                    }
                    let mut cells = gpu.zeros::<u32>(1)?;
                    assert_panics(gpu, fail(gpu, &mut cells), $words);
                })+
                Ok(())
            });
        }
    };
}

panics!(arguments_outside_the_domain, each_backend, |zero| {
    5u32.clamp(1, zero) => "min > max. min = 1, max = 0",
    5i64.clamp(1 << 40, i64::from(zero) - 3) as u32 => "min > max. min = 1099511627776, max = -3",
    1.0f32.clamp(1.0, zero as f32).to_bits() => "min > max, or either was NaN. min = 1.0, max = 0.0",
    1.0f32.clamp(f32::from_bits(!zero), 2.0).to_bits() => "min > max, or either was NaN. min = NaN, max = 2.0",
    zero.ilog2() => "argument of integer logarithm must be positive",
    (zero as u8).ilog10() => "argument of integer logarithm must be positive",
    (zero.cast_signed() - 1).isqrt().cast_unsigned() => "argument of integer square root cannot be negative",
    5u32.div_ceil(zero) => "attempt to divide by zero",
    5u32.next_multiple_of(zero) => "attempt to calculate the remainder with a divisor of zero",
    i32::MIN.div_euclid(zero.cast_signed() - 1).cast_unsigned() => "attempt to divide with overflow",
    i32::MIN.rem_euclid(zero.cast_signed() - 1).cast_unsigned() => "attempt to calculate the remainder with overflow",
    BVec3::TRUE.test(zero as usize + 3) as u32 => "index out of bounds",
    { let mut mask = BVec3::TRUE; mask.set(zero as usize + 3, false); mask.bitmask() } => "index out of bounds",
    Mat2::IDENTITY.col(zero as usize + 2).x.to_bits() => "index out of bounds",
    Mat2::IDENTITY.row(zero as usize + 2).x.to_bits() => "index out of bounds",
});

panics!(usize_results_that_need_64_bits, each_gl_backend, |zero| {
    (zero as usize).trailing_zeros() => "usize",
    (zero as usize + 65_536).pow(2).ilog2() => "usize",
    (!zero as usize).next_power_of_two().ilog2() => "usize",
    (!zero as usize).next_multiple_of(2).ilog2() => "usize",
    (!zero as usize).saturating_add(1).ilog2() => "usize",
    (!zero as usize).saturating_mul(2).ilog2() => "usize",
});
