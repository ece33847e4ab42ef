//! The `Cpu` back end. Its buffers lie in the host's memory, where a kernel's function works on them, and nothing is
//! ever queued.

mod block;

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;
use std::time::Instant;

use self::block::Block;
use super::engine::{
    BufferId, Cargo, Description, DownloadId, Elements, Engine, KernelForm, Region, Size, Slots,
};
use crate::tables::KernelTable;
use crate::{Bundle, Error, Limits, Programs};

#[derive(Default)]
pub(crate) struct Cpu {
    buffers: Slots<Block>,
    downloads: Slots<Block>,
    /// The moment from which the clock counts.
    origin: Option<Instant>,
    readings: Vec<u64>,
}

impl Engine for Cpu {
    fn describe(&self) -> Description {
        Description {
            renderer: "the host".to_owned(),
            is_software: false,
            form: KernelForm::Function,
            limits: Limits::HOST,
        }
    }

    fn enter(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn leave(&mut self) {}

    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn create(
        &mut self,
        element: Layout,
        len: usize,
        contents: Option<&[u8]>,
    ) -> Result<BufferId, Error> {
        let mut block = Block::zeros(element, len)?;
        block.write(0, contents.unwrap_or_default());
        Ok(BufferId(self.buffers.insert(block)))
    }

    fn resize(
        &mut self,
        buffer: BufferId,
        element: Layout,
        kept: usize,
        len: usize,
    ) -> Result<(), Error> {
        let mut resized = Block::zeros(element, len)?;
        resized.write(0, self.buffers[buffer.0].get(0, kept * element.size()));
        self.buffers[buffer.0] = resized;
        Ok(())
    }

    fn free(&mut self, buffer: BufferId) {
        self.buffers.remove(buffer.0);
    }

    fn write(&mut self, buffer: BufferId, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.buffers[buffer.0].write(offset, bytes);
        Ok(())
    }

    fn read(&mut self, buffer: BufferId, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        out.copy_from_slice(self.buffers[buffer.0].get(offset, out.len()));
        Ok(())
    }

    fn address(&mut self, buffer: BufferId) -> Option<NonNull<u8>> {
        self.buffers[buffer.0].address()
    }

    fn download(&mut self, cargo: Cargo) -> Result<DownloadId, Error> {
        let bytes = match cargo {
            Cargo::Bytes(buffer, bytes) => self.buffers[buffer.0].get(bytes.start, bytes.len()),
            Cargo::StateWords(words) if words.is_empty() => &[],
            Cargo::StateWords(_) => return Err(no_tasks()),
        };
        let copy = Block::copy_of(bytes)?;
        Ok(DownloadId(self.downloads.insert(copy)))
    }

    fn is_ready(&self, _: &DownloadId) -> bool {
        true
    }

    fn collect(&mut self, download: DownloadId, out: &mut [u8]) -> Result<(), Error> {
        out.copy_from_slice(self.downloads.remove(download.0).get(0, out.len()));
        Ok(())
    }

    fn discard(&mut self, download: DownloadId) {
        self.downloads.remove(download.0);
    }

    fn load(&mut self, _: &'static KernelTable) -> Result<(), Error> {
        Ok(())
    }

    fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        Vec::new()
    }

    fn warm(&mut self, _: &[&'static KernelTable]) -> Result<(), Error> {
        Ok(())
    }

    fn programs(&self) -> Programs {
        Programs {
            loaded: 0,
            compiled: 0,
            refused: 0,
            has_binary_format: false,
            cache_error: None,
        }
    }

    fn bundle(&self) -> Result<Bundle, Error> {
        Err(Error::NoBinaryFormat {
            driver: "there is none, as the back end is Cpu".to_owned(),
        })
    }

    fn begin(&mut self, _: &KernelTable, _: &[Region], _: &mut [Elements]) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn allocate(&mut self, _: &KernelTable, _: usize, _: u32, _: usize) -> Result<Elements, Error> {
        Err(no_tasks())
    }

    fn prepare(&mut self, _: &'static KernelTable, _: usize, _: &[u32]) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn dispatch(
        &mut self,
        _: &'static KernelTable,
        _: usize,
        _: &[Region],
        _: &[u32],
        _: Size,
    ) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn end(&mut self, _: &KernelTable, _: &[Region]) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn read_state(&mut self, _: u32, _: &mut [u32]) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn peek_state(&mut self, _: u32, _: &mut [u32]) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn clear_state_word(&mut self, _: u32) -> Result<(), Error> {
        Err(no_tasks())
    }

    fn may_have_panicked(&self) -> bool {
        false
    }

    fn check_for_panic(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn clear_panic(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn start_clock(&mut self) -> Result<(), &'static str> {
        Ok(())
    }

    fn read_clock(&mut self) -> Result<(), Error> {
        let origin = self.origin.get_or_insert_with(Instant::now);
        self.readings.push(origin.elapsed().as_nanos() as u64);
        Ok(())
    }

    fn take_intervals(&mut self, _: bool) -> Result<Vec<Option<Range<u64>>>, Error> {
        let readings = std::mem::take(&mut self.readings);
        let (pairs, _) = readings.as_chunks();
        Ok(Vec::from_iter(
            pairs.iter().map(|&[start, end]| Some(start..end)),
        ))
    }
}

#[cold]
fn no_tasks() -> Error {
    Error::driver(
        "the back end Cpu runs a kernel's function, and has neither tasks nor their state",
    )
}
