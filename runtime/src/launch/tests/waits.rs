//! When `start` waits. llvmpipe has always finished by then, so these tests count the waits. Their kernels are compiled.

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
    let above = x.iter().filter(|it| **it > total / 3).count();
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
        let (mut x, waits) = (gpu.upload(&[1, 2, 6])?, || {
            with_compute(gpu, |it| it.gl().waits.take())
        });
        let (mean, spread, elements) = (
            mean_above::start(gpu, 1, &x)?,
            spread::start(gpu, &x)?,
            x.start_to_vec()?,
        );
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
