//! The compute back end, for `Gl43` and `Es31`: each task is a compute shader, and each buffer a storage block.

mod accessors;
mod engine;
mod parts;
mod programs;
mod readback;
mod rounds;
mod slices;
mod split;
mod storage;
mod upload;

use std::rc::Rc;

use self::parts::Blocks;
pub(crate) use self::parts::Parts;
use self::programs::link;
pub(crate) use self::programs::version_line;
use self::readback::Convoy;
use self::slices::Call;
use self::split::Variants;
use self::storage::Storage;
use self::upload::Uploader;
use crate::backend::engine::{BufferId, Region, Size, Slots};
use crate::backend::gl::driver::{self, Clock, Gl, GroupTally, Groups, Program, Staging, Usage};
use crate::tables::{KernelTable, PANIC_WORDS, Resumable};
use crate::{Access, Error, Task};

const WORD: usize = size_of::<u32>();
/// The size of the panic record, with which the state buffer starts.
const RECORD_BYTES: usize = PANIC_WORDS as usize * WORD;

/// A context, and what kernels keep in it.
pub(crate) struct Compute {
    gl: Rc<Gl>,
    clock: Clock,
    blocks: Blocks,
    /// The kernels that have been launched here, by their ids.
    kernels: Vec<Option<Loaded>>,
    /// Holds the panic record, and the values that pass from one task to the next.
    state: driver::Buffer,
    /// Whether a task that could set the panic record was dispatched since the record was last read.
    may_have_panicked: bool,
    /// Zeros, which tasks see in place of the record while that is known to be clear.
    no_panic: driver::Buffer,
    storage: Storage,
    uploader: Uploader,
    downloads: Slots<Convoy>,
    /// The most recently used is last.
    spare_staging: Vec<Staging>,
    /// Room for a task's uniforms with the words that a slice adds.
    sliced_args: Vec<u32>,
    _tally: Option<Rc<GroupTally>>,
}

struct Loaded {
    kernel: &'static KernelTable,
    /// Whether a task has more buffers than this device has blocks.
    is_pooled: bool,
    /// Each shader's program, once that has been warmed or dispatched.
    programs: Box<[Option<Program>]>,
    variants: Variants,
}

impl Size {
    #[inline]
    fn groups(self, state: &driver::Buffer) -> Groups<'_> {
        match self {
            Self::Groups(groups) => Groups::Direct(groups),
            Self::AtStateWord(word) => Groups::Indirect(state, word as usize * WORD),
        }
    }
}

impl Compute {
    pub(crate) fn new(gl: Rc<Gl>, most_block_bytes: usize) -> Result<Self, Error> {
        let mut uploader = Uploader::new(&gl)?;
        let state = driver::Buffer::new(&gl, RECORD_BYTES, Usage::Shader, &mut |state| {
            uploader.zero_from(state, 0)
        })?;
        let no_panic = driver::Buffer::new(
            &gl,
            driver::UNIFORM_BLOCK_BYTES,
            Usage::Shader,
            &mut |zeros| uploader.zero_from(zeros, 0),
        )?;
        Ok(Self {
            _tally: GroupTally::start(&gl)?,
            blocks: Blocks::new(&gl.capabilities, most_block_bytes),
            clock: Clock::new(&gl),
            gl,
            kernels: Vec::new(),
            state,
            may_have_panicked: false,
            no_panic,
            storage: Storage::default(),
            uploader,
            downloads: Slots::default(),
            spare_staging: Vec::new(),
            sliced_args: Vec::new(),
        })
    }

    pub(crate) fn gl(&self) -> &Rc<Gl> {
        &self.gl
    }

    pub(crate) fn parts(&self, buffer: BufferId) -> &Parts {
        &self.storage.buffers[buffer.0]
    }

    /// Gets ready to dispatch the tasks of `kernel`, or says why this device cannot.
    #[inline]
    pub(crate) fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        match self.kernels.get(kernel.id() as usize) {
            Some(Some(_)) => Ok(()),
            _ => self.load_new(kernel),
        }
    }

    #[cold]
    fn load_new(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        if let Some(task) = kernel
            .tasks
            .iter()
            .find(|task| task.table.needs_f64 && !self.gl.capabilities.f64)
        {
            let (file, line) = (task.file().to_owned(), task.table.source.line);
            return Err(Error::MissingFeature {
                kernel: kernel.name,
                file,
                line,
                feature: "f64",
            });
        }

        self.grow_state((kernel.state_words as usize).saturating_mul(WORD))?;

        let id = kernel.id() as usize;
        self.kernels
            .resize_with(self.kernels.len().max(id + 1), || None);
        self.kernels[id] = Some(Loaded {
            kernel,
            is_pooled: kernel.storage_blocks() > self.gl.capabilities.storage_blocks,
            programs: (0..2 * kernel.tasks.len()).map(|_| None).collect(),
            variants: Variants::default(),
        });
        Ok(())
    }

    /// Gives the state buffer at least so many bytes, and keeps what it holds.
    fn grow_state(&mut self, bytes: usize) -> Result<(), Error> {
        let held = self.state.size();
        if bytes > held {
            self.state = driver::Buffer::new(&self.gl, bytes, Usage::Shader, &mut |grown| {
                grown.copy(0, &self.state, 0..held)?;
                self.uploader.zero_from(grown, held)
            })?;
        }
        Ok(())
    }

    #[inline]
    fn resumable_for(&self, task: &Task, args: &[u32]) -> Option<&'static Resumable> {
        let len = |buffer| self.elements(buffer).len;
        task.resumable_for(&self.gl.capabilities.quirks, args, &len)
    }

    /// Links task `index` now, and not in its first dispatch.
    pub(crate) fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        mut index: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        if self.resumable_for(&kernel.tasks[index], args).is_some() {
            index += kernel.tasks.len();
        }
        let loaded = loaded(&mut self.kernels, kernel);
        match self.storage.splits(kernel.shader(index)) {
            true => loaded
                .variants
                .program(&self.gl, kernel, index, &self.storage)
                .map(drop),
            false => loaded.program(&self.gl, index).map(drop),
        }
    }

    /// Queues task `index` of the kernel that has begun with these arguments.
    #[inline]
    pub(crate) fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        index: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let call = Call {
            kernel,
            index,
            arguments,
            args,
        };
        if let Some(resumable) = self.resumable_for(call.task(), args) {
            return self.dispatch_in_rounds(call, resumable, size);
        } else if self.gl.capabilities.quirks.slices_tasks() {
            return self.dispatch_in_slices(call, size);
        }
        self.dispatch_once(kernel, index, arguments, args, size)
    }

    /// Here `index` is the number of a [shader](KernelTable::shader).
    #[inline]
    fn dispatch_once(
        &mut self,
        kernel: &'static KernelTable,
        index: usize,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let task = kernel.shader(index);
        if self.storage.splits(task) {
            return self.dispatch_split(kernel, index, arguments, args, size);
        }
        let record =
            record_for(task, &mut self.may_have_panicked, &self.state).unwrap_or(&self.no_panic);
        let program = loaded(&mut self.kernels, kernel).program(&self.gl, index)?;
        let groups = size.groups(&self.state);
        // Even tasks that only record panics in it are kept in order, or a later one could claim the record first.
        let state = (&self.state, Access::ReadWrite);
        match self
            .storage
            .pool()
            .filter(|_| task.storage_blocks() > self.gl.capabilities.storage_blocks)
        {
            // It is bound once for each type of word.
            Some(pool) => {
                let pool = (pool, Access::ReadWrite);
                self.gl
                    .dispatch_list(program, &[pool, pool, pool, state], record, args, groups)
            }
            None => {
                let buffers = task
                    .bindings()
                    .iter()
                    .map(|binding| (&self.storage.bound(arguments, binding)[0], binding.access()));
                self.gl.dispatch(
                    program,
                    buffers.chain(task.table.uses_state.then_some(state)),
                    record,
                    args,
                    groups,
                )
            }
        }
    }
}

/// Notes that `task` is about to be dispatched. Returns the buffer in which it has to look for an earlier panic, if there
/// can be one. Otherwise tasks are not ordered by that buffer, so independent ones may overlap.
#[inline]
fn record_for<'a>(
    task: &Task,
    may_have_panicked: &mut bool,
    state: &'a driver::Buffer,
) -> Option<&'a driver::Buffer> {
    let record = may_have_panicked.then_some(state);
    *may_have_panicked |= task.table.uses_state;
    record
}

#[inline]
fn loaded<'a>(kernels: &'a mut [Option<Loaded>], kernel: &KernelTable) -> &'a mut Loaded {
    kernels[kernel.id() as usize]
        .as_mut()
        .expect("a launch loads its kernel first")
}

impl Loaded {
    #[inline]
    fn program(&mut self, gl: &Gl, index: usize) -> Result<&mut Program, Error> {
        Ok(match &mut self.programs[index] {
            Some(program) => program,
            unlinked => unlinked.insert(link(
                gl,
                self.kernel,
                index,
                self.kernel.shader(index).table.glsl,
            )?),
        })
    }
}
