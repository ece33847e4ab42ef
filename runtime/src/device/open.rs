//! Choosing a back end and opening it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Device, DeviceOptions, Shared};
use crate::backend::Gpu;
use crate::backend::gl::compute::Compute;
use crate::backend::gl::context::{Renderers, Shaders};
use crate::backend::gl::driver::Gl;
use crate::backend::gl::fragment::Fragment;
use crate::profile::Profiler;
use crate::{Adapter, Backend, Error, Limits};

impl Device {
    /// Opens the best back end: any hardware before any software renderer, on each compute shaders before fragment
    /// shaders, and [`Backend::Cpu`] if there is neither. [`skipped`](Self::skipped) says why better ones did not open.
    ///
    /// The environment variable `VITRIC_BACKEND` (`gl43`, `es31`, `gl33`, `es30` or `cpu`, in any case) makes the
    /// choice instead, unless it is empty. `VITRIC_ADAPTER` likewise chooses among [`adapters`](Self::adapters), by
    /// index or by part of a name.
    ///
    /// # Errors
    ///
    /// Only if `VITRIC_BACKEND` or `VITRIC_ADAPTER` names none of its choices, or one that does not open.
    pub fn new() -> Result<Self, Error> {
        Self::options().open()
    }

    /// Opens `backend`, on hardware if it can and else on a software renderer. It ignores `VITRIC_BACKEND`, but
    /// heeds `VITRIC_ADAPTER`.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with the reason, and [`Error::UnknownAdapter`].
    pub fn open(backend: Backend) -> Result<Self, Error> {
        Self::options().backend(backend).open()
    }

    pub(super) fn with(options: DeviceOptions) -> Result<Self, Error> {
        let setting = || {
            Backend::from_setting(
                &std::env::var_os("VITRIC_BACKEND")
                    .unwrap_or_default()
                    .to_string_lossy(),
            )
        };
        let backend = options
            .backend
            .map_or_else(setting, |chosen| Ok(Some(chosen)))?;
        if backend == Some(Backend::Cpu) {
            return Ok(Self::cpu(Vec::new(), options));
        }
        let adapter = options
            .adapter
            .map_or_else(Adapter::from_environment, |chosen| Ok(Some(chosen)))?;
        let backends = if backend.is_some() {
            backend.as_slice()
        } else {
            &Backend::ON_GL
        };
        match Self::best_of(backends, adapter, &options) {
            Err(errors) if backend.is_none() && adapter.is_none() => Ok(Self::cpu(errors, options)),
            opened => opened.map_err(|mut errors| errors.remove(0)),
        }
    }

    /// Tries `backends` in order on the adapter, or else on hardware and then on anything. If none opens, there is an
    /// error for each.
    fn best_of(
        backends: &[Backend],
        adapter: Option<usize>,
        options: &DeviceOptions,
    ) -> Result<Self, Vec<Error>> {
        let mut reasons = vec![None; backends.len()];
        let errors = |reasons: &[Option<String>]| {
            let error = |(&backend, reason): (_, &Option<_>)| {
                Some(Error::Unavailable {
                    backend,
                    reason: reason.clone()?,
                })
            };
            Vec::from_iter(backends.iter().zip(reasons).filter_map(error))
        };
        for renderers in adapter.map_or(vec![Renderers::Hardware, Renderers::Any], |adapter| {
            vec![Renderers::Only(adapter)]
        }) {
            for (index, &backend) in backends.iter().enumerate() {
                match open_gl(backend, renderers)
                    .and_then(|gl| Self::on(backend, gl, errors(&reasons), options))
                {
                    Ok(device) => return Ok(device),
                    Err(reason) => reasons[index] = Some(reason),
                }
            }
        }
        Err(errors(&reasons))
    }

    fn cpu(skipped: Vec<Error>, options: DeviceOptions) -> Self {
        Self::assemble(Backend::Cpu, None, skipped, options)
    }

    /// Sets up a GL back end in its context.
    pub(super) fn on(
        backend: Backend,
        mut gl: Gl,
        skipped: Vec<Error>,
        options: &DeviceOptions,
    ) -> Result<Self, String> {
        options.lower(backend, &mut gl.capabilities);
        let gl = Rc::new(gl);
        let device = gl.guard().and_then(|_guard| {
            let gpu = match backend.context() {
                Some((_, Shaders::Compute)) => {
                    Gpu::Compute(Compute::new(gl.clone(), options.block_bytes)?.into())
                }
                _ => Gpu::Fragment(Fragment::new(gl.clone())?.into()),
            };
            Ok(Self::assemble(backend, Some(gpu), skipped, options.clone()))
        });
        device.map_err(|error| error.to_string())
    }

    fn assemble(
        backend: Backend,
        gpu: Option<Gpu>,
        skipped: Vec<Error>,
        options: DeviceOptions,
    ) -> Self {
        let renderer = gpu
            .as_ref()
            .map_or("the host", |gpu| &gpu.gl().capabilities.renderer)
            .to_owned();
        gpu.iter()
            .for_each(|gpu| gpu.gl().set_supply(options.supply.clone()));
        Self(Rc::new(Shared {
            backend,
            renderer,
            limits: gpu.as_ref().map_or(Limits::HOST, Limits::of),
            skipped,
            profiler: options
                .profile
                .then(|| RefCell::new(Profiler::new(gpu.as_ref().map(Gpu::gl)))),
            options,
            gpu: gpu.map(|gpu| (gpu.gl().clone(), gpu.into())),
            pending: RefCell::default(),
            deliveries: Default::default(),
            scratch: RefCell::default(),
        }))
    }
}

fn open_gl(backend: Backend, renderers: Renderers) -> Result<Gl, String> {
    let (api, shaders) = backend.context().ok_or("it needs no context")?;
    shaders
        .check_built()
        .and_then(|()| Gl::open(api, shaders, renderers))
}
