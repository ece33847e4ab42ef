//! The dependence test for two accesses, or the hulls of two families: the best that any of their indices offers.

use super::accesses::Mode;
use super::condition::Condition;
use super::disjointness::{Disjointness, Level, Nest, Subscript};
use super::families::Hull;
use super::{Danger, Dependences, Requirement, disjointness, old_values, stencils};
use crate::analysis::prover::Facts;
use crate::hash::HashMap;
use crate::ir::{Op, Point, Poly, Root, Step, Value, Values};
use crate::types::Ty;

impl Dependences<'_> {
    /// What the arguments must meet for the two never to touch one scalar in different iterations. `None` if no
    /// arguments are known to do that.
    pub(super) fn keep_apart(&self, nest: &Nest, hulls: &[Hull; 2]) -> Option<Vec<Requirement>> {
        if self.is_carried && old_values::keep_apart(self, hulls) {
            return Some(Vec::new());
        }
        let (levels, facts) = self.levels(nest, hulls);
        let Disjointness { apart, no_wrap } =
            disjointness::test(&self.program.values, nest, &levels, &facts);
        let needs = if let Some(sweep) = self.by_colour(nest, hulls).filter(|_| !apart.is_always())
        {
            sweep
        } else if apart.is_never() {
            return None;
        } else {
            vec![(apart, Danger::Overlap), (no_wrap, Danger::Wrap)]
        };
        let open = needs
            .into_iter()
            .filter(|(condition, _)| !condition.is_always());
        Some(
            open.map(|(condition, danger)| Requirement { condition, danger })
                .collect(),
        )
    }

    /// The pairs of indices that have to be equal for the two to meet, and what is known at each access.
    pub(super) fn levels(&self, nest: &Nest, hulls: &[Hull; 2]) -> (Vec<Level>, [Facts; 2]) {
        let values = &self.program.values;
        let places = hulls.each_ref().map(|hull| &hull.lowest.place);
        let mut sides = Sides::of(values, nest, hulls);
        let mut levels = Vec::new();
        for (position, steps) in places[0].path.iter().zip(&places[1].path).enumerate() {
            let (&Step::Index(first), &Step::Index(second)) = steps else {
                continue;
            };
            if let Some([a, b]) = points(values, hulls).filter(|_| position == 0) {
                let axes = stencils::indices(values, [&a, &b], &self.invariance);
                levels.extend(axes.into_iter().map(|indices| sides.level(indices)));
                continue;
            }
            levels.extend(
                self.same_chunks(first, second)
                    .map(|positions| sides.level(positions)),
            );
            let subscripts = [(0, first), (1, second)].map(|(side, index)| {
                let own = hulls[side].subscript.clone();
                own.filter(|_| places[side].first_index() == Some(position))
                    .unwrap_or_else(|| sides.subscript(side, index))
            });
            let len = match places[0].root {
                Root::Buffer(buffer) if position == 0 => values.find(Op::Len(buffer), Ty::USIZE),
                _ => None,
            };
            levels.push(Level { subscripts, len });
        }
        (levels, sides.facts)
    }

    /// If both indices lie in pieces that one `chunks` cut, the positions of those pieces. Rust has proved that
    /// different pieces share nothing, so these are as good as the indices of rows.
    fn same_chunks(&self, first: Value, second: Value) -> Option<[Value; 2]> {
        let values = &self.program.values;
        let [ours, theirs] = [first, second].map(|index| chunks(values, index));
        let is_same_cut = |(a, b): &(&Value, &Value)| {
            let [a, b] = [a, b].map(|chunk| &values[**chunk].operands[2..]);
            a == b
                && a.iter()
                    .all(|operand| self.invariance.holds(values, *operand))
        };
        let (a, b) = ours
            .iter()
            .flat_map(|a| theirs.iter().map(move |b| (a, b)))
            .find(is_same_cut)?;
        Some([a, b].map(|chunk| values[*chunk].operands[1]))
    }

    /// What has to be false for a read to be safe in a sweep over one colour, if it is such a read.
    fn by_colour(&self, nest: &Nest, hulls: &[Hull; 2]) -> Option<Vec<(Condition, Danger)>> {
        let values = &self.program.values;
        let [written, seen] =
            points(values, hulls).filter(|_| hulls[1].lowest.mode == Mode::Read)?;
        let counts = HashMap::from_iter(self.inner.iter().copied());
        let obstacles =
            stencils::other_colour(values, [&written, &seen], &self.invariance, &counts)?;
        let mut sides = Sides::of(values, nest, hulls);
        let homes = Vec::from_iter(
            written
                .along
                .iter()
                .map(|along| sides.level([along.home; 2])),
        );
        let is_absent =
            |(obstacle, danger)| (Condition::at_least_zero(-Poly::from(obstacle)), danger);
        disjointness::test(values, nest, &homes, &sides.facts)
            .is_always()
            .then(|| obstacles.into_iter().map(is_absent).collect())
    }
}

/// The pieces of slices that an index was taken in, innermost first.
pub fn chunks(values: &Values, mut index: Value) -> Vec<Value> {
    let mut found = Vec::new();
    loop {
        // A slice adds its index to its start, in that order.
        index = match (&values[index].op, &values[index].operands[..]) {
            (Op::Add, &[start, _]) => start,
            (Op::Chunk, &[_, _, _, whole]) => {
                found.push(index);
                whole
            }
            _ => return found,
        };
    }
}

/// What is known at each of the two accesses, which grows as their indices are examined.
struct Sides<'a> {
    values: &'a Values,
    nest: &'a Nest<'a>,
    facts: [Facts; 2],
}

impl<'a> Sides<'a> {
    fn of(values: &'a Values, nest: &'a Nest, hulls: &[Hull; 2]) -> Sides<'a> {
        let facts = hulls.each_ref().map(|hull| hull.facts.clone());
        Sides {
            values,
            nest,
            facts,
        }
    }

    fn subscript(&mut self, side: usize, index: Value) -> Subscript {
        Subscript::of(
            self.values,
            &mut self.facts[side],
            index,
            self.nest.invariance,
        )
    }

    fn level(&mut self, indices: [Value; 2]) -> Level {
        Level {
            subscripts: [0, 1].map(|side| self.subscript(side, indices[side])),
            len: None,
        }
    }
}

fn points(values: &Values, hulls: &[Hull; 2]) -> Option<[Point; 2]> {
    let [a, b] = hulls
        .each_ref()
        .map(|hull| Point::at(values, &hull.lowest.place));
    Some([a?, b?])
}
