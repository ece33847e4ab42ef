//! The only layer that calls OpenGL. It keeps the context current, places barriers and skips redundant calls.

#[cfg(not(target_family = "wasm"))]
mod adopted;
mod buffer;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod canvas;
mod capabilities;
mod clock;
mod driver_lock;
mod faults;
#[cfg(not(target_family = "wasm"))]
mod foreign;
mod guard;
mod hazards;
mod layers;
mod link;
mod pass;
mod pipeline;
mod pixels;
mod program;
mod proof;
mod queue;
mod quirks;
mod resets;
mod shared_memory;
mod staging;
mod state;
#[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
pub(crate) mod tests;
mod texture;
mod watchdog;

use std::borrow::Borrow;
use std::cell::{Cell, RefCell};

use glow::HasContext;

pub(crate) use self::buffer::{Buffer, Usage};
pub(crate) use self::capabilities::Capabilities;
pub(crate) use self::clock::Clock;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::foreign::Image;
use self::guard::Object;
pub(crate) use self::link::{Origin, Recipe};
pub(crate) use self::pass::{Blend, Pass, Unit};
pub(crate) use self::pipeline::Pipeline;
pub(crate) use self::pixels::Pixels;
pub(crate) use self::program::{Groups, Program};
pub(crate) use self::proof::{GroupTally, PassTally};
pub(crate) use self::quirks::Quirks;
pub(crate) use self::staging::Staging;
pub(crate) use self::state::UNIFORM_BLOCK_BYTES;
pub(crate) use self::texture::{Format, Shape, TEXEL, Texture};
pub(crate) use self::watchdog::{LEAST_SERIAL_BUDGET, Watchdog, pieces};
use crate::Error;
use crate::backend::engine::Renderers;
use crate::backend::gl::context::{self, Api, Context, Shaders};

/// One context, and what is known of it.
pub(crate) struct Gl {
    pub(crate) capabilities: Capabilities,
    functions: Box<dyn Borrow<glow::Context>>,
    owner: Owner,
    is_guarded: Cell<bool>,
    /// What keeps a context of our own current under a guard.
    entered: Cell<Option<context::Entered>>,
    driver_lock: Cell<Option<driver_lock::DriverLock>>,
    /// Whether a page has the context for calls of its own.
    is_lent: Cell<bool>,
    state: state::State,
    hazards: hazards::Hazards,
    faults: faults::Faults,
    queue: queue::Queue,
    proof: proof::Proof,
    shared_memory: shared_memory::SharedMemory,
    linker: link::Linker,
    /// What was dropped while the context could not be reached.
    doomed: RefCell<Vec<Object>>,
    /// The barrier bits that have been issued since a test last took them.
    #[cfg(test)]
    pub(crate) barriers_issued: Cell<u32>,
    /// How often the host has waited for a copy.
    #[cfg(test)]
    pub(crate) waits: Cell<u32>,
}

/// Whose context it is.
enum Owner {
    Own(Context),
    #[cfg(not(target_family = "wasm"))]
    Adopted(Box<dyn adopted::Keeper>),
}

impl Gl {
    /// Opens a context that can run such shaders, or says why there is none.
    pub(crate) fn open(api: Api, shaders: Shaders, renderers: Renderers) -> Result<Self, String> {
        context::find(api, shaders, renderers, |context, functions| {
            // SAFETY: `find` hands over a current context with its own functions.
            let gl = unsafe { Self::new(Owner::Own(context), Box::new(functions), api, shaders) }?;
            // Mesa falls back to software on display hardware for which it has no 3D driver.
            if renderers == Renderers::Hardware && gl.capabilities.is_software {
                return Err(format!(
                    "it renders in software, with {}",
                    gl.capabilities.renderer
                ));
            }
            Ok(gl)
        })
    }

    /// # Safety
    ///
    /// The context must be current, and `functions` its own.
    unsafe fn new(
        owner: Owner,
        functions: Box<dyn Borrow<glow::Context>>,
        api: Api,
        shaders: Shaders,
    ) -> Result<Self, String> {
        // SAFETY: the caller vouches for it.
        let (capabilities, linker) = unsafe {
            faults::ask((*functions).borrow(), |gl| {
                Ok((
                    Capabilities::read(gl, api, shaders)?,
                    link::Linker::new(gl, api),
                ))
            })
        }?;
        Ok(Self {
            state: state::State::new(capabilities.storage_blocks),
            capabilities,
            functions,
            owner,
            is_guarded: Cell::new(false),
            entered: Cell::new(None),
            driver_lock: Cell::new(None),
            is_lent: Cell::new(false),
            hazards: hazards::Hazards::default(),
            faults: faults::Faults::default(),
            queue: queue::Queue::default(),
            proof: proof::Proof::default(),
            shared_memory: shared_memory::SharedMemory::default(),
            linker,
            doomed: RefCell::default(),
            #[cfg(test)]
            barriers_issued: Cell::new(0),
            #[cfg(test)]
            waits: Cell::new(0),
        })
    }

    #[inline]
    fn functions(&self) -> &glow::Context {
        (*self.functions).borrow()
    }

    /// Orders earlier dispatches, their reads as well as their writes, before the kinds of consumer that `bits` name.
    #[inline]
    fn barrier(&self, bits: u32) -> Result<(), Error> {
        if bits != 0 {
            let gl = self.current()?;
            // SAFETY: the context is current.
            unsafe { gl.memory_barrier(bits) };
            self.hazards.note_barrier(bits);
            #[cfg(test)]
            self.barriers_issued.update(|issued| issued | bits);
        }
        Ok(())
    }
}

/// The context may outlive the device.
impl Drop for Gl {
    fn drop(&mut self) {
        let _guard = self.guard();
        self.delete_programs();
        self.queue
            .fences
            .take()
            .into_iter()
            .chain(self.shared_memory.fence.take())
            .for_each(|fence| self.delete(Object::Fence(fence)));
        self.state
            .vertex_array
            .take()
            .into_iter()
            .for_each(|array| self.delete(Object::VertexArray(array)));
    }
}
