//! The order in which atoms are eliminated: those of inner loops first, and among equals the one defined last.

use std::cell::RefCell;
use std::rc::Rc;

use crate::hash::HashMap;
use crate::ir::{Kind, Statement, Value, Values};

/// It only steers the search: no order makes a proof wrong.
#[derive(Clone, Default)]
pub struct Order {
    /// The loops around the point that the facts are for.
    depth: u32,
    /// The loops around what each value depends on, which is the same from every point.
    depths: Rc<RefCell<HashMap<Value, u32>>>,
}

impl Order {
    pub fn enter_loop(&mut self, counter: Option<Value>, body: &[Statement]) {
        self.depth += 1;
        self.depths
            .borrow_mut()
            .extend(counter.map(|counter| (counter, self.depth)));
        self.note_definitions(body);
    }

    fn note_definitions(&self, block: &[Statement]) {
        for Statement { kind, .. } in block {
            for value in kind.bound() {
                let is_inside = matches!(kind, Kind::For(inner) if inner.counter == value);
                let depth = self.depth + u32::from(is_inside);
                self.depths.borrow_mut().insert(value, depth);
            }
            if !kind.is_loop() {
                for inner in kind.blocks() {
                    self.note_definitions(inner);
                }
            }
        }
    }

    pub fn latest(&self, values: &Values, atoms: impl Iterator<Item = Value>) -> Option<Value> {
        atoms.max_by_key(|atom| (self.depth_of(values, *atom), *atom))
    }

    fn depth_of(&self, values: &Values, value: Value) -> u32 {
        if let Some(&known) = self.depths.borrow().get(&value) {
            return known;
        }
        let operands = values[value].operands.iter();
        let depth = operands
            .map(|operand| self.depth_of(values, *operand))
            .max()
            .unwrap_or(0);
        self.depths.borrow_mut().insert(value, depth);
        depth
    }
}
