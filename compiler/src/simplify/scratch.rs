//! Drops what remains of a `Vec` that only carried values between loops, once those are fused.
//!
//! ```text
//! allocate t; for i { t[i] = 2 * a[i]; b[i] = 2 * a[i] }   =>   for i { b[i] = 2 * a[i] }
//! ```
//!
//! A parallel loop's store to scratch goes if no later code can load from that scratch, and so does scratch that
//! nothing touches. Sound because scratch ends with the kernel.

use super::dead_loads;
use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::{self, Block, For, Kind, Op, Program, Root, Statement};
use crate::types::Ty;

pub fn drop_scratch(program: &mut Program) {
    if program.buffers.iter().any(|buffer| buffer.is_scratch) {
        program.with_body(|program, body| {
            // A result that nobody wants, such as a scan's total, would cost a task to load.
            dead_loads::drop_in(program, body);
            drop_stores(program, body, HashSet::default());
            drop_allocations(program, body);
        });
    }
}

/// `live` is what may be loaded after the block.
fn drop_stores(program: &Program, block: &mut Block, mut live: HashSet<Root>) {
    for statement in block.iter_mut().rev() {
        let effects = Effects::of_statement(program, statement);
        let read = || {
            effects
                .touches()
                .filter(|(_, touch)| touch.loads || touch.is_atomic())
        };
        let mut after = live.clone();
        // A loop's next round comes after it too, though not for scratch that each round makes anew.
        if statement.kind.is_loop() {
            after.extend(
                read()
                    .filter(|(_, touch)| !touch.creates)
                    .map(|(root, _)| root),
            );
        }
        match &mut statement.kind {
            Kind::For(For {
                body,
                parallel: Some(parallel),
                ..
            }) => drop_unread(program, body, &after, &mut parallel.notes),
            kind => {
                for inner in kind.blocks_mut() {
                    drop_stores(program, inner, after.clone());
                }
            }
        }
        live.extend(
            read()
                .map(|(root, _)| root)
                .filter(|root| is_scratch(program, *root)),
        );
    }
}

fn drop_unread(
    program: &Program,
    body: &mut Block,
    live: &HashSet<Root>,
    notes: &mut Vec<(Span, String)>,
) {
    ir::retain(body, &mut |Statement { kind, span }| match kind {
        Kind::Store(place, _) if is_scratch(program, place.root) && !live.contains(&place.root) => {
            let name = program.describe(place);
            notes.push((
                *span,
                format!("the store to `{name}` is dropped: nothing reads it later"),
            ));
            false
        }
        _ => true,
    });
}

fn drop_allocations(program: &Program, body: &mut Block) {
    let effects = Effects::of_scope(program, body);
    let is_needed = |buffer| {
        let touch = effects.touch(Root::Buffer(buffer));
        let is_measured = program.values.find(Op::Len(buffer), Ty::USIZE).is_some();
        touch.loads || touch.stores || touch.is_atomic() || is_measured
    };
    ir::retain(body, &mut |statement| match statement.kind {
        Kind::Allocate(buffer, _) => is_needed(buffer),
        _ => true,
    });
}

fn is_scratch(program: &Program, root: Root) -> bool {
    matches!(root, Root::Buffer(buffer) if program.buffers[buffer].is_scratch)
}
