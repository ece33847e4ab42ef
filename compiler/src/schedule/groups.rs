//! Explicit groups. The groups are tested as the iterations of any parallel loop are, and so are the threads of each
//! loop inside them.
//!
//! ```text
//! groups g { threads t { b[(g * 64 + t) * s] = 0 } }   =>   require(s != 0); groups g { parallel threads t { .. } }
//! ```
//!
//! Only the host can refuse arguments, so what the threads require moves before the groups. That is sound if it is the
//! same for all of them.

use super::explanations::DEPENDENT;
use super::parallelise::walk;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{self, Block, For, Kind, Poly, Program, Statement, Value, Values};

const DEPENDS_ON_GROUP: &str = "whether two threads meet here depends on the group; \
                                mark the loop #[independent] if you know that none do";

/// The counters of the loops directly inside this one that bear the same mark, and will be collapsed into it. Any
/// others that bear it run in order.
pub fn claim_nest(values: &Values, outer: &mut For) -> Vec<Value> {
    let invariance = Invariance::of(values, outer);
    let level = outer.level();
    let mut counters = Vec::new();
    let mut body = &outer.body;
    while let Some((last, before)) = body.split_last()
        && let Kind::For(inner) = &last.kind
    {
        let is_never_empty = values.fixed(inner.count).is_some_and(|count| count > 0);
        let can_move_in = |statement: &Statement| match statement.kind {
            Kind::Check(..) => is_never_empty,
            _ => matches!(statement.kind, Kind::Let(_)),
        };
        if inner.level() != level
            || invariance.varies(values, inner.count)
            || inner.early_exit().is_some()
            || !before.iter().all(can_move_in)
        {
            break;
        }
        counters.push(inner.counter);
        body = &inner.body;
    }
    ir::edit(&mut outer.body, &mut |kind| match kind {
        Kind::For(inner) if inner.level() == level => inner.parallel = None,
        _ => {}
    });
    counters
}

/// Makes the loops over threads parallel. Also returns what they ask of the arguments, for the host to check before.
pub fn parallelise_threads(
    program: &mut Program,
    mut groups: For,
    facts: &Facts,
) -> Result<(For, Block)> {
    let mut errors = Vec::new();
    let mut inside = facts.clone();
    inside.enter_loop(&program.values, &groups);
    walk(program, &mut groups.body, inside, &mut errors);

    let requirements = take_requirements(&program.values, &mut groups, &mut errors);
    gather_notes(&mut groups);
    match errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok((groups, requirements)),
    }
}

fn take_requirements(values: &Values, groups: &mut For, errors: &mut Vec<Diagnostic>) -> Block {
    let invariance = Invariance::of(values, groups);
    let is_for_all_groups = |claims: &Vec<Poly>| {
        let mut atoms = claims.iter().flat_map(Poly::atoms);
        atoms.all(|atom| invariance.holds(values, atom))
    };
    let no_groups = vec![-Poly::from(groups.count)];
    let mut requirements = Vec::new();
    ir::rewrite(&mut groups.body, &mut |mut statement, block| {
        let Kind::Require(alternatives, _) = &mut statement.kind else {
            return block.push(statement);
        };
        alternatives.retain(is_for_all_groups);
        if alternatives.is_empty() {
            errors.push(Diagnostic::new(statement.span, DEPENDENT, DEPENDS_ON_GROUP));
        }
        alternatives.push(no_groups.clone());
        requirements.push(statement);
    });
    requirements
}

/// The listing shows a task's notes together.
fn gather_notes(groups: &mut For) {
    let Some(parallel) = &mut groups.parallel else {
        return;
    };
    ir::edit(&mut groups.body, &mut |kind| {
        if let Kind::For(threads) = kind
            && let Some(inner) = &mut threads.parallel
        {
            parallel.notes.append(&mut inner.notes);
        }
    });
}
