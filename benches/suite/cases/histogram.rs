//! Keys counted into 256 bins.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn histogram(keys: &[u32], bins: &mut [u32]) {
    for i in 0..keys.len() {
        bins[(keys[i] & 255) as usize] += 1;
    }
}

pub const CASES: &[Case] = &[Case {
    name: "histogram",
    kernel: Some(histogram::KERNEL),
    peer: "tuned",
    target: Some(1.10),
    run,
}];

fn run(bench: &Bench) -> Result<Times> {
    let len = bench.size(1 << 26, 1 << 18);
    let keys = random::values(len, 1, |random| random.u32(..));
    let mut counts = [0; 256];
    histogram::cpu(&keys, &mut counts);

    let vitric = {
        let gpu = &bench.gpu;
        let (keys, mut bins) = (gpu.upload(&keys)?, gpu.zeros(256)?);
        histogram(gpu, &keys, &mut bins)?;
        check::equal(&bins.to_vec()?, |bin| counts[bin])?;
        bench.time(|| histogram(gpu, &keys, &mut bins))?
    };
    let peer = bench.peer(|gl| {
        let (keys, bins) = (gl.upload(&keys)?, gl.zeros::<u32>(256)?);
        let (constants, groups) = ([("VECTORS", len / 4)], (len / 4096).min(512));
        // SAFETY: the keys are a whole number of the shader's tiles of 4096, and there are 256 bins.
        let tuned = unsafe {
            gl.bind(
                include_str!("histogram.glsl"),
                &constants,
                &[&keys, &bins],
                [groups, 1],
            )
        }?;
        tuned.run();
        check::equal(&gl.read(&bins)?, |bin| counts[bin])?;
        tuned.time()
    })?;
    Ok(Times {
        size: format!("{len} into 256"),
        vitric,
        peer,
    })
}
