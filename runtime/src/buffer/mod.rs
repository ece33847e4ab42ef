//! [`Buffer`], which owns elements on a device, and [`View`], which borrows some of them.

mod argument;
mod memory;
mod span;
mod view;

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, cast_slice};

pub use self::argument::{Argument, argument, host_slice, host_slice_mut};
use self::memory::Memory;
use self::span::{Span, Spans};
pub use self::view::View;
pub(crate) use self::view::zeroed_vec;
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
    memory: Memory,
    spans: Spans,
    elements: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn upload(device: &Device, data: &[T]) -> Result<Self, Error> {
        Self::new(device, data.len(), Some(cast_slice(data)))
    }

    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        Self::new(device, len, None)
    }

    fn new(device: &Device, len: usize, contents: Option<&[u8]>) -> Result<Self, Error> {
        Ok(Self(Storage {
            memory: Memory::new(device, Layout::new::<T>(), len, contents)?,
            spans: Spans::new(Span::new(0..len)),
            elements: PhantomData,
        }))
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
            self.0.memory.resize(Layout::new::<T>(), kept, len)?;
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
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
