//! Objects that cross between a device and the program whose context it has adopted. No byte passes through the host.

use std::ops::Range;
use std::rc::Rc;

use glow::{COPY_READ_BUFFER, HasContext, PixelPackData};

use super::hazards::{Consumer, History};
use super::state::Target;
use super::{Buffer, Gl, Object, TEXEL, Texture, Unit, Usage};
use crate::backend::gl::context::Api;
use crate::{Access, Error};

/// The lower left corner of level 0 of a program's texture, and how `glReadPixels` is to lay it out.
pub(crate) struct Image {
    pub(crate) target: u32,
    pub(crate) texture: glow::Texture,
    pub(crate) size: [u32; 2],
    pub(crate) format: u32,
    pub(crate) ty: u32,
}

impl Image {
    /// The bytes of all pixels, with no gap between rows.
    pub(crate) fn bytes(&self) -> Result<u128, Error> {
        let Self {
            format,
            ty,
            size: [width, height],
            ..
        } = *self;
        let channels = match format {
            glow::RED | glow::RED_INTEGER | glow::GREEN | glow::BLUE | glow::ALPHA => 1,
            glow::RG | glow::RG_INTEGER => 2,
            glow::RGB | glow::RGB_INTEGER | glow::BGR => 3,
            glow::RGBA | glow::RGBA_INTEGER | glow::BGRA => 4,
            _ => {
                return Err(Error::sharing(format!(
                    "{format:#06x} is no format of colours, as GL_RGBA and GL_RED are"
                )));
            }
        };
        let pixel = match ty {
            glow::UNSIGNED_BYTE | glow::BYTE => channels,
            glow::UNSIGNED_SHORT | glow::SHORT | glow::HALF_FLOAT => 2 * channels,
            glow::UNSIGNED_INT | glow::INT | glow::FLOAT => 4 * channels,
            glow::UNSIGNED_SHORT_5_6_5 => 2,
            glow::UNSIGNED_INT_8_8_8_8_REV | glow::UNSIGNED_INT_2_10_10_10_REV => 4,
            _ => {
                return Err(Error::sharing(format!(
                    "{ty:#06x} is no type of pixel data, as GL_UNSIGNED_BYTE is"
                )));
            }
        };
        Ok(u128::from(width) * u128::from(height) * pixel)
    }
}

impl Buffer {
    /// Its name, after a barrier that lets the program use it in any way.
    pub(crate) fn share(&self) -> Result<glow::Buffer, Error> {
        self.gl.barrier(self.gl.hazards.barrier_for(
            Consumer::Foreign,
            &self.history,
            Access::ReadWrite,
        ))?;
        self.history.is_shared.set(true);
        Ok(self.name)
    }

    pub(crate) fn name(&self) -> glow::Buffer {
        self.name
    }

    /// A buffer of the program's, to copy from.
    pub(crate) fn foreign(context: &Rc<Gl>, name: glow::Buffer) -> Result<Self, Error> {
        let gl = context.current()?;
        let capabilities = &context.capabilities;
        let mut buffer = Self {
            gl: context.clone(),
            name,
            size: 0,
            history: History::default(),
            is_foreign: true,
        };
        // Only contexts with compute shaders have barriers.
        buffer.history.is_shared.set(capabilities.computes());
        // SAFETY: the context is current, and has all that is asked for.
        context.attempt(0, "looking at a buffer", || unsafe {
            if !gl.is_buffer(name) {
                return Err(Error::sharing(format!(
                    "{} names no buffer of the adopted context",
                    name.0
                )));
            }
            buffer.bind(Target::CopyRead)?;
            let ask = |parameter| gl.get_buffer_parameter_i32(COPY_READ_BUFFER, parameter) as u32;
            if ask(glow::BUFFER_MAPPED) != 0
                && ask(glow::BUFFER_ACCESS_FLAGS) & glow::MAP_PERSISTENT_BIT == 0
            {
                return Err(Error::sharing(format!(
                    "buffer {} is mapped, so GL cannot copy from it",
                    name.0
                )));
            }
            buffer.size = ask(glow::BUFFER_SIZE).min(i32::MAX as u32) as usize;
            Ok(buffer)
        })
    }

    /// A new buffer with the `bytes` of an image.
    pub(crate) fn of_image(context: &Rc<Gl>, image: &Image, bytes: usize) -> Result<Self, Error> {
        Self::new(context, bytes, Usage::Relay, &mut |buffer| {
            let gl = context.current()?;
            check_image(context, gl, image)?;
            // SAFETY: the context is current.
            let framebuffer =
                unsafe { gl.create_framebuffer() }.map_err(|_| context.failure(READING))?;
            context.bind_framebuffer(gl, framebuffer);
            let outcome = buffer.read_pixels(image);
            context.delete(Object::Framebuffer(framebuffer));
            outcome
        })
    }

    /// Through the empty framebuffer that is bound, from the texture of the active unit.
    fn read_pixels(
        &self,
        &Image {
            target,
            texture,
            size: [width, height],
            format,
            ty,
        }: &Image,
    ) -> Result<(), Error> {
        let context = &self.gl;
        let gl = self.bind(Target::Pack)?;
        context.reset_pixel_storage(gl);
        context.set_pixel_storage(gl, glow::PACK_ALIGNMENT, 1);
        context.barrier(if context.capabilities.computes() {
            glow::FRAMEBUFFER_BARRIER_BIT
        } else {
            0
        })?;
        context.check_for_safety(READING)?;
        // SAFETY: the context is current, and GL keeps its writes inside the buffer that is bound.
        unsafe {
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                target,
                Some(texture),
                0,
            );
            if gl.check_framebuffer_status(glow::FRAMEBUFFER) != glow::FRAMEBUFFER_COMPLETE {
                return Err(Error::sharing(format!(
                    "texture {} has no format that the driver can draw to",
                    texture.0
                )));
            }
            if !tells_sizes(gl) {
                // It copies nothing, but GL still checks that the corner lies within the texture.
                gl.copy_tex_sub_image_2d(target, 0, width as i32, height as i32, 0, 0, 0, 0);
                if context.was_refused(READING)? {
                    return Err(Error::sharing(format!(
                        "texture {} does not have {width} by {height} pixels that the driver can copy",
                        texture.0
                    )));
                }
            }
            gl.read_pixels(
                0,
                0,
                width as i32,
                height as i32,
                format,
                ty,
                PixelPackData::BufferOffset(0),
            );
            if !context.was_refused(READING)? {
                return Ok(());
            }
            let [own_format, own_type] = [
                glow::IMPLEMENTATION_COLOR_READ_FORMAT,
                glow::IMPLEMENTATION_COLOR_READ_TYPE,
            ]
            .map(|parameter| gl.get_parameter_i32(parameter));
            // Desktop OpenGL 3.3 has no such parameters.
            let hint = match context.was_refused(READING)? {
                false => format!("; it offers {own_format:#06x} and {own_type:#06x}"),
                true => String::new(),
            };
            let name = texture.0;
            Err(Error::sharing(format!(
                "the driver does not read texture {name} as format {format:#06x} and type {ty:#06x}{hint}"
            )))
        }
    }
}

const READING: &str = "reading a texture";

/// Whether the context can be asked for a texture's size.
fn tells_sizes(gl: &glow::Context) -> bool {
    let version = gl.version();
    !version.is_embedded || (version.major, version.minor) >= (3, 1)
}

/// GL would give unspecified values for pixels outside the texture.
fn check_image(
    context: &Gl,
    gl: &glow::Context,
    &Image {
        target,
        texture,
        size,
        ..
    }: &Image,
) -> Result<(), Error> {
    let is_desktop = context.capabilities.api == Api::Desktop;
    let name = texture.0;
    if target != glow::TEXTURE_2D && !(target == glow::TEXTURE_RECTANGLE && is_desktop) {
        let choices = "GL_TEXTURE_2D or, on a desktop, GL_TEXTURE_RECTANGLE";
        return Err(Error::sharing(format!(
            "a texture to copy from must be a {choices}, not {target:#06x}"
        )));
    }
    // SAFETY: the context is current, and has the function for levels where that is called.
    unsafe {
        let is_texture = gl.is_texture(texture);
        if is_texture {
            context.bind_texture(gl, Unit::TARGET, target, Some(texture));
            context.activate_unit(gl, Unit::TARGET);
        }
        if context.was_refused(READING)? || !is_texture {
            return Err(Error::sharing(format!(
                "{name} names no texture of the adopted context for target {target:#06x}"
            )));
        }
        if tells_sizes(gl) {
            let [width, height] = [glow::TEXTURE_WIDTH, glow::TEXTURE_HEIGHT]
                .map(|extent| gl.get_tex_level_parameter_i32(target, 0, extent) as u32);
            if size[0] > width || size[1] > height {
                let [x, y] = size;
                return Err(Error::sharing(format!(
                    "texture {name} has {width} by {height} pixels, not {x} by {y}"
                )));
            }
        }
    }
    Ok(())
}

impl Texture {
    pub(crate) fn share(&self) -> Result<glow::Texture, Error> {
        self.gl
            .current()
            .map(|gl| self.gl.settle_textures(gl))
            .map(|()| self.name)
    }

    /// Copies these texels to the same place in `buffer`.
    pub(crate) fn copy_to(&self, texels: Range<usize>, buffer: &Buffer) -> Result<(), Error> {
        self.pack(texels.clone(), buffer.name, texels.start * TEXEL)
    }

    /// Overwrites these bytes, at least one, with those from `offset` on in `source`.
    pub(crate) fn copy_from(
        &self,
        bytes: Range<usize>,
        source: &Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        let texels = bytes.start / TEXEL..bytes.end.div_ceil(TEXEL);
        let whole = Buffer::new(&self.gl, texels.len() * TEXEL, Usage::Relay, &mut |whole| {
            // The texels at the ends keep their other bytes.
            for (byte, texel) in [(bytes.start, texels.start), (bytes.end, texels.end - 1)] {
                if !byte.is_multiple_of(TEXEL) {
                    self.pack(texel..texel + 1, whole.name, (texel - texels.start) * TEXEL)?;
                }
            }
            whole.copy(bytes.start % TEXEL, source, offset..offset + bytes.len())
        })?;
        self.unpack(texels, whole.name)
    }
}
