//! Showing a buffer to the program's own OpenGL code, and filling one from there.

use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;

use crate::backend::any::AnyEngine;
use crate::backend::any::on_gl::{Stored, context, stored};
use crate::backend::engine::Region;
use crate::backend::gl::driver::{self, Gl, Image, TEXEL, Usage};
use crate::backend::gl::fragment::holding;
use crate::buffer::{Argument, argument};
use crate::{Buffer, Error, View};

/// Where a [`View`]'s elements lie for OpenGL, from [`View::gl_buffer`]. They are laid out as on the host.
#[derive(Clone, Debug)]
pub struct GlBuffer<'a> {
    name: glow::Buffer,
    bytes: Range<usize>,
    /// A kernel that writes the view makes another barrier due.
    view: PhantomData<Argument<'a>>,
}

impl GlBuffer<'_> {
    /// The buffer object. It stays the same until the [`Buffer`] is resized or dropped.
    pub fn name(&self) -> glow::Buffer {
        self.name
    }

    /// The position of the view's first byte in it.
    pub fn offset(&self) -> usize {
        self.bytes.start
    }

    /// The bytes that the view takes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// These are for a device that has [adopted](crate::Device::adopt) the program's context. None of them waits.
impl<T: Pod> View<T> {
    /// The GL buffer that holds the elements, for the program to read in any way: as vertices, indices, uniforms, pixels,
    /// draw commands or a storage block. Its commands will see what the kernels queued so far have written, so call this
    /// again after each kernel.
    ///
    /// On `Gl43` and `Es31` nothing is copied. `Gl33` and `Es30` keep elements in a [texture](Buffer::gl_texture), and
    /// copy them on the device.
    ///
    /// ```no_run
    /// use vitric::glam::Vec2;
    /// use vitric::glow::{self, HasContext};
    ///
    /// fn draw(gl: &glow::Context, points: &vitric::Buffer<Vec2>) -> Result<(), vitric::Error> {
    ///     let vertices = points.gl_buffer()?;
    ///     // SAFETY: the context is current, with a program and a vertex array bound.
    ///     unsafe {
    ///         gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertices.name()));
    ///         gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, vertices.offset() as i32);
    ///         gl.draw_arrays(glow::POINTS, 0, points.len() as i32);
    ///     }
    ///     Ok(())
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Sharing`] on another device, and if the view lies in more than one
    /// [storage block](crate::Limits::block_bytes).
    pub fn gl_buffer(&self) -> Result<GlBuffer<'_>, Error> {
        let view = argument(self).region;
        let engine = self.device().enter()?;
        let (gl, stored) = adopted(&engine, view)?;
        let (name, bytes) = match stored {
            Stored::Parts(parts) => match &Vec::from_iter(parts.pieces(view.bytes()))[..] {
                [(part, bytes, _)] => (part.share()?, bytes.clone()),
                [(_, first, _), ..] => {
                    let len = first.len() / view.element_size;
                    let message = "the view is split over several GL buffers, so take it in slices";
                    return Err(Error::sharing(format!(
                        "{message}: its first {len} elements lie in one"
                    )));
                }
                [] => unreachable!("even an empty view lies in a part"),
            },
            Stored::Texels(texels) => {
                let make =
                    || driver::Buffer::new(gl, texels.len() * TEXEL, Usage::Relay, &mut |_| Ok(()));
                let shown = match texels.shown.get() {
                    Some(shown) => shown,
                    None => make().map(|made| texels.shown.get_or_init(|| made))?,
                };
                texels.texture().copy_to(holding(&view.bytes()), shown)?;
                (shown.name(), view.bytes())
            }
        };
        Ok(GlBuffer {
            name,
            bytes,
            view: PhantomData,
        })
    }

    /// Overwrites all elements with the bytes of the program's buffer `source` from `offset` on, as they are after its
    /// commands so far. The copy is made on the device.
    ///
    /// # Errors
    ///
    /// [`Error::Sharing`] on another device, and if `source` is no buffer, is too short, is mapped or is this very
    /// buffer. Nothing is written then.
    pub fn copy_from_gl_buffer(
        &mut self,
        source: glow::Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        let view = argument(self).region;
        let engine = self.device().enter()?;
        let (gl, stored) = adopted(&engine, view)?;
        let buffer = driver::Buffer::foreign(gl, source)?;
        let bytes = view.bytes().len();
        let name = source.0;
        if offset > buffer.size() || bytes > buffer.size() - offset {
            let size = buffer.size();
            return Err(Error::sharing(format!(
                "buffer {name} has {size} bytes, and not {bytes} from {offset} on"
            )));
        }
        if let Stored::Parts(parts) = stored
            && parts.all().iter().any(|part| part.name() == source)
        {
            return Err(Error::sharing(format!(
                "buffer {name} is the one to be overwritten"
            )));
        }
        copy(stored, view.bytes(), &buffer, offset)
    }

    /// Overwrites all elements with pixels of the program's `texture`, such as a camera's frame, as they are after its
    /// commands so far. The copy is made on the device.
    ///
    /// The pixels are those of level 0, from the origin up to `[width, height]`, row after row with no gaps. `target` is
    /// `TEXTURE_2D` or `TEXTURE_RECTANGLE`. `format` and `ty` say how to lay a pixel out, as for `glReadPixels`. OpenGL ES
    /// guarantees only four channels: `RGBA` with `UNSIGNED_BYTE` for normalised textures and `FLOAT` for float ones, and
    /// `RGBA_INTEGER` with `INT` or `UNSIGNED_INT`.
    ///
    /// ```no_run
    /// use vitric::{Buffer, Device, Error, glow};
    ///
    /// fn grab(gpu: &Device, camera: glow::Texture) -> Result<Buffer<[u8; 4]>, Error> {
    ///     let mut frame = gpu.zeros(640 * 480)?;
    ///     frame.copy_from_gl_texture(glow::TEXTURE_2D, camera, [640, 480], glow::RGBA, glow::UNSIGNED_BYTE)?;
    ///     Ok(frame)
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Sharing`] on another device, if the pixels do not take just as many bytes as the view, and if `texture` is
    /// not of that target, is too small, or cannot be drawn to or read so. Nothing is written then.
    pub fn copy_from_gl_texture(
        &mut self,
        target: u32,
        texture: glow::Texture,
        [width, height]: [u32; 2],
        format: u32,
        ty: u32,
    ) -> Result<(), Error> {
        let view = argument(self).region;
        let image = Image {
            target,
            texture,
            size: [width, height],
            format,
            ty,
        };
        let engine = self.device().enter()?;
        let (gl, stored) = adopted(&engine, view)?;
        let pixel_bytes = image.bytes()?;
        let bytes = view.bytes().len();
        if pixel_bytes != bytes as u128 {
            let message = format!(
                "{width} by {height} such pixels take {pixel_bytes} bytes, but the view has {bytes}"
            );
            return Err(Error::sharing(message));
        }
        if bytes == 0 {
            Ok(())
        } else {
            copy(
                stored,
                view.bytes(),
                &driver::Buffer::of_image(gl, &image, bytes)?,
                0,
            )
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// On `Gl33` and `Es30` of an [adopted](crate::Device::adopt) context, the `TEXTURE_2D` that holds the elements, for a
    /// `highp usampler2D` to read with `texelFetch`. Nothing is copied. A kernel that writes the buffer may put another
    /// texture in its place, so call this again after each.
    ///
    /// Each texel is a `uvec4` of 16 of the buffer's bytes, laid out as on the host. Texel `t` lies at
    /// `(t % width, t / width)`, with the width from `textureSize`. What follows the last element is unspecified.
    ///
    /// # Errors
    ///
    /// [`Error::Sharing`] on another device or back end.
    pub fn gl_texture(&self) -> Result<glow::Texture, Error> {
        let view = argument(self).region;
        let engine = self.device().enter()?;
        match adopted(&engine, view)? {
            (_, Stored::Texels(texels)) => texels.texture().share(),
            (_, Stored::Parts(_)) => Err(Error::sharing(
                "only Gl33 and Es30 keep a buffer in a texture; `gl_buffer` serves on all back ends",
            )),
        }
    }
}

/// The context that `engine` has adopted, and what holds the view's buffer there.
fn adopted(engine: &AnyEngine, view: Region) -> Result<(&Rc<Gl>, Stored<'_>), Error> {
    let message = "a device shares GL objects only on the program's own context: open it with `Device::adopt`";
    context(engine)
        .filter(|gl| gl.is_adopted())
        .zip(stored(engine, view.buffer))
        .ok_or_else(|| Error::sharing(message))
}

/// Overwrites these bytes of `target` with those from `offset` on, which have to lie in `source`.
fn copy(
    target: Stored<'_>,
    bytes: Range<usize>,
    source: &driver::Buffer,
    offset: usize,
) -> Result<(), Error> {
    match target {
        Stored::Parts(parts) => parts.copy_from(bytes, source, offset),
        Stored::Texels(_) if bytes.is_empty() => Ok(()),
        Stored::Texels(texels) => texels.texture().copy_from(bytes, source, offset),
    }
}
