//! Gives a parallel loop a version without the checks that the host can vouch for.
//!
//! `table[byte as usize]` cannot fail if the table has 256 elements, nor a clamped index if the image is as large as
//! its sides say. That is enough but not necessary, so the host chooses: the unchecked loop where the ranges of the
//! operands pass every such check, and otherwise the loop as it was. There are never more than these two, and a
//! version that is not launched is not linked.
//!
//! Condition: the loop is light, has no reduction, and loses at least half of its checks.

use crate::analysis::cost::size;
use crate::analysis::invariance::Invariance;
use crate::analysis::placement::Placement;
use crate::analysis::ranges::Ranges;
use crate::hash::{HashMap, HashSet};
use crate::ir::loops::{note, rewrite_parallel_loops};
use crate::ir::{self, Block, Copier, For, Kind, Level, Op, Program, Statement, Value, Values};

/// As `size` counts. In a heavier loop the checks cost too little to be worth a second shader.
const BUDGET: usize = 200;
/// A group's code is many short loops, each of whose checks keeps its loads apart.
const BUDGET_FOR_GROUPS: usize = 600;

pub fn split_versions(program: &mut Program) {
    let mut placement = Placement::of(program);
    rewrite_parallel_loops(program, |program, mut it, span, block| {
        let Some((enough, body)) = without_checks(program, &mut placement, &it) else {
            return block.push(Kind::For(it).at(span));
        };
        let mut unchecked = For {
            body,
            parallel: it.parallel.clone(),
            ..it
        };
        if program.values.bits(enough) == Some(1) {
            return block.push(Kind::For(unchecked).at(span));
        }
        note(
            &mut unchecked,
            span,
            "this version runs when the host finds from their ranges that checks cannot fail"
                .into(),
        );
        note(
            &mut it,
            span,
            "this version runs otherwise, and makes every check".into(),
        );
        let unchecked = Copier::default().block(program, &[Kind::For(unchecked).at(span)]);
        block.push(Kind::If(enough, unchecked, vec![Kind::For(it).at(span)]).at(span));
    });
}

/// What the host has to find true, and the body that is then enough.
fn without_checks(
    program: &mut Program,
    placement: &mut Placement,
    it: &For,
) -> Option<(Value, Block)> {
    let reduces = it
        .parallel
        .as_ref()
        .is_some_and(|it| !it.reductions.is_empty());
    let budget = if it.level() == Some(Level::Groups) {
        BUDGET_FOR_GROUPS
    } else {
        BUDGET
    };
    if reduces
        || !ir::any(&it.body, Kind::is_check)
        || size(&program.values, &it.body, &[it.counter]) > budget
    {
        return None;
    }
    let (mut counts, mut checks) = (HashMap::from_iter([(it.counter, it.count)]), 0);
    ir::visit(&it.body, &mut |statement| match &statement.kind {
        Kind::For(inner) => _ = counts.insert(inner.counter, inner.count),
        kind => checks += usize::from(kind.is_check()),
    });
    let mut candidates = Vec::new();
    unguarded(
        &program.values,
        &it.body,
        &Invariance::of(&program.values, it),
        HashSet::default(),
        &mut candidates,
    );
    let mut ranges = Ranges::new(&mut program.values, placement, counts);
    let ensured = Vec::from_iter(
        candidates
            .into_iter()
            .filter_map(|ok| Some((ok, ranges.ensures(ok)?))),
    );
    if 2 * ensured.len() < checks {
        return None;
    }
    let mut body = it.body.clone();
    ir::rewrite(&mut body, &mut |statement, block| match statement.kind {
        Kind::Check(ok, _) if ensured.iter().any(|(known, _)| *known == ok) => {}
        _ => block.push(statement),
    });
    let enough = ensured
        .into_iter()
        .map(|(_, enough)| enough)
        .reduce(|a, b| program.values.binary(Op::And, a, b))?;
    Some((enough, body))
}

/// Lists the checks on whose operands no branch has been taken. The others, such as `a[i - 1]` under `if i > 0`,
/// may well fail somewhere in their ranges, and would keep the host from ever choosing the unchecked version.
fn unguarded(
    values: &Values,
    block: &[Statement],
    invariance: &Invariance,
    mut tested: HashSet<Value>,
    found: &mut Vec<Value>,
) {
    let sources = |value: Value| invariance.sources(values, [value]);
    for statement in block {
        let mut inside = tested.clone();
        match statement.kind {
            Kind::Check(ok, _) if !sources(ok).iter().any(|it| tested.contains(it)) => {
                found.push(ok)
            }
            Kind::If(condition, ..) => inside.extend(sources(condition)),
            _ => {}
        }
        for inner in statement.kind.blocks() {
            unguarded(values, inner, invariance, inside.clone(), found);
        }
        if statement.kind.escapes() {
            tested = inside;
        }
    }
}
