//! Loop collapsing: each round of a short loop of atomic updates gets an invocation of its own.
//!
//! ```text
//! parallel for p { let c = cell(p); for k in 0..3 { atomic g[c + k] += w } }
//!   =>   parallel for (p, k) { let c = cell(p); atomic g[c + k] += w }
//! ```
//!
//! Memory takes the updates of neighbouring invocations at once if they lie side by side, as those of one iteration
//! tend to, and one at a time if they are scattered.
//!
//! Sound if the iteration's only effects are updates that commute, all in that loop, whose rounds pass nothing on. It
//! pays if the code around that loop is light, since every invocation repeats it.

use super::Version;
use crate::analysis::cost::size;
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::loops::note;
use crate::ir::{self, Copier, For, Kind, Op, Program, Statement, Substitution};
use crate::types::Ty;

const MOST_ROUNDS: u32 = 16;
/// For the code that is repeated, as `size` counts. One scattered update costs more than all of it.
const BUDGET: usize = 200;

pub fn version(program: &mut Program, outer: &For, span: Span) -> Option<Version> {
    let (inner, at) = short_loop(program, outer)?;
    let mut around = outer.body.clone();
    ir::rewrite(&mut around, &mut |statement, block| {
        if statement.kind.label() != Some(inner.label) {
            block.push(statement);
        }
    });
    if !is_sound(program, outer, inner, &around)
        || !is_light(program, outer, &around)
        || !is_scattered(program, outer, inner)
    {
        return None;
    }

    let counter = program.values.bind(Ty::USIZE);
    let [iteration, round] = program.div_rem(counter, inner.count);
    program.values.copy_name(outer.counter, iteration);
    program.values.copy_name(inner.counter, round);
    let mut collapsed = For {
        counter,
        count: program.apply(Op::Mul, outer.count, inner.count),
        ..outer.clone()
    };
    ir::rewrite(&mut collapsed.body, &mut |statement, block| {
        if statement.kind.label() == Some(inner.label) {
            block.extend(Copier::with([(inner.counter, round)]).round(
                program,
                inner.label,
                &inner.body,
                at,
            ));
        } else {
            block.push(statement);
        }
    });
    let mut renamed = Substitution::from_iter([(outer.counter, iteration)]);
    program
        .values
        .substitute_in(&mut collapsed.body, &mut renamed);
    let text = "each round of this loop has an invocation, so that neighbours update neighbours";
    note(&mut collapsed, at, text.into());
    Some(Version {
        when: program
            .values
            .test(Op::ProductFits, outer.count, inner.count),
        code: vec![Kind::For(collapsed).at(span)],
    })
}

/// The innermost short loop around the last atomic update, with its place in the source.
fn short_loop<'a>(program: &Program, outer: &'a For) -> Option<(&'a For, Span)> {
    let mut found = None;
    ir::visit(&outer.body, &mut |Statement { kind, span }| {
        if let Kind::For(inner) = kind
            && let Some(2..=MOST_ROUNDS) = program.values.fixed(inner.count)
            && ir::any(&inner.body, |kind| matches!(kind, Kind::Atomic { .. }))
        {
            found = Some((inner, *span));
        }
    });
    found
}

fn is_sound(program: &Program, outer: &For, inner: &For, around: &[Statement]) -> bool {
    let iteration = Effects::of_iteration(program, outer);
    let round = Effects::of_iteration(program, inner);
    iteration.memory_commutes_with(&iteration)
        && !iteration.prints
        && !round.stores()
        && !round.escapes
        && !Effects::of_scope(program, around).are_visible()
}

fn is_light(program: &Program, outer: &For, around: &[Statement]) -> bool {
    let stores = |block: &[Statement]| ir::any(block, |kind| matches!(kind, Kind::Store(..)));
    let computes_in_a_loop =
        |kind: &Kind| kind.is_loop() && kind.blocks().into_iter().any(|body| stores(body));
    let helpers = program
        .functions_of(around)
        .into_iter()
        .map(|index| &program.functions[index]);
    let in_helpers: usize = helpers
        .map(|helper| size(&program.values, &helper.body, &helper.params))
        .sum();
    !program.reaches(around, computes_in_a_loop)
        && size(&program.values, around, &[outer.counter]) + in_helpers <= BUDGET
}

/// Whether each round updates elements of its own, which neighbouring iterations do not line up.
fn is_scattered(program: &Program, outer: &For, inner: &For) -> bool {
    let values = &program.values;
    let invariance = Invariance::of(values, inner);
    !ir::any(&inner.body, |kind| {
        matches!(kind, Kind::Atomic { place, .. }
            if invariance.holds_for(values, place) || strides::is_contiguous(values, place, outer.counter))
    })
}
