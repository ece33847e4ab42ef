//! Which values are loop-invariant: the same in every iteration, as they depend on nothing that the loop defines.

use std::cell::RefCell;

use crate::hash::HashMap;
use crate::ir::{self, For, Place, Statement, Value, Values};

/// Derived from one loop's statements. A statement that is added later is taken to lie inside that loop.
#[derive(Clone)]
pub struct Invariance {
    varies: RefCell<HashMap<Value, bool>>,
    /// Operands come before their users, so all values before this one are invariant.
    first: u32,
    /// The size of the arena when the loop was examined.
    end: u32,
}

impl Invariance {
    pub fn of(values: &Values, repeat: &For) -> Invariance {
        Invariance::within(values, &[repeat.counter], &repeat.body)
    }

    /// For a body that runs once for each value of these counters.
    pub fn within(values: &Values, counters: &[Value], body: &[Statement]) -> Invariance {
        let mut bound = counters.to_vec();
        ir::visit(body, &mut |statement| bound.extend(statement.kind.bound()));
        Invariance::varying_with(values, bound)
    }

    /// For one run of a block, in which only what its loops define takes several values.
    pub fn in_one_run(values: &Values, block: &[Statement]) -> Invariance {
        let mut bound = Vec::new();
        bound_in_loops(block, false, &mut bound);
        Invariance::varying_with(values, bound)
    }

    fn varying_with(values: &Values, bound: Vec<Value>) -> Invariance {
        let end = values.len() as u32;
        Invariance {
            first: bound.iter().min().map_or(end, |value| value.number()),
            varies: RefCell::new(bound.into_iter().map(|value| (value, true)).collect()),
            end,
        }
    }

    pub fn holds(&self, values: &Values, value: Value) -> bool {
        !self.varies(values, value)
    }

    /// Whether it is the same place in every iteration.
    pub fn holds_for(&self, values: &Values, place: &Place) -> bool {
        place.indices().all(|index| self.holds(values, index))
    }

    pub fn varies(&self, values: &Values, value: Value) -> bool {
        if value.number() < self.first {
            return false;
        }
        if let Some(&known) = self.varies.borrow().get(&value) {
            return known;
        }
        let node = &values[value];
        let mut varies = node.is_bound() && value.number() >= self.end;
        for &operand in &node.operands {
            varies = varies || self.varies(values, operand);
        }
        self.varies.borrow_mut().insert(value, varies);
        varies
    }

    /// The values that vary among these and all that they are computed from, operands first.
    pub fn varying(&self, values: &Values, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut found = values.reachable(roots, |value| self.holds(values, value));
        found.retain(|value| self.varies(values, *value));
        found
    }

    /// The counters, loads and results of calls through which the roots vary.
    pub fn sources(&self, values: &Values, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut found = self.varying(values, roots);
        found.retain(|value| values[*value].is_bound());
        found
    }
}

fn bound_in_loops(block: &[Statement], is_in_loop: bool, bound: &mut Vec<Value>) {
    for Statement { kind, .. } in block {
        let is_in_loop = is_in_loop || kind.is_loop();
        if is_in_loop {
            bound.extend(kind.bound());
        }
        for inner in kind.blocks() {
            bound_in_loops(inner, is_in_loop, bound);
        }
    }
}
