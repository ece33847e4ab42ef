//! The types of blocks, branches, loops and jumps, and whether control reaches their ends.

use super::body::Checker;
use super::infer::Class;
use crate::diagnostic::Result;
use crate::frontend::ast::{Expr, ExprKind, Statement};
use crate::types::Ty;

impl Checker<'_> {
    pub fn control(&mut self, expr: &Expr) -> Result<Ty> {
        let ty = self.fresh(expr.span);
        self.control_as(expr, ty)
    }

    pub fn control_as(&mut self, expr: &Expr, ty: Ty) -> Result<Ty> {
        self.targets.insert(expr.id, (ty.clone(), false));
        let unreachable = std::mem::take(&mut self.diverges);
        let ends_with_unit = match &expr.kind {
            ExprKind::Block {
                statements, tail, ..
            } => {
                for statement in statements {
                    match self.statement(statement) {
                        Err(_) if self.is_sampling => {}
                        checked => checked?,
                    }
                }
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
                let before = self.diverges;
                let mut all = true;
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
                    .and_then(|ty| self.item_of(&ty, items.span));
                let item = self.or_unknown(item, items.span)?;
                self.pattern(pattern, &item, false)?;
                self.note_source(pattern, items);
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

    pub fn jump(&mut self, expr: &Expr) -> Result<Ty> {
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
                ty: written,
                value,
                otherwise,
            } => {
                let ty = match written {
                    Some(ty) => self.written(ty)?,
                    None => self.unknowns.fresh(Class::Any, pattern.span),
                };
                value.iter().try_for_each(|value| self.expect(value, &ty))?;
                let diverges = self.diverges;
                otherwise
                    .iter()
                    .try_for_each(|otherwise| self.expr(otherwise).map(drop))?;
                self.diverges = diverges;
                match (written, value) {
                    (Some(written), _) => self.note_written(pattern, written, &ty),
                    (None, Some(value)) => self.note_source(pattern, value),
                    (None, None) => {}
                }
                match value {
                    Some(value) => self.pattern_on(value, pattern, &ty),
                    None => self.pattern(pattern, &ty, false),
                }
            }
        }
    }
}
