//! Dispatching a task's groups in *slices*, on drivers that cannot take them all at once.
//!
//! A group of a slice sees the number that it would have in one long row of all groups. So it takes the same iterations,
//! and leaves its share of a reduction in the same place, however the task is cut: no bit of a result depends on that.

use std::ops::Range;

use super::Compute;
use crate::backend::engine::{Region, Size};
use crate::backend::gl::driver::pieces;
use crate::tables::{GROUP_SIZE, KernelTable, Term, measure};
use crate::{Error, Task};

/// A shader that takes four more uniform words: the first group of the slice, and the number of all groups. Both are zero
/// for a dispatch that is not cut.
pub(super) fn shader(glsl: &str) -> String {
    let edits = [
        ("uniform uvec4 args[", "uniform uvec4 args[1 + "),
        (
            "gl_WorkGroupID.x",
            "(gl_WorkGroupID.x + args[args.length() - 1].x)",
        ),
        (
            "gl_NumWorkGroups.x",
            "max(gl_NumWorkGroups.x, args[args.length() - 1].y)",
        ),
    ];
    (edits.iter()).fold(glsl.into(), |text, (old, new)| text.replace(old, new))
}

/// One launch of a task.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) kernel: &'static KernelTable,
    pub(super) index: usize,
    pub(super) arguments: &'a [Region],
    pub(super) args: &'a [u32],
}

impl Call<'_> {
    pub(super) fn task(&self) -> &'static Task {
        self.kernel.shader(self.index)
    }
}

impl Compute {
    #[inline(never)]
    pub(super) fn dispatch_in_slices(&mut self, call: Call<'_>, size: Size) -> Result<(), Error> {
        let load = &call.task().table.load;
        let operations = self.measure(call, load.operations);
        let most = self.most_groups(call, operations);
        let bound = match size {
            Size::Groups([x, y]) => x as f32 * y as f32,
            Size::AtStateWord(_) => self.measure(call, load.groups),
        };
        if bound <= most as f32 {
            (self.gl).make_time_for(bound * GROUP_SIZE as f32, operations)?;
            return self.dispatch_with(call, &[0; 4], size);
        }
        let total = self.count_groups(size)?;
        for groups in self.slices(total, most) {
            let len = groups.len() as u32;
            (self.gl).make_time_for((len * GROUP_SIZE) as f32, operations)?;
            self.dispatch_with(call, &[groups.start, total, 0, 0], Size::Groups([len, 1]))?;
        }
        Ok(())
    }

    pub(super) fn measure(&self, call: Call<'_>, terms: &[Term]) -> f32 {
        measure(terms, call.args, &|buffer| self.elements(buffer).len)
    }

    /// The most groups for one dispatch, if each invocation makes so many operations.
    pub(super) fn most_groups(&self, call: Call<'_>, operations: f32) -> u32 {
        let watchdog = self.gl.capabilities.quirks.watchdog;
        let in_time = watchdog.map_or(u32::MAX, |watchdog| {
            (watchdog.budget() / (operations * GROUP_SIZE as f32)) as u32
        });
        in_time.min(self.gl.most_groups_sharing(call.task().table.shared_words))
    }

    /// It waits if the device computes them.
    pub(super) fn count_groups(&mut self, size: Size) -> Result<u32, Error> {
        let mut counts = [0; 2];
        match size {
            Size::Groups(known) => counts = known,
            Size::AtStateWord(word) => self.peek_state(word, &mut counts)?,
        }
        Ok(counts[0].saturating_mul(counts[1]))
    }

    pub(super) fn slices(&self, total: u32, most: u32) -> impl Iterator<Item = Range<u32>> + use<> {
        let len = most.clamp(1, self.gl.capabilities.groups[0].min(u32::MAX / GROUP_SIZE));
        pieces(0..total as usize, len as usize).map(|piece| piece.start as u32..piece.end as u32)
    }

    /// `more` follows the task's own uniforms.
    pub(super) fn dispatch_with(
        &mut self,
        call: Call<'_>,
        more: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        let groups = match size {
            Size::Groups([x, y]) => x.saturating_mul(y),
            Size::AtStateWord(_) => self.measure(call, call.task().table.load.groups) as u32,
        };
        (self.gl).make_room_for(groups, call.task().table.shared_words)?;
        let mut args = std::mem::take(&mut self.sliced_args);
        call.args.clone_into(&mut args);
        args.extend_from_slice(more);
        let outcome = self.dispatch_once(call.kernel, call.index, call.arguments, &args, size);
        self.sliced_args = args;
        outcome
    }
}
