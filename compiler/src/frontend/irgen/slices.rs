//! The methods of slices and arrays.

use super::places::{Loc, behind_references, unknown_member};
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::Span;
use crate::frontend::ast::BinaryOp;
use crate::frontend::typeck::{Adaptor, SliceMethod};
use crate::ir::{Message, Op, Step};
use crate::types::Ty;

impl Builder<'_> {
    /// `ty` is the result's type.
    pub fn slice_method(
        &mut self,
        method: SliceMethod,
        mut arguments: Vec<Val>,
        ty: &Ty,
        span: Span,
    ) -> Flow {
        let receiver = arguments.remove(0);
        let argument = arguments.pop().unwrap_or(UNIT);
        let slice = behind_references(Loc::Temp(receiver.clone()));
        let (len, _) = self.length(&slice);
        let zero = self.values().usize(0);
        match method {
            _ if slice.members().is_some()
                && !matches!(method, SliceMethod::Len | SliceMethod::Iter) =>
            {
                Err(unknown_member(span).into())
            }
            SliceMethod::Len => Ok(Val::Data(len)),
            SliceMethod::IsEmpty => Ok(Val::Data(self.values().test(Op::Eq, len, zero))),
            SliceMethod::Iter => Ok(Val::Iter(self.iterator(receiver))),
            SliceMethod::ToVec => {
                let elements = self.iterator(receiver);
                self.collected(&elements, ty, span)
            }
            SliceMethod::Windows | SliceMethod::Chunks | SliceMethod::ChunksExact => {
                let size = self.data(argument, span)?;
                Ok(self.pieces(method, slice, size, span))
            }
            SliceMethod::Get | SliceMethod::First | SliceMethod::Last => {
                let one = self.values().usize(1);
                let (index, ok) = match method {
                    SliceMethod::Get => {
                        let ok =
                            self.compare(BinaryOp::Lt, argument.clone(), Val::Data(len), span)?;
                        (self.wide(argument, span)?.low, ok)
                    }
                    SliceMethod::First => (zero, self.values().test(Op::Lt, zero, len)),
                    _ => (
                        self.values().binary(Op::Sub, len, one),
                        self.values().test(Op::Lt, zero, len),
                    ),
                };
                let found = |builder: &mut Self| {
                    let element = builder.project(slice, Step::Index(index));
                    builder
                        .read(element, span)
                        .map_err(Into::into)
                        .and_then(|val| builder.some(ty, val, span))
                };
                self.branch(ok, span, found, |builder| builder.none(ty, span))
            }
            SliceMethod::SplitAt => {
                let middle = self.data(argument, span)?;
                let within = self.values().test(Op::Le, middle, len);
                let rest = self.values().binary(Op::Sub, len, middle);
                self.check(within, Message::new("mid > len"), span);
                let halves = [(zero, middle), (middle, rest)]
                    .map(|(start, len)| self.slice(slice.clone(), start, len));
                Ok(Val::Tuple(halves.map(|half| Val::Ref(half.into())).into()))
            }
            SliceMethod::Swap => {
                let a = self.checked_element(slice.clone(), arguments.remove(0), span)?;
                let b = self.checked_element(slice, argument, span)?;
                Ok(self.swap(a, b, span)?)
            }
            SliceMethod::Fill => {
                let value = self.exact(argument, span)?;
                let elements = self.iterator(receiver);
                self.each_item(&elements, span, |builder, element, _| {
                    builder.set(element, value.into(), span)
                })
            }
            SliceMethod::CopyFromSlice => {
                let (source_len, _) = self.length(&Loc::Temp(argument.clone()));
                let same = self.values().test(Op::Eq, source_len, len);
                let message = "copy_from_slice: source slice length ({}) does not match destination slice length ({})";
                self.check(same, Message::with(message, &[source_len, len]), span);
                let pairs = self
                    .adapt(Adaptor::Zip, vec![receiver, argument], span)
                    .map(|zipped| self.iterator(zipped))?;
                self.each_item(&pairs, span, |builder, pair, _| match pair {
                    Val::Tuple(pair) => builder.set(pair[0].clone(), pair[1].clone(), span),
                    _ => unreachable!("`zip` gives pairs"),
                })
            }
        }
    }

    /// `*target = *source`
    fn set(&mut self, target: Val, source: Val, span: Span) -> Flow {
        let value = self.dereferenced(source, span)?;
        Ok(self
            .write(behind_references(Loc::Temp(target)), value, span)
            .map(|()| UNIT)?)
    }
}
