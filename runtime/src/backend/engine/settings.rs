//! What an engine is opened with.

use std::time::Duration;

use crate::bundle::Supply;

/// Which adapters will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Renderers {
    Hardware,
    Any,
    /// The one at this place in the platform's list.
    Only(usize),
}

/// Those of a device's options that are for its engine.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) ceiling: Ceiling,
    pub(crate) guarantees_only: bool,
    /// The size at which the program's buffers are split.
    pub(crate) block_bytes: usize,
    /// In place of the driver's usual limit.
    pub(crate) watchdog: Option<Duration>,
    pub(crate) supply: Supply,
}

/// The most of a driver's abilities that a device is to use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ceiling {
    pub(crate) storage_blocks: u32,
    /// It bounds Vitric's own buffers too, unlike the size at which a program's are split.
    pub(crate) block_bytes: usize,
    pub(crate) group_size: u32,
    pub(crate) groups: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) texture_side: u32,
    pub(crate) extensions: bool,
}

impl Ceiling {
    pub(crate) const NONE: Self = Self {
        storage_blocks: u32::MAX,
        block_bytes: usize::MAX,
        group_size: u32::MAX,
        groups: u32::MAX,
        shared_bytes: u32::MAX,
        texture_side: u32::MAX,
        extensions: true,
    };

    /// The least that any of the specifications guarantees. The compiler keeps every kernel within it.
    pub(crate) const LOWEST: Self = Self {
        storage_blocks: 4,
        block_bytes: 16 << 20,
        group_size: 128,
        groups: 65_535,
        shared_bytes: 16 << 10,
        texture_side: 1024,
        extensions: false,
    };
}
