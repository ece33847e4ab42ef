//! Holds the GL back ends to `Cpu`.

use std::sync::mpsc::Receiver;

use vitric::{Backend, Device, Error};

use super::verdict::{Ending, Outcome, compare};
use super::{Case, Launch};
use crate::case::{Excuses, Failure, Inputs, Run};

/// Ends what one launch prints.
const END: &str = "end";

pub struct Drivers {
    cpu: Device,
    gl: Vec<Device>,
    /// Whether one of them is enough for each kernel.
    alternates: bool,
    /// What this process prints.
    printed: Receiver<String>,
}

impl Drivers {
    /// Each GL back end, or the one that `VITRIC_BACKEND` names.
    pub fn open(alternates: bool, printed: Receiver<String>) -> Result<Drivers, Error> {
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
        gl.iter().for_each(|device| eprintln!("on {device}"));
        Ok(Drivers {
            cpu: Device::open(Backend::Cpu)?,
            gl,
            alternates,
            printed,
        })
    }

    /// Gives a word for what became of each run.
    pub fn check(&self, case: &Case) -> Result<Vec<&'static str>, Failure> {
        let on = |device: &Device, run: &Run| format!("{:?} with {run:?}", device.backend());
        let reference = |run: &Run| {
            let outcome = self.outcome(&self.cpu, case, *run);
            outcome.map_err(|stop| stop.into_failure().at(on(&self.cpu, run)))
        };
        let rights: Vec<_> = case.runs.iter().map(reference).collect::<Result<_, _>>()?;

        let mut words = Vec::new();
        let in_turn = self
            .gl
            .iter()
            .cycle()
            .skip(case.seed as usize % self.gl.len());
        'devices: for device in in_turn.take(self.gl.len()) {
            for (run, right) in case.runs.iter().zip(&rights) {
                let excuses = Excuses::of(case.traits, *run);
                let verdict = match self.outcome(device, case, *run) {
                    Ok(got) => compare(&got, right, excuses),
                    Err(Stop::Lacks(word)) => {
                        words.push(word);
                        continue 'devices;
                    }
                    Err(stop) => Err(stop.into_failure()),
                };
                words.push(verdict.map_err(|failure| failure.at(on(device, run)))?);
            }
            if self.alternates {
                break;
            }
        }
        Ok(words)
    }

    /// Launches the kernel, and again with more room for as long as a list runs out.
    fn outcome(&self, device: &Device, case: &Case, run: Run) -> Result<Outcome, Stop> {
        let mut capacity = if run.seed.is_multiple_of(2) { 3 } else { 1000 };
        for retries in 0.. {
            let inputs = Inputs::new(run, case.traits);
            let mut launch = Launch::new(device, inputs, capacity, case.traits);
            let called = (case.call)(&mut launch);
            println!("{END}");
            let lines = self.printed.iter().take_while(|line| line != END).collect();
            if let Some(failure) = launch.failure {
                return Err(Stop::Failed(failure));
            }
            let ending = match called.and(launch.result) {
                Ok(result) => Ending::Returned(result),
                Err(Error::Panic { message, .. }) => Ending::Panicked(message),
                // What it needed covers a whole loop, so each statement that pushes runs out once at most.
                Err(error @ Error::Full { needed, .. }) => {
                    if needed <= capacity
                        || case.traits.pushes.is_some_and(|pushes| retries >= pushes)
                    {
                        let details = format!("after {retries} retries, {error}");
                        return Err(Stop::Failed(Failure::new("too little asked for", details)));
                    }
                    capacity = if case.traits.pushes.is_some() {
                        needed
                    } else {
                        4 * needed
                    };
                    continue;
                }
                Err(error) => return Err(Stop::of(&error, device.backend())),
            };
            return Ok(Outcome {
                ending,
                outputs: launch.outputs,
                lines,
            });
        }
        unreachable!("the capacity grows until it is enough")
    }
}

/// Why a launch has no outcome.
enum Stop {
    /// The back end lacks what the kernel needs, and `docs/fragment.md` or `docs/language.md` says so.
    Lacks(&'static str),
    Failed(Failure),
}

impl Stop {
    fn of(error: &Error, backend: Backend) -> Stop {
        let draws = matches!(backend, Backend::Gl33 | Backend::Es30);
        match *error {
            Error::MissingFeature { feature: "f64", .. } if backend != Backend::Gl43 => {
                Stop::Lacks("no f64")
            }
            Error::MissingFeature {
                feature: "work groups",
                ..
            } if draws => Stop::Lacks("no groups"),
            Error::MissingFeature { feature, .. } if draws && feature.contains("atomic") => {
                Stop::Lacks("no atomics")
            }
            _ => Stop::Failed(Failure::new("error", error)),
        }
    }

    fn into_failure(self) -> Failure {
        match self {
            Stop::Lacks(word) => Failure::new("error", word),
            Stop::Failed(failure) => failure,
        }
    }
}
