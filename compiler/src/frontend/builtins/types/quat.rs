// glam's `Quat`. Where two quaternions give one rotation, or an input is degenerate, each method chooses as glam does.

#[derive(Clone, PartialEq)]
struct Quat {
    x: f32,
    y: f32,
    z: f32,
    w: f32,
}

impl Quat {
    const IDENTITY: Self = Self::from_xyzw(0.0, 0.0, 0.0, 1.0);
    const NAN: Self = Self::from_vec4(Vec4::NAN);

    // Parts.
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Self { Self { x, y, z, w } }
    fn from_array(a: [f32; 4]) -> Self { Self::from_xyzw(a[0], a[1], a[2], a[3]) }
    fn from_vec4(v: Vec4) -> Self { Self::from_xyzw(v.x, v.y, v.z, v.w) }
    fn to_array(&self) -> [f32; 4] { [self.x, self.y, self.z, self.w] }
    fn xyz(self) -> Vec3 { Vec3::new(self.x, self.y, self.z) }
    fn lanes(self) -> Vec4 { Vec4::new(self.x, self.y, self.z, self.w) }

    // As a vector of four lanes.
    fn dot(self, rhs: Self) -> f32 { self.lanes().dot(rhs.lanes()) }
    fn length(self) -> f32 { self.lanes().length() }
    fn length_squared(self) -> f32 { self.lanes().length_squared() }
    fn length_recip(self) -> f32 { self.lanes().length_recip() }
    fn normalize(self) -> Self { Self::from_vec4(self.lanes().normalize()) }
    fn is_finite(self) -> bool { self.lanes().is_finite() }
    fn is_nan(self) -> bool { self.lanes().is_nan() }
    fn is_normalized(self) -> bool { self.lanes().is_normalized() }
    fn is_near_identity(self) -> bool { self.w.abs() > 1.0 - 1e-6 }
    fn abs_diff_eq(self, rhs: Self, max_abs_diff: f32) -> bool { self.lanes().abs_diff_eq(rhs.lanes(), max_abs_diff) }

    // Axes and angles.
    fn from_rotation_x(angle: f32) -> Self { Self::from_xyzw((0.5 * angle).sin(), 0.0, 0.0, (0.5 * angle).cos()) }
    fn from_rotation_y(angle: f32) -> Self { Self::from_xyzw(0.0, (0.5 * angle).sin(), 0.0, (0.5 * angle).cos()) }
    fn from_rotation_z(angle: f32) -> Self { Self::from_xyzw(0.0, 0.0, (0.5 * angle).sin(), (0.5 * angle).cos()) }

    fn from_axis_angle(axis: Vec3, angle: f32) -> Self {
        Self::from_vec4((axis * (0.5 * angle).sin()).extend((0.5 * angle).cos()))
    }

    fn from_scaled_axis(v: Vec3) -> Self {
        let angle = v.length();
        if angle != 0.0 { Self::from_axis_angle(v / angle, angle) } else { Self::IDENTITY }
    }

    fn to_axis_angle(self) -> (Vec3, f32) {
        let sine = self.xyz().length();
        if sine >= 1e-8 { (self.xyz() / sine, 2.0 * sine.atan2(self.w)) } else { (Vec3::X, 0.0) }
    }

    fn to_scaled_axis(self) -> Vec3 {
        let (axis, angle) = self.to_axis_angle();
        axis * angle
    }

    // The cross and dot products make twice the rotation, and the mean of that and the identity is the rotation.
    fn from_rotation_arc(from: Vec3, to: Vec3) -> Self {
        let cosine = from.dot(to);
        match cosine.abs() > 1.0 - 2.0 * f32::EPSILON {
            false => Self::from_vec4(from.cross(to).extend(cosine + 1.0).normalize()),
            true if cosine > 0.0 => Self::IDENTITY,
            // The cosine of half of `f32`'s pi.
            true => Self::from_vec4(from.any_orthonormal_vector().extend(-4.371139e-8)),
        }
    }

    fn from_rotation_arc_colinear(from: Vec3, to: Vec3) -> Self {
        Self::from_rotation_arc(from, if from.dot(to) < 0.0 { -to } else { to })
    }

    // Matrices.
    fn from_mat3(mat: &Mat3) -> Self { Self::from_rotation_axes(mat.x_axis, mat.y_axis, mat.z_axis) }
    fn from_mat4(mat: &Mat4) -> Self { Self::from_mat3(&Mat3::from_mat4(*mat)) }

    // Sums of the matrix's elements give the quaternion times 4 * any one of its lanes. This picks a large lane.
    fn from_rotation_axes(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Self {
        let (below, above) = (Vec3::new(y_axis.z, z_axis.x, x_axis.y), Vec3::new(z_axis.y, x_axis.z, y_axis.x));
        let (sym, skew) = (below + above, below - above);
        let (xx, yy, zz) = (x_axis.x, y_axis.y, z_axis.z);
        let (lane, multiple) = match (zz <= 0.0, yy <= xx, yy <= -xx) {
            (true, true, _) => (0usize, Vec4::new(1.0 + xx - yy - zz, sym.z, sym.y, skew.x)),
            (true, false, _) => (1, Vec4::new(sym.z, 1.0 - xx + yy - zz, sym.x, skew.y)),
            (false, _, true) => (2, Vec4::new(sym.y, sym.x, 1.0 - xx - yy + zz, skew.z)),
            (false, _, false) => (3, skew.extend(1.0 + xx + yy + zz)),
        };
        Self::from_vec4(multiple / (2.0 * multiple[lane].sqrt()))
    }

    // Products.
    fn conjugate(self) -> Self { Self::from_xyzw(-self.x, -self.y, -self.z, self.w) }
    fn inverse(self) -> Self { self.conjugate() }

    // `rhs` times 1, i, j and k, weighted by the lanes of `self`.
    fn mul_quat(self, rhs: Self) -> Self {
        let Self { x, y, z, w } = rhs;
        let (i, j, k) = (Vec4::new(w, -z, y, -x), Vec4::new(z, w, -x, -y), Vec4::new(-y, x, w, -z));
        Self::from_vec4((rhs.lanes() * self.w + i * self.x) + (j * self.y + k * self.z))
    }

    // The product of `self`, `rhs` and the conjugate, so a quaternion that is not of length 1 also scales.
    fn mul_vec3(self, rhs: Vec3) -> Vec3 {
        let (axis, w) = (self.xyz(), self.w);
        rhs * (w * w - axis.length_squared()) + axis * (2.0 * axis.dot(rhs)) + axis.cross(rhs) * (2.0 * w)
    }

    // Between two rotations.
    fn angle_between(self, rhs: Self) -> f32 { 2.0 * self.dot(rhs).abs().clamp(0.0, 1.0).acos() }

    fn lerp(self, end: Self, s: f32) -> Self {
        let near = if self.dot(end) < 0.0 { -end.lanes() } else { end.lanes() };
        Self::from_vec4(self.lanes().lerp(near, s).normalize())
    }

    fn slerp(self, end: Self, s: f32) -> Self { self.slerp_long(if self.dot(end) < 0.0 { -end } else { end }, s) }

    fn slerp_long(self, end: Self, s: f32) -> Self {
        let (from, to, cosine) = (self.lanes(), end.lanes(), self.dot(end));
        if cosine.abs() > 1.0 - f32::EPSILON {
            return Self::from_vec4(from.lerp(to, s).normalize());
        }
        let arc = cosine.acos();
        Self::from_vec4((from * (arc * (1.0 - s)).sin() + to * (arc * s).sin()) / arc.sin())
    }
}

impl Default for Quat {
    fn default() -> Self { Self::IDENTITY }
}

impl From<Quat> for Vec4 {
    fn from(quat: Quat) -> Self { quat.lanes() }
}

impl From<Quat> for [f32; 4] {
    fn from(quat: Quat) -> Self { quat.to_array() }
}

impl Neg for Quat {
    type Output = Self;
    fn neg(self) -> Self { Self::from_vec4(-self.lanes()) }
}

impl Add for Quat {
    type Output = Self;
    fn add(self, rhs: Self) -> Self { Self::from_vec4(self.lanes() + rhs.lanes()) }
}

impl Sub for Quat {
    type Output = Self;
    fn sub(self, rhs: Self) -> Self { Self::from_vec4(self.lanes() - rhs.lanes()) }
}

impl Mul for Quat {
    type Output = Self;
    fn mul(self, rhs: Self) -> Self { self.mul_quat(rhs) }
}

impl Mul<Vec3> for Quat {
    type Output = Vec3;
    fn mul(self, rhs: Vec3) -> Vec3 { self.mul_vec3(rhs) }
}

impl Mul<f32> for Quat {
    type Output = Self;
    fn mul(self, rhs: f32) -> Self { Self::from_vec4(self.lanes() * rhs) }
}

impl Div<f32> for Quat {
    type Output = Self;
    fn div(self, rhs: f32) -> Self { Self::from_vec4(self.lanes() / rhs) }
}

impl AddAssign for Quat {
    fn add_assign(&mut self, rhs: Self) { *self = *self + rhs; }
}

impl SubAssign for Quat {
    fn sub_assign(&mut self, rhs: Self) { *self = *self - rhs; }
}

impl MulAssign for Quat {
    fn mul_assign(&mut self, rhs: Self) { *self = *self * rhs; }
}

impl MulAssign<f32> for Quat {
    fn mul_assign(&mut self, rhs: f32) { *self = *self * rhs; }
}

impl DivAssign<f32> for Quat {
    fn div_assign(&mut self, rhs: f32) { *self = *self / rhs; }
}
