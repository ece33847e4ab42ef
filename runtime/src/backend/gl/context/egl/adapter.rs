//! EGL's devices, and the display of each. None of them needs a display server.

use std::ptr;
use std::sync::OnceLock;

use glutin_egl_sys::egl::types::{EGLDeviceEXT, EGLDisplay, EGLenum, EGLint};
use glutin_egl_sys::egl::{self, Egl};

use super::library::{self, Extensions, Failure, text};
use super::{HOW_TO_GET_A_DRIVER, Native};
use crate::backend::gl::context::Api;

const PLATFORM_SURFACELESS_MESA: EGLenum = 0x31DD;

/// There is at least one.
pub(crate) fn adapters() -> Result<&'static [Adapter], String> {
    // Kept for good: the process shares each display, and terminating one would kill other threads' contexts.
    static ADAPTERS: OnceLock<Vec<Adapter>> = OnceLock::new();
    let egl = library::get()
        .ok_or_else(|| format!("libEGL could not be loaded; {HOW_TO_GET_A_DRIVER}"))?;
    Ok(ADAPTERS.get_or_init(|| {
        let extensions = Extensions::of(egl, egl::NO_DISPLAY);
        let devices = devices(egl, &extensions);
        if !devices.is_empty() {
            let mut adapters = Vec::new();
            for (index, &device) in devices.iter().enumerate() {
                adapters.push(Adapter::of_device(egl, index, device));
            }
            adapters
        } else if extensions.has("EGL_MESA_platform_surfaceless")
            && extensions.has("EGL_EXT_platform_base")
        {
            vec![Adapter::new(
                egl,
                "EGL's surfaceless display".to_owned(),
                Source::Surfaceless,
            )]
        } else {
            // As on Android, and with the drivers that come with many boards.
            vec![Adapter::new(
                egl,
                "EGL's default display".to_owned(),
                Source::Default,
            )]
        }
    }))
}

fn devices(egl: &Egl, extensions: &Extensions) -> Vec<EGLDeviceEXT> {
    let has_all = |names: [&str; 2]| names.iter().all(|name| extensions.has(name));
    let can_list = extensions.has("EGL_EXT_device_base")
        || has_all(["EGL_EXT_device_enumeration", "EGL_EXT_device_query"]);
    let mut count = 0;
    // SAFETY: the extension is there, and writes no more devices than it is told there is room for.
    unsafe {
        if !can_list
            || !has_all(["EGL_EXT_platform_base", "EGL_EXT_platform_device"])
            || egl.QueryDevicesEXT(0, ptr::null_mut(), &mut count) == egl::FALSE
            || count <= 0
        {
            return Vec::new();
        }
        let mut devices = vec![ptr::null(); count as usize];
        let is_listed = egl.QueryDevicesEXT(count, devices.as_mut_ptr(), &mut count) != egl::FALSE;
        devices.truncate(if is_listed { count as usize } else { 0 });
        devices
    }
}

/// Where a display comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Device(EGLDeviceEXT),
    Surfaceless,
    Default,
}

/// A GPU or a software renderer.
pub(crate) struct Adapter {
    egl: &'static Egl,
    name: String,
    is_software: bool,
    source: Source,
    display: OnceLock<Result<Display, String>>,
}

// SAFETY: the handles of devices and displays are good on every thread, and EGL locks what they name.
unsafe impl Send for Adapter {}
// SAFETY: likewise.
unsafe impl Sync for Adapter {}

/// An initialised display.
#[derive(Clone)]
pub(super) struct Display {
    pub(super) egl: &'static Egl,
    pub(super) handle: EGLDisplay,
    /// Whether a context can be asked for by version and profile.
    pub(super) takes_versions: bool,
    pub(super) needs_surface: bool,
}

impl Adapter {
    pub(super) fn new(egl: &'static Egl, name: String, source: Source) -> Self {
        Self {
            egl,
            name,
            is_software: false,
            source,
            display: OnceLock::new(),
        }
    }

    fn of_device(egl: &'static Egl, index: usize, device: EGLDeviceEXT) -> Self {
        // SAFETY: the device is one that EGL listed, and the answer is null or a string.
        let query = |name| unsafe { text(egl.QueryDeviceStringEXT(device, name as EGLint)) };
        let extensions = Extensions::new(query(egl::EXTENSIONS).unwrap_or_default());
        let name = extensions
            .has("EGL_EXT_device_query_name")
            .then(|| query(egl::RENDERER_EXT))
            .flatten();
        Self {
            is_software: extensions.has("EGL_MESA_device_software"),
            ..Self::new(
                egl,
                name.unwrap_or_else(|| format!("EGL device {index}")),
                Source::Device(device),
            )
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_software(&self) -> bool {
        self.is_software
    }

    pub(crate) fn has_driver(&self) -> bool {
        self.display().is_ok()
    }

    pub(crate) fn create(&self, api: Api, version: (u8, u8)) -> Result<Native, String> {
        Native::new(self.display()?, api, version)
    }

    pub(super) fn display(&self) -> Result<&Display, String> {
        self.display
            .get_or_init(|| self.initialise())
            .as_ref()
            .map_err(String::clone)
    }

    fn initialise(&self) -> Result<Display, String> {
        let egl = self.egl;
        let handle = self.find_display();
        let mut version = (0, 0);
        if handle == egl::NO_DISPLAY
            // SAFETY: EGL checks the handle.
            || unsafe { egl.Initialize(handle, &mut version.0, &mut version.1) } == egl::FALSE
        {
            return Err(format!("its driver did not start ({})", Failure::last(egl)));
        }
        let extensions = Extensions::of(egl, handle);
        Ok(Display {
            egl,
            handle,
            takes_versions: version >= (1, 5) || extensions.has("EGL_KHR_create_context"),
            needs_surface: !extensions.has("EGL_KHR_surfaceless_context"),
        })
    }

    fn find_display(&self) -> EGLDisplay {
        let (platform, native) = match self.source {
            Source::Device(device) => (egl::PLATFORM_DEVICE_EXT, device),
            Source::Surfaceless => (PLATFORM_SURFACELESS_MESA, egl::DEFAULT_DISPLAY),
            // SAFETY: every EGL takes this value.
            Source::Default => return unsafe { self.egl.GetDisplay(egl::DEFAULT_DISPLAY) },
        };
        // SAFETY: the platform is advertised, `native` is of its kind, and both lists end in `NONE`.
        let get = |list: &[EGLenum]| unsafe {
            self.egl
                .GetPlatformDisplayEXT(platform, native.cast_mut(), list.as_ptr().cast())
        };
        // A display that counts its users outlives another's `eglTerminate`. glvnd offers that if any one driver does.
        let may_count = Extensions::of(self.egl, egl::NO_DISPLAY).has("EGL_KHR_display_reference");
        let counted = may_count.then(|| get(&[egl::TRACK_REFERENCES_KHR, egl::TRUE, egl::NONE]));
        counted
            .filter(|display| *display != egl::NO_DISPLAY)
            .unwrap_or_else(|| get(&[egl::NONE]))
    }
}
