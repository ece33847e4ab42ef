//! [`Block`]: a buffer's bytes on the host.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::{Error, Limits};

/// Bytes that are aligned for an element whose type is not known here.
pub(super) struct Block {
    /// It is never resized, and has room to spare for the alignment.
    room: Vec<u8>,
    start: usize,
}

impl Block {
    pub(super) fn zeros(element: Layout, len: usize) -> Result<Self, Error> {
        Error::check_len(len, element.size(), Limits::HOST.buffer_bytes)?;
        let bytes = len * element.size();
        let room = bytemuck::try_zeroed_vec::<u8>(bytes + element.align() - 1)
            .map_err(|()| Error::OutOfMemory { bytes })?;
        let start = room.as_ptr().addr().wrapping_neg() % element.align();
        Ok(Self { room, start })
    }

    pub(super) fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        let mut room = Vec::new();
        room.try_reserve_exact(bytes.len())
            .map_err(|_| Error::OutOfMemory { bytes: bytes.len() })?;
        room.extend_from_slice(bytes);
        Ok(Self { room, start: 0 })
    }

    pub(super) fn get(&self, offset: usize, len: usize) -> &[u8] {
        &self.room[self.start + offset..][..len]
    }

    pub(super) fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.room[self.start + offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// It makes no reference to the bytes, so those that were made from an earlier address stay good.
    pub(super) fn address(&mut self) -> Option<NonNull<u8>> {
        NonNull::new(self.room.as_mut_ptr().wrapping_add(self.start))
    }
}
