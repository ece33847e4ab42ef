//! Finds the edges in a photograph. The kernels are in `filters.rs`.

#[path = "../common/cli.rs"]
mod cli;
mod filters;
mod picture;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use image::ImageFormat;
use indicatif::{ProgressBar, ProgressFinish};

use picture::Picture;

/// Finds the edges in a picture by blur, Sobel and histogram equalisation
#[derive(Parser)]
struct Options {
    /// A JPEG or PNG file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to save the edges: a .png, with 16 bits if IN has them, or a .jpg
    out: PathBuf,
    /// Standard deviation of the blur in pixels; more leaves only larger features
    #[arg(long, default_value_t = 1.5, value_parser = cli::number_in(0.0..=20.0))]
    blur: f32,
    /// 1 uses all greys equally; more darkens the faint edges
    #[arg(long, default_value_t = 4.0, value_parser = cli::number_in(0.1..=20.0))]
    gamma: f32,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    let Ok(format @ (ImageFormat::Jpeg | ImageFormat::Png)) = ImageFormat::from_path(&options.out)
    else {
        bail!(
            "cannot write {}: the name must end in .png, .jpg or .jpeg",
            options.out.display()
        );
    };
    let output = cli::Output::check(&options.out)?;
    let mut picture = with_spinner("reading", || read(&options.input))
        .with_context(|| format!("cannot read {}", options.input.display()))?;

    let gpu = cli::open_device()?;
    picture.pixels = with_spinner("finding edges", || {
        filters::find_edges(
            &gpu,
            picture.size,
            &picture.pixels,
            options.blur,
            options.gamma,
        )
    })
    .with_context(|| {
        format!(
            "cannot filter {} x {} pixels",
            picture.size.x, picture.size.y
        )
    })?;
    output.save(&with_spinner("encoding", || picture.encode(format))?)
}

fn read(path: &Path) -> Result<Picture> {
    Picture::decode(&std::fs::read(path)?)
}

fn with_spinner<T>(message: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work()
}
