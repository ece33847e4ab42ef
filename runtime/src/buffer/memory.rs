//! A buffer's elements, wherever its back end keeps them.

use std::cell::RefMut;
use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::backend::compute::{Compute, Parts};
use crate::device::Engine;
use crate::{Device, Error, Pending};

/// Offsets and lengths here count elements, and the caller has checked them.
pub(super) enum Memory<T> {
    Host(Vec<T>),
    Gl(Parts),
}

impl<T: Pod> Memory<T> {
    pub(super) fn upload(device: &Device, data: &[T]) -> Result<Self, Error> {
        match Self::admit(device, data.len())? {
            Some(mut compute) => compute.upload(cast_slice(data), size_of::<T>()).map(Self::Gl),
            None => Self::on_host(data, data.len()),
        }
    }

    pub(super) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        match Self::admit(device, len)? {
            Some(mut compute) => compute.zeros(len * size_of::<T>(), size_of::<T>()).map(Self::Gl),
            None => Self::on_host(&[], len),
        }
    }

    /// Keeps the first `kept` elements, and adds zeros up to `len`. If that fails, nothing has changed.
    pub(super) fn resize(&mut self, device: &Device, kept: usize, len: usize) -> Result<(), Error> {
        let size = size_of::<T>();
        match (Self::admit(device, len)?, &mut *self) {
            (Some(mut compute), Self::Gl(parts)) => compute.resize(parts, kept * size, len * size, size),
            _ => Self::on_host(&self.host()[..kept], len).map(|resized| *self = resized),
        }
    }

    /// Checks that the device allows `len` elements, and returns its back end if it is a GPU.
    fn admit(device: &Device, len: usize) -> Result<Option<RefMut<'_, Compute>>, Error> {
        let compute = match device.engine() {
            Engine::Compute(compute) => Some(compute.borrow_mut()),
            Engine::Cpu => None,
        };
        let max_bytes = compute.as_ref().map(|compute| compute.blocks.buffer_bytes_for(size_of::<T>()));
        Error::check_len(len, size_of::<T>(), max_bytes.unwrap_or(device.limits().buffer_bytes()))?;
        Ok(compute)
    }

    fn on_host(first: &[T], len: usize) -> Result<Self, Error> {
        let mut elements = zeroed_vec(len)?;
        elements[..first.len()].copy_from_slice(first);
        Ok(Self::Host(elements))
    }

    /// Waits, delivers any panic, and fills `out` with the elements from `offset` on.
    pub(super) fn read(&self, device: &Device, offset: usize, out: &mut [T]) -> Result<(), Error> {
        match self {
            Self::Host(elements) => {
                device.deliver_panic()?;
                out.copy_from_slice(&elements[offset..][..out.len()]);
                Ok(())
            }
            Self::Gl(buffer) => {
                device.deliver_panic_after(|compute| compute.read(buffer, offset * size_of::<T>(), cast_slice_mut(out)))
            }
        }
    }

    /// Starts to copy the elements in `range` to the host.
    pub(super) fn start_read(&self, device: &Device, range: Range<usize>) -> Result<Pending<Vec<T>>, Error> {
        let (Self::Gl(parts), Engine::Compute(compute)) = (self, device.engine()) else {
            let mut elements = zeroed_vec(range.len())?;
            elements.copy_from_slice(&self.host()[range]);
            return Pending::known(device, Some(elements));
        };
        let (len, bytes) = (range.len(), range.start * size_of::<T>()..range.end * size_of::<T>());
        let (vanguard, cargo) = compute.borrow_mut().send_ahead(parts, bytes)?;
        let to_vec = move |cargo: &[u8]| {
            let mut elements = zeroed_vec::<T>(len)?;
            vanguard.join(cargo, cast_slice_mut(&mut elements))?;
            Ok(elements)
        };
        Pending::download(device, cargo, Box::new(to_vec))
    }

    pub(super) fn write(&mut self, device: &Device, offset: usize, data: &[T]) -> Result<(), Error> {
        match device.engine() {
            Engine::Cpu => {
                self.host_mut()[offset..][..data.len()].copy_from_slice(data);
                Ok(())
            }
            Engine::Compute(compute) => {
                compute.borrow_mut().write(self.gl(), offset * size_of::<T>(), cast_slice(data))
            }
        }
    }

    pub(super) fn host(&self) -> &[T] {
        let Self::Host(elements) = self else { panic!("this buffer is not on the host") };
        elements
    }

    pub(super) fn host_mut(&mut self) -> &mut [T] {
        let Self::Host(elements) = self else { panic!("this buffer is not on the host") };
        elements
    }

    fn gl(&self) -> &Parts {
        let Self::Gl(buffer) = self else { panic!("this buffer is not on a GPU") };
        buffer
    }
}

/// Allocates `len` zeroed elements, for a `len` that some buffer may have.
pub(super) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes: len * size_of::<T>() })
}
