//! Tiling: a group loads into shared memory, once, what all its iterations would each load in an inner loop.
//!
//! ```text
//! parallel for i { before; for j { s += f(a[j]) }; after }
//!   =>   groups { threads { before }
//!                 for step { threads t { tile[t] = a[step * depth + t] }
//!                            threads { for j < depth { s += f(tile[j]) } } }
//!                 threads { after } }
//! ```
//!
//! In one dimension the staged loads are those that depend on the inner counter alone, as in an all-pairs sum. In two
//! they are those that ignore one axis, as in a matrix product. Each thread then takes a block of iterations, which
//! share those loads in registers.
//!
//! Sound if the inner loop has the same count in every iteration and no effect but reductions, and the code before it
//! has none, as threads past an end repeat the last iteration up to there. Every iteration does its operations in the
//! order written. `plan` decides what to stage and in which shape, and `group` writes the code.

mod group;
mod plan;

use super::Version;
use crate::analysis::axes::{Axes, Axis};
use crate::diagnostic::Span;
use crate::ir::builder::groups;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Value};
use crate::types::Ty;

/// An inner loop with fewer rounds gains less than its barriers cost.
const FEWEST_ROUNDS: u32 = 32;
/// Neighbouring iterations of one thread, whose shared loads the driver joins into one of a vector.
const VECTOR: u32 = 4;

/// The rows and columns of iterations that a thread may take, from the most.
const LARGE_BLOCKS: &[[u32; 2]] = &[[8, 4], [4, 4], [2, 4]];
const SMALL_BLOCKS: &[[u32; 2]] = &[[2, 2], [1, 1]];
/// With fewer iterations, large blocks leave too few groups to fill a GPU.
const FEWEST_FOR_LARGE_BLOCKS: u32 = 1 << 19;

struct Tiling<'a> {
    original: &'a For,
    /// From the outermost.
    sides: Vec<Side>,
    cut: Cut,
    staged: Vec<Staged>,
    /// The rounds of the inner loop that one tile serves, and how many are written out at once.
    depth: u32,
    unrolled: u32,
    span: Span,
}

/// An axis of the nest, as a group covers it.
#[derive(Clone, Copy)]
struct Side {
    axis: Axis,
    threads: u32,
    per_thread: u32,
}

/// An iteration, cut at its first long loop.
struct Cut {
    before: Block,
    inner: For,
    after: Block,
}

struct Staged {
    place: Place,
    /// The side that it moves along, besides the inner loop.
    side: Option<usize>,
    /// Whether every round loads it, so that its index is known to be in range.
    is_certain: bool,
}

pub fn in_one_dimension(program: &mut Program, repeat: &For, span: Span) -> Option<Version> {
    let tiling = Tiling::plan(
        program,
        repeat,
        &[Axis::of(repeat)],
        &repeat.body,
        &[],
        span,
    )?;
    Some(tiling.version(program))
}

/// A version with large blocks if the body is light enough, and one with small blocks.
pub fn in_two_dimensions(program: &mut Program, repeat: &For, span: Span) -> Option<Vec<Version>> {
    if !ir::any(&repeat.body, |kind| matches!(kind, Kind::For(_))) {
        return None;
    }
    let values = &mut program.values;
    let axes = Axes::of(values, repeat).at_most(values, 2);
    let (mut axes, body) = (axes.len() == 2).then(|| axes.as_nest(values, &repeat.body))?;
    axes.reverse();
    let mut version = |blocks| {
        let tiling = Tiling::plan(program, repeat, &axes, &body, blocks, span)?;
        let stages_along = |side| tiling.staged.iter().any(|staged| staged.side == Some(side));
        (stages_along(0) && stages_along(1)).then(|| tiling.version(program))
    };
    let small = version(SMALL_BLOCKS)?;
    let large = version(LARGE_BLOCKS).map(|Version { when, code }| Version {
        when: and_suits_large_blocks(program, when, repeat.count),
        code,
    });
    Some(large.into_iter().chain([small]).collect())
}

fn and_suits_large_blocks(program: &mut Program, when: Value, count: Value) -> Value {
    // llvmpipe can take minutes to compile so long a shader with barriers.
    let is_software = program.values.op(Op::IsSoftware, Ty::BOOL, &[]);
    let is_hardware = program.values.unary(Op::Not, is_software);
    let when = program.apply(Op::And, when, is_hardware);
    let fills_gpu = program.apply(Op::Le, FEWEST_FOR_LARGE_BLOCKS, count);
    program.apply(Op::And, when, fills_gpu)
}

impl Tiling<'_> {
    fn version(&self, program: &mut Program) -> Version {
        let sides = self.sides.iter();
        let tiles = Vec::from_iter(
            sides.map(|side| program.apply(Op::DivCeil, side.axis.extent, side.len())),
        );
        let count = match tiles[..] {
            [down, across] => program.apply(Op::Mul, down, across),
            _ => tiles[0],
        };
        let note = (self.span, self.note(program));
        let code = groups(program, self.original, count, note, |program, group| {
            let mut origin = match tiles[..] {
                [_, across] => program.div_rem(group, across).to_vec(),
                _ => vec![group],
            };
            for (start, side) in origin.iter_mut().zip(&self.sides) {
                *start = program.apply(Op::Mul, *start, side.len());
            }
            self.group(program, &origin)
        });
        let [first, last] = [self.sides[0], self.sides[self.sides.len() - 1]]
            .map(|side| (side.len() / 2, side.axis.extent));
        Version {
            when: program.all_at_most([first, last, (FEWEST_ROUNDS, self.cut.inner.count)]),
            code: vec![code],
        }
    }

    fn note(&self, program: &Program) -> String {
        let name = |staged: &Staged| format!("`{}`", program.describe(&staged.place));
        let names = Vec::from_iter(self.staged.iter().map(name)).join(", ");
        let shape =
            Vec::from_iter(self.sides.iter().map(|side| side.len().to_string())).join(" x ");
        let depth = self.depth;
        format!(
            "for large sizes: a group takes {shape} iterations, and stages {names} in shared memory, {depth} rounds at a time"
        )
    }
}

impl Side {
    /// The iterations of a group along it.
    fn len(self) -> u32 {
        self.threads * self.per_thread
    }
}

/// The iterations of one thread.
fn block_size(sides: &[Side]) -> u32 {
    sides.iter().map(|side| side.per_thread).product()
}

impl Cut {
    /// The code before the inner loop, and all the rest.
    fn pieces(&self, span: Span) -> [Block; 2] {
        let inner = Kind::For(self.inner.clone()).at(span);
        [self.before.clone(), [&[inner], &self.after[..]].concat()]
    }
}
