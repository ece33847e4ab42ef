//! glam's `Quat`, and the matrices made from one.

use vitric::glam::{Mat3, Mat4, Quat, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::bounds::Bound::{Bits, Exact};
use super::bounds::*;
use super::inputs::{between, halves, special};

fn rotations() -> impl Iterator<Item = [Quat; 3]> {
    between(-1.0, 1.0)
        .into_iter()
        .map(|quats: [Quat; 3]| quats.map(Quat::normalize))
}

agree!(parts, special(), |[a]: [Quat; 1]| -> [Quat; 11] {
    Exact => [
        Quat::IDENTITY, Quat::NAN, Quat::default(), Quat::from_xyzw(a.w, a.z, a.y, a.x), Quat::from_array(a.to_array()),
        Quat::from_vec4(a.xyz().extend(a.x)), -a, a.conjugate(), a.inverse(),
        Quat::from_vec4(Vec4::from(a).yzwx()), Quat::from_array(a.into()),
    ],
});

agree!(classes, special(), |[a, b]: [Quat; 2]| -> [u32; 4] {
    Bits => [a.is_nan() as u32, a.is_finite() as u32, a.is_near_identity() as u32, (a == a.inverse() || a == b) as u32],
});

agree!(products, halves(), |[a, b]: [Quat; 2]| -> [Quat; 12] {
    EQUAL => [
        a + b, a - b, a * b, a * b.x, a.mul_quat(b),
        { let mut q = a; q += b; q }, { let mut q = a; q -= b; q }, { let mut q = a; q *= b; q },
        { let mut q = a; q *= b.x; q },
    ],
    DIVISION => [a / (b.x + 4.5), { let mut q = a; q /= b.x + 4.5; q }],
    FORMULA => [(a + Quat::IDENTITY * 5.0).normalize()],
});

agree!(vectors_and_lengths, halves(), |[a, b]: [Quat; 2]| -> [Vec3; 4] {
    EQUAL => [
        a * b.xyz(), a.mul_vec3(b.xyz()), Vec3::new(a.dot(b), a.length_squared(), a.abs_diff_eq(b, 3.0) as u32 as f32),
    ],
    FORMULA => [Vec3::new(a.length(), a.length_recip(), (a * 0.25).is_normalized() as u32 as f32)],
});

/// The arcs are ill conditioned near a half turn, and the choice of the shorter way near a right angle.
fn well_conditioned() -> impl Iterator<Item = [Quat; 3]> {
    let is_clear = |cosine: f32| (0.01..0.9).contains(&cosine.abs());
    rotations().filter(move |[a, b, _]| {
        is_clear(a.dot(*b)) && is_clear(a.xyz().normalize().dot(b.xyz().normalize()))
    })
}

agree!(constructors, well_conditioned(), |[a, b, c]: [Quat; 3]| -> [Quat; 11] {
    SIN => [Quat::from_rotation_x(c.x * 8.0), Quat::from_rotation_y(c.x * 8.0), Quat::from_rotation_z(c.x * 8.0)],
    FORMULA => [
        Quat::from_axis_angle(a.xyz().normalize(), c.x * 8.0), Quat::from_scaled_axis(a.xyz() * 4.0),
        Quat::from_rotation_arc(a.xyz().normalize(), b.xyz().normalize()),
        Quat::from_rotation_arc_colinear(a.xyz().normalize(), b.xyz().normalize()),
        a.lerp(b, c.x.abs()), a.slerp(b, c.x.abs()), a.slerp_long(b, c.x.abs()), a.slerp(-a, c.x.abs()),
    ],
});

agree!(angles, well_conditioned(), |[a, b, _]: [Quat; 3]| -> [Vec4; 2] {
    FORMULA => [a.to_axis_angle().0.extend(a.to_axis_angle().1), a.to_scaled_axis().extend(a.angle_between(b))],
});

fn unit_axes() -> impl Iterator<Item = [Vec3; 1]> {
    Vec3::AXES
        .into_iter()
        .flat_map(|axis| [[axis], [-axis]])
        .cycle()
        .take(18)
}

agree!(degenerate_inputs, unit_axes(), |[axis]: [Vec3; 1]| -> [Quat; 5] {
    EQUAL => [
        Quat::from_rotation_arc(axis, axis), Quat::from_rotation_arc_colinear(axis, -axis),
        Quat::from_scaled_axis(axis * 0.0),
        Quat::from_vec4(Quat::from_scaled_axis(axis * 0.0).to_axis_angle().0.xyzx()),
    ],
    FORMULA => [Quat::from_rotation_arc(axis, -axis)],
});

agree!(from_matrices, rotations().map(|[a, ..]| [Mat4::from_quat(a)]), |[a]: [Mat4; 1]| -> [Quat; 3] {
    FORMULA => [
        Quat::from_mat4(&a), Quat::from_mat3(&Mat3::from_mat4(a)),
        Quat::from_rotation_axes(a.y_axis.xyz(), a.z_axis.xyz(), a.x_axis.xyz()),
    ],
});

agree!(to_matrices, halves(), |[a, b, c]: [Quat; 3]| -> [Mat4; 4] {
    EQUAL => [
        Mat4::from_mat3(Mat3::from_quat(a)), Mat4::from_quat(a), Mat4::from_rotation_translation(a, b.xyz()),
        Mat4::from_scale_rotation_translation(c.xyz(), a, b.xyz()),
    ],
});
