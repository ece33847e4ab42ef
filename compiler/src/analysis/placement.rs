//! Finds the values and variables that need the device. All others depend on arguments alone, and the host
//! computes them.
//!
//! A statement runs on the device, with all that is inside it, if any part of it touches a buffer, or a variable or
//! value that is there. All that it defines is then there too. The exception is control flow that the host has to
//! [drive](is_driven): the statements inside that are placed one by one.

use std::slice::from_ref;

use super::effects::{Effect, effect};
use crate::hash::HashSet;
use crate::ir::{self, Kind, Program, Root, Statement, Value, Values, Var};

#[derive(Default)]
pub struct Placement {
    /// The values that statements on the device define.
    bound: HashSet<Value>,
    vars: HashSet<Var>,
    /// The loads that the host makes itself, by waiting.
    watching: HashSet<Value>,
    /// What `is_on_device` has found, by the value's number.
    answers: Vec<Option<bool>>,
}

/// Whether the host has to take the statement's branches and rounds itself, because it launches tasks, allocates,
/// or jumps in a loop that does.
pub fn is_driven(statement: &Statement) -> bool {
    let needs_host =
        |kind: &Kind| kind.is_parallel() || matches!(effect(kind), Some(Effect::Allocate(_)));
    !statement.kind.is_parallel()
        && (statement.kind.escapes() || ir::any(from_ref(statement), needs_host))
}

/// The variable that the statement itself declares or accesses.
pub fn variable(kind: &Kind) -> Option<Var> {
    match (effect(kind)?, kind.place().map(|place| place.root)) {
        (Effect::Declare(var), _) | (_, Some(Root::Var(var))) => Some(var),
        _ => None,
    }
}

impl Placement {
    pub fn of(program: &Program) -> Placement {
        let (vars, watching) = program.predication.watched.iter().copied().unzip();
        let mut placement = Placement {
            vars,
            watching,
            ..Placement::default()
        };
        // A variable that moves to the device takes its earlier uses along, so this runs until nothing moves.
        loop {
            let before = placement.vars.len();
            placement.place(&program.values, &program.body);
            if placement.vars.len() == before {
                return placement;
            }
        }
    }

    fn place(&mut self, values: &Values, block: &[Statement]) {
        for statement in block {
            if is_driven(statement) {
                for inner in statement.kind.blocks() {
                    self.place(values, inner);
                }
            } else if self.needs_device(values, statement) {
                ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
                    self.add(kind.bound());
                    self.vars.extend(variable(kind));
                });
            }
        }
    }

    /// Notes values that statements on the device define.
    pub fn add(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            let number = value.number() as usize;
            // Answers that took it for the host's no longer hold. Operands come before their users, so those follow it.
            if self.bound.insert(value) && self.answers.get(number) == Some(&Some(false)) {
                self.answers.truncate(number);
            }
        }
    }

    pub fn needs_device(&mut self, values: &Values, statement: &Statement) -> bool {
        let kind = &statement.kind;
        if matches!(kind, Kind::Require(..)) || self.is_wait(kind) {
            return false;
        }
        let touches_device = match variable(kind) {
            Some(var) => self.holds(var),
            None => kind.place().is_some(),
        };
        kind.is_parallel()
            || touches_device
            || kind
                .operands()
                .into_iter()
                .any(|operand| self.is_on_device(values, operand))
            || kind
                .blocks()
                .into_iter()
                .flatten()
                .any(|inner| self.needs_device(values, inner))
    }

    /// Whether the statement is code for a serial task: for the device, but with no parallel loop.
    pub fn is_serial(&mut self, values: &Values, statement: &Statement) -> bool {
        !statement.kind.is_parallel()
            && !is_driven(statement)
            && self.needs_device(values, statement)
    }

    pub fn is_wait(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Load(value, _) if self.watching.contains(value))
    }

    pub fn holds(&self, var: Var) -> bool {
        self.vars.contains(&var)
    }

    pub fn is_on_device(&mut self, values: &Values, value: Value) -> bool {
        let number = value.number() as usize;
        if self.answers.len() <= number {
            self.answers.resize(number + 1, None);
        }
        if let Some(known) = self.answers[number] {
            return known;
        }
        let found = self.bound.contains(&value)
            || values[value]
                .operands
                .iter()
                .any(|operand| self.is_on_device(values, *operand));
        self.answers[number] = Some(found);
        found
    }

    /// The values that statements on the device define, and that these are computed from.
    pub fn sources(&self, values: &Values, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut sources = values.reachable(roots, |_| false);
        sources.retain(|value| self.bound.contains(value));
        sources
    }
}
