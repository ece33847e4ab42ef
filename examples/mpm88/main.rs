//! A block of water falls into a box. Saves an animation and times a substep; the kernel is in `water.rs`.

#[path = "../common/cli.rs"]
mod cli;
#[path = "../common/film.rs"]
mod film;
#[path = "../common/mpm.rs"]
mod mpm;
#[path = "../common/paint.rs"]
mod paint;
mod water;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use paint::{Dot, Paint, WATER};
use water::{Water, falling_block};

/// Drops a block of water into a box, saves an animated GIF and prints the time that a substep takes
#[derive(Parser)]
struct Options {
    /// Where to save the animation
    #[arg(short, long, default_value = "mpm88.gif")]
    out: PathBuf,
    /// Particles in the block
    #[arg(long, default_value_t = 8192, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    particles: u32,
    #[command(flatten)]
    film: film::Options,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(options: Options) -> anyhow::Result<()> {
    let output = cli::Output::check(&options.out)?;
    let gpu = cli::open_device()?;
    let mut water = Water::new(&gpu, &falling_block(options.particles as usize))?;

    // The driver compiles the shaders on first use, so that substep is not timed.
    water.advance(&gpu, 1)?;
    gpu.sync()?;

    let substeps = options.film.substeps_a_frame();
    let mut simulating = Duration::ZERO;
    let gif = film::record(
        &options.film,
        &[Paint {
            radius: 0.011,
            ..WATER
        }],
        || {
            let start = Instant::now();
            water.advance(&gpu, substeps)?;
            gpu.sync()?;
            simulating += start.elapsed();
            Ok(water
                .particles
                .to_vec()?
                .iter()
                .map(|particle| Dot::water(particle.at, particle.velocity))
                .collect())
        },
    )?;
    output.save(&gif)?;

    let timed = substeps * options.film.frames();
    let milliseconds = 1e3 * simulating.as_secs_f64() / f64::from(timed);
    println!(
        "{milliseconds:.3} ms a substep ({} particles, mean of {timed} substeps)",
        options.particles
    );
    Ok(())
}
