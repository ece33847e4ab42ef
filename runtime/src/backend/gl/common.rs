//! What the two engines do alike, as it concerns only their context.

use super::driver::Gl;
use crate::Limits;
use crate::backend::engine::{Description, KernelForm};

/// The description of an engine on `gl`, but for the limits that depend on its kind of shaders.
pub(super) fn describe(gl: &Gl, form: KernelForm) -> Description {
    let capabilities = &gl.capabilities;
    Description {
        renderer: capabilities.renderer.clone(),
        is_software: capabilities.is_software,
        form,
        limits: Limits {
            loop_iterations: capabilities.quirks.loop_limit,
            watchdog: capabilities.quirks.watchdog.map(|watchdog| watchdog.limit),
            float_atomics: capabilities.float_atomics,
            f64: capabilities.f64,
            extensions: capabilities.extensions(),
            ..Limits::HOST
        },
    }
}

/// Those methods of `Engine`, for a type with the fields `gl` and `clock`.
macro_rules! context_methods {
    () => {
        fn enter(&mut self) -> Result<(), Error> {
            self.gl.begin_guard()
        }

        fn leave(&mut self) {
            self.gl.end_guard();
        }

        fn finish(&mut self) -> Result<(), Error> {
            self.gl.finish()?;
            self.check_for_panic()
        }

        fn programs(&self) -> crate::Programs {
            self.gl.programs()
        }

        fn bundle(&self) -> Result<crate::Bundle, Error> {
            self.gl.bundle()
        }

        fn print(&self, site: &crate::tables::Site, words: &[u32]) {
            self.gl.print(site, words);
        }

        fn start_clock(&mut self) -> Result<(), &'static str> {
            self.clock.start()
        }

        fn read_clock(&mut self) -> Result<(), Error> {
            self.clock.ask()
        }

        fn take_intervals(
            &mut self,
            waits: bool,
        ) -> Result<Vec<Option<std::ops::Range<u64>>>, Error> {
            self.clock.take_intervals(waits)
        }
    };
}

pub(super) use context_methods;
