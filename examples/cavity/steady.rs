//! Runs the flow until it no longer changes, on ever finer grids.

use anyhow::{Context, Result, bail, ensure};
use vitric::Device;
use vitric::grid::Field;

use super::flow::{Cavity, drift, refine, step};

/// The slowest disturbance in a unit square dies away at about this rate, times the viscosity.
const SLOWEST_DECAY: f32 = 52.0;
/// How often the flow is looked at while that disturbance shrinks by a factor of e.
const LOOKS_A_DECAY: f32 = 8.0;
/// The flow is steady once all the change that is still to come is below this share of the lid's speed.
const TOLERANCE: f32 = 1e-3;
/// Several times what a start from rest takes.
const MOST_LOOKS: usize = 256;

/// The fewest cells along a side that put one within the boundary layers, which are 1/√Re thick.
pub fn least_size(reynolds: f32) -> usize {
    (reynolds.sqrt().ceil() as usize).max(8)
}

/// The steady flow in `size` by `size` cells. It starts from that in half as many, where steps are longer and cheaper.
pub fn solve(gpu: &Device, reynolds: f32, size: usize) -> Result<Cavity> {
    let least = least_size(reynolds);
    ensure!(
        size >= least,
        "{size} cells a side are too few for Re {reynolds}, which needs at least {least}"
    );
    let mut cavity = Cavity::new(gpu, reynolds, size)
        .with_context(|| format!("cannot hold {size} x {size} cells"))?;
    if size.div_ceil(2) >= least {
        refine(gpu, &solve(gpu, reynolds, size.div_ceil(2))?, &mut cavity)?;
    }
    let steps = settle(gpu, &mut cavity)
        .with_context(|| format!("Re {reynolds} in {size} x {size} cells"))?;
    eprintln!("{size} x {size} cells: steady after {steps} steps");
    Ok(cavity)
}

/// Steps until the flow is steady, and returns how often.
///
/// One step's change may be as small as rounding while the flow is far from steady, so this compares over many.
pub fn settle(gpu: &Device, cavity: &mut Cavity) -> Result<usize> {
    let decay_a_step = SLOWEST_DECAY * cavity.viscosity * cavity.dt;
    let steps = (1.0 / (LOOKS_A_DECAY * decay_a_step)).ceil() as usize;
    let mut earlier = Field::new(gpu, cavity.velocity.grid())?;
    drift(gpu, &cavity.velocity, &mut earlier)?;
    for look in 1..=MOST_LOOKS {
        for _ in 0..steps {
            step(gpu, cavity)?;
        }
        let change = drift(gpu, &cavity.velocity, &mut earlier)?;
        ensure!(
            change < 2.0,
            "the flow diverged within {} steps",
            look * steps
        );
        if change < TOLERANCE * decay_a_step * steps as f32 {
            return Ok(look * steps);
        }
    }
    bail!(
        "the flow has not settled after {} steps",
        MOST_LOOKS * steps
    )
}
