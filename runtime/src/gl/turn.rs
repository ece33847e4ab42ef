//! Taking turns on llvmpipe, whose contexts are not safe from each other.
//!
//! Before it touches a buffer or a texture, llvmpipe searches the queued draws of every context in the process, while the
//! thread of such a context may be freeing them. So a device that draws is visited alone. Those that compute have no such
//! queue, and are visited side by side.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Gl;

static DRIVER: RwLock<()> = RwLock::new(());
thread_local!(static HAS_TURN: Cell<bool> = const { Cell::new(false) });

pub(super) enum Turn {
    Shared { _guard: RwLockReadGuard<'static, ()> },
    Alone { _guard: RwLockWriteGuard<'static, ()> },
}

impl Drop for Turn {
    fn drop(&mut self) {
        HAS_TURN.set(false);
    }
}

impl Gl {
    /// A thread that has a turn must not wait for another.
    pub(super) fn take_turn(&self) {
        if !HAS_TURN.replace(true) {
            self.turn.set(Some(match self.capabilities.computes() {
                true => Turn::Shared { _guard: DRIVER.read().unwrap_or_else(PoisonError::into_inner) },
                false => Turn::Alone { _guard: DRIVER.write().unwrap_or_else(PoisonError::into_inner) },
            }));
        }
    }

    /// For work within a visit that touches no buffer or texture, and that is long or may wait for another thread.
    pub(crate) fn out_of_turn<R>(&self, work: impl FnOnce() -> R) -> R {
        let had_turn = self.turn.take().is_some();
        let outcome = work();
        if had_turn {
            self.take_turn();
        }
        outcome
    }
}
