//! Gives a parallel loop a version without the checks that the host can vouch for.
//!
//! ```text
//! parallel for i { check byte < table.len(); .. }
//!   =>   if 255 < table.len() { parallel for i { .. } } else { parallel for i { check byte < table.len(); .. } }
//! ```
//!
//! Sound because the host's condition makes each such check true over the whole ranges of its operands. That is enough
//! but not necessary, so the loop as it was stays for the other calls. There are never more than these two versions,
//! and one that is not launched is not linked.
//!
//! It pays if the loop is light, has no reduction, and loses at least half of its checks.

use crate::analysis::cost::size;
use crate::analysis::invariance::Invariance;
use crate::analysis::placement::Placement;
use crate::analysis::ranges::Ranges;
use crate::hash::HashSet;
use crate::ir::loops::{note, rewrite_parallel_loops};
use crate::ir::{self, Block, Copier, For, Kind, Level, Op, Program, Statement, Value, Values};

/// As `size` counts. In a heavier loop the checks cost too little to be worth a second shader.
const BUDGET: usize = 200;
/// A group's code is many short loops, each of whose checks keeps its loads apart.
const BUDGET_FOR_GROUPS: usize = 600;

pub fn version_checks(program: &mut Program) {
    let mut placement = Placement::of(program);
    rewrite_parallel_loops(program, |program, mut checked, span, block| {
        let Some((when, body)) = without_checks(program, &mut placement, &checked) else {
            return block.push(Kind::For(checked).at(span));
        };
        let mut unchecked = For {
            body,
            parallel: checked.parallel.clone(),
            ..checked
        };
        if program.values.bits(when) == Some(1) {
            return block.push(Kind::For(unchecked).at(span));
        }
        let text =
            "this version runs when the host finds from their ranges that checks cannot fail";
        note(&mut unchecked, span, text.into());
        let text = "this version runs otherwise, and makes every check";
        note(&mut checked, span, text.into());
        let unchecked = Copier::default().block(program, &[Kind::For(unchecked).at(span)]);
        block.push(Kind::If(when, unchecked, vec![Kind::For(checked).at(span)]).at(span));
    });
}

/// What the host has to find true, and the body that is then enough.
fn without_checks(
    program: &mut Program,
    placement: &mut Placement,
    repeat: &For,
) -> Option<(Value, Block)> {
    if !ir::any(&repeat.body, Kind::is_check) || !is_light(&program.values, repeat) {
        return None;
    }
    let (ensured, conditions): (Vec<_>, Vec<_>) = ensured(&mut program.values, placement, repeat)
        .into_iter()
        .unzip();
    let mut checks = 0;
    ir::visit(&repeat.body, &mut |statement| {
        checks += usize::from(statement.kind.is_check())
    });
    if 2 * ensured.len() < checks {
        return None;
    }
    let mut body = repeat.body.clone();
    ir::rewrite(&mut body, &mut |statement, block| match statement.kind {
        Kind::Check(ok, _) if ensured.contains(&ok) => {}
        _ => block.push(statement),
    });
    let all = conditions
        .into_iter()
        .reduce(|all, condition| program.values.binary(Op::And, all, condition))?;
    Some((all, body))
}

fn is_light(values: &Values, repeat: &For) -> bool {
    let budget = match repeat.level() {
        Some(Level::Groups) => BUDGET_FOR_GROUPS,
        _ => BUDGET,
    };
    repeat.reductions().is_empty() && size(values, &repeat.body, &[repeat.counter]) <= budget
}

/// The conditions of checks, each with what the host can find true to ensure it.
fn ensured(values: &mut Values, placement: &mut Placement, repeat: &For) -> Vec<(Value, Value)> {
    let invariance = Invariance::of(values, repeat);
    let candidates = unguarded(values, &repeat.body, &invariance, HashSet::default());
    let mut counts = ir::counts_in(&repeat.body);
    counts.insert(repeat.counter, repeat.count);
    let mut ranges = Ranges::new(values, placement, counts);
    let with_condition = |ok| Some((ok, ranges.ensures(ok)?));
    candidates.into_iter().filter_map(with_condition).collect()
}

/// The checks on whose operands no branch has been taken. The others, such as `a[i - 1]` under `if i > 0`, may well
/// fail somewhere in their ranges, and would keep the host from ever choosing the unchecked version.
fn unguarded(
    values: &Values,
    block: &[Statement],
    invariance: &Invariance,
    mut tested: HashSet<Value>,
) -> Vec<Value> {
    let sources = |value: Value| invariance.sources(values, [value]);
    let mut found = Vec::new();
    for Statement { kind, .. } in block {
        let mut inside = tested.clone();
        match *kind {
            Kind::Check(ok, _) if !sources(ok).iter().any(|source| tested.contains(source)) => {
                found.push(ok)
            }
            Kind::If(condition, ..) => inside.extend(sources(condition)),
            _ => {}
        }
        for inner in kind.blocks() {
            found.extend(unguarded(values, inner, invariance, inside.clone()));
        }
        if kind.escapes() {
            tested = inside;
        }
    }
    found
}
