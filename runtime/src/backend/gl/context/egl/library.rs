//! libEGL. It is loaded when it is first needed, so that a program starts without it, and never unloaded.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use glutin_egl_sys::egl::types::{EGLDisplay, EGLenum, EGLint};
use glutin_egl_sys::egl::{self, Egl};
use libloading::Library;

pub(super) struct Loaded {
    egl: Egl,
    _library: Library,
}

// SAFETY: it holds only the addresses of functions, and EGL may be called from any thread.
unsafe impl Send for Loaded {}
// SAFETY: likewise.
unsafe impl Sync for Loaded {}

/// EGL 1.4's functions are all there. Those of an extension are there if it is advertised.
pub(super) fn get() -> Option<&'static Egl> {
    static LOADED: OnceLock<Option<Loaded>> = OnceLock::new();
    LOADED.get_or_init(load).as_ref().map(|loaded| &loaded.egl)
}

fn load() -> Option<Loaded> {
    type GetProcAddress = unsafe extern "system" fn(*const c_char) -> *const c_void;
    // SAFETY: the system's EGL may be loaded at any time, and that is the function's type.
    unsafe {
        // Android's has no version in its name.
        let library = Library::new("libEGL.so.1")
            .or_else(|_| Library::new("libEGL.so"))
            .ok()?;
        let get_proc_address = *library.get::<GetProcAddress>(b"eglGetProcAddress\0").ok()?;
        // Before EGL 1.5, core functions are only exported, and those of extensions only handed out.
        let egl = Egl::load_with(|name| match library.get::<*const c_void>(name.as_bytes()) {
            Ok(exported) => *exported,
            Err(_) => {
                CString::new(name).map_or(ptr::null(), |name| get_proc_address(name.as_ptr()))
            }
        });
        // EGL 1.4 added it.
        egl.GetCurrentContext.is_loaded().then_some(Loaded {
            egl,
            _library: library,
        })
    }
}

/// A list of extensions.
#[derive(Clone, Default)]
pub(super) struct Extensions(String);

impl Extensions {
    /// Those of an initialised display or, for `NO_DISPLAY`, those of the library.
    pub(super) fn of(egl: &Egl, display: EGLDisplay) -> Self {
        // SAFETY: EGL checks the handle, and gives null or a string.
        Self(
            unsafe { text(egl.QueryString(display, egl::EXTENSIONS as EGLint)) }
                .unwrap_or_default(),
        )
    }

    pub(super) fn new(list: String) -> Self {
        Self(list)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.split(' ').any(|known| known == name)
    }
}

/// # Safety
///
/// `string` must be null, or end in a zero.
pub(super) unsafe fn text(string: *const c_char) -> Option<String> {
    (!string.is_null()).then(|| {
        // SAFETY: the caller vouches for it.
        unsafe { CStr::from_ptr(string) }
            .to_string_lossy()
            .into_owned()
    })
}

/// Why this thread's last call failed.
pub(super) struct Failure(pub(super) EGLenum);

impl Failure {
    pub(super) fn last(egl: &Egl) -> Self {
        // SAFETY: it may be called at any time.
        Self(unsafe { egl.GetError() } as EGLenum)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.0 {
            egl::NOT_INITIALIZED => "EGL_NOT_INITIALIZED",
            egl::BAD_ACCESS => "EGL_BAD_ACCESS",
            egl::BAD_ALLOC => "EGL_BAD_ALLOC",
            egl::BAD_ATTRIBUTE => "EGL_BAD_ATTRIBUTE",
            egl::BAD_CONFIG => "EGL_BAD_CONFIG",
            egl::BAD_CONTEXT => "EGL_BAD_CONTEXT",
            egl::BAD_DISPLAY => "EGL_BAD_DISPLAY",
            egl::BAD_MATCH => "EGL_BAD_MATCH",
            egl::BAD_PARAMETER => "EGL_BAD_PARAMETER",
            code => return write!(f, "EGL error {code:#06x}"),
        })
    }
}
