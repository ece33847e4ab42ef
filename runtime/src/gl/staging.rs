//! Host memory that the device copies into, with the fence that says when it has done so.

use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use std::slice;

use glow::{COPY_WRITE_BUFFER, HasContext};

use super::{Buffer, Gl, Usage};
use crate::Error;

pub(crate) struct Staging {
    buffer: Buffer,
    /// Where the driver allows it, the buffer stays mapped until it is deleted.
    mapping: Option<NonNull<u8>>,
    /// Follows the last copy into the buffer, until that has been waited for.
    fence: Option<glow::Fence>,
}

impl Staging {
    pub(crate) fn new(gl: &Rc<Gl>, size: usize) -> Result<Self, Error> {
        let buffer = Buffer::new(gl, size, Usage::Staging, |_| Ok(()))?;
        let mut staging = Self { buffer, mapping: None, fence: None };
        if gl.capabilities.immutable_storage {
            staging.mapping = Some(staging.map(size, glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT)?);
        }
        Ok(staging)
    }

    pub(crate) fn size(&self) -> usize {
        self.buffer.size()
    }

    /// Has the device copy these ranges in, one behind the other. It does not wait.
    pub(crate) fn fill<'a>(&mut self, parts: impl Iterator<Item = (&'a Buffer, Range<usize>)>) -> Result<(), Error> {
        debug_assert!(self.fence.is_none(), "a staging buffer is read before it is filled again");
        let mut offset = 0;
        for (source, range) in parts {
            self.buffer.copy(offset, source, range.clone())?;
            offset += range.len();
        }
        let gl = self.buffer.gl.current()?;
        // SAFETY: the context is current.
        unsafe {
            self.fence = Some(gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).map_err(Error::driver)?);
            gl.flush();
        }
        Ok(())
    }

    /// Whether [`read`](Self::read) would not wait, as the copies are done or the driver has failed.
    pub(crate) fn is_ready(&self) -> bool {
        let (Some(fence), Ok(gl)) = (self.fence, self.buffer.gl.current()) else { return true };
        // SAFETY: the context is current, and the fence has not been deleted.
        unsafe { gl.client_wait_sync(fence, 0, 0) != glow::TIMEOUT_EXPIRED }
    }

    /// Waits for the copies, and shows `take` the first `len` bytes, which they have set.
    pub(crate) fn read<R>(&mut self, len: usize, take: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        self.buffer.locate(0, len);
        self.wait()?;
        let start = self.mapping.map_or_else(|| self.map(len, 0), Ok)?;
        // SAFETY: `len` bytes are mapped. The device has finished writing them, and only `fill` makes it write again.
        let taken = take(unsafe { slice::from_raw_parts(start.as_ptr(), len) });
        if self.mapping.is_none() {
            // SAFETY: the context is current, and the slice is gone.
            unsafe { self.buffer.bind_for_writing()?.unmap_buffer(COPY_WRITE_BUFFER) };
        }
        self.buffer.gl.check("reading from the device")?;
        Ok(taken)
    }

    fn wait(&mut self) -> Result<(), Error> {
        let gl = self.buffer.gl.current()?;
        let Some(fence) = self.fence.take() else { return Ok(()) };
        // SAFETY: the context is current, and the fence is not used after it is deleted.
        let status = unsafe {
            let mut status = glow::TIMEOUT_EXPIRED;
            while status == glow::TIMEOUT_EXPIRED {
                status = gl.client_wait_sync(fence, 0, i32::MAX);
            }
            gl.delete_sync(fence);
            status
        };
        if status == glow::WAIT_FAILED { Err(self.buffer.gl.failure("waiting for a copy")) } else { Ok(()) }
    }

    fn map(&self, len: usize, flags: u32) -> Result<NonNull<u8>, Error> {
        let gl = self.buffer.bind_for_writing()?;
        // SAFETY: the context is current, and GL checks the range.
        let start = unsafe { gl.map_buffer_range(COPY_WRITE_BUFFER, 0, len as i32, glow::MAP_READ_BIT | flags) };
        NonNull::new(start).ok_or_else(|| self.buffer.gl.failure("mapping a buffer"))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let (Some(fence), Ok(gl)) = (self.fence, self.buffer.gl.current()) {
            // SAFETY: the context is current, and nothing else owns the fence.
            unsafe { gl.delete_sync(fence) };
        }
    }
}
