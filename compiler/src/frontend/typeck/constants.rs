//! Array lengths, const arguments and discriminants, which types need before any IR exists.

use super::body::Checker;
use super::{Def, Named};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{BinaryOp, Expr, ExprKind, ItemKind};
use crate::types::Ty;

impl Checker<'_> {
    pub fn array(&mut self, element: Ty, len: &Expr) -> Result<Ty> {
        let ty = Ty::Unsized(element.into(), self.constant_argument(len)?.into());
        Ok(self.unknowns.shallow(&ty))
    }

    /// A number, or a const parameter whose argument may be unknown yet.
    pub fn constant_argument(&mut self, expr: &Expr) -> Result<Ty> {
        match &expr.kind {
            ExprKind::Discard => return Ok(self.fresh(expr.span)),
            ExprKind::Bool(truth) => return Ok(Ty::Const((*truth).into())),
            ExprKind::Path(path) => {
                if let Named::Type(argument) = self.resolve(path, false)? {
                    return Ok(argument);
                }
            }
            _ => {}
        }
        self.signed(expr).map(|number| Ty::Const(number.into()))
    }

    pub fn signed(&mut self, expr: &Expr) -> Result<i32> {
        match &expr.kind {
            ExprKind::Neg(size) => self.integer(size).map(|size| -size),
            _ => self.integer(expr),
        }
    }

    pub fn value_of(&mut self, constant: &Def, span: Span) -> Result<i32> {
        let constant = self.resolved(constant);
        let constant = self.world.select(&constant, span)?;
        let is_integer = self
            .defined_type(&constant)?
            .as_scalar()
            .is_some_and(|scalar| scalar.is_integer());
        let (ItemKind::Const { value, .. }, true) = (&constant.item().kind, is_integer) else {
            return Err(unknown(span));
        };
        self.within(&constant, span, |checker| checker.integer(value))
    }

    /// Every step must lie in `0..=i32::MAX`, where all integers of 32 bits or more agree, so no types are needed.
    fn integer(&mut self, expr: &Expr) -> Result<i32> {
        let value = match &expr.kind {
            ExprKind::Int(value, _) => i32::try_from(*value).ok(),
            ExprKind::Cast(value, ty) => {
                let value = self.integer(value)?;
                let to = self.written(ty)?.as_scalar();
                to.filter(|to| to.is_integer() && i128::from(value) <= to.range().1)
                    .map(|_| value)
            }
            ExprKind::Block {
                statements,
                tail: Some(tail),
                ..
            } if statements.is_empty() => Some(self.integer(tail)?),
            ExprKind::Binary(op, left, right) => {
                apply(*op, self.integer(left)?, self.integer(right)?)
            }
            ExprKind::Path(path) => match self.resolve(path, false)? {
                Named::Def(def) => Some(self.value_of(&def, expr.span)?),
                Named::Type(argument) => match self.unknowns.shallow(&argument) {
                    Ty::Const(number) => number.try_into().ok(),
                    _ => None,
                },
                Named::Plain(..) => {
                    let help = "mark the constant #[device]";
                    return Err(Diagnostic::new(
                        expr.span,
                        "a kernel must know this constant's value",
                        help,
                    ));
                }
                _ => None,
            },
            _ => None,
        };
        value
            .filter(|value| *value >= 0)
            .ok_or_else(|| unknown(expr.span))
    }
}

fn unknown(span: Span) -> Diagnostic {
    let help = "use integer literals, #[device] constants and arithmetic on them";
    Diagnostic::new(span, "a kernel cannot work out this number", help)
}

fn apply(op: BinaryOp, left: i32, right: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Sub => left.checked_sub(right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::Div => left.checked_div(right),
        BinaryOp::Rem => left.checked_rem(right),
        BinaryOp::Shl => left.checked_mul(2i32.checked_pow(right as u32)?),
        BinaryOp::Shr => left.checked_shr(right as u32),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
        _ => None,
    }
}
