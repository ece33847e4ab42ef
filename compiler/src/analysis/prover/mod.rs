//! Proves inequalities between integers from what is known at a point in the program.
//!
//! A value is written as a polynomial over atoms, and each fact says that a polynomial is at least zero. To prove
//! another one so, its latest atom is cancelled against a fact about that atom, until a number is left. That is
//! Fourier-Motzkin elimination along the order of definition: incomplete, but quick, and good for products.

mod conditions;
mod integers;
#[cfg(test)]
mod tests;

use crate::hash::HashMap;
use crate::ir::{Poly, Value, Values};

pub use integers::{Division, division, is_integer};

/// Eliminations that one question may take.
const EFFORT: u32 = 96;
/// The latest facts about an atom that are tried.
const FACTS_TRIED: usize = 6;

#[derive(Clone, Default)]
pub struct Facts {
    /// Polynomials that are at least zero, each under its latest atom.
    bounds: HashMap<Value, Vec<Poly>>,
    truths: HashMap<Value, bool>,
    polys: HashMap<Value, Poly>,
    learnt: Vec<Learnt>,
}

#[derive(Clone)]
enum Learnt {
    Bound(Value),
    Truth(Value),
    Poly(Value),
}

impl Facts {
    /// Forgets afterwards what `work` learns.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Facts) -> T) -> T {
        let known = self.learnt.len();
        let result = work(self);
        for learnt in self.learnt.split_off(known) {
            match learnt {
                Learnt::Bound(atom) => _ = self.bounds.get_mut(&atom).and_then(Vec::pop),
                Learnt::Truth(value) => _ = self.truths.remove(&value),
                Learnt::Poly(value) => _ = self.polys.remove(&value),
            }
        }
        result
    }

    /// Learns that the polynomial is at least zero.
    pub fn learn(&mut self, values: &Values, fact: Poly) {
        if let Some(atom) = latest_atom(values, &fact).filter(|_| fact.is_modest()) {
            self.bounds.entry(atom).or_default().push(fact);
            self.learnt.push(Learnt::Bound(atom));
        }
    }

    /// Whether the polynomial is provably at least zero.
    pub fn holds(&self, values: &Values, claim: &Poly) -> bool {
        self.search(values, claim, &mut { EFFORT })
    }

    fn search(&self, values: &Values, claim: &Poly, effort: &mut u32) -> bool {
        if claim.terms().all(|(atoms, it)| {
            it > 0
                && atoms
                    .iter()
                    .all(|atom| !integers::is_signed(&values[*atom].ty))
        }) {
            return true;
        }
        let Some(atom) = latest_atom(values, claim) else {
            return false;
        };
        self.eliminations(values, claim, atom, true, effort)
            .iter()
            .any(|next| self.search(values, next, effort))
    }

    /// Claims about values defined outside the loop at `depth`, each of which implies this one.
    pub fn outside(&self, values: &Values, claim: &Poly, depth: u32) -> Vec<Poly> {
        self.project(values, claim, depth, true, &mut { EFFORT })
    }

    /// Polynomials of values defined outside the loop at `depth` that this one is never below.
    pub fn lower_bounds(&self, values: &Values, poly: &Poly, depth: u32) -> Vec<Poly> {
        self.project(values, poly, depth, false, &mut { EFFORT })
    }

    fn project(
        &self,
        values: &Values,
        poly: &Poly,
        depth: u32,
        may_scale: bool,
        effort: &mut u32,
    ) -> Vec<Poly> {
        let Some(atom) = latest_atom(values, poly).filter(|atom| values.loop_depth(*atom) >= depth)
        else {
            return vec![poly.clone()];
        };
        let next = self.eliminations(values, poly, atom, may_scale, effort);
        next.iter()
            .flat_map(|next| self.project(values, next, depth, may_scale, effort))
            .collect()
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
            .get(&atom)
            .into_iter()
            .flat_map(|facts| facts.iter().rev().take(FACTS_TRIED));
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

fn latest_atom(values: &Values, poly: &Poly) -> Option<Value> {
    poly.atoms()
        .max_by_key(|atom| (values.loop_depth(*atom), *atom))
}
