//! Applies the lanes of a journal that need no arithmetic: stores of words, the panic, and printed lines.

use super::shaders::Shader;
use super::task::Journal;
use super::{Fragment, Texels};
use crate::drawing::Lane;
use crate::gl::{Format, Pass, Texture};
use crate::{Error, Kernel};

/// The units that one vertex looks through for a lane that is not empty.
const SEARCHED: u32 = 32;

impl Fragment {
    /// A point writes a whole texel, so each of its four words takes a draw with a colour mask.
    pub(super) fn store_words(
        &mut self,
        journal: Journal,
        lane: &Lane,
        target: &Texels,
    ) -> Result<(), Error> {
        let (records, target) = (self.journals[0].clone(), target.texture());
        (0..4).try_for_each(|channel| {
            let pass = Pass::points(&target, journal.units * lane.records)
                .reading(&records, journal.lane(lane));
            self.draw(
                Shader::Words,
                pass.only(channel).with(&[[channel, 0, 0, 0]]),
            )
        })
    }

    pub(super) fn record_panic(&mut self, journal: Journal, lane: &Lane) -> Result<(), Error> {
        self.may_have_panicked = true;
        self.pipeline(Shader::First)?
            .draw(&self.gl, &self.first(journal.lane(lane), &self.panic))
    }

    /// Waits, and says whether any unit has something in this lane.
    pub(super) fn has_any(
        &mut self,
        Journal { pages, units }: Journal,
        lane: &Lane,
    ) -> Result<bool, Error> {
        let (found, mut record) = (self.spare(1, Format::Words)?, [0; 4]);
        found.clear()?;
        self.pipeline(Shader::First)?
            .draw(&self.gl, &self.first([pages, lane.first, 1, units], &found))?;
        found.read(0, &mut record)?;
        self.spares.keep(found);
        Ok(record[0] != 0)
    }

    /// The pass that copies the lane of the first unit that has anything in it.
    fn first<'a>(
        &'a self,
        lane @ [_, _, records, units]: [u32; 4],
        output: &'a Texture,
    ) -> Pass<'a> {
        let runs = units.div_ceil(SEARCHED);
        Pass::points(output, runs * records)
            .reading(&self.journals[0], lane)
            .with(&[[SEARCHED, runs, 0, 0]])
    }

    /// Waits, and prints the lines in the order of the iterations.
    pub(super) fn print(
        &mut self,
        kernel: &Kernel,
        journal: Journal,
        lane: &Lane,
    ) -> Result<(), Error> {
        let (len, source) = (
            (journal.units * lane.records) as usize,
            self.journals[0].clone(),
        );
        let (copy, mut records) = (self.spare(len, Format::Words)?, vec![[0; 4]; len]);
        let pass = Pass::texels(&copy, 0..len).reading(&source, journal.lane(lane));
        self.draw(Shader::CopyLane, pass.with(&[[0, len as u32, 0, 0]]))?;
        copy.read(0, records.as_flattened_mut())?;
        self.spares.keep(copy);

        let words = Vec::from_iter(
            records
                .iter()
                .filter(|it| it[0] != 0)
                .flat_map(|it| &it[1..])
                .copied(),
        );
        let mut at = 0;
        while let Some(&site) = words.get(at)
            && let Some(line) = kernel
                .table
                .sites
                .get(site as usize)
                .and_then(|it| words.get(at + 1..at + 1 + it.words))
        {
            kernel.print(&self.gl, site as usize, line);
            at += (1 + line.len()).next_multiple_of(3);
        }
        Ok(())
    }
}
