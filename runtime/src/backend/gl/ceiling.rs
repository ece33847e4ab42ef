//! Lowering what a driver offers to what a device's settings allow.

use super::context::Api;
use super::driver::Capabilities;
use crate::Backend;
use crate::backend::engine::{Ceiling, Settings};

impl Settings {
    /// Takes from `driver` what this device is to do without.
    pub(crate) fn lower(&self, backend: Backend, driver: &mut Capabilities) {
        self.ceiling.lower(driver);
        if let Some(limit) = self.watchdog {
            driver.set_watchdog(limit);
        }
        driver.quirks.kills_silently &= driver.quirks.watchdog.is_some();
        if self.guarantees_only {
            Ceiling::guaranteed_by(backend).lower(driver);
            driver.quirks.assume_all_freedoms();
        }
    }
}

impl Ceiling {
    fn guaranteed_by(backend: Backend) -> Self {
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

    fn lower(self, driver: &mut Capabilities) {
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
