//! When `start` waits. llvmpipe has always finished by then, so these tests count the waits. Their kernels are
//! compiled.

use super::{each_gl_backend, with_compute};
use crate::kernel;

#[kernel]
fn mean_above(floor: u32, x: &[u32]) -> Option<u32> {
    let total: u32 = x.iter().sum();
    if total == 0 {
        None
    } else {
        Some(total / x.len() as u32 - floor)
    }
}

#[kernel]
fn spread(x: &[u32]) -> (u32, usize) {
    let total: u32 = x.iter().sum();
    let above = x.iter().filter(|x| **x > total / 3).count();
    (total + x.len() as u32, above)
}

#[kernel]
fn clear_if_large(x: &mut [u32]) -> u32 {
    let total: u32 = x.iter().sum();
    if total > 5 {
        x.fill(0);
    }
    total
}

#[test]
fn start_waits_only_where_the_device_decides_which_tasks_run() {
    each_gl_backend(|gpu| {
        let mut x = gpu.upload(&[1, 2, 6])?;
        let waits = || with_compute(gpu, |compute| compute.gl().waits.take());
        let mean = mean_above::start(gpu, 1, &x)?;
        let spread = spread::start(gpu, &x)?;
        let elements = x.start_to_vec()?;
        assert_eq!(waits(), 0);
        let total = clear_if_large::start(gpu, &mut x)?;
        assert_eq!(waits(), 1);
        assert_eq!(
            (mean.wait()?, spread.wait()?, elements.wait()?),
            (Some(2), (12, 1), vec![1, 2, 6])
        );
        assert_eq!((total.wait()?, waits()), (9, 4));
        Ok(())
    });
}

#[kernel]
fn raise(rounds: u32, x: &mut [u32]) {
    assert!(x[0] > 0);
    #[serial]
    for _ in 0..rounds {
        x.iter_mut().for_each(|x| *x += 1);
    }
}

#[test]
fn a_check_on_the_device_does_not_make_a_loop_wait() {
    each_gl_backend(|gpu| {
        let mut x = gpu.upload(&[1, 2])?;
        raise(gpu, 500, &mut x)?;
        assert_eq!(with_compute(gpu, |compute| compute.gl().waits.take()), 0);
        // This is long enough for the host to look for a panic, and to go on.
        raise(gpu, 2500, &mut x)?;
        assert_eq!(x.to_vec()?, [3001, 3002]);
        Ok(())
    });
}

#[kernel]
fn pick(len: usize, x: &mut [u32]) {
    assert!(x[0] > 0);
    let scratch = vec![[7; 4]; len];
    x[0] = scratch[x[0] as usize][0];
}

#[test]
fn only_scratch_that_is_large_and_the_largest_so_far_is_waited_for() {
    each_gl_backend(|gpu| {
        let mut x = gpu.upload(&[1])?;
        for (len, waits) in [(8, 0), (1 << 20, 0), ((1 << 20) + 1, 1), ((1 << 20) + 1, 0)] {
            pick(gpu, len, &mut x)?;
            assert_eq!(
                with_compute(gpu, |compute| compute.gl().waits.take()),
                waits
            );
        }
        assert_eq!(x.to_vec()?, [7]);
        Ok(())
    });
}
