//! Polynomials over integer values, in exact arithmetic.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use super::Value;

/// A sum of terms, each a sorted product of values ("atoms") with a coefficient that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Poly(BTreeMap<Vec<Value>, i128>);

impl From<i128> for Poly {
    fn from(number: i128) -> Poly {
        Poly::from_iter([(Vec::new(), number)])
    }
}

impl From<Value> for Poly {
    fn from(atom: Value) -> Poly {
        Poly::from_iter([(vec![atom], 1)])
    }
}

impl FromIterator<(Vec<Value>, i128)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Vec<Value>, i128)>>(terms: I) -> Poly {
        let mut sum = BTreeMap::new();
        for (mut atoms, coefficient) in terms {
            atoms.sort();
            let total: &mut i128 = sum.entry(atoms).or_default();
            *total = total.saturating_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Poly(sum)
    }
}

impl Poly {
    pub fn terms(&self) -> impl Iterator<Item = (Vec<Value>, i128)> {
        self.0
            .iter()
            .map(|(atoms, coefficient)| (atoms.clone(), *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.0.keys().flatten().copied()
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.0.values().sum())
    }

    pub fn constant(&self) -> i128 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    pub fn without_constant(&self) -> Poly {
        self.clone() - self.constant()
    }

    /// How much greater it is than `other`, if that is a constant.
    pub fn above(&self, other: &Poly) -> Option<i128> {
        (self.clone() - other).as_constant()
    }

    /// Whether it is small enough to reason with: products of two such cannot overflow a coefficient.
    pub fn is_modest(&self) -> bool {
        self.0.len() <= 16
            && self
                .0
                .iter()
                .all(|(atoms, it)| atoms.len() <= 4 && it.unsigned_abs() < 1 << 62)
    }

    /// `(a, b)` such that this is `a * atom + b`, with no `atom` in `b`.
    pub fn split(&self, atom: Value) -> (Poly, Poly) {
        let factor = self.terms().filter_map(|(mut atoms, coefficient)| {
            atoms.remove(atoms.iter().position(|it| *it == atom)?);
            Some((atoms, coefficient))
        });
        (
            factor.collect(),
            self.terms()
                .filter(|(atoms, _)| !atoms.contains(&atom))
                .collect(),
        )
    }

    /// The quotient, if the division leaves nothing over.
    pub fn divided_by(&self, divisor: &Poly) -> Option<Poly> {
        let leading = |poly: &Poly| {
            poly.terms()
                .max_by_key(|(atoms, _)| (atoms.len(), atoms.clone()))
        };
        let (divisor_atoms, divisor_coefficient) = leading(divisor)?;
        let (mut quotient, mut rest) = (Poly::default(), self.clone());
        while let Some((mut atoms, coefficient)) = leading(&rest) {
            for atom in &divisor_atoms {
                atoms.remove(atoms.iter().position(|it| it == atom)?);
            }
            if coefficient % divisor_coefficient != 0 || !rest.is_modest() {
                return None;
            }
            let term = Poly::from_iter([(atoms, coefficient / divisor_coefficient)]);
            rest = rest - &(term.clone() * divisor);
            quotient = quotient + &term;
        }
        Some(quotient)
    }
}

impl Add<&Poly> for Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        self.0.into_iter().chain(other.terms()).collect()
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

    fn sub(self, other: &Poly) -> Poly {
        -other.clone() + &self
    }
}

impl Mul<&Poly> for Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        let pairs = self
            .0
            .iter()
            .flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs
            .map(|((left, a), (right, b))| ([&left[..], right].concat(), a.saturating_mul(*b)))
            .collect()
    }
}

impl Add<i128> for Poly {
    type Output = Poly;

    fn add(self, number: i128) -> Poly {
        self + &Poly::from(number)
    }
}

impl Sub<i128> for Poly {
    type Output = Poly;

    fn sub(self, number: i128) -> Poly {
        self + &Poly::from(-number)
    }
}

impl Mul<i128> for Poly {
    type Output = Poly;

    fn mul(self, number: i128) -> Poly {
        self * &Poly::from(number)
    }
}
