//! The incompressible Navier-Stokes equations on a staggered grid, in the unit square under a lid that moves at speed 1.
//!
//! ```text
//! ∂u/∂t = -∇·(u u) - ∇p + ν ∇²u        ∇·u = 0
//! ```
//!
//! A step is one of backward Euler and a projection. Both are solved only roughly, and both for a *change* that is zero
//! once the equations hold. So the steps are long and cheap, and the steady state owes nothing to their errors.

use vitric::glam::Vec2;
use vitric::grid::{Axis, Boundary, Colour, Face, FaceField, Field, Grid, Multigrid, Side};
use vitric::{Device, Error, device, kernel};

/// Gauss-Seidel sweeps in a step. Each carries a change two cells further.
#[device]
const SWEEPS: u32 = 4;

#[device]
pub struct Cavity {
    pub velocity: FaceField<f32, 2>,
    pub pressure: Field<f32, 2>,
    pub viscosity: f32,
    pub dt: f32,
    /// These three hold, in each cell, the components on its two low faces, so that one sweep serves both.
    wind: Field<Vec2, 2>,
    acceleration: Field<Vec2, 2>,
    change: Field<Vec2, 2>,
    divergence: Field<f32, 2>,
    potential: Field<f32, 2>,
    multigrid: Multigrid<f32, 2>,
}

/// Advances the flow by `dt`.
#[kernel]
pub fn step(cavity: &mut Cavity) {
    let Cavity {
        velocity: u,
        pressure: p,
        wind,
        acceleration,
        change,
        divergence,
        potential,
        multigrid,
        ..
    } = cavity;
    let (grid, nu, dt) = (u.grid(), cavity.viscosity, cavity.dt);
    let h = grid.spacing(Axis::X);

    for axis in grid.axes() {
        for f in grid.inner_faces(axis) {
            let (c, inflow) = (
                f.high_cell(),
                grid.axes()
                    .map(|along| inflow(u, f, along, nu / h))
                    .sum::<f32>(),
            );
            acceleration[c][axis as usize] = (inflow - (p[c] - p[c - axis])) / h;
            wind[c][axis as usize] = u[f];
            change[c][axis as usize] = 0.0;
        }
    }

    // (1/dt + u·∇ - ν ∇²) change = acceleration, with upwind differences, on which sweeps converge at any dt.
    #[serial]
    for _ in 0..SWEEPS {
        for colour in Colour::both() {
            for c in grid.cells_of(colour) {
                let (mut sum, mut diagonal) = (acceleration[c] * h, h / dt);
                for axis in grid.axes() {
                    let speed = wind[c][axis as usize];
                    let (low, high) = (nu / h + speed.max(0.0), nu / h - speed.min(0.0));
                    sum += low * change[c - axis] + high * change[c + axis];
                    diagonal += low + high;
                }
                change[c] = sum / diagonal;
            }
        }
    }
    for axis in grid.axes() {
        for f in grid.inner_faces(axis) {
            u[f] += change[f.high_cell()][axis as usize];
        }
    }

    // ∇²potential = ∇·u. What one cycle leaves of the divergence, the next step takes up.
    for c in grid.cells() {
        divergence[c] = grid
            .axes()
            .map(|axis| u[c.high_face(axis)] - u[c.low_face(axis)])
            .sum::<f32>()
            / h;
        potential[c] = 0.0;
    }
    multigrid.cycle(potential, divergence);
    for axis in grid.axes() {
        for f in grid.inner_faces(axis) {
            u[f] -= (potential[f.high_cell()] - potential[f.low_cell()]) / h;
        }
    }
    for c in grid.cells() {
        p[c] += potential[c] / dt - nu * divergence[c];
    }
}

/// The momentum that advection and friction bring along one axis into the box around a face.
#[device]
fn inflow(u: &FaceField<f32, 2>, f: Face<2>, along: Axis, friction: f32) -> f32 {
    let line = [-2, -1, 0, 1, 2].map(|steps| u[f.moved(along, steps)]);
    let [before, here, after] = [1, 2, 3].map(|i| {
        let (index, cells) = (
            f.index()[along as usize] + i as i32 - 2,
            u.grid().size()[along as usize] as i32,
        );
        // A wall is only half a cell away, and the parabola through it bends 4/3 as much as a mirror image tells.
        let is_beside_wall = along != f.axis() && (index == 0 || index == cells - 1);
        ((line[i - 1] - line[i]) + (line[i + 1] - line[i]))
            * if is_beside_wall { 4.0 / 3.0 } else { 1.0 }
    });
    // What crosses a side of the box comes from the parabola through two faces upstream and one downstream.
    let flux = |side: Face<2>, mean: f32, low_bend: f32, high_bend: f32| {
        let across =
            || 0.5 * (u[side.low_cell().low_face(along)] + u[side.high_cell().low_face(along)]);
        let speed = if along == f.axis() { mean } else { across() };
        speed * (mean - if speed > 0.0 { low_bend } else { high_bend } / 6.0)
    };
    let (low, high) = (0.5 * (line[1] + line[2]), 0.5 * (line[2] + line[3]));
    friction * here + flux(f, low, before, here) - flux(f + along, high, here, after)
}

/// Starts `fine` from the flow on another grid.
#[kernel]
pub fn refine(coarse: &Cavity, fine: &mut Cavity) {
    let grid = fine.velocity.grid();
    for axis in grid.axes() {
        for f in grid.inner_faces(axis) {
            fine.velocity[f] = coarse.velocity.sample(axis, grid.position(f));
        }
    }
    coarse.pressure.sample_into(&mut fine.pressure);
}

/// Brings `earlier` up to date, and returns by how much at most. A NaN counts as infinite.
#[kernel]
pub fn drift(u: &FaceField<f32, 2>, earlier: &mut FaceField<f32, 2>) -> f32 {
    let mut largest = 0.0f32;
    for axis in u.grid().axes() {
        for f in u.grid().inner_faces(axis) {
            let distance = (u[f] - earlier[f]).abs();
            largest = largest.max(if distance.is_nan() {
                f32::INFINITY
            } else {
                distance
            });
            earlier[f] = u[f];
        }
    }
    largest
}

impl Cavity {
    /// Fluid at rest, in `size` by `size` cells.
    pub fn new(gpu: &Device, reynolds: f32, size: usize) -> Result<Self, Error> {
        let grid = Grid::new([size; 2]).spanning([0.0; 2], [1.0; 2]);
        let (mut velocity, mut change) = (Field::new(gpu, grid)?, Field::new(gpu, grid)?);
        velocity.set_boundaries(Boundary::Dirichlet(0.0))?;
        velocity.set_boundary_of(Axis::X, Side::Top, Boundary::Dirichlet(1.0))?;
        change.set_boundaries(Boundary::Dirichlet(Vec2::ZERO))?;

        // The time in which diffusion and a flow at half the lid's speed get as far as the sweeps do.
        let (viscosity, h) = (1.0 / reynolds, grid.spacing(Axis::X));
        let dt = 2.0 * SWEEPS as f32 / (4.0 * viscosity / (h * h) + 0.5 / h);

        let potential = Field::new(gpu, grid)?;
        Ok(Self {
            velocity,
            pressure: Field::new(gpu, grid)?,
            viscosity,
            dt,
            wind: Field::new(gpu, grid)?,
            acceleration: Field::new(gpu, grid)?,
            change,
            divergence: Field::new(gpu, grid)?,
            multigrid: Multigrid::new(&potential)?,
            potential,
        })
    }
}
