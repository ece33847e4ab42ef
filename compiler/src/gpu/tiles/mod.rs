//! Tiling: a group loads into shared memory, once, what all its iterations would each load in an inner loop.
//!
//! It applies where that loop has the same count in every iteration and no effect but reductions, and nothing before
//! it has one. In one dimension the staged loads are those that depend on the inner counter alone, as in an all-pairs
//! sum. In two they are those that ignore one axis, as in a matrix product, and each thread then takes a block of
//! iterations, which share those loads in registers. Every iteration does its operations in the order written.

mod group;

use super::Version;
use super::thread_state::{State, unnamed};
use crate::analysis::cost::size_in;
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides::{self, Axis};
use crate::diagnostic::Span;
use crate::ir::builder::groups;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Statement};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// Shared words for all tiles, which leaves room for a copy of a scatter's target.
const TILE_WORDS: u32 = 2240;
/// An inner loop with fewer rounds gains less than its barriers cost.
const FEWEST_ROUNDS: u32 = 32;
/// What the inner loop may grow to by blocking and unrolling, as `size` counts.
const BUDGET: usize = 2200;
/// Neighbouring iterations of one thread, whose shared loads the driver joins into one.
const RUN: u32 = 4;

/// The rows and columns of iterations that a thread may take, from the most.
const LARGE_BLOCKS: &[(u32, u32)] = &[(8, 4), (4, 4), (2, 4)];
const SMALL_BLOCKS: &[(u32, u32)] = &[(2, 2), (1, 1)];
/// With fewer iterations, large blocks leave too few groups to fill a GPU.
const FEWEST_FOR_LARGE_BLOCKS: u32 = 1 << 19;

/// An axis of the nest, as a group covers it.
#[derive(Clone, Copy)]
struct Side {
    axis: Axis,
    threads: u32,
    per_thread: u32,
}

struct Staged {
    place: Place,
    /// The side that it moves along, besides the inner loop.
    side: Option<usize>,
    /// Whether every round loads it, so that its index is known to be in range.
    always: bool,
}

struct Tiling<'a> {
    original: &'a For,
    sides: Vec<Side>,
    before: Block,
    inner: For,
    after: Block,
    staged: Vec<Staged>,
    /// The rounds of the inner loop that one tile serves, and how many are written out at once.
    depth: u32,
    unrolled: u32,
    span: Span,
}

pub fn in_one_dimension(program: &mut Program, it: &For, span: Span) -> Option<Version> {
    let axis = Axis {
        counter: it.counter,
        count: it.count,
    };
    Tiling::plan(program, it, &[axis], &it.body, &[], span).map(|it| it.version(program))
}

/// A version with large blocks if the body is light enough, and one with small blocks.
pub fn in_two_dimensions(program: &mut Program, it: &For, span: Span) -> Option<Vec<Version>> {
    let (axes, body) = ir::any(&it.body, |kind| matches!(kind, Kind::For(_)))
        .then(|| strides::two_axes(program, it))
        .flatten()?;
    let mut version = |blocks| {
        let tiling = Tiling::plan(program, it, &axes, &body, blocks, span)?;
        [0, 1]
            .iter()
            .all(|side| tiling.staged.iter().any(|it| it.side == Some(*side)))
            .then(|| tiling.version(program))
    };
    let (small, mut large) = (version(SMALL_BLOCKS)?, version(LARGE_BLOCKS));
    if let Some(Version { when, .. }) = &mut large {
        // llvmpipe can take minutes to compile so long a shader with barriers.
        let (is_software, no) = (
            program.values.op(Op::IsSoftware, Ty::BOOL, &[]),
            program.values.bool(false),
        );
        let conditions = [
            program.apply(Op::Eq, is_software, no),
            program.apply(Op::Le, FEWEST_FOR_LARGE_BLOCKS, it.count),
        ];
        *when = conditions
            .into_iter()
            .fold(*when, |all, it| program.values.binary(Op::And, all, it));
    }
    Some(large.into_iter().chain([small]).collect())
}

impl<'a> Tiling<'a> {
    fn plan(
        program: &Program,
        original: &'a For,
        axes: &[Axis],
        body: &[Statement],
        blocks: &[(u32, u32)],
        span: Span,
    ) -> Option<Tiling<'a>> {
        let (values, body) = (&program.values, unnamed(body));
        let counters = Vec::from_iter(axes.iter().map(|axis| axis.counter));
        let invariance = Invariance::within(values, &counters, &body);
        let (position, inner) =
            body.iter()
                .enumerate()
                .find_map(|(position, statement)| match &statement.kind {
                    Kind::For(it)
                        if values
                            .fixed(it.count)
                            .is_none_or(|count| count >= FEWEST_ROUNDS) =>
                    {
                        Some((position, it))
                    }
                    _ => None,
                })?;
        let (before, after) = (&body[..position], &body[position + 1..]);
        let iteration = Effects::of_iteration(program, original);
        let of_before = Effects::of(program, before);
        let mut of_round = Effects::of_iteration(program, inner);
        of_round.reductions.clear();
        let shows = |part: &Effects| part.escapes || part.are_visible_outside(&iteration);
        if invariance.varies(values, inner.count) || shows(&of_before) || shows(&of_round) {
            return None;
        }

        let (mut staged, mut words) = (Vec::new(), 0);
        for place in strides::loads(&inner.body) {
            let side = (0..axes.len()).find(|side| {
                axes.len() > 1 && strides::moves_with(values, &place, axes[*side].counter)
            });
            let counters = Vec::from_iter(
                side.map(|side| axes[side].counter)
                    .into_iter()
                    .chain([inner.counter]),
            );
            let size = program.type_of(&place).words() * side.map_or(1, |_| 64 + RUN);
            let is_stageable = strides::moves_with(values, &place, inner.counter)
                && strides::is_known_from(values, &place, &counters, &invariance)
                && place.indices().count() == 1;
            if is_stageable
                && (words + size) * if axes.len() > 1 { 4 } else { FEWEST_ROUNDS } <= TILE_WORDS
            {
                let mut sure = inner.body.iter().take_while(|statement| {
                    let effects = Effects::of_statement(program, statement);
                    !effects.escapes && !effects.panics
                });
                let always = !of_before.panics
                    && sure.any(|statement| statement.kind.place() == Some(&place));
                // An element that no round loads may be one that another group stores to.
                if !always && iteration.changes(place.root) {
                    continue;
                }
                words += size;
                staged.push(Staged {
                    place,
                    side,
                    always,
                });
            }
        }
        let [round, whole] = [&inner.body, &body].map(|block| size_in(values, block, &invariance));
        let kept = State::words(program, &[before, &body[position..]]);

        let fits = |&(rows, columns): &(u32, u32)| {
            rows * columns * kept <= 40 && (rows * columns) as usize * (round + whole) <= BUDGET
        };
        let shape = match axes.len() {
            1 => vec![(GROUP_SIZE, 1)],
            _ => blocks
                .iter()
                .copied()
                .find(fits)
                .map(|(rows, columns)| vec![(8, rows), (GROUP_SIZE / 8, columns)])?,
        };
        let sides = Vec::from_iter(
            axes.iter()
                .zip(shape)
                .map(|(&axis, (threads, per_thread))| Side {
                    axis,
                    threads,
                    per_thread,
                }),
        );
        let cells: u32 = sides.iter().map(|side| side.per_thread).product();
        let depth = 1 << TILE_WORDS.checked_div(words)?.min(512).ilog2();
        let is_straight = !program.reaches(&inner.body, Kind::is_loop);
        let unrolled = [16, 8, 4, 2].into_iter().find(|it| {
            is_straight
                && *it < depth
                && (it * cells) as usize * round <= if cells > 1 { BUDGET } else { BUDGET / 4 }
        });
        Some(Tiling {
            original,
            sides,
            before: before.to_vec(),
            inner: inner.clone(),
            after: after.to_vec(),
            staged,
            depth,
            unrolled: unrolled.unwrap_or(1),
            span,
        })
    }

    fn version(&self, program: &mut Program) -> Version {
        let tiles = Vec::from_iter(
            self.sides
                .iter()
                .map(|side| program.apply(Op::DivCeil, side.axis.count, side.len())),
        );
        let count = tiles[1..]
            .iter()
            .fold(tiles[0], |all, more| program.apply(Op::Mul, all, *more));
        let names = Vec::from_iter(
            self.staged
                .iter()
                .map(|it| format!("`{}`", program.describe(&it.place))),
        )
        .join(", ");
        let shape =
            Vec::from_iter(self.sides.iter().map(|side| side.len().to_string())).join(" x ");
        let note = format!(
            "for large sizes: a group takes {shape} iterations, and stages {names} in shared memory, {} rounds at a time",
            self.depth
        );
        let code = groups(
            program,
            self.original,
            count,
            (self.span, note),
            |program, group| {
                let position = if let [_, across] = tiles[..] {
                    program.div_rem(group, across).to_vec()
                } else {
                    vec![group]
                };
                let origin = Vec::from_iter(
                    position
                        .into_iter()
                        .zip(&self.sides)
                        .map(|(it, side)| program.apply(Op::Mul, it, side.len())),
                );
                self.group(program, &origin)
            },
        );
        let [first, last] = [self.sides[0], self.sides[self.sides.len() - 1]]
            .map(|side| (side.len() / 2, side.axis.count));
        Version {
            when: program.all_at_most([first, last, (FEWEST_ROUNDS, self.inner.count)]),
            code: vec![code],
        }
    }
}

impl Side {
    fn len(self) -> u32 {
        self.threads * self.per_thread
    }
}
