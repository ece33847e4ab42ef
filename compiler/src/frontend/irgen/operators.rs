//! Arithmetic and logic, with the checks that Rust makes.

use super::{Builder, Flow, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{BinaryOp, Expr};
use crate::ir::{Message, Op, Value};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, whole: &Expr) -> Flow {
        let ty = self.type_of(whole);
        let span = whole.span;
        if let BinaryOp::And | BinaryOp::Or = op {
            let decided = Val::Data(self.values().bool(op == BinaryOp::Or));
            let left = self.value(left)?;
            return match op {
                BinaryOp::And => {
                    self.branch(left, span, |builder| builder.expr(right), |_| Ok(decided))
                }
                _ => self.branch(left, span, |_| Ok(decided), |builder| builder.expr(right)),
            };
        }
        // A mask that fits 32 bits makes the other side's high ones irrelevant.
        let masks = op == BinaryOp::BitAnd && ty == Ty::USIZE;
        let is_evaluated = self.evaluated.is_some();
        let left = if masks && !is_evaluated && self.is_narrow(right)? {
            self.truncated(left, Scalar::Usize)?
        } else {
            self.expr(left)?
        };
        let right = match masks && matches!(left, Val::Data(_)) {
            true => self.truncated(right, Scalar::Usize)?,
            false => self.expr(right)?,
        };
        Ok(if op.is_comparison() {
            Val::Data(self.compare(op, left, right, span)?)
        } else {
            self.arithmetic(op, left, right, span)?
        })
    }

    pub fn arithmetic(&mut self, op: BinaryOp, left: Val, right: Val, span: Span) -> Result<Val> {
        let (left, right) = (
            self.dereferenced(left, span)?,
            self.dereferenced(right, span)?,
        );
        let is_bitwise = matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
        if is_bitwise && (matches!(left, Val::Wide(_)) || matches!(right, Val::Wide(_))) {
            return self.wide_operation(machine_op(op), left, right, span);
        }
        let (left, right) = (self.data(left, span)?, self.data(right, span)?);
        let is_wrong = |lane: Scalar| match is_bitwise {
            true => lane.is_float(),
            false => lane == Scalar::Bool,
        };
        if self.ty(left).lane().is_some_and(is_wrong) {
            return Err(Diagnostic::reported_elsewhere(
                span,
                format!("`{}` has no such operator", self.ty(left)),
            ));
        }
        Ok(Val::Data(self.numeric(op, left, right, span)))
    }

    pub fn numeric(&mut self, op: BinaryOp, left: Value, right: Value, span: Span) -> Value {
        let (left_ty, right_ty) = (self.ty(left), self.ty(right));
        let ty = if left_ty.arity() == 0 || matches!(right_ty, Ty::Vector(Scalar::F32, _)) {
            &right_ty
        } else {
            &left_ty
        };
        let ty = if op.is_shift() {
            left_ty.clone()
        } else {
            ty.clone()
        };
        let lane = ty.lane().unwrap_or(Scalar::F32);
        let float = lane.is_float();
        let integer_only = !float && (op == BinaryOp::Div || op.is_shift());
        let lane_by_lane = op == BinaryOp::Rem || integer_only;
        match ty {
            _ if self.program.precise
                && op == BinaryOp::Mul
                && matches!(left_ty, Ty::Matrix(_))
                && right_ty.arity() > 0 =>
            {
                self.matrix_product(left, right)
            }
            Ty::Vector(_, size) if lane_by_lane => {
                let lanes = Vec::from_iter((0..size).map(|lane| {
                    let (left, right) = (
                        self.values().part(left, lane),
                        self.values().part(right, lane),
                    );
                    self.numeric(op, left, right, span)
                }));
                self.values().op(Op::Compose, ty, &lanes)
            }
            Ty::Vector(..) if !float => {
                let operands = [left, right].map(|operand| self.splat(operand, &ty));
                self.values().op(machine_op(op), ty, &operands)
            }
            Ty::USIZE if op.is_shift() => self.usize_shift(op, left, right, span),
            _ if op.is_shift() => {
                let amount = self.values().cast(right, Scalar::U32);
                let mask = self.values().word(lane.width() - 1);
                let amount = self.values().binary(Op::And, amount, mask);
                self.values().binary(machine_op(op), left, amount)
            }
            _ => {
                match op {
                    BinaryOp::Div | BinaryOp::Rem if !float => {
                        self.check_division(op, left, right, span)
                    }
                    _ if ty == Ty::USIZE => self.check_usize(op, left, right, span),
                    _ => {}
                }
                self.values().op(machine_op(op), ty, &[left, right])
            }
        }
    }

    /// In glam's order, since a driver may fuse and regroup within its own product.
    fn matrix_product(&mut self, matrix: Value, right: Value) -> Value {
        let ty = self.ty(right);
        let parts = Vec::from_iter((0..ty.arity()).map(|index| self.values().part(right, index)));
        if let Ty::Matrix(_) = ty {
            let columns = Vec::from_iter(
                parts
                    .into_iter()
                    .map(|column| self.matrix_product(matrix, column)),
            );
            return self.values().op(Op::Compose, ty, &columns);
        }
        let values = self.values();
        let terms = Vec::from_iter(parts.into_iter().zip(0..).map(|(lane, index)| {
            let column = values.part(matrix, index);
            values.binary(Op::Mul, column, lane)
        }));
        terms[1..]
            .iter()
            .fold(terms[0], |sum, term| values.binary(Op::Add, sum, *term))
    }

    fn splat(&mut self, value: Value, ty: &Ty) -> Value {
        if self.ty(value) == *ty {
            value
        } else {
            self.values()
                .op(Op::Compose, ty.clone(), &vec![value; ty.arity() as usize])
        }
    }

    fn check_division(&mut self, op: BinaryOp, dividend: Value, divisor: Value, span: Span) {
        let (by_zero, overflow) = match op {
            BinaryOp::Div => (
                "attempt to divide by zero",
                "attempt to divide with overflow",
            ),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        let scalar = self.ty(divisor).lane().unwrap_or(Scalar::I32);
        let values = self.values();
        let mut differs = |value, number: i128| {
            let constant = values.number(scalar, number);
            let equal = values.test(Op::Eq, value, constant);
            values.unary(Op::Not, equal)
        };
        let nonzero = differs(divisor, 0);
        let not_minus_one = differs(divisor, -1);
        let not_least = differs(dividend, scalar.range().0);
        self.check(nonzero, Message::new(by_zero), span);
        if scalar.is_signed() {
            let fits = self.values().binary(Op::Or, not_minus_one, not_least);
            self.check(fits, Message::new(overflow), span);
        }
    }

    pub fn not(&mut self, operand: Val, span: Span) -> Result<Val> {
        match self.dereferenced(operand, span)? {
            Val::Data(value) if self.ty(value) != Ty::USIZE => {
                Ok(Val::Data(self.values().unary(Op::Not, value)))
            }
            operand => {
                let ones = self.usize_literal(u64::MAX);
                self.wide_operation(Op::Xor, operand, ones, span)
            }
        }
    }
}

pub fn machine_op(op: BinaryOp) -> Op {
    match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::Div => Op::Div,
        BinaryOp::Rem => Op::Rem,
        BinaryOp::BitAnd => Op::And,
        BinaryOp::BitOr => Op::Or,
        BinaryOp::BitXor => Op::Xor,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::Shr => Op::Shr,
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}
