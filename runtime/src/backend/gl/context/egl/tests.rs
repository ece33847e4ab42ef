//! What is particular to EGL: surfaces, the bound API, and the ways in that small boards need.

use glow::HasContext;
use glutin_egl_sys::egl;

use super::adapter::{Display, Source};
use super::library::{self, Extensions};
use super::{Adapter, Native, adapters, release};
use crate::backend::engine::Renderers;
use crate::backend::gl::context::tests::or_skip;
use crate::backend::gl::context::{Api, Context, Shaders, find, functions};

fn display() -> Option<Display> {
    or_skip(adapters().and_then(|all| {
        all.iter()
            .find_map(|adapter| adapter.display().ok().cloned())
            .ok_or("no driver".to_owned())
    }))
}

#[test]
fn a_foreign_context_keeps_its_surfaces_and_the_bound_api() {
    let Some(display) = display() else { return };
    let with_surface = Display {
        needs_surface: true,
        ..display
    };
    let [theirs, other] =
        [(); 2].map(|()| Native::new(&with_surface, Api::Embedded, (3, 0)).unwrap());
    let egl = theirs.egl;
    // SAFETY: the handles are alive, and of one configuration.
    unsafe {
        assert_eq!(
            egl.MakeCurrent(
                theirs.display,
                theirs.surface,
                other.surface,
                theirs.context
            ),
            egl::TRUE
        );
        let Some(ours) = or_skip(find(
            Api::Desktop,
            Shaders::Fragment,
            Renderers::Any,
            |context, _| Ok(context),
        )) else {
            return;
        };
        drop(ours.enter().unwrap());
        drop(ours);
        assert!(theirs.is_current());
        assert_eq!(
            [egl::DRAW, egl::READ].map(|surface| egl.GetCurrentSurface(surface as i32)),
            [theirs.surface, other.surface]
        );
        assert_eq!(egl.QueryAPI(), egl::OPENGL_ES_API);
    }
    release();
}

#[test]
fn an_old_egl_gets_a_pbuffer_and_no_minor_version() {
    let Some(display) = display() else { return };
    let old = Display {
        needs_surface: true,
        takes_versions: false,
        ..display
    };
    let native = Native::new(&old, Api::Embedded, (3, 1)).unwrap();
    native.make_current(None).unwrap();
    // SAFETY: the context is current, and the addresses are its own.
    let gl = unsafe { functions::load(|name| native.function(name)) }.unwrap();
    assert!(gl.version().is_embedded && gl.version().major == 3);
    assert_ne!(native.surface, egl::NO_SURFACE);
    release();
}

#[test]
fn the_surfaceless_platform_makes_contexts() {
    let offers =
        |egl: &&egl::Egl| Extensions::of(egl, egl::NO_DISPLAY).has("EGL_MESA_platform_surfaceless");
    let Some(egl) = or_skip(
        library::get()
            .filter(offers)
            .ok_or("Mesa is not installed".to_owned()),
    ) else {
        return;
    };
    let adapter = Box::leak(Box::new(Adapter::new(
        egl,
        String::new(),
        Source::Surfaceless,
    )));
    let (_context, gl, _entered) = Context::open(adapter, Api::Embedded, (3, 0)).unwrap();
    assert!(gl.version().is_embedded);
}

#[test]
fn a_reset_loses_the_context_and_buffer_access_is_not_robust() {
    let Some(display) = display() else { return };
    let is_offered =
        Extensions::of(display.egl, display.handle).has("EGL_EXT_create_context_robustness");
    for api in [Api::Desktop, Api::Embedded] {
        let native = Native::new(&display, api, api.version(Shaders::Fragment)).unwrap();
        native.make_current(None).unwrap();
        // SAFETY: the context is current, the addresses are its own, and each parameter has one value.
        unsafe {
            let gl = functions::load(|name| native.function(name)).unwrap();
            let strategy = gl.get_parameter_i32(glow::RESET_NOTIFICATION_STRATEGY) as u32;
            assert_eq!(
                strategy == glow::LOSE_CONTEXT_ON_RESET,
                is_offered,
                "{api:?}"
            );
            assert_eq!(
                gl.get_parameter_i32(glow::CONTEXT_FLAGS) as u32
                    & glow::CONTEXT_FLAG_ROBUST_ACCESS_BIT,
                0
            );
        }
        release();
    }
}
