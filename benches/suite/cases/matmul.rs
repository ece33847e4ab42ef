//! The product of two square matrices, from three plain loops and with explicit groups.

use anyhow::Result;
use vitric::glam::Vec4;
use vitric::{Buffer, Error, kernel};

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

/// A group computes 64 x 64 elements from slabs 16 deep, and each of its threads 8 x 4. `n` is a multiple of 64.
#[kernel]
#[allow(clippy::needless_range_loop)]
fn in_groups(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    #[groups]
    for down in 0..n / 64 {
        #[groups]
        for across in 0..n / 64 {
            // The slab of `a` is transposed. Padding spreads it over the banks.
            let (mut slab_a, mut slab_b) = ([[0.0; 68]; 16], [[0.0; 64]; 16]);
            let mut sums = [[[Vec4::ZERO; 8]; 16]; 8];
            for slab in 0..n / 16 {
                #[threads]
                for t in 0..1024 {
                    slab_a[t % 16][t / 16] = a[(down * 64 + t / 16) * n + slab * 16 + t % 16];
                    slab_b[t / 64][t % 64] = b[(slab * 16 + t / 64) * n + across * 64 + t % 64];
                }
                #[threads]
                for y in 0..8 {
                    #[threads]
                    for x in 0..16 {
                        for k in 0..16 {
                            let right = Vec4::from_array([0, 1, 2, 3].map(|column| slab_b[k][x * 4 + column]));
                            for row in 0..8 {
                                sums[y][x][row] += slab_a[k][y * 8 + row] * right;
                            }
                        }
                    }
                }
            }
            #[threads]
            for y in 0..8 {
                #[threads]
                for x in 0..16 {
                    for row in 0..8 {
                        for column in 0..4 {
                            c[(down * 64 + y * 8 + row) * n + across * 64 + x * 4 + column] = sums[y][x][row][column];
                        }
                    }
                }
            }
        }
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "matmul",
        kernel: Some(matmul::KERNEL),
        peer: "tuned",
        target: Some(1.5),
        run: |bench| run(bench, |n, a, b, c| matmul(&bench.gpu, n, a, b, c)),
    },
    Case {
        name: "matmul-groups",
        kernel: Some(in_groups::KERNEL),
        peer: "tuned",
        target: Some(1.1),
        run: |bench| run(bench, |n, a, b, c| in_groups(&bench.gpu, n, a, b, c)),
    },
];

fn run(
    bench: &Bench,
    multiply: impl Fn(usize, &Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>) -> Result<(), Error>,
) -> Result<Times> {
    let (n, step) = bench.size((4096, 1009), (128, 1));
    let (a, b) = (random::floats(n * n, 1), random::floats(n * n, 2));
    let exact = |at: usize| (0..n).map(|k| f64::from(a[at / n * n + k]) * f64::from(b[k * n + at % n])).sum();
    // An element is about `n / 4`.
    let check = |c: Vec<f32>| check::close_every(step, &c, 1e-5 * n as f32 / 4.0, exact);

    let vitric = {
        let gpu = &bench.gpu;
        let (a, b, mut c) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeros(n * n)?);
        let time = bench.time(|| multiply(n, &a, &b, &mut c))?;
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
