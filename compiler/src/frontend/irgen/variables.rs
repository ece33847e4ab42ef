//! The variables that the kernel and the compiler declare.

use super::places::Loc;
use super::{Builder, Val};
use crate::diagnostic::{Result, Span};
use crate::ir::{Kind, Place, Value};
use crate::limits;
use crate::types::Ty;

impl Builder<'_> {
    /// Puts each piece of data in a value into a variable.
    pub fn changeable(&mut self, name: &str, val: Val, span: Span) -> Result<Loc> {
        match val {
            Val::Data(_) | Val::Wide(_) => self.variable(name, val, span).map(Loc::Place),
            Val::Tuple(parts) => parts
                .into_iter()
                .map(|part| self.changeable(name, part, span))
                .collect::<Result<_>>()
                .map(Loc::Parts),
            val => Ok(Loc::Temp(val)),
        }
    }

    pub fn variable(&mut self, name: &str, val: Val, span: Span) -> Result<Place> {
        let value = self.exact(val, span)?;
        let place = self.storage(name, self.ty(value.low), span);
        self.keep(place.clone(), value, span).map(|()| place)
    }

    /// A variable for the compiler's own values, none of which is wide.
    pub fn accumulator(&mut self, name: &str, start: Value, span: Span) -> Place {
        let place = self.declare(name, self.ty(start), span);
        self.emit(Kind::Store(place.clone(), start), span);
        place
    }

    pub fn declare(&mut self, name: &str, ty: Ty, span: Span) -> Place {
        let var = self.program.new_var(name, ty);
        self.emit(Kind::Declare(var), span);
        var.into()
    }

    /// Cuts a long chain of operations by passing it through a variable, which bounds every recursion over values.
    pub fn keep_shallow(&mut self, value: Value, name: &str, span: Span) -> Value {
        if self.values().height(value) as usize <= limits::NESTING {
            return value;
        }
        let cut = self.accumulator(name, value, span);
        self.load(cut, span)
    }
}
