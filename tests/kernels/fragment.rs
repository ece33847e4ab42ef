//! What the fragment back ends do in ways of their own: drawn buffers, points, rounds, limbs and gathers.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use std::fmt::Debug;

use vitric::bytemuck::{Pod, cast_slice, cast_slice_mut};
use vitric::glam::{Vec2, Vec3};
use vitric::{Backend, Device, Error, Kernel, View, device, fetch_add, kernel};

use crate::compare::{assert_same, assert_writes_as_cpu};
use crate::harness::{Random, alone, assert_passes, each_fragment_backend, each_of, options};

fn noise<T: Pod>(len: usize, seed: u64) -> Vec<T> {
    let (mut random, mut elements) = (Random(seed), vec![T::zeroed(); len]);
    cast_slice_mut::<T, u8>(&mut elements).fill_with(|| random.bits() as u8);
    elements
}

#[track_caller]
fn assert_notes(kernel: &'static Kernel, words: &str) {
    let listing = kernel.fragment().unwrap().to_string();
    assert!(
        listing.contains(words) && kernel.to_string().contains(words),
        "{listing}"
    );
}

/// Asserts that `kernel` does as `cpu` with views that start anywhere in a texel, and leaves every other bit alone.
fn assert_as_cpu<A: Pod, B: Pod + Debug, R: PartialEq + Debug>(
    kernel: impl Fn(&Device, &View<A>, &mut View<B>) -> Result<R, Error>,
    cpu: impl Fn(&[A], &mut [B]) -> R,
    (input, before): (&[A], &[B]),
) {
    each_fragment_backend(|gpu| {
        for (skipped, lead) in [(0, 0), (1, 3), (2, 2 * before.len() + 1)] {
            let mut right = [&noise(lead, 1), before, &noise(5, 2)].concat();
            let (a, mut b) = (
                gpu.upload(&[&noise(skipped, 3), input].concat())?,
                gpu.upload(&right)?,
            );
            let range = lead..lead + before.len();
            assert_eq!(
                kernel(gpu, a.slice(skipped..)?, b.slice_mut(range.clone())?)?,
                cpu(input, &mut right[range])
            );
            let found = b.to_vec()?;
            assert_same(&found, &right);
            assert_eq!(
                cast_slice::<B, u8>(&found[..lead]),
                cast_slice::<B, u8>(&right[..lead])
            );
        }
        Ok(())
    });
}

#[device(pod)]
#[derive(Debug)]
struct Mixed {
    count: u64,
    at: Vec3,
    level: i16,
    flags: [u8; 2],
}

#[kernel(require(fragment))]
fn change_some_fields(x: &[u32], out: &mut [Mixed]) {
    for i in 1..x.len() {
        if x[i] & 3 != 0 {
            out[i - 1].level ^= x[i - 1] as i16;
            out[i - 1].flags[x[i] as usize % 2] = i as u8;
            out[i - 1].count ^= u64::from(x[i]) << 20;
        }
    }
}

#[kernel]
fn transpose_backwards(x: &[f32], out: &mut [f32]) {
    let (width, height) = (19, x.len() / 19);
    for row in 0..height {
        for column in 0..x.len() / height {
            out[(width - 1 - column) * height + row] = x[row * width + column];
        }
    }
}

#[kernel]
fn spread_bytes(x: &[u8], out: &mut [u8]) {
    for i in 0..x.len() {
        for k in 0..3 {
            out[5 * i + k] ^= x[i] >> k;
        }
    }
}

#[test]
fn own_elements_are_drawn_and_all_else_keeps_its_bits() {
    assert_as_cpu(
        change_some_fields,
        change_some_fields::cpu,
        (&noise(300, 4), &noise(310, 5)),
    );
    assert_as_cpu(
        transpose_backwards,
        transpose_backwards::cpu,
        (&noise(19 * 23, 6), &noise(19 * 23 + 2, 7)),
    );
    assert_as_cpu(
        spread_bytes,
        spread_bytes::cpu,
        (&noise(101, 8), &noise(505, 9)),
    );
    for kernel in [
        change_some_fields::KERNEL,
        transpose_backwards::KERNEL,
        spread_bytes::KERNEL,
    ] {
        assert_notes(kernel, "stores to `out` are a draw over its texels");
    }
}

#[kernel]
fn scatter_fields(x: &[u32], out: &mut [Mixed]) {
    for i in 0..x.len() {
        let at = x[i] as usize % out.len();
        out[at] = Mixed {
            count: i as u64 * 0x1_0001_0001,
            at: Vec3::splat(i as f32),
            level: -(i as i16),
            flags: [i as u8; 2],
        };
    }
}

#[test]
fn the_last_point_wins_without_inspector_loops() {
    assert_as_cpu(
        scatter_fields,
        scatter_fields::cpu,
        (&noise(900, 1), &noise(400, 2)),
    );
    assert_notes(scatter_fields::KERNEL, "stores to `out` are points");
    assert_eq!(scatter_fields::KERNEL.fragment().unwrap().tasks().len(), 1);
}

#[kernel]
fn running_totals(lengths: &[u8], rows: &mut [[u16; 200]]) -> u32 {
    let mut all = 0;
    for row in 0..lengths.len() {
        let mut recent = [1u16; 3];
        for column in 1..lengths[row] as usize % 200 {
            recent[column % 3] ^= rows[row][column - 1];
            rows[row][column] = rows[row][column].wrapping_add(recent[(column + 1) % 3]);
            all += u32::from(rows[row][column]);
        }
        if row % 2 == 0 {
            let mut column = 199;
            while rows[row][column] & 63 != 0 && column > 0 {
                rows[row][column] = recent[0];
                column -= 1;
            }
        }
    }
    all
}

#[kernel]
fn insertion_sort(x: &[u32], out: &mut [u32]) -> u32 {
    let mut moves = 0;
    #[serial]
    for i in 0..x.len() {
        let mut hole = i;
        while hole > 0 && out[hole - 1] > x[i] {
            out[hole] = out[hole - 1];
            (hole, moves) = (hole - 1, moves + 1);
        }
        out[hole] = x[i];
    }
    moves
}

#[test]
fn loops_that_write_without_bound_take_rounds_and_see_their_own_stores() {
    assert_as_cpu(
        running_totals,
        running_totals::cpu,
        (&noise(70, 1), &noise(70, 2)),
    );
    assert_as_cpu(
        insertion_sort,
        insertion_sort::cpu,
        (&noise(50, 3), &noise(50, 4)),
    );
    assert_notes(running_totals::KERNEL, "it takes rounds");
}

#[device(pod)]
#[derive(Debug)]
struct Tally {
    wide: i64,
    toggled: u64,
    sum: Vec2,
    weight: f32,
    least: f32,
    greatest: i32,
    product: u32,
    any: u16,
    lowest: i16,
    counts: [u8; 3],
    all: u8,
}

#[kernel]
fn tally(x: &[u32], out: &mut [Tally]) {
    for i in 0..x.len() {
        let (at, bits) = (x[i] as usize % (out.len() - 1), x[i].rotate_left(9));
        out[at].wide = out[at].wide.wrapping_add(i64::from(bits as i32) << 13);
        out[at].toggled ^= u64::from(bits) << 16;
        out[at].sum += Vec2::new((bits % 9) as f32, -1.0);
        out[at].weight += 0.5;
        out[at].least = out[at].least.min(if bits % 5 == 0 {
            f32::NAN
        } else {
            bits as i32 as f32
        });
        out[at].greatest = out[at].greatest.max(bits as i32);
        out[at].product = out[at].product.wrapping_mul(bits | 1);
        out[at].any |= 1 << (bits % 16);
        out[at].lowest = out[at].lowest.min(bits as i16);
        let which = bits as usize % 3;
        out[at].counts[which] = out[at].counts[which].wrapping_add(bits as u8);
        out[at].all &= !(1 << (bits % 8));
    }
}

#[test]
fn every_update_is_exact() {
    let start = |tally: Tally| Tally {
        sum: Vec2::ONE,
        weight: 0.0,
        least: if tally.all < 99 { f32::NAN } else { 1e9 },
        ..tally
    };
    let before = Vec::from_iter(noise(40, 2).into_iter().map(start));
    assert_as_cpu(tally, tally::cpu, (&noise(250, 1), &before));
    assert_notes(
        tally::KERNEL,
        "mul on `out` cannot blend, so it is a gather, whose cost is",
    );
}

#[test]
fn updates_are_gathered_where_floats_do_not_blend() {
    each_of(&[Backend::Es30], |_| {
        assert_passes(alone("fragment::without_blending").env("VITRIC_TEST_ON", "es30-least"));
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it, in a process of its own"]
fn without_blending() {
    assert!(
        !options(Backend::Es30)
            .open()
            .unwrap()
            .limits()
            .has_float_atomics()
    );
    every_update_is_exact();
    assert_as_cpu(add_up, add_up::cpu, (&noise(20_000, 1), &noise(9, 2)));
}

#[kernel]
fn add_up(x: &[u32], bins: &mut [u32]) -> u64 {
    let mut total = 0;
    for i in 0..x.len() {
        let at = x[i] as usize % bins.len();
        bins[at] = bins[at].wrapping_add(!(x[i] >> 30));
        total += u64::from(x[i]);
    }
    total
}

#[test]
fn sums_stay_exact_over_many_points_and_several_batches() {
    let x = noise(300_000, 1);
    each_fragment_backend(|gpu| {
        for (bins, x) in [
            (1, [&x[..], &x].concat()),
            (270_000, x[..70_000].iter().map(|word| word << 26).collect()),
        ] {
            let (mut found, mut right) = (gpu.zeros(bins)?, vec![0; bins]);
            assert_eq!(
                add_up(gpu, &gpu.upload(&x)?, &mut found)?,
                add_up::cpu(&x, &mut right)
            );
            assert_same(&found.to_vec()?, &right);
        }
        Ok(())
    });
}

#[kernel]
fn checksum(x: &[u32]) -> u64 {
    x.iter()
        .enumerate()
        .map(|(i, x)| u64::from(x ^ i as u32))
        .sum()
}

#[test]
fn long_reductions_take_every_element_once_wherever_they_start() {
    let x = noise(1_100_003, 1);
    each_fragment_backend(|gpu| {
        let buffer = gpu.upload(&x)?;
        for start in [0, 3, 4] {
            assert_eq!(
                checksum(gpu, buffer.slice(start..)?)?,
                checksum::cpu(&x[start..])
            );
        }
        Ok(())
    });
}

#[kernel]
fn weigh(x: &[[u32; 3]]) -> [u32; 5] {
    let mut totals = [0u32; 5];
    for (i, &[a, b, c]) in x.iter().enumerate() {
        totals[0] ^= a.wrapping_mul(i as u32);
        totals[1] = totals[1].wrapping_add(b);
        totals[2] = totals[2].max(c);
        totals[3] += 1;
        totals[4] = totals[4].wrapping_add(i as u32);
    }
    totals
}

/// Neither a row of the input nor one of the store buffer has a power of two of units.
#[test]
fn wide_elements_and_many_totals_are_written_once() {
    let x = noise(700_001, 2);
    each_fragment_backend(|gpu| {
        assert_eq!(weigh(gpu, &gpu.upload(&x)?)?, weigh::cpu(&x));
        Ok(())
    });
}

#[kernel]
fn total_sizes(sizes: &[u32]) -> u32 {
    let mut totals = [0usize; 4];
    for i in 0..sizes.len() {
        totals[i % 4] += sizes[i] as usize;
    }
    totals[1] as u32
}

#[test]
fn a_shared_usize_that_overflows_panics() {
    each_fragment_backend(|gpu| {
        assert_eq!(total_sizes(gpu, &gpu.upload(&[1 << 29; 28])?)?, 7 << 29);
        let error = total_sizes(gpu, &gpu.upload(&[1 << 29; 34])?).unwrap_err();
        assert!(
            error.to_string().contains("does not fit the 32 bits"),
            "{error}"
        );
        Ok(())
    });
}

#[kernel]
#[rustfmt::skip]
#[allow(clippy::too_many_arguments)]
fn mix_fifteen(
    a: &[u32], b: &[u32], c: &[u32], d: &[u32], e: &[u32], f: &[u32], g: &[u32], h: &[u32],
    j: &[u32], k: &[u32], l: &[u32], m: &[u32], n: &[u32], o: &[u32], p: &[u32], out: &mut [u32],
) {
    for i in 0..out.len() {
        for word in [a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i], j[i], k[i], l[i], m[i], n[i], o[i], p[i]] {
            out[i] = out[i].rotate_left(1) ^ word;
        }
    }
}

#[test]
fn a_task_may_read_more_buffers_than_there_are_textures() {
    let x = noise::<u32>(40, 1);
    let right = Vec::from_iter(
        (0..25).map(|i| (0..15).fold(0, |all: u32, k| all.rotate_left(1) ^ x[i + k])),
    );
    each_fragment_backend(|gpu| {
        let (x, mut out) = (gpu.upload(&x)?, gpu.zeros(25)?);
        let [a, b, c, d, e, f, g, h, j, k, l, m, n, o, p] =
            std::array::from_fn(|start| x.slice(start..).unwrap());
        mix_fifteen(gpu, a, b, c, d, e, f, g, h, j, k, l, m, n, o, p, &mut out)?;
        assert_eq!(out.to_vec()?, right);
        Ok(())
    });
}

#[kernel]
fn look_up_twice(x: &[u32], out: &mut [u32]) {
    for i in 0..x.len() {
        let mut table = [[[7; 2]; 3]; 2];
        table[x[i] as usize % 2][i % 3] = [x[i], 1];
        let plane = table[i % 2];
        out[i] = plane[x[i] as usize % 3][i % 2] ^ table[1][2][0];
    }
}

#[test]
fn arrays_of_arrays_do_without_the_feature() {
    assert_writes_as_cpu(
        look_up_twice,
        look_up_twice::cpu,
        &Vec::from_iter(0..300),
        300,
    );
}

const FETCH_ADD_LINE: u32 = line!() + 5;

#[kernel]
fn take_numbers(next: &mut [u32], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = fetch_add(&mut next[0], 1);
    }
}

#[test]
fn a_refusal_names_its_reason_and_line_and_can_be_asked_for() {
    let refusal = take_numbers::KERNEL.fragment().unwrap_err();
    assert!(
        matches!(
            refusal,
            Error::MissingFeature {
                kernel: "take_numbers",
                line: FETCH_ADD_LINE,
                ..
            }
        ),
        "{refusal}"
    );
    assert!(refusal.to_string().contains("the old value"), "{refusal}");
    assert!(
        take_numbers::KERNEL
            .to_string()
            .contains("no fragment shaders: ")
    );
    each_fragment_backend(|gpu| {
        assert_eq!(
            take_numbers(gpu, &mut gpu.zeros(1)?, &mut gpu.zeros(9)?),
            Err(refusal.clone())
        );
        Ok(())
    });
}

#[test]
fn tasks_show_the_shaders_of_their_own_kind() {
    let (compute, drawn) = (
        &spread_bytes::KERNEL.tasks()[0],
        &spread_bytes::KERNEL.fragment().unwrap().tasks()[0],
    );
    assert_eq!(
        (compute.glsl(Backend::Es30), drawn.glsl(Backend::Gl43)),
        (None, None)
    );
    assert!(
        drawn
            .glsl(Backend::Gl33)
            .unwrap()
            .starts_with("#version 330 core\n")
    );
    assert!(
        drawn
            .glsl(Backend::Es30)
            .unwrap()
            .starts_with("#version 300 es\n")
    );
}

#[test]
fn an_iteration_meets_its_own_updates_in_order() {
    #[kernel]
    fn means(stride: usize, a: &[u32], o: &mut [u32]) {
        for row in 0..a.len() / 40 {
            o[row * stride] = 0;
            for column in 0..40 {
                o[row * stride] += a[row * 40 + column] % 100;
            }
            o[row * stride] /= 40;
        }
    }
    let input = noise::<u32>(200, 4);
    assert_as_cpu(
        |gpu, a, o| means(gpu, 2, a, o),
        |a, o| means::cpu(2, a, o),
        (&input, &[9; 10]),
    );

    /// The counts are shared. They may overlap the rest only where there is a single iteration.
    #[kernel]
    fn counts(bins: usize, start: usize, a: &[u32], o: &mut [u32]) {
        for i in 0..a.len() {
            let bin = a[i] as usize % bins;
            o[start + i] = 3;
            #[serial]
            for _ in 0..3 {
                o[bin] += 7;
                o[start + i] = o[start + i] * 2 + 1;
            }
            o[bin] += 1;
        }
    }
    assert_notes(counts::KERNEL, "it takes rounds");
    for (start, len) in [(1, 1), (4, 1), (4, 30)] {
        assert_as_cpu(
            |gpu, a, o| counts(gpu, 4, start, a, o),
            |a, o| counts::cpu(4, start, a, o),
            (&Vec::from_iter(1..=len), &[9; 34]),
        );
    }
}
