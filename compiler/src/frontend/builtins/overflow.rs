//! The `wrapping_`, `overflowing_`, `checked_` and `saturating_` methods of integers.

use super::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    // Wrapping arithmetic. The operators wrap here, shifts too, even where the host evaluates them.
    rust(SIZED, "fn wrapping_neg(self) -> Self { (0 as Scalar).wrapping_sub(self) }"),
    rust(SINTS, "fn wrapping_abs(self) -> Self { self.unsigned_abs() as Scalar }"),
    rust(SIZED, "fn wrapping_shl(self, rhs: u32) -> Self { self << rhs }"),
    rust(SIZED, "fn wrapping_shr(self, rhs: u32) -> Self { self >> rhs }"),
    rust(SINTS, "fn wrapping_div(self, rhs: Self) -> Self { if rhs == -1 { -self } else { self / rhs } }"),
    rust(SINTS, "fn wrapping_rem(self, rhs: Self) -> Self { if rhs == -1 { 0 } else { self % rhs } }"),
    rust(SINTS, "fn wrapping_div_euclid(self, rhs: Self) -> Self {
        if rhs == -1 { self.wrapping_neg() } else { self.div_euclid(rhs) }
    }"),
    rust(SINTS, "fn wrapping_rem_euclid(self, rhs: Self) -> Self {
        if rhs == -1 { 0 } else { self.rem_euclid(rhs) }
    }"),
    rust(UNSIGNED, "fn wrapping_div(self, rhs: Self) -> Self { self / rhs }"),
    rust(UNSIGNED, "fn wrapping_rem(self, rhs: Self) -> Self { self % rhs }"),
    rust(UNSIGNED, "fn wrapping_div_euclid(self, rhs: Self) -> Self { self / rhs }"),
    rust(UNSIGNED, "fn wrapping_rem_euclid(self, rhs: Self) -> Self { self % rhs }"),
    rust(SINTS, "fn wrapping_add_unsigned(self, rhs: Unsigned) -> Self { self.wrapping_add(rhs as Scalar) }"),
    rust(SINTS, "fn wrapping_sub_unsigned(self, rhs: Unsigned) -> Self { self.wrapping_sub(rhs as Scalar) }"),
    rust(UINTS, "fn wrapping_add_signed(self, rhs: Signed) -> Self { self.wrapping_add(rhs as Scalar) }"),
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

    // The wrapped result, and whether it is not the true one.
    rust(SIZED, "fn overflowing_add(self, rhs: Self) -> (Self, bool) {
        let sum = self.wrapping_add(rhs);
        (sum, (sum < self) != (rhs < 0))
    }"),
    rust(SIZED, "fn overflowing_sub(self, rhs: Self) -> (Self, bool) {
        let difference = self.wrapping_sub(rhs);
        (difference, (difference > self) != (rhs < 0))
    }"),
    rust(SIZED, "fn overflowing_neg(self) -> (Self, bool) { (0 as Scalar).overflowing_sub(self) }"),
    rust(NARROW | WORDS, "fn overflowing_mul(self, rhs: Self) -> (Self, bool) {
        let product = self as Wider * rhs as Wider;
        (product as Scalar, product != product as Scalar as Wider)
    }"),
    // Unless the smaller factor fits one word, the product does not fit two.
    rust(U64, "fn overflowing_mul(self, rhs: Self) -> (Self, bool) {
        let (small, large) = (self.min(rhs), self.max(rhs));
        let upper = small * (large >> 32) + (small * (large as u32 as u64) >> 32);
        (self * rhs, small | upper > 0xffff_ffff)
    }"),
    rust(I64, "fn overflowing_mul(self, rhs: Self) -> (Self, bool) {
        let (size, overflows) = self.unsigned_abs().overflowing_mul(rhs.unsigned_abs());
        (self * rhs, overflows | (size > Self::MAX as u64 + (self ^ rhs < 0) as u64))
    }"),
    rust(SIZED, "fn overflowing_pow(self, exp: u32) -> (Self, bool) {
        let mut power = if exp & 1 == 1 { self } else { 1 };
        let (mut square, mut rest, mut overflows) = (self, exp >> 1, false);
        while rest != 0 {
            let squared = square.overflowing_mul(square);
            let product = power.overflowing_mul(if rest & 1 == 1 { squared.0 } else { 1 });
            (square, power) = (squared.0, product.0);
            overflows |= squared.1 | product.1;
            rest >>= 1;
        }
        (power, overflows)
    }"),

    // Checked arithmetic.
    rust(UINTS, "fn checked_add(self, rhs: Self) -> Option<Self> { (self <= !rhs).then_some(self + rhs) }"),
    rust(SINTS, "fn checked_add(self, rhs: Self) -> Option<Self> {
        (!self.overflowing_add(rhs).1).then_some(self + rhs)
    }"),
    rust(UINTS, "fn checked_add_signed(self, rhs: Signed) -> Option<Self> {
        Some(self + rhs as Scalar).filter(|&sum| (sum < self) == (rhs < 0))
    }"),
    rust(UNSIGNED, "fn checked_sub(self, rhs: Self) -> Option<Self> { (self >= rhs).then(|| self - rhs) }"),
    rust(SINTS, "fn checked_sub(self, rhs: Self) -> Option<Self> {
        (!self.overflowing_sub(rhs).1).then_some(self - rhs)
    }"),
    rust(INTS, "fn checked_neg(self) -> Option<Self> { (0 as Scalar).checked_sub(self) }"),
    rust(SINTS, "fn checked_abs(self) -> Option<Self> { (self != Self::MIN).then_some(self.abs()) }"),
    rust(SIZED, "fn checked_mul(self, rhs: Self) -> Option<Self> {
        let (product, overflows) = self.overflowing_mul(rhs);
        (!overflows).then_some(product)
    }"),
    rust(SIZED, "fn checked_pow(self, exp: u32) -> Option<Self> {
        let (power, overflows) = self.overflowing_pow(exp);
        (!overflows).then_some(power)
    }"),
    rust(SIZED, "fn checked_shl(self, rhs: u32) -> Option<Self> { (rhs < Self::BITS).then_some(self << rhs) }"),
    rust(SIZED, "fn checked_shr(self, rhs: u32) -> Option<Self> { (rhs < Self::BITS).then_some(self >> rhs) }"),
    rust(UNSIGNED, "fn checked_div(self, rhs: Self) -> Option<Self> { (rhs != 0).then(|| self / rhs) }"),
    rust(SINTS, "fn checked_div(self, rhs: Self) -> Option<Self> {
        (rhs != 0 && (self != Self::MIN || rhs != -1)).then(|| self / rhs)
    }"),
    rust(INTS, "fn checked_rem(self, rhs: Self) -> Option<Self> { self.checked_div(rhs).map(|it| self - it * rhs) }"),
    rust(INTS, "fn checked_div_euclid(self, rhs: Self) -> Option<Self> {
        self.checked_div(rhs).map(|_| self.div_euclid(rhs))
    }"),
    rust(INTS, "fn checked_rem_euclid(self, rhs: Self) -> Option<Self> {
        self.checked_div(rhs).map(|_| self.rem_euclid(rhs))
    }"),
    rust(INTS, "fn checked_ilog2(self) -> Option<u32> { (self > 0).then(|| self.ilog2()) }"),
    rust(INTS, "fn checked_ilog10(self) -> Option<u32> { (self > 0).then(|| self.ilog10()) }"),
    rust(UINTS, "fn checked_next_power_of_two(self) -> Option<Self> {
        Some(self.next_power_of_two()).filter(|&power| power != 0)
    }"),
    rust(USIZE, "fn checked_add(self, rhs: Self) -> Option<Self> { Some(self + rhs) }"),
    rust(USIZE, "fn checked_mul(self, rhs: Self) -> Option<Self> { Some(self * rhs) }"),
    rust(USIZE, "fn checked_pow(self, exp: u32) -> Option<Self> { Some(self.pow(exp)) }"),
    rust(USIZE, "fn checked_next_power_of_two(self) -> Option<Self> { Some(self.next_power_of_two()) }"),

    // Saturating arithmetic.
    rust(UINTS, "fn saturating_add(self, rhs: Self) -> Self { self + rhs.min(!self) }"),
    rust(UNSIGNED, "fn saturating_sub(self, rhs: Self) -> Self { self - rhs.min(self) }"),
    math(U32, "fn saturating_mul(self, rhs: Self) -> Self", Math::SaturatingMul),
    rust(UNSIGNED, "fn saturating_div(self, rhs: Self) -> Self { self / rhs }"),
    rust(USIZE, "fn saturating_add(self, rhs: Self) -> Self { self + rhs }"),
    rust(USIZE, "fn saturating_mul(self, rhs: Self) -> Self { self * rhs }"),
    rust(USIZE, "fn saturating_pow(self, exp: u32) -> Self { self.pow(exp) }"),
    rust(SINTS, "fn saturating_add(self, rhs: Self) -> Self {
        if rhs < 0 { self.max(Self::MIN - rhs) + rhs } else { self.min(Self::MAX - rhs) + rhs }
    }"),
    rust(SINTS, "fn saturating_sub(self, rhs: Self) -> Self {
        if rhs < 0 { self.min(Self::MAX + rhs) - rhs } else { self.max(Self::MIN + rhs) - rhs }
    }"),
    math(I32, "fn saturating_mul(self, rhs: Self) -> Self", Math::SaturatingMul),
    rust(NARROW | WIDE, "fn saturating_mul(self, rhs: Self) -> Self {
        self.checked_mul(rhs).unwrap_or(if self ^ rhs < 0 { Self::MIN } else { Self::MAX })
    }"),
    rust(SINTS, "fn saturating_div(self, rhs: Self) -> Self {
        if rhs == -1 { self.saturating_neg() } else { self / rhs }
    }"),
    rust(SINTS, "fn saturating_neg(self) -> Self { -self.max(-Self::MAX) }"),
    rust(SINTS, "fn saturating_abs(self) -> Self { self.max(-Self::MAX).abs() }"),
    rust(SINTS, "fn saturating_add_unsigned(self, rhs: Unsigned) -> Self {
        self.wrapping_add_unsigned(rhs.min(self.abs_diff(Self::MAX)))
    }"),
    rust(SINTS, "fn saturating_sub_unsigned(self, rhs: Unsigned) -> Self {
        self.wrapping_sub_unsigned(rhs.min(self.abs_diff(Self::MIN)))
    }"),
    rust(UINTS, "fn saturating_add_signed(self, rhs: Signed) -> Self {
        if rhs < 0 { self.saturating_sub(rhs.unsigned_abs()) } else { self.saturating_add(rhs as Scalar) }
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
