//! Where a call's buffers lie.
//!
//! Usually each is bound by itself, and scratch is kept from call to call. If a task has more buffers than the device
//! has blocks, all are copied into one pool for the call, each at a multiple of its stride.

use super::Compute;
use crate::buffer::Argument;
use crate::gl::{self, Usage};
use crate::{Access, Error, Kernel};

#[derive(Default)]
pub(super) struct Storage {
    /// One for each buffer of the running kernel that has been given or allocated.
    extents: Vec<Extent>,
    arguments: usize,
    scratch: Vec<Option<gl::Buffer>>,
    pool: Option<gl::Buffer>,
    /// The bytes taken in the pool, if the running kernel uses it.
    pooled: Option<usize>,
}

/// In elements, but for the stride.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) offset: u32,
    pub(crate) len: u32,
    stride: usize,
}

impl Extent {
    fn bytes(self) -> std::ops::Range<usize> {
        self.offset as usize * self.stride..(self.offset + self.len) as usize * self.stride
    }

    fn of(argument: &Argument<'_>) -> Self {
        Self { offset: argument.offset, len: argument.len, stride: argument.element_size }
    }
}

impl Storage {
    /// The GL buffer to bind for one of the kernel's.
    pub(super) fn buffer<'a>(&'a self, arguments: &[Argument<'a>], index: usize, stride: u32) -> &'a gl::Buffer {
        // With another stride, the shader's bounds checks would not keep it inside the buffer.
        assert_eq!(self.extents[index].stride, stride as usize, "a buffer has the wrong type");
        let buffer = match arguments.get(index) {
            _ if self.pooled.is_some() => self.pool.as_ref(),
            Some(argument) => argument.buffer,
            None => self.scratch[index - self.arguments].as_ref(),
        };
        buffer.expect("a GPU's buffers are on that GPU")
    }

    pub(super) fn pool(&self) -> Option<&gl::Buffer> {
        self.pool.as_ref()
    }
}

impl Compute {
    #[inline]
    pub(crate) fn begin(&mut self, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<(), Error> {
        let is_pooled = self.loaded(kernel).is_pooled;
        let Storage { extents, .. } = &mut self.storage;
        extents.clear();
        extents.extend(arguments.iter().map(Extent::of));
        extents.resize(kernel.table.buffers.len(), Extent::default());
        (self.storage.arguments, self.storage.pooled) = (arguments.len(), is_pooled.then_some(0));
        for (index, argument) in arguments.iter().enumerate().filter(|_| is_pooled) {
            let start = self.take_from_pool(kernel, index, argument.len, argument.element_size)?;
            let (pool, source) = self.storage.pool.as_ref().zip(argument.buffer).expect("both are on this GPU");
            pool.copy(start, source, Extent::of(argument).bytes())?;
        }
        Ok(())
    }

    /// Copies back from the pool what a task could have written.
    #[inline]
    pub(crate) fn end(&mut self, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<(), Error> {
        let Some(pool) = self.storage.pooled.and(self.storage.pool.as_ref()) else { return Ok(()) };
        for (index, argument) in arguments.iter().enumerate() {
            let mut bindings = kernel.tasks().iter().flat_map(|task| task.bindings());
            if let Some(buffer) =
                argument.buffer.filter(|_| bindings.any(|it| it.table.buffer == index && it.access() != Access::Read))
            {
                buffer.copy(Extent::of(argument).bytes().start, pool, self.storage.extents[index].bytes())?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn extent(&self, buffer: usize) -> Extent {
        self.storage.extents[buffer]
    }

    pub(crate) fn allocate(&mut self, kernel: &Kernel, buffer: usize, len: u32, stride: usize) -> Result<(), Error> {
        let max_len = self.gl.capabilities.buffer_bytes / stride;
        if len as usize > max_len {
            return Err(Error::TooLarge { len: len as usize, max_len, element_size: stride });
        }
        let Storage { extents, arguments, scratch, pooled, .. } = &mut self.storage;
        if pooled.is_some() && (len > extents[buffer].len || extents[buffer].stride == 0) {
            return self.take_from_pool(kernel, buffer, len, stride).map(drop);
        }
        extents[buffer] = Extent { len, stride, ..extents[buffer] };
        let (slot, bytes) = (buffer - *arguments, len.max(1) as usize * stride);
        scratch.resize_with(scratch.len().max(slot + 1), || None);
        scratch[slot].take_if(|it| it.size() < bytes);
        if pooled.is_none() && scratch[slot].is_none() {
            scratch[slot] = Some(gl::Buffer::new(&self.gl, bytes, Usage::Shader, |_| Ok(()))?);
        }
        Ok(())
    }

    /// Gives a buffer its place in the pool, which grows if it has to. Returns its first byte.
    fn take_from_pool(&mut self, kernel: &Kernel, buffer: usize, len: u32, stride: usize) -> Result<usize, Error> {
        let (used, capabilities) = (self.storage.pooled.unwrap_or(0), &self.gl.capabilities);
        // No two buffers share a word.
        let start = used.next_multiple_of(4).next_multiple_of(stride);
        let end = start.saturating_add(len.max(1) as usize * stride);
        if end > capabilities.buffer_bytes {
            let task = kernel.tasks().iter().max_by_key(|task| task.storage_blocks()).expect("a task needs the pool");
            let (file, line, needed) = (task.file().to_owned(), task.table.source.line, task.storage_blocks());
            return Err(Error::TooManyBlocks {
                kernel: kernel.name(),
                file,
                line,
                needed,
                available: capabilities.storage_blocks,
            });
        }
        let old = self.storage.pool.as_ref();
        if old.is_none_or(|pool| pool.size() < end) {
            let size = end.max(old.map_or(0, |pool| pool.size() / 2 * 3)).min(capabilities.buffer_bytes);
            let keep = |grown: &gl::Buffer| old.map_or(Ok(()), |old| grown.copy(0, old, 0..used));
            self.storage.pool = Some(gl::Buffer::new(&self.gl, size, Usage::Shader, keep)?);
        }
        self.storage.extents[buffer] = Extent { offset: (start / stride) as u32, len, stride };
        self.storage.pooled = Some(end);
        Ok(start)
    }
}
