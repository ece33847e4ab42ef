//! Bounds what the host does past a check that the device has failed.
//!
//! The host does not wait for the device's checks, so it may run code that Rust would never reach, with values that
//! those checks would have ruled out. Nothing of that shows: the device's panic is delivered before the host's, and
//! tasks that rely on a check do nothing once it has failed. What is left is time and memory. So the host's loops poll
//! the panic record, without waiting, and the host waits before a step that may be far too large.

use super::{Halt, Launch};
use crate::Error;
use crate::backend::engine::{Cargo, DownloadId, Engine};

/// Work is counted in rounds of the host's loops. A dispatch takes about as long as this many.
const DISPATCH_WORK: u32 = 1 << 10;
/// The work between two looks at the panic record: milliseconds, where a look takes microseconds.
const WORK_BETWEEN_LOOKS: u32 = 1 << 20;
/// A browser tells nothing until the page returns to it, so after this many looks in vain the host waits.
const MOST_LOOKS_IN_A_BROWSER: u32 = 8;
/// Scratch up to this size is allocated without a wait.
const HARMLESS_BYTES: u64 = 16 << 20;
/// A software renderer takes seconds for the largest dispatches even if they do nothing, and costs little to wait for.
const HARMLESS_GROUPS_IN_SOFTWARE: u64 = 1 << 16;

/// How far the host has run ahead of the device.
#[derive(Default)]
pub(super) struct Speculation {
    /// Whether this launch has queued a task since it last waited.
    is_ahead: bool,
    /// Since the last look or wait.
    work: u32,
    /// The panic record on its way to the host, and how often it has been looked for.
    record: Option<(DownloadId, u32)>,
    /// The largest scratch that any launch on this device has had.
    most_bytes: u64,
}

impl Speculation {
    /// After a wait, and at the end of a launch.
    #[inline]
    pub(super) fn reset(&mut self, engine: &mut impl Engine) {
        self.is_ahead = false;
        self.work = 0;
        if let Some((record, _)) = self.record.take() {
            engine.discard(record);
        }
    }

    #[inline]
    pub(super) fn note_dispatch(&mut self) {
        self.is_ahead = true;
        self.work += DISPATCH_WORK;
    }
}

impl Launch<'_> {
    /// Starts each round of a loop on the host. It halts some time after a task has panicked.
    #[inline]
    pub fn poll(&mut self) -> Result<(), Halt> {
        self.speculation.work += 1;
        if self.speculation.work < WORK_BETWEEN_LOOKS {
            return Ok(());
        }
        self.look().map_err(|error| self.halt(error))
    }

    #[cold]
    fn look(&mut self) -> Result<(), Error> {
        self.speculation.work = 0;
        let (record, looks) = match self.speculation.record.take() {
            Some(awaited) => awaited,
            None if self.engine.may_have_panicked() => (self.engine.download(Cargo::NOTHING)?, 0),
            None => return Ok(()),
        };
        let is_overdue = cfg!(target_family = "wasm") && looks == MOST_LOOKS_IN_A_BROWSER;
        if is_overdue || self.engine.is_ready(&record) {
            return self.engine.collect(record, &mut []);
        }
        self.speculation.record = Some((record, looks.saturating_add(1)));
        Ok(())
    }

    /// Halts if a task has panicked. It waits, unless no task could have.
    pub(super) fn catch_up(&mut self) -> Result<(), Halt> {
        self.speculation.reset(self.engine);
        self.engine
            .check_for_panic()
            .map_err(|error| self.halt(error))
    }

    #[inline]
    pub(super) fn catch_up_before_large(&mut self, [x, y]: [u32; 2]) -> Result<(), Halt> {
        let is_large = u64::from(x) * u64::from(y) > HARMLESS_GROUPS_IN_SOFTWARE;
        if is_large && self.speculation.is_ahead && self.is_software() {
            self.catch_up()?;
        }
        Ok(())
    }

    /// Gives a scratch buffer `len` elements, which have no values yet.
    pub fn allocate(&mut self, buffer: usize, len: u32, stride: usize) -> Result<(), Halt> {
        let bytes = u64::from(len) * stride as u64;
        let is_large = bytes > self.speculation.most_bytes.max(HARMLESS_BYTES);
        if is_large && self.speculation.is_ahead {
            self.catch_up()?;
        }
        match self
            .engine
            .allocate(&self.kernel.table, buffer, len, stride)
        {
            Ok(elements) => {
                self.elements[buffer] = elements;
                self.speculation.most_bytes = self.speculation.most_bytes.max(bytes);
                Ok(())
            }
            Err(refusal) => {
                let earlier = self.engine.check_for_panic().err();
                Err(self.halt(earlier.filter(Error::is_from_kernel).unwrap_or(refusal)))
            }
        }
    }
}
