//! `i32`, `u32` and `usize`.

use super::bounds::Bound::Bits;
use super::inputs::{integer_pairs, small_integers};

/// The methods that `i32` and `u32` share.
macro_rules! sized {
    ($module:ident, $int:ident) => {
        mod $module {
            use super::*;

            agree!(counts, integer_pairs(), |[a, b]: [$int; 2]| -> [u32; 12] {
                Bits => [
                    $int::BITS, a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(),
                    a.trailing_zeros(), a.trailing_ones(), a.count_ones() * 100_000, a.max(1).ilog2(), a.abs_diff(b),
                    a.overflowing_add(b).1 as u32, a.overflowing_sub(b).1 as u32,
                ],
            });

            agree!(whole_range, integer_pairs(), |[a, b]: [$int; 2]| -> [$int; 13] {
                Bits => [
                    $int::MIN, $int::MAX, a.clamp(b.min(7), b.max(7)), a.midpoint(b), a.max(b.max(0)).isqrt(),
                    a.reverse_bits(), a.swap_bytes(), a.wrapping_neg(), a.overflowing_add(b).0, a.overflowing_sub(b).0,
                    a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b),
                ],
            });

            agree!(shifts_and_powers, integer_pairs(), |[a, b]: [$int; 2]| -> [$int; 9] {
                Bits => [
                    a.rotate_left(b.abs_diff(0)), a.rotate_right(b.abs_diff(0)), a.wrapping_shl(b.abs_diff(0)),
                    a.wrapping_shr(b.abs_diff(0)), a.wrapping_pow(b.abs_diff(0)), a.saturating_pow(b.abs_diff(0)),
                    (a % 6).pow(b.abs_diff(0) % 14), (a % 1000).pow(2), (a % 1000).pow(3),
                ],
            });

            agree!(division, integer_pairs().filter(|[_, b]| *b != 0), |[a, b]: [$int; 2]| -> [$int; 7] {
                Bits => [
                    a.wrapping_div(b), a.wrapping_rem(b), a.wrapping_div_euclid(b), a.wrapping_rem_euclid(b),
                    a.saturating_div(b), (a | 1).div_euclid(b), (a | 1).rem_euclid(b),
                ],
            });
        }
    };
}

sized!(signed, i32);
sized!(unsigned, u32);

agree!(only_signed, integer_pairs(), |[a, b]: [i32; 2]| -> [i32; 12] {
    Bits => [
        (a | 1).abs(), a.unsigned_abs().cast_signed(), a.signum(), a.is_positive() as i32, a.is_negative() as i32,
        a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(),
        a.wrapping_add_unsigned(b.cast_unsigned()), a.wrapping_sub_unsigned(b.cast_unsigned()),
        a.saturating_add_unsigned(b.cast_unsigned()), a.saturating_sub_unsigned(b.cast_unsigned()),
    ],
});

agree!(only_unsigned, integer_pairs(), |[a, b]: [u32; 2]| -> [u32; 7] {
    Bits => [
        a.div_ceil(b.max(1)), (a / 2).next_multiple_of(b.max(1)), a.is_multiple_of(b) as u32,
        a.is_power_of_two() as u32, a.min(1 << 31).next_power_of_two(), a.wrapping_add_signed(b.cast_signed()),
        a.saturating_add_signed(b.cast_signed()),
    ],
});

agree!(roots_around_squares, small_integers(1, 65_535), |[root]: [u32; 1]| -> [u32; 3] {
    Bits => [(root * root - 1).isqrt(), (root * root).isqrt(), (root * root + 2 * root).isqrt()],
});

agree!(usize_gives_the_64_bit_result, integer_pairs(), |[a, b]: [u32; 2]| -> [u32; 18] {
    Bits => [
        usize::MIN as u32, (a as usize).abs_diff(b as usize) as u32, (a as usize).clamp(3, b.max(3) as usize) as u32,
        (a as usize).midpoint(b as usize) as u32, (a as usize).isqrt() as u32, (a.max(1) as usize).ilog2(),
        (a as usize).count_ones(), (a.max(1) as usize).trailing_zeros(), (a as usize).trailing_ones(),
        (a as usize).is_power_of_two() as u32, (a.min(1 << 31) as usize).next_power_of_two() as u32,
        (a as usize).is_multiple_of(b as usize) as u32, (a as usize % 65_536).pow(2) as u32,
        (a as usize % 6).pow(b % 14) as u32, (a as usize % 6).saturating_pow(b % 14) as u32,
        (a as usize).saturating_sub(b as usize) as u32, (a as usize / 2).saturating_add(b as usize / 2) as u32,
        (a as usize % 65_536).saturating_mul(b as usize % 65_536) as u32,
    ],
});

agree!(usize_division, integer_pairs().filter(|[_, b]| *b != 0), |[a, b]: [u32; 2]| -> [u32; 9] {
    Bits => [
        (a as usize).div_euclid(b as usize) as u32, (a as usize).rem_euclid(b as usize) as u32,
        (a as usize).div_ceil(b as usize) as u32, (a as usize / 2).next_multiple_of(b as usize) as u32,
        (a as usize).wrapping_div(b as usize) as u32, (a as usize).wrapping_rem(b as usize) as u32,
        (a as usize).wrapping_div_euclid(b as usize) as u32, (a as usize).wrapping_rem_euclid(b as usize) as u32,
        (a as usize).saturating_div(b as usize) as u32,
    ],
});
