//! [`Grid`]: sizes and positions, and the loops over its points.

pub use self::marked::*;

#[crate::device]
mod marked {
    use std::array::from_fn;

    use crate::grid::intrinsics::{in_order, unrolled};
    use crate::grid::{Axis, Cell, Cells, Face, Faces, Point, Site, Vertex, Vertices};

    /// A box that is divided into equal cells. It holds no data, and is passed by value.
    ///
    /// Its loops go along the first axis fastest.
    ///
    /// ```
    /// let grid = vitric::grid::Grid::new([4, 2]).spanning([0.0, 0.0], [2.0, 1.0]);
    /// assert_eq!((grid.cell_size(), grid.cells().count()), ([0.5, 0.5], 8));
    /// assert_eq!(grid.position(grid.cell([3, 0])), [1.75, 0.25]);
    /// ```
    #[device(intrinsic)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Grid<const D: usize> {
        pub(in crate::library::grid) finest: [usize; D],
        pub(in crate::library::grid) level: usize,
        origin: [f32; D],
        finest_cell: [f32; D],
    }

    /// Half of a grid's cells, as on a chessboard.
    #[device(intrinsic)]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Colour {
        /// Those whose indices have an even sum.
        Red,
        /// The others.
        Black,
    }

    impl Colour {
        /// Red and then black. In a kernel, a loop over them runs in order, and one inside it is parallel.
        #[inline]
        pub fn both() -> impl DoubleEndedIterator<Item = Colour> + ExactSizeIterator + Clone {
            in_order(2).map(|number| {
                if number == 0 {
                    Colour::Red
                } else {
                    Colour::Black
                }
            })
        }
    }

    impl<const D: usize> Grid<D> {
        /// So many cells along each axis, of size 1, from the origin on.
        #[inline]
        pub fn new(size: [usize; D]) -> Self {
            Grid {
                finest: size,
                level: 0,
                origin: [0.0; D],
                finest_cell: [1.0; D],
            }
        }

        /// The same cells, with their lowest corner here.
        #[inline]
        #[must_use]
        pub fn with_origin(self, origin: [f32; D]) -> Self {
            Grid { origin, ..self }
        }

        /// As many cells, each of this size.
        #[inline]
        #[must_use]
        pub fn with_cell_size(self, cell_size: [f32; D]) -> Self {
            Grid {
                finest: self.size(),
                level: 0,
                finest_cell: cell_size,
                ..self
            }
        }

        /// As many cells, filling the box between two corners.
        #[inline]
        #[must_use]
        pub fn spanning(self, low: [f32; D], high: [f32; D]) -> Self {
            self.with_origin(low).with_cell_size(from_fn(|axis| {
                (high[axis] - low[axis]) / self.size()[axis] as f32
            }))
        }

        /// The number of cells along each axis.
        #[inline]
        pub fn size(self) -> [usize; D] {
            size_at(self.finest, self.level)
        }

        /// The position of its lowest corner.
        #[inline]
        pub fn origin(self) -> [f32; D] {
            self.origin
        }

        /// A cell's length along each axis.
        #[inline]
        pub fn cell_size(self) -> [f32; D] {
            let size = self.size();
            from_fn(|axis| match self.level {
                0 => self.finest_cell[axis],
                _ => self.finest_cell[axis] * (self.finest[axis] as f32 / size[axis] as f32),
            })
        }

        /// A cell's length along one axis.
        #[inline]
        #[track_caller]
        pub fn spacing(self, axis: Axis) -> f32 {
            self.cell_size()[axis.checked(D) as usize]
        }

        /// Where a point lies, on whichever level it is.
        #[inline]
        pub fn position<A: Site>(self, point: Point<D, A>) -> [f32; D] {
            let index = point.index();
            let cell_size = self.at_level(point.level).cell_size();
            from_fn(|axis| {
                let within = if point.site.is_staggered(axis) {
                    0.0
                } else {
                    0.5
                };
                self.origin[axis] + (index[axis] as f32 + within) * cell_size[axis]
            })
        }

        /// The cell with this index, which may lie beyond the walls.
        #[inline]
        pub fn cell(self, index: [i32; D]) -> Cell<D> {
            self.point(Cells, index)
        }

        /// The face across an axis with this index.
        #[inline]
        #[track_caller]
        pub fn face(self, axis: Axis, index: [i32; D]) -> Face<D> {
            self.cell(index).low_face(axis)
        }

        /// The vertex with this index.
        #[inline]
        pub fn vertex(self, index: [i32; D]) -> Vertex<D> {
            self.point(Vertices, index)
        }

        /// The cell that holds a position.
        #[inline]
        pub fn cell_at(self, position: impl Into<[f32; D]>) -> Cell<D> {
            self.cell(
                self.in_cells(position.into())
                    .map(|cells| cells.floor() as i32),
            )
        }

        /// Its axes. In a kernel, a loop over them is written out for each, and one inside it is parallel.
        #[inline]
        pub fn axes(self) -> impl DoubleEndedIterator<Item = Axis> + ExactSizeIterator + Clone {
            unrolled(D).map(Axis::numbered)
        }

        /// Every cell.
        #[inline]
        pub fn cells(self) -> impl Iterator<Item = Cell<D>> {
            self.points(Cells)
        }

        /// The cells whose indices are at least `start` and below `end`.
        ///
        /// # Panics
        ///
        /// If `end` lies outside the grid.
        #[inline]
        #[track_caller]
        pub fn cells_in(self, start: [usize; D], end: [usize; D]) -> impl Iterator<Item = Cell<D>> {
            let size = self.size();
            let fits = unrolled(D).all(|axis| end[axis] <= size[axis]);
            assert!(
                fits,
                "a box that ends at {end:?} does not fit a grid of {size:?} cells"
            );
            self.points_in(
                Cells,
                start,
                from_fn(|axis| end[axis].saturating_sub(start[axis])),
            )
        }

        /// The cells of one colour. A loop over them may change a field in place, and read its cells of the other.
        #[inline]
        pub fn cells_of(self, colour: Colour) -> impl Iterator<Item = Cell<D>> {
            let size = self.size();
            let is_black = colour == Colour::Black;
            let pairs: [usize; D] = from_fn(|axis| {
                if axis == 0 {
                    size[0].div_ceil(2)
                } else {
                    size[axis]
                }
            });
            let in_pair = move |pair: [usize; D]| {
                let second =
                    unrolled(D - 1).fold(is_black as usize, |sum, axis| sum ^ pair[axis + 1]) % 2;
                let home = from_fn(|axis| {
                    if axis == 0 {
                        2 * pair[0] + second
                    } else {
                        pair[axis]
                    }
                });
                Point {
                    home,
                    is_swept: true,
                    is_black,
                    ..self.cell([0; D])
                }
            };
            indices(pairs)
                .map(in_pair)
                .filter(move |cell| cell.home[0] < size[0])
        }

        /// Every face across an axis, those on its two walls included.
        #[inline]
        #[track_caller]
        pub fn faces(self, axis: Axis) -> impl Iterator<Item = Face<D>> {
            self.points(Faces(axis.checked(D)))
        }

        /// The faces across an axis that have a cell on either side.
        #[inline]
        #[track_caller]
        pub fn inner_faces(self, axis: Axis) -> impl Iterator<Item = Face<D>> {
            let size = self.size();
            let across = axis.checked(D) as usize;
            let start: [usize; D] = from_fn(|axis| (axis == across) as usize);
            let inner = self.points_in(
                Cells,
                start,
                from_fn(|axis| size[axis].saturating_sub(start[axis])),
            );
            inner.map(move |cell| {
                Point {
                    is_past_first: start.map(|start| start == 1),
                    ..cell
                }
                .low_face(axis)
            })
        }

        /// Every vertex.
        #[inline]
        pub fn vertices(self) -> impl Iterator<Item = Vertex<D>> {
            self.points(Vertices)
        }

        /// The number of levels in its hierarchy. Each has half the cells of the one before along every axis, rounded
        /// up, in the same box. The last has one cell.
        #[inline]
        pub fn level_count(self) -> usize {
            let longest =
                unrolled(D).fold(1, |longest: usize, axis| longest.max(self.finest[axis]));
            33 - ((longest - 1) as u32).leading_zeros() as usize
        }

        /// One level of its hierarchy, where 0 is the finest.
        ///
        /// # Panics
        ///
        /// If there is no such level.
        #[inline]
        #[must_use]
        #[track_caller]
        pub fn level(self, level: usize) -> Self {
            assert!(
                level < self.level_count(),
                "a hierarchy of {} levels has no level {level}",
                self.level_count()
            );
            self.at_level(level)
        }

        /// The next coarser level, and so on to the last. In a kernel, a loop over them runs in order, and one inside
        /// it is parallel.
        #[inline]
        pub fn coarse_levels(
            self,
        ) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
            in_order(self.level_count() - 1 - self.level)
                .map(move |number| self.at_level(self.level + 1 + number))
        }

        #[inline]
        pub(in crate::library::grid) fn at_level(self, level: usize) -> Self {
            Grid { level, ..self }
        }

        #[inline]
        #[track_caller]
        pub(in crate::library::grid) fn finer(self) -> Self {
            assert!(self.level > 0, "there is no finer level than 0");
            self.at_level(self.level - 1)
        }

        #[inline]
        #[track_caller]
        pub(in crate::library::grid) fn checked_cell(self, index: [usize; D]) -> Cell<D> {
            let size = self.size();
            for axis in unrolled(D) {
                let index = index[axis];
                let len = size[axis];
                assert!(
                    index < len,
                    "index out of bounds: axis {axis} has {len} cells but the index is {index}"
                );
            }
            Point {
                home: index,
                ..self.cell([0; D])
            }
        }

        #[inline]
        #[track_caller]
        pub(in crate::library::grid) fn check_owns<A>(self, point: Point<D, A>) {
            let found = point.finest;
            let own = self.finest;
            assert!(
                found == own,
                "this point is on a grid of {found:?} cells, and the field on one of {own:?}"
            );
        }

        /// How many cells a position lies from the origin.
        #[inline]
        pub(in crate::library::grid) fn in_cells(self, position: [f32; D]) -> [f32; D] {
            let cell_size = self.cell_size();
            from_fn(|axis| (position[axis] - self.origin[axis]) / cell_size[axis])
        }

        #[inline]
        pub(in crate::library::grid) fn point<A>(self, site: A, offset: [i32; D]) -> Point<D, A> {
            let Grid { finest, level, .. } = self;
            Point {
                home: [0; D],
                may_be_last: [false; D],
                is_past_first: [false; D],
                offset,
                finest,
                level,
                is_swept: false,
                is_black: false,
                serial: 0,
                site,
            }
        }

        #[inline]
        pub(in crate::library::grid) fn points<A: Site>(
            self,
            site: A,
        ) -> impl Iterator<Item = Point<D, A>> {
            let size = self.size();
            self.points_in(
                site,
                [0; D],
                from_fn(|axis| size[axis] + site.is_staggered(axis) as usize),
            )
        }

        #[inline]
        fn points_in<A: Site>(
            self,
            site: A,
            start: [usize; D],
            size: [usize; D],
        ) -> impl Iterator<Item = Point<D, A>> {
            let first = Point {
                may_be_last: from_fn(|axis| site.is_staggered(axis)),
                ..self.point(site, [0; D])
            };
            indices(size).map(move |index| Point {
                home: from_fn(|axis| start[axis] + index[axis]),
                ..first
            })
        }
    }

    #[inline(always)]
    pub(in crate::library::grid) fn size_at<const D: usize>(
        finest: [usize; D],
        level: usize,
    ) -> [usize; D] {
        let halved = |cells: u32| {
            cells.wrapping_shr(level as u32) + (cells.trailing_zeros() < level as u32) as u32
        };
        finest.map(|cells| {
            if level == 0 {
                cells
            } else {
                halved(cells as u32) as usize
            }
        })
    }

    /// Every index below `size`.
    #[inline(always)]
    fn indices<const D: usize>(size: [usize; D]) -> impl Iterator<Item = [usize; D]> {
        (0..unrolled(D).fold(1, |count, axis| count * size[axis])).map(move |number| {
            from_fn(|axis| {
                let rest = unrolled(axis).fold(number, |rest, before| rest / size[before]);
                if axis + 1 < D {
                    rest % size[axis]
                } else {
                    rest
                }
            })
        })
    }
}
