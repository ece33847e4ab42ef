//! Cells, faces and vertices, and the steps from one to another.

use std::hash::{Hash, Hasher};

pub use self::marked::*;

/// What the host needs of a [`Site`]. Being out of reach, it also seals that trait.
pub(super) mod sealed {
    pub trait Sealed: Sized {
        const ARE_FACES: bool = false;

        /// Each kind of point that a field in so many dimensions holds.
        fn components(dimensions: usize) -> impl Iterator<Item = Self>;
    }
}

impl sealed::Sealed for Cells {
    fn components(_: usize) -> impl Iterator<Item = Self> {
        [Cells].into_iter()
    }
}

impl sealed::Sealed for Faces {
    const ARE_FACES: bool = true;

    fn components(dimensions: usize) -> impl Iterator<Item = Self> {
        (0..dimensions).map(|number| Faces(Axis::numbered(number)))
    }
}

impl sealed::Sealed for Vertices {
    fn components(_: usize) -> impl Iterator<Item = Self> {
        [Vertices].into_iter()
    }
}

impl<const D: usize, A: Site> Point<D, A> {
    /// What does not depend on how the point was reached. The compiler's `identity_of_point` has the same for kernels.
    fn identity(self) -> ([usize; D], usize, usize, [i32; D]) {
        (self.finest, self.level, self.site.component(), self.index())
    }
}

impl<const D: usize, A: Site> PartialEq for Point<D, A> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl<const D: usize, A: Site> Eq for Point<D, A> {}

impl<const D: usize, A: Site> Hash for Point<D, A> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[crate::device]
mod marked {
    use std::array::from_fn;
    use std::ops::{Add, Sub};

    use super::sealed::Sealed;
    use crate::grid::intrinsics::is_known;

    /// A direction of a grid. `axis as usize` indexes a position, a size or a vector.
    #[device(intrinsic)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Axis {
        /// The first index, along which elements are neighbours in memory.
        X,
        /// The second.
        Y,
        /// The third.
        Z,
    }

    impl Axis {
        #[inline]
        pub(in crate::library::grid) fn numbered(number: usize) -> Axis {
            match number {
                0 => Axis::X,
                1 => Axis::Y,
                _ => Axis::Z,
            }
        }

        #[inline]
        #[track_caller]
        pub(in crate::library::grid) fn checked(self, dimensions: usize) -> Axis {
            assert!(
                (self as usize) < dimensions,
                "a grid of {dimensions} dimensions has no axis {self:?}"
            );
            self
        }
    }

    /// Where on a grid a field has its elements: at [`Cells`], [`Faces`] or [`Vertices`].
    pub trait Site: Copy + Sealed {
        /// Whether the points lie between cells along this axis, so that there is one more.
        #[doc(hidden)]
        fn is_staggered(self, axis: usize) -> bool;
        #[doc(hidden)]
        fn component(self) -> usize;
    }

    /// The centres of the cells.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Cells;

    /// The centres of the cells' sides, across every axis.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Faces(pub(in crate::library::grid) Axis);

    /// The corners of the cells.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Vertices;

    impl Site for Cells {
        #[inline(always)]
        fn is_staggered(self, _: usize) -> bool {
            false
        }

        #[inline(always)]
        fn component(self) -> usize {
            0
        }
    }

    impl Site for Faces {
        #[inline(always)]
        fn is_staggered(self, axis: usize) -> bool {
            axis == self.0 as usize
        }

        #[inline(always)]
        fn component(self) -> usize {
            self.0 as usize
        }
    }

    impl Site for Vertices {
        #[inline(always)]
        fn is_staggered(self, _: usize) -> bool {
            true
        }

        #[inline(always)]
        fn component(self) -> usize {
            0
        }
    }

    /// A [`Cell`], [`Face`] or [`Vertex`] of a [`Grid`](crate::grid::Grid), by which fields are indexed.
    ///
    /// Adding an offset such as `[1, 0]`, or an [`Axis`], gives a neighbour, which may lie beyond the walls. Two points
    /// are equal if they have one index, on one level of grids of one size, and if faces also one axis. Nothing wraps
    /// around for that.
    ///
    /// ```
    /// use vitric::grid::{Axis, Grid};
    ///
    /// let grid = Grid::new([8, 8]);
    /// let cell = grid.cell([2, 5]);
    /// assert_eq!((cell + [1, -1]).index(), [3, 4]);
    /// assert_eq!(cell.high_face(Axis::X), (cell + Axis::X).low_face(Axis::X));
    /// assert_eq!(cell.parent(), grid.level(1).cell([1, 2]));
    /// ```
    #[device(intrinsic)]
    #[derive(Clone, Copy, Debug)]
    pub struct Point<const D: usize, A> {
        /// Where a loop stands. It is kept apart from the offset, which is then a constant in most stencils. Shaders
        /// rely on its being below the number of cells, or at most equal where `may_be_last`.
        pub(in crate::library::grid) home: [usize; D],
        pub(in crate::library::grid) may_be_last: [bool; D],
        /// Whether the home is known to be at least 1.
        pub(in crate::library::grid) is_past_first: [bool; D],
        pub(in crate::library::grid) offset: [i32; D],
        /// The cells of the grid's level 0.
        pub(in crate::library::grid) finest: [usize; D],
        pub(in crate::library::grid) level: usize,
        /// Whether the home comes from a sweep over one colour, and which.
        pub(in crate::library::grid) is_swept: bool,
        pub(in crate::library::grid) is_black: bool,
        /// In a loop over a sparse field, the iteration that gave the home.
        pub(in crate::library::grid) serial: usize,
        pub(in crate::library::grid) site: A,
    }

    /// The centre of a cell.
    pub type Cell<const D: usize> = Point<D, Cells>;
    /// The centre of a cell's side. It has the index of the cell on its high side.
    pub type Face<const D: usize> = Point<D, Faces>;
    /// A corner. It has the index of the cell whose lowest corner it is.
    pub type Vertex<const D: usize> = Point<D, Vertices>;

    impl<const D: usize, A: Site> Point<D, A> {
        /// Its number along each axis, from 0 at the low wall.
        #[inline]
        pub fn index(self) -> [i32; D] {
            from_fn(|axis| (self.home[axis] as i32).wrapping_add(self.offset[axis]))
        }

        /// The level of the grid that it is on, where 0 is the finest.
        #[inline]
        pub fn level(self) -> usize {
            self.level
        }

        /// The neighbour that is so many steps away along an axis.
        #[inline]
        #[track_caller]
        #[must_use]
        pub fn moved(self, axis: Axis, steps: i32) -> Self {
            let along = axis.checked(D) as usize;
            self + from_fn::<i32, D, _>(|axis| if axis == along { steps } else { 0 })
        }

        /// Whether it is sure to be among the cells along an axis, going by its offset alone.
        #[inline]
        pub(in crate::library::grid) fn is_home(self, axis: usize) -> bool {
            is_known(self.offset[axis] == 0 && !self.may_be_last[axis])
        }

        /// The point of another kind that has this index.
        #[inline]
        fn on<B>(self, site: B) -> Point<D, B> {
            let Point {
                home,
                may_be_last,
                is_past_first,
                offset,
                finest,
                level,
                is_swept,
                is_black,
                serial,
                ..
            } = self;
            Point {
                home,
                may_be_last,
                is_past_first,
                offset,
                finest,
                level,
                is_swept,
                is_black,
                serial,
                site,
            }
        }
    }

    impl<const D: usize> Point<D, Cells> {
        /// Its side towards lower indices along an axis.
        #[inline]
        #[track_caller]
        pub fn low_face(self, axis: Axis) -> Face<D> {
            self.on(Faces(axis.checked(D)))
        }

        /// The opposite side.
        #[inline]
        #[track_caller]
        pub fn high_face(self, axis: Axis) -> Face<D> {
            self.low_face(axis) + axis
        }

        /// Its lowest corner. The others are at offsets of 0 and 1 from that.
        #[inline]
        pub fn low_vertex(self) -> Vertex<D> {
            self.on(Vertices)
        }

        /// The cell of the next coarser level at half its index.
        #[inline]
        #[must_use]
        pub fn parent(self) -> Self {
            let home: [usize; D] = from_fn(|axis| {
                if self.may_be_last[axis] {
                    0
                } else {
                    self.home[axis] / 2
                }
            });
            let offset = from_fn(
                |axis| match self.offset[axis] == 0 && !self.may_be_last[axis] {
                    true => 0,
                    false => (self.index()[axis] >> 1) - home[axis] as i32,
                },
            );
            self.on_level(self.level + 1, home, offset)
        }

        /// The cell of the next finer level at twice its index. The other children are at offsets of 0 and 1 from that.
        #[inline]
        #[track_caller]
        #[must_use]
        pub fn first_child(self) -> Self {
            assert!(self.level > 0, "a cell of the finest level has no children");
            let home: [usize; D] = from_fn(|axis| {
                if self.may_be_last[axis] {
                    0
                } else {
                    2 * self.home[axis]
                }
            });
            let offset = from_fn(|axis| {
                2 * if self.may_be_last[axis] {
                    self.index()[axis]
                } else {
                    self.offset[axis]
                }
            });
            self.on_level(self.level - 1, home, offset)
        }

        #[inline]
        fn on_level(self, level: usize, home: [usize; D], offset: [i32; D]) -> Self {
            let no = [false; D];
            Point {
                home,
                may_be_last: no,
                is_past_first: no,
                offset,
                level,
                is_swept: false,
                serial: 0,
                ..self
            }
        }
    }

    impl<const D: usize> Point<D, Faces> {
        /// The axis that goes through it.
        #[inline]
        pub fn axis(self) -> Axis {
            self.site.0
        }

        /// The cell on its side of lower indices.
        #[inline]
        pub fn low_cell(self) -> Cell<D> {
            self.high_cell() - self.axis()
        }

        /// The cell on its other side.
        #[inline]
        pub fn high_cell(self) -> Cell<D> {
            self.on(Cells)
        }
    }

    impl<const D: usize> Point<D, Vertices> {
        /// The cell whose lowest corner it is. The others around it are at offsets of 0 and -1 from that.
        #[inline]
        pub fn high_cell(self) -> Cell<D> {
            self.on(Cells)
        }
    }

    impl<const D: usize, A: Site> Add<[i32; D]> for Point<D, A> {
        type Output = Self;

        #[inline]
        fn add(self, offset: [i32; D]) -> Self {
            Point {
                offset: from_fn(|axis| self.offset[axis] + offset[axis]),
                ..self
            }
        }
    }

    impl<const D: usize, A: Site> Sub<[i32; D]> for Point<D, A> {
        type Output = Self;

        #[inline]
        fn sub(self, offset: [i32; D]) -> Self {
            Point {
                offset: from_fn(|axis| self.offset[axis] - offset[axis]),
                ..self
            }
        }
    }

    impl<const D: usize, A: Site> Add<Axis> for Point<D, A> {
        type Output = Self;

        #[inline]
        #[track_caller]
        fn add(self, axis: Axis) -> Self {
            self.moved(axis, 1)
        }
    }

    impl<const D: usize, A: Site> Sub<Axis> for Point<D, A> {
        type Output = Self;

        #[inline]
        #[track_caller]
        fn sub(self, axis: Axis) -> Self {
            self.moved(axis, -1)
        }
    }
}
