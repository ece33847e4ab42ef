//! NVIDIA's driver takes `b - a` for the negation of an `a - b` nearby, and may negate only after a change of type.
//!
//! Each kernel makes such a pair in one way, and changes its type in one way. More in one shader would hide the fault.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::glam::{Vec3, Vec4};
use vitric::{Backend, device, kernel};

use crate::compare::{assert_returns, assert_same, assert_writes, assert_writes_as_cpu};
use crate::harness::{each_backend, each_of, options};

/// Differences, products and quotients of these are exact, and none is zero.
const FLOATS: [[f32; 2]; 4] = [[2.0, 0.5], [0.25, 8.0], [-4.0, 1.0], [-0.5, -16.0]];
/// As bits, their differences are normal floats.
const WORDS: [[u32; 2]; 3] = [
    [0x4000_0000, 0x0040_0000],
    [0x0100_0000, 0x4240_0000],
    [0xc000_0000, 0x7f00_0000],
];

/// Tests that a formula of `a` and `b` gives what it gives on the host.
macro_rules! formulas {
    ($($(#[$($mode:tt)*])? $name:ident($input:expr; $a:ident, $b:ident: $ty:ty) -> $result:ty = $formula:expr;)*) => {$(
        #[test]
        fn $name() {
            #[kernel $(($($mode)*))?]
            fn $name(input: &[[$ty; 2]], output: &mut [$result]) {
                for i in 0..input.len() {
                    let [$a, $b] = input[i];
                    output[i] = $formula;
                }
            }
            assert_writes_as_cpu($name, $name::cpu, &$input, $input.len());
        }
    )*};
}

formulas! {
    stored(FLOATS; a, b: f32) -> [f32; 2] = [a - b, b - a];
    bits_of_differences(FLOATS; a, b: f32) -> [u32; 2] = [(a - b).to_bits(), (b - a).to_bits()];
    bits_of_products(FLOATS; a, b: f32) -> [u32; 3] = [(a * b).to_bits(), (-a * b).to_bits(), (a * -b).to_bits()];
    bits_of_quotients(FLOATS; a, b: f32) -> [u32; 2] = [(a / b).to_bits(), (-a / b).to_bits()];
    bits_of_negations(FLOATS; a, b: f32) -> [u32; 3] = [(-a).to_bits(), (a + b).to_bits(), (-a - b).to_bits()];
    bits_of_sizes(FLOATS; a, b: f32) -> [u32; 3] = [(a - b).abs().to_bits(), (b - a).abs().to_bits(), (-a.abs()).to_bits()];
    signs(FLOATS; a, b: f32) -> [u32; 2] = [(a - b).is_sign_negative() as u32, (b - a).is_sign_negative() as u32];
    copied_signs(FLOATS; a, b: f32) -> [f32; 2] = [(a - b).copysign(b), (b - a).copysign(a)];
    comparisons(FLOATS; a, b: f32) -> [u32; 2] = [(a - b < 2.0) as u32, (b - a < 2.0) as u32];
    extremes(FLOATS; a, b: f32) -> [f32; 2] = [(a - b).max(2.0), (b - a).max(2.0)];
    casts_to_integers(FLOATS; a, b: f32) -> [i32; 2] = [(a - b) as i32, (b - a) as i32];
    casts_to_wide_integers(FLOATS; a, b: f32) -> [i64; 2] = [(a - b) as i64, (b - a) as i64];
    remainders(FLOATS; a, b: f32) -> [f32; 2] = [(a - b) % 4.0, (b - a) % 4.0];
    vectors(FLOATS; a, b: f32) -> [Vec4; 2] = {
        let (u, v) = (Vec4::new(a, b, 3.0, a), Vec4::new(b, 5.0, a, 7.0));
        [u - v, v - u]
    };
    #[precise] rounded(FLOATS; a, b: f32) -> [f32; 2] = [(a - b) * a, (b - a) * b];
    #[precise] rounded_vectors(FLOATS; a, b: f32) -> [Vec3; 2] = {
        let (u, v) = (Vec3::new(a, b, 3.0), Vec3::new(b, 5.0, a));
        [(u - v) * a, (v - u) * b]
    };
    floats_from_bits(WORDS; a, b: u32) -> [f32; 2] =
        [f32::from_bits(a.wrapping_sub(b)) * 2.0, f32::from_bits(b.wrapping_sub(a)) * 2.0];
    floats_from_negated_bits(WORDS; a, b: u32) -> [f32; 2] =
        [f32::from_bits(a.wrapping_sub(b)), f32::from_bits(a.wrapping_sub(b).wrapping_neg())];
    casts_from_unsigned(WORDS; a, b: u32) -> [f32; 2] = [a.wrapping_sub(b) as f32, b.wrapping_sub(a) as f32];
    casts_from_signed(WORDS; a, b: u32) -> [f32; 2] = [a.wrapping_sub(b) as i32 as f32, b.wrapping_sub(a) as i32 as f32];
    unsigned_operands(WORDS; a, b: u32) -> [u32; 5] = {
        let (up, down) = (a.wrapping_sub(b), b.wrapping_sub(a));
        [up, down >> 3, down / 5, down.min(a), down.leading_zeros()]
    };
    wide_integers(WORDS; a, b: u32) -> [u64; 2] = [a.wrapping_sub(b) as i32 as u64, (b.wrapping_sub(a) as u64) << 7];
}

#[test]
fn doubles() {
    #[kernel]
    fn doubles(input: &[[f64; 2]], output: &mut [[u64; 10]]) {
        for i in 0..input.len() {
            let [a, b] = input[i];
            let (x, y, p, q) = (
                a as f32,
                b as f32,
                (a.to_bits() >> 33) as u32,
                (b.to_bits() >> 40) as u32,
            );
            let from_upper = |bits: u32| (f64::from_bits((bits as u64) << 32) * 2.0).to_bits();
            output[i] = [
                (a - b).to_bits(),
                (b - a).to_bits(),
                (a * b < 2.0) as u64,
                (-a * b < 2.0) as u64,
                (a + b) as i64 as u64,
                ((-a - b) as f32).to_bits() as u64,
                ((x - y) as f64).to_bits(),
                ((y - x) as f64).to_bits(),
                from_upper(p.wrapping_sub(q)),
                from_upper(q.wrapping_sub(p)),
            ];
        }
    }
    let (input, mut right) = (FLOATS.map(|row| row.map(f64::from)), [[0; 10]; 4]);
    doubles::cpu(&input, &mut right);
    each_of(&[Backend::Gl43], |gpu| {
        let mut output = gpu.zeros(4)?;
        doubles(gpu, &gpu.upload(&input)?, &mut output)?;
        assert_same(&output.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn fields_of_a_pod() {
    #[device(pod)]
    #[derive(Debug)]
    struct Gap {
        up: f32,
        count: i32,
        down: f32,
    }
    #[kernel]
    fn gaps(input: &[[f32; 2]], output: &mut [Gap]) {
        for i in 0..input.len() {
            let [a, b] = input[i];
            output[i] = Gap {
                up: a - b,
                count: 1,
                down: b - a,
            };
        }
    }
    assert_writes_as_cpu(gaps, gaps::cpu, &FLOATS, 4);
}

#[test]
fn stores_among_more_buffers_than_blocks() {
    #[kernel]
    fn spread(a: &[f32], b: &[f32], up: &mut [f32], down: &mut [f32], bits: &mut [u32]) {
        for i in 0..a.len() {
            (up[i], down[i], bits[i]) = (a[i] - b[i], b[i] - a[i], (b[i] - a[i]).to_bits());
        }
    }
    each_backend(|gpu| {
        let gpu = &options(gpu.backend()).storage_blocks(4).open()?;
        let (mut up, mut down, mut bits) = (gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
        spread(
            gpu,
            &gpu.upload(&[2.0])?,
            &gpu.upload(&[0.5])?,
            &mut up,
            &mut down,
            &mut bits,
        )?;
        assert_eq!(
            (up.get(0)?, down.get(0)?, bits.get(0)?),
            (1.5, -1.5, (-1.5f32).to_bits())
        );
        Ok(())
    });
}

#[test]
fn shared_updates() {
    #[kernel]
    fn deposit(input: &[[f32; 3]], sums: &mut [f32]) {
        for &[a, b, at] in input {
            sums[at as usize] += a - b;
            sums[at as usize + 1] += b - a;
        }
    }
    assert_writes(
        deposit,
        &[[2.0, 0.5, 0.0], [1.0, 5.0, 1.0]],
        &[1.5, -5.5, 4.0],
    );

    #[kernel]
    fn lower(input: &[[f32; 3]], least: &mut [f32]) {
        for &[a, b, at] in input {
            let at = at as usize;
            least[at] = least[at].min(a - b);
            least[at + 1] = least[at + 1].min(b - a);
        }
    }
    assert_writes(
        lower,
        &[[2.0, 0.5, 0.0], [1.0, 5.0, 2.0]],
        &[0.0, -1.5, -4.0, 0.0],
    );
}

#[test]
fn results_and_totals() {
    #[kernel]
    fn both_ways(a: &[f32]) -> (f32, f32) {
        (a[0] - a[1], a[1] - a[0])
    }
    assert_returns(both_ways, &[(&[2.0, 0.5], (1.5, -1.5))]);

    #[kernel]
    fn totals(input: &[[f32; 2]]) -> (f32, f32) {
        let (mut sum, mut most) = (0.0, -100.0f32);
        for &[a, b] in input {
            sum += a - b;
            most = most.max(b - a);
        }
        (sum, most)
    }
    assert_returns(
        totals,
        &[(&FLOATS, (4.25, 7.75)), (&FLOATS[..1], (1.5, -1.5))],
    );
}

#[test]
fn the_message_of_a_panic() {
    #[kernel]
    fn complain(a: &[f32]) {
        assert!(a[0] == a[1], "{} {}", a[0] - a[1], a[1] - a[0]);
    }
    each_backend(|gpu| {
        let result = complain(gpu, &gpu.upload(&[2.0, 0.5])?).and_then(|()| gpu.sync());
        assert!(
            matches!(&result, Err(vitric::Error::Panic { message, .. }) if message == "1.5 -1.5"),
            "{result:?}"
        );
        Ok(())
    });
}
