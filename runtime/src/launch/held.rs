//! Buffers that arguments hold inside them, as fields do. A kernel numbers them after its slices.

use std::cell::Ref;

use super::Pack;
use crate::buffer::Argument;
use crate::{Access, Device, Error, Kernel};

pub trait Held {
    /// Gets the device's copy ready for a kernel that uses it so.
    fn prepare(&self, access: Access) -> Result<(), Error>;
    /// Tells it its position among the buffers of a kernel that is about to run on `Cpu`.
    fn set_position(&self, position: usize);
    fn device(&self) -> &Device;
    fn lend(&self) -> Ref<'_, dyn Lender>;
}

/// A struct that is marked `#[device(settles)]`, because it has more to do after a launch than its fields have.
pub trait Settle {
    fn settle_own(&mut self);
}

pub trait Lender {
    fn argument(&self) -> Argument<'_>;
}

/// Calls `run` with the slices, and then the buffers that the values hold.
#[inline]
pub(super) fn with_all_buffers<R>(
    (device, kernel): (&Device, &Kernel),
    values: &[&dyn Pack],
    slices: &[Argument<'_>],
    run: impl FnOnce(&[Argument<'_>]) -> Result<R, Error>,
) -> Result<R, Error> {
    let mut held = Vec::new();
    values
        .iter()
        .for_each(|value| value.list_held_into(&mut held));
    if held.is_empty() {
        return run(slices);
    }
    for (held, index) in held.iter().zip(slices.len()..) {
        if device.is_host() {
            held.set_position(index);
        } else if held.device().is(device) {
            kernel
                .table
                .access(index)
                .map_or(Ok(()), |access| held.prepare(access))?;
        }
    }
    let lent = Vec::from_iter(held.iter().map(|held| held.lend()));
    run(&Vec::from_iter(
        slices
            .iter()
            .copied()
            .chain(lent.iter().map(|lender| lender.argument())),
    ))
}
