//! Dispatching a task's groups in *pieces*, on drivers that cannot take them all at once.
//!
//! A group of a piece sees the number that it would have in one long row of all groups. So it takes the same iterations,
//! and leaves its share of a reduction in the same place, however the task is cut: no bit of a result depends on that.

use std::ops::Range;

use super::Compute;
use crate::backend::engine::{Region, Size};
use crate::backend::gl::driver::pieces;
use crate::backend::gl::fuel::Round;
use crate::tables::{GROUP_SIZE, KernelTable, ShaderId, Term, measure};
use crate::{Error, Task};

/// A shader that takes a [`Piece`] as its last four uniform words.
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

/// Where a dispatch's groups lie among the task's. Both numbers are zero for one that is not cut.
#[derive(Default)]
struct Piece {
    first: u32,
    total: u32,
}

/// One launch of a task.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub(super) kernel: &'static KernelTable,
    pub(super) shader: ShaderId,
    pub(super) arguments: &'a [Region],
    pub(super) args: &'a [u32],
}

impl Run<'_> {
    fn task(&self) -> &'static Task {
        self.kernel.shader(self.shader)
    }
}

impl Compute {
    #[inline(never)]
    pub(super) fn dispatch_in_pieces(&mut self, run: Run<'_>, size: Size) -> Result<(), Error> {
        let load = &run.task().table.load;
        let operations = self.measure(run, load.operations);
        let most = self.most_groups(run, operations);
        let bound = match size {
            Size::Groups([x, y]) => x.saturating_mul(y),
            Size::AtStateWord(_) => (self.measure(run, load.groups) as u32).min(load.most_groups),
        };
        if bound <= most {
            (self.gl).make_time_for(bound as f32 * GROUP_SIZE as f32, operations)?;
            return self.dispatch_piece(run, None, Piece::default(), size, bound);
        }
        let total = self.count_groups(size)?;
        let cost = |groups: u32| [(groups * GROUP_SIZE) as f32, operations];
        self.dispatch_groups(run, None, 0..total, total, most, &cost)
    }

    fn measure(&self, run: Run<'_>, terms: &[Term]) -> f32 {
        measure(terms, run.args, &|buffer| self.elements(buffer).len)
    }

    /// The most groups for one dispatch, if each invocation makes so many operations.
    pub(super) fn most_groups(&self, run: Run<'_>, operations: f32) -> u32 {
        let watchdog = self.gl.capabilities.quirks.watchdog;
        let in_time = watchdog.map_or(u32::MAX, |watchdog| {
            watchdog.most_invocations(operations) / GROUP_SIZE
        });
        in_time.min(self.gl.most_groups_sharing(run.task().table.shared_words))
    }

    /// It waits if the device computes them.
    pub(super) fn count_groups(&mut self, size: Size) -> Result<u32, Error> {
        let mut counts = [0; 2];
        match size {
            Size::Groups(known) => counts = known,
            Size::AtStateWord(word) => self.peek(&[(word, 2)], &mut counts)?,
        }
        Ok(counts[0].saturating_mul(counts[1]))
    }

    /// Dispatches some of a task's `total` groups, in pieces of up to `most`. For a piece of so many, `cost` gives the
    /// invocations that are busy and the operations of each.
    pub(super) fn dispatch_groups(
        &mut self,
        run: Run<'_>,
        round: Option<Round>,
        groups: Range<u32>,
        total: u32,
        most: u32,
        cost: &dyn Fn(u32) -> [f32; 2],
    ) -> Result<(), Error> {
        let most = most.clamp(1, self.gl.capabilities.groups[0].min(u32::MAX / GROUP_SIZE));
        for groups in pieces(groups.start as usize..groups.end as usize, most as usize) {
            let len = groups.len() as u32;
            let [invocations, operations] = cost(len);
            self.gl.make_time_for(invocations, operations)?;
            let first = groups.start as u32;
            self.dispatch_piece(
                run,
                round,
                Piece { first, total },
                Size::Groups([len, 1]),
                len,
            )?;
        }
        Ok(())
    }

    /// `size` comes to no more than `bound` groups.
    fn dispatch_piece(
        &mut self,
        run: Run<'_>,
        round: Option<Round>,
        piece: Piece,
        size: Size,
        bound: u32,
    ) -> Result<(), Error> {
        (self.gl).make_room_for(bound, run.task().table.shared_words)?;
        let mut args = std::mem::take(&mut self.piece_args);
        run.args.clone_into(&mut args);
        if let Some(round) = round {
            args.extend_from_slice(&round.words());
        }
        args.extend_from_slice(&[piece.first, piece.total, 0, 0]);
        let outcome = self.dispatch_once(run.kernel, run.shader, run.arguments, &args, size);
        self.piece_args = args;
        outcome
    }
}
