//! Thread coarsening for a task that keeps only totals and panics: its iterations are mapped, in runs of four, to the
//! units of a store buffer.

use super::Bound;
use crate::backend::gl::driver::{Capabilities, LEAST_SERIAL_BUDGET, Shape, TEXEL};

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
    /// For a loop of `count` iterations that each make so many operations, and whose units have so many pages.
    pub(super) fn new(
        driver: &Capabilities,
        count: u32,
        pages: u32,
        operations: f32,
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
            most_iterations: most_iterations(driver.quirks.loop_limit.is_some(), operations),
        }
    }

    /// The most iterations for one store buffer.
    pub(super) fn batch(self) -> u32 {
        self.most_units * self.most_iterations
    }

    /// Whole bands if it can, since only those are read in the order that suits a GPU.
    pub(super) fn units(self, iterations: u32) -> u32 {
        let wanted = iterations
            .div_ceil(FEW_ITERATIONS.min(self.most_iterations))
            .max(ENOUGH_UNITS)
            .next_multiple_of(BAND * self.in_a_row);
        wanted.min(iterations.div_ceil(RUN)).min(self.most_units)
    }
}

/// A unit has to end before any usual watchdog would kill it. The device's own limit does not count, as the bits of a sum
/// would then depend on it.
fn most_iterations(has_loop_limit: bool, operations: f32) -> u32 {
    let most = if has_loop_limit {
        FEW_ITERATIONS
    } else {
        MOST_ITERATIONS
    };
    let in_time = (LEAST_SERIAL_BUDGET / operations) as u32;
    (in_time / RUN * RUN).clamp(RUN, most)
}

#[cfg(test)]
mod tests {
    use super::{
        Coarsening, LEAST_SERIAL_BUDGET, MOST_ITERATIONS, MOST_UNITS, RUN, most_iterations,
    };

    #[test]
    fn a_unit_of_heavy_iterations_ends_in_time() {
        assert_eq!(most_iterations(false, 100.0), MOST_ITERATIONS);
        for operations in [100.0, 9000.0, 200_000.0] {
            let coarsening = Coarsening {
                in_a_row: 1,
                most_units: MOST_UNITS,
                most_iterations: most_iterations(false, operations),
            };
            for count in [1, 300_001, coarsening.batch()] {
                let each = count.div_ceil(RUN * coarsening.units(count)) * RUN;
                assert!(
                    each as f32 * operations <= LEAST_SERIAL_BUDGET,
                    "{each} of {operations}"
                );
            }
        }
    }
}
