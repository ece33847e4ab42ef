//! Times calls as they are made, without waiting for the device and in bounded memory.

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;
use std::time::Instant;

use super::{Event, Profile, Timing};
use crate::backend::gl::driver;
use crate::order::sort_by;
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
    clock: Clock,
    ledger: Ledger,
}

enum Clock {
    /// With the moment from which it counts.
    Host(Instant),
    Device(Queries),
    Missing(&'static str),
}

impl Profiler {
    pub(crate) fn new(gl: Option<&Rc<driver::Gl>>) -> Self {
        let clock = match gl {
            _ if cfg!(target_os = "unknown") => {
                Clock::Missing("Vitric reads no clock in a browser")
            }
            None => Clock::Host(Instant::now()),
            Some(gl) => match driver::Clock::new(gl) {
                Ok(clock) => Clock::Device(Queries {
                    clock,
                    in_flight: VecDeque::new(),
                    calls: 0,
                }),
                Err(why) => Clock::Missing(why),
            },
        };
        Self {
            clock,
            ledger: Ledger::default(),
        }
    }

    /// Counts and times `call`, which `run` makes or queues.
    pub(crate) fn time<R>(&mut self, call: Call, run: impl FnOnce() -> R) -> Result<R, Error> {
        let timing = self.ledger.timing(call);
        timing.calls += 1;
        timing.bytes = timing.bytes.saturating_add(call.bytes);
        match &mut self.clock {
            Clock::Host(origin) => {
                let now = || origin.elapsed().as_nanos() as u64;
                let start = now();
                let outcome = run();
                self.ledger.record(Event {
                    call,
                    start,
                    end: now(),
                });
                Ok(outcome)
            }
            Clock::Device(queries) => queries.time(&mut self.ledger, call, run),
            Clock::Missing(_) => Ok(run()),
        }
    }

    /// Waits for the times that are outstanding, and starts afresh.
    pub(crate) fn take(&mut self, device: String) -> Result<Profile, Error> {
        if let Clock::Device(queries) = &mut self.clock {
            queries.collect(&mut self.ledger, |_| Ok(true))?;
        }
        let Ledger {
            mut timings,
            events,
        } = mem::take(&mut self.ledger);
        sort_by(&mut timings, |a, b| a.time() > b.time());
        let untimed_because = if let Clock::Missing(why) = self.clock {
            Some(why)
        } else {
            None
        };
        Ok(Profile {
            device,
            untimed_because,
            timings,
            events,
        })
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
            .binary_search_by_key(&(kernel.table.id(), task), |timing| {
                (timing.kernel.table.id(), timing.task)
            });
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

struct Queries {
    clock: driver::Clock,
    /// The clock owes two readings for each. A call is `None` if they are spoilt.
    in_flight: VecDeque<Option<Call>>,
    calls: u64,
}

impl Queries {
    fn time<R>(
        &mut self,
        ledger: &mut Ledger,
        call: Call,
        run: impl FnOnce() -> R,
    ) -> Result<R, Error> {
        self.calls += 1;
        if self.calls.is_multiple_of(CALLS_BETWEEN_POLLS) {
            self.collect(ledger, |clock| clock.has(2))?;
        }
        if self.in_flight.len() == CALLS_IN_FLIGHT {
            return Ok(run());
        }
        self.clock.ask()?;
        let outcome = run();
        self.clock.ask()?;
        self.in_flight.push_back(Some(call));
        Ok(outcome)
    }

    /// Records the times of the oldest calls, while `goes_on`.
    fn collect(
        &mut self,
        ledger: &mut Ledger,
        goes_on: fn(&driver::Clock) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut events = Vec::new();
        while goes_on(&self.clock)?
            && let Some(call) = self.in_flight.pop_front()
        {
            let (start, end) = (self.clock.take()?, self.clock.take()?);
            events.extend(call.map(|call| Event { call, start, end }));
        }
        if self.clock.has_jumped()? {
            self.in_flight.iter_mut().for_each(|call| *call = None);
        } else {
            events.into_iter().for_each(|event| ledger.record(event));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::launch::tests::kernels::REVERSE;

    const CALL: Call = Call {
        kernel: &REVERSE,
        task: Some(0),
        bytes: 8,
    };

    fn without_a_clock() -> Profiler {
        Profiler {
            clock: Clock::Missing("the clock is broken"),
            ledger: Ledger::default(),
        }
    }

    #[test]
    fn without_a_clock_calls_are_counted_and_the_report_says_why() -> Result<(), Error> {
        let mut profiler = without_a_clock();
        assert_eq!(profiler.time(CALL, || 7)?, 7);
        let profile = profiler.take("a device".into())?;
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
            profiler.time(CALL, || ())?;
            profiler.ledger.record(Event {
                call: CALL,
                start,
                end,
            });
        }
        let profile = Profile {
            untimed_because: None,
            ..profiler.take("a device".into())?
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
