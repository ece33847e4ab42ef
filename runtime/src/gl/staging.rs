//! Host memory that the device copies to or from, with the fence that says when it has done so.

use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use std::slice;

use glow::{COPY_WRITE_BUFFER, HasContext};

use super::{Buffer, Gl, Usage};
use crate::Error;

/// It is mapped for each use. A persistent mapping is no faster on NVIDIA, and ES 3.1 has none.
pub(crate) struct Staging {
    buffer: Buffer,
    /// Follows the last copy to or from the buffer, until that has been waited for.
    fence: Option<glow::Fence>,
}

impl Staging {
    pub(crate) fn new(gl: &Rc<Gl>, size: usize, usage: Usage) -> Result<Self, Error> {
        Ok(Self { buffer: Buffer::new(gl, size, usage, |_| Ok(()))?, fence: None })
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
        self.submit()
    }

    /// Waits until the device has taken what was sent before, and has it copy `bytes` to `offset` in `target`.
    pub(crate) fn send(&mut self, bytes: &[u8], target: &Buffer, offset: usize) -> Result<(), Error> {
        let start = self.map(bytes.len(), glow::MAP_WRITE_BIT | glow::MAP_UNSYNCHRONIZED_BIT)?;
        // SAFETY: so many bytes are mapped, the device is not using them, and no slice of them exists.
        unsafe { start.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.unmap()?;
        target.copy(offset, &self.buffer, 0..bytes.len())?;
        self.submit()
    }

    fn submit(&mut self) -> Result<(), Error> {
        let gl = self.buffer.gl.current()?;
        // SAFETY: the context is current.
        unsafe {
            self.fence = Some(gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).map_err(Error::driver)?);
            gl.flush();
        }
        Ok(())
    }

    /// Whether a use would not wait, as the copies are done or the driver has failed.
    pub(crate) fn is_ready(&self) -> bool {
        let (Some(fence), Ok(gl)) = (self.fence, self.buffer.gl.current()) else { return true };
        // SAFETY: the context is current, and the fence has not been deleted.
        unsafe { gl.client_wait_sync(fence, 0, 0) != glow::TIMEOUT_EXPIRED }
    }

    /// Waits for the copies, and shows `take` the first `len` bytes, which they have set.
    pub(crate) fn read<R>(&mut self, len: usize, take: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let start = self.map(len, glow::MAP_READ_BIT)?;
        // SAFETY: `len` bytes are mapped. The device has finished writing them, and only `fill` makes it write again.
        let taken = take(unsafe { slice::from_raw_parts(start.as_ptr(), len) });
        self.unmap()?;
        self.buffer.gl.check("reading from the device")?;
        Ok(taken)
    }

    fn wait(&mut self) -> Result<(), Error> {
        let gl = self.buffer.gl.current()?;
        let Some(fence) = self.fence.take() else { return Ok(()) };
        #[cfg(test)]
        self.buffer.gl.waits.update(|count| count + 1);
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

    /// Waits for the device, and maps the first `len` bytes, at least one.
    fn map(&mut self, len: usize, access: u32) -> Result<NonNull<u8>, Error> {
        let offset = self.buffer.locate(0, len);
        self.wait()?;
        let gl = self.buffer.bind_for_writing()?;
        // SAFETY: the context is current, and the range lies inside the buffer.
        let start = unsafe { gl.map_buffer_range(COPY_WRITE_BUFFER, offset, len as i32, access) };
        NonNull::new(start).ok_or_else(|| self.buffer.gl.failure("mapping a buffer"))
    }

    fn unmap(&self) -> Result<(), Error> {
        let gl = self.buffer.bind_for_writing()?;
        // SAFETY: the context is current, and the address is no longer used.
        unsafe { gl.unmap_buffer(COPY_WRITE_BUFFER) };
        Ok(())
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
