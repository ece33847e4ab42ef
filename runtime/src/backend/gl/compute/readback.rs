//! Reading from the device, through staging buffers. The panic record rides along, so that it costs no second wait.
//!
//! The methods named `read` and `check` return a recorded panic as their error, and clear the record.

use std::ops::Range;

use bytemuck::{cast_slice_mut, pod_read_unaligned};

use super::{Compute, RECORD_BYTES, WORD};
use crate::Error;
use crate::backend::engine::{BufferId, Cargo, Engine, examine};
use crate::backend::gl::driver::{Staging, Usage};

/// A long read comes in pieces, so that the host copies one out while the device copies the next in.
const PIECE_BYTES: usize = (2 << 20) - RECORD_BYTES;
/// Enough for results and single elements.
const SMALLEST_STAGING_BYTES: usize = 4 << 10;
/// The most staging memory, and the most buffers of it, that a device keeps between reads.
const SPARE_BYTES: usize = 16 << 20;
const SPARE_BUFFERS: usize = 64;

/// The panic record, unless it is known to be clear, and then a [`Piece`], on their way to the host.
struct Download {
    staging: Staging,
    /// Where the piece starts.
    offset: usize,
    len: usize,
}

/// What one [`Download`] can bring besides the panic record.
enum Piece {
    StateWords(Range<usize>),
    /// Bytes of one of a buffer's parts.
    Bytes(BufferId, usize, Range<usize>),
}

/// A [`Cargo`] of any size on its way to the host.
pub(super) struct Convoy {
    /// Its first pieces with their lengths. They have arrived when the last has.
    ahead: Vec<(Staging, usize)>,
    last: Download,
}

impl Convoy {
    pub(super) fn is_ready(&self) -> bool {
        self.last.staging.is_ready()
    }
}

impl Compute {
    /// Starts to copy `cargo`, as it is after the work queued so far.
    pub(super) fn send(&mut self, cargo: Cargo) -> Result<Convoy, Error> {
        let mut ahead = Vec::new();
        let last = match cargo {
            Cargo::StateWords(words) => Piece::StateWords(words),
            Cargo::Bytes(buffer, mut bytes) => loop {
                let parts = self.parts(buffer);
                let (part, range) = parts.first_piece(&bytes);
                let len = range.len();
                // A whole part may leave no room for the panic record in a GL buffer.
                if len == bytes.len() && len <= SPARE_BYTES {
                    break Piece::Bytes(buffer, part, range);
                }
                let mut staging = Staging::new(&self.gl, len, Usage::Download)?;
                staging.fill([(&parts.all()[part], range)].into_iter())?;
                ahead.push((staging, len));
                bytes.start += len;
            },
        };
        let last = self.start_download(last)?;
        Ok(Convoy { ahead, last })
    }

    /// Waits for a convoy, and fills `out` with its cargo, unless a panic came before it.
    pub(super) fn receive(&mut self, convoy: Convoy, out: &mut [u8]) -> Result<(), Error> {
        let (mut first, last) = out.split_at_mut(out.len() - convoy.last.len);
        self.finish_download(convoy.last, last)??;
        for (mut staging, len) in convoy.ahead {
            let piece = first
                .split_off_mut(..len)
                .expect("the pieces add up to the whole");
            staging.read(len, |bytes| piece.copy_from_slice(bytes))?;
        }
        Ok(())
    }

    /// Reads the words of the state buffer from `word` on.
    pub(super) fn read_words(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        let download =
            self.start_download(Piece::StateWords(word as usize..word as usize + out.len()))?;
        self.read_download(download, cast_slice_mut(out))
    }

    /// Fills `out` with the bytes of `buffer` from `offset` on.
    pub(super) fn read_parts(
        &mut self,
        buffer: BufferId,
        mut offset: usize,
        mut out: &mut [u8],
    ) -> Result<(), Error> {
        let mut previous = None;
        while !out.is_empty() {
            let wanted = offset..offset + out.len().min(PIECE_BYTES);
            let (part, range) = self.parts(buffer).first_piece(&wanted);
            offset += range.len();
            let piece = out
                .split_off_mut(..range.len())
                .expect("the pieces add up to the whole");
            let download = self.start_download(Piece::Bytes(buffer, part, range))?;
            if let Some((download, piece)) = previous.replace((download, piece)) {
                self.read_download(download, piece)?;
            }
        }
        match previous {
            Some((download, piece)) => self.read_download(download, piece),
            None => self.check_for_panic(),
        }
    }

    /// For a download after which nothing has been dispatched.
    fn read_download(&mut self, download: Download, out: &mut [u8]) -> Result<(), Error> {
        let outcome = self.finish_download(download, out)?;
        self.may_have_panicked = false;
        outcome.or_else(|panic| self.clear_panic().and(Err(panic)))
    }

    /// Reads runs of the state buffer's words, each given by its first and its length. It leaves any panic where it is.
    pub(super) fn peek(&mut self, runs: &[(u32, usize)], out: &mut [u32]) -> Result<(), Error> {
        if out.is_empty() {
            return Ok(());
        }
        let len = size_of_val(out);
        let mut staging = self.staging(len)?;
        let bytes =
            |&(first, len): &(u32, usize)| first as usize * WORD..(first as usize + len) * WORD;
        staging.fill(runs.iter().map(|run| (&self.state, bytes(run))))?;
        staging.read(len, |bytes| cast_slice_mut(out).copy_from_slice(bytes))?;
        self.keep(staging);
        Ok(())
    }

    fn start_download(&mut self, piece: Piece) -> Result<Download, Error> {
        let (state_bytes, len, source) = match piece {
            // Such words lie near the record, so one copy brings both.
            Piece::StateWords(words) => (
                (words.end * WORD).max(RECORD_BYTES),
                words.len() * WORD,
                None,
            ),
            Piece::Bytes(buffer, part, range) => (
                if self.may_have_panicked {
                    RECORD_BYTES
                } else {
                    0
                },
                range.len(),
                Some((buffer, part, range)),
            ),
        };
        let total = state_bytes + source.as_ref().map_or(0, |_| len);
        let mut staging = self.staging(total)?;
        let source = source.map(|(buffer, part, range)| (&self.parts(buffer).all()[part], range));
        staging.fill([(&self.state, 0..state_bytes)].into_iter().chain(source))?;
        Ok(Download {
            staging,
            offset: total - len,
            len,
        })
    }

    /// Waits for a download, and fills `out` with its piece. The inner error is a panic that came before it.
    fn finish_download(
        &mut self,
        Download {
            mut staging,
            offset,
            len,
        }: Download,
        out: &mut [u8],
    ) -> Result<Result<(), Error>, Error> {
        // GL cannot map an empty range.
        let outcome = staging.read((offset + len).max(1), |bytes| {
            let (state, piece) = bytes.split_at(offset);
            state
                .first_chunk()
                .map_or(Ok(()), |record| self.examine(record))
                .map(|()| out.copy_from_slice(&piece[..len]))
        })?;
        self.keep(staging);
        Ok(outcome)
    }

    fn examine(&self, record: &[u8; RECORD_BYTES]) -> Result<(), Error> {
        examine(pod_read_unaligned(record), |id| {
            Some(self.kernels.get(id)?.as_ref()?.kernel)
        })
    }

    /// A staging buffer of at least `bytes`. Those that may be kept come in few sizes, so that they fit again.
    fn staging(&mut self, bytes: usize) -> Result<Staging, Error> {
        let size = if bytes > SPARE_BYTES {
            bytes
        } else {
            bytes.max(SMALLEST_STAGING_BYTES).next_power_of_two()
        };
        match self
            .spare_staging
            .iter()
            .rposition(|spare| spare.size() == size)
        {
            Some(index) => Ok(self.spare_staging.remove(index)),
            None => Staging::new(&self.gl, size, Usage::Download),
        }
    }

    /// Keeps a staging buffer for another read, at the cost of those that have been unused for longest.
    fn keep(&mut self, staging: Staging) {
        let spare = &mut self.spare_staging;
        spare.extend(Some(staging).filter(|staging| staging.size() <= SPARE_BYTES));
        while spare.len() > SPARE_BUFFERS
            || spare.iter().map(Staging::size).sum::<usize>() > SPARE_BYTES
        {
            spare.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{SPARE_BUFFERS, SPARE_BYTES, Staging};
    use crate::launch::tests::{each_gl_backend, with_compute};

    #[test]
    fn little_staging_memory_is_kept() {
        each_gl_backend(|gpu| {
            let spare = || {
                with_compute(gpu, |compute| {
                    Vec::from_iter(compute.spare_staging.iter().map(Staging::size))
                })
            };
            let buffer = gpu.zeros::<u8>(SPARE_BYTES + 1)?;
            buffer.to_vec()?;
            buffer.start_to_vec()?.wait()?;
            assert!(
                spare().iter().sum::<usize>() < SPARE_BYTES / 3,
                "{:?}",
                spare()
            );

            for (len, count, kept) in [(4 << 20, 5, 4), (1, 100, SPARE_BUFFERS)] {
                let reads = Vec::from_iter((0..count).map(|_| buffer.slice(..len)?.start_to_vec()));
                reads
                    .into_iter()
                    .try_for_each(|read| read?.wait().map(drop))?;
                assert_eq!(spare().len(), kept);
            }
            Ok(())
        });
    }
}
