//! Puts the bodies of two parallel loops into one, where that is worth it and stays within a task's limits.
//!
//! Only one of the two may be able to fail. Only the first may hold loops, and only if the second goes over its
//! elements: the passes that tile such a loop allow no effect before it, and a dispatch saved is little beside it.

use std::iter::{successors, zip};
use std::slice::from_ref;

use super::costs::Costs;
use crate::analysis::footprint::Footprint;
use crate::analysis::invariance::Invariance;
use crate::analysis::{nests, strides};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::loops::{one_round, redirect};
use crate::ir::{self, For, Kind, Op, Program, Root, Statement, Substitution, Value, Values};
use crate::target;

/// A loop further down is likely a helper's, whose lines would only blur where the task is.
const NEARBY_LINES: u32 = 8;

pub struct Merged {
    pub fused: Statement,
    /// For each level of the nest.
    pub counts: Vec<Counts>,
}

/// The merged loop is right only if these are equal.
pub struct Counts {
    pub pair: [Value; 2],
    /// Whether the loops go over the same things, so that asking at run time is worth a second version.
    pub may_be_equal: bool,
}

pub fn merge(program: &mut Program, loops: [(&Statement, &Costs); 2]) -> Option<Merged> {
    let [(first, first_costs), (second, second_costs)] = loops;
    let levels = first_costs.levels.max(second_costs.levels);
    let ours = nest(&program.values, first.kind.as_for()?, levels)?;
    let theirs = nest(&program.values, second.kind.as_for()?, levels)?;
    if (first_costs.can_fail && second_costs.can_fail) || holds_loops(program, theirs[levels]) {
        return None;
    }

    let mut fused = ours[0].clone();
    let mut added = theirs[0].clone();
    let counters = zip(&theirs, &ours).map(|(theirs, ours)| (theirs.counter, ours.counter));
    program
        .values
        .substitute_in(&mut added.body, &mut Substitution::from_iter(counters));
    added.counter = fused.counter;
    let values = &program.values;
    let saves_traffic = !elements(values, &fused).is_disjoint(&elements(values, &added));
    if holds_loops(program, ours[levels]) && !saves_traffic {
        return None;
    }
    let counts = zip(&ours, &theirs)
        .map(|(ours, theirs)| Counts::of(values, [ours.count, theirs.count], saves_traffic));
    let counts = counts.collect();

    append(program, &mut fused, added, levels);
    let fused = Kind::For(fused).at(joined(first.span, second.span));
    fits_a_task(program, &fused).then_some(Merged { fused, counts })
}

/// The loop and so many inside it, if they are a perfect nest.
fn nest<'a>(values: &Values, outermost: &'a For, levels: usize) -> Option<Vec<&'a For>> {
    let loops = successors(Some(outermost), |outer| outer.inner_loop());
    let is_perfect = nests::perfect_nest(values, outermost).len() >= levels;
    is_perfect.then(|| loops.take(levels + 1).collect())
}

fn holds_loops(program: &Program, repeat: &For) -> bool {
    program.reaches(&repeat.body, |kind| match kind {
        Kind::For(inner) => !nests::is_short(&program.values, inner),
        _ => kind.is_loop(),
    })
}

/// The buffers that the loop goes over, each with the index.
fn elements(values: &Values, repeat: &For) -> HashSet<(usize, Value)> {
    let invariance = Invariance::of(values, repeat);
    let mut found = HashSet::default();
    ir::visit(&repeat.body, &mut |statement| {
        let element = statement.kind.place().and_then(strides::element_of);
        found.extend(element.filter(|(_, index)| invariance.varies(values, *index)));
    });
    found
}

impl Counts {
    fn of(values: &Values, pair: [Value; 2], saves_traffic: bool) -> Counts {
        // A count may be the least of several values, as with `zip`.
        let [ours, theirs] =
            pair.map(|count| values.reachable([count], |bound| values[bound].op != Op::Min));
        let is_fixed = ours
            .iter()
            .chain(&theirs)
            .any(|bound| values.is_constant(*bound));
        let share_a_bound = ours.iter().any(|bound| theirs.contains(bound));
        Counts {
            pair,
            may_be_equal: !is_fixed && (saves_traffic || share_a_bound),
        }
    }
}

/// Adds one body to the other, `levels` loops down. The two already have the same counters.
fn append(program: &mut Program, fused: &mut For, mut added: For, levels: usize) {
    if let (Some(parallel), Some(other)) = (&mut fused.parallel, added.parallel.take()) {
        parallel.notes.extend(other.notes);
    }
    if levels > 0 {
        let (mut ours, span) = fused.pop_inner_loop();
        append(program, &mut ours, added.pop_inner_loop().0, levels - 1);
        fused.body.extend(added.body);
        return fused.body.push(Kind::For(ours).at(span));
    }
    if let Some(span) = fused.body.first().map(|statement| statement.span) {
        fused.body = one_round(program, fused.label, std::mem::take(&mut fused.body), span);
    }
    redirect(&mut added.body, added.label, Kind::Continue(fused.label));
    fused.body.extend(added.body);
}

fn joined(first: Span, second: Span) -> Span {
    let gap = second.line().checked_sub(first.last_line());
    if first.file() == second.file() && gap.is_some_and(|gap| gap <= NEARBY_LINES) {
        first.to(second)
    } else {
        first
    }
}

fn fits_a_task(program: &Program, fused: &Statement) -> bool {
    let footprint = Footprint::of(program, from_ref(fused));
    let words = footprint
        .inputs(program)
        .map(|input| program.values[input].ty.words());
    let buffers = footprint
        .roots()
        .filter(|root| matches!(root, Root::Buffer(_)));
    // The other half leaves ample room for what `lower` adds.
    words.sum::<u32>() <= target::UNIFORM_WORDS / 2 && buffers.count() < target::STORAGE_BLOCKS
}
