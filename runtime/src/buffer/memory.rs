//! A buffer's elements, wherever its back end keeps them.

use std::ops::Range;
use std::rc::Rc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::backend::gl::compute::{Parts, Vanguard};
use crate::backend::gl::fragment::Texels;
use crate::backend::{Download, Gpu};
use crate::device::GpuGuard;
use crate::{Device, Error, Pending};

/// Offsets and lengths here count elements, and the caller has checked them.
pub(super) enum Memory<T> {
    Host(Vec<T>),
    Gl(Parts),
    Texels(Rc<Texels>),
}

impl<T: Pod> Memory<T> {
    pub(super) fn upload(device: &Device, data: &[T]) -> Result<Self, Error> {
        match Self::admit(device, data.len())?.as_deref_mut() {
            Some(Gpu::Compute(compute)) => compute
                .upload(cast_slice(data), size_of::<T>())
                .map(Self::Gl),
            Some(Gpu::Fragment(fragment)) => fragment.upload(cast_slice(data)).map(Self::Texels),
            None => Self::on_host(data, data.len()),
        }
    }

    pub(super) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        match Self::admit(device, len)?.as_deref_mut() {
            Some(Gpu::Compute(compute)) => compute
                .zeros(len * size_of::<T>(), size_of::<T>())
                .map(Self::Gl),
            Some(Gpu::Fragment(fragment)) => fragment.zeros(len * size_of::<T>()).map(Self::Texels),
            None => Self::on_host(&[], len),
        }
    }

    /// Keeps the first `kept` elements, and adds zeros up to `len`. If that fails, nothing has changed.
    pub(super) fn resize(&mut self, device: &Device, kept: usize, len: usize) -> Result<(), Error> {
        let size = size_of::<T>();
        match (Self::admit(device, len)?, &mut *self) {
            (Some(mut gpu), Self::Gl(parts)) => {
                gpu.compute().resize(parts, kept * size, len * size, size)
            }
            (Some(mut gpu), Self::Texels(texels)) => gpu
                .fragment()
                .resized(texels, kept * size, len * size)
                .map(|resized| *texels = resized),
            _ => Self::on_host(&self.host()[..kept], len).map(|resized| *self = resized),
        }
    }

    /// Checks that the device allows `len` elements, and returns its back end if it is a GPU.
    fn admit(device: &Device, len: usize) -> Result<Option<GpuGuard<'_>>, Error> {
        let gpu = device.gpu()?;
        let max_bytes = match gpu.as_deref() {
            Some(Gpu::Compute(compute)) => compute.blocks.buffer_bytes_for(size_of::<T>()),
            _ => device.limits().buffer_bytes(),
        };
        Error::check_len(len, size_of::<T>(), max_bytes).map(|()| gpu)
    }

    fn gpu(device: &Device) -> Result<GpuGuard<'_>, Error> {
        device
            .gpu()
            .map(|gpu| gpu.expect("only a GPU has memory other than the host's"))
    }

    fn on_host(first: &[T], len: usize) -> Result<Self, Error> {
        let mut elements = zeroed_vec(len)?;
        elements[..first.len()].copy_from_slice(first);
        Ok(Self::Host(elements))
    }

    /// Waits, delivers any panic, and fills `out` with the elements from `offset` on.
    pub(super) fn read(&self, device: &Device, offset: usize, out: &mut [T]) -> Result<(), Error> {
        let start = offset * size_of::<T>();
        match self {
            Self::Host(elements) => {
                device.deliver_panic()?;
                out.copy_from_slice(&elements[offset..][..out.len()]);
                Ok(())
            }
            Self::Gl(parts) => device
                .deliver_panic_after(|gpu| gpu.compute().read(parts, start, cast_slice_mut(out))),
            Self::Texels(texels) => device
                .deliver_panic_after(|gpu| gpu.fragment().read(texels, start, cast_slice_mut(out))),
        }
    }

    /// Starts to copy the elements in `range` to the host.
    pub(super) fn start_read(
        &self,
        device: &Device,
        range: Range<usize>,
    ) -> Result<Pending<Vec<T>>, Error> {
        let len = range.len();
        let bytes = range.start * size_of::<T>()..range.end * size_of::<T>();
        let to_vec = |ahead: Vanguard| {
            Box::new(move |cargo: &[u8]| {
                let mut elements = zeroed_vec::<T>(len)?;
                ahead.join(cargo, cast_slice_mut(&mut elements))?;
                Ok(elements)
            })
        };
        match self {
            Self::Gl(parts) => {
                let (ahead, cargo) = Self::gpu(device)?.compute().send_ahead(parts, bytes)?;
                Pending::download(
                    device,
                    |gpu| gpu.compute().download(cargo).map(Download::Compute),
                    to_vec(ahead),
                )
            }
            Self::Texels(texels) => {
                let start = |gpu: &mut Gpu| {
                    gpu.fragment()
                        .download(texels, bytes)
                        .map(Download::Fragment)
                };
                Pending::download(device, start, to_vec(Vanguard::default()))
            }
            Self::Host(all) => {
                let mut elements = zeroed_vec(len)?;
                elements.copy_from_slice(&all[range]);
                Pending::known(device, Some(elements))
            }
        }
    }

    pub(super) fn write(
        &mut self,
        device: &Device,
        offset: usize,
        data: &[T],
    ) -> Result<(), Error> {
        let start = offset * size_of::<T>();
        match self {
            Self::Gl(parts) => Self::gpu(device)?
                .compute()
                .write(parts, start, cast_slice(data)),
            Self::Texels(texels) => {
                Self::gpu(device)?
                    .fragment()
                    .write(texels, start, cast_slice(data))
            }
            Self::Host(elements) => {
                elements[offset..][..data.len()].copy_from_slice(data);
                Ok(())
            }
        }
    }

    pub(super) fn host(&self) -> &[T] {
        let Self::Host(elements) = self else {
            panic!("this buffer is not on the host")
        };
        elements
    }

    pub(super) fn host_mut(&mut self) -> &mut [T] {
        let Self::Host(elements) = self else {
            panic!("this buffer is not on the host")
        };
        elements
    }
}

/// Allocates `len` zeroed elements, for a `len` that some buffer may have.
pub(super) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory {
        bytes: len * size_of::<T>(),
    })
}
