//! The half of the fuzzer that is built into each batch, and runs its kernels.
//!
//! A batch prints a line for each kernel: its number, then `ok` and what became of each run, or `failed`, the kind of
//! failure and the details, with tabs between.

pub mod differential;
pub mod inputs;
pub mod items;
pub mod races;
pub mod tuning;

use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use vitric::{Backend, Device, Error};

/// The argument that gives each kernel to one GL back end only.
pub const ALTERNATE: &str = "--alternate";

const PATIENCE: Duration = Duration::from_secs(120);

/// The oracle, and the back ends that must agree with it.
pub struct Devices {
    cpu: Device,
    gl: Vec<Device>,
    /// Whether one of them is enough for each kernel.
    alternate: bool,
}

impl Devices {
    /// Each GL back end, or the one that `VITRIC_BACKEND` names.
    fn open(alternate: bool) -> Result<Devices, Error> {
        // With as few storage blocks as ES guarantees, buffers have to share them.
        let least = Device::options()
            .backend(Backend::Es31)
            .guarantees_only(true);
        let gl = match std::env::var_os("VITRIC_BACKEND") {
            Some(name) if !name.is_empty() => vec![Device::new()?],
            _ => vec![
                Device::open(Backend::Gl43)?,
                least.open()?,
                Device::open(Backend::Gl33)?,
                Device::open(Backend::Es30)?,
            ],
        };
        Ok(Devices {
            cpu: Device::open(Backend::Cpu)?,
            gl,
            alternate,
        })
    }

    /// The GL back ends, of which each comes first for some seeds.
    fn in_turn(&self, seed: u64) -> impl Iterator<Item = &Device> {
        self.gl
            .iter()
            .cycle()
            .skip((seed % self.gl.len() as u64) as usize)
            .take(self.gl.len())
    }
}

/// A word for what became of each run; or the kind of failure and its details.
pub type Report = Result<Vec<&'static str>, (&'static str, String)>;

/// A kernel's number, and the function that runs it.
pub type Case = (usize, fn(&Devices) -> Report);

/// Runs the cases, from the number on the command line if there is one.
pub fn main(cases: &[Case]) -> ExitCode {
    let (flags, numbers): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it == ALTERNATE);
    let first = numbers.first().map_or(0, |it| {
        it.parse()
            .expect("the argument is a kernel's number or --alternate")
    });
    let devices = Devices::open(!flags.is_empty()).unwrap_or_else(|error| panic!("{error}"));
    devices
        .gl
        .iter()
        .for_each(|device| eprintln!("on {device}"));
    std::panic::set_hook(Box::new(|panic| {
        if !panic
            .location()
            .is_some_and(|at| is_expected_to_panic(at.file()))
        {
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
                let counts = kinds
                    .into_iter()
                    .map(|kind| format!("{kind}={}", runs.iter().filter(|it| *it == kind).count()));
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
    if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn is_expected_to_panic(file: &str) -> bool {
    file.starts_with("src/k")
        || ["glam", "library/core", "runner/races.rs"]
            .iter()
            .any(|part| file.contains(part))
}

/// The reason for which a GL back end may panic where the host does not.
fn excuse(error: &Error) -> Option<&'static str> {
    let Error::Panic { message, .. } = error else {
        return None;
    };
    let excuses = [
        ("has on a GPU", "usize too wide"),
        ("attempt to subtract with overflow", "usize below zero"),
        ("ends loops after", "loop limit"),
        ("could touch the same element", "overlap"),
    ];
    excuses
        .into_iter()
        .find(|(words, _)| message.contains(words))
        .map(|(_, excuse)| excuse)
}
