//! Finds the claims of code that its own unit does not check.
//!
//! Generic code is checked where it is used, but only its own unit can probe its scope. So it is tried there with made-up
//! arguments. A claim names parameters and not their arguments, so an instance makes the same ones. What does not type
//! with the made-up arguments gets an unknown type, and makes no claim.

use super::body::Checker;
use super::claims::Fact;
use super::operators::Deferred;
use super::receivers::Step;
use super::{Def, World};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Expr, ExprKind, ItemKind};
use crate::types::Ty;

impl World {
    pub fn sample(&mut self, unit: &Def) {
        for def in unit.siblings() {
            if self.bodies.contains_key(&def) || self.types.contains_key(&def) {
                continue;
            }
            let Some(sample) = Checker::new(self, &def).made_up() else {
                continue;
            };
            let mut checker = Checker::new(self, &sample);
            checker.is_sampling = true;
            let _ = match def.item().kind {
                ItemKind::Function(_) | ItemKind::Const { .. } => checker.walk_body(),
                _ => checker.defined_type(&sample).map(drop),
            };
            checker.finish_sample();
        }
        // These became comparisons before they had a type.
        let mut checker = Checker::new(self, unit);
        for (site, name, range) in &unit.unit.ast.range_tests {
            let by_value = Step {
                references: Vec::new(),
                is_slice: false,
            };
            let fact = Fact::NoRival(vec![by_value], Some(range.to_string()));
            checker.site = *site;
            checker.claim(&[Ty::Iter(Ty::I32.into())], name, fact, None);
        }
    }
}

impl Checker<'_> {
    fn made_up(&mut self) -> Option<Def> {
        let def = self.def.clone();
        let sample = self
            .instantiate(&def, Vec::new(), &[], false, def.item().name.span)
            .ok()?;
        for deferred in std::mem::take(&mut self.deferred) {
            if let Deferred::Items { of, item, .. } = deferred {
                self.unknowns.merge(&of, &Ty::Iter(item.into()));
            }
        }
        // Each const parameter gets a number by which it can be told from the others, and from most literals.
        for ((param, argument), number) in def
            .params()
            .zip(sample.arguments.iter())
            .zip((23..).step_by(6))
        {
            let made_up = if param.constant.is_some() {
                Ty::Const(number)
            } else {
                Ty::F32
            };
            self.unknowns.merge(argument, &made_up);
        }
        for (unknown, _) in self.unknowns.open() {
            self.unknowns.merge(&unknown, &Ty::F32);
        }
        Some(self.resolved(&sample))
    }

    fn finish_sample(&mut self) {
        let _ = self.default_numbers();
        let _ = self.resolve_late_methods();
        self.file_claims();
    }

    /// In a sample, an error is no reason to stop.
    pub fn or_unknown(&mut self, ty: Result<Ty>, span: Span) -> Result<Ty> {
        match ty {
            Err(_) if self.is_sampling => Ok(self.fresh(span)),
            ty => ty,
        }
    }

    /// Tries the arguments that a sample's failed call has not come to.
    pub fn try_arguments(&mut self, call: &Expr) {
        if let ExprKind::Method { arguments, .. } | ExprKind::Call(_, arguments) = &call.kind {
            for argument in arguments {
                if !self.body.exprs.contains_key(&argument.id) {
                    let _ = self.expr(argument);
                }
            }
        }
    }
}
