//! The compute back end, for `Gl43` and `Es31`: each task is a compute shader, and each buffer a storage block.

mod accessors;
mod engine;
mod parts;
mod pieces;
mod programs;
mod readback;
mod rounds;
mod split;
mod storage;
mod upload;

use std::rc::Rc;
use std::time::Instant;

use self::parts::Blocks;
pub(crate) use self::parts::Parts;
use self::programs::link;
use self::readback::Convoy;
use self::split::Variants;
use self::storage::Storage;
use self::upload::Uploader;
use crate::backend::engine::{BufferId, Region, Size, Slots};
use crate::backend::gl::driver::{self, Clock, Gl, GroupTally, Groups, Program, Staging, Usage};
use crate::tables::{KernelTable, PANIC_WORDS, ShaderId};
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
    /// Room for a task's uniforms with the words that a piece adds.
    piece_args: Vec<u32>,
    /// When rounds last needed the room at the end of the state buffer, if it has any.
    spilled_at: Option<Instant>,
    _tally: Option<Rc<GroupTally>>,
}

struct Loaded {
    kernel: &'static KernelTable,
    /// Whether a task has more buffers than this device has blocks.
    is_pooled: bool,
    /// Each task's plain and resumable program, once that has been warmed or dispatched.
    programs: Box<[[Option<Program>; 2]]>,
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
            piece_args: Vec::new(),
            spilled_at: None,
        })
    }

    pub(crate) fn gl(&self) -> &Rc<Gl> {
        &self.gl
    }

    pub(crate) fn parts(&self, buffer: BufferId) -> &Parts {
        &self.storage.buffers[buffer.0]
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

        let state_bytes = (kernel.state_words as usize).saturating_mul(WORD);
        if state_bytes > self.state.size() {
            self.resize_state(state_bytes)?;
        }

        let id = kernel.id() as usize;
        self.kernels
            .resize_with(self.kernels.len().max(id + 1), || None);
        self.kernels[id] = Some(Loaded {
            kernel,
            is_pooled: kernel.storage_blocks() > self.gl.capabilities.storage_blocks,
            programs: kernel.tasks.iter().map(|_| [None, None]).collect(),
            variants: Variants::default(),
        });
        Ok(())
    }

    /// Gives the state buffer so many bytes, and keeps what fits of its contents.
    fn resize_state(&mut self, bytes: usize) -> Result<(), Error> {
        let kept = self.state.size().min(bytes);
        self.state = driver::Buffer::new(&self.gl, bytes, Usage::Shader, &mut |new| {
            new.copy(0, &self.state, 0..kept)?;
            match kept < bytes {
                true => self.uploader.zero_from(new, kept),
                false => Ok(()),
            }
        })?;
        Ok(())
    }

    #[inline]
    fn dispatch_once(
        &mut self,
        kernel: &'static KernelTable,
        shader: ShaderId,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let task = kernel.shader(shader);
        if self.storage.splits(task) {
            return self.dispatch_split(kernel, shader, arguments, args, size);
        }
        let record =
            record_for(task, &mut self.may_have_panicked, &self.state).unwrap_or(&self.no_panic);
        let program = loaded(&mut self.kernels, kernel).program(&self.gl, shader)?;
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
    fn slot(&mut self, shader: ShaderId) -> &mut Option<Program> {
        &mut self.programs[shader.task][usize::from(shader.is_resumable)]
    }

    #[inline]
    fn program(&mut self, gl: &Gl, shader: ShaderId) -> Result<&mut Program, Error> {
        let kernel = self.kernel;
        Ok(match self.slot(shader) {
            Some(program) => program,
            unlinked => {
                unlinked.insert(link(gl, kernel, shader, kernel.shader(shader).table.glsl)?)
            }
        })
    }
}
