//! Checks one body: walks it, settles what had to wait, and gives what is still unknown its default type.

use std::rc::Rc;

use super::claims::Pending;
use super::infer::{Class, Unknowns};
use super::operators::Deferred;
use super::receivers::Borrows;
use super::{Assumption, Body, Callee, Def, Named, Signature, UnitId, World, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{self, ExprId, ItemKind, LocalId, Target};
use crate::frontend::parse;
use crate::hash::HashMap;
use crate::limits;
use crate::types::{Scalar, Ty};

pub(super) struct Checker<'a> {
    pub world: &'a mut World,
    /// The item whose names and generic parameters are in force.
    pub def: Def,
    /// The item that it all started from.
    pub checked: Def,
    /// Whether its arguments are made up: see `samples`.
    pub is_sampling: bool,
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
    /// Generic arguments, each with a trait that it has if that is marked.
    pub bounded: Vec<(Ty, Option<Def>, Span)>,
    /// Those about types that are not fully known yet.
    pub claims: Vec<Pending>,
    /// The id of the call or path whose member is being looked for.
    pub site: u32,
    pub borrowing: HashMap<LocalId, Borrows>,
}

impl World {
    pub fn body(&mut self, def: &Def) -> Result<Rc<Body>> {
        if let Some(body) = self.bodies.get(def) {
            return Ok(body.clone());
        }
        let mut checker = Checker::new(self, def);
        checker.walk_body()?;
        let body = Rc::new(checker.finish()?);
        Ok(self.bodies.entry(def.clone()).or_insert(body).clone())
    }
}

impl<'a> Checker<'a> {
    pub fn new(world: &'a mut World, def: &Def) -> Checker<'a> {
        let (unknowns, body, deferred, targets, plain, aggregates, bounded) = Default::default();
        Checker {
            world,
            def: def.clone(),
            checked: def.clone(),
            is_sampling: false,
            unknowns,
            body,
            deferred,
            result: Ty::unit(),
            targets,
            diverges: false,
            plain,
            aggregates,
            bounded,
            claims: Vec::new(),
            site: 0,
            borrowing: HashMap::default(),
        }
    }

    pub fn walk_body(&mut self) -> Result<()> {
        let def = self.with_parameters()?;
        self.def = def.clone();
        self.checked = def.clone();
        let span = def.item().name.span;
        let value = match &def.item().kind {
            ItemKind::Function(function) => {
                let Signature { params, result } = self.signature(&def, span)?;
                for ((pattern, written), ty) in function.params.iter().zip(&params) {
                    self.pattern(pattern, ty, false)?;
                    self.note_written(pattern, written, ty);
                }
                self.result = result;
                &function.body
            }
            ItemKind::Const { ty, value } => {
                self.result = self.written(ty)?;
                value
            }
            _ => return Err(invalid(span, "a type has no value")),
        };
        self.expect(value, &self.result.clone())
    }

    /// Works with another item's names. It also guards the recursion, which in invalid Rust may be circular.
    pub fn within<T>(
        &mut self,
        def: &Def,
        span: Span,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.def, def.clone());
        self.world.depth += 1;
        let result = if self.world.depth > limits::DEFINITIONS {
            Err(parse::too_deep(span))
        } else {
            work(self)
        };
        self.world.depth -= 1;
        self.def = outer;
        result
    }

    pub fn fresh(&mut self, span: Span) -> Ty {
        self.unknowns.fresh(Class::Any, span)
    }

    /// Tells whether `work` succeeds, and leaves no trace of it.
    pub fn would(&mut self, work: impl FnOnce(&mut Self) -> Result<bool>) -> bool {
        let mark = self.unknowns.mark();
        let deferred = std::mem::take(&mut self.deferred);
        let bounded = self.bounded.len();
        let claims = self.claims.len();
        let is_sampling = std::mem::take(&mut self.is_sampling);
        let succeeds = work(self).unwrap_or(false);
        self.is_sampling = is_sampling;
        self.claims.truncate(claims);
        self.unknowns.undo(mark);
        self.bounded.truncate(bounded);
        self.deferred = deferred;
        succeeds
    }

    pub fn resolved(&self, def: &Def) -> Def {
        def.with(
            def.arguments
                .iter()
                .map(|argument| self.unknowns.deep(argument)),
        )
    }

    /// The type behind any references, where its shape has to be known by now, as rustc demands too.
    pub fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        if matches!(self.unknowns.peeled(ty), Ty::Infer(_)) {
            self.settle()?;
        }
        let ty = self.unknowns.peeled(ty);
        if self.unknowns.class(&ty) == Some(Class::Any) {
            Err(invalid(span, "its type is unknown"))
        } else {
            Ok(ty)
        }
    }

    /// The type of something that is indexed or has a field taken, which an unmarked constant never shows.
    pub fn whole(&mut self, base: &ast::Expr) -> Result<Ty> {
        let ty = self.expr(base).and_then(|ty| self.known(&ty, base.span))?;
        if self.unknowns.class(&ty).is_some() && self.depends_on_plain_constant(&ty) {
            let message = "a kernel can use an unmarked constant only if it is a scalar";
            return Err(Diagnostic::new(
                base.span,
                message,
                "mark the constant #[device]; a `static` has to become a `const` first",
            ));
        } else if let Ty::Iter(_) = ty {
            return Err(Diagnostic::new(
                base.span,
                "a kernel cannot take a range apart",
                "keep its ends in variables",
            ));
        }
        Ok(ty)
    }

    pub fn depends_on_plain_constant(&self, ty: &Ty) -> bool {
        let ty = self.unknowns.shallow(ty);
        self.plain
            .iter()
            .any(|(.., plain)| self.unknowns.shallow(plain) == ty)
    }

    /// Gives the numbers whose types are still unknown their defaults.
    pub fn default_numbers(&mut self) -> Result<()> {
        self.settle()?;
        self.infer_from_bounds()?;
        self.give_defaults(&[Class::Integer, Class::Float, Class::Scalar])
    }

    fn give_defaults(&mut self, classes: &[Class]) -> Result<()> {
        for (ty, span) in self.unknowns.open() {
            let Some(class) = self
                .unknowns
                .class(&ty)
                .filter(|class| classes.contains(class))
            else {
                continue;
            };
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
        self.settle()
    }

    fn finish(mut self) -> Result<Body> {
        self.default_numbers()?;
        self.give_defaults(&[Class::Any])?;
        self.resolve_late_methods()?;
        self.file_claims();
        for ty in self
            .body
            .exprs
            .values_mut()
            .chain(self.body.locals.values_mut())
            .chain(self.body.items.values_mut())
        {
            *ty = without_optional_refs(&self.unknowns.deep(ty));
        }
        let mut callees = std::mem::take(&mut self.body.callees);
        let mut paths = std::mem::take(&mut self.body.paths);
        for callee in callees.values_mut() {
            if let Callee::Def(def) = callee {
                *def = self.resolved(def);
            }
        }
        for named in paths.values_mut() {
            match named {
                Named::Def(def) => *def = self.resolved(def),
                Named::Type(ty) => *ty = self.unknowns.deep(ty),
                _ => {}
            }
        }
        (self.body.callees, self.body.paths) = (callees, paths);
        for (id, span) in self.aggregates {
            super::items::check_size(&self.body.exprs[&id], span)?;
        }
        for (unit, import, ty) in self.plain {
            self.world.assume(
                unit,
                import,
                Assumption::Constant(Some(self.unknowns.deep(&ty))),
            );
        }
        Ok(self.body)
    }
}

/// An `Option` of references, which only methods such as `get` and `max_by` give, holds what they refer to.
fn without_optional_refs(ty: &Ty) -> Ty {
    fn by_value(ty: &Ty) -> Ty {
        match ty {
            Ty::Ref(target) => by_value(target),
            Ty::Tuple(_) | Ty::Option(_) => ty.map_inner(by_value),
            _ => ty.clone(),
        }
    }
    if let Ty::Option(_) = ty {
        by_value(ty)
    } else {
        ty.map_inner(without_optional_refs)
    }
}
