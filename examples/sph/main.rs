//! A dam breaks and the water drains away, saved as an animation. The kernels are in `fluid.rs`.

#[path = "../common/cli.rs"]
mod cli;
#[path = "../common/film.rs"]
mod film;
mod fluid;
#[path = "../common/paint.rs"]
mod paint;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use paint::Dot;

/// Breaks a dam of particles that are sorted into cells, and saves an animated GIF
#[derive(Parser)]
struct Options {
    /// Where to save the animation
    #[arg(short, long, default_value = "sph.gif")]
    out: PathBuf,
    /// The width of the water's column, in particles
    #[arg(long, default_value_t = 72, value_parser = clap::value_parser!(u8).range(1..=110))]
    width: u8,
    #[command(flatten)]
    film: film::Options,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(options: Options) -> anyhow::Result<()> {
    let output = cli::Output::check(&options.out)?;
    let gpu = cli::open_device()?;

    let start = fluid::column(options.width.into());
    let (mut particles, mut left) = (gpu.upload(&start)?, gpu.zeros(start.len())?);
    let gif = film::record(&options.film, &[paint::WATER], || {
        for _ in 0..options.film.substeps_a_frame() {
            fluid::substep(&gpu, &mut particles)?;
        }
        let count = fluid::drain(&gpu, &particles, &mut left)?;
        left.resize(count)?;
        std::mem::swap(&mut particles, &mut left);
        Ok(particles
            .to_vec()?
            .iter()
            .map(|particle| Dot::water(particle.at, particle.velocity))
            .collect())
    })?;
    output.save(&gif)
}
