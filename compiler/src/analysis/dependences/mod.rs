//! The dependences that a loop carries: which accesses of different iterations may touch the same scalar.
//!
//! `accesses` lists what the loop does to memory from outside it. `families` groups the accesses whose indices differ
//! by a constant, so that one test usually serves them all. `pairs` is that test, and `search` halves the groups where
//! it fails. What is left are the [`Edge`]s. `parallelism` says what they mean for running the loop in parallel.
//!
//! `pairs` compares indices with `disjointness` and `digits`. It asks `stencils` about a field's points, and `old_values`
//! about an index that comes from a `fetch_add`. A pass starts from [`Dependences::of`], and then asks for
//! [`Dependences::parallelism`] or goes through the edges that are [`Dependences::carried`].
//!
//! The answers err on one side only: where there is no edge, or an edge's requirements hold, no two iterations meet.
//! A nest is examined level by level: to learn what an inner loop carries, ask about that loop, and for what no loop
//! carries, ask [`Dependences::in_one_iteration`]. `distances` gives an edge's distance vector, and `graph` joins the
//! edges to a graph between statements.

mod accesses;
mod aliasing;
mod collisions;
mod condition;
mod digits;
mod disjointness;
mod distances;
mod families;
mod graph;
mod old_values;
mod pairs;
mod parallelism;
mod search;
mod stencils;
#[cfg(test)]
mod tests;

use self::families::Family;
use super::invariance::Invariance;
use super::prover::Facts;
use crate::ir::{self, For, Kind, Label, Op, Point, Program, Value};

pub use self::accesses::{Access, Mode};
pub use self::aliasing::may_alias;
pub use self::collisions::Collisions;
pub use self::condition::Condition;
pub use self::graph::{Graph, repeatable};
pub use self::old_values::{Fetch, Guards};
pub use self::parallelism::{Inspect, Obstacle, Parallelism, Rules};
pub use self::search::Search;

pub struct Dependences<'a> {
    program: &'a Program,
    repeat: &'a For,
    /// Whether it compares different iterations, or one with itself.
    is_carried: bool,
    pub invariance: Invariance,
    /// In the order of the source. Edges name them by their position here.
    pub accesses: Vec<Access>,
    families: Vec<Family>,
    /// The counter and the count of each `for` inside the loop.
    inner: Vec<(Value, Value)>,
}

/// Each of the `writes` may touch a scalar that each of the `others` does.
#[derive(Clone)]
pub struct Edge {
    pub kind: Dependence,
    /// The loop in different iterations of which they do so. `None` if it is in one iteration.
    pub carrier: Option<Label>,
    pub writes: Vec<usize>,
    pub others: Vec<usize>,
    /// How many iterations after the write the other access comes, where that is a constant: in the carrier, and then in
    /// each `for` inside it that holds both. It is empty if nothing is known.
    pub distances: Vec<Option<i128>>,
    /// What the arguments can do to remove the edge: all of these together. `None` if nothing does.
    pub unless: Option<Vec<Requirement>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dependence {
    /// A read of what an earlier iteration wrote.
    Flow,
    /// A read of what a later iteration overwrites.
    Anti,
    /// Two writes, of which the later must win.
    Output,
    /// Two updates with one operation, which may come in either order.
    Reduction,
}

#[derive(Clone, PartialEq)]
pub struct Requirement {
    pub condition: Condition,
    pub danger: Danger,
}

/// What is wrong with arguments that fail a requirement.
#[derive(Clone, Copy, PartialEq)]
pub enum Danger {
    Overlap,
    /// The indices are apart, but so far that 32-bit arithmetic wraps all the way round.
    Wrap,
    /// In a sweep over one colour, a periodic side has an odd number of cells.
    OddPeriod,
    /// In such a sweep, a wall mirrors an offset onto the same colour.
    Mirror,
}

impl<'a> Dependences<'a> {
    /// `facts` are those before the loop.
    pub fn of(program: &'a Program, repeat: &'a For, facts: &Facts) -> Dependences<'a> {
        let invariance = Invariance::of(&program.values, repeat);
        Dependences::with(program, repeat, facts, invariance)
    }

    /// The dependences that the loop does not carry, between accesses of the same iteration.
    pub fn in_one_iteration(
        program: &'a Program,
        repeat: &'a For,
        facts: &Facts,
    ) -> Dependences<'a> {
        let invariance = Invariance::in_one_run(&program.values, &repeat.body);
        Dependences {
            is_carried: false,
            ..Dependences::with(program, repeat, facts, invariance)
        }
    }

    fn with(
        program: &'a Program,
        repeat: &'a For,
        facts: &Facts,
        invariance: Invariance,
    ) -> Dependences<'a> {
        let accesses = accesses::list(program, repeat, &invariance, facts);
        let mut inner = Vec::new();
        ir::visit(&repeat.body, &mut |statement| {
            if let Kind::For(nested) = &statement.kind {
                inner.push((nested.counter, nested.count));
            }
        });
        Dependences {
            program,
            repeat,
            is_carried: true,
            invariance,
            families: families::group(&program.values, &accesses),
            accesses,
            inner,
        }
    }

    pub fn edges(&self) -> Search<'_> {
        self.carried(&[])
    }

    /// The edges that the loop carries, or any of the loops inside it that have these counters.
    pub fn carried(&self, also_by: &[Value]) -> Search<'_> {
        Search::new(self, also_by)
    }

    /// Whether the access's place differs from one iteration to another.
    pub fn moves(&self, access: usize) -> bool {
        let place = &self.accesses[access].place;
        !self.invariance.holds_for(&self.program.values, place)
    }

    fn is_counter(&self, value: Value) -> bool {
        value == self.repeat.counter || self.inner.iter().any(|(counter, _)| *counter == value)
    }

    /// Whether the access's place depends on data, or is clamped. The test knows no more of such an index than its range.
    fn is_irregular(&self, access: usize) -> bool {
        let values = &self.program.values;
        let mut parts = self
            .invariance
            .varying(values, self.accesses[access].place.indices());
        // A field's point has clamps of its own, which the test does understand.
        let is_point = Point::at(values, &self.accesses[access].place).is_some();
        parts.retain(|part| !self.is_counter(*part));
        parts.iter().any(|part| match values[*part].op {
            Op::Min | Op::Max | Op::Select => !is_point,
            _ => values[*part].is_bound(),
        })
    }
}

impl Edge {
    /// The distance in the carrier.
    pub fn distance(&self) -> Option<i128> {
        *self.distances.first()?
    }

    /// Whether it takes indices that span 2^32 elements, which no buffer has.
    fn is_only_by_wrapping(&self) -> bool {
        let unless = self.unless.as_ref();
        unless.is_some_and(|all| {
            all.iter()
                .all(|requirement| requirement.danger == Danger::Wrap)
        })
    }

    pub fn accesses(&self) -> impl Iterator<Item = usize> + Clone {
        self.writes.iter().chain(&self.others).copied()
    }
}
