//! Has queued work prove that it ended, on drivers that kill it without a word and then run what follows.
//!
//! The device keeps a *tally* of the work that has ended, and the host one of what it has queued. Every download brings the
//! device's along, and the device is lost if the two differ. A tally that has fallen behind never catches up, so later work
//! hides nothing. Nor does any value that was made of partial data get out, such as a reduction that miscounted its groups.
//!
//! | Work | What adds to the tally | Module |
//! |---|---|---|
//! | A dispatch | Each group, once all its invocations have ended | `groups` |
//! | A draw | A small draw after it, if each texel bears the first one's stamp | `passes` |
//! | A copy, a write or a clear | The next of the above, or else a *receipt*: a dispatch or a draw that does nothing else | |
//!
//! The last row rests on how work is killed: with a command goes the rest of its submission. So a receipt is sent before
//! Vitric flushes, and before it returns to a program that might.

mod groups;
mod passes;

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) use self::groups::GroupTally;
pub(crate) use self::passes::PassTally;
use super::Gl;
use crate::Error;

/// The host's side. A back end owns the device's tally, whose objects keep the context alive.
#[derive(Default)]
pub(super) struct Proof {
    groups: OnceCell<Weak<GroupTally>>,
    passes: OnceCell<Weak<PassTally>>,
    /// What the tally comes to once all that is queued has ended. It wraps around.
    expected: Cell<u32>,
    is_receipt_due: Cell<bool>,
}

impl Proof {
    /// Each device starts from another number, so that no tally that was left in memory passes for its own.
    fn first_tally() -> u32 {
        const SPACING: u32 = 0x9e37_79b9;
        static NEXT: AtomicU32 = AtomicU32::new(SPACING);
        NEXT.fetch_add(SPACING, Ordering::Relaxed)
    }

    fn expect(&self, tally: u32) {
        self.expected.set(tally);
        self.is_receipt_due.set(false);
    }
}

impl Gl {
    #[inline]
    pub(super) fn group_tally(&self) -> Option<Rc<GroupTally>> {
        self.proof.groups.get()?.upgrade()
    }

    #[inline]
    pub(super) fn pass_tally(&self) -> Option<Rc<PassTally>> {
        self.proof.passes.get()?.upgrade()
    }

    /// Counts a command that cannot prove itself.
    #[inline]
    pub(super) fn note_transfer(&self) -> Result<(), Error> {
        let is_due = self.capabilities.quirks.kills_silently;
        self.proof.is_receipt_due.set(is_due);
        self.note_command()
    }

    /// To be called before the queued work may be submitted.
    #[inline]
    pub(super) fn send_due_receipt(&self) -> Result<(), Error> {
        match self.proof.is_receipt_due.get() {
            true => self.send_receipt(),
            false => Ok(()),
        }
    }

    #[cold]
    fn send_receipt(&self) -> Result<(), Error> {
        self.group_tally()
            .map_or(Ok(()), |tally| tally.send_receipt(None))?;
        self.pass_tally()
            .map_or(Ok(()), |tally| tally.send_receipt())
    }

    /// Waits for the tally, if there is one, and checks it.
    pub(super) fn check_tally(&self) -> Result<(), Error> {
        self.group_tally().map_or(Ok(()), |tally| tally.check())?;
        self.pass_tally().map_or(Ok(()), |tally| tally.check())
    }

    /// Links the tally's own programs now, and not at their first use.
    pub(crate) fn warm_tally(&self) -> Result<(), Error> {
        self.group_tally()
            .map_or(Ok(()), |tally| tally.program().map(drop))?;
        self.pass_tally()
            .map_or(Ok(()), |tally| tally.pipelines().map(drop))
    }

    /// Loses the device unless a download's copy of the tally is as expected. The copy's first word counts what has ended,
    /// and its second how much of that the host could not know of.
    pub(super) fn compare_tally(&self, copy: &[u8], expected: u32) -> Result<(), Error> {
        let [ended, indirect]: [u32; 2] = bytemuck::pod_read_unaligned(&copy[..8]);
        match ended.wrapping_sub(indirect) == expected {
            true => Ok(()),
            false => {
                Err(self
                    .lose("some of its work did not run to the end, as when a watchdog kills it"))
            }
        }
    }
}

/// A shader for this stage, as a driver that kills silently has to get it. Its `main` becomes an ordinary function, which an
/// epilogue calls from a new one. So no `return` gets past the proof.
pub(super) fn proving(stage: u32, source: &str) -> String {
    let followed_by = |epilogue| source.replace("void main(", "void rs_main(") + epilogue;
    match stage {
        glow::COMPUTE_SHADER => followed_by(groups::EPILOGUE),
        glow::FRAGMENT_SHADER => followed_by(passes::EPILOGUE),
        _ => source.to_owned(),
    }
}
