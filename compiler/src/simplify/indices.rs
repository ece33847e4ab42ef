//! Simplifies the index arithmetic that copies of a body leave: `x + 1 + 2`, and clamps that cannot bite.
//!
//! Of the two ends that a stencil's tap is clamped to, it can reach only one. Taps of neighbouring iterations then
//! also come to the same expression where they read the same element.
//!
//! Condition: the value is part of an index, and the prover needs to know nothing but its operands.

use crate::analysis::invariance::Invariance;
use crate::analysis::prover::{Facts, is_integer};
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Kind, Op, Place, Program, Root, Substitution, Value, Values};
use crate::types::Ty;

pub fn simplify_indices(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let (values, mut indices) = (&mut program.values, Vec::new());
        ir::visit(&it.body, &mut |statement| {
            if let Kind::Load(
                _,
                place @ Place {
                    root: Root::Buffer(_),
                    ..
                },
            ) = &statement.kind
            {
                indices.extend(place.indices());
            }
        });
        let invariance = Invariance::of(values, &it);
        let mut parts = values.reachable(indices, |it| invariance.holds(values, it));
        parts.retain(|it| invariance.varies(values, *it) && is_integer(&values[*it].ty));
        if parts
            .iter()
            .any(|it| matches!(values[*it].op, Op::Min | Op::Max))
        {
            let (mut simpler, mut changed) = (Substitution::default(), false);
            for part in parts {
                let rebuilt = values.substitute(part, &mut simpler);
                let simplest = idle_clamp(values, rebuilt).or_else(|| one_offset(values, rebuilt));
                changed |= simplest.is_some();
                simpler.insert(part, simplest.unwrap_or(rebuilt));
            }
            values.substitute_in(&mut it.body, &mut simpler);
            if changed {
                note(&mut it, span, "clamped indices are simplified".into());
            }
        }
        block.push(Kind::For(it).at(span));
    });
}

/// The operand that a minimum or maximum always is.
fn idle_clamp(values: &Values, value: Value) -> Option<Value> {
    let (op @ (Op::Min | Op::Max), &[a, b]) = (&values[value].op, &values[value].operands[..])
    else {
        return None;
    };
    let mut facts = Facts::default();
    let excess = facts.poly(values, a) - &facts.poly(values, b);
    let excess = if *op == Op::Max { excess } else { -excess };
    [(a, excess.clone()), (b, -excess)]
        .into_iter()
        .find(|(_, it)| facts.holds(values, it))
        .map(|(chosen, _)| chosen)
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
    let distance = values.usize((first + last).unsigned_abs().try_into().ok()?);
    Some(values.binary(
        if first + last < 0 { Op::Sub } else { Op::Add },
        base,
        distance,
    ))
}
