//! Transfers through memory that stays mapped, in pieces, so that the host's copying overlaps the device's.

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use anyhow::{Context, Error, Result, ensure};
use glow::HasContext;

use super::{Buffer, Gl};

const PIECE_BYTES: usize = 2 << 20;

/// A buffer, and mapped host memory of its size. Between calls the device does not touch that memory.
pub struct Pipeline<'a> {
    gl: &'a Gl,
    buffer: &'a Buffer,
    staging: Buffer,
    mapped: NonNull<u8>,
}

impl Gl {
    pub fn pipeline<'a>(&'a self, buffer: &'a Buffer) -> Result<Pipeline<'a>> {
        let access = glow::MAP_READ_BIT
            | glow::MAP_WRITE_BIT
            | glow::MAP_PERSISTENT_BIT
            | glow::MAP_COHERENT_BIT;
        let staging = self.allocate(buffer.bytes, access | glow::CLIENT_STORAGE_BIT)?;
        // SAFETY: the context is current, and the range is the whole of the bound buffer.
        let mapped = unsafe {
            self.gl
                .map_buffer_range(glow::COPY_WRITE_BUFFER, 0, staging.bytes as i32, access)
        };
        Ok(Pipeline {
            gl: self,
            buffer,
            staging,
            mapped: NonNull::new(mapped).context("a buffer was not mapped")?,
        })
    }
}

impl Pipeline<'_> {
    /// Replaces the buffer's contents, and waits.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        for piece in self.pieces() {
            let source = &bytes[piece.clone()];
            // SAFETY: the piece lies in the mapping, and the device's copy from it has not been queued yet.
            unsafe {
                self.mapped
                    .add(piece.start)
                    .as_ptr()
                    .copy_from_nonoverlapping(source.as_ptr(), source.len())
            };
            self.gl.copy(&self.staging, self.buffer, piece);
            // SAFETY: the context is current.
            unsafe { self.gl.gl.flush() };
        }
        self.gl.finish()
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.buffer.bytes);
        self.read_pieces(|_, piece| bytes.extend_from_slice(piece))
            .map(|()| bytes)
    }

    /// Shows `take` each piece in order, with its offset.
    pub fn read_pieces(&self, mut take: impl FnMut(usize, &[u8])) -> Result<()> {
        let gl = &self.gl.gl;
        let mut queued = Vec::new();
        for piece in self.pieces() {
            self.gl.copy(self.buffer, &self.staging, piece.clone());
            // SAFETY: the context is current.
            queued.push((
                piece,
                unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }
                    .map_err(Error::msg)?,
            ));
        }
        for (piece, fence) in queued {
            // SAFETY: the context is current. The piece lies in the mapping, and is read after the copy into it.
            unsafe {
                let status = gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, i32::MAX);
                gl.delete_sync(fence);
                ensure!(
                    [glow::ALREADY_SIGNALED, glow::CONDITION_SATISFIED].contains(&status),
                    "a copy did not end"
                );
                take(
                    piece.start,
                    slice::from_raw_parts(self.mapped.add(piece.start).as_ptr(), piece.len()),
                );
            }
        }
        Ok(())
    }

    fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        let len = self.buffer.bytes;
        (0..len)
            .step_by(PIECE_BYTES)
            .map(move |start| start..len.min(start + PIECE_BYTES))
    }
}
