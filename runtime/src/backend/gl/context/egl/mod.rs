//! Headless contexts through EGL: on Linux, the BSDs and Android.
//!
//! It calls EGL itself, as glutin has no way to ask for word of a reset without robust access to buffers, to reach the
//! surfaceless platform, or to put back a context that it did not make.

mod adapter;
mod binding;
mod glx;
mod library;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_void};
use std::ptr;

use glutin_egl_sys::egl::types::{EGLConfig, EGLContext, EGLDisplay, EGLSurface, EGLenum};
use glutin_egl_sys::egl::{self, Egl};

use self::adapter::Display;
pub(super) use self::adapter::{Adapter, adapters};
pub(crate) use self::binding::Identity;
pub(super) use self::binding::{
    Binding, current_function, current_identity, may_stay_current, release,
};
use self::library::Failure;
use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str = "install your GPU's OpenGL driver, or Mesa (on Debian and Ubuntu: apt install libegl1 libgl1-mesa-dri)";

/// A context with no surface, or with one of a pixel if the driver insists.
pub(super) struct Native {
    egl: &'static Egl,
    display: EGLDisplay,
    context: EGLContext,
    surface: EGLSurface,
}

impl Native {
    fn new(display: &Display, api: Api, version: (u8, u8)) -> Result<Self, String> {
        let egl = display.egl;
        let config = choose_config(display, api)
            .ok_or_else(|| api.refusal(version, "no configuration has it"))?;
        let context = create_context(display, config, api, version)
            .map_err(|why| api.refusal(version, why))?;
        let mut native = Self {
            egl,
            display: display.handle,
            context,
            surface: egl::NO_SURFACE,
        };
        if display.needs_surface {
            let size = [egl::WIDTH, 1, egl::HEIGHT, 1, egl::NONE];
            // SAFETY: the configuration is the display's, and the list ends in `NONE`.
            native.surface =
                unsafe { egl.CreatePbufferSurface(display.handle, config, size.as_ptr().cast()) };
            if native.surface == egl::NO_SURFACE {
                return Err(format!("it made no surface ({})", Failure::last(egl)));
            }
        }
        Ok(native)
    }

    pub(super) fn identity(&self) -> Identity {
        Identity::Egl(self.context.addr())
    }

    #[inline]
    pub(super) fn is_current(&self) -> bool {
        // SAFETY: it may be called at any time.
        unsafe { self.egl.GetCurrentContext() == self.context }
    }

    pub(super) fn make_current(&self, in_place_of: Option<&Binding>) -> Result<(), Error> {
        if let Some(Binding::Glx(binding)) = in_place_of {
            binding.release();
        }
        // SAFETY: the handles are alive, and belong together.
        if unsafe {
            self.egl
                .MakeCurrent(self.display, self.surface, self.surface, self.context)
        } != egl::FALSE
        {
            return Ok(());
        }
        Err(match Failure::last(self.egl) {
            Failure(egl::CONTEXT_LOST) => Error::context_lost(),
            failure => Error::driver(format!("the context was not made current ({failure})")),
        })
    }

    pub(super) fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends in a zero.
        unsafe { self.egl.GetProcAddress(name.as_ptr()).cast() }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: the handles are this value's own.
        unsafe {
            self.egl.DestroyContext(self.display, self.context);
            if self.surface != egl::NO_SURFACE {
                self.egl.DestroySurface(self.display, self.surface);
            }
        }
    }
}

fn choose_config(display: &Display, api: Api) -> Option<EGLConfig> {
    let renderable = match api {
        Api::Desktop => egl::OPENGL_BIT,
        Api::Embedded if display.takes_versions => egl::OPENGL_ES3_BIT,
        Api::Embedded => egl::OPENGL_ES2_BIT,
    };
    let surfaces = if display.needs_surface {
        egl::PBUFFER_BIT
    } else {
        0
    };
    let wanted = [
        egl::RENDERABLE_TYPE,
        renderable,
        egl::SURFACE_TYPE,
        surfaces,
        egl::NONE,
    ];
    let mut config = ptr::null();
    let mut count = 0;
    // SAFETY: the list ends in `NONE`, and there is room for one configuration.
    let answer = unsafe {
        display.egl.ChooseConfig(
            display.handle,
            wanted.as_ptr().cast(),
            &mut config,
            1,
            &mut count,
        )
    };
    (answer != egl::FALSE && count == 1).then_some(config)
}

/// The context is lost when the GPU is reset, if the driver offers that. Otherwise it would go on with garbage.
fn create_context(
    display: &Display,
    config: EGLConfig,
    api: Api,
    version: (u8, u8),
) -> Result<EGLContext, Failure> {
    /// From `EGL_EXT_create_context_robustness`. Before EGL 1.5, the core name is for desktop OpenGL alone.
    const RESET_NOTIFICATION_STRATEGY_EXT: EGLenum = 0x3138;
    /// From `EGL_KHR_context_flush_control`.
    const NO_FLUSH_ON_RELEASE: [EGLenum; 2] = [0x2097, 0];
    let egl = display.egl;
    let (client, on_reset) = match api {
        Api::Desktop => (
            egl::OPENGL_API,
            egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
        ),
        Api::Embedded => (egl::OPENGL_ES_API, RESET_NOTIFICATION_STRATEGY_EXT),
    };
    let [major, minor] = [version.0, version.1].map(EGLenum::from);
    // The profile is the core one unless another is asked for.
    let plain: &[_] = match (display.takes_versions, api) {
        (true, _) => &[
            egl::CONTEXT_MAJOR_VERSION,
            major,
            egl::CONTEXT_MINOR_VERSION,
            minor,
        ],
        (false, Api::Embedded) => &[egl::CONTEXT_CLIENT_VERSION, major],
        (false, Api::Desktop) => &[],
    };
    let create = |more: &[EGLenum]| {
        let list = [plain, more, &[egl::NONE]].concat();
        // SAFETY: the configuration is the display's, and the list ends in `NONE`.
        let context = unsafe {
            egl.CreateContext(
                display.handle,
                config,
                egl::NO_CONTEXT,
                list.as_ptr().cast(),
            )
        };
        if context == egl::NO_CONTEXT {
            Err(Failure::last(egl))
        } else {
            Ok(context)
        }
    };
    // A context that is released after each call would otherwise send each launch to the GPU by itself.
    let create_unflushed = |more: &[EGLenum]| {
        if may_stay_current() {
            return create(more);
        }
        create(&[more, &NO_FLUSH_ON_RELEASE].concat()).or_else(|_| create(more))
    };
    // SAFETY: these may be called at any time.
    unsafe {
        let bound = egl.QueryAPI();
        if egl.BindAPI(client) == egl::FALSE {
            return Err(Failure::last(egl));
        }
        let context = create_unflushed(&[on_reset, egl::LOSE_CONTEXT_ON_RESET])
            .or_else(|_| create_unflushed(&[]));
        egl.BindAPI(bound);
        context
    }
}
