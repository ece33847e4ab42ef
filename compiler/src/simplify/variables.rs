//! Forwards what an iteration stores in its own small variables, and drops those that nothing loads any more.
//!
//! ```text
//! let mut sum = 0; sum += a; sum += b; out[i] = sum   =>   out[i] = 0 + a + b
//! ```
//!
//! `unroll` calls it. Sound because a store is forwarded only within its block, and not past another write.

use crate::analysis::effects;
use crate::hash::{HashMap, HashSet};
use crate::ir::{
    self, Block, Kind, Op, Program, Root, Statement, Step, Substitution, Value, Values,
};

const MOST_WORDS: u32 = 16;
/// A longer chain of operations stays cut by its variable, which bounds every recursion over values.
const MOST_HEIGHT: u32 = 64;

pub fn forward(program: &mut Program, body: &mut Block) {
    let mut own = HashSet::default();
    ir::visit(body, &mut |statement| match statement.kind {
        Kind::Declare(var) if program.vars[var.0].ty.words() <= MOST_WORDS => {
            own.insert(Root::Var(var));
        }
        _ => {}
    });
    forward_in(
        &mut program.values,
        body,
        &own,
        &mut Substitution::default(),
    );
    drop_unread(body, own);
}

fn forward_in(
    values: &mut Values,
    block: &mut Block,
    own: &HashSet<Root>,
    loaded: &mut Substitution,
) {
    let mut held = HashMap::<Root, Value>::default();
    for mut statement in std::mem::take(block) {
        statement
            .kind
            .map_operands(&mut |value| values.substitute(value, loaded));
        if let Kind::Load(value, place) = &statement.kind
            && let Some(&whole) = held.get(&place.root)
            && let Some(part) = values.part_at(whole, &place.path)
        {
            loaded.insert(*value, part);
            continue;
        }
        if let Kind::Store(place, value) = &statement.kind
            && own.contains(&place.root)
            && let Some(whole) = with_part(values, held.remove(&place.root), &place.path, *value)
            && values.height(whole) <= MOST_HEIGHT
        {
            held.insert(place.root, whole);
        }
        for inner in statement.kind.blocks_mut() {
            forward_in(values, inner, own, loaded);
            ir::visit(inner, &mut |Statement { kind, .. }| {
                if let Some(place) = effects::written(kind) {
                    held.remove(&place.root);
                }
            });
        }
        block.push(statement);
    }
}

/// The value `whole` with `new` at the end of the path, if that can be told.
fn with_part(
    values: &mut Values,
    whole: Option<Value>,
    path: &[Step],
    new: Value,
) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else {
        return Some(new);
    };
    let (Step::Part(index), Some(whole)) = (*step, whole) else {
        return None;
    };
    let ty = values[whole].ty.clone();
    let mut parts = Vec::from_iter((0..ty.arity()).map(|part| values.part(whole, part)));
    parts[index as usize] = with_part(values, Some(parts[index as usize]), rest, new)?;
    Some(values.op(Op::Compose, ty, &parts))
}

fn drop_unread(body: &mut Block, mut unread: HashSet<Root>) {
    ir::visit(body, &mut |statement| {
        if let Some(place) = effects::read(&statement.kind) {
            unread.remove(&place.root);
        }
    });
    ir::retain(body, &mut |statement| match &statement.kind {
        Kind::Declare(var) => !unread.contains(&Root::Var(*var)),
        Kind::Store(place, _) => !unread.contains(&place.root),
        _ => true,
    });
}
