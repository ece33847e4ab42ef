//! Proves inequalities between integers from what is known at a point in the program.
//!
//! A value is written as a polynomial over atoms, and each fact says that a polynomial is at least zero. To prove
//! another one so, its latest atom is cancelled against a fact about that atom, until a number is left. That is
//! Fourier-Motzkin elimination along the order of definition: incomplete, but quick, and good for products.

mod conditions;
mod integers;
mod order;
mod table;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use self::order::Order;
use self::table::Table;
use super::invariance::Invariance;
use crate::ir::{Poly, Value, Values};

pub use integers::{Division, division, is_integer};

/// Eliminations that one question may take.
const EFFORT: u32 = 96;
/// The latest facts about an atom that are kept.
const FACTS_KEPT: usize = 8;
/// The bounds that a projection may give.
const MOST_BOUNDS: usize = 8;

/// What is known at a point in the program. A copy costs nothing.
#[derive(Clone, Default)]
pub struct Facts {
    /// Polynomials that are at least zero, each under its latest atom.
    bounds: Table<Rc<[Poly]>>,
    truths: Table<bool>,
    polys: Table<Poly>,
    order: Order,
}

impl Facts {
    /// Forgets afterwards what `work` learns.
    pub fn scoped<T>(&self, work: impl FnOnce(&mut Facts) -> T) -> T {
        work(&mut self.clone())
    }

    /// Learns that the polynomial is at least zero.
    pub fn learn(&mut self, values: &Values, fact: Poly) {
        let Some(atom) = self
            .order
            .latest(values, fact.atoms())
            .filter(|_| fact.is_modest())
        else {
            return;
        };
        // Of facts that differ by a constant only the strongest is kept, and it counts as the latest.
        let mut known = self
            .bounds
            .get(atom)
            .map_or(Vec::new(), |known| known.to_vec());
        let parallel = known.iter().position(|old| old.above(&fact).is_some());
        let strongest = match parallel.map(|position| known.remove(position)) {
            Some(old) if old.constant() < fact.constant() => old,
            _ => fact,
        };
        known.push(strongest);
        known.drain(..known.len().saturating_sub(FACTS_KEPT));
        self.bounds.insert(atom, known.into());
    }

    /// Whether the polynomial is provably at least zero.
    pub fn holds(&self, values: &Values, claim: &Poly) -> bool {
        self.search(values, claim, &mut { EFFORT })
    }

    fn search(&self, values: &Values, claim: &Poly, effort: &mut u32) -> bool {
        if let Some(number) = claim.as_constant() {
            return number >= 0;
        }
        let is_signed = |atom: Value| integers::is_signed(&values[atom].ty);
        if !claim.has_negative_terms() && !claim.atoms().any(is_signed) {
            return true;
        }
        let Some(atom) = self.order.latest(values, claim.atoms()) else {
            return false;
        };
        self.eliminations(values, claim, atom, true, effort)
            .iter()
            .any(|next| self.search(values, next, effort))
    }

    /// Claims about loop-invariant values, each of which implies this one.
    pub fn outside(&self, values: &Values, claim: &Poly, invariance: &Invariance) -> Vec<Poly> {
        self.project(values, claim, invariance, true, &mut { EFFORT })
    }

    /// Polynomials of loop-invariant values that this one is never below.
    pub fn lower_bounds(&self, values: &Values, poly: &Poly, invariance: &Invariance) -> Vec<Poly> {
        self.project(values, poly, invariance, false, &mut { EFFORT })
    }

    fn project(
        &self,
        values: &Values,
        poly: &Poly,
        invariance: &Invariance,
        may_scale: bool,
        effort: &mut u32,
    ) -> Vec<Poly> {
        let varying = poly.atoms().filter(|atom| invariance.varies(values, *atom));
        let Some(atom) = self.order.latest(values, varying) else {
            return vec![poly.clone()];
        };
        let mut found = Vec::<Poly>::new();
        for next in self.eliminations(values, poly, atom, may_scale, effort) {
            for bound in self.project(values, &next, invariance, may_scale, effort) {
                // Of two that differ by a constant, the greater is the better lower bound and the easier claim.
                match found.iter_mut().find(|known| known.above(&bound).is_some()) {
                    Some(known) if known.constant() < bound.constant() => *known = bound,
                    Some(_) => {}
                    None => found.push(bound),
                }
            }
        }
        found.truncate(MOST_BOUNDS);
        found
    }

    /// The ways to cancel `atom`. Each is at least zero only if `claim` is, and unless scaled is never above it.
    fn eliminations(
        &self,
        values: &Values,
        claim: &Poly,
        atom: Value,
        may_scale: bool,
        effort: &mut u32,
    ) -> Vec<Poly> {
        let Some(left) = effort.checked_sub(1).filter(|_| claim.is_modest()) else {
            return Vec::new();
        };
        *effort = left;
        let (least, greatest) = integers::range(values, atom);
        let of_type = [Poly::from(atom) - least, -Poly::from(atom) + greatest];
        let learnt = self
            .bounds
            .get(atom)
            .into_iter()
            .flat_map(|facts| facts.iter().rev());
        let (factor, _) = claim.split(atom);

        let mut found = Vec::new();
        for fact in learnt.chain(&of_type) {
            let (fact_factor, _) = fact.split(atom);
            if let Some(times) = factor.divided_by(&fact_factor) {
                if self.search(values, &times, effort) {
                    found.push(claim.clone() - &(times * fact));
                }
            } else if may_scale {
                for (scale, times) in [
                    (fact_factor.clone(), factor.clone()),
                    (-fact_factor, -factor.clone()),
                ] {
                    if self.search(values, &scale, effort) && self.search(values, &times, effort) {
                        // Among integers, claim >= 0 as soon as scale * (claim + 1) >= 1.
                        found.push((claim.clone() + 1) * &scale - 1 - &(times * fact));
                    }
                }
            }
        }
        found
    }
}
