//! The `shallow_water` example, with its choice of the time step. Times are of one step, which updates each cell once.

#[path = "../../../examples/shallow_water/water.rs"]
mod water;

use std::time::Instant;

use anyhow::{Result, ensure};
use vitric::bytemuck::cast_slice;
use vitric::glam::Vec3;

use self::water::{Water, basin, flow, hump};
use crate::bench::{Bench, Case, Times};
use crate::check;

pub const CASES: &[Case] = &[Case {
    name: "shallow-water",
    kernel: Some(flow::KERNEL),
    peer: "copy",
    target: None,
    run,
}];

/// The arrays that a step reads or writes: in each of its halves, two for each axis's fluxes and four for the update.
const ARRAYS_MOVED: usize = 16;

fn run(bench: &Bench) -> Result<Times> {
    let (gpu, side) = (&bench.gpu, bench.size(2048, 96));
    // The time in which a wave of speed one crosses so many cells.
    let crossing = |cells: f32| cells / side as f32;
    let (mut water, mut reference) = (
        Water::new(gpu, basin(side), hump)?,
        Water::new(gpu, basin(side), hump)?,
    );
    flow(gpu, &mut water, crossing(0.7))?;
    flow::cpu(&mut reference, crossing(0.7));
    let expected: &[f32] = cast_slice(reference.q.as_slice()?);
    check::close(cast_slice(water.q.as_slice()?), 1e-6, |i| {
        f64::from(expected[i])
    })?;

    // The number of steps in a call changes as the waves do, so one long call is timed, by its own count.
    let duration = crossing(bench.size(100.0, 5.0));
    bench.clock().warm_up(
        || Ok(flow(gpu, &mut water, crossing(5.0))?),
        || Ok(gpu.sync()?),
    )?;
    let start = Instant::now();
    let steps = flow(gpu, &mut water, duration)?;
    let vitric = 1e3 * start.elapsed().as_secs_f64() / f64::from(steps);

    let volume = |water: &Water| {
        water
            .q
            .as_slice()
            .map(|q| q.iter().map(|q| f64::from(q.z)).sum::<f64>())
    };
    let gain = volume(&water)? / volume(&reference)? - 1.0;
    ensure!(
        gain.abs() < 1e-5,
        "the volume has changed by {gain:.1e} of itself"
    );

    let size = format!(
        "{side}^2, {:.2e} cells/s",
        1e3 * (side * side) as f64 / vitric
    );
    Ok(Times {
        size,
        vitric,
        peer: bench.copy(ARRAYS_MOVED * side * side * size_of::<Vec3>())?,
    })
}
