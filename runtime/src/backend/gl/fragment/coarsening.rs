//! Thread coarsening for a task that keeps only totals and panics: its iterations are mapped, in runs of four, to the
//! units of a store buffer.

use super::Bound;
use crate::backend::gl::driver::{Capabilities, Shape, TEXEL};

const RUN: u32 = 4;
/// As in `main.glsl`: the rows of a store buffer whose units read as many rows of a texture.
const BAND: u32 = 16;
/// Units take one run until there are so many, then up to [`FEW_ITERATIONS`] until there are [`MOST_UNITS`].
const ENOUGH_UNITS: u32 = 1 << 12;
const MOST_UNITS: u32 = 1 << 17;
/// What the compiler has left room for under llvmpipe's limit on loops.
const FEW_ITERATIONS: u32 = 64;
const MOST_ITERATIONS: u32 = 512;

#[derive(Clone, Copy)]
pub(super) struct Coarsening {
    /// How many runs go through one row of the largest input, if the loop takes it evenly. Only speed depends on that.
    pub(super) in_a_row: u32,
    most_units: u32,
    most_iterations: u32,
}

impl Coarsening {
    /// For a loop of `count` iterations, whose units have so many pages.
    pub(super) fn new(
        driver: &Capabilities,
        count: u32,
        pages: u32,
        inputs: impl Iterator<Item = Bound>,
    ) -> Self {
        let in_a_row = inputs
            .max_by_key(|input| input.bytes().len())
            .map_or(1, |input| {
                let width = input.texels.texture().shape().width();
                let bytes = input.bytes().len().max(1) as u64;
                let in_all_rows =
                    u64::from(count) * u64::from(width) * TEXEL as u64 / u64::from(RUN);
                ((in_all_rows + bytes / 2) / bytes).clamp(1, (RUN * width).into()) as u32
            });
        Self {
            in_a_row,
            most_units: (Shape::STORE_BUFFER_PAGES / pages).clamp(1, MOST_UNITS),
            most_iterations: if driver.quirks.loop_limit.is_some() {
                FEW_ITERATIONS
            } else {
                MOST_ITERATIONS
            },
        }
    }

    /// The most iterations for one store buffer.
    pub(super) fn batch(self) -> u32 {
        self.most_units * self.most_iterations
    }

    /// Whole bands if it can, since only those are read in the order that suits a GPU.
    pub(super) fn units(self, iterations: u32) -> u32 {
        let wanted = iterations
            .div_ceil(FEW_ITERATIONS)
            .max(ENOUGH_UNITS)
            .next_multiple_of(BAND * self.in_a_row);
        wanted.min(iterations.div_ceil(RUN)).min(self.most_units)
    }
}
