//! Four element-wise loops in a row, which need only one trip through memory.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn chain(gain: f32, x: &[f32], bias: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] = gain * x[i];
    }
    for i in 0..y.len() {
        y[i] -= bias[i];
    }
    for i in 0..y.len() {
        y[i] = y[i].max(0.0);
    }
    for i in 0..y.len() {
        y[i] += x[i];
    }
}

pub const CASES: &[Case] = &[Case {
    name: "chain",
    kernel: Some(chain::KERNEL),
    peer: "copy",
    target: Some(1.3),
    run,
}];

fn run(bench: &Bench) -> Result<Times> {
    let len = bench.size(1 << 25, 200_001);
    let (x, bias) = (random::whole_floats(len, 1), random::whole_floats(len, 2));
    let expected = |i: usize| (3.0 * x[i] - bias[i]).max(0.0) + x[i];

    let gpu = &bench.gpu;
    let (x, bias, mut y) = (gpu.upload(&x)?, gpu.upload(&bias)?, gpu.zeros(len)?);
    let vitric = bench.time(|| chain(gpu, 3.0, &x, &bias, &mut y))?;
    check::equal(&y.to_vec()?, expected)?;
    Ok(Times {
        size: len.to_string(),
        vitric,
        peer: bench.copy(3 * len * size_of::<f32>())?,
    })
}
