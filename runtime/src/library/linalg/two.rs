//! Decompositions of a 2 x 2 matrix, in closed form and without trigonometry.

use glam::{Mat2, Vec2};

use super::scale::{direction, magnitude};
use crate::device;

/// The factors of `u * Mat2::from_diagonal(values) * v.transpose()`, from [`svd2`].
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Svd2 {
    /// A rotation, whose columns are the left singular vectors.
    pub u: Mat2,
    /// The singular values, with `x >= y.abs()`. `y` is negative if the matrix mirrors.
    pub values: Vec2,
    /// A rotation, whose columns are the right singular vectors.
    pub v: Mat2,
}

/// The factors of `rotation * stretch`, from [`polar2`].
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Polar2 {
    /// The rotation that is nearest to the matrix.
    pub rotation: Mat2,
    /// A symmetric matrix, whose eigenvalues are [`Svd2::values`].
    pub stretch: Mat2,
}

/// The singular value decomposition of `m`.
#[device]
pub fn svd2(m: Mat2) -> Svd2 {
    let (scale, m) = normalised(m);
    let (turn, mirror) = turn_and_mirror(m);

    // The turn is by u's angle less v's, and the mirror's by their sum, so u points halfway between the two. Where
    // they nearly cancel, their difference gives that line more exactly.
    let (a, b) = (direction(turn), direction(mirror));
    let halfway = if a.dot(b) >= 0.0 {
        a + b
    } else {
        (a - b).perp()
    };
    let u = rotation_to(halfway.normalize());

    // The difference of the two lengths would lose a small second value, and its sign.
    let first = turn.length() + mirror.length();
    let second = if first > 0.0 {
        m.determinant() / first
    } else {
        0.0
    };
    let values = Vec2::new(first, second.min(first).max(-first)) * scale;
    Svd2 {
        u,
        values,
        v: rotation_to(a).transpose() * u,
    }
}

/// The polar decomposition of `m`. It takes less work than [`svd2`].
#[device]
pub fn polar2(m: Mat2) -> Polar2 {
    let (scale, m) = normalised(m);
    let (turn, _) = turn_and_mirror(m);
    let rotation = rotation_to(direction(turn));
    let mut stretch = rotation.transpose() * m * scale;
    stretch.y_axis.x = stretch.x_axis.y;
    Polar2 { rotation, stretch }
}

/// Splits `m` into a power of two and a matrix whose largest element is near 1.
#[device]
fn normalised(m: Mat2) -> (f32, Mat2) {
    let (scale, inverse) = magnitude(m.x_axis.abs().max(m.y_axis.abs()).max_element());
    (scale, m * inverse)
}

/// Any matrix is a scaled rotation plus a scaled reflection. These are their first columns.
#[device]
fn turn_and_mirror(m: Mat2) -> (Vec2, Vec2) {
    (
        0.5 * (m.x_axis - m.y_axis.perp()),
        0.5 * (m.x_axis + m.y_axis.perp()),
    )
}

#[device]
fn rotation_to(x_axis: Vec2) -> Mat2 {
    Mat2::from_cols(x_axis, x_axis.perp())
}
