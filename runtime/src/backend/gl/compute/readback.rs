//! Reading from the device, through staging buffers. The panic record rides along, so that it costs no second wait.
//!
//! The methods named `read` and `check` return a recorded panic as their error, and clear the record.

use std::ops::Range;

use bytemuck::{cast_slice_mut, pod_read_unaligned};

use super::{Compute, Parts, RECORD_BYTES, WORD};
use crate::Error;
use crate::backend::gl::driver::{self, Staging, Usage};

/// A long read comes in pieces, so that the host copies one out while the device copies the next in.
const PIECE_BYTES: usize = (2 << 20) - RECORD_BYTES;
/// Enough for results and single elements.
const SMALLEST_STAGING_BYTES: usize = 4 << 10;
/// The most staging memory, and the most buffers of it, that a device keeps between reads.
const SPARE_BYTES: usize = 16 << 20;
const SPARE_BUFFERS: usize = 64;

/// The panic record, unless it is known to be clear, and then a [`Cargo`], on their way to the host.
pub(crate) struct Download {
    staging: Staging,
    /// Where the cargo starts.
    offset: usize,
    len: usize,
}

impl Download {
    pub(crate) fn is_ready(&self) -> bool {
        self.staging.is_ready()
    }
}

/// What a [`Download`] brings besides the panic record.
pub(crate) enum Cargo<'a> {
    StateWords(Range<usize>),
    Bytes(&'a driver::Buffer, Range<usize>),
}

/// The bytes of a buffer that travel ahead of a [`Cargo`], and so have arrived when it has.
#[derive(Default)]
pub(crate) struct Vanguard(Vec<(Staging, usize)>);

impl Vanguard {
    /// Fills `out` with these bytes, and then those of the cargo.
    pub(crate) fn join(self, cargo: &[u8], mut out: &mut [u8]) -> Result<(), Error> {
        for (mut staging, len) in self.0 {
            let piece = out
                .split_off_mut(..len)
                .expect("the pieces add up to the whole");
            staging.read(len, |bytes| piece.copy_from_slice(bytes))?;
        }
        out.copy_from_slice(cargo);
        Ok(())
    }
}

impl Compute {
    /// Starts to copy what one download cannot bring of these bytes, and returns the rest as its cargo.
    pub(crate) fn send_ahead<'a>(
        &mut self,
        source: &'a Parts,
        bytes: Range<usize>,
    ) -> Result<(Vanguard, Cargo<'a>), Error> {
        let mut ahead = Vec::new();
        for (part, range, at) in source.pieces(bytes.clone()) {
            // A whole part may leave no room for the panic record in a GL buffer.
            if at + range.len() == bytes.len() && range.len() <= SPARE_BYTES {
                return Ok((Vanguard(ahead), Cargo::Bytes(part, range)));
            }
            let mut staging = Staging::new(&self.gl, range.len(), Usage::Download)?;
            let len = range.len();
            staging.fill([(part, range)].into_iter())?;
            ahead.push((staging, len));
        }
        Ok((Vanguard(ahead), Cargo::StateWords(0..0)))
    }

    /// Looks for a panic. It does not wait if no task could have had one.
    pub(crate) fn check_for_panic(&mut self) -> Result<(), Error> {
        if self.may_have_panicked {
            self.read_state(0, &mut [])
        } else {
            Ok(())
        }
    }

    /// Reads the words of the state buffer from `word` on.
    pub(crate) fn read_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        let download =
            self.download(Cargo::StateWords(word as usize..word as usize + out.len()))?;
        self.read_download(download, cast_slice_mut(out))
    }

    /// Fills `out` with the bytes of `source` from `offset` on.
    pub(crate) fn read(
        &mut self,
        source: &Parts,
        offset: usize,
        mut out: &mut [u8],
    ) -> Result<(), Error> {
        let pieces = source.pieces(offset..offset + out.len()).flat_map(
            |(part, Range { start, end }, _)| {
                (start..end)
                    .step_by(PIECE_BYTES)
                    .map(move |start| (part, start..end.min(start + PIECE_BYTES)))
            },
        );
        let mut previous = None;
        for (part, range) in pieces {
            let piece = out
                .split_off_mut(..range.len())
                .expect("the pieces add up to the whole");
            let download = self.download(Cargo::Bytes(part, range))?;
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
        let outcome = self.collect(download, |cargo| out.copy_from_slice(cargo))?;
        self.may_have_panicked = false;
        outcome.or_else(|panic| self.clear_panic().and(Err(panic)))
    }

    /// Reads words of the state buffer, and leaves any panic where it is.
    pub(crate) fn peek_state(&mut self, word: u32, out: &mut [u32]) -> Result<(), Error> {
        if out.is_empty() {
            return Ok(());
        }
        let start = word as usize * WORD;
        let len = size_of_val(out);
        let mut staging = self.staging(len)?;
        staging.fill([(&self.state, start..start + len)].into_iter())?;
        staging.read(len, |bytes| cast_slice_mut(out).copy_from_slice(bytes))?;
        self.keep(staging);
        Ok(())
    }

    pub(crate) fn may_have_panicked(&self) -> bool {
        self.may_have_panicked
    }

    /// The word after the record counts a task's groups as they end. Past llvmpipe's limit on loops, some may not have.
    pub(crate) fn clear_panic(&self) -> Result<(), Error> {
        let zeros = [0; RECORD_BYTES + WORD];
        self.state
            .write(0, &zeros[..zeros.len().min(self.state.size())])
    }

    pub(crate) fn clear_state_word(&self, word: u32) -> Result<(), Error> {
        self.state.write(word as usize * WORD, &[0; WORD])
    }

    /// Starts to copy `cargo`, as it is after the work queued so far.
    pub(crate) fn download(&mut self, cargo: Cargo<'_>) -> Result<Download, Error> {
        let (state_bytes, len, source) = match cargo {
            // Such words lie near the record, so one copy brings both.
            Cargo::StateWords(words) => (
                (words.end * WORD).max(RECORD_BYTES),
                words.len() * WORD,
                None,
            ),
            Cargo::Bytes(source, range) => (
                if self.may_have_panicked {
                    RECORD_BYTES
                } else {
                    0
                },
                range.len(),
                Some((source, range)),
            ),
        };
        let total = state_bytes + source.as_ref().map_or(0, |_| len);
        let mut staging = self.staging(total)?;
        staging.fill([(&self.state, 0..state_bytes)].into_iter().chain(source))?;
        Ok(Download {
            staging,
            offset: total - len,
            len,
        })
    }

    /// Waits for a download, and shows `take` its cargo. The inner error is a panic that came before it.
    pub(crate) fn collect<R>(
        &mut self,
        Download {
            mut staging,
            offset,
            len,
        }: Download,
        take: impl FnOnce(&[u8]) -> R,
    ) -> Result<Result<R, Error>, Error> {
        // GL cannot map an empty range.
        let outcome = staging.read((offset + len).max(1), |bytes| {
            let (state, cargo) = bytes.split_at(offset);
            state
                .first_chunk()
                .map_or(Ok(()), |record| self.examine(record))
                .map(|()| take(&cargo[..len]))
        })?;
        self.keep(staging);
        Ok(outcome)
    }

    fn examine(&self, record: &[u8; RECORD_BYTES]) -> Result<(), Error> {
        crate::backend::examine(pod_read_unaligned(record), |id| {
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
