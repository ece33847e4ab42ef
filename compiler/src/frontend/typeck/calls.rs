//! Calls of functions and methods.

use super::body::Checker;
use super::infer::Class;
use super::members::{OF_STD_TRAITS, not_of_std};
use super::operators::Deferred;
use super::receivers::{Receiver, Taking};
use super::{Adaptor, Consumer, Def, FreeFunction, Named, OptionMethod, SliceMethod, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Closure, Expr, ExprId, ExprKind, ImplRole, Key, Name, Path, Type};
use crate::frontend::builtins;
use crate::types::Ty;

#[derive(Clone)]
pub enum Callee {
    Def(Def),
    /// A tuple struct, a variant, or a vector from its lanes.
    Constructor(Option<u32>),
    Intrinsic(Intrinsic),
    Slice(SliceMethod),
    Adaptor(Adaptor),
    Consumer(Consumer),
    Option(OptionMethod),
}

/// Calls that no signature in the subset can describe.
#[derive(Clone, Copy, PartialEq)]
pub enum Intrinsic {
    Convert,
    Clone,
    Default,
    SwapPlaces,
    Replace,
    FetchAdd,
    Exchange,
    FromFn,
    MapArray,
}

impl Checker<'_> {
    pub fn call(&mut self, call: ExprId, path: &Path, arguments: &[Expr]) -> Result<Ty> {
        let span = path.span;
        let name = |text: &str| Name {
            text: text.into(),
            span,
        };
        let (callee, params, result) = match self.named(path)? {
            Named::Def(def) => self.defined(def, span)?,
            Named::Type(ty) | Named::Function(FreeFunction::Constructor(ty)) => (
                Callee::Constructor(None),
                self.unknowns.shallow(&ty).parts().collect(),
                ty,
            ),
            Named::Default(ty) => (Callee::Intrinsic(Intrinsic::Default), Vec::new(), ty),
            Named::Variant(..) => {
                let (ty, variant) = self.constructor(path)?;
                (
                    Callee::Constructor(variant),
                    ty.fields_of(variant)
                        .iter()
                        .map(|(_, index)| ty.part(*index))
                        .collect(),
                    ty,
                )
            }
            Named::From(to) => {
                let [argument] = arguments else {
                    return Err(invalid(span, "`from` takes one argument"));
                };
                let from = self.expr(argument)?;
                if let (Some((name, _)), false) = (&path.member, path.of_std_trait) {
                    self.site = call.0;
                    self.claim_of_std(&[to.clone(), from.clone()], name, "convert::From");
                }
                self.body
                    .callees
                    .insert(call, Callee::Intrinsic(Intrinsic::Convert));
                return self
                    .defer(Deferred::Conversion {
                        call,
                        from,
                        to: to.clone(),
                        span,
                    })
                    .map(|()| to);
            }
            Named::Function(function @ (FreeFunction::Min | FreeFunction::Max))
                if !arguments.is_empty() =>
            {
                let name = name(if function == FreeFunction::Min {
                    "min"
                } else {
                    "max"
                });
                let result = self.method(call, &name, arguments, &[])?;
                return match self.body.callees.get(&call) {
                    Some(Callee::Def(def)) if def.is_marked() => Err(not_of_std(&name)),
                    _ => Ok(result),
                };
            }
            Named::Function(FreeFunction::FromFn) => {
                let [element, len] = [(); 2].map(|()| self.fresh(span));
                for (written, ty) in self
                    .all_written(&path.arguments)?
                    .iter()
                    .zip([&element, &len])
                {
                    self.unknowns.unify(written, ty, span)?;
                }
                let each = Ty::Closure([Ty::USIZE, element.clone()].into());
                (
                    Callee::Intrinsic(Intrinsic::FromFn),
                    vec![each],
                    Ty::Unsized(element.into(), len.into()),
                )
            }
            Named::Function(function) => {
                let value = self.fresh(span);
                let place = Ty::Ref(value.clone().into());
                let (intrinsic, second, result) = match function {
                    FreeFunction::Swap => (Intrinsic::SwapPlaces, place.clone(), Ty::unit()),
                    FreeFunction::FetchAdd => (Intrinsic::FetchAdd, value.clone(), value),
                    FreeFunction::Exchange => (Intrinsic::Exchange, value.clone(), value),
                    _ => (Intrinsic::Replace, value.clone(), value),
                };
                (Callee::Intrinsic(intrinsic), vec![place, second], result)
            }
            _ => return Err(invalid(span, "this cannot be called so")),
        };
        self.body.callees.insert(call, callee);
        self.arguments(arguments, &params, span).map(|()| result)
    }

    pub fn method(
        &mut self,
        call: ExprId,
        name: &Name,
        arguments: &[Expr],
        types: &[Type],
    ) -> Result<Ty> {
        let span = name.span;
        let written = self.expr(&arguments[0])?;
        let receiver = self.known(&written, span)?;
        let owner = self.unknowns.referent(&written);
        let intrinsic = |intrinsic, result| (Callee::Intrinsic(intrinsic), Vec::new(), result);
        let is_std = !self.has_own(&owner, name);
        let is_parameter = self.unknowns.traits(&written).is_some();
        // A parameter has only what std's traits give it.
        let is_of_trait = match receiver {
            Ty::Iter(_) => !(is_parameter && self.has_unmarked_bounds()),
            _ => matches!(&*name.text, "clone" | "into_iter" | "eq" | "ne"),
        };
        let is_for_std = is_std && (!is_parameter || is_of_trait);
        let mut of_std = None;
        if is_for_std {
            of_std = self.std_method(&written, &receiver, &name.text, span)?;
        }
        if is_for_std && of_std.is_none() && name.text != "clone" {
            of_std = self.container_method(&receiver, name)?;
        }
        self.site = call.0;
        self.claim_about_bounds(&written, name);
        let taking = match &of_std {
            _ if is_std && name.text == "clone" => {
                self.claim_of_std(std::slice::from_ref(&owner), name, "clone::Clone");
                Some(Taking::Clone)
            }
            Some((callee, ..)) => Some(Taking::of_std(
                callee,
                &self.unknowns.shallow(&owner),
                &name.text,
            )),
            None => None,
        };
        if let Some(taking) = taking {
            self.claim_no_rival(Some(&arguments[0]), &written, name, taking);
        }
        let (callee, params, result) = match (of_std, &receiver, name.text.as_str()) {
            (Some(typed), ..) => {
                if let (
                    Callee::Consumer(Consumer::Sum | Consumer::Product | Consumer::Collect),
                    [written],
                ) = (&typed.0, types)
                {
                    self.written(written)
                        .and_then(|written| self.unknowns.unify(&typed.2, &written, span))?;
                }
                typed
            }
            (_, _, "clone") if is_std => match self
                .fitting(&owner, name, |role| matches!(role, ImplRole::Std))
                .pop()
            {
                Some(own) => (
                    Callee::Def(self.for_owner(&own, &owner, &[], span)?),
                    Vec::new(),
                    owner,
                ),
                None => self
                    .check_clone(&receiver, span)
                    .map(|()| intrinsic(Intrinsic::Clone, owner))?,
            },
            (_, _, "into") if is_std => {
                let to = self.fresh(span);
                self.claim_of_std(&[owner, to.clone()], name, "convert::Into");
                self.body
                    .callees
                    .insert(call, Callee::Intrinsic(Intrinsic::Convert));
                return self
                    .defer(Deferred::Conversion {
                        call,
                        from: receiver.clone(),
                        to: to.clone(),
                        span,
                    })
                    .map(|()| to);
            }
            (_, Ty::Infer(_), "min" | "max" | "clamp") => {
                self.deferred.push(Deferred::Method {
                    call,
                    name: name.clone(),
                    receiver: written.clone(),
                });
                let count = if name.text == "clamp" { 2 } else { 1 };
                return self
                    .arguments(&arguments[1..], &vec![receiver.clone(); count], span)
                    .map(|()| receiver);
            }
            _ => {
                self.guess_receiver(&receiver, name)?;
                // A parameter that stands for a reference does not have the members of its target.
                if is_parameter
                    && self.unknowns.traits(&owner).is_none()
                    && !OF_STD_TRAITS.contains(&&*name.text)
                {
                    return Err(self.not_in_bounds(name));
                }
                let def = self.member(&owner, name, types, Some(&written))?;
                let taking = self.taking(&def, &owner, name);
                self.claim_no_rival(Some(&arguments[0]), &written, name, taking);
                let is_marked = def.is_marked();
                let (callee, params, result) = self.defined(def, span)?;
                let params = params
                    .get(1..)
                    .ok_or_else(|| invalid(span, "this is not a method"))?
                    .to_vec();
                (
                    callee,
                    params,
                    if is_marked {
                        result
                    } else {
                        self.as_parameter(result, &owner)
                    },
                )
            }
        };
        self.note_closure(&callee, arguments);
        self.arguments(&arguments[1..], &params, span)?;
        if let (Callee::Adaptor(Adaptor::Zip), Ty::Iter(pair)) = (&callee, &result) {
            self.item_of(&params[0], span)
                .and_then(|item| self.unknowns.unify(&item, &pair.part(1), span))?;
        }
        let changes_receiver = match &callee {
            Callee::Def(def) => Receiver::of(def) == Receiver::Mutable,
            Callee::Slice(method) => method.writes() || name.text.ends_with("_mut"),
            _ => false,
        };
        if changes_receiver {
            self.changes(&arguments[0])?;
        }
        self.body.callees.insert(call, callee);
        Ok(result)
    }

    /// Only a derived `clone` is known to copy.
    pub fn check_clone(&self, ty: &Ty, span: Span) -> Result<()> {
        match self.unknowns.shallow(ty) {
            Ty::Struct(own) if !own.definition.derives.clone => {
                let message = format!(
                    "a kernel cannot see how `{}` is cloned",
                    own.definition.name
                );
                Err(Diagnostic::new(
                    span,
                    message,
                    "put #[derive(Clone)] below #[device]",
                ))
            }
            Ty::Slice(_) | Ty::Vec(_) => Err(Diagnostic::new(
                span,
                "a kernel cannot clone this",
                "use `to_vec` on each slice",
            )),
            Ty::Array(element, _) => self.check_clone(&element, span),
            ty => ty
                .parts()
                .try_for_each(|part| self.check_clone(&part, span)),
        }
    }

    /// A key is the parser's guess. If it is not a number, it gets no type, and the comparison is used instead.
    pub fn key(&mut self, key: &Key, comparison: &Expr) {
        let Some(Ty::Closure(parts)) = self
            .body
            .exprs
            .get(&comparison.id)
            .map(|ty| self.unknowns.shallow(ty))
        else {
            return;
        };
        let result = self.unknowns.fresh(Class::Any, comparison.span);
        let is_typed = self
            .expect(
                &key.closure,
                &Ty::Closure([parts[0].clone(), result.clone()].into()),
            )
            .is_ok();
        if !is_typed || self.unknowns.shallow(&result).as_scalar().is_none() {
            self.body.exprs.remove(&key.closure.id);
        }
    }

    /// `expected` may tell the types of the parameters, which the body can then count on.
    pub fn closure(&mut self, closure: &Closure, expected: Option<&Ty>, span: Span) -> Result<Ty> {
        let mut parts = Vec::new();
        for ty in closure
            .params
            .iter()
            .map(|(_, ty)| ty)
            .chain([&closure.result])
        {
            parts.push(match ty {
                Some(ty) => self.written(ty)?,
                None => self.unknowns.fresh(Class::Any, span),
            });
        }
        let ty = Ty::Closure(parts.clone().into());
        let result = parts[closure.params.len()].clone();
        expected
            .iter()
            .try_for_each(|expected| self.unknowns.unify(&ty, expected, span))?;
        closure
            .params
            .iter()
            .zip(&parts)
            .try_for_each(|((pattern, _), ty)| self.pattern(pattern, ty, false))?;
        self.targets.insert(closure.id, (result.clone(), false));
        let diverges = std::mem::take(&mut self.diverges);
        self.expect(&closure.body, &result)?;
        self.diverges = diverges;
        self.body.exprs.insert(closure.id, ty.clone());
        Ok(ty)
    }

    pub fn invoke(&mut self, closure: &Expr, arguments: &[Expr]) -> Result<Ty> {
        let Ty::Closure(parts) = self
            .expr(closure)
            .and_then(|ty| self.known(&ty, closure.span))?
        else {
            return Err(invalid(closure.span, "this is not a closure"));
        };
        self.arguments(arguments, &parts[..parts.len() - 1], closure.span)
            .map(|()| parts[parts.len() - 1].clone())
    }

    /// rustc knows an unmarked constant's type. Here the method has to tell it, and rustc confirms the guess.
    fn guess_receiver(&mut self, receiver: &Ty, method: &Name) -> Result<()> {
        if let Some(class) = self.unknowns.class(receiver) {
            if !self.depends_on_plain_constant(receiver) {
                return Err(invalid(method.span, "the number's type is ambiguous"));
            }
            let float = class != Class::Integer
                && builtins::names(&Ty::F32).any(|name| name == method.text);
            self.unknowns.unify(
                receiver,
                if float { &Ty::F32 } else { &Ty::USIZE },
                method.span,
            )?;
        }
        Ok(())
    }

    pub fn resolve_late_methods(&mut self) -> Result<()> {
        for deferred in std::mem::take(&mut self.deferred) {
            if let Deferred::Method {
                call,
                name,
                receiver,
            } = deferred
            {
                let owner = self.unknowns.referent(&receiver);
                self.site = call.0;
                let def = self.member(&owner, &name, &[], Some(&receiver))?;
                let taking = self.taking(&def, &owner, &name);
                self.claim_no_rival(None, &receiver, &name, taking);
                self.body.callees.insert(call, Callee::Def(def));
            }
        }
        Ok(())
    }

    fn defined(&mut self, def: Def, span: Span) -> Result<(Callee, Vec<Ty>, Ty)> {
        let signature = self.signature(&def, span)?;
        Ok((Callee::Def(def), signature.params, signature.result))
    }

    fn arguments(&mut self, arguments: &[Expr], params: &[Ty], span: Span) -> Result<()> {
        if arguments.len() != params.len() {
            return Err(invalid(span, "the number of arguments is wrong"));
        }
        // Closures come last, when the others have told the types of their parameters.
        let (closures, others): (Vec<_>, Vec<_>) = arguments
            .iter()
            .zip(params)
            .partition(|(argument, _)| matches!(argument.kind, ExprKind::Closure(_)));
        others
            .into_iter()
            .try_for_each(|(argument, param)| self.expect(argument, param))?;
        closures.into_iter().try_for_each(|(argument, param)| {
            self.settle().and_then(|()| self.expect(argument, param))
        })
    }
}
