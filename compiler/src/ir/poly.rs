//! Polynomials over integer values, in exact arithmetic.
//!
//! The prover spends its time here, and cargo builds macros unoptimised. So terms are flat and loops are plain.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use super::Value;

/// A sum of terms, each a product of values ("atoms") with a coefficient that is not zero, sorted by their atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Poly(Vec<Term>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term {
    atoms: Monomial,
    coefficient: i128,
}

/// A sorted product of atoms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Monomial {
    /// The first atoms, from the highest bits down, each as its number plus one.
    packed: u128,
    rest: Option<Rc<[Value]>>,
}

const PACKED: usize = 4;
const ONE: Monomial = Monomial {
    packed: 0,
    rest: None,
};

impl Monomial {
    fn of(atoms: &mut [Value]) -> Monomial {
        atoms.sort_unstable();
        let (first, rest) = atoms.split_at(atoms.len().min(PACKED));
        let mut packed = 0;
        for (atom, shift) in first.iter().zip([96, 64, 32, 0]) {
            packed |= (atom.0 as u128 + 1) << shift;
        }
        Monomial {
            packed,
            rest: (!rest.is_empty()).then(|| rest.into()),
        }
    }

    fn append_to(&self, atoms: &mut Vec<Value>) {
        let mut left = self.packed;
        while left != 0 {
            atoms.push(Value((left >> 96) as u32 - 1));
            left <<= 32;
        }
        if let Some(rest) = &self.rest {
            atoms.extend_from_slice(rest);
        }
    }

    fn atoms(&self) -> Vec<Value> {
        let mut atoms = Vec::new();
        self.append_to(&mut atoms);
        atoms
    }

    fn times(&self, other: &Monomial) -> Monomial {
        if self.packed == 0 {
            return other.clone();
        } else if other.packed == 0 {
            return self.clone();
        }
        let mut atoms = self.atoms();
        other.append_to(&mut atoms);
        Monomial::of(&mut atoms)
    }

    /// Without one factor of `atom`, if it has that.
    fn without(&self, atom: Value) -> Option<Monomial> {
        if self.rest.is_some() {
            let mut atoms = self.atoms();
            atoms.remove(atoms.iter().position(|own| *own == atom)?);
            return Some(Monomial::of(&mut atoms));
        }
        let mut below = u128::MAX;
        while self.packed & below != 0 {
            let lower = below >> 32;
            if (self.packed & below) >> lower.count_ones() == atom.0 as u128 + 1 {
                let packed = self.packed & !below | (self.packed & lower) << 32;
                return Some(Monomial { packed, rest: None });
            }
            below = lower;
        }
        None
    }

    fn degree(&self) -> usize {
        let more = self.rest.as_ref().map_or(0, |rest| rest.len());
        PACKED - self.packed.trailing_zeros() as usize / 32 + more
    }

    fn order(&self, other: &Monomial) -> Ordering {
        match (&self.rest, &other.rest) {
            _ if self.packed < other.packed => Ordering::Less,
            _ if self.packed > other.packed => Ordering::Greater,
            (None, None) => Ordering::Equal,
            (ours, theirs) => ours.cmp(theirs),
        }
    }
}

impl From<i128> for Poly {
    fn from(number: i128) -> Poly {
        Poly::default() + number
    }
}

impl From<Value> for Poly {
    fn from(atom: Value) -> Poly {
        let packed = (atom.0 as u128 + 1) << 96;
        Poly(vec![Term {
            atoms: Monomial { packed, rest: None },
            coefficient: 1,
        }])
    }
}

impl FromIterator<(Vec<Value>, i128)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Vec<Value>, i128)>>(terms: I) -> Poly {
        let mut sum = Poly::default();
        for (mut atoms, coefficient) in terms {
            sum.add_term(Monomial::of(&mut atoms), coefficient);
        }
        sum
    }
}

impl Poly {
    fn add_term(&mut self, atoms: Monomial, coefficient: i128) {
        // Terms tend to come in order, so the search starts from the end.
        let mut terms = self.0.as_mut_slice();
        while let [before @ .., last] = terms {
            match last.atoms.order(&atoms) {
                Ordering::Greater => terms = before,
                Ordering::Less => {
                    let position = before.len() + 1;
                    return self.insert(position, atoms, coefficient);
                }
                Ordering::Equal => {
                    last.coefficient = last.coefficient.saturating_add(coefficient);
                    if last.coefficient == 0 {
                        let position = before.len();
                        self.0.remove(position);
                    }
                    return;
                }
            }
        }
        self.insert(0, atoms, coefficient);
    }

    fn insert(&mut self, position: usize, atoms: Monomial, coefficient: i128) {
        if coefficient != 0 {
            self.0.insert(position, Term { atoms, coefficient });
        }
    }

    /// Adds `other` times one term.
    fn add_multiple(&mut self, other: &Poly, atoms: &Monomial, coefficient: i128) {
        let mut terms = other.0.as_slice();
        while let [term, rest @ ..] = terms {
            self.add_term(
                term.atoms.times(atoms),
                term.coefficient.saturating_mul(coefficient),
            );
            terms = rest;
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = (Vec<Value>, i128)> {
        self.0
            .iter()
            .map(|term| (term.atoms.atoms(), term.coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> + use<> {
        let mut atoms = Vec::new();
        let mut terms = self.0.as_slice();
        while let [term, rest @ ..] = terms {
            term.atoms.append_to(&mut atoms);
            terms = rest;
        }
        atoms.into_iter()
    }

    pub fn has_negative_terms(&self) -> bool {
        self.0.iter().any(|term| term.coefficient < 0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        match self.0.as_slice() {
            [] => Some(0),
            [term] if term.atoms.packed == 0 => Some(term.coefficient),
            _ => None,
        }
    }

    pub fn constant(&self) -> i128 {
        match self.0.as_slice() {
            [first, ..] if first.atoms.packed == 0 => first.coefficient,
            _ => 0,
        }
    }

    fn variable_terms(&self) -> &[Term] {
        match self.0.as_slice() {
            [first, rest @ ..] if first.atoms.packed == 0 => rest,
            all => all,
        }
    }

    pub fn without_constant(&self) -> Poly {
        Poly(self.variable_terms().to_vec())
    }

    /// How much greater it is than `other`, if that is a constant.
    pub fn above(&self, other: &Poly) -> Option<i128> {
        (self.variable_terms() == other.variable_terms())
            .then(|| self.constant().saturating_sub(other.constant()))
    }

    /// Whether it is small enough to reason with: products of two such cannot overflow a coefficient.
    pub fn is_modest(&self) -> bool {
        const LIMIT: i128 = 1 << 62;
        let mut terms = self.0.as_slice();
        while let [
            Term {
                atoms: Monomial { rest: None, .. },
                coefficient,
            },
            rest @ ..,
        ] = terms
            && -LIMIT < *coefficient
            && *coefficient < LIMIT
        {
            terms = rest;
        }
        terms.is_empty() && self.0.len() <= 16
    }

    /// `(a, b)` such that this is `a * atom + b`, with no `atom` in `b`.
    pub fn split(&self, atom: Value) -> (Poly, Poly) {
        let mut factor = Poly::default();
        let mut others = Vec::new();
        let mut terms = self.0.as_slice();
        while let [term, rest @ ..] = terms {
            match term.atoms.without(atom) {
                Some(atoms) => factor.add_term(atoms, term.coefficient),
                None => others.push(term.clone()),
            }
            terms = rest;
        }
        (factor, Poly(others))
    }

    /// The quotient, if the division leaves nothing over.
    pub fn divided_by(&self, divisor: &Poly) -> Option<Poly> {
        if let Some(unit @ (1 | -1)) = divisor.as_constant() {
            return self.is_modest().then(|| self.clone() * unit);
        }
        let by = divisor.leading()?;
        let mut quotient = Poly::default();
        let mut rest = self.clone();
        while let Some(leading) = rest.leading() {
            let mut factors = by.atoms.atoms().into_iter();
            let atoms =
                factors.try_fold(leading.atoms.clone(), |atoms, factor| atoms.without(factor))?;
            if leading.coefficient % by.coefficient != 0 || !rest.is_modest() {
                return None;
            }
            let coefficient = leading.coefficient / by.coefficient;
            rest.add_multiple(divisor, &atoms, -coefficient);
            quotient.add_term(atoms, coefficient);
        }
        Some(quotient)
    }

    /// The last of the terms with the most atoms.
    fn leading(&self) -> Option<&Term> {
        self.0.iter().max_by_key(|term| term.atoms.degree())
    }
}

impl Add<&Poly> for Poly {
    type Output = Poly;

    fn add(mut self, other: &Poly) -> Poly {
        self.add_multiple(other, &ONE, 1);
        self
    }
}

impl Neg for Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self * -1
    }
}

impl Sub<&Poly> for Poly {
    type Output = Poly;

    fn sub(mut self, other: &Poly) -> Poly {
        self.add_multiple(other, &ONE, -1);
        self
    }
}

impl Mul<&Poly> for Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        let mut product = Poly::default();
        for term in &self.0 {
            product.add_multiple(other, &term.atoms, term.coefficient);
        }
        product
    }
}

impl Add<i128> for Poly {
    type Output = Poly;

    fn add(mut self, number: i128) -> Poly {
        self.add_term(ONE, number);
        self
    }
}

impl Sub<i128> for Poly {
    type Output = Poly;

    fn sub(self, number: i128) -> Poly {
        self + -number
    }
}

impl Mul<i128> for Poly {
    type Output = Poly;

    fn mul(mut self, number: i128) -> Poly {
        if number == 0 {
            return Poly::default();
        }
        let mut terms = self.0.as_mut_slice();
        while let [term, rest @ ..] = terms {
            term.coefficient = term.coefficient.saturating_mul(number);
            terms = rest;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::{Poly, Value};

    fn at(poly: &Poly, numbers: &[i128]) -> i128 {
        let term = |(atoms, coefficient): (Vec<Value>, i128)| {
            coefficient
                * atoms
                    .iter()
                    .map(|atom| numbers[atom.0 as usize])
                    .product::<i128>()
        };
        poly.terms().map(term).sum()
    }

    #[test]
    fn arithmetic_agrees_with_that_of_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [a, b] = [(); 2].map(|()| {
                Poly::from_iter((0..random.usize(..4)).map(|_| {
                    let atoms = (0..random.usize(..5))
                        .map(|_| Value(random.u32(..3)))
                        .collect();
                    (atoms, random.i128(-3..4))
                }))
            });
            let numbers = [(); 3].map(|()| random.i128(-9..10));
            let [x, y] = [&a, &b].map(|poly| at(poly, &numbers));
            let product = a.clone() * &b;
            assert_eq!(at(&(a.clone() - &b + 7), &numbers), x - y + 7);
            assert_eq!(at(&product, &numbers), x * y);
            assert_eq!(product, b.clone() * &a);

            let (factor, rest) = product.split(Value(1));
            assert!(rest.atoms().all(|atom| atom != Value(1)));
            assert_eq!(factor * &Poly::from(Value(1)) + &rest, product);
            if let Some(quotient) = product.divided_by(&b) {
                assert_eq!(quotient, a);
            }
        }
    }
}
