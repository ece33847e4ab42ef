//! The methods that make one iterator of another.

use std::rc::Rc;

use super::iterators::{Items, Iter};
use super::surplus::{Access, Promises};
use super::{Builder, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::parse::too_deep;
use crate::frontend::typeck::Adaptor;
use crate::ir::{Op, Value};
use crate::limits;
use crate::types::Ty;

impl Builder<'_> {
    pub fn adapt(&mut self, adaptor: Adaptor, mut arguments: Vec<Val>, span: Span) -> Result<Val> {
        let of = self.iterator(arguments.remove(0));
        let argument = arguments.pop().unwrap_or(UNIT);
        let inner = of.clone();
        let adapted = match adaptor {
            Adaptor::Same => return Ok(Val::Iter(of)),
            Adaptor::Copied => like(&of, Items::Copied(inner)),
            Adaptor::Moved => Iter {
                promises: of.promises.at_most(Access::Owned),
                ..like(&of, Items::Copied(inner))
            },
            Adaptor::Rev => Iter {
                promises: of.promises.at_most(Access::InOrder),
                ..like(&of, Items::Reversed(inner))
            },
            Adaptor::Map => mapped(&of, argument),
            Adaptor::Filter => filtered(&of, Items::Filtered(inner, argument)),
            Adaptor::FilterMap => filtered(&of, Items::Present(mapped(&of, argument).into())),
            Adaptor::Enumerate => self.counted(&of, Items::Enumerated(inner), span)?,
            Adaptor::Zip => {
                let other = self.iterator(argument);
                self.zipped([of, other], span)?
            }
            Adaptor::Take => {
                let most = self.data(argument, span)?;
                Iter {
                    count: self.values().binary(Op::Min, of.count, most),
                    promises: of.promises.at_most(Access::InOrder),
                    ..self.counted(&of, Items::Taken(inner, most), span)?
                }
            }
            Adaptor::Skip => {
                let skipped = self.data(argument, span)?;
                self.skipped(of, skipped, span)?
            }
            Adaptor::StepBy => {
                let step = self.data(argument, span)?;
                self.stepped(of, step, span)?
            }
        };
        if adapted.depth > limits::NESTING {
            return Err(too_deep(span));
        }
        Ok(Val::Iter(adapted.into()))
    }

    /// For an adaptor that counts the items.
    fn counted(&mut self, of: &Iter, items: Items, span: Span) -> Result<Iter> {
        check_unfiltered(of, span)?;
        self.count(of, span);
        Ok(Iter {
            countable: self.values().bool(true),
            ..like(of, items)
        })
    }

    fn zipped(&mut self, sides: [Rc<Iter>; 2], span: Span) -> Result<Iter> {
        let [first, second] = sides.clone();
        let zipped = self.counted(&first, Items::Zipped(sides), span)?;
        check_unfiltered(&second, span)?;
        let count = self.count(&second, span);
        Ok(Iter {
            count: self.values().binary(Op::Min, first.count, count),
            calls: first.calls || second.calls,
            manner: first.manner.max(second.manner),
            depth: first.depth.max(second.depth) + 1,
            promises: Promises {
                len: first.promises.len && second.promises.len,
                access: first.promises.access.min(second.promises.access),
            },
            ..zipped
        })
    }

    fn skipped(&mut self, of: Rc<Iter>, first: Value, span: Span) -> Result<Iter> {
        let step = self.values().usize(1);
        let rest = self.counted(
            &of,
            Items::Stepped {
                of: of.clone(),
                first,
                step,
            },
            span,
        )?;
        self.check_unseen(&of, "skip", span)?;
        let count = Op::Count { inclusive: false };
        Ok(Iter {
            count: self.values().op(count, Ty::USIZE, &[first, of.count]),
            calls: false,
            promises: Promises {
                len: of.promises.access == Access::Random,
                ..of.promises
            },
            ..rest
        })
    }

    fn stepped(&mut self, of: Rc<Iter>, step: Value, span: Span) -> Result<Iter> {
        check_unfiltered(&of, span)?;
        self.check_unseen(&of, "step_by", span)?;
        self.check_positive(step, "assertion failed: step != 0", span);
        let values = self.values();
        let [first, one, greatest] = [0, 1, u32::MAX].map(|number| values.usize(number));
        let usual = values.binary(Op::DivCeil, of.count, step);
        let whole_steps = values.binary(Op::Div, greatest, step);
        let of_all = values.binary(Op::Add, whole_steps, one);
        let thins = values.test(Op::Lt, one, step);
        Ok(Iter {
            count: values.select(of.countable, usual, of_all),
            countable: values.binary(Op::Or, of.countable, thins),
            calls: false,
            promises: Promises {
                len: of.promises.access == Access::Random,
                access: Access::InOrder,
            },
            ..like(
                &of,
                Items::Stepped {
                    of: of.clone(),
                    first,
                    step,
                },
            )
        })
    }

    /// Whether std makes the items that these adaptors pass over depends on how it specialises what follows them.
    fn check_unseen(&mut self, of: &Iter, adaptor: &str, span: Span) -> Result<()> {
        if !self.shows_its_items(of, span)? {
            return Ok(());
        }
        let message = format!(
            "a kernel cannot use `{adaptor}` after a closure that has an effect or can panic"
        );
        let help = "put it before `map`, so that the closure runs only for the items that are kept";
        Err(Diagnostic::new(span, message, help))
    }
}

/// Other items, one for each of these.
fn like(of: &Iter, items: Items) -> Iter {
    Iter {
        items,
        depth: of.depth + 1,
        ..*of
    }
}

fn mapped(of: &Rc<Iter>, map: Val) -> Iter {
    Iter {
        calls: true,
        ..like(of, Items::Mapped(of.clone(), map))
    }
}

fn filtered(of: &Iter, items: Items) -> Iter {
    Iter {
        calls: true,
        filters: true,
        promises: Promises::NONE,
        ..like(of, items)
    }
}

fn check_unfiltered(of: &Iter, span: Span) -> Result<()> {
    if !of.filters {
        return Ok(());
    }
    let message = "a kernel cannot use this adaptor at this point of a chain";
    let help = "put it before `map` and `filter`, or write a `for` loop with an `if`";
    Err(Diagnostic::new(span, message, help))
}
