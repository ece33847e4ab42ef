//! Building structs and enums, and the methods of `Option`.

use super::places::Loc;
use super::wide::Exact;
use super::{Builder, Flow, Val, holds_reference, not_data};
use crate::diagnostic::{Result, Span};
use crate::frontend::typeck::OptionMethod;
use crate::ir::{Message, Op, Value};
use crate::types::{NONE, SOME, Scalar, Ty};

impl Builder<'_> {
    /// A struct or a variant from those of its parts that are given. The others are zero.
    pub fn construct(&mut self, ty: Ty, variant: Option<u32>, given: &[(u32, Exact)]) -> Exact {
        let mut parts = vec![None; ty.arity() as usize];
        if let Some(variant) = variant {
            parts[0] = Some(self.values().word(variant).into());
        }
        for &(index, part) in given {
            parts[index as usize] = Some(part);
        }
        let parts = parts.into_iter().zip(ty.parts());
        let parts =
            Vec::from_iter(parts.map(|(part, ty)| part.unwrap_or_else(|| self.zero(ty).into())));
        self.compose(Op::Compose, ty, &parts)
    }

    pub fn zero(&mut self, ty: Ty) -> Value {
        match &ty {
            Ty::Scalar(scalar) => self.values().constant(*scalar, 0),
            Ty::Array(element, _) => {
                let element = self.zero(Ty::clone(element));
                self.values().op(Op::Repeat, ty, &[element])
            }
            _ => self.construct(ty, None, &[]).low,
        }
    }

    /// The same from values in the order of the fields.
    pub fn construct_in_order(
        &mut self,
        ty: Ty,
        variant: Option<u32>,
        fields: Vec<Val>,
        span: Span,
    ) -> Result<Val> {
        if !ty.is_data() && variant.is_none() {
            return Ok(Val::Tuple(fields));
        } else if !ty.is_data() || fields.iter().any(holds_reference) {
            return Err(not_data(span));
        }
        let parts = ty.fields_of(variant).into_iter().zip(fields);
        let given = parts
            .map(|((_, index), val)| Ok((index, self.exact(val, span)?)))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.construct(ty, variant, &given).into())
    }

    pub fn some(&mut self, ty: &Ty, payload: Val, span: Span) -> Flow {
        Ok(self.construct_in_order(ty.clone(), Some(SOME), vec![payload], span)?)
    }

    pub fn none(&mut self, ty: &Ty, span: Span) -> Flow {
        Ok(self.construct_in_order(ty.clone(), Some(NONE), Vec::new(), span)?)
    }

    /// Whether an option has a value, and that value.
    pub fn open(&mut self, option: Val, span: Span) -> Result<(Value, Val)> {
        let option = self.exact(option, span)?;
        let is_some = self.is_variant(Loc::Temp(option.into()), SOME, span)?;
        Ok((is_some, self.part(option, 1, span)?.into()))
    }

    pub fn unwrap(&mut self, option: Val, message: &str, span: Span) -> Flow {
        let (is_some, payload) = self.open(option, span)?;
        self.check(is_some, Message::new(message), span);
        Ok(payload)
    }

    /// `ty` is the result's type.
    pub fn option_method(
        &mut self,
        method: OptionMethod,
        arguments: Vec<Val>,
        ty: &Ty,
        span: Span,
    ) -> Flow {
        use OptionMethod::*;
        let receiver = arguments[0].clone();
        let first = arguments.get(1).cloned();
        let last = arguments[arguments.len() - 1].clone();
        let (is_some, payload) = match method {
            Unwrap => {
                return self.unwrap(
                    receiver,
                    "called `Option::unwrap()` on a `None` value",
                    span,
                );
            }
            Then | ThenSome => (self.data(receiver.clone(), span)?, last.clone()),
            _ => self.open(receiver.clone(), span)?,
        };
        let with_value = |builder: &mut Self| match method {
            IsSome | IsNone => Ok(Val::Data(builder.values().bool(method == IsSome))),
            Unwrap | UnwrapOr | UnwrapOrElse => Ok(payload),
            Or => Ok(receiver),
            ThenSome => builder.some(ty, payload, span),
            Then => builder
                .invoke(&last, Vec::new(), span)
                .and_then(|value| builder.some(ty, value, span)),
            Map => builder
                .invoke(&last, vec![payload], span)
                .and_then(|value| builder.some(ty, value, span)),
            MapOr | AndThen | IsSomeAnd | IsNoneOr => builder.invoke(&last, vec![payload], span),
            Filter => {
                let keeps = builder.apply_to(&last, [payload.borrowed()], span)?;
                builder.branch(
                    keeps,
                    span,
                    |_| Ok(receiver),
                    |builder| builder.none(ty, span),
                )
            }
        };
        let without = |builder: &mut Self| match (method, first) {
            (IsSome | IsNone | IsSomeAnd | IsNoneOr, _) => Ok(Val::Data(
                builder.values().bool(matches!(method, IsNone | IsNoneOr)),
            )),
            (UnwrapOr, Some(default)) => Ok(builder.dereferenced(default, span)?),
            (Or | MapOr, Some(default)) => Ok(default),
            (UnwrapOrElse, _) => builder.invoke(&last, Vec::new(), span),
            _ => builder.none(ty, span),
        };
        self.branch(is_some, span, with_value, without)
    }

    /// An enum without fields, as its discriminant.
    pub fn discriminant(&mut self, value: Value, span: Span) -> Value {
        let tag = self.values().part(value, 0);
        let mut chosen = self.values().cast(tag, Scalar::I32);
        for (variant, index) in self.ty(value).variants().iter().zip(0..) {
            if variant.discriminant != index {
                let values = self.values();
                let index = values.word(index as u32);
                let is_this = values.test(Op::Eq, tag, index);
                let number = values.number(Scalar::I32, variant.discriminant);
                chosen = values.select(is_this, number, chosen);
                chosen = self.keep_shallow(chosen, "discriminant", span);
            }
        }
        chosen
    }
}
