//! Keeps an iteration's atomic updates in order with its other accesses to the same place.
//!
//! ```text
//! atomic h[k] += 1           atomic h[k] += 1; low = min(low, k); high = max(high, k)
//! c = h[j]             =>    if low <= j && j <= high { barrier; low = MAX; high = 0 }
//!                            c = h[j]
//! ```
//!
//! Updates reach a buffer only after the pass, and each kind in a draw of its own. So a later load would miss one, and
//! a store or another kind of update could be applied on the wrong side of it. The barrier ends the iteration's round,
//! which applies all that it has written so far: see `rounds`. The span of indices makes sure that it is taken whenever
//! the two places are the same, and seldom otherwise.
//!
//! Stores alone need none of this. They are applied in order, and the shader remembers those that it may load.

use std::collections::BTreeMap;

use crate::analysis::effects::Effects;
use crate::analysis::own_writes::{self, Access, Write};
use crate::diagnostic::Span;
use crate::ir::{
    self, Barrier, Block, Kind, Op, Place, Program, Root, Statement, Step, Value, Var,
};
use crate::types::Ty;

/// For each memory and way to write it, the variables with the least and the greatest index that is not applied yet.
type Pending = BTreeMap<(Root, Write), [Var; 2]>;

pub fn exist(program: &Program, body: &[Statement]) -> bool {
    let accesses = accesses(&Effects::of_scope(program, body), body);
    accesses.iter().flat_map(awaited).next().is_some()
}

pub fn resolve(program: &mut Program, body: &mut Block, span: Span) {
    let effects = Effects::of_scope(program, body);
    let accesses = accesses(&effects, body);
    let mut pending = Pending::new();
    for key in accesses.iter().flat_map(awaited) {
        pending
            .entry(key)
            .or_insert_with(|| ["low", "high"].map(|name| program.new_var(name, Ty::USIZE)));
    }
    if pending.is_empty() {
        return;
    }

    let mut accesses = accesses.iter();
    ir::rewrite(body, &mut |statement, block| {
        let place = statement.kind.place();
        let Some(place) = place.filter(|place| effects.touch(place.root).is_atomic()) else {
            return block.push(statement);
        };
        let access = accesses.next().expect("both walks take the same order");
        let span = statement.span;
        let [first, last] = indices(program, place);
        for key in awaited(access) {
            let [low, high] = pending[&key].map(|var| program.load(var.into(), span, block));
            let above = program.values.test(Op::Le, low, last);
            let below = program.values.test(Op::Le, first, high);
            let meets = program.values.binary(Op::And, above, below);
            let mut apply = vec![Kind::Barrier(Barrier::Buffers).at(span)];
            apply.extend(cleared(program, &pending, span));
            block.push(Kind::If(meets, apply, Vec::new()).at(span));
        }
        block.push(statement);
        let key = access.write.map(|write| (access.root, write));
        if let Some(&[low, high]) = key.and_then(|key| pending.get(&key)) {
            for (var, op, index) in [(low, Op::Min, first), (high, Op::Max, last)] {
                let old = program.load(var.into(), span, block);
                let new = program.values.binary(op, old, index);
                block.push(Kind::Store(var.into(), new).at(span));
            }
        }
    });
    let declarations = pending.values().flatten();
    let declarations = declarations.map(|var| Kind::Declare(*var).at(span));
    body.splice(..0, declarations.chain(cleared(program, &pending, span)));
}

fn accesses(effects: &Effects, body: &[Statement]) -> Vec<Access> {
    own_writes::accesses(body, |root| effects.touch(root).is_atomic())
}

/// The earlier writes that have to be applied before the access.
fn awaited(access: &Access) -> impl Iterator<Item = (Root, Write)> {
    // A load sees the stores that the shader remembers.
    let in_order = access.write.unwrap_or(Write::Store);
    let others = access.after.iter().filter(move |write| **write != in_order);
    others.map(|write| (access.root, *write))
}

/// The first and the last element or part of its memory that a place reaches into.
fn indices(program: &mut Program, place: &Place) -> [Value; 2] {
    match place.path.first() {
        Some(&Step::Index(index)) => [index; 2],
        Some(&Step::Part(part)) => [program.values.usize(part); 2],
        None => [0, u32::MAX].map(|end| program.values.usize(end)),
    }
}

fn cleared(program: &mut Program, pending: &Pending, span: Span) -> Block {
    let empty = [u32::MAX, 0].map(|end| program.values.usize(end));
    let stores = pending.values().flat_map(|vars| vars.iter().zip(empty));
    stores
        .map(|(var, end)| Kind::Store((*var).into(), end).at(span))
        .collect()
}
