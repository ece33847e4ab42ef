//! Where a call's buffers lie.
//!
//! Usually each is bound by itself, and of a split one those parts that the call was given. Otherwise all lie in the
//! [`pool`]. That and scratch are kept while calls keep needing them.

mod pool;

use std::ops::Range;
use std::time::{Duration, Instant};

use super::accessors::Cut;
use super::{Compute, Parts, WORD, loaded};
use crate::backend::engine::{Elements, Region, Slots};
use crate::backend::gl::driver;
use crate::tables::KernelTable;
use crate::{Binding, Error, Task};

/// How long memory that no call has needed is kept. Allocating can take milliseconds, so not once in every frame.
pub(super) const KEPT_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Storage {
    /// The program's own buffers.
    pub(super) buffers: Slots<Parts>,
    /// One for each buffer of the running kernel that has been given or allocated.
    extents: Vec<Extent>,
    arguments: usize,
    scratch: Vec<Option<Kept>>,
    pool: Option<Kept>,
    /// The bytes taken in the pool, if the running kernel uses it.
    pooled: Option<usize>,
    /// Whether an extent of the running kernel has reached over several parts.
    has_split: bool,
}

struct Kept {
    buffer: Parts,
    needed_at: Instant,
}

impl Kept {
    fn new(buffer: Parts) -> Self {
        Self {
            buffer,
            needed_at: Instant::now(),
        }
    }

    /// A call that uses only a small part does not keep the whole alive.
    fn note_use(&mut self, bytes: usize) {
        if bytes.max(WORD) >= self.buffer.size() / 2 {
            self.needed_at = Instant::now();
        }
    }
}

/// Which of its elements a call uses. The offset counts from the start of the first part that holds any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub(crate) offset: u32,
    pub(crate) len: u32,
    /// How many fit its place in the pool.
    capacity: u32,
    stride: usize,
    first_part: usize,
    pub(super) cut: Cut,
}

impl Extent {
    pub(crate) fn bytes(self) -> Range<usize> {
        self.offset as usize * self.stride..(self.offset + self.len) as usize * self.stride
    }

    #[inline]
    fn of(argument: &Region, parts: &Parts) -> Self {
        let extent = Self {
            offset: argument.offset,
            len: argument.len,
            stride: argument.element_size,
            ..Self::default()
        };
        if parts.is_split() {
            extent.within(parts)
        } else {
            extent
        }
    }

    /// For an extent whose offset counts from the start of all parts.
    fn within(self, parts: &Parts) -> Self {
        let holding = parts.holding(&self.bytes());
        let part_bytes = parts.part_bytes();
        let cut = if holding.len() > 1 {
            Cut::Into {
                parts: holding.len(),
                part_bytes,
            }
        } else {
            Cut::Whole
        };
        let offset = self.offset - (holding.start * part_bytes / self.stride) as u32;
        Self {
            offset,
            first_part: holding.start,
            cut,
            ..self
        }
    }
}

impl Storage {
    pub(super) fn extent(&self, binding: &Binding) -> Extent {
        self.extents[binding.table.buffer]
    }

    /// Whether the task binds several parts of a buffer.
    #[inline]
    pub(super) fn splits(&self, task: &Task) -> bool {
        self.has_split
            && task
                .bindings()
                .iter()
                .any(|binding| self.extent(binding).cut != Cut::Whole)
    }

    /// The GL buffers to bind for one of the kernel's buffers.
    #[inline]
    pub(super) fn bound(&self, arguments: &[Region], binding: &Binding) -> &[driver::Buffer] {
        let index = binding.table.buffer;
        let Extent {
            stride,
            first_part,
            cut,
            ..
        } = self.extents[index];
        // With another stride, the shader's bounds checks would not keep it inside the buffer.
        assert_eq!(
            stride,
            binding.stride() as usize,
            "a buffer has the wrong type"
        );
        let parts = match arguments.get(index) {
            _ if self.pooled.is_some() => self.pool.as_ref().map(|kept| &kept.buffer),
            Some(argument) => Some(&self.buffers[argument.buffer.0]),
            None => self.scratch[index - self.arguments]
                .as_ref()
                .map(|kept| &kept.buffer),
        };
        &parts
            .expect("the host allocates scratch before a task uses it")
            .all()[first_part..][..cut.parts()]
    }

    /// It is never split.
    pub(super) fn pool(&self) -> Option<&driver::Buffer> {
        self.pool.as_ref().map(|kept| &kept.buffer.all()[0])
    }
}

impl Compute {
    #[inline]
    pub(super) fn place_arguments(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
    ) -> Result<(), Error> {
        let is_pooled = loaded(&mut self.kernels, kernel).is_pooled;
        let Storage {
            buffers,
            extents,
            has_split,
            ..
        } = &mut self.storage;
        extents.clear();
        extents.extend(
            arguments
                .iter()
                .map(|argument| Extent::of(argument, &buffers[argument.buffer.0])),
        );
        *has_split = !is_pooled && extents.iter().any(|extent| extent.cut != Cut::Whole);
        extents.resize(kernel.buffers.len(), Extent::default());
        (self.storage.arguments, self.storage.pooled) = (arguments.len(), is_pooled.then_some(0));
        if is_pooled {
            self.copy_into_pool(kernel, arguments)
        } else if self.storage.has_split {
            self.check_bindings(kernel)
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(super) fn release_arguments(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Region],
    ) -> Result<(), Error> {
        if let Some(used) = self.storage.pooled {
            self.copy_from_pool(kernel, arguments, used)?;
        }
        self.free_idle_storage();
        Ok(())
    }

    /// Frees the pool, the scratch and the room to spill that no call has needed for a while. No call may be under way.
    #[inline]
    pub(crate) fn free_idle_storage(&mut self) {
        for kept in self
            .storage
            .scratch
            .iter_mut()
            .chain([&mut self.storage.pool])
        {
            kept.take_if(|kept| kept.needed_at.elapsed() > KEPT_FOR);
        }
        if self.spilled_at.is_some() {
            self.free_idle_spill();
        }
    }

    #[inline]
    pub(super) fn elements(&self, buffer: usize) -> Elements {
        let Extent { offset, len, .. } = self.storage.extents[buffer];
        Elements { offset, len }
    }

    pub(super) fn place_scratch(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<(), Error> {
        Error::check_len(len as usize, stride, self.blocks.buffer_bytes())?;
        if let Some(used) = self.storage.pooled {
            return self.allocate_in_pool(kernel, buffer, len, stride, used);
        }
        let Storage {
            extents,
            arguments,
            scratch,
            has_split,
            ..
        } = &mut self.storage;
        let slot = buffer - *arguments;
        let bytes = len.max(1) as usize * stride;
        let part_bytes = self.blocks.bytes;
        extents[buffer] = Extent {
            len,
            stride,
            ..Extent::default()
        };
        scratch.resize_with(scratch.len().max(slot + 1), || None);
        if bytes > part_bytes {
            (extents[buffer].cut, *has_split) = (
                Cut::Into {
                    parts: bytes.div_ceil(part_bytes),
                    part_bytes,
                },
                true,
            );
            self.check_bindings(kernel)?;
        }
        let kept = &mut self.storage.scratch[slot];
        kept.take_if(|kept| kept.buffer.size() < bytes);
        match kept {
            Some(kept) => kept.note_use(bytes),
            // Scratch is always bound from its start, so it can be cut between any words, and serve any type later.
            None => {
                *kept = Some(Kept::new(Parts::new(
                    &self.gl,
                    self.blocks,
                    bytes,
                    WORD,
                    |_, _| Ok(()),
                )?))
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{KEPT_FOR, Kept, Storage};
    use crate::Device;
    use crate::launch::tests::kernels::{allocate, allocate_pooled};
    use crate::launch::tests::{each_gl_backend, with_compute};

    fn each_kept<R>(gpu: &Device, visit: impl FnMut(&mut Kept) -> R) -> Vec<R> {
        with_compute(gpu, |compute| {
            let Storage { scratch, pool, .. } = &mut compute.storage;
            scratch
                .iter_mut()
                .chain([pool])
                .flatten()
                .map(visit)
                .collect()
        })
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
