//! Iterators, each as a count and a way to find its k-th item, which is what a parallel loop needs.

use std::rc::Rc;

use super::places::{Loc, behind_references};
use super::surplus::{Access, Promises};
use super::{Builder, Flow, Val};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::ast::Expr;
use crate::frontend::typeck::SliceMethod;
use crate::ir::{Kind, Label, Message, Op, Value};
use crate::types::{Scalar, Ty};

const UNCOUNTABLE: &str = "this range has 2^32 items or more, which a GPU cannot count";

pub struct Iter {
    pub count: Value,
    /// False if there are 2^32 items, as in `0..=u32::MAX`, for which `count` is 0. `step_by` can still thin them.
    pub countable: Value,
    /// Whether a closure runs for each item, so that none can be left out unseen.
    pub calls: bool,
    /// Whether items are dropped, so that positions no longer count them.
    pub filters: bool,
    pub manner: Manner,
    pub promises: Promises,
    /// The most adaptors between it and a source.
    pub depth: usize,
    pub items: Items,
}

/// How a loop goes over the items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manner {
    AsMarked,
    InOrder,
    /// Written out for each, if their number is a constant.
    Unrolled,
}

pub enum Items {
    From(Value),
    Elements {
        of: Loc,
        by_reference: bool,
    },
    /// Sub-slices that start `step` apart. With `ragged`, the last may be short.
    Pieces {
        of: Loc,
        step: Value,
        size: Value,
        ragged: bool,
    },
    /// Every `step`-th item from `first`.
    Stepped {
        of: Rc<Iter>,
        first: Value,
        step: Value,
    },
    /// The first so many.
    Taken(Rc<Iter>, Value),
    Reversed(Rc<Iter>),
    Enumerated(Rc<Iter>),
    Zipped([Rc<Iter>; 2]),
    Copied(Rc<Iter>),
    Mapped(Rc<Iter>, Val),
    Filtered(Rc<Iter>, Val),
    /// What is inside the items that are `Some`.
    Present(Rc<Iter>),
}

impl Builder<'_> {
    fn source(&mut self, count: Value, items: Items) -> Iter {
        Iter {
            count,
            countable: self.values().bool(true),
            calls: false,
            filters: false,
            manner: Manner::AsMarked,
            promises: Promises::ALL,
            depth: 0,
            items,
        }
    }

    /// `0..count`
    pub fn positions(&mut self, count: Value) -> Iter {
        let zero = self.values().usize(0);
        self.source(count, Items::From(zero))
    }

    pub fn positions_in(&mut self, manner: Manner, count: Value) -> Iter {
        Iter {
            manner,
            ..self.positions(count)
        }
    }

    /// All items but the first, which the caller has made.
    pub fn after_first(&mut self, of: &Rc<Iter>) -> Iter {
        let one = self.values().usize(1);
        Iter {
            count: self.values().binary(Op::Sub, of.count, one),
            items: Items::Stepped {
                of: of.clone(),
                first: one,
                step: one,
            },
            ..**of
        }
    }

    pub fn range(
        &mut self,
        start: Option<&Expr>,
        end: Option<&Expr>,
        inclusive: bool,
        span: Span,
    ) -> Flow {
        let (Some(start), Some(end)) = (start, end) else {
            return Err(Diagnostic::new(
                span,
                "this range needs both its ends",
                "give them, or use `loop` or `enumerate`",
            )
            .into());
        };
        let (start, end) = (self.value(start)?, self.value(end)?);
        let ty = self.ty(start);
        let scalar = self.ty(start).lane().unwrap_or(Scalar::I32);
        let count = match scalar.is_wide() {
            true => self.wide_count(start, end, inclusive, span),
            false => self
                .values()
                .op(Op::Count { inclusive }, Ty::USIZE, &[start, end]),
        };
        let mut range = self.source(count, Items::From(start));
        if inclusive {
            range.promises.access = Access::InOrder;
        }
        if inclusive && scalar.width() == 32 {
            let values = self.values();
            let [least, greatest] =
                <[_; 2]>::from(scalar.range()).map(|number| values.number(scalar, number));
            let (late, early) = (
                values.test(Op::Lt, least, start),
                values.test(Op::Lt, end, greatest),
            );
            range.countable = values.binary(Op::Or, late, early);
        }
        if ty == Ty::USIZE {
            // The passes rely on arithmetic in `usize` never wrapping.
            self.count(&range, span);
            range.countable = self.values().bool(true);
        }
        Ok(Val::Iter(range.into()))
    }

    /// The number of items in a range of 64-bit integers.
    fn wide_count(&mut self, start: Value, end: Value, inclusive: bool, span: Span) -> Value {
        let values = self.values();
        let any = values.test(if inclusive { Op::Le } else { Op::Lt }, start, end);
        let distance = values.binary(Op::Sub, end, start);
        let distance = values.cast(distance, Scalar::U64);
        let most = values.number(Scalar::U64, u32::MAX - u32::from(inclusive));
        let none = values.unary(Op::Not, any);
        let few = values.test(Op::Le, distance, most);
        let countable = values.binary(Op::Or, none, few);
        let distance = values.cast(distance, Scalar::Usize);
        self.check(countable, Message::new(UNCOUNTABLE), span);
        let [zero, last] = [0, inclusive.into()].map(|number| self.values().usize(number));
        let count = self.values().binary(Op::Add, distance, last);
        self.values().select(any, count, zero)
    }

    pub fn count(&mut self, iterator: &Iter, span: Span) -> Value {
        self.check(iterator.countable, Message::new(UNCOUNTABLE), span);
        iterator.count
    }

    /// `IntoIterator`.
    pub fn iterator(&mut self, val: Val) -> Rc<Iter> {
        let by_reference = matches!(val, Val::Ref(_));
        match behind_references(Loc::Temp(val)) {
            Loc::Temp(Val::Iter(iterator)) => iterator,
            of => {
                let (count, _) = self.length(&of);
                let manner = of.members().map_or(Manner::AsMarked, |_| Manner::Unrolled);
                let mut elements = self.source(count, Items::Elements { of, by_reference });
                elements.manner = manner;
                if !by_reference {
                    elements.promises.access = Access::Owned;
                }
                elements.into()
            }
        }
    }

    /// `windows`, `chunks` or `chunks_exact`.
    pub fn pieces(&mut self, method: SliceMethod, of: Loc, size: Value, span: Span) -> Val {
        let len = self.length(&of).0;
        let one = self.values().usize(1);
        let is_windows = method == SliceMethod::Windows;
        self.check_positive(
            size,
            if is_windows {
                "window size must be non-zero"
            } else {
                "chunk size must be non-zero"
            },
            span,
        );
        let count = match method {
            SliceMethod::Windows => {
                self.values()
                    .op(Op::Count { inclusive: true }, Ty::USIZE, &[size, len])
            }
            SliceMethod::Chunks => self.values().binary(Op::DivCeil, len, size),
            _ => self.values().binary(Op::Div, len, size),
        };
        let items = Items::Pieces {
            of,
            step: if is_windows { one } else { size },
            size,
            ragged: method == SliceMethod::Chunks,
        };
        Val::Iter(self.source(count, items).into())
    }

    pub fn check_positive(&mut self, size: Value, message: &str, span: Span) {
        let zero = self.values().usize(0);
        let positive = self.values().test(Op::Lt, zero, size);
        self.check(positive, Message::new(message), span);
    }

    /// The item at a position below the count, so that nothing here can overflow. One that is filtered out
    /// continues the loop with this label. Without a label, it is known not to be.
    pub fn item(
        &mut self,
        iterator: &Iter,
        position: Value,
        label: Option<Label>,
        span: Span,
    ) -> Flow {
        let values = self.values();
        Ok(match &iterator.items {
            Items::From(start) => {
                let offset = values.op(Op::Cast, values[*start].ty.clone(), &[position]);
                Val::Data(values.binary(Op::Add, *start, offset))
            }
            Items::Elements { of, by_reference } => {
                match self.element(of.clone(), position, span)? {
                    element if *by_reference => Val::Ref(element.into()),
                    element => self.read(element, span)?,
                }
            }
            Items::Pieces {
                of,
                step,
                size,
                ragged,
            } => {
                let start = values.binary(Op::Mul, position, *step);
                let (whole, _) = self.length(of);
                let left = self.values().binary(Op::Sub, whole, start);
                let len = if *ragged {
                    self.values().binary(Op::Min, *size, left)
                } else {
                    *size
                };
                let is_chunk = step == size;
                let piece = self.slice(of.clone(), start, len);
                Val::Ref(match is_chunk {
                    true => self.as_chunk(piece, of, position, *size).into(),
                    false => piece.into(),
                })
            }
            Items::Stepped { of, first, step } => {
                let distance = values.binary(Op::Mul, position, *step);
                let position = values.binary(Op::Add, *first, distance);
                self.item(of, position, label, span)?
            }
            Items::Taken(of, _) => self.item(of, position, label, span)?,
            Items::Enumerated(of) => Val::Tuple(vec![
                Val::Data(position),
                self.item(of, position, label, span)?,
            ]),
            Items::Reversed(of) => {
                let one = values.usize(1);
                let last = values.binary(Op::Sub, of.count, one);
                let position = values.binary(Op::Sub, last, position);
                self.item(of, position, label, span)?
            }
            Items::Zipped(both) => Val::Tuple(
                both.iter()
                    .map(|side| self.item(side, position, label, span))
                    .collect::<Flow<_>>()?,
            ),
            Items::Copied(of) => self
                .item(of, position, label, span)
                .and_then(|item| Ok(self.dereferenced(item, span)?))?,
            Items::Mapped(of, map) => self
                .item(of, position, label, span)
                .and_then(|item| self.invoke(map, vec![item], span))?,
            Items::Present(of) => {
                let (is_some, item) = self
                    .item(of, position, label, span)
                    .and_then(|item| Ok(self.open(item, span)?))?;
                let Some(label) = label else { return Ok(item) };
                self.branch(
                    is_some,
                    span,
                    |_| Ok(item),
                    |builder| builder.go(Kind::Continue(label), span),
                )?
            }
            Items::Filtered(of, test) => {
                let item = self.item(of, position, label, span)?;
                let Some(label) = label else { return Ok(item) };
                let keeps = self.apply_to(test, [item.clone().borrowed()], span)?;
                self.branch(
                    keeps,
                    span,
                    |_| Ok(item),
                    |builder| builder.go(Kind::Continue(label), span),
                )?
            }
        })
    }
}
