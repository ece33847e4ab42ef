//! Closures, which are inlined at each call.

use std::rc::Rc;

use super::places::Loc;
use super::{Builder, Flow, Frame, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::Closure;
use crate::hash::HashMap;
use crate::ir::Value;
use crate::types::Ty;

/// A closure, and the body that made it, with the locals that it names.
pub struct Captured {
    closure: Rc<Closure>,
    frame: Frame,
}

impl Builder<'_> {
    pub fn closure(&mut self, closure: &Rc<Closure>, span: Span) -> Result<Val> {
        let Frame {
            def,
            callers,
            types,
            locals,
            caller,
            computes_only,
            ..
        } = &*self.frame();
        let locals = HashMap::from_iter(
            closure
                .captured
                .iter()
                .filter_map(|local| Some((*local, locals.get(local)?.clone()))),
        );
        if closure.moves
            && locals
                .values()
                .any(|loc| matches!(loc, Loc::Place(_) | Loc::Parts(_)))
        {
            return Err(Diagnostic::new(
                span,
                "a kernel cannot move a mutable variable into a closure",
                "leave out `move`",
            ));
        }
        let def = def.clone();
        let callers = callers.clone();
        let types = types.clone();
        let exits = HashMap::default();
        // `#[track_caller]` does not reach into a closure.
        let caller = caller.filter(|_| !def.is_marked());
        let frame = Frame {
            def,
            callers,
            types,
            locals,
            exits,
            caller,
            computes_only: *computes_only,
        };
        Ok(Val::Closure(
            Captured {
                closure: closure.clone(),
                frame,
            }
            .into(),
        ))
    }

    pub fn invoke(&mut self, closure: &Val, arguments: Vec<Val>, span: Span) -> Flow {
        match self.dereferenced(closure.clone(), span)? {
            Val::Function(def) => self.call_def(&def, arguments, span),
            Val::Closure(captured) => {
                self.frames.push(captured.frame.clone());
                let result = self.run(&captured.closure, arguments, span);
                self.frames.pop();
                result
            }
            _ => Err(not_data(span).into()),
        }
    }

    fn run(&mut self, closure: &Closure, arguments: Vec<Val>, span: Span) -> Flow {
        let Ty::Closure(types) = self.frame().types.exprs[&closure.id].clone() else {
            return Err(not_data(span).into());
        };
        for (((pattern, _), argument), ty) in closure.params.iter().zip(arguments).zip(types.iter())
        {
            self.bind(pattern, Loc::Temp(argument), ty, pattern.span)?;
        }
        self.leavable(Some(closure.id), closure.body.span, |builder| {
            builder.expr(&closure.body)
        })
    }

    /// What a closure that returns data makes of these arguments.
    pub fn apply_to(
        &mut self,
        closure: &Val,
        arguments: impl Into<Vec<Val>>,
        span: Span,
    ) -> Flow<Value> {
        self.invoke(closure, arguments.into(), span)
            .and_then(|result| Ok(self.data(result, span)?))
    }
}
