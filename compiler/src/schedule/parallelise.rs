//! Makes each loop that is meant to be parallel safe to run so, or says why it is not.
//!
//! ```text
//! for i { s += a[i]; h[k[i]] += 1; b[i * n] = 0 }
//!   =>   require(n != 0); parallel for i { reduce(t, a[i]); atomic h[k[i]] += 1; b[i * n] = 0 }; s += t
//! ```
//!
//! Sound because every edge that the loop carries is dealt with, as `analysis::dependences` lays down. An update
//! becomes atomic only after all requirements are known, so one of an iteration's own element stays a plain store.

use super::{collapse, explanations, groups, independence_check, last_writer, scans};
use crate::analysis::dependences::{Condition, Dependences, Elect, Requirement, Rules};
use crate::analysis::nests;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashMap;
use crate::ir::updates::{self, Update};
use crate::ir::{
    Block, Copier, Demand, For, Kind, Level, Message, Place, Program, Statement, Value,
};

pub fn parallelise(program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    let mut body = std::mem::take(&mut program.body);
    let mut errors = Vec::new();
    walk(program, &mut body, Facts::default(), &mut errors);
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
    mut facts: Facts,
    errors: &mut Vec<Diagnostic>,
) {
    for mut statement in std::mem::take(block) {
        if statement.kind.is_parallel() {
            match parallelise_loop(program, statement, &facts, Elect::Indirect) {
                Ok(code) => block.extend(code),
                Err(error) => errors.push(error),
            }
            continue;
        }
        for index in 0..statement.kind.blocks().len() {
            let mut inside = facts.clone();
            inside.enter(&program.values, &statement.kind, index);
            walk(program, statement.kind.blocks_mut()[index], inside, errors);
        }
        facts.pass(&program.values, &statement.kind);
        block.push(statement);
    }
}

/// What is to be done to a loop.
struct Remedies {
    shared: HashMap<Value, Update>,
    contested: Vec<Place>,
    uncontested_if: Option<Condition>,
    requirements: Vec<(Requirement, Span)>,
    /// How many inner loops join it.
    levels: usize,
    notes: Vec<(Span, String)>,
}

/// `facts` are those before the loop. `elect` holds where the loop's level and mark allow it.
fn parallelise_loop(
    program: &mut Program,
    statement: Statement,
    facts: &Facts,
    elect: Elect,
) -> Result<Block> {
    let span = statement.span;
    let Kind::For(mut repeat) = statement.kind else {
        unreachable!("only a `for` is parallel")
    };
    let parallel = repeat.parallel.as_ref().expect("the loop is parallel");
    let (level, demand) = (parallel.level, parallel.demand);
    let may_elect = level == Level::Invocations && demand == Demand::Proof;
    let rules = Rules {
        is_trusted: demand == Demand::Trust,
        elect: if may_elect { elect } else { Elect::Nowhere },
    };
    let marked =
        (level != Level::Invocations).then(|| groups::claim_nest(&program.values, &mut repeat));
    if level == Level::Groups {
        scans::scan_running_totals(program, &mut repeat.body);
    }
    // Threads are tested on the code as written, in which no update has become atomic yet.
    let threads = (level == Level::Groups)
        .then(|| groups::parallelise_threads(program, repeat.clone(), facts))
        .transpose()?;

    let remedies = match examine(program, &repeat, span, facts, rules, marked) {
        Err(_) if demand == Demand::Nothing => {
            repeat.parallel = None;
            return Ok(vec![Kind::For(repeat).at(span)]);
        }
        found => found?,
    };
    if remedies.uncontested_if.is_some() {
        return with_last_writer(program, repeat, span, facts, rules.elect, remedies);
    }
    let after = updates::share(program, &mut repeat, &remedies.shared);
    let mut code = Vec::new();
    if let Some((with_threads, requirements)) = threads {
        code = requirements;
        repeat = match remedies.shared.is_empty() {
            true => with_threads,
            // Updates that the groups share have left the threads' code, which changes what the threads reduce.
            false => groups::parallelise_threads(program, repeat, facts)?.0,
        };
    }
    code.extend(finish(program, repeat, span, facts, remedies, after));
    Ok(code)
}

/// `marked` are the counters of the inner loops that the author has joined to this one.
fn examine(
    program: &Program,
    repeat: &For,
    span: Span,
    facts: &Facts,
    rules: Rules,
    marked: Option<Vec<Value>>,
) -> Result<Remedies> {
    if let Some(exit) = repeat.early_exit() {
        return Err(explanations::early_exit(exit, span));
    }
    let dependences = Dependences::of(program, repeat, facts);
    let parallelism = dependences
        .parallelism(rules, marked.as_deref().unwrap_or_default())
        .map_err(|obstacle| explanations::obstacle(program, &dependences, &obstacle, span))?;
    let levels = match marked {
        Some(inner) => inner.len(),
        None if rules.is_trusted => 0,
        None => nests::collapsible(
            &dependences,
            &parallelism,
            &nests::perfect_nest(&program.values, repeat),
        ),
    };
    let at_its_access = |(requirement, access): &(Requirement, usize)| {
        (requirement.clone(), dependences.accesses[*access].span)
    };
    Ok(Remedies {
        shared: dependences.shared_updates(&parallelism),
        contested: dependences.contested_places(&parallelism),
        requirements: parallelism.requirements.iter().map(at_its_access).collect(),
        levels,
        notes: explanations::notes(program, &dependences, &parallelism, rules.is_trusted),
        uncontested_if: parallelism.uncontested_if,
    })
}

/// For a loop whose stores may meet. Where the arguments can rule that out, the host chooses a version without
/// inspector loops.
fn with_last_writer(
    program: &mut Program,
    mut repeat: For,
    span: Span,
    facts: &Facts,
    elect: Elect,
    remedies: Remedies,
) -> Result<Block> {
    let as_written = Kind::For(repeat.clone()).at(span);
    match last_writer::can_inspect(program, &repeat, &remedies.contested) {
        Err(_) if elect == Elect::Indirect => {
            return parallelise_loop(program, as_written, facts, Elect::Unavoidable);
        }
        verdict => verdict?,
    }
    let is_uncontested = remedies
        .uncontested_if
        .as_ref()
        .and_then(|condition| condition.as_value(&mut program.values));
    let after = updates::share(program, &mut repeat, &remedies.shared);
    let guarded = finish(program, repeat, span, facts, remedies, after);
    let Some(is_uncontested) = is_uncontested else {
        return Ok(guarded);
    };
    let copy = Copier::default().block(program, &[as_written]).remove(0);
    let plain = parallelise_loop(program, copy, facts, Elect::Unavoidable)?;
    Ok(vec![Kind::If(is_uncontested, plain, guarded).at(span)])
}

/// The loop, whose updates have been shared, with all that comes before it and `after` it.
fn finish(
    program: &mut Program,
    mut repeat: For,
    span: Span,
    facts: &Facts,
    remedies: Remedies,
    mut after: Block,
) -> Block {
    let mut code = Vec::new();
    let mut notes = remedies.notes;
    for _ in 0..remedies.levels {
        notes.push(collapse::outermost_two(program, &mut repeat, &mut code));
    }
    let is_on_host = repeat.level() != Some(Level::Threads);
    // One iteration meets no other, though a reduction would still move its update past its other accesses.
    let alone = (after.is_empty() && is_on_host && !remedies.requirements.is_empty())
        .then(|| vec![-facts.clone().poly(&program.values, repeat.count) + 1]);
    for (Requirement { condition, danger }, at) in remedies.requirements {
        notes.push((
            at,
            "the host checks that the arguments keep iterations apart".into(),
        ));
        let alternatives = condition
            .alternatives()
            .iter()
            .cloned()
            .chain(alone.clone())
            .collect();
        code.push(Kind::Require(alternatives, Message::new(explanations::panic(danger))).at(at));
    }
    let is_trusted = repeat
        .parallel
        .as_ref()
        .is_some_and(|parallel| parallel.demand == Demand::Trust);
    if !remedies.contested.is_empty() {
        last_writer::guard_stores(program, &mut repeat, &remedies.contested, span, &mut code);
    } else if is_trusted && is_on_host && program.checks_promises {
        // The task right after a loop finishes its reductions, so these come last.
        after.extend(independence_check::watch(
            program,
            &mut repeat,
            span,
            &mut code,
        ));
    }
    if let Some(parallel) = &mut repeat.parallel {
        parallel.notes.append(&mut notes);
    }
    code.push(Kind::For(repeat).at(span));
    code.extend(after);
    code
}
