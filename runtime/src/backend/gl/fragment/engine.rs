//! [`Fragment`] as an [`Engine`].

use std::alloc::Layout;

use bytemuck::cast_slice_mut;

use super::{Bound, Fragment, Texels, WORD};
use crate::Error;
use crate::backend::engine::{
    BufferId, Cargo, Description, DownloadId, Elements, Engine, KernelForm, Region, Size,
};
use crate::backend::gl::common::{context_methods, describe};
use crate::backend::gl::driver::{Format, TEXEL};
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
        self.write_texels(&self.texels(buffer).clone(), offset, bytes)
    }

    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        self.check_for_panic()?;
        self.texels(buffer).read(offset, out)
    }

    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error> {
        let download = match cargo {
            Cargo::StateWords(words) => {
                self.start_download(&self.state, words.start * WORD..words.end * WORD)
            }
            Cargo::Bytes(buffer, bytes) => self.start_download(self.texels(buffer), bytes),
        }?;
        Ok(DownloadId(self.downloads.insert(download)))
    }

    fn is_ready(&self, download: &DownloadId) -> bool {
        self.downloads[download.0].is_ready()
    }

    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error> {
        let download = self.downloads.remove(download.0);
        self.finish_download(download, out)
    }

    fn discard(&mut self, download: DownloadId) {
        self.downloads.remove(download.0);
    }

    fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        let id = kernel.id() as usize;
        let state_bytes = kernel.state_words as usize * WORD;
        if state_bytes > self.state.len() * TEXEL {
            self.state = Texels::new(&self.gl, state_bytes)?.into();
        }
        self.kernels.resize(self.kernels.len().max(id + 1), None);
        self.kernels[id] = Some(kernel);
        Ok(())
    }

    fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        self.kernels.iter().flatten().copied().collect()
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
        self.running = self.kernels[kernel.id() as usize];
        self.bound.clear();
        self.bound.resize(kernel.buffers.len(), None);
        for (buffer, argument) in arguments.iter().enumerate() {
            let Region { offset, len, .. } = *argument;
            elements[buffer] = Elements { offset, len };
            self.bound[buffer] = Some(Bound {
                texels: self.texels(argument.buffer).clone(),
                offset,
                len,
                stride: argument.element_size,
                is_scratch: false,
            });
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
        Error::check_len(len as usize, stride, self.buffer_bytes())?;
        self.release(buffer);
        let texels = (len as usize * stride).div_ceil(TEXEL);
        let texels = Texels::on(self.spare(texels, Format::Words)?, texels).into();
        self.bound[buffer] = Some(Bound {
            texels,
            offset: 0,
            len,
            stride,
            is_scratch: true,
        });
        Ok(Elements { offset: 0, len })
    }

    fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        self.link_task(kernel, task, args)
    }

    fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        _: &[Region],
        args: &[u32],
        _: Size,
    ) -> Result<(), Error> {
        self.run_task(kernel, task, args)
    }

    fn end(&mut self, _: &KernelTable, _: &[Region]) -> Result<(), Error> {
        (0..self.bound.len()).for_each(|buffer| self.release(buffer));
        self.spares.grow_older();
        self.running = None;
        Ok(())
    }

    fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        self.check_for_panic()?;
        self.peek_state(word, out)
    }

    fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        self.state.read(word as usize * WORD, cast_slice_mut(out))
    }

    fn clear_state_word(&mut self, word: u32) -> Result<(), Error> {
        self.write_texels(&self.state.clone(), word as usize * WORD, &[0; WORD])
    }

    fn may_have_panicked(&self) -> bool {
        self.may_have_panicked
    }

    fn check_for_panic(&mut self) -> Result<(), Error> {
        let mut record = [0; _];
        if self.may_have_panicked {
            self.panic.read(0, &mut record)?;
        }
        self.may_have_panicked = false;
        self.examine(record)
            .or_else(|panic| self.clear_panic().and(Err(panic)))
    }

    fn clear_panic(&mut self) -> Result<(), Error> {
        self.panic.clear()
    }
}
