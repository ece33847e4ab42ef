//! Puts the bodies of two parallel loops into one, for `fusion`, and tells whether that costs anything.
//!
//! The merged loop computes what the two did if its iterations are independent, which the dependence test decides. It must
//! need no atomic, inspector loop or requirement that the two did not, collapse as deep, and stay within a task's limits.
//! Only one of the two may be able to fail. Only the first may hold loops, and only if the second goes over its
//! elements: the passes that tile such a loop allow no effect before it, and a dispatch saved is little beside it.

use std::collections::BTreeSet;
use std::slice::from_ref;

use crate::analysis::dependences::{Dependences, Mode, Requirement, Rules};
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::invariance::Invariance;
use crate::analysis::nests::{self, perfect_nest};
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::updates::guards_overflow;
use crate::ir::{
    self, Block, Demand, For, Kind, Label, Level, Op, Parallel, Program, Root, Statement,
    Substitution, Value, Values,
};
use crate::target;

/// A loop further down is likely a helper's, whose lines would only blur where the task is.
const NEARBY_LINES: u32 = 8;

/// What it takes to run a loop in parallel.
pub struct Costs {
    /// The updates that iterations share, each known by its load, which merging leaves as it is.
    shared: BTreeSet<Value>,
    requirements: Vec<Requirement>,
    /// How many inner loops are collapsed into it.
    levels: usize,
    pub can_fail: bool,
}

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

fn as_loop(statement: &Statement) -> &For {
    let Kind::For(it) = &statement.kind else {
        unreachable!("only loops are merged")
    };
    it
}

/// Whether the dependence test alone decides about the loop, and the order of its effects cannot be seen.
pub fn is_plain(program: &Program, statement: &Statement) -> bool {
    let it = as_loop(statement);
    it.parallel.as_ref().is_some_and(|parallel| {
        parallel.level == Level::Invocations && parallel.demand != Demand::Trust
    }) && it.early_exit().is_none()
        && !Effects::of_iteration(program, it).prints
}

/// `None` if the loop is not parallel, needs inspector loops or shares atomics whose old values it uses.
pub fn costs(program: &Program, statement: &Statement, facts: &Facts) -> Option<Costs> {
    let repeat = as_loop(statement);
    let dependences = Dependences::of(program, repeat, facts);
    let parallelism = dependences.parallelism(Rules::STRICT, &[]).ok()?;
    let shows_order = |access: &usize| matches!(dependences.accesses[*access].mode, Mode::Fetch(_));
    if parallelism.shared.iter().any(shows_order) {
        return None;
    }
    let updates = dependences.shared_updates(&parallelism);
    // Whether a reduction overflows is checked after the loop.
    let reduced = HashSet::from_iter(
        updates
            .values()
            .filter(|update| update.is_reduction)
            .map(|update| update.old),
    );
    let is_deferred = |kind: &Kind| {
        matches!(kind, Kind::Check(ok, _) if guards_overflow(program, kind)
            && program.values[*ok].operands.iter().any(|operand| reduced.contains(operand)))
    };
    let mut body = repeat.body.clone();
    ir::rewrite(&mut body, &mut |statement, block| {
        if !is_deferred(&statement.kind) {
            block.push(statement);
        }
    });
    Some(Costs {
        shared: updates.values().map(|update| update.old).collect(),
        levels: nests::collapsible(
            &dependences,
            &parallelism,
            &perfect_nest(&program.values, repeat),
        ),
        can_fail: !parallelism.requirements.is_empty()
            || Effects::of_scope(program, &body).can_fail(),
        requirements: parallelism
            .requirements
            .into_iter()
            .map(|(requirement, _)| requirement)
            .collect(),
    })
}

impl Costs {
    pub fn are_within(&self, first: &Costs, second: &Costs) -> bool {
        let is_known = |new: &Requirement| {
            let mut known = first.requirements.iter().chain(&second.requirements);
            known.any(|old| old.condition.implies(&new.condition))
        };
        self.shared == &first.shared | &second.shared
            && self.levels >= first.levels.max(second.levels)
            && self.requirements.iter().all(is_known)
            // A loop of one iteration is let off its requirements, unless it has reductions.
            && (self.requirements.is_empty() || self.shared.is_empty())
    }
}

pub fn merge(
    program: &mut Program,
    [(a, first), (b, second)]: [(&Statement, &Costs); 2],
) -> Option<Merged> {
    let (levels, loops) = (first.levels.max(second.levels), [a, b].map(as_loop));
    if (first.can_fail && second.can_fail)
        || loops
            .iter()
            .any(|it| perfect_nest(&program.values, it).len() < levels)
    {
        return None;
    }
    let [ours, theirs] =
        loops.map(|it| Vec::from_iter(std::iter::successors(Some(it), inner).take(levels + 1)));
    if holds_loops(program, theirs[levels]) {
        return None;
    }

    let (mut fused, mut added) = (loops[0].clone(), loops[1].clone());
    let mut counters = Substitution::from_iter(
        theirs
            .iter()
            .zip(&ours)
            .map(|(b, a)| (b.counter, a.counter)),
    );
    program.values.substitute_in(&mut added.body, &mut counters);
    added.counter = fused.counter;
    let saves_traffic = !elements(program, &fused).is_disjoint(&elements(program, &added));
    if holds_loops(program, ours[levels]) && !saves_traffic {
        return None;
    }
    let counts = Vec::from_iter(ours.iter().zip(&theirs).map(|(a, b)| {
        let [ours, theirs] = [a, b].map(|it| bounds(&program.values, it.count));
        let is_fixed = ours
            .iter()
            .chain(&theirs)
            .any(|it| program.values.is_constant(*it));
        let may_be_equal =
            !is_fixed && (saves_traffic || ours.iter().any(|it| theirs.contains(it)));
        Counts {
            pair: [a.count, b.count],
            may_be_equal,
        }
    }));

    append(program, &mut fused, added, levels);
    let follows = a.span.file() == b.span.file()
        && b.span
            .line()
            .checked_sub(a.span.last_line())
            .is_some_and(|gap| gap <= NEARBY_LINES);
    let fused = Kind::For(fused).at(if follows { a.span.to(b.span) } else { a.span });
    fits_a_task(program, &fused).then_some(Merged { fused, counts })
}

pub fn note(fused: &mut Statement, span: Span, is_conditional: bool) {
    let proviso = if is_conditional {
        ", if the host finds that the sizes allow it"
    } else {
        ""
    };
    if let Kind::For(For {
        parallel: Some(parallel),
        ..
    }) = &mut fused.kind
    {
        parallel.notes.push((
            span,
            format!("this loop is fused with the one before it{proviso}"),
        ));
    }
}

fn inner<'a>(it: &&'a For) -> Option<&'a For> {
    if let Kind::For(inner) = &it.body.last()?.kind {
        Some(inner)
    } else {
        None
    }
}

fn holds_loops(program: &Program, it: &For) -> bool {
    program.reaches(&it.body, |kind| match kind {
        Kind::For(inner) => !nests::is_short(&program.values, inner),
        _ => kind.is_loop(),
    })
}

/// The buffers that the loop goes over, each with the index.
fn elements(program: &Program, it: &For) -> HashSet<(Root, Value)> {
    let invariance = Invariance::of(&program.values, it);
    let (mut found, values) = (HashSet::default(), &program.values);
    ir::visit(&it.body, &mut |statement| {
        if let Some(place) = statement
            .kind
            .place()
            .filter(|place| matches!(place.root, Root::Buffer(_)))
        {
            let index = place
                .indices()
                .next()
                .filter(|index| invariance.varies(values, *index));
            found.extend(index.map(|index| (place.root, index)));
        }
    });
    found
}

/// The values that a count is the least of, as with `zip`.
fn bounds(values: &Values, count: Value) -> Vec<Value> {
    values.reachable([count], |it| values[it].op != Op::Min)
}

/// Adds one body to the other, `levels` loops down. The two already have the same counters.
fn append(program: &mut Program, fused: &mut For, mut added: For, levels: usize) {
    if let (Some(Parallel { notes, .. }), Some(more)) = (&mut fused.parallel, added.parallel) {
        notes.extend(more.notes);
    }
    if levels > 0 {
        let [
            Some(Statement {
                kind: Kind::For(mut ours),
                span,
            }),
            Some(Statement {
                kind: Kind::For(theirs),
                ..
            }),
        ] = [fused.body.pop(), added.body.pop()]
        else {
            unreachable!("a perfect nest ends in its inner loop");
        };
        append(program, &mut ours, theirs, levels - 1);
        return fused
            .body
            .extend(added.body.into_iter().chain([Kind::For(ours).at(span)]));
    }
    // A `continue` of the first loop skips its own part alone.
    let label = fused.label;
    if ir::any(
        &fused.body,
        |kind| matches!(kind, Kind::Continue(target) if *target == label),
    ) {
        let (part, span) = (program.new_label(), fused.body[0].span);
        redirect(&mut fused.body, label, Kind::Break(part));
        fused.body = vec![Kind::Block(part, std::mem::take(&mut fused.body)).at(span)];
    }
    redirect(&mut added.body, added.label, Kind::Continue(label));
    fused.body.extend(added.body);
}

fn redirect(body: &mut Block, continued: Label, jump: Kind) {
    ir::rewrite(body, &mut |statement, block| match statement.kind {
        Kind::Continue(target) if target == continued => {
            block.push(jump.clone().at(statement.span))
        }
        _ => block.push(statement),
    });
}

fn fits_a_task(program: &Program, fused: &Statement) -> bool {
    let footprint = Footprint::of(program, from_ref(fused));
    let words: u32 = footprint
        .inputs(program)
        .map(|it| program.values[it].ty.words())
        .sum();
    // The other half leaves ample room for what `lower` adds.
    words <= target::UNIFORM_WORDS / 2
        && footprint
            .roots()
            .filter(|root| matches!(root, Root::Buffer(_)))
            .count()
            < target::STORAGE_BLOCKS
}
