//! Closures, which are inlined at each call.

use std::rc::Rc;

use super::places::Loc;
use super::{Builder, Flow, Val, not_data};
use crate::ast::Closure;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::Value;
use crate::types::Ty;

impl Builder<'_> {
    pub fn closure(&mut self, closure: &Rc<Closure>, span: Span) -> Result<Val> {
        let locals = &self.frame().locals;
        let moved: Rc<[_]> =
            closure.moved.iter().filter_map(|local| Some((*local, locals.get(local)?.clone()))).collect();
        if moved.iter().any(|(_, loc)| matches!(loc, Loc::Place(_))) {
            return Err(Diagnostic::new(
                span,
                "a kernel cannot move a mutable variable into a closure",
                "leave out `move`",
            ));
        }
        Ok(Val::Closure(closure.clone(), moved))
    }

    pub fn invoke(&mut self, closure: &Val, arguments: Vec<Val>, span: Span) -> Flow {
        let Val::Closure(closure, moved) = self.dereferenced(closure.clone(), span)? else {
            return Err(not_data(span).into());
        };
        let Ty::Closure(types) = self.frame().types.exprs[&closure.id].clone() else {
            return Err(not_data(span).into());
        };
        // The locals that it moved may have been bound anew since, by another call of the closure that made it.
        let locals = &mut self.frame().locals;
        let current =
            Vec::from_iter(moved.iter().filter_map(|(local, loc)| Some((*local, locals.insert(*local, loc.clone())?))));
        for (((pattern, _), argument), ty) in closure.params.iter().zip(arguments).zip(types.iter()) {
            self.bind(pattern, Loc::Temp(argument), ty, pattern.span)?;
        }
        let result = self.leavable(Some(closure.id), closure.body.span, |builder| builder.expr(&closure.body));
        self.frame().locals.extend(current.into_iter().rev());
        result
    }

    /// What a closure that returns a `bool` says of a value.
    pub fn holds_for(&mut self, test: &Val, argument: Val, span: Span) -> Flow<Value> {
        self.invoke(test, vec![argument], span).and_then(|verdict| Ok(self.data(verdict, span)?))
    }
}
