//! `for`, and the methods of iterators that are loops. Each becomes the loop that one would write by
//! hand, so the passes treat both alike.

use super::iterators::Iter;
use super::places::Loc;
use super::{Builder, Flow, UNIT, Val};
use crate::ast::{BinaryOp, Expr, LoopMark, Pattern};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{self, Demand, For, Kind, Label, Op, Parallel, Place, Value};
use crate::typeck::Consumer;
use crate::types::{Scalar, Ty};

/// A loop this short that only computes a value is never worth a dispatch.
const SHORT_LOOP: u32 = 256;

/// The place of an iteration in its loop.
#[derive(Clone, Copy)]
pub struct Round {
    label: Label,
    position: Value,
}

impl Builder<'_> {
    pub fn for_loop(
        &mut self,
        expr: &Expr,
        mark: Option<LoopMark>,
        pattern: &Pattern,
        items: &Expr,
        body: &Expr,
    ) -> Flow {
        let iterator = self.expr(items).map(|items| self.iterator(items))?;
        let item_ty = self.frame().types.items[&expr.id].clone();
        let demand = match mark {
            Some(LoopMark::Serial) => None,
            Some(LoopMark::Independent) => Some(Demand::Trust),
            None => self.unmarked_demand(&iterator, false, items.span),
        };
        self.each(&iterator, demand, expr.span, |builder, item, round| {
            builder.bind(pattern, Loc::Temp(item), &item_ty, items.span)?;
            builder.with_exit(Some(expr.id), round.label, |builder| builder.expr(body)).1
        })
    }

    fn unmarked_demand(&mut self, iterator: &Iter, is_method: bool, span: Span) -> Option<Demand> {
        let count = self.count(iterator, span);
        let is_short = self.values().fixed(count).is_some_and(|count| count <= SHORT_LOOP);
        match self.frame().computes_only {
            computes_only if is_short && (computes_only || is_method) => None,
            true => Some(Demand::Nothing),
            false => Some(Demand::Proof),
        }
    }

    /// A loop over the items, which is parallel if it makes a demand and is not inside another that is.
    fn each(
        &mut self,
        iterator: &Iter,
        demand: Option<Demand>,
        span: Span,
        body: impl FnOnce(&mut Self, Val, Round) -> Flow,
    ) -> Flow {
        let (count, label, sequential) = (self.count(iterator, span), self.program.new_label(), self.sequential);
        let counter = self.program.values.bind(Ty::USIZE, self.loop_depth + 1);
        let parallel =
            demand.filter(|_| !sequential).map(|demand| Parallel { demand, reductions: Vec::new(), notes: Vec::new() });
        self.sequential |= parallel.is_some();
        self.loop_depth += 1;
        let built = self.collect(|builder| {
            let item = builder.item(iterator, counter, label, span.first.into())?;
            body(builder, item, Round { label, position: counter })
        });
        self.loop_depth -= 1;
        self.sequential = sequential;
        self.emit(Kind::For(For { label, counter, count, body: built?.0, parallel }), span);
        Ok(UNIT)
    }

    pub fn each_item(&mut self, iterator: &Iter, span: Span, body: impl FnOnce(&mut Self, Val, Round) -> Flow) -> Flow {
        let demand = self.unmarked_demand(iterator, true, span);
        self.each(iterator, demand, span, body)
    }

    /// `ty` is the result's type.
    pub fn consume(&mut self, consumer: Consumer, mut arguments: Vec<Val>, ty: &Ty, span: Span) -> Flow {
        let (iterator, function) = (self.iterator(arguments.remove(0)), arguments.pop().unwrap_or(UNIT));
        let start = match consumer {
            Consumer::ForEach => {
                return self.each_item(&iterator, span, |builder, item, _| builder.invoke(&function, vec![item], span));
            }
            Consumer::Min | Consumer::Max => return self.extreme(consumer, &iterator, ty, span),
            Consumer::Any | Consumer::All | Consumer::Position => {
                return self.search(consumer, &iterator, &function, ty, span);
            }
            Consumer::Fold => self.data_unless_unit(arguments.remove(0), span)?.ok_or_else(|| super::not_data(span))?,
            Consumer::Sum if ty.as_scalar().is_some_and(Scalar::is_float) => {
                let zero = self.zero(ty.clone());
                self.values().unary(Op::Neg, zero)
            }
            Consumer::Sum | Consumer::Count => self.zero(ty.clone()),
            Consumer::Product => {
                let one = self.values().usize(1);
                self.convert(&mut std::iter::repeat(one), ty)
            }
        };
        let state = self.accumulator("accumulator", start, span);
        self.each_item(&iterator, span, |builder, item, _| {
            let (old, one) = (Val::Data(builder.load(state.clone(), span)), Val::Data(builder.values().usize(1)));
            let new = match consumer {
                Consumer::Fold => builder.invoke(&function, vec![old, item], span)?,
                Consumer::Count => builder.arithmetic(BinaryOp::Add, old, one, span)?,
                Consumer::Sum => builder.arithmetic(BinaryOp::Add, old, item, span)?,
                _ => builder.arithmetic(BinaryOp::Mul, old, item, span)?,
            };
            Ok(builder.write(Loc::Place(state.clone()), new, span).map(|()| UNIT)?)
        })?;
        Ok(Val::Data(self.load(state, span)))
    }

    fn accumulator(&mut self, name: &str, start: Value, span: Span) -> Place {
        let place = self.declare(name, self.ty(start), span);
        self.emit(Kind::Store(place.clone(), start), span);
        place
    }

    fn accumulate(&mut self, place: &Place, op: Op, value: Value, span: Span) {
        let old = self.load(place.clone(), span);
        let new = self.values().binary(op, old, value);
        self.emit(Kind::Store(place.clone(), new), span);
    }

    fn extreme(&mut self, consumer: Consumer, iterator: &Iter, ty: &Ty, span: Span) -> Flow {
        let scalar = ty.part(1).as_scalar().ok_or_else(|| super::not_data(span))?;
        let (op, start) =
            if consumer == Consumer::Min { (Op::Min, scalar.range().1) } else { (Op::Max, scalar.range().0) };
        let (start, no, yes) =
            (self.values().number(scalar, start), self.values().bool(false), self.values().bool(true));
        let (best, found) = (self.accumulator("best", start, span), self.accumulator("found", no, span));
        self.each_item(iterator, span, |builder, item, _| {
            let item = builder.data(item, span)?;
            builder.accumulate(&best, op, item, span);
            builder.emit(Kind::Store(found.clone(), yes), span);
            Ok(UNIT)
        })?;
        let (best, found) = (Val::Data(self.load(best, span)), self.load(found, span));
        self.branch(found, span, |builder| builder.some(ty, best, span), |builder| builder.none(ty, span))
    }

    /// Rust stops at the first hit. A parallel loop cannot, so it is one only if nothing would show the difference.
    fn search(&mut self, consumer: Consumer, iterator: &Iter, test: &Val, ty: &Ty, span: Span) -> Flow {
        if consumer == Consumer::Position && iterator.filters {
            return Err(
                Diagnostic::new(span, "a kernel cannot use `position` after `filter`", "join the two tests").into()
            );
        }
        let nowhere = self.values().usize(u32::MAX);
        let (first, mut stops) = (self.accumulator("first", nowhere, span), None);
        self.each_item(iterator, span, |builder, item, round| {
            let holds = builder.holds_for(test, item, span)?;
            let hit = if consumer == Consumer::All { builder.values().unary(Op::Not, holds) } else { holds };
            let (position, harmless) = (builder.values().select(hit, round.position, nowhere), builder.is_harmless());
            builder.accumulate(&first, Op::Min, position, span);
            stops = Some((Kind::If(hit, vec![Kind::Break(round.label).at(span)], Vec::new()).at(span), harmless));
            Ok(UNIT)
        })?;
        if let (Some((stop, harmless)), Some(ir::Statement { kind: Kind::For(it), .. })) =
            (stops, self.block.last_mut())
            && (it.parallel.is_none() || !harmless)
        {
            it.parallel = None;
            it.body.push(stop);
        }
        let first = self.load(first, span);
        let found = self.values().test(Op::Lt, first, nowhere);
        match consumer {
            Consumer::Any => Ok(Val::Data(found)),
            Consumer::All => Ok(Val::Data(self.values().unary(Op::Not, found))),
            _ => self.branch(
                found,
                span,
                |builder| builder.some(ty, Val::Data(first), span),
                |builder| builder.none(ty, span),
            ),
        }
    }

    /// Whether the block being written always ends, cannot panic, and changes nothing but its own variables.
    fn is_harmless(&self) -> bool {
        let mut own = Vec::new();
        ir::visit(&self.block, &mut |statement| {
            if let Kind::Declare(var) = statement.kind {
                own.push(ir::Root::Var(var));
            }
        });
        !self.program.reaches(&self.block, |kind| kind.is_check() || matches!(kind, Kind::Loop(..)))
            && !ir::any(&self.block, |kind| matches!(kind, Kind::Store(place, _) if !own.contains(&place.root)))
    }
}
