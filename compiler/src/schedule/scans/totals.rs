//! Finds the running totals of a loop over threads, and the terms that each store adds to one.

use std::collections::BTreeMap;

use crate::analysis::effects::Effects;
use crate::analysis::fresh_loads::fresh_loads;
use crate::analysis::reductions::{self, combine_of};
use crate::analysis::uses::Uses;
use crate::hash::{HashMap, HashSet};
use crate::ir::{self, Combine, For, Kind, Op, Place, Program, Root, Statement, Value, Var};
use crate::schedule::inspector::Role;

pub struct Totals {
    pub operations: BTreeMap<Var, Combine>,
    /// For each value that is stored in a total, what it combines with the old one.
    terms: HashMap<Value, Vec<Value>>,
}

impl Totals {
    /// `None` if there is none, or one is stored to in any other way than by its operation.
    pub fn of(program: &Program, threads: &For) -> Option<Totals> {
        let iteration = Effects::of_iteration(program, threads);
        let mut operations = updated_scalars(program, threads, &iteration);
        if operations.is_empty() || iteration.escapes {
            return None;
        }
        let seen = seen_variables(program, threads);
        operations.retain(|var, _| seen.contains(&Root::Var(*var)));
        let mut totals = Totals {
            operations,
            terms: HashMap::default(),
        };
        totals.find_terms(program, &threads.body)?;
        (!totals.operations.is_empty()).then_some(totals)
    }

    /// In the inspector a total starts from the identity, and so ends as the thread's share.
    pub fn role(&self, kind: &Kind) -> Role {
        match kind {
            Kind::Load(_, place) if self.operation(place).is_some() => Role::Blind,
            Kind::Store(place, value) if self.operation(place).is_some() => {
                Role::Sought(self.terms[value].clone())
            }
            _ => Role::Ordinary,
        }
    }

    fn operation(&self, place: &Place) -> Option<Combine> {
        match place.root {
            Root::Var(var) => self.operations.get(&var).copied(),
            _ => None,
        }
    }

    fn find_terms(&mut self, program: &Program, block: &[Statement]) -> Option<()> {
        for (position, Statement { kind, .. }) in block.iter().enumerate() {
            if let Kind::Store(place, value) = kind
                && let Some(op) = self.operation(place)
            {
                let olds = Vec::from_iter(fresh_loads(&block[..position], place));
                self.terms
                    .insert(*value, terms(program, *value, op, &olds)?);
            }
            for inner in kind.blocks() {
                self.find_terms(program, inner)?;
            }
        }
        Some(())
    }
}

/// The scalars from outside that the threads store a combination to, each with the operation of one such store.
fn updated_scalars(
    program: &Program,
    threads: &For,
    iteration: &Effects,
) -> BTreeMap<Var, Combine> {
    let mut found = BTreeMap::new();
    ir::visit(&threads.body, &mut |statement| {
        if let Kind::Store(place, value) = &statement.kind
            && let Root::Var(var) = place.root
            && iteration.uses(place.root)
            && program.vars[var.0].ty.as_scalar().is_some()
            && let Some(op) = combine_of(program, *value)
        {
            found.insert(var, op);
        }
    });
    found
}

/// What the threads load other than to update it. For anything else, a reduction does.
fn seen_variables(program: &Program, threads: &For) -> HashSet<Root> {
    let updates = reductions::find(program, &Uses::of(program, &threads.body), &threads.body);
    let olds = HashSet::from_iter(updates.values().map(|update| update.old));
    let mut seen = HashSet::default();
    ir::visit(&threads.body, &mut |statement| match &statement.kind {
        Kind::Load(value, place) if !olds.contains(value) => _ = seen.insert(place.root),
        _ => {}
    });
    seen
}

/// Follows a chain of one operation down to one of the `olds`, and returns the other operands.
fn terms(program: &Program, mut chain: Value, op: Combine, olds: &[Value]) -> Option<Vec<Value>> {
    let values = &program.values;
    let mut terms = Vec::new();
    while !olds.contains(&chain) {
        let node = &values[chain];
        let [mut rest, mut term] = node.operands[..] else {
            return None;
        };
        if combine_of(program, chain) != Some(op) {
            return None;
        }
        if node.op != Op::Sub && olds.iter().any(|old| values.depends_on(term, *old)) {
            std::mem::swap(&mut rest, &mut term);
        }
        terms.push(term);
        chain = rest;
    }
    Some(terms)
}
