//! Moves the checks that stand between two loops of a nest into the inner one, so that the nest can be collapsed.
//!
//! ```text
//! for y in 0..h { check f(y); for x in 0..w { .. } }   =>   if w == 0 { for y in 0..h { check f(y) } }
//!                                                           for y in 0..h { for x in 0..w { check f(y); .. } }
//! ```
//!
//! A row's `(y * step >> 16) * width` would otherwise leave an image with one invocation for each row. Sound because a
//! check that has passed passes again. The host makes the checks of an empty inner loop, so it has to know both counts,
//! and all that the checks depend on but the counter.

use crate::analysis::effects::Effects;
use crate::analysis::nests;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{Block, Copier, For, Kind, Op, Program, Root, Statement};

pub fn sink_checks(program: &mut Program) {
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut outer, span, block| {
        if is_perfect_but_for_checks(program, &outer)
            && is_known_to_host(program, &mut placement, &outer)
        {
            sink(program, &mut outer, span, block);
        }
        block.push(Kind::For(outer).at(span));
    });
}

/// Only a long inner loop that stores to a buffer is ever collapsed.
fn is_perfect_but_for_checks(program: &Program, outer: &For) -> bool {
    let Some(inner) = outer.inner_loop() else {
        return false;
    };
    let head = || {
        outer.body[..outer.body.len() - 1]
            .iter()
            .map(|statement| &statement.kind)
    };
    if !head().all(|kind| matches!(kind, Kind::Let(_) | Kind::Check(..)))
        || !head().any(Kind::is_check)
    {
        return false;
    }
    let round = Effects::of_iteration(program, inner);
    let stores = round
        .touches()
        .any(|(root, touch)| touch.stores && matches!(root, Root::Buffer(_)));
    stores && !round.escapes && !nests::is_short(&program.values, inner)
}

fn is_known_to_host(program: &Program, placement: &mut Placement, outer: &For) -> bool {
    let values = &program.values;
    let counts = outer
        .inner_loop()
        .map(|inner| inner.count)
        .into_iter()
        .chain([outer.count]);
    let operands = outer
        .body
        .iter()
        .flat_map(|Statement { kind, .. }| kind.operands());
    let sources = placement.sources(values, operands);
    placement.sources(values, counts).is_empty()
        && sources.iter().all(|source| *source == outer.counter)
}

fn sink(program: &mut Program, outer: &mut For, span: Span, before: &mut Block) {
    let (mut inner, inner_span) = outer.pop_inner_loop();
    let only_checks = For {
        body: outer.body.clone(),
        parallel: None,
        ..*outer
    };
    let only_checks = Copier::default().block(program, &[Kind::For(only_checks).at(span)]);
    before.push(only_if(
        program.apply(Op::Eq, inner.count, 0),
        only_checks,
        span,
    ));

    inner.body.splice(..0, outer.body.drain(..));
    outer.body.push(Kind::For(inner).at(inner_span));
    note(
        outer,
        inner_span,
        "the checks before this loop are made inside it".into(),
    );
}
