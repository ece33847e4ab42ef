//! Perfect nests of loops, and how many of their levels are parallel.

use super::dependences::{Dependences, Mode, Parallelism, Rules};
use super::invariance::Invariance;
use crate::ir::{For, Kind, Statement, Value, Values};

/// An inner loop this short is as good as straight code, and better left for the driver to unroll.
const SHORT: u32 = 16;

pub fn is_short(values: &Values, repeat: &For) -> bool {
    values
        .fixed(repeat.count)
        .is_some_and(|count| count <= SHORT)
}

/// The counters of the long loops that are each all that the one around them does, with a count that never changes.
pub fn perfect_nest(values: &Values, outermost: &For) -> Vec<Value> {
    let invariance = Invariance::of(values, outermost);
    let mut counters = Vec::new();
    let mut outer = outermost;
    while let Some(Kind::For(inner)) = only_statement(&outer.body)
        && invariance.holds(values, inner.count)
        && inner.early_exit().is_none()
        && !is_short(values, inner)
    {
        counters.push(inner.counter);
        outer = inner;
    }
    counters
}

fn only_statement(block: &[Statement]) -> Option<&Kind> {
    let (last, before) = block.split_last()?;
    let are_names = before
        .iter()
        .all(|statement| matches!(statement.kind, Kind::Let(_)));
    are_names.then_some(&last.kind)
}

/// How many of a perfect nest's `inner` loops can join the parallel one at no cost: no further atomic, and nothing more
/// to require. `outer` is what that loop takes by itself.
pub fn collapsible(dependences: &Dependences, outer: &Parallelism, inner: &[Value]) -> usize {
    let is_own = |position: usize| {
        !matches!(
            dependences.accesses[position].mode,
            Mode::Read | Mode::Mark(_)
        ) && !outer.alike.contains(&position)
            && !outer.shared.contains(&position)
    };
    // A store to an element of each iteration's own is what keeps the product of the counts within 32 bits.
    if !outer.contested.is_empty() || !(0..dependences.accesses.len()).any(is_own) {
        return 0;
    }
    let costs_no_more = |deeper: Parallelism| {
        deeper.shared == outer.shared
            && deeper.alike == outer.alike
            && deeper.guards == outer.guards
            && deeper
                .requirements
                .iter()
                .all(|(requirement, _)| outer.ensures(requirement))
    };
    let fits = |levels: &usize| {
        let deeper = dependences.parallelism(Rules::STRICT, &inner[..*levels]);
        deeper.is_ok_and(costs_no_more)
    };
    (1..=inner.len()).rev().find(fits).unwrap_or(0)
}
