//! What the passes that tune a parallel loop share: the way to each such loop, and copies of its code.

use std::collections::VecDeque;

use super::{Block, Copier, For, Kind, Level, Program, Statement};
use crate::diagnostic::Span;

type Rest = VecDeque<Statement>;

/// Replaces each parallel loop that has an invocation for every iteration with what `replace` pushes.
pub fn rewrite_plain_loops(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Block),
) {
    rewrite_parallel_loops(program, |program, it, span, block| match it.level() {
        Some(Level::Invocations) => replace(program, it, span, block),
        _ => block.push(Kind::For(it).at(span)),
    });
}

/// The same, with loops over groups too.
pub fn rewrite_parallel_loops(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Block),
) {
    rewrite_with_rest(program, |program, it, span, _, block| {
        replace(program, it, span, block)
    });
}

/// The same, and `replace` may also take statements from those that follow the loop in its block.
pub fn rewrite_with_rest(
    program: &mut Program,
    mut replace: impl FnMut(&mut Program, For, Span, &mut Rest, &mut Block),
) {
    let mut body = std::mem::take(&mut program.body);
    walk(&mut body, &mut |it, span, rest, block| {
        replace(program, it, span, rest, block)
    });
    program.body = body;
}

fn walk(block: &mut Block, replace: &mut impl FnMut(For, Span, &mut Rest, &mut Block)) {
    let mut rest = Rest::from(std::mem::take(block));
    while let Some(Statement { mut kind, span }) = rest.pop_front() {
        match kind {
            Kind::For(it) if it.parallel.is_some() => replace(it, span, &mut rest, block),
            _ => {
                kind.blocks_mut()
                    .into_iter()
                    .for_each(|inner| walk(inner, replace));
                block.push(kind.at(span));
            }
        }
    }
}

/// Copies of a block that advance together, statement by statement. They must not depend on each other.
pub fn in_step(program: &mut Program, block: &[Statement], mut copiers: Vec<Copier>) -> Block {
    let mut together = Vec::new();
    for statement in block.chunks(1) {
        copiers
            .iter_mut()
            .for_each(|copier| together.extend(copier.block(program, statement)));
    }
    together
}

/// Says in the kernel's listing what was done to a parallel loop.
pub fn note(it: &mut For, span: Span, text: String) {
    if let Some(parallel) = &mut it.parallel
        && !parallel
            .notes
            .iter()
            .any(|(at, known)| at.line() == span.line() && *known == text)
    {
        parallel.notes.push((span, text));
    }
}
