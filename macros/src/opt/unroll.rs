//! Writes out the short loops inside a parallel one, such as `for channel in 0..3`.
//!
//! Their indices become constants, which lets neighbouring bytes be merged into words, and the body becomes straight
//! code, of which an invocation can take several iterations at once.
//!
//! Condition: the count is a small constant, no `break` or `continue` leaves the body, and the copies fit a budget.

use super::copies::Copier;
use super::loops::{note, rewrite_plain_loops, size};
use super::variables::forward;
use crate::ir::{self, For, Kind, Program};

const MOST_COPIES: u32 = 16;
/// For all copies together, as `size` counts. In a heavier loop the driver's own unrolling does as well.
const BUDGET: usize = 256;

pub fn unroll(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let mut unrolled = Vec::new();
        ir::rewrite(&mut it.body, &mut |statement, block| match &statement.kind {
            Kind::For(inner) if is_short(program, inner) => {
                for round in 0..program.values.fixed(inner.count).unwrap_or(0) {
                    let copier = Copier::with([(inner.counter, program.values.usize(round))]);
                    block.extend(copier.out_of_its_loop().block(program, &inner.body));
                }
                unrolled.push(statement.span);
            }
            _ => block.push(statement),
        });
        if !unrolled.is_empty() {
            forward(program, &mut it.body);
        }
        unrolled.into_iter().for_each(|at| note(&mut it, at, "this short loop is unrolled".into()));
        block.push(Kind::For(it).at(span));
    });
}

fn is_short(program: &Program, it: &For) -> bool {
    program.values.fixed(it.count).is_some_and(|count| {
        count <= MOST_COPIES
            && !it.body.iter().any(|statement| statement.kind.escapes())
            && !program.reaches(&it.body, Kind::is_loop)
            && count as usize * size(&program.values, &it.body, it.counter) <= BUDGET
    })
}
