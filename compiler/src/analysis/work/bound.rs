//! Upper bounds on integers, as polynomials in what is known when a task is launched.

use std::ops::{Add, Mul};

use crate::hash::HashMap;
use crate::ir::{Op, Space, Value, Values};
use crate::types::Scalar;

/// A bound with more terms is given up.
const MOST_TERMS: usize = 24;
/// A uniform that can never be larger counts as a constant.
const SMALL: u32 = 64;
/// How many operations deep the two ends of a range are searched for what they have in common.
const SEARCH_DEPTH: u32 = 5;

/// A sum of terms, each a sorted product of values with a positive coefficient.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bound(Vec<(Vec<Value>, f32)>);

impl From<f32> for Bound {
    fn from(number: f32) -> Bound {
        Bound(Vec::from_iter((number > 0.0).then(|| (Vec::new(), number))))
    }
}

impl From<Value> for Bound {
    fn from(factor: Value) -> Bound {
        Bound(vec![(vec![factor], 1.0)])
    }
}

impl Bound {
    pub fn infinite() -> Bound {
        f32::INFINITY.into()
    }

    pub fn terms(&self) -> &[(Vec<Value>, f32)] {
        &self.0
    }

    pub fn as_constant(&self) -> Option<f32> {
        match &self.0[..] {
            [] => Some(0.0),
            [(factors, number)] if factors.is_empty() => Some(*number),
            _ => None,
        }
    }

    pub fn is_at_most(&self, most: u32) -> bool {
        self.as_constant()
            .is_some_and(|number| number <= most as f32)
    }

    pub fn is_finite(&self) -> bool {
        self.as_constant() != Some(f32::INFINITY)
    }

    /// The bound with each factor replaced.
    pub fn substituted(&self, mut replace: impl FnMut(Value) -> Bound) -> Bound {
        let mut sum = Bound::default();
        for (factors, coefficient) in &self.0 {
            let times = |product: Bound, factor: &Value| product * replace(*factor);
            sum = sum + factors.iter().fold((*coefficient).into(), times);
        }
        sum
    }

    /// Of two bounds on one number, the one that is likely to be lower.
    pub(super) fn tighter(self, other: Bound) -> Bound {
        let rank = |bound: &Bound| {
            let degree = bound.0.iter().map(|(factors, _)| factors.len()).max();
            let coefficients: f32 = bound.0.iter().map(|(_, coefficient)| coefficient).sum();
            (!bound.is_finite(), degree, coefficients)
        };
        if rank(&other) < rank(&self) {
            other
        } else {
            self
        }
    }

    fn with_term(mut self, factors: Vec<Value>, coefficient: f32) -> Bound {
        if !self.is_finite() {
            return self;
        }
        match self.0.iter_mut().find(|(known, _)| *known == factors) {
            Some((_, sum)) => *sum += coefficient,
            None => self.0.push((factors, coefficient)),
        }
        let overflows = self.0.iter().any(|(_, sum)| sum.is_infinite());
        if overflows || self.0.len() > MOST_TERMS {
            return Bound::infinite();
        }
        self
    }
}

impl<T: Into<Bound>> Add<T> for Bound {
    type Output = Bound;

    fn add(self, other: T) -> Bound {
        let terms = other.into().0.into_iter();
        terms.fold(self, |sum, (factors, coefficient)| {
            sum.with_term(factors, coefficient)
        })
    }
}

impl<T: Into<Bound>> Mul<T> for Bound {
    type Output = Bound;

    fn mul(self, other: T) -> Bound {
        let mut product = Bound::default();
        for (theirs, right) in &other.into().0 {
            for (ours, left) in &self.0 {
                let mut factors = [&ours[..], theirs].concat();
                factors.sort_unstable();
                product = product.with_term(factors, left * right);
            }
        }
        product
    }
}

/// Bounds the magnitude of integers. It takes their arithmetic not to wrap.
pub struct Magnitudes<'a> {
    pub values: &'a Values,
    known: HashMap<Value, Bound>,
}

impl<'a> Magnitudes<'a> {
    pub fn new(values: &'a Values) -> Self {
        Magnitudes {
            values,
            known: HashMap::default(),
        }
    }

    /// For a counter or a parameter.
    pub fn assume(&mut self, value: Value, bound: Bound) {
        self.known.insert(value, bound);
    }

    pub fn of(&mut self, value: Value) -> Bound {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let bound = match self.values[value].ty.as_scalar() {
            Some(scalar) if scalar.is_narrow() => {
                let most = scalar.with_sign(false).range().1 as f32;
                self.derive(value, scalar).tighter(most.into())
            }
            Some(scalar) if scalar.is_integer() => self.derive(value, scalar),
            Some(Scalar::Bool) => 1.0.into(),
            _ => Bound::infinite(),
        };
        self.known.insert(value, bound.clone());
        bound
    }

    fn derive(&mut self, value: Value, scalar: Scalar) -> Bound {
        let values = self.values;
        let is_unsigned = !scalar.is_signed();
        let constant = |value: Value| values.integer(value).map(|number| number.abs() as f32);
        match (&values[value].op, &values[value].operands[..]) {
            (Op::Const(_), _) => constant(value).unwrap_or_default().into(),
            (Op::Read(Space::Uniforms, original), &[address])
                if values.fixed(address).is_some() && !scalar.is_wide() =>
            {
                let fixed = original.map(|original| self.of(original));
                let small = fixed.filter(|bound| bound.is_at_most(SMALL));
                small.unwrap_or_else(|| value.into())
            }
            (Op::Cast | Op::Neg, &[operand]) => self.of(operand),
            (Op::Count { inclusive }, &[start, end]) => {
                self.difference(start, end) + f32::from(*inclusive)
            }
            (Op::Sub, &[end, start]) if is_unsigned => self.difference(start, end),
            (Op::Min | Op::And | Op::Rem, &[a, b]) if is_unsigned => self.of(b).tighter(self.of(a)),
            (
                Op::Add | Op::Sub | Op::Min | Op::Max | Op::Or | Op::Xor | Op::Select,
                &[.., a, b],
            ) => self.of(a) + self.of(b),
            (Op::Mul, &[a, b]) => self.of(a) * self.of(b),
            (Op::Rem, &[_, divisor]) => self.of(divisor),
            (Op::Div | Op::DivCeil, &[a, b]) => {
                self.of(a) * constant(b).unwrap_or(1.0).max(1.0).recip() + 1.0
            }
            (Op::Shr, &[a, b]) => self.of(a) * (-constant(b).unwrap_or(0.0)).exp2() + 1.0,
            (Op::Shl, &[a, b]) => self.of(a) * constant(b).map_or(f32::INFINITY, f32::exp2),
            _ => Bound::infinite(),
        }
    }

    /// Bounds `end - start`.
    pub fn difference(&mut self, start: Value, end: Value) -> Bound {
        let is_signed = self.values[start].ty.lane().is_some_and(Scalar::is_signed);
        let node = &self.values[end];
        match self.window(start, end, SEARCH_DEPTH) {
            Some(width) => width,
            None if is_signed && node.op == Op::Min => {
                let [a, b] = [0, 1].map(|side| self.of(node.operands[side]));
                b.tighter(a) + self.of(start)
            }
            None if is_signed => self.of(end) + self.of(start),
            None => self.of(end),
        }
    }

    /// The same, if both lie near one value, as the ends of `i - r..min(i + r, n)` do.
    fn window(&mut self, start: Value, end: Value, depth: u32) -> Option<Bound> {
        if start == end {
            return Some(Bound::default());
        }
        let depth = depth.checked_sub(1)?;
        let ends = self.neighbours(end, Op::Min).into_iter();
        let starts = self.neighbours(start, Op::Max).into_iter();
        let mut pairs = ends
            .map(|(end, offset)| (start, end, offset))
            .chain(starts.map(|(start, offset)| (start, end, offset)));
        pairs.find_map(|(start, end, offset)| {
            let width = self.window(start, end, depth)?;
            let offset = offset.map(|offset| self.of(offset));
            Some(width + offset.unwrap_or_default())
        })
    }

    /// The operands that can stand for an end of a range, each with how far it may lie from that. `clamp` is the
    /// operation that only shortens the range.
    fn neighbours(&self, end: Value, clamp: Op) -> Vec<(Value, Option<Value>)> {
        let node = &self.values[end];
        match (&node.op, &node.operands[..]) {
            (Op::Add, &[a, b]) => vec![(a, Some(b)), (b, Some(a))],
            (Op::Sub, &[a, b]) => vec![(a, Some(b))],
            (op, &[a, b]) if *op == clamp => vec![(a, None), (b, None)],
            _ => Vec::new(),
        }
    }
}
