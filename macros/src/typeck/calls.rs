//! Calls of functions and methods.

use super::body::Checker;
use super::infer::Class;
use super::operators::Deferred;
use super::{Adaptor, Consumer, Def, FreeFunction, Named, OptionMethod, SliceMethod, invalid};
use crate::ast::{Closure, Expr, ExprId, Name, Path};
use crate::diagnostic::{Result, Span};
use crate::library;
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
    SwapPlaces,
}

impl Checker<'_> {
    pub fn call(&mut self, call: ExprId, path: &Path, arguments: &[Expr]) -> Result<Ty> {
        let span = path.span;
        let name = |text: &str| Name { text: text.into(), span };
        let (callee, params, result) = match self.world.resolve(self.def, path)? {
            Named::Def(def) => self.defined(def, span)?,
            Named::Type(ty) | Named::Function(FreeFunction::Constructor(ty)) => {
                (Callee::Constructor(None), ty.parts().collect(), ty)
            }
            Named::Variant(..) => {
                let (ty, variant) = self.constructor(path)?;
                (Callee::Constructor(variant), ty.fields_of(variant).iter().map(|(_, it)| ty.part(*it)).collect(), ty)
            }
            Named::From(to) => {
                let [argument] = arguments else { return Err(invalid(span, "`from` takes one argument")) };
                let from = self.expr(argument)?;
                self.body.callees.insert(call, Callee::Intrinsic(Intrinsic::Convert));
                return self.defer(Deferred::Conversion { from, to: to.clone(), span }).map(|()| to);
            }
            Named::Function(FreeFunction::Min) if !arguments.is_empty() => {
                return self.method(call, &name("min"), arguments);
            }
            Named::Function(FreeFunction::Max) if !arguments.is_empty() => {
                return self.method(call, &name("max"), arguments);
            }
            Named::Function(FreeFunction::Swap) => {
                let place = Ty::Ref(self.unknowns.fresh(Class::Any, span).into());
                (Callee::Intrinsic(Intrinsic::SwapPlaces), vec![place.clone(), place], Ty::unit())
            }
            _ => return Err(invalid(span, "this cannot be called so")),
        };
        self.body.callees.insert(call, callee);
        self.arguments(arguments, &params, span).map(|()| result)
    }

    pub fn method(&mut self, call: ExprId, name: &Name, arguments: &[Expr]) -> Result<Ty> {
        let span = name.span;
        let written = self.expr(&arguments[0])?;
        let receiver = self.known(&written, span)?;
        if let Some((callee, params, result)) = self.generic_method(&written, &receiver, &name.text, span)? {
            self.arguments(&arguments[1..], &params, span)?;
            if let (Callee::Adaptor(Adaptor::Zip), Ty::Iter(pair)) = (&callee, &result) {
                self.item_of(&params[0], span).and_then(|item| self.unknowns.unify(&item, &pair.part(1), span))?;
            }
            self.body.callees.insert(call, callee);
            return Ok(result);
        }
        let intrinsic = |intrinsic, params: &[Ty], result| (Callee::Intrinsic(intrinsic), params.to_vec(), result);
        let (callee, params, result) = match (&receiver, name.text.as_str()) {
            (ty, "clone") if clones_by_copy(&self.unknowns.deep(ty)) => intrinsic(Intrinsic::Clone, &[], ty.clone()),
            (_, "into") => {
                let to = self.unknowns.fresh(Class::Any, span);
                self.defer(Deferred::Conversion { from: receiver.clone(), to: to.clone(), span })?;
                intrinsic(Intrinsic::Convert, &[], to)
            }
            (Ty::Infer(_), "min" | "max" | "clamp") => {
                self.deferred.push(Deferred::Method { call, name: name.clone(), receiver: receiver.clone() });
                let count = if name.text == "clamp" { 2 } else { 1 };
                return self.arguments(&arguments[1..], &vec![receiver.clone(); count], span).map(|()| receiver);
            }
            _ => {
                let owner = self.guess_receiver(&receiver, name)?;
                let (callee, params, result) =
                    self.world.member(&owner, name).and_then(|def| self.defined(def, span))?;
                (callee, params.get(1..).ok_or_else(|| invalid(span, "this is not a method"))?.to_vec(), result)
            }
        };
        self.body.callees.insert(call, callee);
        self.arguments(&arguments[1..], &params, span).map(|()| result)
    }

    /// `expected` may tell the types of the parameters, which the body can then count on.
    pub fn closure(&mut self, closure: &Closure, expected: Option<&Ty>, span: Span) -> Result<Ty> {
        let mut parts = Vec::new();
        for ty in closure.params.iter().map(|(_, ty)| ty).chain([&closure.result]) {
            parts.push(match ty {
                Some(ty) => self.written(ty)?,
                None => self.unknowns.fresh(Class::Any, span),
            });
        }
        let (ty, result) = (Ty::Closure(parts.clone().into()), parts[closure.params.len()].clone());
        expected.iter().try_for_each(|expected| self.unknowns.unify(&ty, expected, span))?;
        closure.params.iter().zip(&parts).try_for_each(|((pattern, _), ty)| self.pattern(pattern, ty, false))?;
        self.targets.insert(closure.id, (result.clone(), false));
        let diverges = std::mem::take(&mut self.diverges);
        self.expect(&closure.body, &result)?;
        self.diverges = diverges;
        self.body.exprs.insert(closure.id, ty.clone());
        Ok(ty)
    }

    pub fn invoke(&mut self, closure: &Expr, arguments: &[Expr]) -> Result<Ty> {
        let Ty::Closure(parts) = self.expr(closure).and_then(|ty| self.known(&ty, closure.span))? else {
            return Err(invalid(closure.span, "this is not a closure"));
        };
        self.arguments(arguments, &parts[..parts.len() - 1], closure.span).map(|()| parts[parts.len() - 1].clone())
    }

    /// rustc knows an unmarked constant's type. Here the method has to tell it, and rustc confirms the guess.
    fn guess_receiver(&mut self, receiver: &Ty, method: &Name) -> Result<Ty> {
        if let Some(class) = self.unknowns.class(receiver) {
            if !self.depends_on_plain_constant(receiver) {
                return Err(invalid(method.span, "the number's type is ambiguous"));
            }
            let float = class != Class::Integer && library::names(&Ty::F32).any(|name| name == method.text);
            self.unknowns.unify(receiver, if float { &Ty::F32 } else { &Ty::USIZE }, method.span)?;
        }
        Ok(self.unknowns.deep(receiver))
    }

    pub fn resolve_late_methods(&mut self) -> Result<()> {
        for deferred in std::mem::take(&mut self.deferred) {
            if let Deferred::Method { call, name, receiver } = deferred {
                let def = self.world.member(&self.unknowns.deep(&receiver), &name)?;
                self.body.callees.insert(call, Callee::Def(def));
            }
        }
        Ok(())
    }

    fn defined(&mut self, def: Def, span: Span) -> Result<(Callee, Vec<Ty>, Ty)> {
        let signature = self.world.signature(&def, span)?;
        Ok((Callee::Def(def), signature.params.clone(), signature.result.clone()))
    }

    fn arguments(&mut self, arguments: &[Expr], params: &[Ty], span: Span) -> Result<()> {
        if arguments.len() != params.len() {
            return Err(invalid(span, "the number of arguments is wrong"));
        }
        arguments.iter().zip(params).try_for_each(|(argument, param)| self.expect(argument, param))
    }
}

/// A struct's `clone` may be the user's own.
pub fn clones_by_copy(ty: &Ty) -> bool {
    match ty {
        Ty::Struct(_) | Ty::Slice(_) => false,
        Ty::Array(element, _) => clones_by_copy(element),
        _ => ty.parts().all(|part| clones_by_copy(&part)),
    }
}
