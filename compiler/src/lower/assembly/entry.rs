//! A shader's entry point, which finds the invocation's iterations and calls the task's code for each.
//!
//! ```text
//! for i < n { body }   =>   i = 128 * group + invocation; if i < n { iterate(i) }
//! ```
//!
//! With reductions or private copies, a fixed number of groups stride through the loop instead.

use super::totals::{Moment, Totals};
use super::{Accumulator, Assembler};
use crate::analysis::work::Estimate;
use crate::diagnostic::Span;
use crate::ir::loops::in_step;
use crate::ir::{
    Barrier, Block, Copier, Kind, Label, Level, Op, Position, Program, Reduction, Value,
};
use crate::lower::Shader;
use crate::lower::shape::Shape;
use crate::target::GROUP_SIZE;
use crate::types::Scalar;

const RESUMABLE: &str =
    "its loops may be long, so a second shader runs them in rounds where a driver would end them";

/// The code of a parallel task.
#[derive(Default)]
pub struct Parts {
    /// What a group does before its first iteration.
    pub before: Block,
    pub iteration: Block,
    /// What a group does after its last.
    pub after: Block,
    /// What the serial task after it does, for the last group to end.
    pub finish: Block,
}

impl Parts {
    /// All as one block, for the passes that have to see the whole shader.
    pub fn joined(self, program: &mut Program, span: Span) -> Block {
        [self.before, self.iteration, self.after, self.finish]
            .map(|part| Kind::Block(program.new_label(), part).at(span))
            .into()
    }

    /// The opposite of [`Parts::joined`].
    pub fn split(joined: Block) -> Parts {
        let mut parts = joined.into_iter().map(|statement| match statement.kind {
            Kind::Block(_, part) => part,
            _ => unreachable!("each part has kept its block"),
        });
        let [before, iteration, after, finish] =
            std::array::from_fn(|_| parts.next().unwrap_or_default());
        Parts {
            before,
            iteration,
            after,
            finish,
        }
    }
}

impl Assembler<'_> {
    /// `count` is the number of iterations, and `partials` where the groups' shares lie in the state buffer.
    pub fn parallel(
        &mut self,
        parts: Parts,
        counter: Value,
        count: Value,
        shape: &Shape,
        partials: u32,
    ) -> Block {
        self.copy_helpers(&[&parts.iteration, &parts.finish]);
        let accumulators = self.accumulators_for(&shape.reductions);
        let before = self.part("before_iterations", parts.before);
        let together = shape
            .interleaved
            .then(|| self.interleaved(&parts.iteration, counter, shape.per_invocation));
        let iterate = self.procedure("iterate", &[counter], |code| {
            code.enter_iteration(counter);
            code.translate(parts.iteration)
        });
        let together = together.map(|body| {
            let name = format!("iterate_{}", shape.per_invocation);
            self.procedure(&name, &[counter], |code| code.translate(body))
        });
        let after = self.part("after_iterations", parts.after);

        self.collect(|code| {
            code.clear(&accumulators);
            code.before_all_iterations();
            if let Some(before) = before {
                code.call(before, &[]);
            }
            match shape.level {
                Level::Groups => code.group_iterations(shape, count, iterate),
                _ => code.invocation_iterations(shape, count, iterate, together),
            }
            code.after_all_iterations();
            code.record_noted_panic();
            if let Some(after) = after {
                code.call(after, &[]);
            }
            if !accumulators.is_empty() {
                let totals = code.totals(accumulators, shape, partials);
                code.call(totals.trees, &[]);
                code.end_reductions(&totals, &shape.reductions, parts.finish);
            }
        })
    }

    /// `gathered` is the loop whose reductions the task finishes first, of which `groups` groups have left their shares.
    pub fn serial(
        &mut self,
        body: Block,
        gathered: Option<&Shape>,
        groups: Value,
        partials: u32,
    ) -> Block {
        self.copy_helpers(&[&body]);
        let reductions = gathered.map_or(&[][..], |shape| &shape.reductions);
        let accumulators = self.accumulators_for(reductions);
        let run = self.with_totals("run", reductions, body);
        self.collect(|code| {
            if let Some(shape) = gathered {
                let totals = code.totals(accumulators, shape, partials);
                let groups = code.named("groups", groups);
                code.gather(&totals, groups, Moment::NextTask);
            }
            if gathered.is_some() || code.has_loops {
                code.once(|code| code.call(run, &[]));
            } else {
                code.call(run, &[]);
            }
        })
    }

    /// What an invocation does last, also in a round that it has not ended in.
    fn ending(&mut self) -> Block {
        self.collect(|code| {
            if code.has_loops {
                code.detect_loop_limit();
            }
            code.record_noted_panic();
        })
    }

    /// Completes a shader with the entry point that [`parallel`](Self::parallel) or [`serial`](Self::serial) gave, and adds
    /// its resumable form unless it is brief.
    pub fn complete(mut self, mut shader: Shader, estimate: &Estimate, paused: u32) -> Shader {
        let ending = self.ending();
        shader.panic = self.panic;
        shader.storage.clone_from(self.storage);
        if !estimate.is_brief()
            && let Some(mut resumable) = self.resumable(shader.clone(), estimate, paused)
        {
            resumable.shader.body.extend(ending.clone());
            resumable.shader.notes.clear();
            shader.notes.push((shader.span, RESUMABLE.into()));
            shader.resumable = Some(resumable.into());
        }
        shader.body.extend(ending);
        shader
    }

    fn part(&mut self, name: &str, part: Block) -> Option<usize> {
        (!part.is_empty()).then(|| self.procedure(name, &[], |code| code.translate(part)))
    }

    fn with_totals(&mut self, name: &str, reductions: &[Reduction], body: Block) -> usize {
        self.procedure(name, &[], |code| {
            code.bind_totals(reductions);
            code.translate(body);
        })
    }

    /// Copies of a straight body for `counter`, `counter + GROUP_SIZE` and so on, statement by statement.
    fn interleaved(&mut self, body: &Block, counter: Value, copies: u32) -> Block {
        let copiers = Vec::from_iter((0..copies).map(|copy| {
            Copier::with([(
                counter,
                self.program.apply(Op::Add, counter, copy * GROUP_SIZE),
            )])
        }));
        in_step(self.program, body, copiers)
    }

    /// A whole group takes each iteration.
    fn group_iterations(&mut self, shape: &Shape, count: Value, iterate: usize) {
        // A panic elsewhere can change the count at any time, and the whole group has to agree on it.
        let agreed = self.shared_word("iterations");
        self.once(|code| code.set(agreed.clone(), count));
        self.barrier(Barrier::Shared);
        let count = self.read(agreed, Scalar::Usize);
        self.each_tile(shape, count, |code, group| code.call(iterate, &[group]));
    }

    /// An invocation takes one or more iterations of its group's tile, a group's size apart. `together` runs them all.
    fn invocation_iterations(
        &mut self,
        shape: &Shape,
        count: Value,
        iterate: usize,
        together: Option<usize>,
    ) {
        let size = GROUP_SIZE * shape.per_invocation;
        let count = self.named("count", count);
        let run_if_within = |code: &mut Self, iteration: Value| {
            let exists = code.program.apply(Op::Lt, iteration, count);
            code.when(exists, |code| code.call(iterate, &[iteration]));
        };
        // Comparing tiles, and not iterations, keeps every number within 32 bits.
        let tiles = self.program.apply(Op::DivCeil, count, size);
        self.each_tile(shape, tiles, |code, tile| {
            let invocation = code.position(Position::Invocation);
            let first = code.program.affine(tile, size, invocation);
            let first = code.named("first", first);
            let one_by_one = |code: &mut Self| {
                let offsets = code.range(0, size);
                let label = code.iteration_loop();
                code.strided_as(label, "k", offsets, GROUP_SIZE, |code, k| {
                    let iteration = code.program.apply(Op::Add, first, k);
                    run_if_within(code, iteration);
                });
            };
            match together {
                Some(together) => {
                    let whole_tiles = code.program.apply(Op::Div, count, size);
                    let is_whole = code.program.apply(Op::Lt, tile, whole_tiles);
                    code.branch(is_whole, |code| code.call(together, &[first]), one_by_one);
                }
                None if shape.per_invocation > 1 => one_by_one(code),
                None => run_if_within(code, first),
            }
        });
    }

    /// Runs `body` for those of so many tiles that are this group's.
    fn each_tile(&mut self, shape: &Shape, tiles: Value, body: impl FnOnce(&mut Self, Value)) {
        let column = self.position(Position::Group(0));
        let columns = self.position(Position::Groups(0));
        if shape.strides {
            let label = self.iteration_loop();
            return self.strided_as(label, "tile", column..tiles, columns, body);
        }
        let row = self.position(Position::Group(1));
        let tile = self.program.affine(row, columns, column);
        let tile = self.named("tile", tile);
        let exists = self.program.apply(Op::Lt, tile, tiles);
        self.when(exists, |code| body(code, tile));
    }

    fn iteration_loop(&mut self) -> Label {
        let label = self.program.new_label();
        self.iteration_loops.push(label);
        label
    }

    fn totals(&mut self, accumulators: Vec<Accumulator>, shape: &Shape, partials: u32) -> Totals {
        Totals {
            trees: self.define_trees(&accumulators),
            accumulators,
            partials,
            max_groups: shape.max_groups,
        }
    }

    fn end_reductions(&mut self, totals: &Totals, reductions: &[Reduction], finish: Block) {
        if finish.is_empty() {
            return self.once(|code| code.hand_in(totals, Moment::NextTask));
        }
        let finish = self.with_totals("finish", reductions, finish);
        let is_last = self.gather_in_last_group(totals);
        let is_first = self.is_first();
        let finishes = self.program.values.binary(Op::And, is_last, is_first);
        self.when(finishes, |code| code.call(finish, &[]));
    }
}
