//! `Vec`s, which become buffers that the host allocates between tasks.

use super::iterators::Iter;
use super::places::Loc;
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::Expr;
use crate::ir::{Place, Root, Step};
use crate::types::Ty;

const UNNAMED: &str = "scratch";

impl Builder<'_> {
    pub fn repeated(&mut self, element: &Expr, len: &Expr, ty: &Ty, span: Span) -> Flow {
        check_flat(ty, span)?;
        let element = self.exact_value(element)?;
        let len = self.value(len)?;
        let positions = self.positions(len);
        self.filled(&positions, ty, span, |_| element.into())
    }

    pub fn collected(&mut self, items: &Iter, ty: &Ty, span: Span) -> Flow {
        check_flat(ty, span)?;
        if items.filters {
            let help = "write a `for` loop that stores each item at an index from `fetch_add`";
            return Err(Diagnostic::new(
                span,
                "a kernel cannot use `collect` after `filter`",
                help,
            )
            .into());
        }
        self.filled(items, ty, span, |item| item)
    }

    /// A new `Vec` with an element for each item.
    fn filled(
        &mut self,
        items: &Iter,
        ty: &Ty,
        span: Span,
        element: impl FnOnce(Val) -> Val,
    ) -> Flow {
        self.counts.for_tasks += 1;
        if self.context.sequential && self.context.function_frame.is_none() {
            let help = "use an array of fixed length, make the `Vec` before the loop, or mark the loop #[serial]";
            return Err(Diagnostic::new(
                span,
                "a kernel cannot make a `Vec` inside a parallel loop",
                help,
            )
            .into());
        } else if !ty.part(0).is_data() || ty.part(0).words() == 0 {
            return Err(not_data(span).into());
        }
        let len = self.count(items, span);
        let whole = Place {
            root: self.scratch_storage(UNNAMED, ty.part(0), len, span),
            path: Vec::new(),
        };
        self.each_item(items, span, |builder, item, round| {
            let value = builder.exact(element(item), span)?;
            builder.keep(whole.then(Step::Index(round.position)), value, span)?;
            Ok(UNIT)
        })?;
        Ok(Val::Vec(
            Loc::Slice {
                of: Loc::Place(whole).into(),
                start: self.values().usize(0),
                len,
            }
            .into(),
        ))
    }

    /// The first name stays.
    pub fn name_scratch(&mut self, elements: &Loc, name: &str) {
        if let Loc::Slice { of, .. } = elements
            && let Loc::Place(Place {
                root: Root::Buffer(buffer),
                ..
            }) = **of
            && self.program.buffers[buffer].name == UNNAMED
        {
            self.program.buffers[buffer].name = name.into();
        }
    }

    /// Each name keeps its buffer, so the elements change places.
    pub fn swap_scratch(&mut self, a: &Loc, b: &Loc, span: Span) -> Flow {
        let (len, _) = self.length(a);
        if len != self.length(b).0 {
            let message = "a kernel can swap two `Vec`s only if they visibly have one length";
            return Err(Diagnostic::new(span, message, "make both from the same length").into());
        }
        let positions = self.positions(len);
        self.each_item(&positions, span, |builder, _, round| {
            let [a, b] =
                [a, b].map(|vec| builder.project(vec.clone(), Step::Index(round.position)));
            Ok(builder.swap(a, b, span)?)
        })
    }
}

fn check_flat(ty: &Ty, span: Span) -> Result<()> {
    let Ty::Vec(_) = ty.part(0) else {
        return Ok(());
    };
    let help = "make one `Vec` for all the rows, and index it with `row * width + column`";
    Err(Diagnostic::new(
        span,
        "a kernel cannot make a `Vec` of `Vec`s",
        help,
    ))
}
