//! `min_by`, `max_by` and their `_key` forms. Of equal items Rust's minimum is the first, and its maximum the last.

use super::iterators::Iter;
use super::places::Loc;
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::Span;
use crate::frontend::ast::{BinaryOp, Expr, ExprKind};
use crate::ir::{Kind, Op, Value};
use crate::types::{Scalar, Ty};

/// The index of `Ordering::Greater`.
const GREATER: u32 = 2;

struct Search<'a> {
    items: &'a Iter,
    greatest: bool,
    /// The closure of a `min_by` or `max_by`.
    comparison: Option<Val>,
    /// What gives an item's key, and whether it is the greatest key that is looked for.
    key: Option<(Val, bool)>,
    result: Ty,
    span: Span,
}

impl Builder<'_> {
    pub fn extreme_by(
        &mut self,
        call: &Expr,
        greatest: bool,
        by_key: bool,
        items: &Iter,
        function: Val,
        span: Span,
    ) -> Flow {
        let key = match &call.kind {
            _ if by_key => Some((function.clone(), greatest)),
            ExprKind::Method { key: Some(key), .. }
                if self.frame().types.exprs.contains_key(&key.closure.id) =>
            {
                Some((self.expr(&key.closure)?, greatest != key.reversed))
            }
            _ => None,
        };
        let search = Search {
            items,
            greatest,
            comparison: (!by_key).then_some(function),
            key,
            result: self.type_of(call),
            span,
        };
        match self.parallel_key(&search)? {
            Some(scalar) => self.by_reductions(&search, scalar),
            None => self.in_order(&search),
        }
    }

    /// The type of the key, if it is a number that may be computed twice for every item.
    fn parallel_key(&mut self, search: &Search) -> Flow<Option<Scalar>> {
        if search.key.is_none()
            || self.context.sequential
            || self
                .unmarked_demand(search.items, true, search.span)
                .is_none()
        {
            return Ok(None);
        }
        let mut found = None;
        self.collect(|builder| {
            builder.each_item(search.items, search.span, |builder, item, _| {
                let key = builder.checked_key(search, item)?;
                // Rust compares nothing if a filter leaves one item.
                let may_panic = search.comparison.is_none() || !search.items.filters;
                let effects = builder.effects();
                let can_repeat = !effects.are_visible() && (may_panic || !effects.can_fail());
                found = builder
                    .ty(key)
                    .as_scalar()
                    .filter(|scalar| can_repeat && *scalar != Scalar::Bool);
                Ok(UNIT)
            })
        })?;
        Ok(found)
    }

    /// An item's key. Compared with itself, an item panics as it would with any other.
    fn checked_key(&mut self, search: &Search, item: Val) -> Flow<Value> {
        let item = item.borrowed();
        if let Some(comparison) = &search.comparison {
            self.invoke(comparison, vec![item.clone(), item.clone()], search.span)?;
        }
        let (key, _) = search.key.as_ref().expect("this search has a key");
        self.apply_to(key, [item], search.span)
    }

    fn by_reductions(&mut self, search: &Search, scalar: Scalar) -> Flow {
        let span = search.span;
        let count = self.count(search.items, search.span);
        let [zero, one] = [0, 1].map(|number| self.values().usize(number));
        let compares = match search.comparison.is_some() && !search.items.filters {
            true => self.values().test(Op::Lt, one, count),
            false => self.values().bool(true),
        };
        let rank = self.branch(
            compares,
            span,
            |builder| builder.best_rank(search, scalar, count),
            |_| Ok(Val::Data(count)),
        )?;
        let rank = self.data(rank, span)?;
        let found = self.values().test(Op::Lt, zero, rank);
        let winner = |builder: &mut Self| {
            let (from, less) = if search.greatest {
                (rank, one)
            } else {
                (count, rank)
            };
            let position = builder.values().binary(Op::Sub, from, less);
            builder.item_at(search.items, position, &search.result, span)
        };
        self.branch(found, span, winner, |builder| {
            builder.none(&search.result, span)
        })
    }

    /// One loop finds the best key, and another the item that wins ties. Ranks count from 1, and 0 stands for none.
    fn best_rank(&mut self, search: &Search, scalar: Scalar, count: Value) -> Flow {
        let span = search.span;
        let Some((key_of, greatest)) = &search.key else {
            unreachable!("this search has a key")
        };
        let (op, worst) = self.worst(scalar, *greatest);
        let best = self.accumulator("best", worst, span);
        self.each_item(search.items, span, |builder, item, _| {
            let key = builder.checked_key(search, item)?;
            builder.accumulate(&best, op, key, span);
            Ok(UNIT)
        })?;
        let [zero, one] = [0, 1].map(|number| self.values().usize(number));
        let best = self.load(best, span);
        let winner = self.accumulator("winner", zero, span);
        self.each_item(search.items, span, |builder, item, round| {
            let key = builder.apply_to(key_of, [item.borrowed()], span)?;
            let values = builder.values();
            let rank = if search.greatest {
                values.binary(Op::Add, round.position, one)
            } else {
                values.binary(Op::Sub, count, round.position)
            };
            let ties = values.test(Op::Eq, key, best);
            let rank = values.select(ties, rank, zero);
            builder.accumulate(&winner, Op::Max, rank, span);
            Ok(UNIT)
        })?;
        Ok(Val::Data(self.load(winner, span)))
    }

    fn in_order(&mut self, search: &Search) -> Flow {
        let span = search.span;
        let none = self.none(&search.result, span)?;
        let best = self.variable("best", none, span)?;
        let mut best_key = None;
        let start = self.block.len();
        self.each(search.items, None, span, |builder, item, _| {
            let key = match (&search.comparison, &search.key) {
                (None, Some((key_of, _))) => {
                    Some(builder.apply_to(key_of, [item.clone().borrowed()], span)?)
                }
                _ => None,
            };
            best_key = key.map(|key| builder.program.new_var("best_key", builder.ty(key)));
            let item = Val::from(builder.exact(item, span)?);
            let so_far = builder.fetch(best.clone(), span).into();
            let (is_some, old) = builder.open(so_far, span)?;
            let wins = |builder: &mut Self| {
                let old_is_greater = match (&search.comparison, key.zip(best_key)) {
                    (Some(comparison), _) => {
                        let order = builder.invoke(
                            comparison,
                            vec![old.borrowed(), item.clone().borrowed()],
                            span,
                        )?;
                        builder.is_variant(Loc::Temp(order), GREATER, span)?
                    }
                    (_, Some((key, old))) => {
                        let old = Val::Data(builder.load(old.into(), span));
                        builder.compare(BinaryOp::Gt, old, Val::Data(key), span)?
                    }
                    _ => unreachable!("a search has a comparison or a key"),
                };
                Ok(Val::Data(if search.greatest {
                    builder.values().unary(Op::Not, old_is_greater)
                } else {
                    old_is_greater
                }))
            };
            let wins = builder.branch(is_some, span, wins, |builder| {
                Ok(Val::Data(builder.values().bool(true)))
            })?;
            let wins = builder.data(wins, span)?;
            let keep = |builder: &mut Self| {
                key.zip(best_key)
                    .into_iter()
                    .for_each(|(key, var)| builder.emit(Kind::Store(var.into(), key), span));
                let item = builder.some(&search.result, item, span)?;
                Ok(builder
                    .write(Loc::Place(best.clone()), item, span)
                    .map(|()| UNIT)?)
            };
            builder.branch(wins, span, keep, |_| Ok(UNIT))
        })?;
        self.block.splice(
            start..start,
            best_key.map(|var| Kind::Declare(var).at(span)),
        );
        Ok(self.fetch(best, span).into())
    }
}
