//! The only layer that calls OpenGL. It keeps the context current, places barriers and skips redundant calls.

mod buffer;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod canvas;
mod capabilities;
mod clock;
mod hazards;
mod link;
mod pass;
mod pipeline;
mod pixels;
mod program;
mod staging;
mod texture;

use std::cell::Cell;

use glow::HasContext;

pub(crate) use self::buffer::{Buffer, Usage};
pub(crate) use self::capabilities::Capabilities;
pub(crate) use self::clock::Clock;
use self::hazards::Hazards;
pub(crate) use self::pass::{Blend, Pass, Unit};
pub(crate) use self::pipeline::Pipeline;
pub(crate) use self::pixels::Pixels;
pub(crate) use self::program::{Groups, Program};
pub(crate) use self::staging::Staging;
pub(crate) use self::texture::{Format, Shape, TEXEL, Texture};
use crate::Error;
use crate::context::{self, Api, Context, Renderers, Shaders};

/// One context, and what is known of its state.
pub(crate) struct Gl {
    pub(crate) capabilities: Capabilities,
    functions: glow::Context,
    context: Context,
    hazards: Hazards,
    /// The barrier bits that have been issued since a test last took them.
    #[cfg(test)]
    pub(crate) barriers_issued: Cell<u32>,
    /// How often the host has waited for a copy.
    #[cfg(test)]
    pub(crate) waits: Cell<u32>,
    bound_program: Cell<Option<glow::Program>>,
    bound_indirect: Cell<Option<glow::Buffer>>,
    bound_for_reading: Cell<Option<glow::Buffer>>,
    bound_for_writing: Cell<Option<glow::Buffer>>,
    bound_storage: Box<[Cell<Option<glow::Buffer>>]>,
    drawing: pipeline::State,
    programs: link::Programs,
}

impl Drop for Gl {
    fn drop(&mut self) {
        self.delete_programs();
    }
}

impl Gl {
    /// Opens a context that can run such shaders, or says why there is none.
    pub(crate) fn open(api: Api, shaders: Shaders, renderers: Renderers) -> Result<Self, String> {
        context::find(api, shaders, renderers, |context, functions| {
            // SAFETY: `find` hands over a current context with its own functions.
            let gl = unsafe { Self::new(context, functions, api, shaders) }?;
            // Mesa falls back to software on display hardware for which it has no 3D driver.
            if renderers == Renderers::Hardware && gl.capabilities.is_software {
                return Err(format!("it renders in software, with {}", gl.capabilities.renderer));
            }
            Ok(gl)
        })
    }

    /// # Safety
    ///
    /// `context` must be current, and `functions` its own.
    unsafe fn new(context: Context, functions: glow::Context, api: Api, shaders: Shaders) -> Result<Self, String> {
        // SAFETY: the caller vouches for it.
        let capabilities = unsafe { Capabilities::read(&functions, api, shaders) }?;
        Ok(Self {
            functions,
            context,
            hazards: Hazards::default(),
            #[cfg(test)]
            barriers_issued: Cell::new(0),
            #[cfg(test)]
            waits: Cell::new(0),
            bound_program: Cell::new(None),
            bound_indirect: Cell::new(None),
            bound_for_reading: Cell::new(None),
            bound_for_writing: Cell::new(None),
            bound_storage: vec![Cell::new(None); capabilities.storage_blocks as usize].into(),
            drawing: pipeline::State::default(),
            programs: link::Programs::default(),
            capabilities,
        })
    }

    /// Waits for all queued work.
    pub(crate) fn finish(&self) -> Result<(), Error> {
        let gl = self.current()?;
        // SAFETY: the context is current.
        unsafe { gl.finish() };
        self.check("waiting for the device")
    }

    /// The way to GL's functions: each operation of this layer starts here.
    #[inline]
    fn current(&self) -> Result<&glow::Context, Error> {
        self.context.make_current()?;
        Ok(&self.functions)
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

    /// Takes one of GL's error flags, if any is set, and clears the rest.
    fn take_error(&self) -> Result<Option<u32>, Error> {
        /// GL has a flag for each kind of error. The bound is for lost contexts that report one without end.
        const MOST_FLAGS: usize = 8;
        let gl = self.current()?;
        // SAFETY: the context is current.
        let flags = (0..MOST_FLAGS).map(|_| unsafe { gl.get_error() });
        Ok(flags.take_while(|&code| code != glow::NO_ERROR).reduce(|first, _| first))
    }

    fn check(&self, doing: &str) -> Result<(), Error> {
        self.take_error()?.map_or(Ok(()), |code| Err(describe(code, doing)))
    }

    /// The same, after a call that asked for so many bytes.
    fn check_allocation(&self, bytes: usize, doing: &str) -> Result<(), Error> {
        match self.take_error()? {
            Some(glow::OUT_OF_MEMORY) => Err(Error::OutOfMemory { bytes }),
            code => code.map_or(Ok(()), |code| Err(describe(code, doing))),
        }
    }

    /// The error for a call that is known to have failed.
    fn failure(&self, doing: &str) -> Error {
        self.check(doing).err().unwrap_or_else(|| Error::driver(format!("an unnamed error while {doing}")))
    }

    /// For calls that only queue work: asking for errors stalls a threaded driver, so release builds leave them to be
    /// found by the next wait.
    #[inline]
    fn debug_check(&self, doing: &str) -> Result<(), Error> {
        if cfg!(debug_assertions) { self.check(doing) } else { Ok(()) }
    }
}

fn describe(code: u32, doing: &str) -> Error {
    const CONTEXT_LOST_WEBGL: u32 = 0x9242;
    let name = match code {
        glow::INVALID_ENUM => "GL_INVALID_ENUM",
        glow::INVALID_VALUE => "GL_INVALID_VALUE",
        glow::INVALID_OPERATION => "GL_INVALID_OPERATION",
        glow::OUT_OF_MEMORY => "GL_OUT_OF_MEMORY",
        glow::CONTEXT_LOST | CONTEXT_LOST_WEBGL => return Error::ContextLost,
        _ => return Error::driver(format!("GL error {code:#06x} while {doing}")),
    };
    Error::driver(format!("{name} while {doing}"))
}
