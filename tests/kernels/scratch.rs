//! `Vec`s inside kernels, and devices with too few storage blocks.

use vitric::{Backend, Error, device, kernel};

use crate::compare::{LENGTHS, assert_updates, assert_writes_as_cpu};
use crate::harness::{each_backend, each_gl_backend, options};

#[device]
fn squares(n: usize) -> Vec<u32> {
    (0..n as u32).map(|i| i % 100 * (i % 100)).collect()
}

#[kernel]
fn diffuse(a: &[u32], out: &mut [u32]) {
    let (mut now, weights) = (a.to_vec(), squares(a.len()));
    let mut next = now.clone();
    #[serial]
    for _ in 0..3 {
        for i in 1..a.len() {
            next[i] = (now[i - 1] + now[i] + weights[i]) % 1000;
        }
        std::mem::swap(&mut now, &mut next);
    }
    for (out, x) in out.iter_mut().zip(now) {
        *out = x + 1;
    }
}

#[test]
fn vecs_are_scratch_between_loops() {
    for len in LENGTHS.into_iter().skip(1).step_by(3) {
        assert_writes_as_cpu(
            diffuse,
            diffuse::cpu,
            &Vec::from_iter((0..len as u32).rev()),
            len,
        );
    }
}

#[kernel]
fn growing(a: &mut [u32]) {
    #[serial]
    for round in 0..3 {
        let mut marks = vec![(false, 1usize, 2u8); a[round] as usize];
        for i in (0..marks.len()).step_by(2) {
            marks[i] = (true, i, 1);
        }
        a[round] = marks
            .iter()
            .map(|&(even, i, step)| if even { i as u32 } else { step.into() })
            .sum();
    }
}

#[test]
fn a_length_may_come_from_the_device_and_elements_need_not_be_pod() {
    assert_updates(growing, &[5, 0, 1000], &[10, 0, 250_500]);
}

#[kernel]
fn huge(len: usize) -> f32 {
    let zeros = vec![[0f32; 1024]; len];
    zeros[len - 1][0]
}

#[test]
fn scratch_past_the_devices_limit_is_an_error() {
    each_gl_backend(|gpu| {
        assert!(matches!(huge(gpu, 1 << 30), Err(Error::TooLarge { .. })));
        Ok(())
    });
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn nine(
    a: &[f32],
    b: &[i32],
    c: &[u32],
    d: &[u8],
    e: &[[i16; 3]],
    f: &[u64],
    x: &[f32],
    y: &[f32],
    z: &[f32],
    out: &mut [f32],
    total: &mut [f32],
) {
    let doubled: Vec<f32> = z.iter().map(|z| 2.0 * z).collect();
    for i in 0..out.len() {
        out[i] = a[i]
            + b[i] as f32
            + c[i] as f32
            + d[i] as f32
            + e[i][2] as f32
            + f[i] as f32
            + x[i]
            + y[i]
            + doubled[i];
        total[i % 2] += out[i];
    }
}

#[test]
fn nine_buffers_fit_four_blocks() {
    each_backend(|any| {
        let gpu = options(any.backend()).storage_blocks(4).open()?;
        assert_eq!(
            gpu.limits().storage_blocks(),
            Some(4).filter(|_| matches!(gpu.backend(), Backend::Gl43 | Backend::Es31))
        );
        for len in [3, 1001] {
            let (ones, bytes) = (
                gpu.upload(&vec![1.0; len])?,
                gpu.upload(&Vec::from_iter((0..len + 1).map(|i| (i % 2) as u8)))?,
            );
            let (b, c, e, f) = (
                gpu.upload(&vec![-2; len])?,
                gpu.upload(&vec![3; len])?,
                gpu.upload(&vec![[0, 0, -5]; len])?,
                gpu.upload(&vec![6; len])?,
            );
            let (mut out, mut total) = (gpu.zeros(len + 2)?, gpu.upload(&[0.5, 0.0])?);
            nine(
                &gpu,
                &ones,
                &b,
                &c,
                bytes.slice(1..)?,
                &e,
                &f,
                &ones,
                &ones,
                &ones,
                out.slice_mut(1..=len)?,
                &mut total,
            )?;
            let right = Vec::from_iter((0..len + 2).map(|i| {
                if i == 0 || i > len {
                    0.0
                } else {
                    7.0 + (i % 2) as f32
                }
            }));
            assert_eq!(out.to_vec()?, right);
            assert_eq!(
                total.to_vec()?,
                [0.5 + 8.0 * len.div_ceil(2) as f32, 7.0 * (len / 2) as f32]
            );
        }
        Ok(())
    });
}
