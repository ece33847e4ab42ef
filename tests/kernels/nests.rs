//! Nests in textbook order whose outermost loop is dependent, with no marks, on the drivers.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::kernel;

use crate::compare::{assert_same, assert_updates};
use crate::harness::{Random, each_backend};

fn numbers(len: usize) -> Vec<u32> {
    let mut random = Random(7);
    (0..len).map(|_| random.bits() % 100).collect()
}

#[test]
fn time_steps_run_in_order_until_they_settle() {
    #[kernel]
    fn settle(a: &mut [u32]) -> u32 {
        let mut next = vec![0; a.len()];
        let mut steps = 0;
        for _ in 0..a.len() {
            let mut changes = 0;
            for i in 0..a.len() {
                next[i] = a[i].max(a[i.saturating_sub(1)]);
                changes += u32::from(next[i] != a[i]);
            }
            if changes == 0 {
                break;
            }
            a.copy_from_slice(&next);
            steps += 1;
        }
        steps
    }
    let before = numbers(301);
    let mut after = before.clone();
    let steps = settle::cpu(&mut after);
    assert!((2..300).contains(&steps));
    each_backend(|gpu| {
        let mut a = gpu.upload(&before)?;
        assert_eq!(settle(gpu, &mut a)?, steps);
        assert_same(&a.to_vec()?, &after);
        Ok(())
    });
}

#[test]
fn columns_are_summed_with_the_rows_outermost() {
    #[kernel]
    fn down(height: usize, width: usize, a: &mut [u32]) {
        for y in 1..height {
            for x in 0..width {
                a[y * width + x] += a[(y - 1) * width + x];
            }
        }
    }
    let after = Vec::from_iter((0..5 * 131).map(|i| i / 131 + 1));
    assert_updates(|gpu, a| down(gpu, 5, 131, a), &[1; 5 * 131], &after);
    assert!(down::KERNEL.to_string().contains("moved below"));
}

#[test]
fn a_loop_is_split_where_an_iteration_needs_the_one_before() {
    #[kernel]
    fn differences(n: usize, a: &mut [u32]) {
        let (squares, steps) = a.split_at_mut(n);
        for i in 1..n {
            squares[i] = (i * i) as u32;
            steps[i] = squares[i] - squares[i - 1];
        }
    }
    let odd = (0..200u32).map(|i| (2 * i).saturating_sub(1));
    let after = Vec::from_iter((0..200).map(|i| i * i).chain(odd));
    assert_updates(|gpu, a| differences(gpu, 200, a), &[0; 400], &after);
}

#[test]
fn edit_distance_runs_by_diagonals() {
    #[kernel]
    fn distance(from: &[u8], to: &[u8], table: &mut [u32]) -> u32 {
        let width = to.len() + 1;
        for j in 0..width {
            table[j] = j as u32;
        }
        for i in 0..from.len() + 1 {
            table[i * width] = i as u32;
        }
        for i in 1..from.len() + 1 {
            let letter = from[i - 1];
            for j in 1..width {
                let replaced = table[(i - 1) * width + j - 1] + u32::from(letter != to[j - 1]);
                let shorter = table[(i - 1) * width + j].min(table[i * width + j - 1]);
                table[i * width + j] = replaced.min(shorter + 1);
            }
        }
        table[from.len() * width + to.len()]
    }
    each_backend(|gpu| {
        for (from, to, edits) in [
            ("kitten", "sitting", 3),
            ("intention", "execution", 5),
            ("ab", "", 2),
        ] {
            let [from, to] = [gpu.upload(from.as_bytes())?, gpu.upload(to.as_bytes())?];
            assert_eq!(distance(gpu, &from, &to, &mut gpu.zeros(100)?)?, edits);
        }
        Ok(())
    });
}

#[test]
fn gauss_seidel_sweeps_run_by_diagonals() {
    #[kernel]
    fn relax(sweeps: u32, n: usize, a: &mut [u32]) {
        for _ in 0..sweeps {
            for i in 1..n - 1 {
                for j in 1..n - 1 {
                    let above =
                        a[(i - 1) * n + j - 1] + a[(i - 1) * n + j] + a[(i - 1) * n + j + 1];
                    let beside = a[i * n + j - 1] + a[i * n + j] + a[i * n + j + 1];
                    let below =
                        a[(i + 1) * n + j - 1] + a[(i + 1) * n + j] + a[(i + 1) * n + j + 1];
                    a[i * n + j] = (above + beside + below) / 9;
                }
            }
        }
    }
    let before = numbers(13 * 13);
    let mut after = before.clone();
    relax::cpu(2, 13, &mut after);
    assert_updates(|gpu, a| relax(gpu, 2, 13, a), &before, &after);
}
