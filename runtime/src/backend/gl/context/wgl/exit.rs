//! Knowing that this thread is ending.
//!
//! Windows runs the destructors of thread-locals under the loader's lock, and after it has told the driver that the
//! thread is gone. The driver must not be called from there. The destructors of fiber-locals run before all that.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use windows_sys::Win32::System::Threading::{FlsAlloc, FlsSetValue};

thread_local!(static HAS_BEGUN: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is ending. It is known only after [`watch`].
pub(super) fn has_begun() -> bool {
    HAS_BEGUN.get()
}

/// Returns whether it worked.
pub(super) fn watch() -> bool {
    static SLOT: OnceLock<u32> = OnceLock::new();
    extern "system" fn note(_: *const c_void) {
        HAS_BEGUN.set(true);
    }
    // SAFETY: the window has pinned the module that holds `note`, which ignores the value. A bad slot is refused.
    unsafe { FlsSetValue(*SLOT.get_or_init(|| FlsAlloc(Some(note))), ptr::dangling()) != 0 }
}
