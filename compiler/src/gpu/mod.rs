//! Passes that map a parallel loop to threads in a better way than one iteration to each invocation.
//!
//! Each writes what an expert would write with `#[groups]` and `#[threads]`. Where the gain depends on sizes, the host
//! chooses between that version and the plain one.

mod check_versioning;
mod coarsening;
mod collapsing;
mod inner_loops;
mod interior;
mod invocations;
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

use self::versions::{Version, offer};
use crate::ir::Program;

pub use self::check_versioning::version_checks;
pub use self::coarsening::coarsen_stencils;
pub use self::interior::split_interiors;
pub use self::subword::{coarsen_narrow_stores, join_stores, merge_neighbours};
pub use self::tables::stage_tables;

/// For loops of atomic updates: privatisation if the host finds their targets small, and else loop collapsing.
pub fn privatise_or_collapse(program: &mut Program) {
    offer(program, |program, repeat, span| {
        let mut versions = privatisation::versions(program, repeat, span);
        versions.extend(collapsing::version(program, repeat, span));
        versions
    });
}

/// For loops whose iterations gain from working together in a group. The first pattern that fits wins.
pub fn form_groups(program: &mut Program) {
    offer(program, |program, repeat, span| {
        if let Some(version) = transposes::version(program, repeat, span) {
            return vec![version];
        }
        if let Some(versions) = tiles::in_two_dimensions(program, repeat, span) {
            return versions;
        }
        // The host takes split-K only for a short loop, so a long one still needs one of the others.
        let for_few = split_k::version(program, repeat, span);
        let for_many = segmented::version(program, repeat, span)
            .or_else(|| tiles::in_one_dimension(program, repeat, span));
        for_few.into_iter().chain(for_many).collect()
    });
}
