//! Estimates π from the share of a square's cells that lie inside a quarter circle.

use clap::Parser;
use vitric::{Backend, Device, kernel};

#[kernel]
fn cells_inside(side: u32) -> u32 {
    let mut inside = 0;
    for cell in 0..side * side {
        let x = ((cell % side) as f32 + 0.5) / side as f32;
        let y = ((cell / side) as f32 + 0.5) / side as f32;
        if x * x + y * y < 1.0 {
            inside += 1;
        }
    }
    inside
}

fn main() -> anyhow::Result<()> {
    let side = Options::parse().side;
    let gpu = Device::new()?;
    eprintln!("running on {gpu}");
    if gpu.backend() == Backend::Cpu {
        gpu.skipped().iter().for_each(|why| eprintln!("  {why}"));
    }
    let inside = cells_inside(&gpu, side)?;
    println!("π ≈ {:.6}", 4.0 * inside as f64 / (side * side) as f64);
    Ok(())
}

/// Estimates π from the share of a square's cells that lie inside a quarter circle
#[derive(Parser)]
struct Options {
    /// Cells along a side of the square
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=65_535))]
    side: u32,
}
