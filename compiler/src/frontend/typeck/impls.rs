//! The `impl`s of traits. A call names the trait's member, and [`World::select`] finds the `impl` once types are known.
//!
//! rustc allows one `impl` of a trait for a type, so any that fits is the right one, wherever it was gathered from.

use super::body::Checker;
use super::infer::Class;
use super::members::IMPL_HELP;
use super::operators::Deferred;
use super::{Callee, Def, World, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{
    Bound, ExprId, Impl, ImplRole, ItemKind, Name, Path, PathRoot, Type, TypeKind,
};
use crate::types::Ty;

const MACRO_NOTE: &str = "an `impl` that a macro makes inside the module is not seen; let the macro make the whole module";

/// An `impl`: any item of its unit, and its index there.
type Block = (Def, usize);

impl World {
    /// What a member of a trait comes to for its arguments. Anything else stays as it is.
    pub fn select(&mut self, def: &Def, span: Span) -> Result<Def> {
        let Some(of) = def.declaring_trait() else {
            return Ok(def.clone());
        };
        let mut checker = Checker::new(self, def);
        let (subjects, own) = def.arguments.split_at(def.inherited());
        let Some(block @ (unit, index)) = &checker.impls_for(&of, subjects, span).pop() else {
            let message = format!(
                "a kernel cannot see the `impl` of `{}` for `{}`",
                of.item().name.text,
                subjects[0]
            );
            return Err(Diagnostic::new(span, message, IMPL_HELP).note(MACRO_NOTE));
        };
        unit.unit.ast.impls[*index]
            .error
            .clone()
            .map_or(Ok(()), Err)?;
        let arguments = checker.fit(block, subjects, span)?;
        match unit.member_of(*index, &def.item().name.text) {
            Some(member) => Ok(checker.resolved(&member.with([&arguments[..], own].concat()))),
            None if def.item().is_required => Err(invalid(span, "the `impl` lacks this member")),
            None => Ok(def.clone()),
        }
    }

    /// The `default` of a type's own `impl Default`.
    pub fn own_default(&mut self, within: &Def, ty: &Ty, span: Span) -> Result<Option<Def>> {
        let mut checker = Checker::new(self, within);
        let name = Name {
            text: "default".into(),
            span,
        };
        let found = checker
            .fitting(ty, &name, |role| matches!(role, ImplRole::Std))
            .pop();
        found
            .map(|member| {
                checker
                    .for_owner(&member, ty, &[], span)
                    .map(|def| checker.resolved(&def))
            })
            .transpose()
    }

    pub(super) fn supertraits(&mut self, of: &Def, block: usize) -> Vec<Def> {
        let of_self = |(subject, bound): &(Type, Bound)| match (&subject.kind, bound) {
            (
                TypeKind::Path(Path {
                    root: PathRoot::Param(0) | PathRoot::SelfType,
                    ..
                }),
                Bound::Trait(path),
            ) => self.marked_at(of, path).ok().flatten(),
            _ => None,
        };
        of.unit.ast.impls[block]
            .generics
            .bounds
            .iter()
            .filter_map(of_self)
            .collect()
    }

    /// Whether it is the `impl` of a trait that is not marked.
    pub(super) fn is_foreign(&mut self, within: &Def, block: &Impl) -> bool {
        matches!(&block.role, ImplRole::Implements(path) if !matches!(self.marked_at(within, path), Ok(Some(_))))
    }

    pub(super) fn check_impls(&mut self, def: &Def) -> Result<()> {
        for block in &def.unit.ast.impls {
            if matches!(block.role, ImplRole::Implements(_)) && !self.is_foreign(def, block) {
                block.error.clone().map_or(Ok(()), Err)?;
                if let TypeKind::Ref { .. } = block.owner.kind {
                    let message = "a kernel cannot use a trait's `impl` for a reference";
                    return Err(Diagnostic::new(
                        block.owner.span,
                        message,
                        "implement it for the type itself",
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Checker<'_> {
    /// The `impl`s of a trait that could be for these types: `Self`, and any of the trait's own arguments. One for
    /// every type comes first, as its bounds cannot hold where there is another.
    pub fn impls_for(&mut self, of: &Def, subjects: &[Ty], span: Span) -> Vec<Block> {
        let _ = self.world.load_all(span);
        let mut found = Vec::new();
        for unit in self.world.with_impls.clone() {
            for (index, block) in unit.unit.ast.impls.iter().enumerate() {
                if let ImplRole::Implements(path) = &block.role
                    && self
                        .world
                        .marked_at(&unit, path)
                        .is_ok_and(|found| found.as_ref() == Some(of))
                    && self.would(|checker| {
                        checker
                            .fit(&(unit.clone(), index), subjects, span)
                            .map(|_| true)
                    })
                {
                    let is_blanket = matches!(
                        block.owner.kind,
                        TypeKind::Path(Path {
                            root: PathRoot::Param(_),
                            ..
                        })
                    );
                    found.insert(
                        if is_blanket { 0 } else { found.len() },
                        (unit.clone(), index),
                    );
                }
            }
        }
        found
    }

    /// Makes an `impl` one for these types, and returns its arguments.
    fn fit(&mut self, (unit, index): &Block, subjects: &[Ty], span: Span) -> Result<Vec<Ty>> {
        let block = &unit.unit.ast.impls[*index];
        let arguments = Vec::from_iter(block.generics.params.iter().map(|_| self.fresh(span)));
        let of_trait = if let ImplRole::Implements(path) = &block.role {
            &path.arguments[..]
        } else {
            &[]
        };
        for (written, subject) in [&block.owner].into_iter().chain(of_trait).zip(subjects) {
            let found = self.within(&unit.with(arguments.clone()), span, |checker| {
                checker.written(written)
            })?;
            self.unknowns.unify(&found, subject, span)?;
        }
        Ok(arguments)
    }

    /// A member of a trait, for this `Self`. `of_trait` and `own` are the generic arguments that are written.
    pub fn of_trait(
        &mut self,
        member: &Def,
        owner: &Ty,
        of_trait: &[Type],
        own: &[Type],
        span: Span,
    ) -> Result<Def> {
        let mut subjects = [vec![owner.clone()], self.all_written(of_trait)?].concat();
        subjects.resize_with(member.inherited(), || self.unknowns.fresh(Class::Any, span));
        let impls = member
            .declaring_trait()
            .filter(|_| subjects.len() > 1)
            .map(|of| self.impls_for(&of, &subjects, span));
        if let (Some([only]), None) = (impls.as_deref(), self.unknowns.class(owner)) {
            self.fit(only, &subjects, span)?;
        }
        self.instantiate(member, subjects, own, false, span)
    }

    /// rustc takes a number for the one type of its kind that has the trait asked of it.
    pub fn infer_from_bounds(&mut self) -> Result<()> {
        for (ty, of, span) in std::mem::take(&mut self.bounded) {
            if !matches!(
                self.unknowns.class(&ty),
                Some(Class::Integer | Class::Float)
            ) {
                continue;
            }
            let Some(of) = of else {
                let message = "a kernel cannot tell which type of number this call is for";
                return Err(Diagnostic::new(span, message, "give the literal a suffix"));
            };
            if let [only] = &self.impls_for(&of, std::slice::from_ref(&ty), span)[..] {
                self.fit(only, &[ty], span)?;
            }
        }
        self.settle()
    }

    /// `T::Item` or `Self::Output`.
    pub fn associated_type(&mut self, path: &Path, owner: &Ty, name: &Name) -> Result<Ty> {
        let beside = self
            .def
            .item()
            .within
            .and_then(|block| self.def.member_of(block, &name.text));
        if let (PathRoot::SelfType, Some(alias)) =
            (path.root, beside.filter(|def| !def.item().is_required))
        {
            return self.defined_type(
                &alias.with(self.def.arguments.iter().take(alias.inherited()).cloned()),
            );
        }
        let result = self.fresh(name.span);
        self.defer(Deferred::Associated {
            owner: owner.clone(),
            name: name.clone(),
            result: result.clone(),
        })?;
        Ok(result)
    }

    /// The same, once the owner is known.
    pub fn look_up_type(&mut self, owner: &Ty, name: &Name) -> Result<Ty> {
        let mut aliases = self.fitting(owner, name, |role| !matches!(role, ImplRole::Declares(_)));
        aliases.retain(|alias| matches!(alias.item().kind, ItemKind::Alias(_)));
        match &aliases[..] {
            [alias] => self
                .for_owner(alias, owner, &[], name.span)
                .and_then(|alias| self.defined_type(&alias)),
            [] if name.text == "Item" => self.item_of(owner, name.span),
            _ => Err(Diagnostic::new(
                name.span,
                "a kernel cannot tell which type this is",
                "name it, or bind it in a bound, as in `Add<Output = T>`",
            )),
        }
    }

    /// The members of operators' `impl`s, or of `From`'s, that fit these operands.
    pub fn overloads(
        &mut self,
        method: &str,
        operands: &[Ty],
        result: &Ty,
        span: Span,
    ) -> Vec<Def> {
        let name = Name {
            text: method.into(),
            span,
        };
        let any = self.fresh(span);
        let mut members = self.fitting(&any, &name, |role| {
            matches!(role, ImplRole::Operator | ImplRole::Std)
        });
        members.retain(|member| {
            self.would(|checker| checker.apply(member, operands, result, span).map(|_| true))
        });
        members
    }

    fn apply(&mut self, member: &Def, operands: &[Ty], result: &Ty, span: Span) -> Result<Def> {
        let def = self.instantiate(member, Vec::new(), &[], false, span)?;
        let mut signature = self.signature(&def, span)?;
        let assigns = def.item().name.text.ends_with("_assign");
        // The target of an assignment is borrowed without a `&`.
        if let (Some(Ty::Ref(target)), true) = (signature.params.first().cloned(), assigns) {
            signature.params[0] = Ty::clone(&target);
        }
        let found = Ty::Closure(operands.iter().chain([result]).cloned().collect());
        let expected = Ty::Closure(
            signature
                .params
                .into_iter()
                .chain([signature.result])
                .collect(),
        );
        self.unknowns.unify(&found, &expected, span).map(|()| def)
    }

    /// Calls the one that fits.
    pub fn overloaded(
        &mut self,
        expr: ExprId,
        method: &str,
        operands: &[Ty],
        result: &Ty,
        span: Span,
    ) -> Result<()> {
        match &self.overloads(method, operands, result, span)[..] {
            [only] => self
                .apply(only, operands, result, span)
                .map(|def| _ = self.body.callees.insert(expr, Callee::Def(def))),
            [] => Err(Diagnostic::new(
                span,
                format!("a kernel cannot see the `impl` that gives this `{method}`"),
                IMPL_HELP,
            )),
            _ => Err(invalid(span, "several `impl`s fit")),
        }
    }
}
