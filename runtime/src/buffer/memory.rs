//! A buffer's elements, wherever its back end keeps them.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::backend::compute::{Cargo, Uploader};
use crate::device::Engine;
use crate::gl::{self, Usage};
use crate::{Device, Error, Pending};

/// Offsets and lengths here count elements, and the caller has checked them.
pub(super) enum Memory<T> {
    Host(Vec<T>),
    Gl(gl::Buffer),
}

impl<T: Pod> Memory<T> {
    pub(super) fn upload(device: &Device, data: &[T]) -> Result<Self, Error> {
        Self::allocate(
            device,
            data.len(),
            |host| host.copy_from_slice(data),
            |uploader, gl| uploader.write(gl, 0, cast_slice(data)),
        )
    }

    pub(super) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        Self::allocate(device, len, |_| (), |uploader, gl| uploader.zero_from(gl, 0))
    }

    /// Makes `len` elements: the first `kept` of these, and then zeros.
    pub(super) fn resized(&self, device: &Device, kept: usize, len: usize) -> Result<Self, Error> {
        Self::allocate(
            device,
            len,
            |host| host[..kept].copy_from_slice(&self.host()[..kept]),
            |uploader, gl| {
                gl.copy(0, self.gl(), 0..kept * size_of::<T>())?;
                uploader.zero_from(gl, kept * size_of::<T>())
            },
        )
    }

    /// Allocates `len` elements and has them filled in. On the host they start as zeros.
    fn allocate(
        device: &Device,
        len: usize,
        fill_host: impl FnOnce(&mut [T]),
        fill_gl: impl FnOnce(&mut Uploader, &gl::Buffer) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (limits, element_size) = (device.limits(), size_of::<T>());
        let max_len = limits.buffer_bytes().checked_div(element_size).unwrap_or(usize::MAX).min(limits.buffer_len());
        if len > max_len {
            return Err(Error::TooLarge { len, max_len, element_size });
        }
        match device.engine() {
            Engine::Cpu => {
                let mut elements = zeroed_vec(len)?;
                fill_host(&mut elements);
                Ok(Self::Host(elements))
            }
            Engine::Compute(compute) => {
                // GL wants room for one element in a bound block, even if no shader touches it.
                let size = (len.max(1) * element_size).min(limits.buffer_bytes());
                let compute = &mut *compute.borrow_mut();
                compute.free_idle_storage();
                let gl = compute.gl().clone();
                gl::Buffer::new(&gl, size, Usage::Shader, |buffer| fill_gl(&mut compute.uploader, buffer)).map(Self::Gl)
            }
        }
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
        let (len, bytes) = (range.len(), range.start * size_of::<T>()..range.end * size_of::<T>());
        let to_vec = move |bytes: &[u8]| {
            let mut elements = zeroed_vec::<T>(len)?;
            cast_slice_mut(&mut elements).copy_from_slice(bytes);
            Ok(elements)
        };
        match self {
            Self::Host(elements) => Pending::known(device, Some(to_vec(cast_slice(&elements[range]))?)),
            Self::Gl(buffer) => Pending::download(device, Cargo::Bytes(buffer, bytes), Box::new(to_vec)),
        }
    }

    pub(super) fn write(&mut self, device: &Device, offset: usize, data: &[T]) -> Result<(), Error> {
        match device.engine() {
            Engine::Cpu => {
                self.host_mut()[offset..][..data.len()].copy_from_slice(data);
                Ok(())
            }
            Engine::Compute(compute) => {
                compute.borrow_mut().uploader.write(self.gl(), offset * size_of::<T>(), cast_slice(data))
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

    fn gl(&self) -> &gl::Buffer {
        let Self::Gl(buffer) = self else { panic!("this buffer is not on a GPU") };
        buffer
    }
}

/// Allocates `len` zeroed elements, for a `len` that some buffer may have.
pub(super) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes: len * size_of::<T>() })
}
