//! Compares every two accesses of a loop that could touch one scalar. They must belong to the same iteration, or be
//! updates with one operation, or be stores: of one value, or with an election between them.

use std::collections::BTreeSet;

use super::accesses::{Access, Accesses, Effect};
use super::separation::{Condition, Nest, Separation, separate, separate_together};
use super::{collapse, elections, tickets};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{self, Combine, Demand, For, Kind, Level, Op, Place, Program, Root, Step, Value};
use crate::types::Ty;

pub const DEPENDENT: &str = "iterations of this loop depend on each other, so it cannot run in parallel";

#[derive(Default)]
pub struct Verdict {
    /// The updates that iterations may make to the same place.
    pub shared: BTreeSet<Value>,
    /// The stores that they may make to the same place, all with one value.
    alike: BTreeSet<Value>,
    /// The places that they may store different values to.
    pub contested: Vec<Place>,
    pub conditions: Vec<(Condition, Span)>,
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
    pub fn new(program: &'a Program, it: &For, accesses: &'a Accesses, demand: Demand) -> Judge<'a> {
        let mut nest = Nest { counters: vec![it.counter], count: it.count, inner_counts: Vec::new() };
        let mut counters = vec![it.counter];
        ir::visit(&it.body, &mut |statement| {
            if let Kind::For(inner) = &statement.kind {
                nest.inner_counts.push(inner.count);
                counters.push(inner.counter);
            }
        });
        Judge { program, all: accesses, accesses: &accesses.list, counters, nest, demand, level: it.level() }
    }

    /// Takes the loops inside with these counters to be parallel too.
    pub fn run_at_once(&mut self, inner: &[Value]) {
        self.nest.counters.splice(1.., inner.iter().copied());
    }

    pub fn verdict(&self) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        // Reads come first, since a stale read is the better place for an error to point at.
        for reads_first in [true, false] {
            for (position, write) in self.accesses.iter().enumerate().filter(|(_, it)| it.effect != Effect::Read) {
                let reads = self.accesses.iter().filter(|it| reads_first && it.effect == Effect::Read);
                let writes = self.accesses[..=position].iter().filter(|it| !reads_first && it.effect != Effect::Read);
                for other in reads.chain(writes).filter(|other| other.place.may_overlap(&write.place)) {
                    self.judge_pair(write, other, &mut verdict)?;
                }
            }
        }
        self.accesses.iter().try_for_each(|access| self.check_atomic(access, &verdict)).map(|()| verdict)
    }

    /// GLSL's atomics have 32 bits, and only some updates can be made one half at a time.
    fn check_atomic(&self, access: &Access, verdict: &Verdict) -> Result<()> {
        let (Effect::Update(value, op), Some(scalar)) = (access.effect, self.program.type_of(&access.place).lane())
        else {
            return Ok(());
        };
        let by_halves = scalar.is_integer() && matches!(op, Combine::Add | Combine::And | Combine::Or | Combine::Xor);
        if !scalar.is_wide() || by_halves || !verdict.shared.contains(&value) || !self.moves(access) {
            return Ok(());
        }
        let message = format!(
            "iterations may update the same element, and a GPU has no atomic {} for `{}`",
            op.name(),
            scalar.name()
        );
        let in_fixed_point = if op == Combine::Add { " add up `i64`s," } else { "" };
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
            _ => false,
        };
        if settled || (self.is_trusted() && (self.moves(write) || self.moves(other))) {
            return Ok(());
        }
        if tickets::keep_apart(&self.program.values, self.all, &self.counters, [write, other]) {
            return Ok(());
        }
        let Separation { apart, no_wrap } = self.separation(write, other);
        match (write.effect, other.effect) {
            _ if apart.is_always() => {}
            // These two are right however the iterations meet, so they ask nothing of the arguments.
            (Effect::Update(a, op), Effect::Update(b, same)) if op == same => {
                verdict.shared.extend([a, b]);
                return Ok(());
            }
            (Effect::Write(a), Effect::Write(b)) if a == b && self.is_steady(a) && self.same_shape(write, other) => {
                verdict.alike.insert(a);
                return Ok(());
            }
            (Effect::Write(_), Effect::Write(_)) if apart == Condition::NEVER && self.may_elect(write, other) => {
                let new = [write, other].into_iter().map(|it| it.place.clone());
                verdict.contested.extend(Vec::from_iter(new.filter(|it| !verdict.contested.contains(it))));
                return Ok(());
            }
            _ if apart == Condition::NEVER => return Err(self.dependence(write, other)),
            _ => {}
        }
        for condition in [apart, no_wrap] {
            if !condition.is_always() && !verdict.conditions.iter().any(|(known, _)| *known == condition) {
                verdict.conditions.push((condition, write.span));
            }
        }
        Ok(())
    }

    fn may_elect(&self, a: &Access, b: &Access) -> bool {
        self.demand == Demand::Proof
            && self.level == Some(Level::Invocations)
            && (self.moves(a) || self.moves(b))
            && elections::same_shape(&a.place, &b.place)
    }

    fn is_trusted(&self) -> bool {
        self.demand == Demand::Trust
    }

    /// The best that the indices of the two places offer.
    fn separation(&self, a: &Access, b: &Access) -> Separation {
        let values = &self.program.values;
        let first_index = |access: &Access| access.place.path.iter().position(|step| matches!(step, Step::Index(_)));
        if let Some(found) =
            Separation::at_a_glance(values, &self.nest, &a.index, &b.index).filter(|_| first_index(a) == first_index(b))
        {
            return found;
        }
        let (mut best, mut levels) = (Separation::NONE, Vec::new());
        for (level, steps) in a.place.path.iter().zip(&b.place.path).enumerate() {
            let (Step::Index(first), Step::Index(second)) = steps else { continue };
            let len = match a.place.root {
                Root::Buffer(buffer) if level == 0 => values.find(Op::Len(buffer), Ty::USIZE),
                _ => None,
            };
            let found = separate(values, &self.nest, [*first, *second], [&a.facts, &b.facts], len);
            if found.apart.is_always() {
                return found;
            } else if best.apart == Condition::NEVER {
                best = found;
            }
            levels.push([*first, *second]);
        }
        if levels.len() > 1 && separate_together(values, &self.nest, &levels, [&a.facts, &b.facts]) {
            return Separation::always();
        }
        best
    }

    /// How many inner loops can join the parallel one at no cost: no further atomic, and nothing more to require.
    pub fn collapsible(&mut self, it: &For, verdict: &Verdict) -> usize {
        let is_own = |access: &Access| match access.effect {
            Effect::Read | Effect::Ticket(..) => false,
            Effect::Write(value) => !verdict.alike.contains(&value),
            Effect::Update(value, _) => !verdict.shared.contains(&value),
        };
        // A store to an element of each iteration's own is what keeps the product of the counts within 32 bits.
        if self.is_trusted() || !verdict.contested.is_empty() || !self.accesses.iter().any(is_own) {
            return 0;
        }
        let inner = collapse::perfect_nest(&self.program.values, it);
        let asks_no_more = |deeper: &Verdict| {
            let known = |(new, _): &(Condition, Span)| verdict.conditions.iter().any(|(old, _)| old == new);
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
                Effect::Read => return None,
                Effect::Update(value, op) if verdict.shared.contains(&value) && self.moves(access) => {
                    format!("atomic {} on `{place}`: iterations may update the same element", op.name())
                }
                Effect::Update(value, op) if verdict.shared.contains(&value) => {
                    format!("tree reduction ({}) into `{place}`: all iterations update it", op.name())
                }
                Effect::Ticket(_, op) => format!("atomic {} on `{place}`: each iteration draws a ticket", op.name()),
                Effect::Write(_) if verdict.contested.contains(&access.place) => {
                    format!("elected store to `{place}`: iterations may store to the same element, and the last wins")
                }
                Effect::Write(value) if verdict.alike.contains(&value) => {
                    format!("plain store to `{place}`: all iterations store the same value")
                }
                _ if self.is_trusted() => format!("plain store to `{place}`: the loop is marked #[independent]"),
                _ => format!("plain store to `{place}`: each iteration has its own element"),
            })
        };
        self.accesses.iter().filter_map(|access| Some((access.span, note(access)?))).collect()
    }

    fn dependence(&self, write: &Access, other: &Access) -> Diagnostic {
        let place = self.program.describe(&write.place);
        let help = match (other.effect, self.moves(write) || self.moves(other)) {
            (Effect::Read, true) => {
                "another iteration may write this element; read from a second buffer, or mark the loop #[serial], \
                 or #[independent] if you know that none does"
            }
            (Effect::Read, false) if matches!(self.program.root_type(write.place.root), Ty::Struct(_)) => {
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
        self.program.values.loop_depth(value) < self.program.values.loop_depth(self.nest.counters[0])
    }

    /// Whether the place differs from one iteration to another.
    fn moves(&self, access: &Access) -> bool {
        !access.place.indices().all(|index| self.is_steady(index))
    }

    fn same_shape(&self, a: &Access, b: &Access) -> bool {
        a.place.path.len() == b.place.path.len()
    }
}
