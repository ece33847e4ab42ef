//! The two kinds of program, and their uniforms. A binary holds no uniform's value, so all are set here or later.

use glow::HasContext;

use super::{LINKING, Recipe};
use crate::Error;
use crate::backend::gl::driver::{Gl, Pipeline, Program, Unit};

impl Gl {
    /// Links compute shaders: all of them, or none.
    pub(crate) fn link_programs(&self, recipes: &[Recipe]) -> Result<Vec<Program>, Error> {
        let mut programs = Vec::new();
        self.link(recipes, &mut |gl, name| {
            // SAFETY: the context is current, and the program is linked.
            let args = unsafe { gl.get_uniform_location(name, "args") };
            programs.push(Program::new(name, args));
            Ok(())
        })?;
        Ok(programs)
    }

    /// Links pairs of a vertex and a fragment shader: all of them, or none.
    pub(crate) fn link_pipelines(&self, recipes: &[Recipe]) -> Result<Vec<Pipeline>, Error> {
        let samplers = [
            (
                "rs_store_buffer",
                Unit::STORE_BUFFER..Unit::STORE_BUFFER + 1,
            ),
            ("rs_panic", Unit::PANIC..Unit::PANIC + 1),
            ("rs_target", Unit::TARGET..Unit::TARGET + 1),
            ("rs_textures", Unit::FIRST..Unit::COUNT),
            ("rs_stamps", Unit::STAMPS..Unit::STAMPS + 1),
            ("rs_sums", Unit::SUMS..Unit::SUMS + 2),
        ];
        let mut pipelines = Vec::new();
        self.link(recipes, &mut |gl, name| {
            self.use_program(gl, name)?;
            // Or the uniforms below would be another program's.
            self.check(LINKING)?;
            // SAFETY: the context is current, and the program is linked and in use.
            let uniforms = unsafe {
                for (sampler, units) in samplers.clone() {
                    for (index, unit) in units.clone().enumerate() {
                        let element = if units.len() > 1 {
                            format!("{sampler}[{index}]")
                        } else {
                            sampler.to_owned()
                        };
                        gl.get_uniform_location(name, &element)
                            .inspect(|at| gl.uniform_1_i32(Some(at), unit as i32));
                    }
                }
                ["rs_pass", "args", "rs_shapes"]
                    .map(|uniform| gl.get_uniform_location(name, uniform))
            };
            pipelines.push(Pipeline { name, uniforms });
            Ok(())
        })?;
        Ok(pipelines)
    }
}
