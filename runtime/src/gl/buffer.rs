//! GL buffer objects: allocating, filling and copying them.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use glow::{COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};

use super::Gl;
use super::hazards::{Consumer, History};
use crate::{Access, Error};

/// Where a buffer should live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// In video memory, for shaders. It is never mapped: NVIDIA would move it to host memory.
    Shader,
    /// In host memory, to be copied into and mapped.
    Download,
    /// In host memory, to be mapped and copied from.
    Upload,
}

/// A buffer object. It keeps its context alive.
pub(crate) struct Buffer {
    pub(super) gl: Rc<Gl>,
    pub(super) name: glow::Buffer,
    size: usize,
    pub(super) history: History,
}

impl Buffer {
    /// Allocates at least `size` bytes, with unspecified contents, for `fill` to set.
    pub(crate) fn new(
        gl: &Rc<Gl>,
        size: usize,
        usage: Usage,
        fill: impl FnOnce(&Self) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if size > if usage == Usage::Shader { gl.capabilities.block_bytes } else { i32::MAX as usize & !3 } {
            return Err(Error::OutOfMemory { bytes: size });
        }
        let functions = gl.current()?;
        // SAFETY: the context is current.
        let name = unsafe { functions.create_buffer() }.map_err(Error::driver)?;
        // Shaders see whole words, and an empty buffer cannot be bound.
        let buffer = Self { gl: gl.clone(), name, size: size.max(4).next_multiple_of(4), history: History::default() };

        let (flags, hint) = match usage {
            Usage::Shader => (glow::DYNAMIC_STORAGE_BIT, glow::STATIC_DRAW),
            Usage::Download => (glow::MAP_READ_BIT | glow::CLIENT_STORAGE_BIT, glow::STREAM_READ),
            Usage::Upload => (glow::MAP_WRITE_BIT | glow::CLIENT_STORAGE_BIT, glow::STREAM_DRAW),
        };
        buffer.bind_for_writing()?;
        // SAFETY: the context is current and has `glBufferStorage` where that is called. No data is passed.
        unsafe {
            if gl.capabilities.immutable_storage {
                functions.buffer_storage(COPY_WRITE_BUFFER, buffer.size as i32, None, flags);
            } else {
                functions.buffer_data_size(COPY_WRITE_BUFFER, buffer.size as i32, hint);
            }
        }

        let check = || gl.check_allocation(size, "allocating a buffer");
        check()?;
        fill(&buffer)?;
        // A driver may look for the memory only when it is first used.
        check()?;
        Ok(buffer)
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        let offset = self.locate(offset, bytes.len());
        self.gl.barrier(self.barrier_for_transfer(Access::Write))?;
        let gl = self.bind_for_writing()?;
        // SAFETY: the context is current, and GL has read `bytes` by the time it returns.
        unsafe { gl.buffer_sub_data_u8_slice(COPY_WRITE_BUFFER, offset, bytes) };
        self.gl.debug_check("writing to a buffer")
    }

    /// Copies the bytes `from` of `source`, a buffer of the same context, to `offset`.
    pub(crate) fn copy(&self, offset: usize, source: &Self, from: Range<usize>) -> Result<(), Error> {
        if from.is_empty() {
            return Ok(());
        }
        let (source_offset, offset) = (source.locate(from.start, from.len()), self.locate(offset, from.len()));
        self.gl.barrier(source.barrier_for_transfer(Access::Read) | self.barrier_for_transfer(Access::Write))?;
        source.bind(COPY_READ_BUFFER, &self.gl.bound_for_reading)?;
        let gl = self.bind_for_writing()?;
        // SAFETY: the context is current, and both ranges lie inside their buffers.
        unsafe {
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, source_offset, offset, from.len() as i32)
        };
        self.gl.debug_check("copying between buffers")
    }

    fn barrier_for_transfer(&self, access: Access) -> u32 {
        self.gl.hazards.barrier_for(Consumer::Transfer, &self.history, access)
    }

    pub(super) fn bind_for_writing(&self) -> Result<&glow::Context, Error> {
        self.bind(COPY_WRITE_BUFFER, &self.gl.bound_for_writing)
    }

    /// Binds the buffer to `target`, unless `bound` says that it is there. The context is then current.
    pub(super) fn bind(&self, target: u32, bound: &Cell<Option<glow::Buffer>>) -> Result<&glow::Context, Error> {
        let gl = self.gl.current()?;
        if bound.replace(Some(self.name)) != Some(self.name) {
            // SAFETY: the context is current.
            unsafe { gl.bind_buffer(target, Some(self.name)) };
        }
        Ok(gl)
    }

    /// Checks that `len` bytes at `offset` lie inside the buffer, which also makes both fit an `i32`.
    pub(super) fn locate(&self, offset: usize, len: usize) -> i32 {
        assert!(offset <= self.size && len <= self.size - offset, "a range reaches outside its GL buffer");
        offset as i32
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // Deleting a buffer unbinds it, and GL may give its name to the next one.
        let Gl { bound_storage, bound_indirect, bound_for_reading, bound_for_writing, .. } = &*self.gl;
        for binding in bound_storage.iter().chain([bound_indirect, bound_for_reading, bound_for_writing]) {
            if binding.get() == Some(self.name) {
                binding.set(None);
            }
        }
        // If the context cannot be made current, the buffer goes when the context does.
        if let Ok(gl) = self.gl.current() {
            // SAFETY: the context is current, and nothing else owns the name.
            unsafe { gl.delete_buffer(self.name) };
        }
    }
}
