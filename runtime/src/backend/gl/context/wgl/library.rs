//! opengl32.dll. It is loaded when it is first needed, as Windows Server Core may lack it, and never unloaded.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;
use windows_sys::Win32::Graphics::Gdi::HDC;
use windows_sys::core::BOOL;

/// An `HGLRC`.
pub(super) type Handle = *mut c_void;

pub(super) struct Wgl {
    pub(super) create_context: unsafe extern "system" fn(HDC) -> Handle,
    pub(super) delete_context: unsafe extern "system" fn(Handle) -> BOOL,
    pub(super) make_current: unsafe extern "system" fn(HDC, Handle) -> BOOL,
    pub(super) current_context: unsafe extern "system" fn() -> Handle,
    pub(super) current_surface: unsafe extern "system" fn() -> HDC,
    proc_address: unsafe extern "system" fn(*const c_char) -> *const c_void,
    library: Library,
}

impl Wgl {
    pub(super) fn get() -> Option<&'static Self> {
        static LOADED: OnceLock<Option<Wgl>> = OnceLock::new();
        LOADED.get_or_init(Self::load).as_ref()
    }

    fn load() -> Option<Self> {
        // SAFETY: the system's OpenGL may be loaded at any time, and the types are those of wingdi.h.
        unsafe {
            let library = Library::new("opengl32.dll").ok()?;
            Some(Self {
                create_context: *library.get(b"wglCreateContext\0").ok()?,
                delete_context: *library.get(b"wglDeleteContext\0").ok()?,
                make_current: *library.get(b"wglMakeCurrent\0").ok()?,
                current_context: *library.get(b"wglGetCurrentContext\0").ok()?,
                current_surface: *library.get(b"wglGetCurrentDC\0").ok()?,
                proc_address: *library.get(b"wglGetProcAddress\0").ok()?,
                library,
            })
        }
    }

    /// The current context's function of that name, or null.
    pub(super) fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends in a zero, and nothing is assumed of what it names.
        unsafe {
            match (self.proc_address)(name.as_ptr()) {
                // OpenGL 1.1's functions are only exported. Some drivers say so with a small number in place of null.
                missing if (-1..=3).contains(&(missing.addr() as isize)) => self
                    .library
                    .get(name.to_bytes_with_nul())
                    .map_or(ptr::null(), |exported| *exported),
                address => address,
            }
        }
    }

    /// # Safety
    ///
    /// `F` must be the type of a pointer to the function of that name.
    pub(super) unsafe fn extension<F>(&self, name: &CStr) -> Option<F> {
        let address = self.function(name);
        // SAFETY: the caller vouches for it.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }
}
