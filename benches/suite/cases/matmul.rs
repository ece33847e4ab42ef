//! The product of two square matrices, from three plain loops and with explicit groups.

use anyhow::Result;
use vitric::glam::Vec4;
use vitric::{Buffer, Error, device, kernel};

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

/// A group computes 64 x 128 elements from slabs 16 deep, and each of its threads 8 x 8. It fetches the next slabs into
/// registers while it works on these. `n` is a multiple of 128.
#[kernel]
#[allow(clippy::needless_range_loop)]
fn in_groups(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    #[groups]
    for down in 0..n / 64 {
        #[groups]
        for across in 0..n / 128 {
            let from_a = |slab: usize, t: usize| a[(down * 64 + t / 16) * n + slab * 16 + t % 16];
            let from_b =
                |slab: usize, t: usize| b[(slab * 16 + t / 128) * n + across * 128 + t % 128];
            let (mut next_a, mut next_b) = ([0.0; 1024], [0.0; 2048]);
            fetch(&mut next_a, |t| from_a(0, t));
            fetch(&mut next_b, |t| from_b(0, t));
            // The slab of `a` is transposed. Padding spreads it over the banks.
            let (mut slab_a, mut slab_b) = ([[0.0; 68]; 16], [[0.0; 128]; 16]);
            let mut sums = [[[[Vec4::ZERO; 8]; 2]; 16]; 8];
            for slab in 0..n / 16 {
                #[threads]
                for t in 0..1024 {
                    slab_a[t % 16][t / 16] = next_a[t];
                }
                #[threads]
                for t in 0..2048 {
                    slab_b[t / 128][t % 128] = next_b[t];
                }
                let next = (slab + 1).min(n / 16 - 1);
                fetch(&mut next_a, |t| from_a(next, t));
                fetch(&mut next_b, |t| from_b(next, t));
                #[threads]
                for y in 0..8 {
                    #[threads]
                    for x in 0..16 {
                        for k in 0..16 {
                            for half in 0..2 {
                                let right = Vec4::from_array(
                                    [0, 1, 2, 3].map(|i| slab_b[k][half * 64 + x * 4 + i]),
                                );
                                for row in 0..8 {
                                    sums[y][x][half][row] += slab_a[k][y * 8 + row] * right;
                                }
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
                        for half in 0..2 {
                            for i in 0..4 {
                                let column = across * 128 + half * 64 + x * 4 + i;
                                c[(down * 64 + y * 8 + row) * n + column] =
                                    sums[y][x][half][row][i];
                            }
                        }
                    }
                }
            }
        }
    }
}

#[device]
#[allow(clippy::needless_range_loop)]
fn fetch<const N: usize>(registers: &mut [f32; N], element: impl Fn(usize) -> f32) {
    #[threads]
    for t in 0..N {
        registers[t] = element(t);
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
    let exact = |at: usize| {
        (0..n)
            .map(|k| f64::from(a[at / n * n + k]) * f64::from(b[k * n + at % n]))
            .sum()
    };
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
        let time = unsafe {
            gl.bind(
                include_str!("matmul.glsl"),
                &[("N", n)],
                &[&a, &b, &c],
                [n / 64; 2],
            )
        }?
        .time()?;
        check(gl.read(&c)?)?;
        Ok(time)
    })?;
    Ok(Times {
        size: format!("{n} x {n} x {n}"),
        vitric,
        peer,
    })
}
