//! The race check for explicit groups. The groups are judged as the iterations of any parallel loop are, and then the
//! threads of each loop over them.

use super::parallelise::walk;
use crate::analysis::dependences::DEPENDENT;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{self, Block, For, Kind, Level, Poly, Program, Statement, Value, Values};

/// The counters of the loops directly inside this one that bear the same mark, and will be merged with it. Any others
/// that bear it run in order.
pub fn claim_nest(values: &Values, it: &mut For) -> Vec<Value> {
    let invariance = Invariance::of(values, it);
    let (level, mut counters, mut body) = (it.level(), Vec::new(), &it.body);
    while let Some((
        Statement {
            kind: Kind::For(inner),
            ..
        },
        first,
    )) = body.split_last()
    {
        let never_empty = values.fixed(inner.count).is_some_and(|count| count > 0);
        let can_move_in = |it: &Statement| {
            matches!(it.kind, Kind::Let(_)) || (never_empty && matches!(it.kind, Kind::Check(..)))
        };
        let is_steady = invariance.holds(values, inner.count);
        if inner.level() != level
            || !is_steady
            || inner.early_exit().is_some()
            || !first.iter().all(can_move_in)
        {
            break;
        }
        counters.push(inner.counter);
        body = &inner.body;
    }
    ir::rewrite(&mut it.body, &mut |mut statement, block| {
        if let Kind::For(inner) = &mut statement.kind {
            inner.parallel.take_if(|it| Some(it.level) == level);
        }
        block.push(statement);
    });
    counters
}

/// Makes the loops over threads parallel. What they ask of the arguments goes into `before`, for the host to check.
pub fn parallelise_threads(
    program: &mut Program,
    groups: &mut For,
    facts: &mut Facts,
    before: &mut Block,
) -> Result<()> {
    let mut errors = Vec::new();
    let mut notes = Vec::new();
    facts.scoped(|facts| walk(program, &mut groups.body, facts, &mut errors));
    let invariance = Invariance::of(&program.values, groups);
    let no_groups = vec![-Poly::from(groups.count)];
    ir::rewrite(
        &mut groups.body,
        &mut |mut statement, block| match &mut statement.kind {
            Kind::Require(alternatives, _) => {
                alternatives.retain(|all| {
                    all.iter()
                        .flat_map(Poly::atoms)
                        .all(|it| invariance.holds(&program.values, it))
                });
                if alternatives.is_empty() {
                    let help = "whether two threads meet here depends on the group; mark the loop #[independent] if you know that none do";
                    errors.push(Diagnostic::new(statement.span, DEPENDENT, help));
                }
                alternatives.push(no_groups.clone());
                before.push(statement);
            }
            Kind::For(For {
                parallel: Some(threads),
                ..
            }) if threads.level == Level::Threads => {
                notes.append(&mut threads.notes);
                block.push(statement);
            }
            _ => block.push(statement),
        },
    );
    groups
        .parallel
        .iter_mut()
        .for_each(|parallel| parallel.notes.append(&mut notes));
    errors.into_iter().next().map_or(Ok(()), Err)
}
