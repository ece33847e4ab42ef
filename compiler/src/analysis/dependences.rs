//! Compares every two accesses of a loop that could touch one scalar. They must belong to the same iteration, or be
//! updates with one operation, or be stores: of one value, or with an election between them.

use std::collections::BTreeSet;

use super::accesses::{Access, Accesses, Effect};
use super::disjointness::{Condition, Nest, Separation, separate, separate_together};
use super::{old_values, stencils};
use crate::analysis::invariance::Invariance;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashMap;
use crate::ir::{
    self, Combine, Demand, For, Kind, Level, Op, Place, Point, Poly, Program, Root, Statement,
    Step, Value, Values,
};
use crate::types::Ty;

pub const DEPENDENT: &str =
    "iterations of this loop depend on each other, so it cannot run in parallel";

const OVERLAP: &str = "with these arguments, iterations of this parallel loop could touch the same element; \
    check the sizes and strides, or mark the loop #[serial]";

#[derive(Default)]
pub struct Verdict {
    /// The updates that iterations may make to the same place.
    pub shared: BTreeSet<Value>,
    /// The stores that they may make to the same place, all with one value.
    alike: BTreeSet<Value>,
    /// The places that they may store different values to.
    pub contested: Vec<Place>,
    /// Each with the access that needs it, and the panic for when it fails.
    pub conditions: Vec<(Condition, Span, &'static str)>,
}

impl Verdict {
    fn require(&mut self, condition: Condition, span: Span, panic: &'static str) {
        if !condition.is_always()
            && !self
                .conditions
                .iter()
                .any(|(known, ..)| *known == condition)
        {
            self.conditions.push((condition, span, panic));
        }
    }
}

pub struct Judge<'a> {
    program: &'a Program,
    all: &'a Accesses,
    accesses: &'a [Access],
    /// The loop's counter, and those of the loops inside it.
    counters: Vec<Value>,
    nest: Nest,
    demand: Demand,
    level: Option<Level>,
}

impl<'a> Judge<'a> {
    pub fn new(
        program: &'a Program,
        it: &For,
        accesses: &'a Accesses,
        demand: Demand,
    ) -> Judge<'a> {
        let mut nest = Nest {
            counters: vec![it.counter],
            count: it.count,
            invariance: Invariance::of(&program.values, it),
            inner_counts: Vec::new(),
        };
        let mut counters = vec![it.counter];
        ir::visit(&it.body, &mut |statement| {
            if let Kind::For(inner) = &statement.kind {
                nest.inner_counts.push(inner.count);
                counters.push(inner.counter);
            }
        });
        Judge {
            program,
            all: accesses,
            accesses: &accesses.list,
            counters,
            nest,
            demand,
            level: it.level(),
        }
    }

    /// Takes the loops inside with these counters to be parallel too.
    pub fn run_at_once(&mut self, inner: &[Value]) {
        self.nest.counters.splice(1.., inner.iter().copied());
    }

    pub fn verdict(&self) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        // Reads come first, since a stale read is the better place for an error to point at.
        for reads_first in [true, false] {
            for (position, write) in self
                .accesses
                .iter()
                .enumerate()
                .filter(|(_, it)| it.effect != Effect::Read)
            {
                let reads = self
                    .accesses
                    .iter()
                    .filter(|it| reads_first && it.effect == Effect::Read);
                let writes = self.accesses[..=position]
                    .iter()
                    .filter(|it| !reads_first && it.effect != Effect::Read);
                for other in reads
                    .chain(writes)
                    .filter(|other| other.place.may_overlap(&write.place))
                {
                    self.judge_pair(write, other, &mut verdict)?;
                }
            }
        }
        self.accesses
            .iter()
            .try_for_each(|access| self.check_atomic(access, &verdict))
            .map(|()| verdict)
    }

    /// GLSL's atomics have 32 bits, and only some updates can be made one half at a time.
    fn check_atomic(&self, access: &Access, verdict: &Verdict) -> Result<()> {
        let (Effect::Update(value, op), Some(scalar)) =
            (access.effect, self.program.type_of(&access.place).lane())
        else {
            return Ok(());
        };
        let by_halves = scalar.is_integer()
            && matches!(op, Combine::Add | Combine::And | Combine::Or | Combine::Xor);
        if !scalar.is_wide() || by_halves || !verdict.shared.contains(&value) || !self.moves(access)
        {
            return Ok(());
        }
        let message = format!(
            "iterations may update the same element, and a GPU has no atomic {} for `{}`",
            op.name(),
            scalar.name()
        );
        let in_fixed_point = if op == Combine::Add {
            " add up `i64`s,"
        } else {
            ""
        };
        Err(Diagnostic::new(
            access.span,
            message,
            format!("use a type of 32 bits,{in_fixed_point} or mark the loop #[serial]"),
        ))
    }

    fn judge_pair(&self, write: &Access, other: &Access, verdict: &mut Verdict) -> Result<()> {
        let settled = match (write.effect, other.effect) {
            (Effect::Update(a, op), Effect::Update(b, same)) => {
                op == same && verdict.shared.is_superset(&[a, b].into())
            }
            (Effect::Ticket(a, op), Effect::Ticket(b, same)) if op == same => {
                verdict.shared.extend([a, b]);
                true
            }
            (Effect::Mark(op), Effect::Mark(same)) => op == same,
            _ => false,
        };
        if settled || (self.is_trusted() && (self.moves(write) || self.moves(other))) {
            return Ok(());
        }
        if old_values::keep_apart(
            &self.program.values,
            self.all,
            &self.counters,
            &self.nest.invariance,
            [write, other],
        ) {
            return Ok(());
        }
        let Separation { apart, no_wrap } = self.separation(write, other);
        if let Some(obstacles) = self.sweep(write, other).filter(|_| !apart.is_always()) {
            for (obstacle, panic) in obstacles {
                verdict.require(
                    Condition(vec![vec![-Poly::from(obstacle)]]),
                    other.span,
                    panic,
                );
            }
            return Ok(());
        }
        match (write.effect, other.effect) {
            _ if apart.is_always() => {}
            // These two are right however the iterations meet, so they ask nothing of the arguments.
            (Effect::Update(a, op), Effect::Update(b, same)) if op == same => {
                verdict.shared.extend([a, b]);
                return Ok(());
            }
            (Effect::Write(a), Effect::Write(b))
                if a == b && self.is_steady(a) && self.same_shape(write, other) =>
            {
                verdict.alike.insert(a);
                return Ok(());
            }
            (Effect::Write(_), Effect::Write(_))
                if apart == Condition::NEVER && self.may_elect(write, other) =>
            {
                let new = [write, other].into_iter().map(|it| it.place.clone());
                verdict.contested.extend(Vec::from_iter(
                    new.filter(|it| !verdict.contested.contains(it)),
                ));
                return Ok(());
            }
            _ if apart == Condition::NEVER => return Err(self.dependence(write, other)),
            _ => {}
        }
        [apart, no_wrap]
            .into_iter()
            .for_each(|condition| verdict.require(condition, write.span, OVERLAP));
        Ok(())
    }

    fn may_elect(&self, a: &Access, b: &Access) -> bool {
        self.demand == Demand::Proof
            && self.level == Some(Level::Invocations)
            && (self.moves(a) || self.moves(b))
            && same_shape(&a.place, &b.place)
    }

    fn is_trusted(&self) -> bool {
        self.demand == Demand::Trust
    }

    fn points(&self, a: &Access, b: &Access) -> Option<(Point, Point)> {
        Point::at(&self.program.values, &a.place).zip(Point::at(&self.program.values, &b.place))
    }

    /// What has to be false for a read to be safe in a sweep over one colour, if it is such a read.
    fn sweep(&self, write: &Access, read: &Access) -> Option<Vec<(Value, &'static str)>> {
        let (written, seen) = self
            .points(write, read)
            .filter(|_| read.effect == Effect::Read)?;
        let counts = HashMap::from_iter(
            self.counters[1..]
                .iter()
                .copied()
                .zip(self.nest.inner_counts.iter().copied()),
        );
        let obstacles = stencils::other_colour(
            &self.program.values,
            [&written, &seen],
            &self.nest.invariance,
            &counts,
        )?;
        let homes = Vec::from_iter(written.along.iter().map(|it| ([it.home; 2], None)));
        self.best_of(homes, write, read)
            .apart
            .is_always()
            .then_some(obstacles)
    }

    /// The best that the indices of the two places offer.
    fn separation(&self, a: &Access, b: &Access) -> Separation {
        let values = &self.program.values;
        let first_index = |access: &Access| {
            access
                .place
                .path
                .iter()
                .position(|step| matches!(step, Step::Index(_)))
        };
        if let Some(found) = Separation::at_a_glance(values, &self.nest, &a.index, &b.index)
            .filter(|_| first_index(a) == first_index(b))
        {
            return found;
        }
        let mut levels = Vec::new();
        for (level, steps) in a.place.path.iter().zip(&b.place.path).enumerate() {
            let (Step::Index(first), Step::Index(second)) = steps else {
                continue;
            };
            match (a.place.root, self.points(a, b)) {
                (_, Some((a, b))) if level == 0 => {
                    levels.extend(
                        stencils::indices(values, [&a, &b], &self.nest.invariance)
                            .into_iter()
                            .map(|it| (it, None)),
                    );
                }
                (Root::Buffer(buffer), _) if level == 0 => {
                    levels.push(([*first, *second], values.find(Op::Len(buffer), Ty::USIZE)));
                }
                _ => levels.push(([*first, *second], None)),
            }
        }
        self.best_of(levels, a, b)
    }

    /// `levels` are pairs of indices into arrays of arrays, each with the length if that is known.
    fn best_of(
        &self,
        levels: Vec<([Value; 2], Option<Value>)>,
        a: &Access,
        b: &Access,
    ) -> Separation {
        let (values, facts, mut best) =
            (&self.program.values, [&a.facts, &b.facts], Separation::NONE);
        for &(indices, len) in &levels {
            let found = separate(values, &self.nest, indices, facts, len);
            if found.apart.is_always() {
                return found;
            } else if best.apart == Condition::NEVER {
                best = found;
            }
        }
        let levels = Vec::from_iter(levels.into_iter().map(|(indices, _)| indices));
        if levels.len() > 1 && separate_together(values, &self.nest, &levels, facts) {
            Separation::always()
        } else {
            best
        }
    }

    /// How many inner loops can join the parallel one at no cost: no further atomic, and nothing more to require.
    pub fn collapsible(&mut self, it: &For, verdict: &Verdict) -> usize {
        let is_own = |access: &Access| match access.effect {
            Effect::Read | Effect::Ticket(..) | Effect::Mark(_) => false,
            Effect::Write(value) => !verdict.alike.contains(&value),
            Effect::Update(value, _) => !verdict.shared.contains(&value),
        };
        // A store to an element of each iteration's own is what keeps the product of the counts within 32 bits.
        if self.is_trusted() || !verdict.contested.is_empty() || !self.accesses.iter().any(is_own) {
            return 0;
        }
        let inner = perfect_nest(&self.program.values, it);
        let asks_no_more = |deeper: &Verdict| {
            let known = |(new, ..): &(Condition, _, _)| {
                verdict.conditions.iter().any(|(old, ..)| old == new)
            };
            deeper.contested.is_empty()
                && deeper.shared == verdict.shared
                && deeper.alike == verdict.alike
                && deeper.conditions.iter().all(known)
        };
        let fits = |levels: &usize| {
            self.run_at_once(&inner[..*levels]);
            self.verdict().is_ok_and(|deeper| asks_no_more(&deeper))
        };
        (1..=inner.len()).rev().find(fits).unwrap_or(0)
    }

    pub fn notes(&self, verdict: &Verdict) -> Vec<(Span, String)> {
        let note = |access: &Access| {
            let place = self.program.describe(&access.place);
            Some(match access.effect {
                Effect::Read | Effect::Mark(_) => return None,
                Effect::Update(value, op)
                    if verdict.shared.contains(&value) && self.moves(access) =>
                {
                    format!(
                        "atomic {} on `{place}`: iterations may update the same element",
                        op.name()
                    )
                }
                Effect::Update(value, op) if verdict.shared.contains(&value) => {
                    format!(
                        "tree reduction ({}) into `{place}`: all iterations update it",
                        op.name()
                    )
                }
                Effect::Ticket(_, op) => format!(
                    "atomic {} on `{place}`: each iteration draws a ticket",
                    op.name()
                ),
                Effect::Write(_) if verdict.contested.contains(&access.place) => {
                    format!(
                        "elected store to `{place}`: iterations may store to the same element, and the last wins"
                    )
                }
                Effect::Write(value) if verdict.alike.contains(&value) => {
                    format!("plain store to `{place}`: all iterations store the same value")
                }
                _ if self.is_trusted() => {
                    format!("plain store to `{place}`: the loop is marked #[independent]")
                }
                _ => format!("plain store to `{place}`: each iteration has its own element"),
            })
        };
        self.accesses
            .iter()
            .filter_map(|access| Some((access.span, note(access)?)))
            .collect()
    }

    fn dependence(&self, write: &Access, other: &Access) -> Diagnostic {
        let place = self.program.describe(&write.place);
        let help = match (other.effect, self.moves(write) || self.moves(other)) {
            _ if self.program.is_directory(write.place.root) => stencils::ACTIVITY_HELP,
            (Effect::Read, true) if self.points(write, other).is_some() => stencils::HELP,
            (Effect::Read, true) => {
                "another iteration may write this element; read from a second buffer, or mark the loop #[serial], \
                 or #[independent] if you know that none does"
            }
            (Effect::Read, false)
                if matches!(self.program.root_type(write.place.root), Ty::Struct(_)) =>
            {
                "this sees what earlier iterations left; if each can have its own, as with an `Rng`, make it inside \
                 the loop; or only update its fields (`s += x`, `m = m.max(x)`), or mark the loop #[serial]"
            }
            (Effect::Read, false) => {
                "this sees what earlier iterations left; only update it in the loop (`s += x`, `m = m.max(x)`, \
                 `all &= c`) and read it afterwards, or mark the loop #[serial]"
            }
            (Effect::Update(..) | Effect::Ticket(..), _)
                if matches!(write.effect, Effect::Update(..) | Effect::Ticket(..)) =>
            {
                "updates with different operations give a result that depends on their order; use two loops, or mark \
                 the loop #[serial]"
            }
            (_, true) => {
                "two iterations may write the same element in different ways; use two loops, or mark the loop #[serial], or #[independent] if you know \
                 that none do"
            }
            (_, false) => {
                "several iterations may write this, and the last would have to win; declare it inside the loop, use a \
                 reduction such as `m = m.max(x)`, or mark the loop #[serial]"
            }
        };
        let (error, at) = (Diagnostic::new(other.span, DEPENDENT, help), write.span);
        if std::ptr::eq(write, other) {
            return error;
        }
        error.note(format!("`{place}` is written at {at}"))
    }

    fn is_steady(&self, value: Value) -> bool {
        self.nest.invariance.holds(&self.program.values, value)
    }

    /// Whether the place differs from one iteration to another.
    fn moves(&self, access: &Access) -> bool {
        !access.place.indices().all(|index| self.is_steady(index))
    }

    fn same_shape(&self, a: &Access, b: &Access) -> bool {
        a.place.path.len() == b.place.path.len()
    }
}

/// Whether the two differ in their indices alone.
pub fn same_shape(a: &Place, b: &Place) -> bool {
    let alike =
        |(a, b): (&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
    a.root == b.root && a.path.len() == b.path.len() && a.path.iter().zip(&b.path).all(alike)
}

/// An inner loop this short is better left for the driver to unroll.
const SHORT: u32 = 16;

/// The counters of the loops that are each all that the one around them does, with a count that never changes.
pub fn perfect_nest(values: &Values, outermost: &For) -> Vec<Value> {
    let invariance = Invariance::of(values, outermost);
    let (mut counters, mut outer) = (Vec::new(), outermost);
    while let Some(Statement {
        kind: Kind::For(inner),
        ..
    }) = only_statement(&outer.body)
    {
        let steady = invariance.holds(values, inner.count);
        if !steady
            || inner.early_exit().is_some()
            || values
                .fixed(inner.count)
                .is_some_and(|count| count <= SHORT)
        {
            break;
        }
        counters.push(inner.counter);
        outer = inner;
    }
    counters
}

fn only_statement(block: &[Statement]) -> Option<&Statement> {
    let (last, before) = block.split_last()?;
    before
        .iter()
        .all(|it| matches!(it.kind, Kind::Let(_)))
        .then_some(last)
}
