//! Expressions. Spans are put together from the parts, which keeps the work linear.

use std::iter::successors;

use syn::punctuated::Punctuated;

use super::depth::{link, too_deep, too_long};
use super::names::Role;
use super::refusals::{self, refuse};
use super::{Parser, member_name, span_of};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{BinaryOp, Expr, ExprId, ExprKind, Name};
use crate::limits;
use crate::types::Scalar;

impl Parser {
    pub(super) fn expr(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let id = ExprId(self.next_id());
        self.depth += 1;
        let parsed = if self.depth > limits::NESTING {
            Err(too_deep(
                link(expr).map_or_else(|| span_of(expr), Span::from),
            ))
        } else {
            self.node(expr, id)
        };
        self.depth -= 1;
        parsed
    }

    pub(super) fn boxed(&mut self, expr: &syn::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    pub(super) fn optional(&mut self, expr: &Option<Box<syn::Expr>>) -> Result<Option<Box<Expr>>> {
        expr.as_deref().map(|expr| self.boxed(expr)).transpose()
    }

    pub(super) fn list(
        &mut self,
        exprs: &Punctuated<syn::Expr, syn::Token![,]>,
    ) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn node(&mut self, expr: &syn::Expr, id: ExprId) -> Result<Expr> {
        use syn::Expr as E;
        let (kind, span) = match expr {
            E::Group(group) => return self.expr(&group.expr),
            E::Paren(paren) => {
                return Ok(Expr {
                    span: paren.paren_token.span.join().into(),
                    ..self.expr(&paren.expr)?
                });
            }
            E::Lit(syn::ExprLit {
                lit: syn::Lit::ByteStr(text),
                ..
            }) => {
                let bytes = text
                    .value()
                    .into_iter()
                    .map(|byte| syn::LitByte::new(byte, text.span()));
                return self.expr(&syn::parse_quote_spanned!(text.span()=> &[#(#bytes),*]));
            }
            E::Lit(written) => (
                literal(&written.lit).ok_or_else(|| refusals::expr(expr))??,
                written.lit.span().into(),
            ),
            E::Infer(infer) => (ExprKind::Discard, infer.underscore_token.span.into()),
            E::Macro(call) => return self.macro_call(&call.mac),
            E::Closure(closure) => self.closure(closure, id)?,
            E::Path(_) | E::Tuple(_) | E::Array(_) | E::Repeat(_) | E::Struct(_) | E::Range(_) => {
                self.value(expr)?
            }
            E::Field(_) | E::Index(_) | E::Call(_) | E::MethodCall(_) | E::Cast(_) | E::Try(_) => {
                self.postfix(expr)?
            }
            E::Reference(_) | E::Unary(_) | E::Binary(_) | E::Assign(_) => self.operator(expr)?,
            _ => self.control(expr, id)?,
        };
        Ok(Expr { id, kind, span })
    }

    fn value(&mut self, expr: &syn::Expr) -> Result<(ExprKind, Span)> {
        Ok(match expr {
            syn::Expr::Path(named) => match named
                .path
                .get_ident()
                .and_then(|ident| self.scopes.local(ident))
            {
                Some(local) => {
                    self.locals_used.push(local);
                    (
                        ExprKind::Local(local),
                        named.path.segments[0].ident.span().into(),
                    )
                }
                None => {
                    let path = self.path(&named.qself, &named.path, Role::Value)?;
                    let span = path.span;
                    (ExprKind::Path(path), span)
                }
            },
            syn::Expr::Tuple(tuple) => (
                ExprKind::Tuple(self.list(&tuple.elems)?),
                tuple.paren_token.span.join().into(),
            ),
            syn::Expr::Array(array) => (
                ExprKind::Array(self.list(&array.elems)?),
                array.bracket_token.span.join().into(),
            ),
            syn::Expr::Repeat(repeat) => (
                ExprKind::Repeat(self.boxed(&repeat.expr)?, self.boxed(&repeat.len)?),
                repeat.bracket_token.span.join().into(),
            ),
            syn::Expr::Struct(record) => {
                let path = self.path(&record.qself, &record.path, Role::Type)?;
                let span = path.span.to(record.brace_token.span.join());
                let mut fields = Vec::new();
                for field in &record.fields {
                    fields.push((member_name(&field.member), self.expr(&field.expr)?));
                }
                (
                    ExprKind::Struct {
                        path,
                        fields,
                        base: self.optional(&record.rest)?,
                    },
                    span,
                )
            }
            syn::Expr::Range(range) => {
                let start = self.optional(&range.start)?;
                let end = self.optional(&range.end)?;
                let dots = span_of(&range.limits);
                let span = start
                    .as_ref()
                    .map_or(dots, |start| start.span)
                    .to(end.as_ref().map_or(dots, |end| end.span));
                (
                    ExprKind::Range {
                        start,
                        end,
                        inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
                    },
                    span,
                )
            }
            _ => return Err(refusals::expr(expr)),
        })
    }

    fn postfix(&mut self, expr: &syn::Expr) -> Result<(ExprKind, Span)> {
        Ok(match expr {
            syn::Expr::Field(access) => {
                let base = self.boxed(&access.base)?;
                let field = member_name(&access.member);
                let span = base.span.to(field.span);
                (ExprKind::Field(base, field), span)
            }
            syn::Expr::Index(index) => {
                let base = self.boxed(&index.expr)?;
                let span = base.span.to(index.bracket_token.span.join());
                (ExprKind::Index(base, self.boxed(&index.index)?), span)
            }
            syn::Expr::Cast(cast) => {
                let value = self.boxed(&cast.expr)?;
                let ty = self.ty(&cast.ty)?;
                let span = value.span.to(ty.span);
                (ExprKind::Cast(value, ty), span)
            }
            syn::Expr::Call(call) => self.call(call)?,
            syn::Expr::MethodCall(call) => self.method_call(call)?,
            syn::Expr::Try(attempt) => {
                let option = self.boxed(&attempt.expr)?;
                let span = option.span.to(attempt.question_token.span);
                (ExprKind::Try(option, self.closure), span)
            }
            _ => return Err(refusals::expr(expr)),
        })
    }

    fn operator(&mut self, expr: &syn::Expr) -> Result<(ExprKind, Span)> {
        Ok(match expr {
            syn::Expr::Reference(reference) => {
                let place = self.boxed(&reference.expr)?;
                let span = Span::from(reference.and_token.span).to(place.span);
                let mutable = reference.mutability.is_some();
                (ExprKind::Borrow { mutable, place }, span)
            }
            syn::Expr::Unary(unary) => {
                let operand = self.boxed(&unary.expr)?;
                let span = span_of(&unary.op).to(operand.span);
                match unary.op {
                    syn::UnOp::Deref(_) => (ExprKind::Deref(operand), span),
                    syn::UnOp::Not(_) => (ExprKind::Not(operand), span),
                    _ => (ExprKind::Neg(operand), span),
                }
            }
            syn::Expr::Assign(assign) => {
                let (target, value) = (self.boxed(&assign.left)?, self.boxed(&assign.right)?);
                let span = target.span.to(value.span);
                (ExprKind::Assign(None, target, value), span)
            }
            syn::Expr::Binary(last) => {
                let outer = self.operators;
                let chain = self.chain(last);
                self.operators = outer;
                chain?
            }
            _ => return Err(refusals::expr(expr)),
        })
    }

    /// `a + b - c` is as deep as it is long, so it is read in a loop, here and in the later stages.
    fn chain(&mut self, last: &syn::ExprBinary) -> Result<(ExprKind, Span)> {
        let links = Vec::from_iter(successors(Some(last), |link| match &*link.left {
            syn::Expr::Binary(earlier) => Some(earlier),
            _ => None,
        }));
        if let Some(excess) = links
            .iter()
            .rev()
            .nth(limits::OPERATORS_IN_A_ROW - self.operators)
        {
            return Err(too_long(span_of(&excess.op)));
        }
        if let Some(chained) = links
            .iter()
            .find(|link| matches!(*link.right, syn::Expr::Let(_)))
        {
            let help = "put it first, or nest the `if`s";
            return Err(refuse(
                span_of(&chained.right).first,
                "`let` after `&&`",
                help,
            ));
        }
        self.operators += links.len();
        let mut so_far = self.expr(&links[links.len() - 1].left)?;
        for link in links.into_iter().rev() {
            self.operators -= 1;
            let unknown = || refusals::expr(&syn::Expr::Binary(link.clone()));
            let (op, assigns) = binary_op(&link.op).ok_or_else(unknown)?;
            let right = self.boxed(&link.right)?;
            let span = so_far.span.to(right.span);
            let kind = match assigns {
                true => ExprKind::Assign(Some(op), so_far.into(), right),
                false => ExprKind::Binary(op, so_far.into(), right),
            };
            let id = ExprId(self.next_id());
            so_far = Expr { id, kind, span };
        }
        Ok((so_far.kind, so_far.span))
    }
}

fn literal(literal: &syn::Lit) -> Option<Result<ExprKind>> {
    let suffix = Name {
        text: literal.suffix().into(),
        span: literal.span().into(),
    };
    if let Some(error) = refusals::unsupported_type(&suffix) {
        return Some(Err(error));
    }
    let scalar = Scalar::named(&suffix.text);
    let float = |digits: &str| {
        Some(ExprKind::Float(
            (digits.parse().ok()?, digits.parse().ok()?),
            scalar,
        ))
    };
    let kind = match literal {
        syn::Lit::Bool(truth) => Some(ExprKind::Bool(truth.value)),
        // In a pattern, the sign is part of the literal.
        syn::Lit::Int(integer) if integer.base10_digits().starts_with('-') => integer
            .base10_parse()
            .ok()
            .map(|value: i64| ExprKind::Int(value as u64, scalar)),
        syn::Lit::Byte(byte) => Some(ExprKind::Int(byte.value().into(), Some(Scalar::U8))),
        syn::Lit::Float(number) => float(number.base10_digits()),
        syn::Lit::Int(number) if scalar.is_some_and(Scalar::is_float) => {
            float(number.base10_digits())
        }
        syn::Lit::Int(integer) => integer
            .base10_parse()
            .ok()
            .map(|value| ExprKind::Int(value, scalar)),
        _ => return None,
    };
    Some(kind.ok_or_else(|| {
        refuse(
            suffix.span,
            "a number this large",
            "integers have at most 64 bits here",
        )
    }))
}

/// The operator, and whether it assigns.
fn binary_op(op: &syn::BinOp) -> Option<(BinaryOp, bool)> {
    macro_rules! operators {
        ($($plain:ident $(/ $assigning:ident)?),*) => {
            match op {
                $(syn::BinOp::$plain(_) => Some((BinaryOp::$plain, false)),
                $(syn::BinOp::$assigning(_) => Some((BinaryOp::$plain, true)),)?)*
                _ => None,
            }
        };
    }
    operators! {
        Add / AddAssign, Sub / SubAssign, Mul / MulAssign, Div / DivAssign, Rem / RemAssign, Shl / ShlAssign,
        Shr / ShrAssign, BitAnd / BitAndAssign, BitOr / BitOrAssign, BitXor / BitXorAssign,
        And, Or, Eq, Ne, Lt, Le, Gt, Ge
    }
}
