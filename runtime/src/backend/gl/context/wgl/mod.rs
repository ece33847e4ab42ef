//! Contexts through WGL, on Windows.
//!
//! It calls WGL itself, since glutin 0.32 would take something away and save little:
//!
//! - It links opengl32.dll, so that a program does not start where that is missing, in place of running on `Cpu`.
//! - It asks for word of a reset only together with robust access to buffers, which checks every access a second time.
//! - It cannot put back a context that it did not make, and opening a display takes away the one that was current.
//! - It needs a window from its caller, so the window and its thread would stay.

mod exit;
mod library;
mod window;

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use windows_sys::Win32::Foundation::SetLastError;
use windows_sys::Win32::Graphics::Gdi::HDC;
use windows_sys::core::BOOL;

use self::library::{Handle, Wgl};
use self::window::{Window, failure};
use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str = "install the driver that your GPU's maker offers";

// From `WGL_ARB_create_context` and the extensions that build on it.
const MAJOR_VERSION: i32 = 0x2091;
const MINOR_VERSION: i32 = 0x2092;
const PROFILE_MASK: i32 = 0x9126;
const CORE_PROFILE: i32 = 0x1;
const ES_PROFILE: i32 = 0x4;
const RESET_NOTIFICATION_STRATEGY: i32 = 0x8256;
const LOSE_CONTEXT_ON_RESET: i32 = 0x8252;

pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    static ONLY: [Adapter; 1] = [Adapter(OnceLock::new())];
    Ok(&ONLY)
}

/// The GPU that Windows gives to the program. WGL has no portable way to reach another.
pub(super) struct Adapter(OnceLock<Result<Window, String>>);

impl Adapter {
    pub(super) fn name(&self) -> &str {
        "the display's GPU"
    }

    /// Only a context can tell.
    pub(super) fn is_software(&self) -> bool {
        false
    }

    pub(super) fn has_driver(&self) -> bool {
        self.window().is_ok()
    }

    fn window(&self) -> Result<&Window, String> {
        self.0
            .get_or_init(Window::open)
            .as_ref()
            .map_err(String::clone)
    }

    pub(super) fn create(&'static self, api: Api, version: (u8, u8)) -> Result<Native, String> {
        let window = self.window()?;
        if exit::has_begun() || !exit::watch() {
            return Err("the thread is ending, or has no fiber-local storage left".to_owned());
        }
        let profile = match api {
            Api::Desktop => CORE_PROFILE,
            Api::Embedded if window.offers_embedded => ES_PROFILE,
            Api::Embedded => {
                return Err(api.refusal(version, "it lacks WGL_EXT_create_context_es2_profile"));
            }
        };
        let plain = [
            MAJOR_VERSION,
            version.0.into(),
            MINOR_VERSION,
            version.1.into(),
            PROFILE_MASK,
            profile,
        ];
        let create = |more: &[i32]| {
            let list = [&plain, more, &[0]].concat();
            let _lock = lock_driver();
            // SAFETY: the function is that of the surface's driver, and the list ends in a zero.
            let context = unsafe {
                // Not every driver leaves a code when it fails.
                SetLastError(0);
                (window.create_context)(window.surface, ptr::null_mut(), list.as_ptr())
            };
            if context.is_null() {
                Err(failure("its driver refused"))
            } else {
                Ok(context)
            }
        };
        // The context is lost when the GPU is reset, if the driver offers that. Otherwise it would go on with garbage.
        let context =
            create(&[RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET]).or_else(|_| create(&[]));
        Ok(Native {
            window,
            context: context.map_err(|why| api.refusal(version, why))?,
        })
    }
}

/// Windows does not lock the device context, which threads share here.
fn lock_driver() -> MutexGuard<'static, ()> {
    static DRIVER: Mutex<()> = Mutex::new(());
    DRIVER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Native {
    window: &'static Window,
    context: Handle,
}

impl Native {
    pub(super) fn identity(&self) -> Identity {
        Identity(self.context.addr())
    }

    #[inline]
    pub(super) fn is_current(&self) -> bool {
        // SAFETY: it may be called at any time.
        !exit::has_begun() && unsafe { (self.window.wgl.current_context)() } == self.context
    }

    pub(super) fn make_current(&self, _in_place_of: Option<&Binding>) -> Result<(), Error> {
        if exit::has_begun() {
            return Err(Error::driver(
                "it cannot be called from a thread that is ending",
            ));
        }
        let _lock = lock_driver();
        // SAFETY: the context is alive, and was made for the surface.
        let is_done =
            unsafe { (self.window.wgl.make_current)(self.window.surface, self.context) } != 0;
        if is_done {
            Ok(())
        } else {
            Err(Error::driver(failure("the context was not made current")))
        }
    }

    pub(super) fn function(&self, name: &CStr) -> *const c_void {
        self.window.wgl.function(name)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: the context is this value's own.
        unsafe {
            if exit::has_begun() {
                self.window.delete_later(self.context);
            } else {
                let _lock = lock_driver();
                (self.window.wgl.delete_context)(self.context);
            }
        }
    }
}

/// Tells a context from all others that are alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity(usize);

pub(super) fn current_identity() -> Option<Identity> {
    current_context().map(|(_, context)| Identity(context.addr()))
}

pub(super) fn current_function(name: &CStr) -> *const c_void {
    current_context().map_or(ptr::null(), |(wgl, _)| wgl.function(name))
}

fn current_context() -> Option<(&'static Wgl, Handle)> {
    let wgl = Wgl::get().filter(|_| !exit::has_begun())?;
    // SAFETY: it may be called at any time.
    Some((wgl, unsafe { (wgl.current_context)() })).filter(|(_, context)| !context.is_null())
}

pub(super) fn may_stay_current() -> bool {
    true
}

pub(super) fn release() {
    if let Some((wgl, _)) = current_context() {
        let _lock = lock_driver();
        // SAFETY: it may be called at any time.
        unsafe { (wgl.make_current)(ptr::null_mut(), ptr::null_mut()) };
    }
}

/// `wglMakeContextCurrentARB`, which takes a surface to draw on and one to read from.
type MakeCurrentWithTwo = unsafe extern "system" fn(HDC, HDC, Handle) -> BOOL;

/// A context with what it draws on.
pub(super) struct Binding {
    wgl: &'static Wgl,
    context: Handle,
    draw: HDC,
    /// Only if it is not `draw`.
    read: Option<(HDC, MakeCurrentWithTwo)>,
}

impl Binding {
    pub(super) fn current() -> Option<Self> {
        let (wgl, context) = current_context()?;
        // SAFETY: a context is current, and the types are those of wglext.h.
        unsafe {
            let draw = (wgl.current_surface)();
            let read = wgl
                .extension::<unsafe extern "system" fn() -> HDC>(c"wglGetCurrentReadDCARB")
                .map(|get| get());
            let read = read.filter(|read| !read.is_null() && *read != draw);
            let read =
                read.and_then(|read| Some((read, wgl.extension(c"wglMakeContextCurrentARB")?)));
            Some(Self {
                wgl,
                context,
                draw,
                read,
            })
        }
    }

    pub(super) fn identity(&self) -> Identity {
        Identity(self.context.addr())
    }

    /// Makes it current again. If that fails, WGL leaves nothing current.
    pub(super) fn restore(&self) {
        let _lock = lock_driver();
        // SAFETY: WGL checks the handles. The extension's function is called with its own context current.
        unsafe {
            if (self.wgl.make_current)(self.draw, self.context) != 0
                && let Some((read, make_current)) = self.read
            {
                make_current(self.draw, read, self.context);
            }
        }
    }
}
