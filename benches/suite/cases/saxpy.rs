//! A scaled vector added to another: long, for bandwidth, and short, for the cost of a launch.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "saxpy",
        kernel: Some(saxpy::KERNEL),
        peer: "tuned",
        target: Some(1.10),
        run: |bench| run(bench, bench.size(1 << 26, 1 << 18)),
    },
    Case {
        name: "launch",
        kernel: Some(saxpy::KERNEL),
        peer: "raw GL",
        target: Some(1.25),
        run: |bench| run(bench, 64),
    },
];

pub const A: f32 = 1e-3;

pub fn check_saxpy(x: &[f32], y: &[f32], results: &[f32]) -> Result<()> {
    check::close(results, f32::EPSILON, |i| {
        f64::from(A * x[i]) + f64::from(y[i])
    })
}

pub fn time_saxpy(bench: &Bench, x: &[f32], y: &[f32]) -> Result<f64> {
    let gpu = &bench.gpu;
    let (input, mut output) = (gpu.upload(x)?, gpu.upload(y)?);
    saxpy(gpu, A, &input, &mut output)?;
    check_saxpy(x, y, &output.to_vec()?)?;
    bench.time(|| saxpy(gpu, A, &input, &mut output))
}

fn run(bench: &Bench, len: usize) -> Result<Times> {
    let (x, y) = (random::floats(len, 1), random::floats(len, 2));
    let check = |results: Vec<f32>| check_saxpy(&x, &y, &results);

    let vitric = time_saxpy(bench, &x, &y)?;
    let peer = bench.peer(|gl| {
        let (x, y) = (gl.upload(&x)?, gl.upload(&y)?);
        let (constants, groups) = ([("VECTORS", len / 4)], len.div_ceil(2048));
        // SAFETY: the shader touches no vector beyond `VECTORS`.
        let tuned = unsafe {
            gl.bind(
                include_str!("saxpy.glsl"),
                &constants,
                &[&x, &y],
                [groups, 1],
            )
        }?;
        let launch = || {
            tuned.set_argument(A);
            tuned.run();
        };
        launch();
        check(gl.read(&y)?)?;
        gl.time(launch)
    })?;
    Ok(Times {
        size: len.to_string(),
        vitric,
        peer,
    })
}
