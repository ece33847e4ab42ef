//! Sums and products of `usize` that iterations share.
//!
//! In order, each step is checked against 32 bits. A reduction has no steps to check, so its terms are combined in a form
//! that shows afterwards, and exactly, whether their total fits.

use super::{Combine, Kind, Message, Op, Place, Statement, Value, Values};
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum UsizeTotal {
    /// Each iteration adds one at most, and a loop has fewer than 2^32 of them.
    Count,
    /// Taken in 64 bits.
    Sum,
    /// Taken twice: wrapping, and roughly as a float, which ends far above the other if that has wrapped.
    Product,
}

impl UsizeTotal {
    /// `only_term` is what an iteration contributes, if it does so once at most.
    pub fn of(values: &Values, ty: &Ty, op: Combine, only_term: Option<Value>) -> Option<Self> {
        match op {
            _ if *ty != Ty::USIZE => None,
            Combine::Add if only_term.is_some_and(|term| is_bit(values, term)) => Some(Self::Count),
            Combine::Add => Some(Self::Sum),
            Combine::Mul => Some(Self::Product),
            _ => None,
        }
    }

    /// The terms are cast to each of these types, and combined in it.
    pub fn parts(self) -> &'static [Scalar] {
        match self {
            Self::Count => &[Scalar::Usize],
            Self::Sum => &[Scalar::U64],
            Self::Product => &[Scalar::U32, Scalar::F32],
        }
    }

    /// Combines what `place` holds with the total of these parts, or panics if the result does not fit.
    pub fn apply(self, values: &mut Values, parts: &[Value], place: Place) -> Vec<Kind> {
        let old = values.bind(Ty::USIZE);
        let total = values.cast(parts[0], Scalar::Usize);
        let (op, result_fits) = match self {
            Self::Count | Self::Sum => (Op::Add, Op::SumFits),
            Self::Product => (Op::Mul, Op::ProductFits),
        };
        let total_fits = match self {
            Self::Count => None,
            Self::Sum => {
                let high = values.half(parts[0], 1);
                let zero = values.word(0);
                Some(values.test(Op::Eq, high, zero))
            }
            Self::Product => {
                let wrapped = values.cast(parts[0], Scalar::F32);
                let margin = values.constant(Scalar::F32, Scalar::F32.round(2f64.powi(31)));
                let most = values.binary(Op::Add, wrapped, margin);
                // Infinity times a factor of zero is NaN, which passes.
                let has_wrapped = values.test(Op::Lt, most, parts[1]);
                let zero = values.usize(0);
                let matters = values.test(Op::Lt, zero, old);
                let fails = values.binary(Op::And, has_wrapped, matters);
                Some(values.unary(Op::Not, fails))
            }
        };
        let checks = total_fits
            .into_iter()
            .chain([values.test(result_fits, old, total)]);
        let mut steps = vec![Kind::Load(old, place.clone())];
        steps.extend(checks.map(|fits| Kind::Check(fits, Message::usize_overflow())));
        steps.push(Kind::Store(place, values.binary(op, old, total)));
        steps
    }
}

/// The statement that passes the test, if there is no other and one run of the block reaches it once at most.
pub fn only_once(block: &[Statement], test: impl Fn(&Kind) -> bool + Copy) -> Option<&Kind> {
    let mut holders = block
        .iter()
        .filter(|statement| super::any(std::slice::from_ref(statement), test));
    let (Some(Statement { kind, .. }), None) = (holders.next(), holders.next()) else {
        return None;
    };
    if test(kind) {
        return Some(kind);
    }
    let mut blocks = kind.blocks();
    blocks.retain(|inner| super::any(inner, test));
    match blocks[..] {
        [inner] if !kind.is_loop() => only_once(inner, test),
        _ => None,
    }
}

/// Whether an integer is 0 or 1.
fn is_bit(values: &Values, value: Value) -> bool {
    let node = &values[value];
    match (&node.op, &node.operands[..]) {
        _ if node.ty == Ty::BOOL => true,
        (Op::Const(_), _) => matches!(values.integer(value), Some(0 | 1)),
        (Op::Cast, &[from]) => is_bit(values, from),
        (Op::Select, &[_, then, otherwise]) => [then, otherwise]
            .iter()
            .all(|side| matches!(values.integer(*side), Some(0 | 1))),
        _ => false,
    }
}
