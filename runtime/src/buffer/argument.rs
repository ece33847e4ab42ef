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
