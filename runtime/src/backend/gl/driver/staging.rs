//! Host memory that the device copies to or from, with the fence that says when it has done so.

use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Rc;
use std::slice;

use glow::{COPY_WRITE_BUFFER, HasContext};

use super::state::Target;
use super::{Buffer, Gl, GroupTally, Object, Usage};
use crate::Error;

/// It is mapped for each use. A persistent mapping is no faster on NVIDIA, and ES 3.1 has none.
pub(crate) struct Staging {
    buffer: Buffer,
    /// Less than the buffer's, if that has room for a tally.
    size: usize,
    /// Where a copy of the tally lies behind what was filled in, and what it should be.
    tally: Option<(usize, u32)>,
    /// Follows the last copy to or from the buffer, until that has been waited for.
    fence: Option<glow::Fence>,
}

impl Staging {
    pub(crate) fn new(gl: &Rc<Gl>, size: usize, usage: Usage) -> Result<Self, Error> {
        let room = gl.group_tally().map_or(0, |_| GroupTally::BYTES);
        Ok(Self {
            buffer: Buffer::new(gl, size + room, usage, &mut |_| Ok(()))?,
            size,
            tally: None,
            fence: None,
        })
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Has the device copy these ranges in, one behind the other. It does not wait.
    pub(crate) fn fill<'a>(
        &mut self,
        parts: impl Iterator<Item = (&'a Buffer, Range<usize>)>,
    ) -> Result<(), Error> {
        debug_assert!(
            self.fence.is_none(),
            "a staging buffer is read before it is filled again"
        );
        let mut offset = 0;
        for (source, range) in parts {
            self.buffer.copy(offset, source, range.clone())?;
            offset += range.len();
        }
        if let Some(tally) = self.buffer.gl.group_tally() {
            self.tally = Some((offset, tally.copy_to(&self.buffer, offset)?));
        }
        self.submit()
    }

    /// Waits until the device has taken what was sent before, and has it copy `bytes` to `offset` in `target`.
    pub(crate) fn send(
        &mut self,
        bytes: &[u8],
        target: &Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        let start = self.map(
            bytes.len(),
            glow::MAP_WRITE_BIT | glow::MAP_UNSYNCHRONIZED_BIT,
        )?;
        // SAFETY: so many bytes are mapped, the device is not using them, and no slice of them exists.
        unsafe {
            start
                .as_ptr()
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.unmap()?;
        target.copy(offset, &self.buffer, 0..bytes.len())?;
        self.submit()
    }

    fn submit(&mut self) -> Result<(), Error> {
        self.buffer.gl.fence().map(|fence| self.fence = Some(fence))
    }

    /// Whether a use would not wait, as the copies are done or the driver has failed.
    pub(crate) fn is_ready(&self) -> bool {
        self.fence
            .is_none_or(|fence| self.buffer.gl.has_passed(fence))
    }

    /// Waits for the copies, and shows `take` the first `len` bytes, which they have set.
    pub(crate) fn read<R>(
        &mut self,
        len: usize,
        take: impl FnOnce(&[u8]) -> R,
    ) -> Result<R, Error> {
        let end = self
            .tally
            .map_or(0, |(at, _)| at + GroupTally::BYTES)
            .max(len);
        let start = self.map(end, glow::MAP_READ_BIT)?;
        let gl = &self.buffer.gl;
        gl.check_for_reset()?;
        // SAFETY: so many bytes are mapped. The device has finished writing them, and only `fill` makes it write again.
        let bytes = unsafe { slice::from_raw_parts(start.as_ptr(), end) };
        if let Some((at, expected)) = self.tally {
            gl.compare_tally(&bytes[at..], expected)?;
        }
        let taken = take(&bytes[..len]);
        self.unmap().map(|()| taken)
    }

    fn wait(&mut self) -> Result<(), Error> {
        let Some(fence) = self.fence.take() else {
            return Ok(());
        };
        #[cfg(test)]
        self.buffer.gl.waits.update(|count| count + 1);
        self.buffer.gl.wait_for(fence)
    }

    /// Waits for the device, and maps the first `len` bytes, at least one.
    fn map(&mut self, len: usize, access: u32) -> Result<NonNull<u8>, Error> {
        let offset = self.buffer.locate(0, len);
        self.wait()?;
        let gl = self.buffer.bind(Target::CopyWrite)?;
        // Nobody is to see the bytes of a copy that was skipped.
        self.buffer.gl.check("running queued work")?;
        // SAFETY: the context is current, and the range lies inside the buffer.
        let start = unsafe { gl.map_buffer_range(COPY_WRITE_BUFFER, offset, len as i32, access) };
        NonNull::new(start).ok_or_else(|| self.buffer.gl.failure("mapping a buffer"))
    }

    fn unmap(&self) -> Result<(), Error> {
        let gl = self.buffer.bind(Target::CopyWrite)?;
        // SAFETY: the context is current, and the address is no longer used.
        unsafe { gl.unmap_buffer(COPY_WRITE_BUFFER) };
        self.buffer.gl.check("copying to or from the device")
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.fence
            .into_iter()
            .for_each(|fence| self.buffer.gl.delete(Object::Fence(fence)));
    }
}
