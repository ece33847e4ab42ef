//! Cuts a long inner reduction into parts where the loop around it is too short to fill a GPU. One task reduces each
//! part into scratch, and a second runs the loop as written, over those partial results.
//!
//! It applies as `lanes` does, to a body with one inner loop that has the same count in every iteration and stores nothing.

use super::Version;
use super::segmented::{self, Sweep};
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::at;
use crate::ir::scratch;
use crate::ir::{self, Copier, Demand, For, Kind, Level, Op, Parallel, Place, Program};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// Threads that keep a large GPU busy.
const THREADS: u32 = 1 << 18;
/// The fewest rounds that a thread should get, and the most parts that the second task should add up.
const FEWEST_ROUNDS: u32 = 32;
const MOST_PARTS: u32 = 256;

pub fn version(program: &mut Program, it: &For, span: Span) -> Option<Version> {
    let invariance = Invariance::of(&program.values, it);
    let is_long = |kind: &Kind| matches!(kind, Kind::For(inner) if invariance.holds(&program.values, inner.count) && program.values.fixed(inner.count).is_none_or(|count| count >= 4096));
    let (sweeps, after) = it
        .body
        .iter()
        .any(|it| is_long(&it.kind))
        .then(|| segmented::sweeps(program, it))
        .flatten()?;
    let [
        sweep @ Sweep {
            before,
            inner,
            reductions,
        },
    ] = &sweeps[..]
    else {
        return None;
    };
    let is_foreign = |kind: &Kind| matches!(kind, Kind::Reduce(total, _) if !reductions.iter().any(|it| it.total == *total));
    let has_effects = !inner.outer_writes().is_empty()
        || ir::any(&inner.body, |kind| {
            is_foreign(kind) || matches!(kind, Kind::Atomic { .. } | Kind::Print(..))
        });
    if has_effects
        || reductions.is_empty()
        || strides::loads(&inner.body).is_empty()
        || invariance.varies(&program.values, inner.count)
    {
        return None;
    }

    // A part is for a whole group if its rounds lie side by side, and else for one thread.
    let width = if segmented::length(program, it, inner).is_some() {
        GROUP_SIZE
    } else {
        1
    };
    let (iterations, most) = (
        program.apply(Op::Max, it.count, 1),
        program.apply(Op::Div, inner.count, FEWEST_ROUNDS * width),
    );
    let (wanted, most) = (
        program.apply(Op::Div, THREADS / width, iterations),
        program.apply(Op::Min, most, MOST_PARTS),
    );
    let parts = program.apply(Op::Min, wanted, most);
    let (when, parts) = (
        program.apply(Op::Le, 8, parts),
        program.apply(Op::Max, parts, 1),
    );
    let (size, count) = (
        program.apply(Op::DivCeil, inner.count, parts),
        program.apply(Op::Mul, it.count, parts),
    );

    let mut code = Vec::new();
    let ty = Ty::Tuple(
        reductions
            .iter()
            .map(|it| program.values[it.total].ty.clone())
            .collect(),
    );
    let partials = Place {
        root: scratch::allocate(program, "partials", ty.clone(), count, span, &mut code),
        path: Vec::new(),
    };

    let counter = program.values.bind(Ty::USIZE);
    let [part, iteration] = program.div_rem(counter, it.count);
    let start = program.apply(Op::Mul, part, size);
    let left = program.values.op(
        Op::Count { inclusive: false },
        Ty::USIZE,
        &[start, inner.count],
    );
    let (mut copier, round) = (
        Copier::with([(it.counter, iteration)]),
        program.values.bind(Ty::USIZE),
    );
    let before_part = copier.block(program, before);
    copier
        .values
        .insert(inner.counter, program.apply(Op::Add, start, round));
    let of_part = For {
        counter: round,
        count: program.apply(Op::Min, left, size),
        body: copier.block(program, &inner.body),
        ..inner.clone()
    };
    let of_part = Sweep {
        before: before_part,
        inner: of_part,
        reductions: reductions.clone(),
    };
    let totals = Vec::from_iter(reductions.iter().map(|it| it.total));
    let keep = [Kind::Store(
        at(&partials, counter),
        program.values.op(Op::Compose, ty, &totals),
    )
    .at(span)];

    let note = (
        span,
        "for a short loop around a long one: this reduces parts of the inner loop".into(),
    );
    let parallel = Some(Parallel {
        notes: vec![note],
        ..Parallel::new(Level::Invocations, Demand::Nothing)
    });
    let mut first = For {
        label: program.new_label(),
        counter,
        count,
        body: of_part.before.clone(),
        parallel,
    };
    code.push(if width == 1 {
        let sums = of_part.accumulate(
            program,
            &mut Copier::default(),
            of_part.inner.count,
            span,
            &mut first.body,
            |_, round| round,
        );
        first
            .body
            .extend(Copier::with(totals.iter().copied().zip(sums)).block(program, &keep));
        Kind::For(first).at(span)
    } else {
        segmented::in_lanes(program, &first, &[of_part], &keep, size, span)
    });

    let mut second = For {
        body: before.clone(),
        ..it.clone()
    };
    let (round, mut gather) = (program.values.bind(Ty::USIZE), Vec::new());
    let index = program.affine(round, it.count, it.counter);
    let partial = program.load(at(&partials, index), span, &mut gather);
    gather.extend(
        totals.iter().zip(0..).map(|(total, index)| {
            Kind::Reduce(*total, program.values.part(partial, index)).at(span)
        }),
    );
    let over_parts = Sweep {
        inner: For {
            counter: round,
            count: parts,
            body: gather,
            ..inner.clone()
        },
        ..sweep.clone()
    };
    let sums = over_parts.accumulate(
        program,
        &mut Copier::default(),
        parts,
        span,
        &mut second.body,
        |_, round| round,
    );
    second
        .body
        .extend(Copier::with(totals.into_iter().zip(sums)).block(program, &after));
    code.push(Kind::For(second).at(span));
    Some(Version { when, code })
}
