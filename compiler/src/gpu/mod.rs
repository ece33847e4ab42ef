//! Passes that deal a parallel loop's work to groups in a better way than one iteration to each invocation.
//!
//! Each writes what an expert would write with `#[groups]` and `#[threads]`. Where the gain depends on sizes, the host
//! chooses between that version and the plain one.

mod coarsening;
mod collapsing;
mod inner_loops;
mod interior;
mod privatisation;
mod segmented;
mod split_k;
mod subword;
mod tables;
#[cfg(test)]
mod tests;
mod thread_state;
mod tiles;
mod transposes;
mod versions;

use crate::analysis::placement::Placement;
use crate::analysis::storage;
use crate::diagnostic::Span;
use crate::ir::loops::rewrite_with_rest;
use crate::ir::{self, Block, For, Kind, Level, Program, Statement, Value};
use crate::target;

pub use self::coarsening::coarsen_stencils;
pub use self::interior::split_interiors;
pub use self::subword::{join_stores, merge_neighbours, own_words};
pub use self::tables::stage_tables;
pub use self::versions::split_versions;

/// Code that can replace a loop, and when it is to. It ends in a loop with the original's reductions.
struct Version {
    when: Value,
    code: Block,
}

impl Version {
    /// Whether every device has the shared memory for it, beside what earlier passes have taken.
    fn fits(&self, program: &Program) -> bool {
        self.code.iter().all(|statement| match &statement.kind {
            Kind::For(repeat) => storage::shared_words(program, repeat) <= target::SHARED_WORDS,
            _ => true,
        })
    }
}

pub fn map_scatters(program: &mut Program) {
    offer(program, |program, it, span| {
        privatisation::versions(program, it, span)
            .into_iter()
            .chain(collapsing::version(program, it, span))
            .collect()
    });
}

pub fn form_groups(program: &mut Program) {
    offer(program, |program, it, span| {
        if it.level() != Some(Level::Invocations) {
            return Vec::new();
        }
        let transposed = transposes::version(program, it, span).map(|version| vec![version]);
        if let Some(versions) = transposed.or_else(|| tiles::in_two_dimensions(program, it, span)) {
            return versions;
        }
        let (split, lanes) = (
            split_k::version(program, it, span),
            segmented::version(program, it, span),
        );
        split
            .into_iter()
            .chain(lanes.or_else(|| tiles::in_one_dimension(program, it, span)))
            .collect()
    });
}

/// Replaces each outermost parallel loop by a choice among its versions, the first that applies.
fn offer(program: &mut Program, versions: impl Fn(&mut Program, &For, Span) -> Vec<Version>) {
    let mut placement = Placement::of(program);
    rewrite_with_rest(program, |program, it, span, rest, block| {
        let mut found = versions(program, &it, span);
        // The host would have to wait to learn a size that the device computed.
        found.retain(|it| {
            program.values.bits(it.when) != Some(0)
                && !placement.is_on_device(&program.values, it.when)
                && it.fits(program)
        });
        if found.is_empty() {
            return block.push(Kind::For(it).at(span));
        }
        // The statements that take up a loop's totals belong to each version.
        let totals = Vec::from_iter(
            it.parallel
                .iter()
                .flat_map(|it| &it.reductions)
                .map(|it| it.total),
        );
        let takes_total = |next: &Statement| {
            let uses = |kind: &Kind| {
                kind.operands().into_iter().any(|value| {
                    totals
                        .iter()
                        .any(|total| program.values.depends_on(value, *total))
                })
            };
            ir::any(std::slice::from_ref(next), uses)
        };
        let after = Vec::from_iter(
            rest.drain(
                ..rest
                    .iter()
                    .rposition(takes_total)
                    .map_or(0, |last| last + 1),
            ),
        );
        let statement = Kind::For(it).at(span);
        let choice = found.into_iter().rfold(
            [vec![statement], after.clone()].concat(),
            |otherwise, Version { when, code }| {
                let then = [code, after.clone()].concat();
                if program.values.bits(when).is_some() {
                    then
                } else {
                    vec![Kind::If(when, then, otherwise).at(span)]
                }
            },
        );
        block.extend(choice);
    });
}
