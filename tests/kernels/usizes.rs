//! A `usize` that fits 32 bits never panics, one that is used and does not fit always does, and comparisons are exact.

use vitric::{Device, Error, View, device, kernel};

use crate::compare::{assert_returns, assert_writes_as_cpu};
use crate::harness::each_gl_backend;

const MAX: u32 = u32::MAX;

#[track_caller]
fn assert_too_wide<R: std::fmt::Debug>(
    kernel: impl Fn(&Device, &View<u32>) -> Result<R, Error>,
    inputs: &[&[u32]],
) {
    each_gl_backend(|gpu| {
        for input in inputs {
            let error = kernel(gpu, &gpu.upload(input)?).unwrap_err();
            assert!(
                error.to_string().contains("does not fit the 32 bits"),
                "{error}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_reduction_may_reach_the_last_value_that_fits() {
    #[kernel]
    fn total(a: &[u32]) -> (usize, usize) {
        let mut odd = u32::MAX as usize - 2;
        for x in a {
            odd += (x % 2 == 1) as usize;
        }
        (a.iter().map(|x| *x as usize).sum(), odd)
    }

    let max = MAX as usize;
    assert_returns(
        total,
        &[
            (&[MAX, 0], (max, max - 1)),
            (&[1, MAX - 2, 0], (max - 1, max)),
        ],
    );
    // The second wraps to the same low word as the greatest sum that fits.
    assert_too_wide(total, &[&[MAX, 1], &[MAX, MAX - 1, 2], &[1, 1, 1]]);
}

#[test]
fn a_product_is_exact_up_to_the_last_value_and_with_a_zero() {
    #[kernel]
    fn product(a: &[u32]) -> usize {
        a.iter().map(|x| *x as usize).product()
    }
    let mut with_zero = [1 << 30; 200];
    with_zero[0] = 0;
    assert_returns(
        product,
        &[(&[3, 5, 17, 257, 65_537], MAX as usize), (&with_zero, 0)],
    );
    assert_too_wide(
        product,
        &[&[1 << 16, 1 << 16], &[641, 6_700_417], &[2; 200]],
    );
}

#[test]
fn shared_elements_may_hold_the_last_value_that_fits() {
    #[kernel]
    fn tally(a: &[u32]) -> [usize; 5] {
        let mut counts = vec![0usize; a.len().max(4)];
        counts[2] = u32::MAX as usize - 1;
        counts[3] = u32::MAX as usize;
        let mut sums = [[0usize; 3]; 2];
        let mut all = 0;
        for &x in a {
            counts[x as usize % 4] += 1;
            sums[x as usize % 2][2] += x as usize / 4 * 4;
            all += 1;
        }
        [counts[0], counts[2], sums[0][2], sums[1][2], all]
    }
    let right = [2, MAX as usize, MAX as usize - 3, 4, 4];
    assert_returns(tally, &[(&[MAX - 7, 2, 5, 4], right)]);
    assert_too_wide(tally, &[&[2, 2], &[3], &[MAX - 3, 4], &[1 << 31; 5]]);
}

#[test]
fn shared_elements_may_be_multiplied() {
    #[kernel]
    fn products(a: &[u32]) -> [usize; 2] {
        let mut products = [1usize; 2];
        for i in 0..a.len() {
            products[i % 2] *= a[i] as usize;
        }
        products
    }
    assert_returns(products, &[(&[65_535, 3, 65_537, 0], [MAX as usize, 0])]);
    assert_too_wide(products, &[&[1 << 16, 1, 1 << 16]]);
}

#[test]
fn a_zero_saves_a_shared_product_however_late_it_arrives() {
    #[kernel]
    fn products(a: &[u32]) -> [usize; 2] {
        let mut products = [1usize; 2];
        for &x in a {
            // Invocations that run in step all take this branch before any takes the next.
            if x > 0 {
                products[x as usize % 2] *= x as usize;
            }
            if x == 0 {
                products[0] *= x as usize;
            }
        }
        products
    }
    assert_returns(products, &[(&[0, 1 << 30, 7, 1 << 30, 1 << 30], [0, 7])]);
}

#[test]
fn sums_in_inner_loops_are_checked_too() {
    #[kernel]
    fn greatest_row(a: &[u32]) -> usize {
        let mut greatest = 0;
        for row in a.chunks_exact(a.len() / 2) {
            greatest = greatest.max(row.iter().map(|x| *x as usize).sum());
        }
        greatest
    }
    let mut rows = vec![1 << 20; 8192];
    assert_too_wide(greatest_row, &[&rows]);
    rows[0] -= 1;
    rows[4096] -= 2;
    assert_returns(greatest_row, &[(&rows, MAX as usize)]);
}

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Around {
    weight: f32,
    sides: [usize; 2],
}

#[device]
const NOWHERE: [usize; 2] = [usize::MAX, 1];

/// Too long to be inlined, and wide on one way out only.
#[device]
fn back(mut index: usize, steps: u32) -> Option<usize> {
    if steps == 0 {
        return Some(0);
    }
    for _ in 0..steps {
        index = index.wrapping_sub(1);
    }
    Some(index)
}

#[device]
fn is_inside(around: &Around, len: usize) -> u32 {
    let mut inside = 0;
    for side in around.sides {
        inside += (side < len) as u32;
    }
    inside
}

#[test]
fn a_wrapped_index_stays_exact_wherever_it_travels() {
    #[kernel]
    fn travel(x: &[u32], out: &mut [[u32; 12]]) {
        let len = x.len();
        for (i, out) in out.iter_mut().enumerate() {
            let left = i.wrapping_sub(1);
            let at = |j: usize| {
                if j < len {
                    x[j]
                } else {
                    (j as u64 >> 32) as u32
                }
            };
            for j in [left, i + 1] {
                out[0] += at(j) / 2;
            }
            let mut around = Around {
                weight: 1.0,
                sides: [i, i + 1],
            };
            around.sides[i % 2] = left;
            out[1] = is_inside(&around, len);
            out[2] = (around
                == Around {
                    weight: 1.0,
                    sides: [u32::MAX as usize, 1],
                }) as u32;
            out[3] = back(left, x[i] % 3).map_or(0, at);
            out[4] = at(if x[i] > 4 { left } else { x[0] as usize });
            let found = 'search: {
                for (k, value) in x.iter().enumerate() {
                    if *value < x[i] {
                        break 'search (k, true);
                    }
                }
                (usize::MAX, false)
            };
            out[5] = at(found.0);
            let mut walker = i;
            while walker < len {
                out[6] += x[walker];
                walker = walker.wrapping_sub(1);
            }
            out[7] = at(NOWHERE[i % 2]);
            out[8] = at([left, i].into_iter().max().unwrap()) / 2
                + at([left, len].into_iter().min().unwrap()) / 2;
            out[9] = at([1, 2].map(|step| i.wrapping_sub(step))[i % 2]);
            out[10] = at((0..i % 3).fold(left, |j, _| j.wrapping_sub(2)));
            out[11] = at([i, left].into_iter().find(|j| x[i] > 0 && *j != i).unwrap());
        }
    }
    assert_writes_as_cpu(travel, travel::cpu, &[5, 3, 8, 1, 7], 5);
}

#[test]
fn so_it_does_outside_parallel_loops_and_in_a_vec() {
    #[kernel]
    fn lefts(x: &[u32]) -> (u32, u32) {
        let lefts: Vec<usize> = (0..x.len()).map(|i| i.wrapping_sub(1)).collect();
        let mut last = x.len().wrapping_sub(1);
        while last < x.len() && x[last] > 1 {
            last = last.wrapping_sub(1);
        }
        let inside = lefts.iter().filter(|j| **j < x.len()).map(|j| x[*j]);
        (inside.sum(), (last as u64 >> 32) as u32)
    }
    assert_returns(
        lefts,
        &[(&[5, 3, 8], (8, MAX)), (&[1, 4], (1, 0)), (&[], (0, MAX))],
    );
}

#[test]
fn a_value_that_has_travelled_panics_where_it_has_to_fit() {
    #[kernel]
    fn halve(a: &[u32]) -> [usize; 2] {
        let mut both = [0; 2];
        both[a[0] as usize] = (a[1] as usize).wrapping_sub(1);
        [both[0] / 2, both[1]]
    }
    assert_returns(
        halve,
        &[(&[0, 5], [2, 0]), (&[1, MAX], [0, MAX as usize - 1])],
    );
    assert_too_wide(halve, &[&[0, 0], &[1, 0]]);
}

#[test]
fn a_variable_that_starts_from_a_signed_value_is_still_a_reduction() {
    #[kernel]
    fn least(a: &[i32]) -> (usize, usize) {
        let (mut least, mut count) = (a.len(), a[0] as usize);
        for &x in a {
            least = least.min(x as usize);
            count += 1;
        }
        (least, count)
    }
    assert_returns(least, &[(&[3, -1, 2, 9], (2, 7))]);
}
