//! The calls that no signature in the subset can describe.

use super::patterns::dereference;
use super::places::{Loc, behind_references};
use super::wide::Wide;
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::typeck::Intrinsic;
use crate::ir::{Message, Op, Step, Value};
use crate::types::{Scalar, Ty};

/// An array up to this long is made without a loop.
const UNROLLED: u32 = 32;

impl Builder<'_> {
    /// `ty` is the result's type.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Vec<Val>,
        ty: Ty,
        span: Span,
    ) -> Flow {
        let [first, last] =
            [arguments.first(), arguments.last()].map(|argument| argument.cloned().unwrap_or(UNIT));
        let place = |reference: &Val| dereference(Loc::Temp(reference.clone()));
        Ok(match intrinsic {
            Intrinsic::Clone => first,
            Intrinsic::Default => Val::Data(self.default_of(&ty, span)?),
            Intrinsic::Convert => match self.dereferenced(first, span)? {
                ref same @ (Val::Data(low) | Val::Wide(Wide { low, .. })) if self.ty(low) == ty => {
                    same.clone()
                }
                other => {
                    let value = self.data(other, span)?;
                    let mut scalars = self.values().scalars(value).into_iter();
                    Val::Data(self.convert(&mut scalars, &ty))
                }
            },
            Intrinsic::SwapPlaces => match (place(&first), place(&last)) {
                (Loc::Temp(Val::Vec(a)), Loc::Temp(Val::Vec(b))) => {
                    self.swap_scratch(&a, &b, span)?
                }
                (a, b) => self.swap(a, b, span)?,
            },
            Intrinsic::Replace => {
                let old = self.read(place(&first), span)?;
                self.write(place(&first), last, span).map(|()| old)?
            }
            Intrinsic::FetchAdd => {
                self.read_modify_write(Op::FetchAdd, place(&first), last, span)?
            }
            Intrinsic::Exchange => {
                self.read_modify_write(Op::Exchange, place(&first), last, span)?
            }
            Intrinsic::FromFn => self.array_of(ty, span, |builder, index| {
                builder.invoke(&last, vec![Val::Data(index)], span)
            })?,
            Intrinsic::MapArray => self.array_of(ty, span, |builder, index| {
                let element = builder.project(
                    behind_references(Loc::Temp(first.clone())),
                    Step::Index(index),
                );
                let element = builder.read(element, span)?;
                builder.invoke(&last, vec![element], span)
            })?,
        })
    }

    pub fn swap(&mut self, a: Loc, b: Loc, span: Span) -> Result<Val> {
        let (was_a, was_b) = (self.read(a.clone(), span)?, self.read(b.clone(), span)?);
        self.write(a, was_b, span)?;
        self.write(b, was_a, span).map(|()| UNIT)
    }

    /// A load and a store like any others, until `parallelise` finds that iterations share the place.
    fn read_modify_write(&mut self, op: Op, place: Loc, argument: Val, span: Span) -> Result<Val> {
        let argument = self.data(argument, span)?;
        let old = self
            .read(place.clone(), span)
            .and_then(|old| self.data(old, span))?;
        if !matches!(self.ty(old), Ty::U32 | Ty::I32 | Ty::USIZE) {
            return Err(Diagnostic::reported_elsewhere(
                span,
                "`fetch_add` and `exchange` take a `u32`, an `i32` or a `usize`",
            ));
        }
        let new = self.values().binary(op.clone(), old, argument);
        self.write(place, Val::Data(new), span)?;
        if op == Op::FetchAdd && self.ty(old) == Ty::USIZE {
            let fits = self.values().test(Op::SumFits, old, argument);
            self.check(fits, Message::usize_overflow(), span);
        }
        Ok(Val::Data(old))
    }

    fn array_of(
        &mut self,
        ty: Ty,
        span: Span,
        mut element: impl FnMut(&mut Self, Value) -> Flow,
    ) -> Flow {
        if !ty.is_data() {
            return Err(not_data(span).into());
        } else if ty.arity() <= UNROLLED {
            let mut elements = Vec::new();
            for index in 0..ty.arity() {
                let index = self.values().usize(index);
                let val = element(self, index)?;
                elements.push(self.exact(val, span)?);
            }
            return Ok(self.compose(Op::Compose, ty, &elements).into());
        }
        let len = self.values().usize(ty.arity());
        let array = self.storage("array", ty, span);
        let indices = self.positions(len);
        self.each(&indices, None, span, |builder, _, round| {
            let val = element(builder, round.position)?;
            let value = builder.exact(val, span)?;
            builder.keep(array.then(Step::Index(round.position)), value, span)?;
            Ok(UNIT)
        })?;
        Ok(self.fetch(array, span).into())
    }

    fn default_of(&mut self, ty: &Ty, span: Span) -> Flow<Value> {
        let within = self.frame().def.clone();
        let variant = ty
            .variants()
            .iter()
            .position(|variant| variant.is_default)
            .map(|index| index as u32);
        let parts = match ty {
            Ty::Struct(own) if !own.definition.derives.default => {
                let help = "put #[derive(Default)] below #[device], or its `impl` into the same #[device] mod";
                let unseen = || {
                    Diagnostic::new(
                        span,
                        format!("a kernel cannot see the default of `{ty}`"),
                        help,
                    )
                };
                let own = self
                    .world
                    .own_default(&within, ty, span)?
                    .ok_or_else(unseen)?;
                return self.apply_to(&Val::Function(own), [], span);
            }
            _ if !ty.is_data() => return Err(not_data(span).into()),
            _ if variant.is_some() => return Ok(self.construct(ty.clone(), variant, &[]).low),
            Ty::Scalar(_) | Ty::Vector(..) => return Ok(self.zero(ty.clone())),
            Ty::Matrix(size) => {
                let identity = Vec::from_iter(
                    (0..size * size)
                        .map(|at| self.values().number(Scalar::U32, at % (size + 1) == 0)),
                );
                return Ok(self.convert(&mut identity.into_iter(), ty));
            }
            _ => ty
                .parts()
                .map(|part| self.default_of(&part, span))
                .collect::<Flow<Vec<_>>>()?,
        };
        Ok(self.values().op(Op::Compose, ty.clone(), &parts))
    }
}
