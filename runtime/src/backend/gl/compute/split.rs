//! Calls in which a buffer reaches over several parts: whether its tasks can bind them, and the programs that do.

use super::accessors::{self, Cut};
use super::storage::Storage;
use super::{Compute, link};
use crate::backend::engine::{Region, Size};
use crate::backend::gl::driver::{Gl, Program};
use crate::tables::{KernelTable, ShaderId};
use crate::{Access, Binding, Error, Task};

/// Scalars of 8 and 16 bits are found by their address in bytes, which has 32 bits.
const NARROW_BYTES: usize = u32::MAX as usize;

/// A kernel's programs for split buffers: one for each shader, and each way in which its buffers have been cut.
#[derive(Default)]
pub(super) struct Variants(Vec<(ShaderId, Box<[Cut]>, Program)>);

impl Variants {
    pub(super) fn program(
        &mut self,
        gl: &Gl,
        kernel: &'static KernelTable,
        shader: ShaderId,
        storage: &Storage,
    ) -> Result<&mut Program, Error> {
        let task = kernel.shader(shader);
        let cuts = || {
            task.bindings()
                .iter()
                .map(|binding| storage.extent(binding).cut)
        };
        let found = self
            .0
            .iter()
            .position(|(id, known, _)| *id == shader && known.iter().copied().eq(cuts()));
        let position = found.unwrap_or(self.0.len());
        if found.is_none() {
            let cuts = Box::from_iter(cuts());
            let spare_point = task.storage_blocks() as usize;
            let glsl = accessors::split(task.table.glsl, task.table.subscripts, &cuts, spare_point);
            self.0
                .push((shader, cuts, link(gl, kernel, shader, &glsl)?));
        }
        Ok(&mut self.0[position].2)
    }
}

impl Compute {
    /// Refuses the running call if any task could not bind its buffers as they now are.
    #[cold]
    pub(super) fn check_bindings(&self, kernel: &KernelTable) -> Result<(), Error> {
        kernel
            .tasks
            .iter()
            .try_for_each(|task| self.check_task(kernel, task))
    }

    fn check_task(&self, kernel: &KernelTable, task: &Task) -> Result<(), Error> {
        let refusal = |is_culprit: &dyn Fn(&Binding) -> bool, max_bytes, reason| {
            let mut parameters = Vec::new();
            let mut bytes = 0;
            for binding in task.bindings().iter().filter(|binding| is_culprit(binding)) {
                parameters.push(binding.name());
                bytes += self.storage.extent(binding).bytes().len();
            }
            Error::CannotBind {
                kernel: kernel.name,
                file: task.file().to_owned(),
                line: task.table.source.line,
                parameters: parameters.into(),
                bytes,
                max_bytes,
                reason,
            }
        };
        let mut blocks = 0;
        let mut buffers = 0;
        let mut smallest_part = self.blocks.bytes;
        for binding in task.bindings() {
            let extent = self.storage.extent(binding);
            if binding.table.has_narrow_scalars && u32::try_from(extent.bytes().end).is_err() {
                let reason = "a task reaches 4 GiB of 8- or 16-bit scalars, counted from the start of their first block";
                return Err(refusal(
                    &|other| other.table.buffer == binding.table.buffer,
                    NARROW_BYTES - extent.bytes().start,
                    reason.into(),
                ));
            }
            if let Cut::Into { parts, part_bytes } = extent.cut {
                (blocks, buffers, smallest_part) =
                    (blocks + parts, buffers + 1, smallest_part.min(part_bytes));
            }
        }
        let left = self.blocks.count + buffers - task.storage_blocks() as usize;
        if blocks <= left {
            return Ok(());
        }
        let is_split = |binding: &Binding| self.storage.extent(binding).cut != Cut::Whole;
        let reason =
            format!("the elements lie in {blocks} storage blocks, and {left} are left for them");
        Err(refusal(
            &is_split,
            left.saturating_mul(smallest_part),
            reason,
        ))
    }

    /// Like [`dispatch_once`](Self::dispatch_once), for a task that binds several parts of a buffer.
    #[inline(never)]
    pub(super) fn dispatch_split(
        &mut self,
        kernel: &'static KernelTable,
        shader: ShaderId,
        arguments: &[Region],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let task = kernel.shader(shader);
        let record = super::record_for(task, &mut self.may_have_panicked, &self.state)
            .unwrap_or(&self.no_panic);
        let storage = &self.storage;
        let program = super::loaded(&mut self.kernels, kernel)
            .variants
            .program(&self.gl, kernel, shader, storage)?;
        let bindings = task
            .bindings()
            .iter()
            .map(|binding| (storage.bound(arguments, binding), binding.access()));
        let firsts = bindings.clone().map(|(parts, access)| (&parts[0], access));
        let others =
            bindings.flat_map(|(parts, access)| parts[1..].iter().map(move |part| (part, access)));
        let state = task
            .table
            .uses_state
            .then_some((&self.state, Access::ReadWrite));
        self.gl.dispatch(
            program,
            firsts.chain(state).chain(others),
            record,
            args,
            size.groups(&self.state),
        )
    }
}
