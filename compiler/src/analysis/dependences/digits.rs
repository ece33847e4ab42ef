//! Finds when two indices differ whenever their iterations do.
//!
//! An index is read as a number with mixed radix. A counter is one of its digits if everything below that digit
//! stays within its weight, and everything above is a multiple of a weight that it cannot reach. Equal indices
//! then have equal counters, so they belong to one iteration.

use std::cell::Cell;
use std::slice::from_ref;

use super::condition::Condition;
use super::disjointness::{Level, Nest};
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::{Division, Facts, division};
use crate::hash::HashSet;
use crate::ir::{Poly, Value, Values};

/// A count that stands for "many": what only holds for fewer iterations is a dependence, not a matter of sizes.
const MANY: i128 = 1 << 16;
const RADIX_DEPTH: u32 = 3;
/// The questions that the prover is asked about one pair of indices. After those the two are taken to meet.
const QUESTIONS: u32 = 400;

/// The indices of the two accesses: each is a polynomial, and up to its spread more.
#[derive(Clone, PartialEq)]
pub struct Indices {
    pub polys: [Poly; 2],
    pub spreads: [i128; 2],
}

impl Indices {
    fn map(&self, change: impl FnMut(&Poly) -> Poly) -> Indices {
        Indices {
            polys: self.polys.each_ref().map(change),
            spreads: self.spreads,
        }
    }
}

pub struct Pair<'a> {
    values: &'a Values,
    invariance: &'a Invariance,
    sides: [Facts; 2],
    /// What is true of a call worth running in parallel. A condition that contradicts it is not offered.
    likely: Facts,
    /// The quotients and remainders in the indices, each with its dividend.
    divisions: Vec<(Value, Poly, Division)>,
    /// The outermost loop's count.
    count: Poly,
    questions: Cell<u32>,
}

impl<'a> Pair<'a> {
    pub fn new(
        values: &'a Values,
        nest: &'a Nest,
        facts: &[Facts; 2],
        levels: &[Level],
    ) -> Pair<'a> {
        let mut sides = facts.clone();
        let indices = levels
            .iter()
            .flat_map(|level| &level.subscripts)
            .map(|subscript| subscript.value);
        let mut divisions = Vec::new();
        for digit in values.reachable(indices, |value| nest.invariance.holds(values, value)) {
            if let Some(division) = division(&mut sides[0], values, digit) {
                divisions.push((digit, sides[0].poly(values, division.dividend), division));
            }
        }
        Pair {
            values,
            invariance: nest.invariance,
            count: sides[0].poly(values, nest.count),
            likely: sides[0].clone(),
            sides,
            divisions,
            questions: Cell::new(0),
        }
    }

    /// Learns what is likely: that the loops are long, and the indices in range.
    pub fn expect_many(&mut self, nest: &Nest, indices: Option<&Indices>, len: Option<Value>) {
        let values = self.values;
        self.likely.learn_below(values, MANY.into(), nest.count);
        for (_, count) in nest.inner {
            self.likely.learn_below(values, 1.into(), *count);
        }
        let Some(Indices { polys, spreads }) = indices else {
            return;
        };
        for (index, spread) in polys.iter().zip(spreads) {
            if let Some(len) = len {
                self.likely
                    .learn(values, Poly::from(len) - 1 - *spread - index);
            }
        }
        // Whatever varies takes at least two values.
        for (facts, index) in self.sides.iter().zip(polys) {
            for atom in self.varying_atoms(index).map(Poly::from) {
                let [floors, negated_ceilings] = [atom.clone(), -atom]
                    .map(|poly| facts.lower_bounds(values, &poly, self.invariance));
                if let (Some(floor), Some(negated_ceiling)) =
                    (floors.first(), negated_ceilings.first())
                {
                    self.likely
                        .learn(values, -negated_ceiling.clone() - floor - 1);
                }
            }
        }
    }

    /// When the indices differ whenever the iterations do.
    pub fn apart(&self, nest: &Nest, indices: &Indices) -> Condition {
        if nest.counters.is_empty() {
            return self.never_equal(indices);
        }
        let counters = nest.counters.iter();
        let agree = counters.fold(Condition::always(), |all, counter| {
            all.and(|| self.determine(from_ref(indices), *counter))
        });
        agree
            .or(|| self.never_equal(indices))
            .or(|| self.meet_only_at_an_end(nest, indices))
    }

    /// For indices that run towards each other or apart, such as `i` and `n - 1 - i`: when they meet at most in the first
    /// or the last iteration, which then has both.
    fn meet_only_at_an_end(&self, nest: &Nest, indices: &Indices) -> Condition {
        let &[counter] = &nest.counters[..] else {
            return Condition::NEVER;
        };
        let [(weight, start), (other_weight, other_start)] =
            indices.polys.each_ref().map(|index| index.split(counter));
        let is_mirrored =
            weight == -other_weight && !self.varies(&start) && !self.varies(&other_start);
        let Some(step) = weight
            .as_constant()
            .filter(|step| is_mirrored && *step != 0)
        else {
            return Condition::NEVER;
        };
        // They meet where the two counters add up to `gap / step`. Two different ones add up to between 1 and `2 * count - 3`.
        let gap = (other_start - &start) * step.signum();
        let slack = indices.spreads[0] + indices.spreads[1] + 1;
        let too_far = gap.clone() - &((self.count.clone() * 2 - 3) * step.abs()) - slack;
        let too_near = -gap + step.abs() - slack;
        self.offer(too_far).or(|| self.offer(too_near))
    }

    /// A loop-invariant claim as a condition, unless it is known to hold or unlikely to.
    fn offer(&self, claim: Poly) -> Condition {
        if self
            .sides
            .iter()
            .any(|facts| facts.holds(self.values, &claim))
        {
            Condition::always()
        } else if claim.is_modest() && !self.likely.holds(self.values, &(-claim.clone() - 1)) {
            Condition::at_least_zero(claim)
        } else {
            Condition::NEVER
        }
    }

    /// When equal indices at all levels mean equal values of the counter.
    pub fn determine(&self, levels: &[Indices], counter: Value) -> Condition {
        self.tells(levels, counter, RADIX_DEPTH)
    }

    /// When equal indices mean equal values of `digit`, itself or through its quotient and remainder.
    fn tells(&self, levels: &[Indices], digit: Value, depth: u32) -> Condition {
        let mut found = levels.iter().fold(Condition::NEVER, |found, indices| {
            found.or(|| self.is_digit(indices, digit, RADIX_DEPTH))
        });
        let Some(depth) = depth.checked_sub(1) else {
            return found;
        };
        let quotients = || {
            self.divisions
                .iter()
                .filter(|(.., division)| division.is_quotient)
        };
        let own = quotients().find(|(quotient, ..)| *quotient == digit);
        for (remainder, dividend, by) in &self.divisions {
            let (factor, rest) = dividend.split(digit);
            let determines =
                factor.as_constant().is_some_and(|factor| factor != 0) && !self.varies(&rest);
            if by.is_quotient || !determines || self.varies(&by.divisor) {
                continue;
            }
            for (quotient, _, other) in quotients() {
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

    fn is_digit(&self, indices: &Indices, digit: Value, depth: u32) -> Condition {
        let [weight, other_weight] = indices.polys.each_ref().map(|index| index.split(digit).0);
        if weight != other_weight || weight == Poly::default() || self.varies(&weight) {
            return Condition::NEVER;
        }
        let mut found = self.within(&indices.map(|index| index.split(digit).1), &weight);
        let Some(depth) = depth.checked_sub(1) else {
            return found;
        };
        for radix in self.radices(indices, digit) {
            if found.is_always() || weight.divided_by(&radix).is_some() {
                continue;
            }
            let mut low = indices.map(|index| self.modulo(index, &radix));
            // Indices that are whole rows apart have the same low part.
            let gap = low.polys[0].clone() - &low.polys[1];
            if !self.varies(&gap) && gap.divided_by(&radix).is_some() {
                low.polys[1] = low.polys[0].clone();
            }
            let by_low_part = || {
                self.is_digit(&low, digit, depth)
                    .or(|| self.never_equal(&low))
            };
            found = found.or(|| self.within(&low, &radix).and(by_low_part));
        }
        found
    }

    /// What the digits above `digit` may be multiples of: the weight of anything else that varies, or else the width of
    /// the rows, if the two indices lie in fixed rows that may or may not be the same.
    fn radices(&self, indices: &Indices, digit: Value) -> Vec<Poly> {
        let mut radices = Vec::new();
        for index in &indices.polys {
            let others = self.varying_atoms(index).filter(|atom| *atom != digit);
            radices.extend(
                others
                    .map(|atom| index.split(atom).0)
                    .filter(|weight| !self.varies(weight)),
            );
        }
        let gap = indices.polys[0].clone() - &indices.polys[1];
        if !self.varies(&gap) {
            let widths = gap.atoms().map(Poly::from).chain([self.count.clone()]);
            let is_width = |width: &Poly| {
                gap.divided_by(width)
                    .is_some_and(|rows| rows.as_constant().is_none())
            };
            radices.extend(widths.filter(is_width));
        }
        let mut seen = HashSet::default();
        radices.retain(|radix| seen.insert(radix.clone()));
        radices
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

    fn never_equal(&self, indices: &Indices) -> Condition {
        if indices.polys[0] == indices.polys[1] {
            return Condition::NEVER;
        }
        let strides = |index: &Poly| {
            Vec::from_iter(self.varying_atoms(index).map(|atom| index.split(atom).0))
        };
        if indices
            .polys
            .iter()
            .flat_map(strides)
            .any(|stride| self.in_other_classes(indices, &stride))
        {
            return Condition::always();
        }
        self.exceeds_by_less(indices, 0, &Poly::default())
            .or(|| self.exceeds_by_less(indices, 1, &Poly::default()))
    }

    /// Whether the two always leave different remainders by the stride.
    fn in_other_classes(&self, indices: &Indices, stride: &Poly) -> bool {
        let Indices {
            polys: [a, b],
            spreads,
        } = indices.map(|index| self.modulo(index, stride));
        let Some((gap, stride)) = a.above(&b).zip(stride.as_constant()) else {
            return false;
        };
        // The differences form a run, which must lie between two multiples.
        let least = (gap - spreads[1]).checked_rem_euclid(stride);
        !self.varies(&a)
            && least
                .is_some_and(|least| least > 0 && least + spreads[0] + spreads[1] < stride.abs())
    }

    /// When the two differ by less than the size of `bound`, whichever its sign.
    pub fn within(&self, indices: &Indices, bound: &Poly) -> Condition {
        let signs = [bound.clone(), -bound.clone()].into_iter();
        let likely = signs.filter(|size| !self.likely.holds(self.values, &-size.clone()));
        likely.fold(Condition::NEVER, |found, size| {
            found.or(|| {
                self.exceeds_by_less(indices, 0, &size)
                    .and(|| self.exceeds_by_less(indices, 1, &size))
            })
        })
    }

    /// When one side's index is less than the other's plus `margin`, in any two iterations.
    fn exceeds_by_less(&self, indices: &Indices, side: usize, margin: &Poly) -> Condition {
        let Pair {
            values,
            invariance,
            sides,
            ..
        } = self;
        if !self.may_ask() {
            return Condition::NEVER;
        }
        let highest = indices.polys[side].clone() + indices.spreads[side];
        let mut found = Condition::NEVER;
        for floor in sides[1 - side].lower_bounds(values, &indices.polys[1 - side], invariance) {
            for claim in sides[side].outside(values, &(floor + margin - 1 - &highest), invariance) {
                if found.is_always() || !self.may_ask() {
                    return found;
                }
                found = found.or(|| self.offer(claim));
            }
        }
        found
    }

    fn may_ask(&self) -> bool {
        self.questions.update(|asked| asked + 1);
        self.questions.get() <= QUESTIONS
    }

    fn varying_atoms(&self, poly: &Poly) -> impl Iterator<Item = Value> + use<> {
        let atoms = poly
            .atoms()
            .filter(|atom| self.invariance.varies(self.values, *atom));
        std::collections::BTreeSet::from_iter(atoms).into_iter()
    }

    pub fn varies(&self, poly: &Poly) -> bool {
        self.varying_atoms(poly).next().is_some()
    }
}
