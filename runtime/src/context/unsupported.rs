//! Platforms on which Vitric makes no context, so that kernels run on `Cpu`.

use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str =
    "this version of Vitric reaches GPUs only through EGL, as on Linux, and not on this platform";

pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    Err(HOW_TO_GET_A_DRIVER.to_owned())
}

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

    pub(super) fn open(&self, _: Api, _: (u8, u8)) -> Result<(Context, glow::Context), String> {
        match *self {}
    }
}

pub(crate) enum Context {}

impl Context {
    pub(crate) fn make_current(&self) -> Result<(), Error> {
        match *self {}
    }
}
