//! [`Buffer`], which owns elements on a device, and [`View`], which borrows some of them.

mod memory;
#[cfg(not(target_family = "wasm"))]
mod sharing;
mod span;
mod view;

use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use self::memory::Memory;
#[cfg(not(target_family = "wasm"))]
pub use self::sharing::GlBuffer;
use self::span::{Span, Spans};
pub use self::view::{Argument, View, argument, host_slice, host_slice_mut};
use crate::{Device, Error};

/// An array on a [`Device`], made by [`Device::upload`] or [`Device::zeros`].
///
/// It dereferences to a [`View`] as a `Vec` does to a slice, so a kernel takes `&buffer` for a `&[T]` parameter and
/// `&mut buffer` for a `&mut [T]`. It keeps its device open, and like the device it stays on one thread:
///
/// ```compile_fail,E0277
/// let buffer = vitric::Device::new().unwrap().upload(&[1, 2]).unwrap();
/// std::thread::spawn(move || buffer.len());
/// ```
pub struct Buffer<T>(Storage<T>);

/// What a buffer owns, and what all its views point to.
struct Storage<T> {
    device: Device,
    memory: Memory<T>,
    spans: Spans,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn upload(device: &Device, data: &[T]) -> Result<Self, Error> {
        Ok(Self::new(device, Memory::upload(device, data)?, data.len()))
    }

    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        Ok(Self::new(device, Memory::zeros(device, len)?, len))
    }

    fn new(device: &Device, memory: Memory<T>, len: usize) -> Self {
        Self(Storage {
            device: device.clone(),
            memory,
            spans: Spans::new(Span::new(0..len)),
        })
    }

    /// Changes the length to `len`. The elements that remain keep their values, and new ones are zero.
    ///
    /// It copies the elements on the device, and does not wait. Of a buffer that is split over several storage blocks
    /// ([`Limits::block_bytes`](crate::Limits::block_bytes)), it copies at most one.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] or [`Error::OutOfMemory`]; the buffer is then as it was.
    pub fn resize(&mut self, len: usize) -> Result<(), Error> {
        if len != self.len() {
            let kept = len.min(self.len());
            self.0.memory.resize(&self.0.device, kept, len)?;
            self.0.spans = Spans::new(Span::new(0..len));
        }
        Ok(())
    }
}

impl<T> Deref for Buffer<T> {
    type Target = View<T>;

    #[inline]
    fn deref(&self) -> &View<T> {
        View::new(&self.0, self.0.spans.whole())
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut View<T> {
        let whole = self.0.spans.whole();
        self.0.spans.forget_after(whole);
        View::new_mut(&mut self.0, whole)
    }
}

/// Shows the length and the device. It reads no elements, because that would wait.
impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("len", &self.len())
            .field("device", &self.0.device)
            .finish_non_exhaustive()
    }
}
