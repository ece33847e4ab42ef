//! The programs of this back end: a task's text as this device takes it, linked at first use or ahead of it.

use super::{Compute, loaded, pieces};
use crate::backend::gl::context::Shaders;
use crate::backend::gl::driver::{
    Buffer, Capabilities, Gl, Groups, Origin, Program, Recipe, Usage,
};
use crate::tables::{KernelTable, ShaderId};
use crate::{Access, Error};

impl Compute {
    /// Links what these loaded kernels lack, but for the variants that split buffers need.
    pub(super) fn link_missing(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        self.gl.warm_tally()?;
        let capabilities = &self.gl.capabilities;
        let mut missing = Vec::new();
        let mut recipes = Vec::new();
        for &kernel in kernels {
            for shader in kernel.shaders_for(&capabilities.quirks) {
                if loaded(&mut self.kernels, kernel).slot(shader).is_none() {
                    missing.push((kernel, shader));
                    recipes.push(recipe(
                        capabilities,
                        kernel,
                        shader,
                        kernel.shader(shader).table.glsl,
                    ));
                }
            }
        }
        let mut programs = self.gl.link_programs(&recipes)?;
        self.dispatch_nothing(&mut programs)?;
        for ((kernel, shader), program) in missing.into_iter().zip(programs) {
            *loaded(&mut self.kernels, kernel).slot(shader) = Some(program);
        }
        Ok(())
    }

    /// Drivers make machine code at a program's first dispatch: NVIDIA's for a binary, and llvmpipe always. They cannot
    /// see that an indirect one has no groups.
    fn dispatch_nothing(&self, programs: &mut [Program]) -> Result<(), Error> {
        if programs.is_empty() {
            return Ok(());
        }
        let counts = [0; size_of::<[u32; 3]>()];
        let zeros = Buffer::new(&self.gl, counts.len(), Usage::Shader, &mut |zeros| {
            zeros.write(0, &counts)
        })?;
        let blocks = vec![(&zeros, Access::Read); self.blocks.count];
        programs.iter_mut().try_for_each(|program| {
            self.gl.dispatch_list(
                program,
                &blocks,
                &self.no_panic,
                &[],
                Groups::Indirect(&zeros, 0),
            )
        })?;
        self.gl.finish()
    }
}

#[cold]
pub(super) fn link(
    gl: &Gl,
    kernel: &'static KernelTable,
    shader: ShaderId,
    glsl: &str,
) -> Result<Program, Error> {
    Ok(gl
        .link_programs(&[recipe(&gl.capabilities, kernel, shader, glsl)])?
        .remove(0))
}

fn recipe(
    capabilities: &Capabilities,
    kernel: &'static KernelTable,
    shader: ShaderId,
    glsl: &str,
) -> Recipe {
    let Capabilities {
        api,
        float_atomics,
        subgroups,
        quirks,
        storage_blocks,
        ..
    } = *capabilities;
    let task = kernel.shader(shader);
    let in_pieces = (shader.is_resumable || quirks.cuts_tasks()).then(|| pieces::shader(glsl));
    let source = [
        api.version_line(Shaders::Compute),
        if float_atomics {
            "#define FLOAT_ATOMICS\n"
        } else {
            ""
        },
        if subgroups { "#define SUBGROUPS\n" } else { "" },
        &quirks.defines(),
        if quirks.loop_limit.is_some() {
            "#define LOOP_LIMIT\n"
        } else {
            ""
        },
        if task.storage_blocks() > storage_blocks {
            "#define POOLED\n"
        } else {
            ""
        },
        in_pieces.as_deref().unwrap_or(glsl),
    ];
    Recipe::compute(source.concat(), Origin::Task(kernel, task))
}
