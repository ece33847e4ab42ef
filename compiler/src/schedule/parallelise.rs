//! Makes each outermost `for` safe to run in parallel, or says why it is not.

use super::{collapse, groups, independence_check, last_writer, scans};
use crate::analysis::accesses;
use crate::analysis::dependences::{DEPENDENT, Judge};
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::{Block, Demand, For, Kind, Level, Message, Program, Statement, updates};

const UNELECTABLE: &str = "two iterations may store to the same element, and which of them do depends on what the loop writes";
const UNELECTABLE_HELP: &str = "compute the indices in a loop before this one, or mark the loop #[serial], or #[independent] if you know that no two do";

pub fn parallelise(program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    let (mut body, mut errors) = (std::mem::take(&mut program.body), Vec::new());
    walk(program, &mut body, &mut Facts::default(), &mut errors);
    program.body = body;
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

pub(super) fn walk(
    program: &mut Program,
    block: &mut Block,
    facts: &mut Facts,
    errors: &mut Vec<Diagnostic>,
) {
    for mut statement in std::mem::take(block) {
        if statement.kind.is_parallel() {
            errors.extend(
                facts
                    .scoped(|facts| parallelise_loop(program, statement, facts, block))
                    .err(),
            );
            continue;
        }
        for index in 0..statement.kind.blocks().len() {
            facts.scoped(|facts| {
                facts.enter(&program.values, &statement.kind, index);
                walk(program, statement.kind.blocks_mut()[index], facts, errors);
            });
        }
        facts.pass(&program.values, &statement.kind);
        block.push(statement);
    }
}

fn parallelise_loop(
    program: &mut Program,
    statement: Statement,
    facts: &mut Facts,
    block: &mut Block,
) -> Result<()> {
    facts.enter(&program.values, &statement.kind, 0);
    let Statement {
        kind: Kind::For(mut it),
        span,
    } = statement
    else {
        return Ok(());
    };
    let demand = it
        .parallel
        .as_ref()
        .map_or(Demand::Nothing, |parallel| parallel.demand);
    let (level, mut for_threads) = (it.level(), Vec::new());
    let marked =
        (level != Some(Level::Invocations)).then(|| groups::claim_nest(&program.values, &mut it));
    let mut with_threads = None;
    if level == Some(Level::Groups) {
        scans::scan_running_totals(program, &mut it.body);
        // Threads are judged on the code as written, in which no update has become atomic yet.
        groups::parallelise_threads(
            program,
            with_threads.insert(it.clone()),
            facts,
            &mut for_threads,
        )?;
    }
    let accesses = accesses::of_loop(program, &it, facts);
    let mut judge = Judge::new(program, &it, &accesses, demand);
    judge.run_at_once(marked.as_deref().unwrap_or_default());
    let verdict = match check_exits(&it).and_then(|()| judge.verdict()) {
        Ok(verdict) if !verdict.contested.is_empty() => {
            match last_writer::obstacle(program, &it, &verdict.contested) {
                Some(at) => return Err(Diagnostic::new(at, UNELECTABLE, UNELECTABLE_HELP)),
                None => verdict,
            }
        }
        Ok(verdict) => verdict,
        Err(_) if demand == Demand::Nothing => {
            block.push(
                Kind::For(For {
                    parallel: None,
                    ..it
                })
                .at(span),
            );
            return Ok(());
        }
        // Only the state of a `fold` or `reduce` is read at the very place of its loop.
        Err(error)
            if error.span.to_string() == span.to_string()
                && error.message.starts_with(DEPENDENT) =>
        {
            let help = "a `fold` or `reduce` has to combine by `+`, `*`, `min`, `max`, `&`, `|` or `^`, field by field; \
                        or use `min_by` or `max_by`, or a `for` loop marked #[serial]";
            return Err(Diagnostic::new(span, DEPENDENT, help));
        }
        Err(error) if error.span.file() != span.file() => {
            let inside = format!("the access is in a helper, at {}", error.span);
            return Err(Diagnostic { span, ..error }.note(inside));
        }
        Err(error) if (span.line()..=span.last_line()).contains(&error.span.line()) => {
            return Err(error);
        }
        Err(error) => return Err(error.note(format!("the loop is at {span}"))),
    };
    let mut notes = judge.notes(&verdict);
    let levels = marked.map_or_else(|| judge.collapsible(&it, &verdict), |inner| inner.len());

    let shared = verdict
        .shared
        .iter()
        .map(|value| (*value, accesses.updates[value].clone()))
        .collect();
    let invariance = Invariance::of(&program.values, &it);
    let mut after = updates::share(program, &mut it, &shared, |values, place| {
        invariance.holds_for(values, place)
    });
    match with_threads {
        Some(judged) if verdict.shared.is_empty() => it = judged,
        // Updates that the groups share have left the threads' code, which changes what the threads reduce.
        Some(_) => groups::parallelise_threads(program, &mut it, facts, &mut Vec::new())?,
        None => {}
    }
    block.append(&mut for_threads);
    for _ in 0..levels {
        notes.push(collapse::outermost_two(program, &mut it, block));
    }
    // One iteration meets no other, though a reduction would still move its update past its other accesses.
    let alone = (after.is_empty() && level != Some(Level::Threads))
        .then(|| vec![-facts.poly(&program.values, it.count) + 1]);
    for (condition, span, panic) in verdict.conditions {
        notes.push((
            span,
            "the host checks that the arguments keep iterations apart".into(),
        ));
        let alternatives = condition.0.into_iter().chain(alone.clone()).collect();
        block.push(Kind::Require(alternatives, Message::new(panic)).at(span));
    }
    if !verdict.contested.is_empty() {
        last_writer::elect(program, &mut it, &verdict.contested, span, block);
    } else if demand == Demand::Trust && program.checks_promises && level != Some(Level::Threads) {
        // The task right after a loop finishes its reductions, so these come last.
        after.extend(independence_check::watch(program, &mut it, span, block));
    }
    it.parallel
        .iter_mut()
        .for_each(|parallel| parallel.notes.append(&mut notes));
    block.push(Kind::For(it).at(span));
    block.extend(after);
    Ok(())
}

fn check_exits(it: &For) -> Result<()> {
    let help = "this stops the iterations after it; use a reduction such as `first = first.min(i)`, or mark the loop #[serial]";
    it.early_exit()
        .map_or(Ok(()), |span| Err(Diagnostic::new(span, DEPENDENT, help)))
}
