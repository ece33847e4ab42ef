//! Shares an iteration's inner loops among several neighbouring threads, its lanes, where each iteration walks along a
//! stretch of memory of its own, as in the sum of a row or of a sparse row. Neighbours then load neighbouring elements.
//!
//! It applies where the rounds of every inner loop are independent but for reductions, and the code before the last of
//! them has no effect. The host picks the number of lanes from the length of the loops. Float sums change their order,
//! so `precise` kernels keep theirs.

use super::Version;
use super::thread_state::{State, unnamed};
use crate::analysis::accesses::{self, Access, Effect};
use crate::analysis::dependences::Judge;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::{at, groups, in_order, only_if, threads};
use crate::ir::{
    self, Block, Combine, Copier, For, Kind, Op, Place, Program, Reduction, Statement, Value,
};
use crate::ir::{Demand, Level, Parallel, Root, updates};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// The lengths from which an iteration gets 2 lanes, 4 lanes, and so on up to a whole group.
const DOUBLINGS: [u32; 7] = [8, 16, 64, 128, 256, 512, 1024];
/// A loop of fixed length stays with one thread if it is shorter.
pub const FEWEST_SHARED_ROUNDS: u32 = 2 * DOUBLINGS[0];
const MOST_REDUCED_WORDS: u32 = 12;

/// An inner loop whose updates have become reductions, and the code before it.
#[derive(Clone)]
pub struct Sweep {
    pub before: Block,
    pub inner: For,
    pub reductions: Vec<Reduction>,
}

/// Cuts a body at its inner loops. The block is the code after the last.
pub fn sweeps(program: &mut Program, it: &For) -> Option<(Vec<Sweep>, Block)> {
    let (mut sweeps, mut code) = (Vec::new(), Vec::new());
    for statement in unnamed(&it.body) {
        match statement.kind {
            Kind::For(mut inner)
                if program
                    .values
                    .fixed(inner.count)
                    .is_none_or(|count| count >= FEWEST_SHARED_ROUNDS) =>
            {
                let after = as_reductions(program, &mut inner)
                    .filter(|_| !strides::has_effects(it, &code))?;
                let reductions = inner
                    .parallel
                    .take()
                    .map(|it| it.reductions)
                    .unwrap_or_default();
                sweeps.push(Sweep {
                    before: std::mem::replace(&mut code, after),
                    inner,
                    reductions,
                });
            }
            _ => code.push(statement),
        }
    }
    let totals = || {
        sweeps
            .iter()
            .flat_map(|sweep| &sweep.reductions)
            .map(|it| &program.values[it.total].ty)
    };
    let regroups = totals().any(|ty| ty.lane().is_some_and(Scalar::is_float));
    let fits = !sweeps.is_empty() && totals().map(Ty::words).sum::<u32>() <= MOST_REDUCED_WORDS;
    (fits && !(regroups && program.precise)).then_some((sweeps, code))
}

pub fn version(program: &mut Program, it: &For, span: Span) -> Option<Version> {
    let length = it.body.iter().find_map(|statement| {
        if let Kind::For(inner) = &statement.kind {
            length(program, it, inner)
        } else {
            None
        }
    })?;
    let (sweeps, after) = sweeps(program, it)?;
    let code = in_lanes(program, it, &sweeps, &after, length, span);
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
    let (buffer, _) = strides::element_of(
        &strides::loads(&inner.body)
            .into_iter()
            .find(is_own_stretch)?,
    )?;
    if invariance.holds(values, inner.count) {
        return Some(inner.count);
    }
    let (len, iterations) = (
        program.values.op(Op::Len(buffer), Ty::USIZE, &[]),
        program.apply(Op::Max, outer.count, 1),
    );
    Some(program.apply(Op::Div, len, iterations))
}

pub fn in_lanes(
    program: &mut Program,
    it: &For,
    sweeps: &[Sweep],
    after: &[Statement],
    length: Value,
    span: Span,
) -> Statement {
    let zero = program.values.word(0);
    let doublings = DOUBLINGS.iter().fold(zero, |sum, least| {
        let reached = program.apply(Op::Le, *least, length);
        let reached = program.values.cast(reached, Scalar::U32);
        program.values.binary(Op::Add, sum, reached)
    });
    let (lanes, per_group) = (
        program.apply(Op::Shl, 1, doublings),
        program.apply(Op::Shr, GROUP_SIZE, doublings),
    );
    let (count, note) = (
        program.apply(Op::DivCeil, it.count, per_group),
        "for long inner loops: up to 128 threads share each iteration's",
    );
    groups(program, it, count, (span, note.into()), |program, group| {
        let loops = Vec::from_iter(sweeps.iter().map(|sweep| {
            [
                &sweep.before[..],
                &[Kind::For(sweep.inner.clone()).at(span)],
            ]
            .concat()
        }));
        let (pieces, mut block) = (
            Vec::from_iter(loops.iter().map(Vec::as_slice).chain([after])),
            Vec::new(),
        );
        let state = State::new(program, &pieces, span, &mut block);
        let mut totals = Vec::<(Reduction, Place)>::new();
        for (index, piece) in pieces.iter().enumerate() {
            let known = totals.len();
            for &reduction in sweeps.get(index).iter().flat_map(|sweep| &sweep.reductions) {
                let ty = Ty::Array(
                    program.values[reduction.total].ty.clone().into(),
                    GROUP_SIZE,
                );
                totals.push((
                    reduction,
                    program.declare("_partials", ty, span, &mut block),
                ));
            }
            block.push(threads(program, GROUP_SIZE, span, |program, thread| {
                let (local, mask) = (
                    program.apply(Op::Shr, thread, doublings),
                    program.apply(Op::Sub, lanes, 1),
                );
                let (iteration, lane) = (
                    program.affine(group, per_group, local),
                    program.apply(Op::And, thread, mask),
                );
                let (mut copier, mut code, first) = (
                    Copier::with([(it.counter, iteration)]),
                    Vec::new(),
                    program.apply(Op::Sub, thread, lane),
                );
                state.resume(
                    program,
                    &mut copier,
                    thread,
                    &pieces[..index].concat(),
                    span,
                    &mut code,
                );
                for (reduction, partials) in &totals[..known] {
                    copier.values.insert(
                        reduction.total,
                        program.load(at(partials, first), span, &mut code),
                    );
                }
                match sweeps.get(index) {
                    Some(sweep) => {
                        code.extend(copier.block(program, &sweep.before));
                        state.suspend(&copier, thread, piece, span, &mut code);
                        let sums = strided(
                            program,
                            sweep,
                            &mut copier,
                            lane,
                            lanes,
                            doublings,
                            span,
                            &mut code,
                        );
                        code.extend(totals[known..].iter().zip(sums).map(
                            |((_, partials), sum)| Kind::Store(at(partials, thread), sum).at(span),
                        ));
                    }
                    None => code.push(only_if(
                        program.apply(Op::Eq, lane, 0),
                        copier.round(program, it.label, after, span),
                        span,
                    )),
                }
                vec![only_if(
                    program.apply(Op::Lt, iteration, it.count),
                    code,
                    span,
                )]
            }));
            block.extend(
                (known < totals.len())
                    .then(|| tree(program, &totals[known..], lanes, doublings, span)),
            );
        }
        block
    })
}

/// One lane's rounds. Returns what they come to, for each reduction.
#[allow(clippy::too_many_arguments)]
fn strided(
    program: &mut Program,
    sweep: &Sweep,
    copier: &mut Copier,
    lane: Value,
    lanes: Value,
    doublings: Value,
    span: Span,
    code: &mut Block,
) -> Vec<Value> {
    let count = copier.value(program, sweep.inner.count);
    let (whole, mask) = (
        program.apply(Op::Shr, count, doublings),
        program.apply(Op::Sub, lanes, 1),
    );
    let odd = program.apply(Op::And, count, mask);
    let extra = program.apply(Op::Lt, lane, odd);
    let extra = program.values.cast(extra, Scalar::Usize);
    let rounds = program.apply(Op::Add, whole, extra);
    sweep.accumulate(program, copier, rounds, span, code, |program, round| {
        program.affine(round, lanes, lane)
    })
}

impl Sweep {
    /// Runs so many of the inner loop's rounds, which `pick` chooses. Returns what they come to, for each reduction.
    pub fn accumulate(
        &self,
        program: &mut Program,
        copier: &mut Copier,
        rounds: Value,
        span: Span,
        code: &mut Block,
        pick: impl FnOnce(&mut Program, Value) -> Value,
    ) -> Vec<Value> {
        let sums = Vec::from_iter(self.reductions.iter().map(|it| {
            let ty = program.values[it.total].ty.clone();
            let scalar = ty.as_scalar().expect("a reduction is of one scalar");
            let (sum, start) = (
                program.declare("sum", ty, span, code),
                program.values.constant(scalar, it.op.identity(scalar)),
            );
            code.push(Kind::Store(sum.clone(), start).at(span));
            sum
        }));
        code.push(in_order(program, rounds, span, |program, round| {
            copier
                .values
                .insert(self.inner.counter, pick(program, round));
            let mut body = copier.round(program, self.inner.label, &self.inner.body, span);
            ir::rewrite(&mut body, &mut |statement, block| {
                let Kind::Reduce(total, term) = statement.kind else {
                    return block.push(statement);
                };
                let Some(index) = self.reductions.iter().position(|it| it.total == total) else {
                    return block.push(statement);
                };
                combine(
                    program,
                    &sums[index],
                    self.reductions[index].op,
                    term,
                    span,
                    block,
                );
            });
            body
        }));
        sums.into_iter()
            .map(|sum| program.load(sum, span, code))
            .collect()
    }
}

pub fn combine(
    program: &mut Program,
    place: &Place,
    op: Combine,
    term: Value,
    span: Span,
    block: &mut Block,
) {
    let old = program.load(place.clone(), span, block);
    block.push(Kind::Store(place.clone(), program.values.binary(op.op(), old, term)).at(span));
}

/// Leaves in each iteration's first lane what all its lanes come to.
fn tree(
    program: &mut Program,
    totals: &[(Reduction, Place)],
    lanes: Value,
    doublings: Value,
    span: Span,
) -> Statement {
    let steps = program.values.cast(doublings, Scalar::Usize);
    in_order(program, steps, span, |program, step| {
        let step = program.values.cast(step, Scalar::U32);
        let (width, mask) = (
            program.apply(Op::Shr, lanes, step),
            program.apply(Op::Sub, lanes, 1),
        );
        let half = program.apply(Op::Div, width, 2);
        vec![threads(program, GROUP_SIZE, span, |program, thread| {
            let (lane, partner, mut block) = (
                program.apply(Op::And, thread, mask),
                program.apply(Op::Add, thread, half),
                Vec::new(),
            );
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
            vec![only_if(program.apply(Op::Lt, lane, half), block, span)]
        })]
    })
}

/// Makes an inner loop's updates reductions, if its rounds are otherwise independent whatever the arguments are.
/// Returns the statements that have to follow it.
fn as_reductions(program: &mut Program, it: &mut For) -> Option<Block> {
    let mut facts = Facts::default();
    facts.enter(
        &program.values,
        &Kind::For(For {
            body: Vec::new(),
            parallel: None,
            ..*it
        }),
        0,
    );
    let accesses = accesses::of_loop(program, it, &mut facts);
    let verdict = Judge::new(program, it, &accesses, Demand::Nothing)
        .verdict()
        .ok()
        .filter(|_| it.early_exit().is_none())?;
    let invariance = Invariance::of(&program.values, it);
    let is_reduction = |access: &Access| match access.effect {
        Effect::Update(value, _) => {
            verdict.shared.contains(&value)
                && access
                    .place
                    .indices()
                    .all(|it| invariance.holds(&program.values, it))
        }
        _ => false,
    };
    let is_own_element = |access: &Access| match access.effect {
        Effect::Update(value, _) | Effect::Ticket(value, _) if verdict.shared.contains(&value) => {
            false
        }
        effect => effect == Effect::Read || matches!(access.place.root, Root::Buffer(_)),
    };
    let fits = |access: &Access| {
        if is_reduction(access) {
            matches!(access.place.root, Root::Var(_))
        } else {
            is_own_element(access)
        }
    };
    if !verdict.conditions.is_empty() || !accesses.list.iter().all(fits) {
        return None;
    }
    it.parallel = Some(Parallel::new(Level::Threads, Demand::Nothing));
    Some(updates::share(
        program,
        it,
        &verdict
            .shared
            .iter()
            .map(|value| (*value, accesses.updates[value].clone()))
            .collect(),
        |values, place| invariance.holds_for(values, place),
    ))
}
