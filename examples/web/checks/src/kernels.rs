//! What kernels compute on WebGL2.

use std::cell::Cell;
use std::rc::Rc;

use vitric::glam::Vec2;
use vitric::{Device, Error, kernel};

use crate::mpm::Particle;
use crate::water::Water;
use crate::{Outcome, element, next_turn};

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[kernel]
pub fn total_and_least(x: &[i32]) -> (i32, i32) {
    let (mut total, mut least) = (0, i32::MAX);
    for x in x {
        total += *x;
        least = least.min(*x);
    }
    (total, least)
}

#[kernel]
pub fn tally(keys: &[u32], counts: &mut [u32], weights: &mut [f32], last: &mut [u32]) {
    for i in 0..keys.len() {
        let key = keys[i] as usize;
        counts[key] += 0x1_0001;
        weights[key] += 0.5;
        last[key] = last[key].max(i as u32);
    }
}

#[kernel]
fn permute(x: &[u32], places: &[u32], out: &mut [u32]) {
    #[independent]
    for i in 0..x.len() {
        out[places[i] as usize] = x[i];
    }
}

fn open() -> Result<Device, Error> {
    Device::from_canvas(&element("canvas"))
}

pub async fn map() -> Outcome {
    let (gpu, x) = (open()?, Vec::from_iter((0..10_001).map(|i| i as f32)));
    let mut y = gpu.upload(&vec![1.0; 10_003])?;
    saxpy(&gpu, 3.0, &gpu.upload(&x)?, y.slice_mut(1..10_002)?)?;
    let expected = Vec::from_iter(
        [1.0]
            .into_iter()
            .chain(x.iter().map(|x| 1.0 + 3.0 * x))
            .chain([1.0]),
    );
    assert!(y.start_to_vec()?.await? == expected && y.to_vec()? == expected);

    let bits = [f32::NAN.to_bits() | 5, 1, u32::MAX, (-0.0f32).to_bits(), 7];
    assert_eq!(
        gpu.upload(&bits)?.slice(1..)?.start_to_vec()?.await?,
        bits[1..]
    );
    Ok(())
}

pub async fn reduction() -> Outcome {
    let gpu = open()?;
    let x = gpu.upload(&Vec::from_iter(-20_000..30_000))?;
    assert_eq!(
        total_and_least::start(&gpu, &x)?.await?,
        (249_975_000, -20_000)
    );
    assert_eq!(total_and_least(&gpu, x.slice(..0)?)?, (0, i32::MAX));
    Ok(())
}

pub async fn scatter() -> Outcome {
    let (gpu, mut random) = (open()?, fastrand::Rng::with_seed(7));
    let keys = Vec::from_iter((0..20_000).map(|_| random.u32(..37)));
    let mut expected = (vec![0; 40], vec![0.0; 40], vec![0; 40]);
    tally::cpu(&keys, &mut expected.0, &mut expected.1, &mut expected.2);
    let (mut counts, mut weights, mut last) = (gpu.zeros(40)?, gpu.zeros(40)?, gpu.zeros(40)?);
    tally(
        &gpu,
        &gpu.upload(&keys)?,
        &mut counts,
        &mut weights,
        &mut last,
    )?;
    assert_eq!(
        (counts.to_vec()?, weights.to_vec()?, last.to_vec()?),
        expected
    );

    let mut out = gpu.upload(&[9; 6])?;
    permute(
        &gpu,
        &gpu.upload(&[10, 20, u32::MAX])?,
        &gpu.upload(&[5, 0, 2])?,
        &mut out,
    )?;
    assert_eq!(out.start_to_vec()?.await?, [20, 9, u32::MAX, 9, 9, 10]);
    Ok(())
}

pub async fn panic() -> Outcome {
    let gpu = open()?;
    let fail = || {
        permute(
            &gpu,
            &gpu.upload(&[1, 2])?,
            &gpu.upload(&[0, 8])?,
            &mut gpu.zeros(3)?,
        )
    };
    fail()?;
    let awaited = gpu.start_sync()?.await;
    let Err(Error::Panic {
        kernel: "permute",
        message,
        file,
        line: 44,
        ..
    }) = &awaited
    else {
        panic!("{awaited:?}")
    };
    assert_eq!(
        message,
        "index out of bounds: the len is 3 but the index is 8"
    );
    assert!(file.ends_with("kernels.rs"));
    gpu.sync()?;
    fail()?;
    assert_eq!(gpu.sync(), awaited);
    Ok(())
}

pub async fn beyond_the_limits() -> Outcome {
    const LINE_OF_THE_TABLE: u32 = line!() + 4;
    #[kernel]
    fn look_up(x: &mut [u32]) {
        for x in x {
            let mut table = [7; 16_384];
            table[*x as usize] = 1;
            *x = table[*x as usize / 2];
        }
    }

    let gpu = open()?;
    let refusal = look_up(&gpu, &mut gpu.zeros(3)?);
    let Err(Error::MissingFeature { line, feature, .. }) = refusal else {
        panic!("{refusal:?}")
    };
    assert_eq!(
        (line, feature),
        (LINE_OF_THE_TABLE, "room for so large a value")
    );
    Ok(())
}

pub async fn awaiting_lets_the_page_run() -> Outcome {
    let (gpu, has_run) = (open()?, Rc::new(Cell::new(false)));
    let mut x = gpu.upload(&[1, 2, 3])?;
    let (timer, flag) = (next_turn(), has_run.clone());
    wasm_bindgen_futures::spawn_local(async move {
        timer.await;
        flag.set(true);
    });
    let pending = x.start_to_vec()?;
    x.set(0, 4)?;
    assert_eq!(pending.await?, [1, 2, 3]);
    assert!(has_run.get());
    Ok(())
}

/// The scene and its moments are those of Taichi's test suite.
pub async fn mpm88() -> Outcome {
    let at = |k: usize| {
        Vec2::new(
            0.2 + 0.4 * (k % 64) as f32 / 64.0,
            0.05 + 0.4 * k as f32 / 4096.0,
        )
    };
    let gpu = open()?;
    let mut water = Water::new(
        &gpu,
        &Vec::from_iter((0..4096).map(|k| Particle::new(at(k), Vec2::new(0.0, -3.0)))),
    )?;
    for _ in 0..10 {
        water.advance(&gpu, 50)?;
        gpu.start_sync()?.await?;
    }
    let particles = water.particles.start_to_vec()?.await?;
    let coordinates = Vec::from_iter(particles.iter().flat_map(|p| [p.at.x, 2.0 * p.at.y]));
    for (power, expected) in (1..).zip([0.31722742, 0.15826741, 0.10224003, 0.07810827]) {
        let mean = coordinates
            .iter()
            .map(|&c| f64::from(c).powi(power))
            .sum::<f64>()
            / coordinates.len() as f64;
        assert!(
            (mean / expected - 1.0).abs() < 1e-3,
            "power {power}: {mean}, not {expected}"
        );
    }
    Ok(())
}
