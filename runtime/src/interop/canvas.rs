//! Devices on a page's canvas, and drawing there from their buffers.

use std::fmt;

use bytemuck::Pod;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext};

use crate::backend::any::on_gl::{Stored, context, open_on, stored};
use crate::backend::gl::context::Shaders;
use crate::backend::gl::driver::Gl;
use crate::buffer::argument;
use crate::{Backend, Buffer, Device, Error};

impl Device {
    /// Opens [`Backend::Es30`] on the WebGL2 context of `canvas`, which is made if there is none yet. For other
    /// attributes than the default ones, call `getContext` first. From now on, use the context only within
    /// [`lend_context`](Self::lend_context).
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] without WebGL2, and if the canvas has a device, a lost context or one of another kind.
    pub fn from_canvas(canvas: &HtmlCanvasElement) -> Result<Self, Error> {
        let backend = Backend::Es30;
        let gl = Shaders::Fragment
            .check_built()
            .and_then(|()| Gl::on_canvas(canvas));
        let options = Self::options();
        let engine = gl
            .and_then(|gl| open_on(gl, backend, &options.settings))
            .map_err(|reason| Error::Unavailable { backend, reason })?;
        Ok(Self::on(backend, engine, Vec::new(), options))
    }

    /// Lets `draw` make WebGL calls of its own, which come after the kernels queued so far. Nothing waits.
    ///
    /// `draw` finds the canvas as the framebuffer and viewport, no program, vertex array, texture or sampler bound, and
    /// blending and all tests off. It may change any state, but must end the transform feedback that it begins and undo
    /// what it sets through extensions. A GL error that it leaves is reported by the next call that waits.
    ///
    /// # Errors
    ///
    /// That of `draw`, [`Error::DeviceLost`], and [`Error::Sharing`] on [`Backend::Cpu`]. Within `draw`, calls that
    /// give this device work fail with [`Error::Sharing`].
    pub fn lend_context<R>(
        &self,
        draw: impl FnOnce(&LentContext<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        // `draw` may drop buffers, so the engine is not held meanwhile.
        let gl = context(&self.engine()).cloned();
        let gl = &gl.ok_or_else(|| Error::sharing("the back end Cpu has no context to lend"))?;
        gl.lend(|| draw(&LentContext { device: self, gl }))?
    }
}

/// A device's context, for the length of [`Device::lend_context`].
pub struct LentContext<'a> {
    device: &'a Device,
    gl: &'a Gl,
}

impl LentContext<'_> {
    /// The context itself. Objects that are made with it stay good from one loan to the next.
    pub fn webgl(&self) -> &WebGl2RenderingContext {
        self.gl.webgl()
    }

    /// Makes `unit` the active texture unit, and binds `buffer` there until the loan ends, for a `highp usampler2D`
    /// to read with `texelFetch`. Nothing is copied, so neither draw to the texture nor change it.
    ///
    /// Each texel is a `uvec4` of 16 of the buffer's bytes, laid out as on the host. Texel `t` lies at
    /// `(t % width, t / width)`, with the width from `textureSize`. What follows the last element is unspecified.
    ///
    /// # Errors
    ///
    /// [`Error::Sharing`] if `unit` is not below 16 or the buffer is another device's, and [`Error::DeviceLost`].
    pub fn bind_texture<T: Pod>(&self, unit: u32, buffer: &Buffer<T>) -> Result<(), Error> {
        let buffer = argument(buffer);
        let engine = buffer.device.engine();
        match stored(&engine, buffer.region.buffer) {
            Some(Stored::Texels(texels)) if buffer.device.is(self.device) => {
                texels.texture().show(unit)
            }
            _ => Err(Error::sharing(
                "the buffer to bind belongs to another device",
            )),
        }
    }
}

impl fmt::Debug for LentContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LentContext")
            .field("device", self.device)
            .finish_non_exhaustive()
    }
}
