//! `as`, `From` and `Into`.

use super::{Builder, Flow, Val};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::ast::Expr;
use crate::ir::{Op, Value};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn cast_expr(&mut self, value: &Expr, to: &Ty, span: Span) -> Flow {
        match (self.type_of(value), to) {
            (_, Ty::Ref(_)) => self.expr(value),
            (from, _) if from == *to => self.expr(value),
            (Ty::USIZE, &Ty::Scalar(to)) if to.is_integer() && !to.is_wide() => {
                self.truncated(value, to)
            }
            (Ty::Struct(_), &Ty::Scalar(to)) => {
                let number = self
                    .value(value)
                    .map(|variant| self.discriminant(variant, span))?;
                Ok(self.cast(number, to, span))
            }
            (Ty::Scalar(_), &Ty::Scalar(to)) if to != Scalar::Bool => {
                let val = self.expr(value)?;
                let value = self.all_bits(val, value.span)?;
                Ok(self.cast(value, to, span))
            }
            _ => Err(Diagnostic::reported_elsewhere(
                span,
                "Vitric cannot type this cast; name its type",
            )
            .into()),
        }
    }

    fn cast(&mut self, value: Value, to: Scalar, span: Span) -> Val {
        match self.ty(value) {
            Ty::Scalar(from) if to == Scalar::Usize => self.usize_from(value, from, span),
            _ => Val::Data(self.values().cast(value, to)),
        }
    }

    /// `From` and `Into`: the same scalars in another shape.
    pub fn convert(&mut self, scalars: &mut impl Iterator<Item = Value>, to: &Ty) -> Value {
        if let Ty::Scalar(scalar) = to {
            let value = scalars
                .next()
                .expect("the type checker counted the scalars");
            return self.values().cast(value, *scalar);
        }
        let parts = Vec::from_iter(to.parts().map(|part| self.convert(scalars, &part)));
        self.values().op(Op::Compose, to.clone(), &parts)
    }
}
