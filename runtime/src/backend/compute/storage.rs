//! Where a call's buffers lie.
//!
//! Usually each is bound by itself. If a task has more buffers than the device has blocks, all are copied into one
//! pool for the call, each at a multiple of its stride. The pool and scratch are kept while calls keep needing them.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Compute, WORD};
use crate::buffer::Argument;
use crate::gl::{self, Usage};
use crate::{Access, Error, Kernel};

/// How long memory that no call has needed is kept. Allocating can take milliseconds, so not once in every frame.
const KEPT_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Storage {
    /// One for each buffer of the running kernel that has been given or allocated.
    extents: Vec<Extent>,
    arguments: usize,
    scratch: Vec<Option<Kept>>,
    pool: Option<Kept>,
    /// The bytes taken in the pool, if the running kernel uses it.
    pooled: Option<usize>,
}

struct Kept {
    buffer: gl::Buffer,
    needed_at: Instant,
}

impl Kept {
    fn new(buffer: gl::Buffer) -> Self {
        Self { buffer, needed_at: Instant::now() }
    }

    /// A call that uses only a small part does not keep the whole alive.
    fn note_use(&mut self, bytes: usize) {
        if bytes.max(WORD) >= self.buffer.size() / 2 {
            self.needed_at = Instant::now();
        }
    }
}

/// In elements, but for the stride.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) offset: u32,
    pub(crate) len: u32,
    /// How many fit its place in the pool.
    capacity: u32,
    stride: usize,
}

impl Extent {
    pub(crate) fn bytes(self) -> Range<usize> {
        self.offset as usize * self.stride..(self.offset + self.len) as usize * self.stride
    }

    fn of(argument: &Argument<'_>) -> Self {
        Self { offset: argument.offset, len: argument.len, capacity: 0, stride: argument.element_size }
    }
}

impl Storage {
    /// The GL buffer to bind for one of the kernel's.
    #[inline]
    pub(super) fn buffer<'a>(&'a self, arguments: &[Argument<'a>], index: usize, stride: u32) -> &'a gl::Buffer {
        // With another stride, the shader's bounds checks would not keep it inside the buffer.
        assert_eq!(self.extents[index].stride, stride as usize, "a buffer has the wrong type");
        let buffer = match arguments.get(index) {
            _ if self.pooled.is_some() => self.pool(),
            Some(argument) => argument.buffer,
            None => self.scratch[index - self.arguments].as_ref().map(|kept| &kept.buffer),
        };
        buffer.expect("a GPU's buffers are on that GPU")
    }

    pub(super) fn pool(&self) -> Option<&gl::Buffer> {
        self.pool.as_ref().map(|kept| &kept.buffer)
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
        if is_pooled { self.copy_into_pool(kernel, arguments) } else { Ok(()) }
    }

    fn copy_into_pool(&mut self, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<(), Error> {
        let bound = || arguments.iter().enumerate().filter(|(index, _)| kernel.access(*index).is_some());
        bound().try_for_each(|(index, it)| self.place(kernel, index, it.len, it.len, it.element_size))?;
        self.grow_pool(0)?;
        for (index, argument) in bound() {
            let (pool, source) = self.storage.pool().zip(argument.buffer).expect("both are on this GPU");
            pool.copy(self.storage.extents[index].bytes().start, source, Extent::of(argument).bytes())?;
        }
        Ok(())
    }

    /// Copies back from the pool what a task could have written.
    #[inline]
    pub(crate) fn end(&mut self, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<(), Error> {
        if let (Some(used), Some(pool)) = (self.storage.pooled, &mut self.storage.pool) {
            pool.note_use(used);
            for (index, argument) in arguments.iter().enumerate() {
                let is_written = kernel.access(index).is_some_and(|access| access != Access::Read);
                if let Some(buffer) = argument.buffer.filter(|_| is_written) {
                    let from = self.storage.extents[index].bytes();
                    buffer.copy(Extent::of(argument).bytes().start, &pool.buffer, from)?;
                }
            }
        }
        self.free_idle_storage();
        Ok(())
    }

    /// Frees the pool and the scratch that no call has needed for a while. No call may be under way.
    #[inline]
    pub(crate) fn free_idle_storage(&mut self) {
        for kept in self.storage.scratch.iter_mut().chain([&mut self.storage.pool]) {
            kept.take_if(|kept| kept.needed_at.elapsed() > KEPT_FOR);
        }
    }

    #[inline]
    pub(crate) fn extent(&self, buffer: usize) -> Extent {
        self.storage.extents[buffer]
    }

    pub(crate) fn allocate(&mut self, kernel: &Kernel, buffer: usize, len: u32, stride: usize) -> Result<(), Error> {
        let max_len = self.gl.capabilities.buffer_bytes / stride.max(1);
        if len as usize > max_len {
            return Err(Error::TooLarge { len: len as usize, max_len, element_size: stride });
        }
        let Storage { extents, arguments, scratch, pooled, .. } = &mut self.storage;
        let capacity = extents[buffer].capacity;
        extents[buffer] = Extent { len, stride, ..extents[buffer] };
        match *pooled {
            Some(_) if len.max(1) <= capacity => Ok(()),
            // Its old place is lost for this call. Doubling bounds that loss for scratch that grows in a loop.
            Some(used) => {
                self.place(kernel, buffer, len, len.max(capacity.saturating_mul(2)), stride)
                    .or_else(|_| self.place(kernel, buffer, len, len, stride))?;
                self.grow_pool(used)
            }
            None => {
                let (slot, bytes) = (buffer - *arguments, len.max(1) as usize * stride);
                scratch.resize_with(scratch.len().max(slot + 1), || None);
                scratch[slot].take_if(|kept| kept.buffer.size() < bytes);
                match &mut scratch[slot] {
                    Some(kept) => kept.note_use(bytes),
                    empty => *empty = Some(Kept::new(gl::Buffer::new(&self.gl, bytes, Usage::Shader, |_| Ok(()))?)),
                }
                Ok(())
            }
        }
    }

    /// Gives a buffer a place at the end of the pool, which [`grow_pool`](Self::grow_pool) then has to provide.
    fn place(&mut self, kernel: &Kernel, buffer: usize, len: u32, capacity: u32, stride: usize) -> Result<(), Error> {
        let (used, capacity, step) = (self.storage.pooled.unwrap_or(0), capacity.max(1), stride.max(1));
        // No two buffers share a word.
        let start = used.next_multiple_of(WORD).next_multiple_of(step);
        let end = start.saturating_add((capacity as usize).saturating_mul(stride));
        if end > self.gl.capabilities.buffer_bytes {
            let task = kernel.tasks().iter().max_by_key(|task| task.storage_blocks()).expect("a task needs the pool");
            let (file, line, needed) = (task.file().to_owned(), task.table.source.line, task.storage_blocks());
            let available = self.gl.capabilities.storage_blocks;
            return Err(Error::TooManyBlocks { kernel: kernel.name(), file, line, needed, available });
        }
        self.storage.extents[buffer] = Extent { offset: (start / step) as u32, len, capacity, stride };
        self.storage.pooled = Some(end);
        Ok(())
    }

    /// Makes the pool hold every place in it, and keeps its first `live` bytes.
    fn grow_pool(&mut self, live: usize) -> Result<(), Error> {
        let (needed, old_size) = (self.storage.pooled.unwrap_or(0), self.storage.pool().map(gl::Buffer::size));
        if old_size.is_some_and(|size| size >= needed) {
            return Ok(());
        }
        self.storage.pool.take_if(|_| live == 0);
        let size = needed.max(old_size.unwrap_or(0) / 2 * 3).min(self.gl.capabilities.buffer_bytes);
        let keep = |grown: &gl::Buffer| self.storage.pool().map_or(Ok(()), |old| grown.copy(0, old, 0..live));
        self.storage.pool = Some(Kept::new(gl::Buffer::new(&self.gl, size, Usage::Shader, keep)?));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{KEPT_FOR, Kept, Storage};
    use crate::Device;
    use crate::launch::tests::kernels::{allocate, allocate_pooled};
    use crate::launch::tests::{compute, each_gl_backend};

    fn each_kept<R>(gpu: &Device, visit: impl FnMut(&mut Kept) -> R) -> Vec<R> {
        let Storage { scratch, pool, .. } = &mut compute(gpu).storage;
        scratch.iter_mut().chain([pool]).flatten().map(visit).collect()
    }

    fn held(gpu: &Device) -> usize {
        each_kept(gpu, |kept| kept.buffer.size()).into_iter().sum()
    }

    #[test]
    fn memory_is_kept_only_while_calls_need_it() {
        each_gl_backend(|gpu| {
            let x = gpu.zeros(0)?;
            let let_time_pass = || each_kept(gpu, |kept| kept.needed_at -= 2 * KEPT_FOR);
            for allocate in [allocate, allocate_pooled] {
                allocate(gpu, &x, 1000..1001)?;
                let_time_pass();
                allocate(gpu, &x, 600..601)?;
                assert_eq!(held(gpu), 4000);

                let_time_pass();
                allocate(gpu, &x, 10..11)?;
                assert_eq!(held(gpu), 0);

                allocate(gpu, &x, 1000..1001)?;
                let_time_pass();
                gpu.sync()?;
                assert_eq!(held(gpu), 0);
            }
            Ok(())
        });
    }

    #[test]
    fn scratch_that_grows_in_a_loop_takes_a_bounded_share_of_the_pool() {
        each_gl_backend(|gpu| {
            allocate_pooled(gpu, &gpu.zeros(0)?, 0..20_000)?;
            assert!((80_000..6 * 80_000).contains(&held(gpu)), "{}", held(gpu));
            Ok(())
        });
    }
}
