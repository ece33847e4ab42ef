//! glam's matrices.

use vitric::glam::{Mat2, Mat3, Mat4, Vec2, Vec3, Vec4};

use super::bounds::Bound::{Bits, Exact};
use super::bounds::*;
use super::inputs::{between, halves, special};

macro_rules! matrix {
    (
        $module:ident, $matrix:ident, $column:ident, $size:literal, [$($axis:ident),+],
        $add:ident, $sub:ident, $mul:ident, $mul_vec:ident, $transpose_mul_vec:ident
    ) => {
        mod $module {
            use super::*;

            agree!(rearrangements, special(), |[a]: [$matrix; 1]| -> [$matrix; 9] {
                Exact => [
                    $matrix::ZERO, $matrix::IDENTITY, $matrix::NAN, a.transpose(), a.abs(),
                    $matrix::from_cols_array(&a.to_cols_array()), $matrix::from_cols_array_2d(&a.to_cols_array_2d()),
                    $matrix::from_rows($(a.$axis),+), $matrix::from_diagonal(a.y_axis),
                ],
            });

            agree!(array_order, halves(), |[a]: [$matrix; 1]| -> [f32; 3] {
                Exact => [a.to_cols_array()[1], a.to_cols_array()[$size], a.to_cols_array_2d()[1][0]],
            });

            agree!(classes, special().into_iter().chain(halves()), |[a]: [$matrix; 1]| -> [u32; 2] {
                Bits => [a.is_nan() as u32, a.is_finite() as u32],
            });

            agree!(columns, halves(), |[a, b]: [$matrix; 2]| -> [$column; 9] {
                EQUAL => [
                    a.col(1), a.row(0), a.col(b.x_axis.x.abs() as usize % $size),
                    a.row(b.x_axis.x.abs() as usize % $size), a.diagonal(), a.$mul_vec(b.x_axis),
                    a.$transpose_mul_vec(b.x_axis), $column::splat(a.determinant()),
                    $column::splat(a.abs_diff_eq(b, 6.0) as u32 as f32),
                ],
            });

            agree!(products, halves(), |[a, b]: [$matrix; 2]| -> [$matrix; 6] {
                EQUAL => [
                    a.$add(&b), a.$sub(&b), a.$mul(&b), a.mul_scalar(b.x_axis.x), a.mul_diagonal_scale(b.x_axis),
                    a.mul_diagonal_scale(b.x_axis.with_y(0.0)).inverse_or_zero(),
                ],
            });

            // A heavy diagonal keeps the inverses well conditioned.
            agree!(quotients, between(-1.0, 1.0), |[a]: [$matrix; 1]| -> [$matrix; 4] {
                DIVISION => [a.recip(), a.div_scalar(a.x_axis.y)],
                FORMULA => [
                    (a * 0.125 + $matrix::IDENTITY).inverse(), (a * 0.125 - $matrix::IDENTITY).inverse_or_zero(),
                ],
            });
        }
    };
}

matrix!(
    mat2,
    Mat2,
    Vec2,
    2,
    [x_axis, y_axis],
    add_mat2,
    sub_mat2,
    mul_mat2,
    mul_vec2,
    transpose_mul_vec2
);
matrix!(
    mat3,
    Mat3,
    Vec3,
    3,
    [x_axis, y_axis, z_axis],
    add_mat3,
    sub_mat3,
    mul_mat3,
    mul_vec3,
    transpose_mul_vec3
);
matrix!(
    mat4,
    Mat4,
    Vec4,
    4,
    [x_axis, y_axis, z_axis, w_axis],
    add_mat4,
    sub_mat4,
    mul_mat4,
    mul_vec4,
    transpose_mul_vec4
);

agree!(sizes, halves(), |[a]: [Mat4; 1]| -> [Mat4; 3] {
    Exact => [
        Mat4::from_mat3(Mat3::from_mat4(a)), Mat4::from_mat3(Mat3::from_mat2(Mat2::from_mat3(Mat3::from_mat4(a)))),
        Mat4::from_mat3_translation(Mat3::from_mat4(a), a.w_axis.truncate()),
    ],
});

agree!(plane_transforms, between(-4.0, 4.0), |[a, b, angle]: [Vec2; 3]| -> [Mat3; 6] {
    Exact => [Mat3::from_scale(a), Mat3::from_translation(a)],
    SIN => [Mat3::from_angle(angle.x), Mat3::from_mat2(Mat2::from_angle(angle.x))],
    FORMULA => [Mat3::from_mat2(Mat2::from_scale_angle(a, angle.x)), Mat3::from_scale_angle_translation(a, angle.x, b)],
});

agree!(rotations, between(-4.0, 4.0), |[a, angle]: [Vec3; 2]| -> [Mat3; 4] {
    SIN => [Mat3::from_rotation_x(angle.x), Mat3::from_rotation_y(angle.x), Mat3::from_rotation_z(angle.x)],
    FORMULA => [Mat3::from_axis_angle(a.normalize(), angle.x)],
});

agree!(space_transforms, between(-4.0, 4.0), |[a, angle]: [Vec3; 2]| -> [Mat4; 6] {
    Exact => [Mat4::from_scale(a), Mat4::from_translation(a)],
    SIN => [Mat4::from_rotation_x(angle.x), Mat4::from_rotation_y(angle.x), Mat4::from_rotation_z(angle.x)],
    FORMULA => [Mat4::from_axis_angle(a.normalize(), angle.x)],
});

agree!(points_in_the_plane, halves(), |[a, b]: [Mat3; 2]| -> [Vec2; 2] {
    EQUAL => [a.transform_point2(b.x_axis.truncate()), a.transform_vector2(b.x_axis.truncate())],
});

/// Transforms, and points that they do not send to infinity.
fn projections() -> impl Iterator<Item = [Mat4; 2]> {
    halves()
        .into_iter()
        .filter(|[a, b]: &[Mat4; 2]| a.project_point3(b.x_axis.truncate()).is_finite())
}

agree!(points_in_space, projections(), |[a, b]: [Mat4; 2]| -> [Vec3; 3] {
    EQUAL => [a.transform_point3(b.x_axis.truncate()), a.transform_vector3(b.x_axis.truncate())],
    DIVISION => [a.project_point3(b.x_axis.truncate())],
});
