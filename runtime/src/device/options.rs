//! [`DeviceOptions`]: how a device is opened.

use super::{Adapter, Device};
use crate::profile::Farewell;
use crate::{Backend, Error};

/// The storage blocks that OpenGL ES 3.1 guarantees, and that every kernel can make do with.
const GUARANTEED_BLOCKS: u32 = 4;

/// The settings with which to open a [`Device`], from [`Device::options`].
///
/// ```
/// let gpu = vitric::Device::options().storage_blocks(4).check_independence(true).open()?;
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceOptions {
    pub(super) backend: Option<Backend>,
    /// An adapter's index.
    pub(super) adapter: Option<usize>,
    pub(super) storage_blocks: u32,
    pub(super) block_bytes: usize,
    pub(crate) check_independence: bool,
    pub(super) profile: bool,
    pub(super) farewell: Farewell,
}

impl Device {
    /// The settings that [`Device::new`] uses, to be changed before opening.
    pub fn options() -> DeviceOptions {
        let trace = std::env::var_os("VITRIC_TRACE").filter(|path| !path.is_empty());
        let farewell = Farewell { report: is_set("VITRIC_PROFILE"), trace: trace.map(Into::into) };
        DeviceOptions {
            backend: None,
            adapter: None,
            storage_blocks: u32::MAX,
            block_bytes: usize::MAX,
            check_independence: is_set("VITRIC_CHECK_INDEPENDENCE"),
            profile: farewell.is_wanted(),
            farewell,
        }
    }
}

impl DeviceOptions {
    /// Opens this back end or fails, whatever `VITRIC_BACKEND` says.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// Opens a back end on this adapter or fails, whatever `VITRIC_ADAPTER` says. Only asking for [`Backend::Cpu`]
    /// overrides it.
    pub fn adapter(self, adapter: &Adapter) -> Self {
        Self { adapter: Some(adapter.index()), ..self }
    }

    /// Uses no more storage blocks than this, to try what a smaller device would do. Fewer than 4 count as 4.
    pub fn storage_blocks(self, most: u32) -> Self {
        Self { storage_blocks: most.max(GUARANTEED_BLOCKS), ..self }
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
    pub fn block_bytes(self, most: usize) -> Self {
        Self { block_bytes: most, ..self }
    }

    /// Makes a loop that is falsely marked `#[independent]` panic, naming two iterations that collide. Such loops get
    /// much slower, and take 12 bytes of scratch for each scalar that they could write. [`Backend::Cpu`] runs loops in
    /// order, and checks nothing.
    ///
    /// The environment variable `VITRIC_CHECK_INDEPENDENCE=1` turns it on too.
    pub fn check_independence(self, check: bool) -> Self {
        Self { check_independence: check, ..self }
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
    std::env::var(variable).is_ok_and(|value| !["", "0", "false", "off", "no"].contains(&&*value.trim().to_lowercase()))
}
