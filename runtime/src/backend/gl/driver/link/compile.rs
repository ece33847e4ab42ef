//! The only calls of the driver's GLSL compiler.

use glow::HasContext;

use super::{LINKING, Recipe};
use crate::Error;
use crate::backend::gl::driver::Gl;

impl Gl {
    /// Compiles and links all these programs side by side, if the driver can.
    ///
    /// With `KHR_parallel_shader_compile` or its ARB twin, a context starts with all the threads that the driver has. Do
    /// not ask for them: NVIDIA's 580 then crashes if several threads have devices, and compiles no faster.
    pub(super) fn compile(
        &self,
        gl: &glow::Context,
        programs: &[(glow::Program, &Recipe)],
    ) -> Result<(), Error> {
        let mut shaders = Vec::new();
        // SAFETY: whoever has the functions has made the context current, and no name is used after it is deleted.
        unsafe {
            // Asking how one has fared waits for it, so all are started first.
            let outcome = self.start(gl, programs, &mut shaders).and_then(|()| {
                let failed = programs
                    .iter()
                    .find(|(program, _)| !gl.get_program_link_status(*program));
                // A driver that is out of memory, or has lost the context, fails shaders that are not at fault.
                self.check(LINKING)?;
                failed.map_or(Ok(()), |(program, recipe)| {
                    Err(recipe.origin.rejected(&log(gl, *program, &shaders)))
                })
            });
            for (program, shader) in shaders {
                gl.detach_shader(program, shader);
                gl.delete_shader(shader);
            }
            outcome
        }
    }

    /// Each shader is in `shaders` from the moment that it has a name.
    fn start(
        &self,
        gl: &glow::Context,
        programs: &[(glow::Program, &Recipe)],
        shaders: &mut Vec<(glow::Program, glow::Shader)>,
    ) -> Result<(), Error> {
        // SAFETY: whoever has the functions has made the context current. With a binary format it has the hint.
        unsafe {
            for &(program, recipe) in programs {
                for (stage, source) in &recipe.stages {
                    let shader = gl
                        .create_shader(*stage)
                        .map_err(|_| self.failure(LINKING))?;
                    shaders.push((program, shader));
                    gl.attach_shader(program, shader);
                    gl.shader_source(shader, source);
                    gl.compile_shader(shader);
                }
            }
            for &(program, _) in programs {
                if self.has_binary_format() {
                    gl.program_binary_retrievable_hint(program, true);
                }
                gl.link_program(program);
            }
        }
        Ok(())
    }
}

/// What the driver says of the first shader of `program` that did not compile, or else of the link.
fn log(
    gl: &glow::Context,
    program: glow::Program,
    shaders: &[(glow::Program, glow::Shader)],
) -> String {
    let mut own = shaders
        .iter()
        .filter(|(owner, _)| *owner == program)
        .map(|(_, shader)| *shader);
    // SAFETY: whoever has the functions has made the context current.
    unsafe {
        match own.find(|&shader| !gl.get_shader_compile_status(shader)) {
            Some(shader) => gl.get_shader_info_log(shader),
            None => gl.get_program_info_log(program),
        }
    }
}
