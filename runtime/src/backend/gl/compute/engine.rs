//! [`Compute`] as an [`Engine`].

use std::alloc::Layout;

use super::pieces::Run;
use super::{Compute, RECORD_BYTES, WORD, loaded};
use crate::Error;
use crate::backend::engine::{
    BufferId, Cargo, Description, DownloadId, Elements, Engine, KernelForm, Region, Size,
};
use crate::backend::gl::common::{context_methods, describe};
use crate::tables::{KernelTable, ShaderId};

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
        self.resize_parts(buffer, kept, len, element.size())
    }

    fn free(&mut self, buffer: BufferId) {
        self.storage.buffers.remove(buffer.0);
    }

    fn write(&mut self, buffer: BufferId, offset: usize, data: &[u8]) -> Result<(), Error> {
        let parts = &self.storage.buffers[buffer.0];
        let mut pieces = parts.pieces(offset..offset + data.len());
        pieces.try_for_each(|(part, range, at)| {
            self.uploader
                .write(part, range.start, &data[at..][..range.len()])
        })
    }

    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        self.read_parts(buffer, offset, out)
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

    #[inline]
    fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        match self.kernels.get(kernel.id() as usize) {
            Some(Some(_)) => Ok(()),
            _ => self.load_new(kernel),
        }
    }

    fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        self.kernels
            .iter()
            .flatten()
            .map(|loaded| loaded.kernel)
            .collect()
    }

    fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        self.link_missing(kernels)
    }

    fn begin(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
        elements: &mut [Elements],
    ) -> Result<(), Error> {
        self.place_arguments(kernel, arguments)?;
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
        self.place_scratch(kernel, buffer, len, stride)?;
        Ok(self.elements(buffer))
    }

    fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        let is_resumable = self.resumable_for(&kernel.tasks[task], args).is_some();
        let shader = ShaderId { task, is_resumable };
        let loaded = loaded(&mut self.kernels, kernel);
        match self.storage.splits(kernel.shader(shader)) {
            true => loaded
                .variants
                .program(&self.gl, kernel, shader, &self.storage)
                .map(drop),
            false => loaded.program(&self.gl, shader).map(drop),
        }
    }

    #[inline]
    fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let resumable = self.resumable_for(&kernel.tasks[task], args);
        let shader = ShaderId {
            task,
            is_resumable: resumable.is_some(),
        };
        let run = Run {
            kernel,
            shader,
            arguments,
            args,
        };
        match resumable {
            Some(resumable) => self.dispatch_in_rounds(run, resumable, size),
            None if self.gl.capabilities.quirks.cuts_tasks() => self.dispatch_in_pieces(run, size),
            None => self.dispatch_once(kernel, shader, arguments, args, size),
        }
    }

    fn end(&mut self, kernel: &KernelTable, arguments: &[Region]) -> Result<(), Error> {
        self.release_arguments(kernel, arguments)
    }

    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        self.read_words(word, out)
    }

    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        self.peek(&[(word, out.len())], out)
    }

    fn clear_state_word(&mut self, word: u32) -> Result<(), Error> {
        self.state.write(word as usize * WORD, &[0; WORD])
    }

    fn may_have_panicked(&self) -> bool {
        self.may_have_panicked
    }

    fn check_for_panic(&mut self) -> Result<(), Error> {
        if self.may_have_panicked {
            self.read_state(0, &mut [])
        } else {
            Ok(())
        }
    }

    fn clear_panic(&mut self) -> Result<(), Error> {
        // The word after the record counts a task's groups as they end. After a panic, some may not have.
        let zeros = [0; RECORD_BYTES + WORD];
        self.state
            .write(0, &zeros[..zeros.len().min(self.state.size())])
    }
}
