//! A sum that is left on the device or returned, and a short one for the cost of a result.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::gl::{Buffer, Gl, Shader};
use crate::{check, random};

#[kernel]
pub fn sum_into(x: &[f32], out: &mut [f32]) {
    let mut total = 0.0;
    for i in 0..x.len() {
        total += x[i];
    }
    out[0] = total;
}

#[kernel]
fn sum(x: &[f32]) -> f32 {
    let mut total = 0.0;
    for i in 0..x.len() {
        total += x[i];
    }
    total
}

pub const CASES: &[Case] = &[
    Case {
        name: "sum",
        kernel: Some(sum_into::KERNEL),
        peer: "tuned",
        target: Some(1.10),
        run: stored,
    },
    Case {
        name: "sum-returned",
        kernel: Some(sum::KERNEL),
        peer: "tuned",
        target: Some(1.10),
        run: |bench| returned(bench, bench.size(1 << 26, 1 << 18)),
    },
    Case {
        name: "launch-returned",
        kernel: Some(sum::KERNEL),
        peer: "raw GL",
        target: Some(1.25),
        run: |bench| returned(bench, 64),
    },
];

pub fn time_sum_into(bench: &Bench, x: &[f32], total: f32) -> Result<f64> {
    let gpu = &bench.gpu;
    let (x, mut out) = (gpu.upload(x)?, gpu.zeros(1)?);
    let time = bench.time(|| sum_into(gpu, &x, &mut out))?;
    check::equal(&out.to_vec()?, |_| total)?;
    Ok(time)
}

fn stored(bench: &Bench) -> Result<Times> {
    let x = random::whole_floats(bench.size(1 << 26, 1 << 18), 1);
    let total: f32 = x.iter().sum();

    let vitric = time_sum_into(bench, &x, total)?;
    let peer = bench.peer(|gl| {
        let (tuned, out) = bind_tuned(gl, &x)?;
        let time = tuned.time()?;
        check::equal(&gl.read(&out)?, |_| total)?;
        Ok(time)
    })?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer,
    })
}

fn returned(bench: &Bench, len: usize) -> Result<Times> {
    let x = random::whole_floats(len, 1);
    let total: f32 = x.iter().sum();

    let vitric = {
        let gpu = &bench.gpu;
        let x = gpu.upload(&x)?;
        check::equal(&[sum(gpu, &x)?], |_| total)?;
        bench.time(|| sum(gpu, &x))?
    };
    let peer = bench.peer(|gl| {
        let (tuned, out) = bind_tuned(gl, &x)?;
        let staging = gl.staging_for(&out)?;
        let call = || {
            tuned.run();
            gl.read_through(&staging, &out)
        };
        check::equal(&call(), |_| total)?;
        gl.time(call)
    })?;
    Ok(Times {
        size: len.to_string(),
        vitric,
        peer,
    })
}

/// The tuned shader, and the buffer in which it leaves the sum of `x`.
fn bind_tuned<'a>(gl: &'a Gl, x: &[f32]) -> Result<(Shader<'a>, Buffer)> {
    let groups = (x.len() / 4096).clamp(1, 1024);
    let constants = [("VECTORS", x.len() / 4), ("GROUPS", groups)];
    let (x, scratch, out) = (
        gl.upload(x)?,
        gl.zeros::<u32>(1 + groups)?,
        gl.zeros::<f32>(1)?,
    );
    // SAFETY: the shader reads no vector beyond `VECTORS`, and the scratch has a counter and a word for each group.
    let tuned = unsafe {
        gl.bind(
            include_str!("sum.glsl"),
            &constants,
            &[&x, &scratch, &out],
            [groups, 1],
        )
    }?;
    Ok((tuned, out))
}
