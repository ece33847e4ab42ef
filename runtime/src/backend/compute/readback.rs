//! Reading from the device, through a staging buffer. The panic record rides along, so that it costs no second wait.
//!
//! Each method here returns a recorded panic as its error, and clears the record.

use std::rc::Rc;

use bytemuck::{bytes_of_mut, cast_slice_mut};

use super::{Compute, RECORD_BYTES, WORD};
use crate::Error;
use crate::gl::{self, Gl, Usage};
use crate::tables::PANIC_WORDS;

/// The most that one round trip carries, and so the bound on the staging buffer's size.
const STAGING_BYTES: usize = 8 << 20;
/// The staging buffer's size at first: enough for results and single elements.
const SMALLEST_STAGING_BYTES: usize = 4 << 10;

type Record = [u32; PANIC_WORDS as usize];

impl Compute {
    /// Looks for a panic. It does not wait if no task could have had one.
    pub(crate) fn check_for_panic(&mut self) -> Result<(), Error> {
        if self.may_have_panicked { self.read_state(PANIC_WORDS, &mut []) } else { Ok(()) }
    }

    /// Reads the words of the state buffer from `word` on. They lie near the record, so one copy brings both.
    pub(crate) fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        let wanted = word as usize..word as usize + out.len();
        self.state_copy.resize(wanted.end.max(PANIC_WORDS as usize), 0);
        let bytes = self.state_copy.len() * WORD;
        let staging = reserve(&mut self.staging, &self.gl, bytes)?;
        staging.copy(0, &self.state, 0..bytes)?;
        staging.read([cast_slice_mut(&mut self.state_copy), &mut []])?;
        out.copy_from_slice(&self.state_copy[wanted]);
        self.examine(std::array::from_fn(|word| self.state_copy[word]))
    }

    /// Fills `out` with the bytes of `source` from `offset` on.
    pub(crate) fn read(&mut self, source: &gl::Buffer, mut offset: usize, out: &mut [u8]) -> Result<(), Error> {
        for chunk in out.chunks_mut(STAGING_BYTES - RECORD_BYTES) {
            let mut record = Record::default();
            let record_bytes = if self.may_have_panicked { RECORD_BYTES } else { 0 };
            let staging = reserve(&mut self.staging, &self.gl, RECORD_BYTES + chunk.len())?;
            staging.copy(0, &self.state, 0..record_bytes)?;
            staging.copy(record_bytes, source, offset..offset + chunk.len())?;
            offset += chunk.len();
            staging.read([&mut bytes_of_mut(&mut record)[..record_bytes], chunk])?;
            self.examine(record)?;
        }
        // In case there was nothing to read.
        self.check_for_panic()
    }

    /// Reads words of the state buffer, and leaves any panic where it is.
    pub(crate) fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        if out.is_empty() {
            return Ok(());
        }
        let (start, bytes) = (word as usize * WORD, size_of_val(out));
        let staging = reserve(&mut self.staging, &self.gl, bytes)?;
        staging.copy(0, &self.state, start..start + bytes)?;
        staging.read([cast_slice_mut(out), &mut []])
    }

    pub(crate) fn clear_state_word(&self, word: u32) -> Result<(), Error> {
        self.state.write(word as usize * WORD, &[0; WORD])
    }

    fn examine(&mut self, [site, kernel, words @ ..]: Record) -> Result<(), Error> {
        self.may_have_panicked = false;
        let Some(site) = (site as usize).checked_sub(1) else { return Ok(()) };
        self.clear_state_word(0)?;
        Err(match self.kernels.get(kernel as usize) {
            Some(Some(loaded)) if site < loaded.kernel.table.sites.len() => loaded.kernel.panic(site, &words),
            _ => Error::driver(format!("the panic record names site {site} of kernel {kernel}, which does not exist")),
        })
    }
}

/// Returns the staging buffer, grown if it has fewer than `bytes`.
fn reserve<'a>(staging: &'a mut Option<gl::Buffer>, gl: &Rc<Gl>, bytes: usize) -> Result<&'a gl::Buffer, Error> {
    let buffer = match staging.take() {
        Some(buffer) if buffer.size() >= bytes => buffer,
        _ => gl::Buffer::new(gl, bytes.max(SMALLEST_STAGING_BYTES).next_power_of_two(), Usage::Staging, |_| Ok(()))?,
    };
    Ok(staging.insert(buffer))
}
