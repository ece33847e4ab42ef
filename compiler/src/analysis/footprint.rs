//! What statements touch, by which to tell whether two runs of them can change places.

use crate::hash::HashSet;
use crate::ir::{self, Kind, Program, Root, Statement, Value};

#[derive(Default)]
pub struct Footprint {
    reads: HashSet<Root>,
    writes: HashSet<Root>,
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
        let mut operands = Vec::new();
        ir::visit(block, &mut |Statement { kind, .. }| {
            self.binds.extend(kind.bound());
            operands.extend(kind.operands());
            match kind {
                Kind::Let(value) => operands.push(*value),
                Kind::Declare(var) => _ = self.writes.insert(Root::Var(*var)),
                Kind::Allocate(buffer, _) => _ = self.writes.insert(Root::Buffer(*buffer)),
                Kind::Load(_, place) => _ = self.reads.insert(place.root),
                _ => self.writes.extend(kind.place().map(|place| place.root)),
            }
        });
        let needs = program
            .values
            .reachable(operands, |it| self.needs.contains(&it));
        self.needs.extend(needs);
    }

    /// Whether `later` could as well come first, as far as memory and values go.
    pub fn commutes_with(&self, later: &Footprint) -> bool {
        !self.feeds(later)
            && self.writes.is_disjoint(&later.reads)
            && self.writes.is_disjoint(&later.writes)
            && self.reads.is_disjoint(&later.writes)
    }

    /// Whether it defines a value that `later` needs.
    pub fn feeds(&self, later: &Footprint) -> bool {
        !self.binds.is_disjoint(&later.needs)
    }

    pub fn needs(&self, value: Value) -> bool {
        self.needs.contains(&value)
    }

    pub fn feeds_value(&self, program: &Program, value: Value) -> bool {
        program
            .values
            .reachable([value], |_| false)
            .iter()
            .any(|it| self.binds.contains(it))
    }

    pub fn roots(&self) -> impl Iterator<Item = Root> {
        self.reads.union(&self.writes).copied()
    }

    pub fn touches(&self, root: Root) -> bool {
        self.reads.contains(&root) || self.changes(root)
    }

    pub fn changes(&self, root: Root) -> bool {
        self.writes.contains(&root)
    }

    /// The values without operands that it needs and does not define.
    pub fn inputs(&self, program: &Program) -> impl Iterator<Item = Value> {
        let is_input = |it: &Value| {
            program.values[*it].operands.is_empty() && !program.values.is_constant(*it)
        };
        self.needs.difference(&self.binds).copied().filter(is_input)
    }
}

/// Whether the statements might not reach their end, jumps aside. Two such runs have to stay in their order.
pub fn can_fail(program: &Program, block: &[Statement]) -> bool {
    program.reaches(block, |kind| {
        kind.is_check() || matches!(kind, Kind::Loop(..) | Kind::Allocate(..))
    })
}
