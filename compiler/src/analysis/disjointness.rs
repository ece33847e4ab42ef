//! Finds when two indices differ whenever their iterations do.
//!
//! An index is read as a number with mixed radix. A counter is one of its digits if everything below that digit
//! stays within its weight, and everything above is a multiple of a weight that it cannot reach. Equal indices
//! then have equal counters, so they belong to one iteration.

use super::prover::{Division, Facts, division};
use crate::analysis::invariance::Invariance;
use crate::ir::{Poly, Value, Values};

/// A count that stands for "many": what only holds for fewer iterations is a dependence, not a matter of sizes.
const MANY: i128 = 1 << 16;
const ALTERNATIVES: usize = 8;
const RADIX_DEPTH: u32 = 3;

/// Holds if all polynomials of some alternative are at least zero. They use only values from before the loop.
#[derive(Clone, PartialEq)]
pub struct Condition(pub Vec<Vec<Poly>>);

impl Condition {
    pub const NEVER: Condition = Condition(Vec::new());

    fn always() -> Condition {
        Condition(vec![Vec::new()])
    }

    pub fn is_always(&self) -> bool {
        self.0.iter().any(Vec::is_empty)
    }

    pub fn or(mut self, other: impl FnOnce() -> Condition) -> Condition {
        if !self.is_always() {
            self.0.extend(other().0);
        }
        self.tidied()
    }

    fn and(self, other: impl FnOnce() -> Condition) -> Condition {
        let other = if self.0.is_empty() {
            Condition::NEVER
        } else {
            other()
        };
        Condition(
            self.0
                .iter()
                .flat_map(|a| other.0.iter().map(|b| [&a[..], b].concat()))
                .collect(),
        )
        .tidied()
    }

    fn tidied(self) -> Condition {
        let mut kept: Vec<Vec<Poly>> = Vec::new();
        for mut all in self.0 {
            all.sort();
            all.dedup();
            if !kept
                .iter()
                .any(|weaker| weaker.iter().all(|it| all.contains(it)))
            {
                kept.retain(|stronger| !all.iter().all(|it| stronger.contains(it)));
                kept.push(all);
            }
        }
        kept.truncate(ALTERNATIVES);
        Condition(kept)
    }
}

/// The loops whose iterations run at once.
pub struct Nest {
    pub counters: Vec<Value>,
    /// The outermost loop's count.
    pub count: Value,
    pub invariance: Invariance,
    /// The counts of all loops inside it.
    pub inner_counts: Vec<Value>,
}

pub struct Separation {
    /// When the indices differ, as long as no 32-bit arithmetic wraps all the way round.
    pub apart: Condition,
    pub no_wrap: Condition,
}

impl Separation {
    /// The quick answer for the commonest pairs: `stride * i + offset`, with one stride and offsets closer than it.
    pub fn at_a_glance(values: &Values, nest: &Nest, a: &Poly, b: &Poly) -> Option<Separation> {
        let &[counter] = &nest.counters[..] else {
            return None;
        };
        let ((stride, offset), gap) = (a.split(counter), (a.clone() - b).as_constant()?);
        let steady = offset
            .atoms()
            .all(|atom| nest.invariance.holds(values, atom));
        (steady && gap.abs() < stride.as_constant()?.abs()).then(Separation::always)
    }

    pub fn always() -> Separation {
        Separation {
            apart: Condition::always(),
            no_wrap: Condition::always(),
        }
    }

    pub const NONE: Separation = Separation {
        apart: Condition::NEVER,
        no_wrap: Condition::NEVER,
    };
}

/// Compares two indices, each with what is known where it is used, into something of length `len`.
pub fn separate(
    values: &Values,
    nest: &Nest,
    indices: [Value; 2],
    facts: [&Facts; 2],
    len: Option<Value>,
) -> Separation {
    let invariance = &nest.invariance;
    let mut sides = facts.map(Facts::clone);
    let exact = [0, 1].map(|side| sides[side].poly(values, indices[side]));
    let modular = [0, 1].map(|side| sides[side].modular(values, indices[side], invariance));
    let divisions = divisions_in(values, &mut sides[0], indices, invariance);

    let mut likely = sides[0].clone();
    likely.learn_below(values, MANY.into(), nest.count);
    nest.inner_counts
        .iter()
        .for_each(|count| likely.learn_below(values, 1.into(), *count));
    exact.iter().for_each(|index| {
        likely.learn(
            values,
            len.map_or_else(Poly::default, |len| Poly::from(len) - 1 - index),
        )
    });

    // Whatever varies takes at least two values.
    for (facts, index) in sides.iter().zip(&exact) {
        for atom in index
            .atoms()
            .filter(|atom| invariance.varies(values, *atom))
            .map(Poly::from)
        {
            let [floor, negated_ceiling] =
                [atom.clone(), -atom].map(|it| facts.lower_bounds(values, &it, invariance));
            if let (Some(floor), Some(negated_ceiling)) = (floor.first(), negated_ceiling.first()) {
                likely.learn(values, -negated_ceiling.clone() - floor - 1);
            }
        }
    }

    let pair = Pair {
        values,
        invariance,
        sides,
        likely,
        divisions,
    };
    let apart = pair.apart(nest, &exact);
    if apart.is_always() || exact == modular {
        return Separation {
            apart,
            no_wrap: Condition::always(),
        };
    }
    let (apart_if_no_wrap, no_wrap) = (
        pair.apart(nest, &modular),
        pair.within(&modular, &Poly::from(1 << 32)),
    );
    if apart_if_no_wrap == Condition::NEVER || no_wrap == Condition::NEVER {
        return Separation {
            apart,
            no_wrap: Condition::always(),
        };
    }
    Separation {
        apart: apart_if_no_wrap,
        no_wrap,
    }
}

/// Whether the indices into arrays of arrays keep iterations apart between them, as in `tile[i / 16][i % 16]`.
pub fn separate_together(
    values: &Values,
    nest: &Nest,
    levels: &[[Value; 2]],
    facts: [&Facts; 2],
) -> bool {
    let (invariance, mut sides) = (&nest.invariance, facts.map(Facts::clone));
    let exact = Vec::from_iter(
        levels
            .iter()
            .map(|level| [0, 1].map(|side| sides[side].poly(values, level[side]))),
    );
    let divisions = divisions_in(
        values,
        &mut sides[0],
        levels.iter().flatten().copied(),
        invariance,
    );
    let pair = Pair {
        values,
        invariance,
        likely: sides[0].clone(),
        sides,
        divisions,
    };
    nest.counters
        .iter()
        .all(|counter| pair.tells(&exact, *counter, RADIX_DEPTH).is_always())
}

fn divisions_in(
    values: &Values,
    facts: &mut Facts,
    indices: impl IntoIterator<Item = Value>,
    invariance: &Invariance,
) -> Vec<(Value, Poly, Division)> {
    let divisions = values
        .reachable(indices, |it| invariance.holds(values, it))
        .into_iter()
        .filter_map(|digit| {
            let division = division(facts, values, digit)?;
            Some((digit, facts.poly(values, division.dividend), division))
        });
    divisions.collect()
}

struct Pair<'a> {
    values: &'a Values,
    invariance: &'a Invariance,
    sides: [Facts; 2],
    /// What is true of a call worth running in parallel. A condition that contradicts it is not offered.
    likely: Facts,
    /// The quotients and remainders in the indices, each with its dividend.
    divisions: Vec<(Value, Poly, Division)>,
}

impl Pair<'_> {
    fn apart(&self, nest: &Nest, indices: &[Poly; 2]) -> Condition {
        let counters = nest.counters.iter();
        let agree = counters.fold(Condition::always(), |all, it| {
            all.and(|| self.tells(std::slice::from_ref(indices), *it, RADIX_DEPTH))
        });
        agree.or(|| self.never_equal(indices))
    }

    /// When equal indices mean equal values of `digit`, itself or through its quotient and remainder.
    fn tells(&self, levels: &[[Poly; 2]], digit: Value, depth: u32) -> Condition {
        let mut found = levels.iter().fold(Condition::NEVER, |found, it| {
            found.or(|| self.is_digit(it, digit, RADIX_DEPTH))
        });
        let Some(depth) = depth.checked_sub(1) else {
            return found;
        };
        let own = self
            .divisions
            .iter()
            .find(|(it, _, division)| *it == digit && division.is_quotient);
        for (remainder, dividend, by) in self.divisions.iter().filter(|(.., it)| !it.is_quotient) {
            let (factor, rest) = dividend.split(digit);
            if factor.as_constant().is_none_or(|it| it == 0)
                || self.varies(&rest)
                || self.varies(&by.divisor)
            {
                continue;
            }
            for (quotient, _, other) in self.divisions.iter().filter(|(.., it)| it.is_quotient) {
                // `i / (w * h)` is the quotient of `i / w` by `h`.
                let in_one_step = own.is_some_and(|(.., first)| {
                    *dividend == digit.into()
                        && first.dividend == other.dividend
                        && first.divisor.clone() * &by.divisor == other.divisor
                });
                if in_one_step || (other.dividend == by.dividend && other.divisor == by.divisor) {
                    found = found.or(|| {
                        self.tells(levels, *quotient, depth)
                            .and(|| self.tells(levels, *remainder, depth))
                    });
                }
            }
        }
        found
    }

    fn is_digit(&self, indices: &[Poly; 2], digit: Value, depth: u32) -> Condition {
        let [(weight, below), (other_weight, other_below)] =
            [0, 1].map(|side| indices[side].split(digit));
        if weight != other_weight || weight == Poly::default() || self.varies(&weight) {
            return Condition::NEVER;
        }
        let mut found = self.within(&[below, other_below], &weight);
        let Some(depth) = depth.checked_sub(1) else {
            return found;
        };
        for atom in self
            .varying_atoms(&indices[0])
            .filter(|atom| *atom != digit)
        {
            let (radix, _) = indices[0].split(atom);
            if !self.varies(&radix) && weight.divided_by(&radix).is_none() {
                let mut low = [0, 1].map(|side| self.modulo(&indices[side], &radix));
                // Indices that are whole rows apart have the same low part.
                let gap = low[0].clone() - &low[1];
                if !self.varies(&gap) && gap.divided_by(&radix).is_some() {
                    low[1] = low[0].clone();
                }
                let by_low_part = || {
                    self.is_digit(&low, digit, depth)
                        .or(|| self.never_equal(&low))
                };
                found = found.or(|| self.within(&low, &radix).and(by_low_part));
            }
        }
        found
    }

    /// Without the varying terms that are multiples of `radix`.
    fn modulo(&self, index: &Poly, radix: &Poly) -> Poly {
        self.varying_atoms(index)
            .fold(index.clone(), |index, atom| {
                let (factor, rest) = index.split(atom);
                if factor.divided_by(radix).is_some() {
                    rest
                } else {
                    index
                }
            })
    }

    fn never_equal(&self, indices: &[Poly; 2]) -> Condition {
        if indices[0] == indices[1] {
            return Condition::NEVER;
        }
        let mut strides = indices
            .iter()
            .flat_map(|index| self.varying_atoms(index).map(|atom| index.split(atom).0));
        let in_other_classes = strides.any(|stride| {
            let gap = self.modulo(&indices[0], &stride) - &self.modulo(&indices[1], &stride);
            let steady = indices
                .iter()
                .all(|index| !self.varies(&self.modulo(index, &stride)));
            steady
                && gap
                    .as_constant()
                    .zip(stride.as_constant())
                    .is_some_and(|(gap, stride)| gap % stride != 0)
        });
        if in_other_classes {
            return Condition::always();
        }
        self.exceeds_by_less(indices, 0, &Poly::default())
            .or(|| self.exceeds_by_less(indices, 1, &Poly::default()))
    }

    /// When the two differ by less than the size of `bound`, whichever its sign.
    fn within(&self, polys: &[Poly; 2], bound: &Poly) -> Condition {
        let signs = [bound.clone(), -bound.clone()]
            .into_iter()
            .filter(|it| !self.likely.holds(self.values, &-it.clone()));
        signs.fold(Condition::NEVER, |found, size| {
            found.or(|| {
                self.exceeds_by_less(polys, 0, &size)
                    .and(|| self.exceeds_by_less(polys, 1, &size))
            })
        })
    }

    /// When one side's polynomial is less than the other's plus `margin`, in any two iterations.
    fn exceeds_by_less(&self, polys: &[Poly; 2], side: usize, margin: &Poly) -> Condition {
        let (values, mut found) = (self.values, Condition::NEVER);
        for floor in self.sides[1 - side].lower_bounds(values, &polys[1 - side], self.invariance) {
            for claim in self.sides[side].outside(
                values,
                &(floor + margin - 1 - &polys[side]),
                self.invariance,
            ) {
                if self.sides.iter().any(|facts| facts.holds(values, &claim)) {
                    return Condition::always();
                } else if claim.is_modest() && !self.likely.holds(values, &(-claim.clone() - 1)) {
                    found.0.push(vec![claim]);
                }
            }
        }
        found.tidied()
    }

    fn varying_atoms(&self, poly: &Poly) -> impl Iterator<Item = Value> + use<> {
        let atoms = poly
            .atoms()
            .filter(|atom| self.invariance.varies(self.values, *atom));
        std::collections::BTreeSet::from_iter(atoms).into_iter()
    }

    fn varies(&self, poly: &Poly) -> bool {
        self.varying_atoms(poly).next().is_some()
    }
}
