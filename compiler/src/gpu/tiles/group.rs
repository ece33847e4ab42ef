//! The code of a group that works through a tiling: it starts its iterations, then stages and uses one tile after
//! another, and at last finishes them.

use super::{Staged, Tiling, VECTOR, block_size};
use crate::analysis::axes::Axis;
use crate::analysis::effects::Effects;
use crate::analysis::strides;
use crate::gpu::thread_state::{State, Survivors};
use crate::hash::HashMap;
use crate::ir::builder::{at, in_order, only_if, threads};
use crate::ir::{self, Block, Copier, Kind, Op, Place, Program, Statement, Value};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

struct Group<'a> {
    tiling: &'a Tiling<'a>,
    /// The group's first iteration, along each side.
    origin: &'a [Value],
    /// One for each iteration of a thread.
    states: Vec<State>,
    survivors: Survivors,
    /// One for each staged load.
    tiles: Vec<Place>,
}

/// One of a thread's iterations. One past an end repeats the last real one, up to where it would have an effect.
struct Iteration {
    copier: Copier,
    /// Its place in the group's tile, along each side.
    local: Vec<Value>,
    is_real: Value,
}

impl Tiling<'_> {
    pub(super) fn group(&self, program: &mut Program, origin: &[Value]) -> Block {
        let span = self.span;
        let mut block = Vec::new();
        let pieces = self.cut.pieces(span);
        let states = Vec::from_iter(
            (0..block_size(&self.sides)).map(|_| State::new(program, &pieces, span, &mut block)),
        );
        let can_panic = Effects::of(program, &self.cut.before).panics;
        let survivors = Survivors::new(program, can_panic, span, &mut block);
        let tiles = Vec::from_iter(self.staged.iter().map(|staged| {
            let name = format!("_{}_tile", program.describe(&staged.place.root.into()));
            let len = self.depth * self.row_len(staged);
            let ty = Ty::Array(program.type_of(&staged.place).into(), len);
            program.declare(&name, ty, span, &mut block)
        }));
        let group = Group {
            tiling: self,
            origin,
            states,
            survivors,
            tiles,
        };
        block.push(group.start(program));
        block.push(group.steps(program));
        block.push(group.finish(program));
        block
    }

    /// The elements of a tile for one round. Padding keeps threads that walk down a column in different banks.
    fn row_len(&self, staged: &Staged) -> u32 {
        staged
            .side
            .map_or(1, |side| self.sides[side].len() + VECTOR)
    }
}

impl Group<'_> {
    /// The code before the inner loop.
    fn start(&self, program: &mut Program) -> Statement {
        let before = &self.tiling.cut.before;
        threads(program, GROUP_SIZE, self.tiling.span, |program, thread| {
            let mut block = Vec::new();
            let iterations = self.iterations(program, thread, &[], &mut block);
            for (mut iteration, state) in iterations.into_iter().zip(&self.states) {
                block.extend(iteration.copier.block(program, before));
                state.suspend(&iteration.copier, thread, before, &mut block);
            }
            self.survivors.watch(program, thread, block)
        })
    }

    /// The inner loop, a tile's worth of rounds at a time.
    fn steps(&self, program: &mut Program) -> Statement {
        let tiling = self.tiling;
        let steps = program.apply(Op::DivCeil, tiling.cut.inner.count, tiling.depth);
        in_order(program, steps, tiling.span, |program, step| {
            let first = program.apply(Op::Mul, step, tiling.depth);
            let mut block = Vec::new();
            for (staged, tile) in tiling.staged.iter().zip(&self.tiles) {
                block.push(self.stage(program, staged, tile, first));
            }
            block.push(self.resumed(program, |program, iterations| {
                self.rounds(program, &iterations, first)
            }));
            block
        })
    }

    /// The code after the inner loop.
    fn finish(&self, program: &mut Program) -> Statement {
        let Tiling {
            original,
            cut,
            span,
            ..
        } = self.tiling;
        self.resumed(program, |program, iterations| {
            let finish = |mut iteration: Iteration| {
                let code = iteration
                    .copier
                    .round(program, original.label, &cut.after, *span);
                only_if(iteration.is_real, code, *span)
            };
            iterations.into_iter().map(finish).collect()
        })
    }

    /// A loop over threads that goes on with their iterations.
    fn resumed(
        &self,
        program: &mut Program,
        code: impl FnOnce(&mut Program, Vec<Iteration>) -> Block,
    ) -> Statement {
        threads(program, GROUP_SIZE, self.tiling.span, |program, thread| {
            let mut block = Vec::new();
            let iterations = self.iterations(program, thread, &self.tiling.cut.before, &mut block);
            block.extend(code(program, iterations));
            self.survivors.guard(program, thread, block)
        })
    }

    /// A thread's iterations, with what the `earlier` statements left for them.
    fn iterations(
        &self,
        program: &mut Program,
        thread: Value,
        earlier: &[Statement],
        block: &mut Block,
    ) -> Vec<Iteration> {
        let position = match self.tiling.sides[..] {
            [_, across] => program.div_rem(thread, across.threads).to_vec(),
            _ => vec![thread],
        };
        let resume = |(state, number): (&State, u32)| {
            let mut iteration = self.iteration(program, &position, number);
            state.resume(program, &mut iteration.copier, thread, earlier, block);
            iteration
        };
        self.states.iter().zip(0..).map(resume).collect()
    }

    /// The iteration with this number among those of the thread at this position.
    fn iteration(&self, program: &mut Program, thread: &[Value], mut number: u32) -> Iteration {
        let mut copier = Copier::default();
        let mut local = Vec::new();
        let mut is_real = program.values.bool(true);
        for (index, side) in self.tiling.sides.iter().enumerate().rev() {
            let own = number % side.per_thread;
            number /= side.per_thread;
            // Threads take turns along the side, each with a vector's worth of iterations.
            let together = side.per_thread.min(VECTOR);
            let offset = own / together * together * side.threads + own % together;
            local.insert(0, program.affine(thread[index], together, offset));

            let Axis { coordinate, extent } = side.axis;
            let position = program.apply(Op::Add, self.origin[index], local[0]);
            let is_inside = program.apply(Op::Lt, position, extent);
            copier
                .values
                .insert(coordinate, program.clamped(position, extent));
            is_real = program.apply(Op::And, is_real, is_inside);
        }
        Iteration {
            copier,
            local,
            is_real,
        }
    }

    /// Fills a tile for the rounds from `first` on, with neighbouring threads loading neighbouring elements.
    fn stage(
        &self,
        program: &mut Program,
        staged: &Staged,
        tile: &Place,
        first: Value,
    ) -> Statement {
        let tiling = self.tiling;
        let span = tiling.span;
        let inner = Axis::of(&tiling.cut.inner);
        let width = staged.side.map_or(1, |side| tiling.sides[side].len());
        let is_contiguous =
            strides::is_contiguous(&program.values, &staged.place, inner.coordinate);
        threads(program, tiling.depth * width, span, |program, thread| {
            let [round, local] = match is_contiguous {
                true => [Op::Rem, Op::Div].map(|op| program.apply(op, thread, tiling.depth)),
                false => program.div_rem(thread, width),
            };
            let mut copier = Copier::default();
            let mut place_on = |axis: Axis, start: Value, offset: Value| {
                let position = program.apply(Op::Add, start, offset);
                let position = program.clamped(position, axis.extent);
                copier.values.insert(axis.coordinate, position);
            };
            if let Some(side) = staged.side {
                place_on(tiling.sides[side].axis, self.origin[side], local);
            }
            place_on(inner, first, round);

            let from = copier.indices(program, &staged.place);
            let (buffer, index) =
                strides::element_of(&from).expect("only loads from buffers are staged");
            let mut block = Vec::new();
            let value = program.load(from, span, &mut block);
            let slot = program.affine(round, tiling.row_len(staged), local);
            block.push(Kind::Store(at(tile, slot), value).at(span));
            if staged.is_certain {
                return block;
            }
            let len = program.values.op(Op::Len(buffer), Ty::USIZE, &[]);
            vec![only_if(program.apply(Op::Lt, index, len), block, span)]
        })
    }

    /// The rounds that the tiles hold, which start at `first`.
    fn rounds(&self, program: &mut Program, iterations: &[Iteration], first: Value) -> Block {
        let &Tiling {
            depth,
            unrolled,
            span,
            ..
        } = self.tiling;
        let left = program.apply(Op::Sub, self.tiling.cut.inner.count, first);
        let count = program.apply(Op::Min, left, depth);
        let [batches, odd] = program.div_rem(count, unrolled);
        let batch_of = |program: &mut Program, batch: Value, len: Value| {
            in_order(program, len, span, |program, offset| {
                let round = program.affine(batch, unrolled, offset);
                self.round(program, iterations, first, round)
            })
        };
        // A driver unrolls a loop of fixed length if that suits its GPU.
        let whole = program.values.usize(unrolled);
        let mut block = vec![in_order(program, batches, span, |program, batch| {
            vec![batch_of(program, batch, whole)]
        })];
        if unrolled > 1 {
            block.push(batch_of(program, batches, odd));
        }
        block
    }

    /// One round of all a thread's iterations. Those that need the same element of a tile share its load.
    fn round(
        &self,
        program: &mut Program,
        iterations: &[Iteration],
        first: Value,
        round: Value,
    ) -> Block {
        let inner = &self.tiling.cut.inner;
        let span = self.tiling.span;
        let counter = program.apply(Op::Add, first, round);
        let mut block = Vec::new();
        let mut loaded = HashMap::default();
        for iteration in iterations {
            let mut copier = iteration.copier.clone();
            copier.values.insert(inner.counter, counter);
            let mut body = inner.body.clone();
            ir::rewrite(&mut body, &mut |statement, body| {
                if let Kind::Load(value, place) = &statement.kind
                    && let Some(slot) = self.slot_of(program, place, iteration, round)
                {
                    let element = loaded
                        .entry(slot.clone())
                        .or_insert_with(|| program.load(slot, span, &mut block));
                    copier.values.insert(*value, *element);
                } else if let Kind::Reduce(..) = statement.kind {
                    body.push(only_if(iteration.is_real, vec![statement], span));
                } else {
                    body.push(statement);
                }
            });
            block.extend(copier.round(program, inner.label, &body, span));
        }
        block
    }

    /// If the place is staged, the element of its tile that an iteration takes in this round.
    fn slot_of(
        &self,
        program: &mut Program,
        place: &Place,
        iteration: &Iteration,
        round: Value,
    ) -> Option<Place> {
        let mut tiles = self.tiling.staged.iter().zip(&self.tiles);
        let (staged, tile) = tiles.find(|(staged, _)| staged.place == *place)?;
        let local = match staged.side {
            Some(side) => iteration.local[side],
            None => program.values.usize(0),
        };
        let index = program.affine(round, self.tiling.row_len(staged), local);
        Some(at(tile, index))
    }
}
