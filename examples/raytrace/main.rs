//! Renders glass, metal and lacquer by path tracing, and saves a PNG. The kernel is in `tracer.rs`.

#[path = "../common/cli.rs"]
mod cli;
mod optics;
mod scene;
mod tracer;

use std::io::Cursor;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use image::{ImageFormat, Rgb, RgbImage};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator, ProgressStyle};
use vitric::glam::{UVec2, Vec3};

/// Renders balls of glass, metal and lacquer by path tracing and saves a PNG
#[derive(Parser)]
struct Options {
    /// Where to save the picture
    #[arg(short, long, default_value = "raytrace.png")]
    out: PathBuf,
    /// Width in pixels; the height is 9/16 of it
    #[arg(long, default_value_t = 960, value_parser = clap::value_parser!(u32).range(16..=3840))]
    width: u32,
    /// Paths for each pixel; four times as many halve the noise
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=65_536))]
    samples: u32,
    /// More makes the picture brighter
    #[arg(long, default_value_t = 1.3, value_parser = cli::number_in(0.01..=100.0))]
    exposure: f32,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(
    Options {
        out,
        width,
        samples,
        exposure,
    }: Options,
) -> Result<()> {
    let is_png = matches!(ImageFormat::from_path(&out), Ok(ImageFormat::Png));
    ensure!(
        is_png,
        "cannot write {}: the name must end in .png",
        out.display()
    );
    let output = cli::Output::check(&out)?;
    let gpu = cli::open_device()?;

    let size = UVec2::new(width, width * 9 / 16);
    let spheres = gpu.upload(&scene::spheres())?;
    let mut film = gpu
        .zeros(size.element_product() as usize)
        .with_context(|| format!("cannot render {} x {} pixels", size.x, size.y))?;

    let style = ProgressStyle::with_template("{bar:40} sample {pos}/{len}, {eta} left")?;
    let bar = ProgressBar::new(samples.into())
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    for sample in (0..samples).progress_with(bar) {
        tracer::expose(&gpu, scene::CAMERA, size, sample, &spheres, &mut film)?;
        // Otherwise the bar would count what is queued.
        gpu.sync()?;
    }

    let (film, gain) = (film.to_vec()?, exposure / samples as f32);
    let picture = RgbImage::from_fn(size.x, size.y, |x, y| {
        develop(film[(y * size.x + x) as usize] * gain)
    });
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png)?;
    output.save(png.get_ref())
}

/// Rolls bright light off towards white, as film does, and encodes it for a screen.
fn develop(light: Vec3) -> Rgb<u8> {
    let exposed = 1.0 - (-light).exp();
    Rgb((255.0 * exposed.powf(1.0 / 2.2))
        .round()
        .to_array()
        .map(|level| level as u8))
}
