//! The layout of the state buffer: the panic record, then everything that outlives a task.

use std::collections::{BTreeMap, BTreeSet};

use super::shape::Shape;
use crate::analysis::effects::Effects;
use crate::analysis::placement::Placement;
use crate::hash::{HashMap, HashSet};
use crate::ir::{self, Kind, Plan, Program, Root, Statement, Task, Value, Var};
use crate::limits;

/// The panic's site, its kernel and its arguments.
pub const PANIC_WORDS: u32 = 2 + limits::PANIC_ARGUMENT_WORDS;

/// Counts the groups of a task that have ended. It is the same in all kernels, and zero between tasks.
pub const ENDED_GROUPS_WORD: u32 = PANIC_WORDS;

#[derive(Default)]
pub struct State {
    pub slots: BTreeMap<Value, u32>,
    pub vars: HashMap<Var, u32>,
    /// The group counts of each task that is dispatched indirectly.
    pub dispatches: HashMap<usize, u32>,
    /// Shared by all reductions, since each is gathered before the next loop starts.
    pub partials: u32,
    pub log: u32,
    pub words: u32,
}

impl State {
    pub fn lay_out(
        program: &Program,
        plan: &Plan,
        placement: &mut Placement,
        shapes: &[Option<Shape>],
    ) -> State {
        let mut state = State {
            words: ENDED_GROUPS_WORD + 1,
            ..State::default()
        };
        for value in crossing_values(program, plan, placement, shapes) {
            if !state.slots.contains_key(&value) {
                let slot = state.take(program.values[value].ty.words());
                state.slots.insert(value, slot);
            }
        }
        for (index, task) in plan.tasks.iter().enumerate() {
            if matches!(task, Task::Parallel(nest, _) if placement.is_on_device(&program.values, nest.count))
            {
                let counts = state.take(3);
                state.dispatches.insert(index, counts);
            }
        }

        let effects = Vec::from_iter(
            plan.tasks
                .iter()
                .map(|task| Effects::of_scope(program, task.body())),
        );
        let crossing_vars = effects
            .iter()
            .flat_map(Effects::touches)
            .filter_map(|(root, _)| match root {
                Root::Var(var) if !program.predication.is_watched(var) => Some(var),
                _ => None,
            });
        for var in BTreeSet::from_iter(crossing_vars) {
            let word = state.take(program.vars[var.0].ty.words());
            state.vars.insert(var, word);
        }
        for (var, seen) in &program.predication.watched {
            state.vars.insert(*var, state.slots[seen]);
        }

        let partials = shapes.iter().flatten().map(|shape| {
            let totals = shape
                .reductions
                .iter()
                .map(|reduction| program.values[reduction.total].ty.words());
            shape.max_groups * totals.sum::<u32>()
        });
        state.partials = state.take(partials.max().unwrap_or(0));
        state.log = state.words;
        if effects.iter().any(|task| task.prints) {
            // A line that starts within the limit is kept whole.
            state.take(2 + limits::PRINTED_WORDS + limits::PRINT_ARGUMENT_WORDS);
        }
        state
    }

    /// Adds so many words at the end, and returns the first.
    fn take(&mut self, size: u32) -> u32 {
        self.words = self.words.saturating_add(size);
        self.words - size
    }
}

/// The values that one task computes, and the host or another task needs. Those of the host come first, so that they lie
/// right behind the panic record, which it reads too.
fn crossing_values(
    program: &Program,
    plan: &Plan,
    placement: &Placement,
    shapes: &[Option<Shape>],
) -> Vec<Value> {
    let mut crossing = Vec::new();
    ir::visit(&plan.host, &mut |statement| {
        if let Kind::Fetch(values) = &statement.kind {
            crossing.extend(values);
        }
    });
    for (index, task) in plan.tasks.iter().enumerate() {
        let mut own = HashSet::default();
        let mut operands = Vec::new();
        if let Task::Parallel(nest, _) = task {
            own.insert(nest.counter);
            operands.push(nest.count);
        } else if let Some(Some(gathered)) = shapes[..index].last() {
            own.extend(gathered.reductions.iter().map(|reduction| reduction.total));
        }
        ir::visit(task.body(), &mut |Statement { kind, .. }| {
            own.extend(kind.bound());
            operands.extend(kind.operands());
        });
        let sources = placement.sources(&program.values, operands);
        crossing.extend(sources.into_iter().filter(|source| !own.contains(source)));
    }
    crossing
}
