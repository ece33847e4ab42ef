//! [`Device`]: the handle through which buffers are made and kernels run.

mod limits;
mod open;
mod options;

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use bytemuck::Pod;

pub use self::limits::Limits;
pub use self::options::DeviceOptions;
use crate::backend::compute::Compute;
use crate::launch::Scratch;
use crate::{Backend, Buffer, Error};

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
/// A device expects to be the only user of OpenGL on its thread. Keep contexts of your own on another.
#[derive(Clone)]
pub struct Device(Rc<Shared>);

struct Shared {
    backend: Backend,
    renderer: String,
    limits: Limits,
    skipped: Vec<Error>,
    options: DeviceOptions,
    engine: Engine,
    /// A panic that the host knows of and has yet to deliver. While there is one, kernels are skipped.
    pending: RefCell<Option<Error>>,
    scratch: RefCell<Scratch>,
}

/// The back end's own state.
pub(crate) enum Engine {
    Compute(RefCell<Compute>),
    Cpu,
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

    /// Why the better choices did not open: one error for each back end that was tried in vain, on hardware or at all.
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
    /// [`Error::Panic`] for the earliest panic that has not been delivered yet.
    pub fn sync(&self) -> Result<(), Error> {
        if let Engine::Compute(compute) = self.engine() {
            compute.borrow().gl().finish()?;
        }
        self.deliver_panic()
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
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

    /// Keeps `panic` for the next call that waits.
    pub(crate) fn defer_panic(&self, panic: Error) {
        self.0.pending.borrow_mut().get_or_insert(panic);
    }

    /// Returns the earliest panic, and forgets any other.
    pub(crate) fn deliver_panic(&self) -> Result<(), Error> {
        self.deliver_panic_after(Compute::check_for_panic)
    }

    /// The same, given a `read` from the GPU that returns the panic recorded there. That one is the earlier, since
    /// nothing is dispatched while the host has one.
    pub(crate) fn deliver_panic_after(
        &self,
        read: impl FnOnce(&mut Compute) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let pending = self.0.pending.take();
        if let Engine::Compute(compute) = self.engine() {
            read(&mut compute.borrow_mut())?;
        }
        pending.map_or(Ok(()), Err)
    }
}

/// Names the back end and the renderer, as in `Gl43 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({})", self.0.backend, self.0.renderer)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared { backend, renderer, .. } = &*self.0;
        f.debug_struct("Device").field("backend", backend).field("renderer", renderer).finish_non_exhaustive()
    }
}
