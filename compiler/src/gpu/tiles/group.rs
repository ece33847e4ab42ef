//! The code of a group that works through a tiling: it starts its iterations, then stages and uses one tile after
//! another, and at last finishes them.

use super::{RUN, Staged, Tiling};
use crate::analysis::strides::{self, Axis};
use crate::gpu::thread_state::State;
use crate::ir::builder::{at, in_order, only_if, threads};
use crate::ir::{self, Block, Copier, Kind, Op, Place, Program, Statement, Value};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// One of a thread's iterations.
struct Cell {
    copier: Copier,
    /// Its place in the group's tile, along each side.
    local: Vec<Value>,
    is_real: Value,
}

impl Tiling<'_> {
    /// `origin` is the group's first iteration.
    pub(super) fn group(&self, program: &mut Program, origin: &[Value]) -> Block {
        let (span, mut group) = (self.span, Vec::new());
        let rest = [&[Kind::For(self.inner.clone()).at(span)], &self.after[..]].concat();
        let cells: u32 = self.sides.iter().map(|side| side.per_thread).product();
        let states = Vec::from_iter(
            (0..cells).map(|_| State::new(program, &[&self.before, &rest], span, &mut group)),
        );
        let tiles = Vec::from_iter(self.staged.iter().map(|it| {
            let ty = Ty::Array(
                program.type_of(&it.place).into(),
                self.depth * self.row_len(it),
            );
            program.declare(
                &format!(
                    "_{}_tile",
                    program.describe(&Place {
                        path: Vec::new(),
                        ..it.place
                    })
                ),
                ty,
                span,
                &mut group,
            )
        }));

        group.push(threads(program, GROUP_SIZE, span, |program, thread| {
            let mut block = Vec::new();
            for (mut cell, state) in self
                .cells(program, origin, thread, &states, &[], &mut block)
                .into_iter()
                .zip(&states)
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
                self.staged
                    .iter()
                    .zip(&tiles)
                    .map(|(it, tile)| self.stage(program, it, tile, origin, first)),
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
                    cell.copier
                        .round(program, self.original.label, &self.after, span),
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
            let mut cell = Cell {
                copier: Copier::default(),
                local: Vec::new(),
                is_real: program.values.bool(true),
            };
            for (index, side) in self.sides.iter().enumerate().rev() {
                let (own, run) = (number % side.per_thread, side.per_thread.min(RUN));
                let local = program.affine(
                    lanes[index],
                    run,
                    own / run * run * side.threads + own % run,
                );
                let position = program.apply(Op::Add, origin[index], local);
                let within = program.apply(Op::Lt, position, side.axis.count);
                cell.copier.values.insert(
                    side.axis.counter,
                    program.clamped(position, side.axis.count),
                );
                cell.local.insert(0, local);
                (cell.is_real, number) = (
                    program.values.binary(Op::And, cell.is_real, within),
                    number / side.per_thread,
                );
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
    fn stage(
        &self,
        program: &mut Program,
        staged: &Staged,
        tile: &Place,
        origin: &[Value],
        first: Value,
    ) -> Statement {
        let (span, width) = (
            self.span,
            staged.side.map_or(1, |side| self.sides[side].len()),
        );
        threads(program, self.depth * width, span, |program, thread| {
            let [round, local] =
                match strides::is_contiguous(&program.values, &staged.place, self.inner.counter) {
                    true => [Op::Rem, Op::Div].map(|op| program.apply(op, thread, self.depth)),
                    false => program.div_rem(thread, width),
                };
            let along = staged
                .side
                .map(|side| (self.sides[side].axis, origin[side], local));
            let mut copier = Copier::default();
            for (axis, start, offset) in along.into_iter().chain([(
                Axis {
                    counter: self.inner.counter,
                    count: self.inner.count,
                },
                first,
                round,
            )]) {
                let position = program.apply(Op::Add, start, offset);
                copier
                    .values
                    .insert(axis.counter, program.clamped(position, axis.count));
            }
            let (buffer, index) =
                strides::element_of(&staged.place).expect("only loads from buffers are staged");
            let (index, mut from, mut block) = (
                copier.value(program, index),
                staged.place.clone(),
                Vec::new(),
            );
            from.path[0] = ir::Step::Index(index);
            let (value, slot) = (
                program.load(from, span, &mut block),
                program.affine(round, self.row_len(staged), local),
            );
            block.push(Kind::Store(at(tile, slot), value).at(span));
            let len = program.values.op(Op::Len(buffer), Ty::USIZE, &[]);
            if staged.always {
                block
            } else {
                vec![only_if(program.apply(Op::Lt, index, len), block, span)]
            }
        })
    }

    /// The rounds that the tiles hold, which start at `first`.
    fn rounds(
        &self,
        program: &mut Program,
        cells: &[Cell],
        tiles: &[Place],
        first: Value,
        block: &mut Block,
    ) {
        let left = program.apply(Op::Sub, self.inner.count, first);
        let count = program.apply(Op::Min, left, self.depth);
        let [batches, odd] = program.div_rem(count, self.unrolled);
        block.push(in_order(program, batches, self.span, |program, batch| {
            // A driver unrolls a loop of fixed length if that suits its GPU.
            vec![in_order(
                program,
                self.unrolled,
                self.span,
                |program, offset| {
                    let round = program.affine(batch, self.unrolled, offset);
                    self.round(program, cells, tiles, first, round)
                },
            )]
        }));
        if self.unrolled > 1 {
            block.push(in_order(program, odd, self.span, |program, offset| {
                let round = program.affine(batches, self.unrolled, offset);
                self.round(program, cells, tiles, first, round)
            }));
        }
    }

    fn round(
        &self,
        program: &mut Program,
        cells: &[Cell],
        tiles: &[Place],
        first: Value,
        round: Value,
    ) -> Block {
        let (mut block, mut loaded, span) =
            (Vec::new(), crate::hash::HashMap::default(), self.span);
        let counter = program.apply(Op::Add, first, round);
        for cell in cells {
            let (mut copier, mut body) = (cell.copier.clone(), self.inner.body.clone());
            copier.values.insert(self.inner.counter, counter);
            ir::rewrite(&mut body, &mut |statement, body| {
                let tile = self
                    .staged
                    .iter()
                    .zip(tiles)
                    .find(|(it, _)| statement.kind.place() == Some(&it.place));
                match (&statement.kind, tile) {
                    (Kind::Load(value, _), Some((staged, tile))) => {
                        let local = staged
                            .side
                            .map_or(program.values.usize(0), |side| cell.local[side]);
                        let slot = at(tile, program.affine(round, self.row_len(staged), local));
                        copier.values.insert(
                            *value,
                            *loaded
                                .entry(slot.clone())
                                .or_insert_with(|| program.load(slot, span, &mut block)),
                        );
                    }
                    (Kind::Reduce(..), _) => {
                        body.push(only_if(cell.is_real, vec![statement], span))
                    }
                    _ => body.push(statement),
                }
            });
            block.extend(copier.round(program, self.inner.label, &body, span));
        }
        block
    }
}
