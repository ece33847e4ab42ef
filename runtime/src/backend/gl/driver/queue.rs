//! Fences, and the bound that they put on work that nobody waits for.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use glow::HasContext;

use super::{Gl, Object};
use crate::Error;

pub(super) const COMMANDS_PER_FENCE: usize = 1 << 10;
/// The most fences that the host gets ahead of the device.
pub(super) const MOST_FENCES: usize = 8;
/// An allocation of so many bytes counts as a command: the queue keeps memory alive that has long been dropped.
const BYTES_FOR_A_COMMAND: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Queue {
    /// Since the last fence.
    commands: Cell<usize>,
    /// The share of a submission that the commands since the last flush may take.
    pub(super) load: Cell<f32>,
    pub(super) fences: RefCell<VecDeque<glow::Fence>>,
}

impl Gl {
    /// Counts a command, and waits if the device is too far behind.
    #[inline]
    pub(super) fn note_command(&self) -> Result<(), Error> {
        self.queue.commands.update(|count| count + 1);
        // A page cannot wait for a fence, and the browser bounds its queue itself.
        if self.queue.commands.get() < COMMANDS_PER_FENCE || cfg!(target_family = "wasm") {
            Ok(())
        } else {
            self.bound_queue()
        }
    }

    pub(super) fn note_allocation(&self, bytes: usize) {
        self.queue.commands.update(|count| {
            count
                .saturating_add(bytes / BYTES_FOR_A_COMMAND)
                .min(COMMANDS_PER_FENCE)
        });
    }

    #[cold]
    fn bound_queue(&self) -> Result<(), Error> {
        self.queue.commands.set(0);
        let mut fences = self.queue.fences.borrow_mut();
        fences.push_back(self.fence()?);
        if fences.len() > MOST_FENCES
            && let Some(oldest) = fences.pop_front()
        {
            self.wait_for(oldest)?;
            self.check_for_reset()?;
        }
        self.check("running queued work")
    }

    /// Marks the end of the work queued so far, and has the driver start on it.
    pub(super) fn fence(&self) -> Result<glow::Fence, Error> {
        self.send_due_receipt()?;
        let gl = self.current()?;
        // SAFETY: the context is current.
        let fence = unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.ok();
        // glow passes on the null that stands for a failure.
        #[cfg(not(target_family = "wasm"))]
        let fence = fence.filter(|fence| !fence.0.is_null());
        // SAFETY: the context is current.
        unsafe { gl.flush() };
        self.queue.load.set(0.0);
        fence.ok_or_else(|| self.failure("setting a fence"))
    }

    /// Whether waiting would return at once, as the work is done or the driver has failed. It needs no guard.
    pub(super) fn has_passed(&self, fence: glow::Fence) -> bool {
        // SAFETY: the context is current, and GL checks the fence.
        self.glance(|gl| unsafe { gl.client_wait_sync(fence, 0, 0) }) != Some(glow::TIMEOUT_EXPIRED)
    }

    /// Waits, and deletes the fence.
    pub(super) fn wait_for(&self, fence: glow::Fence) -> Result<(), Error> {
        let status = self.current().map(|gl| {
            // SAFETY: the context is current, and GL checks the fence.
            let statuses =
                std::iter::repeat_with(|| unsafe { gl.client_wait_sync(fence, 0, i32::MAX) });
            { statuses }.find(|status| *status != glow::TIMEOUT_EXPIRED)
        });
        self.delete(Object::Fence(fence));
        match status? {
            Some(glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED) => Ok(()),
            _ => Err(self.failure("waiting for the device")),
        }
    }

    /// Waits for all queued work.
    pub(crate) fn finish(&self) -> Result<(), Error> {
        self.check_tally()?;
        let gl = self.current()?;
        // SAFETY: the context is current.
        unsafe { gl.finish() };
        self.queue.load.set(0.0);
        self.check_for_reset()?;
        self.check("running queued work")
    }
}
