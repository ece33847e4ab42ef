//! A profile as a table for people, and what the environment asks a device to leave behind.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Profile, Timing, place};
use crate::Error;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profile of {}", self.device)?;
        if self.timings.is_empty() {
            return write!(f, ": {}", self.untimed_because.unwrap_or("nothing has run"));
        }
        write_row(
            f,
            ["total ms", "share", "calls", "µs a call", "GB/s", "task"],
        )?;
        let total = self
            .timings
            .iter()
            .filter_map(Timing::time)
            .map(|time| time.as_secs_f64())
            .sum();
        for timing in &self.timings {
            write_row(f, cells(timing, total))?;
        }
        let untimed: u64 = self
            .timings
            .iter()
            .map(|timing| timing.calls - timing.timed_calls)
            .sum();
        match (self.untimed_because, untimed) {
            (Some(why), _) => write!(f, "\nThere are no times: {why}."),
            (None, 0) => Ok(()),
            (None, _) => {
                write!(
                    f,
                    "\n{untimed} of these calls could not be timed, and count as the mean of the others."
                )
            }
        }
    }
}

fn write_row(f: &mut fmt::Formatter<'_>, cells: [impl fmt::Display; 6]) -> fmt::Result {
    let [time, share, calls, each, rate, task] = cells;
    write!(
        f,
        "\n{time:>10} {share:>7} {calls:>10} {each:>12} {rate:>9}  {task}"
    )
}

fn cells(timing: &Timing, total_seconds: f64) -> [String; 6] {
    let seconds = timing.time().map_or(f64::NAN, |time| time.as_secs_f64());
    let figure = |value: f64, decimals: usize, unit: &str| match value.is_finite() {
        true => format!("{value:.decimals$}{unit}"),
        false => "-".to_owned(),
    };
    let kind = timing.task().map_or("whole", |task| {
        if task.is_parallel() {
            "parallel"
        } else {
            "serial"
        }
    });
    let (file, line) = place(timing.kernel, timing.task);
    [
        figure(1e3 * seconds, 3, ""),
        figure(100.0 * seconds / total_seconds, 1, "%"),
        timing.calls.to_string(),
        figure(1e6 * seconds / timing.calls as f64, 2, ""),
        figure(1e-9 * timing.bytes as f64 / seconds, 1, ""),
        format!("{}, {kind}, {file}:{line}", timing.kernel.name()),
    ]
}

/// What becomes of the profile that a device still has when it goes.
#[derive(Clone, Debug)]
pub(crate) struct Farewell {
    pub(crate) report: bool,
    pub(crate) trace: Option<PathBuf>,
}

impl Farewell {
    pub(crate) fn is_wanted(&self) -> bool {
        self.report || self.trace.is_some()
    }

    /// No caller is left to take an error, so that goes to standard error too.
    pub(crate) fn deliver(&self, profile: Result<Profile, Error>) {
        let say = |text: String| _ = writeln!(io::stderr(), "{text}");
        let profile = match profile {
            Ok(profile) if profile.timings.is_empty() => return,
            Ok(profile) => profile,
            Err(error) => return say(format!("vitric: the profile is lost: {error}")),
        };
        if self.report || profile.untimed_because.is_some() {
            say(profile.to_string());
        }
        if let Some(path) = self.trace.as_deref().map(numbered)
            && let Err(error) = File::create(&path).and_then(|file| profile.write_trace(file))
        {
            say(format!(
                "vitric: VITRIC_TRACE: {} could not be written: {error}",
                path.display()
            ));
        }
    }
}

/// Keeps the devices of a process from overwriting each other's traces: `t.json`, `t-2.json`, ...
fn numbered(path: &Path) -> PathBuf {
    static WRITTEN: AtomicU32 = AtomicU32::new(0);
    let (earlier @ 1.., Some(stem)) = (WRITTEN.fetch_add(1, Ordering::Relaxed), path.file_stem())
    else {
        return path.to_owned();
    };
    let mut name = stem.to_owned();
    name.push(format!("-{}", earlier + 1));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
