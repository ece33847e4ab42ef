//! The programs of this back end: a task's text as this device takes it, linked at first use or ahead of it.

use super::{Compute, loaded, slices};
use crate::backend::gl::context::Api;
use crate::backend::gl::driver::{
    Buffer, Capabilities, Gl, Groups, Origin, Program, Recipe, Usage,
};
use crate::tables::KernelTable;
use crate::{Access, Error};

impl Compute {
    /// Links what these loaded kernels lack, but for the variants that split buffers need.
    pub(crate) fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        self.gl.warm_tally()?;
        let quirks = &self.gl.capabilities.quirks;
        let mut tasks = Vec::from_iter(
            kernels
                .iter()
                .flat_map(|&kernel| kernel.shaders_for(quirks).map(move |index| (kernel, index))),
        );
        tasks
            .retain(|&(kernel, index)| loaded(&mut self.kernels, kernel).programs[index].is_none());
        let recipe = |&(kernel, index): &(&'static KernelTable, usize)| {
            recipe(
                &self.gl.capabilities,
                kernel,
                index,
                kernel.shader(index).table.glsl,
            )
        };
        let mut programs = self
            .gl
            .link_programs(&Vec::from_iter(tasks.iter().map(recipe)))?;
        self.dispatch_nothing(&mut programs)?;
        for ((kernel, index), program) in tasks.into_iter().zip(programs) {
            loaded(&mut self.kernels, kernel).programs[index] = Some(program);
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

    pub(crate) fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        self.kernels
            .iter()
            .flatten()
            .map(|loaded| loaded.kernel)
            .collect()
    }
}

#[cold]
pub(super) fn link(
    gl: &Gl,
    kernel: &'static KernelTable,
    index: usize,
    glsl: &str,
) -> Result<Program, Error> {
    Ok(gl
        .link_programs(&[recipe(&gl.capabilities, kernel, index, glsl)])?
        .remove(0))
}

fn recipe(
    capabilities: &Capabilities,
    kernel: &'static KernelTable,
    index: usize,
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
    let task = kernel.shader(index);
    let is_resumable = index >= kernel.tasks.len();
    let sliced = (is_resumable || quirks.slices_tasks()).then(|| slices::shader(glsl));
    let source = [
        version_line(api),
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
        sliced.as_deref().unwrap_or(glsl),
    ];
    Recipe::compute(source.concat(), Origin::Task(kernel, task))
}

pub(crate) fn version_line(api: Api) -> &'static str {
    match api {
        Api::Desktop => "#version 430 core\n",
        Api::Embedded => "#version 310 es\n",
    }
}
