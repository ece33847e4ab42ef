//! Water, jelly and snow fall into a box, in a window or for an animation. The kernel is in `materials.rs`.

#[path = "../common/cli.rs"]
mod cli;
#[path = "../common/film.rs"]
mod film;
mod live;
mod materials;
#[path = "../common/mpm.rs"]
mod mpm;
#[path = "../common/paint.rs"]
mod paint;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use materials::{BLOCK_SIDE, JELLY, SNOW, block_corner, substep, three_blocks};
use mpm::{Particle, SIDE};
use paint::{Dot, Paint};

/// Indexed by material.
const PAINTS: [Paint; 3] = [
    paint::WATER,
    Paint {
        shades: [0xc21f5b, 0xff5d6c, 0xffd0b0],
        radius: 0.011,
    },
    Paint {
        shades: [0x8fa3cc, 0xdfe8f8, 0xffffff],
        radius: 0.0068,
    },
];

/// Drops blocks of water, jelly and snow into a box, and saves an animated GIF or shows them in a window
#[derive(Parser)]
struct Options {
    /// Where to save the animation
    #[arg(short, long, default_value = "mpm99.gif")]
    out: PathBuf,
    #[command(flatten)]
    film: film::Options,
    /// Show them live in a window, to stir with the pointer
    #[arg(long, conflicts_with_all = ["out", "seconds", "fps"])]
    window: bool,
    /// Close the window after so many frames
    #[arg(long, requires = "window", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(options: Options) -> anyhow::Result<()> {
    if options.window {
        return live::run(options.film.size, film::SUBSTEPS_A_SECOND, options.frames);
    }
    let output = cli::Output::check(&options.out)?;
    let gpu = cli::open_device()?;

    let (start, start_matter) = three_blocks(3000);
    let mut particles = gpu.upload(&start)?;
    let mut matter = gpu.upload(&start_matter)?;
    let mut grid = gpu.zeros(SIDE * SIDE)?;

    let gif = film::record(&options.film, &PAINTS, || {
        for _ in 0..options.film.substeps_a_frame() {
            substep(&gpu, &mut particles, &mut matter, &mut grid)?;
        }
        let now = particles.to_vec()?;
        Ok((0..now.len())
            .map(|i| dot(start_matter[i].material, start[i], now[i]))
            .collect())
    })?;
    output.save(&gif)
}

fn dot(material: u32, start: Particle, now: Particle) -> Dot {
    let shade = match material {
        // A chequerboard, painted on at the start, shows how the jelly deforms.
        JELLY => {
            let square = ((start.at - block_corner(JELLY)) * 4.0 / BLOCK_SIDE).as_uvec2();
            if square.element_sum().is_multiple_of(2) {
                0.27
            } else {
                0.47
            }
        }
        SNOW => 0.67,
        _ => return Dot::water(now.at, now.velocity),
    };
    Dot {
        at: now.at,
        paint: material as usize,
        shade,
    }
}
