//! Checks one body: walks it, settles what had to wait, and gives what is still unknown its default type.

use std::collections::HashMap;
use std::rc::Rc;

use super::infer::{Class, Unknowns};
use super::operators::Deferred;
use super::{Assumption, Body, Def, UnitId, World, invalid};
use crate::ast::{self, ExprId, ItemKind, Target};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::{Scalar, Ty};

pub(super) struct Checker<'a> {
    pub world: &'a mut World,
    pub def: &'a Def,
    pub unknowns: Unknowns,
    pub body: Body,
    pub deferred: Vec<Deferred>,
    pub result: Ty,
    /// The type of each loop and labelled block, and whether a `break` leaves it.
    pub targets: HashMap<Target, (Ty, bool)>,
    /// Whether control cannot reach the point being checked.
    pub diverges: bool,
    /// The unmarked constants whose types the context has to tell.
    pub plain: Vec<(UnitId, usize, Ty)>,
    /// Expressions that put a type together, whose size is checked once it is known.
    pub aggregates: Vec<(ExprId, Span)>,
}

impl World {
    pub fn body(&mut self, def: &Def) -> Result<Rc<Body>> {
        if let Some(body) = self.bodies.get(def) {
            return Ok(body.clone());
        }
        let (params, value, result) = match &def.item().kind {
            ItemKind::Function(function) => {
                let signature = self.signature(def, def.item().name.span)?;
                let params = function.params.iter().map(|(pattern, _)| pattern).zip(signature.params.clone());
                (params.collect(), &function.body, signature.result.clone())
            }
            ItemKind::Const { value, .. } => (Vec::new(), value, self.defined_type(def)?),
            _ => return Err(invalid(def.item().name.span, "a type has no value")),
        };
        let mut checker = Checker {
            world: self,
            def,
            unknowns: Unknowns::default(),
            body: Body::default(),
            deferred: Vec::new(),
            result: result.clone(),
            targets: HashMap::new(),
            diverges: false,
            plain: Vec::new(),
            aggregates: Vec::new(),
        };
        params.iter().try_for_each(|(pattern, ty)| checker.pattern(pattern, ty, false))?;
        checker.expect(value, &result)?;
        let body = Rc::new(checker.finish()?);
        Ok(self.bodies.entry(def.clone()).or_insert(body).clone())
    }
}

impl Checker<'_> {
    pub fn written(&mut self, ty: &ast::Type) -> Result<Ty> {
        self.world.written_type(self.def, ty, &mut || self.unknowns.fresh(Class::Any, ty.span))
    }

    /// The type behind any references, where its shape has to be known by now, as rustc demands too.
    pub fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        if matches!(self.unknowns.peeled(ty), Ty::Infer(_)) {
            self.settle()?;
        }
        let ty = self.unknowns.peeled(ty);
        if self.unknowns.class(&ty) == Some(Class::Any) { Err(invalid(span, "its type is unknown")) } else { Ok(ty) }
    }

    /// The type of something that is indexed or has a field taken, which an unmarked constant never shows.
    pub fn whole(&mut self, base: &ast::Expr) -> Result<Ty> {
        let ty = self.expr(base).and_then(|ty| self.known(&ty, base.span))?;
        if self.unknowns.class(&ty).is_some() && self.depends_on_plain_constant(&ty) {
            let message = "a kernel can use an unmarked constant only if it is a scalar";
            return Err(Diagnostic::new(base.span, message, "mark the constant #[device]"));
        } else if let Ty::Iter(_) = ty {
            return Err(Diagnostic::new(base.span, "a kernel cannot take a range apart", "keep its ends in variables"));
        }
        Ok(ty)
    }

    pub fn depends_on_plain_constant(&self, ty: &Ty) -> bool {
        let ty = self.unknowns.shallow(ty);
        self.plain.iter().any(|(.., plain)| self.unknowns.shallow(plain) == ty)
    }

    fn finish(mut self) -> Result<Body> {
        self.settle()?;
        for defaults in [&[Class::Integer, Class::Float, Class::Scalar][..], &[Class::Any]] {
            for (ty, span) in self.unknowns.open() {
                let Some(class) = self.unknowns.class(&ty).filter(|class| defaults.contains(class)) else { continue };
                // For an unmarked constant this is a guess, which rustc then confirms or reports.
                let default = match (class, self.depends_on_plain_constant(&ty)) {
                    (Class::Any, _) => Ty::unit(),
                    (Class::Integer, false) => Ty::I32,
                    (Class::Integer, true) => Ty::USIZE,
                    (_, true) => Ty::F32,
                    (_, false) => Ty::Scalar(Scalar::F64),
                };
                self.unknowns.unify(&ty, &default, span)?;
            }
            self.settle()?;
        }
        self.resolve_late_methods()?;
        for ty in self.body.exprs.values_mut().chain(self.body.locals.values_mut()).chain(self.body.items.values_mut())
        {
            *ty = without_optional_refs(&self.unknowns.deep(ty));
        }
        for (id, span) in self.aggregates {
            super::items::check_size(&self.body.exprs[&id], span)?;
        }
        for (unit, import, ty) in self.plain {
            self.world.assume(unit, import, Assumption::Constant(Some(self.unknowns.deep(&ty))));
        }
        Ok(self.body)
    }
}

/// An `Option<&T>`, which only methods such as `get` and `max` give, holds its `T` by value.
fn without_optional_refs(ty: &Ty) -> Ty {
    match ty {
        Ty::Option(payload) => Ty::Option(without_optional_refs(payload.without_refs()).into()),
        _ => ty.map_inner(without_optional_refs),
    }
}
