//! What the examples do around their work: open a device, check options, write a file, report a failure.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use vitric::{Backend, Device};

/// Turns a failure into one line and a non-zero exit.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!(
                "error: {}",
                format!("{error:#}").trim_end().replace('\n', " ")
            );
            ExitCode::FAILURE
        }
    }
}

/// Opens the best device and names it. On `Cpu` it also says why no GL driver opened.
pub fn open_device() -> Result<Device> {
    let gpu = Device::new()?;
    eprintln!("running on {gpu}");
    if gpu.backend() == Backend::Cpu {
        gpu.skipped().iter().for_each(|why| eprintln!("  {why}"));
    }
    Ok(gpu)
}

/// A clap parser for a number within `range`.
pub fn number_in(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!(
                "expected a number from {} to {}",
                range.start(),
                range.end()
            )
        })
    }
}

/// A file that was found writable before the long work, and is left as it is until the result is complete.
pub struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    pub fn check(path: &'a Path) -> Result<Self> {
        let probe = match File::create_new(path).map(drop) {
            Ok(()) => fs::remove_file(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                File::options().write(true).open(path).map(drop)
            }
            Err(error) => Err(error),
        };
        probe.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self(path))
    }

    pub fn save(self, bytes: &[u8]) -> Result<()> {
        fs::write(self.0, bytes).with_context(|| format!("cannot write {}", self.0.display()))?;
        eprintln!("saved {}", self.0.display());
        Ok(())
    }
}
