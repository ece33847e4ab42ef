//! The shallow water equations over a flat, wet bed, by the central-upwind scheme of Kurganov, Noelle and Petrova.
//!
//! A cell holds `q = (hu, hv, h)`, the means of discharge and depth. Its faces see `w = (u, v, h)`, the velocity and
//! depth, as linear within it.

use vitric::glam::Vec3;
use vitric::grid::{Axis, Boundary, Cell, Face, FaceField, Field, Grid};
use vitric::{Device, Error, device, kernel};

#[device]
const GRAVITY: f32 = 1.0;

/// The share of a cell that the fastest wave may cross in a step.
#[device]
const CFL: f32 = 0.5;

/// How steep a slope may be: from 1, which smears most, to 2.
#[device]
const THETA: f32 = 1.3;

#[device]
pub struct Water {
    pub q: Field<Vec3, 2>,
    /// `q` half a step later.
    midway: Field<Vec3, 2>,
    flux: FaceField<Vec3, 2>,
}

/// Lets the water flow for `duration`, and returns the number of steps.
///
/// The clock stays on the device, so the host queues many steps before it waits to learn whether time is up.
#[kernel]
pub fn flow(water: &mut Water, duration: f32) -> u32 {
    let (mut left, mut steps) = (duration, 0);
    while left > 0.0 {
        let dt = time_step(left, start_step(water, |_| true));
        finish_step(water, dt);
        left -= dt;
        steps += 1;
    }
    steps
}

/// Finds the present fluxes. Returns the pace, in cells per unit of time, of the fastest wave at a face that `counts`.
#[device]
pub fn start_step(water: &mut Water, counts: impl Fn(Face<2>) -> bool) -> f32 {
    find_fluxes(&water.q, &mut water.flux, counts)
}

/// The longest stable step that divides the time that is `left`.
#[device]
pub fn time_step(left: f32, pace: f32) -> f32 {
    let steps = (left * pace / CFL).ceil();
    if steps > 1.0 { left / steps } else { left }
}

/// The midpoint rule: the present fluxes make half a step, and those found there make the whole.
#[device]
pub fn finish_step(water: &mut Water, dt: f32) {
    let Water { q, midway, flux } = water;
    for c in q.cells() {
        midway[c] = q[c] - 0.5 * dt * divergence(flux, c);
    }
    find_fluxes(midway, flux, |_| false);
    for c in q.cells() {
        q[c] -= dt * divergence(flux, c);
    }
}

#[device]
fn divergence(flux: &FaceField<Vec3, 2>, c: Cell<2>) -> Vec3 {
    let grid = flux.grid();
    grid.axes()
        .map(|axis| (flux[c.high_face(axis)] - flux[c.low_face(axis)]) / grid.spacing(axis))
        .sum()
}

#[device]
fn find_fluxes(
    q: &Field<Vec3, 2>,
    flux: &mut FaceField<Vec3, 2>,
    counts: impl Fn(Face<2>) -> bool,
) -> f32 {
    let (grid, mut pace) = (q.grid(), 0.0f32);
    for axis in grid.axes() {
        for f in grid.faces(axis) {
            let (low, high) = (f.low_cell(), f.high_cell());
            let [a, b, c, d] = [q[low - axis], q[low], q[high], q[high + axis]].map(primitive);
            let (through, speed) = kurganov(
                b + 0.5 * minmod(b - a, c - b),
                c - 0.5 * minmod(c - b, d - c),
                axis,
            );
            flux[f] = through;
            if counts(f) {
                pace = pace.max(speed / grid.spacing(axis));
            }
        }
    }
    pace
}

/// The gentlest of three slopes if they agree in sign, and else zero.
#[device]
fn minmod(behind: Vec3, ahead: Vec3) -> Vec3 {
    let (a, b, c) = (THETA * behind, 0.5 * (behind + ahead), THETA * ahead);
    a.min(b).min(c).max(Vec3::ZERO) + a.max(b).max(c).min(Vec3::ZERO)
}

/// The flux through a face that has these `w` on its two sides, and the speed of its fastest wave.
#[device]
fn kurganov(low: Vec3, high: Vec3, axis: Axis) -> (Vec3, f32) {
    let (across, along) = (axis as usize, 1 - axis as usize);
    let exact_flux = |w: Vec3| {
        let mut flux = conserved(w) * w[across];
        flux[across] += 0.5 * GRAVITY * w.z * w.z;
        flux
    };

    let (c_low, c_high) = ((GRAVITY * low.z).sqrt(), (GRAVITY * high.z).sqrt());
    let forth = (low[across] + c_low).max(high[across] + c_high).max(0.0);
    let back = (low[across] - c_low).min(high[across] - c_high).min(0.0);
    let jump = conserved(high) - conserved(low);
    let mut flux =
        (forth * exact_flux(low) - back * exact_flux(high) + forth * back * jump) / (forth - back);

    // The velocity along the face is only carried by the water that crosses it.
    flux[along] = flux.z
        * if flux.z > 0.0 {
            low[along]
        } else {
            high[along]
        };
    (flux, forth.max(-back))
}

#[device]
fn primitive(q: Vec3) -> Vec3 {
    (q.truncate() / q.z).extend(q.z)
}

#[device]
fn conserved(w: Vec3) -> Vec3 {
    (w.truncate() * w.z).extend(w.z)
}

/// The unit square around the origin.
pub fn basin(side: usize) -> Grid<2> {
    Grid::new([side; 2]).spanning([-0.5; 2], [0.5; 2])
}

/// The `q` of water at rest, with a hump in the middle of the basin.
pub fn hump([x, y]: [f32; 2]) -> Vec3 {
    Vec3::new(0.0, 0.0, 0.1 + (-200.0 * (x * x + y * y)).exp())
}

impl Water {
    /// Water that is periodic along both axes, with `q` as a function of position.
    pub fn new(
        gpu: &Device,
        grid: Grid<2>,
        q: impl FnMut([f32; 2]) -> Vec3,
    ) -> Result<Self, Error> {
        let (mut q, mut midway) = (Field::from_fn(gpu, grid, q)?, Field::new(gpu, grid)?);
        q.set_boundaries(Boundary::Periodic)?;
        midway.set_boundaries(Boundary::Periodic)?;
        Ok(Self {
            q,
            midway,
            flux: Field::new(gpu, grid)?,
        })
    }
}
