//! Running a task's resumable shader: in batches of as many groups as have room to spill, and each batch in rounds until none
//! of its invocations has paused. The host waits once for each round.
//!
//! In the state buffer, the kernel's own words are followed by a round's report, and that by the groups' spilled frames.

use std::ops::Range;
use std::time::Instant;

use super::pieces::Run;
use super::storage::KEPT_FOR;
use super::{Compute, RECORD_BYTES, WORD};
use crate::backend::engine::{Engine, Size};
use crate::backend::gl::fuel::LEAST_FUEL;
use crate::tables::{GROUP_SIZE, Resumable};
use crate::{Error, Task};

/// The most that the groups of a batch spill together.
const SPILL_BYTES: usize = 32 << 20;
/// An invocation that goes on keeps up to so many beside it busy.
const WARP: u32 = 32;
/// The invocations that have paused, the highest rank among them, and the highest of an iteration that has panicked. An
/// earlier iteration ranks higher. Only those that may print have a rank other than zero.
const REPORT_WORDS: u32 = 3;

impl Compute {
    #[inline]
    pub(super) fn resumable_for(&self, task: &Task, args: &[u32]) -> Option<&'static Resumable> {
        let len = |buffer| self.elements(buffer).len;
        task.resumable_for(&self.gl.capabilities.quirks, args, &len)
    }

    #[inline(never)]
    pub(super) fn dispatch_in_rounds(
        &mut self,
        run: Run<'_>,
        resumable: &Resumable,
        size: Size,
    ) -> Result<(), Error> {
        let total = self.count_groups(size)?;
        let report = run.kernel.state_words;
        let own_bytes = (report + REPORT_WORDS) as usize * WORD;
        let group_bytes = resumable.spill_words as usize * WORD;
        let room = self
            .gl
            .capabilities
            .block_bytes
            .saturating_sub(own_bytes)
            .min(SPILL_BYTES);
        let most = (room / group_bytes).max(1) as u32;
        let needed = group_bytes * total.min(most) as usize;
        if own_bytes + needed > self.state.size() {
            self.resize_state(own_bytes + needed.next_power_of_two().min(room).max(needed))?;
        }
        self.spilled_at.get_or_insert_with(Instant::now);

        // The rank of a panic holds for all batches.
        self.clear_state_word(report + 2)?;
        for first in (0..total).step_by(most as usize) {
            self.run_batch(
                run,
                resumable,
                first..total.min(first.saturating_add(most)),
                total,
            )?;
        }
        // A launch that uses only a small part does not keep the whole alive.
        if own_bytes + needed >= self.state.size() / 2 {
            self.spilled_at = Some(Instant::now());
        }
        Ok(())
    }

    fn run_batch(
        &mut self,
        run: Run<'_>,
        resumable: &Resumable,
        groups: Range<u32>,
        total: u32,
    ) -> Result<(), Error> {
        let quirks = self.gl.capabilities.quirks;
        let budget = quirks
            .watchdog
            .map_or(f32::MAX, |watchdog| watchdog.budget());
        let report = run.kernel.state_words;
        let spill =
            (report + REPORT_WORDS).wrapping_sub(groups.start.wrapping_mul(resumable.spill_words));
        let most = self.most_groups(run, LEAST_FUEL).min(groups.len() as u32);
        // The most in one piece.
        let mut busy = most * GROUP_SIZE;
        let mut is_later = false;
        loop {
            let mut round = resumable.round(&quirks, budget / busy as f32);
            round.spill = spill;
            round.is_later = is_later;
            let cost = |groups: u32| [busy.min(groups * GROUP_SIZE) as f32, round.fuel as f32];
            self.state.write(report as usize * WORD, &[0; 2 * WORD])?;
            self.dispatch_groups(run, Some(round), groups.clone(), total, most, &cost)?;

            let mut words = [0; 4];
            self.peek(&[(0, 1), (report, REPORT_WORDS as usize)], &mut words)?;
            let [panic, paused, paused_rank, failed_rank] = words;
            // Iterations that Rust never reaches may never end. Only lines from before the panic are still due.
            let may_print = paused_rank != 0 && paused_rank >= failed_rank;
            if paused == 0 || (panic != 0 && !may_print) {
                return Ok(());
            }
            busy = busy.min(paused.saturating_mul(WARP));
            is_later = true;
        }
    }

    /// Leaves the state buffer with what the loaded kernels need, if no rounds have needed the rest for a while.
    #[inline(never)]
    pub(super) fn free_idle_spill(&mut self) {
        if self
            .spilled_at
            .take_if(|at| at.elapsed() > KEPT_FOR)
            .is_some()
        {
            let mut bytes = RECORD_BYTES;
            for loaded in self.kernels.iter().flatten() {
                bytes = bytes.max(loaded.kernel.state_words as usize * WORD);
            }
            // If this fails, the larger buffer serves as well, and a lost device stays lost.
            _ = self.resize_state(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::KEPT_FOR;
    use crate::launch::tests::{each_gl_backend, with_compute};
    use crate::{Device, kernel};

    #[kernel]
    fn settle(x: &mut [u32]) {
        for x in x {
            while *x > 1 {
                *x = if *x % 2 == 0 { *x / 2 } else { 3 * *x + 1 };
            }
        }
    }

    #[test]
    fn short_rounds_wait_once_and_give_their_memory_back() {
        each_gl_backend(|gpu| {
            // That cuts each round into pieces of one group.
            let options = Device::options().watchdog(Duration::from_millis(1));
            let gpu = &options.backend(gpu.backend()).open()?;
            let held = || with_compute(gpu, |compute| compute.state.size());
            let mut x = gpu.upload(&[6; 16 * 128])?;
            settle(gpu, x.slice_mut(..13 * 128)?)?;
            let grown = held();

            with_compute(gpu, |compute| compute.gl.waits.take());
            settle(gpu, x.slice_mut(..14 * 128)?)?;
            assert_eq!(with_compute(gpu, |compute| compute.gl.waits.take()), 1);
            assert_eq!(held(), grown);

            with_compute(gpu, |compute| {
                compute.spilled_at = compute.spilled_at.map(|at| at - 2 * KEPT_FOR);
            });
            assert_eq!(x.slice(14 * 128 - 1..14 * 128 + 1)?.to_vec()?, [1, 6]);
            assert!(held() < grown / 10, "{} of {grown}", held());
            settle(gpu, &mut x)?;
            assert_eq!(x.to_vec()?, [1; 16 * 128]);
            Ok(())
        });
    }
}
