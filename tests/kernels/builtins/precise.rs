//! Under `#[kernel(precise)]`, the built-ins that are sums of products give the CPU's very bits.

use vitric::glam::{Mat2, Mat3, Mat4, Quat, Vec3, Vec4, Vec4Swizzles};

use super::bounds::Bound::{self, Exact};
use super::bounds::FORMULA;
use super::inputs::{between, fractions, special};

/// glam's order for four lanes depends on the processor, and kernels follow that of x86-64 without FMA.
const FOUR_LANES: Bound = if cfg!(all(target_arch = "x86_64", not(target_feature = "fma"))) {
    Exact
} else {
    FORMULA
};

agree!(products(precise), between(-1.0, 1.0), |[m, n]: [Mat4; 2]| -> [Vec4; 9] {
    Exact => [
        m.x_axis.xyz().cross(n.x_axis.xyz()).extend(m.x_axis.xyz().dot(n.x_axis.xyz())),
        Mat3::from_mat4(m).transpose_mul_vec3(n.x_axis.xyz()).extend(Mat3::from_mat4(m).determinant()),
        Mat2::from_cols(m.x_axis.xy(), m.y_axis.xy()).transpose_mul_vec2(n.x_axis.xy()).extend(0.0).extend(
            Mat2::from_cols(m.x_axis.xy(), m.y_axis.xy()).determinant(),
        ),
        m.x_axis.mul_add(m.y_axis, m.z_axis),
    ],
    FOUR_LANES => [
        m.transpose_mul_vec4(n.x_axis), m.transform_point3(n.x_axis.xyz()).extend(m.determinant()),
        Vec4::from(Quat::from_vec4(m.x_axis) * Quat::from_vec4(n.x_axis)),
        (Quat::from_vec4(m.x_axis) * n.x_axis.xyz()).extend(m.x_axis.dot(n.x_axis)),
        Mat4::from_quat(Quat::from_vec4(m.x_axis)).transform_vector3(Vec3::new(1.0, 2.0, 3.0)).extend(0.0),
    ],
});

/// In the last, the product is half the addend's last place or very nearly so, where rounding twice goes wrong.
macro_rules! rounds_once {
    ($name:ident, $float:ident, $inputs:expr) => {
        agree!($name(precise), $inputs.into_iter().map(|[a, b, c]: [$float; 3]| [a, b, c, 1.0 / a]),
            |[a, b, c, reciprocal]: [$float; 4]| -> [$float; 5] {
                Exact => [
                    a.mul_add(b, c), a.mul_add(b, -(a * b)), a.mul_add(b, c * 1e-7), (a * 1e-5).mul_add(b, c),
                    (a * ($float::EPSILON / 2.0)).mul_add(reciprocal, 1.5 + c * 0.5),
                ],
            }
        );
    };
}

rounds_once!(mul_add_of_floats, f32, between(-1.0, 1.0));
rounds_once!(mul_add_of_doubles, f64, fractions());

agree!(mul_add_of_special_values(precise), special(), |[a, b, c]: [f32; 3]| -> [f32; 1] {
    Exact => [a.mul_add(b, c)],
});
