//! Writing to the device. Only small buffers are written directly; the others are copied into.
//!
//! NVIDIA answers `glBufferSubData` by keeping a copy of the buffer in host memory for as long as the buffer lives.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::LazyLock;

use crate::Error;
use crate::backend::gl::driver::{self, Gl, Staging, Usage};

/// Up to this size, a buffer's copy on the host does not matter, and data can travel among the commands.
const SMALL_BYTES: usize = 64 << 10;
/// A long write goes in pieces, so that the host copies one in while the device copies the last out.
const PIECE_BYTES: usize = 2 << 20;
/// With so many pieces under way, a write waits for the oldest.
const MOST_PIECES: usize = 8;

pub(super) struct Uploader {
    gl: Rc<Gl>,
    /// Takes small writes on their way to large buffers.
    relay: driver::Buffer,
    /// In the order of their last use.
    pieces: VecDeque<Staging>,
}

impl Uploader {
    pub(super) fn new(gl: &Rc<Gl>) -> Result<Self, Error> {
        let relay = driver::Buffer::new(gl, SMALL_BYTES, Usage::Shader, &mut |_| Ok(()))?;
        Ok(Self {
            gl: gl.clone(),
            relay,
            pieces: VecDeque::new(),
        })
    }

    /// Queues a write to `target`, from `offset` on.
    pub(super) fn write(
        &mut self,
        target: &driver::Buffer,
        offset: usize,
        bytes: &[u8],
    ) -> Result<(), Error> {
        if target.size() <= SMALL_BYTES {
            return target.write(offset, bytes);
        }
        if bytes.len() <= SMALL_BYTES {
            self.relay.write(0, bytes)?;
            return target.copy(offset, &self.relay, 0..bytes.len());
        }
        for (piece, offset) in bytes
            .chunks(PIECE_BYTES)
            .zip((offset..).step_by(PIECE_BYTES))
        {
            let reuses = self.pieces.len() == MOST_PIECES
                || self.pieces.front().is_some_and(Staging::is_ready);
            let oldest = if reuses {
                self.pieces.pop_front()
            } else {
                None
            };
            let mut staging =
                oldest.map_or_else(|| Staging::new(&self.gl, PIECE_BYTES, Usage::Upload), Ok)?;
            staging.send(piece, target, offset)?;
            self.pieces.push_back(staging);
        }
        Ok(())
    }

    /// Zeroes everything from `start` on. ES cannot clear a buffer, so a few zeros are sent and then doubled.
    pub(super) fn zero_from(&mut self, target: &driver::Buffer, start: usize) -> Result<(), Error> {
        // As a constant, they would take room in every program's file.
        static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; 16 << 10]);
        let len = target.size() - start;
        let mut done = len.min(ZEROS.len());
        self.write(target, start, &ZEROS[..done])?;
        while done < len {
            let step = done.min(len - done);
            target.copy(start + done, target, start..start + step)?;
            done += step;
        }
        Ok(())
    }
}
