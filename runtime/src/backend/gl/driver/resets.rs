//! Asking the driver whether the GPU has been reset, as it is when a watchdog kills work.
//!
//! The error flags do not tell by themselves. On Adreno and on Apple's GPUs, Mesa loses a context only once it is asked.

use super::Gl;
use crate::Error;
use crate::backend::gl::context::Api;

/// `glGetGraphicsResetStatus`, which glow lacks.
pub(super) type ResetStatus = unsafe extern "system" fn() -> u32;

/// The function, if the context was made to be told of resets. In any other it always answers that all is well.
///
/// # Safety
///
/// The context that `gl` was loaded from must be current.
#[cfg(not(target_family = "wasm"))]
pub(super) unsafe fn find(gl: &glow::Context, api: Api) -> Option<ResetStatus> {
    use glow::HasContext;

    let version = (gl.version().major, gl.version().minor);
    let has = |name| gl.supported_extensions().contains(name);
    let name = match api {
        Api::Desktop if version >= (4, 5) || has("GL_KHR_robustness") => {
            c"glGetGraphicsResetStatus"
        }
        Api::Desktop if has("GL_ARB_robustness") => c"glGetGraphicsResetStatusARB",
        Api::Embedded if version >= (3, 2) => c"glGetGraphicsResetStatus",
        Api::Embedded if has("GL_KHR_robustness") => c"glGetGraphicsResetStatusKHR",
        Api::Embedded if has("GL_EXT_robustness") => c"glGetGraphicsResetStatusEXT",
        _ => return None,
    };
    // SAFETY: the context is current and has the parameter, and that is the function's type.
    unsafe {
        let strategy = gl.get_parameter_i32(glow::RESET_NOTIFICATION_STRATEGY) as u32;
        crate::backend::gl::context::current_function(name)
            .filter(|_| strategy == glow::LOSE_CONTEXT_ON_RESET)
    }
}

/// A browser asks by itself, and takes the context away.
#[cfg(target_family = "wasm")]
pub(super) unsafe fn find(_: &glow::Context, _: Api) -> Option<ResetStatus> {
    None
}

impl Gl {
    /// To be called after a wait, before anything is made of what was waited for.
    pub(super) fn check_for_reset(&self) -> Result<(), Error> {
        self.current()?;
        // SAFETY: the context is current, and the function is its own.
        match self.capabilities.reset_status.map(|ask| unsafe { ask() }) {
            None | Some(glow::NO_ERROR) => Ok(()),
            Some(glow::GUILTY_CONTEXT_RESET) => {
                Err(self.lose("its work took too long or faulted, and the GPU was reset"))
            }
            Some(_) => Err(self.lose("the GPU was reset")),
        }
    }
}
