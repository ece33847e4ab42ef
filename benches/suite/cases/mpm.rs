//! A substep of water by the material point method. The `mpm88` example fixes its grid at 128 nodes a side, so the
//! large case, which needs 1024, has a kernel of its own.

use anyhow::Result;
use vitric::bytemuck::cast_slice;
use vitric::glam::{Mat2, UVec2, Vec2};
use vitric::{Backend, Buffer, Device, device, kernel};

use crate::bench::{Bench, Case, Times};
use crate::mpm::{Particle, SIDE};
use crate::water::{Water, falling_block};
use crate::{check, clock};

/// `grid` holds each node's momentum, and then its velocity.
#[kernel]
fn substep(
    side: usize,
    particles: &mut [Particle],
    volumes: &mut [f32],
    grid: &mut [Vec2],
    masses: &mut [f32],
) {
    let cells = side as f32;
    let (dt, mass) = (2e-4 * 128.0 / cells, 0.25 / (cells * cells));
    for i in 0..grid.len() {
        (grid[i], masses[i]) = (Vec2::ZERO, 0.0);
    }
    for p in 0..particles.len() {
        let Particle {
            velocity_gradient,
            at,
            velocity,
        } = particles[p];
        let affine =
            velocity_gradient - Mat2::IDENTITY * (dt * 1600.0 * (volumes[p] - 1.0) * cells * cells);
        for row in 0..3 {
            for column in 0..3 {
                let (node, offset, weight) = neighbour(side, at, UVec2::new(column, row));
                grid[node] += weight * mass * (velocity + affine * (offset / cells));
                masses[node] += weight * mass;
            }
        }
    }
    for i in 0..grid.len() {
        let free = grid[i] / masses[i].max(1e-30) - Vec2::new(0.0, 9.8 * dt);
        grid[i] = Vec2::new(
            stop_at_walls(free.x, i % side, side),
            stop_at_walls(free.y, i / side, side),
        );
    }
    for p in 0..particles.len() {
        let (at, mut velocity, mut gradient) = (particles[p].at, Vec2::ZERO, Mat2::ZERO);
        for row in 0..3 {
            for column in 0..3 {
                let (node, offset, weight) = neighbour(side, at, UVec2::new(column, row));
                let share = weight * grid[node];
                velocity += share;
                gradient += Mat2::from_cols(share * offset.x, share * offset.y) * (4.0 * cells);
            }
        }
        particles[p] = Particle {
            velocity_gradient: gradient,
            at: at + dt * velocity,
            velocity,
        };
        volumes[p] *= 1.0 + dt * (gradient.x_axis.x + gradient.y_axis.y);
    }
}

/// One of the 3 x 3 nodes around `at`: its index, its offset from `at` in cells, and its weight.
#[device]
fn neighbour(side: usize, at: Vec2, which: UVec2) -> (usize, Vec2, f32) {
    let in_cells = at * side as f32;
    let node = (in_cells - 0.5).as_uvec2() + which;
    let offset = node.as_vec2() - in_cells;
    let spline = |d: f32| {
        if d < 0.5 {
            0.75 - d * d
        } else {
            0.5 * (1.5 - d) * (1.5 - d)
        }
    };
    (
        node.y as usize * side + node.x as usize,
        offset,
        spline(offset.x.abs()) * spline(offset.y.abs()),
    )
}

#[device]
fn stop_at_walls(speed: f32, node: usize, side: usize) -> f32 {
    if (node < 3 && speed < 0.0) || (node + 3 > side && speed > 0.0) {
        0.0
    } else {
        speed
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "mpm88",
        kernel: None,
        peer: "",
        target: None,
        run: example,
    },
    Case {
        name: "mpm-large",
        kernel: Some(substep::KERNEL),
        peer: "",
        target: None,
        run: large,
    },
];

/// Enough for the pressure of the first to act in the next.
const CHECKED_SUBSTEPS: u32 = 2;

// The cost of a substep changes as the water moves, so both cases time a fixed number from the start.

fn example(bench: &Bench) -> Result<Times> {
    let start = stirred_block(8192);
    let (gpu, cpu) = (&bench.gpu, &Device::open(Backend::Cpu)?);
    let (mut water, mut reference) = (Water::new(gpu, &start)?, Water::new(cpu, &start)?);
    water.advance(gpu, CHECKED_SUBSTEPS)?;
    reference.advance(cpu, CHECKED_SUBSTEPS)?;
    compare(&water.particles, &reference.particles.to_vec()?)?;

    let (mut timed, wait) = (Water::new(gpu, &start)?, || Ok(gpu.sync()?));
    bench.clock().warm_up(|| Ok(water.advance(gpu, 1)?), wait)?;
    let vitric = clock::median(bench.size(100, 5), || Ok(timed.advance(gpu, 1)?), wait)?;
    Ok(Times {
        size: format!("{} on {SIDE} x {SIDE}", start.len()),
        vitric,
        peer: None,
    })
}

fn large(bench: &Bench) -> Result<Times> {
    let (count, side) = bench.size((1 << 20, 1024), (1 << 14, 256));
    let (mut reference, mut true_volumes) = (stirred_block(count), vec![1.0; count]);
    let (mut true_grid, mut true_masses) = (vec![Vec2::ZERO; side * side], vec![0.0; side * side]);

    let gpu = &bench.gpu;
    let (mut particles, mut volumes) = (gpu.upload(&reference)?, gpu.upload(&true_volumes)?);
    let (mut timed, mut timed_volumes) = (gpu.upload(&reference)?, gpu.upload(&true_volumes)?);
    let (mut grid, mut masses) = (gpu.zeros(side * side)?, gpu.zeros(side * side)?);
    for _ in 0..CHECKED_SUBSTEPS {
        substep(
            gpu,
            side,
            &mut particles,
            &mut volumes,
            &mut grid,
            &mut masses,
        )?;
        substep::cpu(
            side,
            &mut reference,
            &mut true_volumes,
            &mut true_grid,
            &mut true_masses,
        );
    }
    compare(&particles, &reference)?;

    let wait = || Ok(gpu.sync()?);
    bench.clock().warm_up(
        || {
            Ok(substep(
                gpu,
                side,
                &mut particles,
                &mut volumes,
                &mut grid,
                &mut masses,
            )?)
        },
        wait,
    )?;
    let advance = || {
        Ok(substep(
            gpu,
            side,
            &mut timed,
            &mut timed_volumes,
            &mut grid,
            &mut masses,
        )?)
    };
    let vitric = clock::median(bench.size(20, 2), advance, wait)?;
    Ok(Times {
        size: format!("{count} on {side} x {side}"),
        vitric,
        peer: None,
    })
}

/// In a block that moves as one, a wrong weight would not show.
fn stirred_block(count: usize) -> Vec<Particle> {
    let stir = |at: Vec2| 0.5 * Vec2::new((40.0 * at.x).sin(), (30.0 * (at.x + at.y)).cos());
    falling_block(count)
        .iter()
        .map(|particle| Particle::new(particle.at, stir(particle.at)))
        .collect()
}

fn compare(particles: &Buffer<Particle>, reference: &[Particle]) -> Result<()> {
    let motion = |particles: &[Particle]| {
        Vec::from_iter(
            particles
                .iter()
                .map(|particle| [particle.at, particle.velocity]),
        )
    };
    let (results, expected) = (motion(&particles.to_vec()?), motion(reference));
    let expected: &[f32] = cast_slice(&expected);
    check::close(cast_slice(&results), 1e-5, |i| f64::from(expected[i]))
}
