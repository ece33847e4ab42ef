//! Distance vectors: by how many iterations of each loop one access follows another on the same element.
//!
//! The weightiest counter of an index comes off first. If all else in the two indices differs by less than its weight,
//! once a whole number of weights is set aside, that number is the distance. The rest of the indices is then equal,
//! and gives the next counter's.

use std::slice::from_ref;

use super::Dependences;
use super::digits::{Indices, Pair};
use super::disjointness::Nest;
use super::families::Hull;
use crate::ir::{Poly, Value};

impl Dependences<'_> {
    /// For two single accesses: an entry for this loop, and one for each `for` inside it that holds both.
    pub(super) fn distances(&self, nest: &Nest, hulls: &[Hull; 2]) -> Vec<Option<i128>> {
        let [ours, theirs] = hulls.each_ref().map(|hull| &hull.lowest.loops);
        let common = ours.iter().zip(theirs).take_while(|(a, b)| a == b);
        let counters = [self.repeat.counter]
            .into_iter()
            .chain(common.map(|(counter, _)| *counter));
        let mut found = Vec::from_iter(counters.map(|counter| (counter, None)));

        let (levels, facts) = self.levels(nest, hulls);
        for level in &levels {
            let shows = |indices: &Indices| {
                let mut atoms = indices.polys[0].atoms();
                atoms.any(|atom| found.iter().any(|(counter, _)| *counter == atom))
            };
            let Some(mut indices) = level.exact().filter(shows) else {
                continue;
            };
            let pair = Pair::new(&self.program.values, nest, &facts, from_ref(level));
            while let Some((distance, (peeled, rest))) = found
                .iter_mut()
                .find_map(|(counter, distance)| Some((distance, peel(&pair, &indices, *counter)?)))
            {
                *distance = Some(peeled);
                indices = rest;
            }
        }
        found.into_iter().map(|(_, distance)| distance).collect()
    }
}

/// The counter's distance, if equal indices settle it, and what is then equal besides.
fn peel(pair: &Pair, indices: &Indices, counter: Value) -> Option<(i128, Indices)> {
    let [(weight, ours), (other_weight, theirs)] =
        indices.polys.each_ref().map(|index| index.split(counter));
    if weight != other_weight || pair.varies(&weight) {
        return None;
    }
    nearest_multiples(&(ours.clone() - &theirs), &weight)?
        .into_iter()
        .find_map(|distance| {
            let rest = Indices {
                polys: [ours.clone() - &(weight.clone() * distance), theirs.clone()],
                spreads: indices.spreads,
            };
            let is_settled = pair.within(&rest, &weight).is_always();
            is_settled.then_some((distance, rest))
        })
}

/// How many weights the gap may hold, going by the weight's leading term. `None` if the weight is zero.
fn nearest_multiples(gap: &Poly, weight: &Poly) -> Option<Vec<i128>> {
    let (atoms, step) = weight.terms().last()?;
    let in_gap = gap.terms().find(|(own, _)| *own == atoms);
    let total = in_gap.map_or(0, |(_, coefficient)| coefficient);
    let mut nearest = vec![total / step];
    if total % step != 0 {
        nearest.push(total / step + total.signum() * step.signum());
    }
    Some(nearest)
}
