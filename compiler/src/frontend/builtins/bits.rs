//! Numbers as bits and bytes, and `u8` as ASCII.

use super::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    // Counts.
    math(WORDS | USIZE, "fn count_ones(self) -> u32", Math::CountOnes),
    rust(NARROW, "fn count_ones(self) -> u32 { (self as Unsigned as u32).count_ones() }"),
    rust(WIDE, "fn count_ones(self) -> u32 { (self as u32).count_ones() + ((self >> 32) as u32).count_ones() }"),
    rust(SIZED, "fn count_zeros(self) -> u32 { (!self).count_ones() }"),
    math(WORDS, "fn leading_zeros(self) -> u32", Math::LeadingZeros),
    rust(NARROW, "fn leading_zeros(self) -> u32 { (self as Unsigned as u32).leading_zeros() - (32 - Self::BITS) }"),
    math(WIDE, "fn leading_zeros(self) -> u32", Math::LeadingZeros),
    rust(SIZED, "fn leading_ones(self) -> u32 { (!self).leading_zeros() }"),
    rust(SIZED, "fn trailing_zeros(self) -> u32 { (!self & self.wrapping_sub(1)).count_ones() }"),
    rust(USIZE, r#"fn trailing_zeros(self) -> u32 {
        assert!(self != 0, "`trailing_zeros` of zero is the width of `usize`, which has 32 bits on a GPU");
        (self as u32).trailing_zeros()
    }"#),
    rust(INTS, "fn trailing_ones(self) -> u32 { (!(self as Unsigned)).trailing_zeros() }"),

    // Other orders.
    rust(SIZED, "fn rotate_left(self, n: u32) -> Self {
        ((self as Unsigned).wrapping_shl(n) | (self as Unsigned).wrapping_shr(n.wrapping_neg())) as Scalar
    }"),
    rust(SIZED, "fn rotate_right(self, n: u32) -> Self { self.rotate_left(n.wrapping_neg()) }"),
    math(WORDS, "fn reverse_bits(self) -> Self", Math::ReverseBits),
    rust(NARROW, "fn reverse_bits(self) -> Self { ((self as u32).reverse_bits() >> (32 - Self::BITS)) as Scalar }"),
    math(WIDE, "fn reverse_bits(self) -> Self", Math::ReverseBits),
    rust(WORDS, "fn swap_bytes(self) -> Self {
        let bits = self as u32;
        ((bits & 0x00ff_00ff).rotate_right(8) | (bits & 0xff00_ff00).rotate_left(8)) as Scalar
    }"),
    rust(NARROW, "fn swap_bytes(self) -> Self { self.rotate_left(8) }"),
    rust(WIDE, "fn swap_bytes(self) -> Self {
        ((self as u32).swap_bytes() as Scalar) << 32 | ((self >> 32) as u32).swap_bytes() as Scalar
    }"),

    // Bytes. A device reads the host's memory as it is, and both put the low byte first.
    rust(SIZED, "fn to_be(self) -> Self { self.swap_bytes() }"),
    rust(SIZED, "fn from_be(x: Self) -> Self { x.swap_bytes() }"),
    rust(INTS, "fn to_le(self) -> Self { self }"),
    rust(INTS, "fn from_le(x: Self) -> Self { x }"),
    rust(SIZED, "fn to_le_bytes(self) -> [u8; Self::BITS as usize / 8] { [@((self >> (8 * #)) as u8; ,)] }"),
    rust(SIZED, "fn to_be_bytes(self) -> [u8; Self::BITS as usize / 8] { self.swap_bytes().to_le_bytes() }"),
    rust(SIZED, "fn from_le_bytes(bytes: [u8; Self::BITS as usize / 8]) -> Self {
        @((bytes[#] as Scalar) << (8 * #); |)
    }"),
    rust(SIZED, "fn from_be_bytes(bytes: [u8; Self::BITS as usize / 8]) -> Self {
        Self::from_le_bytes(bytes).swap_bytes()
    }"),
    rust(FLOATS, "fn to_le_bytes(self) -> [u8; Unsigned::BITS as usize / 8] { self.to_bits().to_le_bytes() }"),
    rust(FLOATS, "fn to_be_bytes(self) -> [u8; Unsigned::BITS as usize / 8] { self.to_bits().to_be_bytes() }"),
    rust(FLOATS, "fn from_le_bytes(bytes: [u8; Unsigned::BITS as usize / 8]) -> Self {
        Self::from_bits(Unsigned::from_le_bytes(bytes))
    }"),
    rust(FLOATS, "fn from_be_bytes(bytes: [u8; Unsigned::BITS as usize / 8]) -> Self {
        Self::from_bits(Unsigned::from_be_bytes(bytes))
    }"),
    rust(SIZED | FLOATS, "fn to_ne_bytes(self) -> [u8; Unsigned::BITS as usize / 8] { self.to_le_bytes() }"),
    rust(SIZED | FLOATS, "fn from_ne_bytes(bytes: [u8; Unsigned::BITS as usize / 8]) -> Self {
        Self::from_le_bytes(bytes)
    }"),

    // ASCII. A letter's two cases differ in the bit 0x20.
    rust(U8, "fn is_ascii(&self) -> bool { *self < 0x80 }"),
    rust(U8, "fn is_ascii_uppercase(&self) -> bool { matches!(*self, b'A'..=b'Z') }"),
    rust(U8, "fn is_ascii_lowercase(&self) -> bool { matches!(*self, b'a'..=b'z') }"),
    rust(U8, "fn is_ascii_alphabetic(&self) -> bool { (*self | 0x20).is_ascii_lowercase() }"),
    rust(U8, "fn is_ascii_digit(&self) -> bool { matches!(*self, b'0'..=b'9') }"),
    rust(U8, "fn is_ascii_hexdigit(&self) -> bool { self.is_ascii_digit() | matches!(*self | 0x20, b'a'..=b'f') }"),
    rust(U8, "fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() | self.is_ascii_digit() }"),
    rust(U8, "fn is_ascii_graphic(&self) -> bool { matches!(*self, b'!'..=b'~') }"),
    rust(U8, "fn is_ascii_punctuation(&self) -> bool { self.is_ascii_graphic() & !self.is_ascii_alphanumeric() }"),
    rust(U8, r"fn is_ascii_whitespace(&self) -> bool { matches!(*self, b' ' | b'\t' | b'\n' | 0x0c | b'\r') }"),
    rust(U8, "fn is_ascii_control(&self) -> bool { matches!(*self, 0..=0x1f | 0x7f) }"),
    rust(U8, "fn to_ascii_uppercase(&self) -> u8 { if self.is_ascii_lowercase() { *self ^ 0x20 } else { *self } }"),
    rust(U8, "fn to_ascii_lowercase(&self) -> u8 { if self.is_ascii_uppercase() { *self ^ 0x20 } else { *self } }"),
    rust(U8, "fn make_ascii_uppercase(&mut self) { *self = self.to_ascii_uppercase(); }"),
    rust(U8, "fn make_ascii_lowercase(&mut self) { *self = self.to_ascii_lowercase(); }"),
    rust(U8, "fn eq_ignore_ascii_case(&self, other: &u8) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }"),
];
