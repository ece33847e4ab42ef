//! The moving least squares material point method (Hu et al., 2018) in the unit square, less the material.
//!
//! Particles carry the state. In each substep they hand their momentum to a grid, which applies gravity and the
//! walls, and then take their new velocity from it.

use vitric::device;
use vitric::glam::{Mat2, UVec2, Vec2};

/// Grid nodes along a side.
#[device]
pub const SIDE: usize = 128;

/// The distance between nodes.
#[device]
const SPACING: f32 = 1.0 / SIDE as f32;

/// A particle's mass and, at a density of one, its volume.
#[device]
const MASS: f32 = 0.25 * SPACING * SPACING;

/// The inverse of the second moment of the weights, which turns a weighted sum of offsets into a gradient.
#[device]
const INVERSE_MOMENT: f32 = 4.0 / (SPACING * SPACING);

/// The thickness of the walls, in nodes.
#[device]
const WALL: usize = 3;

#[device(pod)]
pub struct Particle {
    pub velocity_gradient: Mat2,
    pub at: Vec2,
    pub velocity: Vec2,
}

impl Particle {
    pub fn new(at: Vec2, velocity: Vec2) -> Self {
        Self { velocity_gradient: Mat2::ZERO, at, velocity }
    }
}

#[device(pod)]
pub struct Node {
    pub momentum: Vec2,
    pub velocity: Vec2,
    pub mass: f32,
}

#[device]
pub const EMPTY_NODE: Node = Node { momentum: Vec2::ZERO, velocity: Vec2::ZERO, mass: 0.0 };

/// Adds a particle's mass and momentum, with the impulse of its `stress`, to the nodes around it.
#[device]
pub fn scatter(grid: &mut [Node], particle: Particle, stress: Mat2, dt: f32) {
    let affine = particle.velocity_gradient - stress * (dt * INVERSE_MOMENT);
    for row in 0..3 {
        for column in 0..3 {
            let (node, offset, weight) = neighbour(particle.at, column, row);
            grid[node].momentum += weight * MASS * (particle.velocity + affine * offset);
            grid[node].mass += weight * MASS;
        }
    }
}

/// The velocity of the node at `index` once gravity has changed it by `fall` and the walls have stopped it.
#[device]
pub fn node_velocity(node: Node, index: usize, fall: f32) -> Vec2 {
    if node.mass <= 0.0 {
        return Vec2::ZERO;
    }
    let free = node.momentum / node.mass - Vec2::new(0.0, fall);
    Vec2::new(stop_at_walls(free.x, index % SIDE), stop_at_walls(free.y, index / SIDE))
}

/// The particle that was `at` a place, after the nodes around it have carried it along for `dt`.
#[device]
pub fn gather(grid: &[Node], at: Vec2, dt: f32) -> Particle {
    let mut velocity = Vec2::ZERO;
    let mut moment = Mat2::ZERO;
    for row in 0..3 {
        for column in 0..3 {
            let (node, offset, weight) = neighbour(at, column, row);
            let share = weight * grid[node].velocity;
            velocity += share;
            moment += Mat2::from_cols(share * offset.x, share * offset.y);
        }
    }
    Particle { velocity_gradient: moment * INVERSE_MOMENT, at: at + dt * velocity, velocity }
}

/// One of the 3 x 3 nodes around `at`: its index, its offset from `at` and its weight.
#[device]
fn neighbour(at: Vec2, column: u32, row: u32) -> (usize, Vec2, f32) {
    let in_nodes = at * SIDE as f32;
    let node = (in_nodes - 0.5).as_uvec2() + UVec2::new(column, row);
    let offset = node.as_vec2() - in_nodes;
    (node.y as usize * SIDE + node.x as usize, offset * SPACING, spline(offset.x) * spline(offset.y))
}

/// The quadratic B-spline, for offsets of up to 1.5.
#[device]
fn spline(offset: f32) -> f32 {
    let to_end = 1.5 - offset.abs();
    if to_end > 1.0 { 0.75 - offset * offset } else { 0.5 * to_end * to_end }
}

#[device]
fn stop_at_walls(speed: f32, node: usize) -> f32 {
    let into_wall = (node < WALL && speed < 0.0) || (node > SIDE - WALL && speed > 0.0);
    if into_wall { 0.0 } else { speed }
}
