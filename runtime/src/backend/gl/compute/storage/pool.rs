//! The pool: if a task has more buffers than the device has blocks, all are copied into one for the call, each at a
//! multiple of its stride.

use super::{Extent, Kept};
use crate::backend::engine::Region;
use crate::backend::gl::compute::{Compute, Parts, WORD};
use crate::backend::gl::driver;
use crate::tables::KernelTable;
use crate::{Access, Error};

impl Compute {
    pub(super) fn copy_into_pool(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
    ) -> Result<(), Error> {
        let bound = || {
            arguments
                .iter()
                .enumerate()
                .filter(|(index, _)| kernel.access(*index).is_some())
        };
        bound().for_each(|(index, argument)| {
            self.place(index, argument.len, argument.len, argument.element_size)
        });
        self.grow_pool(kernel, 0)?;
        for (index, argument) in bound() {
            let pool = self.storage.pool().expect("it was just grown");
            let source = self.parts(argument.buffer);
            source.copy_to(
                argument.bytes(),
                pool,
                self.storage.extents[index].bytes().start,
            )?;
        }
        Ok(())
    }

    /// Copies back what a task could have written.
    pub(super) fn copy_from_pool(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
        used: usize,
    ) -> Result<(), Error> {
        if let Some(pool) = &mut self.storage.pool {
            pool.note_use(used);
            for (index, argument) in arguments.iter().enumerate() {
                let is_written = kernel
                    .access(index)
                    .is_some_and(|access| access != Access::Read);
                if is_written {
                    let buffer = &self.storage.buffers[argument.buffer.0];
                    let start = self.storage.extents[index].bytes().start;
                    buffer.copy_from(argument.bytes(), &pool.buffer.all()[0], start)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn allocate_in_pool(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
        used: usize,
    ) -> Result<(), Error> {
        let capacity = self.storage.extents[buffer].capacity;
        if len.max(1) <= capacity {
            self.storage.extents[buffer].len = len;
            return Ok(());
        }
        // Its old place is lost for this call. Doubling bounds that loss for scratch that grows in a loop.
        self.place(buffer, len, len.max(capacity.saturating_mul(2)), stride);
        if self.storage.pooled > Some(self.blocks.bytes) {
            self.storage.pooled = Some(used);
            self.place(buffer, len, len, stride);
        }
        self.grow_pool(kernel, used)
    }

    /// Gives a buffer a place at the end of the pool, which [`grow_pool`](Self::grow_pool) then has to provide.
    fn place(&mut self, buffer: usize, len: u32, capacity: u32, stride: usize) {
        let used = self.storage.pooled.unwrap_or(0);
        let capacity = capacity.max(1);
        let step = stride.max(1);
        // No two buffers share a word.
        let offset = used.div_ceil(WORD).saturating_mul(WORD).div_ceil(step);
        self.storage.extents[buffer] = Extent {
            offset: offset as u32,
            len,
            capacity,
            stride,
            ..Extent::default()
        };
        self.storage.pooled = Some(
            offset
                .saturating_mul(step)
                .saturating_add(stride.saturating_mul(capacity as usize)),
        );
    }

    /// Makes the pool hold every place in it, and keeps its first `live` bytes.
    fn grow_pool(&mut self, kernel: &KernelTable, live: usize) -> Result<(), Error> {
        let bytes = self.storage.pooled.unwrap_or(0);
        let old_size = self.storage.pool().map(driver::Buffer::size);
        if old_size.is_some_and(|size| size >= bytes) {
            return Ok(());
        }
        let max_bytes = self.blocks.bytes;
        if bytes > max_bytes {
            let task = kernel
                .tasks
                .iter()
                .max_by_key(|task| task.storage_blocks())
                .expect("a task needs the pool");
            let file = task.file().to_owned();
            let line = task.table.source.line;
            let needed = task.storage_blocks();
            let available = self.gl.capabilities.storage_blocks;
            return Err(Error::TooManyBlocks {
                kernel: kernel.name,
                file,
                line,
                needed,
                available,
                bytes,
                max_bytes,
            });
        }
        self.storage.pool.take_if(|_| live == 0);
        let size = bytes.max(old_size.unwrap_or(0) / 2 * 3).min(max_bytes);
        let keep = |grown: &driver::Buffer, _| {
            self.storage
                .pool()
                .map_or(Ok(()), |old| grown.copy(0, old, 0..live))
        };
        self.storage.pool = Some(Kept::new(Parts::new(
            &self.gl,
            self.blocks,
            size,
            WORD,
            keep,
        )?));
        Ok(())
    }
}
