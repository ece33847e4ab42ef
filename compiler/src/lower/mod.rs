//! Turns tasks into shaders that a printer can write out statement by statement.
//!
//! | Step | Modules |
//! |---|---|
//! | How many groups a loop gets, and where values lie that outlive a task | `shape`, `state`, `finish` |
//! | A group's code, for invocations that run in step | `groups`, `storage_classes`, `private_copies`, `barriers` |
//! | Memory as words, and values from outside as reads of them | `prints`, `memory`, `fills`, `inputs` |
//! | Checks, atomics, threads, scans, reductions and the entry point, out of primitives | `assembly` |
//! | A second shader, whose long loops can pause | `resume` |
//! | Control flow that no driver finds too deep | `flatten` |
//!
//! `task` takes one task through these steps, and `fragment` does the same for fragment shaders.

mod address;
mod assembly;
pub mod barriers;
mod bits;
mod failed_threads;
mod fills;
mod finish;
mod flatten;
pub mod fragment;
pub mod groups;
mod inputs;
mod memory;
mod prints;
mod private_copies;
pub mod resume;
mod shape;
mod state;
pub mod storage_classes;
mod task;
#[cfg(test)]
mod tests;
mod unrolling;

use std::collections::BTreeMap;

use crate::analysis::placement::Placement;
use crate::analysis::work::{Bound, Estimate};
use crate::diagnostic::{Result, Span};
use crate::hash::HashSet;
use crate::ir::{Block, Plan, Program, Sites, Space, Task, Value};

use self::shape::Shape;
use self::state::State;

pub use self::memory::{Storage, Word};
pub use self::state::PANIC_WORDS;

pub struct Lowered {
    pub host: Block,
    pub shaders: Vec<Shader>,
    /// Where in the state buffer the values lie that leave a task.
    pub slots: BTreeMap<Value, u32>,
    pub state_words: u32,
    /// Where in it the lines start that a task prints.
    pub log: u32,
}

#[derive(Clone)]
pub struct Shader {
    pub span: Span,
    pub notes: Vec<(Span, String)>,
    pub is_parallel: bool,
    pub dispatch: Dispatch,
    /// The invocations in a group.
    pub group_size: u32,
    /// The same where the driver has a limit on loops.
    pub padded_group_size: u32,
    /// What the host computes for it, packed in this order.
    pub uniforms: Vec<Value>,
    pub storage: BTreeMap<Space, Storage>,
    pub prints: bool,
    /// The entry point, or in a fragment shader one iteration. The functions that it calls are this shader's alone.
    pub body: Block,
    /// The function that records a panic, if the shader can.
    pub panic: Option<usize>,
    /// Whether the driver is asked to write out all loops of fixed length.
    pub unrolls: bool,
    pub load: Load,
    /// If its loops may be too long for some driver.
    pub resumable: Option<Box<Resumable>>,
}

/// A shader that does the same in rounds. It takes the uniforms of a [`resume::Round`] after the others.
#[derive(Clone)]
pub struct Resumable {
    pub shader: Shader,
    pub drawing: Option<fragment::Drawing>,
    pub spill: SpillSize,
}

/// What it takes to keep paused work.
#[derive(Clone, Copy)]
pub struct SpillSize {
    /// Those of a group, or of an iteration in a fragment shader.
    pub words: u32,
    /// Those of an invocation that restores and saves its frame.
    pub laps: u32,
}

/// The most that a dispatch has to do, in terms of its uniforms and the lengths of buffers.
#[derive(Clone, Default)]
pub struct Load {
    /// Those of one invocation, or in a fragment shader of one iteration.
    pub laps: Bound,
    pub operations: Bound,
    /// Only for an indirect dispatch.
    pub groups: Bound,
    /// A second bound on them, if they stride through the loop.
    pub most_groups: Option<u32>,
}

impl From<&Estimate> for Load {
    fn from(estimate: &Estimate) -> Load {
        Load {
            laps: estimate.work.laps.clone(),
            operations: estimate.work.operations.clone(),
            groups: Bound::default(),
            most_groups: None,
        }
    }
}

impl Shader {
    /// The memory that a group shares.
    pub fn shared_words(&self, program: &Program) -> u32 {
        let words = |space: &Space| match *space {
            Space::Shared(var) => program.vars[var].ty.words(),
            _ => 0,
        };
        self.storage.keys().map(words).sum()
    }
}

#[derive(Clone)]
pub enum Dispatch {
    Direct([Value; 2]),
    /// The counts are at this word of the state buffer.
    Indirect(u32),
}

/// The first uniform words of every shader.
const KERNEL_ID_WORD: u32 = 0;
/// Holds 2, where the driver cannot see it.
const TWO_WORD: u32 = 1;

const BATCHED: &str = "rounds are queued in batches, and do nothing once the loop has ended";

struct Lowering<'a> {
    program: &'a mut Program,
    plan: &'a Plan,
    placement: &'a mut Placement,
    state: &'a State,
    sites: &'a mut Sites,
    tunes: bool,
}

pub fn compute(
    program: &mut Program,
    mut plan: Plan,
    placement: &mut Placement,
    sites: &mut Sites,
    tunes: bool,
) -> Result<Lowered> {
    let shapes = Vec::from_iter(plan.tasks.iter().map(|task| match task {
        Task::Parallel(parallel, _) => Some(Shape::of(program, parallel)),
        Task::Serial(..) => None,
    }));
    let state = State::lay_out(program, &plan, placement, &shapes);
    let finishing = match tunes {
        true => finish::plan(program, &mut plan, &state, &shapes),
        false => HashSet::default(),
    };

    fills::fill_in_helpers(program);
    let mut tasks = std::mem::take(&mut plan.tasks)
        .into_iter()
        .enumerate()
        .peekable();
    let mut lowering = Lowering {
        program,
        plan: &plan,
        placement,
        state: &state,
        sites,
        tunes,
    };
    let shape = |index: usize| shapes.get(index).and_then(Option::as_ref);
    let mut shaders = Vec::new();
    while let Some((index, task)) = tasks.next() {
        let mut shader = match (task, shape(index)) {
            (Task::Parallel(parallel, span), Some(shape)) => {
                let next = tasks.peek().filter(|_| finishing.contains(&index));
                let finish = next.map(|(_, next)| next.body().clone());
                lowering.parallel(parallel, finish, shape, index, span)?
            }
            (Task::Serial(body, span), _) => {
                let before = index.checked_sub(1).and_then(shape);
                let gathered = before.filter(|shape| !shape.reductions.is_empty());
                let sized = shape(index + 1).zip(state.dispatches.get(&(index + 1)).copied());
                lowering.serial(body, gathered, sized, span)?
            }
            _ => unreachable!("every parallel task has a shape"),
        };
        let predicate = plan.predicates.get(&index);
        shader
            .notes
            .extend(predicate.map(|predicate| (predicate.span, BATCHED.into())));
        shaders.push(shader);
    }
    Ok(Lowered {
        host: plan.host,
        shaders,
        slots: state.slots,
        state_words: state.words,
        log: state.log,
    })
}
