//! What the host does with a [`Field`]: making it, and moving its elements.

use std::fmt;
use std::ops::Range;

use super::field::{Layout, MOST_LEVELS};
use super::mirror::{Mirror, Transfers};
use super::sheet::{MARGIN, Sheet, Wall};
use super::{Element, Field, Grid, Point, Site};
use crate::buffer::zeroed_vec;
use crate::{Device, Error};

impl<T: Element, const D: usize, A: Site> Field<T, D, A> {
    /// Makes a field whose bytes are all zero, with [`Mirror`](super::Boundary::Mirror) on every side.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] for a side without cells, or a cell size that is not a positive number;
    /// [`Error::TooLarge`] and [`Error::OutOfMemory`].
    pub fn new(device: &Device, grid: Grid<D>) -> Result<Self, Error> {
        Self::allocate(device, grid, grid.level + 1)
    }

    /// Makes one that also has elements on each of the grid's [coarse levels](Grid::coarse_levels).
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_levels(device: &Device, grid: Grid<D>) -> Result<Self, Error> {
        Self::allocate(device, grid, grid.level_count())
    }

    /// Makes one whose elements are a function of their position, which the host calls.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn from_fn(
        device: &Device,
        grid: Grid<D>,
        mut value: impl FnMut([f32; D]) -> T,
    ) -> Result<Self, Error> {
        let mut field = Self::new(device, grid)?;
        let mut values = zeroed_vec(field.len())?;
        values
            .iter_mut()
            .zip(field.points())
            .for_each(|(element, point)| *element = value(grid.position(point)));
        field.write(0, &values).map(|()| field)
    }

    fn allocate(device: &Device, grid: Grid<D>, end_level: usize) -> Result<Self, Error> {
        const { assert!(1 <= D && D <= 3, "a field has 1, 2 or 3 dimensions") };
        const {
            assert!(
                T::DENSE,
                "a field's struct must be #[repr(C)], as #[device(pod)] makes it"
            )
        };
        check(grid)?;
        let lens =
            (grid.level..end_level).map(|level| sheet_len::<D, A>(grid.at_level(level).size()));
        let mut starts = [0; MOST_LEVELS];
        let mut stride = 0usize;
        for (start, len) in starts[grid.level..].iter_mut().zip(lens) {
            (*start, stride) = (stride as i32, stride.saturating_add(len));
        }
        // A buffer has fewer than 2^31 elements, so from here on every index fits an `i32`.
        let len = stride.saturating_mul(A::components(D).count());
        let max_len = device.limits().buffer_len();
        if len > max_len || grid.finest.iter().any(|cells| *cells > max_len) {
            return Err(Error::TooLarge {
                len: len.max(max_len + 1),
                max_len,
                element_size: size_of::<T>(),
            });
        }
        let layout = Layout {
            grid,
            end_level,
            starts,
            stride: stride as i32,
            walls: [[[Wall::Mirror; 2]; D]; D],
        };
        Ok(Self {
            elements: Mirror::zeros(device, len)?,
            layout,
            conditions: Default::default(),
        })
    }

    /// Makes another with the same grid, levels, boundaries and elements, which pass through the host.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], and [`Error::Panic`] if a kernel has panicked.
    pub fn try_clone(&self) -> Result<Self, Error> {
        let mut elements = Mirror::zeros(self.elements.device(), self.stored())?;
        let mut all = zeroed_vec(self.stored())?;
        self.elements.read(0, &mut all)?;
        elements.write(0, &all)?;
        Ok(Self {
            elements,
            layout: self.layout,
            conditions: self.conditions.clone(),
        })
    }

    /// Changes the number of cells, and keeps the origin, the cell size and the boundaries. The points that remain
    /// keep their elements, which pass through the host. New points and coarse levels are zero.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), and [`Error::Panic`] if a kernel has panicked. The field is then as it was.
    pub fn resize(&mut self, size: [usize; D]) -> Result<(), Error> {
        let old = self.grid();
        let grid = Grid::new(size)
            .with_origin(old.origin())
            .with_cell_size(old.cell_size());
        let end_level = if self.own_levels().count() > 1 {
            grid.level_count()
        } else {
            1
        };
        let mut resized = Self::allocate(self.elements.device(), grid, end_level)?;
        resized.copy_boundaries(self)?;
        let mut from = zeroed_vec(self.len())?;
        let mut to = zeroed_vec(resized.len())?;
        self.read(0, &mut from)?;
        for ((old, old_range), (new, new_range)) in self.sheets().zip(resized.sheets()) {
            let kept: [usize; D] =
                std::array::from_fn(|axis| old.points(axis).min(new.points(axis)) as usize);
            for row in Grid::new(std::array::from_fn(
                |axis| if axis == 0 { 1 } else { kept[axis] },
            ))
            .cells()
            {
                let [source, target] =
                    [(old, &old_range), (new, &new_range)].map(|(sheet, range)| {
                        range.start + (sheet.index(row.index()) - sheet.start) as usize
                    });
                to[target..][..kept[0]].copy_from_slice(&from[source..][..kept[0]]);
            }
        }
        resized.write(0, &to).map(|()| *self = resized)
    }

    /// The number of points on its own grid.
    #[expect(clippy::len_without_is_empty, reason = "it has at least one")]
    pub fn len(&self) -> usize {
        self.sheets().map(|(_, range)| range.len()).sum()
    }

    /// Waits for queued kernels, and copies the elements to the host. They go along the first axis fastest, and a
    /// face field has all its faces across x first.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] if a kernel has panicked, and [`Error::OutOfMemory`].
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut elements = zeroed_vec(self.len())?;
        self.read(0, &mut elements).map(|()| elements)
    }

    /// Fills `out` with the elements from `offset` on, in the order of [`to_vec`](Self::to_vec). It moves only those.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] if there are too few, and [`Error::Panic`] if a kernel has panicked.
    pub fn read(&self, offset: usize, out: &mut [T]) -> Result<(), Error> {
        for (sheet, stored, wanted) in self.pieces(offset, out.len())? {
            self.elements.read(stored, &mut out[wanted.clone()])?;
            if (0..D).any(|axis| sheet.inside(axis) != (0, sheet.points(axis))) {
                self.pin(sheet, stored, &mut out[wanted])?;
            }
        }
        Ok(())
    }

    /// Replaces the elements that lie on Dirichlet walls with the walls' values. The first is at `stored`.
    fn pin(&self, sheet: Sheet<D>, stored: usize, elements: &mut [T]) -> Result<(), Error> {
        let first = sheet.table(0, false).0;
        let (last, len) = sheet.table(D - 1, true);
        let mut tables = zeroed_vec((last + len - first) as usize)?;
        self.elements.read(first as usize, &mut tables)?;
        for (element, mut rest) in elements.iter_mut().zip(stored as i32 - sheet.start..) {
            let at: [i32; D] = std::array::from_fn(|axis| {
                let along = rest % sheet.points(axis);
                rest /= sheet.points(axis);
                along
            });
            if (0..D).any(|axis| !sheet.holds(axis, at[axis])) {
                *element = Sheet::beyond(
                    &tables,
                    (
                        Sheet {
                            start: sheet.start - first,
                            ..sheet
                        },
                        at,
                    ),
                );
            }
        }
        Ok(())
    }

    /// Overwrites the elements from `offset` on, in the order of [`to_vec`](Self::to_vec). It moves only those.
    ///
    /// # Errors
    ///
    /// [`Error::RangeOutOfBounds`] if they do not all fit; none is written then.
    pub fn write(&mut self, offset: usize, data: &[T]) -> Result<(), Error> {
        let pieces = self.pieces(offset, data.len())?;
        pieces
            .into_iter()
            .try_for_each(|(_, stored, given)| self.elements.write(stored, &data[given]))
    }

    /// Waits for queued kernels, and brings all the elements to the host unless they are there. Indexing does the same,
    /// but panics where this returns an error.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] if a kernel has panicked, and [`Error::OutOfMemory`].
    pub fn fetch(&self) -> Result<&Self, Error> {
        self.elements.fetch().map(|_| self)
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.elements.device()
    }

    /// How much has moved between the host and the device for this field. On `Cpu` nothing does.
    pub fn transfers(&self) -> Transfers {
        self.elements.transfers()
    }

    fn stored(&self) -> usize {
        self.layout.stride as usize * A::components(D).count()
    }

    fn points(&self) -> impl Iterator<Item = Point<D, A>> + use<T, D, A> {
        let grid = self.grid();
        A::components(D).flat_map(move |site| grid.points(site))
    }

    pub(super) fn own_levels(&self) -> impl Iterator<Item = Grid<D>> + use<T, D, A> {
        let grid = self.grid();
        (grid.level..self.layout.end_level).map(move |level| grid.at_level(level))
    }

    /// Each component on the field's own grid, with its place in the order of `to_vec`.
    pub(super) fn sheets(&self) -> impl Iterator<Item = (Sheet<D>, Range<usize>)> {
        A::components(D).scan(0, |end, site| {
            let sheet = self.layout.sheet_of(self.grid().point(site, [0; D]));
            let start = *end;
            *end += (0..D)
                .map(|axis| sheet.points(axis) as usize)
                .product::<usize>();
            Some((sheet, start..*end))
        })
    }

    /// For a run in that order, each part that one sheet holds: where it is stored, and its place in the run.
    fn pieces(
        &self,
        start: usize,
        len: usize,
    ) -> Result<Vec<(Sheet<D>, usize, Range<usize>)>, Error> {
        let end = start.saturating_add(len);
        if end > self.len() {
            return Err(Error::RangeOutOfBounds {
                start,
                end,
                len: self.len(),
            });
        }
        let piece = |(sheet, range): (Sheet<D>, Range<usize>)| {
            let shared = start.max(range.start)..end.min(range.end);
            let stored = sheet.start as usize + shared.start - range.start;
            (!shared.is_empty()).then(|| (sheet, stored, shared.start - start..shared.end - start))
        };
        Ok(self.sheets().filter_map(piece).collect())
    }
}

impl<T: Element, const D: usize> Field<T, D> {
    /// The host's copy of the cells, which is [fetched](Self::fetch) first.
    ///
    /// # Errors
    ///
    /// As for `fetch`.
    pub fn as_slice(&self) -> Result<&[T], Error> {
        Ok(&self.elements.fetch()?[..self.len()])
    }

    /// The same for writing. The next kernel that uses the field uploads it.
    ///
    /// # Errors
    ///
    /// As for [`fetch`](Self::fetch).
    pub fn as_mut_slice(&mut self) -> Result<&mut [T], Error> {
        let len = self.as_slice()?.len();
        Ok(&mut self.elements[..len])
    }
}

pub(super) fn check<const D: usize>(grid: Grid<D>) -> Result<(), Error> {
    let size = grid.size();
    let origin = grid.origin();
    let cell_size = grid.cell_size();
    let fault = if size.contains(&0) {
        format!("a field needs a cell along every axis, and this grid has {size:?}")
    } else if !cell_size
        .iter()
        .all(|length| length.is_finite() && *length > 0.0)
    {
        format!("a cell's size must be positive, and this grid's is {cell_size:?}")
    } else if !origin.iter().all(|coordinate| coordinate.is_finite()) {
        format!("an origin must be finite, and this grid's is {origin:?}")
    } else {
        return Ok(());
    };
    Err(Error::invalid_grid(fault))
}

/// The elements of the longest sheet on a level, its tables included.
fn sheet_len<const D: usize, A: Site>(size: [usize; D]) -> usize {
    let of_site = |site: A| {
        let points = |axis: usize| size[axis].saturating_add(site.is_staggered(axis).into());
        let entries = |axis: usize| points(axis).saturating_add(2 * MARGIN as usize);
        let tables = (0..D).map(|across| {
            (0..D)
                .filter(|axis| *axis != across)
                .map(entries)
                .fold(2, usize::saturating_mul)
        });
        tables.fold(
            (0..D).map(points).fold(1, usize::saturating_mul),
            usize::saturating_add,
        )
    };
    A::components(D).map(of_site).max().unwrap_or(0)
}

/// Shows the grid and the device. It reads no elements, because that would wait.
impl<T: Element, const D: usize, A: Site> fmt::Debug for Field<T, D, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field")
            .field("grid", &self.grid())
            .field("device", self.elements.device())
            .finish_non_exhaustive()
    }
}
