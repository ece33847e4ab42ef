//! Turns a perfect nest of loops into one, so that an image gets an invocation for each pixel and not each row.
//!
//! ```text
//! for y in 0..h { for x in 0..w { f(y, x) } }   =>   check h * w fits; for n in 0..h * w { f(n / w, n % w) }
//! ```
//!
//! Sound if the inner count is loop-invariant and no jump leaves the inner loop: the iterations are the same, in the
//! same order. Whether they may run at once is for the dependence test to say.

use crate::diagnostic::Span;
use crate::ir::{Block, For, Kind, Message, Op, Program, Substitution};
use crate::types::Ty;

const TOO_MANY: &str = "these loops have more than 2^32 iterations together";
const NOTE: &str = "this loop is parallel too, merged with the one around it";

/// Merges a loop with the one inside it, and says so. What has to come before the loop goes into `before`.
pub fn outermost_two(program: &mut Program, outer: &mut For, before: &mut Block) -> (Span, String) {
    let (inner, span) = outer.pop_inner_loop();
    let fits = program
        .values
        .test(Op::ProductFits, outer.count, inner.count);
    if program.values.bits(fits) != Some(1) {
        before.push(Kind::Check(fits, Message::new(TOO_MANY)).at(span));
    }

    let counter = program.values.bind(Ty::USIZE);
    let [row, column] = program.div_rem(counter, inner.count);
    let values = &mut program.values;
    values.copy_name(outer.counter, row);
    values.copy_name(inner.counter, column);
    let mut counters = Substitution::from_iter([(outer.counter, row), (inner.counter, column)]);
    outer.body.extend(inner.body);
    values.substitute_in(&mut outer.body, &mut counters);

    outer.label = inner.label;
    outer.counter = counter;
    outer.count = values.binary(Op::Mul, outer.count, inner.count);
    (span, NOTE.into())
}
