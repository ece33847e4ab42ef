//! Integers become the nearest float, or the even one of two, however the driver rounds.

use vitric::glam::{IVec2, UVec2};

use super::bounds::Bound::{Bits, Exact};
use super::inputs::{small_integers, wide_ties};

agree!(every_width also lax, wide_ties(), |[n]: [u64; 1]| -> [f32; 12] {
    Exact => [
        n as f32, n as i64 as f32, n as u32 as f32, n as i32 as f32, n as u32 as usize as f32, n as u16 as f32,
        n as i16 as f32, n as u8 as f32, n as i8 as f32, UVec2::splat(n as u32).as_vec2().y,
        IVec2::splat(n as i32).as_vec2().y, n as u32 as f32 - 16777216.0,
    ],
});

agree!(there_and_back also lax, wide_ties(), |[n]: [u64; 1]| -> [u64; 4] {
    Bits => [
        n as f32 as u64, n as i64 as f32 as i64 as u64, n as u32 as f32 as u32 as u64, n as i32 as f32 as i32 as u64,
    ],
});

// These start from the root of a float.
agree!(roots_around_squares also lax, small_integers(1, 65_535), |[root]: [u32; 1]| -> [u32; 3] {
    Bits => [(root * root - 1).isqrt(), (root * root).isqrt(), (root * root + 2 * root).isqrt()],
});
