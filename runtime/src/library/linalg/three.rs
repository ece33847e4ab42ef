//! Decompositions of a 3 x 3 matrix, by a fixed number of one-sided Jacobi rotations.
//!
//! Pairs of columns are turned until all are orthogonal. The turns add up to `v`, and the columns are then those of
//! `u` times the singular values. Unlike the eigenvectors of `mᵀm`, this does not square the condition number.

use glam::{Mat3, Vec2, Vec3};

use super::scale::{NEGLIGIBLE, direction, magnitude};
use crate::device;

/// The factors of `u * Mat3::from_diagonal(values) * v.transpose()`, from [`svd3`].
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Svd3 {
    /// A rotation, whose columns are the left singular vectors.
    pub u: Mat3,
    /// The singular values, with `x >= y >= z.abs()`. `z` is negative if the matrix mirrors.
    pub values: Vec3,
    /// A rotation, whose columns are the right singular vectors.
    pub v: Mat3,
}

/// The factors of `rotation * stretch`, from [`polar3`].
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Polar3 {
    /// The rotation that is nearest to the matrix.
    pub rotation: Mat3,
    /// A symmetric matrix, whose eigenvalues are [`Svd3::values`].
    pub stretch: Mat3,
}

/// How often each pair of columns is turned. The error is at the level of rounding by then.
#[device]
const SWEEPS: u32 = 4;

/// The singular value decomposition of `m`.
///
/// ```
/// use vitric::glam::{Mat3, vec3};
///
/// let mirroring = Mat3::from_diagonal(vec3(1.0, -3.0, 2.0));
/// assert!(vitric::linalg::svd3(mirroring).values.abs_diff_eq(vec3(3.0, 2.0, -1.0), 1e-5));
/// ```
#[device]
pub fn svd3(m: Mat3) -> Svd3 {
    let (scale, inverse) = magnitude(
        m.x_axis
            .abs()
            .max(m.y_axis.abs())
            .max(m.z_axis.abs())
            .max_element(),
    );
    let mut x = Column {
        v: Vec3::X,
        image: m.x_axis * inverse,
    };
    let mut y = Column {
        v: Vec3::Y,
        image: m.y_axis * inverse,
    };
    let mut z = Column {
        v: Vec3::Z,
        image: m.z_axis * inverse,
    };
    for _ in 0..SWEEPS {
        (x, y) = orthogonalised(x, y);
        (x, z) = orthogonalised(x, z);
        (y, z) = orthogonalised(y, z);
    }
    (x, y, z) = (of_unit_length(x), of_unit_length(y), of_unit_length(z));
    (x, y) = longer_first(x, y);
    (x, z) = longer_first(x, z);
    (y, z) = longer_first(y, z);

    let u = frame(x.image, y.image);
    // Rounding must not disturb the order of values that are nearly equal.
    let first = u.x_axis.dot(x.image);
    let second = u.y_axis.dot(y.image).min(first).max(0.0);
    let third = u.z_axis.dot(z.image).min(second).max(-second);
    Svd3 {
        u,
        values: Vec3::new(first, second, third) * scale,
        v: Mat3::from_cols(x.v, y.v, z.v),
    }
}

/// The polar decomposition of `m`.
///
/// ```
/// use vitric::glam::Mat3;
///
/// let turn = Mat3::from_rotation_z(1.0);
/// assert!(vitric::linalg::polar3(turn * 2.0).rotation.abs_diff_eq(turn, 1e-5));
/// ```
#[device]
pub fn polar3(m: Mat3) -> Polar3 {
    let Svd3 { u, values, v } = svd3(m);
    let mut stretch = v.mul_diagonal_scale(values) * v.transpose();
    stretch.y_axis.x = stretch.x_axis.y;
    stretch.z_axis.x = stretch.x_axis.z;
    stretch.z_axis.y = stretch.y_axis.z;
    Polar3 {
        rotation: u * v.transpose(),
        stretch,
    }
}

/// A column of `v`, and the matrix times it.
#[device]
#[derive(Clone, Copy)]
struct Column {
    v: Vec3,
    image: Vec3,
}

/// Turns two columns by the least angle that makes their images orthogonal.
#[device]
fn orthogonalised(a: Column, b: Column) -> (Column, Column) {
    let gap = a.image.length_squared() - b.image.length_squared();
    let overlap = 2.0 * a.image.dot(b.image);
    let doubled = Vec2::new(gap.abs(), if gap < 0.0 { -overlap } else { overlap });
    // Halfway between that direction and the x axis lies the angle itself.
    let turn = direction(doubled + Vec2::new(doubled.length(), 0.0));
    let (cos, sin) = (turn.x, turn.y);
    (
        Column {
            v: cos * a.v + sin * b.v,
            image: cos * a.image + sin * b.image,
        },
        Column {
            v: cos * b.v - sin * a.v,
            image: cos * b.image - sin * a.image,
        },
    )
}

/// Undoes the drift in length that many rounded turns leave, by one step of Newton's method.
#[device]
fn of_unit_length(a: Column) -> Column {
    let excess = 0.5 * (a.v.length_squared() - 1.0);
    Column {
        v: a.v - excess * a.v,
        image: a.image - excess * a.image,
    }
}

/// Exchanges two columns if need be, by a quarter turn so that `v` stays a rotation.
#[device]
fn longer_first(a: Column, b: Column) -> (Column, Column) {
    if a.image.length_squared() < b.image.length_squared() {
        (
            b,
            Column {
                v: -a.v,
                image: -a.image,
            },
        )
    } else {
        (a, b)
    }
}

/// The rotation whose x axis is along `first` and whose y axis is nearest to `second`, also if either is zero.
#[device]
fn frame(first: Vec3, second: Vec3) -> Mat3 {
    let x_axis = if first.length_squared() > NEGLIGIBLE {
        first.normalize()
    } else {
        Vec3::X
    };
    let (p, q) = x_axis.any_orthonormal_pair();
    let across = direction(Vec2::new(second.dot(p), second.dot(q)));
    let y_axis = p * across.x + q * across.y;
    Mat3::from_cols(x_axis, y_axis, x_axis.cross(y_axis))
}
