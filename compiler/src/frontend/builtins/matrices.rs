//! The constants and methods of glam's matrices.

use super::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    rust(MATS, "const ZERO: Self = Self::from_cols(@(Column::ZERO; ,));"),
    rust(MATS, "const NAN: Self = Self::from_cols(@(Column::NAN; ,));"),
    rust(MAT2, "const IDENTITY: Self = Self::from_cols(Vec2::X, Vec2::Y);"),
    rust(MAT3, "const IDENTITY: Self = Self::from_cols(Vec3::X, Vec3::Y, Vec3::Z);"),
    rust(MAT4, "const IDENTITY: Self = Self::from_cols(Vec4::X, Vec4::Y, Vec4::Z, Vec4::W);"),

    // Arrays.
    rust(MAT2, "fn from_cols_array(m: &[f32; 4]) -> Self {
        Self::from_cols(@(Vec2::new(m[2 * #], m[2 * # + 1]); ,))
    }"),
    rust(MAT3, "fn from_cols_array(m: &[f32; 9]) -> Self {
        Self::from_cols(@(Vec3::new(m[3 * #], m[3 * # + 1], m[3 * # + 2]); ,))
    }"),
    rust(MAT4, "fn from_cols_array(m: &[f32; 16]) -> Self {
        Self::from_cols(@(Vec4::new(m[4 * #], m[4 * # + 1], m[4 * # + 2], m[4 * # + 3]); ,))
    }"),
    rust(MAT2, "fn to_cols_array(&self) -> [f32; 4] { [@(self.$.x, self.$.y; ,)] }"),
    rust(MAT3, "fn to_cols_array(&self) -> [f32; 9] { [@(self.$.x, self.$.y, self.$.z; ,)] }"),
    rust(MAT4, "fn to_cols_array(&self) -> [f32; 16] { [@(self.$.x, self.$.y, self.$.z, self.$.w; ,)] }"),
    rust(MAT2, "fn from_cols_array_2d(m: &[[f32; 2]; 2]) -> Self { Self::from_cols(@(Vec2::from_array(m[#]); ,)) }"),
    rust(MAT3, "fn from_cols_array_2d(m: &[[f32; 3]; 3]) -> Self { Self::from_cols(@(Vec3::from_array(m[#]); ,)) }"),
    rust(MAT4, "fn from_cols_array_2d(m: &[[f32; 4]; 4]) -> Self { Self::from_cols(@(Vec4::from_array(m[#]); ,)) }"),
    rust(MAT2, "fn to_cols_array_2d(&self) -> [[f32; 2]; 2] { [@(self.$.to_array(); ,)] }"),
    rust(MAT3, "fn to_cols_array_2d(&self) -> [[f32; 3]; 3] { [@(self.$.to_array(); ,)] }"),
    rust(MAT4, "fn to_cols_array_2d(&self) -> [[f32; 4]; 4] { [@(self.$.to_array(); ,)] }"),

    // Parts.
    rust(MATS, "fn from_rows(@(row#: Column; ,)) -> Self { Self::from_cols(@(row#; ,)).transpose() }"),
    rust(MATS, r#"fn col(&self, index: usize) -> Column {
        assert!(@((index == #); |), "index out of bounds");
        [@(self.$; ,)][index]
    }"#),
    rust(MATS, "fn row(&self, index: usize) -> Column { self.transpose().col(index) }"),
    rust(MATS, "fn diagonal(&self) -> Column { Column::new(@(self.$[#]; ,)) }"),
    rust(MAT2, "fn from_diagonal(diagonal: Vec2) -> Self {
        Self::from_cols(Vec2::new(diagonal.x, 0.0), Vec2::new(0.0, diagonal.y))
    }"),
    rust(MAT3, "fn from_diagonal(diagonal: Vec3) -> Self {
        let zero = Vec3::ZERO;
        Self::from_cols(zero.with_x(diagonal.x), zero.with_y(diagonal.y), zero.with_z(diagonal.z))
    }"),
    rust(MAT4, "fn from_diagonal(diagonal: Vec4) -> Self {
        let (x, y, z, w) = (diagonal.x, diagonal.y, diagonal.z, diagonal.w);
        Self::from_cols(Vec4::ZERO.with_x(x), Vec4::ZERO.with_y(y), Vec4::ZERO.with_z(z), Vec4::ZERO.with_w(w))
    }"),
    math(MAT2 | MAT4, "fn from_mat3(m: Mat3) -> Self", Math::Resize),
    math(MAT3, "fn from_mat2(m: Mat2) -> Self", Math::Resize),
    math(MAT3, "fn from_mat4(m: Mat4) -> Self", Math::Resize),

    // Transforms.
    rust(MAT2, "fn from_angle(angle: f32) -> Self {
        let x_axis = Vec2::from_angle(angle);
        Self::from_cols(x_axis, x_axis.perp())
    }"),
    rust(MAT2, "fn from_scale_angle(scale: Vec2, angle: f32) -> Self {
        Self::from_angle(angle).mul_diagonal_scale(scale)
    }"),
    rust(MAT3, "fn from_angle(angle: f32) -> Self { Self::from_mat2(Mat2::from_angle(angle)) }"),
    rust(MAT3, "fn from_scale(scale: Vec2) -> Self { Self::from_diagonal(scale.extend(1.0)) }"),
    rust(MAT4, "fn from_scale(scale: Vec3) -> Self { Self::from_diagonal(scale.extend(1.0)) }"),
    rust(MAT3, "fn from_translation(translation: Vec2) -> Self {
        Self::from_cols(Vec3::X, Vec3::Y, translation.extend(1.0))
    }"),
    rust(MAT4, "fn from_translation(translation: Vec3) -> Self {
        Self::from_cols(Vec4::X, Vec4::Y, Vec4::Z, translation.extend(1.0))
    }"),
    rust(MAT3, "fn from_scale_angle_translation(scale: Vec2, angle: f32, translation: Vec2) -> Self {
        let m = Mat2::from_scale_angle(scale, angle);
        Self::from_cols(m.x_axis.extend(0.0), m.y_axis.extend(0.0), translation.extend(1.0))
    }"),
    rust(MAT4, "fn from_mat3_translation(m: Mat3, translation: Vec3) -> Self {
        Self::from_cols(m.x_axis.extend(0.0), m.y_axis.extend(0.0), m.z_axis.extend(0.0), translation.extend(1.0))
    }"),
    rust(MAT3, "fn from_rotation_x(angle: f32) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self::from_cols(Vec3::X, Vec3::new(0.0, cos, sin), Vec3::new(0.0, -sin, cos))
    }"),
    rust(MAT3, "fn from_rotation_y(angle: f32) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self::from_cols(Vec3::new(cos, 0.0, -sin), Vec3::Y, Vec3::new(sin, 0.0, cos))
    }"),
    rust(MAT3, "fn from_rotation_z(angle: f32) -> Self { Self::from_angle(angle) }"),
    rust(MAT3, "fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        let (sin, cos) = angle.sin_cos();
        let (along, around) = (1.0 - cos, axis * sin);
        Self::from_cols(
            axis * axis.x * along + Vec3::new(cos, around.z, -around.y),
            axis * axis.y * along + Vec3::new(-around.z, cos, around.x),
            axis * axis.z * along + Vec3::new(around.y, -around.x, cos),
        )
    }"),
    rust(MAT4, "fn from_rotation_x(angle: f32) -> Self { Self::from_mat3(Mat3::from_rotation_x(angle)) }"),
    rust(MAT4, "fn from_rotation_y(angle: f32) -> Self { Self::from_mat3(Mat3::from_rotation_y(angle)) }"),
    rust(MAT4, "fn from_rotation_z(angle: f32) -> Self { Self::from_mat3(Mat3::from_rotation_z(angle)) }"),
    rust(MAT4, "fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        Self::from_mat3(Mat3::from_axis_angle(axis, angle))
    }"),
    rust(MAT3, "fn from_quat(rotation: Quat) -> Self {
        let (axis, twice) = (rotation.xyz(), rotation.xyz() * 2.0);
        let (squares, sym, skew) = (axis * twice, axis.yzx() * twice.zxy(), twice * rotation.w);
        let (diagonal, below, above) = (Vec3::ONE - (squares.yzx() + squares.zxy()), sym + skew, sym - skew);
        Self::from_cols(
            Vec3::new(diagonal.x, below.z, above.y),
            Vec3::new(above.z, diagonal.y, below.x),
            Vec3::new(below.y, above.x, diagonal.z),
        )
    }"),
    rust(MAT4, "fn from_quat(rotation: Quat) -> Self { Self::from_mat3(Mat3::from_quat(rotation)) }"),
    rust(MAT4, "fn from_rotation_translation(rotation: Quat, translation: Vec3) -> Self {
        Self::from_mat3_translation(Mat3::from_quat(rotation), translation)
    }"),
    rust(MAT4, "fn from_scale_rotation_translation(scale: Vec3, rotation: Quat, translation: Vec3) -> Self {
        Self::from_mat3_translation(Mat3::from_quat(rotation).mul_diagonal_scale(scale), translation)
    }"),
    rust(MAT3, "fn transform_vector2(&self, rhs: Vec2) -> Vec2 { Mat2::from_mat3(*self) * rhs }"),
    rust(MAT3, "fn transform_point2(&self, rhs: Vec2) -> Vec2 { self.transform_vector2(rhs) + self.z_axis.xy() }"),
    rust(MAT4, "fn transform_vector3(&self, rhs: Vec3) -> Vec3 { Mat3::from_mat4(*self) * rhs }"),
    rust(MAT4, "fn transform_point3(&self, rhs: Vec3) -> Vec3 { self.transform_vector3(rhs) + self.w_axis.xyz() }"),
    rust(MAT4, "fn project_point3(&self, rhs: Vec3) -> Vec3 { (*self * rhs.extend(1.0)).project() }"),

    // Algebra. GLSL's `inverse` is undefined for a badly conditioned matrix, so it is not used.
    math(MATS, "fn transpose(&self) -> Self", Math::Transpose),
    math(MAT2, "fn determinant(&self) -> f32 { self.x_axis.perp_dot(self.y_axis) }", Math::Determinant),
    math(MAT3, "fn determinant(&self) -> f32 { self.x_axis.dot(self.y_axis.cross(self.z_axis)) }", Math::Determinant),
    math(MAT4, "fn determinant(&self) -> f32 {
        let rows = self.transpose();
        let (a, b, c, d) = (@(rows.$.yzw(); ,));
        let minor = |a, b, c| Mat3::from_rows(a, b, c).determinant();
        self.x_axis.dot(Vec4::new(minor(b, c, d), -minor(a, c, d), minor(a, b, d), -minor(a, b, c)))
    }", Math::Determinant),
    rust(MAT2, "fn inverse(&self) -> Self {
        let (a, b) = (self.x_axis, self.y_axis);
        Self::from_cols(Vec2::new(b.y, -a.y), Vec2::new(-b.x, a.x)) * self.determinant().recip()
    }"),
    rust(MAT3, "fn inverse(&self) -> Self {
        let (a, b, c) = (self.x_axis, self.y_axis, self.z_axis);
        let first = b.cross(c);
        Self::from_rows(first, c.cross(a), a.cross(b)) * a.dot(first).recip()
    }"),
    // The four cross terms hold the 2x2 minors of the first two columns and of the last two.
    rust(MAT4, "fn inverse(&self) -> Self {
        let (a, b, c, d) = (self.x_axis.xyz(), self.y_axis.xyz(), self.z_axis.xyz(), self.w_axis.xyz());
        let last = Vec4::new(@(self.$.w; ,));
        let (ab, ab_w) = (a.cross(b), a * last.y - b * last.x);
        let (cd, cd_w) = (c.cross(d), c * last.w - d * last.z);
        let adjugate = Self::from_rows(
            (b.cross(cd_w) + cd * last.y).extend(-b.dot(cd)),
            (cd_w.cross(a) - cd * last.x).extend(a.dot(cd)),
            (d.cross(ab_w) + ab * last.w).extend(-d.dot(ab)),
            (ab_w.cross(c) - ab * last.z).extend(c.dot(ab)),
        );
        adjugate * (ab.dot(cd_w) + cd.dot(ab_w)).recip()
    }"),
    rust(MATS, "fn inverse_or_zero(&self) -> Self {
        let inverse = self.inverse();
        if inverse.is_finite() { inverse } else { Self::ZERO }
    }"),
    rust(MATS, "fn mul_scalar(&self, rhs: f32) -> Self { *self * rhs }"),
    rust(MATS, "fn div_scalar(&self, rhs: f32) -> Self { Self::from_cols(@(self.$ / rhs; ,)) }"),
    rust(MATS, "fn mul_diagonal_scale(&self, scale: Column) -> Self { Self::from_cols(@(self.$ * scale[#]; ,)) }"),
    rust(MAT2, "fn mul_vec2(&self, rhs: Vec2) -> Vec2 { *self * rhs }"),
    rust(MAT3, "fn mul_vec3(&self, rhs: Vec3) -> Vec3 { *self * rhs }"),
    rust(MAT4, "fn mul_vec4(&self, rhs: Vec4) -> Vec4 { *self * rhs }"),
    math(MAT2, "fn transpose_mul_vec2(&self, rhs: Vec2) -> Vec2 {
        Column::new(@(self.$.dot(rhs); ,))
    }", Math::TransposeMul),
    math(MAT3, "fn transpose_mul_vec3(&self, rhs: Vec3) -> Vec3 {
        Column::new(@(self.$.dot(rhs); ,))
    }", Math::TransposeMul),
    math(MAT4, "fn transpose_mul_vec4(&self, rhs: Vec4) -> Vec4 {
        Column::new(@(self.$.dot(rhs); ,))
    }", Math::TransposeMul),
    rust(MAT2, "fn mul_mat2(&self, rhs: &Self) -> Self { *self * *rhs }"),
    rust(MAT3, "fn mul_mat3(&self, rhs: &Self) -> Self { *self * *rhs }"),
    rust(MAT4, "fn mul_mat4(&self, rhs: &Self) -> Self { *self * *rhs }"),
    rust(MAT2, "fn add_mat2(&self, rhs: &Self) -> Self { *self + *rhs }"),
    rust(MAT3, "fn add_mat3(&self, rhs: &Self) -> Self { *self + *rhs }"),
    rust(MAT4, "fn add_mat4(&self, rhs: &Self) -> Self { *self + *rhs }"),
    rust(MAT2, "fn sub_mat2(&self, rhs: &Self) -> Self { *self - *rhs }"),
    rust(MAT3, "fn sub_mat3(&self, rhs: &Self) -> Self { *self - *rhs }"),
    rust(MAT4, "fn sub_mat4(&self, rhs: &Self) -> Self { *self - *rhs }"),

    // Element by element.
    rust(MATS, "fn abs(&self) -> Self { Self::from_cols(@(self.$.abs(); ,)) }"),
    rust(MATS, "fn recip(&self) -> Self { Self::from_cols(@(self.$.recip(); ,)) }"),
    rust(MATS, "fn is_nan(&self) -> bool { @(self.$.is_nan(); |) }"),
    rust(MATS, "fn is_finite(&self) -> bool { @(self.$.is_finite(); &) }"),
    rust(MATS, "fn abs_diff_eq(&self, rhs: Self, max_abs_diff: f32) -> bool {
        @(self.$.abs_diff_eq(rhs.$, max_abs_diff); &)
    }"),
];
