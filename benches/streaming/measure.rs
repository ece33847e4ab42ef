//! The inputs, the clock and the checks that both sides of the comparison share.

use std::fmt;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};

/// The `a` of saxpy.
pub const SCALE: f32 = 1e-3;

/// The relative error allowed to a sum that is taken as a tree.
pub const TREE_SUM_ERROR: f64 = 1e-5;

const BATCHES: usize = 5;
const RUNS_IN_BATCH: u32 = 20;

#[derive(Clone, Copy)]
pub struct Measurement {
    pub milliseconds: f64,
    /// Relative to the result in `f64`.
    pub error: f64,
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:11.4}{:9.1e}", self.milliseconds, self.error)
    }
}

/// Milliseconds a run: after one run to warm up, the median over batches that each end with `wait`.
pub fn time<T>(mut run: impl FnMut() -> Result<T>, wait: impl Fn() -> Result<()>) -> Result<f64> {
    run()?;
    wait()?;
    let mut batches = [0.0; BATCHES];
    for milliseconds in &mut batches {
        let start = Instant::now();
        for _ in 0..RUNS_IN_BATCH {
            black_box(run()?);
        }
        wait()?;
        *milliseconds = 1e3 * start.elapsed().as_secs_f64() / f64::from(RUNS_IN_BATCH);
    }
    batches.sort_by(f64::total_cmp);
    Ok(batches[BATCHES / 2])
}

pub struct Problem {
    pub x: Vec<f32>,
    pub y: Vec<f32>,
}

impl Problem {
    pub fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut values = || (0..len).map(|_| random.f32()).collect();
        Self { x: values(), y: values() }
    }

    /// The largest relative error in `y` after one saxpy, which may round twice.
    pub fn check_saxpy(&self, y: &[f32]) -> Result<f64> {
        let mut largest = 0.0f64;
        for (i, (&x, &before)) in self.x.iter().zip(&self.y).enumerate() {
            let exact = f64::from(SCALE) * f64::from(x) + f64::from(before);
            let error = relative_error(y[i], exact);
            ensure!(error <= 2.0 * f64::from(f32::EPSILON), "saxpy gave {} at index {i}, not {exact}", y[i]);
            largest = largest.max(error);
        }
        Ok(largest)
    }

    /// The relative error of `sum` as the sum of `x`.
    pub fn check_sum(&self, sum: f32, allowed: f64) -> Result<f64> {
        let exact = self.x.iter().copied().map(f64::from).sum();
        let error = relative_error(sum, exact);
        ensure!(error <= allowed, "sum gave {sum}, not {exact}");
        Ok(error)
    }
}

fn relative_error(value: f32, exact: f64) -> f64 {
    (f64::from(value) - exact).abs() / exact.max(f64::MIN_POSITIVE)
}
