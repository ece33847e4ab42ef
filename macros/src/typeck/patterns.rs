//! The types of the locals that a pattern binds.

use super::body::Checker;
use super::expr::field_type;
use super::infer::Class;
use super::invalid;
use crate::ast::{Path, Pattern, PatternKind, matched_part};
use crate::diagnostic::{Diagnostic, Result};
use crate::types::Ty;

impl Checker<'_> {
    /// `borrowed` says that the pattern lies behind a reference, so that its names bind references.
    pub fn pattern(&mut self, pattern: &Pattern, ty: &Ty, borrowed: bool) -> Result<()> {
        let span = pattern.span;
        match &pattern.kind {
            PatternKind::Wild => Ok(()),
            PatternKind::Bind { local, by_ref, mutable, .. } => {
                let by_ref = *by_ref || (borrowed && !mutable);
                self.body.locals.insert(*local, if by_ref { Ty::Ref(ty.clone().into()) } else { ty.clone() });
                Ok(())
            }
            PatternKind::Deref(inner) => {
                let target = self.unknowns.fresh(Class::Any, span);
                self.unknowns.unify(ty, &Ty::Ref(target.clone().into()), span)?;
                self.pattern(inner, &target, false)
            }
            PatternKind::Struct { path, fields } => {
                let (whole, borrowed) = self.matched(Some(path), pattern, ty, borrowed)?;
                fields.iter().try_for_each(|(name, part)| self.pattern(part, &field_type(&whole, name)?, borrowed))
            }
            PatternKind::Positional { path, parts, rest } => {
                let (whole, borrowed) = self.matched(path.as_ref(), pattern, ty, borrowed)?;
                parts.iter().enumerate().try_for_each(|(position, part)| {
                    let index = matched_part(position, parts.len(), *rest, whole.arity());
                    self.pattern(part, &whole.part(index.ok_or_else(|| invalid(span, "too many parts"))?), borrowed)
                })
            }
        }
    }

    /// The type whose parts are matched, and whether they are borrowed.
    fn matched(&mut self, path: Option<&Path>, pattern: &Pattern, ty: &Ty, borrowed: bool) -> Result<(Ty, bool)> {
        self.settle()?;
        let (whole, span) = (self.unknowns.peeled(ty), pattern.span);
        let shape = match (path, &pattern.kind, &whole) {
            (Some(path), ..) => self.world.type_at(self.def, path)?,
            (_, _, Ty::Slice(_)) => return Err(Diagnostic::new(span, "a kernel cannot match on a slice", "index it")),
            (_, PatternKind::Positional { parts, .. }, Ty::Infer(_)) => {
                Ty::Tuple(parts.iter().map(|part| self.unknowns.fresh(Class::Any, part.span)).collect())
            }
            _ => whole.clone(),
        };
        self.unknowns.unify(&whole, &shape, span)?;
        Ok((shape, borrowed || matches!(self.unknowns.shallow(ty), Ty::Ref(_))))
    }
}
