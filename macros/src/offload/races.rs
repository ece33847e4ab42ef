//! Makes each outermost `for` safe to run in parallel, or says why it is not.
//!
//! Every two accesses that could touch one scalar are compared. They must belong to the same iteration, or be
//! updates with one operation, or store the same value.

use std::collections::BTreeSet;

use super::accesses::{self, Access, Accesses, Effect};
use super::separation::{Condition, Nest, Separation, separate};
use super::{collapse, updates};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{self, Block, Combine, Demand, For, Kind, Op, Panic, Program, Root, Statement, Step, Value};
use crate::prove::Facts;
use crate::types::Ty;

const DEPENDENT: &str = "iterations of this loop depend on each other, so it cannot run in parallel";
const OVERLAP: &str = "with these arguments, iterations of this parallel loop could touch the same element; \
    check the sizes and strides, or mark the loop #[serial]";

pub fn parallelise(program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    let (mut body, mut errors) = (std::mem::take(&mut program.body), Vec::new());
    walk(program, &mut body, &mut Facts::default(), &mut errors);
    program.body = body;
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn walk(program: &mut Program, block: &mut Block, facts: &mut Facts, errors: &mut Vec<Diagnostic>) {
    for mut statement in std::mem::take(block) {
        if statement.kind.is_parallel() {
            errors.extend(facts.scoped(|facts| parallelise_loop(program, statement, facts, block)).err());
            continue;
        }
        for index in 0..statement.kind.blocks().len() {
            facts.scoped(|facts| {
                facts.enter(&program.values, &statement.kind, index);
                walk(program, statement.kind.blocks_mut()[index], facts, errors);
            });
        }
        facts.pass(&program.values, &statement.kind);
        block.push(statement);
    }
}

fn parallelise_loop(program: &mut Program, statement: Statement, facts: &mut Facts, block: &mut Block) -> Result<()> {
    facts.enter(&program.values, &statement.kind, 0);
    let Statement { kind: Kind::For(mut it), span } = statement else { return Ok(()) };
    let demand = it.parallel.as_ref().map_or(Demand::Nothing, |parallel| parallel.demand);
    let accesses = accesses::of_loop(program, &it, facts);
    let mut judge = Judge::new(program, &it, &accesses, demand);
    let verdict = match check_exits(&it).and_then(|()| judge.verdict()) {
        Ok(verdict) => verdict,
        Err(_) if demand == Demand::Nothing => {
            block.push(Kind::For(For { parallel: None, ..it }).at(span));
            return Ok(());
        }
        Err(error)
            if error.span.file() == span.file() && (span.line()..=span.last_line()).contains(&error.span.line()) =>
        {
            return Err(error);
        }
        Err(error) => return Err(error.note(format!("the loop is at {span}"))),
    };
    let mut notes = judge.notes(&verdict);
    let levels = judge.collapsible(&it, &verdict);

    let shared = verdict.shared.iter().map(|value| (*value, accesses.updates[value].clone())).collect();
    let after = updates::share(program, &mut it, &shared);
    for _ in 0..levels {
        notes.push(collapse::outermost_two(program, &mut it, block));
    }
    // One iteration meets no other, though a reduction would still move its update past its other accesses.
    let alone = after.is_empty().then(|| vec![-facts.poly(&program.values, it.count) + 1]);
    for (condition, span) in verdict.conditions {
        notes.push((span, "the host checks that the arguments keep iterations apart".into()));
        let alternatives = condition.0.into_iter().chain(alone.clone()).collect();
        block.push(Kind::Require(alternatives, Panic::new(OVERLAP)).at(span));
    }
    it.parallel.iter_mut().for_each(|parallel| parallel.notes.append(&mut notes));
    block.push(Kind::For(it).at(span));
    block.extend(after);
    Ok(())
}

fn check_exits(it: &For) -> Result<()> {
    let help = "this stops the iterations after it; use a reduction such as `first = first.min(i)`, or mark the loop #[serial]";
    it.early_exit().map_or(Ok(()), |span| Err(Diagnostic::new(span, DEPENDENT, help)))
}

#[derive(Default)]
struct Verdict {
    /// The updates that iterations may make to the same place.
    shared: BTreeSet<Value>,
    /// The stores that they may make to the same place, all with one value.
    alike: BTreeSet<Value>,
    conditions: Vec<(Condition, Span)>,
}

struct Judge<'a> {
    program: &'a Program,
    accesses: &'a [Access],
    nest: Nest,
    trusted: bool,
}

impl<'a> Judge<'a> {
    fn new(program: &'a Program, it: &For, accesses: &'a Accesses, demand: Demand) -> Judge<'a> {
        let mut nest = Nest { counters: vec![it.counter], count: it.count, inner_counts: Vec::new() };
        ir::visit(&it.body, &mut |statement| {
            if let Kind::For(inner) = &statement.kind {
                nest.inner_counts.push(inner.count);
            }
        });
        Judge { program, accesses: &accesses.list, nest, trusted: demand == Demand::Trust }
    }

    fn verdict(&self) -> Result<Verdict> {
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
        Err(Diagnostic::new(access.span, message, "use a type of 32 bits, add up `i64`s, or mark the loop #[serial]"))
    }

    fn judge_pair(&self, write: &Access, other: &Access, verdict: &mut Verdict) -> Result<()> {
        let settled = match (write.effect, other.effect) {
            (Effect::Update(a, op), Effect::Update(b, same)) => {
                op == same && verdict.shared.is_superset(&[a, b].into())
            }
            _ => false,
        };
        if settled || (self.trusted && (self.moves(write) || self.moves(other))) {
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

    /// The best that any one index of the two places offers.
    fn separation(&self, a: &Access, b: &Access) -> Separation {
        let values = &self.program.values;
        let first_index = |access: &Access| access.place.path.iter().position(|step| matches!(step, Step::Index(_)));
        if let Some(found) =
            Separation::at_a_glance(values, &self.nest, &a.index, &b.index).filter(|_| first_index(a) == first_index(b))
        {
            return found;
        }
        let mut best = Separation::NONE;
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
        }
        best
    }

    /// How many inner loops can join the parallel one at no cost: no further atomic, and nothing more to require.
    fn collapsible(&mut self, it: &For, verdict: &Verdict) -> usize {
        let is_own = |access: &Access| match access.effect {
            Effect::Read => false,
            Effect::Write(value) => !verdict.alike.contains(&value),
            Effect::Update(value, _) => !verdict.shared.contains(&value),
        };
        // A store to an element of each iteration's own is what keeps the product of the counts within 32 bits.
        if self.trusted || !self.accesses.iter().any(is_own) {
            return 0;
        }
        let inner = collapse::perfect_nest(&self.program.values, it);
        let asks_no_more = |deeper: &Verdict| {
            let known = |(new, _): &(Condition, Span)| verdict.conditions.iter().any(|(old, _)| old == new);
            deeper.shared == verdict.shared && deeper.alike == verdict.alike && deeper.conditions.iter().all(known)
        };
        let fits = |levels: &usize| {
            self.nest.counters.splice(1.., inner[..*levels].iter().copied());
            self.verdict().is_ok_and(|deeper| asks_no_more(&deeper))
        };
        (1..=inner.len()).rev().find(fits).unwrap_or(0)
    }

    fn notes(&self, verdict: &Verdict) -> Vec<(Span, String)> {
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
                Effect::Write(value) if verdict.alike.contains(&value) => {
                    format!("plain store to `{place}`: all iterations store the same value")
                }
                _ if self.trusted => format!("plain store to `{place}`: the loop is marked #[independent]"),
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
            (Effect::Read, false) => {
                "this sees what earlier iterations left; only update it in the loop (`s += x`, `m = m.max(x)`, \
                 `all &= c`) and read it afterwards, or mark the loop #[serial]"
            }
            (Effect::Update(..), _) if matches!(write.effect, Effect::Update(..)) => {
                "updates with different operations give a result that depends on their order; use two loops, or mark \
                 the loop #[serial]"
            }
            (_, true) => {
                "two iterations may write the same element; mark the loop #[serial], or #[independent] if you know \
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
