//! GL buffer objects: allocating, filling, copying and mapping them.

use std::ops::Range;
use std::rc::Rc;

use glow::{BUFFER_UPDATE_BARRIER_BIT, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};

use super::{Gl, describe};
use crate::Error;

/// Where a buffer should live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// In video memory, for shaders. It is never mapped: NVIDIA would move it to host memory.
    Shader,
    /// In host memory, to be copied into and mapped.
    Staging,
}

/// A buffer object. It keeps its context alive.
pub(crate) struct Buffer {
    gl: Rc<Gl>,
    pub(super) name: glow::Buffer,
    size: usize,
    usage: Usage,
}

impl Buffer {
    /// Allocates at least `size` bytes, with unspecified contents, for `fill` to set.
    pub(crate) fn new(
        gl: &Rc<Gl>,
        size: usize,
        usage: Usage,
        fill: impl FnOnce(&Self) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if size > gl.capabilities.buffer_bytes {
            return Err(Error::OutOfMemory { bytes: size });
        }
        let functions = gl.current()?;
        // SAFETY: the context is current.
        let name = unsafe { functions.create_buffer() }.map_err(Error::driver)?;
        // Shaders see whole words, and an empty buffer cannot be bound.
        let buffer = Self { gl: gl.clone(), name, size: size.max(4).next_multiple_of(4), usage };

        let (flags, hint) = match usage {
            Usage::Shader => (glow::DYNAMIC_STORAGE_BIT, glow::STATIC_DRAW),
            Usage::Staging => (glow::MAP_READ_BIT | glow::CLIENT_STORAGE_BIT, glow::STREAM_READ),
        };
        // SAFETY: the context is current and has `glBufferStorage` where that is called. No data is passed.
        unsafe {
            functions.bind_buffer(COPY_WRITE_BUFFER, Some(name));
            if gl.capabilities.immutable_storage {
                functions.buffer_storage(COPY_WRITE_BUFFER, buffer.size as i32, None, flags);
            } else {
                functions.buffer_data_size(COPY_WRITE_BUFFER, buffer.size as i32, hint);
            }
        }

        let check = || match gl.take_error()? {
            None => Ok(()),
            Some(glow::OUT_OF_MEMORY) => Err(Error::OutOfMemory { bytes: size }),
            Some(code) => Err(describe(code, "allocating a buffer")),
        };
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
        self.gl.barrier(BUFFER_UPDATE_BARRIER_BIT)?;
        let gl = self.gl.current()?;
        // SAFETY: the context is current, and GL has read `bytes` by the time it returns.
        unsafe {
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(self.name));
            gl.buffer_sub_data_u8_slice(COPY_WRITE_BUFFER, offset, bytes);
        }
        self.gl.debug_check("writing to a buffer")
    }

    /// Copies the bytes `from` of `source`, a buffer of the same context, to `offset`.
    pub(crate) fn copy(&self, offset: usize, source: &Self, from: Range<usize>) -> Result<(), Error> {
        if from.is_empty() {
            return Ok(());
        }
        let (source_offset, offset) = (source.locate(from.start, from.len()), self.locate(offset, from.len()));
        self.gl.barrier(BUFFER_UPDATE_BARRIER_BIT)?;
        let gl = self.gl.current()?;
        // SAFETY: the context is current, and both ranges lie inside their buffers.
        unsafe {
            gl.bind_buffer(COPY_READ_BUFFER, Some(source.name));
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(self.name));
            gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, source_offset, offset, from.len() as i32);
        }
        self.gl.debug_check("copying between buffers")
    }

    /// Zeroes everything from `start` on. ES cannot clear a buffer, so a few zeros are sent and then doubled.
    pub(crate) fn zero_from(&self, start: usize) -> Result<(), Error> {
        static ZEROS: [u8; 16 << 10] = [0; 16 << 10];
        let len = self.size - start;
        let mut done = len.min(ZEROS.len());
        self.write(start, &ZEROS[..done])?;
        while done < len {
            let step = done.min(len - done);
            self.copy(start + done, self, start..start + step)?;
            done += step;
        }
        Ok(())
    }

    /// Waits for the copies into this staging buffer, and deals its first bytes, at least one, out to `parts`.
    pub(crate) fn read(&self, parts: [&mut [u8]; 2]) -> Result<(), Error> {
        debug_assert_eq!(self.usage, Usage::Staging);
        let len = parts[0].len() + parts[1].len();
        let offset = self.locate(0, len);
        let gl = self.gl.current()?;
        // SAFETY: the context is current, and the range lies inside the buffer.
        let mapped = unsafe {
            gl.bind_buffer(COPY_WRITE_BUFFER, Some(self.name));
            gl.map_buffer_range(COPY_WRITE_BUFFER, offset, len as i32, glow::MAP_READ_BIT)
        };
        if mapped.is_null() {
            self.gl.check("mapping a buffer")?;
            return Err(Error::driver("a buffer could not be mapped"));
        }
        // SAFETY: GL has mapped `len` bytes. They stay valid and unchanged until the unmapping, after their last use.
        unsafe {
            let (first, second) = std::slice::from_raw_parts(mapped, len).split_at(parts[0].len());
            parts[0].copy_from_slice(first);
            parts[1].copy_from_slice(second);
            gl.unmap_buffer(COPY_WRITE_BUFFER);
        }
        self.gl.check("reading from the device")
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
        for binding in self.gl.bound_storage.iter().chain([&self.gl.bound_indirect]) {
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
