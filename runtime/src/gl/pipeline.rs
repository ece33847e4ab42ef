//! Programs of a vertex and a fragment shader, and drawing with them.

use std::cell::Cell;

use glow::HasContext;

use super::pass::Primitives;
use super::{Blend, Format, Gl, Pass, Unit};
use crate::Error;

/// It lasts as long as its context.
pub(crate) struct Pipeline {
    pub(super) name: glow::Program,
    /// The places of `rs_pass`, `args` and `rs_shapes`, unless the shaders make no use of them.
    pub(super) uniforms: [Option<glow::UniformLocation>; 3],
}

/// What is known of the state that draws depend on.
#[derive(Default)]
pub(super) struct State {
    pub(super) framebuffer: Cell<Option<glow::Framebuffer>>,
    pub(super) textures: [Cell<Option<glow::Texture>>; Unit::COUNT],
    pub(super) blend: Cell<Blend>,
    pub(super) channel: Cell<Option<u32>>,
    vertex_array: Cell<Option<glow::VertexArray>>,
    /// Whether the program has the context for draws of its own, so that none of this holds.
    pub(super) is_lent: Cell<bool>,
}

impl Gl {
    /// Sets the state that no pass changes.
    pub(crate) fn prepare_to_draw(&self) -> Result<(), Error> {
        let gl = self.current()?;
        // SAFETY: the context is current.
        unsafe {
            // Vertices have no attributes, but the core profile draws nothing without an array of them.
            if self.drawing.vertex_array.get().is_none() {
                self.drawing.vertex_array.set(Some(gl.create_vertex_array().map_err(Error::driver)?));
            }
            gl.bind_vertex_array(self.drawing.vertex_array.get());
            gl.blend_func(glow::ONE, glow::ONE);
            gl.disable(glow::DITHER);
        }
        self.debug_check("preparing to draw")
    }

    /// The way to GL's functions for what depends on the [`State`].
    pub(super) fn own(&self) -> Result<&glow::Context, Error> {
        if self.drawing.is_lent.get() {
            return Err(Error::lending("a device can run, copy and allocate nothing while its context is lent"));
        }
        self.current()
    }

    pub(super) fn bind_texture(&self, gl: &glow::Context, unit: usize, kind: u32, name: Option<glow::Texture>) {
        if self.drawing.textures[unit].replace(name) != name {
            // SAFETY: whoever has the functions has made the context current.
            unsafe {
                gl.active_texture(glow::TEXTURE0 + unit as u32);
                gl.bind_texture(kind, name);
            }
        }
    }

    /// To be called before anything but a fragment shader reads a texture.
    pub(super) fn settle_textures(&self, gl: &glow::Context) {
        if self.capabilities.reads_too_early {
            // SAFETY: whoever has the functions has made the context current.
            unsafe { gl.finish() };
        }
    }

    pub(super) fn set_channel(&self, gl: &glow::Context, channel: Option<u32>) {
        if self.drawing.channel.replace(channel) != channel {
            let [red, green, blue, alpha] = [0, 1, 2, 3].map(|it| channel.is_none_or(|only| only == it));
            // SAFETY: whoever has the functions has made the context current.
            unsafe { gl.color_mask(red, green, blue, alpha) };
        }
    }

    fn set_blend(&self, gl: &glow::Context, blend: Blend) {
        if self.drawing.blend.replace(blend) != blend {
            // SAFETY: whoever has the functions has made the context current.
            unsafe {
                gl.blend_equation(if blend == Blend::Max { glow::MAX } else { glow::FUNC_ADD });
                if blend == Blend::Replace { gl.disable(glow::BLEND) } else { gl.enable(glow::BLEND) }
            }
        }
    }
}

impl Pipeline {
    /// Queues a pass, all of whose textures must come from this context.
    pub(crate) fn draw(&self, context: &Gl, pass: &Pass<'_>) -> Result<(), Error> {
        let (gl, shape) = (pass.output.bind_framebuffer()?, pass.output.shape());
        context.use_program(gl, self.name);
        context.set_channel(gl, pass.channel);
        context.set_blend(gl, pass.blend);
        // Whatever an earlier pass left could be this one's output, or of another kind than a sampler's.
        for (unit, input) in pass.inputs.iter().enumerate() {
            let kind = if unit == Unit::JOURNAL { glow::TEXTURE_2D_ARRAY } else { glow::TEXTURE_2D };
            context.bind_texture(gl, unit, kind, input.map(|it| it.name));
        }
        let width = shape.width() as usize;
        let (viewport, mode, vertices) = match &pass.primitives {
            Primitives::Points(count) => ([0, 0, width, shape.height as usize], glow::POINTS, *count),
            Primitives::Texels(texels) => match [texels.start / width, texels.end.div_ceil(width)] {
                [first, end] if end == first + 1 => {
                    ([texels.start % width, first, texels.len(), 1], glow::TRIANGLES, 3)
                }
                [first, end] => ([0, first, width, end - first], glow::TRIANGLES, 3),
            },
        };
        if mode == glow::POINTS {
            context.settle_textures(gl);
        }
        // SAFETY: the context is current. Shaders keep their fetches inside the textures, and GL their writes.
        unsafe {
            if pass.output.format() == Format::Journal {
                gl.draw_buffers(
                    &[0, 1, 2, 3].map(|it| if it < pass.layers { glow::COLOR_ATTACHMENT0 + it } else { glow::NONE }),
                );
            }
            for (at, words) in
                self.uniforms.iter().zip([pass.numbers.as_flattened(), pass.args, pass.shapes.as_flattened()])
            {
                at.iter().filter(|_| !words.is_empty()).for_each(|at| gl.uniform_4_u32_slice(Some(at), words));
            }
            let [x, y, width, height] = viewport.map(|it| it as i32);
            gl.viewport(x, y, width, height);
            gl.draw_arrays(mode, 0, vertices as i32);
        }
        context.debug_check("drawing a pass")
    }
}
