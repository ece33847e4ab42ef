//! Compiling, binding and dispatching a peer's shader.

use anyhow::{Error, Result, ensure};
use glow::HasContext;

use super::{Buffer, Gl};

const PRELUDE: &str = include_str!("prelude.glsl");

/// The context's bound program, with its buffers and its grid of groups.
pub struct Shader<'a> {
    gl: &'a Gl,
    groups: [u32; 2],
}

impl Gl {
    /// Compiles `source` after the prelude and a `const uint` for each of `constants`, and binds it with `buffers` at 0, 1, ...
    ///
    /// # Safety
    ///
    /// On this grid of groups the shader must stay within the buffers, and no other `Shader` may be alive.
    pub unsafe fn bind(
        &self,
        source: &str,
        constants: &[(&str, usize)],
        buffers: &[&Buffer],
        groups: [usize; 2],
    ) -> Result<Shader<'_>> {
        let constants: String = constants
            .iter()
            .map(|(name, value)| format!("const uint {name} = {value}u;\n"))
            .collect();
        let gl = &self.gl;
        // SAFETY: the context is current, and GL checks the names.
        unsafe {
            let shader = gl.create_shader(glow::COMPUTE_SHADER).map_err(Error::msg)?;
            gl.shader_source(
                shader,
                &format!("#version 430\n{PRELUDE}{constants}#line 1\n{source}"),
            );
            gl.compile_shader(shader);
            ensure!(
                gl.get_shader_compile_status(shader),
                gl.get_shader_info_log(shader)
            );
            let program = gl.create_program().map_err(Error::msg)?;
            gl.attach_shader(program, shader);
            gl.link_program(program);
            ensure!(
                gl.get_program_link_status(program),
                gl.get_program_info_log(program)
            );
            gl.use_program(Some(program));
            for (binding, buffer) in (0..).zip(buffers) {
                gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(buffer.name));
            }
        }
        Ok(Shader {
            gl: self,
            groups: groups.map(|count| count as u32),
        })
    }
}

impl Shader<'_> {
    /// Sets the `float` uniform at location 0.
    pub fn set_argument(&self, value: f32) {
        // SAFETY: the context is current, and GL checks the location and its type.
        unsafe {
            self.gl
                .gl
                .uniform_1_f32(Some(&glow::NativeUniformLocation(0)), value)
        };
    }

    pub fn run(&self) {
        let [columns, rows] = self.groups;
        // SAFETY: the context is current, and the caller of `bind` vouched for the shader's accesses.
        unsafe {
            self.gl.gl.memory_barrier(glow::SHADER_STORAGE_BARRIER_BIT);
            self.gl.gl.dispatch_compute(columns, rows, 1);
        }
    }

    /// The milliseconds that a run takes.
    pub fn time(&self) -> Result<f64> {
        self.gl.time(|| self.run())
    }
}
