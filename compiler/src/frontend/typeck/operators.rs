//! Operators, casts and conversions. What depends on a type that is not known yet waits until it is.

use super::body::Checker;
use super::infer::Class;
use super::{Assumption, Named, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{self, BinaryOp, Expr, ExprId, ExprKind, Name};
use crate::types::{Scalar, Ty};

pub(super) enum Deferred {
    Arithmetic {
        expr: ExprId,
        op: BinaryOp,
        assigns: bool,
        operands: [Ty; 2],
        result: Ty,
        span: Span,
    },
    Associated {
        owner: Ty,
        name: Name,
        result: Ty,
    },
    /// What a `for` over a generic argument gives.
    Items {
        of: Ty,
        item: Ty,
        span: Span,
    },
    Conversion {
        call: ExprId,
        from: Ty,
        to: Ty,
        span: Span,
    },
    /// A method of `Ord` on a number whose type a later use decides.
    Method {
        call: ExprId,
        name: Name,
        receiver: Ty,
    },
}

impl Checker<'_> {
    pub fn defer(&mut self, deferred: Deferred) -> Result<()> {
        match self.try_to_settle(&deferred) {
            Ok(false) => self.deferred.push(deferred),
            Err(error) if !self.is_sampling => return Err(error),
            _ => {}
        }
        Ok(())
    }

    pub fn settle(&mut self) -> Result<()> {
        loop {
            let waiting = std::mem::take(&mut self.deferred);
            let before = waiting.len();
            waiting
                .into_iter()
                .try_for_each(|deferred| self.defer(deferred))?;
            if self.deferred.len() == before {
                return Ok(());
            }
        }
    }

    fn try_to_settle(&mut self, deferred: &Deferred) -> Result<bool> {
        let open = |checker: &Self, ty| {
            checker.unknowns.class(&checker.unknowns.peeled(ty)) == Some(Class::Any)
        };
        match deferred {
            Deferred::Arithmetic {
                expr,
                op,
                assigns,
                operands,
                result,
                span,
            } if !open(self, &operands[0]) => {
                let method = op.method() + if *assigns { "_assign" } else { "" };
                let sides = operands
                    .each_ref()
                    .map(|operand| self.unknowns.peeled(operand));
                // A type with one `impl` of the operator tells the right side's, as in `a * b.into()`.
                let is_told = |checker: &mut Self| {
                    checker.overloads(&method, operands, result, *span).len() == 1
                };
                if open(self, &operands[1]) && !(matches!(sides[0], Ty::Struct(_)) && is_told(self))
                {
                    return Ok(false);
                }
                let found = match sides {
                    [Ty::Struct(_), _] | [_, Ty::Struct(_)] => {
                        self.overloaded_result(*expr, &method, operands, result, *span)
                    }
                    [left, right] => self.arithmetic(*op, left, right, *span),
                };
                let found = self.output(&method, operands, found)?;
                self.unknowns.unify(&found, result, *span)?;
                Ok(true)
            }
            Deferred::Conversion {
                call,
                from,
                to,
                span,
            } if !open(self, from) && !open(self, to) => {
                let sides = [from, to].map(|side| self.unknowns.deep(side));
                match sides {
                    [Ty::Struct(_), _] | [_, Ty::Struct(_)] if sides[0] != sides[1] => {
                        self.overloaded(*call, "from", std::slice::from_ref(from), to, *span)
                    }
                    _ => self.conversion(from, to, *span),
                }?;
                Ok(true)
            }
            Deferred::Associated {
                owner,
                name,
                result,
            } if self.unknowns.class(owner).is_none() => self
                .associated(owner, name)
                .and_then(|ty| self.unknowns.unify(&ty, result, name.span))
                .map(|()| true),
            Deferred::Items { of, item, span } if !open(self, of) => self
                .item_of(of, *span)
                .and_then(|found| self.unknowns.unify(&found, item, *span))
                .map(|()| true),
            _ => Ok(false),
        }
    }

    /// Calls an operator's `impl`. `expected` may choose among several, but is left to take a parameter's place.
    fn overloaded_result(
        &mut self,
        expr: ExprId,
        method: &str,
        operands: &[Ty],
        expected: &Ty,
        span: Span,
    ) -> Result<Ty> {
        let is_generic = operands
            .iter()
            .any(|operand| self.unknowns.traits(operand).is_some());
        let result = match self.unknowns.class(expected) {
            Some(Class::Any) if is_generic => self.fresh(span),
            _ => expected.clone(),
        };
        self.overloaded(expr, method, operands, &result, span)
            .map(|()| result)
    }

    pub fn unary(&mut self, whole: &Expr, method: &str, operand: &Expr) -> Result<Ty> {
        let ty = self.expr(operand)?;
        if self.unknowns.class(&ty) == Some(Class::Any) {
            self.settle()?;
        }
        match self.unknowns.peeled(&ty) {
            Ty::Struct(_) => {
                let result = self.fresh(whole.span);
                let operands = [ty];
                let found = self.overloaded(whole.id, method, &operands, &result, whole.span);
                self.output(method, &operands, found.map(|()| result))
            }
            Ty::Option(_) | Ty::Tuple(_) | Ty::Array(..) => {
                Err(invalid(whole.span, "this type has no such operator"))
            }
            float
                if method == "not"
                    && self.is_float(&float)
                    && self.unknowns.traits(&ty).is_none() =>
            {
                Err(invalid(whole.span, "a float has no `!`"))
            }
            _ => Ok(self.unknowns.referent(&ty)),
        }
    }

    fn is_float(&self, ty: &Ty) -> bool {
        self.unknowns.class(ty) == Some(Class::Float) || ty.lane().is_some_and(Scalar::is_float)
    }

    pub fn chain(&mut self, last: &Expr) -> Result<Ty> {
        let links = last.chain();
        let (_, _, [first, _]) = links[0];
        let mut ty = self.expr(first)?;
        for (link, op, [_, right]) in links {
            ty = self.binary(link, op, ty, right)?;
            self.body.exprs.insert(link.id, ty.clone());
        }
        Ok(ty)
    }

    pub fn binary(&mut self, whole: &Expr, op: BinaryOp, left: Ty, right: &Expr) -> Result<Ty> {
        let span = whole.span;
        let diverges = self.diverges;
        let right = self.expr(right)?;
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            self.diverges = diverges;
            self.unknowns.unify(&left, &Ty::BOOL, span)?;
            return self
                .unknowns
                .unify(&right, &Ty::BOOL, span)
                .map(|()| Ty::BOOL);
        }
        if op.is_comparison() {
            let (left, right) = (self.unknowns.peeled(&left), self.unknowns.peeled(&right));
            if matches!((&left, &right), (Ty::Slice(_), _) | (_, Ty::Slice(_))) {
                let Some((callee, params, _)) = self.container_method(
                    &left,
                    &Name {
                        text: op.method(),
                        span,
                    },
                )?
                else {
                    return Err(Diagnostic::new(
                        span,
                        "a kernel cannot order slices",
                        "compare their elements in a loop",
                    ));
                };
                self.body.callees.insert(whole.id, callee);
                return self
                    .unknowns
                    .coerce(&Ty::Ref(right.into()), &params[0], span)
                    .map(|()| Ty::BOOL);
            }
            return self.unknowns.unify(&right, &left, span).map(|()| Ty::BOOL);
        }
        let result = self.unknowns.fresh(Class::Any, span);
        let expr = whole.id;
        let assigns = matches!(whole.kind, ExprKind::Assign(..));
        self.defer(Deferred::Arithmetic {
            expr,
            op,
            assigns,
            operands: [left, right],
            result: result.clone(),
            span,
        })?;
        Ok(result)
    }

    fn arithmetic(&mut self, op: BinaryOp, left: Ty, right: Ty, span: Span) -> Result<Ty> {
        let lane = |ty: &Ty| match ty {
            Ty::Infer(_) => Ok(ty.clone()),
            _ => ty
                .lane()
                .map(Ty::Scalar)
                .ok_or_else(|| invalid(span, format!("`{ty}` has no such operator"))),
        };
        let (left_lane, right_lane) = (lane(&left)?, lane(&right)?);
        if op.is_shift() {
            let integer = self.unknowns.fresh(Class::Integer, span);
            self.unknowns.unify(&right_lane, &integer, span)?;
            let integer = self.unknowns.fresh(Class::Integer, span);
            self.unknowns.unify(&left_lane, &integer, span)?;
        } else {
            self.unknowns.unify(&right_lane, &left_lane, span)?;
        }
        match (left.arity(), right.arity()) {
            (_, 0) => Ok(left),
            (0, _) if op == BinaryOp::Div && matches!(right, Ty::Matrix(_)) => {
                Err(Diagnostic::new(
                    span,
                    "a kernel cannot divide a number by a matrix",
                    "use `inverse`, or `matrix / number`",
                ))
            }
            (0, _) if !op.is_shift() => Ok(right),
            (n, m) if n != m => Err(invalid(
                span,
                format!("`{left}` and `{right}` differ in size"),
            )),
            _ if matches!((&left, &right), (Ty::Vector(..), Ty::Matrix(_)))
                || (op != BinaryOp::Mul
                    && matches!((&left, &right), (Ty::Matrix(_), Ty::Vector(..)))) =>
            {
                Err(invalid(
                    span,
                    format!("`{left}` and `{right}` have no such operator"),
                ))
            }
            _ => Ok(if matches!(left, Ty::Matrix(_)) {
                right
            } else {
                left
            }),
        }
    }

    pub fn cast(&mut self, value: &Expr, ty: &ast::Type) -> Result<Ty> {
        let target = self.written(ty)?;
        if let ExprKind::Path(path) = &value.kind
            && let Named::Plain(unit, import) = self.named(path)?
        {
            // The host casts it, whatever its type.
            self.world.assume(unit, import, Assumption::Constant(None));
            self.body.exprs.insert(value.id, target.clone());
            return Ok(target);
        }
        let source = self.expr(value)?;
        match (literal_under(value), &self.unknowns.shallow(&target)) {
            (_, Ty::Ref(_)) => self.unknowns.coerce(&source, &target, value.span)?,
            (Some(ExprKind::Float(_, None)), Ty::Scalar(scalar)) if scalar.is_float() => {
                self.unknowns.unify(&source, &target, value.span)?
            }
            (Some(ExprKind::Int(_, None)), Ty::Scalar(scalar)) if scalar.is_integer() => {
                self.unknowns.unify(&source, &target, value.span)?;
            }
            _ => {}
        }
        Ok(target)
    }

    /// std's and glam's conversions all keep the scalars in order, and their values.
    fn conversion(&mut self, from: &Ty, to: &Ty, span: Span) -> Result<()> {
        let (from, to) = (self.unknowns.deep(from), self.unknowns.deep(to));
        let (sources, targets) = (leaves(&from), leaves(&to));
        let foreign = |leaf: &Ty| !matches!(leaf, Ty::Scalar(_) | Ty::Infer(_));
        if from != to
            && (sources.len() != targets.len() || sources.iter().chain(&targets).any(foreign))
        {
            let message = format!("a kernel cannot convert `{from}` into `{to}`");
            return Err(Diagnostic::new(
                span,
                message,
                "write the conversion as a #[device] function",
            ));
        }
        for (source, target) in sources.iter().zip(&targets) {
            // A lone number may be widened, so the target tells its type only if no narrower one exists.
            let is_widened = match (
                self.unknowns.class(source),
                from.arity(),
                target.as_scalar(),
            ) {
                (None, ..) => target.as_scalar().is_some() || *source == Ty::BOOL,
                (Some(Class::Float), 0, Some(to)) => to == Scalar::F64,
                (_, 0, Some(to)) => to.width() > 8,
                _ => false,
            };
            if !is_widened {
                self.unknowns.unify(source, target, span)?;
            }
        }
        Ok(())
    }
}

fn leaves(ty: &Ty) -> Vec<Ty> {
    match ty {
        Ty::Vector(..) | Ty::Array(..) | Ty::Tuple(_) => {
            ty.parts().flat_map(|part| leaves(&part)).collect()
        }
        _ => vec![ty.clone()],
    }
}

/// The literal that takes its type from a cast around the expression, as in `-1 as i32`.
fn literal_under(expr: &Expr) -> Option<&ExprKind> {
    match &expr.kind {
        ExprKind::Neg(inner)
        | ExprKind::Not(inner)
        | ExprKind::Block {
            tail: Some(inner), ..
        } => literal_under(inner),
        kind @ (ExprKind::Int(..) | ExprKind::Float(..)) => Some(kind),
        _ => None,
    }
}
