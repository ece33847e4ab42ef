//! The water of `mpm88` on a paged grid. Its nodes lie as far apart, so a larger grid is a larger box.

use vitric::grid::{Grid, PagedField};
use vitric::{Buffer, Device, Error, kernel};

use super::mpm::{Node, Particle, gather_with, scatter_with, velocity_in_box};
use super::water::{DT, GRAVITY, expansion, stress};

/// The four loops of `mpm88`. The first and the third now visit only the nodes that particles have touched.
#[kernel]
fn substep(particles: &mut [Particle], volumes: &mut [f32], grid: &mut PagedField<Node, 2>) {
    grid.clear();
    for i in 0..particles.len() {
        scatter_with(
            particles[i],
            stress(volumes[i]),
            DT,
            |node, momentum, mass| {
                let node = &mut grid[node];
                node.momentum += momentum;
                node.mass += mass;
            },
        );
    }
    let [side, _] = grid.grid().size();
    for c in grid.cells() {
        grid[c].velocity =
            velocity_in_box(side, grid[c], c.index().map(|at| at as usize), GRAVITY * DT);
    }
    for i in 0..particles.len() {
        let moved = gather_with(particles[i].at, DT, |node| grid[node].velocity);
        volumes[i] *= expansion(moved);
        particles[i] = moved;
    }
}

/// The state of a simulation, kept on a device.
pub struct PagedWater {
    pub particles: Buffer<Particle>,
    volumes: Buffer<f32>,
    pub grid: PagedField<Node, 2>,
}

impl PagedWater {
    /// The grid has `side` nodes along a side, and its pool starts with so many `blocks`.
    pub fn new(
        gpu: &Device,
        side: usize,
        blocks: usize,
        particles: &[Particle],
    ) -> Result<Self, Error> {
        Ok(Self {
            particles: gpu.upload(particles)?,
            volumes: gpu.upload(&vec![1.0; particles.len()])?,
            grid: PagedField::with_capacity(gpu, Grid::new([side; 2]), blocks)?,
        })
    }

    /// Runs substeps and waits for them. If the pool runs out, it grows, and they are run again.
    pub fn advance(&mut self, gpu: &Device, substeps: u32) -> Result<(), Error> {
        let Self {
            particles,
            volumes,
            grid,
        } = self;
        let before = (particles.to_vec()?, volumes.to_vec()?);
        loop {
            match (0..substeps)
                .try_for_each(|_| substep(gpu, particles, volumes, grid))
                .and_then(|()| gpu.sync())
            {
                Err(Error::Full { needed, .. }) => grid.grow_to(2 * needed)?,
                outcome => return outcome,
            }
            particles.write(0, &before.0)?;
            volumes.write(0, &before.1)?;
        }
    }
}
