//! Texels on their way to the host, in a pack buffer, with the fence that says when they have arrived.

use std::ops::Range;
use std::rc::Rc;

use glow::{HasContext, PIXEL_PACK_BUFFER};

use super::state::Target;
use super::{Gl, Object, TEXEL, Texture};
use crate::Error;

const READING: &str = "reading from the device";

pub(crate) struct Pixels {
    gl: Rc<Gl>,
    name: glow::Buffer,
    size: usize,
    /// What the last texel should be, if that is a copy of the tally.
    tally: Option<u32>,
    fence: Option<glow::Fence>,
}

impl Pixels {
    /// Has the device copy these texels, one range behind the other. It does not wait.
    pub(crate) fn of(parts: &[(&Texture, Range<usize>)]) -> Result<Self, Error> {
        let gl = &parts[0].0.gl;
        let tally = gl.pass_tally();
        let texels: usize = parts.iter().map(|(_, texels)| texels.len()).sum();
        let size = (texels + usize::from(tally.is_some())) * TEXEL;
        // Asking a browser for errors would freeze the page.
        let mut pixels = match cfg!(target_family = "wasm") {
            true => Self::allocate(gl, size),
            false => gl.attempt(size, READING, || Self::allocate(gl, size)),
        }?;
        let mut offset = 0;
        for (texture, texels) in parts {
            texture.pack(texels.clone(), pixels.name, offset)?;
            offset += texels.len() * TEXEL;
        }
        if let Some(tally) = tally {
            pixels.tally = Some(tally.copy_to(pixels.name, offset)?);
        }
        pixels.fence = Some(gl.fence()?);
        Ok(pixels)
    }

    fn allocate(context: &Rc<Gl>, size: usize) -> Result<Self, Error> {
        let gl = context.current()?;
        let bytes = i32::try_from(size).map_err(|_| Error::OutOfMemory { bytes: size })?;
        // SAFETY: the context is current.
        let name = unsafe { gl.create_buffer() }.map_err(|_| context.failure(READING))?;
        let pixels = Self {
            gl: context.clone(),
            name,
            size,
            tally: None,
            fence: None,
        };
        context.bind_buffer(gl, Target::Pack, Some(name));
        context.check_for_safety(READING)?;
        // SAFETY: the context is current, and no data is passed.
        unsafe { gl.buffer_data_size(PIXEL_PACK_BUFFER, bytes, glow::STREAM_READ) };
        context.note_allocation(size);
        Ok(pixels)
    }

    /// Whether `read` would not wait, as the copies are done or the driver has failed.
    pub(crate) fn is_ready(&self) -> bool {
        self.fence.is_none_or(|fence| self.gl.has_passed(fence))
    }

    /// Waits for the copies, and shows `take` their bytes.
    pub(crate) fn read<R>(self, take: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let gl = self.gl.current()?;
        self.gl.bind_buffer(gl, Target::Pack, Some(self.name));
        // WebGL maps nothing, and ES has no other way to read a buffer.
        if cfg!(target_family = "wasm") {
            let mut bytes = bytemuck::try_zeroed_vec(self.size)
                .map_err(|()| Error::OutOfMemory { bytes: self.size })?;
            // SAFETY: the context is current, and the buffer has so many bytes.
            unsafe { gl.get_buffer_sub_data(PIXEL_PACK_BUFFER, 0, &mut bytes) };
            self.gl.check("running queued work")?;
            return self.unless_killed(&bytes).map(take);
        }
        self.gl.check("running queued work")?;
        // SAFETY: the context is current. Mapping waits for the copies, and the slice ends before the buffer is unmapped.
        unsafe {
            let start =
                gl.map_buffer_range(PIXEL_PACK_BUFFER, 0, self.size as i32, glow::MAP_READ_BIT);
            if start.is_null() {
                return Err(self.gl.failure("mapping a buffer"));
            }
            let taken = take(self.unless_killed(std::slice::from_raw_parts(start, self.size))?);
            gl.unmap_buffer(PIXEL_PACK_BUFFER);
            self.gl.check(READING).map(|()| taken)
        }
    }

    /// The texels that were asked for, if all work before them has ended.
    fn unless_killed<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
        self.gl.check_for_reset()?;
        let Some(expected) = self.tally else {
            return Ok(bytes);
        };
        let (texels, tally) = bytes.split_at(bytes.len() - TEXEL);
        self.gl.compare_tally(tally, expected).map(|()| texels)
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        self.fence
            .into_iter()
            .for_each(|fence| self.gl.delete(Object::Fence(fence)));
        self.gl.delete(Object::Buffer(self.name));
    }
}
