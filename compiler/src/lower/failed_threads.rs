//! Stops a group right after a loop in which one of its own threads has panicked.
//!
//! ```text
//! for threads t < n { body }    =>    for threads t < n { body; reduce finished += 1 }
//!                                     if finished != n { return }
//! ```
//!
//! This is for groups that print. One that does not runs on until the panic record stops one of its loops, which costs
//! less, but would let through lines that come after the group's own panic, and lose lines to that of a later group.

use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::{self, Block, Combine, For, Kind, Level, Op, Program, Reduction, Statement, Value};
use crate::types::{Scalar, Ty};

pub fn stop_at(program: &mut Program, body: &mut Block) {
    ir::rewrite(body, &mut |Statement { kind, span }, block| match kind {
        Kind::For(mut threads)
            if threads.level() == Some(Level::Threads)
                && Effects::of_iteration(program, &threads).panics =>
        {
            let finished = count_finished(program, &mut threads, span);
            let all = program.values.cast(threads.count, Scalar::U32);
            let has_failed = program.values.test(Op::Lt, finished, all);
            block.push(Kind::For(threads).at(span));
            block.push(only_if(has_failed, vec![Kind::Return(None).at(span)], span));
        }
        _ => block.push(kind.at(span)),
    });
}

/// A thread that does not panic ends at a `return`, or after its last statement.
fn count_finished(program: &mut Program, threads: &mut For, span: Span) -> Value {
    let total = program.values.bind(Ty::U32);
    program.values.set_name(total, "finished");
    let count = Kind::Reduce(total, program.values.word(1)).at(span);
    ir::rewrite(&mut threads.body, &mut |statement, block| {
        if let Kind::Return(_) = statement.kind {
            block.push(count.clone());
        }
        block.push(statement);
    });
    threads.body.push(count);
    if let Some(parallel) = &mut threads.parallel {
        let op = Combine::Add;
        parallel.reductions.push(Reduction { op, total });
    }
    total
}
