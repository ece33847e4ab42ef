//! Iterators, each as a count and a way to find its k-th item, which is what a parallel loop needs.

use std::rc::Rc;

use super::places::Loc;
use super::{Builder, Flow, Val};
use crate::ast::Expr;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{Op, Panic, Step, Value};
use crate::types::{Scalar, Ty};

pub struct Iter {
    count: Value,
    /// False if there are 2^32 items, as in `0..=u32::MAX`, for which `count` is 0. `step_by` can still thin them.
    countable: Value,
    items: Items,
}

enum Items {
    From(Value),
    Elements { of: Loc, by_reference: bool },
    Reversed(Rc<Iter>),
    Stepped(Rc<Iter>, Value),
}

impl Builder<'_> {
    pub fn range(&mut self, start: Option<&Expr>, end: Option<&Expr>, inclusive: bool, span: Span) -> Flow {
        let (Some(start), Some(end)) = (start, end) else {
            return Err(Diagnostic::new(span, "this range needs both its ends", "give them, or use `loop`").into());
        };
        let (start, end) = (self.value(start)?, self.value(end)?);
        let ty = self.ty(start);
        let values = self.values();
        let mut countable = values.bool(true);
        if let (true, Some((least, greatest))) = (inclusive, ty.as_scalar().map(Scalar::range)) {
            let [least, greatest] = [least, greatest].map(|it| values.op(Op::Const(it as u32), ty.clone(), &[]));
            let (late, early) = (values.test(Op::Lt, least, start), values.test(Op::Lt, end, greatest));
            countable = values.binary(Op::Or, late, early);
        }
        let count = values.op(Op::Count { inclusive }, Ty::USIZE, &[start, end]);
        let mut range = Iter { count, countable, items: Items::From(start) };
        if ty == Ty::USIZE {
            // The passes rely on arithmetic in `usize` never wrapping.
            self.count(&range, span);
            range.countable = self.values().bool(true);
        }
        Ok(Val::Iter(range.into()))
    }

    pub fn count(&mut self, iterator: &Iter, span: Span) -> Value {
        self.check(iterator.countable, Panic::new("this range has 2^32 items, one more than a GPU counts"), span);
        iterator.count
    }

    /// `IntoIterator`.
    pub fn iterator(&mut self, val: Val) -> Rc<Iter> {
        let by_reference = matches!(val, Val::Ref(_));
        match super::places::behind_references(Loc::Temp(val)) {
            Loc::Temp(Val::Iter(iterator)) => iterator,
            of => {
                let (count, countable) = (self.length(&of).0, self.values().bool(true));
                Iter { count, countable, items: Items::Elements { of, by_reference } }.into()
            }
        }
    }

    pub fn reversed(&mut self, items: Val) -> Val {
        let inner = self.iterator(items);
        Val::Iter(Iter { count: inner.count, countable: inner.countable, items: Items::Reversed(inner) }.into())
    }

    pub fn stepped(&mut self, items: Val, step: Value, span: Span) -> Val {
        let (inner, zero) = (self.iterator(items), self.values().usize(0));
        let moves = self.values().test(Op::Lt, zero, step);
        self.check(moves, Panic::new("assertion failed: step != 0"), span);
        let values = self.values();
        let (one, greatest) = (values.usize(1), values.usize(u32::MAX));
        let (usual, whole_steps) =
            (values.binary(Op::DivCeil, inner.count, step), values.binary(Op::Div, greatest, step));
        let (of_all, thins) = (values.binary(Op::Add, whole_steps, one), values.test(Op::Lt, one, step));
        let (count, countable) =
            (values.select(inner.countable, usual, of_all), values.binary(Op::Or, inner.countable, thins));
        Val::Iter(Iter { count, countable, items: Items::Stepped(inner, step) }.into())
    }

    /// The item at a position below the count, so that nothing here can overflow.
    pub fn item(&mut self, iterator: &Iter, position: Value, span: Span) -> Result<Val> {
        let values = self.values();
        match &iterator.items {
            Items::From(start) => {
                let offset = values.op(Op::Cast, values[*start].ty.clone(), &[position]);
                Ok(Val::Data(values.binary(Op::Add, *start, offset)))
            }
            Items::Elements { of, by_reference } => match self.project(of.clone(), Step::Index(position)) {
                element if *by_reference => Ok(Val::Ref(element.into())),
                element => self.read(element, span),
            },
            Items::Reversed(inner) => {
                let one = values.usize(1);
                let last = values.binary(Op::Sub, inner.count, one);
                let position = values.binary(Op::Sub, last, position);
                self.item(inner, position, span)
            }
            Items::Stepped(inner, step) => {
                let position = values.binary(Op::Mul, position, *step);
                self.item(inner, position, span)
            }
        }
    }
}
