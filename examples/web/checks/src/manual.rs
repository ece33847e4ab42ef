//! The example in `docs/browser.md`, word for word, so that it is compiled.
#![expect(dead_code, reason = "`contexts.rs` runs the same calls")]

use vitric::{Buffer, Device, Error};
use web_sys::{WebGl2RenderingContext as Gl, WebGlProgram};

fn draw_points(
    gpu: &Device,
    points: &Buffer<[f32; 4]>,
    program: &WebGlProgram,
) -> Result<(), Error> {
    gpu.lend_context(|context| {
        context.bind_texture(0, points)?;
        context.webgl().use_program(Some(program));
        context
            .webgl()
            .draw_arrays(Gl::POINTS, 0, points.len() as i32);
        Ok(())
    })
}
