//! Poisson's equation ∇²u = b on the unit square around the origin, for a `u` that is known.

use std::f64::consts::PI;

use vitric::grid::{Boundary, Field, Grid, Multigrid, Real};
use vitric::{Device, Error, device, kernel};

#[device]
pub struct Problem<T> {
    pub u: Field<T, 2>,
    b: Field<T, 2>,
    multigrid: Multigrid<T, 2>,
}

/// Improves `u` by one cycle, and returns the largest residual that is left.
#[kernel(instances(f32, f64))]
pub fn cycle<T: Real>(problem: &mut Problem<T>) -> f32 {
    let Problem { u, b, multigrid } = problem;
    multigrid.cycle(u, b);
    multigrid.largest_residual(u, b)
}

fn exact([x, y]: [f32; 2]) -> f64 {
    (3.0 * PI * f64::from(x)).cos() * (3.0 * PI * f64::from(y)).cos()
}

fn laplacian_of_exact(at: [f32; 2]) -> f64 {
    -18.0 * PI * PI * exact(at)
}

impl<T: Real> Problem<T> {
    /// The problem on `side` by `side` cells, from a guess of zero.
    pub fn new(gpu: &Device, side: usize) -> Result<Self, Error> {
        let grid = Grid::new([side; 2]).spanning([-0.5; 2], [0.5; 2]);
        let mut u = Field::new(gpu, grid)?;
        u.set_boundaries(Boundary::dirichlet_of(|at| T::from_f64(exact(at))))?;
        let b = Field::from_fn(gpu, grid, |at| T::from_f64(laplacian_of_exact(at)))?;
        Ok(Self {
            multigrid: Multigrid::new(&u)?,
            u,
            b,
        })
    }

    pub fn largest_error(&self) -> Result<f64, Error> {
        let u = self.u.fetch()?;
        let errors = u
            .cells()
            .map(|c| (u[c].into() - exact(u.grid().position(c))).abs());
        Ok(errors.max_by(f64::total_cmp).expect("a grid has a cell"))
    }
}
