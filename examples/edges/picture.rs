//! Turns JPEG and PNG files into upright grey pictures, and back.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, bail};
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Limits, Luma};
use vitric::glam::IVec2;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

pub struct Picture {
    pub size: IVec2,
    /// Brightness from 0 to 1, top row first.
    pub pixels: Vec<f32>,
    pub sixteen_bit: bool,
}

impl Picture {
    /// Decodes a file by its contents, whatever its name.
    pub fn decode(file: &[u8]) -> Result<Self> {
        let Ok(format @ (ImageFormat::Jpeg | ImageFormat::Png)) = image::guess_format(file) else {
            bail!("not a JPEG or PNG file");
        };
        // An `ImageError`'s message already holds its causes, so they are dropped.
        let image = decode_upright(file, format).map_err(|error| anyhow!("{error}"))?;
        if format == ImageFormat::Jpeg {
            check_jpeg(file)?;
        }

        // Over mid-grey, the outlines of both dark and light shapes show.
        let over_grey = |[brightness, alpha]: [f32; 2]| brightness * alpha + 0.5 * (1.0 - alpha);
        Ok(Self {
            size: IVec2::new(image.width().try_into()?, image.height().try_into()?),
            pixels: image
                .to_luma_alpha32f()
                .pixels()
                .map(|pixel| over_grey(pixel.0))
                .collect(),
            sixteen_bit: image.color().bytes_per_pixel() > image.color().channel_count(),
        })
    }

    /// Encodes a grey file, with 16 bits if the picture had them and the format allows it.
    pub fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        let levels = self
            .pixels
            .iter()
            .map(|pixel| (pixel * 65_535.0).round() as u16)
            .collect();
        let grey =
            ImageBuffer::<Luma<u16>, _>::from_vec(self.size.x as u32, self.size.y as u32, levels);
        let mut image = DynamicImage::from(grey.context("the pixels do not fill the picture")?);
        if !self.sixteen_bit || format != ImageFormat::Png {
            image = image.into_luma8().into();
        }
        let mut file = Cursor::new(Vec::new());
        image
            .write_to(&mut file, format)
            .map_err(|error| anyhow!("{error}"))?;
        Ok(file.into_inner())
    }
}

fn decode_upright(file: &[u8], format: ImageFormat) -> image::ImageResult<DynamicImage> {
    let mut decoder = ImageReader::with_format(Cursor::new(file), format).into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// `image` fills in what a damaged JPEG lacks without a word, so its decoder gets a second, strict reading.
fn check_jpeg(file: &[u8]) -> Result<()> {
    let strict = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    match JpegDecoder::new_with_options(Cursor::new(file), strict).decode() {
        Ok(_) => Ok(()),
        Err(error) => bail!("the JPEG is damaged or cut short: {error}"),
    }
}
