//! Linking programs, and dispatching those of a compute shader.

use glow::HasContext;

use super::hazards::Consumer;
use super::{Buffer, Gl};
use crate::{Access, Error};

/// A linked compute shader. It lasts as long as its context.
pub(crate) struct Program {
    name: glow::Program,
    /// The place of `uniform uvec4 args[N]`, unless the shader makes no use of it.
    args: Option<glow::UniformLocation>,
    /// What `args` was last set to. A program keeps its uniforms.
    last_args: Vec<u32>,
}

/// How many work groups a dispatch has.
#[derive(Clone, Copy)]
pub(crate) enum Groups<'a> {
    Direct([u32; 2]),
    /// Three counts lie in this buffer, at this byte offset.
    Indirect(&'a Buffer, usize),
}

impl Gl {
    /// Compiles and links a compute shader. If the driver refuses, `rejected` turns its log into the error.
    pub(crate) fn link(&self, source: &str, rejected: impl FnOnce(String) -> Error) -> Result<Program, Error> {
        let name = self.link_stages(&[(glow::COMPUTE_SHADER, source)], rejected)?;
        // SAFETY: the context is current, and the program is linked.
        let args = unsafe { self.current()?.get_uniform_location(name, "args") };
        Ok(Program { name, args, last_args: Vec::new() })
    }

    /// The same, for shaders of any stages.
    pub(super) fn link_stages(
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
        self.debug_check("linking a shader")?;
        linked.map_err(rejected)
    }

    #[inline]
    pub(super) fn use_program(&self, gl: &glow::Context, name: glow::Program) {
        if self.bound_program.replace(Some(name)) != Some(name) {
            // SAFETY: whoever has the functions has made the context current.
            unsafe { gl.use_program(Some(name)) };
        }
    }

    /// Queues `program`, with `buffers` at binding points 0, 1, ... All of them must come from this context.
    #[inline]
    pub(crate) fn dispatch<'a>(
        &self,
        program: &mut Program,
        buffers: impl Iterator<Item = (&'a Buffer, Access)> + Clone,
        args: &[u32],
        groups: Groups<'a>,
    ) -> Result<(), Error> {
        let counts = match groups {
            Groups::Direct([x, y]) => {
                // GL would skip such a dispatch, and a release build would not hear of it until later.
                let [most_x, most_y, _] = self.capabilities.groups;
                if x > most_x || y > most_y {
                    return Err(Error::driver(format!("it takes {most_x} by {most_y} work groups, not {x} by {y}")));
                }
                None
            }
            Groups::Indirect(counts, _) => {
                counts.bind(glow::DISPATCH_INDIRECT_BUFFER, &self.bound_indirect)?;
                Some((&counts.history, Access::Read))
            }
        };
        let uses = buffers.clone().map(|(buffer, access)| (&buffer.history, access));
        let bits = |consumer, (buffer, access)| self.hazards.barrier_for(consumer, buffer, access);
        let for_counts = counts.map_or(0, |counts| bits(Consumer::Command, counts));
        self.barrier(uses.clone().fold(for_counts, |all, used| all | bits(Consumer::Shader, used)))?;
        self.hazards.note_dispatch(uses.chain(counts));

        let gl = self.current()?;
        // SAFETY: the context is current and GL checks every name. Shaders come from `#[kernel]`, which checks each
        // index against lengths that the launch takes from these very buffers, and bounds the counts that it stores.
        unsafe {
            self.use_program(gl, program.name);
            for (point, (buffer, _)) in buffers.enumerate() {
                if self.bound_storage[point].replace(Some(buffer.name)) != Some(buffer.name) {
                    gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, point as u32, Some(buffer.name));
                }
            }
            if !args.is_empty() && args != program.last_args {
                gl.uniform_4_u32_slice(program.args.as_ref(), args);
                args.clone_into(&mut program.last_args);
            }
            match groups {
                Groups::Direct([x, y]) => gl.dispatch_compute(x, y, 1),
                Groups::Indirect(counts, offset) => {
                    gl.dispatch_compute_indirect(counts.locate(offset, size_of::<[u32; 3]>()));
                }
            }
        }
        self.debug_check("dispatching a task")
    }
}
