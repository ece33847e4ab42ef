//! Running a task's resumable shader: slice after slice, and each in rounds until none of its invocations has paused.
//!
//! The word after the kernel's own in the state buffer counts those that have. The groups' spilled frames follow it.

use std::ops::Range;

use super::slices::Call;
use super::{Compute, WORD};
use crate::Error;
use crate::backend::engine::Size;
use crate::backend::gl::fuel::LEAST_FUEL;
use crate::tables::{GROUP_SIZE, Resumable};

/// The most that the groups of a slice spill together.
const SPILL_BYTES: usize = 32 << 20;
/// An invocation that goes on keeps up to so many beside it busy.
const WARP: u32 = 32;

impl Compute {
    #[inline(never)]
    pub(super) fn dispatch_in_rounds(
        &mut self,
        call: Call<'_>,
        resumable: &Resumable,
        size: Size,
    ) -> Result<(), Error> {
        let call = Call {
            index: call.kernel.tasks.len() + call.index,
            ..call
        };
        let total = self.count_groups(size)?;
        let own_bytes = (call.kernel.state_words as usize + 1) * WORD;
        let group_bytes = resumable.spill_words as usize * WORD;
        let room = self.gl.capabilities.block_bytes.saturating_sub(own_bytes);
        let with_room = (room.min(SPILL_BYTES) / group_bytes) as u32;
        let most = self.most_groups(call, LEAST_FUEL).min(with_room).max(1);
        self.grow_state(own_bytes + group_bytes * total.min(most) as usize)?;

        for groups in self.slices(total, most) {
            if !self.run_slice(call, resumable, groups, total)? {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the groups have ended. They are given up after a panic, as they may never do.
    fn run_slice(
        &mut self,
        call: Call<'_>,
        resumable: &Resumable,
        groups: Range<u32>,
        total: u32,
    ) -> Result<bool, Error> {
        let quirks = self.gl.capabilities.quirks;
        let budget = quirks
            .watchdog
            .map_or(f32::MAX, |watchdog| watchdog.budget());
        let counter = call.kernel.state_words;
        let spill = (counter + 1).wrapping_sub(groups.start.wrapping_mul(resumable.spill_words));
        let len = groups.len() as u32;
        let mut busy = len * GROUP_SIZE;
        let mut round = 0;
        loop {
            let [fuel, lap_price] = resumable.fuel(&quirks, budget / busy as f32);
            let words = [spill, fuel, lap_price, round, groups.start, total, 0, 0];
            self.clear_state_word(counter)?;
            self.gl.make_time_for(busy as f32, fuel as f32)?;
            self.dispatch_with(call, &words, Size::Groups([len, 1]))?;

            let mut paused = [0];
            self.peek_state(counter, &mut paused)?;
            if paused == [0] {
                return Ok(true);
            }
            let mut panic = [0];
            self.peek_state(0, &mut panic)?;
            // Lines that Rust would print before the panic may still be due.
            if panic != [0] && !resumable.prints {
                return Ok(false);
            }
            busy = busy.min(paused[0].saturating_mul(WARP));
            round = 1;
        }
    }
}
