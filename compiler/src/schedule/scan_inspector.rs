//! The part of a thread's code that works out its share of the running totals, and has no other effect.
//!
//! Some values are unknown until the loop runs for real: the totals, tickets, what the thread reads back after storing
//! it, and all that depends on those. A share must not.

use std::collections::BTreeMap;
use std::slice::from_ref;

use crate::analysis::effects::{self, Effects};
use crate::analysis::reductions::combine_of;
use crate::hash::HashSet;
use crate::ir::updates::guards_overflow;
use crate::ir::{self, Block, Combine, For, Kind, Op, Place, Program, Root, Statement, Value, Var};

struct Rehearsal<'a> {
    program: &'a Program,
    totals: &'a BTreeMap<Var, Combine>,
    outer: Effects,
    unknown: HashSet<Value>,
    unknown_roots: HashSet<Root>,
    /// The stores to outer memory that may have come before.
    stored: Vec<&'a Place>,
    /// Whether a check was left out, on which a later index may rely.
    is_unchecked: bool,
}

/// `None` if a total is not only combined, by its one operation, with known values.
pub fn rehearse(program: &Program, it: &For, totals: &BTreeMap<Var, Combine>) -> Option<Block> {
    let (outer, (unknown, mut unknown_roots, stored)) = (
        Effects::of_iteration(program, it),
        <(_, HashSet<_>, _)>::default(),
    );
    ir::visit(&it.body, &mut |statement| match &statement.kind {
        Kind::Store(place, value)
            if matches!(program.values[*value].op, Op::FetchAdd | Op::Exchange) =>
        {
            unknown_roots.insert(place.root);
        }
        Kind::Atomic { place, .. } => _ = unknown_roots.insert(place.root),
        _ => {}
    });
    let mut rehearsal = Rehearsal {
        program,
        totals,
        outer,
        unknown,
        unknown_roots,
        stored,
        is_unchecked: false,
    };
    // A variable that turns out unknown takes its earlier loads along.
    loop {
        let before = rehearsal.unknown_roots.len();
        (rehearsal.stored, rehearsal.is_unchecked) = Default::default();
        let code = rehearsal.block(&it.body)?;
        if rehearsal.unknown_roots.len() == before {
            return Some(code);
        }
    }
}

impl<'a> Rehearsal<'a> {
    fn block(&mut self, block: &'a [Statement]) -> Option<Block> {
        // The loads of totals that no store has outdated.
        let (mut code, mut fresh) = (Vec::new(), Vec::<(Value, &Place)>::new());
        for statement in block {
            let kind = &statement.kind;
            let op = kind.place().and_then(|place| self.operation(place));
            match (kind, op) {
                (Kind::Let(_), _) => {}
                (Kind::Load(value, place), Some(_)) => {
                    self.unknown.insert(*value);
                    fresh.push((*value, place));
                    code.push(statement.clone());
                }
                (Kind::Store(place, value), Some(op)) => {
                    let is_update = self.updates(*value, op, &|old| fresh.contains(&(old, place)));
                    code.push(is_update.then(|| statement.clone())?);
                }
                _ => match self.is_known(kind).then(|| self.kept(statement)).flatten() {
                    Some(kept) => code.push(kept),
                    None => self.leave_out(statement)?,
                },
            }
            fresh.retain(|(_, place)| {
                !ir::any(from_ref(statement), |kind| {
                    effects::written(kind) == Some(*place)
                })
            });
        }
        Some(code)
    }

    fn operation(&self, place: &Place) -> Option<Combine> {
        if let Root::Var(var) = place.root {
            self.totals.get(&var).copied()
        } else {
            None
        }
    }

    /// Whether the value is the old one combined with known terms.
    fn updates(&self, value: Value, op: Combine, is_old: &impl Fn(Value) -> bool) -> bool {
        let node = &self.program.values[value];
        match node.operands[..] {
            [left, right] if combine_of(self.program, value) == Some(op) => match self.knows(right)
            {
                true => self.updates(left, op, is_old),
                false => node.op != Op::Sub && self.knows(left) && self.updates(right, op, is_old),
            },
            _ => is_old(value),
        }
    }

    fn knows(&self, value: Value) -> bool {
        !self
            .program
            .values
            .reachable([value], |_| false)
            .iter()
            .any(|it| self.unknown.contains(it))
    }

    /// Whether the statement, those inside it aside, can be rehearsed.
    fn is_known(&self, kind: &Kind) -> bool {
        let is_possible = match kind {
            Kind::Load(_, place) => {
                !(self.unknown_roots.contains(&place.root)
                    || self.stored.iter().any(|it| it.may_overlap(place))
                    || (self.is_unchecked && place.indices().next().is_some()))
            }
            Kind::Store(place, _) => {
                !self.outer.uses(place.root) && !self.unknown_roots.contains(&place.root)
            }
            Kind::Atomic { .. } => false,
            _ => !kind.is_print(),
        };
        is_possible && kind.operands().into_iter().all(|it| self.knows(it))
    }

    fn kept(&mut self, statement: &'a Statement) -> Option<Statement> {
        if statement.kind.is_loop() {
            // Its stores also come before its loads, in the next round.
            ir::visit(from_ref(statement), &mut |inner| match &inner.kind {
                Kind::Store(place, _) if self.outer.uses(place.root) => self.stored.push(place),
                _ => {}
            });
        }
        let mut copy = statement.clone();
        for (to, from) in copy
            .kind
            .blocks_mut()
            .into_iter()
            .zip(statement.kind.blocks())
        {
            *to = self.block(from)?;
        }
        Some(copy)
    }

    /// `None` if the statement has a say in the shares.
    fn leave_out(&mut self, statement: &'a Statement) -> Option<()> {
        let mut matters = statement.kind.escapes();
        ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
            self.unknown.extend(kind.bound());
            match kind {
                Kind::Store(place, _) if self.operation(place).is_some() => matters = true,
                Kind::Store(place, _) if self.outer.uses(place.root) => self.stored.push(place),
                Kind::Store(place, _) => _ = self.unknown_roots.insert(place.root),
                _ => self.is_unchecked |= kind.is_check() && !guards_overflow(self.program, kind),
            }
        });
        (!matters).then_some(())
    }
}
