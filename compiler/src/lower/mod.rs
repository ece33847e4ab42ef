//! Turns tasks into compute shaders: gives every value an address, and every loop its invocations.

mod address;
pub mod barriers;
mod finish;
pub mod fragment;
pub mod groups;
mod inputs;
mod memory;
mod prints;
mod private_copies;
mod shape;
mod state;
mod storage_classes;
mod unrolling;

use std::collections::BTreeMap;

use crate::analysis::effects::Effects;
use crate::analysis::placement::Placement;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashSet;
use crate::ir::builder::words;
use crate::ir::{
    self, Block, For, Kind, Level, Op, Program, Reduction, Root, Sites, Space, Statement, Value,
};
use crate::ir::{Plan, Task};
use crate::target;

use crate::types::Ty;

use self::inputs::Inputs;
use self::shape::Shape;
use self::state::State;

pub use self::finish::FINISHING_GROUPS;
pub use self::memory::{Storage, Word};
pub use self::state::{ENDED_GROUPS_WORD, PANIC_WORDS};

pub struct Lowered {
    pub host: Block,
    pub shaders: Vec<Shader>,
    /// Where in the state buffer the values lie that leave a task.
    pub slots: BTreeMap<Value, u32>,
    pub state_words: u32,
    /// Where in it the lines start that a task prints.
    pub log: u32,
}

pub struct Shader {
    pub span: Span,
    pub notes: Vec<(Span, String)>,
    /// What the host computes for it, packed in this order.
    pub uniforms: Vec<Value>,
    pub storage: BTreeMap<Space, Storage>,
    pub dispatch: Dispatch,
    pub prints: bool,
    /// One iteration, or all of a serial task.
    pub body: Block,
    pub work: Work,
    /// The invocation's number in its group.
    pub lane: Value,
    /// What a group does before its first iteration, and after its last.
    pub around: [Block; 2],
    /// What the serial task after it does, for the last group to end.
    pub finish: Option<Block>,
    /// Whether the driver is asked to write out all loops of fixed length.
    pub unrolls: bool,
    /// Whether a fixed number of groups stride through the loop.
    pub strides: bool,
    /// The reductions that a parallel task feeds, or that a serial one gathers first.
    pub reductions: Vec<Reduction>,
    /// In the state buffer, each word of each reduction has `max_groups` words from here, one for each group.
    pub partials: u32,
    pub max_groups: u32,
}

impl Shader {
    /// The values that are defined when the body starts.
    pub fn given(&self) -> Vec<Value> {
        match self.work {
            Work::Serial { .. } => self
                .reductions
                .iter()
                .map(|reduction| reduction.total)
                .collect(),
            Work::Parallel { counter, .. } | Work::Groups { counter, .. } => {
                vec![counter, self.lane]
            }
        }
    }
}

pub enum Work {
    /// `groups` is how many partial results there are to gather.
    Serial { groups: Value },
    /// An invocation takes `per_invocation` iterations, a group's size apart. `together` is them all, from the first.
    Parallel {
        counter: Value,
        count: Value,
        per_invocation: u32,
        together: Option<Block>,
    },
    /// A whole group takes each iteration.
    Groups { counter: Value, count: Value },
}

pub enum Dispatch {
    Direct([Value; 2]),
    /// The counts are at this word of the state buffer.
    Indirect(u32),
}

/// The first uniform words of every shader.
pub const KERNEL_ID_WORD: u32 = 0;
/// Holds 2, where the driver cannot see it.
pub const TWO_WORD: u32 = 1;

const BATCHED: &str = "rounds are queued in batches, and do nothing once the loop has ended";
const FINISHES: &str =
    "the last group to end does the next task's work, unless there are very many";
const UNROLLS: &str = "the driver is asked to unroll the loops of fixed length";

pub fn compute(
    program: &mut Program,
    mut plan: Plan,
    placement: &mut Placement,
    sites: &mut Sites,
    tunes: bool,
) -> Result<Lowered> {
    let shapes = Vec::from_iter(plan.tasks.iter().map(|task| match task {
        Task::Parallel(it, _) => Some(Shape::of(program, it)),
        Task::Serial(..) => None,
    }));
    let state = State::lay_out(program, &plan, placement, &shapes);
    let checked_serially = has_serial_checks(program, &plan);

    let finishing = if tunes {
        finish::plan(program, &mut plan, &state, &shapes)
    } else {
        HashSet::default()
    };

    let (mut shaders, mut tasks) = (
        Vec::new(),
        std::mem::take(&mut plan.tasks)
            .into_iter()
            .enumerate()
            .peekable(),
    );
    while let Some((index, task)) = tasks.next() {
        let mut lowering = Lowering {
            program,
            plan: &plan,
            placement,
            state: &state,
            sites,
            checked_serially,
            tunes,
        };
        shaders.push(match (task, &shapes[index]) {
            (Task::Parallel(it, span), Some(shape)) => {
                let finish = tasks
                    .peek()
                    .filter(|_| finishing.contains(&index))
                    .map(|(_, next)| next.body().clone());
                lowering.parallel(it, finish, shape, index, span)?
            }
            (Task::Serial(body, span), _) => {
                let before = index
                    .checked_sub(1)
                    .and_then(|before| shapes[before].as_ref());
                let next = shapes
                    .get(index + 1)
                    .and_then(Option::as_ref)
                    .zip(state.dispatches.get(&(index + 1)).copied());
                lowering.serial(
                    body,
                    before.filter(|it| !it.reductions.is_empty()),
                    next,
                    span,
                )?
            }
            _ => unreachable!("every parallel task has a shape"),
        });
        shaders[index].notes.extend(
            plan.predicates
                .get(&index)
                .map(|predicate| (predicate.span, BATCHED.into())),
        );
    }
    Ok(Lowered {
        host: plan.host,
        shaders,
        slots: state.slots,
        state_words: state.words,
        log: state.log,
    })
}

/// A task relies on the checks of serial tasks before it, though a failed one does not stop it from starting.
fn has_serial_checks(program: &Program, plan: &Plan) -> bool {
    let checks =
        |task: &Task| matches!(task, Task::Serial(body, _) if Effects::of(program, body).panics);
    plan.tasks.iter().any(checks)
}

struct Lowering<'a> {
    program: &'a mut Program,
    plan: &'a Plan,
    placement: &'a mut Placement,
    state: &'a State,
    sites: &'a mut Sites,
    checked_serially: bool,
    tunes: bool,
}

impl Lowering<'_> {
    fn parallel(
        &mut self,
        it: For,
        finish: Option<Block>,
        shape: &Shape,
        index: usize,
        span: Span,
    ) -> Result<Shader> {
        let For {
            counter,
            mut count,
            mut body,
            parallel,
            ..
        } = it;
        let ir::Parallel {
            level,
            mut notes,
            copies,
            ..
        } = parallel.expect("its task is a parallel one");
        let (lane, mut around) = (
            self.program.values.bind(Ty::USIZE),
            [Vec::new(), Vec::new()],
        );
        for target in copies {
            let (before, after) = private_copies::redirect(self.program, &mut body, target, span);
            around
                .iter_mut()
                .zip([before, after])
                .for_each(|(all, more)| all.extend(more));
        }
        let mut coherent = HashSet::default();
        if level == Level::Groups {
            groups::lower(self.program, &mut body, lane, &mut notes);
            coherent = barriers::place(self.program, &mut body, lane, shape.strides);
        }
        if shape.per_invocation > 1 {
            notes.push((
                span,
                format!("each invocation takes {} iterations", shape.per_invocation),
            ));
        }
        let dispatch = match self.state.dispatches.get(&index) {
            Some(&word) => {
                notes.push((
                    span,
                    "the count is known only on the device, so the dispatch is indirect".into(),
                ));
                Dispatch::Indirect(word)
            }
            None => Dispatch::Direct(shape.grid),
        };
        let prints = self.prints(&mut body);
        // The four parts share their storage and their uniforms.
        let ([before, after], finishes) = (around, finish.is_some());
        let finish = finish
            .map(|it| self.keeping_results(it))
            .unwrap_or_default();
        let mut parts = Vec::from(
            [before, body, after, finish]
                .map(|part| Kind::Block(self.program.new_label(), part).at(span)),
        );
        let mut storage = memory::address(self.program, self.state, &mut parts);
        let uses_state = ir::any(&parts[..3], |kind| {
            kind.place()
                .is_some_and(|it| it.root == Root::Words(Space::State))
        });
        let given = Vec::from_iter(
            shape
                .reductions
                .iter()
                .map(|it| it.total)
                .chain([counter, lane]),
        );
        let inputs = self.inputs(&mut parts, &mut count, &given, span)?;
        let [before, body, after, finish] =
            [0, 1, 2, 3].map(|part| std::mem::take(parts[part].kind.blocks_mut().remove(0)));
        let finish = finishes.then(|| [vec![self.give_up_after_panic(span)], finish].concat());
        let unrolls = self.tunes && level == Level::Groups && unrolling::pays(self.program, &body);
        notes.extend(
            [(finishes, FINISHES), (unrolls, UNROLLS)]
                .iter()
                .filter(|it| it.0)
                .map(|it| (span, it.1.into())),
        );
        for root in coherent {
            let space = if let Root::Buffer(buffer) = root {
                Space::Buffer(buffer)
            } else {
                Space::State
            };
            storage.entry(space).and_modify(|it| it.coherent = it.read);
        }
        self.check_shared(&storage, span)?;

        // After a panic, what other tasks left may be anything: no bound to loop up to, and no index to trust.
        let predicate = self
            .plan
            .predicates
            .get(&index)
            .map(|predicate| (self.state.vars[&predicate.phase], predicate.open_until));
        let relies_on_others = self.checked_serially
            || predicate.is_some()
            || inputs.imports
            || uses_state
            || self.program.reaches(&body, Kind::is_loop);
        // The host starts a task that prints only if there has been none, and one of its own must not cost it a line.
        if relies_on_others && !prints {
            let (mut calm, none) = (self.no_panic_so_far(), self.program.values.usize(0));
            if let Some((word, open_until)) = predicate {
                let (phase, values) = (
                    self.read(Space::State, word, None),
                    &mut self.program.values,
                );
                let open_until = values.word(open_until as u32);
                let is_open = values.test(Op::Le, phase, open_until);
                calm = values.binary(Op::And, calm, is_open);
            }
            count = self.program.values.select(calm, count, none);
        }
        let together = shape.interleaved.then(|| {
            shape::interleave(
                &mut self.program.values,
                &body,
                counter,
                shape.per_invocation,
            )
        });
        let work = match level {
            Level::Groups => Work::Groups { counter, count },
            _ => Work::Parallel {
                counter,
                count,
                per_invocation: shape.per_invocation,
                together,
            },
        };
        let (reductions, partials, max_groups) = (
            shape.reductions.clone(),
            self.state.partials,
            shape.max_groups,
        );
        Ok(Shader {
            span,
            notes,
            uniforms: inputs.uniforms,
            storage,
            dispatch,
            prints,
            body,
            work,
            lane,
            around: [before, after],
            finish,
            unrolls,
            strides: shape.strides,
            reductions,
            partials,
            max_groups,
        })
    }

    fn check_shared(&self, storage: &BTreeMap<Space, Storage>, span: Span) -> Result<()> {
        let size = |space: &Space| {
            if let Space::Shared(var) = space {
                self.program.vars[*var].ty.words()
            } else {
                0
            }
        };
        let (words, room) = (storage.keys().map(size).sum::<u32>(), target::SHARED_WORDS);
        let message = format!(
            "this group shares {words} scalars, and there is room for {room} on every device"
        );
        (words <= room)
            .then_some(())
            .ok_or_else(|| Diagnostic::new(span.first, message, "use smaller tiles"))
    }

    /// `gathered` is the loop whose reductions it finishes, and `sized` the one whose dispatch it writes, and where.
    fn serial(
        &mut self,
        statements: Block,
        gathered: Option<&Shape>,
        sized: Option<(&Shape, u32)>,
        span: Span,
    ) -> Result<Shader> {
        let [zero, one] = [0, 1].map(|it| self.program.values.usize(it));
        let mut body = self.keeping_results(statements);
        if let Some((next, word)) = sized {
            body.extend(
                [next.grid[0], next.grid[1], one]
                    .into_iter()
                    .zip(word..)
                    .map(|(it, word)| self.store_state(word, it, span)),
            );
        }

        let reductions = gathered.map(|it| it.reductions.clone()).unwrap_or_default();
        let mut groups = gathered.map_or(zero, |it| it.grid[0]);
        let prints = self.prints(&mut body);
        let storage = memory::address(self.program, self.state, &mut body);
        let totals = Vec::from_iter(reductions.iter().map(|it| it.total));
        let Inputs { uniforms, .. } = self.inputs(&mut body, &mut groups, &totals, span)?;
        // After a panic it does nothing, but to leave the next task no groups.
        let give_up = self.give_up_after_panic(span);
        let no_groups = sized
            .into_iter()
            .flat_map(|(_, word)| word..word + 3)
            .map(|word| self.store_state(word, zero, span));
        body.splice(..0, Vec::from_iter(no_groups.chain([give_up])));

        let note = if reductions.is_empty() {
            "runs in order, in one invocation"
        } else {
            "finishes the reductions, then runs in order"
        };
        let (notes, dispatch, work) = (
            vec![(span, note.into())],
            Dispatch::Direct([one, one]),
            Work::Serial { groups },
        );
        let (lane, around) = (self.program.values.bind(Ty::USIZE), Default::default());
        let (partials, max_groups) = (self.state.partials, gathered.map_or(0, |it| it.max_groups));
        Ok(Shader {
            span,
            notes,
            uniforms,
            storage,
            dispatch,
            prints,
            body,
            work,
            lane,
            around,
            finish: None,
            unrolls: false,
            strides: false,
            reductions,
            partials,
            max_groups,
        })
    }

    /// Serial code, with stores of the values that leave its task.
    fn keeping_results(&mut self, statements: Block) -> Block {
        let mut body = Vec::new();
        for statement in statements {
            let leaving = statement
                .kind
                .bound()
                .into_iter()
                .filter_map(|it| Some((it, *self.state.slots.get(&it)?)));
            let stores = Vec::from_iter(
                leaving.map(|(value, word)| self.store_state(word, value, statement.span)),
            );
            body.push(statement);
            body.extend(stores);
        }
        body
    }

    fn give_up_after_panic(&mut self, span: Span) -> Statement {
        let calm = self.no_panic_so_far();
        Kind::If(
            self.program.values.unary(Op::Not, calm),
            vec![Kind::Return(None).at(span)],
            Vec::new(),
        )
        .at(span)
    }

    fn store_state(&mut self, word: u32, value: Value, span: Span) -> Statement {
        Kind::Store(words(Space::State, self.program.values.usize(word)), value).at(span)
    }

    fn no_panic_so_far(&mut self) -> Value {
        let (record, none) = (
            self.read(Space::State, 0, None),
            self.program.values.word(0),
        );
        self.program.values.test(Op::Eq, record, none)
    }
}
