//! The driver lock, for llvmpipe, whose contexts are not safe from each other.
//!
//! Before it touches a buffer or a texture, llvmpipe searches the queued draws of every context in the process, while
//! the thread of such a context may be freeing them. So a device that draws takes the lock alone. Those that compute
//! have no such queue, and share it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Gl;
use crate::tables::Site;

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
    /// It has no destructor, so it serves the devices that are dropped as their thread ends. Were it kept in the
    /// device, clippy would take each of a user's devices and buffers for a lock.
    static HOLD: RefCell<Option<ManuallyDrop<Hold>>> = const { RefCell::new(None) };
}

/// Stands for this thread's hold on the driver.
pub(super) struct DriverLock(PhantomData<*const ()>);

impl Drop for DriverLock {
    fn drop(&mut self) {
        drop(HOLD.take().map(ManuallyDrop::into_inner));
    }
}

impl Gl {
    /// A thread that holds the lock must not wait for it again.
    pub(super) fn lock_driver(&self) {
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
            self.driver_lock.set(Some(DriverLock(PhantomData)));
        }
    }

    /// For work under a context guard that touches no buffer or texture, and that is long or may wait for another
    /// thread.
    pub(crate) fn without_driver_lock<R>(&self, work: impl FnOnce() -> R) -> R {
        let was_locked = self.driver_lock.take().is_some();
        let outcome = work();
        if was_locked {
            self.lock_driver();
        }
        outcome
    }

    pub(crate) fn print(&self, site: &Site, words: &[u32]) {
        // Another thread may hold the stream's lock across its calls.
        self.without_driver_lock(|| site.print(words));
    }
}
