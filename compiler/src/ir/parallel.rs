//! What a parallel loop has that a plain one lacks.

use super::{Combine, Root, Value};
use crate::diagnostic::Span;

#[derive(Clone)]
pub struct Parallel {
    pub level: Level,
    pub demand: Demand,
    pub reductions: Vec<Reduction>,
    /// What was done to the loop and why, for `Kernel`'s `Display`.
    pub notes: Vec<(Span, String)>,
    /// What each group updates in a copy of its own, and the elements that the copy has room for.
    pub privatised: Vec<(Root, u32)>,
    /// Whether its threads fill the group, and make each `Atomic` together and in their order, on a variable of which
    /// every invocation has a copy.
    pub scans: bool,
}

impl Parallel {
    pub fn new(level: Level, demand: Demand) -> Parallel {
        Parallel {
            level,
            demand,
            reductions: Vec::new(),
            notes: Vec::new(),
            privatised: Vec::new(),
            scans: false,
        }
    }
}

/// What a parallel loop's iterations are mapped to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Invocations,
    /// All invocations of a group run the body in step, and share out the loops over threads in it.
    Groups,
    Threads,
}

/// What becomes of an outermost loop whose iterations are not provably independent.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// It is an error.
    Proof,
    /// It runs in parallel on the author's word.
    Trust,
    /// It runs in parallel, as the pass that made it has proved what its indices no longer show.
    Proved,
    /// It runs in order: it belongs to a helper that only computes a value, which is as good inside a loop as out.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Reduction {
    pub op: Combine,
    /// Bound by the loop: what all its iterations come to.
    pub total: Value,
}
