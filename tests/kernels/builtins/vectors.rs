//! glam's vectors and masks.

use vitric::glam::{
    BVec2, BVec3, BVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4,
};

use super::bounds::Bound::{Bits, Exact};
use super::bounds::*;
use super::inputs::{any_integers, between, halves, small_integers, special};

/// What all numeric vectors have, on inputs that may be special, and on small ones that cannot overflow or round.
macro_rules! numeric {
    ($vector:ident, $scalar:ident, $bound:ident, $any:expr, $small:expr) => {
        agree!(masks, $any, |[a, b]: [$vector; 2]| -> [u32; 10] {
            Bits => [
                a.cmpeq(b).bitmask(), a.cmpne(b).bitmask(), a.cmplt(b).bitmask(), a.cmple(b).bitmask(),
                a.cmpgt(b).bitmask(), a.cmpge(b).bitmask(), a.cmplt(b).any() as u32, a.cmplt(b).all() as u32,
                a.min_position() as u32, a.max_position() as u32,
            ],
        });

        agree!(selections, $any, |[a, b]: [$vector; 2]| -> [$vector; 16] {
            $bound => [
                $vector::ZERO, $vector::ONE, $vector::MIN, $vector::MAX, $vector::X, $vector::Y, $vector::AXES[1],
                $vector::from_array(a.to_array()), a.with_x(b.y), a.with_y(b.x), $vector::select(a.cmplt(b), a, b),
                a.min(b), a.max(b), a.clamp($vector::X, b.max($vector::ONE)),
                $vector::splat(a.min_element()), $vector::splat(a.max_element()),
            ],
        });

        agree!(sums, $small, |[a, b]: [$vector; 2]| -> [$scalar; 5] {
            $bound => [a.element_sum(), a.element_product(), a.dot(b), a.dot_into_vec(b).y, a.length_squared()],
        });
    };
}

macro_rules! float {
    ($module:ident, $vector:ident) => {
        mod $module {
            use super::*;

            numeric!($vector, f32, EQUAL, special(), halves());

            agree!(classes, special(), |[a]: [$vector; 1]| -> [u32; 6] {
                Bits => [
                    a.is_nan() as u32, a.is_finite() as u32, a.is_nan_mask().bitmask(), a.is_finite_mask().bitmask(),
                    a.is_negative_mask().bitmask(), a.is_negative_bitmask(),
                ],
            });

            agree!(closeness, halves(), |[a, b]: [$vector; 2]| -> [u32; 3] {
                Bits => [a.abs_diff_eq(b, 3.0) as u32, a.is_normalized() as u32, a.normalize().is_normalized() as u32],
            });

            agree!(lane_by_lane, special(), |[a, b]: [$vector; 2]| -> [$vector; 26] {
                Exact => [
                    $vector::NEG_ONE, $vector::NEG_X, $vector::NEG_Y, $vector::NAN, $vector::INFINITY,
                    $vector::NEG_INFINITY, a.abs(), a.signum(), a.copysign(b), a.step(b), a.div_euclid(b),
                ],
                EQUAL => [a.floor(), a.ceil(), a.trunc(), a.round(), a.saturate()],
                SQRT => [a.sqrt()],
                EXP => [a.exp(), a.exp2()],
                LN => [a.ln()],
                LOG => [a.log2()],
                POWF => [a.powf(b.x)],
                SIN => [a.sin(), a.cos(), a.sin_cos().0, a.sin_cos().1],
            });

            agree!(lengths, halves(), |[a, b]: [$vector; 2]| -> [$vector; 10] {
                FORMULA => [
                    a.normalize_or(b), a.normalize_or_zero(), (a * 0.0).normalize_or(b), a.normalize_and_length().0,
                    $vector::splat(a.normalize_and_length().1), $vector::splat(a.length()),
                    $vector::splat(a.distance(b)), $vector::splat(a.distance_squared(b)), a.clamp_length_max(3.0),
                    a.move_towards(b, 2.5),
                ],
            });

            agree!(formulas, between(-1.0, 1.0), |[a, b, c]: [$vector; 3]| -> [$vector; 20] {
                EQUAL => [(a * 4.0).fract(), (a * 4.0).fract_gl(), a.rem_euclid(b), a.midpoint(b)],
                DIVISION => [a.recip()],
                FORMULA => [
                    a.mul_add(b, c), a.lerp(b, c.x), a.lerp_monotonic(b, c.x), a.smoothstep(b - 1.5, c + 1.5),
                    a.normalize(), $vector::splat(a.length_recip()), a.clamp_length(0.7, 1.0), a.clamp_length_min(1.0),
                    a.project_onto(b), a.reject_from(b), a.project_onto_normalized(b.normalize()),
                    a.reject_from_normalized(b.normalize()), a.reflect(b.normalize()),
                    a.normalize().refract(b.normalize(), 0.7), $vector::X.refract($vector::Y, c.x + 2.5),
                ],
            });
        }
    };
}

macro_rules! integer {
    ($module:ident, $vector:ident, $scalar:ident, $lowest:literal $(, $more:ident)?) => {
        mod $module {
            use super::*;

            numeric!($vector, $scalar, Bits, any_integers(), small_integers($lowest, 9));
            $($more!($vector);)?

            agree!(saturation, any_integers(), |[a, b]: [$vector; 2]| -> [$vector; 5] {
                Bits => [
                    a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_div(b | $vector::ONE),
                    a.wrapping_div(b | $vector::ONE),
                ],
            });

            agree!(distances, small_integers($lowest, 9), |[a, b]: [$vector; 2]| -> [u32; 2] {
                Bits => [a.manhattan_distance(b), a.chebyshev_distance(b)],
            });
        }
    };
}

macro_rules! signed {
    ($vector:ident) => {
        agree!(signs, small_integers(-9, 9), |[a, b]: [$vector; 2]| -> [$vector; 10] {
            Bits => [
                $vector::NEG_ONE, $vector::NEG_X, $vector::NEG_Y, a.abs(), a.signum(), a.div_euclid(b | $vector::ONE),
                a.rem_euclid(b | $vector::ONE), $vector::splat(a.distance_squared(b)),
                $vector::select(a.is_negative_mask(), a, b), $vector::splat(a.is_negative_bitmask().cast_signed()),
            ],
        });
    };
}

float!(vec2, Vec2);
float!(vec3, Vec3);
float!(vec4, Vec4);
integer!(ivec2, IVec2, i32, -9, signed);
integer!(ivec3, IVec3, i32, -9, signed);
integer!(ivec4, IVec4, i32, -9, signed);
integer!(uvec2, UVec2, u32, 0);
integer!(uvec3, UVec3, u32, 0);
integer!(uvec4, UVec4, u32, 0);

macro_rules! shapes {
    ($name:ident, $two:ident, $three:ident, $four:ident, $inputs:expr) => {
        agree!($name, $inputs, |[a, b]: [$four; 2]| -> [$four; 10] {
            Bits => [
                $four::Z, $four::W, $four::AXES[3], $three::Z.extend(a.w), $three::AXES[2].extend(a.w),
                $two::AXES[0].extend(a.z).extend(a.w), a.with_z(b.x), a.with_w(b.x),
                a.truncate().with_z(b.x).extend(b.y), a.truncate().truncate().extend(b.x).extend(b.y),
            ],
        });
    };
}

shapes!(float_shapes, Vec2, Vec3, Vec4, halves());
shapes!(signed_shapes, IVec2, IVec3, IVec4, any_integers());
shapes!(unsigned_shapes, UVec2, UVec3, UVec4, any_integers());

agree!(casts_of_floats, special(), |[a]: [Vec4; 1]| -> [UVec4; 6] {
    Bits => [
        a.as_uvec4(), a.as_ivec4().as_uvec4(), a.truncate().as_uvec3().extend(0),
        a.truncate().as_ivec3().as_uvec3().extend(0), a.truncate().truncate().as_uvec2().extend(0).extend(0),
        a.truncate().truncate().as_ivec2().as_uvec2().extend(0).extend(0),
    ],
});

agree!(casts_of_integers, any_integers(), |[a]: [UVec4; 1]| -> [Vec4; 6] {
    Bits => [
        a.as_vec4(), a.as_ivec4().as_vec4(), a.truncate().as_vec3().extend(0.0),
        a.truncate().as_ivec3().as_vec3().extend(0.0), a.truncate().truncate().as_vec2().extend(0.0).extend(0.0),
        a.truncate().truncate().as_ivec2().as_vec2().extend(0.0).extend(0.0),
    ],
});

agree!(integer_geometry, small_integers(-9, 9), |[a, b]: [IVec3; 2]| -> [IVec3; 6] {
    Bits => [
        IVec3::NEG_Z, IVec4::NEG_Z.truncate() * IVec4::NEG_W.w, a.cross(b),
        UVec3::X.cross(UVec3::Y * a.x.unsigned_abs()).as_ivec3(),
        a.truncate().perp().extend(a.truncate().perp_dot(b.truncate())), a.truncate().rotate(b.truncate()).extend(0),
    ],
});

/// Nearly parallel vectors magnify the rounding of the cosine from which glam takes their angle.
fn is_clear_angle(cosine: f32) -> bool {
    cosine.abs() < 0.9
}

fn plane_pairs() -> impl Iterator<Item = [Vec2; 2]> {
    between(-1.0, 1.0)
        .into_iter()
        .filter(|[a, b]: &[Vec2; 2]| is_clear_angle(a.normalize().dot(b.normalize())))
}

fn space_pairs() -> impl Iterator<Item = [Vec3; 2]> {
    between(-1.0, 1.0)
        .into_iter()
        .filter(|[a, b]: &[Vec3; 2]| is_clear_angle(a.normalize().dot(b.normalize())))
}

agree!(plane_geometry, plane_pairs(), |[a, b]: [Vec2; 2]| -> [Vec2; 6] {
    Exact => [a.perp()],
    SIN => [Vec2::from_angle(a.x * 8.0)],
    ATAN => [Vec2::splat(a.to_angle())],
    FORMULA => [a.rotate(b), a.rotate_angle(b.x * 8.0), Vec2::new(a.perp_dot(b), a.angle_to(b))],
});

agree!(space_geometry, space_pairs(), |[a, b]: [Vec3; 2]| -> [Vec3; 14] {
    Exact => [Vec3::NEG_Z, Vec4::NEG_Z.truncate(), Vec3::splat(Vec4::NEG_W.w), a.any_orthogonal_vector()],
    FORMULA => [
        a.cross(b), a.rotate_x(b.x * 8.0), a.rotate_y(b.x * 8.0), a.rotate_z(b.x * 8.0),
        Vec3::splat(a.angle_between(b)), Vec3::splat(a.angle_to(b, a.cross(b).normalize())),
        a.normalize().any_orthonormal_vector(), a.normalize().any_orthonormal_pair().0,
        a.extend(b.x).project(), Vec3::from_homogeneous(a.to_homogeneous() * b.x),
    ],
});

agree!(mask_lanes, small_integers(0, 11), |[a, b, lane]: [u32; 3]| -> [u32; 12] {
    Bits => [
        BVec2::TRUE.bitmask(), BVec3::TRUE.bitmask(), BVec4::TRUE.bitmask(),
        BVec2::FALSE.bitmask(), BVec3::FALSE.bitmask(), BVec4::FALSE.bitmask(),
        BVec2::from_array([a > 5, b > 5]).test(lane as usize % 2) as u32,
        BVec3::from_array([a > 5, b > 5, a > b]).test(lane as usize % 3) as u32,
        BVec4::from_array([a > 5, b > 5, a > b, a < b]).test(lane as usize % 4) as u32,
        { let mut mask = BVec2::splat(a > 5); mask.set(lane as usize % 2, b > 5); mask.bitmask() },
        { let mut mask = BVec3::splat(a > 5); mask.set(lane as usize % 3, b > 5); mask.bitmask() },
        { let mut mask = BVec4::splat(a > 5); mask.set(lane as usize % 4, b > 5); mask.bitmask() },
    ],
});
