//! A warm launch allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::each_gl_backend;
use super::kernels::{reverse, sum};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the ones that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_warm_launch_allocates_nothing() {
    each_gl_backend(|gpu| {
        let x = gpu.upload(&[1, 2, 3])?;
        let mut y = gpu.zeros(3)?;
        let mut allocations = || {
            let before = ALLOCATIONS.get();
            reverse(gpu, 1, &x, &mut y)?;
            assert_eq!(sum::<u32>(gpu, &y)?, 9);
            Ok(ALLOCATIONS.get() - before)
        };
        assert!(allocations()? > 0);
        assert_eq!(allocations()?, 0);
        Ok(())
    });
}
