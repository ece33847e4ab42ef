//! Water, jelly and snow: one elastic model, and three rules for what a particle forgets of its deformation.

use vitric::glam::{Mat2, Vec2};
use vitric::linalg::{Svd2, svd2};
use vitric::{device, kernel};

use super::mpm::{EMPTY_NODE, Node, Particle, gather, node_velocity, scatter};

/// Advances all materials by `DT`. Each loop runs in parallel, and the additions in `scatter` become atomic.
#[kernel]
pub fn substep(particles: &mut [Particle], matter: &mut [Matter], grid: &mut [Node]) {
    for i in 0..grid.len() {
        grid[i] = EMPTY_NODE;
    }
    for i in 0..particles.len() {
        let (deformed, stress) = deform(matter[i], particles[i].velocity_gradient);
        matter[i] = deformed;
        scatter(grid, particles[i], stress, DT);
    }
    for i in 0..grid.len() {
        grid[i].velocity = node_velocity(grid[i], i, GRAVITY * DT);
    }
    for i in 0..particles.len() {
        particles[i] = gather(grid, particles[i].at, DT);
    }
}

/// Deforms `before` for one substep, and returns it with its stress (fixed corotated elasticity).
#[device]
fn deform(before: Matter, velocity_gradient: Mat2) -> (Matter, Mat2) {
    let mut after = before;
    after.elastic = (Mat2::IDENTITY + velocity_gradient * DT) * before.elastic;
    let Svd2 { u, values, v } = svd2(after.elastic);
    let mut stretch = values.max(Vec2::splat(1e-6));

    if before.material == SNOW {
        // Snow springs back from a slight stretch only. The rest is for good.
        let kept = stretch.clamp(Vec2::splat(0.975), Vec2::splat(1.0045));
        after.plastic_volume *= (stretch.x * stretch.y) / (kept.x * kept.y);
        after.elastic = u * Mat2::from_diagonal(kept) * v.transpose();
        stretch = kept;
    }

    // Packed snow hardens, and torn snow softens until it crumbles.
    let hardness = if before.material == JELLY {
        0.3
    } else {
        (10.0 * (1.0 - before.plastic_volume)).exp()
    };
    let volume = stretch.x * stretch.y;
    let mut stress = Mat2::IDENTITY * (LAME_LAMBDA * volume * (volume - 1.0));
    if before.material == WATER {
        // Water remembers its volume and nothing of its shape.
        after.elastic = Mat2::IDENTITY * volume.sqrt();
    } else {
        stress += (after.elastic - u * v.transpose()) * after.elastic.transpose() * (2.0 * LAME_MU);
    }
    (after, stress * hardness)
}

/// What a particle is made of, and how it has been deformed.
#[device(pod)]
pub struct Matter {
    /// The part of the deformation gradient that springs back.
    pub elastic: Mat2,
    /// The factor by which the volume has changed for good.
    pub plastic_volume: f32,
    pub material: u32,
    /// `Mat2` aligns to 16 bytes, and a buffer's elements may have no gaps.
    pub padding: [u32; 2],
}

#[device]
pub const WATER: u32 = 0;
#[device]
pub const JELLY: u32 = 1;
#[device]
pub const SNOW: u32 = 2;

#[device]
pub const DT: f32 = 1e-4;
#[device]
const GRAVITY: f32 = 50.0;
// Young's modulus 1000 and Poisson's ratio 0.2.
#[device]
const LAME_MU: f32 = 416.67;
#[device]
const LAME_LAMBDA: f32 = 277.78;

pub const BLOCK_SIDE: f32 = 0.2;

pub fn block_corner(material: u32) -> Vec2 {
    Vec2::new(0.3, 0.05) + Vec2::new(0.1, 0.32) * material as f32
}

/// A square of each material, at rest one above the other.
pub fn three_blocks(particles_each: usize) -> (Vec<Particle>, Vec<Matter>) {
    let mut random = fastrand::Rng::with_seed(99);
    let materials = [WATER, JELLY, SNOW]
        .into_iter()
        .flat_map(|material| std::iter::repeat_n(material, particles_each));
    let place = |material| {
        let at = block_corner(material) + BLOCK_SIDE * Vec2::new(random.f32(), random.f32());
        (
            Particle::new(at, Vec2::ZERO),
            Matter {
                elastic: Mat2::IDENTITY,
                plastic_volume: 1.0,
                material,
                padding: [0; 2],
            },
        )
    };
    materials.map(place).unzip()
}
