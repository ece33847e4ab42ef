//! What grids need of the compiler. Each item here has its meaning on the host in its body, and on a GPU in the
//! compiler's `irgen::library`, which knows it by its name.

pub(in crate::library::grid) use self::marked::*;

#[crate::device]
mod marked {
    use std::marker::PhantomData;

    use bytemuck::Zeroable;

    use crate::grid::boundary::Conditions;
    use crate::grid::mirror::{Mirror, Unseen};
    use crate::grid::{Element, lanes};
    use crate::launch::function::{self, Overflow};

    /// To a kernel, a slice with a buffer of its own.
    #[device(intrinsic)]
    pub type Elements<T> = Mirror<T>;

    /// To a kernel, nothing.
    #[device(intrinsic)]
    pub type ForHost<T, const D: usize, A> = Unseen<Conditions<T, D, A>>;

    /// The same.
    #[device(intrinsic)]
    pub type Nothing<T> = Unseen<PhantomData<T>>;

    /// The same.
    #[device(intrinsic)]
    pub type Aside<T> = Unseen<Option<T>>;

    /// One use of a field's element, told so that the dependence test can follow it. The compiler's `ir::Point` has the
    /// same fields in the same order.
    #[derive(Clone, Copy)]
    pub struct Visit<const D: usize> {
        /// It is not checked against the length, and counts only if `is_inside`.
        pub index: usize,
        pub is_inside: bool,
        /// Visits of different sheets never meet.
        pub sheet: usize,
        /// Of the homes that one loop gives, two with different serials differ.
        pub serial: usize,
        /// Whether the home is known to have a colour, and which.
        pub is_swept: bool,
        pub is_black: bool,
        pub along: [Along; D],
    }

    /// A visit as one axis sees it.
    #[derive(Clone, Copy)]
    pub struct Along {
        pub home: usize,
        pub offset: i32,
        /// The coordinates that are inside.
        pub first: i32,
        pub end: i32,
        /// Whether the home itself may lie one outside those.
        pub has_slack: bool,
        pub landing: Landing,
        /// Whether a chessboard's colours clash across a periodic side, and whether a wall mirrors them.
        pub clashes: bool,
        pub mirrors: bool,
    }

    /// Which coordinate a visit comes to.
    #[derive(Clone, Copy)]
    pub enum Landing {
        /// `home + offset`, which is inside.
        Inside,
        /// That one, unless a boundary stands in for the element.
        InsideOrPinned,
        /// Another for each home.
        Wrapped,
        Anywhere,
    }

    #[device(intrinsic)]
    #[inline]
    pub fn element<T: Element, const D: usize>(elements: &Elements<T>, visit: Visit<D>) -> &T {
        &elements[visit.index]
    }

    #[device(intrinsic)]
    #[inline]
    pub fn element_mut<T: Element, const D: usize>(
        elements: &mut Elements<T>,
        visit: Visit<D>,
    ) -> &mut T {
        &mut elements[visit.index]
    }

    /// The index is not checked on a GPU.
    #[device(intrinsic)]
    #[inline(always)]
    pub fn unchecked<T: Copy>(elements: &[T], index: u32) -> T {
        elements[index as usize]
    }

    /// The element, or outside what `beyond` makes of `trip`. That may read only what the visit says.
    #[device(intrinsic)]
    #[inline]
    pub fn element_or<T: Element, const D: usize, W>(
        elements: &Elements<T>,
        visit: Visit<D>,
        trip: W,
        beyond: fn(&[T], W) -> T,
    ) -> &T {
        if visit.is_inside {
            return &elements[visit.index];
        }
        let mut key = [visit.sheet as i32; 4];
        for (key, along) in key.iter_mut().zip(visit.along) {
            *key = along.offset.wrapping_add(along.home as i32);
        }
        elements.ghost(key, || beyond(elements, trip))
    }

    /// On a GPU it is true only if the build can tell that. Either answer must lead to the same result.
    #[device(intrinsic)]
    #[inline]
    pub fn is_known(condition: bool) -> bool {
        condition
    }

    /// Whether this is outside every parallel loop, as all code is on the host.
    #[device(intrinsic)]
    #[inline]
    pub fn is_in_order() -> bool {
        true
    }

    /// Has `tidy` called once when the parallel loop around here has ended.
    #[device(intrinsic)]
    pub fn afterwards<C>(container: &mut C, tidy: fn(&mut C)) {
        tidy(container);
    }

    /// Ends the launch with `Error::Full` if the word at `index` says that more is needed than there is room for. Returns
    /// how much is in use.
    #[device(intrinsic)]
    #[inline]
    #[track_caller]
    pub fn check_room(words: &Elements<u32>, index: u32, capacity: u32) -> u32 {
        let needed = words[index as usize];
        if needed > capacity && function::is_in_kernel() {
            function::stop(Overflow::new(words.position(), needed, capacity));
            return needed;
        }
        needed.min(capacity)
    }

    /// The same after a write to `elements`, but the launch goes on as far as it can, to tell all that was needed.
    #[device(intrinsic)]
    #[inline]
    #[track_caller]
    pub fn check_room_soon<T>(
        words: &Elements<u32>,
        index: u32,
        capacity: u32,
        _elements: &Elements<T>,
    ) {
        let needed = words[index as usize];
        if needed > capacity && function::is_in_kernel() {
            function::note(Overflow::new(words.position(), needed, capacity));
        }
    }

    /// Takes back a failure that is waiting. A GPU needs no telling, as it looks at the word when the time has come.
    #[device(intrinsic)]
    #[inline]
    pub fn forget_overflow(words: &Elements<u32>) {
        function::forget(words.position());
    }

    /// A loop over these is written out, so each item is a constant.
    #[device(intrinsic)]
    #[inline]
    pub fn unrolled(
        count: usize,
    ) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        0..count
    }

    /// A loop over these is as if marked `#[serial]`.
    #[device(intrinsic)]
    #[inline]
    pub fn in_order(
        count: usize,
    ) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        0..count
    }

    #[device(intrinsic)]
    #[inline]
    pub fn zeroed<T: Element>() -> T {
        Zeroable::zeroed()
    }

    /// Zero, to start a weighted sum. It refuses a type that holds more than floats.
    #[device(intrinsic)]
    #[track_caller]
    pub fn empty_sum<T: Element>() -> T {
        assert!(
            lanes::are_floats::<T>(),
            "only floats can be interpolated, and `{}` holds more",
            std::any::type_name::<T>()
        );
        Zeroable::zeroed()
    }

    /// `sum + term * weight` in each float, and `sum` elsewhere.
    #[device(intrinsic)]
    #[inline]
    pub fn add_scaled<T: Element>(sum: T, term: T, weight: f32) -> T {
        lanes::add_scaled(sum, term, weight)
    }

    /// Negates, in each float vector with `D` lanes, those along these axes.
    #[device(intrinsic)]
    #[inline]
    pub fn reflected<T: Element, const D: usize>(value: T, axes: [bool; D]) -> T {
        lanes::reflected(value, axes)
    }
}
