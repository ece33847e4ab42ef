//! Engines on OpenGL: setting one up in a context, and finding its GL objects for a program that shares them.

use std::rc::Rc;

use super::{AnyEngine, Kind};
use crate::backend::engine::{BufferId, Settings};
use crate::backend::gl::compute::{Compute, Parts};
use crate::backend::gl::driver::Gl;
use crate::backend::gl::fragment::{Fragment, Texels};
use crate::{Backend, Error};

/// Sets up `backend` in a context that can run it.
pub(crate) fn open_on(
    mut gl: Gl,
    backend: Backend,
    settings: &Settings,
) -> Result<AnyEngine, String> {
    settings.lower(backend, &mut gl.capabilities);
    gl.set_supply(settings.supply.clone());
    set_up(&Rc::new(gl), settings).map_err(|error| error.to_string())
}

fn set_up(gl: &Rc<Gl>, settings: &Settings) -> Result<AnyEngine, Error> {
    let _guard = gl.guard()?;
    Ok(AnyEngine(if gl.capabilities.computes() {
        Kind::Compute(Compute::new(gl.clone(), settings.block_bytes)?.into())
    } else {
        Kind::Fragment(Fragment::new(gl.clone())?.into())
    }))
}

pub(crate) fn context(engine: &AnyEngine) -> Option<&Rc<Gl>> {
    match &engine.0 {
        Kind::Compute(compute) => Some(compute.gl()),
        Kind::Fragment(fragment) => Some(fragment.gl()),
        Kind::Cpu(_) => None,
    }
}

/// What holds a buffer's bytes.
#[derive(Clone, Copy)]
pub(crate) enum Stored<'a> {
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    Parts(&'a Parts),
    Texels(&'a Texels),
}

pub(crate) fn stored(engine: &AnyEngine, buffer: BufferId) -> Option<Stored<'_>> {
    match &engine.0 {
        Kind::Compute(compute) => Some(Stored::Parts(compute.parts(buffer))),
        Kind::Fragment(fragment) => Some(Stored::Texels(fragment.texels(buffer))),
        Kind::Cpu(_) => None,
    }
}

#[cfg(test)]
pub(crate) fn compute(engine: &mut AnyEngine) -> Option<&mut Compute> {
    match &mut engine.0 {
        Kind::Compute(compute) => Some(compute),
        Kind::Fragment(_) | Kind::Cpu(_) => None,
    }
}
