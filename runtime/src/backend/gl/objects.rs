//! The GL objects behind an engine, for programs that share them. An engine of another kind has none.

use std::any::Any;
use std::rc::Rc;

use super::compute::{Compute, Parts};
use super::driver::Gl;
use super::fragment::{Fragment, Texels};
use crate::backend::engine::{BufferId, Engine};

/// What holds a buffer's bytes.
#[derive(Clone, Copy)]
pub(crate) enum Stored<'a> {
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    Parts(&'a Parts),
    Texels(&'a Texels),
}

pub(crate) fn context(engine: &dyn Engine) -> Option<&Rc<Gl>> {
    let engine: &dyn Any = engine;
    let compute = engine.downcast_ref().map(Compute::gl);
    compute.or_else(|| engine.downcast_ref().map(Fragment::gl))
}

pub(crate) fn stored(engine: &dyn Engine, buffer: BufferId) -> Option<Stored<'_>> {
    let engine: &dyn Any = engine;
    match engine.downcast_ref::<Compute>() {
        Some(compute) => Some(Stored::Parts(compute.parts(buffer))),
        None => Some(Stored::Texels(
            engine.downcast_ref::<Fragment>()?.texels(buffer),
        )),
    }
}
