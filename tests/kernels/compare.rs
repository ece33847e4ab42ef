//! Runs a kernel of a common shape on every back end, `Cpu` included, and compares with the right values.

use std::fmt::Debug;

use vitric::bytemuck::{Pod, cast_slice};
use vitric::{Device, Error, View};

use crate::harness::{Outcome, each_backend};

/// Lengths on both sides of where work is divided among invocations and groups.
pub const LENGTHS: [usize; 16] = [
    0, 1, 2, 3, 5, 127, 128, 129, 511, 513, 1023, 1024, 1025, 4097, 16_385, 131_073,
];

/// Asserts that the elements have the same bits, except that any NaN stands for any other.
#[track_caller]
pub fn assert_same<T: Pod + Debug>(found: &[T], right: &[T]) {
    assert_eq!(found.len(), right.len(), "the lengths differ");
    if cast_slice::<T, u8>(found) != cast_slice::<T, u8>(right) {
        for (i, (found, right)) in found.iter().zip(right).enumerate() {
            assert_eq!(format!("{found:?}"), format!("{right:?}"), "element {i}");
        }
    }
}

/// Asserts that `kernel`, given `input` and a buffer of zeros, leaves `right` in the latter.
pub fn assert_writes<A: Pod, B: Pod + Debug>(
    kernel: impl Fn(&Device, &View<A>, &mut View<B>) -> Outcome,
    input: &[A],
    right: &[B],
) {
    each_backend(|gpu| {
        let (input, mut output) = (gpu.upload(input)?, gpu.zeros(right.len())?);
        kernel(gpu, &input, &mut output)?;
        assert_same(&output.to_vec()?, right);
        Ok(())
    });
}

/// Asserts that `kernel` fills `len` zeros as `cpu` does, for results too long to spell out.
pub fn assert_writes_as_cpu<A: Pod, B: Pod + Debug>(
    kernel: impl Fn(&Device, &View<A>, &mut View<B>) -> Outcome,
    cpu: impl Fn(&[A], &mut [B]),
    input: &[A],
    len: usize,
) {
    let mut right = vec![B::zeroed(); len];
    cpu(input, &mut right);
    assert!(
        cast_slice::<B, u8>(&right).iter().any(|&byte| byte != 0),
        "a kernel that did nothing would pass"
    );
    assert_writes(kernel, input, &right);
}

/// Asserts that `kernel` turns a buffer that holds `before` into `after`.
pub fn assert_updates<T: Pod + Debug>(
    kernel: impl Fn(&Device, &mut View<T>) -> Outcome,
    before: &[T],
    after: &[T],
) {
    each_backend(|gpu| {
        let mut buffer = gpu.upload(before)?;
        kernel(gpu, &mut buffer)?;
        assert_same(&buffer.to_vec()?, after);
        Ok(())
    });
}

/// Asserts that `kernel` returns, for each input, the value beside it.
pub fn assert_returns<A: Pod, R: Debug>(
    kernel: impl Fn(&Device, &View<A>) -> Result<R, Error>,
    cases: &[(&[A], R)],
) {
    each_backend(|gpu| {
        for (case, (input, right)) in cases.iter().enumerate() {
            let input = gpu.upload(input)?;
            assert_eq!(
                format!("{:?}", kernel(gpu, &input)?),
                format!("{right:?}"),
                "case {case}"
            );
        }
        Ok(())
    });
}
