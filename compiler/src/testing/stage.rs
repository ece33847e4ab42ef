//! A kernel's IR after one pass.

use std::cell::OnceCell;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::ops::Deref;
use std::rc::Rc;

use crate::analysis::placement::Placement;
use crate::ir::interpreter::{Code, Kernel};
use crate::ir::{self, Form, Kind, Level, Plan, Program, Statement, Task, Value};
use crate::pipeline::{Branch, Step};
use crate::target::SHARED_WORDS;
use crate::types::Ty;
use crate::{lower, tasks};

/// The IR as one pass left it. It derefs to its `Program`, and displays as its listing.
pub struct Stage {
    /// The pass's name.
    pub pass: &'static str,
    /// The stretch of the pipeline that the pass stands in.
    pub branch: Branch,
    /// What the IR may hold by now.
    pub form: Form,
    /// Whether the pass changed a statement.
    pub has_changed: bool,
    /// The position of the stage that the pass started from.
    pub(super) previous: Option<usize>,
    fingerprint: u64,
    program: Rc<Program>,
    plan: Option<Plan>,
    /// Once barriers are placed, an invocation's number in its group.
    invocation: Option<Value>,
    code: OnceCell<Code>,
}

impl Stage {
    /// `previous` is the stage that the pass started from, and its position.
    pub(super) fn of(step: &Step, previous: Option<(usize, &Stage)>) -> Stage {
        let (position, previous) = previous.unzip();
        let fingerprint = fingerprint(step.program, step.plan);
        let same = previous.filter(|stage| stage.fingerprint == fingerprint);
        // A pass may build values and use none, or leave only a note.
        let reusable = same.filter(|stage| notes(&stage.body) == notes(&step.program.body));
        Stage {
            pass: step.pass,
            branch: step.branch,
            form: step.form,
            has_changed: same.is_none(),
            previous: position,
            fingerprint,
            program: reusable.map_or_else(
                || step.program.clone().into(),
                |stage| stage.program.clone(),
            ),
            plan: step.plan.cloned(),
            invocation: None,
            code: OnceCell::new(),
        }
    }

    #[cfg(test)]
    pub(super) fn tamper(&mut self, change: impl Fn(&mut Program, &mut ir::Block)) {
        let program = Rc::make_mut(&mut self.program);
        let mut body = std::mem::take(&mut program.body);
        change(program, &mut body);
        program.body = body;
        if let Some(plan) = &mut self.plan {
            change(program, &mut plan.host);
            for Task::Parallel(ir::For { body, .. }, _) | Task::Serial(body, _) in &mut plan.tasks {
                change(program, body);
            }
        }
        self.has_changed = true;
        self.code.take();
    }

    /// The stage as the interpreter runs it.
    pub fn code(&self) -> &Code {
        self.code.get_or_init(|| {
            let kernel = Kernel {
                program: self,
                form: self.form,
                plan: self.plan(),
                invocation: self.invocation,
            };
            if self.plan.is_some() || self.predication.blocks.is_empty() {
                return Code::of(kernel);
            }
            // What a batched loop means depends on which of its statements the host runs.
            let mut program = Program::clone(self);
            let mut placement = Placement::of(&program);
            let plan = tasks::split(&mut program, &mut placement);
            Code::of(Kernel {
                program: &program,
                plan: Some(&plan),
                ..kernel
            })
        })
    }

    /// If this is a plan with groups, the same with the first steps of lowering, which place variables and barriers.
    pub(super) fn with_barriers(&self, position: usize) -> Option<Stage> {
        let is_groups = |task: &Task| matches!(task, Task::Parallel(nest, _) if nest.level() == Some(Level::Groups));
        let mut plan = self
            .plan()
            .filter(|plan| plan.tasks.iter().any(is_groups))?
            .clone();
        let mut program = Program::clone(self);
        let invocation = program.values.bind(Ty::USIZE);
        for task in plan.tasks.iter_mut().filter(|task| is_groups(task)) {
            if let Task::Parallel(
                ir::For {
                    body,
                    parallel: Some(parallel),
                    ..
                },
                _,
            ) = task
            {
                let strides = !parallel.reductions.is_empty() || !parallel.privatised.is_empty();
                let declared =
                    lower::storage_classes::assign(&mut program, body, &mut parallel.notes);
                let variables = declared.iter().map(|var| &program.vars[var.0]);
                let shared = variables
                    .filter(|variable| variable.is_shared)
                    .map(|variable| variable.ty.words());
                let room = shared.fold(SHARED_WORDS, u32::saturating_sub);
                lower::groups::lower(&mut program, body, invocation, declared, room);
                lower::barriers::place(&program, body, invocation, strides);
            }
        }
        Some(Stage {
            pass: "place_barriers",
            branch: self.branch,
            form: Form::Lowered,
            has_changed: true,
            previous: Some(position),
            fingerprint: fingerprint(&program, Some(&plan)),
            program: program.into(),
            plan: Some(plan),
            invocation: Some(invocation),
            code: OnceCell::new(),
        })
    }

    /// If this is a plan whose tasks have loops, the same with each loop pausing every few laps.
    pub(super) fn in_rounds(&self, position: usize) -> Option<Stage> {
        let has_loops = |task: &Task| self.reaches(task.body(), Kind::is_loop);
        let mut plan = (self.plan().filter(|plan| plan.tasks.iter().any(has_loops)))?.clone();
        let mut program = Program::clone(self);
        super::rounds::in_rounds(&mut program, &mut plan);
        let step = Step {
            branch: self.branch,
            pass: "make_resumable",
            form: self.form,
            program: &program,
            plan: Some(&plan),
        };
        Some(Stage::of(&step, Some((position, self))))
    }

    /// The host program and the tasks, after `split`.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// The pass's name as [`Stages::after`](super::Stages::after) takes it.
    pub fn name(&self) -> String {
        match self.branch {
            Branch::Fragment => format!("fragment/{}", self.pass),
            Branch::Shared | Branch::Compute => self.pass.into(),
        }
    }

    /// The statements at any depth of the kernel's body, or of its host program and tasks. Not those of functions.
    pub fn statements(&self) -> Vec<&Statement> {
        let mut found = Vec::new();
        for block in blocks(self, self.plan()) {
            ir::visit(block, &mut |statement| found.push(statement));
        }
        found
    }

    /// How many of [`Stage::statements`] pass the test.
    pub fn count(&self, test: impl Fn(&Kind) -> bool) -> usize {
        self.statements()
            .iter()
            .filter(|statement| test(&statement.kind))
            .count()
    }

    /// What the passes have noted of the parallel loops, for `Kernel`'s `Display`.
    pub fn notes(&self) -> Vec<&str> {
        notes(&self.body)
    }
}

impl Deref for Stage {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.listing(self.plan()))
    }
}

fn blocks<'a>(program: &'a Program, plan: Option<&'a Plan>) -> Vec<&'a [Statement]> {
    match plan {
        Some(plan) => [&plan.host]
            .into_iter()
            .chain(plan.tasks.iter().map(Task::body))
            .map(Vec::as_slice)
            .collect(),
        None => vec![&program.body],
    }
}

fn notes(block: &[Statement]) -> Vec<&str> {
    let mut notes = Vec::new();
    ir::visit(block, &mut |statement| {
        if let Kind::For(ir::For {
            parallel: Some(parallel),
            ..
        }) = &statement.kind
        {
            notes.extend(parallel.notes.iter().map(|(_, note)| note.as_str()));
        }
    });
    notes
}

/// Equal expressions are one value, so two stages of one kernel can be compared by their values' numbers.
fn fingerprint(program: &Program, plan: Option<&Plan>) -> u64 {
    let mut hasher = DefaultHasher::new();
    plan.is_some().hash(&mut hasher);
    let functions = program
        .functions
        .iter()
        .map(|function| function.body.as_slice());
    for block in blocks(program, plan).into_iter().chain(functions) {
        block.len().hash(&mut hasher);
        ir::visit(block, &mut |Statement { kind, .. }| {
            (
                discriminant(kind),
                kind.operands(),
                kind.bound(),
                kind.place(),
                kind.label(),
            )
                .hash(&mut hasher);
            kind.blocks()
                .iter()
                .for_each(|inner| inner.len().hash(&mut hasher));
            match kind {
                Kind::Let(value) | Kind::Reduce(value, _) => value.hash(&mut hasher),
                Kind::Break(label) | Kind::Continue(label) => label.hash(&mut hasher),
                Kind::Atomic { op, .. } => op.hash(&mut hasher),
                Kind::Require(alternatives, _) => format!("{alternatives:?}").hash(&mut hasher),
                Kind::For(ir::For {
                    parallel: Some(parallel),
                    ..
                }) => (
                    discriminant(&parallel.level),
                    discriminant(&parallel.demand),
                    &parallel.privatised,
                    parallel.scans,
                )
                    .hash(&mut hasher),
                _ => {}
            }
        });
    }
    hasher.finish()
}
