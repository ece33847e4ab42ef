//! Marked constants. Those that take statements to compute, as a `const fn` with a loop does, are computed here.

use super::places::Loc;
use super::wide::{Exact, Wide};
use super::{Builder, Context, Flow, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::ItemKind;
use crate::frontend::typeck::Def;
use crate::ir::interpreter::{self, Datum, Ending};
use crate::ir::{Kind, Op, Value};
use crate::limits;
use crate::types::Ty;

/// Up to this many words, a constant that cannot be computed now is cheap enough to compute where it is used.
const SMALL_CONSTANT: u32 = 16;

impl Builder<'_> {
    pub fn constant(&mut self, def: &Def, span: Span) -> Flow {
        if let Some(val) = self.constants.get(def) {
            return Ok(val.clone());
        }
        let ItemKind::Const { value, .. } = &def.item().kind else {
            return Err(not_data(span).into());
        };
        let start = self.block.len();
        let context = Context {
            sequential: true,
            ..self.context
        };
        let val = self.within(context, |builder| {
            builder.in_frame(def, span, |builder| builder.expr(value))
        });
        let val = match val? {
            val @ Val::Tuple(_) if self.world.defined_type(def)?.is_data() => {
                self.exact(val, span)?.into()
            }
            val => val,
        };
        let target = match &val {
            Val::Ref(target) => Loc::clone(target),
            _ => Loc::Temp(val.clone()),
        };
        let known = match target {
            Loc::Temp(Val::Data(value)) => self.literal(def, start, value, span)?.map(Val::Data),
            Loc::Temp(Val::Wide(Wide { low, high })) => {
                let pair = self.paired(Exact {
                    low,
                    high: Some(high),
                });
                self.literal(def, start, pair, span)?
                    .map(|pair| self.unpaired(pair))
            }
            _ => None,
        };
        let Some(known) = known else {
            return Ok(val);
        };
        if let Val::Data(value) | Val::Wide(Wide { low: value, .. }) = known
            && matches!(self.ty(value), Ty::Array(..))
        {
            self.values().set_name(value, &def.item().name.text);
        }
        let val = if let Val::Ref(_) = val {
            known.borrowed()
        } else {
            known
        };
        self.constants.insert(def.clone(), val.clone());
        Ok(val)
    }

    /// The value in terms of literals, in place of the block's statements from `start` on.
    fn literal(
        &mut self,
        def: &Def,
        start: usize,
        value: Value,
        span: Span,
    ) -> Result<Option<Value>> {
        if self.block[start..]
            .iter()
            .all(|statement| matches!(statement.kind, Kind::Let(_)))
        {
            return Ok(self.values().is_constant(value).then_some(value));
        }
        let steps = limits::CONSTANT_STEPS;
        let why = match interpreter::constant(&self.program, &self.block[start..], value, steps)
            .ending
        {
            Ending::Returned(scalars) if !scalars.iter().any(|(_, datum)| datum.is_undefined()) => {
                self.block.truncate(start);
                let mut scalars = scalars.into_iter().map(|(_, datum)| datum);
                return Ok(Some(self.known(&mut scalars, self.ty(value))));
            }
            Ending::OutOfSteps => "it takes too many steps",
            _ if self.ty(value).words() <= SMALL_CONSTANT => return Ok(None),
            Ending::Panicked(_) | Ending::Refused(_) => {
                "it panics, or needs more than 32 bits of a `usize`"
            }
            // Nothing else in a constant is undefined.
            Ending::Returned(_) | Ending::Faulted(_) => {
                "it names a constant that is not marked #[device]"
            }
        };
        let message = format!(
            "a kernel cannot work out `{}` at build time, as {why}",
            def.item().name.text
        );
        Err(Diagnostic::new(
            self.site(span),
            message,
            "pass it to the kernel, as a value or in a buffer",
        ))
    }

    /// A literal that is made of the next scalars.
    fn known(&mut self, scalars: &mut impl Iterator<Item = Datum>, ty: Ty) -> Value {
        if ty.as_scalar().is_some() {
            let datum = scalars.next().expect("the result has this type");
            return self.values().op(Op::Const(datum.bits), ty, &[]);
        }
        let parts = Vec::from_iter(ty.parts().map(|part| self.known(scalars, part)));
        self.values().op(Op::Compose, ty, &parts)
    }
}
