//! Maps and sets with a hash that is cheap even unoptimised, which is how cargo builds macros. Their keys come from
//! the user's own code, so nobody has to be kept from making them collide.

use std::hash::{BuildHasherDefault, Hasher};

pub type HashMap<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<Mixer>>;
pub type HashSet<T> = std::collections::HashSet<T, BuildHasherDefault<Mixer>>;

/// 2^64 over the golden ratio.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            self.write_u64(*byte as u64);
            bytes = rest;
        }
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word as u64);
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ self.0 >> 29 ^ word).wrapping_mul(SPREAD);
    }

    /// A table looks at both ends of a hash, and a product's upper bits are its best.
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
