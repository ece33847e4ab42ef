//! Cuts an iteration at its long inner loops, for the passes that share those loops' rounds among threads.

use super::thread_state::unnamed;
use crate::analysis::dependences::{Dependences, Mode, Parallelism, Rules};
use crate::analysis::effects::Effects;
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::builder::in_order;
use crate::ir::{
    self, Block, Combine, Copier, Demand, For, Kind, Level, Parallel, Place, Program, Reduction,
    Root, Value, Values, updates,
};
use crate::types::{Scalar, Ty};

/// A loop of fixed length stays with one thread if it is shorter.
const FEWEST_SHARED_ROUNDS: u32 = 16;
const MOST_REDUCED_WORDS: u32 = 12;

/// An inner loop whose rounds may run in any order, as its updates have become reductions, and the code before it.
#[derive(Clone)]
pub struct InnerLoop {
    /// It has no effect outside the iteration, so any number of threads may repeat it.
    pub before: Block,
    pub inner: For,
    pub reductions: Vec<Reduction>,
}

pub fn is_long(values: &Values, inner: &For) -> bool {
    let count = values.fixed(inner.count);
    count.is_none_or(|count| count >= FEWEST_SHARED_ROUNDS)
}

/// The long loops of an iteration, if all are such loops. The block is the code after the last.
pub fn cut(program: &mut Program, outer: &For) -> Option<(Vec<InnerLoop>, Block)> {
    let iteration = Effects::of_iteration(program, outer);
    let mut loops = Vec::new();
    let mut code = Vec::new();
    for statement in unnamed(&outer.body) {
        match statement.kind {
            Kind::For(mut inner) if is_long(&program.values, &inner) => {
                let before = Effects::of(program, &code);
                if before.escapes || before.are_visible_outside(&iteration) {
                    return None;
                }
                let after = as_reductions(program, &mut inner)?;
                loops.push(InnerLoop {
                    before: std::mem::replace(&mut code, after),
                    reductions: inner.parallel.take()?.reductions,
                    inner,
                });
            }
            _ => code.push(statement),
        }
    }
    let reductions = loops.iter().flat_map(|cut| &cut.reductions);
    let totals = Vec::from_iter(reductions.map(|reduction| &program.values[reduction.total].ty));
    let regroups_floats = totals
        .iter()
        .any(|ty| ty.lane().is_some_and(Scalar::is_float));
    let fits =
        !loops.is_empty() && totals.into_iter().map(Ty::words).sum::<u32>() <= MOST_REDUCED_WORDS;
    (fits && !(regroups_floats && program.precise)).then_some((loops, code))
}

/// Makes a loop's updates reductions, if its rounds may then run in any order whatever the arguments are. Returns the
/// statements that have to follow it.
fn as_reductions(program: &mut Program, inner: &mut For) -> Option<Block> {
    let round = Effects::of_iteration(program, inner);
    if round.escapes || round.prints {
        return None;
    }
    let dependences = Dependences::of(program, inner, &Facts::default());
    let parallelism = dependences.parallelism(Rules::STRICT, &[]).ok()?;
    let can_be_shared = |access| can_be_shared(&dependences, &parallelism, access);
    if !parallelism.is_unconditional() || !(0..dependences.accesses.len()).all(can_be_shared) {
        return None;
    }
    let shared = dependences.shared_updates(&parallelism);
    inner.parallel = Some(Parallel::new(Level::Threads, Demand::Nothing));
    Some(updates::share(program, inner, &shared))
}

/// Each thread has its own copy of the iteration's variables, so rounds may pass on nothing in those but totals.
fn can_be_shared(dependences: &Dependences, parallelism: &Parallelism, position: usize) -> bool {
    let access = &dependences.accesses[position];
    let is_variable = matches!(access.place.root, Root::Var(_));
    let is_shared = parallelism.shared.contains(&position);
    match access.mode {
        Mode::Read | Mode::Mark(_) => true,
        // The old values that one iteration gets come in its own order.
        Mode::Fetch(_) if is_shared => false,
        Mode::Update(_) | Mode::Fetch(_) if access.update.is_none() => true,
        _ if is_shared => is_variable && dependences.is_reduction(parallelism, position),
        _ => !is_variable,
    }
}

impl InnerLoop {
    /// Whether a round may change what the code before the loop reads.
    pub fn overwrites_inputs(&self, program: &Program) -> bool {
        let mut before = Effects::of(program, &self.before);
        let round = Effects::of_iteration(program, &self.inner);
        before.retain(|root| round.changes(root));
        before.touches().next().is_some()
    }

    /// Runs so many of the loop's rounds, which `pick` chooses. Returns what they come to, for each reduction.
    pub fn accumulate(
        &self,
        program: &mut Program,
        copier: &mut Copier,
        rounds: Value,
        span: Span,
        code: &mut Block,
        pick: impl FnOnce(&mut Program, Value) -> Value,
    ) -> Vec<Value> {
        let sums = Vec::from_iter(self.reductions.iter().map(|reduction| {
            let ty = program.values[reduction.total].ty.clone();
            let scalar = ty.as_scalar().expect("a reduction is of one scalar");
            let sum = program.declare("sum", ty, span, code);
            let start = program
                .values
                .constant(scalar, reduction.op.identity(scalar));
            code.push(Kind::Store(sum.clone(), start).at(span));
            sum
        }));
        code.push(in_order(program, rounds, span, |program, round| {
            copier
                .values
                .insert(self.inner.counter, pick(program, round));
            let mut body = copier.round(program, self.inner.label, &self.inner.body, span);
            ir::rewrite(&mut body, &mut |statement, block| {
                if let Kind::Reduce(total, term) = statement.kind
                    && let Some(index) = self.reductions.iter().position(|own| own.total == total)
                {
                    combine(
                        program,
                        &sums[index],
                        self.reductions[index].op,
                        term,
                        span,
                        block,
                    );
                } else {
                    block.push(statement);
                }
            });
            body
        }));
        sums.into_iter()
            .map(|sum| program.load(sum, span, code))
            .collect()
    }
}

/// `place = place op term`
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
