//! The type of each kind of expression.

use super::body::Checker;
use super::infer::Class;
use super::receivers::{Receiver, Taking};
use super::{Named, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Expr, ExprKind, Format, Name, Path, PathRoot};
use crate::types::Ty;

impl Checker<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Result<Ty> {
        let ty = match expr.kind {
            ExprKind::Block { .. } | ExprKind::If(..) | ExprKind::Match(..) => self.control(expr),
            ExprKind::Loop(..) | ExprKind::For { .. } => self.control(expr),
            ExprKind::Break(..)
            | ExprKind::Continue(_)
            | ExprKind::Return(_)
            | ExprKind::Panic(_) => self.jump(expr),
            ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Repeat(..) => self.aggregate(expr),
            ExprKind::Binary(..) => self.chain(expr),
            _ => self.operation(expr),
        };
        if ty.is_err() && self.is_sampling {
            self.try_arguments(expr);
        }
        let ty = self.or_unknown(ty, expr.span)?;
        self.body.exprs.insert(expr.id, ty.clone());
        Ok(ty)
    }

    pub fn expect(&mut self, expr: &Expr, expected: &Ty) -> Result<()> {
        let fits = self.fit_to(expr, expected);
        if self.is_sampling { Ok(()) } else { fits }
    }

    fn fit_to(&mut self, expr: &Expr, expected: &Ty) -> Result<()> {
        match (&expr.kind, self.unknowns.shallow(expected)) {
            (ExprKind::Closure(closure), _) => {
                return self.closure(closure, Some(expected), expr.span).map(drop);
            }
            (ExprKind::Borrow { place, .. }, Ty::Ref(target))
                if matches!(place.kind, ExprKind::Closure(_)) =>
            {
                self.body.exprs.insert(expr.id, expected.clone());
                return self.expect(place, &target);
            }
            (ExprKind::Block { .. }, Ty::Closure(_)) => {
                return self.control_as(expr, expected.clone()).map(drop);
            }
            // A reference to a closure is a closure too.
            (_, Ty::Closure(_)) => {
                return self.expr(expr).and_then(|found| {
                    self.unknowns
                        .unify(&self.unknowns.referent(&found), expected, expr.span)
                });
            }
            _ => {}
        }
        let found = self.expr(expr)?;
        self.unknowns.coerce(&found, expected, expr.span)
    }

    fn operation(&mut self, expr: &Expr) -> Result<Ty> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Bool(_) | ExprKind::DebugAssertions => Ty::BOOL,
            ExprKind::Int(_, Some(suffix)) | ExprKind::Float(_, Some(suffix)) => {
                Ty::Scalar(*suffix)
            }
            ExprKind::Int(_, None) => self.unknowns.fresh(Class::Integer, span),
            ExprKind::Float(_, None) => self.unknowns.fresh(Class::Float, span),
            ExprKind::Local(local) => self
                .body
                .locals
                .get(local)
                .cloned()
                .ok_or_else(|| invalid(span, "no such local"))?,
            ExprKind::Path(path) => self.path(path)?,
            ExprKind::Struct { path, fields, base } => {
                self.structure(path, fields, base.as_deref())?
            }
            ExprKind::Range { start, end, .. } => {
                let bound = self.unknowns.fresh(Class::Any, span);
                let integer = self.unknowns.fresh(Class::Integer, span);
                [start, end]
                    .into_iter()
                    .flatten()
                    .try_for_each(|limit| self.expect(limit, &bound))?;
                if self.unknowns.unify(&bound, &integer, span).is_err() {
                    let help = "compare with its ends, or write `(a..b).contains(&x)` in one piece";
                    return Err(Diagnostic::new(
                        span,
                        "a kernel can only use a range of integers",
                        help,
                    ));
                }
                Ty::Iter(bound.into())
            }
            ExprKind::Field(base, name) => {
                let base = self.whole(base)?;
                field_type(&base, name)?
            }
            ExprKind::Index(base, index) => self.index(expr, base, index)?,
            ExprKind::Borrow { place, mutable } => {
                let target = self.expr(place)?;
                if *mutable {
                    self.changes(place)?;
                }
                Ty::Ref(target.into())
            }
            ExprKind::Deref(reference) => {
                match self.expr(reference).map(|ty| self.unknowns.shallow(&ty))? {
                    Ty::Ref(target) => Ty::clone(&target),
                    _ => return Err(invalid(span, "this is not a reference")),
                }
            }
            ExprKind::Neg(operand) => self.unary(expr, "neg", operand)?,
            ExprKind::Not(operand) => self.unary(expr, "not", operand)?,

            ExprKind::Assign(op, target, value) => {
                match op {
                    None => self.expr(target).and_then(|ty| self.expect(value, &ty))?,
                    Some(op) => {
                        let left = self.expr(target)?;
                        self.binary(expr, *op, left, value)?;
                    }
                }
                self.assigns(target).map(|()| Ty::unit())?
            }
            ExprKind::Cast(value, ty) => self.cast(value, ty)?,
            ExprKind::Call(path, arguments) => self.call(expr.id, path, arguments)?,
            ExprKind::Method {
                name,
                arguments,
                types,
                key,
            } => {
                let ty = self.method(expr.id, name, arguments, types)?;
                key.iter().for_each(|key| self.key(key, &arguments[1]));
                ty
            }
            ExprKind::Vec(element, len) => {
                let element = self.expr(element)?;
                self.expect(len, &Ty::USIZE)
                    .map(|()| Ty::Vec(element.into()))?
            }
            ExprKind::Closure(closure) => self.closure(closure, None, span)?,
            ExprKind::Invoke(closure, arguments) => self.invoke(closure, arguments)?,
            ExprKind::Expect(option, ..) | ExprKind::Try(option, _) => {
                if let ExprKind::Try(_, closure) = &expr.kind {
                    let result = closure
                        .and_then(|target| self.targets.get(&target))
                        .map_or(&self.result, |(ty, _)| ty)
                        .clone();
                    let some_option = Ty::Option(self.unknowns.fresh(Class::Any, span).into());
                    self.unknowns.unify(&result, &some_option, span)?;
                }
                let written = self.expr(option)?;
                if let ExprKind::Expect(_, _, span) = expr.kind {
                    let text = "expect".into();
                    self.site = expr.id.0;
                    self.claim_no_rival(
                        Some(option),
                        &written,
                        &Name { text, span },
                        Taking::Own(Receiver::Value),
                    );
                }
                match self.known(&written, span)? {
                    Ty::Option(payload) => Ty::clone(&payload),
                    other => return Err(invalid(span, format!("`{other}` is not an `Option`"))),
                }
            }
            ExprKind::Let(pattern, value) => self
                .expr(value)
                .and_then(|ty| self.pattern_on(value, pattern, &ty))
                .map(|()| Ty::BOOL)?,
            ExprKind::Print(_, message) => self.message(message).map(|()| Ty::unit())?,
            _ => self.unknowns.fresh(Class::Any, span),
        })
    }

    pub fn message(&mut self, message: &Format) -> Result<()> {
        message
            .arguments
            .iter()
            .chain(&message.compared)
            .try_for_each(|argument| self.expr(argument).map(drop))
    }

    fn path(&mut self, path: &Path) -> Result<Ty> {
        match self.named(path)? {
            Named::Def(def) if def.function().is_none() => self.defined_type(&def),
            Named::Def(def) => {
                let signature = self.signature(&def, path.span)?;
                Ok(Ty::Closure(
                    signature
                        .params
                        .into_iter()
                        .chain([signature.result])
                        .collect(),
                ))
            }
            Named::Type(Ty::Const(_)) => {
                let def = self.def.clone();
                let param = if let PathRoot::Param(index) = path.root {
                    def.params().nth(index)
                } else {
                    None
                };
                self.written(
                    param
                        .and_then(|param| param.constant.as_ref())
                        .ok_or_else(|| as_value(path.span))?,
                )
            }
            Named::Type(ty @ Ty::Struct(_)) if ty.arity() == 0 => Ok(ty),
            Named::Variant(..) => match self.constructor(path)? {
                (ty, variant) if ty.fields_of(variant).is_empty() => Ok(ty),
                _ => Err(as_value(path.span)),
            },
            Named::Plain(unit, import) => {
                let seen = self
                    .plain
                    .iter()
                    .find(|(_, other, _)| *other == import)
                    .map(|(.., ty)| ty.clone());
                Ok(seen.unwrap_or_else(|| {
                    let ty = self.unknowns.fresh(Class::Scalar, path.span);
                    self.plain.push((unit, import, ty.clone()));
                    ty
                }))
            }
            _ => Err(as_value(path.span)),
        }
    }

    fn aggregate(&mut self, expr: &Expr) -> Result<Ty> {
        self.aggregates.push((expr.id, expr.span));
        match &expr.kind {
            ExprKind::Tuple(parts) => Ok(Ty::Tuple(
                parts
                    .iter()
                    .map(|part| self.expr(part))
                    .collect::<Result<_>>()?,
            )),
            ExprKind::Repeat(element, len) => self
                .expr(element)
                .and_then(|element| self.array(element, len)),
            ExprKind::Array(elements) => {
                let element = self.unknowns.fresh(Class::Any, expr.span);
                elements
                    .iter()
                    .try_for_each(|given| self.expect(given, &element))?;
                Ok(Ty::Array(element.into(), elements.len() as u32))
            }
            _ => self.operation(expr),
        }
    }

    fn structure(
        &mut self,
        path: &Path,
        fields: &[(Name, Expr)],
        base: Option<&Expr>,
    ) -> Result<Ty> {
        let (ty, variant) = self.constructor(path)?;
        let known = ty.fields_of(variant);
        for (name, value) in fields {
            let index = known
                .iter()
                .find(|(field, _)| *field == name.text)
                .map(|(_, index)| *index);
            self.expect(
                value,
                &ty.part(index.ok_or_else(|| invalid(name.span, "there is no such field"))?),
            )?;
        }
        let mut given: Vec<_> = fields.iter().map(|(name, _)| &name.text).collect();
        given.sort();
        given.dedup();
        match base {
            Some(base) => self.expect(base, &ty)?,
            None if given.len() != known.len() => {
                return Err(invalid(path.span, "a field is missing"));
            }
            None => {}
        }
        Ok(ty)
    }
}

fn as_value(span: Span) -> Diagnostic {
    Diagnostic::new(
        span,
        "a kernel cannot use this as a value",
        "wrap it in a closure that calls it",
    )
}

fn field_type(base: &Ty, name: &Name) -> Result<Ty> {
    let index = base
        .field(&name.text)
        .ok_or_else(|| invalid(name.span, format!("`{base}` has no such field")))?;
    Ok(base.part(index))
}
