//! The items that std makes and then drops.
//!
//! A loop here runs over the items that an iterator yields. std runs closures for some others too:
//!
//! ```text
//! a.map(f).take(n).rev()    f for the items from the last down to the n-th, before the first that is yielded
//! a.map(f).zip(b).rev()     likewise, for those that `b` has no partner for
//! a.map(f).zip(b)           f for one more item, if `b` ends first and std steps through the two
//! ```
//!
//! This writes those calls before and after the loop, as `core::iter::adapters` makes them. Calls that cannot be seen
//! leave no code. Where one adaptor that drops items stands on another, std's ways differ too much, and that is an error.

use std::rc::Rc;

use super::iterators::{Items, Iter};
use super::{Builder, Flow, Stop, UNIT};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{Block, Demand, Op, Parallel, Value};
use crate::types::Ty;

/// The traits by which std chooses an implementation of `zip`.
#[derive(Clone, Copy)]
pub struct Promises {
    /// `TrustedLen`.
    pub len: bool,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    InOrder,
    /// `TrustedRandomAccessNoCoerce`, as for an array or a `Vec` by value.
    Owned,
    /// `TrustedRandomAccess`.
    Random,
}

impl Promises {
    pub const ALL: Promises = Promises {
        len: true,
        access: Access::Random,
    };
    pub const NONE: Promises = Promises {
        len: false,
        access: Access::InOrder,
    };

    pub fn at_most(self, access: Access) -> Promises {
        Promises {
            access: self.access.min(access),
            ..self
        }
    }
}

/// How a consumer asks for items.
#[derive(Clone, Copy)]
pub struct Pull {
    backwards: bool,
    /// By `fold`, and not by `next` or `try_fold`.
    folds: bool,
    /// Whether the surplus has to be made in order.
    in_order: bool,
    span: Span,
}

impl Pull {
    pub fn next(span: Span) -> Pull {
        Pull {
            backwards: false,
            folds: false,
            in_order: false,
            span,
        }
    }

    pub fn fold(span: Span) -> Pull {
        Pull {
            folds: true,
            ..Pull::next(span)
        }
    }

    pub fn in_order(self, in_order: bool) -> Pull {
        Pull { in_order, ..self }
    }

    fn reversed(self) -> Pull {
        Pull {
            backwards: !self.backwards,
            ..self
        }
    }

    fn one_by_one(self) -> Pull {
        Pull {
            folds: false,
            ..self
        }
    }
}

/// How std goes through the two sides of a `zip`.
#[derive(PartialEq)]
enum Zipping {
    ByIndex,
    /// It asks each side for exactly the items that are needed.
    Counting,
    /// It asks both until one has no more.
    Stepping,
}

fn zipping(zipped: &Iter, pull: Pull) -> Zipping {
    let folds = pull.folds && !pull.backwards;
    match zipped.promises.access {
        Access::Random => Zipping::ByIndex,
        Access::Owned if folds => Zipping::ByIndex,
        _ if folds && zipped.promises.len => Zipping::Counting,
        _ => Zipping::Stepping,
    }
}

impl Builder<'_> {
    /// What asking for the first item does, besides making that item.
    pub fn before_first(&mut self, iterator: &Iter, pull: Pull) -> Flow<()> {
        match &iterator.items {
            _ if !iterator.calls => Ok(()),
            Items::Reversed(of) => self.before_first(of, pull.reversed()),
            Items::Taken(of, most) if pull.backwards => {
                let (inner, _) = self.collect(|builder| {
                    builder.before_first(of, pull.one_by_one())?;
                    builder.after_last(of, pull.one_by_one())
                })?;
                if !inner.is_empty() {
                    return Err(unsettled(pull.span).into());
                }
                self.unless_zero(*most, pull, |builder| {
                    builder.trim(of, iterator.count, pull)
                })
            }
            Items::Taken(of, most) => self.unless_zero(*most, pull, |builder| {
                builder.before_first(of, pull.one_by_one())
            }),
            Items::Zipped(sides) => self.before_first_pair(iterator, sides, pull),
            items => inner(items).map_or(Ok(()), |of| self.before_first(of, pull)),
        }
    }

    fn before_first_pair(&mut self, zipped: &Iter, [a, b]: &[Rc<Iter>; 2], pull: Pull) -> Flow<()> {
        let zipping = zipping(zipped, pull);
        let count = zipped.count;
        let pull = pull.one_by_one();
        if zipping == Zipping::ByIndex {
            if !pull.backwards {
                return Ok(());
            }
            return self.unless_zero(count, pull, |builder| {
                [a, b].into_iter().try_for_each(|side| {
                    let is_longer = builder.values().test(Op::Lt, count, side.count);
                    builder.only_if(is_longer, pull, |builder| {
                        builder.before_first(side, pull)?;
                        builder.trim(side, count, pull)
                    })
                })
            });
        }
        let always = self.values().usize(1);
        let asked = match zipping {
            _ if pull.backwards => [always, always],
            Zipping::Counting => [count, count],
            _ => [always, a.count],
        };
        for ((side, other), asked) in [(a, b), (b, a)].into_iter().zip(asked) {
            let (surplus, end) = self.collect(|builder| builder.before_first(side, pull))?;
            // It would come between the other side's items.
            if !surplus.is_empty() && self.shows_its_items(other, pull.span)? {
                return Err(unsettled(pull.span).into());
            }
            self.unless_zero(asked, pull, |builder| builder.append(surplus, end))?;
            if pull.backwards {
                self.trim(side, count, pull)?;
            }
        }
        Ok(())
    }

    /// What asking for an item does once all have been yielded.
    pub fn after_last(&mut self, iterator: &Iter, pull: Pull) -> Flow<()> {
        match &iterator.items {
            _ if !iterator.calls => Ok(()),
            Items::Reversed(of) => self.after_last(of, pull.reversed()),
            Items::Taken(..) if pull.backwards => Ok(()),
            Items::Taken(of, most) => {
                let wants_more = self.values().test(Op::Lt, of.count, *most);
                self.only_if(wants_more, pull, |builder| {
                    builder.after_last(of, pull.one_by_one())
                })
            }
            Items::Zipped(_) if zipping(iterator, pull) != Zipping::Stepping => Ok(()),
            Items::Zipped(sides) if pull.backwards => sides
                .iter()
                .try_for_each(|side| self.after_last(side, pull.one_by_one())),
            Items::Zipped([a, b]) => {
                let has_more = self.values().test(Op::Lt, b.count, a.count);
                self.only_if(has_more, pull, |builder| {
                    if a.calls {
                        builder.if_seen(|builder| {
                            builder.item(a, b.count, None, pull.span).map(drop)
                        })?;
                    }
                    builder.after_last(b, pull.one_by_one())
                })?;
                let has_ended = self.values().unary(Op::Not, has_more);
                self.only_if(has_ended, pull, |builder| {
                    builder.after_last(a, pull.one_by_one())
                })
            }
            items => inner(items).map_or(Ok(()), |of| self.after_last(of, pull)),
        }
    }

    /// [`Builder::after_last`], for a consumer that may stop early.
    pub fn after_last_if(&mut self, has_seen_all: Value, iterator: &Iter, pull: Pull) -> Flow<()> {
        self.only_if(has_seen_all, pull, |builder| {
            builder.after_last(iterator, pull)
        })
    }

    /// How `collect` asks for items.
    pub fn collecting(&mut self, iterator: &Iter, span: Span) -> Result<Pull> {
        // It may reuse the memory of a `Vec` that it consumes, and then asks in another way.
        if iterator.promises.access == Access::InOrder
            && iterator.promises.len
            && starts_owned(iterator)
        {
            let (surplus, _) = self.collect(|builder| {
                builder.before_first(iterator, Pull::next(span))?;
                builder.after_last(iterator, Pull::next(span))
            })?;
            if !surplus.is_empty() {
                return Err(unsettled(span));
            }
        }
        Ok(Pull {
            folds: iterator.promises.len,
            ..Pull::next(span)
        })
    }

    /// Whether making an item has an effect, or can panic. No item may be filtered out.
    pub fn shows_its_items(&mut self, iterator: &Iter, span: Span) -> Result<bool> {
        if !iterator.calls {
            return Ok(false);
        }
        let (code, _) = self
            .collect(|builder| builder.if_seen(|builder| builder.through(iterator, None, span)))?;
        Ok(!code.is_empty())
    }

    /// Makes and drops the items from the last down to the one at `kept`.
    fn trim(&mut self, of: &Rc<Iter>, kept: Value, pull: Pull) -> Flow<()> {
        if !of.calls {
            return Ok(());
        }
        let count = Op::Count { inclusive: false };
        let surplus = Iter {
            count: self.values().op(count, Ty::USIZE, &[kept, of.count]),
            items: Items::Reversed(of.clone()),
            ..**of
        };
        let wish = self
            .wish_for(&surplus, pull.span)
            .filter(|_| !pull.in_order);
        let wish = wish.map(|wish| Parallel {
            demand: Demand::Nothing,
            ..wish
        });
        self.if_seen(|builder| builder.through(&surplus, wish, pull.span))
    }

    /// Makes each item, and nothing of it.
    fn through(&mut self, items: &Iter, wish: Option<Parallel>, span: Span) -> Flow<()> {
        match self.unrolled_count(items, span) {
            Some(count) => self.unroll(items, count, span, &mut |_, _, _| Ok(UNIT)),
            None => self.each(items, wish, span, |_, _, _| Ok(UNIT)),
        }
        .map(drop)
    }

    /// Keeps the code only if something would show that it ran.
    fn if_seen(&mut self, write: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        let (code, end) = self.collect(|builder| {
            write(builder)?;
            if builder.is_unseen() {
                builder.block.clear();
            }
            Ok(())
        })?;
        self.append(code, end)
    }

    /// An `if` that is left out if it would be empty.
    fn only_if(
        &mut self,
        condition: Value,
        pull: Pull,
        write: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let (code, end) = self.collect(write)?;
        if code.is_empty() {
            return Ok(());
        }
        self.when(condition, pull.span, |builder| builder.append(code, end))
    }

    fn unless_zero(
        &mut self,
        count: Value,
        pull: Pull,
        write: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let zero = self.values().usize(0);
        let is_positive = self.values().test(Op::Lt, zero, count);
        self.only_if(is_positive, pull, write)
    }

    /// Continues with what `collect` gave.
    pub fn append(&mut self, code: Block, end: Option<()>) -> Flow<()> {
        self.block.extend(code);
        end.ok_or(Stop::Jumped)
    }
}

/// The iterator beneath an adaptor that passes each request on as it is.
fn inner(items: &Items) -> Option<&Rc<Iter>> {
    match items {
        Items::Enumerated(of)
        | Items::Copied(of)
        | Items::Mapped(of, _)
        | Items::Filtered(of, _)
        | Items::Present(of) => Some(of),
        _ => None,
    }
}

/// Whether the chain starts from an array or a `Vec` by value, and goes forwards.
fn starts_owned(iterator: &Iter) -> bool {
    iterator.promises.access == Access::Owned
        || match &iterator.items {
            Items::Zipped([of, _]) | Items::Taken(of, _) | Items::Stepped { of, .. } => {
                starts_owned(of)
            }
            items => inner(items).is_some_and(|of| starts_owned(of)),
        }
}

fn unsettled(span: Span) -> Diagnostic {
    let message = "std does not settle for which items this chain runs a closure that has an effect or can panic";
    let help =
        "put `map` after `take`, `zip` and `rev`, so that it runs only for the items that are kept";
    Diagnostic::new(span, message, help)
}
