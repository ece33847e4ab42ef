//! `for`, and the loop over an iterator's items that its methods use too.

use super::iterators::{Iter, Manner};
use super::places::Loc;
use super::surplus::Pull;
use super::{Builder, Context, Flow, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Expr, LoopMark, Pattern};
use crate::ir::{Demand, For, Kind, Label, Level, Parallel, Value};
use crate::types::Ty;

/// A loop this short that only computes a value is never worth a dispatch.
const SHORT_LOOP: u32 = 256;

/// One this short is not worth mapping to a group's threads.
const SHORT_IN_GROUP: u32 = 8;

/// The place of an iteration in its loop.
#[derive(Clone, Copy)]
pub struct Round {
    pub label: Label,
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
        let pull = Pull::next(items.span).in_order(marks.contains(&LoopMark::Serial));
        self.before_first(&iterator, pull)?;
        let (surplus, reaches_end) = self.collect(|builder| builder.after_last(&iterator, pull))?;
        // A `break` skips the surplus too.
        let end = (!surplus.is_empty()).then(|| self.program.new_label());

        let item_ty = self.frame().types.items[&expr.id].clone();
        let mut round = |builder: &mut Self, item: Val, label: Label| {
            builder.bind(pattern, Loc::Temp(item), &item_ty, items.span)?;
            let labels = [end.unwrap_or(label), label];
            let (_, val) = builder.with_exit(Some(expr.id), labels, |builder| builder.expr(body));
            val
        };
        let mut write = |builder: &mut Self| match builder.unrolled_count(&iterator, items.span) {
            Some(count) => builder.unroll(&iterator, count, expr.span, &mut round),
            None => {
                let wish = builder.marked_wish(marks, &iterator, expr.span, items.span)?;
                builder.each(
                    &iterator,
                    wish,
                    expr.span,
                    |builder, item, Round { label, .. }| round(builder, item, label),
                )
            }
        };
        let Some(end) = end else {
            return write(self);
        };
        let (code, _) = self.collect(|builder| {
            write(builder)?;
            builder.append(surplus, reaches_end)
        })?;
        self.emit(Kind::Block(end, code), expr.span);
        Ok(UNIT)
    }

    /// How parallel a `for` wishes to be.
    fn marked_wish(
        &mut self,
        marks: &[LoopMark],
        iterator: &Iter,
        span: Span,
        items: Span,
    ) -> Result<Option<Parallel>> {
        let level = match [LoopMark::Groups, LoopMark::Threads].map(|mark| marks.contains(&mark)) {
            [_, true] if !self.context.sequential => {
                let message = "this loop over threads has no group";
                let help = "put it inside a loop that is marked #[groups], or leave the mark out";
                return Err(Diagnostic::new(span.first, message, help));
            }
            [_, true] => Level::Threads,
            [true, _] => Level::Groups,
            _ => Level::Invocations,
        };
        let demand = match level {
            _ if marks.contains(&LoopMark::Serial) => None,
            _ if marks.contains(&LoopMark::Independent) => Some(Demand::Trust),
            Level::Invocations => self.unmarked_demand(iterator, false, items),
            _ => Some(Demand::Proof),
        };
        Ok(demand.map(|demand| Parallel::new(level, demand)))
    }

    /// The same for a method of an iterator.
    pub fn wish_for(&mut self, iterator: &Iter, span: Span) -> Option<Parallel> {
        if self.context.level != Some(Level::Groups) {
            let demand = self.unmarked_demand(iterator, true, span)?;
            return Some(Parallel::new(Level::Invocations, demand));
        }
        let is_short = self.has_at_most(iterator, SHORT_IN_GROUP, span);
        (!is_short).then(|| Parallel::new(Level::Threads, Demand::Nothing))
    }

    pub fn unmarked_demand(
        &mut self,
        iterator: &Iter,
        is_method: bool,
        span: Span,
    ) -> Option<Demand> {
        let is_short = self.has_at_most(iterator, SHORT_LOOP, span);
        match self.frame().computes_only {
            _ if iterator.manner != Manner::AsMarked => None,
            computes_only if is_short && (computes_only || is_method) => None,
            true => Some(Demand::Nothing),
            false => Some(Demand::Proof),
        }
    }

    fn has_at_most(&mut self, iterator: &Iter, most: u32, span: Span) -> bool {
        let count = self.count(iterator, span);
        self.values()
            .fixed(count)
            .is_some_and(|count| count <= most)
    }

    /// A loop over the items. It is as parallel as it wishes, if the loops around it allow that.
    pub fn each(
        &mut self,
        iterator: &Iter,
        wish: Option<Parallel>,
        span: Span,
        body: impl FnOnce(&mut Self, Val, Round) -> Flow,
    ) -> Flow {
        let count = self.count(iterator, span);
        let label = self.program.new_label();
        let counter = self.values().bind(Ty::USIZE);
        let outer = self.context;
        let parallel = wish.filter(|wish| match wish.level {
            Level::Invocations => !outer.sequential,
            Level::Groups => !outer.sequential || outer.level == Some(Level::Groups),
            Level::Threads => matches!(outer.level, Some(Level::Groups | Level::Threads)),
        });
        let context = parallel.as_ref().map_or(outer, |parallel| Context {
            sequential: true,
            parallel_loop: Some(label),
            level: Some(parallel.level),
            ..outer
        });
        let (body, _) = self.within(context, |builder| {
            builder.collect(|builder| {
                let item = builder.item(iterator, counter, Some(label), span.first.into())?;
                body(
                    builder,
                    item,
                    Round {
                        label,
                        position: counter,
                    },
                )
            })
        })?;
        self.emit(
            Kind::For(For {
                label,
                counter,
                count,
                body,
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
        let wish = self.wish_for(iterator, span);
        self.each(iterator, wish, span, body)
    }
}
