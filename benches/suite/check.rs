//! Comparing results with what they should be, on all cores.

use std::fmt::Debug;
use std::num::NonZero;
use std::thread;

use anyhow::{Result, ensure};

pub fn equal<T: PartialEq + Debug + Sync>(
    results: &[T],
    expected: impl Fn(usize) -> T + Sync,
) -> Result<()> {
    each_index(results.len(), 1, &|i| {
        let (result, expected) = (&results[i], expected(i));
        ensure!(
            *result == expected,
            "element {i} is {result:?}, not {expected:?}"
        );
        Ok(())
    })
}

/// Checks that no result is further than `tolerance` from its exact value.
pub fn close(results: &[f32], tolerance: f32, exact: impl Fn(usize) -> f64 + Sync) -> Result<()> {
    close_every(1, results, tolerance, exact)
}

/// The same for a sample, where exact values are dear. A prime `step` meets every place within a tile.
pub fn close_every(
    step: usize,
    results: &[f32],
    tolerance: f32,
    exact: impl Fn(usize) -> f64 + Sync,
) -> Result<()> {
    each_index(results.len(), step, &|i| {
        let (result, exact) = (results[i], exact(i));
        ensure!(
            (f64::from(result) - exact).abs() <= f64::from(tolerance),
            "element {i} is {result}, not {exact}"
        );
        Ok(())
    })
}

/// Gives each core a stretch of `0..len`, and visits every `step`th index from its end.
fn each_index(len: usize, step: usize, check: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    ensure!(len > 0, "there is no result");
    let share = len.div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
    thread::scope(|scope| {
        let stretches = (0..len)
            .step_by(share)
            .map(|start| start..len.min(start + share));
        let workers = stretches
            .map(|stretch| scope.spawn(move || stretch.rev().step_by(step).try_for_each(check)));
        Vec::from_iter(workers)
            .into_iter()
            .try_for_each(|worker| worker.join().expect("a check does not panic"))
    })
}
