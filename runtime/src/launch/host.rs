//! [`Launch`]: what a kernel's host function sees of one call on a GPU.

use crate::backend::compute::{Compute, Size};
use crate::buffer::Argument;
use crate::{Error, Kernel};

/// Says that a launch has to stop. The launch itself knows why.
#[derive(Debug)]
pub struct Halt(());

/// One call of a kernel: its arguments, and the means to run its tasks.
pub struct Launch<'a> {
    pub(super) compute: &'a mut Compute,
    pub(super) kernel: &'static Kernel,
    words: &'a [u32],
    buffers: &'a [Argument<'a>],
    result: &'a mut Vec<u32>,
    halted: Option<Error>,
}

impl<'a> Launch<'a> {
    /// Runs the host function of a loaded kernel, which leaves its result's words in `result`.
    pub(super) fn run(
        compute: &'a mut Compute,
        kernel: &'static Kernel,
        words: &'a [u32],
        buffers: &'a [Argument<'a>],
        result: &'a mut Vec<u32>,
    ) -> Result<(), Error> {
        result.clear();
        compute.begin(kernel, buffers)?;
        let mut launch = Self { compute, kernel, words, buffers, result, halted: None };
        let outcome = (kernel.table.host)(&mut launch);
        launch.compute.end(kernel, buffers)?;
        outcome.map_err(|Halt(())| launch.halted.expect("only `halt` makes a `Halt`"))
    }

    /// A word of the packed value arguments.
    #[inline]
    pub fn word(&self, index: usize) -> u32 {
        self.words[index]
    }

    /// The number of elements in a buffer.
    #[inline]
    pub fn len(&self, buffer: usize) -> u32 {
        self.compute.extent(buffer).len
    }

    /// The element at which a slice argument starts. Buffers are bound whole, so shaders add this to their indices.
    #[inline]
    pub fn offset(&self, buffer: usize) -> u32 {
        self.compute.extent(buffer).offset
    }

    /// Gives a scratch buffer `len` elements, which have no values yet.
    pub fn allocate(&mut self, buffer: usize, len: u32, stride: usize) -> Result<(), Halt> {
        self.compute.allocate(self.kernel, buffer, len, stride).map_err(|error| self.halt(error))
    }

    /// What a task writes into the panic record to name this kernel.
    #[inline]
    pub fn kernel_id(&self) -> u32 {
        self.kernel.id()
    }

    /// Queues a task, unless there are no groups. `args` goes to its `uniform uvec4 args[N]`.
    #[inline]
    pub fn dispatch(&mut self, task: usize, groups: [u32; 2], args: &[u32]) -> Result<(), Halt> {
        if groups.contains(&0) { Ok(()) } else { self.queue(task, Size::Groups(groups), args) }
    }

    /// Queues a task whose three group counts lie at `state_word` of the state buffer.
    #[inline]
    pub fn dispatch_indirect(&mut self, task: usize, state_word: u32, args: &[u32]) -> Result<(), Halt> {
        self.queue(task, Size::AtStateWord(state_word), args)
    }

    fn queue(&mut self, task: usize, size: Size, args: &[u32]) -> Result<(), Halt> {
        debug_assert_eq!(args.len() % 4, 0, "arguments go in whole uvec4s");
        self.compute.dispatch(self.kernel, task, self.buffers, args, size).map_err(|error| self.halt(error))
    }

    /// Waits, and reads the state buffer from `state_word` on. It halts if any task has panicked.
    pub fn read(&mut self, state_word: u32, out: &mut [u32]) -> Result<(), Halt> {
        self.compute.read_state(state_word, out).map_err(|error| self.halt(error))
    }

    /// Panics at one of the kernel's sites.
    #[cold]
    pub fn panic(&mut self, site: usize, words: &[u32]) -> Halt {
        self.halt(self.kernel.panic(site, words))
    }

    /// Sets the words of the kernel's result.
    #[inline]
    pub fn finish(&mut self, result: &[u32]) {
        self.result.clear();
        self.result.extend_from_slice(result);
    }

    #[cold]
    pub(super) fn halt(&mut self, reason: Error) -> Halt {
        self.halted.get_or_insert(reason);
        Halt(())
    }
}
