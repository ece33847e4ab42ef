//! Segmented reduction: a segment of neighbouring threads shares each iteration's inner loops, where an iteration walks
//! along a stretch of memory of its own, as in the sum of a row. Neighbours then load neighbouring elements.
//!
//! ```text
//! parallel for r { for j { s += a[r * n + j] }; out[r] = s }
//!   =>   groups { threads t { partial[t] = sum of every w-th round }; tree; threads t { if t % w == 0 { out[r] = s } } }
//! ```
//!
//! Sound if the rounds of every inner loop may run in any order, and the code before the last has no effect, as every
//! thread repeats it. Where a loop overwrites what that code reads, all threads read first. The host picks the
//! segment's width from the length of the loops. Float sums change their order, so `precise` kernels keep theirs.

use super::Version;
use super::inner_loops::{self, InnerLoop, combine};
use super::thread_state::{State, Survivors};
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::{at, groups, in_order, only_if, threads};
use crate::ir::{Block, Copier, For, Kind, Label, Op, Place, Program, Reduction, Statement, Value};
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
    /// The first of each segment runs this code, which ends an iteration of the loop with this label.
    First(&'a [Statement], Label),
}

impl<'a> Phase<'a> {
    fn statements(self, span: Span) -> Block {
        match self {
            Phase::All(before, Some(shared)) => {
                [before, &[Kind::For(shared.inner.clone()).at(span)]].concat()
            }
            Phase::All(code, None) | Phase::First(code, _) => code.to_vec(),
        }
    }

    fn reductions(self) -> &'a [Reduction] {
        match self {
            Phase::All(_, Some(shared)) => &shared.reductions,
            _ => &[],
        }
    }

    /// Nothing after a loop relies on the checks inside it.
    fn makes_checks_for_later(self, program: &Program) -> bool {
        matches!(self, Phase::All(before, _) if Effects::of(program, before).panics)
    }
}

/// What the phases so far have left to a group.
struct Kept {
    state: State,
    survivors: Survivors,
    /// The statements of each.
    earlier: Vec<Block>,
    /// The finished reductions, each with the array in which a segment's first thread has its total.
    totals: Vec<(Reduction, Place)>,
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
    phases.push(Phase::First(after, outer.label));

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
        let mut block = Vec::new();
        let pieces = Vec::from_iter(phases.iter().map(|phase| phase.statements(span)));
        let can_panic = phases
            .iter()
            .any(|phase| phase.makes_checks_for_later(program));
        let mut kept = Kept {
            state: State::new(program, &pieces, span, &mut block),
            survivors: Survivors::new(program, can_panic, span, &mut block),
            earlier: Vec::new(),
            totals: Vec::new(),
        };
        for (&phase, piece) in phases.iter().zip(pieces) {
            let open = Vec::from_iter(phase.reductions().iter().map(|&reduction| {
                let ty = Ty::Array(
                    program.values[reduction.total].ty.clone().into(),
                    GROUP_SIZE,
                );
                (
                    reduction,
                    program.declare("_partials", ty, span, &mut block),
                )
            }));
            block.push(threads(program, GROUP_SIZE, span, |program, thread| {
                let iteration = iteration_of(program, thread);
                let copier = Copier::with([(outer.counter, iteration)]);
                let code = self.thread(program, phase, &kept, &open, thread, copier);
                let is_real = program.apply(Op::Lt, iteration, outer.count);
                vec![only_if(is_real, code, span)]
            }));
            if !open.is_empty() {
                block.push(self.tree(program, &open));
            }
            kept.earlier.push(piece);
            kept.totals.extend(open);
        }
        block
    }

    /// What one thread does in a phase. It leaves its sums in `open`.
    fn thread(
        &self,
        program: &mut Program,
        phase: Phase,
        kept: &Kept,
        open: &[(Reduction, Place)],
        thread: Value,
        mut copier: Copier,
    ) -> Block {
        let span = self.span;
        let position = self.position(program, thread);
        let first = program.apply(Op::Sub, thread, position);
        let mut code = Vec::new();
        kept.state.resume(
            program,
            &mut copier,
            thread,
            &kept.earlier.concat(),
            &mut code,
        );
        for (reduction, partials) in &kept.totals {
            let total = program.load(at(partials, first), span, &mut code);
            copier.values.insert(reduction.total, total);
        }
        match phase {
            Phase::All(before, shared) => {
                code.extend(copier.block(program, before));
                kept.state.suspend(&copier, thread, before, &mut code);
                if let Some(shared) = shared {
                    let sums = self.share_of(program, shared, &mut copier, position, &mut code);
                    for ((_, partials), sum) in open.iter().zip(sums) {
                        code.push(Kind::Store(at(partials, thread), sum).at(span));
                    }
                }
                code = kept.survivors.watch(program, thread, code);
            }
            Phase::First(after, label) => {
                let is_first = program.apply(Op::Eq, position, 0);
                let after = copier.round(program, label, after, span);
                code.push(only_if(is_first, after, span));
            }
        }
        if kept.earlier.is_empty() {
            return code;
        }
        kept.survivors.guard(program, thread, code)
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
