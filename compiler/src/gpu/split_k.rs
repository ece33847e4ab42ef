//! Split-K: cuts a long inner reduction into parts where the loop around it is too short to fill a GPU.
//!
//! ```text
//! parallel for i { for k { s += f(i, k) }; out[i] = s }
//!   =>   parallel for (part, i) { partials[part][i] = sum of f(i, k) over the part }
//!        parallel for i { for part { s += partials[part][i] }; out[i] = s }
//! ```
//!
//! Sound if the inner loop has no effect but its own reductions, and the code before it none, as both loops run that.

use super::inner_loops::{self, InnerLoop};
use super::{Version, segmented};
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::at;
use crate::ir::scratch;
use crate::ir::{Block, Copier, For, Kind, Op, Place, Program, Statement, Value};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// Threads that keep a large GPU busy.
const THREADS: u32 = 1 << 18;
/// A loop of fixed length stays whole if it is shorter.
const LONG: u32 = 4096;
/// The fewest rounds that a thread should get.
const FEWEST_ROUNDS: u32 = 32;
/// The parts that are worth a second task, and the most that it should add up.
const FEWEST_PARTS: u32 = 8;
const MOST_PARTS: u32 = 256;

struct Split<'a> {
    outer: &'a For,
    reduction: &'a InnerLoop,
    parts: Value,
    /// A tuple of totals for each part of each iteration.
    partials: Place,
    span: Span,
}

pub fn version(program: &mut Program, outer: &For, span: Span) -> Option<Version> {
    let invariance = Invariance::of(&program.values, outer);
    let is_long = |statement: &Statement| {
        matches!(&statement.kind, Kind::For(inner) if invariance.holds(&program.values, inner.count)
            && program.values.fixed(inner.count).is_none_or(|count| count >= LONG))
    };
    if !outer.body.iter().any(is_long) {
        return None;
    }
    let (loops, after) = inner_loops::cut(program, outer)?;
    let [reduction] = &loops[..] else {
        return None;
    };
    if !only_reduces_loads(program, reduction) {
        return None;
    }

    // A part is for a whole group if its rounds lie side by side, and else for one thread.
    let is_contiguous = segmented::length(program, outer, &reduction.inner).is_some();
    let width = if is_contiguous { GROUP_SIZE } else { 1 };
    let iterations = program.apply(Op::Max, outer.count, 1);
    let possible = program.apply(Op::Div, reduction.inner.count, FEWEST_ROUNDS * width);
    let wanted = program.apply(Op::Div, THREADS / width, iterations);
    let most = program.apply(Op::Min, possible, MOST_PARTS);
    let parts = program.apply(Op::Min, wanted, most);
    let when = program.apply(Op::Le, FEWEST_PARTS, parts);
    let parts = program.apply(Op::Max, parts, 1);

    let mut code = Vec::new();
    let types = reduction
        .reductions
        .iter()
        .map(|own| program.values[own.total].ty.clone());
    let ty = Ty::Tuple(types.collect());
    let count = program.apply(Op::Mul, outer.count, parts);
    let split = Split {
        outer,
        reduction,
        parts,
        partials: scratch::allocate(program, "partials", ty, count, span, &mut code).into(),
        span,
    };
    code.push(split.reduce_parts(program, count, is_contiguous));
    code.push(split.finish(program, &after));
    Some(Version { when, code })
}

fn only_reduces_loads(
    program: &Program,
    InnerLoop {
        inner, reductions, ..
    }: &InnerLoop,
) -> bool {
    let mut round = Effects::of_iteration(program, inner);
    round
        .reductions
        .retain(|total| reductions.iter().all(|own| own.total != *total));
    !round.are_visible() && !reductions.is_empty() && !strides::loads(&inner.body).is_empty()
}

impl Split<'_> {
    fn totals(&self) -> Vec<Value> {
        self.reduction
            .reductions
            .iter()
            .map(|own| own.total)
            .collect()
    }

    /// The first loop, of `count` iterations.
    fn reduce_parts(&self, program: &mut Program, count: Value, is_contiguous: bool) -> Statement {
        let InnerLoop {
            before,
            inner,
            reductions,
        } = self.reduction;
        let size = program.apply(Op::DivCeil, inner.count, self.parts);
        let counter = program.values.bind(Ty::USIZE);
        let [part, iteration] = program.div_rem(counter, self.outer.count);
        let start = program.apply(Op::Mul, part, size);
        let left = program.values.op(
            Op::Count { inclusive: false },
            Ty::USIZE,
            &[start, inner.count],
        );
        let round = program.values.bind(Ty::USIZE);
        let mut copier = Copier::with([(self.outer.counter, iteration)]);
        let before = copier.block(program, before);
        copier
            .values
            .insert(inner.counter, program.apply(Op::Add, start, round));
        let of_part = InnerLoop {
            before,
            inner: For {
                counter: round,
                count: program.apply(Op::Min, left, size),
                body: copier.block(program, &inner.body),
                parallel: None,
                ..*inner
            },
            reductions: reductions.clone(),
        };
        let slot = at(&self.partials, counter);
        let totals = program
            .values
            .op(Op::Compose, program.type_of(&slot), &self.totals());
        let keep = [Kind::Store(slot, totals).at(self.span)];

        let note = "for a short loop around a long one: this reduces parts of the inner loop";
        let mut first = For {
            label: program.new_label(),
            counter,
            count,
            body: Vec::new(),
            parallel: scratch::noted((self.span, note)),
        };
        if is_contiguous {
            return segmented::in_segments(program, &first, &[of_part], &keep, size, self.span);
        }
        first.body = self.in_one_thread(program, &of_part, &keep);
        Kind::For(first).at(self.span)
    }

    /// The second loop: the one as written, with the partial results in place of the rounds.
    fn finish(&self, program: &mut Program, after: &[Statement]) -> Statement {
        let part = program.values.bind(Ty::USIZE);
        let index = program.affine(part, self.outer.count, self.outer.counter);
        let mut gather = Vec::new();
        let partial = program.load(at(&self.partials, index), self.span, &mut gather);
        for (total, position) in self.totals().into_iter().zip(0..) {
            gather.push(Kind::Reduce(total, program.values.part(partial, position)).at(self.span));
        }
        let over_parts = InnerLoop {
            inner: For {
                counter: part,
                count: self.parts,
                body: gather,
                parallel: None,
                ..self.reduction.inner
            },
            ..self.reduction.clone()
        };
        let second = For {
            body: self.in_one_thread(program, &over_parts, after),
            parallel: self.outer.parallel.clone(),
            ..*self.outer
        };
        Kind::For(second).at(self.span)
    }

    /// The code before a reduction, all its rounds, and what comes `after` it.
    fn in_one_thread(
        &self,
        program: &mut Program,
        reduction: &InnerLoop,
        after: &[Statement],
    ) -> Block {
        let mut body = reduction.before.clone();
        let rounds = reduction.inner.count;
        let sums = reduction.accumulate(
            program,
            &mut Copier::default(),
            rounds,
            self.span,
            &mut body,
            |_, round| round,
        );
        body.extend(Copier::with(self.totals().into_iter().zip(sums)).block(program, after));
        body
    }
}
