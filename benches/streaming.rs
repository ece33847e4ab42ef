//! Times plainly written saxpy and sum against hand-tuned GLSL on the same device, and mpm88's substep.

#[path = "streaming/gl.rs"]
mod gl;
#[path = "streaming/measure.rs"]
mod measure;
#[path = "../examples/common/mpm.rs"]
mod mpm;
#[path = "streaming/tuned.rs"]
mod tuned;
#[path = "../examples/mpm88/water.rs"]
mod water;

use anyhow::Result;
use clap::Parser;
use vitric::{Backend, Device, kernel};

use measure::{Measurement, Problem, SCALE, TREE_SUM_ERROR, time};
use water::{Water, falling_block};

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[kernel]
fn sum_into(x: &[f32], out: &mut [f32]) {
    let mut s = 0.0;
    for i in 0..x.len() {
        s += x[i];
    }
    out[0] = s;
}

#[kernel]
fn sum(x: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..x.len() {
        s += x[i];
    }
    s
}

const ROWS: [&str; 3] = ["saxpy", "sum, left on the device", "sum, returned"];

/// Times saxpy and sum against hand-tuned GLSL, and mpm88's substep
#[derive(Parser)]
struct Options {
    /// Use 2^N elements [default: 26, or 20 on Cpu and software renderers]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(10..=28))]
    log2_len: Option<u32>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let gpu = Device::new()?;
    let (name, on_cpu) = (gpu.to_string(), gpu.backend() == Backend::Cpu);
    let software =
        on_cpu || ["llvmpipe", "softpipe", "swiftshader"].iter().any(|word| name.to_lowercase().contains(word));
    let log2_len = options.log2_len.unwrap_or(if software { 20 } else { 26 });
    println!("2^{log2_len} f32 on {name}");

    let problem = Problem::new(1 << log2_len);
    let plain = measure_kernels(&gpu, &problem)?;
    let substep = time_substep(&gpu)?;
    drop(gpu);
    let tuned = if on_cpu { None } else { Some(tuned::measure(&name, &problem)?) };

    println!("{:24}{:>11}{:>9}{:>11}{:>9}{:>7}", "", "Vitric ms", "error", "tuned ms", "error", "ratio");
    for (row, (label, plain)) in ROWS.iter().zip(plain).enumerate() {
        match tuned.map(|tuned| tuned[row]) {
            Some(tuned) => println!("{label:24}{plain}{tuned}{:7.2}", plain.milliseconds / tuned.milliseconds),
            None => println!("{label:24}{plain}"),
        }
    }
    println!("{:24}{substep:11.4}", "mpm88, 8192 particles");
    Ok(())
}

/// One measurement for each of `ROWS`.
fn measure_kernels(gpu: &Device, problem: &Problem) -> Result<[Measurement; 3]> {
    let (x, mut y, mut out) = (gpu.upload(&problem.x)?, gpu.upload(&problem.y)?, gpu.zeros(1)?);
    let wait = || Ok(gpu.sync()?);
    // `Cpu` adds in order, where each addition may cost half a unit in the last place.
    let in_order_error = problem.x.len() as f64 * f64::from(f32::EPSILON) / 2.0;
    let sum_error = if gpu.backend() == Backend::Cpu { in_order_error } else { TREE_SUM_ERROR };

    saxpy(gpu, SCALE, &x, &mut y)?;
    Ok([
        Measurement {
            error: problem.check_saxpy(&y.to_vec()?)?,
            milliseconds: time(|| Ok(saxpy(gpu, SCALE, &x, &mut y)?), wait)?,
        },
        Measurement {
            milliseconds: time(|| Ok(sum_into(gpu, &x, &mut out)?), wait)?,
            error: problem.check_sum(out.get(0)?, sum_error)?,
        },
        Measurement {
            error: problem.check_sum(sum(gpu, &x)?, sum_error)?,
            milliseconds: time(|| Ok(sum(gpu, &x)?), wait)?,
        },
    ])
}

fn time_substep(gpu: &Device) -> Result<f64> {
    let mut water = Water::new(gpu, &falling_block(8192))?;
    time(|| Ok(water.advance(gpu, 1)?), || Ok(gpu.sync()?))
}
