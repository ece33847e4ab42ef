//! GL's error flags, and what each means for the device.
//!
//! Asking for them stalls a threaded driver, so calls that only queue work leave them to be found later. A flag that is
//! found then does not say which command was skipped. No buffer can be trusted any more, and the device fails for good.
//! Only within an [`attempt`](Gl::attempt) is the damage known.

use std::cell::{Cell, OnceCell};

use glow::HasContext;

use super::Gl;
use crate::Error;

const CONTEXT_LOST_WEBGL: u32 = 0x9242;
/// GL has a flag for each kind of error. The bound is for lost contexts that report one without end.
const MOST_FLAGS: usize = 8;

#[derive(Default)]
pub(super) struct Faults {
    /// What every call returns from now on.
    fatal: OnceCell<Error>,
    /// The bytes that the running attempt asks for.
    attempt: Cell<Option<usize>>,
}

impl Faults {
    #[inline]
    pub(super) fn check_alive(&self) -> Result<(), Error> {
        self.fatal.get().map_or(Ok(()), |error| Err(repeat(error)))
    }
}

/// A copy of an error is 2 kB of code, which is to stay out of the many callers.
#[cold]
#[inline(never)]
fn repeat(error: &Error) -> Error {
    error.clone()
}

impl Gl {
    /// Runs `work`, which changes only objects that it makes, of so many bytes. If it fails, the device goes on.
    ///
    /// A call that binds a new object may fail too, so `work` has to [`check`](Self::check) before it changes what is bound.
    pub(crate) fn attempt<R>(
        &self,
        bytes: usize,
        doing: &str,
        work: impl FnOnce() -> Result<R, Error>,
    ) -> Result<R, Error> {
        let outer = self.begin_attempt(bytes)?;
        let outcome = work();
        self.end_attempt(outer, doing).and(outcome)
    }

    /// Returns the bytes of the attempt around it, if there is one.
    #[inline(never)]
    fn begin_attempt(&self, bytes: usize) -> Result<Option<usize>, Error> {
        self.check("running queued work")?;
        let outer = self.faults.attempt.get();
        self.faults.attempt.set(outer.max(Some(bytes)));
        Ok(outer)
    }

    #[inline(never)]
    fn end_attempt(&self, outer: Option<usize>, doing: &str) -> Result<(), Error> {
        let checked = self.check(doing);
        self.faults.attempt.set(outer);
        checked
    }

    /// Turns the flags that are set, if any, into an error.
    #[inline(never)]
    pub(super) fn check(&self, doing: &str) -> Result<(), Error> {
        self.take_flags()?
            .map_or(Ok(()), |code| Err(self.describe(code, doing)))
    }

    /// Within an attempt, whether GL has found fault with values that came from the program.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn was_refused(&self, doing: &str) -> Result<bool, Error> {
        match self.take_flags()? {
            Some(code @ glow::OUT_OF_MEMORY) => Err(self.describe(code, doing)),
            code => Ok(code.is_some()),
        }
    }

    #[cold]
    fn describe(&self, code: u32, doing: &str) -> Error {
        let name = match code {
            glow::INVALID_ENUM => "GL_INVALID_ENUM".to_owned(),
            glow::INVALID_VALUE => "GL_INVALID_VALUE".to_owned(),
            glow::INVALID_OPERATION => "GL_INVALID_OPERATION".to_owned(),
            glow::OUT_OF_MEMORY => "GL_OUT_OF_MEMORY".to_owned(),
            _ => format!("GL error {code:#06x}"),
        };
        match self.faults.attempt.get() {
            Some(bytes @ 1..) if code == glow::OUT_OF_MEMORY => Error::OutOfMemory { bytes },
            Some(_) => Error::driver(format!("{name} while {doing}")),
            None => self.fail(Error::device_lost(format!(
                "the driver skipped a command ({name} while {doing})"
            ))),
        }
    }

    /// The error for a call that is known to have failed.
    #[cold]
    pub(super) fn failure(&self, doing: &str) -> Error {
        self.check(doing)
            .err()
            .unwrap_or_else(|| Error::driver(format!("an unnamed error while {doing}")))
    }

    /// Clears the flags, and returns one of them. Only a lost context is an error here.
    pub(super) fn take_flags(&self) -> Result<Option<u32>, Error> {
        // SAFETY: the context is current.
        let code = unsafe { take_flags(self.current()?) }.map_err(|lost| self.fail(lost))?;
        if code.is_some() {
            // The skipped command may have been a binding or a barrier.
            self.state.forget();
            self.hazards.forget_barriers();
        }
        Ok(code)
    }

    /// Has every call from now on fail.
    #[cold]
    pub(super) fn lose(&self, reason: &str) -> Error {
        self.fail(Error::device_lost(reason.to_owned()))
    }

    fn fail(&self, error: Error) -> Error {
        repeat(self.faults.fatal.get_or_init(|| error))
    }
}

/// # Safety
///
/// The context must be current.
unsafe fn take_flags(gl: &glow::Context) -> Result<Option<u32>, Error> {
    let mut first = None;
    for _ in 0..MOST_FLAGS {
        // SAFETY: the caller vouches for it.
        match unsafe { gl.get_error() } {
            glow::NO_ERROR => break,
            glow::CONTEXT_LOST | CONTEXT_LOST_WEBGL => return Err(Error::context_lost()),
            code => _ = first.get_or_insert(code),
        }
    }
    Ok(first)
}

/// The answers to the questions that come before there is a [`Gl`], unless the driver has failed to give one.
///
/// # Safety
///
/// The context must be current.
pub(super) unsafe fn ask<R>(
    gl: &glow::Context,
    questions: impl FnOnce(&glow::Context) -> Result<R, String>,
) -> Result<R, String> {
    // SAFETY: the caller vouches for it.
    let flags = || unsafe { take_flags(gl) }.map_err(|lost| lost.to_string());
    flags()?;
    let answers = questions(gl);
    match flags()? {
        None => answers,
        Some(code) => Err(format!(
            "it did not say what it can do (GL error {code:#06x})"
        )),
    }
}
