//! Records a particle simulation as an animated GIF, behind a progress bar.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator, ProgressStyle};

use super::cli::number_in;
use super::paint::{self, Dot, Paint};

pub const SUBSTEPS_A_SECOND: u32 = 1000;

#[derive(clap::Args)]
#[group(id = "film")]
pub struct Options {
    /// Length of the animation
    #[arg(long, default_value_t = 5.0, value_parser = number_in(0.01..=120.0))]
    seconds: f32,
    /// Frames a second; fewer make a smaller file of the same motion
    // A GIF counts time in hundredths of a second, and browsers slow down frames shorter than two.
    #[arg(long, default_value_t = 50)]
    #[arg(value_parser = PossibleValuesParser::new(["10", "20", "25", "50"]).try_map(|fps| fps.parse::<u32>()))]
    fps: u32,
    /// Width and height in pixels
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u16).range(32..=2048))]
    pub size: u16,
}

impl Options {
    pub fn substeps_a_frame(&self) -> u32 {
        SUBSTEPS_A_SECOND / self.fps
    }

    pub fn frames(&self) -> u32 {
        ((self.seconds * self.fps as f32).round() as u32).max(1)
    }
}

/// Draws what `next_frame` returns, frame after frame, and returns the bytes of the GIF.
pub fn record(
    options: &Options,
    paints: &[Paint],
    mut next_frame: impl FnMut() -> Result<Vec<Dot>>,
) -> Result<Vec<u8>> {
    let size = options.size;
    let mut gif = gif::Encoder::new(Vec::new(), size, size, &paint::palette(paints))?;
    gif.set_repeat(gif::Repeat::Infinite)?;

    let style = ProgressStyle::with_template("{bar:40} frame {pos}/{len}, {eta} left")?;
    let bar = ProgressBar::new(options.frames().into())
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    for _ in (0..options.frames()).progress_with(bar) {
        let pixels = paint::draw(&next_frame()?, paints, size.into());
        let mut frame = gif::Frame::from_indexed_pixels(size, size, pixels, None);
        frame.delay = (100 / options.fps) as u16;
        gif.write_frame(&frame)?;
    }
    Ok(gif.into_inner()?)
}
