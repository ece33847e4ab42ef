//! The singular value decomposition of a 2 x 2 matrix, in closed form and without trigonometry.

use vitric::device;
use vitric::glam::{Mat2, Vec2};

/// Rotations `u` and `v` and values `s` such that `m = u * diagonal(s) * vᵀ`.
///
/// `s.x` is at least `|s.y|`, and `s.y` is negative if `m` mirrors.
#[device]
pub fn svd(m: Mat2) -> (Mat2, Vec2, Mat2) {
    // Any matrix is a scaled rotation, by u's angle less v's, plus a scaled reflection, by u's angle plus v's.
    let turn = 0.5 * Vec2::new(m.x_axis.x + m.y_axis.y, m.x_axis.y - m.y_axis.x);
    let mirror = 0.5 * Vec2::new(m.x_axis.x - m.y_axis.y, m.x_axis.y + m.y_axis.x);
    let values = Vec2::new(turn.length() + mirror.length(), turn.length() - mirror.length());

    // So u points halfway between the two. Where they nearly cancel, their difference gives that line more exactly.
    let (a, b) = (direction(turn), direction(mirror));
    let halfway = if a.dot(b) >= 0.0 { a + b } else { (a - b).perp() };
    let u = rotation(direction(halfway));
    (u, values, rotation(a).transpose() * u)
}

/// `v` at unit length, or any direction if it is too short to have one.
#[device]
fn direction(v: Vec2) -> Vec2 {
    if v.length_squared() > 1e-30 { v / v.length() } else { Vec2::X }
}

#[device]
fn rotation(x_axis: Vec2) -> Mat2 {
    Mat2::from_cols(x_axis, x_axis.perp())
}
