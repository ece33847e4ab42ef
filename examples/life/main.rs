//! Conway's Life on a paged plane of four billion cells. The kernel is in `world.rs`.

#[path = "../common/cli.rs"]
#[expect(dead_code, reason = "no option is a float")]
mod cli;
mod draw;
mod rle;
mod rule;
mod world;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use draw::Film;
use world::World;

/// Runs Conway's Life, or another rule of its family, and prints the population
#[derive(Parser)]
struct Options {
    /// The pattern, in run-length encoding
    #[arg(value_name = "FILE.rle")]
    pattern: PathBuf,
    /// How many generations to run
    #[arg(short, long, default_value_t = 1000)]
    generations: u64,
    /// Cells along a side of the plane; the pattern starts in its middle
    #[arg(long, default_value_t = 65_536, value_parser = value_parser!(u32).range(1..=1 << 18))]
    plane: u32,
    /// Save the last generation as a .png, or the whole run as a .gif
    #[arg(short, long)]
    out: Option<PathBuf>,
    /// The most frames after the first, in an animation
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u64).range(1..=10_000))]
    frames: u64,
    /// Width and height in pixels
    #[arg(long, default_value_t = 512, value_parser = value_parser!(u16).range(32..=4096))]
    size: u16,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(
    Options {
        pattern,
        generations,
        plane,
        out,
        frames,
        size,
    }: Options,
) -> Result<()> {
    let file = fs::read(&pattern).with_context(|| format!("cannot read {}", pattern.display()))?;
    let rle::Pattern { rule, cells } =
        rle::parse(&file, plane).with_context(|| pattern.display().to_string())?;
    let is_animated = out.as_deref().map_or(Ok(false), is_gif)?;
    let output = out.as_deref().map(cli::Output::check).transpose()?;
    let gpu = cli::open_device()?;

    let mut world = World::new(&gpu, plane, rule, cells)?;
    let mut film = is_animated
        .then(|| Film::new(&world.cells, size))
        .transpose()?;
    let style = ProgressStyle::with_template("{bar:40} generation {pos}/{len}, {eta} left")?;
    let bar = ProgressBar::new(generations)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let stride = generations
        .div_ceil(frames)
        .max(if is_animated { 1 } else { world::BATCH });
    while world.generation < generations {
        world.advance_to(
            &gpu,
            generations.min(world.generation.saturating_add(stride)),
        )?;
        film.iter_mut()
            .try_for_each(|film| film.add(&world.cells))?;
        bar.set_position(world.generation);
    }
    drop(bar);

    if let Some(output) = output {
        output.save(&film.map_or_else(|| draw::png(&world.cells, size), Film::finish)?)?;
    }
    println!("generation {generations}");
    if let Some([low, high]) = world::bounds(&world.cells) {
        println!("extent {} x {}", high.x - low.x + 1, high.y - low.y + 1);
    }
    println!("population {}", world.cells.len());
    Ok(())
}

fn is_gif(path: &Path) -> Result<bool> {
    match path
        .extension()
        .map(|text| text.to_string_lossy().to_lowercase())
        .as_deref()
    {
        Some("gif") => Ok(true),
        Some("png") => Ok(false),
        _ => bail!(
            "cannot save {}: the name must end in .png or .gif",
            path.display()
        ),
    }
}
