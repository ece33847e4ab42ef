//! Reading buffers and the panic record from the device.

use std::ops::Range;

use bytemuck::{cast_slice, pod_read_unaligned};

use super::texels::holding;
use super::{Fragment, RECORD_BYTES, Texels, WORD};
use crate::Error;
use crate::backend::engine::examine;
use crate::backend::gl::driver::{Pixels, TEXEL};
use crate::tables::PANIC_WORDS;

/// A long read comes in pieces, so that the host needs no second copy of it all.
const PIECE_BYTES: usize = 4 << 20;

/// The panic record and then some bytes, on their way to the host.
pub(crate) struct Download {
    pixels: Pixels,
    cargo: Range<usize>,
}

impl Download {
    pub(crate) fn is_ready(&self) -> bool {
        self.pixels.is_ready()
    }
}

impl Texels {
    /// Waits, and fills `out` with the bytes from `offset` on.
    pub(super) fn read(&self, offset: usize, out: &mut [u8]) -> Result<(), Error> {
        let mut words = Vec::new();
        for (piece, start) in out
            .chunks_mut(PIECE_BYTES)
            .zip((offset..).step_by(PIECE_BYTES))
        {
            let texels = holding(&(start..start + piece.len()));
            words.resize(texels.len() * TEXEL / WORD, 0);
            self.texture().read(texels.start, &mut words)?;
            piece.copy_from_slice(&cast_slice(&words)[start % TEXEL..][..piece.len()]);
        }
        Ok(())
    }
}

impl Fragment {
    /// Starts to copy these bytes, as they are after the work queued so far.
    pub(super) fn start_download(
        &self,
        source: &Texels,
        bytes: Range<usize>,
    ) -> Result<Download, Error> {
        let pixels = Pixels::of(&[
            (&self.panic, 0..RECORD_BYTES / TEXEL),
            (&source.texture(), holding(&bytes)),
        ])?;
        let start = RECORD_BYTES
            + if bytes.is_empty() {
                0
            } else {
                bytes.start % TEXEL
            };
        Ok(Download {
            pixels,
            cargo: start..start + bytes.len(),
        })
    }

    /// Waits for a download, and fills `out` with its cargo, unless a panic came before it.
    pub(super) fn finish_download(&self, download: Download, out: &mut [u8]) -> Result<(), Error> {
        let Download { pixels, cargo } = download;
        pixels.read(|bytes| {
            self.examine(pod_read_unaligned(&bytes[..RECORD_BYTES]))
                .map(|()| out.copy_from_slice(&bytes[cargo]))
        })?
    }

    pub(super) fn examine(&self, record: [u32; PANIC_WORDS as usize]) -> Result<(), Error> {
        examine(record, |id| *self.kernels.get(id)?)
    }
}
