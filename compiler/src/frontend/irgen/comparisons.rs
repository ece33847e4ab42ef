//! `==`, `<` and the rest, on scalars and part by part.

use super::wide::{Exact, Wide};
use super::{Builder, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::BinaryOp;
use crate::ir::{Op, Value};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn compare(&mut self, op: BinaryOp, left: Val, right: Val, span: Span) -> Result<Value> {
        let (op, sides) = match op {
            BinaryOp::Ne => {
                let equal = self.compare(BinaryOp::Eq, left, right, span)?;
                return Ok(self.values().unary(Op::Not, equal));
            }
            BinaryOp::Eq => (Op::Eq, [left, right]),
            BinaryOp::Lt => (Op::Lt, [left, right]),
            BinaryOp::Le => (Op::Le, [left, right]),
            BinaryOp::Gt => (Op::Lt, [right, left]),
            _ => (Op::Le, [right, left]),
        };
        let [left, right] = sides.map(|side| self.exact(side, span));
        self.compare_data(&op, [left?, right?], span)
    }

    fn compare_data(&mut self, op: &Op, sides: [Exact; 2], span: Span) -> Result<Value> {
        let lows = sides.map(|side| side.low);
        let ty = self.ty(lows[0]);
        match &ty {
            &Ty::USIZE if sides.iter().any(|side| side.high.is_some()) => {
                let [left, right] = sides.map(|side| Wide {
                    low: side.low,
                    high: self.high(side),
                });
                Ok(self.wide_comparison(op, left, right))
            }
            &Ty::BOOL if *op != Op::Eq => {
                let [left, right] = lows.map(|side| self.values().cast(side, Scalar::U32));
                Ok(self.values().test(op.clone(), left, right))
            }
            Ty::Scalar(_) => Ok(self.values().test(op.clone(), lows[0], lows[1])),
            Ty::Struct(point)
                if point.definition.derives.inlines
                    && point.definition.name == "Point"
                    && *op == Op::Eq =>
            {
                let identities = lows.map(|side| self.identity_of_point(side, point).into());
                self.compare_data(op, identities, span)
            }
            Ty::Struct(own)
                if !own.definition.derives.eq || (*op != Op::Eq && !own.definition.derives.ord) =>
            {
                let needed = match op {
                    Op::Eq => "PartialEq",
                    _ => "PartialEq, PartialOrd",
                };
                let message = format!("a kernel cannot see how `{ty}` is compared");
                let help = format!(
                    "it sees only #[derive({needed})] below #[device]; make an `impl` of your own a method"
                );
                Err(Diagnostic::new(span, message, help))
            }
            _ => self.compare_parts(op, sides, &ty, span),
        }
    }

    /// Parts are compared in order, and the first that differ decide.
    fn compare_parts(&mut self, op: &Op, sides: [Exact; 2], ty: &Ty, span: Span) -> Result<Value> {
        let mut result = self.values().bool(*op != Op::Lt);
        for index in (0..ty.arity()).rev() {
            let by_discriminant = index == 0 && *op != Op::Eq && !ty.variants().is_empty();
            let [left, right] = sides.map(|side| match by_discriminant {
                true => Ok(self.discriminant(side.low, span).into()),
                false => self.part(side, index, span),
            });
            let parts = [left?, right?];
            let equal = self.compare_data(&Op::Eq, parts, span)?;
            let decided = match op {
                Op::Eq => self.values().bool(false),
                _ => self.compare_data(&Op::Lt, parts, span)?,
            };
            result = self.values().select(equal, result, decided);
            result = self.keep_shallow(result, "compared", span);
        }
        Ok(result)
    }
}
