//! Moves the checks that stand between two loops of a nest into the inner one, so that the nest can be merged.
//!
//! A row's `(y * step >> 16) * width` would otherwise leave an image with one invocation for each row. If the inner
//! loop has no iterations, the host makes the checks.
//!
//! Condition: the outer loop is parallel and holds nothing else, the inner one is long, and the host knows both
//! counts and all that the checks depend on but the counter.

use crate::analysis::nests;
use crate::analysis::placement::Placement;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Copier, For, Kind, Op, Program, Root, Statement, Value};

pub fn sink_checks(program: &mut Program) {
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if let Some(inner_count) = imperfect_nest(program, &mut placement, &it)
            && let Some(Statement {
                kind: Kind::For(mut inner),
                span: inner_span,
            }) = it.body.pop()
        {
            let zero = program.values.usize(0);
            let is_empty = program.values.test(Op::Eq, inner_count, zero);
            let checks = For {
                body: it.body.clone(),
                parallel: None,
                ..it
            };
            let checks = Copier::default().block(program, &[Kind::For(checks).at(span)]);
            block.push(Kind::If(is_empty, checks, Vec::new()).at(span));

            inner.body.splice(..0, it.body.drain(..));
            it.body.push(Kind::For(inner).at(inner_span));
            note(
                &mut it,
                inner_span,
                "the checks before this loop are made inside it".into(),
            );
        }
        block.push(Kind::For(it).at(span));
    });
}

/// The inner loop's count, if only checks keep the nest from being perfect.
fn imperfect_nest(program: &Program, placement: &mut Placement, it: &For) -> Option<Value> {
    let (
        Statement {
            kind: Kind::For(inner),
            ..
        },
        before,
    ) = it.body.split_last()?
    else {
        return None;
    };
    let values = &program.values;
    let is_long = !nests::is_short(values, inner) && inner.early_exit().is_none();
    let stores = ir::any(
        &inner.body,
        |kind| matches!(kind, Kind::Store(place, _) if matches!(place.root, Root::Buffer(_))),
    );
    let only_checks = before
        .iter()
        .all(|it| matches!(it.kind, Kind::Let(_) | Kind::Check(..)))
        && before.iter().any(|it| it.kind.is_check());
    if !(is_long && stores && only_checks) {
        return None;
    }
    let operands = before.iter().flat_map(|it| it.kind.operands());
    (placement
        .sources(values, [it.count, inner.count])
        .is_empty()
        && placement
            .sources(values, operands)
            .iter()
            .all(|source| *source == it.counter))
    .then_some(inner.count)
}
