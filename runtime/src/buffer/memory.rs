//! [`Memory`]: the owner of one of an engine's buffers.

use std::alloc::Layout;
use std::ptr::NonNull;

use crate::backend::engine::{BufferId, Engine};
use crate::{Device, Error};

/// It knows no element type, so a program has its code once. Offsets count bytes, and the caller has checked them.
pub(super) struct Memory {
    pub(super) device: Device,
    pub(super) id: BufferId,
}

impl Memory {
    pub(super) fn new(
        device: &Device,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let id = device.enter()?.create(element, len, contents)?;
        Ok(Self {
            device: device.clone(),
            id,
        })
    }

    pub(super) fn resize(&mut self, element: Layout, kept: usize, len: usize) -> Result<(), Error> {
        self.device.enter()?.resize(self.id, element, kept, len)
    }

    /// Waits, delivers any panic, and fills `out`.
    pub(super) fn read(&self, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        self.device
            .deliver_panic_after(|engine| engine.read(self.id, offset, out))
    }

    pub(super) fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.device.enter()?.write(self.id, offset, bytes)
    }

    /// Where the bytes lie on the host, if kernels run there.
    pub(super) fn address(&self) -> Option<NonNull<u8>> {
        self.device.engine().address(self.id)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.device.engine().free(self.id);
    }
}
