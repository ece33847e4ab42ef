//! The constants and the plain arithmetic of integers.

use super::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    // Literals, because an array's length may name them.
    rust(I8 | U8, "const BITS: u32 = 8;"),
    rust(I16 | U16, "const BITS: u32 = 16;"),
    rust(WORDS, "const BITS: u32 = 32;"),
    rust(WIDE, "const BITS: u32 = 64;"),
    rust(I8, "const MAX: Self = 0x7f;"),
    rust(U8, "const MAX: Self = 0xff;"),
    rust(I16, "const MAX: Self = 0x7fff;"),
    rust(U16, "const MAX: Self = 0xffff;"),
    rust(I32, "const MAX: Self = 0x7fff_ffff;"),
    rust(U32, "const MAX: Self = 0xffff_ffff;"),
    rust(I64, "const MAX: Self = 0x7fff_ffff_ffff_ffff;"),
    rust(U64, "const MAX: Self = 0xffff_ffff_ffff_ffff;"),
    rust(SINTS, "const MIN: Self = -Self::MAX - 1;"),
    rust(UNSIGNED, "const MIN: Self = 0;"),

    // Signs.
    rust(SINTS, "fn abs(self) -> Self { self.wrapping_abs() }"),
    math(SINTS & !I64, "fn unsigned_abs(self) -> Unsigned", Math::UnsignedAbs),
    rust(I64, "fn unsigned_abs(self) -> u64 { (if self < 0 { -self } else { self }) as u64 }"),
    math(SINTS & !I64, "fn signum(self) -> Self", Math::Signum),
    rust(I64, "fn signum(self) -> Self { self.max(-1).min(1) }"),
    rust(SINTS, "fn is_positive(self) -> bool { self > 0 }"),
    rust(SINTS, "fn is_negative(self) -> bool { self < 0 }"),
    rust(SINTS, "fn cast_unsigned(self) -> Unsigned { self as Unsigned }"),
    rust(UINTS, "fn cast_signed(self) -> Signed { self as Signed }"),
    rust(SINTS, "fn abs_diff(self, other: Self) -> Unsigned { (self.max(other) - self.min(other)) as Unsigned }"),
    rust(UNSIGNED, "fn abs_diff(self, other: Self) -> Self { self.max(other) - self.min(other) }"),
    rust(INTS, r#"fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        self.max(min).min(max)
    }"#),

    // Division.
    rust(SINTS, "fn div_euclid(self, rhs: Self) -> Self {
        let quotient = self / rhs;
        if self - quotient * rhs < 0 { quotient - rhs.signum() } else { quotient }
    }"),
    rust(SINTS, "fn rem_euclid(self, rhs: Self) -> Self {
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
    rust(SINTS, "fn midpoint(self, rhs: Self) -> Self {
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
    math(UNSIGNED & !U64, "fn isqrt(self) -> Self", Math::Isqrt),
    math(U64, "fn isqrt(self) -> Self", Math::Isqrt),
    rust(SINTS, r#"fn isqrt(self) -> Self {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        (self as Unsigned).isqrt() as Scalar
    }"#),
    rust(INTS, r#"fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        Unsigned::BITS - 1 - (self as Unsigned).leading_zeros()
    }"#),
    // 1233 / 4096 is just below log10(2), so the guess is right or one too high.
    rust(INTS, "fn ilog10(self) -> u32 {
        let guess = (self.ilog2() + 1) * 1233 >> 12;
        guess - ((self as Unsigned) < (10 as Unsigned).pow(guess)) as u32
    }"),
    rust(UNSIGNED, "fn is_power_of_two(self) -> bool { self.count_ones() == 1 }"),
    rust(UNSIGNED, "fn next_power_of_two(self) -> Self {
        if self <= 1 { 1 } else { (Unsigned::MAX >> ((self - 1) as Unsigned).leading_zeros()) as Scalar + 1 }
    }"),
];
