//! Textures that passes draw to and read from, each with its framebuffer.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec, try_cast_slice};
use glow::{HasContext, PixelPackData, PixelUnpackData, RGBA_INTEGER, UNSIGNED_INT};

use super::layers::LAYERS;
use super::state::Target;
use super::{Gl, Object, Pixels, Unit};
use crate::Error;

const ALLOCATING: &str = "allocating a texture";
/// The bytes of a texel.
pub(crate) const TEXEL: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// `RGBA32UI`, which keeps every bit, and which every device can draw to and read back.
    Words,
    /// `RGBA32F`, which blends.
    Floats,
    /// Four layers of `Words`.
    StoreBuffer,
}

/// Texels are numbered row by row. The width is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(super) shift: u32,
    pub(super) height: u32,
}

impl Shape {
    /// Store buffers are 512 wide, and no higher than every device allows.
    pub(crate) const STORE_BUFFER_PAGES: u32 = 512 * 1023;

    /// About square, since GPUs shade squares of fragments.
    pub(crate) fn holding(gl: &Gl, texels: usize) -> Self {
        let side = gl.capabilities.texture_side;
        let shift = texels
            .next_power_of_two()
            .ilog2()
            .div_ceil(2)
            .min(side.ilog2());
        Self {
            shift,
            height: Self::odd(texels.div_ceil(1 << shift)).min(side),
        }
    }

    pub(crate) fn store_buffer(pages: usize) -> Self {
        Self {
            shift: 9,
            height: Self::odd(pages.div_ceil(512).next_power_of_two()).min(1023),
        }
    }

    /// llvmpipe compiles a shader again when the height of one of its textures becomes a power of two.
    fn odd(rows: usize) -> u32 {
        rows.max(3) as u32 | 1
    }

    pub(crate) fn width(self) -> u32 {
        1 << self.shift
    }

    pub(crate) fn texels(self) -> usize {
        (self.height as usize) << self.shift
    }

    /// As shaders take it, for a buffer that starts at this texel.
    pub(crate) fn starting_at(self, first: usize) -> [u32; 4] {
        [
            self.shift,
            self.width() - 1,
            first as u32,
            self.texels() as u32 - 1,
        ]
    }

    /// The `[x, y, width, height]` of up to three rectangles that make up these texels, and how many come before each.
    pub(super) fn rectangles(
        self,
        texels: Range<usize>,
    ) -> impl Iterator<Item = ([i32; 4], usize)> {
        assert!(
            texels.is_empty() || texels.end <= self.texels(),
            "a range reaches outside its texture"
        );
        let width = self.width() as usize;
        let mut next = texels.start;
        std::iter::from_fn(move || {
            let x = next % width;
            let left = texels.end.checked_sub(next).filter(|left| *left > 0)?;
            let before = next - texels.start;
            let (columns, rows) = if x == 0 && left >= width {
                (width, left / width)
            } else {
                (left.min(width - x), 1)
            };
            let rectangle = [x, next / width, columns, rows].map(|number| number as i32);
            next += columns * rows;
            Some((rectangle, before))
        })
    }
}

/// It keeps its context alive.
pub(crate) struct Texture {
    pub(super) gl: Rc<Gl>,
    pub(super) name: glow::Texture,
    /// Its depth buffer, where passes have to prove that they ended.
    pub(super) stamps: Option<glow::Texture>,
    framebuffer: glow::Framebuffer,
    shape: Shape,
    format: Format,
    /// How many of a store buffer's layers one draw can write.
    pub(super) layers_at_once: u32,
}

impl Texture {
    /// Its contents are unspecified.
    pub(crate) fn new(gl: &Rc<Gl>, shape: Shape, format: Format) -> Result<Self, Error> {
        gl.attempt(shape.texels() * TEXEL, ALLOCATING, || {
            Self::allocate(gl, shape, format)
        })
    }

    fn allocate(gl: &Rc<Gl>, shape: Shape, format: Format) -> Result<Self, Error> {
        let functions = gl.current()?;
        // SAFETY: the context is current.
        let name = unsafe { functions.create_texture() }.map_err(|_| gl.failure(ALLOCATING))?;
        // SAFETY: likewise.
        let Ok(framebuffer) = (unsafe { functions.create_framebuffer() }) else {
            gl.delete(Object::Texture(name));
            return Err(gl.failure(ALLOCATING));
        };
        let mut texture = Self {
            gl: gl.clone(),
            name,
            stamps: None,
            framebuffer,
            shape,
            format,
            layers_at_once: LAYERS,
        };
        let width = shape.width() as i32;
        let height = shape.height as i32;
        let kind = texture.kind();
        let (internal, channels, scalar) = match format {
            Format::Floats => (glow::RGBA32F as i32, glow::RGBA, glow::FLOAT),
            Format::Words | Format::StoreBuffer => {
                (glow::RGBA32UI as i32, RGBA_INTEGER, UNSIGNED_INT)
            }
        };
        if gl.capabilities.quirks.kills_silently {
            texture.attach_stamps()?;
        }
        texture.select(None)?;
        texture.bind_framebuffer()?;
        gl.check_for_safety(ALLOCATING)?;
        // SAFETY: the context is current, both objects are bound, and no data is passed.
        let status = unsafe {
            // With any other filter, such a texture is incomplete.
            functions.tex_parameter_i32(kind, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            functions.tex_parameter_i32(kind, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
            let none = PixelUnpackData::Slice(None);
            let first = glow::COLOR_ATTACHMENT0;
            if format == Format::StoreBuffer {
                functions.tex_image_3d(
                    kind,
                    0,
                    internal,
                    width,
                    height,
                    LAYERS as i32,
                    0,
                    channels,
                    scalar,
                    none,
                );
                texture.attach_most_layers(functions)
            } else {
                functions.tex_image_2d(kind, 0, internal, width, height, 0, channels, scalar, none);
                functions.framebuffer_texture_2d(glow::FRAMEBUFFER, first, kind, Some(name), 0);
                functions.check_framebuffer_status(glow::FRAMEBUFFER)
            }
        };
        gl.note_allocation(shape.texels() * TEXEL);
        match status {
            glow::FRAMEBUFFER_COMPLETE => Ok(texture),
            _ => Err(Error::driver(format!(
                "it cannot draw to a texture of {width} by {height} ({status:#06x})"
            ))),
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    /// Floats become -0.0, which changes no sum.
    pub(crate) fn clear(&self) -> Result<(), Error> {
        let gl = self.bind_framebuffer()?;
        self.gl.set_channel(gl, None);
        // SAFETY: the context is current, and the values have the attachment's type.
        unsafe {
            match self.format {
                Format::Floats => gl.clear_buffer_f32_slice(glow::COLOR, 0, &[-0.0; 4]),
                Format::Words | Format::StoreBuffer => {
                    gl.clear_buffer_u32_slice(glow::COLOR, 0, &[0; 4])
                }
            }
        }
        self.gl.note_transfer()
    }

    /// Writes whole texels from the `first` on.
    pub(crate) fn write(&self, first: usize, bytes: &[u8]) -> Result<(), Error> {
        // WebGL takes words, which have to be aligned.
        let words = try_cast_slice::<_, u32>(bytes)
            .map_or_else(|_| Cow::Owned(pod_collect_to_vec(bytes)), Cow::Borrowed);
        let gl = self.select(None)?;
        for ([x, y, width, height], before) in
            self.shape.rectangles(first..first + bytes.len() / TEXEL)
        {
            let data = PixelUnpackData::Slice(Some(
                &cast_slice(&words)[before * TEXEL..][..(width * height) as usize * TEXEL],
            ));
            // SAFETY: the context is current, the data fills the rectangle, and GL has read it by the time it returns.
            unsafe {
                gl.tex_sub_image_2d(
                    self.kind(),
                    0,
                    x,
                    y,
                    width,
                    height,
                    RGBA_INTEGER,
                    UNSIGNED_INT,
                    data,
                )
            };
        }
        self.gl.note_transfer()
    }

    /// Waits, and reads whole texels from the `first` on.
    pub(crate) fn read(&self, first: usize, words: &mut [u32]) -> Result<(), Error> {
        let bytes = cast_slice_mut::<_, u8>(words);
        if self.gl.capabilities.quirks.kills_silently {
            // The tally has to come in the same submission.
            return Pixels::of(&[(self, first..first + bytes.len() / TEXEL)])?
                .read(|texels| bytes.copy_from_slice(texels));
        }
        let gl = self.bind_framebuffer()?;
        self.gl.settle_textures(gl);
        self.gl.bind_buffer(gl, Target::Pack, None);
        for ([x, y, width, height], before) in
            self.shape.rectangles(first..first + bytes.len() / TEXEL)
        {
            let data = PixelPackData::Slice(Some(
                &mut bytes[before * TEXEL..][..(width * height) as usize * TEXEL],
            ));
            // SAFETY: the context is current, no pack buffer is bound, and the slice has room for the rectangle.
            unsafe { gl.read_pixels(x, y, width, height, RGBA_INTEGER, UNSIGNED_INT, data) };
        }
        self.gl.check_for_reset()?;
        self.gl.check("running queued work")
    }

    /// Has the device copy these texels into a buffer, from `offset` on.
    pub(super) fn pack(
        &self,
        texels: Range<usize>,
        buffer: glow::Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        let gl = self.bind_framebuffer()?;
        self.gl.settle_textures(gl);
        self.gl.bind_buffer(gl, Target::Pack, Some(buffer));
        self.gl.check_for_safety("running queued work")?;
        for ([x, y, width, height], before) in self.shape.rectangles(texels) {
            let at = PixelPackData::BufferOffset((offset + before * TEXEL) as u32);
            // SAFETY: the context is current, and GL keeps its writes inside the buffer that is bound.
            unsafe { gl.read_pixels(x, y, width, height, RGBA_INTEGER, UNSIGNED_INT, at) };
        }
        self.gl.note_transfer()
    }

    /// Has the device fill these texels from the start of a buffer.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn unpack(&self, texels: Range<usize>, buffer: glow::Buffer) -> Result<(), Error> {
        let gl = self.select(Some(buffer))?;
        self.gl.check_for_safety("running queued work")?;
        for ([x, y, width, height], before) in self.shape.rectangles(texels) {
            let at = PixelUnpackData::BufferOffset((before * TEXEL) as u32);
            // SAFETY: the context is current, and GL keeps its reads inside the buffer that is bound.
            unsafe {
                gl.tex_sub_image_2d(
                    self.kind(),
                    0,
                    x,
                    y,
                    width,
                    height,
                    RGBA_INTEGER,
                    UNSIGNED_INT,
                    at,
                )
            };
        }
        self.gl.note_transfer()
    }

    pub(super) fn kind(&self) -> u32 {
        if self.format == Format::StoreBuffer {
            glow::TEXTURE_2D_ARRAY
        } else {
            glow::TEXTURE_2D
        }
    }

    /// Makes it the texture that GL's calls change, with data from `source` or else from the host.
    fn select(&self, source: Option<glow::Buffer>) -> Result<&glow::Context, Error> {
        let gl = self.gl.ready_to_draw()?;
        let unit = if self.format == Format::StoreBuffer {
            Unit::STORE_BUFFER
        } else {
            Unit::TARGET
        };
        self.gl.bind_texture(gl, unit, self.kind(), Some(self.name));
        self.gl.activate_unit(gl, unit);
        self.gl.bind_buffer(gl, Target::Unpack, source);
        Ok(gl)
    }

    pub(super) fn bind_framebuffer(&self) -> Result<&glow::Context, Error> {
        self.gl
            .ready_to_draw()
            .inspect(|gl| self.gl.bind_framebuffer(gl, self.framebuffer))
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        self.gl.delete(Object::Framebuffer(self.framebuffer));
        for name in self.stamps.into_iter().chain([self.name]) {
            self.gl.delete(Object::Texture(name));
        }
    }
}
