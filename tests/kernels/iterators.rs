//! Iterators and closures, as parallel loops and inside them.

use vitric::glam::Vec2;
use vitric::{device, kernel};

use crate::compare::{LENGTHS, assert_returns, assert_writes, assert_writes_as_cpu};
use crate::fusion::{notes, tasks};
use crate::harness::{each_backend, skips_long_tests};

fn numbers(len: usize) -> Vec<i32> {
    (0..len as i32).map(|i| (i * 37 + 11) % 101 - 50).collect()
}

#[test]
fn zipped_slices_are_one_parallel_loop_with_plain_stores() {
    #[kernel]
    fn scale(x: &[i32], y: &mut [i32]) {
        for (i, (y, x)) in y.iter_mut().zip(x).enumerate() {
            *y += 3 * x + i as i32;
        }
    }
    for len in [3, 50, 1025, 4099] {
        assert_writes_as_cpu(scale, scale::cpu, &numbers(len), len + 3);
    }
    let [task] = scale::KERNEL.tasks() else {
        panic!("{}", scale::KERNEL)
    };
    assert!(
        task.is_parallel() && !scale::KERNEL.to_string().contains("atomic"),
        "{}",
        scale::KERNEL
    );
}

#[test]
fn adaptors_pick_the_same_items() {
    #[kernel]
    fn pick(x: &[i32], y: &mut [i32]) {
        y.fill(-1);
        y.iter_mut()
            .skip(2)
            .step_by(3)
            .zip(x.iter().rev().take(40))
            .for_each(|(y, &x)| *y = x);
        for (y, x) in y
            .iter_mut()
            .rev()
            .step_by(5)
            .zip(x.iter().copied().map(|x| x * x))
        {
            *y += x;
        }
    }
    for len in [3, 50, 1025, 4099] {
        assert_writes_as_cpu(pick, pick::cpu, &numbers(len), len);
    }
}

#[test]
fn windows_and_chunks_are_slices() {
    #[kernel]
    fn pieces(x: &[i32], y: &mut [i32]) {
        for (y, window) in y.iter_mut().zip(x.windows(3)) {
            *y = window[0] - 2 * window[1] + window[2];
        }
        for (pair, row) in y.chunks_exact_mut(2).zip(x.chunks(7)) {
            pair[0] += row.iter().sum::<i32>();
            pair[1] += row.len() as i32;
        }
        let half = x.len() / 2;
        y[..half].copy_from_slice(&x[x.len() - half..]);
    }
    for len in [3, 50, 1025, 4099] {
        assert_writes_as_cpu(pieces, pieces::cpu, &numbers(len), len);
    }
}

#[test]
fn rows_of_any_width_are_written_in_parallel() {
    #[kernel]
    fn number(width: usize, image: &mut [u32]) {
        for (y, row) in image.chunks_exact_mut(width).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = (100 * y + x) as u32;
            }
        }
    }
    each_backend(|gpu| {
        let mut image = gpu.zeros(7)?;
        number(gpu, 3, &mut image)?;
        assert_eq!(image.to_vec()?, [0, 1, 2, 100, 101, 102, 0]);
        Ok(())
    });
    assert!(
        number::KERNEL.to_string().contains("merged"),
        "{}",
        number::KERNEL
    );
}

#[test]
fn consumers_are_reductions() {
    if skips_long_tests() {
        return;
    }
    #[device]
    type Summary = (
        i32,
        usize,
        Option<i32>,
        Option<i32>,
        bool,
        bool,
        Option<usize>,
        f32,
        u32,
    );
    #[kernel]
    fn summarise(x: &[i32]) -> Summary {
        (
            x.iter().sum(),
            x.iter().filter(|x| **x > 0).count(),
            x.iter().copied().min(),
            x.iter().max().copied(),
            x.iter().any(|&x| x >= 50),
            x.iter().all(|x| *x < 50),
            x.iter().position(|&x| x < -45),
            x.iter()
                .map(|&x| x as f32)
                .fold(f32::NEG_INFINITY, f32::max),
            x.iter()
                .take(9)
                .map(|x| x.unsigned_abs() % 3 + 1)
                .product::<u32>(),
        )
    }
    for len in LENGTHS {
        let expected = summarise::cpu(&numbers(len));
        assert_returns(summarise, &[(&numbers(len), expected)]);
    }
    // All nine are parallel, and the eight that go over the whole slice are one task.
    assert_eq!(
        (tasks(summarise::KERNEL), notes(summarise::KERNEL, "fused")),
        ("PsPs".into(), 7)
    );
}

#[test]
fn a_search_stops_before_an_item_that_would_panic() {
    #[kernel]
    fn find(x: &[i32]) -> Option<usize> {
        x.iter().position(|&x| 100 / x < 0)
    }
    assert_returns(find, &[(&[5, 4, -2, 0, -1], Some(2))]);
}

#[test]
fn closures_capture_return_and_run_in_order() {
    #[device]
    fn norm(v: Vec2) -> f32 {
        v.abs().element_sum()
    }
    #[kernel]
    fn apply(x: &[i32], y: &mut [[f32; 2]]) {
        for i in 0..x.len() {
            let mut calls = 0;
            let mut next = |step: i32| {
                calls += 1;
                if step < 0 {
                    return 0;
                }
                calls * step
            };
            let total = next(x[i]) + next(2);
            let corners = [Vec2::X, Vec2::splat(x[i] as f32)];
            y[i] = [(total + calls) as f32, corners.into_iter().map(norm).sum()];
        }
    }
    assert_writes(apply, &[3, -1], &[[9.0, 7.0], [6.0, 3.0]]);
}

#[test]
fn a_fold_over_a_pair_reduces_each_half() {
    #[kernel]
    fn moments(x: &[i32]) -> (i32, i32) {
        x.iter()
            .fold((0, 0), |(sum, highest), &x| (sum + x, x.max(highest)))
    }
    assert_returns(moments, &[(&[3, -4, 9, 1], (9, 9)), (&[], (0, 0))]);
}

#[test]
fn slices_give_their_ends_neighbours_and_halves() {
    #[kernel]
    fn look(x: &[i32], y: &mut [i32]) {
        let (front, back) = y.split_at_mut(x.len());
        for i in 0..x.len() {
            front[i] =
                x.get(i.wrapping_sub(1)).copied().unwrap_or(-1) + *x.get(i + 1).unwrap_or(&0);
            back[i] =
                x[..i].last().map_or(0, |last| last * 10) + x[i + 1..].first().map_or(1, |_| 0);
        }
    }
    assert_writes(look, &[1, 2, 3], &[1, 4, 2, 0, 10, 21]);
}

#[test]
fn columns_run_in_parallel_though_each_depends_on_its_row_above() {
    #[kernel]
    fn sum_down(width: usize, a: &mut [i32]) {
        for x in 0..width {
            for y in 1..a.len() / width {
                a[y * width + x] += a[(y - 1) * width + x];
            }
        }
    }
    each_backend(|gpu| {
        let mut a = gpu.upload(&[1, 2, 3, 4, 5, 6])?;
        sum_down(gpu, 2, &mut a)?;
        assert_eq!(a.to_vec()?, [1, 2, 4, 6, 9, 12]);
        Ok(())
    });
}

#[test]
fn closures_keep_what_they_moved() {
    #[kernel]
    fn multiples(x: &[i32], y: &mut [i32]) {
        for i in 0..x.len() {
            let times = |factor: i32| move |n: i32| n * factor;
            let (double, by_x) = (times(2), times(x[i]));
            y[i] = double(100) + by_x(1);
        }
    }
    assert_writes(multiples, &[3, 5], &[203, 205]);
}
