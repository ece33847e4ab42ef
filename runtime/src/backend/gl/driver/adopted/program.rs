//! Making sure that the shader program which the context has in use can be put back.
//!
//! One that has been deleted lives only until nothing uses it (OpenGL 4.6, 5.1.3 and 7.3). One whose last link has
//! failed goes on running its old code, but `glUseProgram` refuses it.

use std::cell::Cell;

use glow::{HasContext, NativeProgram};

use super::Adopted;
use crate::Error;
use crate::backend::gl::context::current_function;
use crate::backend::gl::driver::Gl;

const KEEPING: &str = "keeping the context's program";

/// Keeps a deleted program alive, as the active program of a pipeline object that is never bound.
pub(super) struct Holder {
    create: unsafe extern "system" fn(i32, *mut u32),
    activate: unsafe extern "system" fn(u32, u32),
    delete: unsafe extern "system" fn(i32, *const u32),
    /// Zero while it holds nothing.
    pipeline: Cell<u32>,
}

impl Holder {
    /// For the current context, if that has pipeline objects.
    pub(super) fn new(gl: &glow::Context) -> Option<Self> {
        let version = gl.version();
        let first = if version.is_embedded { (3, 1) } else { (4, 1) };
        if (version.major, version.minor) < first
            && !gl
                .supported_extensions()
                .contains("GL_ARB_separate_shader_objects")
        {
            return None;
        }
        // SAFETY: the types are those of the specification.
        unsafe {
            Some(Self {
                create: current_function(c"glGenProgramPipelines")?,
                activate: current_function(c"glActiveShaderProgram")?,
                delete: current_function(c"glDeleteProgramPipelines")?,
                pipeline: Cell::new(0),
            })
        }
    }

    /// # Safety
    ///
    /// The context must be current.
    unsafe fn hold(&self, program: NativeProgram) {
        // SAFETY: the caller vouches for the context, and there is room for one name.
        unsafe {
            if self.pipeline.get() == 0 {
                (self.create)(1, self.pipeline.as_ptr());
            }
            (self.activate)(self.pipeline.get(), program.0.get());
        }
    }

    /// # Safety
    ///
    /// The context must be current.
    pub(super) unsafe fn let_go(&self) {
        if let pipeline @ 1.. = self.pipeline.take() {
            // SAFETY: the caller vouches for the context, and the name is this value's own.
            unsafe { (self.delete)(1, &pipeline) };
        }
    }
}

impl Adopted {
    /// Keeps `program` alive, or says why it could not be put back.
    pub(super) fn secure(
        &self,
        context: &Gl,
        gl: &glow::Context,
        program: NativeProgram,
    ) -> Result<(), Error> {
        // SAFETY: whoever has the functions has made the context current.
        let is = |status| unsafe { gl.get_program_parameter_i32(program, status) } != 0;
        let flaw = if !is(glow::LINK_STATUS) {
            "its last link failed"
        } else if !is(glow::DELETE_STATUS) {
            return Ok(());
        } else if let Some(holder) = &self.holder {
            // SAFETY: likewise.
            unsafe { holder.hold(program) };
            return context.check(KEEPING);
        } else {
            "it has been deleted"
        };
        // A lost context answers every question with zero.
        context.check(KEEPING)?;
        Err(Error::sharing(format!(
            "the context's program {} could not be put back after a kernel, as {flaw}; call glUseProgram(0) first",
            program.0
        )))
    }
}
