//! The back ends: the ways in which a kernel can run.

pub(crate) mod compute;
pub(crate) mod cpu;

use crate::Error;
use crate::context::Api;

/// A way to run kernels. All give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Compute shaders on OpenGL 4.3 or later.
    Gl43,
    /// Compute shaders on OpenGL ES 3.1 or later.
    Es31,
    /// Fragment shaders on OpenGL 3.3. It does not open in this version.
    Gl33,
    /// Fragment shaders on OpenGL ES 3.0. It does not open in this version.
    Es30,
    /// The functions as written, on the calling thread. It always opens.
    Cpu,
}

impl Backend {
    /// The values of `VITRIC_BACKEND`.
    pub(crate) const NAMES: [(&str, Self); 5] =
        [("gl43", Self::Gl43), ("es31", Self::Es31), ("gl33", Self::Gl33), ("es30", Self::Es30), ("cpu", Self::Cpu)];

    /// Reads a value of `VITRIC_BACKEND`. A blank one leaves the choice open.
    pub(crate) fn from_setting(setting: &str) -> Result<Option<Self>, Error> {
        let setting = setting.trim();
        match Self::NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(setting)) {
            Some((_, backend)) => Ok(Some(backend)),
            None if setting.is_empty() => Ok(None),
            None => Err(Error::UnknownBackend { name: setting.to_owned() }),
        }
    }

    /// The context that this back end needs, if it is one of the compute back ends.
    pub(crate) fn compute_api(self) -> Option<Api> {
        match self {
            Self::Gl43 => Some(Api::Desktop),
            Self::Es31 => Some(Api::Embedded),
            Self::Gl33 | Self::Es30 | Self::Cpu => None,
        }
    }
}
