//! Integers of 8, 16 and 64 bits, and `f64`.

use vitric::{Backend, Error, device, kernel};

use crate::compare::{
    LENGTHS, assert_returns, assert_same, assert_updates, assert_writes, assert_writes_as_cpu,
};
use crate::harness::{Random, each_backend};

/// Numbers of every size, many at or beside a power of two.
fn numbers(count: usize, seed: u64) -> impl Iterator<Item = u64> {
    let mut random = Random(seed);
    (0..count).map(move |_| {
        let (bits, shift) = (
            u64::from(random.bits()) << 32 | u64::from(random.bits()),
            random.bits() % 64,
        );
        let near_power = (1u64 << shift).wrapping_add(bits % 3).wrapping_sub(1);
        [
            bits,
            bits >> shift,
            bits << shift,
            !(bits >> shift),
            near_power,
            near_power.wrapping_neg(),
        ][random.bits() as usize % 6]
    })
}

macro_rules! integers {
    ($($ty:ident $module:ident),*) => {$(mod $module {
        use super::*;

        #[kernel]
        fn operators(pairs: &[[$ty; 2]], out: &mut [[$ty; 13]]) {
            for (&[a, b], out) in pairs.iter().zip(out) {
                let divisor = if b == 0 || b == !0 { 7 } else { b };
                let shift = b as u32 % $ty::BITS;
                let order = (a < b) as $ty + 2 * (a <= b) as $ty + 4 * (a == b) as $ty;
                let (sum, difference, product) = (a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b));
                *out = [sum, difference, product, a / divisor, a % divisor, a << shift, a >> shift, !a, a & b, a ^ b, a.min(b), a.max(b), order];
            }
        }

        #[kernel]
        fn casts(a: &[$ty], out: &mut [[i64; 10]]) {
            for (&a, out) in a.iter().zip(out) {
                let (single, back) = ((a as f32).to_bits(), (a as f32 * -1.5) as $ty);
                let narrow = [a as i8 as i64, a as u8 as i64, a as i16 as i64, a as u16 as i64];
                *out = [narrow[0], narrow[1], narrow[2], narrow[3], a as i32 as i64, a as u32 as i64, a as usize as i64, single.into(), back as i64, f32::from_bits(a as u32) as $ty as i64];
            }
        }

        #[kernel]
        fn reductions(a: &[$ty]) -> ($ty, $ty, Option<$ty>, Option<$ty>) {
            let (mut sum, mut bits) = (1 as $ty, 0);
            for &a in a {
                sum = sum.wrapping_add(a);
                bits ^= a;
            }
            (sum, bits, a.iter().copied().min(), a.iter().copied().max())
        }

        #[kernel]
        fn scatter(a: &[$ty], bins: &mut [$ty]) {
            for (i, &a) in a.iter().enumerate() {
                bins[i * 3 % 7] = bins[i * 3 % 7].wrapping_add(a);
            }
        }

        #[test]
        fn behave_as_on_the_host() {
            let a = Vec::from_iter(numbers(20_001, 5).map(|n| n as $ty));
            let pairs = Vec::from_iter(a.windows(2).map(|pair| [pair[0], pair[1]]));
            assert_writes_as_cpu(operators, operators::cpu, &pairs, pairs.len());
            assert_writes_as_cpu(casts, casts::cpu, &a, a.len());
            assert_writes_as_cpu(scatter, scatter::cpu, &a, 7);
            assert_returns(reductions, &[(&a, reductions::cpu(&a)), (&[], (1, 0, None, None))]);
        }
    })*};
}

integers!(i8 signed_8, u8 unsigned_8, i16 signed_16, u16 unsigned_16, i64 signed_64, u64 unsigned_64);

#[kernel]
fn brighten(gain: u8, pixels: &mut [[u8; 3]]) {
    for pixel in pixels {
        pixel[1] = (u16::from(pixel[0]) + u16::from(gain)).min(255) as u8;
        pixel[2] ^= b'a';
    }
}

#[test]
fn stores_leave_the_bytes_beside_them_alone() {
    each_backend(|gpu| {
        for (len, start) in LENGTHS.into_iter().zip([0, 1, 2, 3].into_iter().cycle()) {
            let mut right = Vec::from_iter(
                numbers(len + 6, 2).map(|n| [n as u8, (n >> 8) as u8, (n >> 16) as u8]),
            );
            let mut pixels = gpu.upload(&right)?;
            brighten(gpu, 100, pixels.slice_mut(start..start + len)?)?;
            brighten::cpu(100, &mut right[start..start + len]);
            assert_same(&pixels.to_vec()?, &right);
        }
        Ok(())
    });
}

#[device(pod)]
#[derive(Debug)]
struct Record {
    key: u64,
    weight: f32,
    level: i16,
    flags: [u8; 2],
}

#[kernel]
fn promote(records: &mut [Record]) {
    for record in records {
        let flags = [record.flags[1], record.flags[record.key as usize & 1]];
        *record = Record {
            key: record.key << 40,
            weight: record.level.into(),
            level: -record.level,
            flags,
        };
    }
}

#[test]
fn a_struct_of_mixed_widths_has_the_hosts_layout() {
    let before = Record {
        key: 3,
        weight: 0.0,
        level: -300,
        flags: [1, 200],
    };
    assert_updates(
        promote,
        &[before; 3],
        &[Record {
            key: 3 << 40,
            weight: -300.0,
            level: 300,
            flags: [200, 200],
        }; 3],
    );
    let binding = &promote::KERNEL.tasks()[0].bindings()[0];
    assert_eq!((binding.stride(), binding.fields()[3].2), (16, 14));
    assert!(
        !promote::KERNEL.to_string().contains("atomicAnd"),
        "whole words need no atomics"
    );
}

#[kernel]
fn ranges(ends: &[i64], out: &mut [u64]) {
    for i in ends[0]..=ends[1] {
        out[0] += (i * i) as u64;
    }
    for byte in 0..=255u8 {
        out[1] += u64::from(byte);
    }
}

#[test]
fn ranges_of_any_width_are_loops() {
    assert_writes(ranges, &[-100_000, 100_000], &[666_676_666_700_000, 32_640]);
    assert_writes(ranges, &[1 << 40, 5], &[0, 32_640]);
}

#[kernel]
fn doubles(pairs: &[[f64; 2]], out: &mut [[f64; 10]]) -> f64 {
    let mut highest = -1e300;
    for (&[a, b], out) in pairs.iter().zip(out) {
        let (whole, order) = (a as i64, u8::from(a < b) + u8::from(a == b));
        let casts = [
            whole as f64,
            b as u64 as f64,
            a as i32 as f64,
            a as u16 as f64,
            a as f32 as f64,
        ];
        *out = [
            a + b,
            a * 0.1,
            a.min(b),
            -a,
            order.into(),
            casts[0],
            casts[1],
            casts[2],
            casts[3],
            casts[4],
        ];
        highest = b.max(highest);
    }
    highest
}

#[test]
fn f64_is_exact_or_an_error_that_names_it() {
    let floats = Vec::from_iter(numbers(4000, 3).map(|n| n as i64 as f64 * 1.25 + 0.3));
    let pairs = Vec::from_iter(floats.chunks(2).map(|pair| [pair[0], pair[1]]));
    let mut right = vec![[0.0; 10]; pairs.len()];
    let highest = doubles::cpu(&pairs, &mut right);
    assert!(doubles::KERNEL.needs_f64());
    each_backend(|gpu| {
        let (pairs, mut out) = (gpu.upload(&pairs)?, gpu.zeros(right.len())?);
        let result = doubles(gpu, &pairs, &mut out);
        assert_eq!(
            gpu.limits().has_f64(),
            matches!(gpu.backend(), Backend::Gl43 | Backend::Cpu)
        );
        if gpu.limits().has_f64() {
            assert_eq!(result?, highest);
            assert_same(&out.to_vec()?, &right);
        } else {
            assert!(
                matches!(result, Err(Error::MissingFeature { feature: "f64", .. })),
                "{result:?}"
            );
        }
        Ok(())
    });
}

#[kernel]
fn steps(seconds: f64, out: &mut [f32]) {
    let step = seconds / 3.0;
    out.fill(step as f32);
}

#[test]
fn f64_that_stays_on_the_host_asks_nothing_of_the_device() {
    assert_updates(|gpu, out| steps(gpu, 1.0, out), &[0.0], &[1.0 / 3.0]);
}

#[kernel]
fn look_up(table: &[u8], pixels: &mut [u8]) {
    for pixel in pixels {
        *pixel = table[*pixel as usize];
    }
}

#[test]
fn a_byte_indexes_a_table_of_bytes() {
    assert_updates(
        |gpu, pixels| look_up(gpu, &gpu.upload(&[9, 8, 7, 6, 5])?, pixels),
        &[4, 0, 3],
        &[5, 9, 6],
    );
}

#[test]
fn a_usize_is_masked_exactly_wherever_the_mask_comes_from() {
    #[kernel]
    fn hash(x: &[i32], y: &mut [[u32; 4]]) {
        let mask = y.len() - 1;
        for i in 0..x.len() {
            y[i] = [
                ((i * 2_654_435_761) & (y.len() - 1)) as u32,
                ((x[i] as usize).wrapping_mul(73_856_093) & mask) as u32,
                (mask & (i * 4_000_000_007)) as u32,
                ((x[i] as usize & !3) < 8) as u32,
            ];
        }
    }
    let right = [[0, 3, 0, 0], [1, 1, 3, 1], [2, 2, 2, 0], [3, 3, 1, 0]];
    crate::compare::assert_writes(hash, &[-1, 5, 70_002, -70_001], &right);
}
