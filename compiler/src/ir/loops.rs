//! What the passes that tune a parallel loop share: the way to each such loop, and copies of its code.

use std::collections::VecDeque;

use super::{Block, Copier, For, Kind, Label, Level, Program, Statement};
use crate::diagnostic::Span;
use crate::hash::HashSet;

type Rest = VecDeque<Statement>;

/// Replaces each parallel loop that has an invocation for every iteration with what `replace` pushes.
pub fn rewrite_plain_loops(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Block),
) {
    rewrite_parallel_loops(program, |program, repeat, span, block| {
        match repeat.level() {
            Some(Level::Invocations) => replace(program, repeat, span, block),
            _ => block.push(Kind::For(repeat).at(span)),
        }
    });
}

/// The same, with loops over groups too.
pub fn rewrite_parallel_loops(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Block),
) {
    rewrite_with_rest(program, |program, repeat, span, _, block| {
        replace(program, repeat, span, block)
    });
}

/// The same, and `replace` may also take statements from those that follow the loop in its block.
pub fn rewrite_with_rest(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Rest, &mut Block),
) {
    program.with_body(|program, body| {
        walk(body, &mut |repeat, span, rest, block| {
            replace(program, repeat, span, rest, block)
        })
    });
}

fn walk(block: &mut Block, replace: &mut impl FnMut(For, Span, &mut Rest, &mut Block)) {
    let mut rest = Rest::from(std::mem::take(block));
    while let Some(Statement { mut kind, span }) = rest.pop_front() {
        match kind {
            Kind::For(repeat) if repeat.parallel.is_some() => {
                replace(repeat, span, &mut rest, block)
            }
            _ => {
                for inner in kind.blocks_mut() {
                    walk(inner, replace);
                }
                block.push(kind.at(span));
            }
        }
    }
}

/// Has every loop in the block run in order.
pub fn keep_in_order(block: &mut Block) {
    super::edit(block, &mut |kind| {
        if let Kind::For(repeat) = kind {
            repeat.parallel = None;
        }
    });
}

/// The body of the loop with this label, made to stand outside that loop: a `continue` skips the rest of it alone.
pub fn one_round(program: &mut Program, label: Label, mut body: Block, span: Span) -> Block {
    let end = program.new_label();
    if redirect(&mut body, label, Kind::Break(end)) {
        vec![Kind::Block(end, body).at(span)]
    } else {
        body
    }
}

/// Replaces each `continue` of a loop with another jump. Returns whether there was any.
pub fn redirect(body: &mut Block, continued: Label, jump: Kind) -> bool {
    let mut found = false;
    super::edit(body, &mut |kind| {
        if matches!(kind, Kind::Continue(target) if *target == continued) {
            *kind = jump.clone();
            found = true;
        }
    });
    found
}

/// Copies of a block that advance together, statement by statement. They must not depend on each other.
pub fn in_step(program: &mut Program, block: &[Statement], mut copiers: Vec<Copier>) -> Block {
    let mut together = Vec::new();
    for statement in block.chunks(1) {
        for copier in &mut copiers {
            together.extend(copier.block(program, statement));
        }
    }
    // A check that all copies share is made once.
    let mut checked = HashSet::default();
    together
        .retain(|statement| !matches!(statement.kind, Kind::Check(ok, _) if !checked.insert(ok)));
    together
}

/// Says in the kernel's listing what was done to a parallel loop.
pub fn note(repeat: &mut For, span: Span, text: String) {
    if let Some(parallel) = &mut repeat.parallel
        && !parallel
            .notes
            .iter()
            .any(|(at, known)| at.line() == span.line() && *known == text)
    {
        parallel.notes.push((span, text));
    }
}
