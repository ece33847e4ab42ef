//! The constants and methods of `i32`, `u32` and `usize`.
//!
//! `usize` has 32 bits on a GPU, so it gets only the entries that give the 64-bit result or panic.

use super::*;

const SIZED: Owners = I32 | U32;
const UNSIGNED: Owners = U32 | USIZE;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    rust(U32, "fn checked_add(self, rhs: Self) -> Option<Self> { (self <= !rhs).then_some(self.wrapping_add(rhs)) }"),
    rust(U32 | USIZE, "fn checked_sub(self, rhs: Self) -> Option<Self> { (self >= rhs).then(|| self - rhs) }"),
    rust(USIZE, "fn checked_add(self, rhs: Self) -> Option<Self> { Some(self + rhs) }"),
    rust(USIZE, "fn checked_mul(self, rhs: Self) -> Option<Self> { Some(self * rhs) }"),
    rust(I32, "fn checked_add(self, rhs: Self) -> Option<Self> { Some(self + rhs).filter(|&it| (it < self) == (rhs < 0)) }"),
    rust(I32, "fn checked_sub(self, rhs: Self) -> Option<Self> { Some(self - rhs).filter(|&it| (it > self) == (rhs < 0)) }"),
    rust(I32 | U32, "fn checked_mul(self, rhs: Self) -> Option<Self> {
        Some(self * rhs).filter(|&it| rhs == 0 || it.checked_div(rhs) == Some(self))
    }"),
    rust(U32 | USIZE, "fn checked_div(self, rhs: Self) -> Option<Self> { (rhs != 0).then(|| self / rhs) }"),
    rust(I32, "fn checked_div(self, rhs: Self) -> Option<Self> {
        (rhs != 0 && (self != Self::MIN || rhs != -1)).then(|| self / rhs)
    }"),
    rust(I32, "const MIN: Self = -0x7fff_ffff - 1;"),
    rust(I32, "const MAX: Self = 0x7fff_ffff;"),
    rust(UNSIGNED, "const MIN: Self = 0;"),
    rust(U32, "const MAX: Self = 0xffff_ffff;"),
    rust(SIZED, "const BITS: u32 = 32;"),
    rust(I8 | U8, "const BITS: u32 = 8;"),
    rust(I16 | U16, "const BITS: u32 = 16;"),
    rust(I64 | U64, "const BITS: u32 = 64;"),

    // Signs.
    rust(I32, "fn abs(self) -> Self { self.wrapping_abs() }"),
    glsl(I32, "fn unsigned_abs(self) -> u32", "rs_unsigned_abs(self)"),
    glsl(I32, "fn signum(self) -> Self", "sign(self)"),
    rust(I32, "fn is_positive(self) -> bool { self > 0 }"),
    rust(I32, "fn is_negative(self) -> bool { self < 0 }"),
    rust(I32, "fn cast_unsigned(self) -> u32 { self as u32 }"),
    rust(U32, "fn cast_signed(self) -> i32 { self as i32 }"),
    rust(I32, "fn abs_diff(self, other: Self) -> u32 { self.max(other).wrapping_sub(self.min(other)) as u32 }"),
    rust(UNSIGNED, "fn abs_diff(self, other: Self) -> Self { self.max(other) - self.min(other) }"),
    rust(INTS, r#"fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "min > max");
        self.max(min).min(max)
    }"#),

    // Division.
    rust(I32, "fn div_euclid(self, rhs: Self) -> Self {
        let quotient = self / rhs;
        if self - quotient * rhs < 0 { quotient - rhs.signum() } else { quotient }
    }"),
    rust(I32, "fn rem_euclid(self, rhs: Self) -> Self {
        let remainder = self % rhs;
        if remainder < 0 { remainder.wrapping_add(rhs.wrapping_abs()) } else { remainder }
    }"),
    rust(UNSIGNED, "fn div_euclid(self, rhs: Self) -> Self { self / rhs }"),
    rust(UNSIGNED, "fn rem_euclid(self, rhs: Self) -> Self { self % rhs }"),
    rust(UNSIGNED, "fn div_ceil(self, rhs: Self) -> Self {
        let quotient = self / rhs;
        if quotient * rhs < self { quotient + 1 } else { quotient }
    }"),
    rust(UNSIGNED, "fn next_multiple_of(self, rhs: Self) -> Self {
        let remainder = self % rhs;
        if remainder == 0 { self } else { self + (rhs - remainder) }
    }"),
    rust(UNSIGNED, "fn is_multiple_of(self, rhs: Self) -> bool { if rhs == 0 { self == 0 } else { self % rhs == 0 } }"),
    rust(UNSIGNED, "fn midpoint(self, rhs: Self) -> Self { (self & rhs) + ((self ^ rhs) >> 1) }"),
    rust(I32, "fn midpoint(self, rhs: Self) -> Self {
        let floor = (self & rhs) + ((self ^ rhs) >> 1);
        if floor < 0 { floor + ((self ^ rhs) & 1) } else { floor }
    }"),

    // Powers, roots and logarithms.
    rust(SIZED, "fn pow(self, exp: u32) -> Self { self.wrapping_pow(exp) }"),
    // No square is taken that the result does not need, so this overflows only if the result does.
    rust(USIZE, "fn pow(self, exp: u32) -> Self {
        let mut power = if exp & 1 == 1 { self } else { 1 };
        let mut square = self;
        let mut rest = exp >> 1;
        while rest != 0 {
            square *= square;
            if rest & 1 == 1 { power *= square; }
            rest >>= 1;
        }
        power
    }"),
    glsl(UNSIGNED, "fn isqrt(self) -> Self", "rs_isqrt(self)"),
    rust(I32, r#"fn isqrt(self) -> Self {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        (self as u32).isqrt() as i32
    }"#),
    rust(INTS, r#"fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        31 - (self as u32).leading_zeros()
    }"#),
    rust(UNSIGNED, "fn is_power_of_two(self) -> bool { self.count_ones() == 1 }"),
    rust(UNSIGNED, "fn next_power_of_two(self) -> Self {
        if self <= 1 { 1 } else { (u32::MAX >> ((self - 1) as u32).leading_zeros()) as Scalar + 1 }
    }"),

    // Bits.
    glsl(INTS, "fn count_ones(self) -> u32", "rs_count_ones(uint(self))"),
    rust(SIZED, "fn count_zeros(self) -> u32 { (!self).count_ones() }"),
    glsl(SIZED, "fn leading_zeros(self) -> u32", "rs_leading_zeros(uint(self))"),
    rust(SIZED, "fn leading_ones(self) -> u32 { (!self).leading_zeros() }"),
    rust(SIZED, "fn trailing_zeros(self) -> u32 { (!self & self.wrapping_sub(1)).count_ones() }"),
    rust(USIZE, r#"fn trailing_zeros(self) -> u32 {
        assert!(self != 0, "`trailing_zeros` of zero is the width of `usize`, which has 32 bits on a GPU");
        (self as u32).trailing_zeros()
    }"#),
    rust(INTS, "fn trailing_ones(self) -> u32 { (!(self as u32)).trailing_zeros() }"),
    rust(SIZED, "fn rotate_left(self, n: u32) -> Self {
        ((self as u32).wrapping_shl(n) | (self as u32).wrapping_shr(n.wrapping_neg())) as Scalar
    }"),
    rust(SIZED, "fn rotate_right(self, n: u32) -> Self { self.rotate_left(n.wrapping_neg()) }"),
    glsl(SIZED, "fn reverse_bits(self) -> Self", "bitfieldReverse(self)"),
    rust(SIZED, "fn swap_bytes(self) -> Self {
        let bits = self as u32;
        ((bits & 0x00ff_00ff).rotate_right(8) | (bits & 0xff00_ff00).rotate_left(8)) as Scalar
    }"),

    // Wrapping arithmetic.
    rust(SIZED, "fn wrapping_neg(self) -> Self { (0 as Scalar).wrapping_sub(self) }"),
    rust(I32, "fn wrapping_abs(self) -> Self { self.unsigned_abs() as i32 }"),
    rust(SIZED, "fn wrapping_shl(self, rhs: u32) -> Self { self << (rhs & 31) }"),
    rust(SIZED, "fn wrapping_shr(self, rhs: u32) -> Self { self >> (rhs & 31) }"),
    rust(I32, "fn wrapping_div(self, rhs: Self) -> Self { if rhs == -1 { self.wrapping_neg() } else { self / rhs } }"),
    rust(I32, "fn wrapping_rem(self, rhs: Self) -> Self { if rhs == -1 { 0 } else { self % rhs } }"),
    rust(I32, "fn wrapping_div_euclid(self, rhs: Self) -> Self {
        if rhs == -1 { self.wrapping_neg() } else { self.div_euclid(rhs) }
    }"),
    rust(I32, "fn wrapping_rem_euclid(self, rhs: Self) -> Self { if rhs == -1 { 0 } else { self.rem_euclid(rhs) } }"),
    rust(UNSIGNED, "fn wrapping_div(self, rhs: Self) -> Self { self / rhs }"),
    rust(UNSIGNED, "fn wrapping_rem(self, rhs: Self) -> Self { self % rhs }"),
    rust(UNSIGNED, "fn wrapping_div_euclid(self, rhs: Self) -> Self { self / rhs }"),
    rust(UNSIGNED, "fn wrapping_rem_euclid(self, rhs: Self) -> Self { self % rhs }"),
    rust(I32, "fn wrapping_add_unsigned(self, rhs: u32) -> Self { self.wrapping_add(rhs as i32) }"),
    rust(I32, "fn wrapping_sub_unsigned(self, rhs: u32) -> Self { self.wrapping_sub(rhs as i32) }"),
    rust(U32, "fn wrapping_add_signed(self, rhs: i32) -> Self { self.wrapping_add(rhs as u32) }"),
    // Squares and cubes, the usual powers, never enter the loop.
    rust(SIZED, "fn wrapping_pow(self, exp: u32) -> Self {
        let mut power = if exp & 1 == 1 { self } else { 1 };
        let mut square = self.wrapping_mul(self);
        if exp & 2 == 2 { power = power.wrapping_mul(square); }
        if exp >= 4 {
            let mut rest = exp >> 2;
            while rest != 0 {
                square = square.wrapping_mul(square);
                if rest & 1 == 1 { power = power.wrapping_mul(square); }
                rest >>= 1;
            }
        }
        power
    }"),
    rust(SIZED, "fn overflowing_add(self, rhs: Self) -> (Self, bool) {
        let sum = self.wrapping_add(rhs);
        (sum, (sum < self) != (rhs < 0))
    }"),
    rust(SIZED, "fn overflowing_sub(self, rhs: Self) -> (Self, bool) {
        let difference = self.wrapping_sub(rhs);
        (difference, (difference > self) != (rhs < 0))
    }"),

    // Saturating arithmetic.
    rust(U32, "fn saturating_add(self, rhs: Self) -> Self { self + rhs.min(!self) }"),
    rust(UNSIGNED, "fn saturating_sub(self, rhs: Self) -> Self { self - rhs.min(self) }"),
    glsl(U32, "fn saturating_mul(self, rhs: Self) -> Self", "rs_saturating_mul_uint(self, rhs)"),
    rust(UNSIGNED, "fn saturating_div(self, rhs: Self) -> Self { self / rhs }"),
    rust(USIZE, "fn saturating_add(self, rhs: Self) -> Self { self + rhs }"),
    rust(USIZE, "fn saturating_mul(self, rhs: Self) -> Self { self * rhs }"),
    rust(USIZE, "fn saturating_pow(self, exp: u32) -> Self { self.pow(exp) }"),
    rust(I32, "fn saturating_add(self, rhs: Self) -> Self {
        if rhs < 0 { self.max(Self::MIN - rhs) + rhs } else { self.min(Self::MAX - rhs) + rhs }
    }"),
    rust(I32, "fn saturating_sub(self, rhs: Self) -> Self {
        if rhs < 0 { self.min(Self::MAX + rhs) - rhs } else { self.max(Self::MIN + rhs) - rhs }
    }"),
    glsl(I32, "fn saturating_mul(self, rhs: Self) -> Self", "rs_saturating_mul_int(self, rhs)"),
    rust(I32, "fn saturating_div(self, rhs: Self) -> Self {
        if rhs == -1 { self.saturating_neg() } else { self / rhs }
    }"),
    rust(I32, "fn saturating_neg(self) -> Self { -self.max(-Self::MAX) }"),
    rust(I32, "fn saturating_abs(self) -> Self { self.max(-Self::MAX).abs() }"),
    rust(I32, "fn saturating_add_unsigned(self, rhs: u32) -> Self {
        self.wrapping_add_unsigned(rhs.min(self.abs_diff(Self::MAX)))
    }"),
    rust(I32, "fn saturating_sub_unsigned(self, rhs: u32) -> Self {
        self.wrapping_sub_unsigned(rhs.min(self.abs_diff(Self::MIN)))
    }"),
    rust(U32, "fn saturating_add_signed(self, rhs: i32) -> Self {
        if rhs < 0 { self.saturating_sub(rhs.unsigned_abs()) } else { self.saturating_add(rhs as u32) }
    }"),
    rust(SIZED, "fn saturating_pow(self, exp: u32) -> Self {
        let mut power = if exp & 1 == 1 { self } else { 1 };
        let mut square = self;
        let mut rest = exp >> 1;
        while rest != 0 {
            square = square.saturating_mul(square);
            if rest & 1 == 1 { power = power.saturating_mul(square); }
            rest >>= 1;
        }
        power
    }"),
];
