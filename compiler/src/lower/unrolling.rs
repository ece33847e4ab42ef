//! Decides whether to ask the driver to write out a group's loops of fixed length.
//!
//! NVIDIA's leaves a nest of them partly rolled, and a block of sums that the nest indexes then falls out of the
//! registers. Writing them out here would cost build time, and make llvmpipe slow to compile the shader.
//!
//! Condition: there is such a nest, all other loops depend on the task's inputs, and the copies fit a budget.

use crate::ir::{self, Kind, Op, Program, Statement};
use crate::target::GROUP_SIZE;

const MOST_STATEMENTS: u32 = 8192;

pub fn pays(program: &Program, body: &[Statement]) -> bool {
    let is_fixed = |kind: &Kind| matches!(kind, Kind::For(it) if it.parallel.is_none() && program.values.fixed(it.count).is_some());
    ir::any(body, |kind| {
        is_fixed(kind) && ir::any(kind.blocks()[0], is_fixed)
    }) && written_out(program, body).is_some()
}

/// The statements that the block comes to, unless they may be too many.
fn written_out(program: &Program, block: &[Statement]) -> Option<u32> {
    let values = &program.values;
    block.iter().try_fold(0u32, |sum, Statement { kind, .. }| {
        let (own, copies) = match kind {
            // The driver may work out a length that is not known here.
            Kind::Loop(..) => return None,
            Kind::For(it) => match values.fixed(it.count) {
                Some(count) => (
                    1,
                    if it.parallel.is_some() {
                        count.div_ceil(GROUP_SIZE)
                    } else {
                        count
                    },
                ),
                None => {
                    let sources = values.reachable([it.count], |_| false);
                    sources
                        .iter()
                        .any(|it| matches!(values[*it].op, Op::Read(..)))
                        .then_some((1, 1))?
                }
            },
            Kind::Call { function, .. } => (
                1 + written_out(program, &program.functions[*function].body)?,
                0,
            ),
            Kind::Store(_, value) => (values[*value].ty.words(), 0),
            Kind::Let(_) => (0, 0),
            _ => (1, 1),
        };
        let inside = kind
            .blocks()
            .into_iter()
            .map(|inner| written_out(program, inner))
            .sum::<Option<u32>>()?;
        Some(
            sum.saturating_add(own)
                .saturating_add(inside.saturating_mul(copies)),
        )
        .filter(|it| *it <= MOST_STATEMENTS)
    })
}
