//! The compute back end, for `Gl43` and `Es31`: each task is a compute shader, and each buffer a storage block.

mod readback;

use std::rc::Rc;

use crate::context::Api;
use crate::gl::{self, Capabilities, Gl, Groups, Program, Usage};
use crate::tables::PANIC_WORDS;
use crate::{Error, Kernel};

const WORD: usize = size_of::<u32>();
/// The size of the panic record, with which the state buffer starts.
const RECORD_BYTES: usize = PANIC_WORDS as usize * WORD;

/// A context, and what kernels keep in it.
pub(crate) struct Compute {
    gl: Rc<Gl>,
    /// The kernels that have been launched here, by their ids.
    kernels: Vec<Option<Loaded>>,
    /// Holds the panic record, and the values that pass from one task to the next.
    state: gl::Buffer,
    /// Whether a task that could set the panic record was dispatched since the record was last read.
    may_have_panicked: bool,
    staging: Option<gl::Buffer>,
    /// The host's copy of the start of `state`, kept for its allocation.
    state_copy: Vec<u32>,
}

struct Loaded {
    kernel: &'static Kernel,
    /// Each task's program, once the task has been dispatched.
    programs: Box<[Option<Program>]>,
}

/// [`Groups`], as a kernel sees them.
#[derive(Clone, Copy)]
pub(crate) enum Size {
    Groups([u32; 2]),
    /// Three counts lie at this word of the state buffer.
    AtStateWord(u32),
}

impl Compute {
    pub(crate) fn new(gl: Gl) -> Result<Self, Error> {
        let gl = Rc::new(gl);
        let state = gl::Buffer::new(&gl, RECORD_BYTES, Usage::Shader, |state| state.zero_from(0))?;
        Ok(Self { gl, kernels: Vec::new(), state, may_have_panicked: false, staging: None, state_copy: Vec::new() })
    }

    pub(crate) fn gl(&self) -> &Rc<Gl> {
        &self.gl
    }

    /// Gets ready to dispatch the tasks of `kernel`, or says why this device cannot.
    #[inline]
    pub(crate) fn load(&mut self, kernel: &'static Kernel) -> Result<(), Error> {
        match self.kernels.get(kernel.id() as usize) {
            Some(Some(_)) => Ok(()),
            _ => self.load_new(kernel),
        }
    }

    #[cold]
    fn load_new(&mut self, kernel: &'static Kernel) -> Result<(), Error> {
        let available = self.gl.capabilities.storage_blocks;
        if let Some(task) = kernel.tasks().iter().find(|task| task.storage_blocks() > available) {
            let (file, line, needed) = (task.file().to_owned(), task.table.source.line, task.storage_blocks());
            return Err(Error::TooManyBlocks { kernel: kernel.name(), file, line, needed, available });
        }

        if let Some(task) = kernel.tasks().iter().find(|task| task.table.needs_f64 && !self.gl.capabilities.f64) {
            let (file, line) = (task.file().to_owned(), task.table.source.line);
            return Err(Error::MissingFeature { kernel: kernel.name(), file, line, feature: "f64" });
        }

        let state_bytes = (kernel.table.state_words as usize).saturating_mul(WORD);
        if state_bytes > self.state.size() {
            self.state = gl::Buffer::new(&self.gl, state_bytes, Usage::Shader, |grown| {
                grown.copy(0, &self.state, 0..RECORD_BYTES)?;
                grown.zero_from(RECORD_BYTES)
            })?;
        }

        let id = kernel.id() as usize;
        self.kernels.resize_with(self.kernels.len().max(id + 1), || None);
        self.kernels[id] = Some(Loaded { kernel, programs: kernel.tasks().iter().map(|_| None).collect() });
        Ok(())
    }

    /// Queues task `index` of a loaded kernel, with one of `buffers` for each of its bindings.
    #[inline]
    pub(crate) fn dispatch<'a>(
        &'a mut self,
        kernel: &Kernel,
        index: usize,
        buffers: impl Iterator<Item = &'a gl::Buffer>,
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let loaded = self.kernels[kernel.id() as usize].as_mut().expect("a launch loads its kernel first");
        let program = match &mut loaded.programs[index] {
            Some(program) => program,
            unlinked => unlinked.insert(link(&self.gl, kernel, index)?),
        };
        let groups = match size {
            Size::Groups(groups) => Groups::Direct(groups),
            Size::AtStateWord(word) => Groups::Indirect(&self.state, word as usize * WORD),
        };
        let uses_state = kernel.tasks()[index].table.uses_state;
        self.may_have_panicked |= uses_state;
        self.gl.dispatch(program, buffers.chain(uses_state.then_some(&self.state)), args, groups)
    }
}

#[cold]
fn link(gl: &Gl, kernel: &Kernel, index: usize) -> Result<Program, Error> {
    let task = &kernel.tasks()[index].table;
    let Capabilities { api, float_atomics, loop_limit, .. } = gl.capabilities;
    let source = [
        version_line(api),
        if float_atomics { "#define FLOAT_ATOMICS\n" } else { "" },
        if loop_limit.is_some() { "#define LOOP_LIMIT\n" } else { "" },
        task.glsl,
    ];
    gl.link(&source.concat(), |log| Error::ShaderRejected {
        kernel: kernel.name(),
        file: task.source.file.to_owned(),
        line: task.source.line,
        log: log.trim_end().to_owned(),
    })
}

pub(crate) fn version_line(api: Api) -> &'static str {
    match api {
        Api::Desktop => "#version 430 core\n",
        Api::Embedded => "#version 310 es\n",
    }
}
