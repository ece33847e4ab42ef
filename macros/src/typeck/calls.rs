//! Calls of functions and methods.

use super::body::Checker;
use super::infer::Class;
use super::operators::Deferred;
use super::{Def, FreeFunction, Named, invalid};
use crate::ast::{Expr, ExprId, Name, Path};
use crate::diagnostic::{Result, Span};
use crate::library;
use crate::types::Ty;

#[derive(Clone)]
pub enum Callee {
    Def(Def),
    Intrinsic(Intrinsic),
}

/// Calls that no signature in the subset can describe.
#[derive(Clone, Copy, PartialEq)]
pub enum Intrinsic {
    Construct,
    Convert,
    Clone,
    SwapPlaces,
    Len,
    IsEmpty,
    SwapElements,
    Rev,
    StepBy,
}

impl Checker<'_> {
    pub fn call(&mut self, call: ExprId, path: &Path, arguments: &[Expr]) -> Result<Ty> {
        let span = path.span;
        let name = |text: &str| Name { text: text.into(), span };
        let (callee, params, result) = match self.world.resolve(self.def, path)? {
            Named::Def(def) => self.defined(def, span)?,
            Named::Type(ty) | Named::Function(FreeFunction::Constructor(ty)) => {
                (Callee::Intrinsic(Intrinsic::Construct), ty.parts().collect(), ty)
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
        let receiver = self.expr(&arguments[0]).and_then(|ty| self.known(&ty, span))?;
        let intrinsic = |intrinsic, params: &[Ty], result| (Callee::Intrinsic(intrinsic), params.to_vec(), result);
        let (callee, params, result) = match (&receiver, name.text.as_str()) {
            (Ty::Slice(_) | Ty::Array(..), "len") => intrinsic(Intrinsic::Len, &[], Ty::USIZE),
            (Ty::Slice(_) | Ty::Array(..), "is_empty") => intrinsic(Intrinsic::IsEmpty, &[], Ty::BOOL),
            (Ty::Slice(_) | Ty::Array(..), "swap") => intrinsic(Intrinsic::SwapElements, &[Ty::USIZE; 2], Ty::unit()),
            (Ty::Iter(_), "rev") => intrinsic(Intrinsic::Rev, &[], receiver.clone()),
            (Ty::Iter(_), "step_by") => intrinsic(Intrinsic::StepBy, &[Ty::USIZE], receiver.clone()),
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
fn clones_by_copy(ty: &Ty) -> bool {
    match ty {
        Ty::Struct(_) | Ty::Slice(_) => false,
        Ty::Array(element, _) => clones_by_copy(element),
        _ => ty.parts().all(|part| clones_by_copy(&part)),
    }
}
