//! Updates that tell an iteration what a shared place held before.

/// Adds to a counter, wrapping, and returns what it held, which no other call gets.
///
/// In a parallel loop it is one atomic operation, and which iteration gets which old value is unspecified. It may
/// be the index of a store, and owns as many elements as the call added. `T` is `u32`, `i32` or `usize`.
///
/// ```
/// use vitric::{fetch_add, kernel};
///
/// #[kernel]
/// fn keep_positive(all: &[f32], kept: &mut [f32]) -> usize {
///     let mut count = 0;
///     for &x in all {
///         if x > 0.0 {
///             kept[fetch_add(&mut count, 1)] = x;
///         }
///     }
///     count
/// }
///
/// let gpu = vitric::Device::new()?;
/// let (all, mut kept) = (gpu.upload(&[-1.0, 2.0, -3.0, 2.0])?, gpu.zeros(4)?);
/// let count = keep_positive(&gpu, &all, &mut kept)?;
/// assert_eq!(kept.slice(..count)?.to_vec()?, [2.0, 2.0]);
/// # Ok::<(), vitric::Error>(())
/// ```
#[inline]
pub fn fetch_add<T: AtomicInteger>(counter: &mut T, amount: T) -> T {
    exchange(counter, counter.plus(amount))
}

/// Stores a value and returns the one before it, as for the head of a linked list. `T` is as for [`fetch_add`].
///
/// In a parallel loop it is one atomic operation, and the order of the iterations' exchanges is unspecified.
///
/// ```
/// let mut head = u32::MAX;
/// let next = [0, 1].map(|node| vitric::exchange(&mut head, node));
/// assert_eq!((head, next), (1, [u32::MAX, 0]));
/// ```
#[inline]
pub fn exchange<T: AtomicInteger>(place: &mut T, value: T) -> T {
    std::mem::replace(place, value)
}

#[diagnostic::on_unimplemented(
    message = "`fetch_add` and `exchange` take a `u32`, an `i32` or a `usize`, and not a `{Self}`"
)]
pub trait AtomicInteger: Copy {
    fn plus(self, amount: Self) -> Self;
}

macro_rules! atomic_integers {
    ($($ty:ty),*) => {$(
        impl AtomicInteger for $ty {
            #[inline]
            fn plus(self, amount: Self) -> Self {
                self.wrapping_add(amount)
            }
        }
    )*};
}

atomic_integers!(u32, i32, usize);
