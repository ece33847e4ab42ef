//! Marked constants. Those that take statements to compute, as a `const fn` with a loop does, are computed here.

use super::interpreter::{self, Known, Stuck};
use super::places::Loc;
use super::{Builder, Flow, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::ItemKind;
use crate::frontend::typeck::Def;
use crate::ir::{Kind, Op, Value};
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
        let (start, sequential) = (
            self.block.len(),
            std::mem::replace(&mut self.sequential, true),
        );
        let val = self.in_frame(def, span, |builder| builder.expr(value));
        self.sequential = sequential;
        let val = match val? {
            val @ Val::Tuple(_) if self.world.defined_type(def)?.is_data() => {
                Val::Data(self.data(val, span)?)
            }
            val => val,
        };
        let target = if let Val::Ref(target) = &val {
            Loc::clone(target)
        } else {
            Loc::Temp(val.clone())
        };
        let Loc::Temp(Val::Data(value)) = target else {
            return Ok(val);
        };
        let Some(value) = self.literal(def, start, value, span)? else {
            return Ok(val);
        };
        if matches!(self.ty(value), Ty::Array(..)) {
            self.values().set_name(value, &def.item().name.text);
        }
        let val = if let Val::Ref(_) = val {
            Val::Data(value).borrowed()
        } else {
            Val::Data(value)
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
        let why = match interpreter::run(&self.program, &self.block[start..], value) {
            Ok(known) => {
                self.block.truncate(start);
                return Ok(Some(self.known(&known, self.ty(value))));
            }
            Err(Stuck::TooLong) => "it takes too many steps".into(),
            Err(_) if self.ty(value).words() <= SMALL_CONSTANT => return Ok(None),
            Err(Stuck::Panics) => "it panics, or needs more than 32 bits of a `usize`".into(),
            Err(Stuck::Unmarked) => "it names a constant that is not marked #[device]".into(),
            Err(Stuck::Calls(name)) => format!("it calls `{name}`"),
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

    fn known(&mut self, known: &Known, ty: Ty) -> Value {
        match known {
            Known::Bits(bits) => self.values().op(Op::Const(*bits), ty, &[]),
            Known::Parts(parts) => {
                let parts = Vec::from_iter(
                    parts
                        .iter()
                        .zip(ty.parts())
                        .map(|(part, ty)| self.known(part, ty)),
                );
                self.values().op(Op::Compose, ty, &parts)
            }
        }
    }
}
