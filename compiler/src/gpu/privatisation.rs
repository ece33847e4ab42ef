//! Privatisation: where many iterations update few elements, as in a histogram, each group updates a copy in shared
//! memory, and adds that to the target when it is done.
//!
//! ```text
//! parallel for i { atomic bins[k] += 1 }
//!   =>   if bins.len() <= 1024 { parallel for i, with a copy in each group { atomic bins[k] += 1 } } else { .. }
//! ```
//!
//! This pass only marks the loop, and `lower::private_copies` makes the copies.
//!
//! Sound if the loop touches the target only by one atomic operation that commutes, and uses no old value. A loop with
//! many updates is left alone: its target is rarely small, and its copies would be large.

use super::Version;
use super::inner_loops::is_long;
use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::ir::scratch::extent;
use crate::ir::{self, Combine, For, Kind, Op, Program, Root, Statement};
use crate::types::{Scalar, Ty};

/// The words that the copies may take. Fewer let more groups run at once; a loop inside may want a tile beside them.
const ROOMS: &[u32] = &[1024, 3584];
const ROOMS_BESIDE_LOOPS: &[u32] = &[1536];
const MOST_UPDATES: u32 = 12;
/// Iterations for each element of the target, from which clearing and merging the copies pays.
const CROWDING: u32 = 8;

/// One for each size of the copies, from the smallest.
pub fn versions(program: &mut Program, repeat: &For, span: Span) -> Vec<Version> {
    if updates(program, &repeat.body) > MOST_UPDATES {
        return Vec::new();
    }
    let targets = targets(program, repeat);
    let mut longest = None;
    let mut words = 0;
    for &target in &targets {
        let ty = program.root_type(target);
        let len = extent(program, target, &ty);
        longest = Some(longest.map_or(len, |so_far| program.apply(Op::Max, so_far, len)));
        words += ty.part(0).words();
    }
    let Some(longest) = longest else {
        return Vec::new();
    };
    let crowded = program.apply(Op::Div, repeat.count, CROWDING);
    let capacities = rooms(program, repeat).iter().map(|room| room / words);
    let version = |capacity: u32| {
        let most = program.values.usize(capacity);
        Version {
            when: program.all_at_most([(longest, most), (longest, crowded)]),
            code: vec![with_copies(program, repeat, &targets, capacity, span)],
        }
    };
    capacities
        .filter(|capacity| *capacity > 0)
        .map(version)
        .collect()
}

/// The atomic operations of an iteration, with a loop of unknown length counted once.
fn updates(program: &Program, block: &[Statement]) -> u32 {
    let in_statement = |Statement { kind, .. }: &Statement| {
        let rounds = match kind {
            Kind::For(inner) => program.values.fixed(inner.count).unwrap_or(1),
            _ => 1,
        };
        let own = u32::from(matches!(kind, Kind::Atomic { .. }));
        let blocks = kind.blocks().into_iter();
        blocks
            .map(|inner| updates(program, inner).saturating_mul(rounds))
            .fold(own, u32::saturating_add)
    };
    block.iter().map(in_statement).fold(0, u32::saturating_add)
}

fn targets(program: &Program, repeat: &For) -> Vec<Root> {
    Effects::of_iteration(program, repeat)
        .touches()
        .filter_map(|(root, touch)| Some((root, touch.only_updates()?)))
        .filter(|(root, op)| can_be_copied(program, *root, *op))
        .map(|(root, _)| root)
        .collect()
}

/// Whether it is a slice or an array, and shared memory has this atomic operation for all its scalars.
fn can_be_copied(program: &Program, root: Root, op: Combine) -> bool {
    let (Ty::Slice(element) | Ty::Array(element, _)) = program.root_type(root) else {
        return false;
    };
    element.scalars().into_iter().all(|scalar| match scalar {
        Scalar::U32 | Scalar::I32 => true,
        Scalar::F32 => op <= Combine::Max,
        _ => false,
    })
}

fn rooms(program: &Program, repeat: &For) -> &'static [u32] {
    let is_long_loop = |kind: &Kind| match kind {
        Kind::For(inner) => is_long(&program.values, inner),
        _ => kind.is_loop(),
    };
    if ir::any(&repeat.body, is_long_loop) {
        ROOMS_BESIDE_LOOPS
    } else {
        ROOMS
    }
}

fn with_copies(
    program: &Program,
    repeat: &For,
    targets: &[Root],
    capacity: u32,
    span: Span,
) -> Statement {
    let mut marked = repeat.clone();
    let parallel = marked.parallel.as_mut().expect("the loop is parallel");
    for &target in targets {
        let name = program.describe(&target.into());
        let note = format!(
            "for up to {capacity} elements in `{name}`: each group updates a copy in shared memory"
        );
        parallel.notes.push((span, note));
        parallel.privatised.push((target, capacity));
    }
    Kind::For(marked).at(span)
}
