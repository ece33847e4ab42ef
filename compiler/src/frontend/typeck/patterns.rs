//! The types of the locals that a pattern binds.

use super::body::Checker;
use super::infer::Class;
use super::{Named, invalid};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::ast::{Path, Pattern, PatternKind};
use crate::types::Ty;

impl Checker<'_> {
    /// `borrowed` says that the pattern lies behind a reference, so that its names bind references.
    pub fn pattern(&mut self, pattern: &Pattern, ty: &Ty, borrowed: bool) -> Result<()> {
        let span = pattern.span;
        match &pattern.kind {
            PatternKind::Wild => Ok(()),
            PatternKind::Bind {
                local,
                by_ref,
                mutable,
                ..
            } => {
                let ty = if *by_ref || (borrowed && !mutable) {
                    Ty::Ref(ty.clone().into())
                } else {
                    ty.clone()
                };
                let known = self.body.locals.entry(*local).or_insert(ty.clone()).clone();
                self.unknowns.unify(&ty, &known, span)
            }
            PatternKind::Deref(inner) => {
                let target = self.unknowns.fresh(Class::Any, span);
                self.unknowns
                    .unify(ty, &Ty::Ref(target.clone().into()), span)?;
                self.pattern(inner, &target, false)
            }
            PatternKind::Both(parts) => parts
                .iter()
                .try_for_each(|part| self.pattern(part, ty, borrowed)),
            PatternKind::Or(cases) => cases
                .iter()
                .try_for_each(|case| self.pattern(case, ty, borrowed)),
            PatternKind::Equal(value) => self.expect(value, &self.unknowns.peeled(ty)),
            PatternKind::Range { start, end, .. } => [start, end]
                .into_iter()
                .flatten()
                .try_for_each(|bound| self.expect(bound, &self.unknowns.peeled(ty))),
            PatternKind::Struct { path, .. }
            | PatternKind::Positional {
                path: Some(path), ..
            } => {
                let (shape, variant) = self.constructor(path)?;
                self.parts(pattern, ty, shape, variant, borrowed)
            }
            PatternKind::Positional { parts, .. } => {
                self.settle()?;
                let shape = match self.unknowns.peeled(ty) {
                    Ty::Slice(_) => {
                        return Err(Diagnostic::new(
                            span,
                            "a kernel cannot match on a slice",
                            "index it",
                        ));
                    }
                    Ty::Infer(_) => Ty::Tuple(
                        parts
                            .iter()
                            .map(|part| self.unknowns.fresh(Class::Any, part.span))
                            .collect(),
                    ),
                    known => known,
                };
                self.parts(pattern, ty, shape, None, borrowed)
            }
        }
    }

    fn parts(
        &mut self,
        pattern: &Pattern,
        ty: &Ty,
        shape: Ty,
        variant: Option<u32>,
        borrowed: bool,
    ) -> Result<()> {
        self.settle()?;
        self.unknowns
            .unify(&self.unknowns.peeled(ty), &shape, pattern.span)?;
        let borrowed = borrowed || matches!(self.unknowns.shallow(ty), Ty::Ref(_));
        let parts = pattern.parts(&shape.fields_of(variant));
        let parts =
            parts.ok_or_else(|| invalid(pattern.span, format!("this does not match `{shape}`")))?;
        parts
            .into_iter()
            .try_for_each(|(part, index)| self.pattern(part, &shape.part(index), borrowed))
    }

    /// The type that a struct's or a variant's name builds, and the variant.
    pub fn constructor(&mut self, path: &Path) -> Result<(Ty, Option<u32>)> {
        match self.named(path)? {
            Named::Type(ty) => Ok((self.unknowns.shallow(&ty), None)),
            Named::Variant(Some(ty), variant) => Ok((self.unknowns.shallow(&ty), Some(variant))),
            Named::Variant(None, variant) => Ok((
                Ty::Option(self.unknowns.fresh(Class::Any, path.span).into()),
                Some(variant),
            )),
            _ => Err(invalid(path.span, "this is neither a struct nor a variant")),
        }
    }
}
