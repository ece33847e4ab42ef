//! Literals get the types that rustc gives them. The values are chosen so that another type gives another answer.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::glam::{IVec2, Mat2, UVec2, Vec2};
use vitric::{device, kernel};

use crate::compare::{assert_returns, assert_writes};

const TOP: u32 = 1 << 31;

#[test]
fn a_later_use_decides_the_type_of_an_integer() {
    #[kernel]
    fn spread(a: &[u32], o: &mut [[u32; 3]]) {
        for i in 0..a.len() {
            let (unsigned, signed) = (1 << 31, 1 << 31);
            let (logical, arithmetic) = (unsigned >> a[i], signed >> a[i]);
            let limit = 3_000_000_000;
            let above_one = limit > 1;
            o[i] = [
                logical,
                arithmetic as u32,
                (above_one && a[i] < limit) as u32,
            ];
        }
    }
    assert_writes(spread, &[31, 28], &[[1, u32::MAX, 1], [8, 0xffff_fff8, 1]]);
}

#[test]
fn a_type_travels_back_through_arrays_tuples_branches_and_loops() {
    #[kernel]
    fn halve(a: &[u32], o: &mut [[u32; 4]]) {
        for i in 0..a.len() {
            let table = [!0; 2];
            let pair = (!0, !0);
            let picked = if a[i] > 0 { !0 } else { !1 };
            let mut tries = 0;
            let found = loop {
                tries += 1;
                if tries > a[i] {
                    break !0 - 4;
                }
            };
            let halves = [table[i] / 2, pair.0 / 2, picked / 4, found / 2];
            o[i] = halves;
            o[i][1] += (pair.1 / 2) as u32;
        }
    }
    let right = [TOP - 1, TOP - 1, TOP / 2 - 1, TOP - 3];
    assert_writes(halve, &[0, 3], &[right, right]);
}

#[test]
fn parameters_fields_and_results_decide_types() {
    #[device]
    struct Sample {
        mask: u32,
        weight: f32,
    }
    #[device]
    fn all_ones() -> u32 {
        let ones = !0;
        ones >> 1
    }
    #[device]
    fn weigh(sample: Sample, by: f32, offset: u32) -> f32 {
        sample.weight * by + (sample.mask + offset) as f32
    }
    #[kernel]
    fn decide(a: &[f32]) -> (f32, u32, u32) {
        let (mask, weight, by, offset, last) = (!0 >> 30, 0.5, 4.0, !0 >> 28, !0 >> 4);
        (
            weigh(Sample { mask, weight }, by, offset) + a[0],
            all_ones(),
            last,
        )
    }
    assert_returns(decide, &[(&[100.0], (120.0, TOP - 1, 0x0fff_ffff))]);
}

#[test]
fn the_body_of_a_loop_decides_the_type_of_its_range() {
    #[kernel]
    fn ranges(a: &[u32], o: &mut [[u32; 3]]) {
        for i in 0..2 {
            let (mut indexed, mut unsigned, mut below) = (0, 0, 0);
            for j in 0..3 {
                indexed += a[j];
            }
            for j in 0..3 {
                unsigned ^= !j >> 30;
            }
            for j in 0..3 {
                if j - 2 < 0 {
                    below += 1;
                }
            }
            o[i] = [indexed, unsigned, below];
        }
    }
    assert_writes(ranges, &[1, 20, 300], &[[321, 3, 2]; 2]);
}

#[test]
fn an_integer_that_nothing_decides_is_i32() {
    #[kernel]
    fn fall_back(a: &[u32], o: &mut [[f32; 4]]) {
        for i in 0..a.len() {
            let mut n = 0;
            for _ in 0..a[i] {
                n -= 3;
            }
            o[i] = [
                n as f32,
                (n / 2) as f32,
                (n >> 1) as f32,
                ((1 << 31) >> a[i]) as f32,
            ];
        }
    }
    assert_writes(
        fall_back,
        &[1, 31],
        &[
            [-3.0, -1.0, -2.0, -1_073_741_824.0],
            [-93.0, -46.0, -47.0, -1.0],
        ],
    );
}

#[test]
#[allow(clippy::unnecessary_cast, reason = "casts of literals are under test")]
fn a_cast_types_a_bare_literal_but_not_an_expression() {
    #[kernel]
    fn casts(a: &[u32]) -> ([u32; 7], [f32; 5]) {
        let ints = [
            4_000_000_000 as u32 / a[0],
            !0 as u32 >> a[0],
            (1 << 31 >> a[0]) as u32,
            (-7 / 2) as u32,
            -1i32 as u32,
            2.9f32 as u32 + true as u32,
            -2.9f32 as u32,
        ];
        let by: f32 = a[0] as _;
        (
            ints,
            [
                (7 / 2) as f32,
                7 as f32 / by,
                16_777_217 as f32,
                0.1 as f32,
                -1 as f32 * by,
            ],
        )
    }
    let ints = [
        2_000_000_000,
        0x3fff_ffff,
        0xe000_0000,
        u32::MAX - 2,
        u32::MAX,
        3,
        0,
    ];
    assert_returns(
        casts,
        &[(&[2], (ints, [3.0, 3.5, 16_777_216.0, 0.1, -2.0]))],
    );
}

#[test]
fn a_shift_has_the_type_of_its_left_side() {
    #[kernel]
    fn shifts(a: &[i32], o: &mut [[u32; 5]]) {
        for i in 0..a.len() {
            let (signed, unsigned) = (a[i], a[i] as u32);
            let mask = (1 << signed) - 1;
            let by = 1;
            let mut bits = TOP;
            bits >>= signed;
            bits <<= i;
            o[i] = [
                mask,
                (-64 >> unsigned) as u32,
                TOP >> i,
                bits,
                (a[by] << by) as u32,
            ];
        }
    }
    let right = [
        [15, -4i32 as u32, TOP, 1 << 27, 60],
        [(1 << 30) - 1, u32::MAX, TOP / 2, 4, 60],
    ];
    assert_writes(shifts, &[4, 30], &right);
}

#[test]
fn a_float_beside_a_vector_or_a_matrix_is_f32() {
    #[kernel]
    fn scale(a: &[Vec2], o: &mut [[Vec2; 4]]) {
        for i in 0..a.len() {
            let (left, right, gain, shift) = (2.0, 0.5, 3.0, 1.0);
            let mut moved = a[i];
            moved += shift;
            o[i] = [
                left * a[i] * right,
                10.0 - 2.0 * 0.25 * a[i],
                gain * Mat2::IDENTITY * a[i],
                moved,
            ];
        }
    }
    let v = Vec2::new;
    assert_writes(
        scale,
        &[v(2.0, 4.0)],
        &[[v(2.0, 4.0), v(9.0, 8.0), v(6.0, 12.0), v(3.0, 5.0)]],
    );
}

#[test]
fn an_integer_beside_a_vector_has_the_type_of_its_components() {
    #[kernel]
    fn scale(a: &[UVec2]) -> (UVec2, IVec2, UVec2) {
        let (large, small, ones) = (4_000_000_000, -3, !0);
        let half = ones / 2;
        (
            large / a[0],
            small * a[0].as_ivec2() + 1,
            UVec2::new(half, 0),
        )
    }
    let right = (
        UVec2::new(2_000_000_000, 800_000_000),
        IVec2::new(-5, -14),
        UVec2::new(TOP - 1, 0),
    );
    assert_returns(scale, &[(&[UVec2::new(2, 5)], right)]);
}

#[test]
#[allow(
    clippy::needless_late_init,
    reason = "the late assignment is under test"
)]
fn a_later_use_decides_that_a_float_is_f32() {
    #[kernel]
    fn blend(a: &[f32], o: &mut [f32]) {
        let weights = [0.25, 0.5, 0.25];
        let gain;
        gain = -(1.5 + 0.5);
        for i in 0..o.len() {
            let mut sum = 0.0;
            for j in 0..3 {
                sum += weights[j] * a[i + j];
            }
            o[i] = gain * sum;
        }
    }
    assert_writes(blend, &[4.0, 8.0, 16.0, 0.0], &[-18.0, -20.0]);
}

#[test]
#[allow(clippy::zero_prefixed_literal, reason = "GLSL would read it as octal")]
#[allow(
    clippy::excessive_precision,
    reason = "rounding to f64 first would give another f32"
)]
fn every_spelling_of_a_literal_has_its_value() {
    #[kernel]
    fn literals(ints: &[u32]) -> ([u32; 7], [f32; 7]) {
        (
            [
                0b1010_1010,
                0o17,
                0xFFFF_FFFF,
                0x1f32,
                0x1e3,
                010,
                1_000_u32 + ints[0],
            ],
            [
                1.,
                1e3,
                25E-2,
                7f32,
                1_0.5_f32,
                1e-30,
                1.000_000_059_604_644_775_390_626,
            ],
        )
    }
    let right = (
        [170, 15, u32::MAX, 7986, 483, 10, 1001],
        [1.0, 1000.0, 0.25, 7.0, 10.5, 1e-30, 1.0000001],
    );
    assert_returns(literals, &[(&[1], right)]);
}
