//! [`View`]: a borrowed run of a buffer's elements.

use std::ops::{Bound, RangeBounds};
use std::{fmt, ptr, slice};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::span::Span;
use super::{Storage, argument};
use crate::backend::engine::Cargo;
use crate::{Device, Error, Pending};

/// All or part of a [`Buffer`](crate::Buffer). Like a slice, it is unsized and only ever behind a reference.
///
/// A kernel takes a `&View<T>` for a `&[T]` parameter and a `&mut View<T>` for a `&mut [T]`. Indices count from the
/// start of the view.
///
/// ```
/// let gpu = vitric::Device::new()?;
/// let mut buffer = gpu.zeros::<u32>(5)?;
/// buffer.slice_mut(2..)?.write(1, &[7, 8])?;
/// assert_eq!(buffer.to_vec()?, [0, 0, 0, 7, 8]);
/// # Ok::<(), vitric::Error>(())
/// ```
// A reference to a view points at the buffer's own storage, and its metadata, the length of `key`, says which span
// is meant. Being unsized also keeps safe code from moving or swapping the storage through a `&mut View`.
#[repr(C)]
pub struct View<T> {
    pub(super) storage: Storage<T>,
    key: [()],
}

impl<T> View<T> {
    #[inline]
    pub(super) fn new(storage: &Storage<T>, key: usize) -> &Self {
        // SAFETY: `repr(C)` puts `storage` first, and a `[()]` of any length has size 0 and alignment 1. So the view
        // has the storage's size and alignment and covers just its bytes, for the same borrow.
        unsafe {
            &*(ptr::slice_from_raw_parts(ptr::from_ref(storage).cast::<()>(), key) as *const Self)
        }
    }

    #[inline]
    pub(super) fn new_mut(storage: &mut Storage<T>, key: usize) -> &mut Self {
        // SAFETY: as in `new`, and the borrow is exclusive.
        unsafe {
            &mut *(ptr::slice_from_raw_parts_mut(ptr::from_mut(storage).cast::<()>(), key)
                as *mut Self)
        }
    }

    #[inline]
    pub(super) fn span(&self) -> Span {
        self.storage.spans.span(self.key.len())
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span().len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.storage.memory.device
    }

    /// Borrows the elements in `range`. Nothing is copied.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] where slicing a slice would panic.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<&Self, Error> {
        let key = self.storage.spans.key(self.locate_range(range)?);
        Ok(Self::new(&self.storage, key))
    }

    /// Borrows the elements in `range` for writing. Nothing is copied.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] where slicing a slice would panic.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<&mut Self, Error> {
        let span = self.locate_range(range)?;
        let key = self.storage.spans.key_mut(self.key.len(), span);
        Ok(Self::new_mut(&mut self.storage, key))
    }

    /// Finds this view's element `index` in the buffer.
    fn locate(&self, index: usize) -> Result<usize, Error> {
        self.span()
            .range()
            .nth(index)
            .ok_or(Error::IndexOutOfBounds {
                index,
                len: self.len(),
            })
    }

    /// Finds a range of this view's elements in the buffer.
    fn locate_range(&self, range: impl RangeBounds<usize>) -> Result<Span, Error> {
        let offset = self.span().offset as usize;
        let len = self.len();
        // No buffer is as long as `usize::MAX`, so a bound that saturates is refused.
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len.max(start),
        };
        if start > end || end > len {
            return Err(Error::RangeOutOfBounds { start, end, len });
        }
        Ok(Span::new(offset + start..offset + end))
    }
}

impl<T: Pod> View<T> {
    /// Waits for queued kernels, and copies the elements to the host.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] if a kernel has panicked, and [`Error::OutOfMemory`].
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut elements = zeroed_vec(self.len())?;
        self.read_at(self.span().offset as usize, &mut elements)?;
        Ok(elements)
    }

    /// Starts to copy the elements to the host, as they are after the kernels queued so far. It does not wait.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`]. A kernel's panic comes from [`Pending::wait`].
    pub fn start_to_vec(&self) -> Result<Pending<Vec<T>>, Error> {
        let region = argument(self).region;
        let cargo = Cargo::Bytes(region.buffer, region.bytes());
        Pending::new(self.device(), cargo, move |download| {
            let mut elements = zeroed_vec::<T>(region.len as usize)?;
            download.collect(cast_slice_mut(&mut elements))?;
            Ok(elements)
        })
    }

    /// Waits for queued kernels, and fills `out` with the elements from `offset` on. For repeated reads of many
    /// elements it is faster than [`to_vec`](Self::to_vec), which takes new memory each time.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] if there are too few, and [`Error::Panic`] if a kernel has panicked. After the
    /// latter, what `out` holds is unspecified.
    pub fn read(&self, offset: usize, out: &mut [T]) -> Result<(), Error> {
        let span = self.locate_range(offset..offset.saturating_add(out.len()))?;
        self.read_at(span.offset as usize, out)
    }

    /// Waits for queued kernels, and copies one element to the host. For more than a few, use
    /// [`to_vec`](Self::to_vec).
    ///
    /// # Errors
    ///
    /// [`Error::IndexOutOfBounds`], and [`Error::Panic`] if a kernel has panicked.
    pub fn get(&self, index: usize) -> Result<T, Error> {
        let mut element = T::zeroed();
        self.read_at(self.locate(index)?, slice::from_mut(&mut element))?;
        Ok(element)
    }

    /// Overwrites one element, after the kernels that are already queued.
    ///
    /// # Errors
    ///
    /// [`Error::IndexOutOfBounds`].
    pub fn set(&mut self, index: usize, value: T) -> Result<(), Error> {
        let offset = self.locate(index)?;
        self.write_at(offset, &[value])
    }

    /// Overwrites the elements from `offset` on with `data`, after the kernels that are already queued. It waits
    /// for them only if large writes pile up behind them.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] if they do not all fit; none is written then.
    pub fn write(&mut self, offset: usize, data: &[T]) -> Result<(), Error> {
        let span = self.locate_range(offset..offset.saturating_add(data.len()))?;
        self.write_at(span.offset as usize, data)
    }

    /// `index` counts from the start of the buffer.
    fn read_at(&self, index: usize, out: &mut [T]) -> Result<(), Error> {
        self.storage
            .memory
            .read(index * size_of::<T>(), cast_slice_mut(out))
    }

    fn write_at(&mut self, index: usize, data: &[T]) -> Result<(), Error> {
        self.storage
            .memory
            .write(index * size_of::<T>(), cast_slice(data))
    }
}

/// Shows the range within the buffer, and the device. It reads no elements, because that would wait.
impl<T> fmt::Debug for View<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = self.span().range();
        let device = self.device();
        f.debug_struct("View")
            .field("range", &range)
            .field("device", device)
            .finish_non_exhaustive()
    }
}

/// Allocates `len` zeroed elements.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    })
}
