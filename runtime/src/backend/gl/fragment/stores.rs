//! Applies the sections of a store buffer that need no arithmetic: stores of words, the panic, and printed lines.

use super::shaders::Shader;
use super::task::StoreBuffer;
use super::{Fragment, Texels};
use crate::Error;
use crate::backend::gl::driver::{Format, Pass, Texture};
use crate::tables::KernelTable;
use crate::tables::drawing::Section;

/// The units that one vertex looks through for a section that is not empty.
const SEARCHED: u32 = 32;

impl Fragment {
    /// A point writes a whole texel, so each of its four words takes a draw with a colour mask.
    pub(super) fn store_words(
        &mut self,
        store_buffer: StoreBuffer,
        section: &Section,
        target: &Texels,
    ) -> Result<(), Error> {
        let records = self.store_buffers[0].clone();
        let target = target.texture();
        let pass = Pass::points(&target, store_buffer.units * section.records)
            .reading(&records, store_buffer.section(section));
        self.draw(Shader::Words, pass.by_channel())
    }

    pub(super) fn record_panic(
        &mut self,
        store_buffer: StoreBuffer,
        section: &Section,
    ) -> Result<(), Error> {
        self.may_have_panicked = true;
        self.pipeline(Shader::First)?.draw(
            &self.gl,
            &self.first(store_buffer.section(section), &self.panic, false),
        )
    }

    /// Waits, and finds the first unit that has something in this section.
    pub(super) fn first_unit(
        &mut self,
        StoreBuffer { pages, units }: StoreBuffer,
        section: &Section,
    ) -> Result<Option<u32>, Error> {
        let found = self.spare(1, Format::Words)?;
        let mut record = [0; 4];
        found.clear()?;
        self.pipeline(Shader::First)?.draw(
            &self.gl,
            &self.first([pages, section.first, 1, units], &found, true),
        )?;
        found.read(0, &mut record)?;
        self.spares.keep(found);
        Ok(record[0].checked_sub(1))
    }

    /// The pass that copies the section of the first unit that has anything in it. If it `gives_number`, it writes
    /// that unit's number plus one instead.
    fn first<'a>(
        &'a self,
        section @ [_, _, records, units]: [u32; 4],
        output: &'a Texture,
        gives_number: bool,
    ) -> Pass<'a> {
        let runs = units.div_ceil(SEARCHED);
        Pass::points(output, runs * records)
            .reading(&self.store_buffers[0], section)
            .with(&[[SEARCHED, runs, gives_number.into(), 0]])
    }

    /// Waits, and prints the lines in the order of the iterations.
    pub(super) fn print(
        &mut self,
        kernel: &KernelTable,
        store_buffer: StoreBuffer,
        section: &Section,
    ) -> Result<(), Error> {
        let len = (store_buffer.units * section.records) as usize;
        let source = self.store_buffers[0].clone();
        let copy = self.spare(len, Format::Words)?;
        let mut records = vec![[0; 4]; len];
        let pass = Pass::texels(&copy, 0..len).reading(&source, store_buffer.section(section));
        self.draw(Shader::CopySection, pass.with(&[[0, len as u32, 0, 0]]))?;
        copy.read(0, records.as_flattened_mut())?;
        self.spares.keep(copy);

        let mut words = Vec::new();
        for record in records.iter().filter(|record| record[0] != 0) {
            words.extend_from_slice(&record[1..]);
        }
        let mut at = 0;
        while let Some(&site) = words.get(at)
            && let Some(line) = kernel
                .sites
                .get(site as usize)
                .and_then(|site| words.get(at + 1..at + 1 + site.words))
        {
            self.gl.print(&kernel.sites[site as usize], line);
            at += (1 + line.len()).next_multiple_of(3);
        }
        Ok(())
    }
}
