//! Running totals over a group's threads.
//!
//! ```text
//! threads t { before[t] = total; total += x[t] }   =>   threads t { shares[t] = x[t] }
//!                                                       scan shares, from total on; total = their sum
//!                                                       threads t { own = shares[t]; before[t] = own; own += x[t] }
//! ```
//!
//! An inspector loop finds each thread's share of the total, and the group scans those shares. The loop itself then
//! gives each thread a variable of its own, which starts where the earlier threads would have left it. Sound if a total
//! is only combined, by one operation, with terms that the inspector knows. That the threads are otherwise independent
//! is for the dependence test to show, as in any loop.

mod strips;
mod totals;

use self::strips::Scan;
use self::totals::Totals;
use super::inspector;
use crate::diagnostic::Span;
use crate::ir::builder::in_order;
use crate::ir::loops::{keep_in_order, note};
use crate::ir::{Block, For, Op, Program};
use crate::target::GROUP_SIZE;

/// The shares of so many threads stay in registers. A longer loop, or one of unknown length, is cut into strips.
const MOST_THREADS: u32 = 16 * GROUP_SIZE;

/// Rewrites the loops over threads that have a running total, in the body of a loop over groups.
pub fn scan_running_totals(program: &mut Program, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        if let Some(threads) = statement.kind.as_threads() {
            match plan(program, threads, statement.span) {
                Some(scan) => block.extend(in_strips(program, &scan)),
                None => block.push(statement),
            }
        } else {
            for inner in statement.kind.blocks_mut() {
                scan_running_totals(program, inner);
            }
            block.push(statement);
        }
    }
}

fn plan(program: &mut Program, threads: &For, span: Span) -> Option<Scan> {
    let totals = Totals::of(program, threads)?;
    let mut threads = threads.clone();
    // A thread's share is of all that it does, so loops inside run in order.
    keep_in_order(&mut threads.body);
    let inspector = inspector::body(program, &threads, &|_, kind| totals.role(kind)).ok()?;
    for (var, op) in &totals.operations {
        let scan = format!("scan ({}) of `{}`", op.name(), program.vars[var.0].name);
        note(
            &mut threads,
            span,
            format!("{scan}: each thread sees what the earlier ones left"),
        );
    }
    Some(Scan {
        threads,
        inspector,
        totals: totals.operations,
        span,
    })
}

fn in_strips(program: &mut Program, scan: &Scan) -> Block {
    let count = scan.threads.count;
    if let Some(fixed @ 1..=MOST_THREADS) = program.values.fixed(count) {
        let first = program.values.usize(0);
        return scan.strip(program, first, count, fixed.next_multiple_of(GROUP_SIZE));
    }
    let strips = program.apply(Op::DivCeil, count, GROUP_SIZE);
    vec![in_order(program, strips, scan.span, |program, strip| {
        let first = program.apply(Op::Mul, strip, GROUP_SIZE);
        let left = program.apply(Op::Sub, count, first);
        let threads = program.apply(Op::Min, left, GROUP_SIZE);
        scan.strip(program, first, threads, GROUP_SIZE)
    })]
}
