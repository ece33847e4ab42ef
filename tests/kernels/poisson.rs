//! The `poisson` example, against the figures of Basilisk's test suite.

#[path = "../../examples/poisson/problem.rs"]
mod problem;

use vitric::{Backend, Device, Error};

use crate::harness::{each_backend, skips_long_tests};
use problem::{Problem, cycle};

/// The residual after each cycle and the last error, in the best precision that the device has.
fn solve(gpu: &Device, side: usize, cycles: usize) -> Result<(Vec<f32>, f64), Error> {
    if gpu.limits().has_f64() {
        let mut problem = Problem::<f64>::new(gpu, side)?;
        Ok((
            (0..cycles)
                .map(|_| cycle(gpu, &mut problem))
                .collect::<Result<_, _>>()?,
            problem.largest_error()?,
        ))
    } else {
        let mut problem = Problem::<f32>::new(gpu, side)?;
        Ok((
            (0..cycles)
                .map(|_| cycle(gpu, &mut problem))
                .collect::<Result<_, _>>()?,
            problem.largest_error()?,
        ))
    }
}

// One test, so that each device compiles the shaders once.
#[test]
fn it_converges_as_published() {
    if skips_long_tests() {
        return;
    }
    each_backend(|gpu| {
        let [coarse, fine] = [32, 64].map(|side| solve(gpu, side, 7).map(|(_, error)| error));
        let order = (coarse? / fine?).log2();
        assert!((order - 2.0).abs() < 0.02, "the error is of order {order}");
        if !matches!(gpu.backend(), Backend::Gl43 | Backend::Es31) {
            return Ok(());
        }

        let (residuals, error) = solve(gpu, 512, 9)?;
        // In f32, rounding stops the residual at about 0.06, where the third cycle gets near.
        let falling = if gpu.limits().has_f64() {
            &residuals[..]
        } else {
            &residuals[..2]
        };
        assert!(
            falling
                .windows(2)
                .all(|pair| (9.0..11.0).contains(&(pair[0] / pair[1]))),
            "{residuals:?}"
        );
        // The figure has three digits. An f32 near one is itself too coarse for the third.
        let rounding = if gpu.limits().has_f64() {
            0.0
        } else {
            f64::from(f32::EPSILON)
        };
        assert!(
            (error - 2.82e-5).abs() < 0.005e-5 + 2.0 * rounding,
            "{error:e}"
        );
        Ok(())
    });
}
