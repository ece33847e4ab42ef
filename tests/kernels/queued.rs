//! Kernels that are launched behind an undelivered panic or `Error::Full` do nothing, as Rust would not reach them.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::grid::{Field, Grid, List, PagedField};
use vitric::{Buffer, Device, Error, kernel};

use crate::harness::{
    Outcome, each_backend, each_backend_but_fragment, each_compute_backend, options,
};

/// Only the device finds out that it fails.
#[kernel]
pub fn fail(x: &[u32]) {
    for &x in x {
        assert!(x == 0, "the first");
    }
}

#[kernel]
fn push_all(x: &[u32], list: &mut List<u32>) {
    for &x in x {
        list.push(x);
    }
}

#[kernel]
fn add(by: u32, x: &mut [u32]) {
    x.iter_mut().for_each(|x| *x += by);
}

#[track_caller]
fn assert_first<T: std::fmt::Debug>(outcome: Result<T, Error>) {
    match outcome {
        Err(Error::Panic { message, .. }) => assert_eq!(message, "the first"),
        other => panic!("{other:?}"),
    }
}

/// Has `launch` run behind a panic, and then by itself, when it has to change the buffer.
fn assert_skipped(
    gpu: &Device,
    launch: impl Fn(&Buffer<u32>, &mut Buffer<u32>) -> Outcome,
) -> Outcome {
    let before = Vec::from_iter((0..4096).map(|i| i * 7 % 64 + 1));
    let input = gpu.upload(&before)?;
    let mut output = gpu.upload(&before)?;
    fail(gpu, &input)?;
    launch(&input, &mut output)?;
    assert_first(gpu.sync());
    assert_eq!(output.to_vec()?, before);
    launch(&input, &mut output)?;
    assert_ne!(output.to_vec()?, before);
    Ok(())
}

#[test]
fn no_kind_of_loop_writes() {
    #[kernel]
    fn histogram(x: &[u32], bins: &mut [u32]) {
        for &x in x {
            bins[x as usize % 8] += 1;
        }
    }
    #[kernel]
    fn transpose(side: usize, x: &[u32], y: &mut [u32]) {
        for row in 0..side {
            for column in 0..side {
                y[column * side + row] = x[row * side + column];
            }
        }
    }
    #[kernel]
    fn total(x: &[u32], y: &mut [u32]) {
        y[0] = x.iter().sum();
    }
    each_backend(|gpu| {
        assert_skipped(gpu, |_, y| add(gpu, 1, y))?;
        assert_skipped(gpu, |x, y| histogram(gpu, x, y.slice_mut(..8)?))?;
        assert_skipped(gpu, |x, y| transpose(gpu, 64, x, y))?;
        assert_skipped(gpu, |x, y| total(gpu, x, y))
    });
}

#[test]
fn nor_does_one_that_takes_every_block_or_more() {
    #[kernel]
    fn four(a: &[u32], b: &[u32], c: &[u32], y: &mut [u32]) {
        for i in 0..y.len() {
            y[i] = a[i] + b[i] + c[i];
        }
    }
    #[kernel]
    fn five(a: &[u32], b: &[u32], c: &[u32], d: &[u32], y: &mut [u32]) {
        for i in 0..y.len() {
            y[i] = a[i] + b[i] + c[i] + d[i];
        }
    }
    assert_eq!(four::KERNEL.storage_blocks(), 4);
    each_compute_backend(|like| {
        let few = options(like.backend()).storage_blocks(4);
        let gpu = &few.clone().open()?;
        assert_skipped(gpu, |x, y| four(gpu, x, x, x, y))?;
        assert_skipped(gpu, |x, y| five(gpu, x, x, x, x, y))?;
        let split = &few.block_bytes(8192).open()?;
        assert_skipped(split, |_, y| add(split, 1, y))
    });
}

#[test]
fn the_failed_kernel_goes_no_further_either() {
    #[kernel]
    fn check_and_fill(x: &[u32], y: &mut [u32]) {
        for &x in x {
            assert!(x == 0, "the first");
        }
        y.fill(9);
    }
    each_backend(|gpu| {
        let mut y = gpu.upload(&[1; 300])?;
        check_and_fill(gpu, &gpu.upload(&[0, 1])?, &mut y)?;
        assert_first(gpu.sync());
        assert_eq!(y.to_vec()?, [1; 300]);
        Ok(())
    });
}

#[test]
fn earlier_kernels_and_the_hosts_own_calls_take_effect() {
    #[kernel]
    fn fail_too(n: usize, x: &[u32]) {
        for &x in x {
            assert!(x == 0, "on the device");
        }
        assert!(n == 0, "on the host");
    }
    each_backend(|gpu| {
        let mut x = gpu.upload(&[1, 2, 3])?;
        add(gpu, 10, &mut x)?;
        let before = x.start_to_vec()?;
        fail(gpu, &x)?;
        x.set(1, 5)?;
        add(gpu, 100, &mut x)?;
        x.resize(4)?;
        let between = x.start_to_vec()?;
        assert_eq!(before.wait()?, [11, 12, 13]);
        add(gpu, 100, &mut x)?;
        fail_too(gpu, 1, &x)?;
        assert_first(between.wait());
        add(gpu, 1000, &mut x)?;
        assert_eq!(x.to_vec()?, [1011, 1005, 1013, 1000]);
        Ok(())
    });
}

#[test]
fn nothing_changes_behind_a_full_list() {
    #[kernel]
    fn touch(field: &mut Field<u32, 1>, sparse: &mut PagedField<u32, 1>) {
        for cell in field.cells() {
            field[cell] += 1;
        }
        for block in 0..3 {
            sparse[[256 * block]] = 7;
        }
    }
    #[kernel]
    fn empty(list: &mut List<u32>) {
        list.clear();
    }
    each_backend_but_fragment(|gpu| {
        let mut x = gpu.upload(&[4; 5])?;
        let mut short = List::with_capacity(gpu, 2)?;
        let mut long = List::with_capacity(gpu, 20)?;
        let mut field = Field::from_fn(gpu, Grid::new([6]), |_| 3)?;
        let mut sparse = PagedField::with_capacity(gpu, Grid::new([2560]), 2)?;
        push_all(gpu, &x, &mut long)?;
        push_all(gpu, &x, &mut short)?;

        add(gpu, 1, &mut x)?;
        push_all(gpu, &x, &mut long)?;
        push_all(gpu, &x, &mut short)?;
        touch(gpu, &mut field, &mut sparse)?;
        empty(gpu, &mut long)?;
        let error = gpu.sync().unwrap_err();
        assert!(matches!(error, Error::Full { needed: 5, .. }), "{error}");

        assert_eq!(x.to_vec()?, [4; 5]);
        assert_eq!(long.to_vec()?, [4; 5]);
        assert_eq!(field.to_vec()?, [3; 6]);
        assert_eq!(sparse.usage()?.blocks, 0);
        short.grow_to(0)?;
        assert_eq!(short.capacity(), 5);
        Ok(())
    });
}
