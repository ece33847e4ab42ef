//! What holds on a field's walls, and the tables that shaders read it from.

use std::array::from_fn;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::sheet::{MARGIN, Wall};
use super::{Axis, Element, Faces, Field, Site, lanes};
use crate::Error;

/// A wall of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// At the lowest x.
    Left,
    /// At the highest x.
    Right,
    /// At the lowest y.
    Bottom,
    /// At the highest y.
    Top,
    /// At the lowest z.
    Back,
    /// At the highest z.
    Front,
}

impl Side {
    pub(super) fn all<const D: usize>() -> impl Iterator<Item = Side> {
        [
            Side::Left,
            Side::Right,
            Side::Bottom,
            Side::Top,
            Side::Back,
            Side::Front,
        ]
        .into_iter()
        .take(2 * D)
    }

    /// The number of the axis that goes through it, and which end it is at.
    fn place(self) -> (usize, usize) {
        (self as usize / 2, self as usize % 2)
    }
}

/// What a [`Field`] holds beyond one wall, at any distance.
///
/// A point beyond a corner takes the rule of its x wall first, then y, then z.
///
/// ```
/// use vitric::grid::{Boundary, Field, Grid, Side};
///
/// let grid = Grid::new([3]);
/// let mut field = Field::from_fn(&vitric::Device::new()?, grid, |[x]| x)?;
/// field.set_boundary(Side::Left, Boundary::Constant(9.0))?;
/// assert_eq!([-1, 0, 2, 3].map(|x| field[grid.cell([x])]), [9.0, 0.5, 2.5, 2.5]);
/// # Ok::<(), vitric::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Boundary<T, const D: usize> {
    /// The value at the mirror image of the point. A new field has this on every side.
    #[default]
    Mirror,
    /// A wall that nothing flows through: like `Mirror`, but each `Vec2` or `Vec3` with `D` lanes has its lane across
    /// the wall negated. In a face field, the faces across the wall get `Dirichlet` zero.
    Symmetry,
    /// The value one grid's length away. It sets the opposite side too, and another boundary on either side leaves
    /// `Mirror` on the other.
    Periodic,
    /// This value everywhere beyond the wall, such as the zeros around an image.
    Constant(T),
    /// This value on the wall: a point and its mirror image have it as their mean. A face or vertex that lies on the
    /// wall reads as this value, whatever was written there. `T` has to consist of floats.
    Dirichlet(T),
    /// This derivative along the outward normal. `T` has to consist of floats.
    Neumann(T),
    /// From [`Boundary::dirichlet_of`].
    #[doc(hidden)]
    DirichletOf(Profile<T, D>),
    /// From [`Boundary::neumann_of`].
    #[doc(hidden)]
    NeumannOf(Profile<T, D>),
}

#[derive(Clone)]
pub struct Profile<T, const D: usize>(Rc<dyn Fn([f32; D]) -> T>);

impl<T, const D: usize> fmt::Debug for Profile<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a function of position")
    }
}

impl<T: Element, const D: usize> Boundary<T, D> {
    /// `Dirichlet`, with a value for each position on the wall. A `#[device]` function serves, or any closure.
    ///
    /// The host calls it when the boundary is set, along the wall and for eight cells past its ends. Points that lie
    /// further beyond a corner get the value at eight.
    pub fn dirichlet_of(value: impl Fn([f32; D]) -> T + 'static) -> Self {
        Self::DirichletOf(Profile(Rc::new(value)))
    }

    /// `Neumann`, with a derivative for each position, as for [`dirichlet_of`](Self::dirichlet_of).
    pub fn neumann_of(derivative: impl Fn([f32; D]) -> T + 'static) -> Self {
        Self::NeumannOf(Profile(Rc::new(derivative)))
    }

    fn wall(&self) -> Wall {
        match self {
            Self::Mirror => Wall::Mirror,
            Self::Symmetry => Wall::Symmetry,
            Self::Periodic => Wall::Periodic,
            Self::Constant(_) => Wall::Constant,
            Self::Dirichlet(_) | Self::DirichletOf(_) => Wall::Dirichlet,
            Self::Neumann(_) | Self::NeumannOf(_) => Wall::Neumann,
        }
    }

    /// The entry of its table at a position, where cells are `spacing` long across the wall.
    fn entry(&self, position: [f32; D], spacing: f32) -> T {
        let over_cell = |derivative| lanes::add_scaled(T::zeroed(), derivative, spacing);
        match self {
            Self::Mirror | Self::Symmetry | Self::Periodic => T::zeroed(),
            Self::Constant(value) | Self::Dirichlet(value) => *value,
            Self::DirichletOf(Profile(value)) => value(position),
            Self::Neumann(derivative) => over_cell(*derivative),
            Self::NeumannOf(Profile(derivative)) => over_cell(derivative(position)),
        }
    }
}

/// A field's boundaries by component, axis and end, kept to make its tables again when it is resized.
#[derive(Clone)]
pub struct Conditions<T, const D: usize, A>([[[Boundary<T, D>; 2]; D]; D], PhantomData<A>);

impl<T, const D: usize, A> Default for Conditions<T, D, A> {
    fn default() -> Self {
        Self(from_fn(|_| from_fn(|_| Default::default())), PhantomData)
    }
}

impl<T: Element, const D: usize, A: Site> Field<T, D, A> {
    /// Sets what holds beyond one wall, on every level. It uploads only that wall's values.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] if the grid has no such side, or if the boundary needs floats and `T` holds more.
    pub fn set_boundary(&mut self, side: Side, boundary: Boundary<T, D>) -> Result<(), Error> {
        A::components(D).try_for_each(|site| self.set_wall(site, side, boundary.clone()))
    }

    /// Sets one boundary on every side.
    ///
    /// # Errors
    ///
    /// As for [`set_boundary`](Self::set_boundary).
    pub fn set_boundaries(&mut self, boundary: Boundary<T, D>) -> Result<(), Error> {
        Side::all::<D>().try_for_each(|side| self.set_boundary(side, boundary.clone()))
    }

    pub(super) fn copy_boundaries(&mut self, from: &Self) -> Result<(), Error> {
        for site in A::components(D) {
            for (side, boundary) in
                Side::all::<D>().zip(from.conditions.0.0[site.component()].as_flattened())
            {
                self.set_wall(site, side, boundary.clone())?;
            }
        }
        Ok(())
    }

    fn set_wall(&mut self, site: A, side: Side, boundary: Boundary<T, D>) -> Result<(), Error> {
        let (across, end) = side.place();
        let is_flux = site.is_staggered(across) && A::ARE_FACES;
        let boundary = match boundary {
            Boundary::Symmetry if is_flux && lanes::are_floats::<T>() => {
                Boundary::Dirichlet(T::zeroed())
            }
            boundary => boundary,
        };
        let wall = boundary.wall();
        if across >= D {
            return Err(Error::invalid_grid(format!(
                "a grid of {D} dimensions has no side {side:?}"
            )));
        } else if matches!(wall, Wall::Dirichlet | Wall::Neumann) && !lanes::are_floats::<T>() {
            return Err(Error::invalid_grid(format!(
                "a {wall:?} boundary needs floats, and `{}` holds more; `Constant` and `Mirror` suit any type",
                std::any::type_name::<T>()
            )));
        }
        let was_periodic = self.layout.walls[site.component()][across][end] == Wall::Periodic;
        self.tabulate(site, (across, end), boundary)?;
        match wall {
            Wall::Periodic => self.tabulate(site, (across, 1 - end), Boundary::Periodic),
            _ if was_periodic => self.tabulate(site, (across, 1 - end), Boundary::Mirror),
            _ => Ok(()),
        }
    }

    fn tabulate(
        &mut self,
        site: A,
        (across, end): (usize, usize),
        boundary: Boundary<T, D>,
    ) -> Result<(), Error> {
        let has_table = |wall| matches!(wall, Wall::Constant | Wall::Dirichlet | Wall::Neumann);
        let old = self.layout.walls[site.component()][across][end];
        let wall = boundary.wall();
        // The other kinds add their table times zero, so it has to be cleared of what might be NaN.
        for level in self
            .own_levels()
            .filter(|_| has_table(wall) || has_table(old))
        {
            let sheet = self.layout.sheet_of(level.point(site, [0; D]));
            let spacing = level.cell_size()[across];
            let (start, len) = sheet.table(across, end == 1);
            let on_wall =
                level.position(level.vertex(sheet.cells.map(|cells| cells * end as i32)))[across];
            let table = Vec::from_iter((0..len).map(|mut rest| {
                let index = from_fn(|axis| {
                    let entries = if axis == across {
                        1
                    } else {
                        sheet.entries(axis)
                    };
                    let entry = rest % entries;
                    rest /= entries;
                    entry - MARGIN
                });
                let mut position = level.position(level.point(site, index));
                position[across] = on_wall;
                boundary.entry(position, spacing)
            }));
            self.elements.write(start as usize, &table)?;
        }
        self.elements.forget_ghosts();
        self.layout.walls[site.component()][across][end] = wall;
        self.conditions.0.0[site.component()][across][end] = boundary;
        Ok(())
    }
}

impl<T: Element, const D: usize> Field<T, D, Faces> {
    /// Sets a boundary for the faces across one axis alone, as for one component of a velocity.
    ///
    /// # Errors
    ///
    /// As for [`set_boundary`](Self::set_boundary), and if the grid has no such axis.
    pub fn set_boundary_of(
        &mut self,
        axis: Axis,
        side: Side,
        boundary: Boundary<T, D>,
    ) -> Result<(), Error> {
        if axis as usize >= D {
            return Err(Error::invalid_grid(format!(
                "a grid of {D} dimensions has no axis {axis:?}"
            )));
        }
        self.set_wall(Faces(axis), side, boundary)
    }
}
