//! Integer values as polynomials, and what is known of those that are not sums or products.

use super::Facts;
use crate::analysis::invariance::Invariance;
use crate::ir::{Op, Poly, Value, Values};
use crate::types::{Scalar, Ty};

/// A quotient or remainder, however it is spelt.
pub struct Division {
    pub is_quotient: bool,
    pub dividend: Value,
    pub divisor: Poly,
}

pub fn division(facts: &mut Facts, values: &Values, value: Value) -> Option<Division> {
    let node = &values[value];
    let (&[dividend, right], true) = (&node.operands[..], is_integer(&node.ty)) else {
        return None;
    };
    let (is_quotient, divisor) = match (&node.op, values.integer(right)) {
        (Op::Div | Op::Rem, _) => (node.op == Op::Div, facts.poly(values, right)),
        (Op::Shr, Some(bits)) => (true, Poly::from(1 << bits)),
        (Op::And, Some(mask)) if mask >= 0 && mask & (mask + 1) == 0 => {
            (false, Poly::from(mask + 1))
        }
        _ => return None,
    };
    let signs = [facts.poly(values, dividend), divisor.clone()];
    (!is_signed(&node.ty) || signs.iter().all(|poly| facts.holds(values, poly))).then_some(
        Division {
            is_quotient,
            dividend,
            divisor,
        },
    )
}

/// Those of 64 bits are too large to reason about, and are no indices.
pub fn is_integer(ty: &Ty) -> bool {
    ty.as_scalar()
        .is_some_and(|scalar| scalar.is_integer() && !scalar.is_wide())
}

pub(super) fn is_signed(ty: &Ty) -> bool {
    ty.as_scalar().is_some_and(Scalar::is_signed)
}

pub(super) fn range(values: &Values, atom: Value) -> (i128, i128) {
    let node = &values[atom];
    match node.op {
        Op::Len(_) => (0, i32::MAX.into()),
        Op::Cast if values[node.operands[0]].ty == Ty::BOOL => (0, 1),
        _ => node.ty.as_scalar().unwrap_or(Scalar::U32).range(),
    }
}

impl Facts {
    /// The value of an integer, exactly. What could have wrapped around is an atom.
    pub fn poly(&mut self, values: &Values, value: Value) -> Poly {
        if let Some(known) = values
            .integer(value)
            .map(Poly::from)
            .or_else(|| self.polys.get(value).cloned())
        {
            return known;
        }
        let (least, greatest) = range(values, value);
        let never_wraps =
            values[value].ty == Ty::USIZE && !matches!(values[value].op, Op::Cast | Op::Shl);
        let exact = self.unwrapped(values, value, Facts::poly).filter(|poly| {
            never_wraps
                || (self.holds(values, &(poly.clone() - least))
                    && self.holds(values, &(-poly.clone() + greatest)))
        });
        let poly = exact.unwrap_or_else(|| {
            self.learn_about(values, value);
            value.into()
        });
        self.polys.insert(value, poly.clone());
        poly
    }

    /// A polynomial that equals the value modulo 2^32, and shows how it varies in a loop.
    pub fn modular(&mut self, values: &Values, value: Value, invariance: &Invariance) -> Poly {
        // A shared operand is expanded once for each path to it, so only shallow values are.
        if invariance.holds(values, value)
            || values.height(value) > 16
            || values[value].ty.bytes() < 4
        {
            return self.poly(values, value);
        }
        let expanded = self.unwrapped(values, value, |facts, values, operand| {
            facts.modular(values, operand, invariance)
        });
        expanded.unwrap_or_else(|| self.poly(values, value))
    }

    fn unwrapped(
        &mut self,
        values: &Values,
        value: Value,
        operand: impl Fn(&mut Facts, &Values, Value) -> Poly,
    ) -> Option<Poly> {
        let mut operand = |value| operand(self, values, value);
        let poly = match (&values[value].op, &values[value].operands[..]) {
            (Op::Add, &[a, b]) => operand(a) + &operand(b),
            (Op::Sub, &[a, b]) => operand(a) - &operand(b),
            (Op::Mul, &[a, b]) => operand(a) * &operand(b),
            (Op::Shl, &[a, b]) => Poly::from(1 << values.bits(b)?) * &operand(a),
            (Op::Chunk, &[start, ..]) => operand(start),
            (Op::Neg, &[a]) => -operand(a),
            (Op::Cast, &[a]) if is_integer(&values[a].ty) => operand(a),
            _ => return None,
        };
        poly.is_modest().then_some(poly)
    }

    fn learn_about(&mut self, values: &Values, value: Value) {
        let node = &values[value];
        let atom = Poly::from(value);
        let divided = division(self, values, value);
        let mut poly = |value| self.poly(values, value);
        let facts = match (&node.op, &node.operands[..], divided) {
            (
                _,
                _,
                Some(Division {
                    is_quotient: true,
                    dividend,
                    divisor,
                }),
            ) => {
                let left_over = poly(dividend) - &(atom.clone() * &divisor);
                vec![
                    atom.clone(),
                    poly(dividend) - &atom,
                    divisor - 1 - &left_over,
                    left_over,
                ]
            }
            (
                _,
                _,
                Some(Division {
                    dividend, divisor, ..
                }),
            ) => vec![poly(dividend) - &atom, divisor - 1 - &atom, atom],
            (Op::And, &[a, b], _) => {
                let masks = [a, b]
                    .into_iter()
                    .filter(|mask| !is_signed(&node.ty) || values.integer(*mask) >= Some(0));
                masks
                    .flat_map(|mask| [atom.clone(), poly(mask) - &atom])
                    .collect()
            }
            (Op::Min | Op::Max, &[a, b], _) => {
                // With `sign`, a maximum is handled as the minimum of the negated operands.
                let sign = if node.op == Op::Min { 1 } else { -1 };
                let (a, b, atom) = (poly(a) * sign, poly(b) * sign, atom * sign);
                let floors = [a.clone(), b.clone(), Poly::default()];
                let is_floor = |floor: &Poly| {
                    [&a, &b]
                        .iter()
                        .all(|operand| self.holds(values, &(Poly::clone(operand) - floor)))
                };
                let floor = floors
                    .into_iter()
                    .find(is_floor)
                    .map(|floor| atom.clone() - &floor);
                [a - &atom, b - &atom].into_iter().chain(floor).collect()
            }
            (Op::Select, &[_, a, b], _) => match (values.integer(a), values.integer(b)) {
                (Some(a), Some(b)) => vec![atom.clone() - a.min(b), -atom + a.max(b)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        facts.into_iter().for_each(|fact| self.learn(values, fact));
    }

    /// Learns that `position`, which is not negative, is less than a loop's count.
    pub fn learn_below(&mut self, values: &Values, position: Poly, count: Value) {
        let whole = self.poly(values, count);
        self.learn(values, whole.clone() - 1 - &position);
        self.learn(values, whole.clone() - 1);
        match (&values[count].op, &values[count].operands[..]) {
            (&Op::Count { inclusive }, &[start, end]) => {
                let length =
                    self.poly(values, end) - &self.poly(values, start) + i128::from(inclusive);
                for fact in [
                    length.clone() - 1,
                    length.clone() - &whole,
                    whole - &length,
                    length - 1 - &position,
                ] {
                    self.learn(values, fact);
                }
            }
            (Op::Min, &[a, b]) => [a, b]
                .into_iter()
                .for_each(|bound| self.learn_below(values, position.clone(), bound)),
            (Op::DivCeil, &[items, step]) => {
                let step = self.poly(values, step);
                self.learn_below(values, (whole - 1) * &step, items);
                self.learn_below(values, position * &step, items);
            }
            _ => {}
        }
    }
}
