//! Draws live cells as a PNG or an animated GIF, with a camera that keeps them all in view.

use anyhow::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use vitric::glam::{IVec2, Vec2};

use super::world::bounds;

/// The colours of a dead cell and a live one.
const PALETTE: [[u8; 3]; 2] = [[0x0d, 0x14, 0x24], [0x9b, 0xf0, 0xc0]];
const MAX_PIXELS_A_CELL: f32 = 16.0;
const HUNDREDTHS_A_FRAME: u16 = 5;

pub fn png(cells: &[IVec2], size: u16) -> Result<Vec<u8>> {
    let pixels = Camera::around(bounds(cells).unwrap_or_default(), 1.05, size).draw(cells);
    let colours = Vec::from_iter(pixels.iter().flat_map(|pixel| PALETTE[usize::from(*pixel)]));
    let mut file = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut file, CompressionType::Best, FilterType::Adaptive);
    encoder.write_image(&colours, size.into(), size.into(), ExtendedColorType::Rgb8)?;
    Ok(file)
}

pub struct Film {
    gif: gif::Encoder<Vec<u8>>,
    camera: Camera,
}

impl Film {
    /// The camera leaves room to grow, so that it seldom moves.
    const SLACK: f32 = 2.0;

    pub fn new(cells: &[IVec2], size: u16) -> Result<Self> {
        let mut gif = gif::Encoder::new(Vec::new(), size, size, PALETTE.as_flattened())?;
        gif.set_repeat(gif::Repeat::Infinite)?;
        let mut film = Self {
            gif,
            camera: Camera::around(bounds(cells).unwrap_or_default(), Self::SLACK, size),
        };
        film.add(cells).map(|()| film)
    }

    pub fn add(&mut self, cells: &[IVec2]) -> Result<()> {
        let size = self.camera.size;
        if let Some(bounds) = bounds(cells).filter(|bounds| !self.camera.sees(*bounds)) {
            self.camera = Camera::around(bounds, Self::SLACK, size);
        }
        let mut frame = gif::Frame::from_indexed_pixels(size, size, self.camera.draw(cells), None);
        frame.delay = HUNDREDTHS_A_FRAME;
        Ok(self.gif.write_frame(&frame)?)
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.gif.into_inner()?)
    }
}

struct Camera {
    centre: Vec2,
    pixels_a_cell: f32,
    size: u16,
}

impl Camera {
    /// Its view is at least `slack` times as wide and high as the bounds.
    fn around([low, high]: [IVec2; 2], slack: f32, size: u16) -> Self {
        let fitting = f32::from(size) / (slack * ((high - low).max_element() + 1) as f32);
        let pixels_a_cell = if fitting < 1.0 {
            fitting
        } else {
            fitting.floor().min(MAX_PIXELS_A_CELL)
        };
        Self {
            centre: 0.5 * (low + high + 1).as_vec2(),
            pixels_a_cell,
            size,
        }
    }

    /// The pixel at a cell's top left corner.
    fn pixel(&self, cell: IVec2) -> IVec2 {
        ((cell.as_vec2() - self.centre) * self.pixels_a_cell + 0.5 * f32::from(self.size))
            .floor()
            .as_ivec2()
    }

    fn sees(&self, [low, high]: [IVec2; 2]) -> bool {
        self.pixel(low).min_element() >= 0 && self.pixel(high + 1).max_element() < self.size.into()
    }

    /// Indices into the palette, for cells that it sees.
    fn draw(&self, cells: &[IVec2]) -> Vec<u8> {
        let (size, scale) = (usize::from(self.size), self.pixels_a_cell.ceil() as usize);
        let width = if scale >= 4 { scale - 1 } else { scale };
        let mut pixels = vec![0; size * size];
        for cell in cells {
            let [x, y] = self.pixel(*cell).to_array().map(|at| at as usize);
            (y..y + width).for_each(|row| pixels[row * size + x..][..width].fill(1));
        }
        pixels
    }
}
