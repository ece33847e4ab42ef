//! The back ends: the ways in which a kernel can run.

pub(crate) mod cpu;
pub(crate) mod gl;
mod gpu;

pub(crate) use self::gpu::{Download, Gpu};
use crate::backend::gl::context::{Api, Shaders};
use crate::tables::{KernelTable, PANIC_WORDS};
use crate::{Backend, Error};

impl Backend {
    /// Those that need a context, best first.
    pub(crate) const ON_GL: [Self; 4] = [Self::Gl43, Self::Es31, Self::Gl33, Self::Es30];

    /// Reads a value of `VITRIC_BACKEND`. A blank one leaves the choice open.
    pub(crate) fn from_setting(setting: &str) -> Result<Option<Self>, Error> {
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

    /// The context that this back end needs, if any.
    pub(crate) fn context(self) -> Option<(Api, Shaders)> {
        match self {
            Self::Gl43 => Some((Api::Desktop, Shaders::Compute)),
            Self::Es31 => Some((Api::Embedded, Shaders::Compute)),
            Self::Gl33 => Some((Api::Desktop, Shaders::Fragment)),
            Self::Es30 => Some((Api::Embedded, Shaders::Fragment)),
            Self::Cpu => None,
        }
    }
}

/// The panic in a device's record, if there is one. `loaded` finds a kernel by its id.
fn examine(
    record: [u32; PANIC_WORDS as usize],
    loaded: impl FnOnce(usize) -> Option<&'static KernelTable>,
) -> Result<(), Error> {
    let [site, id, words @ ..] = record;
    let Some(site) = (site as usize).checked_sub(1) else {
        return Ok(());
    };
    Err(match loaded(id as usize) {
        Some(kernel) if site < kernel.sites.len() => kernel.panic(site, &words),
        _ => Error::driver(format!(
            "the panic record names site {site} of kernel {id}, which does not exist"
        )),
    })
}
