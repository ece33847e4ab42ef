//! The fragment back end, for `Gl33` and `Es30`: each task is a fragment shader, and each buffer a texture.
//!
//! It uses nothing that WebGL2 lacks. `docs/fragment.md` explains the passes.

mod coarsening;
mod engine;
mod include;
mod needs;
mod owned;
mod readback;
mod shaders;
mod stores;
mod task;
mod texels;
mod updates;

use std::ops::Range;
use std::rc::Rc;

use self::readback::Download;
use self::shaders::Shader;
pub(crate) use self::shaders::task_source;
use self::texels::Spares;
pub(crate) use self::texels::Texels;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::texels::holding;
use crate::Error;
use crate::backend::engine::{BufferId, Slots};
use crate::backend::gl::driver::{Clock, Format, Gl, PassTally, Pipeline, Shape, TEXEL, Texture};
use crate::tables::drawing::Memory;
use crate::tables::{KernelTable, PANIC_WORDS};

const WORD: usize = size_of::<u32>();
const RECORD_BYTES: usize = PANIC_WORDS as usize * WORD;
/// Addresses count bytes in 32 bits.
const MOST_BYTES: u64 = 1 << 31;

/// A context, and what kernels keep in it.
pub(crate) struct Fragment {
    gl: Rc<Gl>,
    clock: Clock,
    buffers: Slots<Rc<Texels>>,
    downloads: Slots<Download>,
    /// The kernels that have been launched here, by their ids.
    kernels: Vec<Option<&'static KernelTable>>,
    /// In the order of their shaders.
    pipelines: Vec<(Shader, Rc<Pipeline>)>,
    /// The panic record.
    panic: Texture,
    /// Whether a task that could set it was drawn since it was last read.
    may_have_panicked: bool,
    /// The values that pass from one task to the next.
    state: Rc<Texels>,
    /// The one that was drawn last, and another to draw the next from it.
    store_buffers: [Rc<Texture>; 2],
    spares: Spares,
    running: Option<&'static KernelTable>,
    /// One for each buffer of the running kernel.
    bound: Vec<Option<Bound>>,
    _tally: Option<Rc<PassTally>>,
}

/// The elements of a buffer that a call uses.
#[derive(Clone)]
struct Bound {
    texels: Rc<Texels>,
    offset: u32,
    len: u32,
    stride: usize,
    is_scratch: bool,
}

impl Bound {
    fn bytes(&self) -> Range<usize> {
        self.offset as usize * self.stride..(self.offset + self.len) as usize * self.stride
    }
}

impl Fragment {
    pub(crate) fn new(gl: Rc<Gl>) -> Result<Self, Error> {
        let panic = Texture::new(
            &gl,
            Shape::holding(&gl, RECORD_BYTES / TEXEL),
            Format::Words,
        )?;
        panic.clear()?;
        let store_buffer =
            || Texture::new(&gl, Shape::store_buffer(1), Format::StoreBuffer).map(Rc::new);
        let store_buffers = [store_buffer()?, store_buffer()?];
        let state = Texels::new(&gl, 0)?.into();
        Ok(Self {
            clock: Clock::new(&gl),
            _tally: PassTally::start(&gl)?,
            gl,
            buffers: Slots::default(),
            downloads: Slots::default(),
            kernels: Vec::new(),
            pipelines: Vec::new(),
            panic,
            may_have_panicked: false,
            state,
            store_buffers,
            spares: Spares::default(),
            running: None,
            bound: Vec::new(),
        })
    }

    pub(crate) fn gl(&self) -> &Rc<Gl> {
        &self.gl
    }

    pub(crate) fn texels(&self, buffer: BufferId) -> &Rc<Texels> {
        &self.buffers[buffer.0]
    }

    /// The most bytes in one buffer.
    pub(crate) fn buffer_bytes(&self) -> usize {
        let side = u64::from(self.gl.capabilities.texture_side);
        (side * side * TEXEL as u64).min(MOST_BYTES - TEXEL as u64) as usize
    }

    fn release(&mut self, buffer: usize) {
        if let Some(Bound {
            texels,
            is_scratch: true,
            ..
        }) = self.bound[buffer].take()
            && let Some(texels) = Rc::into_inner(texels)
        {
            self.spares.keep(texels.into_texture());
        }
    }

    /// Scratch that a task names need not have been allocated on the path that the host took, and is then empty.
    fn memory(&self, memory: Memory) -> Bound {
        let len = if memory.is_none() {
            self.state.len() as u32
        } else {
            0
        };
        let state = || Bound {
            texels: self.state.clone(),
            offset: 0,
            len,
            stride: TEXEL,
            is_scratch: false,
        };
        memory
            .and_then(|buffer| self.bound[buffer].clone())
            .unwrap_or_else(state)
    }
}
