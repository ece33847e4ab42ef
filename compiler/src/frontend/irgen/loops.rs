//! `for`, and the methods of iterators that are loops. Each becomes the loop that one would write by
//! hand, so the passes treat both alike.

use std::rc::Rc;

use super::iterators::{Iter, Manner};
use super::places::Loc;
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::ast::{BinaryOp, Expr, LoopMark, Pattern};
use crate::frontend::typeck::Consumer;
use crate::ir::{self, Demand, For, Kind, Label, Level, Op, Parallel, Place, Value};
use crate::types::{Scalar, Ty};

/// A loop this short that only computes a value is never worth a dispatch.
const SHORT_LOOP: u32 = 256;

/// One this short is not worth dealing to a group's threads.
const SHORT_IN_GROUP: u32 = 8;

/// The place of an iteration in its loop.
#[derive(Clone, Copy)]
pub struct Round {
    label: Label,
    pub position: Value,
}

impl Builder<'_> {
    pub fn for_loop(
        &mut self,
        expr: &Expr,
        marks: &[LoopMark],
        pattern: &Pattern,
        items: &Expr,
        body: &Expr,
    ) -> Flow {
        let iterator = self.expr(items).map(|items| self.iterator(items))?;
        let item_ty = self.frame().types.items[&expr.id].clone();
        let mut round = |builder: &mut Self, item: Val, label: Label| {
            builder.bind(pattern, Loc::Temp(item), &item_ty, items.span)?;
            builder
                .with_exit(Some(expr.id), label, |builder| builder.expr(body))
                .1
        };
        if let Some(count) = self.unrolled_count(&iterator, items.span) {
            return self.unroll(&iterator, count, expr.span, &mut round);
        }
        let level = match (
            marks.contains(&LoopMark::Groups),
            marks.contains(&LoopMark::Threads),
        ) {
            (_, true) if !self.sequential => {
                let help = "put it inside a loop that is marked #[groups], or leave the mark out";
                return Err(Diagnostic::new(
                    expr.span.first,
                    "this loop over threads has no group",
                    help,
                )
                .into());
            }
            (_, true) => Level::Threads,
            (true, _) => Level::Groups,
            _ => Level::Invocations,
        };
        let demand = match level {
            _ if marks.contains(&LoopMark::Serial) => None,
            _ if marks.contains(&LoopMark::Independent) => Some(Demand::Trust),
            Level::Invocations => self.unmarked_demand(&iterator, false, items.span),
            _ => Some(Demand::Proof),
        };
        let wish = demand.map(|demand| Parallel::new(level, demand));
        self.each(
            &iterator,
            wish,
            expr.span,
            |builder, item, Round { label, .. }| round(builder, item, label),
        )
    }

    pub fn unmarked_demand(
        &mut self,
        iterator: &Iter,
        is_method: bool,
        span: Span,
    ) -> Option<Demand> {
        let count = self.count(iterator, span);
        let is_short = self
            .values()
            .fixed(count)
            .is_some_and(|count| count <= SHORT_LOOP);
        match self.frame().computes_only {
            _ if iterator.manner != Manner::AsMarked => None,
            computes_only if is_short && (computes_only || is_method) => None,
            true => Some(Demand::Nothing),
            false => Some(Demand::Proof),
        }
    }

    /// A loop over the items. It is as parallel as it wishes, if the loops around it allow that.
    pub fn each(
        &mut self,
        iterator: &Iter,
        wish: Option<Parallel>,
        span: Span,
        body: impl FnOnce(&mut Self, Val, Round) -> Flow,
    ) -> Flow {
        let (count, label, outer) = (
            self.count(iterator, span),
            self.program.new_label(),
            (self.sequential, self.level),
        );
        let counter = self.program.values.bind(Ty::USIZE);
        let parallel = wish.filter(|wish| match wish.level {
            Level::Invocations => !self.sequential,
            Level::Groups => !self.sequential || self.level == Some(Level::Groups),
            Level::Threads => matches!(self.level, Some(Level::Groups | Level::Threads)),
        });
        self.sequential |= parallel.is_some();
        self.level = parallel.as_ref().map(|it| it.level).or(self.level);
        let built = self.collect(|builder| {
            let item = builder.item(iterator, counter, Some(label), span.first.into())?;
            body(
                builder,
                item,
                Round {
                    label,
                    position: counter,
                },
            )
        });
        (self.sequential, self.level) = outer;
        self.emit(
            Kind::For(For {
                label,
                counter,
                count,
                body: built?.0,
                parallel,
            }),
            span,
        );
        Ok(UNIT)
    }

    pub fn each_item(
        &mut self,
        iterator: &Iter,
        span: Span,
        body: impl FnOnce(&mut Self, Val, Round) -> Flow,
    ) -> Flow {
        let count = self.count(iterator, span);
        let is_short = self
            .program
            .values
            .fixed(count)
            .is_some_and(|count| count <= SHORT_IN_GROUP);
        let wish = match self.level {
            Some(Level::Groups) => {
                (!is_short).then(|| Parallel::new(Level::Threads, Demand::Nothing))
            }
            _ => self
                .unmarked_demand(iterator, true, span)
                .map(|demand| Parallel::new(Level::Invocations, demand)),
        };
        self.each(iterator, wish, span, body)
    }

    /// `ty` is the result's type.
    pub fn consume(
        &mut self,
        consumer: Consumer,
        mut arguments: Vec<Val>,
        ty: &Ty,
        span: Span,
    ) -> Flow {
        let (iterator, function) = (
            self.iterator(arguments.remove(0)),
            arguments.pop().unwrap_or(UNIT),
        );
        let unrolled = self.unrolled_count(&iterator, span);
        let start = match consumer {
            Consumer::ForEach if unrolled.is_some() => {
                return self.unroll(
                    &iterator,
                    unrolled.unwrap_or(0),
                    span,
                    &mut |builder, item, _| builder.invoke(&function, vec![item], span),
                );
            }
            Consumer::Any | Consumer::All if unrolled.is_some() && !iterator.filters => {
                return self.unrolled_test(
                    consumer == Consumer::All,
                    &iterator,
                    unrolled.unwrap_or(0),
                    &function,
                    span,
                );
            }
            Consumer::ForEach => {
                return self.each_item(&iterator, span, |builder, item, _| {
                    builder.invoke(&function, vec![item], span)
                });
            }
            Consumer::Min | Consumer::Max => return self.extreme(consumer, &iterator, ty, span),
            Consumer::Collect => return self.collected(&iterator, ty, span),
            Consumer::Reduce => return self.reduce(&iterator, function, ty, span),
            Consumer::Extreme { .. } => unreachable!("its call holds a key, and goes another way"),
            Consumer::Any | Consumer::All | Consumer::Position | Consumer::Find => {
                return self.search(consumer, &iterator, &function, ty, span);
            }
            Consumer::Fold => self
                .data_unless_unit(arguments.remove(0), span)?
                .ok_or_else(|| super::not_data(span))?,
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
        let combine = |builder: &mut Self, old: Value, item: Val| {
            let (old, one) = (Val::Data(old), Val::Data(builder.values().usize(1)));
            let new = match consumer {
                Consumer::Fold => builder.invoke(&function, vec![old, item], span)?,
                Consumer::Count => builder.arithmetic(BinaryOp::Add, old, one, span)?,
                Consumer::Sum => builder.arithmetic(BinaryOp::Add, old, item, span)?,
                _ => builder.arithmetic(BinaryOp::Mul, old, item, span)?,
            };
            Ok(builder.data(new, span)?)
        };
        if let Some(count) = unrolled.filter(|_| !iterator.filters) {
            return self.unrolled_fold(&iterator, count, start, combine, span);
        }
        let state = self.accumulator("accumulator", start, span);
        let update = |builder: &mut Self, item: Val| {
            let old = builder.load(state.clone(), span);
            let new = combine(builder, old, item)?;
            Ok(builder
                .write(Loc::Place(state.clone()), Val::Data(new), span)
                .map(|()| UNIT)?)
        };
        match unrolled {
            Some(count) => self.unroll(&iterator, count, span, &mut |builder, item, _| {
                update(builder, item)
            }),
            None => self.each_item(&iterator, span, |builder, item, _| update(builder, item)),
        }?;
        Ok(Val::Data(self.load(state, span)))
    }

    /// A `fold` from the first item.
    fn reduce(&mut self, iterator: &Rc<Iter>, function: Val, ty: &Ty, span: Span) -> Flow {
        if iterator.filters {
            return Err(Diagnostic::new(
                span,
                "a kernel cannot use `reduce` after `filter`",
                "use `fold`",
            )
            .into());
        }
        let (zero, count) = (self.values().usize(0), self.count(iterator, span));
        let any = self.values().test(Op::Lt, zero, count);
        let fold = |builder: &mut Self| {
            let first = builder.item(iterator, zero, None, span)?;
            let arguments = vec![
                builder.after_first(iterator),
                Val::Data(builder.data(first, span)?),
                function,
            ];
            builder
                .consume(Consumer::Fold, arguments, ty, span)
                .and_then(|it| builder.some(ty, it, span))
        };
        self.branch(any, span, fold, |builder| builder.none(ty, span))
    }

    /// `Some` of an item that has been seen before, and is computed again.
    pub fn item_at(&mut self, iterator: &Iter, position: Value, ty: &Ty, span: Span) -> Flow {
        let item = self.item(iterator, position, None, span)?;
        let item = self.data(item, span)?;
        self.some(ty, Val::Data(item), span)
    }

    /// The operation for the greatest or least number, and a variable that any number is as good as.
    pub fn extreme_so_far(&mut self, scalar: Scalar, greatest: bool, span: Span) -> (Op, Place) {
        let (op, integer, float) = if greatest {
            (Op::Max, scalar.range().0, f64::NEG_INFINITY)
        } else {
            (Op::Min, scalar.range().1, f64::INFINITY)
        };
        let start = self.values().constant(
            scalar,
            if scalar.is_float() {
                scalar.round(float)
            } else {
                scalar.wrap(integer)
            },
        );
        (op, self.accumulator("best", start, span))
    }

    pub fn accumulator(&mut self, name: &str, start: Value, span: Span) -> Place {
        let place = self.declare(name, self.ty(start), span);
        self.emit(Kind::Store(place.clone(), start), span);
        place
    }

    pub fn accumulate(&mut self, place: &Place, op: Op, value: Value, span: Span) {
        let old = self.load(place.clone(), span);
        let new = self.values().binary(op, old, value);
        self.emit(Kind::Store(place.clone(), new), span);
    }

    fn extreme(&mut self, consumer: Consumer, iterator: &Iter, ty: &Ty, span: Span) -> Flow {
        let scalar = ty
            .part(1)
            .as_scalar()
            .ok_or_else(|| super::not_data(span))?;
        let ((op, best), [no, yes]) = (
            self.extreme_so_far(scalar, consumer == Consumer::Max, span),
            [false, true].map(|it| self.values().bool(it)),
        );
        let found = self.accumulator("found", no, span);
        self.each_item(iterator, span, |builder, item, _| {
            let item = builder.data(item, span)?;
            builder.accumulate(&best, op, item, span);
            builder.accumulate(&found, Op::Or, yes, span);
            Ok(UNIT)
        })?;
        let (best, found) = (Val::Data(self.load(best, span)), self.load(found, span));
        self.branch(
            found,
            span,
            |builder| builder.some(ty, best, span),
            |builder| builder.none(ty, span),
        )
    }

    /// Rust stops at the first hit. A parallel loop cannot, so it is one only if nothing would show the difference.
    fn search(
        &mut self,
        consumer: Consumer,
        iterator: &Iter,
        test: &Val,
        ty: &Ty,
        span: Span,
    ) -> Flow {
        if consumer == Consumer::Position && iterator.filters {
            return Err(Diagnostic::new(
                span,
                "a kernel cannot use `position` after `filter`",
                "join the two tests",
            )
            .into());
        }
        let nowhere = self.values().usize(u32::MAX);
        let (first, mut stops) = (self.accumulator("first", nowhere, span), None);
        // The item is kept where making it again might show.
        let kept = (consumer == Consumer::Find)
            .then(|| self.zero(ty.clone()))
            .map(|none| self.accumulator("found", none, span));
        self.each_item(iterator, span, |builder, item, round| {
            let holds = builder.apply_to(
                test,
                [if consumer == Consumer::Find {
                    item.clone().borrowed()
                } else {
                    item.clone()
                }],
                span,
            )?;
            let hit = if consumer == Consumer::All {
                builder.values().unary(Op::Not, holds)
            } else {
                holds
            };
            let (position, harmless) = (
                builder.values().select(hit, round.position, nowhere),
                builder.changes_nothing() && builder.always_ends(),
            );
            builder.accumulate(&first, Op::Min, position, span);
            let (stop, _) = builder.collect(|builder| {
                if let Some(kept) = kept.clone().filter(|_| !harmless) {
                    let item = builder
                        .data(item, span)
                        .map_err(Into::into)
                        .and_then(|it| builder.some(ty, Val::Data(it), span))?;
                    builder.write(Loc::Place(kept), item, span)?;
                }
                builder.go(Kind::Break(round.label), span)
            })?;
            stops = Some((Kind::If(hit, stop, Vec::new()).at(span), harmless));
            Ok(UNIT)
        })?;
        let is_harmless = stops.as_ref().is_some_and(|(_, harmless)| *harmless);
        if let (
            Some((stop, harmless)),
            Some(ir::Statement {
                kind: Kind::For(it),
                ..
            }),
        ) = (stops, self.block.last_mut())
            && (it.parallel.is_none() || !harmless)
        {
            if it.parallel.take().is_some() && !self.afterwards.is_empty() {
                let message = "a search cannot change a sparse field or a list";
                return Err(
                    Diagnostic::new(span, message, "write a `for` loop marked #[serial]").into(),
                );
            }
            it.body.push(stop);
        }
        let first = self.load(first, span);
        let found = self.values().test(Op::Lt, first, nowhere);
        match consumer {
            Consumer::Any => Ok(Val::Data(found)),
            Consumer::All => Ok(Val::Data(self.values().unary(Op::Not, found))),
            Consumer::Find => match kept.filter(|_| !is_harmless) {
                Some(kept) => Ok(Val::Data(self.load(kept, span))),
                None => self.branch(
                    found,
                    span,
                    |builder| builder.item_at(iterator, first, ty, span),
                    |builder| builder.none(ty, span),
                ),
            },
            _ => self.branch(
                found,
                span,
                |builder| builder.some(ty, Val::Data(first), span),
                |builder| builder.none(ty, span),
            ),
        }
    }

    /// Whether the block being written can neither panic nor loop for ever.
    pub fn always_ends(&self) -> bool {
        !self.program.reaches(&self.block, |kind| {
            kind.is_check() || matches!(kind, Kind::Loop(..))
        })
    }

    /// Whether it changes nothing but its own variables.
    pub fn changes_nothing(&self) -> bool {
        let mut own = Vec::new();
        ir::visit(&self.block, &mut |statement| {
            if let Kind::Declare(var) = statement.kind {
                own.push(ir::Root::Var(var));
            }
        });
        !ir::any(&self.block, |kind| {
            matches!(kind, Kind::Print(..) | Kind::Atomic { .. })
                || matches!(kind, Kind::Store(place, _) if !own.contains(&place.root))
        })
    }
}
