//! Buffers of any size: one that is larger than a storage block is split into parts, each a GL buffer.

use std::ops::Range;
use std::rc::Rc;

use super::{Compute, WORD};
use crate::Error;
use crate::backend::engine::BufferId;
use crate::backend::gl::driver::{self, Capabilities, Gl, Usage};

/// Parts end at multiples of this many bytes, so that a warp's accesses are aligned alike in all of them.
const GRAIN: usize = 256;
/// For elements too large for that. No access of a shader is wider.
const FINE_GRAIN: usize = 16;
/// A shader's addresses count words, in 32 bits.
const ADDRESSABLE_BYTES: u64 = u32::MAX as u64 * WORD as u64;

/// The storage blocks of a task.
#[derive(Clone, Copy)]
pub(crate) struct Blocks {
    pub(crate) count: usize,
    /// The most in each.
    pub(crate) bytes: usize,
}

impl Blocks {
    pub(crate) fn new(capabilities: &Capabilities, most_bytes: usize) -> Self {
        let bytes = (capabilities.block_bytes.min(most_bytes) / GRAIN).max(1) * GRAIN;
        Self {
            count: capabilities.storage_blocks as usize,
            bytes,
        }
    }

    /// The most bytes in a buffer: what a task can bind beside the state buffer.
    pub(crate) fn buffer_bytes(self) -> usize {
        self.room(self.bytes)
    }

    /// The most bytes in a buffer of elements of this size.
    pub(crate) fn buffer_bytes_for(self, stride: usize) -> usize {
        self.room(self.part_bytes(stride)).max(self.bytes)
    }

    fn room(self, part_bytes: usize) -> usize {
        ((self.count - 1) as u64 * part_bytes as u64)
            .min(ADDRESSABLE_BYTES)
            .min(isize::MAX as u64) as usize
    }

    /// The size of all parts but the last, or 0 if such elements cannot be split. A part holds whole elements, so a
    /// shader can count them from the start of any part.
    fn part_bytes(self, stride: usize) -> usize {
        let steps = [GRAIN, FINE_GRAIN]
            .map(|grain| stride.saturating_mul((grain >> stride.trailing_zeros().min(8)).max(1)));
        steps
            .into_iter()
            .find(|step| (1..=self.bytes).contains(step))
            .map_or(0, |step| self.bytes / step * step)
    }

    /// The size of the parts for so many bytes, of which there is one if they fit a block.
    fn part_bytes_for(self, bytes: usize, stride: usize) -> usize {
        if bytes <= self.bytes {
            self.bytes
        } else {
            self.part_bytes(stride)
        }
    }
}

/// The GL buffers that hold one buffer's bytes, in order. There is at least one, and all but the last have one size.
pub(crate) struct Parts(Vec<driver::Buffer>);

impl Parts {
    /// Allocates `bytes` for elements of size `stride`. `fill` gets each part, and the position of its first byte.
    pub(super) fn new(
        gl: &Rc<Gl>,
        blocks: Blocks,
        bytes: usize,
        stride: usize,
        mut fill: impl FnMut(&driver::Buffer, usize) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        allocate(
            gl,
            0..bytes.max(1),
            blocks.part_bytes_for(bytes, stride),
            &mut fill,
        )
        .map(Self)
    }

    #[inline]
    pub(crate) fn all(&self) -> &[driver::Buffer] {
        &self.0
    }

    #[inline]
    pub(super) fn is_split(&self) -> bool {
        self.0.len() > 1
    }

    pub(super) fn part_bytes(&self) -> usize {
        self.0[0].size()
    }

    pub(super) fn size(&self) -> usize {
        self.0.iter().map(driver::Buffer::size).sum()
    }

    /// The parts in which these bytes lie. Even an empty range has one.
    pub(super) fn holding(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = (bytes.start / self.part_bytes()).min(self.0.len() - 1);
        first..bytes.end.div_ceil(self.part_bytes()).max(first + 1)
    }

    /// The part that holds the first of these bytes, and the range of those that it holds.
    pub(super) fn first_piece(&self, bytes: &Range<usize>) -> (usize, Range<usize>) {
        let index = self.holding(bytes).start;
        let origin = index * self.part_bytes();
        (
            index,
            bytes.start - origin..self.part_bytes().min(bytes.end - origin),
        )
    }

    /// These bytes, part by part: the GL buffer, the range in it, and the range's distance from the first byte.
    pub(crate) fn pieces(
        &self,
        bytes: Range<usize>,
    ) -> impl Iterator<Item = (&driver::Buffer, Range<usize>, usize)> {
        self.holding(&bytes).map(move |index| {
            let origin = index * self.part_bytes();
            let start = bytes.start.max(origin);
            let end = bytes.end.min(origin + self.part_bytes());
            (
                &self.0[index],
                start - origin..end - origin,
                start - bytes.start,
            )
        })
    }

    /// Copies these bytes to `offset` in `target`.
    pub(super) fn copy_to(
        &self,
        bytes: Range<usize>,
        target: &driver::Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        self.pieces(bytes)
            .try_for_each(|(part, range, at)| target.copy(offset + at, part, range))
    }

    /// Overwrites these bytes with those from `offset` on in `source`.
    pub(crate) fn copy_from(
        &self,
        bytes: Range<usize>,
        source: &driver::Buffer,
        offset: usize,
    ) -> Result<(), Error> {
        let mut pieces = self.pieces(bytes);
        pieces.try_for_each(|(part, range, at)| {
            part.copy(range.start, source, offset + at..offset + at + range.len())
        })
    }
}

/// The parts for this range of a buffer's bytes.
fn allocate(
    gl: &Rc<Gl>,
    bytes: Range<usize>,
    part_bytes: usize,
    fill: &mut dyn FnMut(&driver::Buffer, usize) -> Result<(), Error>,
) -> Result<Vec<driver::Buffer>, Error> {
    let mut parts = Vec::new();
    for piece in driver::pieces(bytes.clone(), part_bytes) {
        let fill = &mut |part: &driver::Buffer| fill(part, piece.start);
        match driver::Buffer::new(gl, piece.len(), Usage::Shader, fill) {
            Ok(part) => parts.push(part),
            Err(Error::OutOfMemory { .. }) => {
                return Err(Error::OutOfMemory { bytes: bytes.len() });
            }
            Err(other) => return Err(other),
        }
    }
    Ok(parts)
}

impl Compute {
    /// Allocates `len` elements with these bytes, or else with zeros.
    pub(super) fn make(
        &mut self,
        len: usize,
        stride: usize,
        contents: Option<&[u8]>,
    ) -> Result<Parts, Error> {
        Error::check_len(len, stride, self.blocks.buffer_bytes_for(stride))?;
        self.free_idle_storage();
        let bytes = self.with_one_element(len * stride, stride);
        Parts::new(
            &self.gl,
            self.blocks,
            bytes,
            stride,
            |part, start| match contents {
                Some(all) => {
                    self.uploader
                        .write(part, 0, &all[start..all.len().min(start + part.size())])
                }
                None => self.uploader.zero_from(part, 0),
            },
        )
    }

    /// Keeps the first `kept` elements, and adds zeros up to `len`. If that fails, nothing has changed.
    pub(super) fn resize_parts(
        &mut self,
        buffer: BufferId,
        kept: usize,
        len: usize,
        stride: usize,
    ) -> Result<(), Error> {
        Error::check_len(len, stride, self.blocks.buffer_bytes_for(stride))?;
        let kept = kept * stride;
        let bytes = len * stride;
        self.free_idle_storage();
        let part_bytes = self.blocks.part_bytes_for(bytes, stride);
        let bytes = self.with_one_element(bytes, stride);
        let parts = &mut self.storage.buffers[buffer.0];
        // Full parts stay as they are, so a large buffer grows without a second copy of itself.
        let staying = if parts.part_bytes() == part_bytes {
            kept / part_bytes
        } else {
            0
        };
        let rest = allocate(
            &self.gl,
            staying * part_bytes..bytes,
            part_bytes,
            &mut |part, start| {
                let old = start.min(kept)..kept.min(start + part.size());
                parts.copy_to(old.clone(), part, 0)?;
                self.uploader.zero_from(part, old.len())
            },
        )?;
        parts.0.splice(staying.., rest);
        Ok(())
    }

    /// GL wants room for one element in a bound block, even if no shader touches it.
    fn with_one_element(&self, bytes: usize, stride: usize) -> usize {
        bytes.max(stride.clamp(1, self.blocks.bytes))
    }
}
