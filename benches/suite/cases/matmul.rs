//! The product of two square matrices, from three plain loops.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

pub const CASES: &[Case] =
    &[Case { name: "matmul", kernel: Some(matmul::KERNEL), peer: "tuned", target: Some(1.5), run }];

fn run(bench: &Bench) -> Result<Times> {
    let (n, step) = bench.size((4096, 1009), (128, 1));
    let (a, b) = (random::floats(n * n, 1), random::floats(n * n, 2));
    let exact = |at: usize| (0..n).map(|k| f64::from(a[at / n * n + k]) * f64::from(b[k * n + at % n])).sum();
    // An element is about `n / 4`.
    let check = |c: Vec<f32>| check::close_every(step, &c, 1e-5 * n as f32 / 4.0, exact);

    let vitric = {
        let gpu = &bench.gpu;
        let (a, b, mut c) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeros(n * n)?);
        let time = bench.time(|| matmul(gpu, n, &a, &b, &mut c))?;
        check(c.to_vec()?)?;
        time
    };
    let peer = bench.peer(|gl| {
        let (a, b, c) = (gl.upload(&a)?, gl.upload(&b)?, gl.zeros::<f32>(n * n)?);
        // SAFETY: the buffers hold squares of side `N`, which the shader's tiles of 64 divide.
        let time = unsafe { gl.bind(include_str!("matmul.glsl"), &[("N", n)], &[&a, &b, &c], [n / 64; 2]) }?.time()?;
        check(gl.read(&c)?)?;
        Ok(time)
    })?;
    Ok(Times { size: format!("{n} x {n} x {n}"), vitric, peer })
}
