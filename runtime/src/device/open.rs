//! Choosing a back end and opening it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Device, DeviceOptions, Shared};
use crate::backend::AnyEngine;
use crate::backend::engine::{Engine, Renderers};
use crate::profile::Profiler;
use crate::{Adapter, Backend, Error, backend};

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
        let backend = options
            .backend
            .map_or_else(Backend::from_environment, |chosen| Ok(Some(chosen)))?;
        if backend == Some(Backend::Cpu) {
            return Ok(Self::cpu(Vec::new(), options));
        }
        let adapter = options
            .adapter
            .map_or_else(Adapter::from_environment, |chosen| Ok(Some(chosen)))?;
        let backends = if backend.is_some() {
            backend.as_slice()
        } else {
            &backend::ON_ADAPTERS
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
        let rounds: &[Renderers] = match adapter {
            Some(adapter) => &[Renderers::Only(adapter)],
            None => &[Renderers::Hardware, Renderers::Any],
        };
        let mut errors = Vec::new();
        for &renderers in rounds {
            for (index, &backend) in backends.iter().enumerate() {
                let error = match backend::open(backend, renderers, &options.settings) {
                    Ok(engine) => return Ok(Self::on(backend, engine, errors, options.clone())),
                    Err(reason) => Error::Unavailable { backend, reason },
                };
                match errors.get_mut(index) {
                    Some(earlier) => *earlier = error,
                    None => errors.push(error),
                }
            }
        }
        Err(errors)
    }

    fn cpu(skipped: Vec<Error>, options: DeviceOptions) -> Self {
        Self::on(Backend::Cpu, backend::open_cpu(), skipped, options)
    }

    pub(crate) fn on(
        backend: Backend,
        mut engine: AnyEngine,
        skipped: Vec<Error>,
        options: DeviceOptions,
    ) -> Self {
        let profiler = options.profile.then(|| Profiler::new(&mut engine));
        Self(Rc::new(Shared {
            backend,
            description: engine.describe(),
            skipped,
            options,
            engine: engine.into(),
            pending: RefCell::default(),
            deliveries: Default::default(),
            scratch: RefCell::default(),
            profiler: profiler.map(RefCell::new),
        }))
    }
}

impl Backend {
    /// The one that `VITRIC_BACKEND` asks for, unless it is blank.
    fn from_environment() -> Result<Option<Self>, Error> {
        let setting = std::env::var_os("VITRIC_BACKEND").unwrap_or_default();
        let setting = setting.to_string_lossy();
        let setting = setting.trim();
        match Self::NAMES
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(setting))
        {
            Some((_, backend)) => Ok(Some(backend)),
            None if setting.is_empty() => Ok(None),
            None => Err(Error::UnknownBackend {
                name: setting.to_owned(),
            }),
        }
    }
}
