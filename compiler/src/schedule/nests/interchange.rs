//! Loop interchange: moves a loop that carries a dependence below the parallel loops inside it.
//!
//! ```text
//! for r { for c { a[r][c] += a[r - 1][c] } }   =>   parallel for c { for r { a[r][c] += a[r - 1][c] } }
//! ```
//!
//! Sound if the loops that come outermost then carry nothing but reductions. The accesses whose order matters are then
//! in the same iteration of those, and the other loops keep their order.

use super::{Scheduler, marked, note_on_first, unless_empty};
use crate::analysis::nests::perfect_nest;
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::{Block, Demand, For, Kind};

const NOTE: &str = "this loop is moved below those inside it, and runs in order there";

impl Scheduler<'_> {
    pub(super) fn interchanged(
        &mut self,
        repeat: &For,
        span: Span,
        facts: &Facts,
    ) -> Option<Block> {
        let (nest, mut code) = self.as_perfect_nest(repeat, span)?;
        let inner = perfect_nest(&self.program.values, &nest);
        // The further it sinks, the more iterations run at once.
        let (outermost, outermost_span) = (1..=inner.len()).rev().find_map(|levels| {
            let (outermost, outermost_span) = sunk(nest.clone(), span, levels);
            let found = self.parallelism(&outermost, &inner[1..levels], facts)?;
            // The host checks only what the outermost loop requires.
            let is_legal = found.contested.is_empty()
                && found.guards.is_empty()
                && (levels == 1 || found.is_unconditional());
            is_legal.then_some((outermost, outermost_span))
        })?;
        let mut nest = vec![marked(outermost, Demand::Proof).at(outermost_span)];
        note_on_first(&mut nest, span, NOTE);
        code.extend(nest);
        Some(unless_empty(self.program, repeat, code, span))
    }
}

/// Moves the outermost loop of a perfect nest down by so many levels.
fn sunk(mut moved: For, span: Span, levels: usize) -> (For, Span) {
    if levels == 0 {
        moved.parallel = None;
        return (moved, span);
    }
    let (mut next, next_span) = moved.pop_inner_loop();
    moved.body.append(&mut next.body);
    // A `continue` has to stay with the innermost loop.
    std::mem::swap(&mut moved.label, &mut next.label);
    let (below, below_span) = sunk(moved, span, levels - 1);
    next.body.push(Kind::For(below).at(below_span));
    (next, next_span)
}
