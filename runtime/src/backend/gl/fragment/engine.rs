//! [`Fragment`] as an [`Engine`].

use std::alloc::Layout;

use bytemuck::cast_slice_mut;

use super::{Fragment, WORD};
use crate::Error;
use crate::backend::engine::{
    BufferId, Cargo, Description, DownloadId, Elements, Engine, KernelForm, Region, Size,
};
use crate::backend::gl::common::{context_methods, describe};
use crate::tables::KernelTable;

impl Engine for Fragment {
    context_methods!();

    fn describe(&self) -> Description {
        let mut description = describe(&self.gl, KernelForm::FragmentShaders);
        description.limits.buffer_bytes = self.buffer_bytes();
        description.limits.texture_side = Some(self.gl.capabilities.texture_side);
        description
    }

    fn create(
        &mut self,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<BufferId, Error> {
        Error::check_len(len, element.size(), self.buffer_bytes())?;
        let texels = match contents {
            Some(bytes) => self.upload(bytes),
            None => self.zeros(len * element.size()),
        }?;
        Ok(BufferId(self.buffers.insert(texels)))
    }

    fn resize(
        &mut self,
        buffer: BufferId,
        element: Layout,
        kept: usize,
        len: usize,
    ) -> Result<(), Error> {
        let size = element.size();
        Error::check_len(len, size, self.buffer_bytes())?;
        let old = self.texels(buffer).clone();
        self.buffers[buffer.0] = self.resized(&old, kept * size, len * size)?;
        Ok(())
    }

    fn free(&mut self, buffer: BufferId) {
        self.buffers.remove(buffer.0);
    }

    fn write(&mut self, buffer: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        Self::write(self, &self.texels(buffer).clone(), offset, bytes)
    }

    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        Self::check_for_panic(self)?;
        self.texels(buffer).read(offset, out)
    }

    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error> {
        let download = match cargo {
            Cargo::StateWords(words) => {
                Self::download(self, &self.state, words.start * WORD..words.end * WORD)
            }
            Cargo::Bytes(buffer, bytes) => Self::download(self, self.texels(buffer), bytes),
        }?;
        Ok(DownloadId(self.downloads.insert(download)))
    }

    fn is_ready(&self, download: &DownloadId) -> bool {
        self.downloads[download.0].is_ready()
    }

    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error> {
        let download = self.downloads.remove(download.0);
        Self::collect(self, download, out)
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
        Self::begin(self, kernel, arguments);
        for (&Region { offset, len, .. }, elements) in arguments.iter().zip(elements) {
            *elements = Elements { offset, len };
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        _: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<Elements, Error> {
        Self::allocate(self, buffer, len, stride)?;
        Ok(Elements { offset: 0, len })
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
        _: &[Region],
        args: &[u32],
        _: Size,
    ) -> Result<(), Error> {
        Self::dispatch(self, kernel, task, args)
    }

    fn end(&mut self, _: &KernelTable, _: &[Region]) -> Result<(), Error> {
        Self::end(self);
        Ok(())
    }

    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        Self::check_for_panic(self)?;
        self.peek_state(word, out)
    }

    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        self.state.read(word as usize * WORD, cast_slice_mut(out))
    }

    fn clear_state_word(&mut self, word: u32) -> Result<(), Error> {
        Self::write(self, &self.state.clone(), word as usize * WORD, &[0; WORD])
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
