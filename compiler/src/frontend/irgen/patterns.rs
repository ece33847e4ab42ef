//! Patterns and `match`.
//!
//! An enum keeps the fields of all its variants side by side, with zeros in those that it does not have. So a
//! pattern's names can be bound before it is known to match.

use super::places::{Loc, behind_references};
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Arm, BinaryOp, Expr, ExprId, ExprKind, Pattern, PatternKind};
use crate::frontend::typeck::Named;
use crate::ir::{Kind, Op, Step, Value};
use crate::types::{Scalar, Ty};

/// Up to this many arms become `if`s within each other, which can be one expression. More follow each other, and leave.
const NESTED_ARMS: usize = 32;

/// A pattern, with where the thing is that it is matched against, and that thing's type.
type Part<'a> = (&'a Pattern, Loc, Ty);

impl Builder<'_> {
    pub fn match_arms(&mut self, whole: ExprId, subject: &Expr, arms: &[Arm]) -> Flow {
        let span = subject.span;
        let ty = self.type_of(subject);
        let loc = self.loc(subject)?;
        // Each alternative that binds names is an arm of its own.
        let cases = arms.iter().flat_map(|arm| match &arm.pattern.kind {
            PatternKind::Or(cases) if arm.pattern.binds() => {
                Vec::from_iter(cases.iter().map(|case| (case, arm)))
            }
            _ => vec![(&arm.pattern, arm)],
        });
        let cases = Vec::from_iter(cases);
        if cases.len() <= NESTED_ARMS {
            return self.first_match(&cases, &loc, &ty, span);
        }
        self.leavable(Some(whole), span, |builder| {
            let (last, others) = cases.split_last().expect("there are many");
            for &(pattern, arm) in others {
                let matches = builder.arm_matches((pattern, loc.clone(), ty.clone()), arm, span)?;
                if builder.values().bits(matches) == Some(1) {
                    return builder.expr(&arm.body);
                }
                builder.when(matches, pattern.span, |builder| {
                    let val = builder.expr(&arm.body)?;
                    builder.leave(Some(whole), val, arm.body.span).map(drop)
                })?;
            }
            builder.first_match(&[*last], &loc, &ty, span)
        })
    }

    fn arm_matches(&mut self, subject: Part, arm: &Arm, span: Span) -> Flow<Value> {
        let (pattern, loc, ty) = &subject;
        let matches = self.matches(pattern, loc.clone(), ty, span)?;
        match &arm.guard {
            Some(guard) => self.passes_guard(matches, guard, subject, span),
            None => Ok(matches),
        }
    }

    fn first_match(&mut self, cases: &[(&Pattern, &Arm)], loc: &Loc, ty: &Ty, span: Span) -> Flow {
        let [(pattern, arm), rest @ ..] = cases else {
            return Err(super::Stop::Jumped);
        };
        let matches = self.arm_matches((pattern, loc.clone(), ty.clone()), arm, span)?;
        // rustc has checked that some arm matches.
        if rest.is_empty() {
            return self.expr(&arm.body);
        }
        self.branch(
            matches,
            pattern.span,
            |builder| builder.expr(&arm.body),
            |builder| builder.first_match(rest, loc, ty, span),
        )
    }

    /// Rust tries a guard once for each alternative that matches, which shows if the guard has an effect.
    fn passes_guard(
        &mut self,
        matches: Value,
        guard: &Expr,
        subject: Part,
        span: Span,
    ) -> Flow<Value> {
        let attempt = |builder: &mut Self, is_due: Value| -> Flow {
            let no = Val::Data(builder.values().bool(false));
            builder.branch(
                is_due,
                guard.span,
                |builder| builder.expr(guard),
                |_| Ok(no),
            )
        };
        let (first, passes) = self.collect(|builder| attempt(builder, matches))?;
        let has_effect =
            has_alternatives(subject.0) && Effects::of_scope(&self.program, &first).are_visible();
        first
            .into_iter()
            .for_each(|statement| self.emit(statement.kind, statement.span));
        let mut passes = self.data(passes.ok_or(super::Stop::Jumped)?, guard.span)?;
        if has_effect {
            let (ways, most) = self.ways_to_match(subject, span)?;
            for tried in 1..most {
                let values = self.values();
                let tried = values.word(tried);
                let no = values.bool(false);
                let remains = values.test(Op::Lt, tried, ways);
                let failed = values.test(Op::Eq, passes, no);
                let is_due = values.binary(Op::And, remains, failed);
                let now = attempt(self, is_due).and_then(|val| Ok(self.data(val, guard.span)?))?;
                passes = self.values().binary(Op::Or, passes, now);
            }
        }
        Ok(passes)
    }

    /// How many of the pattern's choices of alternatives match, and how many there are.
    fn ways_to_match(&mut self, (pattern, loc, ty): Part, span: Span) -> Flow<(Value, u32)> {
        if let PatternKind::Or(cases) = &pattern.kind {
            return cases
                .iter()
                .try_fold((self.values().word(0), 0u32), |(sum, all), case| {
                    let (ways, most) = self.ways_to_match((case, loc.clone(), ty.clone()), span)?;
                    Ok((
                        self.values().binary(Op::Add, sum, ways),
                        all.saturating_add(most),
                    ))
                });
        }
        let matches = self.test(pattern, loc.clone(), &ty, span)?;
        let once = (self.values().cast(matches, Scalar::U32), 1u32);
        self.parts(pattern, loc, &ty)?
            .1
            .into_iter()
            .try_fold(once, |(product, all), part| {
                let (ways, most) = self.ways_to_match(part, span)?;
                Ok((
                    self.values().binary(Op::Mul, product, ways),
                    all.saturating_mul(most),
                ))
            })
    }

    /// Binds the pattern's names, and tells whether it matches.
    pub fn matches(&mut self, pattern: &Pattern, loc: Loc, ty: &Ty, span: Span) -> Flow<Value> {
        self.bind(pattern, loc.clone(), ty, span)?;
        self.test(pattern, loc, ty, span)
    }

    fn test(&mut self, pattern: &Pattern, loc: Loc, ty: &Ty, span: Span) -> Flow<Value> {
        let subject = Val::Ref(loc.clone().into());
        let mut tests = Vec::new();
        match &pattern.kind {
            PatternKind::Equal(value) => {
                match self.variant_named(value) {
                    Some(variant) => tests.push(self.is_variant(loc.clone(), variant, span)?),
                    None if ty.without_refs().words() == 0 => {}
                    None => tests.push(self.expr(value).and_then(|wanted| {
                        Ok(self.compare(BinaryOp::Eq, subject, wanted, span)?)
                    })?),
                }
            }
            PatternKind::Range {
                start,
                end,
                inclusive,
            } => {
                for (bound, op) in [
                    (start, BinaryOp::Ge),
                    (
                        end,
                        if *inclusive {
                            BinaryOp::Le
                        } else {
                            BinaryOp::Lt
                        },
                    ),
                ] {
                    let bound = bound.as_ref().map(|bound| self.expr(bound)).transpose()?;
                    tests.extend(
                        bound
                            .map(|bound| self.compare(op, subject.clone(), bound, span))
                            .transpose()?,
                    );
                }
            }
            PatternKind::Or(cases) => {
                let mut any = self.values().bool(false);
                for case in cases {
                    let matches = self.test(case, loc.clone(), ty, span)?;
                    any = self.values().binary(Op::Or, any, matches);
                    any = self.keep_shallow(any, "matches", span);
                }
                return Ok(any);
            }
            _ => {}
        }
        let (variant, parts) = self.parts(pattern, loc.clone(), ty)?;
        tests.extend(
            variant
                .map(|variant| self.is_variant(loc, variant, span))
                .transpose()?,
        );
        for (pattern, loc, ty) in parts {
            tests.push(self.test(pattern, loc, &ty, span)?);
        }
        let mut all = self.values().bool(true);
        for test in tests {
            all = self.values().binary(Op::And, all, test);
            all = self.keep_shallow(all, "matches", span);
        }
        Ok(all)
    }

    fn variant_named(&mut self, value: &Expr) -> Option<u32> {
        let ExprKind::Path(path) = &value.kind else {
            return None;
        };
        if let Named::Variant(_, variant) = self.resolve(path) {
            Some(variant)
        } else {
            None
        }
    }

    pub fn is_variant(&mut self, of: Loc, variant: u32, span: Span) -> Result<Value> {
        let tag = self.project(of, Step::Part(0));
        let tag = self.data(Val::Ref(tag.into()), span)?;
        let wanted = self.values().word(variant);
        Ok(self.values().test(Op::Eq, tag, wanted))
    }

    /// The variant that a pattern asks for, and the patterns inside it.
    fn parts<'a>(
        &mut self,
        pattern: &'a Pattern,
        loc: Loc,
        ty: &Ty,
    ) -> Result<(Option<u32>, Vec<Part<'a>>)> {
        let path = match (&pattern.kind, ty) {
            (PatternKind::Both(both), _) => {
                return Ok((
                    None,
                    both.iter()
                        .map(|inner| (inner, loc.clone(), ty.clone()))
                        .collect(),
                ));
            }
            (PatternKind::Deref(inner), _) => {
                let ty = if let Ty::Ref(target) = ty { target } else { ty };
                return Ok((None, vec![(inner, dereference(loc), ty.clone())]));
            }
            (PatternKind::Struct { path, .. }, _) => Some(path),
            (PatternKind::Positional { path, .. }, _) => path.as_ref(),
            _ => return Ok((None, Vec::new())),
        };
        let variant = match path.map(|path| self.resolve(path)) {
            Some(Named::Variant(_, variant)) => Some(variant),
            _ => None,
        };
        let whole = ty.without_refs();
        let parts = pattern
            .parts(&whole.fields_of(variant))
            .expect("the type checker matched the parts");
        let parts = parts.into_iter().map(|(pattern, index)| {
            let part = self.project(loc.clone(), Step::Part(index));
            let part_ty = whole.part(index);
            // Behind a reference, each part is matched as a reference too.
            match ty {
                Ty::Ref(_) => (
                    pattern,
                    Loc::Temp(Val::Ref(part.into())),
                    Ty::Ref(part_ty.into()),
                ),
                _ => (pattern, part, part_ty),
            }
        });
        Ok((variant, parts.collect()))
    }

    /// Binds a pattern's names to the parts of `source`, which stands at `span`.
    pub fn bind(&mut self, pattern: &Pattern, source: Loc, ty: &Ty, span: Span) -> Result<()> {
        match &pattern.kind {
            PatternKind::Bind {
                local,
                name,
                mutable,
                by_ref,
            } => {
                let ty = self.frame().types.locals[local].clone();
                let loc = match by_ref {
                    true => Loc::Temp(self.borrow(source, *mutable, span)?),
                    false => self
                        .read(source, span)
                        .and_then(|val| self.local(name, val, &ty, *mutable, pattern.span))?,
                };
                self.frame().locals.insert(*local, loc);
                Ok(())
            }
            PatternKind::Or(_) if pattern.binds() => {
                let message = "a kernel can bind names in `a | b` only where that is a whole arm of a `match`";
                Err(Diagnostic::new(
                    pattern.span,
                    message,
                    "write one arm for each alternative",
                ))
            }
            _ => self
                .parts(pattern, source, ty)?
                .1
                .into_iter()
                .try_for_each(|(part, loc, ty)| self.bind(part, loc, &ty, span)),
        }
    }

    fn local(&mut self, name: &str, val: Val, ty: &Ty, mutable: bool, span: Span) -> Result<Loc> {
        let exact = match val {
            val if mutable && ty.is_data() => {
                return self.variable(name, val, span).map(Loc::Place);
            }
            val @ Val::Tuple(_) if mutable => return self.changeable(name, val, span),
            Val::Iter(_) if mutable => return Err(not_data(span)),
            Val::Vec(elements) => {
                self.name_scratch(&elements, name);
                return Ok(Loc::Temp(Val::Vec(elements)));
            }
            Val::Tuple(_) if ty.is_data() => self.exact(val, span)?,
            Val::Data(_) | Val::Wide(_) => self.exact(val, span)?,
            val => return Ok(Loc::Temp(val)),
        };
        let exact = self.keep_halves_shallow(exact, name, span);
        let is_users = self.frame().caller.is_none();
        if is_users && exact.high.is_none() && self.values().bits(exact.low).is_none() {
            self.values().set_name(exact.low, name);
            self.emit(Kind::Let(exact.low), span);
        }
        Ok(Loc::Temp(exact.into()))
    }

    /// Makes a variable of each name in a pattern that gets its value later.
    pub fn declare_all(&mut self, pattern: &Pattern) {
        if let PatternKind::Bind { local, name, .. } = &pattern.kind {
            let ty = self.frame().types.locals[local].clone();
            let loc = if ty.is_data() {
                Loc::Place(self.storage(name, ty, pattern.span))
            } else {
                Loc::Temp(UNIT)
            };
            self.frame().locals.insert(*local, loc);
        }
        pattern
            .children()
            .into_iter()
            .for_each(|inner| self.declare_all(inner));
    }
}

fn has_alternatives(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::Or(_))
        || pattern.children().into_iter().any(has_alternatives)
}

/// One `*`. A shared reference that came out of an `Option` is its target's value already.
pub fn dereference(reference: Loc) -> Loc {
    match reference {
        Loc::Temp(Val::Ref(target)) => Loc::clone(&target),
        value => behind_references(value),
    }
}
