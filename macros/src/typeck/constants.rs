//! Array lengths and discriminants, which types need before any IR exists.

use super::{Def, Named, World};
use crate::ast::{BinaryOp, Expr, ExprKind, ItemKind};
use crate::diagnostic::{Diagnostic, Result};

impl World {
    pub(super) fn length(&mut self, within: &Def, expr: &Expr) -> Result<u32> {
        self.integer(within, expr).map(|length| length as u32)
    }

    pub(super) fn discriminant(&mut self, within: &Def, expr: &Expr) -> Result<i32> {
        match &expr.kind {
            ExprKind::Neg(size) => self.integer(within, size).map(|size| -size),
            _ => self.integer(within, expr),
        }
    }

    /// Every step must lie in `0..=i32::MAX`, where all integer types agree, so no types are needed.
    fn integer(&mut self, within: &Def, expr: &Expr) -> Result<i32> {
        let value = match &expr.kind {
            ExprKind::Int(value, _) => i32::try_from(*value).ok(),
            ExprKind::Cast(value, _) => Some(self.integer(within, value)?),
            ExprKind::Block { statements, tail: Some(tail), .. } if statements.is_empty() => {
                Some(self.integer(within, tail)?)
            }
            ExprKind::Binary(op, left, right) => apply(*op, self.integer(within, left)?, self.integer(within, right)?),
            ExprKind::Path(path) => match self.resolve(within, path)? {
                Named::Def(def) if self.defined_type(&def)?.as_scalar().is_some_and(|it| it.is_integer()) => {
                    let ItemKind::Const { value, .. } = &def.item().kind else { return Err(unknown(expr)) };
                    Some(self.nested(expr.span, |world| world.integer(&def, value))?)
                }
                Named::Plain(..) => {
                    let help = "mark the constant #[device]";
                    return Err(Diagnostic::new(expr.span, "a kernel must know this constant's value", help));
                }
                _ => None,
            },
            _ => None,
        };
        value.filter(|value| *value >= 0).ok_or_else(|| unknown(expr))
    }
}

fn unknown(expr: &Expr) -> Diagnostic {
    let help = "use integer literals, #[device] constants and arithmetic on them";
    Diagnostic::new(expr.span, "a kernel cannot work out this number", help)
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
