//! [`Launch`]: what a kernel's host function sees of one call on a GPU.

use std::ops::Range;

use super::Speculation;
use crate::backend::AnyEngine;
use crate::backend::engine::{Description, Elements, Engine, Region, Size};
use crate::buffer::Argument;
use crate::profile::{Call, Profiler};
use crate::{Error, Kernel};

/// Says that a launch has to stop. The launch itself knows why.
#[derive(Debug)]
pub struct Halt(());

/// Makes the words of a result from those that were read for it.
pub(super) type Rest = Box<dyn FnOnce(&[u32]) -> Vec<u32>>;

/// Where a launch leaves its result.
#[derive(Default)]
pub(super) struct Ending {
    pub(super) result: Vec<u32>,
    /// Whether the caller collects the result later, so that the launch must not wait for it.
    pub(super) is_deferred: bool,
    /// If it did not wait: the words of the state buffer that it still needs, and what to do with them.
    pub(super) rest: Option<(Range<usize>, Rest)>,
}

/// What a [`Launch`] borrows, so that it allocates nothing.
#[derive(Default)]
pub(super) struct Workspace {
    pub(super) ending: Ending,
    speculation: Speculation,
    arguments: Vec<Region>,
    elements: Vec<Elements>,
}

/// One call of a kernel: its arguments, and the means to run its tasks.
pub struct Launch<'a> {
    pub(super) engine: &'a mut AnyEngine,
    description: &'a Description,
    pub(super) kernel: &'static Kernel,
    words: &'a [u32],
    arguments: &'a [Region],
    /// One for each of the kernel's buffers. Scratch has none until it is allocated.
    pub(super) elements: &'a mut [Elements],
    ending: &'a mut Ending,
    pub(super) speculation: &'a mut Speculation,
    profiler: Option<&'a mut Profiler>,
    halted: Option<Error>,
}

impl<'a> Launch<'a> {
    /// Runs the host function of a loaded kernel.
    pub(super) fn run(
        engine: &'a mut AnyEngine,
        description: &'a Description,
        kernel: &'static Kernel,
        words: &'a [u32],
        buffers: &[Argument<'_>],
        workspace: &'a mut Workspace,
        profiler: Option<&'a mut Profiler>,
    ) -> Result<(), Error> {
        let Workspace {
            ending,
            speculation,
            arguments,
            elements,
        } = workspace;
        ending.result.clear();
        arguments.clear();
        arguments.extend(buffers.iter().map(|buffer| buffer.region));
        elements.clear();
        elements.resize(kernel.table.buffers.len(), Elements::default());
        engine.begin(&kernel.table, arguments, elements)?;
        let mut launch = Self {
            engine,
            description,
            kernel,
            words,
            arguments,
            elements,
            ending,
            speculation,
            profiler,
            halted: None,
        };
        let outcome = (kernel.host)(&mut launch);
        launch.speculation.reset(launch.engine);
        launch.engine.end(&kernel.table, arguments)?;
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
        self.elements[buffer].len
    }

    /// The element at which a slice argument starts. Buffers are bound whole, so shaders add this to their indices.
    #[inline]
    pub fn offset(&self, buffer: usize) -> u32 {
        self.elements[buffer].offset
    }

    /// What a task writes into the panic record to name this kernel.
    #[inline]
    pub fn kernel_id(&self) -> u32 {
        self.kernel.table.id()
    }

    /// Whether the driver runs shaders on the CPU.
    #[inline]
    pub fn is_software(&self) -> bool {
        self.description.is_software
    }

    /// Queues a task, unless there are no groups. `args` goes to its `uniform uvec4 args[N]`.
    #[inline]
    pub fn dispatch(&mut self, task: usize, groups: [u32; 2], args: &[u32]) -> Result<(), Halt> {
        if groups.contains(&0) {
            return Ok(());
        }
        self.catch_up_before_large(groups)?;
        self.queue(task, Size::Groups(groups), args)
    }

    /// Queues a task whose three group counts lie at `state_word` of the state buffer.
    #[inline]
    pub fn dispatch_indirect(
        &mut self,
        task: usize,
        state_word: u32,
        args: &[u32],
    ) -> Result<(), Halt> {
        self.queue(task, Size::AtStateWord(state_word), args)
    }

    fn queue(&mut self, task: usize, size: Size, args: &[u32]) -> Result<(), Halt> {
        debug_assert_eq!(args.len() % 4, 0, "arguments go in whole uvec4s");
        self.speculation.note_dispatch();
        let outcome = self.begin_timing(task, args).and_then(|()| {
            let queued = self
                .engine
                .dispatch(&self.kernel.table, task, self.arguments, args, size);
            match &mut self.profiler {
                Some(profiler) => profiler.end(self.engine).and(queued),
                None => queued,
            }
        });
        outcome.map_err(|error| self.halt(error))
    }

    #[inline]
    fn begin_timing(&mut self, task: usize, args: &[u32]) -> Result<(), Error> {
        let Some(profiler) = &mut self.profiler else {
            return Ok(());
        };
        self.engine.prepare(&self.kernel.table, task, args)?;
        let sizes = self.kernel.tasks()[task].bindings().iter().map(|binding| {
            let len = self.elements[binding.table.buffer].len;
            (len as usize * binding.stride() as usize, binding.access())
        });
        profiler.begin(self.engine, Call::new(self.kernel, Some(task), sizes))
    }

    /// Waits, and reads the state buffer from `state_word` on. It halts if any task has panicked.
    pub fn read(&mut self, state_word: u32, out: &mut [u32]) -> Result<(), Halt> {
        self.speculation.reset(self.engine);
        self.engine
            .read_state(state_word, out)
            .map_err(|error| self.halt(error))
    }

    /// Panics at one of the kernel's sites.
    #[cold]
    pub fn panic(&mut self, site: usize, words: &[u32]) -> Halt {
        self.halt(self.kernel.table.panic(site, words))
    }

    /// Sets the words of the kernel's result.
    #[inline]
    pub fn finish(&mut self, result: &[u32]) {
        result.clone_into(&mut self.ending.result);
    }

    /// Ends the call with a result that `rest` makes of `READ` words of the state buffer. It does not wait for them if
    /// the caller collects the result later.
    pub fn finish_from<const READ: usize, const RESULT: usize>(
        &mut self,
        state_word: u32,
        rest: impl FnOnce(&[u32]) -> [u32; RESULT] + 'static,
    ) -> Result<(), Halt> {
        if self.ending.is_deferred {
            let words = state_word as usize..state_word as usize + READ;
            self.ending.rest = Some((words, Box::new(|fetched| rest(fetched).into())));
        } else {
            let mut fetched = [0; READ];
            self.read(state_word, &mut fetched)?;
            self.finish(&rest(&fetched));
        }
        Ok(())
    }

    #[cold]
    pub(super) fn halt(&mut self, reason: Error) -> Halt {
        self.halted.get_or_insert(reason);
        Halt(())
    }
}
