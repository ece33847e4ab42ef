//! Seeded random numbers that are the same on every back end and on the host.
//!
//! Iterations of a parallel loop cannot share a generator, so each makes its own from the seed and its number.
//!
//! ```
//! use vitric::random::Rng;
//!
//! #[vitric::kernel]
//! fn roll(seed: u64, dice: &mut [u32]) {
//!     for i in 0..dice.len() {
//!         dice[i] = 1 + Rng::new(seed, i as u64).below(6);
//!     }
//! }
//!
//! let gpu = vitric::Device::new()?;
//! let mut dice = gpu.zeros(1000)?;
//! roll(&gpu, 42, &mut dice)?;
//! assert_eq!(dice.get(7)?, 1 + Rng::new(42, 7).below(6));
//! # Ok::<(), vitric::Error>(())
//! ```

pub use self::generator::*;

#[crate::device]
mod generator {
    use std::f32::consts::TAU;

    use glam::{UVec2, UVec4, Vec4Swizzles};

    /// One stream of random numbers, from [`philox`]. It is not for secrets.
    ///
    /// The numbers for a seed and a stream will not change between releases. All but those of [`normal`](Self::normal)
    /// have the same bits on every back end.
    ///
    /// ```
    /// let mut rng = vitric::random::Rng::new(42, 0);
    /// let mut replay = rng.clone();
    /// assert_eq!((rng.f32(), rng.below(6)), (replay.f32(), replay.below(6)));
    /// ```
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Rng {
        seed: u64,
        stream: u64,
        /// How many words have been drawn.
        position: u64,
        /// What is left of the latest block, from `x` on.
        words: UVec4,
    }

    impl Rng {
        /// The start of a stream. Any two streams are independent, however alike their seeds and numbers are.
        pub fn new(seed: u64, stream: u64) -> Self {
            Self {
                seed,
                stream,
                position: 0,
                words: UVec4::ZERO,
            }
        }

        /// Any `u32`, each as likely.
        pub fn u32(&mut self) -> u32 {
            if self.position & 3 == 0 {
                let block = halves(self.position >> 2);
                let stream = halves(self.stream);
                self.words = philox(
                    UVec4::new(block.x, block.y, stream.x, stream.y),
                    halves(self.seed),
                );
            }
            let word = self.words.x;
            self.words = self.words.yzwx();
            self.position = self.position.wrapping_add(1);
            word
        }

        /// Any `u64`, each as likely.
        pub fn u64(&mut self) -> u64 {
            let low = self.u32();
            (self.u32() as u64) << 32 | low as u64
        }

        /// A number in `0..bound`, each exactly as likely.
        ///
        /// # Panics
        ///
        /// If `bound` is zero.
        pub fn below(&mut self, bound: u32) -> u32 {
            assert!(bound > 0, "no number is below a bound of zero");
            loop {
                // Lemire's method: without the 2^32 % bound lowest remainders, each result has as many words.
                let (high, low) = wide_product(self.u32(), bound);
                if low >= bound || low >= bound.wrapping_neg() % bound {
                    return high;
                }
            }
        }

        /// `true` or `false`, each as likely.
        pub fn bool(&mut self) -> bool {
            self.u32() >> 31 == 1
        }

        /// A multiple of 2<sup>-24</sup> in `0.0..1.0`, each as likely.
        pub fn f32(&mut self) -> f32 {
            (self.u32() >> 8) as f32 * (0.5 * f32::EPSILON)
        }

        /// A normal variate with mean 0 and variance 1, within ±6.7. Its last bits depend on the back end.
        pub fn normal(&mut self) -> f32 {
            // Box and Muller's method. The logarithm gets all 32 bits, for the tails' sake, and never zero.
            let uniform = (self.u32().max(1) as f32) * (1.0 / 4_294_967_296.0);
            (-2.0 * uniform.ln()).sqrt() * (TAU * self.f32()).cos()
        }
    }

    /// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): four random words for each counter and key.
    ///
    /// [`Rng`] takes its seed as the key, counts in `x` and `y`, and has its stream in `z` and `w`, low halves first.
    pub fn philox(mut counter: UVec4, mut key: UVec2) -> UVec4 {
        for _ in 0..10 {
            let (high_x, low_x) = wide_product(counter.x, 0xd251_1f53);
            let (high_z, low_z) = wide_product(counter.z, 0xcd9e_8d57);
            counter = UVec4::new(
                high_z ^ counter.y ^ key.x,
                low_z,
                high_x ^ counter.w ^ key.y,
                low_x,
            );
            key = key.wrapping_add(UVec2::new(0x9e37_79b9, 0xbb67_ae85));
        }
        counter
    }

    fn wide_product(a: u32, b: u32) -> (u32, u32) {
        let product = halves(a as u64 * b as u64);
        (product.y, product.x)
    }

    fn halves(whole: u64) -> UVec2 {
        UVec2::new(whole as u32, (whole >> 32) as u32)
    }
}
