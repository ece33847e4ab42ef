//! Turns a perfect nest of loops into one, so that an image gets an invocation for each pixel and not each row.

use crate::diagnostic::Span;
use crate::ir::{Block, For, Kind, Message, Op, Program, Statement, Substitution};
use crate::types::Ty;

/// Merges a loop with the one inside it, and says so. What has to come before the loop goes into `before`.
pub fn outermost_two(program: &mut Program, outer: &mut For, before: &mut Block) -> (Span, String) {
    let Some(Statement {
        kind: Kind::For(inner),
        span,
    }) = outer.body.pop()
    else {
        unreachable!("only a perfect nest is collapsed");
    };
    let values = &mut program.values;
    let fits = values.test(Op::ProductFits, outer.count, inner.count);
    if values.bits(fits) != Some(1) {
        before.push(
            Kind::Check(
                fits,
                Message::new("these loops have more than 2^32 iterations together"),
            )
            .at(span),
        );
    }

    let counter = values.bind(Ty::USIZE);
    let (row, column) = (
        values.binary(Op::Div, counter, inner.count),
        values.binary(Op::Rem, counter, inner.count),
    );
    values.copy_name(outer.counter, row);
    values.copy_name(inner.counter, column);
    outer.body.extend(inner.body);
    values.substitute_in(
        &mut outer.body,
        &mut Substitution::from_iter([(outer.counter, row), (inner.counter, column)]),
    );
    (outer.label, outer.counter, outer.count) = (
        inner.label,
        counter,
        values.binary(Op::Mul, outer.count, inner.count),
    );
    (
        span,
        "this loop is parallel too, merged with the one around it".into(),
    )
}
