//! Takes one task through the steps to a compute shader.

use std::collections::BTreeMap;

use super::assembly::{Assembler, Parts, Record};
use super::fills::fill_in_place;
use super::flatten::flatten;
use super::inputs::Inputs;
use super::shape::Shape;
use super::{
    Dispatch, Lowering, Shader, barriers, groups, memory, private_copies, storage_classes,
    unrolling,
};
use crate::analysis::work::{self, Estimate};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashSet;
use crate::ir::builder::{only_if, words};
use crate::ir::{
    self, Block, For, Kind, Level, Op, Parallel, Position, Root, Space, Statement, Value, Var,
};
use crate::target::{GROUP_SIZE, NESTING, Nesting, SHARED_WORDS};
use crate::types::Ty;

/// The invocations that llvmpipe runs at once, at most. In a smaller group the missing ones still take part in loops, where
/// they load zeros and may use up all iterations. So such a group is filled with invocations that do nothing.
const WIDEST_VECTOR: u32 = 16;

const FINISHES: &str =
    "the last group to end does the next task's work, unless there are very many";
const UNROLLS: &str = "the driver is asked to unroll the loops of fixed length";
const INDIRECT: &str = "the count is known only on the device, so the dispatch is indirect";

impl Lowering<'_> {
    /// `finish` is the code of the next task, if the last group to end is to run it.
    pub(super) fn parallel(
        &mut self,
        task: For,
        finish: Option<Block>,
        shape: &Shape,
        index: usize,
        span: Span,
    ) -> Result<Shader> {
        let indirect = self.state.dispatches.get(&index).copied();
        let most_iterations = indirect.map(|_| work::most_iterations(self.program, &task));
        let For {
            counter,
            mut count,
            body,
            parallel,
            ..
        } = task;
        let mut parallel = parallel.expect("its task is a parallel one");
        let invocation = self
            .program
            .values
            .op(Op::Position(Position::Invocation), Ty::USIZE, &[]);
        let mut parts = Parts {
            iteration: body,
            ..Parts::default()
        };
        let coherent = self.share_memory(&mut parts, &mut parallel, invocation, shape, span)?;
        let prints = self.prints(&mut parts.iteration);
        let finishes = finish.is_some();
        parts.finish = self.keeping_results(finish.unwrap_or_default());

        let mut all = parts.joined(self.program, span);
        let mut storage = memory::address(self.program, self.state, &mut all);
        fill_in_place(self.program, &mut all);
        for root in coherent {
            let space = match root {
                Root::Buffer(buffer) => Space::Buffer(buffer),
                _ => Space::State,
            };
            storage
                .entry(space)
                .and_modify(|block| block.coherent = true);
        }
        let totals = shape.reductions.iter().map(|reduction| reduction.total);
        let given = Vec::from_iter(totals.chain([counter, invocation]));
        let Inputs { uniforms, .. } = self.inputs(&mut all, &mut count, &given, span)?;
        let mut parts = Parts::split(all);
        let estimate = Estimate::of(self.program, &parts.iteration);
        let most = most_iterations.unwrap_or_else(|| work::magnitude(&self.program.values, count));
        let load = shape.load(&estimate.work, most, indirect.is_some());
        if finishes {
            parts.finish.insert(0, self.give_up_after_panic(span));
        }
        // The host starts a task that prints only if nothing has panicked, and its own panic must not cost it a line.
        if !prints {
            let may_run = self.may_run(index);
            let none = self.program.values.usize(0);
            count = self.program.values.select(may_run, count, none);
        }

        let unrolls = self.tunes
            && shape.level == Level::Groups
            && unrolling::pays(self.program, &parts.iteration);
        let takes = format!("each invocation takes {} iterations", shape.per_invocation);
        let mut notes = parallel.notes;
        for (holds, note) in [
            (shape.per_invocation > 1, &*takes),
            (indirect.is_some(), INDIRECT),
            (finishes, FINISHES),
            (unrolls, UNROLLS),
        ] {
            notes.extend(holds.then(|| (span, note.into())));
        }

        let mut assembler =
            Assembler::new(self.program, self.sites, &mut storage, Record::State, span);
        if prints && !estimate.is_brief() {
            assembler.rank_iterations();
        }
        let body = assembler.parallel(parts, counter, count, shape, self.state.partials);
        let shader = Shader {
            span,
            notes,
            is_parallel: true,
            dispatch: indirect.map_or(Dispatch::Direct(shape.grid), Dispatch::Indirect),
            group_size: GROUP_SIZE,
            padded_group_size: GROUP_SIZE,
            uniforms,
            storage: BTreeMap::new(),
            prints,
            body,
            panic: None,
            unrolls,
            load,
            resumable: None,
        };
        let shader = assembler.complete(shader, &estimate, self.state.words);
        self.flattened(shader, NESTING)
    }

    /// Hands out a group's shared memory: first to its own variables, and what is left to what only makes it faster.
    /// Returns the other memory through which its invocations talk to each other.
    fn share_memory(
        &mut self,
        parts: &mut Parts,
        parallel: &mut Parallel,
        invocation: Value,
        shape: &Shape,
        span: Span,
    ) -> Result<HashSet<Root>> {
        let is_over_groups = shape.level == Level::Groups;
        let declared = match is_over_groups {
            true => {
                storage_classes::assign(self.program, &mut parts.iteration, &mut parallel.notes)
            }
            false => Vec::new(),
        };
        let mut room = self.room_beside(&declared, span)?;
        for &(target, elements) in &parallel.privatised {
            let copy = Ty::Array(self.program.root_type(target).part(0).into(), elements);
            if let Some(left) = room.checked_sub(copy.words()) {
                room = left;
                private_copies::redirect(self.program, parts, target, copy, span);
            } else {
                let name = self.program.describe(&ir::Place {
                    root: target,
                    path: Vec::new(),
                });
                parallel.notes.push((
                    span,
                    format!("shared memory has no room for the copy of `{name}` here"),
                ));
            }
        }
        if !is_over_groups {
            return Ok(HashSet::default());
        }
        groups::lower(
            self.program,
            &mut parts.iteration,
            invocation,
            declared,
            room,
        );
        Ok(barriers::place(
            self.program,
            &mut parts.iteration,
            invocation,
            shape.strides,
        ))
    }

    /// The words of shared memory that a group's variables leave.
    fn room_beside(&self, declared: &[Var], span: Span) -> Result<u32> {
        let variables = declared.iter().map(|var| &self.program.vars[var.0]);
        let shared = variables.filter(|variable| variable.is_shared);
        let words = shared
            .map(|variable| variable.ty.words())
            .fold(0, u32::saturating_add);
        SHARED_WORDS.checked_sub(words).ok_or_else(|| {
            let message = format!("this group shares {words} scalars, and there is room for {SHARED_WORDS} on every device");
            Diagnostic::new(span.first, message, "use smaller tiles")
        })
    }

    /// Whether nothing has panicked, and the task's predicate holds if it has one. Rust would not get here after a panic,
    /// and what other tasks left may then be anything: no bound to loop up to, and no index to trust.
    fn may_run(&mut self, index: usize) -> Value {
        let calm = self.no_panic_in(Space::EarlierPanic);
        let Some(predicate) = self.plan.predicates.get(&index) else {
            return calm;
        };
        let phase = self.read(Space::State, self.state.vars[&predicate.phase], None);
        let values = &mut self.program.values;
        let last = values.word(predicate.open_until as u32);
        let holds = values.test(Op::Le, phase, last);
        values.binary(Op::And, calm, holds)
    }

    /// `gathered` is the loop whose reductions it finishes, and `sized` the one whose dispatch it writes, and where.
    pub(super) fn serial(
        &mut self,
        statements: Block,
        gathered: Option<&Shape>,
        sized: Option<(&Shape, u32)>,
        span: Span,
    ) -> Result<Shader> {
        let [zero, one] = [0, 1].map(|number| self.program.values.usize(number));
        let mut body = self.keeping_results(statements);
        // After a panic it does nothing, but to leave the next task no groups.
        let mut start = Vec::new();
        if let Some((next, first)) = sized {
            for (word, count) in (first..).zip([next.grid[0], next.grid[1], one]) {
                start.push(self.store_state(word, zero, span));
                body.push(self.store_state(word, count, span));
            }
        }
        start.push(self.give_up_after_panic(span));

        let prints = self.prints(&mut body);
        let mut storage = memory::address(self.program, self.state, &mut body);
        fill_in_place(self.program, &mut body);
        let reductions = gathered.iter().flat_map(|shape| &shape.reductions);
        let totals = Vec::from_iter(reductions.map(|reduction| reduction.total));
        let mut groups = gathered.map_or(zero, |shape| shape.grid[0]);
        let Inputs { uniforms, .. } = self.inputs(&mut body, &mut groups, &totals, span)?;
        body.splice(..0, start);
        let estimate = Estimate::of(self.program, &body);

        let mut assembler =
            Assembler::new(self.program, self.sites, &mut storage, Record::State, span);
        let body = assembler.serial(body, gathered, groups, self.state.partials);
        let has_loops = assembler.has_loops();
        let (note, group_size) = match gathered {
            Some(_) => ("finishes the reductions, then runs in order", GROUP_SIZE),
            None => ("runs in order, in one invocation", 1),
        };
        let shader = Shader {
            span,
            notes: vec![(span, note.into())],
            is_parallel: false,
            dispatch: Dispatch::Direct([one, one]),
            group_size,
            padded_group_size: group_size.max(if has_loops { WIDEST_VECTOR } else { 1 }),
            uniforms,
            storage: BTreeMap::new(),
            prints,
            body,
            panic: None,
            unrolls: false,
            load: (&estimate).into(),
            resumable: None,
        };
        let shader = assembler.complete(shader, &estimate, self.state.words);
        self.flattened(shader, NESTING)
    }

    /// Fits a shader into `room`. It does without a resumable form that nests too deeply.
    pub(super) fn flattened(&mut self, mut shader: Shader, room: Nesting) -> Result<Shader> {
        flatten(self.program, &mut shader.body, room)?;
        (shader.resumable)
            .take_if(|other| flatten(self.program, &mut other.shader.body, room).is_err());
        Ok(shader)
    }

    /// Serial code, with stores of the values that leave its task.
    pub(super) fn keeping_results(&mut self, statements: Block) -> Block {
        let mut body = Vec::new();
        for statement in statements {
            let span = statement.span;
            let bound = statement.kind.bound();
            body.push(statement);
            for value in bound {
                if let Some(&word) = self.state.slots.get(&value) {
                    body.push(self.store_state(word, value, span));
                }
            }
        }
        body
    }

    fn give_up_after_panic(&mut self, span: Span) -> Statement {
        let calm = self.no_panic_in(Space::State);
        let has_panicked = self.program.values.unary(Op::Not, calm);
        only_if(has_panicked, vec![Kind::Return(None).at(span)], span)
    }

    fn store_state(&mut self, word: u32, value: Value, span: Span) -> Statement {
        Kind::Store(words(Space::State, self.program.values.usize(word)), value).at(span)
    }

    fn no_panic_in(&mut self, space: Space) -> Value {
        let record = self.read(space, 0, None);
        let none = self.program.values.word(0);
        self.program.values.test(Op::Eq, record, none)
    }
}
