//! The constants and methods of glam's vectors and masks.

use super::*;

const INTEGER: Owners = IVECS | UVECS;
const SIGNED: Owners = VECS | IVECS;
const NUMERIC: Owners = VECS | INTEGER;

const CROSS: &str =
    "fn cross(self, rhs: Self) -> Self { self.yzx() * rhs.zxy() - self.zxy() * rhs.yzx() }";

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    rust(NUMERIC, "const ZERO: Self = Self::splat(0 as Scalar);"),
    rust(NUMERIC, "const ONE: Self = Self::splat(1 as Scalar);"),
    rust(SIGNED, "const NEG_ONE: Self = Self::splat(-1 as Scalar);"),
    rust(NUMERIC, "const MIN: Self = Self::splat(Scalar::MIN);"),
    rust(NUMERIC, "const MAX: Self = Self::splat(Scalar::MAX);"),
    rust(VECS, "const NAN: Self = Self::splat(f32::NAN);"),
    rust(VECS, "const INFINITY: Self = Self::splat(f32::INFINITY);"),
    rust(VECS, "const NEG_INFINITY: Self = Self::splat(f32::NEG_INFINITY);"),
    rust(NUMERIC, "const X: Self = Self::ZERO.with_x(1 as Scalar);"),
    rust(NUMERIC, "const Y: Self = Self::ZERO.with_y(1 as Scalar);"),
    rust(VECS3 | VECS4, "const Z: Self = Self::ZERO.with_z(1 as Scalar);"),
    rust(VECS4, "const W: Self = Self::ZERO.with_w(1 as Scalar);"),
    rust(SIGNED, "const NEG_X: Self = Self::ZERO.with_x(-1 as Scalar);"),
    rust(SIGNED, "const NEG_Y: Self = Self::ZERO.with_y(-1 as Scalar);"),
    rust(SIGNED & !VECS2, "const NEG_Z: Self = Self::ZERO.with_z(-1 as Scalar);"),
    rust(SIGNED & VECS4, "const NEG_W: Self = Self::ZERO.with_w(-1 as Scalar);"),
    rust(VECS2, "const AXES: [Self; 2] = [Self::X, Self::Y];"),
    rust(VECS3, "const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];"),
    rust(VECS4, "const AXES: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];"),

    // Conversions.
    rust(VECS2 | BVEC2, "fn from_array(a: [Scalar; 2]) -> Self { Self::new(@(a[#]; ,)) }"),
    rust(VECS3 | BVEC3, "fn from_array(a: [Scalar; 3]) -> Self { Self::new(@(a[#]; ,)) }"),
    rust(VECS4 | BVEC4, "fn from_array(a: [Scalar; 4]) -> Self { Self::new(@(a[#]; ,)) }"),
    rust(VECS2, "fn to_array(&self) -> [Scalar; 2] { [@(self.$; ,)] }"),
    rust(VECS3, "fn to_array(&self) -> [Scalar; 3] { [@(self.$; ,)] }"),
    rust(VECS4, "fn to_array(&self) -> [Scalar; 4] { [@(self.$; ,)] }"),
    rust(VECS2, "fn with_x(self, x: Scalar) -> Self { Self::new(x, self.y) }"),
    rust(VECS2, "fn with_y(self, y: Scalar) -> Self { Self::new(self.x, y) }"),
    rust(VECS3, "fn with_x(self, x: Scalar) -> Self { Self::new(x, self.y, self.z) }"),
    rust(VECS3, "fn with_y(self, y: Scalar) -> Self { Self::new(self.x, y, self.z) }"),
    rust(VECS3, "fn with_z(self, z: Scalar) -> Self { Self::new(self.x, self.y, z) }"),
    rust(VECS4, "fn with_x(self, x: Scalar) -> Self { Self::new(x, self.y, self.z, self.w) }"),
    rust(VECS4, "fn with_y(self, y: Scalar) -> Self { Self::new(self.x, y, self.z, self.w) }"),
    rust(VECS4, "fn with_z(self, z: Scalar) -> Self { Self::new(self.x, self.y, z, self.w) }"),
    rust(VECS4, "fn with_w(self, w: Scalar) -> Self { Self::new(self.x, self.y, self.z, w) }"),
    rust(VEC2, "fn extend(self, z: f32) -> Vec3 { Vec3::new(self.x, self.y, z) }"),
    rust(IVEC2, "fn extend(self, z: i32) -> IVec3 { IVec3::new(self.x, self.y, z) }"),
    rust(UVEC2, "fn extend(self, z: u32) -> UVec3 { UVec3::new(self.x, self.y, z) }"),
    rust(VEC3, "fn extend(self, w: f32) -> Vec4 { Vec4::new(self.x, self.y, self.z, w) }"),
    rust(IVEC3, "fn extend(self, w: i32) -> IVec4 { IVec4::new(self.x, self.y, self.z, w) }"),
    rust(UVEC3, "fn extend(self, w: u32) -> UVec4 { UVec4::new(self.x, self.y, self.z, w) }"),
    rust(VEC3, "fn truncate(self) -> Vec2 { self.xy() }"),
    rust(IVEC3, "fn truncate(self) -> IVec2 { self.xy() }"),
    rust(UVEC3, "fn truncate(self) -> UVec2 { self.xy() }"),
    rust(VEC4, "fn truncate(self) -> Vec3 { self.xyz() }"),
    rust(IVEC4, "fn truncate(self) -> IVec3 { self.xyz() }"),
    rust(UVEC4, "fn truncate(self) -> UVec3 { self.xyz() }"),
    rust(VEC3, "fn to_homogeneous(self) -> Vec4 { self.extend(1.0) }"),
    rust(VEC3, "fn from_homogeneous(v: Vec4) -> Self { v.project() }"),
    rust(VEC4, "fn project(self) -> Vec3 { self.xyz() / self.w }"),
    rust(VECS2 & !VECS, "fn as_vec2(self) -> Vec2 { Vec2::new(@(self.$ as f32; ,)) }"),
    rust(VECS3 & !VECS, "fn as_vec3(self) -> Vec3 { Vec3::new(@(self.$ as f32; ,)) }"),
    rust(VECS4 & !VECS, "fn as_vec4(self) -> Vec4 { Vec4::new(@(self.$ as f32; ,)) }"),
    rust(VECS2 & !IVECS, "fn as_ivec2(self) -> IVec2 { IVec2::new(@(self.$ as i32; ,)) }"),
    rust(VECS3 & !IVECS, "fn as_ivec3(self) -> IVec3 { IVec3::new(@(self.$ as i32; ,)) }"),
    rust(VECS4 & !IVECS, "fn as_ivec4(self) -> IVec4 { IVec4::new(@(self.$ as i32; ,)) }"),
    rust(VECS2 & !UVECS, "fn as_uvec2(self) -> UVec2 { UVec2::new(@(self.$ as u32; ,)) }"),
    rust(VECS3 & !UVECS, "fn as_uvec3(self) -> UVec3 { UVec3::new(@(self.$ as u32; ,)) }"),
    rust(VECS4 & !UVECS, "fn as_uvec4(self) -> UVec4 { UVec4::new(@(self.$ as u32; ,)) }"),

    // Masks.
    rust(BVECS, "const FALSE: Self = Self::splat(false);"),
    rust(BVECS, "const TRUE: Self = Self::splat(true);"),
    rust(BVECS, "fn any(self) -> bool { @(self.$; |) }"),
    rust(BVECS, "fn all(self) -> bool { @(self.$; &) }"),
    rust(BVECS, "fn bitmask(self) -> u32 { @(((self.$ as u32) << #); |) }"),
    rust(BVECS, r#"fn test(self, index: usize) -> bool {
        assert!(@((index == #); |), "index out of bounds");
        @(((index == #) & self.$); |)
    }"#),
    rust(BVECS, r#"fn set(&mut self, index: usize, value: bool) {
        assert!(@((index == #); |), "index out of bounds");
        *self = Self::new(@(if index == # { value } else { self.$ }; ,));
    }"#),
    rust(NUMERIC, "fn select(mask: Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(@(if mask.$ { if_true.$ } else { if_false.$ }; ,))
    }"),
    rust(NUMERIC, "fn cmpeq(self, rhs: Self) -> Mask { Mask::new(@(self.$ == rhs.$; ,)) }"),
    rust(NUMERIC, "fn cmpne(self, rhs: Self) -> Mask { Mask::new(@(self.$ != rhs.$; ,)) }"),
    rust(NUMERIC, "fn cmplt(self, rhs: Self) -> Mask { Mask::new(@(self.$ < rhs.$; ,)) }"),
    rust(NUMERIC, "fn cmple(self, rhs: Self) -> Mask { Mask::new(@(self.$ <= rhs.$; ,)) }"),
    rust(NUMERIC, "fn cmpgt(self, rhs: Self) -> Mask { Mask::new(@(self.$ > rhs.$; ,)) }"),
    rust(NUMERIC, "fn cmpge(self, rhs: Self) -> Mask { Mask::new(@(self.$ >= rhs.$; ,)) }"),
    rust(VECS, "fn is_nan_mask(self) -> Mask { Mask::new(@(self.$.is_nan(); ,)) }"),
    rust(VECS, "fn is_finite_mask(self) -> Mask { Mask::new(@(self.$.is_finite(); ,)) }"),
    rust(VECS, "fn is_negative_mask(self) -> Mask { Mask::new(@(self.$.is_sign_negative(); ,)) }"),
    rust(IVECS, "fn is_negative_mask(self) -> Mask { self.cmplt(Self::ZERO) }"),
    rust(SIGNED, "fn is_negative_bitmask(self) -> u32 { self.is_negative_mask().bitmask() }"),
    rust(VECS, "fn is_nan(self) -> bool { @(self.$.is_nan(); |) }"),
    rust(VECS, "fn is_finite(self) -> bool { @(self.$.is_finite(); &) }"),
    rust(VECS, "fn abs_diff_eq(self, rhs: Self, max_abs_diff: f32) -> bool {
        (self - rhs).abs().cmple(Self::splat(max_abs_diff)).all()
    }"),

    // Across lanes. Unlike `f32::min`, glam's comparisons do not skip NaN, so their order matters.
    rust(VECS2 | VECS3, "fn element_sum(self) -> Scalar { @(self.$; +) }"),
    rust(VECS2 | VECS3, "fn element_product(self) -> Scalar { @(self.$; *) }"),
    rust(VECS4, "fn element_sum(self) -> Scalar { (self.x + self.y) + (self.z + self.w) }"),
    rust(VECS4, "fn element_product(self) -> Scalar { (self.x * self.y) * (self.z * self.w) }"),
    rust(VECS2, "fn min_element(self) -> Scalar { if self.x < self.y { self.x } else { self.y } }"),
    rust(VECS2, "fn max_element(self) -> Scalar { if self.x > self.y { self.x } else { self.y } }"),
    rust(VECS3, "fn min_element(self) -> Scalar { self.xz().with_x(self.xy().min_element()).min_element() }"),
    rust(VECS3, "fn max_element(self) -> Scalar { self.xz().with_x(self.xy().max_element()).max_element() }"),
    rust(VECS4, "fn min_element(self) -> Scalar { self.xz().min(self.yw()).min_element() }"),
    rust(VECS4, "fn max_element(self) -> Scalar { self.xz().max(self.yw()).max_element() }"),
    rust(VECS2, "fn min_position(self) -> usize { if self.x <= self.y { 0 } else { 1 } }"),
    rust(VECS2, "fn max_position(self) -> usize { if self.x >= self.y { 0 } else { 1 } }"),
    rust(VECS3, "fn min_position(self) -> usize {
        let (best, at) = if self.y < self.x { (self.y, 1usize) } else { (self.x, 0usize) };
        if self.z < best { 2 } else { at }
    }"),
    rust(VECS3, "fn max_position(self) -> usize {
        let (best, at) = if self.y > self.x { (self.y, 1usize) } else { (self.x, 0usize) };
        if self.z > best { 2 } else { at }
    }"),
    rust(VECS4, "fn min_position(self) -> usize {
        let at = self.xyz().min_position();
        if self.w < self[at] { 3 } else { at }
    }"),
    rust(VECS4, "fn max_position(self) -> usize {
        let at = self.xyz().max_position();
        if self.w > self[at] { 3 } else { at }
    }"),

    // Lane by lane.
    rust(NUMERIC, "fn clamp(self, min: Self, max: Self) -> Self { self.max(min).min(max) }"),
    rust(SIGNED, "fn signum(self) -> Self { Self::new(@(self.$.signum(); ,)) }"),
    rust(SIGNED, "fn div_euclid(self, rhs: Self) -> Self { Self::new(@(self.$.div_euclid(rhs.$); ,)) }"),
    rust(SIGNED, "fn rem_euclid(self, rhs: Self) -> Self { Self::new(@(self.$.rem_euclid(rhs.$); ,)) }"),
    rust(IVECS, "fn abs(self) -> Self { Self::new(@(self.$.abs(); ,)) }"),
    math(VECS, "fn abs(self) -> Self", Math::Abs),
    math(VECS, "fn floor(self) -> Self", Math::Floor),
    math(VECS, "fn ceil(self) -> Self", Math::Ceil),
    math(VECS, "fn trunc(self) -> Self", Math::Trunc),
    math(VECS, "fn sqrt(self) -> Self", Math::Sqrt),
    math(VECS, "fn mul_add(self, a: Self, b: Self) -> Self {
        Self::new(@(self.$.mul_add(a.$, b.$); ,))
    }", Math::MulAdd),
    rust(VECS, "fn round(self) -> Self { Self::new(@(self.$.round(); ,)) }"),
    rust(VECS, "fn fract(self) -> Self { self - self.trunc() }"),
    rust(VECS, "fn copysign(self, rhs: Self) -> Self { Self::new(@(self.$.copysign(rhs.$); ,)) }"),
    rust(VECS, "fn recip(self) -> Self { Self::ONE / self }"),
    rust(VECS, "fn exp(self) -> Self { Self::new(@(self.$.exp(); ,)) }"),
    rust(VECS, "fn exp2(self) -> Self { Self::new(@(self.$.exp2(); ,)) }"),
    rust(VECS, "fn ln(self) -> Self { Self::new(@(self.$.ln(); ,)) }"),
    rust(VECS, "fn log2(self) -> Self { Self::new(@(self.$.log2(); ,)) }"),
    rust(VECS, "fn powf(self, n: f32) -> Self { Self::new(@(self.$.powf(n); ,)) }"),
    rust(VECS, "fn sin(self) -> Self { Self::new(@(self.$.sin(); ,)) }"),
    rust(VECS, "fn cos(self) -> Self { Self::new(@(self.$.cos(); ,)) }"),
    rust(VECS, "fn sin_cos(self) -> (Self, Self) { (self.sin(), self.cos()) }"),
    rust(VECS, "fn step(self, rhs: Self) -> Self { Self::new(@(self.$.step(rhs.$); ,)) }"),
    rust(VECS, "fn saturate(self) -> Self { self.clamp(Self::ZERO, Self::ONE) }"),
    rust(VECS, "fn midpoint(self, rhs: Self) -> Self { (self + rhs) * 0.5f32 }"),
    rust(INTEGER, "fn wrapping_div(self, rhs: Self) -> Self { Self::new(@(self.$.wrapping_div(rhs.$); ,)) }"),
    rust(INTEGER, "fn saturating_add(self, rhs: Self) -> Self { Self::new(@(self.$.saturating_add(rhs.$); ,)) }"),
    rust(INTEGER, "fn saturating_sub(self, rhs: Self) -> Self { Self::new(@(self.$.saturating_sub(rhs.$); ,)) }"),
    rust(INTEGER, "fn saturating_mul(self, rhs: Self) -> Self { Self::new(@(self.$.saturating_mul(rhs.$); ,)) }"),
    rust(INTEGER, "fn saturating_div(self, rhs: Self) -> Self { Self::new(@(self.$.saturating_div(rhs.$); ,)) }"),

    // Products and lengths. glam's order for four lanes depends on the processor, and this is that of x86-64.
    math(VEC2 | VEC3, "fn dot(self, rhs: Self) -> f32 { @(self.$ * rhs.$; +) }", Math::Dot),
    math(VEC4, "fn dot(self, rhs: Self) -> f32 { (self * rhs).xzyw().element_sum() }", Math::Dot),
    rust(INTEGER, "fn dot(self, rhs: Self) -> Scalar { @(self.$ * rhs.$; +) }"),
    rust(NUMERIC, "fn dot_into_vec(self, rhs: Self) -> Self { Self::splat(self.dot(rhs)) }"),
    math(VEC3, CROSS, Math::Cross),
    rust(IVEC3 | UVEC3, CROSS),
    rust(NUMERIC, "fn length_squared(self) -> Scalar { self.dot(self) }"),
    rust(VECS, "fn length(self) -> f32 { self.dot(self).sqrt() }"),
    rust(VECS, "fn length_recip(self) -> f32 { 1.0 / self.length() }"),
    rust(SIGNED, "fn distance_squared(self, rhs: Self) -> Scalar { (self - rhs).length_squared() }"),
    rust(VECS, "fn distance(self, rhs: Self) -> f32 { (self - rhs).length() }"),
    rust(INTEGER, "fn manhattan_distance(self, rhs: Self) -> u32 { @(self.$.abs_diff(rhs.$); +) }"),
    rust(INTEGER, "fn chebyshev_distance(self, rhs: Self) -> u32 { 0u32.@(max(self.$.abs_diff(rhs.$)); .) }"),
    rust(VECS, "fn is_normalized(self) -> bool { (self.length_squared() - 1.0).abs() <= 2e-4 }"),
    rust(VEC2 | VEC3, "fn normalize(self) -> Self { self * self.length_recip() }"),
    rust(VEC4, "fn normalize(self) -> Self { self / self.length() }"),
    rust(VECS, "fn normalize_or(self, fallback: Self) -> Self {
        let scale = self.length_recip();
        if scale.is_finite() && scale > 0.0 { self * scale } else { fallback }
    }"),
    rust(VECS, "fn normalize_or_zero(self) -> Self { self.normalize_or(Self::ZERO) }"),
    rust(VECS, "fn normalize_and_length(self) -> (Self, f32) {
        let length = self.length();
        let scale = 1.0 / length;
        if scale.is_finite() && scale > 0.0 { (self * scale, length) } else { (Self::X, 0.0) }
    }"),
    rust(VECS, "fn clamp_length(self, min: f32, max: f32) -> Self {
        if self.length_squared() < min * min { self / self.length() * min } else { self.clamp_length_max(max) }
    }"),
    rust(VECS, "fn clamp_length_min(self, min: f32) -> Self {
        if self.length_squared() < min * min { self / self.length() * min } else { self }
    }"),
    rust(VECS, "fn clamp_length_max(self, max: f32) -> Self {
        if self.length_squared() > max * max { self / self.length() * max } else { self }
    }"),
    rust(VECS, "fn move_towards(self, rhs: Self, d: f32) -> Self {
        let gap = rhs - self;
        let length = gap.length();
        if length <= d || length <= 1e-4 { rhs } else { self + gap / length * d }
    }"),

    // Directions.
    rust(VECS, "fn project_onto(self, rhs: Self) -> Self { rhs * (self.dot(rhs) / rhs.dot(rhs)) }"),
    rust(VECS, "fn project_onto_normalized(self, rhs: Self) -> Self { rhs * self.dot(rhs) }"),
    rust(VECS, "fn reject_from(self, rhs: Self) -> Self { self - self.project_onto(rhs) }"),
    rust(VECS, "fn reject_from_normalized(self, rhs: Self) -> Self { self - self.project_onto_normalized(rhs) }"),
    rust(VECS, "fn reflect(self, normal: Self) -> Self { self - normal * (2.0 * self.dot(normal)) }"),
    rust(VECS, "fn refract(self, normal: Self, eta: f32) -> Self {
        let cos_in = normal.dot(self);
        let cos_out_squared = 1.0 - eta * eta * (1.0 - cos_in * cos_in);
        if cos_out_squared >= 0.0 { self * eta - normal * (eta * cos_in + cos_out_squared.sqrt()) } else { Self::ZERO }
    }"),
    rust(VEC3, "fn any_orthogonal_vector(self) -> Self {
        if self.x.abs() > self.y.abs() { Self::new(-self.z, 0.0, self.x) } else { Self::new(0.0, self.z, -self.y) }
    }"),
    rust(VEC3, "fn any_orthonormal_vector(self) -> Self { self.any_orthonormal_pair().1 }"),
    rust(VEC3, "fn any_orthonormal_pair(self) -> (Self, Self) {
        let side = self.z.signum();
        let scale = -1.0 / (side + self.z);
        let mixed = self.x * self.y * scale;
        let first = Self::new(1.0 + side * self.x * self.x * scale, side * mixed, -side * self.x);
        (first, Self::new(mixed, side + self.y * self.y * scale, -self.y))
    }"),

    // Angles.
    rust(VEC2 | IVEC2, "fn perp(self) -> Self { Self::new(-self.y, self.x) }"),
    rust(VEC2 | IVEC2, "fn perp_dot(self, rhs: Self) -> Scalar { self.x * rhs.y - self.y * rhs.x }"),
    rust(VEC2 | IVEC2, "fn rotate(self, rhs: Self) -> Self {
        Self::new(self.x * rhs.x - self.y * rhs.y, self.y * rhs.x + self.x * rhs.y)
    }"),
    rust(VEC2, "fn from_angle(angle: f32) -> Self { Self::new(angle.cos(), angle.sin()) }"),
    rust(VEC2, "fn to_angle(self) -> f32 { self.y.atan2(self.x) }"),
    rust(VEC2, "fn rotate_angle(self, angle: f32) -> Self { self.rotate(Self::from_angle(angle)) }"),
    rust(VEC2, "fn angle_to(self, rhs: Self) -> f32 {
        (self.dot(rhs) / (self.length() * rhs.length())).clamp(-1.0, 1.0).acos() * self.perp_dot(rhs).signum()
    }"),
    rust(VEC3, "fn angle_between(self, rhs: Self) -> f32 {
        (self.dot(rhs) / (self.length() * rhs.length())).clamp(-1.0, 1.0).acos()
    }"),
    rust(VEC3, "fn angle_to(self, rhs: Self, axis: Self) -> f32 { self.cross(rhs).dot(axis).atan2(self.dot(rhs)) }"),
    rust(VEC3, "fn rotate_x(self, angle: f32) -> Self { self.yz().rotate_angle(angle).extend(self.x).zxy() }"),
    rust(VEC3, "fn rotate_y(self, angle: f32) -> Self { self.zx().rotate_angle(angle).extend(self.y).yzx() }"),
    rust(VEC3, "fn rotate_z(self, angle: f32) -> Self { self.xy().rotate_angle(angle).extend(self.z) }"),
];
