//! [`List`]: elements that kernels push.

use std::fmt;

pub use self::marked::*;
use super::Element;
use super::mirror::Mirror;
use crate::buffer::zeroed_vec;
use crate::launch::function;
use crate::{Device, Error};

#[crate::device]
mod marked {
    use std::ops::{Index, IndexMut};

    use crate::fetch_add;
    use crate::grid::Element;
    use crate::grid::intrinsics::{
        Elements, afterwards, check_room, check_room_soon, forget_overflow, is_in_order,
    };

    /// A `Vec` that the iterations of a parallel loop can push to. Like a [`Field`](crate::grid::Field), it is the same
    /// type in a kernel and on the host.
    ///
    /// ```
    /// use vitric::grid::List;
    ///
    /// #[vitric::kernel]
    /// fn divisors(number: u32, found: &mut List<u32>) -> u32 {
    ///     for divisor in 1..=number {
    ///         if number % divisor == 0 {
    ///             found.push(divisor);
    ///         }
    ///     }
    ///     found.as_slice().iter().sum()
    /// }
    ///
    /// let gpu = vitric::Device::new()?;
    /// let mut found = List::with_capacity(&gpu, 4)?;
    /// let Err(vitric::Error::Full { needed, .. }) = divisors(&gpu, 28, &mut found) else { unreachable!() };
    /// found.grow_to(needed)?;
    /// found.clear();
    /// assert_eq!((needed, divisors(&gpu, 28, &mut found)?), (6, 56));
    /// assert_eq!(found.try_clone()?.to_vec()?, found.to_vec()?);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    pub struct List<T> {
        pub(super) items: Elements<T>,
        pub(super) count: Count,
        /// The items that it may hold. Only the host has room for more.
        pub(super) capacity: u32,
    }

    /// It counts the pushes that found no room, too.
    pub(super) struct Count(pub Elements<u32>);

    #[device(intrinsic)]
    #[inline]
    fn make_room<T: Element>(list: &mut List<T>) {
        list.make_room();
    }

    impl<T: Element> List<T> {
        /// Adds an element. The order of a parallel loop's pushes is unspecified.
        #[inline]
        #[track_caller]
        pub fn push(&mut self, item: T) {
            make_room(self);
            let place = fetch_add(&mut self.count.0[0], 1) as usize;
            if place < self.items.len() {
                self.items[place] = item;
            }
            if is_in_order() {
                self.check()
            } else {
                afterwards(self, Self::check)
            }
        }

        /// The number of elements.
        #[inline]
        #[track_caller]
        pub fn len(&self) -> usize {
            let count = check_room(&self.count.0, 0, self.capacity);
            (count as usize).min(self.items.len())
        }

        /// Whether there are none.
        #[inline]
        #[track_caller]
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Removes them all.
        #[inline]
        #[track_caller]
        pub fn clear(&mut self) {
            forget_overflow(&self.count.0);
            self.count.0[0] = 0;
        }

        /// The elements.
        #[inline]
        #[track_caller]
        pub fn as_slice(&self) -> &[T] {
            &self.items[..self.len()]
        }

        /// The same for writing.
        #[inline]
        #[track_caller]
        pub fn as_mut_slice(&mut self) -> &mut [T] {
            let len = self.len();
            &mut self.items[..len]
        }

        #[inline]
        #[track_caller]
        fn check(&mut self) {
            check_room_soon(&self.count.0, 0, self.capacity, &self.items);
        }
    }

    impl<T: Element> Index<usize> for List<T> {
        type Output = T;

        #[inline]
        fn index(&self, index: usize) -> &T {
            &self.as_slice()[index]
        }
    }

    impl<T: Element> IndexMut<usize> for List<T> {
        #[inline]
        fn index_mut(&mut self, index: usize) -> &mut T {
            &mut self.as_mut_slice()[index]
        }
    }
}

impl<T: Element> List<T> {
    /// Makes an empty list with room for so many elements.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] and [`Error::OutOfMemory`].
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self, Error> {
        const {
            assert!(
                T::DENSE,
                "a list's struct must be #[repr(C)], as #[device(pod)] makes it"
            )
        };
        Ok(Self {
            items: Mirror::zeros(device, capacity)?,
            count: Count(Mirror::zeros(device, 1)?),
            capacity: capacity as u32,
        })
    }

    /// The elements that kernels have room for. The host's own pushes add room.
    pub fn capacity(&self) -> usize {
        self.capacity as usize
    }

    /// Waits for queued kernels, and copies the elements to the host.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] or [`Error::Full`] if a kernel has failed so, and [`Error::OutOfMemory`].
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut count = [0];
        self.count.0.read(0, &mut count)?;
        let mut items = zeroed_vec(count[0].min(self.capacity) as usize)?;
        self.items.read(0, &mut items).map(|()| items)
    }

    /// Makes room for at least so many elements, and for all that a kernel has pushed. It keeps the contents, which
    /// pass through the host.
    ///
    /// # Errors
    ///
    /// As for [`to_vec`](Self::to_vec) and [`with_capacity`](Self::with_capacity). The list is then as it was.
    pub fn grow_to(&mut self, capacity: usize) -> Result<(), Error> {
        let mut pushed = [0];
        self.count.0.read(0, &mut pushed)?;
        self.copied(capacity.max(self.capacity()).max(pushed[0] as usize))
            .map(|new| *self = new)
    }

    /// Makes another with the same capacity and contents, which pass through the host.
    ///
    /// # Errors
    ///
    /// As for [`grow_to`](Self::grow_to).
    pub fn try_clone(&self) -> Result<Self, Error> {
        self.copied(self.capacity())
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.items.device()
    }

    fn copied(&self, capacity: usize) -> Result<Self, Error> {
        let kept = self.to_vec()?;
        let mut new = Self::with_capacity(self.device(), capacity)?;
        new.items.write(0, &kept)?;
        new.count.0.write(0, &[kept.len() as u32]).map(|()| new)
    }

    /// Before the host pushes. A kernel on `Cpu` keeps its capacity, and fails when it reads the list or ends.
    #[inline]
    fn make_room(&mut self) {
        let is_in_kernel = function::is_in_kernel();
        let len = self.count.0[0].min(if is_in_kernel {
            u32::MAX
        } else {
            self.capacity
        }) as usize;
        if len >= self.items.len() {
            let grown = Mirror::zeros(self.items.device(), 2 * len + 1);
            let mut grown = grown.unwrap_or_else(|error| panic!("cannot grow the list: {error}"));
            grown[..self.items.len()].copy_from_slice(&self.items);
            self.items = grown;
        }
        if !is_in_kernel {
            (self.count.0[0], self.capacity) = (len as u32, self.capacity.max(len as u32 + 1));
        }
    }
}

/// Shows the capacity and the device. It reads no elements, because that would wait.
impl<T: Element> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List")
            .field("capacity", &self.capacity)
            .field("device", self.items.device())
            .finish_non_exhaustive()
    }
}
