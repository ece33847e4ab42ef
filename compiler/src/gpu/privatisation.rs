//! Where many iterations update few elements, as in a histogram, each group updates a copy in shared memory, and adds
//! that to the target when it is done.
//!
//! It applies to a target of 32-bit scalars that the loop touches only by one atomic operation, whose old values go
//! unused. A loop with many such updates is left alone: its target is rarely small, and its copies would be large.

use super::Version;
use super::inner_loops::FEWEST_SHARED_ROUNDS;
use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::ir::scratch::extent;
use crate::ir::{self, Combine, For, Kind, Level, Op, Place, Program, Root, Statement};
use crate::types::{Scalar, Ty};

/// The words that the copies may take. Fewer let more groups run at once; a loop inside may want a tile beside them.
const ROOM: &[u32] = &[1024, 3584];
const ROOM_BESIDE_LOOPS: &[u32] = &[1536];
const MOST_UPDATES: u32 = 12;
/// Iterations for each element of the target, from which clearing and merging the copies pays.
const CROWDING: u32 = 8;

pub fn versions(program: &mut Program, it: &For, span: Span) -> Vec<Version> {
    let targets =
        if it.level() == Some(Level::Invocations) && updates(program, &it.body) <= MOST_UPDATES {
            targets(program, it)
        } else {
            Vec::new()
        };
    let words: u32 = targets
        .iter()
        .map(|root| program.root_type(*root).part(0).words())
        .sum();
    let lens = Vec::from_iter(
        targets
            .iter()
            .map(|root| extent(program, *root, &program.root_type(*root))),
    );
    let Some(longest) = lens.into_iter().reduce(|a, b| program.apply(Op::Max, a, b)) else {
        return Vec::new();
    };
    let crowded = program.apply(Op::Div, it.count, CROWDING);
    let is_short = |kind: &Kind| matches!(kind, Kind::For(it) if program.values.fixed(it.count).is_some_and(|it| it < FEWEST_SHARED_ROUNDS));
    let room = if ir::any(&it.body, |kind| kind.is_loop() && !is_short(kind)) {
        ROOM_BESIDE_LOOPS
    } else {
        ROOM
    };

    let version = |room: &u32| {
        let (elements, mut copy) = (room / words, it.clone());
        let (parallel, most) = (copy.parallel.as_mut()?, program.values.usize(elements));
        for &root in &targets {
            let name = program.describe(&Place {
                root,
                path: Vec::new(),
            });
            parallel.notes.push((
                span,
                format!("for up to {elements} elements in `{name}`: each group updates a copy in shared memory"),
            ));
            parallel.copies.push((root, elements));
        }
        let when = program.all_at_most([(longest, most), (longest, crowded)]);
        (elements > 0).then(|| Version {
            when,
            code: vec![Kind::For(copy).at(span)],
        })
    };
    room.iter().filter_map(version).collect()
}

/// The atomic operations of an iteration, with a loop of unknown length counted once.
fn updates(program: &Program, block: &[Statement]) -> u32 {
    let of = |Statement { kind, .. }: &Statement| {
        let rounds = if let Kind::For(it) = kind {
            program.values.fixed(it.count).unwrap_or(1)
        } else {
            1
        };
        let inside = kind
            .blocks()
            .into_iter()
            .map(|inner| updates(program, inner))
            .fold(0, u32::saturating_add);
        inside
            .saturating_mul(rounds)
            .saturating_add(matches!(kind, Kind::Atomic { .. }).into())
    };
    block.iter().map(of).fold(0, u32::saturating_add)
}

fn targets(program: &Program, repeat: &For) -> Vec<Root> {
    let can_be_copied = |root: Root, op: Combine| {
        let (Ty::Slice(element) | Ty::Array(element, _)) = program.root_type(root) else {
            return false;
        };
        let suits = |scalar| {
            matches!(scalar, Scalar::U32 | Scalar::I32)
                || (scalar == Scalar::F32 && op <= Combine::Max)
        };
        element.scalars().into_iter().all(suits)
    };
    let iteration = Effects::of_iteration(program, repeat);
    let updated = iteration
        .touches()
        .filter_map(|(root, touch)| Some((root, touch.only_updates()?)));
    updated
        .filter(|(root, op)| can_be_copied(*root, *op))
        .map(|(root, _)| root)
        .collect()
}
