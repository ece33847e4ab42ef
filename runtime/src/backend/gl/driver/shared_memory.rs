//! Bounds the shared memory that dispatches ask for, on drivers that allocate it for all groups and not for those that run.
//!
//! panfrost rounds a group's bytes and the groups up to powers of two, and multiplies by the range of the GPU's core numbers,
//! which is some 2 to 20. So the sizes here are for one core. A dispatch keeps its memory until it has ended, and so there is
//! a bound on all that are queued too.

use std::cell::Cell;

use super::Gl;
use crate::Error;

/// For one dispatch. That leaves 128 groups to a shader that takes all that it may, and any reduction its usual 2,048.
pub(super) const MOST_BYTES: u32 = 2 << 20;
/// The host waits for a fence when it sets the next.
pub(super) const BYTES_PER_FENCE: u32 = 2 * MOST_BYTES;
/// What panfrost gives a group at least.
const LEAST_BYTES: u32 = 128;

#[derive(Default)]
pub(super) struct SharedMemory {
    /// Since the last fence.
    bytes: Cell<u32>,
    pub(super) fence: Cell<Option<glow::Fence>>,
}

impl Gl {
    /// What a group that shares so many words counts as, unless it takes nothing.
    fn allocated_for_group(&self, words: u32) -> Option<u32> {
        let allocates = self.capabilities.quirks.allocates_for_all_groups && words > 0;
        allocates.then(|| (4 * words).max(LEAST_BYTES).next_power_of_two())
    }

    /// The most groups for one dispatch, if each shares so many words.
    pub(crate) fn most_groups_sharing(&self, words: u32) -> u32 {
        self.allocated_for_group(words)
            .map_or(u32::MAX, |bytes| MOST_BYTES / bytes)
    }

    /// Comes before a dispatch of such groups. It waits if those before it hold too much.
    pub(crate) fn make_room_for(&self, groups: u32, words: u32) -> Result<(), Error> {
        let Some(each) = self.allocated_for_group(words) else {
            return Ok(());
        };
        let SharedMemory { bytes, fence } = &self.shared_memory;
        let asked = each * groups.min(MOST_BYTES / each).next_power_of_two();
        if bytes.get() + asked > BYTES_PER_FENCE {
            bytes.set(0);
            if let Some(earlier) = fence.replace(Some(self.fence()?)) {
                self.wait_for(earlier)?;
            }
        }
        bytes.update(|bytes| bytes + asked);
        Ok(())
    }
}
