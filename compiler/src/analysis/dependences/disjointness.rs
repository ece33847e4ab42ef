//! Compares the indices of two accesses, level by level, exactly or else modulo 2^32.

use std::slice::from_ref;

use super::condition::Condition;
use super::digits::{Indices, Pair};
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::ir::{Poly, Value, Values};

/// The loops whose iterations run at once.
pub struct Nest<'a> {
    /// With none, the accesses are those of one iteration.
    pub counters: Vec<Value>,
    /// The outermost loop's count.
    pub count: Value,
    /// The counter and the count of every `for` inside it.
    pub inner: &'a [(Value, Value)],
    pub invariance: &'a Invariance,
}

/// An index, or all those from it up to `spread` above it.
#[derive(Clone)]
pub struct Subscript {
    pub value: Value,
    /// What could have wrapped around is an atom here. `None` if that hides how the members of a hull are related.
    pub exact: Option<Poly>,
    /// Equal to the index modulo 2^32.
    pub modular: Poly,
    pub spread: i128,
}

impl Subscript {
    pub fn of(
        values: &Values,
        facts: &mut Facts,
        value: Value,
        invariance: &Invariance,
    ) -> Subscript {
        Subscript {
            value,
            exact: Some(facts.poly(values, value)),
            modular: facts.modular(values, value, invariance),
            spread: 0,
        }
    }

    /// Whether it is as far above `other` in exact arithmetic as it is modulo 2^32.
    pub fn exactly_above(&self, other: &Subscript) -> bool {
        let both = self.exact.as_ref().zip(other.exact.as_ref());
        both.is_some_and(|(own, low)| own.above(low) == self.modular.above(&other.modular))
    }
}

/// The indices of two accesses at one step into an array of arrays.
pub struct Level {
    pub subscripts: [Subscript; 2],
    /// Of what they index, if that is known.
    pub len: Option<Value>,
}

pub struct Disjointness {
    /// When the indices differ, as long as no 32-bit arithmetic wraps all the way round.
    pub apart: Condition,
    pub no_wrap: Condition,
}

impl Disjointness {
    fn exactly(apart: Condition) -> Disjointness {
        Disjointness {
            apart,
            no_wrap: Condition::always(),
        }
    }

    pub fn is_always(&self) -> bool {
        self.apart.is_always() && self.no_wrap.is_always()
    }
}

/// The best that any one level offers, or all together. `facts` are those at each access.
pub fn test(values: &Values, nest: &Nest, levels: &[Level], facts: &[Facts; 2]) -> Disjointness {
    if levels
        .iter()
        .any(|level| level.is_plainly_apart(values, nest))
    {
        return Disjointness::exactly(Condition::always());
    }
    let mut best = Disjointness::exactly(Condition::NEVER);
    for level in levels {
        let found = level.test(values, nest, facts);
        if found.apart.is_always() {
            return found;
        } else if best.apart.is_never() {
            best = found;
        }
    }
    if levels.len() > 1 && are_apart_together(values, nest, levels, facts) {
        return Disjointness::exactly(Condition::always());
    }
    best
}

impl Level {
    pub fn exact(&self) -> Option<Indices> {
        let [a, b] = &self.subscripts;
        Some(Indices {
            polys: [a.exact.clone()?, b.exact.clone()?],
            spreads: [a.spread, b.spread],
        })
    }

    fn modular(&self) -> Indices {
        let [a, b] = &self.subscripts;
        Indices {
            polys: [a.modular.clone(), b.modular.clone()],
            spreads: [a.spread, b.spread],
        }
    }

    /// The quick answer for the commonest pairs: `stride * i + offset`, with one stride and offsets closer than it.
    fn is_plainly_apart(&self, values: &Values, nest: &Nest) -> bool {
        let (
            &[counter],
            Some(Indices {
                polys: [a, b],
                spreads,
            }),
        ) = (&nest.counters[..], self.exact())
        else {
            return false;
        };
        let (stride, offset) = a.split(counter);
        let widest = a
            .above(&b)
            .map(|gap| (gap + spreads[0]).max(spreads[1] - gap));
        offset
            .atoms()
            .all(|atom| nest.invariance.holds(values, atom))
            && widest
                .zip(stride.as_constant())
                .is_some_and(|(gap, stride)| gap < stride.abs())
    }

    fn test(&self, values: &Values, nest: &Nest, facts: &[Facts; 2]) -> Disjointness {
        let exact = self.exact();
        let modular = self.modular();
        let mut pair = Pair::new(values, nest, facts, from_ref(self));
        pair.expect_many(nest, exact.as_ref(), self.len);
        let apart = exact
            .as_ref()
            .map_or(Condition::NEVER, |exact| pair.apart(nest, exact));
        if apart.is_always() || exact.as_ref() == Some(&modular) {
            return Disjointness::exactly(apart);
        }
        let apart_if_no_wrap = pair.apart(nest, &modular);
        if apart_if_no_wrap.is_never() {
            return Disjointness::exactly(apart);
        }
        match pair.within(&modular, &Poly::from(1 << 32)) {
            no_wrap if no_wrap.is_never() => Disjointness::exactly(apart),
            no_wrap => Disjointness {
                apart: apart_if_no_wrap,
                no_wrap,
            },
        }
    }
}

/// Whether the indices into arrays of arrays keep iterations apart between them, as in `tile[i / 16][i % 16]`.
fn are_apart_together(values: &Values, nest: &Nest, levels: &[Level], facts: &[Facts; 2]) -> bool {
    let exact = Vec::from_iter(levels.iter().filter_map(Level::exact));
    let pair = Pair::new(values, nest, facts, levels);
    let is_told = |counter: &Value| pair.determine(&exact, *counter).is_always();
    !nest.counters.is_empty() && nest.counters.iter().all(is_told)
}
