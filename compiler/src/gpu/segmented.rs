//! Segmented reduction: a segment of neighbouring threads shares each iteration's inner loops, where an iteration walks
//! along a stretch of memory of its own, as in the sum of a row. Neighbours then load neighbouring elements.
//!
//! ```text
//! parallel for r { for j { s += a[r * n + j] }; out[r] = s }
//!   =>   groups { threads t { partial[t] = sum of every w-th round }; tree; threads t { if t % w == 0 { out[r] = s } } }
//! ```
//!
//! Sound if the rounds of every inner loop may run in any order, and the code before the last has no effect, as every
//! thread repeats it. Where a loop overwrites what that code reads, all threads read first. The host picks the segment's
//! width from the length of the loops. Float sums change their order, so `precise` kernels keep theirs.

use super::Version;
use super::inner_loops::{self, InnerLoop, combine};
use super::thread_state::State;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::{at, groups, in_order, only_if, threads};
use crate::ir::{Block, Copier, For, Kind, Op, Place, Program, Reduction, Statement, Value};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// The lengths from which an iteration gets 2 threads, 4 threads, and so on up to a whole group.
const DOUBLINGS: [u32; 7] = [8, 16, 64, 128, 256, 512, 1024];

pub fn version(program: &mut Program, outer: &For, span: Span) -> Option<Version> {
    let length = outer
        .body
        .iter()
        .find_map(|statement| match &statement.kind {
            Kind::For(inner) => length(program, outer, inner),
            _ => None,
        })?;
    let (loops, after) = inner_loops::cut(program, outer)?;
    let code = in_segments(program, outer, &loops, &after, length, span);
    Some(Version {
        when: program.apply(Op::Le, DOUBLINGS[0], length),
        code: vec![code],
    })
}

/// If the inner loop walks along a stretch that is the iteration's own, how long that is on average.
pub fn length(program: &mut Program, outer: &For, inner: &For) -> Option<Value> {
    let values = &program.values;
    let invariance = Invariance::of(values, outer);
    let is_own_stretch = |place: &Place| {
        strides::is_contiguous(values, place, inner.counter)
            && !strides::is_known_from(values, place, &[inner.counter], &invariance)
            && !strides::is_contiguous(values, place, outer.counter)
    };
    let stretch = strides::loads(&inner.body)
        .into_iter()
        .find(is_own_stretch)?;
    let (buffer, _) = strides::element_of(&stretch)?;
    if invariance.holds(values, inner.count) {
        return Some(inner.count);
    }
    let len = program.values.op(Op::Len(buffer), Ty::USIZE, &[]);
    let iterations = program.apply(Op::Max, outer.count, 1);
    Some(program.apply(Op::Div, len, iterations))
}

/// What the threads do between two barriers.
#[derive(Clone, Copy)]
enum Phase<'a> {
    /// Each runs this code, and then its share of the loop's rounds if there is one.
    All(&'a [Statement], Option<&'a InnerLoop>),
    /// The first of each segment runs this code.
    First(&'a [Statement]),
}

impl Phase<'_> {
    fn statements(self, span: Span) -> Block {
        match self {
            Phase::All(before, Some(shared)) => {
                [before, &[Kind::For(shared.inner.clone()).at(span)]].concat()
            }
            Phase::All(code, None) | Phase::First(code) => code.to_vec(),
        }
    }
}

/// The threads of one iteration.
struct Segment {
    /// `1 << doublings`
    width: Value,
    doublings: Value,
    span: Span,
}

pub fn in_segments(
    program: &mut Program,
    outer: &For,
    loops: &[InnerLoop],
    after: &[Statement],
    length: Value,
    span: Span,
) -> Statement {
    let mut phases = Vec::new();
    for shared in loops {
        if shared.overwrites_inputs(program) {
            phases.extend([
                Phase::All(&shared.before, None),
                Phase::All(&[], Some(shared)),
            ]);
        } else {
            phases.push(Phase::All(&shared.before, Some(shared)));
        }
    }
    phases.push(Phase::First(after));

    let segment = Segment::for_length(program, length, span);
    let per_group = program.apply(Op::Shr, GROUP_SIZE, segment.doublings);
    let count = program.apply(Op::DivCeil, outer.count, per_group);
    let note = "for long inner loops: up to 128 threads share each iteration's";
    groups(
        program,
        outer,
        count,
        (span, note.into()),
        |program, group| {
            segment.group(program, outer, &phases, |program, thread| {
                let local = program.apply(Op::Shr, thread, segment.doublings);
                program.affine(group, per_group, local)
            })
        },
    )
}

impl Segment {
    fn for_length(program: &mut Program, length: Value, span: Span) -> Segment {
        let mut doublings = program.values.word(0);
        for least in DOUBLINGS {
            let is_reached = program.apply(Op::Le, least, length);
            let step = program.values.cast(is_reached, Scalar::U32);
            doublings = program.values.binary(Op::Add, doublings, step);
        }
        Segment {
            width: program.apply(Op::Shl, 1, doublings),
            doublings,
            span,
        }
    }

    /// `number % width`
    fn position(&self, program: &mut Program, number: Value) -> Value {
        let mask = program.apply(Op::Sub, self.width, 1);
        program.apply(Op::And, number, mask)
    }

    /// The code of a group, whose threads belong to the iterations that `iteration_of` gives.
    fn group(
        &self,
        program: &mut Program,
        outer: &For,
        phases: &[Phase],
        iteration_of: impl Fn(&mut Program, Value) -> Value,
    ) -> Block {
        let span = self.span;
        let pieces = Vec::from_iter(phases.iter().map(|phase| phase.statements(span)));
        let mut block = Vec::new();
        let state = State::new(
            program,
            &Vec::from_iter(pieces.iter().map(Vec::as_slice)),
            span,
            &mut block,
        );
        let mut totals = Vec::<(Reduction, Place)>::new();
        for (index, phase) in phases.iter().enumerate() {
            let known = totals.len();
            if let Phase::All(_, Some(shared)) = phase {
                for &reduction in &shared.reductions {
                    let ty = Ty::Array(
                        program.values[reduction.total].ty.clone().into(),
                        GROUP_SIZE,
                    );
                    totals.push((
                        reduction,
                        program.declare("_partials", ty, span, &mut block),
                    ));
                }
            }
            let (finished, open) = totals.split_at(known);
            block.push(threads(program, GROUP_SIZE, span, |program, thread| {
                let iteration = iteration_of(program, thread);
                let position = self.position(program, thread);
                let first = program.apply(Op::Sub, thread, position);
                let mut copier = Copier::with([(outer.counter, iteration)]);
                let mut code = Vec::new();
                state.resume(
                    program,
                    &mut copier,
                    thread,
                    &pieces[..index].concat(),
                    span,
                    &mut code,
                );
                for (reduction, partials) in finished {
                    let total = program.load(at(partials, first), span, &mut code);
                    copier.values.insert(reduction.total, total);
                }
                match *phase {
                    Phase::All(before, shared) => {
                        code.extend(copier.block(program, before));
                        state.suspend(&copier, thread, before, span, &mut code);
                        let sums = shared.map(|shared| {
                            self.share_of(program, shared, &mut copier, position, &mut code)
                        });
                        for ((_, partials), sum) in open.iter().zip(sums.unwrap_or_default()) {
                            code.push(Kind::Store(at(partials, thread), sum).at(span));
                        }
                    }
                    Phase::First(after) => {
                        let is_first = program.apply(Op::Eq, position, 0);
                        code.push(only_if(
                            is_first,
                            copier.round(program, outer.label, after, span),
                            span,
                        ));
                    }
                }
                vec![only_if(
                    program.apply(Op::Lt, iteration, outer.count),
                    code,
                    span,
                )]
            }));
            if !open.is_empty() {
                block.push(self.tree(program, open));
            }
        }
        block
    }

    /// The rounds of the thread at this position. Returns what they come to, for each reduction.
    fn share_of(
        &self,
        program: &mut Program,
        shared: &InnerLoop,
        copier: &mut Copier,
        position: Value,
        code: &mut Block,
    ) -> Vec<Value> {
        let count = copier.value(program, shared.inner.count);
        let whole = program.apply(Op::Shr, count, self.doublings);
        let left_over = self.position(program, count);
        let has_extra = program.apply(Op::Lt, position, left_over);
        let extra = program.values.cast(has_extra, Scalar::Usize);
        let rounds = program.apply(Op::Add, whole, extra);
        shared.accumulate(
            program,
            copier,
            rounds,
            self.span,
            code,
            |program, round| program.affine(round, self.width, position),
        )
    }

    /// Leaves with each segment's first thread what all its threads come to.
    fn tree(&self, program: &mut Program, totals: &[(Reduction, Place)]) -> Statement {
        let span = self.span;
        let steps = program.values.cast(self.doublings, Scalar::Usize);
        in_order(program, steps, span, |program, step| {
            let step = program.values.cast(step, Scalar::U32);
            let active = program.apply(Op::Shr, self.width, step);
            let half = program.apply(Op::Div, active, 2);
            vec![threads(program, GROUP_SIZE, span, |program, thread| {
                let position = self.position(program, thread);
                let partner = program.apply(Op::Add, thread, half);
                let mut block = Vec::new();
                for (reduction, partials) in totals {
                    let term = program.load(at(partials, partner), span, &mut block);
                    combine(
                        program,
                        &at(partials, thread),
                        reduction.op,
                        term,
                        span,
                        &mut block,
                    );
                }
                vec![only_if(program.apply(Op::Lt, position, half), block, span)]
            })]
        })
    }
}
