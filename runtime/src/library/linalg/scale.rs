//! Keeps squares from overflowing and vanishing.

use glam::Vec2;

use crate::device;

/// A squared length below which a vector has no direction. Beside a matrix that is scaled to 1, it is far below the
/// rounding error.
#[device]
pub(super) const NEGLIGIBLE: f32 = 1e-36;

/// A power of two near `largest`, and its reciprocal. Neither is denormal, and multiplying by them is exact.
#[device]
pub(super) fn magnitude(largest: f32) -> (f32, f32) {
    let exponent = (largest.to_bits() >> 23).clamp(1, 253);
    (
        f32::from_bits(exponent << 23),
        f32::from_bits((254 - exponent) << 23),
    )
}

/// `v` at unit length, or the x axis if it is negligible.
#[device]
pub(super) fn direction(v: Vec2) -> Vec2 {
    if v.length_squared() > NEGLIGIBLE {
        v.normalize()
    } else {
        Vec2::X
    }
}
