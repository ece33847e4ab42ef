//! Finds the values and variables that need the device. All others depend on arguments alone, and the host
//! computes them.

use crate::hash::{HashMap, HashSet};
use crate::ir::{self, Kind, Program, Root, Statement, Value, Values, Var};

#[derive(Default)]
pub struct Placement {
    /// Those that statements on the device define.
    bound: HashSet<Value>,
    vars: HashSet<Var>,
    /// The loads that the host makes itself, by waiting.
    watching: HashSet<Value>,
    derived: HashMap<Value, bool>,
}

/// Whether the host has to take the statement's branches and rounds itself, because it launches tasks, allocates,
/// or jumps in a loop that does.
pub fn is_driven(statement: &Statement) -> bool {
    !statement.kind.is_parallel()
        && (statement.kind.escapes()
            || ir::any(std::slice::from_ref(statement), |it| {
                it.is_parallel() || matches!(it, Kind::Allocate(..))
            }))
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
            placement.derived.clear();
            placement.place(&program.values, &program.body);
            if placement.vars.len() == before {
                return placement;
            }
        }
    }

    fn place(&mut self, values: &Values, block: &[Statement]) {
        for statement in block {
            if is_driven(statement) {
                statement
                    .kind
                    .blocks()
                    .into_iter()
                    .for_each(|inner| self.place(values, inner));
            } else if self.needs_device(values, statement) {
                ir::visit(
                    std::slice::from_ref(statement),
                    &mut |Statement { kind, .. }| {
                        self.add(kind.bound());
                        self.vars.extend(variable(kind));
                    },
                );
            }
        }
    }

    /// Notes values that statements on the device define.
    pub fn add(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            self.bound.insert(value);
            self.derived.insert(value, true);
        }
    }

    pub fn needs_device(&mut self, values: &Values, statement: &Statement) -> bool {
        let kind = &statement.kind;
        if matches!(kind, Kind::Require(..)) || self.is_wait(kind) {
            return false;
        }
        kind.is_parallel()
            || kind
                .place()
                .is_some_and(|place| matches!(place.root, Root::Buffer(_)))
            || variable(kind).is_some_and(|var| self.vars.contains(&var))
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

    pub fn is_wait(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Load(value, _) if self.watching.contains(value))
    }

    pub fn holds(&self, var: Var) -> bool {
        self.vars.contains(&var)
    }

    pub fn is_on_device(&mut self, values: &Values, value: Value) -> bool {
        if let Some(&known) = self.derived.get(&value) {
            return known;
        }
        let found = self.bound.contains(&value)
            || values[value]
                .operands
                .iter()
                .any(|it| self.is_on_device(values, *it));
        self.derived.insert(value, found);
        found
    }

    /// The values that statements on the device define, and that these are computed from.
    pub fn sources(&self, values: &Values, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        values
            .reachable(roots, |_| false)
            .into_iter()
            .filter(|value| self.bound.contains(value))
            .collect()
    }
}

pub fn variable(kind: &Kind) -> Option<Var> {
    match (kind, kind.place().map(|place| place.root)) {
        (Kind::Declare(var), _) => Some(*var),
        (_, Some(Root::Var(var))) => Some(var),
        _ => None,
    }
}
