//! Life on a plane that takes time and memory only where something lives.

use anyhow::{Result, ensure};
use vitric::glam::IVec2;
use vitric::grid::{Grid, List, PagedField};
use vitric::{Device, Error, kernel};

use super::rule::Rule;

/// One generation. A cell's tally is 2 for each live neighbour, and 1 more if it lives itself.
#[kernel]
fn step(rule: Rule, live: &mut List<IVec2>, tallies: &mut PagedField<u32, 2>) {
    tallies.clear();
    for at in live.as_slice() {
        let centre = tallies.grid().cell(at.to_array());
        for dy in -1..=1 {
            for dx in -1..=1 {
                tallies[centre + [dx, dy]] += if dx == 0 && dy == 0 { 1 } else { 2 };
            }
        }
    }
    live.clear();
    for c in tallies.cells() {
        let counts = if tallies[c] % 2 == 1 {
            rule.survival
        } else {
            rule.birth
        };
        if counts >> (tallies[c] / 2) & 1 == 1 {
            live.push(IVec2::from_array(c.index()));
        }
    }
}

/// The most generations that are queued at once, and so the most that running out of room can undo.
pub const BATCH: u64 = 64;

pub struct World {
    pub generation: u64,
    /// The host's copy of the live cells, in no fixed order.
    pub cells: Vec<IVec2>,
    rule: Rule,
    live: List<IVec2>,
    tallies: PagedField<u32, 2>,
}

impl World {
    /// Puts a pattern in the middle of a square plane that it fits in.
    pub fn new(gpu: &Device, side: u32, rule: Rule, mut cells: Vec<IVec2>) -> Result<Self, Error> {
        if let Some([low, high]) = bounds(&cells) {
            let shift = (side as i32 - 1 - (high - low)) / 2 - low;
            cells.iter_mut().for_each(|cell| *cell += shift);
        }
        let mut live = List::with_capacity(gpu, 2 * cells.len() + 256)?;
        cells.iter().for_each(|cell| live.push(*cell));
        let tallies =
            PagedField::with_capacity(gpu, Grid::new([side as usize; 2]), cells.len() / 32 + 32)?;
        Ok(Self {
            generation: 0,
            cells,
            rule,
            live,
            tallies,
        })
    }

    pub fn advance_to(&mut self, gpu: &Device, generation: u64) -> Result<()> {
        let side = self.tallies.grid().size()[0] as i32;
        while self.generation < generation {
            let Some([low, high]) = bounds(&self.cells) else {
                self.generation = generation;
                break;
            };
            // Nothing spreads by more than a cell a generation.
            let to_edge = low.min(side - 1 - high).min_element() as u64;
            ensure!(
                to_edge > 0,
                "the pattern reaches the edge of the {side} x {side} plane at generation {}",
                self.generation
            );

            let batch = BATCH.min(to_edge).min(generation - self.generation);
            let queued = (0..batch)
                .try_for_each(|_| step(gpu, self.rule, &mut self.live, &mut self.tallies));
            match queued.and_then(|()| self.live.to_vec()) {
                Ok(cells) => (self.cells, self.generation) = (cells, self.generation + batch),
                Err(Error::Full { .. }) => self.grow_and_rewind()?,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Makes room for twice what the pool and the list hold, and returns to the host's copy.
    fn grow_and_rewind(&mut self) -> Result<(), Error> {
        self.tallies.grow_to(2 * self.tallies.usage()?.blocks)?;
        self.live.grow_to(2 * self.live.to_vec()?.len())?;
        self.live.clear();
        self.cells.iter().for_each(|cell| self.live.push(*cell));
        Ok(())
    }
}

/// The least and the greatest coordinates, if there are any cells.
pub fn bounds(cells: &[IVec2]) -> Option<[IVec2; 2]> {
    let first = *cells.first()?;
    Some(cells.iter().fold([first; 2], |[low, high], cell| {
        [low.min(*cell), high.max(*cell)]
    }))
}
