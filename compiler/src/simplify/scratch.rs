//! Drops a parallel loop's stores to scratch that no later code loads, loads that go unused, and scratch that
//! nothing touches.
//!
//! That is what remains of a `Vec` which only carried values between loops, once those are fused.

use std::slice::from_ref;

use crate::analysis::footprint::Footprint;
use crate::hash::HashSet;
use crate::ir::{self, Block, For, Kind, Op, Program, Root, Statement};
use crate::types::Ty;

pub fn drop_scratch(program: &mut Program) {
    if !program.buffers.iter().any(|buffer| buffer.is_scratch) {
        return;
    }
    let (mut body, mut touched) = (std::mem::take(&mut program.body), HashSet::default());
    drop_loads(program, &mut body);
    drop_stores(program, &mut body, HashSet::default());
    ir::visit(&body, &mut |statement| {
        touched.extend(statement.kind.place().map(|place| place.root))
    });
    let is_needed = |buffer| {
        touched.contains(&Root::Buffer(buffer))
            || program.values.find(Op::Len(buffer), Ty::USIZE).is_some()
    };
    ir::rewrite(&mut body, &mut |statement, block| match statement.kind {
        Kind::Allocate(buffer, _) if !is_needed(buffer) => {}
        _ => block.push(statement),
    });
    program.body = body;
}

/// A result that nobody wants, such as a scan's total, would cost a task to load.
fn drop_loads(program: &Program, body: &mut Block) {
    let needed = Footprint::of(program, body);
    ir::rewrite(body, &mut |statement, block| match &statement.kind {
        Kind::Load(value, place) if is_scratch(program, place.root) && !needed.needs(*value) => {}
        _ => block.push(statement),
    });
}

/// `live` is what may be loaded after the block.
fn drop_stores(program: &Program, block: &mut Block, mut live: HashSet<Root>) {
    for statement in block.iter_mut().rev() {
        let (mut loaded, mut allocated) = (HashSet::default(), HashSet::default());
        ir::visit(
            from_ref(statement),
            &mut |Statement { kind, .. }| match kind {
                Kind::Allocate(buffer, _) => _ = allocated.insert(Root::Buffer(*buffer)),
                Kind::Store(..) => {}
                _ => loaded.extend(kind.place().map(|place| place.root)),
            },
        );
        // A loop's next round comes after it too, though not for scratch that each round makes anew.
        let after = if statement.kind.is_loop() {
            &live | &(&loaded - &allocated)
        } else {
            live.clone()
        };
        if let Kind::For(For {
            body,
            parallel: Some(parallel),
            ..
        }) = &mut statement.kind
        {
            ir::rewrite(body, &mut |statement, block| match &statement.kind {
                Kind::Store(place, _)
                    if !after.contains(&place.root) && is_scratch(program, place.root) =>
                {
                    let note = format!(
                        "the store to `{}` is dropped: nothing reads it later",
                        program.describe(place)
                    );
                    parallel.notes.push((statement.span, note));
                }
                _ => block.push(statement),
            });
        } else {
            statement
                .kind
                .blocks_mut()
                .into_iter()
                .for_each(|inner| drop_stores(program, inner, after.clone()));
        }
        live.extend(loaded);
    }
}

fn is_scratch(program: &Program, root: Root) -> bool {
    matches!(root, Root::Buffer(buffer) if program.buffers[buffer].is_scratch)
}
