//! One rank's strip of the basin: its own rows, between halos that are copies of its neighbours' nearest rows.

use std::ops::Range;

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use mpi::{Count, Rank};
use vitric::bytemuck::{cast_slice, cast_slice_mut};
use vitric::glam::Vec3;
use vitric::grid::{Grid, Transfers};
use vitric::{Device, Error, device, kernel};

use crate::water::{Water, basin, finish_step, hump, start_step, time_step};

/// Each half of a step reads two rows further, so a step spoils this many at either end of the strip.
#[device]
pub const HALO: usize = 4;

/// Starts a step, and returns the pace of the fastest wave in the strip's own rows.
#[kernel]
fn start(water: &mut Water, rows: usize) -> f32 {
    start_step(water, |f| {
        (HALO..HALO + rows).contains(&(f.index()[1] as usize))
    })
}

#[kernel]
fn finish(water: &mut Water, dt: f32) {
    finish_step(water, dt);
}

pub struct Strip<'a> {
    gpu: &'a Device,
    world: &'a SimpleCommunicator,
    water: Water,
    side: usize,
    rows: usize,
}

impl<'a> Strip<'a> {
    /// Every rank needs at least `HALO` rows of the `side`.
    pub fn new(gpu: &'a Device, world: &'a SimpleCommunicator, side: usize) -> Result<Self, Error> {
        let (whole, own) = (basin(side), rows_of(world.rank(), world.size(), side));
        let grid = Grid::new([side, own.len() + 2 * HALO]).with_cell_size(whole.cell_size());
        let mut water = Water::new(gpu, grid, |_| Vec3::ZERO)?;
        let cells = whole.cells_in([0, own.start], [side, own.end]);
        water.q.write(
            HALO * side,
            &Vec::from_iter(cells.map(|c| hump(whole.position(c)))),
        )?;
        Ok(Self {
            gpu,
            world,
            water,
            side,
            rows: own.len(),
        })
    }

    /// Lets the water flow for `duration`, in step with the other ranks, and returns the number of steps.
    pub fn flow(&mut self, duration: f32) -> Result<u32, Error> {
        let (mut left, mut steps, before) = (duration, 0, self.water.q.transfers());
        while left > 0.0 {
            self.exchange_halos()?;
            let (own_pace, mut pace) = (start(self.gpu, &mut self.water, self.rows)?, 0.0f32);
            self.world
                .all_reduce_into(&own_pace, &mut pace, SystemOperation::max());
            let dt = time_step(left, pace);
            finish(self.gpu, &mut self.water, dt)?;
            left -= dt;
            steps += 1;
        }
        self.assert_only_halos_moved(before, steps);
        Ok(steps)
    }

    /// Passes the top rows up and the bottom rows down, around the ring of ranks.
    fn exchange_halos(&mut self) -> Result<(), Error> {
        let (rank, ranks) = (self.world.rank(), self.world.size());
        let [above, below] =
            [rank + 1, rank - 1].map(|rank| self.world.process_at_rank(rank.rem_euclid(ranks)));
        let (mut sent, mut received) = (
            vec![Vec3::ZERO; HALO * self.side],
            vec![Vec3::ZERO; HALO * self.side],
        );
        for (own_row, to, halo_row, from) in [
            (self.rows, above, 0, below),
            (HALO, below, HALO + self.rows, above),
        ] {
            self.water.q.read(own_row * self.side, &mut sent)?;
            send_receive_into(
                cast_slice::<_, f32>(&sent),
                &to,
                cast_slice_mut::<_, f32>(&mut received),
                &from,
            );
            self.water.q.write(halo_row * self.side, &received)?;
        }
        Ok(())
    }

    fn assert_only_halos_moved(&self, before: Transfers, steps: u32) {
        let halos = u64::from(steps) * (2 * HALO * self.side * size_of::<Vec3>()) as u64;
        // `Cpu` has one copy of a field, and so moves nothing.
        let expected = if self.gpu.backend() == vitric::Backend::Cpu {
            0
        } else {
            halos
        };
        let now = self.water.q.transfers();
        assert_eq!(
            [
                now.uploaded - before.uploaded,
                now.downloaded - before.downloaded
            ],
            [expected; 2]
        );
    }

    /// The whole basin's `q` on rank 0, and nothing on the others.
    pub fn gather(&self) -> Result<Option<Vec<Vec3>>, Error> {
        let mut own = vec![Vec3::ZERO; self.rows * self.side];
        self.water.q.read(HALO * self.side, &mut own)?;
        let (own, root, ranks) = (
            cast_slice::<_, f32>(&own),
            self.world.process_at_rank(0),
            self.world.size(),
        );
        if self.world.rank() != 0 {
            root.gather_varcount_into(own);
            return Ok(None);
        }
        let floats = |rows: usize| (3 * rows * self.side) as Count;
        let strips = (0..ranks).map(|rank| rows_of(rank, ranks, self.side));
        let (counts, starts): (Vec<_>, Vec<_>) = strips
            .map(|rows| (floats(rows.len()), floats(rows.start)))
            .unzip();
        let mut whole = vec![Vec3::ZERO; self.side * self.side];
        root.gather_varcount_into_root(
            own,
            &mut PartitionMut::new(cast_slice_mut::<_, f32>(&mut whole), counts, starts),
        );
        Ok(Some(whole))
    }
}

fn rows_of(rank: Rank, ranks: Rank, side: usize) -> Range<usize> {
    let first_row = |rank: Rank| side * rank as usize / ranks as usize;
    first_row(rank)..first_row(rank + 1)
}
