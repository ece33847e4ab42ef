//! Just enough raw OpenGL, on a headless EGL context, to run the peers.

mod buffer;
mod drawing;
mod shader;
mod transfer;

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glow::HasContext;
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::prelude::*;

pub use self::buffer::Buffer;
pub use self::shader::Shader;
use crate::clock::Clock;

/// A GL 4.4 context that is current on the thread that opened it, and cannot leave it. Its objects end with it.
pub struct Gl {
    gl: Rc<glow::Context>,
    context: PossiblyCurrentContext,
    clock: Clock,
}

impl Gl {
    /// Opens the EGL device whose renderer `description` names. The thread must open no other context.
    pub fn open(description: &str, clock: Clock) -> Result<Self> {
        Device::query_devices()?
            .filter_map(|device| Self::on(&device, clock).ok())
            .find(|gl| description.contains(&gl.renderer()))
            .with_context(|| format!("no GL 4.4 context opens on {description}"))
    }

    fn on(device: &Device, clock: Clock) -> Result<Self> {
        let template = ConfigTemplateBuilder::new()
            .with_api(Api::OPENGL)
            .with_surface_type(ConfigSurfaceTypes::empty());
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(4, 4))));
        // SAFETY: no native display or window handle is passed, and the functions are loaded from a current context.
        unsafe {
            let display = Display::with_device(device, None)?;
            let config = display
                .find_configs(template.build())?
                .next()
                .context("no EGL config")?;
            let context = display
                .create_context(&config, &attributes.build(None))?
                .make_current_surfaceless()?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok(Self {
                gl: gl.into(),
                context,
                clock,
            })
        }
    }

    pub fn functions(&self) -> Rc<glow::Context> {
        self.gl.clone()
    }

    fn renderer(&self) -> String {
        // SAFETY: the context is current.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    /// The milliseconds that a call on this context takes.
    pub fn time<T>(&self, mut call: impl FnMut() -> T) -> Result<f64> {
        self.clock.time(|| Ok(call()), || self.finish())
    }

    /// Waits for all queued work, and reports any GL error since the last wait.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the context is current.
        let error = unsafe {
            self.gl.finish();
            self.gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "GL error {error:#x}");
        Ok(())
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        // EGL frees a context, and with it the buffers, only once it is no longer current.
        let _ = self.context.make_not_current_in_place();
    }
}
