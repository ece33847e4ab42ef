//! Tiling: a group loads into shared memory, once, what all its iterations would each load in an inner loop.
//!
//! It applies where that loop has the same count in every iteration and no effect but reductions, and nothing before
//! it has one. In one dimension the staged loads are those that depend on the inner counter alone, as in an all-pairs
//! sum. In two they are those that ignore one axis, as in a matrix product, and each thread then takes a block of
//! iterations, which share those loads in registers. Every iteration does its operations in the order written.

use super::Version;
use super::code::{at, groups, in_order, only_if, threads};
use super::nest::{self, Axis};
use super::state::{State, unnamed};
use crate::diagnostic::Span;
use crate::ir::{self, Block, Copier, For, Kind, Op, Place, Program, Statement, Value};
use crate::lower::GROUP_SIZE;
use crate::types::Ty;

/// Shared words for all tiles, which leaves room for a copy of a scatter's target.
const TILE_WORDS: u32 = 2240;
/// An inner loop with fewer rounds gains less than its barriers cost.
const FEWEST_ROUNDS: u32 = 32;
/// The weight that the inner loop may grow to by blocking and unrolling.
const MOST_WEIGHT: usize = 3000;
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
    let axis = Axis { counter: it.counter, count: it.count };
    Tiling::plan(program, it, &[axis], &it.body, &[], span).map(|it| it.version(program))
}

/// A version with large blocks if the body is light enough, and one with small blocks.
pub fn in_two_dimensions(program: &mut Program, it: &For, span: Span) -> Option<Vec<Version>> {
    let (axes, body) =
        ir::any(&it.body, |kind| matches!(kind, Kind::For(_))).then(|| nest::two_axes(program, it)).flatten()?;
    let mut version = |blocks| {
        let tiling = Tiling::plan(program, it, &axes, &body, blocks, span)?;
        [0, 1].iter().all(|side| tiling.staged.iter().any(|it| it.side == Some(*side))).then(|| tiling.version(program))
    };
    let (small, mut large) = (version(SMALL_BLOCKS)?, version(LARGE_BLOCKS));
    if let Some(Version { when, .. }) = &mut large {
        // llvmpipe can take minutes to compile so long a shader with barriers.
        let (is_software, no) = (program.values.op(Op::IsSoftware, Ty::BOOL, &[]), program.values.bool(false));
        let conditions =
            [program.apply(Op::Eq, is_software, no), program.apply(Op::Le, FEWEST_FOR_LARGE_BLOCKS, it.count)];
        *when = conditions.into_iter().fold(*when, |all, it| program.values.binary(Op::And, all, it));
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
        let depth = values.loop_depth(original.counter);
        let (position, inner) = body.iter().enumerate().find_map(|(position, statement)| match &statement.kind {
            Kind::For(it) if values.fixed(it.count).is_none_or(|count| count >= FEWEST_ROUNDS) => Some((position, it)),
            _ => None,
        })?;
        let (before, after) = (&body[..position], &body[position + 1..]);
        let mut besides_reductions = inner.body.clone();
        ir::rewrite(&mut besides_reductions, &mut |it, block| {
            block.extend(Some(it).filter(|it| !matches!(it.kind, Kind::Reduce(..))))
        });
        if values.loop_depth(inner.count) >= depth
            || inner.early_exit().is_some()
            || [before, &besides_reductions].iter().any(|it| nest::has_effects(original, it))
        {
            return None;
        }

        let (mut staged, mut words) = (Vec::new(), 0);
        for place in nest::loads(&inner.body) {
            let side =
                (0..axes.len()).find(|side| axes.len() > 1 && nest::moves_with(values, &place, axes[*side].counter));
            let counters = Vec::from_iter(side.map(|side| axes[side].counter).into_iter().chain([inner.counter]));
            let size = program.type_of(&place).words() * side.map_or(1, |_| 64 + RUN);
            let is_stageable = nest::moves_with(values, &place, inner.counter)
                && nest::is_known_from(values, &place, &counters, depth)
                && place.indices().count() == 1;
            if is_stageable && (words + size) * if axes.len() > 1 { 4 } else { FEWEST_ROUNDS } <= TILE_WORDS {
                let mut sure = inner
                    .body
                    .iter()
                    .take_while(|it| !it.kind.escapes() && !program.reaches(std::slice::from_ref(it), Kind::is_check));
                let always = sure.any(|it| it.kind.place() == Some(&place)) && !program.reaches(before, Kind::is_check);
                words += size;
                staged.push(Staged { place, side, always });
            }
        }
        let (weight, kept) = (nest::weight(program, &inner.body), State::words(program, &[before, &body[position..]]));

        let fits = |&(rows, columns): &(u32, u32)| {
            rows * columns * kept <= 40
                && (rows * columns) as usize * (weight + nest::weight(program, &body)) <= MOST_WEIGHT
        };
        let shape = match axes.len() {
            1 => vec![(GROUP_SIZE, 1)],
            _ => blocks.iter().copied().find(fits).map(|(rows, columns)| vec![(8, rows), (GROUP_SIZE / 8, columns)])?,
        };
        let sides = Vec::from_iter(axes.iter().zip(shape).map(|(&axis, (threads, per_thread))| Side {
            axis,
            threads,
            per_thread,
        }));
        let cells: u32 = sides.iter().map(|side| side.per_thread).product();
        let depth = 1 << TILE_WORDS.checked_div(words)?.min(512).ilog2();
        let is_straight = !program.reaches(&inner.body, Kind::is_loop);
        let unrolled = [16, 8, 4, 2].into_iter().find(|it| {
            is_straight
                && *it < depth
                && (it * cells) as usize * weight <= if cells > 1 { MOST_WEIGHT } else { MOST_WEIGHT / 4 }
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
        let tiles =
            Vec::from_iter(self.sides.iter().map(|side| program.apply(Op::DivCeil, side.axis.count, side.len())));
        let count = tiles[1..].iter().fold(tiles[0], |all, more| program.apply(Op::Mul, all, *more));
        let names =
            Vec::from_iter(self.staged.iter().map(|it| format!("`{}`", program.describe(&it.place)))).join(", ");
        let shape = Vec::from_iter(self.sides.iter().map(|side| side.len().to_string())).join(" x ");
        let note = format!(
            "for large sizes: a group takes {shape} iterations, and stages {names} in shared memory, {} rounds at a time",
            self.depth
        );
        let code = groups(program, self.original, count, (self.span, note), |program, group| {
            let position =
                if let [_, across] = tiles[..] { program.div_rem(group, across).to_vec() } else { vec![group] };
            let origin = Vec::from_iter(
                position.into_iter().zip(&self.sides).map(|(it, side)| program.apply(Op::Mul, it, side.len())),
            );
            self.group(program, &origin)
        });
        let [first, last] =
            [self.sides[0], self.sides[self.sides.len() - 1]].map(|side| (side.len() / 2, side.axis.count));
        Version { when: program.all_at_most([first, last, (FEWEST_ROUNDS, self.inner.count)]), code: vec![code] }
    }

    /// `origin` is the group's first iteration.
    fn group(&self, program: &mut Program, origin: &[Value]) -> Block {
        let (span, mut group) = (self.span, Vec::new());
        let rest = [&[Kind::For(self.inner.clone()).at(span)], &self.after[..]].concat();
        let cells: u32 = self.sides.iter().map(|side| side.per_thread).product();
        let states = Vec::from_iter((0..cells).map(|_| State::new(program, &[&self.before, &rest], span, &mut group)));
        let tiles = Vec::from_iter(self.staged.iter().map(|it| {
            let ty = Ty::Array(program.type_of(&it.place).into(), self.depth * self.row_len(it));
            program.declare(
                &format!("_{}_tile", program.describe(&Place { path: Vec::new(), ..it.place })),
                ty,
                span,
                &mut group,
            )
        }));

        group.push(threads(program, GROUP_SIZE, span, |program, thread| {
            let mut block = Vec::new();
            for (mut cell, state) in
                self.cells(program, origin, thread, &states, &[], &mut block).into_iter().zip(&states)
            {
                block.extend(cell.copier.block(program, &self.before));
                state.suspend(&cell.copier, thread, &self.before, span, &mut block);
            }
            block
        }));
        let steps = program.apply(Op::DivCeil, self.inner.count, self.depth);
        group.push(in_order(program, steps, span, |program, step| {
            let first = program.apply(Op::Mul, step, self.depth);
            let mut block = Vec::from_iter(
                self.staged.iter().zip(&tiles).map(|(it, tile)| self.stage(program, it, tile, origin, first)),
            );
            block.push(threads(program, GROUP_SIZE, span, |program, thread| {
                let mut block = Vec::new();
                let cells = self.cells(program, origin, thread, &states, &self.before, &mut block);
                self.rounds(program, &cells, &tiles, first, &mut block);
                block
            }));
            block
        }));
        group.push(threads(program, GROUP_SIZE, span, |program, thread| {
            let mut block = Vec::new();
            for mut cell in self.cells(program, origin, thread, &states, &self.before, &mut block) {
                block.push(only_if(
                    cell.is_real,
                    cell.copier.round(program, self.original.label, &self.after, span),
                    span,
                ));
            }
            block
        }));
        group
    }

    /// A thread's iterations. Those past an end repeat the last real one, up to where they would have an effect.
    fn cells(
        &self,
        program: &mut Program,
        origin: &[Value],
        thread: Value,
        states: &[State],
        earlier: &[Statement],
        block: &mut Block,
    ) -> Vec<Cell> {
        let lanes = if let [_, across] = self.sides[..] {
            program.div_rem(thread, across.threads).to_vec()
        } else {
            vec![thread]
        };
        let cell = |(state, mut number): (&State, u32)| {
            let mut cell = Cell { copier: Copier::default(), local: Vec::new(), is_real: program.values.bool(true) };
            for (index, side) in self.sides.iter().enumerate().rev() {
                let (own, run) = (number % side.per_thread, side.per_thread.min(RUN));
                let local = program.affine(lanes[index], run, own / run * run * side.threads + own % run);
                let position = program.apply(Op::Add, origin[index], local);
                let within = program.apply(Op::Lt, position, side.axis.count);
                cell.copier.values.insert(side.axis.counter, program.clamped(position, side.axis.count));
                cell.local.insert(0, local);
                (cell.is_real, number) =
                    (program.values.binary(Op::And, cell.is_real, within), number / side.per_thread);
            }
            state.resume(program, &mut cell.copier, thread, earlier, self.span, block);
            cell
        };
        states.iter().zip(0..).map(cell).collect()
    }

    /// The elements of a tile for one round. Padding keeps threads that walk down a column in different banks.
    fn row_len(&self, staged: &Staged) -> u32 {
        staged.side.map_or(1, |side| self.sides[side].len() + RUN)
    }

    /// Fills a tile, with neighbouring threads loading neighbouring elements.
    fn stage(&self, program: &mut Program, staged: &Staged, tile: &Place, origin: &[Value], first: Value) -> Statement {
        let (span, width) = (self.span, staged.side.map_or(1, |side| self.sides[side].len()));
        threads(program, self.depth * width, span, |program, thread| {
            let [round, local] = match nest::is_contiguous(&program.values, &staged.place, self.inner.counter) {
                true => [Op::Rem, Op::Div].map(|op| program.apply(op, thread, self.depth)),
                false => program.div_rem(thread, width),
            };
            let along = staged.side.map(|side| (self.sides[side].axis, origin[side], local));
            let mut copier = Copier::default();
            for (axis, start, offset) in
                along.into_iter().chain([(Axis { counter: self.inner.counter, count: self.inner.count }, first, round)])
            {
                let position = program.apply(Op::Add, start, offset);
                copier.values.insert(axis.counter, program.clamped(position, axis.count));
            }
            let (buffer, index) = nest::element_of(&staged.place).expect("only loads from buffers are staged");
            let (index, mut from, mut block) = (copier.value(program, index), staged.place.clone(), Vec::new());
            from.path[0] = ir::Step::Index(index);
            let (value, slot) =
                (program.load(from, span, &mut block), program.affine(round, self.row_len(staged), local));
            block.push(Kind::Store(at(tile, slot), value).at(span));
            let len = program.values.op(Op::Len(buffer), Ty::USIZE, &[]);
            if staged.always { block } else { vec![only_if(program.apply(Op::Lt, index, len), block, span)] }
        })
    }

    /// The rounds that the tiles hold, which start at `first`.
    fn rounds(&self, program: &mut Program, cells: &[Cell], tiles: &[Place], first: Value, block: &mut Block) {
        let left = program.apply(Op::Sub, self.inner.count, first);
        let count = program.apply(Op::Min, left, self.depth);
        let [batches, odd] = program.div_rem(count, self.unrolled);
        block.push(in_order(program, batches, self.span, |program, batch| {
            // A driver unrolls a loop of fixed length if that suits its GPU.
            vec![in_order(program, self.unrolled, self.span, |program, offset| {
                let round = program.affine(batch, self.unrolled, offset);
                self.round(program, cells, tiles, first, round)
            })]
        }));
        if self.unrolled > 1 {
            block.push(in_order(program, odd, self.span, |program, offset| {
                let round = program.affine(batches, self.unrolled, offset);
                self.round(program, cells, tiles, first, round)
            }));
        }
    }

    fn round(&self, program: &mut Program, cells: &[Cell], tiles: &[Place], first: Value, round: Value) -> Block {
        let (mut block, mut loaded, span) = (Vec::new(), std::collections::HashMap::new(), self.span);
        let counter = program.apply(Op::Add, first, round);
        for cell in cells {
            let (mut copier, mut body) = (cell.copier.clone(), self.inner.body.clone());
            copier.values.insert(self.inner.counter, counter);
            ir::rewrite(&mut body, &mut |statement, body| {
                let tile = self.staged.iter().zip(tiles).find(|(it, _)| statement.kind.place() == Some(&it.place));
                match (&statement.kind, tile) {
                    (Kind::Load(value, _), Some((staged, tile))) => {
                        let local = staged.side.map_or(program.values.usize(0), |side| cell.local[side]);
                        let slot = at(tile, program.affine(round, self.row_len(staged), local));
                        copier.values.insert(
                            *value,
                            *loaded.entry(slot.clone()).or_insert_with(|| program.load(slot, span, &mut block)),
                        );
                    }
                    (Kind::Reduce(..), _) => body.push(only_if(cell.is_real, vec![statement], span)),
                    _ => body.push(statement),
                }
            });
            block.extend(copier.round(program, self.inner.label, &body, span));
        }
        block
    }
}

/// One of a thread's iterations.
struct Cell {
    copier: Copier,
    /// Its place in the group's tile, along each side.
    local: Vec<Value>,
    is_real: Value,
}

impl Side {
    fn len(self) -> u32 {
        self.threads * self.per_thread
    }
}
