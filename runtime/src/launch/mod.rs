//! Calling a kernel: checking its arguments, running its host function, and deciding when a panic comes back.
//!
//! A kernel with a result delivers the earliest panic, its own or an earlier kernel's. One without never does, even if
//! the host knows of it already, so that programs behave alike on all back ends.

#[doc(hidden)]
mod entry;
pub(crate) mod function;
#[doc(hidden)]
mod group;
#[doc(hidden)]
mod held;
mod host;
mod log;
mod speculation;
#[cfg(test)]
pub(crate) mod tests;
#[doc(hidden)]
mod value;

use std::cell::RefCell;

use bytemuck::cast_slice_mut;

pub use self::entry::{Closed, Compiled, Element, Open};
pub use self::group::{Group, OnDevice, Twin};
use self::held::with_all_buffers;
pub use self::held::{Held, Lender, Settle};
use self::host::Workspace;
pub use self::host::{Halt, Launch};
pub use self::log::shown;
use self::speculation::Speculation;
pub use self::value::{Lanes, Pack, Packer, Unpacker, Value};
use crate::backend::engine::{Cargo, Engine};
use crate::buffer::Argument;
use crate::profile::Call;
use crate::{Device, Error, Kernel, Pending};

/// What one launch after another reuses, so that none allocates.
#[derive(Default)]
pub(crate) struct Scratch {
    values: Packer,
    workspace: Workspace,
    /// On `Cpu`, what the profiler is told of the call whose buffers were just checked.
    call: Option<Call>,
}

/// Runs `kernel` on a GPU. On `Cpu` it only checks `buffers`, and returns `None`: [`run_on_host`] does the rest.
#[inline]
pub fn launch<R: Value>(
    device: &Device,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
) -> Result<Option<R>, Error> {
    if !with_all_buffers((device, kernel), values, buffers, |all| {
        queue(device, kernel, values, all, false)
    })? {
        return Ok(None);
    }
    conclude(device, || {
        unpack(&device.scratch().borrow().workspace.ending.result)
    })
    .map(Some)
}

/// Like [`launch`], but does not wait for the result. [`start_on_host`] does the rest on `Cpu`.
pub fn start<R: Value + 'static>(
    device: &Device,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
) -> Result<Option<Pending<R>>, Error> {
    if !with_all_buffers((device, kernel), values, buffers, |all| {
        queue(device, kernel, values, all, true)
    })? {
        return Ok(None);
    }
    let ending = &mut device.scratch().borrow_mut().workspace.ending;
    let pending = match ending.rest.take() {
        Some((words, rest)) => {
            let mut fetched = vec![0; words.len()];
            Pending::new(device, Cargo::StateWords(words), move |download| {
                download.collect(cast_slice_mut(&mut fetched))?;
                Ok(unpack(&rest(&fetched)))
            })
        }
        None => Pending::known(
            device,
            (!device.has_pending_panic()).then(|| unpack(&ending.result)),
        ),
    };
    pending.map(Some)
}

/// Runs `kernel` as the function `cpu`.
pub fn run_on_host<R: Value>(
    device: &Device,
    kernel: &'static Kernel,
    cpu: impl FnOnce() -> R,
) -> Result<R, Error> {
    // Only a result that has no words gets past a pending panic.
    call_on_host(device, kernel, cpu)?.map_or_else(|| conclude(device, || unpack(&[])), Ok)
}

/// The same, but leaves any panic to the result's collection.
pub fn start_on_host<R: 'static>(
    device: &Device,
    kernel: &'static Kernel,
    cpu: impl FnOnce() -> R,
) -> Result<Pending<R>, Error> {
    Pending::known(device, call_on_host(device, kernel, cpu)?)
}

/// Returns the result, or leaves a panic pending on `device`.
fn call_on_host<R>(
    device: &Device,
    kernel: &Kernel,
    cpu: impl FnOnce() -> R,
) -> Result<Option<R>, Error> {
    let call = device.scratch().borrow_mut().call.take();
    if device.has_pending_panic() {
        return Ok(None);
    }
    // The function may use the device, so the engine is not held meanwhile.
    if let Some((profiler, call)) = device.profiler().zip(call) {
        profiler.borrow_mut().begin(&mut *device.enter()?, call)?;
    }
    let outcome = function::run(&kernel.table, cpu);
    if let Some(profiler) = device.profiler() {
        profiler.borrow_mut().end(&mut *device.enter()?)?;
    }
    Ok(outcome.map_err(|panic| device.defer_panic(panic)).ok())
}

/// Checks `buffers`, and runs the host function if the device is a GPU. Returns whether it is.
fn queue(
    device: &Device,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
    is_deferred: bool,
) -> Result<bool, Error> {
    check_owner(device, kernel, buffers)?;
    let scratch = &mut *device.scratch().borrow_mut();
    if device.is_host() {
        let size = |argument: &Argument<'_>| argument.region.bytes().len();
        let sizes = buffers
            .iter()
            .enumerate()
            .filter_map(|(index, argument)| Some((size(argument), kernel.table.access(index)?)));
        scratch.call = device.profiler().map(|_| Call::new(kernel, None, sizes));
        return Ok(false);
    }
    scratch.workspace.ending.is_deferred = is_deferred;
    scratch.workspace.ending.rest = None;
    run_on_gpu(device, scratch, kernel, values, buffers).map(|()| true)
}

fn unpack<R: Value>(words: &[u32]) -> R {
    R::unpack(&mut Unpacker::new(words))
}

fn check_owner(device: &Device, kernel: &Kernel, buffers: &[Argument<'_>]) -> Result<(), Error> {
    match buffers.iter().position(|buffer| !buffer.device.is(device)) {
        Some(index) => Err(Error::ForeignBuffer {
            kernel: kernel.name(),
            parameter: kernel.table.buffers[index],
        }),
        None => Ok(()),
    }
}

/// Leaves the result in `scratch` or a panic pending on `device`, unless something else goes wrong.
fn run_on_gpu(
    device: &Device,
    scratch: &mut Scratch,
    kernel: &'static Kernel,
    values: &[&dyn Pack],
    buffers: &[Argument<'_>],
) -> Result<(), Error> {
    let mut engine = device.enter()?;
    let kernel = device.variant_of(kernel)?;
    engine.load(&kernel.table)?;
    if device.has_pending_panic() {
        return Ok(());
    }
    let mut profiler = device.profiler().map(RefCell::borrow_mut);
    let outcome = match scratch.values.pack(values) {
        Some(words) => Launch::run(
            &mut engine,
            device.description(),
            kernel,
            words,
            buffers,
            &mut scratch.workspace,
            profiler.as_deref_mut(),
        ),
        None => {
            let message = "a usize argument does not fit the 32 bits that usize has on a GPU";
            Err(kernel
                .table
                .panic_at(kernel.table.source, message.to_owned()))
        }
    };
    match outcome {
        Err(panic) if panic.is_from_kernel() => {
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
