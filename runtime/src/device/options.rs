//! [`DeviceOptions`]: how a device is opened.

use std::time::Duration;

use super::Device;
use crate::backend::engine::{Ceiling, Settings};
use crate::bundle::{Bundle, Cache, Supply};
use crate::profile::Farewell;
use crate::{Adapter, Backend, Error};

/// The settings with which to open a [`Device`], from [`Device::options`].
///
/// ```
/// let gpu = vitric::Device::options().storage_blocks(4).check_independence(true).open()?;
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceOptions {
    pub(crate) backend: Option<Backend>,
    /// An adapter's index.
    pub(super) adapter: Option<usize>,
    pub(crate) settings: Settings,
    pub(super) check_independence: bool,
    pub(super) profile: bool,
    pub(super) farewell: Farewell,
}

impl Device {
    /// The settings that [`Device::new`] uses, to be changed before opening.
    pub fn options() -> DeviceOptions {
        let trace = std::env::var_os("VITRIC_TRACE").filter(|path| !path.is_empty());
        let farewell = Farewell {
            report: is_set("VITRIC_PROFILE"),
            trace: trace.map(Into::into),
        };
        DeviceOptions {
            backend: None,
            adapter: None,
            settings: Settings {
                ceiling: Ceiling::NONE,
                guarantees_only: is_set("VITRIC_GUARANTEES_ONLY"),
                watchdog: None,
                block_bytes: usize::MAX,
                supply: Supply {
                    bundle: Bundle::new(),
                    cache: Cache::from_environment(),
                    cache_bytes: Cache::DEFAULT_BYTES,
                    is_strict: is_set("VITRIC_STRICT"),
                },
            },
            check_independence: is_set("VITRIC_CHECK_INDEPENDENCE"),
            profile: farewell.is_wanted(),
            farewell,
        }
    }
}

impl DeviceOptions {
    /// Opens this back end or fails, whatever `VITRIC_BACKEND` says.
    pub fn backend(self, backend: Backend) -> Self {
        Self {
            backend: Some(backend),
            ..self
        }
    }

    /// Opens a back end on this adapter or fails, whatever `VITRIC_ADAPTER` says. Only asking for [`Backend::Cpu`]
    /// overrides it.
    pub fn adapter(self, adapter: &Adapter) -> Self {
        Self {
            adapter: Some(adapter.index()),
            ..self
        }
    }

    /// Lowers every limit to what the back end's specification guarantees, and uses no extension, so that what runs
    /// here fits any device of that kind. Shaders are then those that an unknown driver gets. Limits that are set lower
    /// stay so. [`Backend::Cpu`] has none to lower.
    ///
    /// The environment variable `VITRIC_GUARANTEES_ONLY=1` turns it on too.
    ///
    /// ```no_run
    /// use vitric::{Backend, Device};
    ///
    /// let gpu = Device::options().backend(Backend::Es31).guarantees_only(true).open()?;
    /// assert_eq!(gpu.limits().storage_blocks(), Some(4));
    /// assert_eq!(gpu.limits().shared_bytes(), Some(16 << 10));
    /// # Ok::<(), vitric::Error>(())
    /// ```
    pub fn guarantees_only(mut self, only: bool) -> Self {
        self.settings.guarantees_only = only;
        self
    }

    /// Whether to use the driver's [extensions](crate::Limits::extensions), as is the default.
    pub fn extensions(mut self, uses: bool) -> Self {
        self.settings.ceiling.extensions = uses;
        self
    }

    /// Uses no more storage blocks than this, to try what a smaller device would do. Fewer than 4 count as 4.
    pub fn storage_blocks(mut self, most: u32) -> Self {
        self.settings.ceiling.storage_blocks = most.max(Ceiling::LOWEST.storage_blocks);
        self
    }

    /// Puts no more bytes than this in a storage block, to try with little data what a large buffer would do. It is
    /// rounded down to a multiple of 256, and fewer count as 256.
    ///
    /// ```
    /// let gpu = vitric::Device::options().block_bytes(1024).open()?;
    /// let mut buffer = gpu.upload(&[7u32; 200])?;
    /// buffer.resize(700)?; // now in three blocks
    /// assert_eq!(buffer.get(199)?, 7);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    pub fn block_bytes(mut self, most: usize) -> Self {
        self.settings.block_bytes = most;
        self
    }

    /// Makes no texture wider or higher, which bounds the buffers of the fragment back ends. It is rounded down to a
    /// power of two, and less than 1,024 counts as 1,024.
    pub fn texture_side(mut self, most: u32) -> Self {
        self.settings.ceiling.texture_side = most.max(Ceiling::LOWEST.texture_side);
        self
    }

    /// Takes this for the time after which the system kills the GPU's work, in place of the driver's
    /// [usual limit](crate::Limits::watchdog). Longer work goes in pieces. A lower limit tries that with little data, or
    /// keeps a desktop responsive. [`Duration::MAX`] says that there is no watchdog.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let gpu = vitric::Device::options().watchdog(Duration::from_millis(20)).open()?;
    /// # Ok::<(), vitric::Error>(())
    /// ```
    pub fn watchdog(mut self, limit: Duration) -> Self {
        self.settings.watchdog = Some(limit);
        self
    }

    /// Makes a loop that is falsely marked `#[independent]` panic, naming two iterations that collide. Such loops get
    /// much slower, and take up to 16 bytes of scratch for each scalar that they could write. [`Backend::Cpu`] runs loops in
    /// order, and checks nothing.
    ///
    /// The environment variable `VITRIC_CHECK_INDEPENDENCE=1` turns it on too.
    pub fn check_independence(self, check: bool) -> Self {
        Self {
            check_independence: check,
            ..self
        }
    }

    /// Times every task, for [`Device::take_profile`].
    ///
    /// Two environment variables turn it on too, and deliver what has not been taken when the device goes:
    /// `VITRIC_PROFILE=1` as a table on standard error, and `VITRIC_TRACE=file.json` as a trace.
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Opens the device.
    ///
    /// # Errors
    ///
    /// As for [`Device::open`] if a back end was chosen, and else as for [`Device::new`]. If an adapter was chosen,
    /// [`Error::Unavailable`] when nothing opens on it.
    pub fn open(self) -> Result<Device, Error> {
        Device::with(self)
    }
}

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| {
        !["", "0", "false", "off", "no"].contains(&&*value.trim().to_ascii_lowercase())
    })
}
