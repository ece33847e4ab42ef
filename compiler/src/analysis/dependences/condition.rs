//! Conditions on a kernel's arguments, in disjunctive normal form.

use crate::ir::{Op, Poly, Value, Values};
use crate::types::Scalar;

/// Further alternatives are dropped, which only makes a condition stricter.
const MOST_ALTERNATIVES: usize = 8;

/// Holds if all polynomials of some alternative are at least zero. They use only values from before the loop.
#[derive(Clone, PartialEq)]
pub struct Condition(Vec<Vec<Poly>>);

impl Condition {
    pub const NEVER: Condition = Condition(Vec::new());

    pub fn always() -> Condition {
        Condition(vec![Vec::new()])
    }

    pub fn at_least_zero(claim: Poly) -> Condition {
        Condition(vec![vec![claim]])
    }

    pub fn alternatives(&self) -> &[Vec<Poly>] {
        &self.0
    }

    pub fn is_always(&self) -> bool {
        self.0.iter().any(Vec::is_empty)
    }

    pub fn is_never(&self) -> bool {
        self.0.is_empty()
    }

    pub fn or(mut self, other: impl FnOnce() -> Condition) -> Condition {
        if !self.is_always() {
            self.0.extend(other().0);
        }
        self.tidied()
    }

    pub fn and(self, other: impl FnOnce() -> Condition) -> Condition {
        if self.is_never() {
            return self;
        }
        let other = other();
        let with_each = |ours: &Vec<Poly>| {
            Vec::from_iter(other.0.iter().map(|theirs| [&ours[..], theirs].concat()))
        };
        Condition(self.0.iter().flat_map(with_each).collect()).tidied()
    }

    /// Whether `other` visibly holds wherever this does.
    pub fn implies(&self, other: &Condition) -> bool {
        self.0
            .iter()
            .all(|given| other.0.iter().any(|wanted| all_follow(given, wanted)))
    }

    /// Whether `other` visibly holds wherever one of the alternatives does.
    pub fn implies_in_one_case(&self, other: &Condition) -> bool {
        self.0
            .iter()
            .any(|given| other.0.iter().any(|wanted| all_follow(given, wanted)))
    }

    /// An expression that is true only where the condition holds. It leaves out what an `i64` might be too small for.
    pub fn as_value(&self, values: &mut Values) -> Option<Value> {
        let is_linear = |claim: &Poly| {
            claim.terms().all(|(atoms, factor)| {
                atoms.len() <= 1 && factor.abs() < 1 << (58 - 32 * atoms.len())
            })
        };
        let mut any = None;
        for claims in self.0.iter().filter(|claims| claims.iter().all(is_linear)) {
            let mut all = values.bool(true);
            for claim in claims {
                let holds = is_at_least_zero(values, claim);
                all = values.binary(Op::And, all, holds);
            }
            any = Some(any.map_or(all, |before| values.binary(Op::Or, before, all)));
        }
        any
    }

    fn tidied(self) -> Condition {
        let mut kept: Vec<Vec<Poly>> = Vec::new();
        for mut claims in self.0 {
            claims.sort();
            claims.dedup();
            let all = claims.clone();
            claims.retain(|claim| {
                !all.iter()
                    .any(|other| other != claim && follows(other, claim))
            });
            if !kept.iter().any(|weaker| all_follow(&claims, weaker)) {
                kept.retain(|stronger| !all_follow(stronger, &claims));
                kept.push(claims);
            }
        }
        kept.truncate(MOST_ALTERNATIVES);
        Condition(kept)
    }
}

fn is_at_least_zero(values: &mut Values, claim: &Poly) -> Value {
    let zero = values.number(Scalar::I64, 0);
    let mut sum = zero;
    for (atoms, factor) in claim.terms() {
        let mut term = values.number(Scalar::I64, factor);
        for atom in atoms {
            let wide = values.cast(atom, Scalar::I64);
            term = values.binary(Op::Mul, term, wide);
        }
        sum = values.binary(Op::Add, sum, term);
    }
    values.test(Op::Le, zero, sum)
}

fn all_follow(given: &[Poly], wanted: &[Poly]) -> bool {
    wanted
        .iter()
        .all(|wanted| given.iter().any(|given| follows(given, wanted)))
}

fn follows(given: &Poly, wanted: &Poly) -> bool {
    wanted.above(given).is_some_and(|margin| margin >= 0)
}
