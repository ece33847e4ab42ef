//! The methods of iterators that are loops. Each becomes the loop that one would write by hand, so the passes treat
//! both alike.

use std::rc::Rc;

use super::iterators::Iter;
use super::surplus::Pull;
use super::wide::Exact;
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::ast::{BinaryOp, Expr};
use crate::frontend::typeck::Consumer;
use crate::ir::{Kind, Op, Place, Value};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn consume(
        &mut self,
        call: &Expr,
        consumer: Consumer,
        mut arguments: Vec<Val>,
        span: Span,
    ) -> Flow {
        let ty = self.type_of(call);
        let items = self.iterator(arguments.remove(0));
        let function = arguments.pop().unwrap_or(UNIT);
        let pull = match consumer {
            Consumer::ForEach
            | Consumer::Fold
            | Consumer::Sum
            | Consumer::Product
            | Consumer::Count => Pull::fold(span),
            Consumer::Collect => self.collecting(&items, span)?,
            Consumer::Min | Consumer::Max | Consumer::Reduce => Pull::next(span),
            _ => Pull::next(span).in_order(true),
        };
        self.before_first(&items, pull)?;
        let result = match consumer {
            Consumer::ForEach => self.for_each(&items, span, |builder, item| {
                builder.invoke(&function, vec![item], span)
            }),
            Consumer::Fold => self.fold(&items, arguments.remove(0), &function, span),
            Consumer::Sum | Consumer::Product | Consumer::Count => {
                self.total(consumer, &items, &ty, span)
            }
            Consumer::Collect => self.collected(&items, &ty, span),
            Consumer::Min | Consumer::Max => {
                self.extreme(consumer == Consumer::Max, &items, &ty, span)
            }
            Consumer::Reduce => self.reduce(&items, &function, &ty, span),
            Consumer::Extreme { greatest, by_key } => {
                self.extreme_by(call, greatest, by_key, &items, function, span)
            }
            Consumer::Any | Consumer::All | Consumer::Position | Consumer::Find => {
                self.search(consumer, &items, &function, &ty, span)
            }
        }?;
        if items.calls {
            self.after_consumer(consumer, &items, pull, result.clone(), span)?;
        }
        Ok(result)
    }

    /// The result tells whether the consumer has asked for an item after the last, and how.
    fn after_consumer(
        &mut self,
        consumer: Consumer,
        items: &Iter,
        pull: Pull,
        result: Val,
        span: Span,
    ) -> Flow<()> {
        let has_found = match consumer {
            Consumer::ForEach
            | Consumer::Fold
            | Consumer::Sum
            | Consumer::Product
            | Consumer::Count
            | Consumer::Collect => {
                return self.after_last(items, pull);
            }
            Consumer::Any => self.data(result, span)?,
            Consumer::All => {
                let all = self.data(result, span)?;
                self.values().unary(Op::Not, all)
            }
            Consumer::Position | Consumer::Find => self.open(result, span)?.0,
            Consumer::Min | Consumer::Max | Consumer::Reduce | Consumer::Extreme { .. } => {
                // These fold the items after the first.
                let (has_first, _) = self.open(result, span)?;
                self.after_last_if(has_first, items, Pull::fold(span))?;
                has_first
            }
        };
        let has_found_none = self.values().unary(Op::Not, has_found);
        self.after_last_if(has_found_none, items, pull)
    }

    fn for_each(
        &mut self,
        items: &Iter,
        span: Span,
        mut body: impl FnMut(&mut Self, Val) -> Flow,
    ) -> Flow {
        match self.unrolled_count(items, span) {
            Some(count) => self.unroll(items, count, span, &mut |builder, item, _| {
                body(builder, item)
            }),
            None => self.each_item(items, span, |builder, item, _| body(builder, item)),
        }
    }

    fn fold(&mut self, items: &Iter, start: Val, function: &Val, span: Span) -> Flow {
        let start = self
            .exact_unless_unit(start, span)?
            .ok_or_else(|| not_data(span))?;
        self.fold_with(items, start, span, |builder, old, item| {
            builder.invoke(function, vec![old, item], span)
        })
    }

    /// `sum`, `product` or `count`.
    fn total(&mut self, consumer: Consumer, items: &Iter, ty: &Ty, span: Span) -> Flow {
        let zero = self.zero(ty.clone());
        let one = self.values().usize(1);
        let (op, start) = match consumer {
            Consumer::Product => (BinaryOp::Mul, self.convert(&mut std::iter::repeat(one), ty)),
            _ if ty.as_scalar().is_some_and(Scalar::is_float) => {
                (BinaryOp::Add, self.values().unary(Op::Neg, zero))
            }
            _ => (BinaryOp::Add, zero),
        };
        self.fold_with(items, start.into(), span, |builder, old, item| {
            let term = if consumer == Consumer::Count {
                Val::Data(one)
            } else {
                item
            };
            Ok(builder.arithmetic(op, old, term, span)?)
        })
    }

    fn fold_with(
        &mut self,
        items: &Iter,
        start: Exact,
        span: Span,
        combine: impl Fn(&mut Self, Val, Val) -> Flow,
    ) -> Flow {
        if let Some(count) = self.unrolled_count(items, span).filter(|_| !items.filters) {
            return self.unrolled_fold(items, count, start, combine, span);
        }
        let state = self.variable("accumulator", start.into(), span)?;
        self.for_each(items, span, |builder, item| {
            let old = builder.fetch(state.clone(), span);
            let new = combine(builder, old.into(), item)?;
            let new = builder.exact(new, span)?;
            builder.keep(state.clone(), new, span)?;
            Ok(UNIT)
        })?;
        Ok(self.fetch(state, span).into())
    }

    /// A `fold` from the first item.
    fn reduce(&mut self, items: &Rc<Iter>, function: &Val, ty: &Ty, span: Span) -> Flow {
        if items.filters {
            let message = "a kernel cannot use `reduce` after `filter`";
            return Err(Diagnostic::new(span, message, "use `fold`").into());
        }
        let zero = self.values().usize(0);
        let count = self.count(items, span);
        let any = self.values().test(Op::Lt, zero, count);
        let fold = |builder: &mut Self| {
            let first = builder.item(items, zero, None, span)?;
            let first = builder.exact(first, span)?;
            let rest = builder.after_first(items);
            let reduced = builder.fold(&rest, first.into(), function, span)?;
            builder.some(ty, reduced, span)
        };
        self.branch(any, span, fold, |builder| builder.none(ty, span))
    }

    /// `min` or `max`.
    fn extreme(&mut self, greatest: bool, items: &Iter, ty: &Ty, span: Span) -> Flow {
        let scalar = ty.part(1).as_scalar().ok_or_else(|| not_data(span))?;
        let (op, worst) = self.worst(scalar, greatest);
        let best = self.variable("best", Val::Data(worst), span)?;
        let [no, yes] = [false, true].map(|truth| self.values().bool(truth));
        let found = self.accumulator("found", no, span);
        let around = self.context.parallel_loop;
        self.each_item(items, span, |builder, item, _| {
            let item = builder.exact(item, span)?;
            if item.high.is_some() && builder.context.parallel_loop == around {
                let old = builder.fetch(best.clone(), span);
                let better = builder.wide_operation(op, old.into(), item.into(), span)?;
                let has_old = builder.load(found.clone(), span);
                let new = builder.branch(has_old, span, |_| Ok(better), |_| Ok(item.into()))?;
                let new = builder.exact(new, span)?;
                builder.keep(best.clone(), new, span)?;
            } else {
                let item = builder.narrow(item, span)?;
                let old = builder.fetch(best.clone(), span);
                let new = builder.values().binary(op, old.low, item);
                builder.keep(best.clone(), new.into(), span)?;
            }
            builder.accumulate(&found, Op::Or, yes, span);
            Ok(UNIT)
        })?;
        let best = self.fetch(best, span);
        let found = self.load(found, span);
        self.branch(
            found,
            span,
            |builder| builder.some(ty, best.into(), span),
            |builder| builder.none(ty, span),
        )
    }

    /// The operation for the greatest or least number, and a value that any number is as good as.
    pub fn worst(&mut self, scalar: Scalar, greatest: bool) -> (Op, Value) {
        let (op, integer, float) = match greatest {
            true => (Op::Max, scalar.range().0, f64::NEG_INFINITY),
            false => (Op::Min, scalar.range().1, f64::INFINITY),
        };
        let bits = match scalar.is_float() {
            true => scalar.round(float),
            false => scalar.wrap(integer),
        };
        (op, self.values().constant(scalar, bits))
    }

    pub fn accumulate(&mut self, place: &Place, op: Op, value: Value, span: Span) {
        let old = self.load(place.clone(), span);
        let new = self.values().binary(op, old, value);
        self.emit(Kind::Store(place.clone(), new), span);
    }
}
