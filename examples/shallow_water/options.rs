//! What a run is asked for, and what it prints and saves.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use vitric::Device;
use vitric::glam::Vec3;
use vitric::grid::Field;

use super::cli::{Output, number_in};
use super::{plot, water};

/// The steps are shortened to end on so many equal stages of a run.
pub const STAGES: u32 = 8;

#[derive(clap::Args)]
pub struct Options {
    /// Cells along a side
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u16).range(4..=8192))]
    pub size: u16,
    /// When to stop; a ripple crosses the basin in about 3
    #[arg(long, default_value_t = 2.5, value_parser = number_in(0.001..=20.0))]
    pub time: f32,
    /// Where to save a PNG of the last depth
    #[arg(short, long, default_value = "shallow_water.png")]
    out: PathBuf,
    /// Where to save that depth for NumPy, indexed by [x, y]
    #[arg(long, default_value = "shallow_water.npy")]
    npy: PathBuf,
}

impl Options {
    /// The picture's file and the array's.
    pub fn check_files(&self) -> Result<[Output<'_>; 2]> {
        ensure!(self.out != self.npy, "--out and --npy name the same file");
        Ok([Output::check(&self.out)?, Output::check(&self.npy)?])
    }

    pub fn save(&self, gpu: &Device, q: &[Vec3], [picture, array]: [Output<'_>; 2]) -> Result<()> {
        let mut depth = Field::new(gpu, water::basin(self.size.into()))?;
        depth.write(0, &Vec::from_iter(q.iter().map(|q| q.z)))?;
        picture.save(&plot::png(&depth, colorous::YELLOW_GREEN_BLUE)?)?;
        array.save(&plot::npy(&depth)?)
    }
}

/// Prints a line about the whole basin, whose area is one.
pub fn report(time: f32, steps: u32, q: &[Vec3]) {
    let depths = || q.iter().map(|q| f64::from(q.z));
    let volume = depths().sum::<f64>() / q.len() as f64;
    let (least, greatest) = (
        depths().fold(f64::MAX, f64::min),
        depths().fold(0.0, f64::max),
    );
    println!(
        "t = {time:.4} after {steps:4} steps: volume {volume:.6}, depth {least:.6} to {greatest:.6}"
    );
}
