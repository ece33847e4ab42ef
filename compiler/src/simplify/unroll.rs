//! Writes out the short loops inside a parallel one, such as `for channel in 0..3`.
//!
//! Their indices become constants, which lets neighbouring bytes be merged into words, and the body becomes straight
//! code, of which an invocation can take several iterations at once.
//!
//! Condition: the count is a small constant, no `break` or `continue` leaves the body, and the copies fit a budget.

use super::variables::forward;
use crate::analysis::cost::size;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Block, Copier, For, Kind, Program, Statement, Step};

const MOST_COPIES: u32 = 16;
/// For all copies together, as `size` counts. In a heavier loop the driver's own unrolling does as well.
const BUDGET: usize = 256;

pub fn unroll(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let mut unrolled = Vec::new();
        ir::rewrite(
            &mut it.body,
            &mut |statement, block| match &statement.kind {
                Kind::For(inner) if is_short(program, inner) => {
                    for round in 0..program.values.fixed(inner.count).unwrap_or(0) {
                        let mut copier =
                            Copier::with([(inner.counter, program.values.usize(round))]);
                        let mut copy = copier.block(program, &inner.body);
                        ir::rewrite(&mut copy, &mut |statement, block| {
                            settle(program, statement, block)
                        });
                        block.extend(copy);
                    }
                    unrolled.push(statement.span);
                }
                _ => block.push(statement),
            },
        );
        if !unrolled.is_empty() {
            forward(program, &mut it.body);
        }
        unrolled
            .into_iter()
            .for_each(|at| note(&mut it, at, "this short loop is unrolled".into()));
        block.push(Kind::For(it).at(span));
    });
}

/// Leaves out what the constant counter decides.
fn settle(program: &Program, Statement { mut kind, span }: Statement, block: &mut Block) {
    let values = &program.values;
    if let Some(place) = kind.place_mut() {
        let mut ty = program.root_type(place.root);
        for step in &mut place.path {
            if let Step::Index(index) = *step {
                *step = values
                    .fixed(index)
                    .filter(|it| *it < ty.arity())
                    .map_or(*step, Step::Part);
            }
            ty = step.within(&ty);
        }
    }
    match kind {
        Kind::Check(ok, _) if values.bits(ok) == Some(1) => {}
        Kind::If(condition, then, otherwise) if values.bits(condition).is_some() => {
            block.extend(if values.bits(condition) == Some(1) {
                then
            } else {
                otherwise
            });
        }
        _ => block.push(kind.at(span)),
    }
}

fn is_short(program: &Program, it: &For) -> bool {
    program.values.fixed(it.count).is_some_and(|count| {
        count <= MOST_COPIES
            && !it.body.iter().any(|statement| statement.kind.escapes())
            && !program.reaches(&it.body, Kind::is_loop)
            && count as usize * size(&program.values, &it.body, &[it.counter]) <= BUDGET
    })
}
