//! Tells the edges that are plainly there from those that the test merely failed to disprove.
//!
//! `#[independent]` vouches for the second kind. An update that keeps its atomic is right either way, so this may err
//! towards the first.

use super::{Dependences, Edge};
use crate::analysis::effects::{self, Effects};
use crate::analysis::prover::{Facts, division};
use crate::hash::HashSet;
use crate::ir::{Kind, Place, Root, Statement, Value};

pub struct Collisions<'a> {
    dependences: &'a Dependences<'a>,
    /// The loads, calls and counters that may tell one iteration from another.
    telling: HashSet<Value>,
    /// The memory that may hold something that does.
    holders: HashSet<Root>,
}

impl<'a> Collisions<'a> {
    pub fn of(dependences: &'a Dependences<'a>) -> Collisions<'a> {
        let Dependences {
            program, repeat, ..
        } = dependences;
        let effects = Effects::of_iteration(program, repeat);
        let changed = effects.touches().filter(|(_, touch)| touch.changes());
        let mut collisions = Collisions {
            dependences,
            telling: HashSet::from_iter([repeat.counter]),
            holders: changed.map(|(root, _)| root).collect(),
        };
        // A variable that turns out to hold something takes its earlier loads along.
        loop {
            let before = collisions.holders.len();
            collisions.spread(&repeat.body, false);
            if collisions.holders.len() == before {
                return collisions;
            }
        }
    }

    pub fn is_plain(&self, edge: &Edge) -> bool {
        edge.unless.is_none()
            && edge
                .accesses()
                .all(|access| self.is_transparent(&self.dependences.accesses[access].place))
    }

    /// Whether each index is the same in every iteration, or so simple that the dependence test is exact.
    pub fn is_transparent(&self, place: &Place) -> bool {
        place
            .indices()
            .all(|index| !self.tells([index]) || self.is_affine(index))
    }

    /// A sum of multiples of counters with fixed counts, or of quotients and remainders of such sums.
    fn is_affine(&self, index: Value) -> bool {
        let Dependences {
            program, repeat, ..
        } = self.dependences;
        let values = &program.values;
        let mut facts = Facts::default();
        let Some(atoms) = self.linear_atoms(&mut facts, index) else {
            return false;
        };
        let is_part_of_counters = |atom: &Value| {
            let dividend =
                division(&mut facts, values, *atom).map_or(*atom, |division| division.dividend);
            let (stride, _) = facts
                .modular(values, dividend, &self.dependences.invariance)
                .split(repeat.counter);
            let counters = self.linear_atoms(&mut facts, dividend);
            // A larger stride may make a remainder a permutation.
            stride.as_constant().is_some_and(|stride| stride.abs() <= 1)
                && counters.is_some_and(|counters| {
                    counters
                        .iter()
                        .all(|counter| self.has_fixed_count(*counter))
                })
        };
        // A quotient and a remainder together may well give every iteration its own element.
        let of_own_counter = atoms
            .iter()
            .filter(|atom| values.depends_on(**atom, repeat.counter));
        of_own_counter.count() <= 1 && atoms.iter().all(is_part_of_counters)
    }

    /// The atoms through which a value varies, unless it has a product of two.
    fn linear_atoms(&self, facts: &mut Facts, value: Value) -> Option<HashSet<Value>> {
        let Dependences {
            program,
            invariance,
            ..
        } = self.dependences;
        let mut found = HashSet::default();
        for (atoms, _) in facts.modular(&program.values, value, invariance).terms() {
            let mut varying = atoms
                .into_iter()
                .filter(|atom| invariance.varies(&program.values, *atom));
            found.extend(varying.next());
            if varying.next().is_some() {
                return None;
            }
        }
        Some(found)
    }

    fn has_fixed_count(&self, counter: Value) -> bool {
        let Dependences {
            program,
            repeat,
            invariance,
            inner,
            ..
        } = self.dependences;
        let is_fixed = |&(own, count): &(Value, Value)| {
            own == counter && invariance.holds(&program.values, count)
        };
        counter == repeat.counter || inner.iter().any(is_fixed)
    }

    /// With `is_chosen`, only some iterations run the block.
    fn spread(&mut self, block: &[Statement], is_chosen: bool) {
        for Statement { kind, .. } in block {
            let reads_holder =
                effects::read(kind).is_some_and(|place| self.holders.contains(&place.root));
            let tells = reads_holder || self.tells(kind.operands());
            if let Some(place) = effects::written(kind).filter(|_| tells || is_chosen) {
                self.holders.insert(place.root);
            }
            // A counter starts from zero in every iteration, wherever it ends.
            if tells && !kind.is_loop() {
                self.telling.extend(kind.bound());
            }
            for inner in kind.blocks() {
                self.spread(inner, is_chosen || (tells && matches!(kind, Kind::If(..))));
            }
        }
    }

    fn tells(&self, roots: impl IntoIterator<Item = Value>) -> bool {
        let Dependences {
            program,
            invariance,
            ..
        } = self.dependences;
        let sources = invariance.sources(&program.values, roots);
        sources.iter().any(|source| self.telling.contains(source))
    }
}
