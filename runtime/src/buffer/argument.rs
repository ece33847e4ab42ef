//! The forms in which kernels get a view: tasks as a region of an engine's buffer, and a function as a slice.

use std::ptr::NonNull;

use bytemuck::Pod;

use super::View;
use super::span::Span;
use crate::Device;
use crate::backend::engine::Region;

/// A view with its element type erased, as a launch takes it.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub(crate) device: &'a Device,
    pub(crate) region: Region,
}

/// Erases a view's element type.
#[inline]
pub fn argument<T: Pod>(view: &View<T>) -> Argument<'_> {
    let Span { offset, len } = view.span();
    Argument {
        device: view.device(),
        region: Region {
            buffer: view.storage.memory.id,
            element_size: size_of::<T>(),
            offset,
            len,
        },
    }
}

/// The elements of a view, for a launcher that has been told to call the kernel's function.
#[inline]
pub fn host_slice<T: Pod>(view: &View<T>) -> &[T] {
    // SAFETY: they are valid as `host_elements` says. Writing, resizing or freeing the buffer takes a `&mut` of it or
    // of a view of it, which this borrow rules out.
    unsafe { host_elements(view).as_ref() }
}

/// The same, for writing.
#[inline]
pub fn host_slice_mut<T: Pod>(view: &mut View<T>) -> &mut [T] {
    // SAFETY: likewise, and a `&mut View` borrows its whole buffer, so nothing reads that either.
    unsafe { host_elements(view).as_mut() }
}

/// They are aligned and initialised, any bytes are a valid `Pod`, and they stay until the buffer is resized or dropped.
#[inline]
fn host_elements<T: Pod>(view: &View<T>) -> NonNull<[T]> {
    let start = view.storage.memory.address();
    let start =
        start.expect("a launch leaves a kernel to the host only if all its buffers are there");
    let Span { offset, len } = view.span();
    // SAFETY: the buffer was made for elements of `T`, and a view's span lies within it.
    let first = unsafe { start.cast::<T>().add(offset as usize) };
    NonNull::slice_from_raw_parts(first, len as usize)
}

#[cfg(test)]
mod tests {
    use bytemuck::{Pod, Zeroable};

    use super::{host_slice, host_slice_mut};
    use crate::{Backend, Device, Error};

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C, align(256))]
    struct Aligned([u8; 256]);

    // SAFETY: it is bytes alone, with no padding.
    unsafe impl Zeroable for Aligned {}
    // SAFETY: likewise.
    unsafe impl Pod for Aligned {}

    #[test]
    fn host_slices_are_aligned_for_any_element() -> Result<(), Error> {
        let cpu = Device::open(Backend::Cpu)?;
        let mut buffer = cpu.upload(&[Aligned([1; 256])])?;
        for len in [2, 5, 1000] {
            buffer.resize(len)?;
            assert!(host_slice(&buffer).as_ptr().is_aligned());
            host_slice_mut(buffer.slice_mut(len - 1..)?)[0] = Aligned([7; 256]);
            assert_eq!(host_slice(&buffer)[0], Aligned([1; 256]));
            assert_eq!(buffer.get(len - 1)?, Aligned([7; 256]));
        }
        buffer.resize(0)?;
        assert!(host_slice(&buffer).as_ptr().is_aligned());
        assert_eq!(host_slice(&cpu.zeros::<[Aligned; 0]>(3)?).len(), 3);
        Ok(())
    }
}
