//! An update of a variable outside a parallel loop is a reduction, however it is spelled.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]
#![allow(clippy::assign_op_pattern, reason = "each spelling is under test")]

use vitric::glam::{IVec2, Mat2, UVec3, Vec2, Vec3, vec2, vec3};
use vitric::{Error, device, kernel};

use crate::compare::{LENGTHS, assert_returns};
use crate::harness::{Random, each_backend, each_gl_backend};

/// `values`, far apart among enough copies of `filler` to occupy several groups.
fn spread<T: Copy>(values: &[T], filler: T) -> Vec<T> {
    values
        .iter()
        .flat_map(|&value| [filler; 700].into_iter().chain([value]))
        .collect()
}

#[test]
fn a_sum_counts_each_element_once_at_every_length() {
    #[kernel]
    fn checksum(a: &[u32]) -> (u32, usize) {
        let (mut sum, mut count) = (7u32, 0);
        for i in 0..a.len() {
            sum = sum.wrapping_add(a[i]);
            count += 1;
        }
        (sum, count)
    }
    each_backend(|gpu| {
        let mut random = Random(1);
        for len in LENGTHS {
            let input: Vec<u32> = (0..len).map(|_| random.bits()).collect();
            let a = gpu.upload(&input)?;
            assert_eq!(checksum(gpu, &a)?, (checksum::cpu(&input).0, len));
        }
        Ok(())
    });
}

#[test]
fn sums_and_differences_in_every_spelling() {
    #[kernel]
    fn sums(a: &[i32]) -> [i32; 7] {
        let (mut s, mut t, mut u, mut v, mut w, mut x, mut y) = (1, 2, 3, 4, 5, 6, 7);
        for i in 0..a.len() {
            s += a[i];
            t = t + a[i];
            u = a[i] + u;
            v -= a[i];
            w = w - a[i];
            x += 3 * a[i];
            x -= a[i];
            y = y + a[i] + 2 * a[i];
        }
        [s, t, u, v, w, x, y]
    }
    assert_returns(
        sums,
        &[
            (
                &spread(&[100, -30, 30], 0),
                [101, 102, 103, -96, -95, 206, 307],
            ),
            (&[], [1, 2, 3, 4, 5, 6, 7]),
        ],
    );
}

#[test]
fn products_start_from_their_first_value() {
    #[kernel]
    fn products(a: &[i32]) -> (i32, f32, u32) {
        let (mut int, mut float, mut wrapped) = (2, 0.5, 1u32 << 30);
        for i in 0..a.len() {
            int *= a[i];
            float = a[i] as f32 * float;
            wrapped = wrapped.wrapping_mul(a[i] as u32);
        }
        (int, float, wrapped)
    }
    assert_returns(
        products,
        &[
            (&spread(&[3, -5, 7], 1), (-210, -52.5, 3 << 30)),
            (&[], (2, 0.5, 1 << 30)),
        ],
    );
}

#[test]
fn integer_extremes_respect_signedness() {
    #[kernel]
    fn extremes(a: &[i32]) -> (i32, i32, u32, u32) {
        let (mut low, mut high, mut unsigned_low, mut unsigned_high) =
            (i32::MAX, i32::MIN, u32::MAX, 0);
        for i in 0..a.len() {
            low = low.min(a[i]);
            high = a[i].max(high);
            unsigned_low = u32::min(unsigned_low, a[i] as u32);
            unsigned_high = u32::max(a[i] as u32, unsigned_high);
        }
        (low, high, unsigned_low, unsigned_high)
    }
    assert_returns(
        extremes,
        &[
            (&spread(&[-2, 9, -5], 4), (-5, 9, 4, u32::MAX - 1)),
            (&[-3], (-3, -3, u32::MAX - 2, u32::MAX - 2)),
            (&[], (i32::MAX, i32::MIN, u32::MAX, 0)),
        ],
    );
}

#[test]
fn float_extremes_pass_over_nan_and_reach_infinity() {
    #[kernel]
    fn extremes(a: &[f32]) -> (f32, f32) {
        let (mut low, mut high) = (a[0], a[0]);
        for i in 1..a.len() {
            low = low.min(a[i]);
            high = f32::max(high, a[i]);
        }
        (low, high)
    }
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    assert_returns(
        extremes,
        &[
            (&spread(&[3.0, -1.0, 2.0], nan), (-1.0, 3.0)),
            (&[infinity; 3], (infinity, infinity)),
            (&[-infinity; 3], (-infinity, -infinity)),
            (&[nan; 3], (nan, nan)),
            (&[nan], (nan, nan)),
        ],
    );
}

#[test]
fn bits_and_bools_reduce() {
    #[kernel]
    fn bits(a: &[u32]) -> ([u32; 3], [bool; 5]) {
        let (mut and, mut or, mut xor) = (!1, 1, 2);
        let (mut all, mut any, mut parity, mut every, mut some) = (true, false, false, true, false);
        for i in 0..a.len() {
            let x = a[i];
            and &= x;
            or = or | x;
            xor = x ^ xor;
            all &= x > 0x30;
            any |= x == 0x1c;
            parity ^= x == 0x1c;
            every = every && x > 0;
            some = some || x > 0xff;
        }
        ([and, or, xor], [all, any, parity, every, some])
    }
    assert_returns(
        bits,
        &[
            (
                &spread(&[0x1c, 0xf0], 0x3c),
                ([0x10, 0xfd, 0xee], [false, true, true, true, false]),
            ),
            (
                &[0, 0x100],
                ([0, 0x101, 0x102], [false, false, false, false, true]),
            ),
            (&[], ([!1, 1, 2], [true, false, false, true, false])),
        ],
    );
}

#[test]
fn vectors_reduce_by_component() {
    #[kernel]
    fn summarise(a: &[Vec3]) -> (Vec3, Vec3, Vec3, IVec2, UVec3) {
        let (mut sum, mut low, mut high) = (Vec3::X, Vec3::INFINITY, Vec3::NEG_INFINITY);
        let (mut mixed, mut counts) = (IVec2::ONE, UVec3::ZERO);
        for i in 0..a.len() {
            sum += a[i];
            low = low.min(a[i]);
            high = high.max(a[i]);
            mixed.x += a[i].x as i32;
            mixed.y = mixed.y.max(a[i].y as i32);
            counts += 1;
        }
        (sum, low, high, mixed, counts)
    }
    let input = spread(&[vec3(1.0, 5.0, -3.0), vec3(2.0, -4.0, -6.0)], Vec3::NEG_Z);
    let (low, high) = (vec3(0.0, -4.0, -6.0), vec3(2.0, 5.0, -1.0));
    assert_returns(
        summarise,
        &[(
            &input,
            (
                vec3(4.0, 1.0, -1409.0),
                low,
                high,
                IVec2::new(4, 5),
                UVec3::splat(1402),
            ),
        )],
    );
}

#[test]
fn matrices_add_up() {
    #[kernel]
    fn moments(a: &[Vec2]) -> Mat2 {
        let mut sum = Mat2::IDENTITY;
        for i in 0..a.len() {
            sum += Mat2::from_cols(a[i], a[i] * a[i].y);
        }
        sum
    }
    let input = spread(&[vec2(1.0, 2.0), vec2(3.0, 4.0)], Vec2::ZERO);
    assert_returns(
        moments,
        &[(&input, Mat2::from_cols(vec2(5.0, 6.0), vec2(14.0, 21.0)))],
    );
}

#[device]
#[derive(Debug)]
struct Summary {
    threshold: f32,
    count: usize,
    sum: f32,
    range: (f32, f32),
}

#[test]
fn each_field_reduces_in_its_own_way_while_another_is_read() {
    #[kernel]
    fn summarise(a: &[f32]) -> Summary {
        let mut summary = Summary {
            threshold: a[0],
            count: 0,
            sum: 0.5,
            range: (100.0, -100.0),
        };
        for i in 0..a.len() {
            if a[i] <= summary.threshold {
                continue;
            }
            summary.count += 1;
            summary.sum += a[i];
            summary.range.0 = summary.range.0.min(a[i]);
            summary.range.1 = summary.range.1.max(a[i]);
        }
        summary
    }
    let right = Summary {
        threshold: 1.0,
        count: 2,
        sum: 11.5,
        range: (3.0, 8.0),
    };
    assert_returns(summarise, &[(&spread(&[8.0, -2.0, 3.0], 1.0), right)]);
}

#[test]
fn a_helper_reduces_through_a_mutable_reference() {
    #[device]
    fn add(total: &mut f32, x: f32) {
        *total += x;
    }
    #[device]
    fn record(summary: &mut Summary, x: f32) {
        if x > summary.threshold {
            summary.count += 1;
            add(&mut summary.sum, x);
        }
    }
    #[kernel]
    fn summarise(a: &[f32]) -> (usize, f32, f32) {
        let mut summary = Summary {
            threshold: 0.0,
            count: 0,
            sum: 0.0,
            range: (0.0, 0.0),
        };
        let mut squares = 0.0;
        for i in 0..a.len() {
            record(&mut summary, a[i]);
            add(&mut squares, a[i] * a[i]);
            let mut own = 1.0;
            add(&mut own, a[i]);
            add(&mut squares, own - 1.0);
        }
        (summary.count, summary.sum, squares)
    }
    assert_returns(
        summarise,
        &[(&spread(&[2.0, -3.0, 4.0], 0.0), (2, 6.0, 32.0))],
    );
}

#[test]
fn updates_in_branches_and_inner_loops_all_count() {
    #[kernel]
    fn pairs(a: &[i32]) -> (usize, i32) {
        let (mut inversions, mut balance) = (0, 0);
        for i in 0..a.len() {
            for j in i + 1..a.len() {
                if a[j] < a[i] {
                    inversions += 1;
                }
            }
            if a[i] % 3 == 0 {
                balance += 10;
            } else {
                balance -= 1;
            }
        }
        (inversions, balance)
    }
    assert_returns(
        pairs,
        &[
            (&Vec::from_iter((0..300).rev()), (44_850, 800)),
            (&[1, 2], (0, -2)),
        ],
    );
}

#[test]
fn a_variable_reduces_in_one_loop_after_another() {
    #[kernel]
    fn chain(a: &[i32]) -> i32 {
        let mut x = a[0];
        for i in 0..a.len() {
            x += a[i];
        }
        for i in 0..a.len() {
            x *= a[i];
        }
        let cap = x;
        for i in 0..a.len() {
            x = x.min(cap - a[i]);
        }
        x
    }
    assert_returns(chain, &[(&[2, 3, 4], 260)]);
}

#[test]
fn a_fixed_element_reduces_on_top_of_what_it_holds() {
    #[kernel]
    fn accumulate(slot: usize, x: &[f32], out: &mut [f32]) {
        for i in 0..x.len() {
            out[0] += x[i];
            out[slot] -= 0.5 * x[i];
        }
    }
    each_backend(|gpu| {
        let x = gpu.upload(&[1.0; 3000])?;
        // Slot 0 makes both updates meet in one element.
        for (slot, after) in [(1, [3010.0, -1480.0]), (0, [1510.0, 20.0])] {
            let mut out = gpu.upload(&[10.0, 20.0])?;
            accumulate(gpu, slot, &x, &mut out)?;
            assert_eq!(out.to_vec()?, after);
        }
        Ok(())
    });
}

#[test]
fn long_float_sums_are_accurate_and_the_same_in_every_run() {
    #[kernel]
    fn sum(x: &[f32], out: &mut [f32]) -> f32 {
        let mut sum = 0.0;
        for i in 0..x.len() {
            sum += x[i];
            out[0] += x[i];
        }
        sum
    }
    let mut random = Random(2);
    let input: Vec<f32> = (0..3_000_001).map(|_| random.between(0.0, 1.0)).collect();
    let exact: f64 = input.iter().copied().map(f64::from).sum();
    // `Cpu` adds in order, as written, and so loses more than a tree does.
    each_gl_backend(|gpu| {
        let x = gpu.upload(&input)?;
        let run = || -> Result<[f32; 2], Error> {
            let mut out = gpu.zeros(1)?;
            Ok([sum(gpu, &x, &mut out)?, out.get(0)?])
        };
        let first = run()?;
        for found in first {
            assert!(
                (f64::from(found) - exact).abs() < 1e-6 * exact,
                "{found} is not {exact}"
            );
        }
        for _ in 0..3 {
            assert_eq!(run()?, first);
        }
        Ok(())
    });
}

#[test]
fn an_update_by_the_identity_is_no_dependence() {
    #[device]
    const WEIGHT: u32 = 1;
    #[kernel]
    fn count(a: &[u32]) -> u32 {
        let mut s = 5;
        for i in 0..a.len() {
            s *= WEIGHT;
            s += a[i];
        }
        s
    }
    assert_returns(count, &[(&[1, 2], 8)]);
}

#[test]
fn vectors_reduce_with_terms_that_are_partly_constant() {
    use vitric::glam::{BVec2, IVec2};
    #[kernel]
    fn mix(a: &[i32]) -> (BVec2, IVec2) {
        let (mut odd, mut sum) = (BVec2::TRUE, IVec2::ONE);
        for &n in a {
            odd ^= BVec2::new(false, n > 0);
            sum += IVec2::new(0, n) + IVec2::ONE.saturating_mul(IVec2::new(0, -6));
        }
        (odd, sum)
    }
    assert_returns(
        mix,
        &[(
            &[1, -2, 30, 4],
            (BVec2::new(true, false), IVec2::new(1, 10)),
        )],
    );
}

#[test]
fn an_update_that_decides_the_result_is_still_an_update() {
    #[device]
    const SEVENS_ALLOWED: bool = false;
    #[kernel]
    fn accept(a: &[i32]) -> bool {
        let mut ok = true;
        for &n in a {
            ok &= n > 0;
            if n == 7 {
                ok &= SEVENS_ALLOWED;
            }
        }
        ok
    }
    assert_returns(
        accept,
        &[(&[1, 2], true), (&[1, 7], false), (&[0, 2], false)],
    );
}

#[test]
fn many_reductions_of_mixed_kinds_share_their_trees() {
    macro_rules! define {
        ($($k:tt $sum:ident $float:ident $top:ident)*) => {
            #[kernel]
            fn moments(x: &[u32]) -> [(u32, f32, u64); 5] {
                $(let (mut $sum, mut $float, mut $top) = (0u32, 0.0f32, 0u64);)*
                for &x in x {
                    $($sum += x % $k; $float += (x / $k % 4) as f32; $top = $top.max(u64::from(x ^ $k) << 30);)*
                }
                [$(($sum, $float, $top)),*]
            }
        };
    }
    define! { 2 a2 b2 c2  3 a3 b3 c3  4 a4 b4 c4  5 a5 b5 c5  6 a6 b6 c6 }
    let input = Vec::from_iter(1..=3000);
    let right = moments::cpu(&input);
    assert_eq!(right[0], (1500, 4500.0, 3002 << 30));
    each_backend(|gpu| {
        assert_eq!(moments(gpu, &gpu.upload(&input)?)?, right);
        Ok(())
    });
}
