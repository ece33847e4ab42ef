//! The tally of a compute back end: each group counts itself out.
//!
//! It is an atomic counter, which every compute shader may have besides its storage blocks. Only the device knows the groups of
//! an indirect dispatch, so a receipt goes ahead of it and notes their number beside the counter.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use super::Proof;
use crate::backend::gl::context::Shaders;
use crate::backend::gl::driver::{
    Buffer, Gl, Groups, Origin, Program, Recipe, Staging, UNIFORM_BLOCK_BYTES, Usage,
};
use crate::{Access, Error};

pub(super) const EPILOGUE: &str = "
layout(binding = 0, offset = 0) uniform atomic_uint rs_ended;

void main() {
    rs_main();
    barrier();
    if (gl_LocalInvocationIndex == 0u) atomicCounterIncrement(rs_ended);
}
";

/// `args` says whether an indirect dispatch follows, and at which word its counts lie.
const RECEIPT: &str = "\
layout(local_size_x = 1) in;
uniform uvec4 args[1];
layout(std430, binding = 0) buffer Tally { uint tally[]; };
layout(std430, binding = 1) readonly buffer Counts { uint counts[]; };

void main() {
    uint at = args[0].y;
    if (args[0].x != 0u) atomicAdd(tally[1], counts[at] * counts[at + 1u] * counts[at + 2u]);
}
";

pub(crate) struct GroupTally {
    words: Buffer,
    receipt: RefCell<Option<Program>>,
}

impl GroupTally {
    /// What it adds to a download.
    pub(in super::super) const BYTES: usize = 8;

    /// Has the context's work prove itself for as long as the result lives, if the driver makes that necessary.
    pub(crate) fn start(gl: &Rc<Gl>) -> Result<Option<Rc<Self>>, Error> {
        if !gl.capabilities.quirks.kills_silently {
            return Ok(None);
        }
        let first = Proof::first_tally();
        let words = Buffer::new(gl, UNIFORM_BLOCK_BYTES, Usage::Shader, &mut |words| {
            words.write(0, bytemuck::bytes_of(&[first, 0]))
        })?;
        let tally = Rc::new(Self {
            words,
            receipt: RefCell::default(),
        });
        gl.proof.groups.get_or_init(|| Rc::downgrade(&tally));
        gl.proof.expect(first);
        Ok(Some(tally))
    }

    #[cold]
    pub(in super::super) fn before_dispatch(&self, groups: Groups<'_>) -> Result<(), Error> {
        if let Groups::Indirect(counts, offset) = groups {
            self.send_receipt(Some((counts, offset)))?;
        }
        let gl = &self.words.gl;
        gl.bind_counter(gl.current()?, self.words.name);
        Ok(())
    }

    #[cold]
    pub(in super::super) fn after_dispatch(&self, groups: Groups<'_>) {
        let gl = &self.words.gl;
        // Dispatches only add to it, and so need no barrier for that. A copy of it does.
        gl.hazards
            .note_dispatch([(&self.words.history, Access::ReadWrite)].into_iter());
        // An indirect dispatch may have no groups, and then vouches for nothing. Its receipt has.
        if let Groups::Direct([x, y]) = groups {
            gl.proof
                .expect(gl.proof.expected.get().wrapping_add(x.wrapping_mul(y)));
        }
    }

    /// `indirect` says where the counts lie of a dispatch that is about to follow.
    pub(super) fn send_receipt(&self, indirect: Option<(&Buffer, usize)>) -> Result<(), Error> {
        let (counts, offset) = indirect.unwrap_or((&self.words, 0));
        let args = [indirect.is_some().into(), (offset / 4) as u32, 0, 0];
        let buffers = [(&self.words, Access::ReadWrite), (counts, Access::Read)];
        self.words.gl.dispatch_list(
            &mut *self.program()?,
            &buffers,
            &self.words,
            &args,
            Groups::Direct([1, 1]),
        )
    }

    /// Has the device copy the tally to the end of a download, and returns what it should be. The receipt before it makes
    /// that a new number, so no earlier copy passes for this one.
    pub(in super::super) fn copy_to(&self, download: &Buffer, offset: usize) -> Result<u32, Error> {
        let proof = &self.words.gl.proof;
        self.send_receipt(None)?;
        let expected = proof.expected.get();
        download.copy(offset, &self.words, 0..Self::BYTES)?;
        proof.is_receipt_due.set(false);
        Ok(expected)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let mut staging = Staging::new(&self.words.gl, 0, Usage::Download)?;
        staging.fill([].into_iter())?;
        staging.read(0, |_| ())
    }

    pub(super) fn program(&self) -> Result<RefMut<'_, Program>, Error> {
        let gl = &self.words.gl;
        let mut program = self.receipt.borrow_mut();
        if program.is_none() {
            let version = gl.capabilities.api.version_line(Shaders::Compute);
            let origin = Origin::Shared("Receipt".into(), None);
            *program = gl
                .link_programs(&[Recipe::compute([version, RECEIPT].concat(), origin)])?
                .pop();
        }
        Ok(RefMut::map(program, |program| {
            program.as_mut().expect("it has been linked")
        }))
    }
}
