//! The simulation's buffers, and the spoon that stirs it.

use vitric::glam::Vec2;
use vitric::{Buffer, Device, Error, device, kernel};

use super::materials::{DT, Matter, substep, three_blocks};
use super::mpm::{Node, Particle, SIDE};

#[device]
pub const SPOON_RADIUS: f32 = 0.08;
/// Much faster, and particles would jump through the walls.
const TOP_SPEED: f32 = 7.0;

/// Drags the particles around `spoon` along with it.
#[kernel(require(fragment))]
fn stir(particles: &mut [Particle], spoon: Vec2, velocity: Vec2) {
    for particle in particles {
        let grip =
            (1.0 - particle.at.distance_squared(spoon) / (SPOON_RADIUS * SPOON_RADIUS)).max(0.0);
        particle.velocity = particle.velocity.lerp(velocity, 0.8 * grip);
    }
}

/// The pointer's way since the last frame, in the unit square with y upwards.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub from: Vec2,
    pub to: Vec2,
    pub is_pressed: bool,
}

pub struct Scene {
    pub particles: Buffer<Particle>,
    pub matter: Buffer<Matter>,
    /// The particles as they were at first.
    pub start: Buffer<Particle>,
    grid: Buffer<Node>,
}

impl Scene {
    pub fn new(gpu: &Device) -> Result<Self, Error> {
        let (start, matter) = three_blocks(3000);
        Ok(Self {
            particles: gpu.upload(&start)?,
            matter: gpu.upload(&matter)?,
            start: gpu.upload(&start)?,
            grid: gpu.zeros(SIDE * SIDE)?,
        })
    }

    /// A pointer that moves stirs, and one that is pressed also holds still what is under it.
    pub fn advance(
        &mut self,
        gpu: &Device,
        substeps: u32,
        stroke: Option<Stroke>,
    ) -> Result<(), Error> {
        if let Some(Stroke { from, to, .. }) =
            stroke.filter(|drag| drag.is_pressed || drag.from != drag.to)
        {
            let velocity = (to - from) / (substeps as f32 * DT);
            stir(
                gpu,
                &mut self.particles,
                to,
                velocity.clamp_length_max(TOP_SPEED),
            )?;
        }
        (0..substeps)
            .try_for_each(|_| substep(gpu, &mut self.particles, &mut self.matter, &mut self.grid))
    }
}
