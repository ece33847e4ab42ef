//! Times calls as they are made, without waiting for the device and in bounded memory.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use super::{Event, Profile, Timing};
use crate::backend::engine::Engine;
use crate::{Access, Error, Kernel};

/// A trace holds so many of the latest calls.
const TRACED_CALLS: usize = 100_000;
/// While so many calls await their times, further ones are only counted.
const CALLS_IN_FLIGHT: usize = 1 << 14;
/// Asking for times makes a driver submit its queue, so it is done only once in so many calls.
const CALLS_BETWEEN_POLLS: u64 = 256;

/// One dispatch of a task, or one call of a whole kernel on the host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(super) kernel: &'static Kernel,
    pub(super) task: Option<usize>,
    pub(super) bytes: u64,
}

impl Call {
    /// `buffers` has the size of each in bytes, and its use.
    pub(crate) fn new(
        kernel: &'static Kernel,
        task: Option<usize>,
        buffers: impl Iterator<Item = (usize, Access)>,
    ) -> Self {
        let bytes = buffers
            .map(|(size, access)| size as u64 * if access == Access::ReadWrite { 2 } else { 1 })
            .sum();
        Self {
            kernel,
            task,
            bytes,
        }
    }
}

pub(crate) struct Profiler {
    /// Why the engine has no clock, if it has none.
    untimed_because: Option<&'static str>,
    /// The calls whose intervals the engine owes, the oldest first.
    in_flight: VecDeque<Call>,
    /// The call that has begun, if it is timed.
    running: Option<Call>,
    calls: u64,
    ledger: Ledger,
}

impl Profiler {
    pub(crate) fn new(engine: &mut impl Engine) -> Self {
        let untimed_because = if cfg!(target_os = "unknown") {
            Some("Vitric reads no clock in a browser")
        } else {
            engine.start_clock().err()
        };
        Self {
            untimed_because,
            in_flight: VecDeque::new(),
            running: None,
            calls: 0,
            ledger: Ledger::default(),
        }
    }

    /// Counts `call`, and starts to time it. The caller then makes or queues it, and calls [`end`](Self::end).
    pub(crate) fn begin(&mut self, engine: &mut impl Engine, call: Call) -> Result<(), Error> {
        let timing = self.ledger.timing(call);
        timing.calls += 1;
        timing.bytes = timing.bytes.saturating_add(call.bytes);
        if self.untimed_because.is_some() {
            return Ok(());
        }
        self.calls += 1;
        if self.calls.is_multiple_of(CALLS_BETWEEN_POLLS) {
            self.collect(engine, false)?;
        }
        if self.in_flight.len() < CALLS_IN_FLIGHT {
            engine.read_clock()?;
            self.running = Some(call);
        }
        Ok(())
    }

    pub(crate) fn end(&mut self, engine: &mut impl Engine) -> Result<(), Error> {
        if let Some(call) = self.running.take() {
            engine.read_clock()?;
            self.in_flight.push_back(call);
        }
        Ok(())
    }

    /// Waits for the times that are outstanding, and starts afresh.
    pub(crate) fn take(
        &mut self,
        engine: &mut impl Engine,
        device: String,
    ) -> Result<Profile, Error> {
        if self.untimed_because.is_none() {
            self.collect(engine, true)?;
        }
        let Ledger { timings, events } = mem::take(&mut self.ledger);
        Ok(Profile {
            device,
            untimed_because: self.untimed_because,
            timings: longest_first(&timings),
            events,
        })
    }

    /// Records the times of the oldest calls.
    fn collect(&mut self, engine: &mut impl Engine, waits: bool) -> Result<(), Error> {
        for interval in engine.take_intervals(waits)? {
            if let Some((call, Range { start, end })) = self.in_flight.pop_front().zip(interval) {
                self.ledger.record(Event { call, start, end });
            }
        }
        Ok(())
    }
}

/// Every program carries this, and std's sorts take several kB.
fn longest_first(timings: &[Timing]) -> Vec<Timing> {
    let mut sorted: Vec<Timing> = Vec::new();
    for timing in timings {
        let position = sorted.partition_point(|other| other.time() >= timing.time());
        sorted.insert(position, timing.clone());
    }
    sorted
}

impl Timing {
    fn key(&self) -> (u32, Option<usize>) {
        (self.kernel.table.id(), self.task)
    }
}

#[derive(Default)]
struct Ledger {
    /// In the order of the kernel's id and the task's index.
    timings: Vec<Timing>,
    events: VecDeque<Event>,
}

impl Ledger {
    fn timing(&mut self, Call { kernel, task, .. }: Call) -> &mut Timing {
        let found = self
            .timings
            .binary_search_by_key(&(kernel.table.id(), task), Timing::key);
        let position = found.unwrap_or_else(|free| {
            self.timings.insert(
                free,
                Timing {
                    kernel,
                    task,
                    calls: 0,
                    bytes: 0,
                    timed_calls: 0,
                    nanoseconds: 0,
                },
            );
            free
        });
        &mut self.timings[position]
    }

    fn record(&mut self, event: Event) {
        // A short counter may have wrapped around.
        let Some(nanoseconds) = event.end.checked_sub(event.start) else {
            return;
        };
        let timing = self.timing(event.call);
        timing.timed_calls += 1;
        timing.nanoseconds += nanoseconds;
        if self.events.len() == TRACED_CALLS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::backend::open_cpu;
    use crate::launch::tests::kernels::REVERSE;

    const CALL: Call = Call {
        kernel: &REVERSE,
        task: Some(0),
        bytes: 8,
    };

    fn without_a_clock() -> Profiler {
        Profiler {
            untimed_because: Some("the clock is broken"),
            ..Profiler::new(&mut open_cpu())
        }
    }

    fn count_a_call(profiler: &mut Profiler) -> Result<(), Error> {
        let engine = &mut open_cpu();
        profiler.begin(engine, CALL)?;
        profiler.end(engine)
    }

    #[test]
    fn without_a_clock_calls_are_counted_and_the_report_says_why() -> Result<(), Error> {
        let mut profiler = without_a_clock();
        count_a_call(&mut profiler)?;
        let profile = profiler.take(&mut open_cpu(), "a device".into())?;
        let [timing] = profile.timings() else {
            panic!("{profile}")
        };
        assert_eq!(
            (timing.calls(), timing.bytes(), timing.time()),
            (1, 8, None)
        );
        assert!(
            profile
                .to_string()
                .ends_with("There are no times: the clock is broken."),
            "{profile}"
        );
        Ok(())
    }

    #[test]
    fn calls_without_a_time_count_as_the_mean_of_the_others() -> Result<(), Error> {
        let mut profiler = without_a_clock();
        for (start, end) in [(0, 1_000_000), (2_000_000, 5_000_000), (6_000_000, 7)] {
            count_a_call(&mut profiler)?;
            profiler.ledger.record(Event {
                call: CALL,
                start,
                end,
            });
        }
        let profile = Profile {
            untimed_because: None,
            ..profiler.take(&mut open_cpu(), "a device".into())?
        };
        assert_eq!(profile.timings()[0].time(), Some(Duration::from_millis(6)));
        let table = "\
Profile of a device
  total ms   share      calls    µs a call      GB/s  task
     6.000  100.0%          3      2000.00       0.0  reverse, parallel, src/sample.rs:10
1 of these calls could not be timed, and count as the mean of the others.";
        assert_eq!(profile.to_string(), table);
        Ok(())
    }

    #[test]
    fn the_trace_keeps_the_latest_calls_and_the_totals_keep_all() {
        let mut ledger = Ledger::default();
        let calls = TRACED_CALLS as u64 + 5;
        (0..calls).for_each(|start| {
            ledger.record(Event {
                call: CALL,
                start,
                end: start + 1,
            })
        });
        assert_eq!(
            (ledger.events.len(), ledger.events[0].start),
            (TRACED_CALLS, 5)
        );
        assert_eq!(ledger.timing(CALL).nanoseconds, calls);
    }
}
