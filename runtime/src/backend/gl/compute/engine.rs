//! [`Compute`] as an [`Engine`].

use std::alloc::Layout;

use super::Compute;
use crate::Error;
use crate::backend::engine::{
    BufferId, Cargo, Description, DownloadId, Elements, Engine, KernelForm, Region, Size,
};
use crate::backend::gl::common::{context_methods, describe};
use crate::tables::KernelTable;

impl Engine for Compute {
    context_methods!();

    fn describe(&self) -> Description {
        let capabilities = &self.gl.capabilities;
        let mut description = describe(&self.gl, KernelForm::ComputeShaders);
        let limits = &mut description.limits;
        limits.buffer_bytes = self.blocks.buffer_bytes();
        limits.block_bytes = Some(self.blocks.bytes);
        limits.storage_blocks = Some(capabilities.storage_blocks);
        limits.group_size = Some(capabilities.group_size);
        limits.groups = Some(capabilities.groups);
        limits.shared_bytes = Some(capabilities.shared_bytes);
        description
    }

    fn create(
        &mut self,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<BufferId, Error> {
        let parts = self.make(len, element.size(), contents)?;
        Ok(BufferId(self.storage.buffers.insert(parts)))
    }

    fn resize(
        &mut self,
        buffer: BufferId,
        element: Layout,
        kept: usize,
        len: usize,
    ) -> Result<(), Error> {
        Self::resize(self, buffer, kept, len, element.size())
    }

    fn free(&mut self, buffer: BufferId) {
        self.storage.buffers.remove(buffer.0);
    }

    fn write(&mut self, buffer: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        Self::write(self, buffer, offset, bytes)
    }

    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        Self::read(self, buffer, offset, out)
    }

    fn trim(&mut self) {
        self.free_idle_storage();
    }

    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error> {
        let convoy = self.send(cargo)?;
        Ok(DownloadId(self.downloads.insert(convoy)))
    }

    fn is_ready(&self, download: &DownloadId) -> bool {
        self.downloads[download.0].is_ready()
    }

    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error> {
        let convoy = self.downloads.remove(download.0);
        self.receive(convoy, out)
    }

    fn discard(&mut self, download: DownloadId) {
        self.downloads.remove(download.0);
    }

    fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        Self::load(self, kernel)
    }

    fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        Self::loaded_kernels(self)
    }

    fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        Self::warm(self, kernels)
    }

    fn begin(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
        elements: &mut [Elements],
    ) -> Result<(), Error> {
        Self::begin(self, kernel, arguments)?;
        for (buffer, elements) in elements.iter_mut().enumerate() {
            *elements = self.elements(buffer);
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<Elements, Error> {
        Self::allocate(self, kernel, buffer, len, stride)?;
        Ok(self.elements(buffer))
    }

    fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        Self::prepare(self, kernel, task, args)
    }

    fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        Self::dispatch(self, kernel, task, arguments, args, size)
    }

    fn end(&mut self, kernel: &KernelTable, arguments: &[Region]) -> Result<(), Error> {
        Self::end(self, kernel, arguments)
    }

    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        Self::read_state(self, word, out)
    }

    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        Self::peek_state(self, word, out)
    }

    fn clear_state_word(&mut self, word: u32) -> Result<(), Error> {
        Self::clear_state_word(self, word)
    }

    fn may_have_panicked(&self) -> bool {
        self.may_have_panicked
    }

    fn check_for_panic(&mut self) -> Result<(), Error> {
        Self::check_for_panic(self)
    }

    fn clear_panic(&mut self) -> Result<(), Error> {
        Self::clear_panic(self)
    }
}
