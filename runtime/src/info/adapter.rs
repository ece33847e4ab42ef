//! [`Adapter`]: one of the machine's GPUs.

use std::fmt;

use super::Backend;

/// A GPU or a software renderer on which a device can be opened, from [`Device::adapters`](crate::Device::adapters).
/// Unlike a device, it may be sent to another thread.
///
/// ```
/// use vitric::Device;
///
/// for adapter in Device::adapters() {
///     println!("{adapter}"); // such as "0: NVIDIA H100 80GB HBM3/PCIe/SSE2"
///     let gpu = Device::options().adapter(&adapter).backend(adapter.backends()[0]).open()?;
///     assert_eq!(gpu.upload(&[7u32])?.get(0)?, 7);
/// }
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Adapter {
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) is_software: bool,
    pub(crate) backends: Vec<Backend>,
}

impl Adapter {
    /// Its place in the platform's list, which tells identical GPUs apart and is a value for `VITRIC_ADAPTER`. Where
    /// that list has entries on which nothing opens, numbers are left out.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What the driver calls it, as `GL_RENDERER`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it runs shaders on the host's processor, as Mesa's llvmpipe does.
    pub fn is_software(&self) -> bool {
        self.is_software
    }

    /// The back ends that open on it, best first. There is at least one.
    pub fn backends(&self) -> &[Backend] {
        &self.backends
    }
}

/// Its index and name.
impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.index, self.name)
    }
}
