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
            Kind::Store(place, value) => {
                let is_old = |it| {
                    fresh
                        .get(&place.root)
                        .is_some_and(|loads| loads.contains(&(it, place)))
                };
                let update = match (
                    &program.values[*value].op,
                    &program.values[*value].operands[..],
                ) {
                    (op @ (Op::FetchAdd | Op::Exchange), &[old, argument]) if is_old(old) => {
                        let op = if *op == Op::FetchAdd {
                            Combine::Add
                        } else {
                            Combine::Exchange
                        };
                        Some(Update {
                            op,
                            old,
                            stored: *value,
                            shows_old: true,
                            is_reduction: false,
                            terms: vec![(argument, false)],
                        })
                    }
                    _ => combine_of(program, *value)
                        .and_then(|op| peel(program, uses, *value, op, &is_old)),
                };
                updates.extend(update.map(|update| (*value, update)));
            }
            other => other
                .blocks()
                .into_iter()
                .for_each(|inner| find_in(program, uses, inner, updates)),
        }
        ir::visit(std::slice::from_ref(statement), &mut |inner| {
            if let Some(place) = effects::written(&inner.kind) {
                fresh
                    .entry(place.root)
                    .or_default()
                    .retain(|(_, loaded)| !loaded.may_overlap(place));
            }
        });
    }
}

pub fn combine_of(program: &Program, value: Value) -> Option<Combine> {
    let node = &program.values[value];
    let is_matrix = |it: &Value| matches!(program.values[*it].ty, Ty::Matrix(_));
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
    } else if is_old(value) {
        return Some(Update {
            op,
            old: value,
            stored: value,
            shows_old: false,
            is_reduction: false,
            terms: Vec::new(),
        });
    }
    let node = &program.values[value];
    let (&[left, right], true) = (&node.operands[..], combine_of(program, value) == Some(op))
    else {
        return None;
    };
    let subtracts = node.op == Op::Sub;
    [(left, right), (right, left)]
        .into_iter()
        .take(if subtracts { 1 } else { 2 })
        .find_map(|(chain, term)| {
            let mut update = peel(program, uses, chain, op, is_old)
                .filter(|_| program.values[chain].ty == node.ty)?;
            update.stored = value;
            update.terms.push((term, subtracts));
            Some(update)
        })
}
