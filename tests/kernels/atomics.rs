//! Updates of elements that iterations share all take effect. Floats are dyadic, so that any order gives one sum.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]
#![allow(clippy::assign_op_pattern, reason = "each spelling is under test")]

use vitric::glam::{IVec2, Mat2, Vec2, Vec3, vec2, vec3};
use vitric::{device, kernel};

use crate::compare::{assert_same, assert_updates, assert_writes, assert_writes_as_cpu};
use crate::harness::{Random, each_backend};

/// Enough random words that many groups contend for each of a few elements.
fn words() -> Vec<u32> {
    let mut random = Random(3);
    (0..20_001).map(|_| random.bits()).collect()
}

#[test]
fn a_histogram_counts_every_element() {
    #[kernel]
    fn histogram(a: &[u32], bins: &mut [u32]) {
        for i in 0..a.len() {
            bins[a[i] as usize % bins.len()] += 1;
        }
    }
    assert_writes(
        histogram,
        &Vec::from_iter(0..30_001),
        &[10_001, 10_000, 10_000],
    );
    assert_writes_as_cpu(histogram, histogram::cpu, &words(), 257);
}

#[test]
fn integers_add_and_subtract_in_every_spelling() {
    #[kernel]
    fn scatter(a: &[u32], o: &mut [[i32; 5]]) {
        for i in 0..a.len() {
            let (k, x) = (a[i] as usize % 7, a[i] as i32 >> 20);
            o[k][0] -= x;
            o[k][1] = o[k][1] + x;
            o[k][2] = x + o[k][2];
            o[k][3] = o[k][3].wrapping_add(a[i] as i32);
            let cell = &mut o[k][4];
            *cell += x;
        }
    }
    assert_writes_as_cpu(scatter, scatter::cpu, &words(), 7);
}

#[test]
fn neighbouring_iterations_add_to_the_same_floats() {
    #[kernel]
    fn deposit(a: &[f32], o: &mut [f32]) {
        for i in 0..a.len() {
            o[i] += 0.75 * a[i];
            o[i + 1] -= 0.25 * a[i];
        }
        for i in 0..a.len() {
            o[i / 1000] += a[i];
        }
    }
    let mut right = [vec![1.0; 3000], vec![-0.5]].concat();
    right[..3].copy_from_slice(&[2001.5, 2001.0, 2001.0]);
    assert_writes(deposit, &[2.0; 3000], &right);
}

#[test]
fn extremes_and_bits_update_atomically() {
    #[device(pod)]
    #[derive(Debug)]
    struct Marks {
        low: i32,
        high: i32,
        unsigned_high: u32,
        and: u32,
        or: u32,
        xor: i32,
    }
    #[kernel]
    fn mark(a: &[u32], o: &mut [Marks]) {
        for k in 0..o.len() {
            o[k].and = !0;
        }
        for i in 0..a.len() {
            let (k, x) = (i % o.len(), a[i]);
            o[k].low = o[k].low.min(x as i32);
            o[k].high = i32::max(x as i32, o[k].high);
            o[k].unsigned_high = o[k].unsigned_high.max(x);
            o[k].and &= !(1 << (x % 32));
            o[k].or |= 1 << (x % 32);
            o[k].xor ^= x as i32;
        }
    }
    assert_writes_as_cpu(mark, mark::cpu, &words(), 1001);
}

#[test]
fn float_extremes_order_negative_numbers_and_pass_over_nan() {
    #[kernel]
    fn extremes(a: &[f32], low: &mut [f32], high: &mut [f32]) {
        for i in 0..a.len() {
            low[i % 3] = low[i % 3].min(a[i]);
            high[i % 3] = high[i % 3].max(a[i]);
        }
    }
    each_backend(|gpu| {
        let a =
            gpu.upload(&[-1.0, 2.0, f32::NAN, -3.0, f32::NAN, 4.0, -2.0, -5.0, 6.0].repeat(500))?;
        let (mut low, mut high) = (
            gpu.upload(&[9.0, 9.0, f32::NAN])?,
            gpu.upload(&[-9.0, 7.0, f32::NAN])?,
        );
        extremes(gpu, &a, &mut low, &mut high)?;
        assert_same(&low.to_vec()?, &[-3.0, -5.0, 4.0]);
        assert_same(&high.to_vec()?, &[-1.0, 7.0, 6.0]);
        Ok(())
    });
}

#[test]
fn products_update_atomically() {
    #[kernel]
    fn multiply(o: &mut [f32]) {
        for i in 0..60 {
            o[i % 3] *= -2.0;
        }
    }
    assert_updates(
        multiply,
        &[1.0, -3.0, 0.5],
        &[1_048_576.0, -3_145_728.0, 524_288.0],
    );
}

#[test]
fn vectors_update_by_component() {
    #[kernel]
    fn scatter(a: &[u32], o: &mut [Vec3]) {
        for i in 0..a.len() {
            let k = a[i] as usize % 5;
            o[k] += vec3(1.0, -0.5, (a[i] >> 28) as f32);
            o[(k + 1) % 5].y += 2.0;
            o[k][i % 3] -= 0.25;
        }
    }
    assert_writes_as_cpu(scatter, scatter::cpu, &words(), 5);
}

#[test]
fn a_struct_mixes_float_and_integer_atomics_with_fields_that_are_only_read() {
    #[device(pod)]
    #[derive(Debug)]
    struct Node {
        stress: Mat2,
        momentum: Vec2,
        reach: IVec2,
        mass: f32,
        visits: u32,
        weight: f32,
        id: u32,
    }
    #[device]
    fn deposit(node: &mut Node, speed: Vec2) {
        node.stress += Mat2::from_cols(speed, Vec2::Y);
        node.momentum += node.weight * speed;
        node.reach = node.reach.max(speed.as_ivec2());
        node.mass += node.weight;
        node.visits += 1;
    }
    #[kernel]
    fn to_grid(a: &[u32], grid: &mut [Node]) {
        for k in 0..grid.len() {
            grid[k].weight = 0.25 * (k + 1) as f32;
            grid[k].id = k as u32;
        }
        for i in 0..a.len() {
            let speed = vec2((a[i] >> 28) as f32, (a[i] >> 8 & 7) as f32 - 4.0);
            for offset in 0..3 {
                deposit(&mut grid[a[i] as usize % 9 + offset], speed);
            }
        }
    }
    assert_writes_as_cpu(to_grid, to_grid::cpu, &words(), 11);
}

#[test]
fn atomics_land_inside_a_view_and_the_next_loop_sees_them() {
    #[kernel]
    fn count(n: usize, bins: &mut [u32]) -> u32 {
        for i in 0..n {
            bins[i % bins.len()] += 1;
        }
        let mut fullest = 0;
        for k in 0..bins.len() {
            fullest = bins[k].max(fullest);
        }
        fullest
    }
    each_backend(|gpu| {
        let mut bins = gpu.upload(&[9000, 1, 2, 3, 9000])?;
        assert_eq!(count(gpu, 3000, bins.slice_mut(1..4)?)?, 1003);
        assert_eq!(bins.to_vec()?, [9000, 1001, 1002, 1003, 9000]);
        Ok(())
    });
}
