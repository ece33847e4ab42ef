//! A separable blur of nine taps, along the rows and then down the columns. Edges repeat.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn blur(
    width: usize,
    height: usize,
    taps: [f32; 9],
    image: &[f32],
    across: &mut [f32],
    out: &mut [f32],
) {
    for y in 0..height {
        for x in 0..width {
            let mut sum = 0.0;
            for k in 0..9 {
                sum += taps[k] * image[y * width + (x + k).saturating_sub(4).min(width - 1)];
            }
            across[y * width + x] = sum;
        }
    }
    for y in 0..height {
        for x in 0..width {
            let mut sum = 0.0;
            for k in 0..9 {
                sum += taps[k] * across[(y + k).saturating_sub(4).min(height - 1) * width + x];
            }
            out[y * width + x] = sum;
        }
    }
}

pub const CASES: &[Case] = &[Case {
    name: "blur",
    kernel: Some(blur::KERNEL),
    peer: "copy",
    target: None,
    run,
}];

fn run(bench: &Bench) -> Result<Times> {
    let (width, height, step) = bench.size((8192, 4096, 101), (517, 301, 1));
    let taps =
        [1.0, 8.0, 28.0, 56.0, 70.0, 56.0, 28.0, 8.0, 1.0].map(|binomial: f32| binomial / 256.0);
    let pixels = random::floats(width * height, 1);
    let near =
        |at: usize, len: usize| (0..9).map(move |k| (taps[k], (at + k).clamp(4, len + 3) - 4));
    let along_row = |y: usize, x| {
        near(x, width)
            .map(|(tap, x)| f64::from(tap * pixels[y * width + x]))
            .sum::<f64>()
    };
    let exact = |i: usize| {
        near(i / width, height)
            .map(|(tap, y)| f64::from(tap) * along_row(y, i % width))
            .sum()
    };

    let gpu = &bench.gpu;
    let (image, mut across, mut out) = (
        gpu.upload(&pixels)?,
        gpu.zeros(pixels.len())?,
        gpu.zeros(pixels.len())?,
    );
    let vitric = bench.time(|| blur(gpu, width, height, taps, &image, &mut across, &mut out))?;
    check::close_every(step, &out.to_vec()?, 9.0 * f32::EPSILON, exact)?;
    Ok(Times {
        size: format!("{width} x {height}"),
        vitric,
        peer: bench.copy(3 * size_of_val(&*pixels))?,
    })
}
