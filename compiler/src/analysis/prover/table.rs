//! A persistent map from values: a copy costs nothing, and shares all that neither side changes afterwards.

use std::rc::Rc;

use crate::ir::Value;

const DIGIT_BITS: u32 = 3;
const BRANCHES: usize = 1 << DIGIT_BITS;

/// A trie over the digits of a value's number, lowest first.
#[derive(Clone)]
pub struct Table<T>(Option<Rc<Node<T>>>);

#[derive(Clone)]
struct Node<T> {
    key: Value,
    entry: T,
    branches: [Table<T>; BRANCHES],
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table(None)
    }
}

impl<T: Clone> Table<T> {
    pub fn get(&self, key: Value) -> Option<&T> {
        let mut digits = key.number() as usize;
        let mut table = self;
        while let Some(node) = &table.0 {
            if node.key == key {
                return Some(&node.entry);
            }
            table = &node.branches[digits % BRANCHES];
            digits >>= DIGIT_BITS;
        }
        None
    }

    pub fn insert(&mut self, key: Value, entry: T) {
        let mut digits = key.number() as usize;
        let mut table = self;
        while let Table(Some(shared)) = table {
            let node = Rc::make_mut(shared);
            if node.key == key {
                node.entry = entry;
                return;
            }
            table = &mut node.branches[digits % BRANCHES];
            digits >>= DIGIT_BITS;
        }
        table.0 = Some(Rc::new(Node {
            key,
            entry,
            branches: Default::default(),
        }));
    }
}
