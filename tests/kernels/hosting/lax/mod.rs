//! Stands in for the drivers that these tests cannot run on. The *lax driver* is the real one, except that it rounds
//! integers toward zero, divides by a reciprocal that it flushes to zero, and draws only 256 bits a pixel.

mod shaders;
mod tests;

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::num::NonZeroU32;
use std::rc::Rc;

use glow::HasContext;
use glutin::context::GlProfile;
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use vitric::{Device, DeviceOptions};

use super::program::Program;
use crate::harness::{Outcome, each_gl_backend};

/// Every texture that Vitric draws to has 128 bits a pixel.
const MOST_ATTACHMENTS: usize = 2;

thread_local! {
    static REAL: RefCell<Option<Rc<glow::Context>>> = const { RefCell::new(None) };
    /// Each shader as Vitric has handed it over.
    static SOURCES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Runs `test` for each GL back end, on a device that does not trust the lax driver for its name.
pub fn each_lax_driver(test: impl Fn(&Device) -> Outcome) {
    each_gl_backend(|like| on_lax_driver(like, Device::options().guarantees_only(true), &test));
}

fn on_lax_driver(
    like: &Device,
    options: DeviceOptions,
    test: impl Fn(&Device) -> Outcome,
) -> Outcome {
    println!("on the lax driver");
    let program = Program::like(like, GlProfile::Core);
    let display = program.context.display();
    REAL.set(Some(program.gl.clone()));
    SOURCES.take();
    let load = |name: &CStr| match name.to_bytes() {
        b"glShaderSource" => shader_source as *const c_void,
        b"glCheckFramebufferStatus" => framebuffer_status as *const c_void,
        b"glDrawArrays" => draw_arrays as *const c_void,
        _ => display.get_proc_address(name),
    };
    // SAFETY: the context is current until the device has gone, and each stand-in has its function's signature.
    let gpu = unsafe {
        let functions = glow::Context::from_loader_function_cstr(load);
        options.backend(like.backend()).adopt(Rc::new(functions))?
    };
    test(&gpu)?;
    gpu.sync()
}

fn real() -> Rc<glow::Context> {
    REAL.with_borrow(Clone::clone).unwrap()
}

/// glow passes one string, with its length.
unsafe extern "system" fn shader_source(
    shader: u32,
    _: i32,
    text: *const *const c_char,
    len: *const i32,
) {
    // SAFETY: the caller vouches for the pointers, and has made the context current.
    unsafe {
        let source =
            str::from_utf8(std::slice::from_raw_parts((*text).cast(), *len as usize)).unwrap();
        SOURCES.with_borrow_mut(|sources| sources.push(source.into()));
        let shader = glow::NativeShader(NonZeroU32::new(shader).unwrap());
        real().shader_source(shader, &shaders::relaxed(source));
    }
}

unsafe extern "system" fn framebuffer_status(target: u32) -> u32 {
    let gl = real();
    // SAFETY: the caller has made the context current, and bound a framebuffer.
    unsafe {
        let attached = (glow::COLOR_ATTACHMENT0..=glow::COLOR_ATTACHMENT3).filter(|&attachment| {
            let kind = glow::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE;
            gl.get_framebuffer_attachment_parameter_i32(target, attachment, kind) != 0
        });
        match attached.count() {
            ..=MOST_ATTACHMENTS => gl.check_framebuffer_status(target),
            _ => glow::FRAMEBUFFER_UNSUPPORTED,
        }
    }
}

unsafe extern "system" fn draw_arrays(mode: u32, first: i32, count: i32) {
    // SAFETY: the caller has made the context current, and bound a framebuffer.
    unsafe {
        if framebuffer_status(glow::DRAW_FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE {
            real().draw_arrays(mode, first, count);
        }
    }
}
