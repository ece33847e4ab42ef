//! Loading OpenGL's functions.

use std::ffi::{CStr, c_char, c_void};

/// # Safety
///
/// A context must be current, and `address` must give its function of that name, or null.
pub(super) unsafe fn load(
    address: impl Fn(&CStr) -> *const c_void,
) -> Result<glow::Context, String> {
    #[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
    let address =
        |name: &CStr| crate::backend::gl::driver::tests::spy::intercept(name, address(name));
    type GetString = unsafe extern "system" fn(u32) -> *const c_char;
    // SAFETY: that is the function's type, and the caller vouches for the rest.
    unsafe {
        // glow panics if it cannot read the version.
        match std::mem::transmute::<*const c_void, Option<GetString>>(address(c"glGetString")) {
            None => Err("its driver does not hand out OpenGL's core functions".to_owned()),
            Some(get_string) if get_string(glow::VERSION).is_null() => {
                Err("its context does not answer".to_owned())
            }
            Some(_) => Ok(glow::Context::from_loader_function_cstr(address)),
        }
    }
}
