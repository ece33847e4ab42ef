//! Writes out the short loops inside a parallel one.
//!
//! ```text
//! for c in 0..3 { out[3 * i + c] = 0 }   =>   out[3 * i] = 0; out[3 * i + 1] = 0; out[3 * i + 2] = 0
//! ```
//!
//! Their indices become constants, which lets neighbouring bytes be merged into words, and the body becomes straight
//! code, of which an invocation can take several iterations at once. Sound if the count is a constant, and no `break`
//! or `continue` leaves the body.

use super::variables;
use crate::analysis::cost::size;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Block, Copier, For, Kind, Place, Program, Statement, Step};

const MOST_COPIES: u32 = 16;
/// For all copies together, as `size` counts. In a heavier loop the driver's own unrolling does as well.
const BUDGET: usize = 256;

pub fn unroll(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut outer, span, block| {
        let mut unrolled = Vec::new();
        ir::rewrite(&mut outer.body, &mut |statement, block| {
            if let Kind::For(inner) = &statement.kind
                && let Some(count) = short_count(program, inner)
            {
                block.extend((0..count).flat_map(|round| copy_of(program, inner, round)));
                unrolled.push(statement.span);
            } else {
                block.push(statement);
            }
        });
        if !unrolled.is_empty() {
            variables::forward(program, &mut outer.body);
        }
        for at in unrolled {
            note(&mut outer, at, "this short loop is unrolled".into());
        }
        block.push(Kind::For(outer).at(span));
    });
}

/// The loop's count, if it is to be unrolled.
fn short_count(program: &Program, inner: &For) -> Option<u32> {
    program.values.fixed(inner.count).filter(|&count| {
        count <= MOST_COPIES
            && !inner.body.iter().any(|statement| statement.kind.escapes())
            && !program.reaches(&inner.body, Kind::is_loop)
            && count as usize * size(&program.values, &inner.body, &[inner.counter]) <= BUDGET
    })
}

fn copy_of(program: &mut Program, inner: &For, round: u32) -> Block {
    let counter = program.values.usize(round);
    let mut copy = Copier::with([(inner.counter, counter)]).block(program, &inner.body);
    ir::rewrite(&mut copy, &mut |statement, block| {
        settle(program, statement, block)
    });
    copy
}

/// Leaves out what the constant counter decides.
fn settle(program: &Program, Statement { mut kind, span }: Statement, block: &mut Block) {
    if let Some(place) = kind.place_mut() {
        name_parts(program, place);
    }
    let is = |condition, truth: bool| program.values.bits(condition) == Some(truth.into());
    match kind {
        Kind::Check(ok, _) if is(ok, true) => {}
        Kind::If(condition, then, _) if is(condition, true) => block.extend(then),
        Kind::If(condition, _, otherwise) if is(condition, false) => block.extend(otherwise),
        _ => block.push(kind.at(span)),
    }
}

/// Turns the constant indices into arrays and vectors into parts.
fn name_parts(program: &Program, place: &mut Place) {
    let mut ty = program.root_type(place.root);
    for step in &mut place.path {
        if let Step::Index(index) = *step
            && let Some(part) = program.values.fixed(index)
            && part < ty.arity()
        {
            *step = Step::Part(part);
        }
        ty = step.within(&ty);
    }
}
