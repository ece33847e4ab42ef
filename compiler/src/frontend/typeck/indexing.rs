//! `base[index]`: built in for slices, arrays and vectors, and a call of an `impl` for a struct.

use super::body::Checker;
use super::invalid;
use super::members::IMPL_HELP;
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::ast::{Expr, ExprKind, Pattern};
use crate::types::Ty;

impl Checker<'_> {
    pub fn index(&mut self, whole: &Expr, base: &Expr, index: &Expr) -> Result<Ty> {
        let indexed = self.whole(base)?;
        let written = self.body.exprs.get(&base.id).cloned();
        let element = self.element(whole, indexed, index);
        let Some(parameter) = written.filter(|ty| self.unknowns.traits(ty).is_some()) else {
            return element;
        };
        // A made-up argument has no elements.
        if self.is_sampling {
            self.expr(index)?;
        }
        self.bound_output("index", &parameter, &element)
            .unwrap_or(element)
    }

    fn element(&mut self, whole: &Expr, base: Ty, index: &Expr) -> Result<Ty> {
        if let Ty::Struct(_) = base {
            let position = self.expr(index)?;
            let element = self.fresh(whole.span);
            self.settle()?;
            return self
                .own_index(whole, "index", [base, position, element.clone()])
                .map(|()| element);
        } else if !matches!(base, Ty::Array(..) | Ty::Slice(_) | Ty::Vector(..)) {
            return Err(invalid(index.span, format!("`{base}` has no index")));
        }
        let (position, result) = match self.expr(index).map(|ty| self.unknowns.shallow(&ty))? {
            Ty::Iter(bound) => (Ty::clone(&bound), Ty::Slice(base.part(0).into())),
            position => (position, base.part(0)),
        };
        self.unknowns.unify(&position, &Ty::USIZE, index.span)?;
        Ok(result)
    }

    fn own_index(
        &mut self,
        whole: &Expr,
        method: &str,
        [base, position, element]: [Ty; 3],
    ) -> Result<()> {
        let operands = [Ty::Ref(base.clone().into()), position];
        let result = Ty::Ref(element.into());
        if self
            .overloads(method, &operands, &result, whole.span)
            .is_empty()
        {
            let message = format!(
                "a kernel cannot see the `impl` that indexes `{}` so",
                self.unknowns.deep(&base)
            );
            // If it sees others, the index more likely has the wrong type, which rustc words better.
            let any = [operands[0].clone(), self.fresh(whole.span)];
            let reported_elsewhere = !self
                .overloads("index", &any, &result, whole.span)
                .is_empty();
            return Err(Diagnostic {
                reported_elsewhere,
                ..Diagnostic::new(whole.span, message, IMPL_HELP)
            });
        }
        self.overloaded(whole.id, method, &operands, &result, whole.span)
    }

    /// Notes that a place which has been typed is changed, so that it is reached through `IndexMut`.
    pub fn changes(&mut self, place: &Expr) -> Result<()> {
        match &place.kind {
            ExprKind::Index(base, index) if self.body.callees.contains_key(&place.id) => {
                let [owner, position, element] =
                    [base.id, index.id, place.id].map(|id| self.body.exprs[&id].clone());
                self.own_index(
                    place,
                    "index_mut",
                    [self.unknowns.peeled(&owner), position, element],
                )?;
                self.changes(base)
            }
            ExprKind::Index(base, _) | ExprKind::Field(base, _) | ExprKind::Deref(base) => {
                self.changes(base)
            }
            _ => Ok(()),
        }
    }

    /// The same for the left side of an assignment, which may list several.
    pub fn assigns(&mut self, target: &Expr) -> Result<()> {
        match &target.kind {
            ExprKind::Tuple(targets) | ExprKind::Array(targets) => {
                targets.iter().try_for_each(|part| self.assigns(part))
            }
            _ => self.changes(target),
        }
    }

    /// Types a pattern against a place, which it changes if it binds by `ref mut`.
    pub fn pattern_on(&mut self, place: &Expr, pattern: &Pattern, ty: &Ty) -> Result<()> {
        self.pattern(pattern, ty, false)?;
        if pattern.has_ref_mut() {
            self.changes(place)
        } else {
            Ok(())
        }
    }
}
