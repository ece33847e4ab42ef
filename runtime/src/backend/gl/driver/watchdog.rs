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
const SMALL_LANES: f32 = 128.0;
const LANES: f32 = 4096.0;

/// Parts of the names of the GPUs in phones and small boards. Linux gives their jobs 500 ms.
const SMALL: [&str; 6] = ["v3d", "mali", "adreno", "freedreno", "powervr", "vivante"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Watchdog {
    pub(crate) limit: Duration,
    lanes: f32,
}

impl Watchdog {
    /// The usual one for a renderer, whose name is in lower case. Windows allows 2 s, and the others no less.
    pub(super) fn of(renderer: &str, is_nvidia: bool, is_software: bool) -> Option<Self> {
        // Mesa calls an Adreno 630 "FD630".
        let is_small =
            renderer.starts_with("fd") || SMALL.iter().any(|name| renderer.contains(name));
        let (milliseconds, lanes) = match is_small {
            _ if is_software || (is_nvidia && cfg!(target_os = "linux")) => return None,
            true => (500, SMALL_LANES),
            false => (2000, LANES),
        };
        let limit = Duration::from_millis(milliseconds);
        Some(Self { limit, lanes })
    }

    /// The operations that one invocation may make in a submission.
    pub(crate) fn serial_budget(self) -> f32 {
        (self.limit.as_secs_f32() * SERIAL_RATE).max(1.0)
    }

    /// Those that all may make together.
    pub(crate) fn budget(self) -> f32 {
        self.serial_budget() * self.lanes
    }
}

/// Cuts a range into pieces of up to `most`, which is not zero.
pub(crate) fn pieces(whole: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    (whole.step_by(most)).map(move |start| start..end.min(start.saturating_add(most)))
}

impl Capabilities {
    pub(crate) fn set_watchdog(&mut self, limit: Duration) {
        let lanes = match self.quirks.watchdog {
            Some(usual) => usual.lanes,
            None if self.is_software => SMALL_LANES,
            None => LANES,
        };
        self.quirks.watchdog = (limit < Duration::MAX).then_some(Watchdog { limit, lanes });
    }
}

impl Gl {
    /// Comes before a command whose invocations each make so many operations. It ends the submission if that has no time
    /// left for them.
    pub(crate) fn make_time_for(&self, invocations: f32, operations: f32) -> Result<(), Error> {
        let Some(watchdog) = self.capabilities.quirks.watchdog else {
            return Ok(());
        };
        let share = operations * invocations.max(watchdog.lanes) / watchdog.budget();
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
            Watchdog::of(renderer, is_nvidia, is_software).map(|found| found.limit.as_millis())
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
    }
}
