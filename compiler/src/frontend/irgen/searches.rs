//! `any`, `all`, `position` and `find`.
//!
//! Rust stops at the first hit. A parallel loop cannot, so a search stays one only if nothing would show the difference.

use super::iterators::Iter;
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::typeck::Consumer;
use crate::ir::{Kind, Op, Statement, Value};
use crate::types::Ty;

impl Builder<'_> {
    pub fn search(
        &mut self,
        consumer: Consumer,
        items: &Iter,
        test: &Val,
        ty: &Ty,
        span: Span,
    ) -> Flow {
        match (consumer, self.unrolled_count(items, span)) {
            (Consumer::Position, _) if items.filters => {
                let message = "a kernel cannot use `position` after `filter`";
                return Err(Diagnostic::new(span, message, "join the two tests").into());
            }
            (Consumer::Any | Consumer::All, Some(count)) if !items.filters => {
                return self.unrolled_test(consumer == Consumer::All, items, count, test, span);
            }
            _ => {}
        }
        let nowhere = self.values().usize(u32::MAX);
        let first = self.accumulator("first", nowhere, span);
        // The item is kept where making it again might show.
        let mut kept = None;
        if consumer == Consumer::Find {
            let none = self.none(ty, span)?;
            kept = Some(self.variable("found", none, span)?);
        }
        let mut stop = None;
        let mut is_unseen = false;
        self.each_item(items, span, |builder, item, round| {
            let hit = builder.is_hit(consumer, test, item.clone(), span)?;
            is_unseen = builder.is_unseen();
            let position = builder.values().select(hit, round.position, nowhere);
            builder.accumulate(&first, Op::Min, position, span);
            kept.take_if(|_| is_unseen);
            let (leave, _) = builder.collect(|builder| {
                if let Some(kept) = kept.clone() {
                    let found = builder.found(item, ty, span)?;
                    let found = builder.exact(found, span)?;
                    builder.keep(kept, found, span)?;
                }
                builder.go(Kind::Break(round.label), span)
            })?;
            stop = Some(Kind::If(hit, leave, Vec::new()).at(span));
            Ok(UNIT)
        })?;
        if let Some(stop) = stop {
            self.stop_at_hit(stop, is_unseen, span)?;
        }

        let first = self.load(first, span);
        let has_hit = self.values().test(Op::Lt, first, nowhere);
        let hit = |builder: &mut Self| match consumer {
            Consumer::Find => builder.item_at(items, first, ty, span),
            _ => builder.some(ty, Val::Data(first), span),
        };
        match (consumer, kept) {
            (Consumer::Any, _) => Ok(Val::Data(has_hit)),
            (Consumer::All, _) => Ok(Val::Data(self.values().unary(Op::Not, has_hit))),
            (_, Some(kept)) => Ok(self.fetch(kept, span).into()),
            _ => self.branch(has_hit, span, hit, |builder| builder.none(ty, span)),
        }
    }

    fn is_hit(&mut self, consumer: Consumer, test: &Val, item: Val, span: Span) -> Flow<Value> {
        let item = if consumer == Consumer::Find {
            item.borrowed()
        } else {
            item
        };
        let holds = self.apply_to(test, [item], span)?;
        Ok(match consumer {
            Consumer::All => self.values().unary(Op::Not, holds),
            _ => holds,
        })
    }

    /// Ends the loop that was just written with `stop`, unless it is parallel and may go on unseen.
    fn stop_at_hit(&mut self, stop: Statement, is_unseen: bool, span: Span) -> Result<()> {
        let Some(Statement {
            kind: Kind::For(search),
            ..
        }) = self.block.last_mut()
        else {
            unreachable!("a search is a loop")
        };
        if search.parallel.is_some() && is_unseen {
            return Ok(());
        }
        if search.parallel.take().is_some() && !self.afterwards.is_empty() {
            let message = "a search cannot change a sparse field or a list";
            return Err(Diagnostic::new(
                span,
                message,
                "write a `for` loop marked #[serial]",
            ));
        }
        search.body.push(stop);
        Ok(())
    }

    /// `Some` of an item that has been seen before, and is computed again.
    pub fn item_at(&mut self, items: &Iter, position: Value, ty: &Ty, span: Span) -> Flow {
        let item = self.item(items, position, None, span)?;
        self.found(item, ty, span)
    }

    /// `Some` of an item, or of what it refers to.
    pub fn found(&mut self, item: Val, ty: &Ty, span: Span) -> Flow {
        let item = self.exact(item, span)?;
        self.some(ty, item.into(), span)
    }
}
