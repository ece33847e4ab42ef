//! `usize` has 64 bits on the host and 32 in the IR. Where that would change a result, the kernel panics.
//!
//! Some everyday code passes through values beyond 32 bits and comes out the same, as in
//! `(i as i32 - 1) as usize < n` or `(i * PRIME) as u32`. It is followed exactly, and does not panic.

use super::operators::machine_op;
use super::places::Loc;
use super::wide::Wide;
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{BinaryOp, Expr, ExprKind};
use crate::ir::{Message, Op, Step, Value};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn usize_literal(&mut self, number: u64) -> Val {
        let low = self.values().usize(number as u32);
        let high = self.values().word((number >> 32) as u32);
        self.halves(low, high)
    }

    /// The value, as a `u64` if it is a `usize` that may not fit.
    pub fn all_bits(&mut self, val: Val, span: Span) -> Result<Value> {
        let exact = self.exact(val, span)?;
        let (Some(high), Ty::USIZE) = (exact.high, self.ty(exact.low)) else {
            return self.narrow(exact, span);
        };
        let values = self.values();
        let [low, high] = [exact.low, high].map(|half| values.cast(half, Scalar::U64));
        let width = values.word(32);
        let high = values.binary(Op::Shl, high, width);
        Ok(values.binary(Op::Or, high, low))
    }

    pub fn usize_from(&mut self, value: Value, from: Scalar, span: Span) -> Val {
        let values = self.values();
        let low = values.cast(value, Scalar::Usize);
        let zeros = values.word(0);
        let high = if from.is_float() {
            let limit = values.constant(from, from.round(2f64.powi(32)));
            let too_large = values.test(Op::Le, limit, value);
            let fits = values.unary(Op::Not, too_large);
            self.check(fits, Message::usize_overflow(), span);
            zeros
        } else if from.is_wide() {
            values.half(value, 1)
        } else if from.is_signed() {
            let zero = values.number(from, 0);
            let ones = values.word(u32::MAX);
            let positive = values.test(Op::Le, zero, value);
            values.select(positive, zeros, ones)
        } else {
            zeros
        };
        self.halves(low, high)
    }

    /// A wrapping `Add` or `Sub`, `And`, `Or`, `Xor`, `Min` or `Max`, in all 64 bits.
    pub fn wide_operation(&mut self, op: Op, left: Val, right: Val, span: Span) -> Result<Val> {
        let [a, b] = [self.wide(left, span)?, self.wide(right, span)?];
        if let Op::Min | Op::Max = op {
            return Ok(self.wide_extreme(op, a, b));
        }
        let values = self.values();
        let [a_low, b_low] = [a.low, b.low].map(|low| values.cast(low, Scalar::U32));
        let low = values.binary(op.clone(), a_low, b_low);
        let mut high = values.binary(op.clone(), a.high, b.high);
        let no_carry = match op {
            Op::Add => Some(values.test(Op::SumFits, a.low, b.low)),
            Op::Sub => Some(values.test(Op::Le, b.low, a.low)),
            _ => None,
        };
        if let Some(no_carry) = no_carry {
            let one = values.word(1);
            let carried = values.binary(op, high, one);
            high = values.select(no_carry, high, carried);
        }
        let low = values.cast(low, Scalar::Usize);
        let low = self.keep_shallow(low, "low", span);
        let high = self.keep_shallow(high, "high", span);
        Ok(self.halves(low, high))
    }

    fn wide_extreme(&mut self, op: Op, a: Wide, b: Wide) -> Val {
        for (narrow, other) in [(a, b), (b, a)] {
            if op == Op::Min && self.values().bits(narrow.high) == Some(0) {
                // In this form `least = least.min(x as usize)` is a reduction.
                let fits = self.fits(other.high);
                let greatest = self.values().usize(u32::MAX);
                let clamped = self.values().select(fits, other.low, greatest);
                return Val::Data(self.values().binary(Op::Min, narrow.low, clamped));
            }
        }
        let less = self.wide_comparison(&Op::Lt, a, b);
        let [a, b] = if op == Op::Min { [a, b] } else { [b, a] };
        let low = self.values().select(less, a.low, b.low);
        let high = self.values().select(less, a.high, b.high);
        self.halves(low, high)
    }

    pub fn wide_comparison(&mut self, op: &Op, a: Wide, b: Wide) -> Value {
        let same_high = match self.values().bits(b.high) {
            Some(0) => self.fits(a.high),
            _ => self.values().test(Op::Eq, a.high, b.high),
        };
        let values = self.values();
        let by_low = values.test(op.clone(), a.low, b.low);
        let by_high = match op {
            Op::Eq => values.bool(false),
            _ => values.test(Op::Lt, a.high, b.high),
        };
        values.select(same_high, by_low, by_high)
    }

    /// Whether a `usize` expression is sure to fit 32 bits, or else to panic. It leaves no statement behind.
    pub fn is_narrow(&mut self, expr: &Expr) -> Result<bool> {
        Ok(match &expr.kind {
            _ if self.frame().types.callees.contains_key(&expr.id) => false,
            ExprKind::Binary(BinaryOp::BitAnd, left, right) => {
                self.is_narrow(left)? || self.is_narrow(right)?
            }
            ExprKind::Binary(BinaryOp::BitOr | BinaryOp::BitXor, left, right) => {
                self.is_narrow(left)? && self.is_narrow(right)?
            }
            ExprKind::Binary(..) => true,
            ExprKind::Index(..) if !is_plain(expr) => {
                let (_, element) = self.collect(|builder| match builder.any_element(expr)? {
                    Some(element) => Ok(builder.read(element, expr.span)?),
                    None => Ok(UNIT),
                })?;
                matches!(element, Some(Val::Data(_)))
            }
            _ => {
                is_plain(expr)
                    && matches!(
                        self.collect(|builder| builder.expr(expr))?.1,
                        Some(Val::Data(_))
                    )
            }
        })
    }

    /// What an indexing expression comes to for unknown indices, which are not evaluated.
    fn any_element(&mut self, expr: &Expr) -> Flow<Option<Loc>> {
        Ok(match &expr.kind {
            _ if is_plain(expr) => Some(self.loc(expr)?),
            ExprKind::Index(base, index)
                if self.type_of(index) == Ty::USIZE
                    && !self.frame().types.callees.contains_key(&expr.id) =>
            {
                let whole = self
                    .any_element(base)?
                    .filter(|whole| whole.members().is_none());
                let unknown = self.values().bind(Ty::USIZE);
                whole.map(|whole| self.project(whole, Step::Index(unknown)))
            }
            _ => None,
        })
    }

    /// The low 32 bits of a `usize` expression, which sums and products get right without their high ones.
    pub fn truncated(&mut self, expr: &Expr, to: Scalar) -> Flow {
        let low = self.low_bits(expr)?;
        Ok(Val::Data(self.values().cast(low, to)))
    }

    fn low_bits(&mut self, expr: &Expr) -> Flow<Value> {
        let mut first = expr;
        let mut rest = Vec::new();
        while let Some((op, [left, right])) = self.on_low_bits(first) {
            rest.push((op, right));
            first = left;
        }
        let val = self.expr(first)?;
        let low = self.exact(val, first.span)?.low;
        let mut low = self.values().cast(low, Scalar::U32);
        for (op, operand) in rest.into_iter().rev() {
            let operand = self.low_bits(operand)?;
            low = self.values().binary(op, low, operand);
            low = self.keep_shallow(low, "low", expr.span);
        }
        Ok(low)
    }

    /// The operation and its operands, if the result's low bits depend on theirs alone.
    fn on_low_bits<'e>(&mut self, expr: &'e Expr) -> Option<(Op, [&'e Expr; 2])> {
        match &expr.kind {
            ExprKind::Binary(..) if self.frame().types.callees.contains_key(&expr.id) => None,
            ExprKind::Binary(
                op @ (BinaryOp::Add | BinaryOp::Mul | BinaryOp::BitXor | BinaryOp::BitOr),
                left,
                right,
            ) => Some((machine_op(*op), [left, right])),
            ExprKind::Method {
                name, arguments, ..
            } if self.type_of(&arguments[0]) == Ty::USIZE => {
                match (name.text.as_str(), arguments.as_slice()) {
                    ("wrapping_add", [left, right]) => Some((Op::Add, [left, right])),
                    ("wrapping_mul", [left, right]) => Some((Op::Mul, [left, right])),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub fn check_usize(&mut self, op: BinaryOp, left: Value, right: Value, span: Span) {
        let (ok, panic) = match op {
            BinaryOp::Add => (
                self.values().test(Op::SumFits, left, right),
                Message::usize_overflow(),
            ),
            BinaryOp::Mul => (
                self.values().test(Op::ProductFits, left, right),
                Message::usize_overflow(),
            ),
            BinaryOp::Sub => (
                self.values().test(Op::Le, right, left),
                Message::new("attempt to subtract with overflow"),
            ),
            _ => return,
        };
        self.check(ok, panic, span);
    }

    pub fn usize_shift(&mut self, op: BinaryOp, value: Value, amount: Value, span: Span) -> Value {
        let values = self.values();
        let [zero, one] = [0, 1].map(|number| values.usize(number));
        let [bits, low_mask, mask] = [32, 31, 63].map(|number| values.word(number));
        let amount = values.cast(amount, Scalar::U32);
        let (amount, within) = (
            values.binary(Op::And, amount, mask),
            values.binary(Op::And, amount, low_mask),
        );
        let small = values.test(Op::Lt, amount, bits);
        if op == BinaryOp::Shr {
            let shifted = values.binary(Op::Shr, value, within);
            return values.select(small, shifted, zero);
        }
        let is_zero = values.test(Op::Eq, value, zero);
        let factor = values.binary(Op::Shl, one, within);
        let fits = values.binary(Op::Or, small, is_zero);
        self.check(fits, Message::usize_overflow(), span);
        self.numeric(BinaryOp::Mul, value, factor, span)
    }
}

/// Whether evaluating it does nothing but read and check.
fn is_plain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Field(inner, _) | ExprKind::Deref(inner) | ExprKind::Cast(inner, _) => {
            is_plain(inner)
        }
        ExprKind::Index(base, index) => is_plain(base) && is_plain(index),
        kind => matches!(
            kind,
            ExprKind::Int(..) | ExprKind::Local(_) | ExprKind::Path(_)
        ),
    }
}
