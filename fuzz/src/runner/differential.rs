//! Runs a kernel on random inputs, and compares each GL back end with the host.

use std::fmt::Debug;

use fastrand::Rng;
use vitric::glam::IVec3;
use vitric::{Device, Error, View};

use super::structs::Cell;
use super::{Devices, Report, excuse};

/// The elements on either side of each view, which no kernel may change.
const MARGIN: usize = 3;

/// A generated kernel.
pub type Kernel<R> = fn(
    &Device,
    usize,
    u32,
    i32,
    f32,
    bool,
    &View<i32>,
    &View<u32>,
    &mut View<i32>,
    &mut View<u32>,
    &mut View<f32>,
    &mut View<Cell>,
) -> Result<R, Error>;

/// The result and each element of the buffers, as a name and the value's text.
type Outputs = Vec<(String, String)>;

/// Compares values, and whether there is a panic.
pub fn check<R: Debug>(devices: &Devices, seed: u64, kernel: Kernel<R>) -> Report {
    let mut rng = Rng::with_seed(seed);
    let mut runs = Vec::new();
    for n in [0, 1, 2, 3, 5, 8, 33, 300] {
        let inputs = rng.u64(..);
        let right = run(&devices.cpu, n, inputs, kernel);
        for device in &devices.gl {
            let on = format!("{:?} with n = {n}", device.backend());
            runs.push(match (run(device, n, inputs, kernel), &right) {
                (Ok(got), Ok(right)) => match got.iter().zip(right).find(|(got, right)| got != right) {
                    Some(((name, got), (_, right))) => {
                        return Err(("value", format!("{on}: {name} is {got}, not {right}")));
                    }
                    None => "same values",
                },
                (Err(Error::Panic { .. }), Err(Error::Panic { .. })) => "both panic",
                (Ok(_), Err(error)) => return Err(("missing panic", format!("{on}: {error}"))),
                (Err(error @ Error::Panic { .. }), _) => {
                    excuse(&error).ok_or(("extra panic", format!("{on}: {error}")))?
                }
                (Err(error), _) => return Err(("error", format!("{on}: {error}"))),
            });
        }
    }
    Ok(runs)
}

fn run<R: Debug>(device: &Device, n: usize, seed: u64, kernel: Kernel<R>) -> Result<Outputs, Error> {
    let rng = &mut Rng::with_seed(seed);
    let (m, d, h, flag) = (word(rng), word(rng) as i32, half(rng), rng.bool());
    let margin = if rng.bool() { MARGIN } else { 0 };
    let (a, b) = (elements(rng, n, margin, |rng| word(rng) as i32), elements(rng, n, margin, word));
    let (x, y) = (elements(rng, n, margin, |rng| word(rng) as i32), elements(rng, n, margin, word));
    let (z, cells) = (elements(rng, n, margin, half), elements(rng, n, margin, cell));
    let (a, b) = (device.upload(&a)?, device.upload(&b)?);
    let (mut x, mut y, mut z) = (device.upload(&x)?, device.upload(&y)?, device.upload(&z)?);
    let mut cells = device.upload(&cells)?;

    let [in_a, in_b, in_x, in_y, in_z, in_cells] =
        [a.len(), b.len(), x.len(), y.len(), z.len(), cells.len()].map(|len| margin..len - margin);
    let result = kernel(
        device,
        n,
        m,
        d,
        h,
        flag,
        a.slice(in_a)?,
        b.slice(in_b)?,
        x.slice_mut(in_x)?,
        y.slice_mut(in_y)?,
        z.slice_mut(in_z)?,
        cells.slice_mut(in_cells)?,
    )?;
    let mut outputs = vec![(format!("for m = {m}, d = {d}, h = {h}, flag = {flag}, the result"), show(result))];
    outputs.extend(named("x", margin, x.to_vec()?).chain(named("y", margin, y.to_vec()?)));
    outputs.extend(named("z", margin, z.to_vec()?).chain(named("cells", margin, cells.to_vec()?)));
    Ok(outputs)
}

fn named<T: Debug>(name: &str, margin: usize, values: Vec<T>) -> impl Iterator<Item = (String, String)> {
    (-(margin as isize)..).zip(values).map(move |(index, value)| (format!("{name}[{index}]"), show(value)))
}

/// Drivers need not keep the sign of a zero.
fn show(value: impl Debug) -> String {
    format!("{value:?}").replace("-0.0", "0.0")
}

/// Enough for what kernels take for granted, except now and then.
fn elements<T>(rng: &mut Rng, n: usize, margin: usize, element: impl Fn(&mut Rng) -> T) -> Vec<T> {
    let len = if rng.u32(..50) == 0 { rng.usize(..=n + 1) } else { 3 * n + 24 };
    (0..len + 2 * margin).map(|_| element(rng)).collect()
}

fn word(rng: &mut Rng) -> u32 {
    match rng.u32(..8) {
        0 => [0, u32::MAX, 1 << 31, (1 << 31) - 1][rng.usize(..4)],
        1..3 => rng.u32(..),
        3 => rng.i32(-9..0) as u32,
        _ => rng.u32(..12),
    }
}

fn half(rng: &mut Rng) -> f32 {
    rng.i32(-16..17) as f32 / 2.0
}

fn cell(rng: &mut Rng) -> Cell {
    let at = IVec3::from_array([(); 3].map(|()| word(rng) as i32));
    Cell { id: word(rng) as i32, mass: half(rng), at, marks: [word(rng), word(rng)] }
}
