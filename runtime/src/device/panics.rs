//! When a kernel's panic reaches the program: the earliest is delivered by the next call that waits.

use super::{Device, Shared};
use crate::Error;
use crate::backend::AnyEngine;
use crate::backend::engine::Engine;

impl Device {
    pub(crate) fn has_pending_panic(&self) -> bool {
        self.0.pending.borrow().is_some()
    }

    pub(crate) fn pending_panic(&self) -> Option<Error> {
        self.0.pending.borrow().clone()
    }

    pub(crate) fn deliveries(&self) -> u64 {
        self.0.deliveries.get()
    }

    /// Keeps `panic` for the next call that waits.
    pub(crate) fn defer_panic(&self, panic: Error) {
        self.0.pending.borrow_mut().get_or_insert(panic);
    }

    /// Returns the earliest panic, and forgets any other.
    pub(crate) fn deliver_panic(&self) -> Result<(), Error> {
        self.deliver_panic_after(Engine::check_for_panic)
    }

    /// The same, given a `read` from the engine that returns the panic recorded there. That one is the earlier, since
    /// nothing is dispatched while the host has one.
    pub(crate) fn deliver_panic_after(
        &self,
        read: impl FnOnce(&mut AnyEngine) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut engine = self.enter()?;
        engine.trim();
        read(&mut engine).inspect_err(|error| {
            if error.is_from_kernel() {
                self.note_delivery();
            }
        })?;
        self.pending_panic()
            .map_or(Ok(()), Err)
            .inspect_err(|_| self.note_delivery())
    }

    /// For a caller that delivers the earliest panic from a copy of its own.
    pub(crate) fn forget_panics(&self) -> Result<(), Error> {
        self.note_delivery();
        self.enter()?.clear_panic()
    }

    fn note_delivery(&self) {
        self.0.pending.take();
        self.0.deliveries.update(|count| count + 1);
    }
}

impl Shared {
    /// Prints the earliest panic that no call has returned.
    pub(super) fn report_undelivered_panic(&self) {
        let recorded = self.enter().and_then(|mut engine| engine.check_for_panic());
        let recorded = recorded.err().filter(Error::is_from_kernel);
        if let Some(panic) = recorded.or_else(|| self.pending.take()) {
            complain(&format!(
                "vitric: no call waited for this error before its device was dropped: {panic}"
            ));
        }
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn complain(text: &str) {
    use std::io::Write;
    // `eprintln!` could panic, within a drop.
    let _ = writeln!(std::io::stderr(), "{text}");
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn complain(text: &str);
}
