//! Programs of a vertex and a fragment shader, and drawing with them.

use std::ops::Range;

use glow::HasContext;

use super::pass::Primitives;
use super::{Format, Gl, Pass, PassTally, Unit, pieces};
use crate::Error;

/// It lasts as long as its context.
pub(crate) struct Pipeline {
    pub(super) name: glow::Program,
    /// The places of `rs_pass`, `args` and `rs_shapes`, unless the shaders make no use of them.
    pub(super) uniforms: [Option<glow::UniformLocation>; 3],
}

impl Gl {
    /// To be called before anything but a fragment shader reads a texture.
    pub(super) fn settle_textures(&self, gl: &glow::Context) {
        if self.capabilities.quirks.reads_too_early {
            // SAFETY: whoever has the functions has made the context current.
            unsafe { gl.finish() };
        }
    }
}

impl Pipeline {
    /// Queues a pass, all of whose textures must come from this context. One that a watchdog would kill goes in pieces.
    pub(crate) fn draw(&self, context: &Gl, pass: &Pass<'_>) -> Result<(), Error> {
        let Some(watchdog) = context.capabilities.quirks.watchdog else {
            return self.draw_whole(context, pass);
        };
        let draws = pass.draws() as usize * pass.output.layer_sets(pass.layers).count();
        let operations = pass.operations * draws as f32;
        let stamping = context
            .pass_tally()
            .map_or(0.0, |_| PassTally::stamping_operations(pass));
        // A power of two, as the width is, makes each piece whole rows or a part of one.
        let most = 1 << watchdog.most_invocations(operations).ilog2();
        let Range { start, end } = pass.range();
        for piece in pieces(start / most * most..end, most) {
            let invocations = watchdog.busied_by(piece.len() as f32);
            context.make_time_for(invocations, operations + stamping / invocations)?;
            self.draw_whole(context, &pass.piece(piece.start.max(start)..piece.end))?;
        }
        Ok(())
    }

    fn draw_whole(&self, context: &Gl, pass: &Pass<'_>) -> Result<(), Error> {
        match context.pass_tally() {
            Some(tally) => tally.draw(self, pass)?,
            None => {
                for layers in pass.output.layer_sets(pass.layers) {
                    self.queue(context, pass, layers, 0)?;
                }
            }
        }
        (0..pass.draws()).try_for_each(|_| context.note_command())
    }

    /// The draws alone, with no flush and no other command. Where passes have to prove that they ended, the fragments write
    /// `stamp`.
    pub(super) fn queue(
        &self,
        context: &Gl,
        pass: &Pass<'_>,
        layers: Range<u32>,
        stamp: u32,
    ) -> Result<(), Error> {
        if pass.is_by_channel {
            for channel in 0..4 {
                let mut single = pass.piece(pass.range()).with(&[[channel, 0, 0, 0]]);
                single.channel = Some(channel);
                single.is_by_channel = false;
                self.queue(context, &single, layers.clone(), stamp)?;
            }
            return Ok(());
        }
        let mut numbers = pass.numbers;
        numbers[7][1] = stamp;
        let gl = pass.output.bind_framebuffer()?;
        let shape = pass.output.shape();
        context.use_program(gl, self.name)?;
        context.set_channel(gl, pass.channel);
        context.set_blend(gl, pass.blend);
        // Whatever an earlier pass left could be this one's output, or of another kind than a sampler's.
        for (unit, input) in pass.inputs.iter().enumerate() {
            let kind = if unit == Unit::STORE_BUFFER {
                glow::TEXTURE_2D_ARRAY
            } else {
                glow::TEXTURE_2D
            };
            context.bind_texture(gl, unit, kind, *input);
        }
        let width = shape.width() as usize;
        let (viewport, mode, vertices) = match &pass.primitives {
            Primitives::Points(points) => (
                [0, 0, width, shape.height as usize],
                glow::POINTS,
                points.clone(),
            ),
            Primitives::Texels(texels) => {
                match [texels.start / width, texels.end.div_ceil(width)] {
                    [first, end] if end == first + 1 => (
                        [texels.start % width, first, texels.len(), 1],
                        glow::TRIANGLES,
                        0..3,
                    ),
                    [first, end] => ([0, first, width, end - first], glow::TRIANGLES, 0..3),
                }
            }
        };
        if mode == glow::POINTS {
            context.settle_textures(gl);
        }
        // SAFETY: the context is current.
        unsafe {
            for (at, words) in self.uniforms.iter().zip([
                numbers.as_flattened(),
                pass.args,
                pass.shapes.as_flattened(),
            ]) {
                at.iter()
                    .filter(|_| !words.is_empty())
                    .for_each(|at| gl.uniform_4_u32_slice(Some(at), words));
            }
        }
        context.set_viewport(gl, viewport.map(|number| number as i32));
        if pass.output.format() == Format::StoreBuffer {
            pass.output.select_layers(gl, layers);
        }
        // SAFETY: the context is current. Shaders keep their fetches inside the textures, and GL their writes.
        unsafe { gl.draw_arrays(mode, vertices.start as i32, vertices.len() as i32) };
        Ok(())
    }
}
