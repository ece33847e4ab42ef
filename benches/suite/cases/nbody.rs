//! The pull of all bodies on each. A body is its place, with its mass as the fourth lane.

use anyhow::Result;
use vitric::bytemuck::cast_slice;
use vitric::glam::{Vec3, Vec4};
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn nbody(bodies: &[Vec4], pulls: &mut [Vec3]) {
    for i in 0..bodies.len() {
        let here = bodies[i].truncate();
        let mut pull = Vec3::ZERO;
        for j in 0..bodies.len() {
            let offset = bodies[j].truncate() - here;
            let nearness = 1.0 / (offset.dot(offset) + 1e-3).sqrt();
            pull += offset * (bodies[j].w * nearness * nearness * nearness);
        }
        pulls[i] = pull;
    }
}

pub const CASES: &[Case] = &[Case {
    name: "nbody",
    kernel: Some(nbody::KERNEL),
    peer: "tuned",
    target: Some(1.10),
    run,
}];

fn run(bench: &Bench) -> Result<Times> {
    let count = bench.size(65_536, 1024);
    let bodies = random::values(count, 1, |random| {
        Vec4::from_array([(); 4].map(|()| random.f32()))
    });
    // A pull is about as large as the number of bodies.
    let tolerance = 5e-5 * count as f32;
    let check = |pulls: Vec<Vec3>| {
        check::close_every(97, cast_slice(&pulls), tolerance, |i| {
            exact(&bodies, i / 3)[i % 3]
        })
    };

    let vitric = {
        let gpu = &bench.gpu;
        let (bodies, mut pulls) = (gpu.upload(&bodies)?, gpu.zeros(count)?);
        let time = bench.time(|| nbody(gpu, &bodies, &mut pulls))?;
        check(pulls.to_vec()?)?;
        time
    };
    let peer = bench.peer(|gl| {
        let (bodies, pulls) = (gl.upload(&bodies)?, gl.zeros::<Vec3>(count)?);
        let (constants, groups) = ([("COUNT", count)], [count / 256, 1]);
        // SAFETY: both buffers hold `COUNT` elements, a whole number of the shader's stages of 512.
        let time = unsafe {
            gl.bind(
                include_str!("nbody.glsl"),
                &constants,
                &[&bodies, &pulls],
                groups,
            )
        }?
        .time()?;
        check(gl.read(&pulls)?)?;
        Ok(time)
    })?;
    Ok(Times {
        size: count.to_string(),
        vitric,
        peer,
    })
}

fn exact(bodies: &[Vec4], i: usize) -> [f64; 3] {
    let mut pull = [0.0; 3];
    for body in bodies {
        let offset = [0, 1, 2].map(|axis| f64::from(body[axis]) - f64::from(bodies[i][axis]));
        let distance = (offset.iter().map(|lane| lane * lane).sum::<f64>() + 1e-3).sqrt();
        pull =
            [0, 1, 2].map(|axis| pull[axis] + offset[axis] * f64::from(body.w) / distance.powi(3));
    }
    pull
}
