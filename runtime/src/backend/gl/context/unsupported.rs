//! Platforms on which Vitric makes no context, so that kernels run on `Cpu`.

use std::ffi::{CStr, c_void};

use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str =
    "Vitric reaches GPUs through EGL, WGL, CGL and WebGL2, and this platform has none";

pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    Err(HOW_TO_GET_A_DRIVER.to_owned())
}

pub(super) fn current_identity() -> Option<Identity> {
    None
}

pub(super) fn current_function(_: &CStr) -> *const c_void {
    std::ptr::null()
}

pub(super) fn may_stay_current() -> bool {
    true
}

pub(super) fn release() {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity;

pub(super) enum Adapter {}

impl Adapter {
    pub(super) fn name(&self) -> &str {
        match *self {}
    }

    pub(super) fn is_software(&self) -> bool {
        match *self {}
    }

    pub(super) fn has_driver(&self) -> bool {
        match *self {}
    }

    pub(super) fn create(&self, _: Api, _: (u8, u8)) -> Result<Native, String> {
        match *self {}
    }
}

pub(super) enum Native {}

impl Native {
    pub(super) fn identity(&self) -> Identity {
        match *self {}
    }

    pub(super) fn is_current(&self) -> bool {
        match *self {}
    }

    pub(super) fn make_current(&self, _: Option<&Binding>) -> Result<(), Error> {
        match *self {}
    }

    pub(super) fn function(&self, _: &CStr) -> *const c_void {
        match *self {}
    }
}

pub(super) enum Binding {}

impl Binding {
    pub(super) fn current() -> Option<Self> {
        None
    }

    pub(super) fn identity(&self) -> Identity {
        match *self {}
    }

    pub(super) fn restore(&self) {
        match *self {}
    }
}
