//! A `usize` that fits 32 bits never panics, one that is used and does not fit always does, and comparisons are exact.

use vitric::{Device, Error, View, kernel};

use crate::compare::assert_returns;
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
        let mut counts = vec![0usize; 4];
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
