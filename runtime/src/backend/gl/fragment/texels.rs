//! Buffers as textures: making, writing and copying them, and the spare textures through which they change.

use std::cell::{Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::Fragment;
use super::shaders::Shader;
use crate::Error;
use crate::backend::gl::driver::{Format, Gl, Pass, Shape, TEXEL, Texture, Unit};

/// The calls for which a texture that none has needed is kept.
const KEPT_FOR: u32 = 64;
const MOST_SPARES: usize = 32;
const ALLOCATING: &str = "allocating a buffer";

/// A buffer's bytes, in their order on the host, 16 to a texel of `RGBA32UI`. Texel `t` lies at `(t % width, t /
/// width)`, and the width is a power of two.
pub(crate) struct Texels {
    /// A pass that changes most of it draws another of the same shape, which takes its place.
    texture: RefCell<Texture>,
    len: usize,
    /// What the program was last shown of it, if it has asked for a GL buffer.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) shown: std::cell::OnceCell<crate::backend::gl::driver::Buffer>,
}

impl Texels {
    pub(super) fn new(gl: &Rc<Gl>, bytes: usize) -> Result<Self, Error> {
        let len = bytes.div_ceil(TEXEL);
        let texture = gl.attempt(bytes.max(1), ALLOCATING, || {
            let texture = Texture::new(gl, Shape::holding(gl, len), Format::Words)?;
            texture.clear().map(|()| texture)
        });
        texture
            .map(|texture| Self::on(texture, len))
            .map_err(|error| match error {
                Error::OutOfMemory { .. } => Error::OutOfMemory { bytes },
                other => other,
            })
    }

    pub(super) fn on(texture: Texture, len: usize) -> Self {
        Self {
            texture: texture.into(),
            len,
            #[cfg(not(target_family = "wasm"))]
            shown: Default::default(),
        }
    }

    /// The texture that holds the bytes until the next kernel or `resize`.
    pub(crate) fn texture(&self) -> Ref<'_, Texture> {
        self.texture.borrow()
    }

    pub(super) fn into_texture(self) -> Texture {
        self.texture.into_inner()
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

/// The texels that hold these bytes.
pub(crate) fn holding(bytes: &Range<usize>) -> Range<usize> {
    if bytes.is_empty() {
        0..0
    } else {
        bytes.start / TEXEL..bytes.end.div_ceil(TEXEL)
    }
}

/// Textures with no contents to keep, each with the calls since it was last used.
#[derive(Default)]
pub(super) struct Spares(Vec<(Texture, u32)>);

impl Spares {
    fn take(&mut self, gl: &Rc<Gl>, shape: Shape, format: Format) -> Result<Texture, Error> {
        match self
            .0
            .iter()
            .rposition(|(spare, _)| (spare.shape(), spare.format()) == (shape, format))
        {
            Some(position) => Ok(self.0.remove(position).0),
            None => Texture::new(gl, shape, format),
        }
    }

    pub(super) fn keep(&mut self, texture: Texture) {
        self.0
            .drain(..(self.0.len() + 1).saturating_sub(MOST_SPARES));
        self.0.push((texture, 0));
    }

    pub(super) fn grow_older(&mut self) {
        self.0.retain_mut(|(_, age)| {
            *age += 1;
            *age <= KEPT_FOR
        });
    }
}

/// New contents for some of a buffer's texels. No pass may read the texture that it draws, so they go to another first.
pub(super) struct Draft {
    target: Rc<Texels>,
    spare: Texture,
    texels: Range<usize>,
}

impl Draft {
    /// A pass that draws all of it, and sees the buffer as `rs_target`.
    pub(super) fn draw(
        &self,
        draw: impl FnOnce(Pass<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let old = self.target.texture();
        draw(
            Pass::texels(&self.spare, 0..self.texels.len())
                .numbered_from(self.texels.start)
                .changing(&old),
        )
    }
}

impl Fragment {
    pub(crate) fn zeros(&mut self, bytes: usize) -> Result<Rc<Texels>, Error> {
        Texels::new(&self.gl, bytes).map(Rc::new)
    }

    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<Rc<Texels>, Error> {
        let texels = self.zeros(bytes.len())?;
        let (whole, rest) = bytes.split_at(bytes.len() / TEXEL * TEXEL);
        let mut last = [0; TEXEL];
        last[..rest.len()].copy_from_slice(rest);
        self.gl.attempt(bytes.len(), ALLOCATING, || {
            texels.texture().write(0, whole)?;
            texels.texture().write(
                whole.len() / TEXEL,
                &last[..rest.len().next_multiple_of(TEXEL)],
            )
        })?;
        Ok(texels)
    }

    /// A buffer of `bytes` that starts with the first `kept` of another.
    pub(crate) fn resized(
        &mut self,
        old: &Texels,
        kept: usize,
        bytes: usize,
    ) -> Result<Rc<Texels>, Error> {
        self.gl.clone().attempt(bytes.max(1), ALLOCATING, || {
            let new = self.zeros(bytes)?;
            let texels = kept.div_ceil(TEXEL);
            self.copy(&old.texture(), 0, &new.texture(), 0..texels)?;
            self.patch(&new, kept, &[0; TEXEL][..texels * TEXEL - kept])
                .map(|()| new)
        })
    }

    pub(super) fn write_texels(
        &mut self,
        target: &Texels,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (head, rest) =
            bytes.split_at((offset.next_multiple_of(TEXEL) - offset).min(bytes.len()));
        let (whole, tail) = rest.split_at(rest.len() / TEXEL * TEXEL);
        self.patch(target, offset, head)?;
        target.texture().write(offset.div_ceil(TEXEL), whole)?;
        self.patch(target, offset + head.len() + whole.len(), tail)
    }

    /// Writes bytes that lie within one texel.
    fn patch(&mut self, target: &Texels, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        let texel = offset / TEXEL;
        let within = offset % TEXEL..offset % TEXEL + bytes.len();
        let mut mask = [0; TEXEL];
        let mut bits = [0; TEXEL];
        mask[within.clone()].fill(u8::MAX);
        bits[within].copy_from_slice(bytes);
        let spare = self.spare(1, Format::Words)?;
        let target = target.texture();
        let numbers = [
            [0, 1, texel as u32, 0],
            bytemuck::cast(mask),
            bytemuck::cast(bits),
        ];
        self.draw(
            Shader::Copy,
            Pass::texels(&spare, 0..1).changing(&target).with(&numbers),
        )?;
        self.copy(&spare, 0, &target, texel..texel + 1)?;
        self.spares.keep(spare);
        Ok(())
    }

    pub(super) fn copy(
        &mut self,
        from: &Texture,
        first: usize,
        to: &Texture,
        texels: Range<usize>,
    ) -> Result<(), Error> {
        let numbers = [[texels.start as u32, texels.len() as u32, first as u32, 0]];
        self.draw(
            Shader::Copy,
            Pass::texels(to, texels).changing(from).with(&numbers),
        )
    }

    /// A texture of at least so many texels. They come in few sizes, so that they fit again.
    pub(super) fn spare(&mut self, texels: usize, format: Format) -> Result<Texture, Error> {
        let step = (texels.next_power_of_two() / 8).max(1);
        self.spares.take(
            &self.gl,
            Shape::holding(&self.gl, texels.next_multiple_of(step)),
            format,
        )
    }

    /// From half of a buffer on, it is cheaper to draw all and swap than to copy the part back.
    pub(super) fn draft(
        &mut self,
        target: Rc<Texels>,
        texels: Range<usize>,
    ) -> Result<Draft, Error> {
        if 2 * texels.len() < target.len {
            return Ok(Draft {
                spare: self.spare(texels.len(), Format::Words)?,
                target,
                texels,
            });
        }
        let spare = self
            .spares
            .take(&self.gl, target.texture().shape(), Format::Words)?;
        Ok(Draft {
            texels: 0..target.len,
            target,
            spare,
        })
    }

    pub(super) fn adopt(
        &mut self,
        Draft {
            target,
            mut spare,
            texels,
        }: Draft,
    ) -> Result<(), Error> {
        if texels.len() == target.len {
            spare = target.texture.replace(spare);
        } else {
            self.copy(&spare, 0, &target.texture(), texels)?;
        }
        self.spares.keep(spare);
        Ok(())
    }

    /// Copies of the buffers that a task has no more textures for, one behind the other. `shapes` gets where each lies.
    pub(super) fn pool(
        &mut self,
        buffers: &[Rc<Texels>],
        shapes: &mut [[u32; 4]],
    ) -> Result<Texture, Error> {
        let len = buffers.iter().map(|buffer| buffer.len).sum::<usize>();
        let mut next = 0;
        if len > self.buffer_bytes() / TEXEL {
            return Err(Error::driver(format!(
                "a task reads more than {} buffers, and those beyond are too large to share one texture",
                Unit::TEXTURES
            )));
        }
        let pool = self.spare(len, Format::Words)?;
        for (buffer, shape) in buffers.iter().zip(shapes) {
            self.copy(&buffer.texture(), 0, &pool, next..next + buffer.len)?;
            *shape = pool.shape().starting_at(next);
            next += buffer.len;
        }
        Ok(pool)
    }
}
