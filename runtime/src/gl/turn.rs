//! Taking turns on llvmpipe, whose contexts are not safe from each other.
//!
//! Before it touches a buffer or a texture, llvmpipe searches the queued draws of every context in the process, while the
//! thread of such a context may be freeing them. So a device that draws is visited alone. Those that compute have no such
//! queue, and are visited side by side.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Gl;

static DRIVER: RwLock<()> = RwLock::new(());

enum Hold {
    Shared {
        _guard: RwLockReadGuard<'static, ()>,
    },
    Alone {
        _guard: RwLockWriteGuard<'static, ()>,
    },
}

thread_local! {
    /// It has no destructor, so it serves the devices that are dropped as their thread ends. Were it kept in the device,
    /// clippy would take each of a user's devices and buffers for a lock.
    static HOLD: RefCell<Option<ManuallyDrop<Hold>>> = const { RefCell::new(None) };
}

/// Stands for this thread's hold on the driver.
pub(super) struct Turn(PhantomData<*const ()>);

impl Drop for Turn {
    fn drop(&mut self) {
        drop(HOLD.take().map(ManuallyDrop::into_inner));
    }
}

impl Gl {
    /// A thread that has a turn must not wait for another.
    pub(super) fn take_turn(&self) {
        if HOLD.with_borrow(Option::is_none) {
            HOLD.set(Some(ManuallyDrop::new(
                match self.capabilities.computes() {
                    true => Hold::Shared {
                        _guard: DRIVER.read().unwrap_or_else(PoisonError::into_inner),
                    },
                    false => Hold::Alone {
                        _guard: DRIVER.write().unwrap_or_else(PoisonError::into_inner),
                    },
                },
            )));
            self.turn.set(Some(Turn(PhantomData)));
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
