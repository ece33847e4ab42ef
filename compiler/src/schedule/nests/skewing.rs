//! Loop skewing: runs a nest of two dependent loops by its diagonals, the wavefronts.
//!
//! ```text
//! for r { for c { s[r][c] += s[r - 1][c] + s[r][c - 1] } }   =>   for t { parallel for r in wavefront(t) { c = t - r; .. } }
//! ```
//!
//! Wavefront `t` has the iterations with `skew * r + c == t`. Sound if every dependence leads to a later wavefront.

use super::{Scheduler, marked, note_on_first, unless_empty};
use crate::analysis::dependences::Dependences;
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::builder::in_order;
use crate::ir::{Block, Demand, For, Kind, Message, Op, Program, Substitution, Value};
use crate::types::Ty;

const NOTE: &str = "these two loops run by diagonals: one after another, and each in parallel";
const TOO_MANY: &str = "these loops have more than 2^32 diagonals";

impl Scheduler<'_> {
    pub(super) fn skewed(&mut self, repeat: &For, span: Span, facts: &Facts) -> Option<Block> {
        let (mut rows, mut code) = self.as_perfect_nest(repeat, span)?;
        let skew = Dependences::of(self.program, &rows, facts).skew()?;
        let (columns, inner_span) = rows.pop_inner_loop();

        let program = &mut *self.program;
        let skew = program.values.usize(skew);
        let slant = program.apply(Op::Mul, skew, rows.count);
        for fits in [
            program.values.test(Op::ProductFits, skew, rows.count),
            program.values.test(Op::SumFits, slant, columns.count),
        ] {
            if program.values.bits(fits) != Some(1) {
                code.push(Kind::Check(fits, Message::new(TOO_MANY)).at(span));
            }
        }
        let fronts = program.apply(Op::Add, slant, columns.count);
        let mut nest = vec![in_order(program, fronts, span, |program, front| {
            let front = wavefront(program, &rows, columns, skew, front);
            vec![marked(front, Demand::Proved).at(inner_span)]
        })];
        note_on_first(&mut nest, span, NOTE);
        code.extend(nest);
        Some(unless_empty(self.program, repeat, code, span))
    }
}

/// The loop over the rows that a wavefront crosses.
fn wavefront(
    program: &mut Program,
    rows: &For,
    mut columns: For,
    skew: Value,
    front: Value,
) -> For {
    let reached = program.apply(Op::Add, front, 1);
    let reached = program.apply(Op::Max, reached, columns.count);
    let past_the_side = program.apply(Op::Sub, reached, columns.count);
    let first = program.apply(Op::DivCeil, past_the_side, skew);
    let last = program.apply(Op::Div, front, skew);
    let end = program.apply(Op::Add, last, 1);
    let end = program.apply(Op::Min, end, rows.count);
    let count = Op::Count { inclusive: false };
    let count = program.values.op(count, Ty::USIZE, &[first, end]);

    let counter = program.values.bind(Ty::USIZE);
    let row = program.apply(Op::Add, first, counter);
    let slant = program.apply(Op::Mul, skew, row);
    let column = program.apply(Op::Sub, front, slant);
    let counters = [(rows.counter, row), (columns.counter, column)];
    let values = &mut program.values;
    for (old, new) in counters {
        values.copy_name(old, new);
    }
    values.substitute_in(&mut columns.body, &mut Substitution::from_iter(counters));
    For {
        counter,
        count,
        ..columns
    }
}
