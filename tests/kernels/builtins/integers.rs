//! Integers of every width.

use super::bounds::Bound::Bits;
use super::inputs::integer_pairs;

/// What every integer but `usize` has. `None` is written as 99, which few inputs give otherwise.
macro_rules! sized {
    ($int:ident) => {
        agree!(counts, integer_pairs(), |[a, b]: [$int; 2]| -> [u32; 21] {
            Bits => [
                $int::BITS, a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(),
                a.trailing_zeros(), a.trailing_ones(), a.count_ones() * 100_000, a.max(1).ilog2(), a.max(1).ilog10(),
                a.checked_ilog2().unwrap_or(99), $int::wrapping_pow(10, b as u32 % 20).checked_ilog10().unwrap_or(99),
                $int::wrapping_pow(10, b as u32 % 20).wrapping_sub(1).checked_ilog10().unwrap_or(99),
                a.overflowing_add(b).1 as u32, a.overflowing_sub(b).1 as u32, a.overflowing_mul(b).1 as u32,
                a.overflowing_neg().1 as u32, a.overflowing_pow(b as u32).1 as u32,
                a.to_le_bytes()[0] as u32, a.to_be_bytes()[0] as u32,
                a.to_ne_bytes()[(b as u32).min($int::BITS / 8 - 1) as usize] as u32,
            ],
        });

        agree!(values, integer_pairs(), |[a, b]: [$int; 2]| -> [$int; 37] {
            Bits => [
                $int::MIN, $int::MAX, a.clamp(b.min(7), b.max(7)), a.midpoint(b), a.max(b.max(0)).isqrt(),
                a.saturating_mul(a).isqrt(), a.saturating_mul(a).max(1).wrapping_sub(1).isqrt(),
                a.reverse_bits(), a.swap_bytes(), a.wrapping_neg(), a.overflowing_add(b).0, a.overflowing_sub(b).0,
                a.overflowing_mul(b).0, a.overflowing_neg().0, a.saturating_add(b), a.saturating_sub(b),
                a.saturating_mul(b), a.checked_add(b).unwrap_or(99), a.checked_sub(b).unwrap_or(99),
                a.checked_mul(b).unwrap_or(99), a.checked_neg().unwrap_or(99), $int::from_le_bytes(a.to_be_bytes()),
                $int::from_be_bytes(a.to_ne_bytes()), $int::from_ne_bytes(a.to_le_bytes()),
                a.rotate_left(b as u32), a.rotate_right(b as u32), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32),
                a.checked_shl(b as u32).unwrap_or(99), a.checked_shr(b as u32).unwrap_or(99),
                a.wrapping_pow(b as u32), a.saturating_pow(b as u32), a.overflowing_pow(b as u32).0,
                a.checked_pow(b as u32 % 66).unwrap_or(99), (a % 4).pow(b as u32 % ($int::BITS / 2)), (a % 12).pow(2),
                (a % 6).pow(3),
            ],
        });

        agree!(division, with_divisors(), |[a, b, divisor]: [$int; 3]| -> [$int; 11] {
            Bits => [
                a.checked_div(b).unwrap_or(99), a.checked_rem(b).unwrap_or(99), a.checked_div_euclid(b).unwrap_or(99),
                a.checked_rem_euclid(b).unwrap_or(99), a.wrapping_div(divisor), a.wrapping_rem(divisor),
                a.wrapping_div_euclid(divisor), a.wrapping_rem_euclid(divisor), a.saturating_div(divisor),
                (a | 1).div_euclid(divisor), (a | 1).rem_euclid(divisor),
            ],
        });

        fn with_divisors() -> impl Iterator<Item = [$int; 3]> {
            integer_pairs().into_iter().map(|[a, b]| [a, b, if b == 0 { 1 } else { b }])
        }
    };
}

macro_rules! signed {
    ($($module:ident $int:ident),+) => {$(mod $module {
        use super::*;

        sized!($int);

        agree!(only_signed, integer_pairs(), |[a, b]: [$int; 2]| -> [$int; 14] {
            Bits => [
                (a | 1).abs(), a.unsigned_abs().cast_signed(), a.signum(), a.is_positive() as $int,
                a.is_negative() as $int, a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(),
                a.checked_abs().unwrap_or(99), a.abs_diff(b).cast_signed(),
                a.wrapping_add_unsigned(b.cast_unsigned()), a.wrapping_sub_unsigned(b.cast_unsigned()),
                a.saturating_add_unsigned(b.cast_unsigned()), a.saturating_sub_unsigned(b.cast_unsigned()),
            ],
        });
    })+};
}

macro_rules! unsigned {
    ($($module:ident $int:ident),+) => {$(mod $module {
        use super::*;

        sized!($int);

        agree!(only_unsigned, integer_pairs(), |[a, b]: [$int; 2]| -> [$int; 10] {
            Bits => [
                a.div_ceil(b.max(1)), (a / 2).next_multiple_of(b.max(1)), a.is_multiple_of(b) as $int, a.abs_diff(b),
                a.is_power_of_two() as $int, a.min($int::MAX / 2 + 1).next_power_of_two(),
                a.checked_next_power_of_two().unwrap_or(99), a.wrapping_add_signed(b.cast_signed()),
                a.saturating_add_signed(b.cast_signed()), a.checked_add_signed(b.cast_signed()).unwrap_or(99),
            ],
        });
    })+};
}

signed!(signed_8 i8, signed_16 i16, signed_32 i32, signed_64 i64);
unsigned!(unsigned_8 u8, unsigned_16 u16, unsigned_32 u32, unsigned_64 u64);

agree!(ascii, integer_pairs(), |[a, b]: [u8; 2]| -> [u8; 16] {
    Bits => [
        a.is_ascii() as u8, a.is_ascii_uppercase() as u8, a.is_ascii_lowercase() as u8, a.is_ascii_alphabetic() as u8,
        a.is_ascii_digit() as u8, a.is_ascii_hexdigit() as u8, a.is_ascii_alphanumeric() as u8,
        a.is_ascii_graphic() as u8, a.is_ascii_punctuation() as u8, a.is_ascii_whitespace() as u8,
        a.is_ascii_control() as u8, a.to_ascii_uppercase(), a.to_ascii_lowercase(), a.eq_ignore_ascii_case(&b) as u8,
        { let mut letter = a; letter.make_ascii_uppercase(); letter },
        { let mut letter = a; letter.make_ascii_lowercase(); letter },
    ],
});

agree!(usize_checked, integer_pairs(), |[a, b]: [u32; 2]| -> [u32; 9] {
    Bits => [
        (a as usize).checked_neg().unwrap_or(99) as u32, (a as usize).checked_rem(b as usize).unwrap_or(99) as u32,
        (a as usize).checked_div_euclid(b as usize).unwrap_or(99) as u32,
        (a as usize).checked_rem_euclid(b as usize).unwrap_or(99) as u32, (a as usize).checked_ilog2().unwrap_or(99),
        (a as usize).checked_ilog10().unwrap_or(99), (a.max(1) as usize).ilog10(),
        (a as usize % 6).checked_pow(b % 14).unwrap_or(99) as u32,
        (a as usize / 2).checked_next_power_of_two().unwrap_or(99) as u32,
    ],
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

agree!(usize_division, integer_pairs().into_iter().filter(|[_, b]| *b != 0), |[a, b]: [u32; 2]| -> [u32; 9] {
    Bits => [
        (a as usize).div_euclid(b as usize) as u32, (a as usize).rem_euclid(b as usize) as u32,
        (a as usize).div_ceil(b as usize) as u32, (a as usize / 2).next_multiple_of(b as usize) as u32,
        (a as usize).wrapping_div(b as usize) as u32, (a as usize).wrapping_rem(b as usize) as u32,
        (a as usize).wrapping_div_euclid(b as usize) as u32, (a as usize).wrapping_rem_euclid(b as usize) as u32,
        (a as usize).saturating_div(b as usize) as u32,
    ],
});
