//! Values that hold a `usize` which may not fit 32 bits, such as `i.wrapping_sub(1)`.
//!
//! Such a value is two: the low words in the value's own type, and the high words in a type of the same shape. Both
//! travel through aggregates, branches, calls and variables. Only a use that needs 32 bits checks that the high ones are zero.

use super::places::Loc;
use super::{Builder, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{Message, Op, Step, Value, Values};
use crate::types::{Scalar, Ty};

/// Choices within choices that `fits` takes apart.
const CHOICES: u32 = 4;

#[derive(Clone, Copy)]
pub struct Wide {
    pub low: Value,
    /// Of the [`high_type`] of `low`'s.
    pub high: Value,
}

/// Data, with its high words if they may not all be zero.
#[derive(Clone, Copy)]
pub struct Exact {
    pub low: Value,
    pub high: Option<Value>,
}

impl From<Value> for Exact {
    fn from(low: Value) -> Exact {
        Exact { low, high: None }
    }
}

impl From<Exact> for Val {
    fn from(Exact { low, high }: Exact) -> Val {
        high.map_or(Val::Data(low), |high| Val::Wide(Wide { low, high }))
    }
}

pub fn holds_usize(ty: &Ty) -> bool {
    match ty {
        Ty::Scalar(scalar) => *scalar == Scalar::Usize,
        Ty::Vector(..) | Ty::Matrix(_) | Ty::Array(_, 0) => false,
        Ty::Array(element, _) => holds_usize(element),
        _ => ty.parts().any(|part| holds_usize(&part)),
    }
}

/// The same steps lead to a `usize` in `ty` and to its high word in this. Any other part is one word of zero.
pub fn high_type(ty: &Ty) -> Ty {
    match ty {
        _ if *ty == Ty::USIZE || !holds_usize(ty) => Ty::U32,
        Ty::Array(element, len) => Ty::Array(high_type(element).into(), *len),
        _ => Ty::Tuple(ty.parts().map(|part| high_type(&part)).collect()),
    }
}

fn is_zero(values: &Values, value: Value) -> bool {
    let node = &values[value];
    match node.op {
        Op::Compose | Op::Repeat => node.operands.iter().all(|part| is_zero(values, *part)),
        _ => node.op == Op::Const(0),
    }
}

impl Builder<'_> {
    pub fn halves(&self, low: Value, high: Value) -> Val {
        let values = &self.program.values;
        let matters = holds_usize(&values[low].ty) && !is_zero(values, high);
        let high = matters.then_some(high);
        Exact { low, high }.into()
    }

    /// The run-time value, behind any references.
    pub fn exact(&mut self, val: Val, span: Span) -> Result<Exact> {
        match self.dereferenced(val, span)? {
            Val::Data(value) => Ok(value.into()),
            Val::Wide(Wide { low, high }) => Ok(Exact {
                low,
                high: Some(high),
            }),
            Val::Tuple(parts) if !parts.is_empty() => {
                let parts = parts.into_iter().map(|part| self.exact(part, span));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let ty = Ty::Tuple(parts.iter().map(|part| self.ty(part.low)).collect());
                Ok(self.compose(Op::Compose, ty, &parts))
            }
            _ => Err(not_data(span)),
        }
    }

    /// The same in 32 bits. It panics if that would lose any.
    pub fn data(&mut self, val: Val, span: Span) -> Result<Value> {
        let exact = self.exact(val, span)?;
        self.narrow(exact, span)
    }

    /// The same with its high words, even if they are zero.
    pub fn wide(&mut self, val: Val, span: Span) -> Result<Wide> {
        let exact = self.exact(val, span)?;
        Ok(Wide {
            low: exact.low,
            high: self.high(exact),
        })
    }

    pub fn high(&mut self, exact: Exact) -> Value {
        exact
            .high
            .unwrap_or_else(|| self.zero(high_type(&self.ty(exact.low))))
    }

    /// `Compose` or `Repeat`.
    pub fn compose(&mut self, op: Op, ty: Ty, parts: &[Exact]) -> Exact {
        let is_wide = parts.iter().any(|part| part.high.is_some()) && holds_usize(&ty);
        let high = is_wide.then(|| {
            let highs = Vec::from_iter(parts.iter().map(|part| self.high(*part)));
            self.values().op(op.clone(), high_type(&ty), &highs)
        });
        let lows = Vec::from_iter(parts.iter().map(|part| part.low));
        Exact {
            low: self.values().op(op, ty, &lows),
            high,
        }
    }

    pub fn part(&mut self, whole: Exact, index: u32, span: Span) -> Result<Exact> {
        let part = self.project(Loc::Temp(whole.into()), Step::Part(index));
        let part = self.read(part, span)?;
        self.exact(part, span)
    }

    /// Both halves as one value, as a function returns them.
    pub fn paired(&mut self, exact: Exact) -> Value {
        let halves = [exact.low, self.high(exact)];
        let ty = Ty::Tuple(halves.map(|half| self.ty(half)).into());
        self.values().op(Op::Compose, ty, &halves)
    }

    pub fn unpaired(&mut self, pair: Value) -> Val {
        let [low, high] = [0, 1].map(|index| self.values().part(pair, index));
        self.halves(low, high)
    }

    /// Whether a high word is zero. Of a choice it says so for each side, which the prover can then follow.
    pub fn fits(&mut self, high: Value) -> Value {
        fn fits(values: &mut Values, high: Value, choices: u32) -> Value {
            let node = &values[high];
            if let (Op::Select, &[condition, then, otherwise], 1..) =
                (&node.op, &node.operands[..], choices)
                && values.bits(then).and(values.bits(otherwise)).is_none()
            {
                let [then, otherwise] =
                    [then, otherwise].map(|side| fits(values, side, choices - 1));
                let fails = values.unary(Op::Not, condition);
                let then = values.binary(Op::Or, fails, then);
                let otherwise = values.binary(Op::Or, condition, otherwise);
                return values.binary(Op::And, then, otherwise);
            }
            let zero = values.word(0);
            values.test(Op::Eq, high, zero)
        }
        fits(self.values(), high, CHOICES)
    }

    pub fn narrow(&mut self, exact: Exact, span: Span) -> Result<Value> {
        let Some(high) = exact.high else {
            return Ok(exact.low);
        };
        if self.values().is_constant(high) && self.values().is_constant(exact.low) {
            let message = "this `usize` does not fit the 32 bits that `usize` has on a GPU";
            let help = "for a marker, use `u32::MAX as usize` or a length";
            return Err(Diagnostic::new(self.site(span), message, help));
        }
        let mut all = self.values().bool(true);
        for word in self.values().scalars(high) {
            let fits = self.fits(word);
            all = self.values().binary(Op::And, all, fits);
            all = self.keep_shallow(all, "fits", span);
        }
        self.check(all, Message::usize_overflow(), span);
        Ok(exact.low)
    }

    pub fn keep_halves_shallow(&mut self, exact: Exact, name: &str, span: Span) -> Exact {
        Exact {
            low: self.keep_shallow(exact.low, name, span),
            high: exact.high.map(|high| self.keep_shallow(high, "high", span)),
        }
    }
}
