//! [`Watchdog`]: how much work fits the time that the system gives the GPU, and the flushes that keep to it.
//!
//! A watchdog times a submission, not a call. Mesa's v3d and panfrost submit each dispatch by itself, but they gather
//! draws, and other drivers gather everything, until a flush.
//!
//! The time is worked out from a count of operations and a slow GPU's speed. Nothing is measured, so no launch waits for a
//! clock, and the same call is always cut in the same places.

use std::ops::Range;
use std::time::Duration;

use glow::HasContext;

use super::{Capabilities, Gl};
use crate::Error;

/// The operations of one invocation for each second of the limit. At 100 ns for each, they take half of it.
const SERIAL_RATE: f32 = 5e6;
/// The invocations that run side by side at that rate on a Raspberry Pi 4, and on a laptop's integrated GPU.
const SMALL_CONCURRENCY: f32 = 128.0;
const CONCURRENCY: f32 = 4096.0;

/// The least of the usual limits, in operations of one invocation.
pub(crate) const LEAST_SERIAL_BUDGET: f32 = SERIAL_RATE * SMALL_MILLISECONDS as f32 / 1000.0;
const SMALL_MILLISECONDS: u64 = 500;

/// Parts of the names of the GPUs in phones and small boards. Linux gives their jobs 500 ms.
const SMALL: [&str; 6] = ["v3d", "mali", "adreno", "freedreno", "powervr", "vivante"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Watchdog {
    pub(crate) limit: Duration,
    concurrency: f32,
}

impl Watchdog {
    /// The usual one for a renderer, whose name is in lower case. Windows allows 2 s, and the others no less. NVIDIA's
    /// driver for Linux has one only while the GPU drives a display, which it may do if the program can reach one.
    pub(super) fn of(
        renderer: &str,
        is_nvidia: bool,
        is_software: bool,
        has_display: bool,
    ) -> Option<Self> {
        let is_headless = cfg!(target_os = "linux") && !has_display;
        // Mesa calls an Adreno 630 "FD630".
        let is_small =
            renderer.starts_with("fd") || SMALL.iter().any(|name| renderer.contains(name));
        let (milliseconds, concurrency) = match is_small {
            _ if is_software || (is_nvidia && is_headless) => return None,
            true => (SMALL_MILLISECONDS, SMALL_CONCURRENCY),
            false => (2000, CONCURRENCY),
        };
        let limit = Duration::from_millis(milliseconds);
        Some(Self { limit, concurrency })
    }

    /// The operations that one invocation may make in a submission.
    pub(crate) fn serial_budget(self) -> f32 {
        (self.limit.as_secs_f32() * SERIAL_RATE).max(1.0)
    }

    /// Those that all may make together.
    pub(crate) fn budget(self) -> f32 {
        self.serial_budget() * self.concurrency
    }

    /// What so many invocations count as, since the rest of the GPU idles beside a few.
    pub(super) fn busied_by(self, invocations: f32) -> f32 {
        invocations.max(self.concurrency)
    }

    /// The invocations for one submission, if each makes so many operations. Fewer than run at once would end no sooner.
    pub(crate) fn most_invocations(self, operations: f32) -> u32 {
        (self.budget() / operations).max(self.concurrency) as u32
    }
}

/// Cuts a range into pieces of up to `most`, which is not zero.
pub(crate) fn pieces(whole: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    (whole.step_by(most)).map(move |start| start..end.min(start.saturating_add(most)))
}

impl Capabilities {
    pub(crate) fn set_watchdog(&mut self, limit: Duration) {
        let concurrency = match self.quirks.watchdog {
            Some(usual) => usual.concurrency,
            None if self.is_software => SMALL_CONCURRENCY,
            None => CONCURRENCY,
        };
        self.quirks.watchdog = (limit < Duration::MAX).then_some(Watchdog { limit, concurrency });
    }
}

impl Gl {
    /// Comes before a command whose invocations each make so many operations. It ends the submission if that has no time
    /// left for them.
    pub(crate) fn make_time_for(&self, invocations: f32, operations: f32) -> Result<(), Error> {
        let Some(watchdog) = self.capabilities.quirks.watchdog else {
            return Ok(());
        };
        let share = operations * watchdog.busied_by(invocations) / watchdog.budget();
        let earlier = self.queue.load.replace(share);
        if earlier + share <= 1.0 {
            self.queue.load.set(earlier + share);
        } else if earlier > 0.0 {
            self.send_due_receipt()?;
            let gl = self.current()?;
            // SAFETY: the context is current.
            unsafe { gl.flush() };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Watchdog;

    #[test]
    fn each_kind_of_driver_has_its_usual_limit() {
        let limit = |renderer, is_nvidia, is_software| {
            Watchdog::of(renderer, is_nvidia, is_software, false)
                .map(|found| found.limit.as_millis())
        };
        for renderer in ["v3d 7.1", "mali-g52 (panfrost)", "fd630", "adreno (tm) 640"] {
            assert_eq!(limit(renderer, false, false), Some(500));
        }
        assert_eq!(limit("apple m1", false, false), Some(2000));
        assert_eq!(limit("llvmpipe", false, true), None);
        assert_eq!(
            limit("nvidia h100", true, false).is_none(),
            cfg!(target_os = "linux")
        );
        assert!(Watchdog::of("nvidia rtx 4070", true, false, true).is_some());
    }

    #[test]
    fn work_is_never_cut_below_what_runs_at_once() {
        let watchdog = Watchdog::of("apple m1", false, false, true).unwrap();
        assert_eq!(watchdog.most_invocations(f32::INFINITY), 4096);
        assert_eq!(
            watchdog.most_invocations(watchdog.serial_budget() / 4.0),
            4 * 4096
        );
    }
}
