//! Makes each loop that is meant to be parallel safe to run so, or says why it is not.
//!
//! ```text
//! for i { s += a[i]; h[k[i]] += 1; b[i * n] = 0 }
//!   =>   require(n != 0); parallel for i { reduce(t, a[i]); atomic h[k[i]] += 1; b[i * n] = 0 }; s += t
//! ```
//!
//! Sound because every edge that the loop carries is resolved, as `analysis::dependences` lays down. An update
//! becomes atomic only after all requirements are known, so one of an iteration's own element stays a plain store.

use super::nests::rearrange;
use super::{
    collapse, explanations, groups, independence_check, last_writer, old_value_checks, scans,
    thread_marks, usize_updates,
};
use crate::analysis::dependences::{Condition, Dependences, Guards, Inspect, Requirement, Rules};
use crate::analysis::effects::Effects;
use crate::analysis::nests;
use crate::analysis::prover::Facts;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashMap;
use crate::ir::updates::{self, Update};
use crate::ir::{
    Block, Copier, Demand, For, Kind, Level, Message, Parallel, Place, Poly, Program, Statement,
    Value,
};

pub fn parallelise(program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    program.with_body(|program, body| {
        each_loop(program, body, Facts::default(), &mut errors, schedule_nest)
    });
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

/// Makes each marked loop of the block parallel as it stands.
pub(super) fn walk(
    program: &mut Program,
    block: &mut Block,
    facts: Facts,
    errors: &mut Vec<Diagnostic>,
) {
    each_loop(program, block, facts, errors, |program, nest, facts| {
        parallelise_loop(program, nest, facts, Rules::UNMARKED.inspect)
    });
}

/// Where the outermost loop cannot be parallel, another level may be. If none is, the error is about the outermost.
fn schedule_nest(program: &mut Program, nest: Statement, facts: &Facts) -> Result<Block> {
    parallelise_loop(program, nest.clone(), facts, Rules::UNMARKED.inspect).or_else(|error| {
        let mut errors = Vec::new();
        let mut code = rearrange(program, &nest, facts);
        if let Some(code) = &mut code {
            walk(program, code, facts.clone(), &mut errors);
        }
        code.filter(|_| errors.is_empty()).ok_or(error)
    })
}

fn each_loop(
    program: &mut Program,
    block: &mut Block,
    mut facts: Facts,
    errors: &mut Vec<Diagnostic>,
    replace: fn(&mut Program, Statement, &Facts) -> Result<Block>,
) {
    for mut statement in std::mem::take(block) {
        if statement.kind.is_parallel() {
            match replace(program, statement, &facts) {
                Ok(code) => block.extend(code),
                Err(error) => errors.push(error),
            }
            continue;
        }
        for index in 0..statement.kind.blocks().len() {
            let mut inside = facts.clone();
            inside.enter(&program.values, &statement.kind, index);
            let inner = statement.kind.blocks_mut().swap_remove(index);
            each_loop(program, inner, inside, errors, replace);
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
    guards: Guards,
    /// How many inner loops join it.
    levels: usize,
    notes: Vec<(Span, String)>,
}

/// What has to stand right before a loop, and right after it.
struct Around {
    before: Block,
    after: Block,
}

/// `facts` are those before the loop. `inspect` holds where the loop's level and mark allow it.
fn parallelise_loop(
    program: &mut Program,
    statement: Statement,
    facts: &Facts,
    inspect: Inspect,
) -> Result<Block> {
    let span = statement.span;
    let Kind::For(mut repeat) = statement.kind else {
        unreachable!("only a `for` is parallel")
    };
    let Parallel { level, demand, .. } = *repeat.parallel.as_ref().expect("the loop is parallel");
    let may_inspect = level == Level::Invocations && demand == Demand::Proof;
    let rules = Rules {
        is_trusted: matches!(demand, Demand::Trust | Demand::Proved),
        inspect: if may_inspect {
            inspect
        } else {
            Inspect::Nowhere
        },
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
        return with_last_writer(program, repeat, span, facts, rules.inspect, remedies);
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
    let around = Around {
        before: Vec::new(),
        after,
    };
    code.extend(finish(program, repeat, span, facts, remedies, around)?);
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
        notes: explanations::notes(program, &dependences, &parallelism, repeat.demand()),
        uncontested_if: parallelism.uncontested_if,
        guards: parallelism.guards,
    })
}

/// For a loop whose stores may meet. Where the arguments can rule that out, the host chooses a version without
/// inspector loops.
fn with_last_writer(
    program: &mut Program,
    mut repeat: For,
    span: Span,
    facts: &Facts,
    inspect: Inspect,
    remedies: Remedies,
) -> Result<Block> {
    let as_written = Kind::For(repeat.clone()).at(span);
    let after = updates::share(program, &mut repeat, &remedies.shared);
    let inspectors =
        match last_writer::guard_stores(program, &mut repeat, &remedies.contested, span) {
            Err(_) if inspect == Inspect::Irregular => {
                return parallelise_loop(program, as_written, facts, Inspect::Unavoidable);
            }
            guarded => guarded?,
        };
    let uncontested_if = remedies.uncontested_if.as_ref();
    let is_uncontested =
        uncontested_if.and_then(|condition| condition.as_value(&mut program.values));
    let around = Around {
        before: inspectors,
        after,
    };
    let guarded = finish(program, repeat, span, facts, remedies, around)?;
    let Some(is_uncontested) = is_uncontested else {
        return Ok(guarded);
    };
    let copy = Copier::default().block(program, &[as_written]).remove(0);
    let plain = parallelise_loop(program, copy, facts, Inspect::Unavoidable)?;
    Ok(vec![Kind::If(is_uncontested, plain, guarded).at(span)])
}

/// The loop, whose updates have been shared and whose stores are guarded, with all that comes before and after it.
fn finish(
    program: &mut Program,
    mut repeat: For,
    span: Span,
    facts: &Facts,
    remedies: Remedies,
    around: Around,
) -> Result<Block> {
    let Around { before, mut after } = around;
    let mut code = Vec::new();
    let mut notes = remedies.notes;
    let guards = &remedies.guards;
    old_value_checks::insert(
        program,
        &mut repeat,
        remedies.levels,
        guards,
        span,
        &mut code,
    );
    for _ in 0..remedies.levels {
        notes.push(collapse::outermost_two(program, &mut repeat, &mut code));
    }
    let is_on_host = repeat.level() != Some(Level::Threads);
    let too_short = (is_on_host && !remedies.requirements.is_empty()).then(|| {
        vec![is_too_short_to_race(
            program,
            &repeat,
            &after,
            facts.clone(),
        )]
    });
    for (Requirement { condition, danger }, at) in remedies.requirements {
        let mut alternatives = condition.alternatives().to_vec();
        alternatives.extend(too_short.clone());
        code.push(Kind::Require(alternatives, Message::new(explanations::panic(danger))).at(at));
        notes.push((
            at,
            "the host checks that the arguments keep iterations apart".into(),
        ));
    }
    code.extend(before);
    if program.checks_promises && repeat.demand() == Some(Demand::Trust) {
        // The task right after a loop finishes its reductions, so these come last.
        after.extend(independence_check::watch(
            program,
            &mut repeat,
            span,
            &mut code,
        ));
    }
    if is_on_host {
        thread_marks::hoist(program, &mut repeat, &mut code);
        after.extend(usize_updates::gather_products(
            program,
            &mut repeat,
            &mut code,
        )?);
    }
    if let Some(parallel) = &mut repeat.parallel {
        parallel.notes.append(&mut notes);
    }
    code.push(Kind::For(repeat).at(span));
    code.extend(after);
    Ok(code)
}

/// At least zero if the loop is right whatever its indices are. One iteration meets no other, though a reduction, which
/// is applied `after` the loop, would still move its update past its other accesses to that memory.
fn is_too_short_to_race(program: &Program, repeat: &For, after: &Block, mut facts: Facts) -> Poly {
    let iteration = Effects::of_iteration(program, repeat);
    let is_one_safe = Effects::of(program, after).memory_commutes_with(&iteration);
    -facts.poly(&program.values, repeat.count) + i128::from(is_one_safe)
}
