//! Simplifies the index arithmetic that copies of a body leave.
//!
//! ```text
//! a[(x + 1 + 2).max(1).min(n)]   =>   a[(x + 3).min(n)]
//! ```
//!
//! Of the two ends that a stencil's tap is clamped to, it can reach only one. Taps of neighbouring iterations then
//! also come to the same expression where they read the same element. Sound wherever the value is used, because the
//! prover is told nothing but its operands.

use crate::analysis::invariance::Invariance;
use crate::analysis::prover::{Facts, is_integer};
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, For, Kind, Op, Program, Root, Substitution, Value, Values};
use crate::types::Ty;

pub fn simplify_indices(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if simplify_in(&mut program.values, &mut repeat) {
            note(&mut repeat, span, "clamped indices are simplified".into());
        }
        block.push(Kind::For(repeat).at(span));
    });
}

/// Returns whether anything has become simpler.
fn simplify_in(values: &mut Values, repeat: &mut For) -> bool {
    let parts = parts_of_indices(values, repeat);
    let is_clamp = |part: &Value| matches!(values[*part].op, Op::Min | Op::Max);
    if !parts.iter().any(is_clamp) {
        return false;
    }
    let mut simpler = Substitution::default();
    let mut has_changed = false;
    for part in parts {
        let rebuilt = values.substitute(part, &mut simpler);
        let simplest = idle_clamp(values, rebuilt).or_else(|| one_offset(values, rebuilt));
        has_changed |= simplest.is_some();
        simpler.insert(part, simplest.unwrap_or(rebuilt));
    }
    values.substitute_in(&mut repeat.body, &mut simpler);
    has_changed
}

/// The varying integers from which the loop computes where it loads from buffers, operands first.
fn parts_of_indices(values: &Values, repeat: &For) -> Vec<Value> {
    let mut indices = Vec::new();
    ir::visit(&repeat.body, &mut |statement| match &statement.kind {
        Kind::Load(_, place) if matches!(place.root, Root::Buffer(_)) => {
            indices.extend(place.indices())
        }
        _ => {}
    });
    let mut parts = Invariance::of(values, repeat).varying(values, indices);
    parts.retain(|part| is_integer(&values[*part].ty));
    parts
}

/// The operand that a minimum or maximum always is.
fn idle_clamp(values: &Values, value: Value) -> Option<Value> {
    let node = &values[value];
    let (Op::Min | Op::Max, &[a, b]) = (&node.op, &node.operands[..]) else {
        return None;
    };
    let mut facts = Facts::default();
    let excess = facts.poly(values, a) - &facts.poly(values, b);
    let lead = if node.op == Op::Max { excess } else { -excess };
    if facts.holds(values, &lead) {
        Some(a)
    } else {
        facts.holds(values, &-lead).then_some(b)
    }
}

/// `x + a + b` or `x + a - b` with one constant.
fn one_offset(values: &mut Values, value: Value) -> Option<Value> {
    let offset = |value: Value| match (&values[value].op, &values[value].operands[..]) {
        (Op::Add, &[base, by]) => Some((base, values.integer(by)?)),
        (Op::Sub, &[base, by]) => Some((base, -values.integer(by)?)),
        _ => None,
    };
    let (inner, last) = offset(value).filter(|_| values[value].ty == Ty::USIZE)?;
    let (base, first) = offset(inner)?;
    let op = if first + last < 0 { Op::Sub } else { Op::Add };
    let distance = values.usize((first + last).unsigned_abs().try_into().ok()?);
    Some(values.binary(op, base, distance))
}
