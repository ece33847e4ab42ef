//! [`Device`]: the handle through which buffers are made and kernels run.

mod adapter;
mod guard;
mod open;
mod options;
mod panics;
mod programs;

use std::cell::{Cell, RefCell, RefMut};
use std::fmt;
use std::rc::Rc;

use bytemuck::Pod;

pub(crate) use self::guard::EngineGuard;
pub use self::options::DeviceOptions;
use crate::backend::AnyEngine;
use crate::backend::engine::{Description, Engine, KernelForm};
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
    description: Description,
    skipped: Vec<Error>,
    options: DeviceOptions,
    engine: RefCell<AnyEngine>,
    /// A panic that the host knows of and has yet to deliver. While there is one, kernels are skipped.
    pending: RefCell<Option<Error>>,
    /// How many panics have been delivered.
    deliveries: Cell<u64>,
    scratch: RefCell<Scratch>,
    profiler: Option<RefCell<Profiler>>,
}

impl Shared {
    fn name(&self) -> String {
        format!("{:?} ({})", self.backend, self.description.renderer)
    }

    #[inline]
    fn enter(&self) -> Result<EngineGuard<'_>, Error> {
        EngineGuard::new(&self.engine)
    }

    fn take_profile(&self) -> Result<Profile, Error> {
        match &self.profiler {
            Some(profiler) => profiler.borrow_mut().take(&mut *self.enter()?, self.name()),
            None => Ok(Profile::off(self.name())),
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.report_undelivered_panic();
        if self.options.farewell.is_wanted() {
            self.options.farewell.deliver(self.take_profile());
        }
    }
}

impl Device {
    /// The back end that runs this device's kernels.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// What this device can do.
    pub fn limits(&self) -> &Limits {
        &self.0.description.limits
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
        self.deliver_panic_after(Engine::finish)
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

    /// The engine, ready for any call.
    #[inline]
    pub(crate) fn enter(&self) -> Result<EngineGuard<'_>, Error> {
        self.0.enter()
    }

    /// The engine, for the calls that it takes at any time.
    pub(crate) fn engine(&self) -> RefMut<'_, AnyEngine> {
        self.0.engine.borrow_mut()
    }

    #[inline]
    pub(crate) fn description(&self) -> &Description {
        &self.0.description
    }

    /// Whether it runs a kernel's function, and not its tasks.
    #[inline]
    pub(crate) fn is_host(&self) -> bool {
        self.description().form == KernelForm::Function
    }

    pub(crate) fn scratch(&self) -> &RefCell<Scratch> {
        &self.0.scratch
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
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
        f.debug_struct("Device")
            .field("backend", &self.0.backend)
            .field("renderer", &self.0.description.renderer)
            .finish_non_exhaustive()
    }
}
