//! Makes the last iteration win where several may store to one element, as in `out[p[i]] = v`.
//!
//! Two rehearsals of the loop, which write nothing else, leave in scratch the number of the last iteration that
//! stores to each element. The loop itself then stores only where it finds its own number.

use crate::analysis::dependences::same_shape;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::scratch;
use crate::ir::{
    self, Block, Combine, For, Kind, Op, Place, Point, Program, Root, Statement, Step, Value,
};
use crate::types::{Scalar, Ty};

/// What keeps a loop from being rehearsed: a ticket, or a load that has to see a store of the same iteration.
pub fn obstacle(program: &Program, it: &For, contested: &[Place]) -> Option<Span> {
    let shared = it.outer_writes();
    let mut roots = Vec::new();
    ir::visit(&it.body, &mut |Statement { kind, .. }| match kind {
        Kind::Store(place, _) if contested.contains(place) => roots.extend(place.indices()),
        kind if is_effect(program, kind, &shared) => {}
        kind => roots.extend(kind.operands()),
    });
    let needed = HashSet::from_iter(program.values.reachable(roots, |_| false));
    stale_load(program, &it.body, &needed, &shared, &mut Vec::new())
}

fn stale_load<'a>(
    program: &Program,
    block: &'a [Statement],
    needed: &HashSet<Value>,
    shared: &HashSet<Root>,
    stored: &mut Vec<&'a Place>,
) -> Option<Span> {
    block.iter().find_map(|statement| {
        // A loop's stores also come before its loads, in the next round.
        ir::visit(
            std::slice::from_ref(statement),
            &mut |inner| match &inner.kind {
                Kind::Store(place, _)
                    if shared.contains(&place.root) && !matches!(statement.kind, Kind::If(..)) =>
                {
                    stored.push(place)
                }
                kind @ Kind::Atomic { place, .. }
                    if is_effect(program, kind, shared) && program.is_directory(place.root) =>
                {
                    stored.push(place)
                }
                _ => {}
            },
        );
        match &statement.kind {
            Kind::Load(_, place)
                if program.is_directory(place.root)
                    && Point::at(&program.values, place).is_none() =>
            {
                None
            }
            Kind::Load(value, place) => (needed.contains(value)
                && stored.iter().any(|it| it.may_overlap(place)))
            .then_some(statement.span),
            Kind::Store(_, value)
                if matches!(program.values[*value].op, Op::FetchAdd | Op::Exchange) =>
            {
                needed
                    .contains(&program.values[*value].operands[0])
                    .then_some(statement.span)
            }
            kind => kind
                .blocks()
                .into_iter()
                .find_map(|inner| stale_load(program, inner, needed, shared, stored)),
        }
    })
}

/// What a rehearsal leaves out. It does draw a sparse field's blocks, since a store's place depends on them.
fn is_effect(program: &Program, kind: &Kind, shared: &HashSet<Root>) -> bool {
    if let Kind::Atomic { place, .. } = kind
        && program.is_directory(place.root)
    {
        return Point::at(&program.values, place).is_some();
    }
    matches!(kind, Kind::Store(place, _) if shared.contains(&place.root))
        || matches!(
            kind,
            Kind::Atomic { .. } | Kind::Reduce(..) | Kind::Print(..)
        )
}

/// Guards the stores to the `contested` places. What has to come before the loop goes into `before`.
pub fn elect(
    program: &mut Program,
    it: &mut For,
    contested: &[Place],
    span: Span,
    before: &mut Block,
) {
    let mut ballots: Vec<(&Place, Root)> = Vec::new();
    for place in contested {
        if !ballots.iter().any(|(known, _)| same_shape(known, place)) {
            let ((_, len), name) = (
                flattened(program, place),
                format!("last_to_{}", program.describe(place)),
            );
            ballots.push((
                place,
                scratch::allocate(program, &name, Ty::U32, len, span, before),
            ));
        }
    }
    program
        .ballots
        .extend(ballots.iter().map(|(_, root)| *root));
    let ballot = |program: &mut Program, place: &Place| {
        let (_, root) = ballots
            .iter()
            .find(|(known, _)| same_shape(known, place))
            .filter(|_| contested.contains(place))?;
        Some(scratch::element(*root, flattened(program, place).0))
    };
    let shared = it.outer_writes();
    let (zero, number) = (
        program.values.word(0),
        program.values.cast(it.counter, Scalar::U32),
    );

    for (votes, note) in [
        (false, "a rehearsal, which clears the elections"),
        (
            true,
            "a rehearsal, which elects the last iteration to store to each element",
        ),
    ] {
        let mut rehearsal = For {
            parallel: scratch::noted((span, note)),
            ..it.clone()
        };
        ir::rewrite(
            &mut rehearsal.body,
            &mut |Statement { kind, span }, block| {
                let contest = if let Kind::Store(place, _) = &kind {
                    ballot(program, place)
                } else {
                    None
                };
                block.push(
                    match contest {
                        Some(place) if votes => Kind::Atomic {
                            place,
                            op: Combine::Max,
                            value: number,
                            previous: program.values.bind(Ty::U32),
                        },
                        Some(place) => Kind::Store(place, zero),
                        None if is_effect(program, &kind, &shared)
                            || matches!(kind, Kind::Let(_)) =>
                        {
                            return;
                        }
                        None => kind,
                    }
                    .at(span),
                );
            },
        );
        before.push(Kind::For(rehearsal).at(span));
    }
    ir::rewrite(&mut it.body, &mut |statement, block| {
        let (Kind::Store(place, _), span) = (&statement.kind, statement.span) else {
            return block.push(statement);
        };
        let Some(ballot) = ballot(program, place) else {
            return block.push(statement);
        };
        let winner = program.values.bind(Ty::U32);
        let wins = program.values.test(Op::Eq, winner, number);
        block.extend([
            Kind::Load(winner, ballot).at(span),
            Kind::If(wins, vec![statement], Vec::new()).at(span),
        ]);
    });
}

/// A place's indices as one, and how many values that can take.
fn flattened(program: &mut Program, place: &Place) -> (Value, Value) {
    let (mut ty, [mut index, mut len]) = (
        program.root_type(place.root),
        [0, 1].map(|it| program.values.usize(it)),
    );
    for step in &place.path {
        if let Step::Index(next) = *step {
            let extent = scratch::extent(program, place.root, &ty);
            let before = program.values.binary(Op::Mul, index, extent);
            (index, len) = (
                program.values.binary(Op::Add, before, next),
                program.values.binary(Op::Mul, len, extent),
            );
        }
        ty = step.within(&ty);
    }
    (index, len)
}
