//! One Jacobi sweep: each inner cell of a square becomes the mean of its four neighbours.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
pub fn jacobi(side: usize, u: &[f32], v: &mut [f32]) {
    for y in 1..side - 1 {
        for x in 1..side - 1 {
            let i = y * side + x;
            v[i] = 0.25 * (u[i - side] + u[i + side] + u[i - 1] + u[i + 1]);
        }
    }
}

pub const CASES: &[Case] = &[Case {
    name: "jacobi",
    kernel: Some(jacobi::KERNEL),
    peer: "tuned",
    target: Some(1.10),
    run,
}];

pub fn check_jacobi(u: &[f32], side: usize, results: &[f32]) -> Result<()> {
    check::close(results, f32::EPSILON, |i| {
        let is_inner = [i / side, i % side]
            .iter()
            .all(|coordinate| (1..side - 1).contains(coordinate));
        if is_inner {
            [i - side, i + side, i - 1, i + 1]
                .map(|at| f64::from(u[at]) / 4.0)
                .iter()
                .sum()
        } else {
            0.0
        }
    })
}

pub fn time_jacobi(bench: &Bench, u: &[f32], side: usize) -> Result<f64> {
    let gpu = &bench.gpu;
    let (on_device, mut v) = (gpu.upload(u)?, gpu.zeros(side * side)?);
    let time = bench.time(|| jacobi(gpu, side, &on_device, &mut v))?;
    check_jacobi(u, side, &v.to_vec()?).map(|()| time)
}

fn run(bench: &Bench) -> Result<Times> {
    let side = bench.size(8192, 512);
    let u = random::floats(side * side, 1);

    let vitric = time_jacobi(bench, &u, side)?;
    let peer = bench.peer(|gl| {
        let (on_device, v) = (gl.upload(&u)?, gl.zeros::<f32>(side * side)?);
        let groups = [side / 512 * (side / 2 - 1), 1];
        // SAFETY: the shader keeps to a square of `SIDE`, which both buffers hold, in whole tiles of 512 x 2.
        let time = unsafe {
            gl.bind(
                include_str!("jacobi.glsl"),
                &[("SIDE", side)],
                &[&on_device, &v],
                groups,
            )
        }?
        .time()?;
        check_jacobi(&u, side, &gl.read(&v)?)?;
        Ok(time)
    })?;
    Ok(Times {
        size: format!("{side} x {side}"),
        vitric,
        peer,
    })
}
