//! Frames of three bytes a pixel. Their width is odd, so neither pixels nor rows start at word boundaries.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn look_up(table: &[u8], frame: &[[u8; 3]], out: &mut [[u8; 3]]) {
    for i in 0..frame.len() {
        for channel in 0..3 {
            out[i][channel] = table[frame[i][channel] as usize];
        }
    }
}

/// Bilinear, with places in 65,536ths of a pixel and weights in 256ths.
#[kernel]
fn resize(from: [usize; 2], to: [usize; 2], frame: &[[u8; 3]], out: &mut [[u8; 3]]) {
    let ([width, height], [out_width, out_height]) = (from, to);
    let (x_step, y_step) = (
        ((width - 1) << 16) / out_width,
        ((height - 1) << 16) / out_height,
    );
    let mix = |a: u32, b: u32, place: usize| {
        let weight = (place >> 8) as u32 & 255;
        a * (256 - weight) + b * weight
    };
    for y in 0..out_height {
        for x in 0..out_width {
            let (across, down) = (x * x_step, y * y_step);
            let corner = (down >> 16) * width + (across >> 16);
            for channel in 0..3 {
                let at = |i: usize| frame[i][channel] as u32;
                let upper = mix(at(corner), at(corner + 1), across);
                let lower = mix(at(corner + width), at(corner + width + 1), across);
                out[y * out_width + x][channel] = (mix(upper, lower, down) >> 16) as u8;
            }
        }
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "look-up",
        kernel: Some(look_up::KERNEL),
        peer: "copy",
        target: Some(1.3),
        run: run_look_up,
    },
    Case {
        name: "resize",
        kernel: Some(resize::KERNEL),
        peer: "copy",
        target: None,
        run: run_resize,
    },
];

fn run_look_up(bench: &Bench) -> Result<Times> {
    let ([width, height], pixels) = noise(bench);
    let table: [u8; 256] =
        std::array::from_fn(|level| (255.0 * (level as f32 / 255.0).sqrt()) as u8);

    let gpu = &bench.gpu;
    let (levels, frame, mut out) = (
        gpu.upload(&table)?,
        gpu.upload(&pixels)?,
        gpu.zeros(pixels.len())?,
    );
    let vitric = bench.time(|| look_up(gpu, &levels, &frame, &mut out))?;
    check::equal(&out.to_vec()?, |i| {
        pixels[i].map(|level| table[usize::from(level)])
    })?;
    Ok(Times {
        size: format!("{width} x {height}"),
        vitric,
        peer: bench.copy(2 * size_of_val(&*pixels))?,
    })
}

fn run_resize(bench: &Bench) -> Result<Times> {
    let (from, pixels) = noise(bench);
    let to = from.map(|len| (len * 2 / 3) | 1);
    let mut resized = vec![[0; 3]; to[0] * to[1]];
    resize::cpu(from, to, &pixels, &mut resized);

    let gpu = &bench.gpu;
    let (frame, mut out) = (gpu.upload(&pixels)?, gpu.zeros(resized.len())?);
    let vitric = bench.time(|| resize(gpu, from, to, &frame, &mut out))?;
    check::equal(&out.to_vec()?, |i| resized[i])?;
    let peer = bench.copy(size_of_val(&*pixels) + size_of_val(&*resized))?;
    Ok(Times {
        size: format!("{} x {} to 2/3", from[0], from[1]),
        vitric,
        peer,
    })
}

/// A frame's width and height, and its pixels.
fn noise(bench: &Bench) -> ([usize; 2], Vec<[u8; 3]>) {
    let [width, height] = bench.size([7681, 4321], [517, 301]);
    let pixels = random::values(width * height, 1, |random| {
        let [red, green, blue, _] = random.u32(..).to_le_bytes();
        [red, green, blue]
    });
    ([width, height], pixels)
}
