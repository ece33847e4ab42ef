//! Blur, Sobel and histogram equalisation of a grey picture: rows of `f32` from 0 to 1, `size.x` to a row.

use vitric::glam::{IVec2, Vec2};
use vitric::{Device, Error, device, kernel};

/// Convolves `source` with `weights` along `axis`.
#[kernel]
pub fn blur(size: IVec2, axis: IVec2, weights: &[f32], source: &[f32], blurred: &mut [f32]) {
    for i in 0..blurred.len() {
        let first = position(size, i) - axis * (weights.len() / 2) as i32;
        let mut sum = 0.0;
        for tap in 0..weights.len() {
            sum += weights[tap] * pixel(source, size, first + axis * tap as i32);
        }
        blurred[i] = sum;
    }
}

/// Finds how steeply the brightness changes, per pixel.
#[kernel]
pub fn sobel(size: IVec2, source: &[f32], slopes: &mut [f32]) {
    for i in 0..slopes.len() {
        let at = position(size, i);
        let mut gradient = Vec2::ZERO;
        for side in -1..=1 {
            let weight: f32 = if side == 0 { 0.25 } else { 0.125 };
            let across = pixel(source, size, at + IVec2::new(1, side))
                - pixel(source, size, at + IVec2::new(-1, side));
            let down = pixel(source, size, at + IVec2::new(side, 1))
                - pixel(source, size, at + IVec2::new(side, -1));
            gradient += weight * Vec2::new(across, down);
        }
        slopes[i] = if gradient.length() > ROUNDING_NOISE {
            gradient.length()
        } else {
            0.0
        };
    }
}

/// Replaces each value by its rank among those above zero, from 0 to 1, to the power `gamma`.
#[kernel]
pub fn equalise(gamma: f32, values: &mut [f32], bins: &mut [u32]) {
    let last = bins.len() - 1;
    for k in 0..bins.len() {
        bins[k] = 0;
    }
    let mut peak = 0.0f32;
    for i in 0..values.len() {
        peak = peak.max(values[i]);
    }
    for i in 0..values.len() {
        if values[i] > 0.0 {
            let (k, _) = bin(values[i] / peak, last);
            bins[k] += 1;
        }
    }
    #[serial]
    for k in 1..bins.len() {
        bins[k] += bins[k - 1];
    }
    for i in 0..values.len() {
        if values[i] > 0.0 {
            // Interpolating within the bin keeps more levels than there are bins.
            let (k, within) = bin(values[i] / peak, last);
            let rank = bins[k - 1] as f32 + within * (bins[k] - bins[k - 1]) as f32;
            values[i] = (rank / bins[last] as f32).powf(gamma);
        }
    }
}

/// Equalising would turn the least slope into a visible one. This is a thirtieth of a 16-bit step.
#[device]
const ROUNDING_NOISE: f32 = 5e-7;

/// The bin of a value up to 1, from 1 to `last`, and how far into it the value lies.
#[device]
fn bin(value: f32, last: usize) -> (usize, f32) {
    // Most slopes are faint, so the square root gives those narrower bins.
    let scaled = value.sqrt() * last as f32;
    let below = (scaled as usize).min(last - 1);
    (below + 1, (scaled - below as f32).min(1.0))
}

#[device]
fn position(size: IVec2, index: usize) -> IVec2 {
    IVec2::new(index as i32 % size.x, index as i32 / size.x)
}

/// The pixel nearest to `at`, so that the picture's border is no edge.
#[device]
fn pixel(picture: &[f32], size: IVec2, at: IVec2) -> f32 {
    let inside = at.clamp(IVec2::ZERO, size - 1);
    picture[(inside.y * size.x + inside.x) as usize]
}

pub const BINS: usize = 4096;

/// The weights of a Gaussian blur, out to three standard deviations.
pub fn gaussian(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as i32;
    let height = |offset: i32| {
        if offset == 0 {
            1.0
        } else {
            (-0.5 * (offset as f32 / sigma).powi(2)).exp()
        }
    };
    let total: f32 = (-radius..=radius).map(height).sum();
    (-radius..=radius)
        .map(|offset| height(offset) / total)
        .collect()
}

/// Runs the whole pipeline. The picture crosses to the device once, and back once.
pub fn find_edges(
    gpu: &Device,
    size: IVec2,
    pixels: &[f32],
    sigma: f32,
    gamma: f32,
) -> Result<Vec<f32>, Error> {
    let weights = gpu.upload(&gaussian(sigma))?;
    let mut front = gpu.upload(pixels)?;
    let mut back = gpu.zeros(pixels.len())?;
    let mut bins = gpu.zeros(BINS)?;

    blur(gpu, size, IVec2::X, &weights, &front, &mut back)?;
    blur(gpu, size, IVec2::Y, &weights, &back, &mut front)?;
    sobel(gpu, size, &front, &mut back)?;
    equalise(gpu, gamma, &mut back, &mut bins)?;
    back.to_vec()
}
