//! The back ends on OpenGL: one engine with compute shaders, and one with fragment shaders.

mod ceiling;
mod common;
pub(crate) mod compute;
pub(crate) mod context;
pub(crate) mod driver;
pub(crate) mod fragment;
pub(crate) mod objects;

use std::rc::Rc;

use self::compute::Compute;
use self::context::{Api, Shaders};
use self::driver::Gl;
use self::fragment::Fragment;
use super::engine::{Engine, Renderers, Settings};
use crate::{Adapter, Backend, Error, Task};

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

pub(super) fn open(
    backend: Backend,
    renderers: Renderers,
    settings: &Settings,
) -> Result<Box<dyn Engine>, String> {
    open_on(open_context(backend, renderers)?, backend, settings)
}

/// Sets up `backend` in a context that can run it.
pub(crate) fn open_on(
    mut gl: Gl,
    backend: Backend,
    settings: &Settings,
) -> Result<Box<dyn Engine>, String> {
    settings.lower(backend, &mut gl.capabilities);
    gl.set_supply(settings.supply.clone());
    set_up(&Rc::new(gl), settings).map_err(|error| error.to_string())
}

fn set_up(gl: &Rc<Gl>, settings: &Settings) -> Result<Box<dyn Engine>, Error> {
    let _guard = gl.guard()?;
    // A browser has no compute shaders, so its build need not carry their engine.
    if !cfg!(target_family = "wasm") && gl.capabilities.computes() {
        Ok(Box::new(Compute::new(gl.clone(), settings.block_bytes)?))
    } else {
        Ok(Box::new(Fragment::new(gl.clone())?))
    }
}

fn open_context(backend: Backend, renderers: Renderers) -> Result<Gl, String> {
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
            Some([compute::version_line(api), task.table.glsl].concat())
        }
        _ => None,
    }
}
