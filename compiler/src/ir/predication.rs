//! Predicated dispatch, by which the host can queue tasks before it knows that they are due. `batch_rounds` adds it.

use super::{Block, Label, Value, Var};
use crate::diagnostic::Span;
use crate::hash::HashMap;

#[derive(Clone, Default)]
pub struct Predication {
    /// Each under the label of the block that it governs.
    pub blocks: HashMap<Label, Predicate>,
    /// Variables on the device, each with the one value that all its loads bind. The host makes those, by waiting.
    pub watched: Vec<(Var, Value)>,
}

/// Within its block, a store to `phase` ends a serial task, and tasks do nothing once `phase` is past `open_until`.
#[derive(Clone)]
pub struct Predicate {
    pub phase: Var,
    pub open_until: Phase,
    /// Waits for the device, and leaves the loop if that is past `open_until`.
    pub wait: Block,
    /// The loop's.
    pub span: Span,
}

/// How far a batched loop has come on the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Running,
    /// This round is the last, but its final parallel loops are still to run.
    Ending,
    Ended,
}

impl Predication {
    pub fn is_watched(&self, var: Var) -> bool {
        self.watched.iter().any(|(watched, _)| *watched == var)
    }
}
