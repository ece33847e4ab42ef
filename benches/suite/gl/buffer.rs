//! The peers' buffers: making, writing and reading them.

use std::ops::Range;

use anyhow::{Error, Result};
use glow::{COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use vitric::bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Gl;

pub struct Buffer {
    pub(super) name: glow::Buffer,
    pub(super) bytes: usize,
}

impl Gl {
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        let buffer = self.allocate(size_of_val(values), glow::DYNAMIC_STORAGE_BIT)?;
        self.write(&buffer, cast_slice(values)).map(|()| buffer)
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer> {
        self.upload(&vec![T::zeroed(); len])
    }

    /// Host memory to read `buffer` through, because a driver may move one that the host reads out of video memory.
    pub fn staging_for(&self, buffer: &Buffer) -> Result<Buffer> {
        self.allocate(buffer.bytes, glow::MAP_READ_BIT | glow::CLIENT_STORAGE_BIT)
    }

    /// Leaves the new buffer bound to `COPY_WRITE_BUFFER`.
    pub(super) fn allocate(&self, bytes: usize, flags: u32) -> Result<Buffer> {
        // SAFETY: the context is current, and no data is passed.
        let name = unsafe {
            let name = self.gl.create_buffer().map_err(Error::msg)?;
            self.gl.bind_buffer(COPY_WRITE_BUFFER, Some(name));
            self.gl
                .buffer_storage(COPY_WRITE_BUFFER, bytes.try_into()?, None, flags);
            name
        };
        self.finish().map(|()| Buffer { name, bytes })
    }

    /// Replaces the start of the buffer's contents, and waits.
    pub fn write(&self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        // SAFETY: the context is current, GL checks the buffer's range, and the host's size is the slice's.
        unsafe {
            self.gl.bind_buffer(COPY_WRITE_BUFFER, Some(buffer.name));
            self.gl
                .buffer_sub_data_u8_slice(COPY_WRITE_BUFFER, 0, bytes);
        }
        self.finish()
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let values = self.read_through(&self.staging_for(buffer)?, buffer);
        self.finish().map(|()| values)
    }

    pub fn read_through<T: Pod>(&self, staging: &Buffer, buffer: &Buffer) -> Vec<T> {
        // SAFETY: the context is current.
        unsafe { self.gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT) };
        self.copy(buffer, staging, 0..buffer.bytes);
        self.read_directly(staging)
    }

    /// For a buffer that no shader has written.
    pub fn read_directly<T: Pod>(&self, buffer: &Buffer) -> Vec<T> {
        let mut values = vec![T::zeroed(); buffer.bytes / size_of::<T>()];
        self.read_into(buffer, cast_slice_mut(&mut values));
        values
    }

    /// For a buffer that no shader has written.
    pub fn read_into(&self, buffer: &Buffer, out: &mut [u8]) {
        // SAFETY: the context is current, GL checks the buffer's range, and the host's size is the slice's.
        unsafe {
            self.gl.bind_buffer(COPY_WRITE_BUFFER, Some(buffer.name));
            self.gl.get_buffer_sub_data(COPY_WRITE_BUFFER, 0, out);
        }
    }

    pub fn copy(&self, from: &Buffer, to: &Buffer, bytes: Range<usize>) {
        let (start, len) = (bytes.start as i32, bytes.len() as i32);
        // SAFETY: the context is current, and GL checks the ranges.
        unsafe {
            self.gl.bind_buffer(COPY_READ_BUFFER, Some(from.name));
            self.gl.bind_buffer(COPY_WRITE_BUFFER, Some(to.name));
            self.gl
                .copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, start, start, len);
        }
    }
}
