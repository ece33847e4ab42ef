//! GL buffer objects: allocating, filling and copying them.

use std::ops::Range;
use std::rc::Rc;

use glow::{COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};

use super::hazards::{Consumer, History};
use super::state::Target;
use super::{Gl, Object};
use crate::{Access, Error};

const ALLOCATING: &str = "allocating a buffer";

/// Where a buffer should live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// In video memory, for shaders. It is never mapped: NVIDIA would move it to host memory.
    Shader,
    /// In host memory, to be copied into and mapped.
    Download,
    /// In host memory, to be mapped and copied from.
    Upload,
    /// In video memory, between a texture and something else.
    #[cfg(not(target_family = "wasm"))]
    Relay,
}

/// A buffer object. It keeps its context alive.
pub(crate) struct Buffer {
    pub(super) gl: Rc<Gl>,
    pub(super) name: glow::Buffer,
    pub(super) size: usize,
    pub(super) history: History,
    /// Whether it is the program's, and so is not to be deleted.
    pub(super) is_foreign: bool,
}

impl Buffer {
    /// Allocates at least `size` bytes, with unspecified contents, for `fill` to set.
    pub(crate) fn new(
        gl: &Rc<Gl>,
        size: usize,
        usage: Usage,
        fill: &mut dyn FnMut(&Self) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if size
            > if usage == Usage::Shader {
                gl.capabilities.block_bytes
            } else {
                i32::MAX as usize & !3
            }
        {
            return Err(Error::OutOfMemory { bytes: size });
        }
        // A driver may look for the memory only when it is first used, so the attempt takes in the filling.
        gl.attempt(size.max(1), ALLOCATING, || {
            let buffer = Self::allocate(gl, size, usage)?;
            fill(&buffer).map(|()| buffer)
        })
    }

    fn allocate(gl: &Rc<Gl>, size: usize, usage: Usage) -> Result<Self, Error> {
        let functions = gl.current()?;
        // SAFETY: the context is current.
        let name = unsafe { functions.create_buffer() }.map_err(|_| gl.failure(ALLOCATING))?;
        // Shaders see whole words, and an empty buffer cannot be bound.
        let size = size.max(4).next_multiple_of(4);
        let buffer = Self {
            gl: gl.clone(),
            name,
            size,
            history: History::default(),
            is_foreign: false,
        };

        let (flags, hint) = match usage {
            Usage::Shader => (glow::DYNAMIC_STORAGE_BIT, glow::STATIC_DRAW),
            Usage::Download => (
                glow::MAP_READ_BIT | glow::CLIENT_STORAGE_BIT,
                glow::STREAM_READ,
            ),
            Usage::Upload => (
                glow::MAP_WRITE_BIT | glow::CLIENT_STORAGE_BIT,
                glow::STREAM_DRAW,
            ),
            #[cfg(not(target_family = "wasm"))]
            Usage::Relay => (0, glow::STATIC_COPY),
        };
        buffer.bind(Target::CopyWrite)?;
        gl.check(ALLOCATING)?;
        // SAFETY: the context is current and has `glBufferStorage` where that is called. No data is passed.
        unsafe {
            if gl.capabilities.immutable_storage {
                functions.buffer_storage(COPY_WRITE_BUFFER, size as i32, None, flags);
            } else {
                functions.buffer_data_size(COPY_WRITE_BUFFER, size as i32, hint);
            }
        }
        gl.note_allocation(size);
        gl.check(ALLOCATING).map(|()| buffer)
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
        let gl = self.bind(Target::CopyWrite)?;
        // SAFETY: the context is current, and GL has read `bytes` by the time it returns.
        unsafe { gl.buffer_sub_data_u8_slice(COPY_WRITE_BUFFER, offset, bytes) };
        self.gl.note_transfer()
    }

    /// Copies the bytes `from` of `source`, a buffer of the same context, to `offset`.
    pub(crate) fn copy(
        &self,
        offset: usize,
        source: &Self,
        from: Range<usize>,
    ) -> Result<(), Error> {
        if from.is_empty() {
            return Ok(());
        }
        let source_offset = source.locate(from.start, from.len());
        let offset = self.locate(offset, from.len());
        self.gl.barrier(
            source.barrier_for_transfer(Access::Read) | self.barrier_for_transfer(Access::Write),
        )?;
        source.bind(Target::CopyRead)?;
        let gl = self.bind(Target::CopyWrite)?;
        // SAFETY: the context is current, and both ranges lie inside their buffers.
        unsafe {
            gl.copy_buffer_sub_data(
                COPY_READ_BUFFER,
                COPY_WRITE_BUFFER,
                source_offset,
                offset,
                from.len() as i32,
            )
        };
        self.gl.note_transfer()
    }

    fn barrier_for_transfer(&self, access: Access) -> u32 {
        self.gl
            .hazards
            .barrier_for(Consumer::Transfer, &self.history, access)
    }

    /// The context is then current.
    #[inline]
    pub(super) fn bind(&self, target: Target) -> Result<&glow::Context, Error> {
        self.gl
            .current()
            .inspect(|gl| self.gl.bind_buffer(gl, target, Some(self.name)))
    }

    /// Checks that `len` bytes at `offset` lie inside the buffer, which also makes both fit an `i32`.
    pub(super) fn locate(&self, offset: usize, len: usize) -> i32 {
        assert!(
            offset <= self.size && len <= self.size - offset,
            "a range reaches outside its GL buffer"
        );
        offset as i32
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if !self.is_foreign {
            self.gl.delete(Object::Buffer(self.name));
        }
    }
}
