//! Which accesses may come back to a place that the same run of a body has already written.
//!
//! This goes by control flow and by the parts that places name. It does not tell indices apart.

use std::collections::BTreeSet;

use super::effects::{Effect, effect};
use crate::ir::{self, Combine, Kind, Place, Root, Statement};

/// How a place is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    Store,
    Atomic(Combine),
}

pub struct Access {
    pub root: Root,
    /// `None` for a load.
    pub write: Option<Write>,
    /// The ways in which its place may have been written before it.
    pub after: BTreeSet<Write>,
}

/// The accesses to the memory that `watches` accepts, in the order of the text.
pub fn accesses(body: &[Statement], watches: impl Fn(Root) -> bool) -> Vec<Access> {
    let mut walk = Walk {
        watches,
        written: Vec::new(),
        found: Vec::new(),
    };
    walk.block(body);
    walk.found
}

struct Walk<'a, F> {
    watches: F,
    /// One for each way and each shape of a path.
    written: Vec<(&'a Place, Write)>,
    found: Vec<Access>,
}

impl<'a, F: Fn(Root) -> bool> Walk<'a, F> {
    fn block(&mut self, block: &'a [Statement]) {
        for Statement { kind, .. } in block {
            if let Some(place) = kind.place().filter(|place| (self.watches)(place.root)) {
                let overlapping = self
                    .written
                    .iter()
                    .filter(|(earlier, _)| earlier.may_overlap(place));
                self.found.push(Access {
                    root: place.root,
                    write: write_of(kind).map(|(_, write)| write),
                    after: overlapping.map(|(_, write)| *write).collect(),
                });
                self.note(write_of(kind));
            }
            // No run takes two branches, but in a loop any write may come before any access.
            let mut by_branches = Vec::new();
            for inner in kind.blocks() {
                let before = self.written.len();
                if kind.is_loop() {
                    ir::visit(inner, &mut |statement| self.note(write_of(&statement.kind)));
                }
                self.block(inner);
                by_branches.extend(self.written.drain(before..));
            }
            self.note(by_branches);
        }
    }

    fn note(&mut self, writes: impl IntoIterator<Item = (&'a Place, Write)>) {
        for (place, write) in writes {
            let is_alike =
                |known: &(&Place, Write)| known.1 == write && known.0.has_shape_of(place);
            if (self.watches)(place.root) && !self.written.iter().any(is_alike) {
                self.written.push((place, write));
            }
        }
    }
}

fn write_of(kind: &Kind) -> Option<(&Place, Write)> {
    match effect(kind)? {
        Effect::Store(place) => Some((place, Write::Store)),
        Effect::Atomic { place, op, .. } => Some((place, Write::Atomic(op))),
        _ => None,
    }
}
