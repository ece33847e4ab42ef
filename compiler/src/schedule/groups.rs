//! Explicit groups. The groups are tested as the iterations of any parallel loop are, and so are the threads of each
//! loop inside them.

use super::explanations::DEPENDENT;
use super::parallelise::walk;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{self, Block, For, Kind, Level, Poly, Program, Statement, Value, Values};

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
    ir::rewrite(&mut outer.body, &mut |mut statement, block| {
        if let Kind::For(inner) = &mut statement.kind {
            inner
                .parallel
                .take_if(|parallel| Some(parallel.level) == level);
        }
        block.push(statement);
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

    let invariance = Invariance::of(&program.values, &groups);
    let is_for_all_groups = |claims: &Vec<Poly>| {
        let mut atoms = claims.iter().flat_map(Poly::atoms);
        atoms.all(|atom| invariance.holds(&program.values, atom))
    };
    let no_groups = vec![-Poly::from(groups.count)];
    let mut requirements = Vec::new();
    let mut notes = Vec::new();
    ir::rewrite(&mut groups.body, &mut |mut statement, block| {
        match &mut statement.kind {
            Kind::Require(alternatives, _) => {
                alternatives.retain(is_for_all_groups);
                if alternatives.is_empty() {
                    let help = "whether two threads meet here depends on the group; mark the loop #[independent] if you know that none do";
                    errors.push(Diagnostic::new(statement.span, DEPENDENT, help));
                }
                alternatives.push(no_groups.clone());
                return requirements.push(statement);
            }
            Kind::For(For {
                parallel: Some(threads),
                ..
            }) if threads.level == Level::Threads => {
                notes.append(&mut threads.notes);
            }
            _ => {}
        }
        block.push(statement);
    });
    if let Some(parallel) = &mut groups.parallel {
        parallel.notes.append(&mut notes);
    }
    errors
        .into_iter()
        .next()
        .map_or(Ok((groups, requirements)), Err)
}
