//! [`Pending`]: a value on its way from the device.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Poll, Waker};

use crate::backend::engine::{Cargo, DownloadId, Engine};
use crate::{Device, Error};

/// Collects a download, and makes the value of it.
type Finish<T> = Box<dyn FnOnce(&mut Download) -> Result<T, Error>>;

/// The owner of one of an engine's downloads.
pub(crate) struct Download {
    device: Device,
    /// `None` once it has been collected.
    id: Option<DownloadId>,
}

impl Download {
    fn start(device: &Device, cargo: Cargo) -> Result<Self, Error> {
        let id = device.enter()?.download(cargo)?;
        Ok(Self {
            device: device.clone(),
            id: Some(id),
        })
    }

    /// Waits, and fills `out` with the cargo, unless a panic came before it.
    pub(crate) fn collect(&mut self, out: &mut [u8]) -> Result<(), Error> {
        let mut engine = self.device.enter()?;
        engine.collect(self.id.take().expect("a download is collected once"), out)
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            self.device.engine().discard(id);
        }
    }
}

/// A value that is collected later: a kernel's result from `k::start`, or elements from
/// [`View::start_to_vec`](crate::View::start_to_vec).
///
/// It is the value as of the call that started it, and borrows nothing, so later kernels may change the same buffers.
/// Dropping it does not wait, and leaves any panic to the next call that does. `.await` gives what
/// [`wait`](Self::wait) does, and lets other tasks, or a browser's page, go on in the meantime.
///
/// `k::start` does wait where a value from the device decides what the host does next: in the condition of an `if`, a
/// `while` or a `#[serial]` loop around a parallel loop, in that of an early `return` from a kernel with such a loop, and
/// in the length of a `vec!`. So does printing, and a loop that takes rounds. Where the driver has a
/// [watchdog](crate::Limits::watchdog), that is every loop with no bound that the host knows. A loop whose count the device
/// computes waits on `Gl33` and `Es30`, and elsewhere if it may have to be cut.
/// After tasks that may panic, it also waits before a `vec!` of over 16 MiB that is the device's largest
/// so far, and in a browser about once in 9,000 dispatches of a loop.
/// A kernel that ends in `if total > 0 { a } else { b }` does not wait.
/// On [`Backend::Cpu`](crate::Backend::Cpu), and on llvmpipe, all the work is done within `start`.
///
/// ```
/// #[vitric::kernel]
/// fn halve(x: &mut [f32]) -> f32 {
///     let mut total = 0.0;
///     for x in x {
///         *x *= 0.5;
///         total += *x;
///     }
///     total
/// }
///
/// let gpu = vitric::Device::new()?;
/// let mut x = gpu.upload(&[4.0, 8.0])?;
/// let (first, between) = (halve::start(&gpu, &mut x)?, x.start_to_vec()?);
/// let second = halve::start(&gpu, &mut x)?;
/// while !second.is_ready() {
///     std::thread::yield_now(); // or do something useful
/// }
/// assert_eq!((first.wait()?, between.wait()?, second.wait()?), (6.0, vec![2.0, 4.0], 3.0));
/// # Ok::<(), vitric::Error>(())
/// ```
#[must_use = "the value comes from `wait` or `.await`"]
pub struct Pending<T> {
    download: Download,
    /// How many panics the device had delivered at the start.
    deliveries: u64,
    /// Or the panic that the host already knew of.
    finish: Result<Finish<T>, Error>,
}

impl<T> Pending<T> {
    /// Starts to download `cargo`, from which `finish` makes the value unless the host knows of a panic.
    pub(crate) fn new(
        device: &Device,
        cargo: Cargo,
        finish: impl FnOnce(&mut Download) -> Result<T, Error> + 'static,
    ) -> Result<Self, Error> {
        let (cargo, finish) = match device.pending_panic() {
            Some(panic) => (Cargo::NOTHING, Err(panic)),
            None => (cargo, Ok(Box::new(finish) as Finish<T>)),
        };
        Ok(Self {
            download: Download::start(device, cargo)?,
            deliveries: device.deliveries(),
            finish,
        })
    }

    /// For a value that the host has, and that holds only if nothing queued so far panics. After a panic that the host
    /// knows of, there may be none.
    pub(crate) fn known(device: &Device, value: Option<T>) -> Result<Self, Error>
    where
        T: 'static,
    {
        Self::new(device, Cargo::NOTHING, move |download| {
            download.collect(&mut [])?;
            Ok(value.expect("only a panic keeps a kernel from its result"))
        })
    }

    /// Whether [`wait`](Self::wait) would return without waiting for the device. This call never waits.
    pub fn is_ready(&self) -> bool {
        let Download { device, id } = &self.download;
        id.as_ref().is_none_or(|id| device.engine().is_ready(id))
    }

    /// Waits for the work that was queued up to the start, and for none that came later, and returns the value.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] if a panic was undelivered at the start, or the kernel itself had one. This delivers it. If
    /// another call has done so in the meantime, it is repeated here, since the value cannot be trusted.
    ///
    /// [`Error::OutOfMemory`] if the host has no room for the elements.
    pub fn wait(self) -> Result<T, Error> {
        let Self {
            mut download,
            deliveries,
            finish,
        } = self;
        let outcome = match finish {
            Ok(finish) => finish(&mut download),
            // A panic on the device is the earlier, since nothing is dispatched while the host has one.
            Err(panic) => download.collect(&mut []).and(Err(panic)),
        };
        let device = &download.device;
        if outcome.as_ref().is_err_and(Error::is_from_kernel) && device.deliveries() == deliveries {
            device.forget_panics()?;
        }
        outcome
    }
}

/// GL tells nobody when it is done, so the future keeps asking: in a browser after each turn of a timer, and elsewhere
/// as often as the executor has nothing else to do.
impl<T: 'static> IntoFuture for Pending<T> {
    type Output = Result<T, Error>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output>>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            poll_fn(|task| {
                if self.is_ready() {
                    return Poll::Ready(());
                }
                wake_soon(task.waker().clone());
                Poll::Pending
            })
            .await;
            self.wait()
        })
    }
}

/// WebGL's fences change only between the turns of the event loop, which a task that wakes itself never gives way to.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn wake_soon(waker: Waker) {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_name = setTimeout)]
        fn set_timeout(callback: &JsValue);
    }
    set_timeout(&Closure::once_into_js(move || waker.wake()));
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn wake_soon(waker: Waker) {
    waker.wake();
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("device", &self.download.device)
            .finish_non_exhaustive()
    }
}
