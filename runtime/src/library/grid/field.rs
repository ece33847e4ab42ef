//! [`Field`], as kernels know it. `host` and `boundary` have the rest of its methods.

pub use self::marked::*;

#[crate::device]
mod marked {
    use std::array::from_fn;
    use std::ops::{Index, IndexMut};

    use crate::grid::geometry::size_at;
    use crate::grid::intrinsics::{
        Along, Elements, ForHost, Landing, Visit, add_scaled, element, element_mut, element_or,
        empty_sum, is_known, unrolled,
    };
    use crate::grid::sheet::{Sheet, Wall};
    use crate::grid::{Axis, Cell, Cells, Element, Faces, Grid, Point, Site, Vertices};

    /// No side has 2^31 cells.
    pub(in crate::library::grid) const MOST_LEVELS: usize = 32;

    /// How many lengths of its grid a read may lie beyond a wall, so that a wild index cannot stall the device.
    const FURTHEST: u32 = 4096;

    /// An element at each cell of a [`Grid`], or at each face or vertex, and a [`Boundary`](crate::grid::Boundary) on
    /// each side.
    ///
    /// A kernel, its `cpu` function and its caller all use this one type, by `&` or `&mut`, also in structs, tuples and
    /// arrays. The elements move between host and device when one needs what the other has changed.
    ///
    /// Reading a point beyond the walls gives what the boundaries say. Writing one wraps around a periodic side, and
    /// else panics. So does a point of a grid with another size.
    ///
    /// ```
    /// use vitric::grid::{Field, Grid};
    ///
    /// let mut field = Field::from_fn(&vitric::Device::new()?, Grid::new([2, 2]), |[x, y]| x + 10.0 * y)?;
    /// field[[1, 1]] = 0.0;
    /// assert_eq!(field.to_vec()?, [5.5, 6.5, 15.5, 0.0]);
    /// assert_eq!(field.sample([1.0, 0.5]), 6.0);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    pub struct Field<T, const D: usize, A = Cells> {
        pub(in crate::library::grid) elements: Elements<T>,
        pub(in crate::library::grid) layout: Layout<D>,
        pub(in crate::library::grid) conditions: ForHost<T, D, A>,
    }

    /// A field with an element on each face, such as a staggered velocity or a flux.
    pub type FaceField<T, const D: usize> = Field<T, D, Faces>;
    /// A field with an element at each corner.
    pub type VertexField<T, const D: usize> = Field<T, D, Vertices>;

    /// Shaders rely on its sheets lying within the field's elements.
    #[derive(Clone, Copy)]
    pub(in crate::library::grid) struct Layout<const D: usize> {
        pub grid: Grid<D>,
        /// It has the levels from the grid's own up to this.
        pub end_level: usize,
        /// Where each level starts within a component, and how far the components are apart.
        pub starts: [i32; MOST_LEVELS],
        pub stride: i32,
        /// By component, axis and end.
        pub walls: [[[Wall; 2]; D]; D],
    }

    impl<const D: usize> Layout<D> {
        #[inline(always)]
        #[track_caller]
        pub fn sheet_of<A: Site>(&self, point: Point<D, A>) -> Sheet<D> {
            let level = point.level;
            self.grid.check_owns(point);
            assert!(
                self.grid.level <= level && level < self.end_level,
                "the field has no level {level}"
            );
            let component = point.site.component();
            Sheet {
                start: component as i32 * self.stride + self.starts[level],
                cells: size_at(point.finest, level).map(|cells| cells as i32),
                is_staggered: from_fn(|axis| point.site.is_staggered(axis)),
                walls: self.walls[component],
            }
        }
    }

    /// Whether a point is one of those that a field has an element for, going by its offset alone.
    #[inline(always)]
    fn is_stored<const D: usize, A: Site>(point: Point<D, A>, axis: usize) -> bool {
        let room = point.site.is_staggered(axis) as i32 - point.may_be_last[axis] as i32;
        is_known(
            -(point.is_past_first[axis] as i32) <= point.offset[axis] && point.offset[axis] <= room,
        )
    }

    /// Whether it is also off the walls, where a boundary may stand in for the element.
    #[inline(always)]
    fn is_sure<const D: usize, A: Site>(point: Point<D, A>, axis: usize) -> bool {
        let least = point.site.is_staggered(axis) as i32 - point.is_past_first[axis] as i32;
        is_known(
            least <= point.offset[axis] && point.offset[axis] <= -(point.may_be_last[axis] as i32),
        )
    }

    #[inline(always)]
    fn visit<const D: usize, A: Site>(
        point: Point<D, A>,
        sheet: Sheet<D>,
        (at, is_inside): ([i32; D], bool),
        landing: impl Fn(usize) -> Landing,
    ) -> Visit<D> {
        let along = |axis: usize| {
            let (first, end) = sheet.inside(axis);
            let has_slack = point.may_be_last[axis] || sheet.is_staggered[axis];
            let home = point.home[axis];
            let offset = point.offset[axis];
            let (clashes, mirrors) = sheet.colours(axis);
            Along {
                home,
                offset,
                first,
                end,
                has_slack,
                landing: landing(axis),
                clashes,
                mirrors,
            }
        };
        let index = sheet.index(at) as u32 as usize;
        let Point {
            serial,
            is_swept,
            is_black,
            ..
        } = point;
        let sheet = point.level * D + point.site.component();
        Visit {
            index,
            is_inside,
            sheet,
            serial,
            is_swept,
            is_black,
            along: from_fn(along),
        }
    }

    impl<T: Element, const D: usize, A: Site> Index<Point<D, A>> for Field<T, D, A> {
        type Output = T;

        #[inline(always)]
        fn index(&self, point: Point<D, A>) -> &T {
            let sheet = self.layout.sheet_of(point);
            let at = point.index();
            let is_sure = |axis: usize| is_sure(point, axis);
            if unrolled(D).all(is_sure) {
                element(
                    &self.elements,
                    visit(point, sheet, (at, true), |_| Landing::Inside),
                )
            } else {
                let is_near = |axis: usize| {
                    point.offset[axis].unsigned_abs() / FURTHEST <= sheet.cells[axis] as u32
                };
                assert!(
                    unrolled(D).all(is_near),
                    "{at:?} lies thousands of times as far out as the grid is long"
                );
                let is_inside =
                    unrolled(D).all(|axis| is_sure(axis) || sheet.holds(axis, at[axis]));
                let landing = |axis: usize| match (is_sure(axis), is_stored(point, axis)) {
                    (true, _) => Landing::Inside,
                    (_, true) => Landing::InsideOrPinned,
                    _ => Landing::Anywhere,
                };
                element_or(
                    &self.elements,
                    visit(point, sheet, (at, is_inside), landing),
                    (sheet, at),
                    Sheet::beyond,
                )
            }
        }
    }

    impl<T: Element, const D: usize, A: Site> IndexMut<Point<D, A>> for Field<T, D, A> {
        #[inline(always)]
        fn index_mut(&mut self, point: Point<D, A>) -> &mut T {
            let sheet = self.layout.sheet_of(point);
            let asked = point.index();
            let at: [i32; D] = from_fn(|axis| {
                if is_stored(point, axis) {
                    asked[axis]
                } else {
                    sheet.wrapped(axis, asked[axis])
                }
            });
            let fits = |axis: usize| {
                is_stored(point, axis) || (0 <= at[axis] && at[axis] < sheet.points(axis))
            };
            assert!(
                unrolled(D).all(fits),
                "cannot write at {asked:?}, outside a grid of {:?} cells",
                sheet.cells
            );
            let landing = |axis: usize| match is_known(!point.may_be_last[axis]) {
                _ if is_stored(point, axis) => Landing::Inside,
                true => Landing::Wrapped,
                false => Landing::Anywhere,
            };
            element_mut(&mut self.elements, visit(point, sheet, (at, true), landing))
        }
    }

    /// The cell with this index, which has to be inside.
    impl<T: Element, const D: usize> Index<[usize; D]> for Field<T, D> {
        type Output = T;

        #[inline(always)]
        fn index(&self, index: [usize; D]) -> &T {
            &self[self.grid().checked_cell(index)]
        }
    }

    impl<T: Element, const D: usize> IndexMut<[usize; D]> for Field<T, D> {
        #[inline(always)]
        fn index_mut(&mut self, index: [usize; D]) -> &mut T {
            let cell = self.grid().checked_cell(index);
            &mut self[cell]
        }
    }

    impl<T: Element, const D: usize, A: Site> Field<T, D, A> {
        /// The grid that it was made on.
        #[inline(always)]
        pub fn grid(&self) -> Grid<D> {
            self.layout.grid
        }

        /// Every cell of that grid.
        #[inline(always)]
        pub fn cells(&self) -> impl Iterator<Item = Cell<D>> + use<T, D, A> {
            self.grid().cells()
        }

        #[inline(always)]
        #[track_caller]
        fn interpolated(&self, site: A, position: [f32; D]) -> T {
            let origin = self.grid().point(site, [0; D]);
            let cells = self.grid().in_cells(position);
            let sheet = self.layout.sheet_of(origin);
            let at: [f32; D] = from_fn(|axis| {
                let along = cells[axis];
                let len = sheet.cells[axis] as f32;
                let along = if sheet.walls[axis][0] == Wall::Periodic {
                    along - (along / len).floor() * len
                } else {
                    along
                };
                along.max(0.0).min(len) - if sheet.is_staggered[axis] { 0.0 } else { 0.5 }
            });
            let low = at.map(f32::floor);
            let mut sum = empty_sum();
            #[serial]
            for corner in 0..1 << D {
                let steps: [i32; D] = from_fn(|axis| corner >> axis & 1);
                let share = |axis: usize| {
                    if steps[axis] == 1 {
                        at[axis] - low[axis]
                    } else {
                        1.0 - (at[axis] - low[axis])
                    }
                };
                let weight = unrolled(D).fold(1.0, |weight: f32, axis| weight * share(axis));
                sum = add_scaled(
                    sum,
                    self[origin + low.map(|low| low as i32) + steps],
                    weight,
                );
            }
            sum
        }
    }

    impl<T: Element, const D: usize> Field<T, D> {
        /// The value at a position, interpolated linearly along each axis. `T` has to consist of floats.
        ///
        /// A position outside wraps around a periodic side, and else counts as the nearest one on the wall.
        #[inline(always)]
        #[track_caller]
        pub fn sample(&self, position: impl Into<[f32; D]>) -> T {
            self.interpolated(Cells, position.into())
        }

        /// Fills a field on any other grid with [samples](Self::sample) at its cells' centres. It holds a parallel loop.
        #[track_caller]
        pub fn sample_into(&self, region: &mut Field<T, D>) {
            for cell in region.cells() {
                region[cell] = self.sample(region.grid().position(cell));
            }
        }
    }

    impl<T: Element, const D: usize> Field<T, D, Faces> {
        /// The value at a position, interpolated among the faces across one axis as for a field of cells.
        #[inline(always)]
        #[track_caller]
        pub fn sample(&self, axis: Axis, position: impl Into<[f32; D]>) -> T {
            self.interpolated(Faces(axis.checked(D)), position.into())
        }
    }

    impl<T: Element, const D: usize> Field<T, D, Vertices> {
        /// The value at a position, interpolated as for a field of cells.
        #[inline(always)]
        #[track_caller]
        pub fn sample(&self, position: impl Into<[f32; D]>) -> T {
            self.interpolated(Vertices, position.into())
        }
    }
}
