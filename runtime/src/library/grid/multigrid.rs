//! A multigrid solver for Poisson's equation.
//!
//! A cycle restricts the residual to every level, and then from the coarsest on relaxes a correction four times and
//! prolongs it. The relaxations are Jacobi sweeps with Chebyshev's weights. They damp as well as red-black ones, read
//! memory half as often, and allow periodic sides of any length.

use std::fmt;

pub use self::marked::*;
use super::sheet::Wall;
use super::{Boundary, Field, Side};
use crate::Error;

impl<T: Real, const D: usize> Multigrid<T, D> {
    /// Makes the scratch to solve for `unknown`, or for any field with its grid and its kinds of boundary.
    ///
    /// # Errors
    ///
    /// As for [`Field::new`].
    pub fn new(unknown: &Field<T, D>) -> Result<Self, Error> {
        let scratch = || {
            let mut field = Field::with_levels(unknown.elements.device(), unknown.grid())?;
            for (side, wall) in Side::all::<D>().zip(unknown.layout.walls[0].as_flattened()) {
                match wall {
                    Wall::Periodic => field.set_boundary(side, Boundary::Periodic)?,
                    Wall::Dirichlet | Wall::Constant => {
                        field.set_boundary(side, Boundary::Dirichlet(T::zeroed()))?
                    }
                    Wall::Mirror | Wall::Symmetry | Wall::Neumann => {}
                }
            }
            Ok(field)
        };
        Ok(Self {
            residual: scratch()?,
            correction: scratch()?,
            spare: scratch()?,
            walls: unknown.layout.walls[0],
        })
    }
}

impl<T: Real, const D: usize> fmt::Debug for Multigrid<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = self.residual.grid();
        let device = self.residual.device();
        f.debug_struct("Multigrid")
            .field("grid", &grid)
            .field("device", device)
            .finish_non_exhaustive()
    }
}

pub(super) mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

#[crate::device]
mod marked {
    use std::ops::{Add, Mul, Sub};

    use super::sealed::Sealed;
    use crate::grid::intrinsics::{in_order, unrolled};
    use crate::grid::sheet::Wall;
    use crate::grid::{Cell, Element, Field, Grid, prolong, restrict};

    /// The roots of the Chebyshev polynomial of degree 4, in the pairs in which they are used.
    const ROOTS: [[f32; 2]; 2] = [[0.923_879_5, -0.382_683_43], [-0.923_879_5, 0.382_683_43]];

    /// `f32` or `f64`.
    pub trait Real:
        Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Into<f64> + Sealed
    {
        /// The number, as this type.
        fn from_f32(number: f32) -> Self;
        /// The nearest to the number. A kernel that calls it needs `f64`, unless the host computes that.
        fn from_f64(number: f64) -> Self;
        /// The nearest `f32`.
        fn to_f32(self) -> f32;
    }

    impl Real for f32 {
        #[inline(always)]
        fn from_f32(number: f32) -> f32 {
            number
        }

        #[inline(always)]
        fn from_f64(number: f64) -> f32 {
            number as f32
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self
        }
    }

    impl Real for f64 {
        #[inline(always)]
        fn from_f32(number: f32) -> f64 {
            number as f64
        }

        #[inline(always)]
        fn from_f64(number: f64) -> f64 {
            number
        }

        #[inline(always)]
        fn to_f32(self) -> f32 {
            self as f32
        }
    }

    /// Solves ∇²u = b on the cells of a grid of any size, with the boundaries of `u`. Its methods hold parallel loops.
    ///
    /// ```
    /// use vitric::grid::{Boundary, Convergence, Field, Grid, Multigrid};
    ///
    /// #[vitric::kernel]
    /// fn solve(multigrid: &mut Multigrid<f32, 2>, u: &mut Field<f32, 2>, b: &Field<f32, 2>) -> Convergence {
    ///     multigrid.solve(u, b, 1e-4, 20)
    /// }
    ///
    /// let (gpu, grid) = (vitric::Device::new()?, Grid::new([11, 7]));
    /// let (mut u, b) = (Field::new(&gpu, grid)?, Field::new(&gpu, grid)?);
    /// u.set_boundaries(Boundary::dirichlet_of(|[x, y]| x - y))?;
    /// assert!(solve(&gpu, &mut Multigrid::new(&u)?, &mut u, &b)?.residual <= 1e-4);
    /// assert!((u[[9, 2]] - 7.0).abs() < 1e-2);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// A cycle divides the residual by six to ten if the cells are square, and by less the longer they are. With no
    /// Dirichlet side, `b` has to balance what flows through the walls, and `u` is found up to a constant.
    pub struct Multigrid<T, const D: usize> {
        pub(super) residual: Field<T, D>,
        pub(super) correction: Field<T, D>,
        pub(super) spare: Field<T, D>,
        /// Those of the field that it was made for.
        pub(super) walls: [[Wall; 2]; D],
    }

    /// How far [`Multigrid::solve`] got.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct Convergence {
        /// The cycles that it made.
        pub cycles: u32,
        /// The largest |b - ∇²u| that is left, or infinity if one is NaN.
        pub residual: f32,
    }

    impl<T: Real, const D: usize> Multigrid<T, D> {
        /// Improves `u` until the largest residual is within `tolerance`, or for `max_cycles` cycles.
        ///
        /// Rounding stops the residual at about `EPSILON` times the largest `u`, over a cell's size squared.
        #[track_caller]
        pub fn solve(
            &mut self,
            u: &mut Field<T, D>,
            b: &Field<T, D>,
            tolerance: f32,
            max_cycles: u32,
        ) -> Convergence {
            let mut cycles = 0;
            loop {
                let residual = self.largest_residual(u, b);
                if residual <= tolerance || cycles == max_cycles {
                    break Convergence { cycles, residual };
                }
                self.correct(u);
                cycles += 1;
            }
        }

        /// Improves `u` by one cycle. Unlike [`solve`](Self::solve), it never makes the host wait.
        #[track_caller]
        pub fn cycle(&mut self, u: &mut Field<T, D>, b: &Field<T, D>) {
            for cell in u.cells() {
                self.residual[cell] = b[cell] - laplacian(u, u.grid(), cell);
            }
            self.correct(u);
        }

        /// The largest |b - ∇²u|, or infinity if one is NaN.
        #[track_caller]
        pub fn largest_residual(&mut self, u: &Field<T, D>, b: &Field<T, D>) -> f32 {
            let mut largest = 0.0f32;
            for cell in u.cells() {
                let residual = b[cell] - laplacian(u, u.grid(), cell);
                self.residual[cell] = residual;
                let size = residual.to_f32().abs();
                largest = largest.max(if size.is_nan() { f32::INFINITY } else { size });
            }
            largest
        }

        #[track_caller]
        fn correct(&mut self, u: &mut Field<T, D>) {
            assert!(
                u.layout.walls[0] == self.walls,
                "this Multigrid was made for other kinds of boundary"
            );
            let grid = u.grid();
            for coarse in grid.coarse_levels() {
                restrict(&mut self.residual, coarse);
            }
            let last = grid.level_count() - 1;
            for number in in_order(last + 1 - grid.level) {
                let level = grid.level(last - number);
                if number == 0 {
                    self.correction[level.cell([0; D])] = T::from_f32(0.0);
                } else {
                    prolong(&mut self.correction, grid.level(last - number + 1));
                }
                for pair in in_order(ROOTS.len()) {
                    let [first, second] = ROOTS[pair].map(|root| self.weight(level, root));
                    relax(
                        level,
                        first,
                        &self.correction,
                        &self.residual,
                        &mut self.spare,
                    );
                    relax(
                        level,
                        second,
                        &self.spare,
                        &self.residual,
                        &mut self.correction,
                    );
                }
            }
            for cell in grid.cells() {
                u[cell] = u[cell] + self.correction[cell];
            }
        }

        /// One over an eigenvalue of -∇², among those that the next coarser level leaves to this one.
        fn weight(&self, level: Grid<D>, root: f32) -> f32 {
            let size = level.size();
            let cell_size = level.cell_size();
            let greatest = unrolled(D).fold(0.0, |sum: f32, axis| {
                let [low, high] = self.correction.layout.walls[0][axis]
                    .map(|wall| (wall == Wall::Dirichlet) as u32);
                let coupling = if size[axis] > 1 { 4 } else { 2 * (low + high) };
                sum + coupling as f32 / (cell_size[axis] * cell_size[axis])
            });
            // The next level serves eigenvalues just within its range poorly. This bound does best in 2D and 3D.
            let least = greatest / 8.0;
            if greatest > 0.0 {
                2.0 / (greatest + least + root * (greatest - least))
            } else {
                0.0
            }
        }
    }

    #[track_caller]
    fn laplacian<T: Real, const D: usize>(u: &Field<T, D>, level: Grid<D>, cell: Cell<D>) -> T {
        let here = u[cell];
        level.axes().fold(T::from_f32(0.0), |sum, axis| {
            let spacing = level.spacing(axis);
            sum + ((u[cell + axis] - here) + (u[cell - axis] - here))
                * T::from_f32(1.0 / (spacing * spacing))
        })
    }

    #[track_caller]
    fn relax<T: Real, const D: usize>(
        level: Grid<D>,
        weight: f32,
        u: &Field<T, D>,
        b: &Field<T, D>,
        next: &mut Field<T, D>,
    ) {
        for cell in level.cells() {
            next[cell] = u[cell] + (laplacian(u, level, cell) - b[cell]) * T::from_f32(weight);
        }
    }
}
