//! What is current on this thread.
//!
//! OpenGL and OpenGL ES share the thread's one context, so the API that is bound matters only when a context is made.

use std::ffi::{CStr, c_void};
use std::ptr;

use glutin_egl_sys::egl::types::{EGLContext, EGLDisplay, EGLSurface, EGLint};
use glutin_egl_sys::egl::{self, Egl};

use super::glx::{self, Glx};
use super::library;

/// Tells a context from all others that are alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    Egl(usize),
    Glx(usize),
}

pub(crate) fn current_identity() -> Option<Identity> {
    match current_context() {
        Some((_, context)) => Some(Identity::Egl(context.addr())),
        None => Glx::in_use()?
            .current_context()
            .map(|context| Identity::Glx(context.addr())),
    }
}

pub(crate) fn current_function(name: &CStr) -> *const c_void {
    match current_context() {
        // SAFETY: the name ends in a zero.
        Some((egl, _)) => unsafe { egl.GetProcAddress(name.as_ptr()).cast() },
        None => Glx::in_use()
            .filter(|glx| glx.current_context().is_some())
            .map_or(ptr::null(), |glx| glx.function(name)),
    }
}

fn current_context() -> Option<(&'static Egl, EGLContext)> {
    // SAFETY: it may be called at any time.
    library::get()
        .map(|egl| (egl, unsafe { egl.GetCurrentContext() }))
        .filter(|(_, context)| *context != egl::NO_CONTEXT)
}

/// Whether an idle context can be left current.
pub(crate) fn may_stay_current() -> bool {
    !glx::is_within_reach()
}

/// Leaves no context of EGL's current. `eglReleaseThread` would also reset the API that the program has bound.
pub(crate) fn release() {
    if let Some((egl, _)) = current_context() {
        // SAFETY: EGL checks the handle.
        unsafe {
            egl.MakeCurrent(
                egl.GetCurrentDisplay(),
                egl::NO_SURFACE,
                egl::NO_SURFACE,
                egl::NO_CONTEXT,
            )
        };
    }
}

/// A context with what it draws on.
pub(crate) enum Binding {
    Egl {
        egl: &'static Egl,
        context: EGLContext,
        display: EGLDisplay,
        draw: EGLSurface,
        read: EGLSurface,
    },
    Glx(glx::Binding),
}

impl Binding {
    pub(crate) fn current() -> Option<Self> {
        let Some((egl, context)) = current_context() else {
            return glx::Binding::current().map(Self::Glx);
        };
        // SAFETY: these may be called at any time.
        unsafe {
            let [draw, read] =
                [egl::DRAW, egl::READ].map(|role| egl.GetCurrentSurface(role as EGLint));
            Some(Self::Egl {
                egl,
                context,
                display: egl.GetCurrentDisplay(),
                draw,
                read,
            })
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        match self {
            Self::Egl { context, .. } => Identity::Egl(context.addr()),
            Self::Glx(binding) => Identity::Glx(binding.context.addr()),
        }
    }

    /// Makes it current again or, if it is gone, nothing, so that its owner's calls do not reach a context of ours.
    pub(crate) fn restore(&self) {
        match *self {
            Self::Egl {
                egl,
                context,
                display,
                draw,
                read,
            } => {
                // SAFETY: EGL checks the handles.
                if unsafe { egl.MakeCurrent(display, draw, read, context) } == egl::FALSE {
                    release();
                }
            }
            Self::Glx(ref binding) => {
                release();
                binding.restore();
            }
        }
    }
}
