//! The type of each kind of expression.

use super::body::Checker;
use super::infer::Class;
use super::{Named, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Expr, ExprKind, Format, Name, Path, PathRoot, Statement};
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
        }?;
        self.body.exprs.insert(expr.id, ty.clone());
        Ok(ty)
    }

    pub fn expect(&mut self, expr: &Expr, expected: &Ty) -> Result<()> {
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
                return self.expr(expr).and_then(|it| {
                    self.unknowns
                        .unify(&self.unknowns.referent(&it), expected, expr.span)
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
                let (bound, integer) = (
                    self.unknowns.fresh(Class::Any, span),
                    self.unknowns.fresh(Class::Integer, span),
                );
                [start, end]
                    .into_iter()
                    .flatten()
                    .try_for_each(|it| self.expect(it, &bound))?;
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
                        .and_then(|it| self.targets.get(&it))
                        .map_or(&self.result, |(ty, _)| ty)
                        .clone();
                    let some_option = Ty::Option(self.unknowns.fresh(Class::Any, span).into());
                    self.unknowns.unify(&result, &some_option, span)?;
                }
                match self.expr(option).and_then(|ty| self.known(&ty, span))? {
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

    fn message(&mut self, message: &Format) -> Result<()> {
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
                        .and_then(|it| it.constant.as_ref())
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
                    .try_for_each(|it| self.expect(it, &element))?;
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

    fn control(&mut self, expr: &Expr) -> Result<Ty> {
        let ty = self.fresh(expr.span);
        self.control_as(expr, ty)
    }

    fn control_as(&mut self, expr: &Expr, ty: Ty) -> Result<Ty> {
        self.targets.insert(expr.id, (ty.clone(), false));
        let unreachable = std::mem::take(&mut self.diverges);
        let ends_with_unit = match &expr.kind {
            ExprKind::Block {
                statements, tail, ..
            } => {
                statements
                    .iter()
                    .try_for_each(|statement| self.statement(statement))?;
                tail.iter().try_for_each(|tail| self.expect(tail, &ty))?;
                tail.is_none() && !self.diverges
            }
            ExprKind::If(condition, then, otherwise) => {
                self.expect(condition, &Ty::BOOL)?;
                let before = std::mem::take(&mut self.diverges);
                self.expect(then, &ty)?;
                let then_diverges = std::mem::take(&mut self.diverges);
                otherwise
                    .iter()
                    .try_for_each(|otherwise| self.expect(otherwise, &ty))?;
                self.diverges = before || (then_diverges && self.diverges);
                otherwise.is_none()
            }
            ExprKind::Match(subject, arms) => {
                let matched = self.expr(subject)?;
                arms.iter()
                    .try_for_each(|arm| self.pattern_on(subject, &arm.pattern, &matched))?;
                let (before, mut all) = (self.diverges, true);
                for arm in arms {
                    arm.guard
                        .iter()
                        .try_for_each(|guard| self.expect(guard, &Ty::BOOL))?;
                    self.diverges = false;
                    self.expect(&arm.body, &ty)?;
                    all &= self.diverges;
                }
                self.diverges = before || all;
                false
            }
            ExprKind::Loop(condition, body) => {
                condition
                    .iter()
                    .try_for_each(|condition| self.expect(condition, &Ty::BOOL))?;
                self.expect(body, &Ty::unit())?;
                self.diverges = condition.is_none();
                condition.is_some()
            }
            ExprKind::For {
                pattern,
                items,
                body,
                ..
            } => {
                let item = self
                    .expr(items)
                    .and_then(|ty| self.item_of(&ty, items.span))?;
                self.pattern(pattern, &item, false)?;
                self.body.items.insert(expr.id, item);
                self.expect(body, &Ty::unit())?;
                self.diverges = false;
                true
            }
            _ => false,
        };
        let left_early = self.targets.remove(&expr.id).is_some_and(|(_, left)| left);
        self.diverges = unreachable || (self.diverges && !left_early);
        if ends_with_unit {
            self.unknowns.unify(&Ty::unit(), &ty, expr.span)?;
        }
        Ok(ty)
    }

    fn jump(&mut self, expr: &Expr) -> Result<Ty> {
        let carried = match &expr.kind {
            ExprKind::Return(value) => Some((value, self.result.clone())),
            ExprKind::Break(target, value) => self.targets.get_mut(target).map(|(ty, left)| {
                *left = true;
                (value, ty.clone())
            }),
            ExprKind::Panic(message) => self.message(message).map(|()| None)?,
            _ => None,
        };
        match carried {
            Some((Some(value), ty)) => self.expect(value, &ty)?,
            Some((None, ty)) => self.unknowns.unify(&Ty::unit(), &ty, expr.span)?,
            None => {}
        }
        self.diverges = true;
        Ok(self.unknowns.fresh(Class::Any, expr.span))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Expr(expr) => self.expr(expr).map(drop),
            Statement::Let {
                pattern,
                ty,
                value,
                otherwise,
            } => {
                let ty = match ty {
                    Some(ty) => self.written(ty)?,
                    None => self.unknowns.fresh(Class::Any, pattern.span),
                };
                value.iter().try_for_each(|value| self.expect(value, &ty))?;
                let diverges = self.diverges;
                otherwise
                    .iter()
                    .try_for_each(|otherwise| self.expr(otherwise).map(drop))?;
                self.diverges = diverges;
                match value {
                    Some(value) => self.pattern_on(value, pattern, &ty),
                    None => self.pattern(pattern, &ty, false),
                }
            }
        }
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
