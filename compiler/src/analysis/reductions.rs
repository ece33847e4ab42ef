//! Updates: stores such as `s += x` or `m = x.max(m)`, whose order among iterations does not matter.
//!
//! One that several iterations make to the same place becomes a reduction if that place never changes, and an
//! atomic operation otherwise.

use super::effects;
use super::uses::Uses;
use crate::hash::HashMap;
use crate::ir::updates::Update;
use crate::ir::{self, Combine, Kind, Op, Place, Program, Root, Statement, Value};
use crate::types::Ty;

/// The updates of a loop, each under the value that it stores.
pub fn find(program: &Program, uses: &Uses, body: &[Statement]) -> HashMap<Value, Update> {
    let mut updates = HashMap::default();
    find_in(program, uses, body, &mut updates);
    updates
}

fn find_in(
    program: &Program,
    uses: &Uses,
    block: &[Statement],
    updates: &mut HashMap<Value, Update>,
) {
    // The loads of this block that no store has outdated.
    let mut fresh = HashMap::<Root, Vec<(Value, &Place)>>::default();
    for statement in block {
        match &statement.kind {
            Kind::Load(value, place) => fresh.entry(place.root).or_default().push((*value, place)),
            Kind::Store(place, stored) => {
                let loads = fresh.entry(place.root).or_default();
                let is_old = |value| loads.contains(&(value, place));
                let update = as_fetch(program, *stored, &is_old).or_else(|| {
                    peel(
                        program,
                        uses,
                        *stored,
                        combine_of(program, *stored)?,
                        &is_old,
                    )
                });
                updates.extend(update.map(|update| (*stored, update)));
            }
            other => {
                for inner in other.blocks() {
                    find_in(program, uses, inner, updates);
                }
            }
        }
        ir::visit(std::slice::from_ref(statement), &mut |inner| {
            if let Some(place) = effects::written(&inner.kind)
                && let Some(loads) = fresh.get_mut(&place.root)
            {
                loads.retain(|(_, loaded)| !loaded.may_overlap(place));
            }
        });
    }
}

/// The operation that computes the value, if its operands may be taken in any order. A subtraction adds the negative.
pub fn combine_of(program: &Program, value: Value) -> Option<Combine> {
    let node = &program.values[value];
    let is_matrix = |operand: &Value| matches!(program.values[*operand].ty, Ty::Matrix(_));
    Some(match node.op {
        Op::Add => Combine::Add,
        Op::Sub if node.ty != Ty::USIZE => Combine::Add,
        Op::Mul if !node.operands.iter().any(is_matrix) => Combine::Mul,
        Op::Min => Combine::Min,
        Op::Max => Combine::Max,
        Op::And => Combine::And,
        Op::Or => Combine::Or,
        Op::Xor => Combine::Xor,
        _ => return None,
    })
}

/// A `fetch_add` or an `exchange`, whose old value anything may use.
fn as_fetch(program: &Program, stored: Value, is_old: &impl Fn(Value) -> bool) -> Option<Update> {
    let node = &program.values[stored];
    let op = match node.op {
        Op::FetchAdd => Combine::Add,
        Op::Exchange => Combine::Exchange,
        _ => return None,
    };
    let &[old, argument] = node.operands.first_chunk()?;
    is_old(old).then(|| Update {
        op,
        old,
        stored,
        shows_old: true,
        is_reduction: false,
        terms: vec![(argument, false)],
    })
}

/// Follows a chain of one operation down to the old value. Nothing else may see a step of it.
fn peel(
    program: &Program,
    uses: &Uses,
    value: Value,
    op: Combine,
    is_old: &impl Fn(Value) -> bool,
) -> Option<Update> {
    if uses.count(value) != 1 {
        return None;
    }
    if is_old(value) {
        return Some(Update {
            op,
            old: value,
            stored: value,
            shows_old: false,
            is_reduction: false,
            terms: Vec::new(),
        });
    }
    if combine_of(program, value) != Some(op) {
        return None;
    }
    let node = &program.values[value];
    let &[left, right] = node.operands.first_chunk()?;
    let subtracts = node.op == Op::Sub;
    let through = |chain: Value, term: Value| {
        let mut update = peel(program, uses, chain, op, is_old)?;
        update.stored = value;
        update.terms.push((term, subtracts));
        (program.values[chain].ty == node.ty).then_some(update)
    };
    match through(left, right) {
        None if !subtracts => through(right, left),
        found => found,
    }
}
