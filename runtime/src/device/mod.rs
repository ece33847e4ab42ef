//! [`Device`]: the handle through which buffers are made and kernels run.

mod adapter;
#[cfg(not(target_family = "wasm"))]
mod adopt;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod canvas;
mod ceiling;
mod open;
mod options;
mod programs;

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use bytemuck::Pod;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use self::canvas::LentContext;
pub use self::options::DeviceOptions;
use crate::backend::Gpu;
use crate::backend::gl::driver::{ContextGuard, Gl};
use crate::launch::Scratch;
use crate::profile::Profiler;
use crate::{Backend, Buffer, Error, Limits, Pending, Profile};

/// A GPU, a software renderer or the host, ready to run kernels.
///
/// A clone is another handle to the same device, which lasts until its last handle and its last [`Buffer`] are gone.
/// A thread may open any number of devices, but each stays on the thread that opened it:
///
/// ```compile_fail,E0277
/// let gpu = vitric::Device::new().unwrap();
/// std::thread::spawn(move || gpu.sync());
/// ```
///
/// Other OpenGL code may use that thread too: each call puts back the context that it finds current.
///
/// If a kernel's panic is still undelivered when the device goes, it is printed to standard error.
#[derive(Clone)]
pub struct Device(Rc<Shared>);

struct Shared {
    backend: Backend,
    renderer: String,
    limits: Limits,
    skipped: Vec<Error>,
    options: DeviceOptions,
    /// `None` on the host.
    gpu: Option<(Rc<Gl>, RefCell<Gpu>)>,
    /// A panic that the host knows of and has yet to deliver. While there is one, kernels are skipped.
    pending: RefCell<Option<Error>>,
    /// How many panics have been delivered.
    deliveries: Cell<u64>,
    scratch: RefCell<Scratch>,
    profiler: Option<RefCell<Profiler>>,
}

impl Shared {
    fn name(&self) -> String {
        format!("{:?} ({})", self.backend, self.renderer)
    }

    #[inline]
    fn gpu(&self) -> Result<Option<GpuGuard<'_>>, Error> {
        self.gpu
            .as_ref()
            .map(|(gl, gpu)| {
                Ok(GpuGuard {
                    _guard: gl.guard()?,
                    gpu: gpu.borrow_mut(),
                })
            })
            .transpose()
    }

    fn take_profile(&self) -> Result<Profile, Error> {
        match &self.profiler {
            Some(profiler) => self
                .gpu()
                .and_then(|_guard| profiler.borrow_mut().take(self.name())),
            None => Ok(Profile::off(self.name())),
        }
    }

    /// The earliest panic that no call has returned.
    fn take_last_panic(&self) -> Option<Error> {
        let on_gpu = self
            .gpu()
            .ok()
            .flatten()
            .and_then(|mut gpu| gpu.check_for_panic().err());
        on_gpu
            .filter(Error::is_from_kernel)
            .or_else(|| self.pending.take())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(panic) = self.take_last_panic() {
            complain(&format!(
                "vitric: no call waited for this error before its device was dropped: {panic}"
            ));
        }
        if self.options.farewell.is_wanted() {
            self.options.farewell.deliver(self.take_profile());
        }
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn complain(text: &str) {
    use std::io::Write;
    // `eprintln!` could panic, within a drop.
    let _ = writeln!(std::io::stderr(), "{text}");
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn complain(text: &str);
}

/// A device's back end, with its context ready for calls.
pub(crate) struct GpuGuard<'a> {
    gpu: RefMut<'a, Gpu>,
    _guard: ContextGuard<'a>,
}

impl Deref for GpuGuard<'_> {
    type Target = Gpu;

    #[inline]
    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl DerefMut for GpuGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Gpu {
        &mut self.gpu
    }
}

impl Device {
    /// The back end that runs this device's kernels.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// What this device can do.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Why the better choices did not open: one error for each back end that was tried in vain. Hardware is tried first, so
    /// on a software renderer the list has this device's own back end too, with the reason why no hardware served.
    pub fn skipped(&self) -> &[Error] {
        &self.0.skipped
    }

    /// Makes a buffer that holds a copy of `data`.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] past the device's [`Limits`], and [`Error::OutOfMemory`].
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>, Error> {
        Buffer::upload(self, data)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] past the device's [`Limits`], and [`Error::OutOfMemory`].
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        Buffer::zeros(self, len)
    }

    /// Waits until every queued kernel has run.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] for the earliest panic that has not been delivered yet, and [`Error::DeviceLost`].
    pub fn sync(&self) -> Result<(), Error> {
        // A browser's `finish` only flushes.
        if cfg!(target_family = "wasm") {
            return self.start_sync()?.wait();
        }
        self.deliver_panic_after(|gpu| gpu.gl().finish().and_then(|()| gpu.check_for_panic()))
    }

    /// [`sync`](Self::sync) without the wait: the [`Pending`] is ready when the kernels queued so far have run.
    ///
    /// # Errors
    ///
    /// [`Error::DeviceLost`]. A kernel's panic comes from the `Pending`.
    pub fn start_sync(&self) -> Result<Pending<()>, Error> {
        Pending::known(self, Some(()))
    }

    /// Waits for the queued kernels, and returns the times of all that ran since the last such call. It is empty
    /// unless [`DeviceOptions::profile`] is on. A kernel's panic is left for the next call that waits.
    ///
    /// ```
    /// #[vitric::kernel]
    /// fn clear(x: &mut [f32]) { x.fill(0.0) }
    ///
    /// let gpu = vitric::Device::options().profile(true).open()?;
    /// clear(&gpu, &mut gpu.zeros(1000)?)?;
    /// let profile = gpu.take_profile()?;
    /// println!("{profile}");
    /// assert_eq!(profile.timings()[0].bytes(), 4000);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::DeviceLost`].
    pub fn take_profile(&self) -> Result<Profile, Error> {
        self.0.take_profile()
    }

    pub(crate) fn profiler(&self) -> Option<&RefCell<Profiler>> {
        self.0.profiler.as_ref()
    }

    /// `None` on the host.
    #[inline]
    pub(crate) fn gpu(&self) -> Result<Option<GpuGuard<'_>>, Error> {
        self.0.gpu()
    }

    pub(crate) fn options_used(&self) -> &DeviceOptions {
        &self.0.options
    }

    pub(crate) fn scratch(&self) -> &RefCell<Scratch> {
        &self.0.scratch
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn has_pending_panic(&self) -> bool {
        self.0.pending.borrow().is_some()
    }

    pub(crate) fn pending_panic(&self) -> Option<Error> {
        self.0.pending.borrow().clone()
    }

    pub(crate) fn deliveries(&self) -> u64 {
        self.0.deliveries.get()
    }

    /// Keeps `panic` for the next call that waits.
    pub(crate) fn defer_panic(&self, panic: Error) {
        self.0.pending.borrow_mut().get_or_insert(panic);
    }

    /// Returns the earliest panic, and forgets any other.
    pub(crate) fn deliver_panic(&self) -> Result<(), Error> {
        self.deliver_panic_after(Gpu::check_for_panic)
    }

    /// The same, given a `read` from the GPU that returns the panic recorded there. That one is the earlier, since
    /// nothing is dispatched while the host has one.
    pub(crate) fn deliver_panic_after(
        &self,
        read: impl FnOnce(&mut Gpu) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(mut gpu) = self.gpu()? {
            gpu.free_idle_storage();
            read(&mut gpu).inspect_err(|error| {
                if error.is_from_kernel() {
                    self.note_delivery();
                }
            })?;
        }
        self.pending_panic()
            .map_or(Ok(()), Err)
            .inspect_err(|_| self.note_delivery())
    }

    /// For a caller that delivers the earliest panic from a copy of its own.
    pub(crate) fn forget_panics(&self) -> Result<(), Error> {
        self.note_delivery();
        self.gpu()?.map_or(Ok(()), |gpu| gpu.clear_panic())
    }

    fn note_delivery(&self) {
        self.0.pending.take();
        self.0.deliveries.update(|count| count + 1);
    }
}

/// Names the back end and the renderer, as in `Gl43 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared {
            backend, renderer, ..
        } = &*self.0;
        f.debug_struct("Device")
            .field("backend", backend)
            .field("renderer", renderer)
            .finish_non_exhaustive()
    }
}
