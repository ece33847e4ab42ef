//! Turns a field into the bytes of a file: numbers for NumPy, or a picture.

use anyhow::Result;
use colorous::Gradient;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage};
use ndarray_npy::{WritableElement, WriteNpyExt};
use vitric::Element;
use vitric::grid::Field;

/// A `.npy` file, where `numpy.load(file)[x, y]` is `field[[x, y]]`.
pub fn npy<T: Element + WritableElement>(field: &Field<T, 2>) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    field.to_array()?.write_npy(&mut file)?;
    Ok(file)
}

/// A PNG with a pixel for each cell and y upwards. The colours span the values from the least to the greatest.
pub fn png<T: Element + Into<f64>>(field: &Field<T, 2>, colours: Gradient) -> Result<Vec<u8>> {
    let values = field.to_array()?.mapv(T::into);
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let span = values
        .iter()
        .map(|value| value - least)
        .fold(f64::MIN_POSITIVE, f64::max);
    let (width, height) = values.dim();
    let picture = RgbImage::from_fn(width.try_into()?, height.try_into()?, |x, row| {
        let value = values[[x as usize, height - 1 - row as usize]];
        Rgb(colours.eval_continuous((value - least) / span).into_array())
    });
    let mut file = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(
        &mut file,
        CompressionType::Best,
        FilterType::Adaptive,
    ))?;
    Ok(file)
}
