//! [`Ceiling`]: the most of a driver's abilities that a device is to use.

use crate::Backend;
use crate::backend::gl::context::Api;
use crate::backend::gl::driver::Capabilities;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ceiling {
    pub(super) storage_blocks: u32,
    /// It bounds Vitric's own buffers too, unlike the size at which a program's are split.
    pub(super) block_bytes: usize,
    pub(super) group_size: u32,
    pub(super) groups: u32,
    pub(super) shared_bytes: u32,
    pub(super) texture_side: u32,
    pub(super) extensions: bool,
}

impl Ceiling {
    pub(super) const NONE: Self = Self {
        storage_blocks: u32::MAX,
        block_bytes: usize::MAX,
        group_size: u32::MAX,
        groups: u32::MAX,
        shared_bytes: u32::MAX,
        texture_side: u32::MAX,
        extensions: true,
    };

    /// The least that any of the specifications guarantees. The compiler keeps every kernel within it.
    pub(super) const LOWEST: Self = Self {
        storage_blocks: 4,
        block_bytes: 16 << 20,
        group_size: 128,
        groups: 65_535,
        shared_bytes: 16 << 10,
        texture_side: 1024,
        extensions: false,
    };

    pub(super) fn guaranteed_by(backend: Backend) -> Self {
        match backend {
            Backend::Gl43 => Self {
                storage_blocks: 8,
                group_size: 1024,
                shared_bytes: 32 << 10,
                ..Self::LOWEST
            },
            Backend::Es31 => Self {
                block_bytes: 128 << 20,
                ..Self::LOWEST
            },
            Backend::Gl33 => Self::LOWEST,
            Backend::Es30 => Self {
                texture_side: 2048,
                ..Self::LOWEST
            },
            Backend::Cpu => Self::NONE,
        }
    }

    pub(super) fn lower(self, driver: &mut Capabilities) {
        driver.storage_blocks = driver.storage_blocks.min(self.storage_blocks);
        driver.block_bytes = driver.block_bytes.min(self.block_bytes);
        driver.group_size = driver.group_size.min(self.group_size);
        driver.groups = driver.groups.map(|count| count.min(self.groups));
        driver.shared_bytes = driver.shared_bytes.min(self.shared_bytes);
        driver.texture_side = driver.texture_side.min(1 << self.texture_side.ilog2());
        if !self.extensions {
            // Desktop GL has timer queries and blends floats by itself.
            let is_desktop = driver.api == Api::Desktop;
            driver.timer_queries &= is_desktop;
            driver.float_atomics &= is_desktop && !driver.computes();
            (driver.subgroups, driver.immutable_storage) = (false, false);
        }
    }
}
