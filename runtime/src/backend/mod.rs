//! The back ends. The API opens one by its name here, and knows it from then on only as an [`Engine`](engine::Engine).

pub(crate) mod any;
mod cpu;
pub(crate) mod engine;
pub(crate) mod gl;

pub(crate) use self::any::AnyEngine;
use self::engine::{Renderers, Settings};
use crate::{Adapter, Backend, Task};

/// Those that run on an adapter, best first.
pub(crate) const ON_ADAPTERS: [Backend; 4] = gl::BACKENDS;

/// Opens one of [`ON_ADAPTERS`], or says why it cannot.
pub(crate) fn open(
    backend: Backend,
    renderers: Renderers,
    settings: &Settings,
) -> Result<AnyEngine, String> {
    any::on_gl::open_on(gl::open_context(backend, renderers)?, backend, settings)
}

pub(crate) fn open_cpu() -> AnyEngine {
    AnyEngine::cpu()
}

/// Says so if the build leaves out the shaders that `backend` runs.
pub(crate) fn check_built(backend: Backend) -> Result<(), String> {
    gl::needs(backend).map_or(Ok(()), |(_, shaders)| shaders.check_built())
}

/// The length of the platform's list. Nothing may open on some of its entries.
pub(crate) fn adapter_count() -> usize {
    gl::context::adapter_count()
}

/// The adapter at this place in that list, if any back end opens on it.
pub(crate) fn adapter(index: usize) -> Option<Adapter> {
    gl::adapter(index)
}

/// The complete shader of `task`, if `backend` runs it.
pub(crate) fn glsl(backend: Backend, task: &Task) -> Option<String> {
    gl::glsl(backend, task)
}
