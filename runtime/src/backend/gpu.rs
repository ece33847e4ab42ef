//! [`Gpu`]: what launches, buffers and devices ask of either kind of GL back end.

use std::ops::Range;
use std::rc::Rc;

use super::gl::compute::{self, Cargo, Compute, Size};
use super::gl::fragment::{self, Fragment};
use crate::Error;
use crate::backend::gl::driver::Gl;
use crate::buffer::Argument;
use crate::tables::KernelTable;

pub(crate) enum Gpu {
    Compute(Box<Compute>),
    Fragment(Box<Fragment>),
}

/// Bytes on their way to the host, behind the panic record.
pub(crate) enum Download {
    Compute(compute::Download),
    Fragment(fragment::Download),
}

/// The same expression for both variants.
macro_rules! either {
    ($value:expr, $inner:ident => $result:expr) => {
        match $value {
            Self::Compute($inner) => $result,
            Self::Fragment($inner) => $result,
        }
    };
}

impl Download {
    pub(crate) fn is_ready(&self) -> bool {
        either!(self, inner => inner.is_ready())
    }
}

impl Gpu {
    pub(crate) fn gl(&self) -> &Rc<Gl> {
        either!(self, inner => inner.gl())
    }

    /// For what only compute shaders, their buffers and their host functions ask for.
    #[inline]
    pub(crate) fn compute(&mut self) -> &mut Compute {
        let Self::Compute(compute) = self else {
            panic!("this device has no compute shaders")
        };
        compute
    }

    /// Likewise.
    pub(crate) fn fragment(&mut self) -> &mut Fragment {
        let Self::Fragment(fragment) = self else {
            panic!("this device draws no fragments")
        };
        fragment
    }

    /// Gets ready to run `kernel`, or says why it cannot.
    #[inline]
    pub(crate) fn load(&mut self, kernel: &'static KernelTable) -> Result<(), Error> {
        either!(self, inner => inner.load(kernel))
    }

    /// Links all that launches of these loaded kernels can need.
    pub(crate) fn warm(&mut self, kernels: &[&'static KernelTable]) -> Result<(), Error> {
        let mut kernels = kernels.to_vec();
        kernels.sort_by_key(|kernel| kernel.id());
        kernels.dedup_by_key(|kernel| kernel.id());
        either!(self, inner => inner.warm(&kernels))
    }

    pub(crate) fn loaded_kernels(&self) -> Vec<&'static KernelTable> {
        either!(self, inner => inner.loaded_kernels())
    }

    #[inline]
    pub(crate) fn begin(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Argument<'_>],
    ) -> Result<(), Error> {
        either!(self, inner => inner.begin(kernel, arguments))
    }

    #[inline]
    pub(crate) fn end(
        &mut self,
        kernel: &KernelTable,
        arguments: &[Argument<'_>],
    ) -> Result<(), Error> {
        either!(self, inner => inner.end(kernel, arguments))
    }

    /// The first element of a buffer that the running kernel uses, and their number.
    #[inline]
    pub(crate) fn elements(&self, buffer: usize) -> (u32, u32) {
        match self {
            Self::Compute(compute) => (compute.extent(buffer).offset, compute.extent(buffer).len),
            Self::Fragment(fragment) => fragment.elements(buffer),
        }
    }

    pub(crate) fn allocate(
        &mut self,
        kernel: &KernelTable,
        buffer: usize,
        len: u32,
        stride: usize,
    ) -> Result<(), Error> {
        either!(self, inner => inner.allocate(kernel, buffer, len, stride))
    }

    /// Links a task now, and not when it is first dispatched.
    pub(crate) fn prepare(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        args: &[u32],
    ) -> Result<(), Error> {
        match self {
            Self::Compute(compute) => compute.prepare(kernel, task),
            Self::Fragment(fragment) => fragment.prepare(kernel, task, args),
        }
    }

    /// A fragment task finds its size among its `args`.
    #[inline(never)]
    pub(crate) fn dispatch(
        &mut self,
        kernel: &'static KernelTable,
        task: usize,
        arguments: &[Argument<'_>],
        args: &[u32],
        size: Size,
    ) -> Result<(), Error> {
        match self {
            Self::Compute(compute) => compute.dispatch(kernel, task, arguments, args, size),
            Self::Fragment(fragment) => fragment.dispatch(kernel, task, args),
        }
    }

    pub(crate) fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        either!(self, inner => inner.read_state(word, out))
    }

    pub(crate) fn check_for_panic(&mut self) -> Result<(), Error> {
        either!(self, inner => inner.check_for_panic())
    }

    /// Whether a task that could set the panic record was queued since the record was last read.
    pub(crate) fn may_have_panicked(&self) -> bool {
        either!(self, inner => inner.may_have_panicked())
    }

    pub(crate) fn clear_panic(&self) -> Result<(), Error> {
        either!(self, inner => inner.clear_panic())
    }

    pub(crate) fn free_idle_storage(&mut self) {
        if let Self::Compute(compute) = self {
            compute.free_idle_storage();
        }
    }

    /// Starts to copy words of the state, as they are after the work queued so far.
    pub(crate) fn download_state(&mut self, words: Range<usize>) -> Result<Download, Error> {
        match self {
            Self::Compute(compute) => compute
                .download(Cargo::StateWords(words))
                .map(Download::Compute),
            Self::Fragment(fragment) => fragment.download_state(words).map(Download::Fragment),
        }
    }

    /// Waits for a download, and shows `take` its cargo. The inner error is a panic that came before it.
    pub(crate) fn collect<R>(
        &mut self,
        download: Download,
        take: impl FnOnce(&[u8]) -> R,
    ) -> Result<Result<R, Error>, Error> {
        match download {
            Download::Compute(download) => self.compute().collect(download, take),
            Download::Fragment(download) => self.fragment().collect(download, take),
        }
    }
}

impl crate::Limits {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        let capabilities = &gpu.gl().capabilities;
        let loop_iterations = capabilities.quirks.loop_limit;
        let float_atomics = capabilities.float_atomics;
        let f64 = capabilities.f64;
        let common = Self {
            loop_iterations,
            watchdog: capabilities.quirks.watchdog.map(|watchdog| watchdog.limit),
            float_atomics,
            f64,
            extensions: capabilities.extensions(),
            ..Self::HOST
        };
        let blocks = match gpu {
            Gpu::Compute(compute) => compute.blocks,
            Gpu::Fragment(fragment) => {
                let texture_side = Some(capabilities.texture_side);
                return Self {
                    buffer_bytes: fragment.buffer_bytes(),
                    texture_side,
                    ..common
                };
            }
        };
        Self {
            buffer_bytes: blocks.buffer_bytes(),
            block_bytes: Some(blocks.bytes),
            storage_blocks: Some(capabilities.storage_blocks),
            group_size: Some(capabilities.group_size),
            groups: Some(capabilities.groups),
            shared_bytes: Some(capabilities.shared_bytes),
            ..common
        }
    }
}
