//! How a parallel loop's iterations are mapped to groups and invocations.

use super::Load;
use crate::analysis::work::{Bound, Work};
use crate::ir::{self, For, Kind, Level, Op, Program, Reduction, Root, Statement, Value};
use crate::target::{GROUP_SIZE, GROUPS_ON_AXIS};

/// Enough groups to fill a large GPU, and few enough for one group to gather their results quickly.
const REDUCING_GROUPS: u32 = 2048;
/// Where iterations hold loops, fewer of them in an invocation balance better, and stay below llvmpipe's limit.
const REDUCING_GROUPS_WITH_LOOPS: u32 = 16_384;

/// What the entry point adds to each iteration, and to each invocation.
const ENTRY_LAPS: f32 = 2.0;
const ENTRY_OPERATIONS: f32 = 32.0;

pub struct Shape {
    pub level: Level,
    pub per_invocation: u32,
    /// Whether an invocation's iterations advance together, so that all their loads are in flight at once.
    pub interleaved: bool,
    pub reductions: Vec<Reduction>,
    /// With reductions or copies, at most `max_groups` groups stride through the loop.
    pub strides: bool,
    pub max_groups: u32,
    pub grid: [Value; 2],
}

impl Shape {
    pub fn of(program: &mut Program, task: &For) -> Shape {
        let parallel = task
            .parallel
            .as_ref()
            .expect("only a parallel loop has a shape");
        let level = parallel.level;
        let has_loops = level == Level::Groups || program.reaches(&task.body, Kind::is_loop);
        let is_straight = task.body.iter().all(|Statement { kind, .. }| {
            kind.blocks().is_empty() && !kind.is_jump() && !matches!(kind, Kind::Declare(_))
        });
        // Only a light iteration gains: it is over before the next group can be started.
        let traffic = traffic(program, &task.body);
        let per_invocation = match (traffic, operations(program, &task.body)) {
            // Over a sparse field, whose only loop is the rare search for a slot. A group takes whole blocks.
            _ if is_over_blocks(program, task) => 4,
            _ if has_loops => 1,
            (..=3, ..=32) => 8,
            (..=12, ..=64) => 4,
            // A stencil, whose arithmetic is mostly that of its addresses.
            (..=16, size) if is_straight && size <= 14 * traffic as usize => 4,
            _ => 1,
        };

        let has_copies = !parallel.privatised.is_empty();
        let strides = has_copies || !parallel.reductions.is_empty();
        let reducing_groups = if has_loops {
            REDUCING_GROUPS_WITH_LOOPS
        } else {
            REDUCING_GROUPS
        };
        let max_groups = reducing_groups / if has_copies { 2 } else { 1 };
        let tiles = program.apply(Op::DivCeil, task.count, tile(level, per_invocation));
        let grid = if strides {
            [
                program.apply(Op::Min, tiles, max_groups),
                program.values.usize(1),
            ]
        } else {
            let rows = program.apply(Op::DivCeil, tiles, GROUPS_ON_AXIS);
            let rows = program.apply(Op::Max, rows, 1);
            [program.apply(Op::DivCeil, tiles, rows), rows]
        };
        Shape {
            level,
            per_invocation,
            interleaved: per_invocation > 1 && is_straight,
            reductions: parallel.reductions.clone(),
            strides,
            max_groups,
            grid,
        }
    }

    /// The load of up to `count` iterations.
    pub fn load(&self, iteration: &Work, count: Bound, is_indirect: bool) -> Load {
        let tiles = count * (tile(self.level, self.per_invocation) as f32).recip();
        let mut iterations = Bound::from(self.per_invocation as f32);
        let groups = tiles.clone() + 1.0;
        if self.strides {
            iterations = iterations * (tiles * (self.max_groups as f32).recip() + 1.0);
        }
        Load {
            laps: (iteration.laps.clone() + ENTRY_LAPS) * iterations.clone(),
            operations: iteration.operations.clone() * iterations + ENTRY_OPERATIONS,
            groups: if is_indirect {
                groups
            } else {
                Bound::default()
            },
            most_groups: self.strides.then_some(self.max_groups),
        }
    }
}

/// The iterations that a group takes at a time.
fn tile(level: Level, per_invocation: u32) -> u32 {
    match level {
        Level::Groups => 1,
        _ => GROUP_SIZE * per_invocation,
    }
}

/// The words of buffers that the statements load and store.
fn traffic(program: &Program, body: &[Statement]) -> u32 {
    let mut words = 0u32;
    ir::visit(body, &mut |Statement { kind, .. }| {
        if let Some(place) = kind
            .place()
            .filter(|place| !matches!(place.root, Root::Var(_)))
        {
            words = words.saturating_add(program.type_of(place).words());
        }
    });
    words
}

/// The values that the statements and their helpers compute.
fn operations(program: &Program, body: &[Statement]) -> usize {
    let helpers = program
        .functions_of(body)
        .into_iter()
        .map(|index| &program.functions[index].body[..]);
    let mut operands = Vec::new();
    for block in helpers.chain([body]) {
        operands.extend(ir::operands(block));
    }
    program.values.reachable(operands, |_| false).len()
}

fn is_over_blocks(program: &Program, task: &For) -> bool {
    let is_directory = |kind: &Kind| {
        kind.place()
            .is_some_and(|place| program.is_directory(place.root))
    };
    let is_other_loop = |kind: &Kind| match kind {
        Kind::Loop(_, body) => !ir::any(body, is_directory),
        _ => kind.is_loop(),
    };
    let first = task
        .body
        .iter()
        .find(|statement| statement.kind.place().is_some());
    task.level() == Some(Level::Invocations)
        && first.is_some_and(|statement| is_directory(&statement.kind))
        && !program.reaches(&task.body, is_other_loop)
}
