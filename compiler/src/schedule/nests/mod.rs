//! Finds the parallelism of a nest whose outermost loop carries a dependence, after Allen and Kennedy.
//!
//! The loop is cut into parts (`distribution`), or moved below the loops inside it (`interchange`), or kept in order
//! around those, or run by diagonals (`skewing`). Each new loop gets the same treatment, until all that are long have a
//! parallel level. This only arranges loops and marks them. `parallelise` then makes the marked ones safe.
//!
//! ```text
//! for t { for i { b[i] = a[i - 1] + a[i] }; for i { a[i] = b[i] } }   =>   for t { parallel for i { .. }; parallel for i { .. } }
//! ```
//!
//! Sound because an inner loop is marked only if the order of its iterations cannot show.

mod distribution;
mod interchange;
mod skewing;

use std::slice::from_ref;

use crate::analysis::dependences::{Dependences, Parallelism, Rules, repeatable};
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::note;
use crate::ir::{
    self, Block, Copier, Demand, For, Kind, Level, Op, Parallel, Program, Statement, Value,
};

/// A loop of at most so many iterations may stay in order, and does not count as a parallel level.
const SHORT: u32 = 64;

/// How many arrangements are tried for each loop of the nest.
const TRIES: usize = 32;

const IN_ORDER: &str = "this loop runs in order, as its iterations depend on each other";

/// The code that takes the place of a loop which cannot be parallel as it stands. `facts` are those before it.
pub fn rearrange(program: &mut Program, nest: &Statement, facts: &Facts) -> Option<Block> {
    let repeat = nest.kind.as_for()?;
    let is_unmarked =
        repeat.level() == Some(Level::Invocations) && repeat.demand() == Some(Demand::Proof);
    // A list or a sparse field is tidied after the whole loop, and not between the loops inside it.
    let effects = Effects::of_statement(program, nest);
    let has_directory = effects
        .touches()
        .any(|(root, _)| program.is_directory(root));
    if !is_unmarked || has_directory {
        return None;
    }
    let mut tries = 0;
    ir::visit(from_ref(nest), &mut |statement| {
        tries += TRIES * usize::from(statement.kind.is_loop())
    });
    Scheduler { program, tries }.rearranged(repeat, nest.span, facts)
}

struct Scheduler<'a> {
    program: &'a mut Program,
    tries: usize,
}

impl Scheduler<'_> {
    fn scheduled(&mut self, repeat: For, span: Span, facts: &Facts) -> Option<Block> {
        match self.parallelism(&repeat, &[], facts) {
            Some(_) => Some(vec![marked(repeat, Demand::Proof).at(span)]),
            None => self.rearranged(&repeat, span, facts),
        }
    }

    fn rearranged(&mut self, repeat: &For, span: Span, facts: &Facts) -> Option<Block> {
        self.tries = self.tries.checked_sub(1)?;
        self.distributed(repeat, span, facts)
            .or_else(|| self.interchanged(repeat, span, facts))
            .or_else(|| self.in_order(repeat.clone(), span, facts))
            .or_else(|| self.skewed(repeat, span, facts))
    }

    /// How the loop and the `inner` ones can be parallel, if no program could tell and any arguments will do.
    fn parallelism(&mut self, repeat: &For, inner: &[Value], facts: &Facts) -> Option<Parallelism> {
        self.tries = self.tries.checked_sub(1)?;
        if !self.may_reorder(repeat) {
            return None;
        }
        let dependences = Dependences::of(self.program, repeat, facts);
        let parallelism = dependences.parallelism(Rules::UNMARKED, inner).ok()?;
        let shows_order = |access: &usize| dependences.shows_order(*access);
        (parallelism.suits_any_buffers() && !parallelism.shared.iter().any(shows_order))
            .then_some(parallelism)
    }

    fn may_reorder(&self, repeat: &For) -> bool {
        let iteration = Effects::of_iteration(self.program, repeat);
        !iteration.escapes && !iteration.prints
    }

    fn is_short(&self, repeat: &For) -> bool {
        let count = self.program.values.fixed(repeat.count);
        count.is_some_and(|count| count <= SHORT)
    }

    fn in_order(&mut self, mut repeat: For, span: Span, facts: &Facts) -> Option<Block> {
        let mut inside = facts.clone();
        inside.enter_loop(&self.program.values, &repeat);
        self.schedule_in(&mut repeat.body, inside)?;
        if !self.is_short(&repeat) && !ir::any(&repeat.body, Kind::is_parallel) {
            return None;
        }
        repeat.parallel = None;
        note_on_first(&mut repeat.body, span, IN_ORDER);
        Some(vec![Kind::For(repeat).at(span)])
    }

    /// Gives each long loop of the block a parallel level.
    fn schedule_in(&mut self, block: &mut Block, mut facts: Facts) -> Option<()> {
        for Statement { mut kind, span } in std::mem::take(block) {
            match kind {
                Kind::For(inner) if !self.is_short(&inner) => {
                    block.extend(self.scheduled(inner, span, &facts)?)
                }
                _ => {
                    for index in 0..kind.blocks().len() {
                        let mut inside = facts.clone();
                        inside.enter(&self.program.values, &kind, index);
                        self.schedule_in(kind.blocks_mut()[index], inside)?;
                    }
                    facts.pass(&self.program.values, &kind);
                    block.push(kind.at(span));
                }
            }
        }
        Some(())
    }

    /// The loop with nothing in it but a long loop of a fixed count, into which the code before that has sunk. Also gives
    /// what makes that code's checks where the inner loop is empty.
    fn as_perfect_nest(&mut self, repeat: &For, span: Span) -> Option<(For, Block)> {
        let inner = repeat.inner_loop()?;
        let values = &self.program.values;
        let is_box = Invariance::of(values, repeat).holds(values, inner.count);
        if !is_box || self.is_short(inner) || !self.may_reorder(repeat) || !self.may_reorder(inner)
        {
            return None;
        }
        let mut outer = repeat.clone();
        let (mut inner, inner_span) = outer.pop_inner_loop();
        let before = Footprint::of(self.program, &outer.body);
        let is_repeatable = &repeatable(self.program, repeat)[..outer.body.len()];
        if before.effects.escapes || is_repeatable.contains(&false) {
            return None;
        }
        let mut checks = Vec::new();
        if before.effects.can_fail() {
            let alone = [marked(outer.clone(), Demand::Proof).at(span)];
            let alone = Copier::default().block(self.program, &alone);
            let is_empty = self.program.apply(Op::Eq, inner.count, 0);
            checks.push(only_if(is_empty, alone, span));
        }
        inner.body.splice(..0, outer.body.drain(..));
        outer.body.push(Kind::For(inner).at(inner_span));
        Some((outer, checks))
    }
}

/// The code, for when the loop has an iteration. Only then does Rust compute and check the counts of the loops in it.
fn unless_empty(program: &mut Program, repeat: &For, code: Block, span: Span) -> Block {
    let runs = program.apply(Op::Lt, 0, repeat.count);
    match program.values.bits(runs) {
        Some(1) => code,
        _ => vec![only_if(runs, code, span)],
    }
}

/// The loop as one that is to be parallel. It keeps its notes.
fn marked(mut repeat: For, demand: Demand) -> Kind {
    let notes = repeat.parallel.take().map(|parallel| parallel.notes);
    repeat.parallel = Some(Parallel {
        notes: notes.unwrap_or_default(),
        ..Parallel::new(Level::Invocations, demand)
    });
    Kind::For(repeat)
}

/// Only a parallel loop has a place in the kernel's listing.
fn note_on_first(block: &mut Block, span: Span, text: &str) {
    let mut text = Some(text.to_owned());
    ir::edit(block, &mut |kind| {
        if let Kind::For(repeat) = kind
            && repeat.parallel.is_some()
            && let Some(text) = text.take()
        {
            note(repeat, span, text);
        }
    });
}
