//! Loops that are written out while the IR is built, as over a grid's axes. Each item is then a constant, a loop inside
//! can be parallel, and a `fold` is one expression.

use super::iterators::{Iter, Manner};
use super::wide::Exact;
use super::{Builder, Flow, Stop, UNIT, Val};
use crate::diagnostic::Span;
use crate::ir::{self, Kind, Label};

impl Builder<'_> {
    pub fn unrolled_count(&mut self, iterator: &Iter, span: Span) -> Option<u32> {
        let count = (iterator.manner == Manner::Unrolled).then(|| self.count(iterator, span))?;
        self.values().fixed(count)
    }

    /// `round` gets each item, and the label that its `break` and `continue` name.
    pub fn unroll(
        &mut self,
        iterator: &Iter,
        count: u32,
        span: Span,
        round: &mut dyn FnMut(&mut Self, Val, Label) -> Flow,
    ) -> Flow {
        let label = self.program.new_label();
        let mut all = Vec::new();
        let mut reaches_end = true;
        for position in 0..count {
            let position = self.values().usize(position);
            let (mut block, val) = self.collect(|builder| {
                builder
                    .item(iterator, position, Some(label), span)
                    .and_then(|item| round(builder, item, label))
            })?;
            let mut end = None;
            ir::rewrite(&mut block, &mut |statement, block| match statement.kind {
                Kind::Continue(target) if target == label => {
                    block.push(
                        Kind::Break(*end.get_or_insert_with(|| self.program.new_label()))
                            .at(statement.span),
                    );
                }
                _ => block.push(statement),
            });
            match end {
                Some(end) => all.push(Kind::Block(end, block).at(self.site(span))),
                None => all.extend(block),
            }
            reaches_end = val.is_some() || end.is_some();
            if !reaches_end {
                break;
            }
        }
        if ir::any(
            &all,
            |kind| matches!(kind, Kind::Break(target) if *target == label),
        ) {
            self.emit(Kind::Block(label, all), span);
            return Ok(UNIT);
        }
        self.block.extend(all);
        if reaches_end {
            Ok(UNIT)
        } else {
            Err(Stop::Jumped)
        }
    }

    /// No item may be filtered out.
    pub fn unrolled_fold(
        &mut self,
        iterator: &Iter,
        count: u32,
        start: Exact,
        combine: impl Fn(&mut Self, Val, Val) -> Flow,
        span: Span,
    ) -> Flow {
        let mut so_far = start;
        for position in 0..count {
            let position = self.values().usize(position);
            let item = self.item(iterator, position, None, span)?;
            let new = combine(self, so_far.into(), item)?;
            let new = self.exact(new, span)?;
            so_far = self.keep_halves_shallow(new, "accumulator", span);
        }
        Ok(so_far.into())
    }

    /// `all` or `any`, which go on only while the answer is open.
    pub fn unrolled_test(
        &mut self,
        all: bool,
        iterator: &Iter,
        count: u32,
        test: &Val,
        span: Span,
    ) -> Flow {
        let mut answer = self.values().bool(all);
        for position in 0..count {
            let position = self.values().usize(position);
            let decided = Val::Data(self.values().bool(!all));
            let next = |builder: &mut Self| {
                builder
                    .item(iterator, position, None, span)
                    .and_then(|item| builder.invoke(test, vec![item], span))
            };
            let new = match all {
                true => self.branch(answer, span, next, |_| Ok(decided))?,
                false => self.branch(answer, span, |_| Ok(decided), next)?,
            };
            answer = self.data(new, span)?;
        }
        Ok(Val::Data(answer))
    }
}
