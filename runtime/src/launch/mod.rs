//! Calling a kernel: checking its arguments, running its host function, and deciding when a panic comes back.
//!
//! A kernel with a result delivers the earliest panic, its own or an earlier kernel's. One without never does, even if
//! the host knows of it already, so that programs behave alike on all back ends.

#[doc(hidden)]
mod gate;
#[doc(hidden)]
mod group;
mod host;
mod log;
#[cfg(test)]
mod tests;
#[doc(hidden)]
mod value;

pub use self::gate::{Closed, Compiled, Element, Open};
pub use self::group::{Group, OnDevice, Twin};
pub use self::host::{Halt, Launch};
pub use self::log::shown;
pub use self::value::{Pack, Packer, Unpacker, Value};
use crate::backend::compute::Compute;
use crate::backend::cpu;
use crate::buffer::Argument;
use crate::device::Engine;
use crate::{Device, Error, Kernel};

/// What one launch after another reuses, so that none allocates.
#[derive(Default)]
pub(crate) struct Scratch {
    values: Packer,
    result: Vec<u32>,
}

/// Runs `kernel` on a GPU. On `Cpu` it only checks `buffers`, and returns `None`: [`run_on_host`] does the rest.
#[inline]
pub fn launch<R: Value>(
    device: &Device,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
) -> Result<Option<R>, Error> {
    check_owner(device, kernel, buffers)?;
    let Engine::Compute(compute) = device.engine() else { return Ok(None) };
    let scratch = &mut *device.scratch().borrow_mut();
    run_on_gpu(device, &mut compute.borrow_mut(), scratch, kernel, values, buffers)?;
    conclude(device, || R::unpack(&mut Unpacker::new(&scratch.result))).map(Some)
}

/// Runs `kernel` as the function `cpu`.
pub fn run_on_host<R: Value>(device: &Device, kernel: &'static Kernel, cpu: impl FnOnce() -> R) -> Result<R, Error> {
    if !device.has_pending_panic() {
        match cpu::run(kernel, cpu) {
            Ok(result) => return Ok(result),
            Err(panic) => device.defer_panic(panic),
        }
    }
    // Only a result that has no words gets past the pending panic.
    conclude(device, || R::unpack(&mut Unpacker::new(&[])))
}

fn check_owner(device: &Device, kernel: &Kernel, buffers: &[Argument<'_>]) -> Result<(), Error> {
    match buffers.iter().position(|buffer| !buffer.device.is(device)) {
        Some(index) => Err(Error::ForeignBuffer { kernel: kernel.name(), parameter: kernel.table.buffers[index] }),
        None => Ok(()),
    }
}

/// Leaves the result in `scratch` or a panic pending on `device`, unless something else goes wrong.
fn run_on_gpu(
    device: &Device,
    compute: &mut Compute,
    scratch: &mut Scratch,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
) -> Result<(), Error> {
    let kernel = kernel.table.checked.filter(|_| device.options_used().check_independence).unwrap_or(kernel);
    compute.load(kernel)?;
    if device.has_pending_panic() {
        return Ok(());
    }
    let outcome = match scratch.values.pack(values) {
        Some(words) => Launch::run(compute, kernel, words, buffers, &mut scratch.result),
        None => {
            let message = "a usize argument does not fit the 32 bits that usize has on a GPU";
            Err(Error::panic(kernel.name(), message.to_owned(), kernel.table.source))
        }
    };
    match outcome {
        Err(panic @ Error::Panic { .. }) => {
            device.defer_panic(panic);
            Ok(())
        }
        outcome => outcome,
    }
}

#[inline]
fn conclude<R: Value>(device: &Device, result: impl FnOnce() -> R) -> Result<R, Error> {
    if R::WORDS > 0 {
        device.deliver_panic()?;
    }
    Ok(result())
}
