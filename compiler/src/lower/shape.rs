//! How a parallel loop's iterations are dealt to groups and invocations.

use crate::ir::{
    self, Block, For, Kind, Level, Op, Program, Reduction, Root, Substitution, Value, Values,
};
use crate::target::{GROUP_SIZE, GROUPS_ON_AXIS};

/// Enough groups to fill a large GPU, and few enough for one group to gather their results quickly.
const REDUCING_GROUPS: u32 = 2048;
/// Where iterations hold loops, fewer of them in an invocation balance better, and stay below llvmpipe's limit.
const REDUCING_GROUPS_WITH_LOOPS: u32 = 16_384;

pub struct Shape {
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
    pub fn of(program: &mut Program, it: &For) -> Shape {
        let has_loops =
            it.level() == Some(Level::Groups) || program.reaches(&it.body, Kind::is_loop);
        let (mut traffic, mut roots) = (0u32, Vec::new());
        ir::visit(&it.body, &mut |statement| {
            roots.extend(statement.kind.operands());
            if let Some(place) = statement
                .kind
                .place()
                .filter(|place| !matches!(place.root, Root::Var(_)))
            {
                traffic = traffic.saturating_add(program.type_of(place).words());
            }
        });
        for function in program.functions_of(&it.body) {
            ir::visit(&program.functions[function].body, &mut |statement| {
                roots.extend(statement.kind.operands())
            });
        }
        // Only a light iteration gains: it is over before the next group can be started.
        let is_straight = |kind: &Kind| {
            kind.blocks().is_empty() && !kind.is_jump() && !matches!(kind, Kind::Declare(_))
        };
        let is_straight = it.body.iter().all(|statement| is_straight(&statement.kind));
        let per_invocation = match (traffic, program.values.reachable(roots, |_| false).len()) {
            // Over a sparse field, whose only loop is the rare search for a slot. A group takes whole blocks.
            _ if is_over_blocks(program, it) => 4,
            _ if has_loops => 1,
            (..=3, ..=32) => 8,
            (..=12, ..=64) => 4,
            // A stencil, whose arithmetic is mostly that of its addresses.
            (..=16, size) if is_straight && size <= 14 * traffic as usize => 4,
            _ => 1,
        };
        let interleaved = per_invocation > 1 && is_straight;

        let reductions = it
            .parallel
            .as_ref()
            .map(|it| it.reductions.clone())
            .unwrap_or_default();
        let has_copies = it.parallel.as_ref().is_some_and(|it| !it.copies.is_empty());
        let strides = has_copies || !reductions.is_empty();
        let max_groups = if has_loops {
            REDUCING_GROUPS_WITH_LOOPS
        } else {
            REDUCING_GROUPS
        } / if has_copies { 2 } else { 1 };
        let tile = if it.level() == Some(Level::Groups) {
            1
        } else {
            GROUP_SIZE * per_invocation
        };
        let values = &mut program.values;
        let [one, tile, axis, most] =
            [1, tile, GROUPS_ON_AXIS, max_groups].map(|it| values.usize(it));
        let tiles = values.binary(Op::DivCeil, it.count, tile);
        let grid = if !strides {
            let rows = values.binary(Op::DivCeil, tiles, axis);
            let rows = values.binary(Op::Max, rows, one);
            [values.binary(Op::DivCeil, tiles, rows), rows]
        } else {
            [values.binary(Op::Min, tiles, most), one]
        };
        Shape {
            per_invocation,
            interleaved,
            reductions,
            strides,
            max_groups,
            grid,
        }
    }
}

/// Copies of a straight body for `counter`, `counter + GROUP_SIZE` and so on, statement by statement.
pub fn interleave(values: &mut Values, body: &Block, counter: Value, copies: u32) -> Block {
    let mut lanes = Vec::from_iter((0..copies).map(|copy| {
        let distance = values.usize(copy * GROUP_SIZE);
        Substitution::from_iter([(counter, values.binary(Op::Add, counter, distance))])
    }));
    let mut together = Vec::new();
    for statement in body {
        for lane in &mut lanes {
            let mut copy = statement.clone();
            copy.kind
                .map_operands(&mut |value| values.substitute(value, lane));
            if let Kind::Load(bound, _)
            | Kind::Atomic {
                previous: bound, ..
            }
            | Kind::Call {
                result: Some(bound),
                ..
            } = &mut copy.kind
            {
                let fresh = values.bind(values[*bound].ty.clone());
                values.copy_name(*bound, fresh);
                lane.insert(std::mem::replace(bound, fresh), fresh);
            }
            together.push(copy);
        }
    }
    together
}

fn is_over_blocks(program: &Program, it: &For) -> bool {
    let is_directory = |kind: &Kind| {
        kind.place()
            .is_some_and(|place| program.is_directory(place.root))
    };
    let is_other_loop = |kind: &Kind| match kind {
        Kind::Loop(_, body) => !ir::any(body, is_directory),
        _ => kind.is_loop(),
    };
    let first = it
        .body
        .iter()
        .find(|statement| statement.kind.place().is_some());
    it.level() == Some(Level::Invocations)
        && first.is_some_and(|statement| is_directory(&statement.kind))
        && !program.reaches(&it.body, is_other_loop)
}
