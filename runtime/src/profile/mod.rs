//! [`Profile`] and [`Timing`]: where a device's time went.

mod profiler;
mod report;
mod trace;

use std::collections::VecDeque;
use std::time::Duration;

pub(crate) use self::profiler::{Call, Profiler};
pub(crate) use self::report::Farewell;
use crate::{Kernel, Task};

/// What a device has run, from [`Device::take_profile`](crate::Device::take_profile). `Display` prints it as a table.
///
/// ```
/// #[vitric::kernel]
/// fn clear(x: &mut [f32]) { x.fill(0.0) }
///
/// let gpu = vitric::Device::options().profile(true).open()?;
/// clear(&gpu, &mut gpu.zeros(10)?)?;
/// let profile = gpu.take_profile()?;
/// let [timing] = profile.timings() else { unreachable!() };
/// assert_eq!((timing.kernel(), timing.calls()), (clear::KERNEL, 1));
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    /// Why there are no times, if there are none.
    untimed_because: Option<&'static str>,
    timings: Vec<Timing>,
    /// The latest calls, for the trace.
    events: VecDeque<Event>,
}

/// One call that was timed, in nanoseconds on the device's clock.
#[derive(Clone, Copy, Debug)]
struct Event {
    call: Call,
    start: u64,
    end: u64,
}

impl Profile {
    pub(crate) fn off(device: String) -> Self {
        let why = "profiling is off; open the device with `Device::options().profile(true)`, or set VITRIC_PROFILE=1";
        Self {
            device,
            untimed_because: Some(why),
            timings: Vec::new(),
            events: VecDeque::new(),
        }
    }

    /// One for each task that has run, or on [`Backend::Cpu`](crate::Backend::Cpu) for each kernel. The longest is first.
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }
}

/// The totals of one task in a [`Profile`].
#[derive(Clone, Debug)]
pub struct Timing {
    kernel: &'static Kernel,
    task: Option<usize>,
    calls: u64,
    bytes: u64,
    timed_calls: u64,
    nanoseconds: u64,
}

impl Timing {
    /// The kernel that was called.
    pub fn kernel(&self) -> &'static Kernel {
        self.kernel
    }

    /// The task, with its file and lines. `None` stands for the whole kernel, as [`Backend::Cpu`](crate::Backend::Cpu)
    /// runs it.
    pub fn task(&self) -> Option<&'static Task> {
        self.task.map(|index| &self.kernel.tasks()[index])
    }

    /// How often it ran.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The time of all calls together, or `None` if the driver timed none. If it timed only some, the others count as
    /// their mean.
    pub fn time(&self) -> Option<Duration> {
        let all = (u128::from(self.nanoseconds) * u128::from(self.calls))
            .checked_div(self.timed_calls.into())?;
        Some(Duration::from_nanos(all as u64))
    }

    /// The sizes of the views and the scratch that all calls bound: once if read or written, and twice if both. A task
    /// may touch fewer bytes, or the same ones many times.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

/// The Rust file and line of a task, or of a whole kernel.
fn place(kernel: &Kernel, task: Option<usize>) -> (&'static str, u32) {
    let source = task.map_or(kernel.table.source, |index| {
        kernel.tasks()[index].table.source
    });
    (source.file, source.line)
}
