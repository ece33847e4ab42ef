//! Headless contexts through EGL's device platform, which needs no display server.

use std::cell::Cell;
use std::sync::OnceLock;

use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{AsRawContext, ContextApi, ContextAttributesBuilder, RawContext, Version};
use glutin::error::ErrorKind;
use glutin::prelude::*;

use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str =
    "install your GPU's OpenGL driver, or Mesa (on Debian and Ubuntu: apt install libegl1 libgl1-mesa-dri)";

thread_local! {
    /// The context that Vitric last made current on this thread. With no destructor of its own, it can still be
    /// read while other thread-locals drop their devices.
    static CURRENT: Cell<Option<RawContext>> = const { Cell::new(None) };
}

/// Lists EGL's devices. There is at least one.
pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    // Kept for good: the process shares each display, and terminating one would kill other threads' contexts.
    static ADAPTERS: OnceLock<Result<Vec<Adapter>, String>> = OnceLock::new();
    ADAPTERS.get_or_init(list_adapters).as_deref().map_err(|reason| format!("{reason}; {HOW_TO_GET_A_DRIVER}"))
}

fn list_adapters() -> Result<Vec<Adapter>, String> {
    let devices = Device::query_devices().map_err(|error| match error.error_kind() {
        ErrorKind::NotFound => "libEGL could not be loaded".to_owned(),
        _ => format!("EGL lists no devices ({error})"),
    })?;
    let adapters: Vec<_> = devices.enumerate().map(Adapter::new).collect();
    if adapters.is_empty() { Err("EGL lists no devices".to_owned()) } else { Ok(adapters) }
}

/// A GPU or a software renderer.
pub(super) struct Adapter {
    name: String,
    device: Device,
    display: OnceLock<Result<Display, String>>,
}

impl Adapter {
    fn new((index, device): (usize, Device)) -> Self {
        let name = device.name().map_or_else(|| format!("EGL device {index}"), str::to_owned);
        Self { name, device, display: OnceLock::new() }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn is_software(&self) -> bool {
        self.device.extensions().contains("EGL_MESA_device_software")
    }

    pub(super) fn has_driver(&self) -> bool {
        self.display().is_ok()
    }

    fn display(&self) -> Result<&Display, String> {
        let initialise = || {
            // SAFETY: no native display handle is passed.
            let display = unsafe { Display::with_device(&self.device, None) };
            display.map_err(|error| format!("its driver did not start ({error})"))
        };
        self.display.get_or_init(initialise).as_ref().map_err(String::clone)
    }

    /// Makes a context, leaves it current and loads its functions.
    pub(super) fn open(&self, api: Api, (major, minor): (u8, u8)) -> Result<(Context, glow::Context), String> {
        let display = self.display()?;
        let version = Some(Version::new(major, minor));
        let (name, config_api, context_api) = match api {
            Api::Desktop => ("OpenGL", config::Api::OPENGL, ContextApi::OpenGl(version)),
            Api::Embedded => ("OpenGL ES", config::Api::GLES3, ContextApi::Gles(version)),
        };
        let refused = |error| format!("it does not offer {name} {major}.{minor} ({error})");

        let template = ConfigTemplateBuilder::new()
            .with_api(config_api)
            .with_surface_type(ConfigSurfaceTypes::empty())
            .with_alpha_size(0)
            .with_depth_size(0)
            .with_stencil_size(0);
        // SAFETY: the template holds no native window handle.
        let mut configs = unsafe { display.find_configs(template.build()) }.map_err(refused)?;
        let config = configs.next().ok_or_else(|| refused(ErrorKind::BadConfig.into()))?;

        let attributes = ContextAttributesBuilder::new().with_context_api(context_api).build(None);
        // SAFETY: the attributes hold no native window handle and no context to share with.
        let context = unsafe { display.create_context(&config, &attributes) }.map_err(refused)?;
        let context = Context(context.treat_as_possibly_current());
        context.switch()?;

        // SAFETY: the context is current, and the addresses come from its own display.
        let functions = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        Ok((context, functions))
    }
}

/// A context with no surface. It never leaves the thread that made it.
pub(crate) struct Context(PossiblyCurrentContext);

impl Context {
    /// Directs this thread's GL calls to this context. It costs one comparison if they already go there.
    #[inline]
    pub(crate) fn make_current(&self) -> Result<(), Error> {
        if CURRENT.get() == Some(self.0.raw_context()) { Ok(()) } else { self.switch().map_err(Error::driver) }
    }

    #[cold]
    fn switch(&self) -> Result<(), String> {
        CURRENT.set(None);
        // The thread's bound API may be that of another context. `is_current` rebinds it; making current does not.
        if !self.0.is_current() {
            self.0.make_current_surfaceless().map_err(|error| format!("the context was not made current ({error})"))?;
        }
        CURRENT.set(Some(self.0.raw_context()));
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // EGL frees a context only once it is no longer current, and may then give its handle to a new one.
        if CURRENT.get() == Some(self.0.raw_context()) {
            CURRENT.set(None);
            let _ = self.0.make_not_current_in_place();
        }
    }
}
