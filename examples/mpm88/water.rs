//! Water as a slightly compressible fluid: pressure is its only stress.

use vitric::glam::{Mat2, Vec2};
use vitric::{Buffer, Device, Error, device, kernel};

use super::mpm::{EMPTY_NODE, Node, Particle, SIDE, gather, node_velocity, scatter};

#[device]
pub const DT: f32 = 2e-4;
#[device]
pub const GRAVITY: f32 = 9.8;
#[device]
const BULK_MODULUS: f32 = 400.0;

/// Advances the water by `DT`. `volumes` holds each particle's volume as a multiple of its volume at rest.
#[kernel]
fn substep(particles: &mut [Particle], volumes: &mut [f32], grid: &mut [Node]) {
    for i in 0..grid.len() {
        grid[i] = EMPTY_NODE;
    }
    for i in 0..particles.len() {
        scatter(grid, particles[i], stress(volumes[i]), DT);
    }
    for i in 0..grid.len() {
        grid[i].velocity = node_velocity(grid[i], i, GRAVITY * DT);
    }
    for i in 0..particles.len() {
        let moved = gather(grid, particles[i].at, DT);
        volumes[i] *= expansion(moved);
        particles[i] = moved;
    }
}

#[device]
pub fn stress(volume: f32) -> Mat2 {
    Mat2::IDENTITY * (BULK_MODULUS * (volume - 1.0))
}

/// The factor by which a particle's volume changes in a substep.
#[device]
pub fn expansion(particle: Particle) -> f32 {
    1.0 + DT * (particle.velocity_gradient.x_axis.x + particle.velocity_gradient.y_axis.y)
}

/// A square of water on its way down.
pub fn falling_block(particles: usize) -> Vec<Particle> {
    let mut random = fastrand::Rng::with_seed(88);
    (0..particles)
        .map(|_| {
            Particle::new(
                0.2 + 0.4 * Vec2::new(random.f32(), random.f32()),
                Vec2::NEG_Y,
            )
        })
        .collect()
}

/// The state of a simulation, kept on a device.
pub struct Water {
    pub particles: Buffer<Particle>,
    volumes: Buffer<f32>,
    grid: Buffer<Node>,
}

impl Water {
    pub fn new(gpu: &Device, particles: &[Particle]) -> Result<Self, Error> {
        Ok(Self {
            particles: gpu.upload(particles)?,
            volumes: gpu.upload(&vec![1.0; particles.len()])?,
            grid: gpu.zeros(SIDE * SIDE)?,
        })
    }

    /// Queues substeps without waiting for them.
    pub fn advance(&mut self, gpu: &Device, substeps: u32) -> Result<(), Error> {
        (0..substeps)
            .try_for_each(|_| substep(gpu, &mut self.particles, &mut self.volumes, &mut self.grid))
    }
}
