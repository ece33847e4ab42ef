//! Gives each round of a short loop of atomic updates an invocation of its own.
//!
//! A particle that adds to the nodes around it is such a loop. Memory takes the updates of neighbouring invocations at
//! once if they lie side by side, as those of one iteration tend to, and one at a time if they are scattered.
//!
//! It applies where that loop holds all the iteration's effects, its rounds pass nothing on, and the code around it is
//! light, since every invocation repeats that.

use super::Version;
use crate::analysis::cost::size;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::loops::note;
use crate::ir::{self, Copier, For, Kind, Level, Op, Program, Root, Statement, Substitution};
use crate::types::Ty;

const MOST_ROUNDS: u32 = 16;
/// For the code that is repeated, as `size` counts. One scattered update costs more than all of it.
const BUDGET: usize = 200;

pub fn version(program: &mut Program, it: &For, span: Span) -> Option<Version> {
    let (inner, rounds, at) =
        short_loop(program, it).filter(|_| it.level() == Some(Level::Invocations))?;
    let mut around = it.body.clone();
    ir::rewrite(&mut around, &mut |statement, block| {
        block.extend(Some(statement).filter(|it| it.kind.label() != Some(inner.label)))
    });
    let is_effect = |kind: &Kind| {
        matches!(
            kind,
            Kind::Atomic { .. } | Kind::Reduce(..) | Kind::Print(..)
        )
    };
    if ir::any(&around, is_effect)
        || !is_light(program, it, &around)
        || !rounds_scatter(program, it, inner)
    {
        return None;
    }

    let counter = program.values.bind(Ty::USIZE);
    let [iteration, round] = program.div_rem(counter, rounds);
    program.values.copy_name(it.counter, iteration);
    program.values.copy_name(inner.counter, round);
    let mut fanned = For {
        counter,
        count: program.apply(Op::Mul, it.count, rounds),
        ..it.clone()
    };
    ir::rewrite(
        &mut fanned.body,
        &mut |statement, block| match statement.kind.label() {
            Some(label) if label == inner.label => block.extend(
                Copier::with([(inner.counter, round)]).round(program, label, &inner.body, at),
            ),
            _ => block.push(statement),
        },
    );
    program.values.substitute_in(
        &mut fanned.body,
        &mut Substitution::from_iter([(it.counter, iteration)]),
    );
    note(
        &mut fanned,
        at,
        "each round of this loop has an invocation, so that neighbours update neighbours".into(),
    );
    let when = program.values.test(Op::ProductFits, it.count, inner.count);
    Some(Version {
        when,
        code: vec![Kind::For(fanned).at(span)],
    })
}

/// The innermost short loop around the last atomic update, with its rounds and its place in the source.
fn short_loop<'a>(program: &Program, it: &'a For) -> Option<(&'a For, u32, Span)> {
    let mut found = None;
    ir::visit(&it.body, &mut |Statement { kind, span }| {
        if let Kind::For(inner) = kind
            && let Some(rounds @ 2..=MOST_ROUNDS) = program.values.fixed(inner.count)
            && ir::any(&inner.body, |kind| matches!(kind, Kind::Atomic { .. }))
        {
            found = Some((inner, rounds, *span));
        }
    });
    found.filter(|_| it.outer_writes().is_empty())
}

fn is_light(program: &Program, it: &For, around: &[Statement]) -> bool {
    let computes_in_a_loop = |kind: &Kind| {
        kind.is_loop()
            && kind
                .blocks()
                .into_iter()
                .any(|body| ir::any(body, |kind| matches!(kind, Kind::Store(..))))
    };
    let helpers = program
        .functions_of(around)
        .into_iter()
        .map(|index| &program.functions[index]);
    let helpers = helpers.map(|helper| size(&program.values, &helper.body, &helper.params));
    !program.reaches(around, computes_in_a_loop)
        && size(&program.values, around, &[it.counter]) + helpers.sum::<usize>() <= BUDGET
}

/// Whether the rounds are independent, and update elements of their own that neighbouring iterations do not line up.
fn rounds_scatter(program: &Program, it: &For, inner: &For) -> bool {
    let (values, mut roots, mut updates) = (&program.values, Vec::new(), Vec::new());
    ir::visit(&it.body, &mut |Statement { kind, .. }| {
        roots.extend(kind.operands());
        if let Kind::Atomic {
            place, previous, ..
        } = kind
        {
            updates.push((place, previous));
        }
    });
    let used = values.reachable(roots, |_| false);
    let invariance = Invariance::of(values, inner);
    let is_updated = |root: Root| updates.iter().any(|(place, _)| place.root == root);
    inner.early_exit().is_none()
        && inner.outer_writes().is_empty()
        && !ir::any(&it.body, |kind| {
            kind.is_print() || matches!(kind, Kind::Load(_, place) if is_updated(place.root))
        })
        && updates.iter().all(|(place, previous)| {
            used.binary_search(previous).is_err()
                && place
                    .indices()
                    .any(|index| invariance.varies(values, index))
                && !strides::is_contiguous(values, place, it.counter)
        })
}
