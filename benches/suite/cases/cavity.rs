//! The `cavity` example. Times are of one step, with its viscous sweeps and its multigrid cycle.

#[path = "../../../examples/cavity/flow.rs"]
mod flow;
#[path = "../../../examples/cavity/steady.rs"]
#[allow(dead_code, reason = "only a coarse grid is run until it is steady")]
mod steady;

use anyhow::{Result, ensure};
use vitric::grid::Axis;

use self::flow::{Cavity, refine, step};
use crate::bench::{Bench, Case, Times};

pub const CASES: &[Case] = &[Case {
    name: "cavity",
    kernel: Some(step::KERNEL),
    peer: "",
    target: None,
    run,
}];

const REYNOLDS: f32 = 1000.0;
/// Heights on the vertical centre line, and u there, from Botella and Peyret (1998).
const PROFILE: [(f32, f32); 4] = [
    (0.0625, -0.20233),
    (0.1719, -0.38857),
    (0.5, -0.06206),
    (0.8516, 0.33722),
];

/// Goes on from the steady flow on a coarser grid, which has sources and sinks on this one until the steps remove them.
fn run(bench: &Bench) -> Result<Times> {
    let (gpu, side) = (&bench.gpu, bench.size(2048, 96));
    let (mut coarse, mut cavity) = (
        Cavity::new(gpu, REYNOLDS, bench.size(128, 48))?,
        Cavity::new(gpu, REYNOLDS, side)?,
    );
    steady::settle(gpu, &mut coarse)?;
    refine(gpu, &coarse, &mut cavity)?;
    (0..50).try_for_each(|_| step(gpu, &mut cavity))?;
    let vitric = bench.time(|| step(gpu, &mut cavity))?;

    let u = cavity.velocity.fetch()?;
    for (y, right) in PROFILE {
        let found = u.sample(Axis::X, [0.5, y]);
        ensure!(
            (found - right).abs() < bench.size(0.005, 0.02),
            "u is {found} at height {y}, not {right}"
        );
    }
    for c in u.cells() {
        let outflow: f32 = u
            .grid()
            .axes()
            .map(|axis| u[c.high_face(axis)] - u[c.low_face(axis)])
            .sum();
        ensure!(
            outflow.abs() < 1e-4,
            "{outflow} flows out of cell {:?}",
            c.index()
        );
    }
    Ok(Times {
        size: format!(
            "{side}^2, {:.2e} cells/s",
            1e3 * (side * side) as f64 / vitric
        ),
        vitric,
        peer: None,
    })
}
