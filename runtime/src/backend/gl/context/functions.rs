//! Loading OpenGL's functions.
//!
//! A context may be lost at any moment, and then has null for every string. glow panics at that, or reads through it,
//! so it is never given the driver's own functions for strings.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use glow::HasContext;

use super::platform;

type GetString = unsafe extern "system" fn(u32) -> *const c_char;
type GetStringAt = unsafe extern "system" fn(u32, u32) -> *const c_char;

/// # Safety
///
/// A context must be current, and `address` must give its function of that name, or null.
pub(super) unsafe fn load(
    address: impl Fn(&CStr) -> *const c_void,
) -> Result<glow::Context, String> {
    let address = |name: &CStr| match name.to_bytes() {
        b"glGetString" => get_string as *const c_void,
        b"glGetStringi" => get_string_at as *const c_void,
        _ => watched(name, address(name)),
    };
    // SAFETY: that is the function's type, and the caller vouches for the rest.
    unsafe {
        match current_function::<GetString>(c"glGetString") {
            None => Err("its driver does not hand out OpenGL's core functions".to_owned()),
            Some(get_string) if get_string(glow::VERSION).is_null() => {
                Err("its context does not answer".to_owned())
            }
            Some(_) => Ok(glow::Context::from_loader_function_cstr(address)),
        }
    }
}

/// A function of the current context, whoever made that, unless the platform does not know the context. A driver may
/// also give an address for a function that it lacks.
///
/// # Safety
///
/// `F` must be the type of a pointer to the function of that name.
pub(crate) unsafe fn current_function<F>(name: &CStr) -> Option<F> {
    let address = watched(name, platform::current_function(name));
    // SAFETY: the caller vouches for it.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// One of the current context's strings, or an empty one if it does not answer. `gl` may be the program's.
///
/// # Safety
///
/// The context that `gl` was loaded from must be current.
pub(crate) unsafe fn string(gl: &glow::Context, name: u32) -> String {
    // SAFETY: the caller vouches for the context, and `get_string` always gives a string.
    unsafe {
        if platform::current_identity().is_some() {
            CStr::from_ptr(get_string(name))
                .to_string_lossy()
                .into_owned()
        } else {
            catch_unwind(AssertUnwindSafe(|| gl.get_parameter_string(name))).unwrap_or_default()
        }
    }
}

unsafe extern "system" fn get_string(name: u32) -> *const c_char {
    // glow has to be able to read the version.
    let otherwise = if name == glow::VERSION { c"0.0" } else { c"" };
    // SAFETY: that is the function's type, and it gives null or a string.
    unsafe {
        text_or(
            current_function::<GetString>(c"glGetString").map(|get| get(name)),
            otherwise,
        )
    }
}

unsafe extern "system" fn get_string_at(name: u32, index: u32) -> *const c_char {
    // SAFETY: that is the function's type, and it gives null or a string.
    unsafe {
        text_or(
            current_function::<GetStringAt>(c"glGetStringi").map(|get| get(name, index)),
            c"",
        )
    }
}

/// # Safety
///
/// The answer must be null, or end in a zero.
unsafe fn text_or(answer: Option<*const c_char>, otherwise: &'static CStr) -> *const c_char {
    answer
        // SAFETY: the caller vouches for it.
        .filter(|text| !text.is_null() && unsafe { CStr::from_ptr(*text) }.to_str().is_ok())
        .unwrap_or(otherwise.as_ptr())
}

/// In tests, a stand-in may come between Vitric and the driver.
fn watched(_name: &CStr, address: *const c_void) -> *const c_void {
    #[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
    let address = crate::backend::gl::driver::tests::spy::intercept(_name, address);
    address
}
