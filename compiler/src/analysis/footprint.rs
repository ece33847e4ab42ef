//! What a run of statements touches, defines and needs, by which to tell whether two runs can change places.

use super::effects::Effects;
use crate::hash::HashSet;
use crate::ir::{self, Kind, Program, Root, Statement, Value};

#[derive(Default)]
pub struct Footprint {
    pub effects: Effects,
    binds: HashSet<Value>,
    /// All that its operands are computed from.
    needs: HashSet<Value>,
}

impl Footprint {
    pub fn of(program: &Program, block: &[Statement]) -> Footprint {
        let mut footprint = Footprint::default();
        footprint.add(program, block);
        footprint
    }

    pub fn add(&mut self, program: &Program, block: &[Statement]) {
        self.effects.add(&Effects::of(program, block));
        let mut operands = Vec::new();
        ir::visit(block, &mut |Statement { kind, .. }| {
            self.binds.extend(kind.bound());
            match kind {
                Kind::Let(value) => operands.push(*value),
                _ => operands.extend(kind.operands()),
            }
        });
        let needs = program
            .values
            .reachable(operands, |value| self.needs.contains(&value));
        self.needs.extend(needs);
    }

    /// Whether `later` could as well come first, as far as memory and values go.
    pub fn commutes_with(&self, later: &Footprint) -> bool {
        !self.feeds(later) && self.effects.memory_commutes_with(&later.effects)
    }

    /// Whether it defines a value that `later` needs.
    pub fn feeds(&self, later: &Footprint) -> bool {
        !self.binds.is_disjoint(&later.needs)
    }

    pub fn needs(&self, value: Value) -> bool {
        self.needs.contains(&value)
    }

    pub fn feeds_value(&self, program: &Program, value: Value) -> bool {
        let sources = program.values.reachable([value], |_| false);
        sources.iter().any(|source| self.binds.contains(source))
    }

    pub fn roots(&self) -> impl Iterator<Item = Root> {
        self.effects.touches().map(|(root, _)| root)
    }

    /// The values without operands that it needs and does not define.
    pub fn inputs(&self, program: &Program) -> impl Iterator<Item = Value> {
        let values = &program.values;
        let is_input =
            |value: &Value| values[*value].operands.is_empty() && !values.is_constant(*value);
        self.needs.difference(&self.binds).copied().filter(is_input)
    }
}
