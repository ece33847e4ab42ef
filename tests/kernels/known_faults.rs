//! Faults that kernel compilers have shipped, and expressions whose obvious GLSL is not what Rust computes.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::glam::Vec3;
use vitric::{Error, device, kernel};

use crate::compare::{assert_returns, assert_same, assert_updates, assert_writes};
use crate::harness::each_backend;

#[test]
fn a_short_circuit_guards_an_index() {
    #[kernel]
    fn run_starts(a: &[i32], o: &mut [u32]) {
        for i in 0..a.len() {
            o[i] = (i == 0 || a[i - 1] != a[i]) as u32;
        }
    }
    assert_writes(run_starts, &[4, 4, 9], &[1, 0, 1]);
}

#[test]
fn the_index_of_a_compound_assignment_is_evaluated_once() {
    #[kernel]
    fn triple_next(o: &mut [i32]) {
        let mut n = 0;
        o[{
            n += 1;
            n
        }] *= 3;
        o[0] = n as i32;
    }
    assert_updates(triple_next, &[2, 2, 2], &[1, 6, 2]);
}

#[test]
#[allow(clippy::let_and_return, reason = "the inner binding is under test")]
fn a_shadowing_binding_reads_the_one_it_hides() {
    #[kernel]
    fn shadow(a: &[i32], o: &mut [f32]) {
        for i in 0..a.len() {
            let x = a[i];
            let x = x as f32 * 1.5;
            let y = {
                let x = x + 1.0;
                x
            };
            o[i] = x + y;
        }
    }
    assert_writes(shadow, &[1, 2], &[4.0, 7.0]);
}

#[test]
#[allow(
    non_snake_case,
    clippy::just_underscores_and_digits,
    reason = "GLSL reserves these spellings"
)]
fn variables_may_have_names_that_glsl_reserves() {
    #[kernel]
    fn names(a: &[i32], buffer: &mut [[i32; 3]]) {
        for int in 0..a.len() {
            let input = a[int];
            let (packed, sample, main, gl_x) = (input + 1, input + 2, input + 3, input + 4);
            let (a__b, a_b, é, è, a_len) = (input + 5, input + 6, input + 7, input + 8, input + 9);
            let (r#in, __, max, GL_ES, uint) =
                (input * 2, input * 3, input * 4, input * 5, input * 6);
            buffer[int] = [
                packed + sample + main + gl_x,
                a__b * a_b + é * è + a_len + a.len() as i32,
                r#in + __ + max.max(GL_ES) + (uint as u32 / 2) as i32,
            ];
        }
    }
    assert_writes(names, &[1, 10], &[[14, 126, 13], [50, 567, 130]]);
}

#[test]
fn functions_structs_and_fields_may_have_names_that_glsl_reserves() {
    #[device(pod)]
    struct Texture {
        out: f32,
        length: f32,
        r#in: f32,
    }
    #[device]
    fn floor(float: f32) -> f32 {
        float.floor() + 100.0
    }
    #[device]
    fn main(uniform: Texture) -> f32 {
        floor(uniform.out) + uniform.length * uniform.r#in
    }
    #[kernel]
    fn filter(input: &[Texture], output: &mut [f32]) {
        for i in 0..input.len() {
            output[i] = main(input[i]);
        }
    }
    assert_writes(
        filter,
        &[Texture {
            out: 1.5,
            length: 2.0,
            r#in: 3.0,
        }],
        &[107.0],
    );
}

#[test]
fn an_integer_remainder_has_the_sign_of_the_dividend() {
    #[kernel]
    fn remainders(a: &[i32], o: &mut [[i32; 3]]) {
        for i in 0..a.len() {
            o[i] = [a[i] % 3, a[i].rem_euclid(3), a[i] % 2];
        }
    }
    assert_writes(
        remainders,
        &[-7, 7, -6],
        &[[-1, 2, -1], [1, 1, 1], [0, 0, 0]],
    );
}

#[test]
fn a_float_remainder_has_the_sign_of_the_dividend() {
    #[kernel]
    fn remainders(a: &[f32], o: &mut [[f32; 2]]) {
        for i in 0..a.len() {
            o[i] = [a[i] % 6.0, a[i] % -6.0];
        }
    }
    assert_writes(remainders, &[-7.5, 7.5], &[[-1.5, -1.5], [1.5, 1.5]]);
}

#[test]
fn casts_from_floats_saturate_and_turn_nan_into_zero() {
    #[kernel]
    fn cast(a: &[f32], signed: &mut [i32], unsigned: &mut [u32]) {
        for i in 0..a.len() {
            signed[i] = a[i] as i32;
            unsigned[i] = a[i] as u32;
        }
    }
    each_backend(|gpu| {
        let a = gpu.upload(&[
            3e9,
            -2.0,
            f32::NAN,
            -3e9,
            2_147_483_648.0,
            4_294_967_296.0,
            f32::INFINITY,
            -0.9,
        ])?;
        let (mut signed, mut unsigned) = (gpu.upload(&[7; 8])?, gpu.upload(&[7; 8])?);
        cast(gpu, &a, &mut signed, &mut unsigned)?;
        assert_eq!(
            signed.to_vec()?,
            [i32::MAX, -2, 0, i32::MIN, i32::MAX, i32::MAX, i32::MAX, 0]
        );
        assert_eq!(
            unsigned.to_vec()?,
            [3_000_000_000, 0, 0, 0, 1 << 31, u32::MAX, u32::MAX, 0]
        );
        Ok(())
    });
}

#[test]
fn a_store_before_continue_is_kept() {
    #[kernel]
    fn alternate(o: &mut [u32]) {
        for i in 0..o.len() {
            o[i] = 5;
            if i % 2 == 1 {
                continue;
            }
            o[i] = 8;
        }
    }
    assert_updates(alternate, &[0; 4], &[8, 5, 8, 5]);
}

#[test]
fn nested_ranges_that_end_before_they_start_are_empty() {
    #[kernel]
    fn count(lo: i32, hi: i32, bounds: &[i32]) -> (u32, u32) {
        let (mut n, mut m) = (0, 0);
        for _ in lo..hi {
            for _ in lo..hi {
                n += 1;
            }
        }
        let (lo, hi) = (bounds[0], bounds[1]);
        for _ in lo..hi {
            for _ in lo..hi {
                m += 1;
            }
        }
        (n, m)
    }
    each_backend(|gpu| {
        for (lo, hi, right) in [
            (5, 2, 0),
            (2, 2, 0),
            (2, 5, 9),
            (-2, 2, 16),
            (i32::MAX, i32::MIN, 0),
        ] {
            let bounds = gpu.upload(&[lo, hi])?;
            assert_eq!(count(gpu, lo, hi, &bounds)?, (right, right), "{lo}..{hi}");
        }
        Ok(())
    });
}

#[test]
fn a_sum_over_an_empty_buffer_is_its_first_value() {
    #[kernel]
    fn sum(a: &[f32]) -> f32 {
        let mut s = 1.5;
        for i in 0..a.len() {
            s += a[i];
        }
        s
    }
    assert_returns(sum, &[(&[], 1.5), (&[2.0], 3.5), (&[], 1.5)]);
}

#[test]
fn a_loop_may_need_more_than_65535_groups() {
    #[kernel]
    fn number(o: &mut [u32]) {
        for i in 0..o.len() {
            o[i] = i as u32;
        }
    }
    let right: Vec<u32> = (0..=1 << 24).collect();
    assert_updates(number, &vec![u32::MAX; right.len()], &right);
}

#[test]
fn three_float_fields_are_not_padded() {
    #[device(pod)]
    #[derive(Debug)]
    struct Body {
        at: Vec3,
        speed: Vec3,
        mass: f32,
    }
    #[kernel]
    fn advance(bodies: &mut [Body]) {
        for i in 0..bodies.len() {
            let body = bodies[i];
            bodies[i] = Body {
                at: body.at + body.speed,
                speed: body.speed * body.mass,
                mass: body.at.z,
            };
        }
    }
    assert_eq!(size_of::<Body>(), 28);
    let body = |x: f32| Body {
        at: Vec3::new(x, x + 1.0, x + 2.0),
        speed: Vec3::new(1.0, 2.0, x),
        mass: 2.0,
    };
    let moved = |x: f32| Body {
        at: Vec3::new(x + 1.0, x + 3.0, x + x + 2.0),
        speed: Vec3::new(2.0, 4.0, x + x),
        mass: x + 2.0,
    };
    assert_updates(
        advance,
        &[10.0, 20.0, 30.0].map(body),
        &[10.0, 20.0, 30.0].map(moved),
    );
}

#[test]
fn a_loop_sees_all_that_the_loop_before_it_wrote() {
    #[kernel]
    fn fill_then_reverse(t: &mut [u32], o: &mut [u32]) {
        let n = t.len();
        for i in 0..n {
            t[i] = i as u32 + 1;
        }
        for i in 0..n {
            o[i] = t[n - 1 - i];
        }
    }
    let right: Vec<u32> = (1..=1 << 20).rev().collect();
    each_backend(|gpu| {
        let (mut t, mut o) = (gpu.zeros(right.len())?, gpu.zeros(right.len())?);
        fill_then_reverse(gpu, &mut t, &mut o)?;
        assert_same(&o.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn literals_keep_their_bits() {
    #[kernel]
    fn literals(floats: &mut [f32], ints: &mut [i32]) {
        floats[0] = f32::MAX;
        floats[1] = 1.0000001;
        floats[2] = -0.0;
        floats[3] = f32::INFINITY;
        floats[4] = f32::NEG_INFINITY;
        floats[5] = f32::MIN_POSITIVE;
        floats[6] = f32::NAN;
        ints[0] = i32::MIN;
        ints[1] = -2147483648;
        ints[2] = i32::MAX;
    }
    each_backend(|gpu| {
        let (mut floats, mut ints) = (gpu.zeros(7)?, gpu.zeros(3)?);
        literals(gpu, &mut floats, &mut ints)?;
        let bits = [
            0x7f7f_ffff,
            0x3f80_0001,
            0x8000_0000,
            0x7f80_0000,
            0xff80_0000,
            0x0080_0000,
            0x7fc0_0000,
        ];
        assert_same(&floats.to_vec()?, &bits.map(f32::from_bits));
        assert_eq!(ints.to_vec()?, [i32::MIN, i32::MIN, i32::MAX]);
        Ok(())
    });
}

#[test]
fn a_float_atomic_ends_when_it_meets_nan() {
    #[kernel]
    fn scatter(k: &[u32], a: &[f32], o: &mut [f32]) {
        for i in 0..a.len() {
            o[k[i] as usize] += a[i];
        }
    }
    each_backend(|gpu| {
        let (k, a, mut o) = (
            gpu.upload(&[0, 0, 0, 1])?,
            gpu.upload(&[1.0, f32::NAN, 2.0, 3.0])?,
            gpu.zeros(2)?,
        );
        scatter(gpu, &k, &a, &mut o)?;
        assert_same(&o.to_vec()?, &[f32::NAN, 3.0]);
        Ok(())
    });
}

#[test]
fn a_maximum_of_negative_numbers_is_not_zero() {
    #[kernel]
    fn largest(a: &[f32]) -> f32 {
        let mut m = -100.0f32;
        for i in 0..a.len() {
            m = m.max(a[i]);
        }
        m
    }
    assert_returns(largest, &[(&[-9.0, -4.0, -6.0], -4.0), (&[-200.0], -100.0)]);
}

#[test]
#[allow(clippy::assign_op_pattern, reason = "the spelling is under test")]
fn a_sum_written_out_is_a_reduction() {
    #[kernel]
    fn gauss() -> i32 {
        let mut s = 0;
        for i in 0..100 {
            s = s + i;
        }
        s
    }
    each_backend(|gpu| {
        assert_eq!(gauss(gpu)?, 4950);
        Ok(())
    });
}

#[test]
#[allow(clippy::too_many_arguments, reason = "their number is under test")]
fn one_loop_may_read_nine_buffers() {
    #[kernel]
    fn sum(
        a: &[u32],
        b: &[u32],
        c: &[u32],
        d: &[u32],
        e: &[u32],
        f: &[u32],
        g: &[u32],
        h: &[u32],
        k: &[u32],
    ) -> u32 {
        let mut s = 0;
        for i in 0..a.len() {
            s += a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] + k[i];
        }
        s
    }
    each_backend(|gpu| {
        let x = (0..9)
            .map(|power| gpu.upload(&[1, 2].map(|n| n * 10u32.pow(power))))
            .collect::<Result<Vec<_>, _>>()?;
        assert_eq!(
            sum(
                gpu, &x[0], &x[1], &x[2], &x[3], &x[4], &x[5], &x[6], &x[7], &x[8]
            )?,
            333_333_333
        );
        Ok(())
    });
}

#[test]
fn an_integer_division_by_zero_panics() {
    #[kernel]
    fn divide(a: &[i32]) -> i32 {
        a[0] / a[1]
    }
    each_backend(|gpu| {
        let a = gpu.upload(&[2, 0])?;
        let result = divide(gpu, &a);
        let panicked = matches!(&result, Err(Error::Panic { message, .. }) if message == "attempt to divide by zero");
        assert!(panicked, "{result:?}");
        Ok(())
    });
}

#[test]
fn powi_round_atan2_and_signum_are_rusts() {
    #[kernel]
    fn functions(a: &[f32], o: &mut [f32]) {
        o[0] = a[0].powi(2);
        o[1] = a[1].round();
        o[2] = (-a[1]).round();
        o[3] = a[2].atan2(a[3]);
        o[4] = a[2].signum();
        o[5] = a[4].signum();
    }
    assert_writes(
        functions,
        &[-2.0, 2.5, 0.0, 0.0, -0.0],
        &[4.0, 3.0, -3.0, 0.0, 1.0, -1.0],
    );
}

#[test]
fn wide_products_of_constants_are_exact() {
    #[kernel]
    fn fixed(a: &[u32], o: &mut [[u32; 2]]) {
        for i in 0..a.len() {
            o[i] = [
                0x8000_0000u32.saturating_mul(0x9e37_79b9),
                (1e4f32.sin() * -1e5) as u32,
            ];
        }
    }
    assert_writes(fixed, &[0], &[[u32::MAX, 30_561]]);
}

#[test]
fn a_chosen_zero_keeps_its_sign() {
    use vitric::glam::Vec3;
    #[kernel]
    fn choose(a: &[f32], o: &mut [[f32; 6]]) {
        for i in 0..a.len() {
            let zero = if a[i] < 1.0 { 0.0f32 } else { -1.0 };
            let mut negative_zero = -0.0f32;
            if a[i] > 1.0 {
                negative_zero = 1.0;
            }
            let clamped = Vec3::ZERO.clamp(Vec3::NEG_ONE, Vec3::splat(8.0));
            o[i] = [
                zero,
                (zero < 8.0) as u32 as f32,
                zero.signum(),
                negative_zero,
                negative_zero.signum(),
                clamped.x,
            ];
        }
    }
    assert_writes(
        choose,
        &[0.0, 2.0],
        &[
            [0.0, 1.0, 1.0, -0.0, -1.0, 0.0],
            [-1.0, 1.0, -1.0, 1.0, 1.0, 0.0],
        ],
    );
}

#[kernel(precise)]
fn unfused(a: &[f32], out: &mut [f32]) {
    for (a, out) in a.chunks_exact(4).zip(out.chunks_exact_mut(4)) {
        let turn = vitric::glam::Mat2::from_cols_array(&[a[2], 0.0, -1.0, 0.0]);
        out[0] = (a[0] + a[1]) - a[1];
        out[1] = a[2] * a[2] - a[3];
        out[2] = (turn * vitric::glam::Vec2::new(a[2], a[3])).x;
        let (mut sum, mut lost) = (a[1], 0.0);
        for _ in 0..1000 {
            let term = a[0] - lost;
            let next = sum + term;
            (sum, lost) = (next, (next - sum) - term);
        }
        out[3] = sum;
    }
}

#[test]
fn precise_forbids_regrouping_and_fusing() {
    let near_one = 1.0 + 1.0 / 4096.0;
    assert_writes(
        unfused,
        &[2.5, 3e9, near_one, near_one * near_one],
        &[0.0, 0.0, 0.0, 3_000_002_560.0],
    );
}

#[test]
fn a_value_beside_its_negation_keeps_its_bits() {
    #[kernel]
    fn differences(a: &[Vec3], o: &mut [Vec3]) {
        for i in 0..a.len() {
            let (v, sign) = (a[i], a[i].z.signum());
            let (x, y) = (v.x.to_bits(), v.y.to_bits());
            o[3 * i] = Vec3::new(v.x - v.y, v.y - v.x, 0.0);
            o[3 * i + 1] = Vec3::new(sign * v.x * v.x, sign * v.y, -sign * v.x);
            o[3 * i + 2] = Vec3::new(
                f32::from_bits(x.wrapping_sub(y)),
                f32::from_bits(y.wrapping_sub(x)),
                0.0,
            );
        }
    }
    let [up, down] = [0x0100_0000, 0xff00_0000].map(f32::from_bits);
    let right = [
        Vec3::new(1.5, -1.5, 0.0),
        Vec3::new(4.0, 0.5, -2.0),
        Vec3::new(up, down, 0.0),
    ];
    assert_writes(differences, &[Vec3::new(2.0, 0.5, 3.0)], &right);

    #[kernel]
    fn as_words(a: &[Vec3], o: &mut [[u32; 2]]) {
        for i in 0..a.len() {
            o[i] = [(a[i].x - a[i].y).to_bits(), (a[i].y - a[i].x).to_bits()];
        }
    }
    assert_writes(
        as_words,
        &[Vec3::new(2.0, 0.5, 3.0)],
        &[[1.5, -1.5].map(f32::to_bits)],
    );
}
