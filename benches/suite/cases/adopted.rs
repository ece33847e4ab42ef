//! A device on a program's context: a small launch, and taking in a frame.

use anyhow::Result;
use vitric::{Device, glow};

use super::saxpy::{saxpy, time_saxpy};
use crate::bench::{Bench, Case, Times};
use crate::gl::Gl;
use crate::{check, random};

pub const CASES: &[Case] = &[
    Case {
        name: "adopted-launch",
        kernel: Some(saxpy::KERNEL),
        peer: "own",
        target: None,
        run: launch,
    },
    Case {
        name: "adopted-frame",
        kernel: None,
        peer: "by the host",
        target: None,
        run: frame,
    },
];

/// Runs `measure` with a device that has adopted a peer's context.
fn inside(
    bench: &Bench,
    measure: impl FnOnce(&Gl, &Bench) -> Result<f64> + Send,
) -> Result<Option<f64>> {
    let small = bench.small;
    // SAFETY: the peer's context is current until it is dropped, which is after the device.
    bench.peer(|gl| {
        measure(
            gl,
            &Bench {
                gpu: unsafe { Device::adopt(gl.functions()) }?,
                small,
            },
        )
    })
}

fn launch(bench: &Bench) -> Result<Times> {
    let [x, y] = [1, 2].map(|seed| random::floats(64, seed));
    let own = time_saxpy(bench, &x, &y)?;
    let adopted = inside(bench, |_, bench| time_saxpy(bench, &x, &y))?;
    Ok(Times {
        size: x.len().to_string(),
        vitric: adopted.unwrap_or(own),
        peer: adopted.and(Some(own)),
    })
}

fn frame(bench: &Bench) -> Result<Times> {
    let [width, height] = bench.size([1920, 1080], [192, 108]);
    let pixels = random::floats(width * height, 1);
    let time = |is_direct: bool| {
        inside(bench, |gl, bench| {
            let (image, mut frame) = (
                gl.image(&pixels, width, 1)?,
                bench.gpu.zeros::<f32>(pixels.len())?,
            );
            let size = [width as u32, height as u32];
            let take = || match is_direct {
                true => Ok(frame.copy_from_gl_texture(
                    glow::TEXTURE_2D,
                    image.texture,
                    size,
                    glow::RED,
                    glow::FLOAT,
                )?),
                false => Ok(frame.write(0, &gl.pixels(&image)?)?),
            };
            let time = bench.clock().time(take, || gl.finish())?;
            check::equal(&frame.to_vec()?, |i| pixels[i]).map(|()| time)
        })
    };
    // `Cpu` has no textures, so its frames come from the host.
    let on_cpu = || bench.time(|| bench.gpu.upload(&pixels));
    let vitric = time(true)?.map_or_else(on_cpu, Ok)?;
    Ok(Times {
        size: format!("{width} x {height}"),
        vitric,
        peer: time(false)?,
    })
}
