//! Loops, labels and returns go where they go in Rust, also at the limits of a range's type.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::{device, kernel};

use crate::compare::{assert_returns, assert_updates, assert_writes, assert_writes_as_cpu};
use crate::harness::each_backend;

#[test]
fn labels_break_and_continue_outer_loops() {
    #[kernel]
    fn search(a: &[u32], o: &mut [[u32; 3]]) {
        for i in 0..a.len() {
            let (mut cells, mut rows, mut planes) = (0, 0, 0);
            'planes: for z in 0..3 {
                'rows: for y in 0..3 {
                    for x in 0..3 {
                        if 9 * z + 3 * y + x == a[i] {
                            break 'planes;
                        } else if x > y {
                            continue 'rows;
                        } else if y > z + 1 {
                            continue 'planes;
                        }
                        cells += 1;
                    }
                    rows += 1;
                }
                planes += 1;
            }
            o[i] = [cells, rows, planes];
        }
    }
    assert_writes(
        search,
        &[0, 4, 16, 99],
        &[[0, 0, 0], [2, 0, 0], [7, 0, 0], [15, 2, 2]],
    );
}

#[test]
fn an_inner_loop_may_continue_the_parallel_one() {
    #[kernel]
    fn count_primes(a: &[u32]) -> u32 {
        let mut primes = 0;
        'numbers: for n in 2..a[0] {
            let mut divisor = 2;
            while divisor * divisor <= n {
                if n % divisor == 0 {
                    continue 'numbers;
                }
                divisor += 1;
            }
            primes += 1;
        }
        primes
    }
    assert_returns(count_primes, &[(&[1000], 168), (&[3], 1), (&[0], 0)]);
}

#[test]
fn labelled_loops_and_blocks_break_with_values() {
    #[kernel]
    fn factor(a: &[i32], o: &mut [[i32; 3]]) {
        for i in 0..a.len() {
            let mut x = 1;
            let (low, high) = 'found: loop {
                x += 1;
                for y in x..10 {
                    if x * y == a[i] {
                        break 'found (x, y);
                    }
                }
                if x == 9 {
                    break (0, 0);
                }
            };
            let kind = 'kind: {
                if low == 0 {
                    break 'kind -1;
                }
                for root in 0..10 {
                    if root * root == a[i] {
                        break 'kind root;
                    }
                }
                100
            };
            o[i] = [low, high, kind];
        }
    }
    assert_writes(factor, &[12, 36, 11], &[[2, 6, 100], [4, 9, 6], [0, 0, -1]]);
}

#[test]
fn a_while_condition_runs_again_after_continue() {
    #[device]
    fn take(left: &mut i32) -> bool {
        *left -= 1;
        *left >= 0
    }
    #[kernel]
    fn sum_odd(a: &[i32], o: &mut [[i32; 2]]) {
        for i in 0..a.len() {
            let (mut left, mut sum) = (a[i], 0);
            while sum < 20 && take(&mut left) {
                if left % 2 == 0 {
                    continue;
                }
                sum += left;
            }
            o[i] = [left, sum];
        }
    }
    assert_writes(sum_odd, &[0, 6, 12], &[[-1, 0], [-1, 9], [9, 20]]);
}

#[test]
#[allow(
    clippy::mut_range_bound,
    reason = "that it has no effect is under test"
)]
fn changing_a_bound_or_the_variable_does_not_change_a_for_loop() {
    #[kernel]
    fn meddle(a: &[i32], o: &mut [[i32; 2]]) {
        for i in 0..a.len() {
            let (mut end, mut sum) = (a[i], 0);
            for mut j in 0..end {
                end -= 1;
                j *= 10;
                sum += j;
            }
            o[i] = [end, sum];
        }
    }
    assert_writes(meddle, &[4, 1], &[[0, 60], [0, 0]]);
}

#[test]
fn a_helper_returns_from_inside_loops_and_expressions() {
    #[device]
    fn find(wanted: i32, table: [[i32; 2]; 2], looked: &mut i32) -> i32 {
        let wanted = 1 + if wanted < 0 { return -2 } else { wanted - 1 };
        for r in 0..2 {
            let mut c = 0;
            while c < 2 {
                *looked += 1;
                if table[r][c] == wanted {
                    return (10 * r + c) as i32;
                }
                c += 1;
            }
        }
        -1
    }
    #[device]
    fn halve_until_odd(n: &mut i32) {
        loop {
            if *n % 2 != 0 {
                return;
            }
            *n /= 2;
        }
    }
    #[kernel]
    fn look_up(a: &[i32], o: &mut [[i32; 3]]) {
        for i in 0..a.len() {
            let (mut looked, mut odd) = (0, a[i]);
            halve_until_odd(&mut odd);
            o[i] = [find(a[i], [[5, 6], [8, 6]], &mut looked), looked, odd];
        }
    }
    assert_writes(
        look_up,
        &[6, 8, 7, -12],
        &[[1, 2, 3], [10, 3, 1], [-1, 4, 7], [-2, 0, -3]],
    );
}

#[test]
fn a_jump_out_of_an_expression_abandons_the_assignment() {
    #[kernel]
    fn abandon(o: &mut [i32]) {
        for i in 0..o.len() {
            let mut sum = 0;
            for j in 1..10 {
                sum += j * if j > o[i] { break } else { 2 };
            }
            o[i] = if sum == 0 { continue } else { sum };
        }
    }
    assert_updates(abandon, &[3, -5, 20], &[12, -5, 90]);
}

#[test]
fn a_kernel_returns_early_on_an_argument_or_on_a_value_it_computed() {
    #[kernel]
    fn rescale(skip: bool, o: &mut [i32]) -> i32 {
        if skip || o.is_empty() {
            return -1;
        }
        let mut total = 0;
        for i in 0..o.len() {
            total += o[i];
        }
        if total < 0 {
            o[0] = 0;
            return total;
        }
        for i in 0..o.len() {
            o[i] *= total;
        }
        o[1]
    }
    each_backend(|gpu| {
        let cases: [(bool, &[i32], i32, &[i32]); 4] = [
            (true, &[1, 2], -1, &[1, 2]),
            (false, &[], -1, &[]),
            (false, &[1, -9], -8, &[0, -9]),
            (false, &[1, 2], 6, &[3, 6]),
        ];
        for (skip, before, result, after) in cases {
            let mut o = gpu.upload(before)?;
            assert_eq!(rescale(gpu, skip, &mut o)?, result);
            assert_eq!(o.to_vec()?, after);
        }
        Ok(())
    });
}

#[test]
fn a_return_from_a_serial_loop_skips_the_loops_after_it() {
    #[kernel]
    fn double_unless_negative(o: &mut [i32]) {
        #[serial]
        for i in 0..o.len() {
            if o[i] < 0 {
                return;
            }
            o[i] += 1;
        }
        for i in 0..o.len() {
            o[i] *= 2;
        }
    }
    assert_updates(double_unless_negative, &[1, -1, 3], &[2, -1, 3]);
    assert_updates(double_unless_negative, &[1, 2, 3], &[4, 6, 8]);
}

/// Tests every form of range over `$int`, in order and in parallel, against the same range on the host.
macro_rules! test_ranges {
    ($in_order:ident, $in_parallel:ident, $int:ty, $bounds:expr) => {
        #[test]
        fn $in_order() {
            #[device]
            fn note(trace: &mut u32, j: $int) {
                *trace = trace
                    .wrapping_mul(31)
                    .wrapping_add(j as u32)
                    .wrapping_add(7);
            }
            #[kernel]
            fn walk(a: &[[$int; 3]], o: &mut [[u32; 6]]) {
                for i in 0..a.len() {
                    let [lo, hi, step] = a[i];
                    let mut traces = [1; 6];
                    for j in (lo..hi).step_by(step as usize) {
                        note(&mut traces[0], j);
                    }
                    for j in (lo..=hi).step_by(step as usize) {
                        note(&mut traces[1], j);
                    }
                    for j in (lo..=hi).rev().step_by(step as usize) {
                        note(&mut traces[2], j);
                    }
                    for j in (lo..hi).step_by(step as usize).rev() {
                        note(&mut traces[3], j);
                    }
                    if step < 100 {
                        for j in lo..=hi {
                            if j == lo || j == hi {
                                note(&mut traces[4], j);
                                continue;
                            }
                            traces[4] ^= 1;
                        }
                        for j in (lo..hi).rev() {
                            note(&mut traces[5], j);
                        }
                    }
                    o[i] = traces;
                }
            }
            assert_writes_as_cpu(walk, walk::cpu, &$bounds, $bounds.len());
        }

        #[test]
        fn $in_parallel() {
            #[kernel]
            fn tally(lo: $int, hi: $int, step: usize) -> (u32, $int, $int) {
                let (mut count, mut forwards, mut backwards) = (0, 0, 0);
                for j in (lo..=hi).step_by(step) {
                    count += 1;
                    forwards ^= j;
                }
                for j in (lo..hi).rev().step_by(step) {
                    count += 100;
                    backwards ^= j;
                }
                (count, forwards, backwards)
            }
            each_backend(|gpu| {
                for [lo, hi, step] in $bounds {
                    assert_eq!(
                        tally(gpu, lo, hi, step as usize)?,
                        tally::cpu(lo, hi, step as usize),
                        "{lo}, {hi}"
                    );
                }
                Ok(())
            });
        }
    };
}

/// Each is a start, an end and a step.
const SIGNED_BOUNDS: [[i32; 3]; 8] = [
    [-3, 8, 3],
    [4, 4, 1],
    [5, 2, 2],
    [i32::MAX - 4, i32::MAX, 1],
    [i32::MAX - 4, i32::MAX, 3],
    [i32::MIN, i32::MIN + 5, 2],
    [i32::MIN, i32::MIN, 1],
    [i32::MIN, i32::MAX, 1 << 30],
];
const UNSIGNED_BOUNDS: [[u32; 3]; 8] = [
    [0, 10, 4],
    [0, 0, 1],
    [5, 2, 2],
    [u32::MAX - 4, u32::MAX, 1],
    [u32::MAX - 4, u32::MAX, 3],
    [(1 << 31) - 2, (1 << 31) + 2, 1],
    [0, u32::MAX, 3_000_000_000],
    [0, u32::MAX, u32::MAX],
];

test_ranges!(
    inner_i32_ranges_are_exact_at_the_limits,
    parallel_i32_ranges_are_exact_at_the_limits,
    i32,
    SIGNED_BOUNDS
);
test_ranges!(
    inner_u32_ranges_are_exact_at_the_limits,
    parallel_u32_ranges_are_exact_at_the_limits,
    u32,
    UNSIGNED_BOUNDS
);

#[test]
fn reversed_ranges_of_indices_end_at_zero() {
    #[kernel]
    fn digits(a: &[u32], o: &mut [[u32; 3]]) {
        for i in (0..o.len()).rev() {
            for j in (0..i).rev() {
                o[i][0] = 10 * o[i][0] + a[j];
            }
            for j in (0..=i).rev().step_by(2) {
                o[i][1] = 10 * o[i][1] + a[j];
            }
            for j in (0..i).step_by(2).rev() {
                o[i][2] = 10 * o[i][2] + a[j];
            }
        }
    }
    assert_writes(
        digits,
        &[1, 2, 3, 4, 5],
        &[
            [0, 1, 0],
            [1, 2, 1],
            [21, 31, 1],
            [321, 42, 31],
            [4321, 531, 31],
        ],
    );
}

/// llvmpipe runs a lone invocation beside missing ones, which load zeros and so would never leave this `while`.
#[test]
fn a_serial_loop_that_zeros_would_not_end_leaves_iterations_for_the_next() {
    #[kernel]
    fn raise(levels: &mut [u32]) {
        #[serial]
        for i in 1..levels.len() {
            while levels[i] <= levels[i - 1] {
                levels[i] += 1;
            }
        }
    }
    assert_updates(raise, &[3, 0, 9, 1, 1], &[3, 4, 9, 10, 11]);
}
