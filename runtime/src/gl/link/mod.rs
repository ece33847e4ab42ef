//! Making programs, and keeping them until the device goes.

use std::cell::RefCell;

use glow::HasContext;

use super::{Gl, Pipeline, Program, Unit};
use crate::Error;

const LINKING: &str = "linking a shader";

/// Every program that has been linked in a context.
#[derive(Default)]
pub(super) struct Programs(RefCell<Vec<glow::Program>>);

impl Gl {
    /// Compiles and links a compute shader. If the driver refuses, `rejected` turns its log into the error.
    pub(crate) fn link(&self, source: &str, rejected: impl FnOnce(String) -> Error) -> Result<Program, Error> {
        self.attempt(0, LINKING, || {
            let name = self.link_stages(&[(glow::COMPUTE_SHADER, source)], rejected)?;
            // SAFETY: the context is current, and the program is linked.
            let args = unsafe { self.current()?.get_uniform_location(name, "args") };
            Ok(Program::new(name, args))
        })
    }

    /// The same, for shaders of any stages.
    fn link_stages(
        &self,
        stages: &[(u32, &str)],
        rejected: impl FnOnce(String) -> Error,
    ) -> Result<glow::Program, Error> {
        let gl = self.current()?;
        // SAFETY: the context is current, and no name is used after it is deleted.
        let linked = unsafe {
            let (name, mut shaders) = (gl.create_program().map_err(Error::driver)?, Vec::new());
            let compiled = stages.iter().try_for_each(|&(stage, source)| {
                let shader = gl.create_shader(stage)?;
                shaders.push(shader);
                gl.attach_shader(name, shader);
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                if gl.get_shader_compile_status(shader) { Ok(()) } else { Err(gl.get_shader_info_log(shader)) }
            });
            let linked = compiled.and_then(|()| {
                gl.link_program(name);
                if gl.get_program_link_status(name) { Ok(name) } else { Err(gl.get_program_info_log(name)) }
            });
            for shader in shaders {
                gl.detach_shader(name, shader);
                gl.delete_shader(shader);
            }
            linked.inspect_err(|_| gl.delete_program(name))
        };
        self.programs.0.borrow_mut().extend(linked.as_ref().ok());
        linked.map_err(rejected)
    }

    /// If the driver refuses, `rejected` turns its log into the error.
    pub(crate) fn link_pipeline(
        &self,
        [vertex, fragment]: [String; 2],
        rejected: impl FnOnce(String) -> Error,
    ) -> Result<Pipeline, Error> {
        let stages = [(glow::VERTEX_SHADER, &*vertex), (glow::FRAGMENT_SHADER, &*fragment)];
        self.attempt(0, LINKING, || self.link_stages(&stages, rejected).and_then(|name| self.connect(name)))
    }

    fn connect(&self, name: glow::Program) -> Result<Pipeline, Error> {
        let gl = self.current()?;
        self.use_program(gl, name);
        // Or the uniforms below would be another program's.
        self.check(LINKING)?;
        let samplers = [
            ("rs_journal", Unit::JOURNAL..Unit::JOURNAL + 1),
            ("rs_panic", Unit::PANIC..Unit::PANIC + 1),
            ("rs_target", Unit::TARGET..Unit::TARGET + 1),
            ("rs_textures", Unit::FIRST..Unit::COUNT),
            ("rs_sums", Unit::SUMS..Unit::SUMS + 2),
        ];
        // SAFETY: the context is current, and the program is linked and in use.
        let uniforms = unsafe {
            for (sampler, units) in samplers {
                for (index, unit) in units.clone().enumerate() {
                    let element = if units.len() > 1 { format!("{sampler}[{index}]") } else { sampler.to_owned() };
                    gl.get_uniform_location(name, &element).inspect(|at| gl.uniform_1_i32(Some(at), unit as i32));
                }
            }
            ["rs_pass", "args", "rs_shapes"].map(|uniform| gl.get_uniform_location(name, uniform))
        };
        Ok(Pipeline { name, uniforms })
    }

    /// For when nothing is left that could use them. The context may outlive the device.
    pub(super) fn delete_programs(&self) {
        self.programs.0.take().into_iter().for_each(|name| self.delete(super::Object::Program(name)));
    }
}
