//! Decides whether to ask the driver to write out a group's loops of fixed length.
//!
//! NVIDIA's leaves a nest of them partly rolled, and a block of sums that the nest indexes then falls out of the
//! registers. Writing them out here would cost build time, and make llvmpipe slow to compile the shader.
//!
//! It is asked only if there is such a nest, all other loops depend on the task's inputs, and the copies fit a budget.

use crate::ir::{self, For, Kind, Op, Program, Statement};
use crate::target::GROUP_SIZE;

const MOST_STATEMENTS: u32 = 8192;

pub fn pays(program: &Program, body: &[Statement]) -> bool {
    let is_fixed = |kind: &Kind| match kind {
        Kind::For(repeat) => {
            repeat.parallel.is_none() && program.values.fixed(repeat.count).is_some()
        }
        _ => false,
    };
    let is_nest = |kind: &Kind| is_fixed(kind) && ir::any(kind.blocks()[0], is_fixed);
    ir::any(body, is_nest) && written_out(program, body).is_some()
}

/// The statements that the block comes to, unless they may be too many.
fn written_out(program: &Program, block: &[Statement]) -> Option<u32> {
    block.iter().try_fold(0u32, |sum, Statement { kind, .. }| {
        let inside = kind
            .blocks()
            .into_iter()
            .map(|inner| written_out(program, inner))
            .sum::<Option<u32>>()?;
        let size = match kind {
            // The driver may work out a length that is not known here.
            Kind::Loop(..) => return None,
            Kind::For(repeat) => inside
                .saturating_mul(copies(program, repeat)?)
                .saturating_add(1),
            Kind::Call { function, .. } => {
                1 + written_out(program, &program.functions[*function].body)?
            }
            Kind::Store(_, value) => program.values[*value].ty.words(),
            Kind::Let(_) => 0,
            _ => 1 + inside,
        };
        Some(sum.saturating_add(size)).filter(|total| *total <= MOST_STATEMENTS)
    })
}

/// How often the driver writes out a loop's body, if that is known. A count that it has to read keeps the loop rolled.
fn copies(program: &Program, repeat: &For) -> Option<u32> {
    let values = &program.values;
    match values.fixed(repeat.count) {
        Some(threads) if repeat.parallel.is_some() => Some(threads.div_ceil(GROUP_SIZE)),
        Some(count) => Some(count),
        None => {
            let sources = values.reachable([repeat.count], |_| false);
            sources
                .iter()
                .any(|source| matches!(values[*source].op, Op::Read(..)))
                .then_some(1)
        }
    }
}
