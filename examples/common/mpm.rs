//! The moving least squares material point method (Hu et al., 2018) in the unit square, less the material.
//!
//! Particles carry the state. In each substep they hand their momentum to a grid, which applies gravity and the
//! walls, and then take their new velocity from it.

use vitric::device;
use vitric::glam::{Mat2, UVec2, Vec2};

/// Grid nodes along a side of the unit square.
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
        Self {
            velocity_gradient: Mat2::ZERO,
            at,
            velocity,
        }
    }
}

#[device(pod)]
pub struct Node {
    pub momentum: Vec2,
    pub velocity: Vec2,
    pub mass: f32,
}

#[device]
pub const EMPTY_NODE: Node = Node {
    momentum: Vec2::ZERO,
    velocity: Vec2::ZERO,
    mass: 0.0,
};

/// Adds a particle's mass and momentum, with the impulse of its `stress`, to the nodes around it.
#[device]
pub fn scatter(grid: &mut [Node], particle: Particle, stress: Mat2, dt: f32) {
    scatter_with(particle, stress, dt, |node, momentum, mass| {
        let node = &mut grid[dense_index(node)];
        node.momentum += momentum;
        node.mass += mass;
    });
}

/// The velocity of the node at `index` once gravity has changed it by `fall` and the walls have stopped it.
#[device]
pub fn node_velocity(node: Node, index: usize, fall: f32) -> Vec2 {
    velocity_in_box(SIDE, node, [index % SIDE, index / SIDE], fall)
}

/// The particle that was `at` a place, after the nodes around it have carried it along for `dt`.
#[device]
pub fn gather(grid: &[Node], at: Vec2, dt: f32) -> Particle {
    gather_with(at, dt, |node| grid[dense_index(node)].velocity)
}

#[device]
fn dense_index([x, y]: [usize; 2]) -> usize {
    y * SIDE + x
}

/// `scatter` for any kind of grid: it calls `add` with each node, and its share of momentum and of mass.
#[device]
pub fn scatter_with(
    particle: Particle,
    stress: Mat2,
    dt: f32,
    mut add: impl FnMut([usize; 2], Vec2, f32),
) {
    let affine = particle.velocity_gradient - stress * (dt * INVERSE_MOMENT);
    for row in 0..3 {
        for column in 0..3 {
            let (node, offset, weight) = neighbour(particle.at, column, row);
            add(
                node,
                weight * MASS * (particle.velocity + affine * offset),
                weight * MASS,
            );
        }
    }
}

/// `node_velocity` in a box with any number of nodes along a side.
#[device]
pub fn velocity_in_box(side: usize, node: Node, [x, y]: [usize; 2], fall: f32) -> Vec2 {
    if node.mass <= 0.0 {
        return Vec2::ZERO;
    }
    let free = node.momentum / node.mass - Vec2::new(0.0, fall);
    Vec2::new(
        stop_at_walls(free.x, x, side),
        stop_at_walls(free.y, y, side),
    )
}

/// `gather` for any kind of grid.
#[device]
pub fn gather_with(at: Vec2, dt: f32, velocity_of: impl Fn([usize; 2]) -> Vec2) -> Particle {
    let mut velocity = Vec2::ZERO;
    let mut moment = Mat2::ZERO;
    for row in 0..3 {
        for column in 0..3 {
            let (node, offset, weight) = neighbour(at, column, row);
            let share = weight * velocity_of(node);
            velocity += share;
            moment += Mat2::from_cols(share * offset.x, share * offset.y);
        }
    }
    Particle {
        velocity_gradient: moment * INVERSE_MOMENT,
        at: at + dt * velocity,
        velocity,
    }
}

/// One of the 3 x 3 nodes around `at`: its column and row, its offset from `at` and its weight.
#[device]
fn neighbour(at: Vec2, column: u32, row: u32) -> ([usize; 2], Vec2, f32) {
    let in_nodes = at * SIDE as f32;
    let node = (in_nodes - 0.5).as_uvec2() + UVec2::new(column, row);
    let offset = node.as_vec2() - in_nodes;
    (
        [node.x as usize, node.y as usize],
        offset * SPACING,
        spline(offset.x) * spline(offset.y),
    )
}

/// The quadratic B-spline, for offsets of up to 1.5.
#[device]
fn spline(offset: f32) -> f32 {
    let to_end = 1.5 - offset.abs();
    if to_end > 1.0 {
        0.75 - offset * offset
    } else {
        0.5 * to_end * to_end
    }
}

#[device]
fn stop_at_walls(speed: f32, node: usize, side: usize) -> f32 {
    let into_wall = (node < WALL && speed < 0.0) || (node + WALL > side && speed > 0.0);
    if into_wall { 0.0 } else { speed }
}
