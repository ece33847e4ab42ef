//! Smoothed-particle hydrodynamics. Particles are sorted by cell, so that each finds its neighbours in three ranges.

use vitric::glam::Vec2;
use vitric::slices::{compact, scan, sort_by_key};
use vitric::{device, kernel};

/// Cells along a side of the unit box. A particle feels those within one cell's width.
#[device]
const SIDE: usize = 80;
#[device]
pub const REACH: f32 = 1.0 / SIDE as f32;
#[device]
pub const STEP: f32 = 4e-4;
#[device]
pub const GRAVITY: Vec2 = Vec2::new(0.0, -9.8);
/// The density of the grid that `column` makes.
#[device]
const REST_DENSITY: f32 = 2.95;
#[device]
const STIFFNESS: f32 = 25.0;
#[device]
const VISCOSITY: f32 = 20.0;
#[device]
const WALL_STIFFNESS: f32 = 4e5;

#[device(pod)]
#[derive(Debug)]
pub struct Particle {
    pub at: Vec2,
    pub velocity: Vec2,
}

/// Water at rest against the left wall, `width` particles wide and half as high again.
pub fn column(width: usize) -> Vec<Particle> {
    let at =
        |i: usize| 3.0 * REACH + Vec2::new((i % width) as f32, (i / width) as f32) * REACH / 2.3;
    (0..width * width * 3 / 2)
        .map(|i| Particle {
            at: at(i),
            velocity: Vec2::ZERO,
        })
        .collect()
}

#[device]
fn cell_of(at: Vec2) -> usize {
    let cell = (at / REACH).as_uvec2();
    (cell.y as usize).clamp(1, SIDE - 2) * SIDE + (cell.x as usize).clamp(1, SIDE - 2)
}

/// Calls `visit` with each particle within reach of a point, and with how near it is, from 0 to 1.
#[device]
fn for_neighbours(
    at: Vec2,
    particles: &[Particle],
    starts: &[u32],
    mut visit: impl FnMut(usize, f32),
) {
    for row in 0..3 {
        let first = cell_of(at) + row * SIDE - SIDE - 1;
        for other in starts[first] as usize..starts[first + 3] as usize {
            let nearness = 1.0 - at.distance(particles[other].at) / REACH;
            if nearness > 0.0 {
                visit(other, nearness);
            }
        }
    }
}

#[kernel]
pub fn substep(particles: &mut [Particle]) {
    let mut cells: Vec<u32> = particles
        .iter()
        .map(|particle| cell_of(particle.at) as u32)
        .collect();
    sort_by_key(&mut cells, particles, (SIDE * SIDE).ilog2() + 1);

    let (mut counts, mut starts) = (vec![0; SIDE * SIDE + 1], vec![0; SIDE * SIDE + 1]);
    for &cell in &cells {
        counts[cell as usize] += 1;
    }
    scan(&counts, &mut starts, 0, |a, b| a + b);

    let mut pressures = vec![0.0; particles.len()];
    for (particle, pressure) in particles.iter().zip(&mut pressures) {
        let mut density = 0.0;
        for_neighbours(particle.at, particles, &starts, |_, nearness| {
            density += nearness * nearness
        });
        *pressure = STIFFNESS * f32::max(density - REST_DENSITY, 0.0);
    }

    let mut pulls = vec![GRAVITY; particles.len()];
    for (i, pull) in pulls.iter_mut().enumerate() {
        let Particle { at, velocity } = particles[i];
        let mut sum = WALL_STIFFNESS
            * (at.clamp(Vec2::splat(2.0 * REACH), Vec2::splat(1.0 - 2.0 * REACH)) - at);
        for_neighbours(at, particles, &starts, |other, nearness| {
            let push = (at - particles[other].at).normalize_or_zero()
                * (pressures[i] + pressures[other])
                * 2.0
                / REACH;
            sum += nearness * (push + VISCOSITY * (particles[other].velocity - velocity));
        });
        *pull += sum;
    }

    for (particle, pull) in particles.iter_mut().zip(&pulls) {
        particle.velocity += STEP * *pull;
        particle.at += STEP * particle.velocity;
    }
}

/// Copies the particles that have not reached the drain in the right corner, and counts them.
#[kernel]
pub fn drain(particles: &[Particle], left: &mut [Particle]) -> usize {
    compact(particles, left, |particle| {
        particle.at.distance(Vec2::X) > 0.06
    })
}
