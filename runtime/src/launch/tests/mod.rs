//! Launches of kernels whose tables and shaders are written by hand, on each GL back end.

mod allocations;
mod barriers;
mod dispatch;
pub(crate) mod kernels;
mod panics;
mod waits;

use std::io::Write;

use crate::backend::any::on_gl::compute;
use crate::backend::gl::compute::Compute;
use crate::{Backend, Device, Error};

type Outcome = Result<(), Error>;

/// Runs `test` on each back end with compute shaders.
pub(crate) fn each_gl_backend(test: impl Fn(&Device) -> Outcome) {
    each_of(&[Backend::Gl43, Backend::Es31], test);
}

/// One that does not open is announced, or fails the test under `CI=true`.
pub(crate) fn each_of(backends: &[Backend], test: impl Fn(&Device) -> Outcome) {
    for &backend in backends {
        match Device::open(backend) {
            Ok(gpu) => test(&gpu)
                .and_then(|()| gpu.sync())
                .unwrap_or_else(|error| panic!("on {gpu}: {error}")),
            Err(error) if std::env::var("CI").is_ok_and(|ci| ci == "true") => panic!("{error}"),
            // Written past the test runner's capture, so that a passing run shows it.
            Err(error) => writeln!(std::io::stderr(), "skipping a launch test: {error}").unwrap(),
        }
    }
}

pub(crate) fn with_compute<R>(gpu: &Device, look: impl FnOnce(&mut Compute) -> R) -> R {
    look(compute(&mut gpu.enter().unwrap()).expect("it has compute shaders"))
}

/// The kernel's name, the message and the line of the panic that `outcome` must be.
#[track_caller]
fn panic_of<T: std::fmt::Debug>(outcome: Result<T, Error>) -> (&'static str, String, u32) {
    match outcome {
        Err(Error::Panic {
            kernel,
            message,
            line,
            ..
        }) => (kernel, message, line),
        other => panic!("expected a panic, not {other:?}"),
    }
}
