//! Choosing a back end and opening it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Device, DeviceOptions, Engine, Limits, Shared};
use crate::backend::compute::Compute;
use crate::context::Renderers;
use crate::gl::Gl;
use crate::profile::Profiler;
use crate::{Backend, Error};

impl Device {
    /// Opens the best back end: any hardware before any software renderer, and [`Backend::Cpu`] if there is neither.
    /// [`skipped`](Self::skipped) says why better ones did not open.
    ///
    /// The environment variable `VITRIC_BACKEND` (`gl43`, `es31`, `gl33`, `es30` or `cpu`, in any case) makes the
    /// choice instead, unless it is empty.
    ///
    /// # Errors
    ///
    /// Only if `VITRIC_BACKEND` names no back end, or one that does not open.
    pub fn new() -> Result<Self, Error> {
        Self::options().open()
    }

    /// Opens `backend`, on hardware if it can and else on a software renderer. It ignores `VITRIC_BACKEND`.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with the reason.
    pub fn open(backend: Backend) -> Result<Self, Error> {
        Self::options().backend(backend).open()
    }

    pub(super) fn with(options: DeviceOptions) -> Result<Self, Error> {
        let setting =
            || Backend::from_setting(&std::env::var_os("VITRIC_BACKEND").unwrap_or_default().to_string_lossy());
        match options.backend.map_or_else(setting, |chosen| Ok(Some(chosen)))? {
            Some(Backend::Cpu) => Ok(Self::cpu(Vec::new(), options)),
            Some(backend) => Self::best_of(&[backend], &options).map_err(|mut errors| errors.remove(0)),
            None => Ok(Self::best_of(&[Backend::Gl43, Backend::Es31], &options)
                .unwrap_or_else(|errors| Self::cpu(errors, options))),
        }
    }

    /// Tries `backends` in order on hardware, then on anything. If none opens, there is an error for each.
    fn best_of(backends: &[Backend], options: &DeviceOptions) -> Result<Self, Vec<Error>> {
        let mut errors = vec![None; backends.len()];
        for renderers in [Renderers::Hardware, Renderers::Any] {
            for (index, &backend) in backends.iter().enumerate() {
                match open_compute(backend, renderers, options) {
                    Ok(compute) => {
                        return Ok(Self::compute(
                            backend,
                            compute,
                            errors.into_iter().flatten().collect(),
                            options.clone(),
                        ));
                    }
                    Err(reason) => errors[index] = Some(Error::Unavailable { backend, reason }),
                }
            }
        }
        Err(errors.into_iter().flatten().collect())
    }

    fn compute(backend: Backend, compute: Compute, skipped: Vec<Error>, options: DeviceOptions) -> Self {
        let capabilities = &compute.gl().capabilities;
        let (renderer, limits) = (capabilities.renderer.clone(), Limits::of(capabilities, compute.blocks));
        Self::assemble(backend, renderer, limits, Engine::Compute(Box::new(compute.into())), skipped, options)
    }

    fn cpu(skipped: Vec<Error>, options: DeviceOptions) -> Self {
        Self::assemble(Backend::Cpu, "the host".to_owned(), Limits::HOST, Engine::Cpu, skipped, options)
    }

    fn assemble(
        backend: Backend,
        renderer: String,
        limits: Limits,
        engine: Engine,
        skipped: Vec<Error>,
        options: DeviceOptions,
    ) -> Self {
        let (pending, deliveries, scratch) = Default::default();
        let profiler = options.profile.then(|| RefCell::new(Profiler::new(&engine)));
        Self(Rc::new(Shared {
            backend,
            renderer,
            limits,
            skipped,
            options,
            engine,
            pending,
            deliveries,
            scratch,
            profiler,
        }))
    }
}

fn open_compute(backend: Backend, renderers: Renderers, options: &DeviceOptions) -> Result<Compute, String> {
    let api = backend.compute_api().ok_or("this version of Vitric has no fragment back end")?;
    let mut gl = Gl::open(api, renderers)?;
    gl.capabilities.storage_blocks = gl.capabilities.storage_blocks.min(options.storage_blocks);
    Compute::new(gl, options.block_bytes).map_err(|error| error.to_string())
}
