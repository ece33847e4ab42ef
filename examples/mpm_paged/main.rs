//! Two blocks of water collide in a box of 4096 x 4096 nodes, and the camera follows. The kernel is in `paged.rs`.

#[path = "../common/cli.rs"]
mod cli;
#[path = "../common/film.rs"]
mod film;
#[path = "../common/mpm.rs"]
mod mpm;
mod paged;
#[path = "../common/paint.rs"]
mod paint;
#[path = "../mpm88/water.rs"]
#[expect(dead_code, reason = "the dense grid is not used")]
mod water;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use vitric::glam::Vec2;

use mpm::{Node, Particle};
use paged::PagedWater;
use paint::{Dot, Paint, WATER};

const SIDE: usize = 4096;
const FIRST_BLOCKS: usize = 128;
/// The middle of the floor.
const STAGE: Vec2 = Vec2::new(0.5 * (SIDE / mpm::SIDE) as f32, 0.0);

/// Throws two blocks of water at each other on a paged 4096 x 4096 grid, saves an animated GIF and prints what it took
#[derive(Parser)]
struct Options {
    /// Where to save the animation
    #[arg(short, long, default_value = "mpm_paged.gif")]
    out: PathBuf,
    /// Particles in each block
    #[arg(long, default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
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
    let mut water = PagedWater::new(
        &gpu,
        SIDE,
        FIRST_BLOCKS,
        &thrown_blocks(options.particles as usize),
    )?;

    // The driver compiles the shaders on first use, so that substep is not timed.
    water.advance(&gpu, 1)?;

    let substeps = options.film.substeps_a_frame();
    let (mut simulating, mut width) = (Duration::ZERO, 2.0);
    let gif = film::record(
        &options.film,
        &[Paint {
            radius: 0.006,
            ..WATER
        }],
        || {
            let start = Instant::now();
            water.advance(&gpu, substeps)?;
            simulating += start.elapsed();
            Ok(in_view(&water.particles.to_vec()?, &mut width))
        },
    )?;
    output.save(&gif)?;

    let usage = water.grid.usage()?;
    let share = 100.0 * usage.bytes as f64 / (SIDE * SIDE * size_of::<Node>()) as f64;
    println!(
        "{} nodes are active, in {} blocks; the grid takes {share:.2}% of a dense one's memory",
        usage.cells, usage.blocks
    );
    let timed = substeps * options.film.frames();
    let milliseconds = 1e3 * simulating.as_secs_f64() / f64::from(timed);
    println!(
        "{milliseconds:.3} ms a substep ({} particles, mean of {timed} substeps)",
        water.particles.len()
    );
    Ok(())
}

fn thrown_blocks(particles: usize) -> Vec<Particle> {
    let block = water::falling_block(particles);
    let thrown = |shift: Vec2, velocity| {
        block
            .iter()
            .map(move |particle| Particle::new(STAGE + shift + particle.at, velocity))
    };
    thrown(Vec2::new(-1.0, 0.1), Vec2::new(2.0, 2.5))
        .chain(thrown(Vec2::new(0.2, 0.25), Vec2::new(-2.0, 2.5)))
        .collect()
}

/// The particles in a square that stands on the stage. Its `width` grows as most of the water spreads.
fn in_view(particles: &[Particle], width: &mut f32) -> Vec<Dot> {
    let mean_distance = particles
        .iter()
        .map(|particle| (particle.at.x - STAGE.x).abs())
        .sum::<f32>()
        / particles.len() as f32;
    *width = width.max(4.0 * mean_distance);
    particles
        .iter()
        .map(|particle| {
            Dot::water(
                (particle.at - STAGE) / *width + 0.5 * Vec2::X,
                particle.velocity,
            )
        })
        .collect()
}
