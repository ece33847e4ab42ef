//! The half of the fuzzer that is built into each batch, and runs its kernels.
//!
//! A batch prints a line for each kernel: its number, then `ok` and what became of each run, or `failed`, the kind of
//! failure and the details, with tabs between.

pub mod differential;
pub mod races;
pub mod structs;

use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use vitric::{Backend, Device, Error};

const PATIENCE: Duration = Duration::from_secs(120);

/// The oracle, and the back ends that must agree with it.
pub struct Devices {
    cpu: Device,
    gl: Vec<Device>,
}

impl Devices {
    /// Each GL back end, or the one that `VITRIC_BACKEND` names.
    fn open() -> Result<Devices, Error> {
        let gl = match std::env::var_os("VITRIC_BACKEND") {
            Some(name) if !name.is_empty() => vec![Device::new()?],
            _ => vec![Device::open(Backend::Gl43)?, Device::open(Backend::Es31)?],
        };
        Ok(Devices { cpu: Device::open(Backend::Cpu)?, gl })
    }
}

/// A word for what became of each run; or the kind of failure and its details.
pub type Report = Result<Vec<&'static str>, (&'static str, String)>;

/// A kernel's number, and the function that runs it.
pub type Case = (usize, fn(&Devices) -> Report);

/// Runs the cases, from the number on the command line if there is one.
pub fn main(cases: &[Case]) -> ExitCode {
    let first = std::env::args().nth(1).map_or(0, |it| it.parse().expect("the argument is a kernel's number"));
    let devices = Devices::open().unwrap_or_else(|error| panic!("{error}"));
    devices.gl.iter().for_each(|device| eprintln!("on {device}"));
    std::panic::set_hook(Box::new(|panic| {
        if !panic.location().is_some_and(|at| is_expected_to_panic(at.file())) {
            eprintln!("{panic}");
        }
    }));

    let (progress, watchdog) = channel::<()>();
    std::thread::spawn(move || {
        if std::iter::repeat_with(|| watchdog.recv_timeout(PATIENCE)).find_map(Result::err)
            == Some(RecvTimeoutError::Timeout)
        {
            eprintln!("a kernel does not end");
            std::process::abort();
        }
    });

    let (mut ran, mut failed) = (0, 0);
    for (number, check) in cases.iter().filter(|(number, _)| *number >= first) {
        match check(&devices) {
            Ok(runs) => {
                let kinds = std::collections::BTreeSet::from_iter(&runs);
                let counts =
                    kinds.into_iter().map(|kind| format!("{kind}={}", runs.iter().filter(|it| *it == kind).count()));
                println!("{number}\tok\t{}", Vec::from_iter(counts).join("\t"));
            }
            Err((kind, details)) => {
                println!("{number}\tfailed\t{kind}\t{}", details.replace('\n', " "));
                failed += 1;
            }
        }
        ran += 1;
        _ = progress.send(());
    }
    eprintln!("{failed} of {ran} kernels failed");
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn is_expected_to_panic(file: &str) -> bool {
    file.starts_with("src/k") || ["glam", "library/core", "runner/races.rs"].iter().any(|part| file.contains(part))
}

/// The reason for which a GL back end may panic where the host does not.
fn excuse(error: &Error) -> Option<&'static str> {
    let Error::Panic { message, .. } = error else { return None };
    let excuses = [
        ("has on a GPU", "usize too wide"),
        ("attempt to subtract with overflow", "usize below zero"),
        ("ends loops after", "loop limit"),
        ("could touch the same element", "overlap"),
    ];
    excuses.into_iter().find(|(words, _)| message.contains(words)).map(|(_, excuse)| excuse)
}
