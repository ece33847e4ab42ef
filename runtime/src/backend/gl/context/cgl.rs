//! Contexts through CGL, on macOS. They need no window, and work on any thread.
//!
//! glutin goes through AppKit instead, and waits there for the main thread, which may be waiting for this one.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str =
    "OpenGL comes with macOS, but a virtual machine may have no GPU for it";

type Handle = *mut c_void;
/// Zero, or what went wrong.
type Status = c_int;

const ACCELERATED: c_int = 73;
const ALLOW_OFFLINE_RENDERERS: c_int = 96;
const OPENGL_PROFILE: c_int = 99;
/// The core profile, in the latest version that the renderer has.
const CORE_FROM_3_2: c_int = 0x3200;
const LAST_VERSION: (u8, u8) = (4, 1);

#[link(name = "OpenGL", kind = "framework")]
unsafe extern "C" {
    fn CGLChoosePixelFormat(
        attributes: *const c_int,
        format: *mut Handle,
        screens: *mut i32,
    ) -> Status;
    fn CGLDescribePixelFormat(
        format: Handle,
        screen: i32,
        attribute: c_int,
        value: *mut i32,
    ) -> Status;
    fn CGLCreateContext(format: Handle, share: Handle, context: *mut Handle) -> Status;
    fn CGLSetVirtualScreen(context: Handle, screen: i32) -> Status;
    fn CGLRetainContext(context: Handle) -> Handle;
    fn CGLReleaseContext(context: Handle);
    fn CGLSetCurrentContext(context: Handle) -> Status;
    safe fn CGLGetCurrentContext() -> Handle;
    safe fn CGLErrorString(status: Status) -> *const c_char;
}

fn check(status: Status) -> Result<(), String> {
    if status == 0 {
        Ok(())
    } else {
        // SAFETY: CGL has a constant string for every status, known or not.
        Err(unsafe { CStr::from_ptr(CGLErrorString(status)) }
            .to_string_lossy()
            .into())
    }
}

/// There is at least one.
pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    static ADAPTERS: OnceLock<Result<Vec<Adapter>, String>> = OnceLock::new();
    ADAPTERS
        .get_or_init(list_adapters)
        .as_deref()
        .map_err(|reason| format!("{reason}; {HOW_TO_GET_A_DRIVER}"))
}

fn list_adapters() -> Result<Vec<Adapter>, String> {
    // Offline renderers are the GPUs that drive no display.
    let wanted = [OPENGL_PROFILE, CORE_FROM_3_2, ALLOW_OFFLINE_RENDERERS, 0];
    let mut format = ptr::null_mut();
    let mut screens = 0;
    // SAFETY: the list ends in a zero.
    check(unsafe { CGLChoosePixelFormat(wanted.as_ptr(), &mut format, &mut screens) })
        .map_err(|why| format!("CGL has no pixel format ({why})"))?;
    if format.is_null() || screens < 1 {
        return Err("CGL has no renderer with a core profile".to_owned());
    }
    let adapter = |screen| {
        let mut is_accelerated = 0;
        // SAFETY: the format has that screen, and the attribute has one value.
        unsafe { CGLDescribePixelFormat(format, screen, ACCELERATED, &mut is_accelerated) };
        Adapter {
            name: format!("CGL renderer {screen}"),
            is_software: is_accelerated == 0,
            format,
            screen,
        }
    };
    Ok((0..screens).map(adapter).collect())
}

/// A GPU or Apple's software renderer: one of the pixel format's "virtual screens".
pub(super) struct Adapter {
    name: String,
    is_software: bool,
    format: Handle,
    screen: i32,
}

// SAFETY: the pixel format never changes and is never released, and CGL may be called from any thread.
unsafe impl Send for Adapter {}
// SAFETY: likewise.
unsafe impl Sync for Adapter {}

impl Adapter {
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn is_software(&self) -> bool {
        self.is_software
    }

    pub(super) fn has_driver(&self) -> bool {
        true
    }

    pub(super) fn create(&self, api: Api, version: (u8, u8)) -> Result<Native, String> {
        if api == Api::Embedded || version > LAST_VERSION {
            return Err(api.refusal(version, "macOS has only desktop OpenGL, up to 4.1"));
        }
        let mut context = ptr::null_mut();
        // SAFETY: the format is alive, and has that screen. Only a context with a drawable changes screens by itself.
        unsafe {
            check(CGLCreateContext(self.format, ptr::null_mut(), &mut context))
                .map_err(|why| api.refusal(version, why))?;
            let native = Native { context };
            check(CGLSetVirtualScreen(context, self.screen))
                .map_err(|why| api.refusal(version, why))?;
            Ok(native)
        }
    }
}

pub(super) struct Native {
    context: Handle,
}

impl Native {
    pub(super) fn identity(&self) -> Identity {
        Identity(self.context.addr())
    }

    #[inline]
    pub(super) fn is_current(&self) -> bool {
        CGLGetCurrentContext() == self.context
    }

    pub(super) fn make_current(&self, _in_place_of: Option<&Binding>) -> Result<(), Error> {
        // SAFETY: the context is alive, and no other thread has it.
        check(unsafe { CGLSetCurrentContext(self.context) })
            .map_err(|why| Error::driver(format!("the context was not made current ({why})")))
    }

    pub(super) fn function(&self, name: &CStr) -> *const c_void {
        exported(name)
    }
}

/// All contexts have the framework's functions.
fn exported(name: &CStr) -> *const c_void {
    const PATH: &str = "/System/Library/Frameworks/OpenGL.framework/OpenGL";
    static FRAMEWORK: OnceLock<Option<Library>> = OnceLock::new();
    // SAFETY: the program is linked with it, so it is loaded already. Nothing is assumed of what the name names.
    unsafe {
        let framework = FRAMEWORK.get_or_init(|| Library::new(PATH).ok()).as_ref();
        let found = framework.and_then(|framework| framework.get(name.to_bytes_with_nul()).ok());
        found.map_or(ptr::null(), |address| *address)
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        // SAFETY: the reference is this value's own.
        unsafe { CGLReleaseContext(self.context) };
    }
}

/// Tells a context from all others that are alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity(usize);

pub(super) fn current_identity() -> Option<Identity> {
    Some(CGLGetCurrentContext().addr())
        .filter(|address| *address != 0)
        .map(Identity)
}

pub(super) fn current_function(name: &CStr) -> *const c_void {
    current_identity().map_or(ptr::null(), |_| exported(name))
}

pub(super) fn may_stay_current() -> bool {
    true
}

pub(super) fn release() {
    // SAFETY: null stands for no context.
    unsafe { CGLSetCurrentContext(ptr::null_mut()) };
}

/// A context, which knows itself what it draws on. CGL does not check handles, so this holds a reference.
pub(super) struct Binding(Handle);

impl Binding {
    pub(super) fn current() -> Option<Self> {
        let context = CGLGetCurrentContext();
        // SAFETY: a context that is current is alive.
        (!context.is_null()).then(|| Self(unsafe { CGLRetainContext(context) }))
    }

    pub(super) fn identity(&self) -> Identity {
        Identity(self.0.addr())
    }

    /// Makes it current again or, if that fails, nothing, so that its owner's calls do not reach a context of ours.
    pub(super) fn restore(&self) {
        // SAFETY: the reference keeps it alive.
        if unsafe { CGLSetCurrentContext(self.0) } != 0 {
            release();
        }
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        // SAFETY: the reference is this value's own.
        unsafe { CGLReleaseContext(self.0) };
    }
}
