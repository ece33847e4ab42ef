//! The back ends on OpenGL: one engine with compute shaders, and one with fragment shaders.

mod ceiling;
mod common;
pub(crate) mod compute;
pub(crate) mod context;
pub(crate) mod driver;
pub(crate) mod fragment;
mod fuel;

use self::context::{Api, Shaders};
use self::driver::Gl;
use super::engine::Renderers;
use crate::{Adapter, Backend, Task};

/// Best first.
pub(super) const BACKENDS: [Backend; 4] =
    [Backend::Gl43, Backend::Es31, Backend::Gl33, Backend::Es30];

/// The context that `backend` needs, if it is one of these.
pub(crate) fn needs(backend: Backend) -> Option<(Api, Shaders)> {
    match backend {
        Backend::Gl43 => Some((Api::Desktop, Shaders::Compute)),
        Backend::Es31 => Some((Api::Embedded, Shaders::Compute)),
        Backend::Gl33 => Some((Api::Desktop, Shaders::Fragment)),
        Backend::Es30 => Some((Api::Embedded, Shaders::Fragment)),
        Backend::Cpu => None,
    }
}

pub(super) fn open_context(backend: Backend, renderers: Renderers) -> Result<Gl, String> {
    let (api, shaders) = needs(backend).ok_or("it needs no context")?;
    shaders.check_built()?;
    Gl::open(api, shaders, renderers)
}

pub(super) fn adapter(index: usize) -> Option<Adapter> {
    let mut adapter = None;
    for backend in BACKENDS {
        if let Ok(gl) = open_context(backend, Renderers::Only(index)) {
            let adapter = adapter.get_or_insert_with(|| Adapter {
                index,
                name: gl.capabilities.renderer.clone(),
                is_software: gl.capabilities.is_software,
                backends: Vec::new(),
            });
            adapter.backends.push(backend);
        }
    }
    adapter
}

pub(super) fn glsl(backend: Backend, task: &Task) -> Option<String> {
    let (api, shaders) = needs(backend).filter(|(_, shaders)| shaders.check_built().is_ok())?;
    match (shaders, task.table.drawing) {
        (Shaders::Fragment, Some(_)) => Some(fragment::task_source(api, task)),
        (Shaders::Compute, None) if api == Api::Desktop || !task.table.needs_f64 => {
            Some([api.version_line(shaders), task.table.glsl].concat())
        }
        _ => None,
    }
}
