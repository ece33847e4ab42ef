//! Dispatching compute shaders.

use glow::HasContext;

use super::hazards::Consumer;
use super::state::Target;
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

impl Program {
    pub(super) fn new(name: glow::Program, args: Option<glow::UniformLocation>) -> Self {
        Self {
            name,
            args,
            last_args: Vec::new(),
        }
    }
}

/// How many work groups a dispatch has.
#[derive(Clone, Copy)]
pub(crate) enum Groups<'a> {
    Direct([u32; 2]),
    /// Three counts lie in this buffer, at this byte offset.
    Indirect(&'a Buffer, usize),
}

impl Gl {
    /// Queues `program`, with `buffers` at binding points 0, 1, ... and the start of `uniform_block` as that. All of them
    /// must come from this context.
    #[inline]
    pub(crate) fn dispatch<'a>(
        &self,
        program: &mut Program,
        buffers: impl Iterator<Item = (&'a Buffer, Access)> + Clone,
        uniform_block: &'a Buffer,
        args: &[u32],
        groups: Groups<'a>,
    ) -> Result<(), Error> {
        let tally = self.group_tally();
        if let Some(tally) = &tally {
            tally.before_dispatch(groups)?;
        }
        let gl = self.current()?;
        self.use_program(gl, program.name)?;
        let counts = match groups {
            Groups::Direct([x, y]) => {
                // GL would skip such a dispatch, and a release build would not hear of it until later.
                let [most_x, most_y, _] = self.capabilities.groups;
                if x > most_x || y > most_y {
                    return Err(Error::driver(format!(
                        "it takes {most_x} by {most_y} work groups, not {x} by {y}"
                    )));
                }
                None
            }
            Groups::Indirect(counts, _) => {
                counts.bind(Target::Indirect)?;
                Some((&counts.history, Access::Read))
            }
        };
        let uses = buffers
            .clone()
            .map(|(buffer, access)| (&buffer.history, access));
        let bits = |consumer, (buffer, access)| self.hazards.barrier_for(consumer, buffer, access);
        let for_counts = counts.map_or(0, |counts| bits(Consumer::Command, counts));
        let uniforms = (&uniform_block.history, Access::Read);
        let for_others = for_counts | bits(Consumer::Uniform, uniforms);
        self.barrier(
            uses.clone()
                .fold(for_others, |all, used| all | bits(Consumer::Shader, used)),
        )?;
        self.hazards
            .note_dispatch(uses.chain(counts).chain([uniforms]));

        // SAFETY: the context is current and GL checks every name. Shaders come from `#[kernel]`, which checks each
        // index against lengths that the launch takes from these very buffers, and bounds the counts that it stores.
        unsafe {
            buffers
                .enumerate()
                .for_each(|(point, (buffer, _))| self.bind_storage(gl, point, buffer.name));
            self.bind_uniform_block(gl, uniform_block.name);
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
        if let Some(tally) = &tally {
            tally.after_dispatch(groups);
        }
        self.note_command()
    }

    /// The same for the rarer kinds of dispatch, which so share one copy of its code.
    #[inline(never)]
    pub(crate) fn dispatch_list(
        &self,
        program: &mut Program,
        buffers: &[(&Buffer, Access)],
        uniform_block: &Buffer,
        args: &[u32],
        groups: Groups<'_>,
    ) -> Result<(), Error> {
        self.dispatch(
            program,
            buffers.iter().copied(),
            uniform_block,
            args,
            groups,
        )
    }
}
