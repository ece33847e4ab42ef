//! A kernel's IR after each pass, and what became of it in the end.

use std::cell::OnceCell;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::ops::Deref;
use std::rc::Rc;

use super::{Arguments, Parameter, Sources};
use crate::analysis::placement::Placement;
use crate::diagnostic::Diagnostic;
use crate::frontend::typeck::{Def, World};
use crate::ir::interpreter::{Code, Kernel};
use crate::ir::{self, Form, Kind, Level, Plan, Program, Statement, Task, Value};
use crate::pipeline::{self, Branch, Compiled, Dialect, Options, Step};
use crate::target::SHARED_WORDS;
use crate::types::Ty;
use crate::{lower, tasks};

/// One kernel's way through the compiler. The verifier has passed every stage.
pub struct Stages {
    parameters: Rc<[Parameter]>,
    stages: Vec<Stage>,
    outcome: Result<Compiled, Vec<Diagnostic>>,
}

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
    previous: Option<usize>,
    fingerprint: u64,
    program: Rc<Program>,
    plan: Option<Plan>,
    /// Once barriers are placed, an invocation's number in its group.
    invocation: Option<Value>,
    code: OnceCell<Code>,
}

impl Stages {
    /// Compiles the last kernel of a source to both kinds of shader.
    #[track_caller]
    pub fn of(source: &str) -> Stages {
        Stages::with(source, Options::VERIFIED)
    }

    /// As [`Stages::of`], with other options.
    #[track_caller]
    pub fn with(source: &str, options: Options) -> Stages {
        let sources = Sources::of(source);
        let last = sources.kernels().len().checked_sub(1);
        sources.compile(last.expect("the source has no kernel"), options)
    }

    pub(super) fn failed(errors: Vec<Diagnostic>) -> Stages {
        Stages {
            parameters: Rc::default(),
            stages: Vec::new(),
            outcome: Err(errors),
        }
    }

    pub(super) fn record(world: &mut World, kernel: &Def, options: Options) -> Stages {
        let mut stages = Vec::<Stage>::new();
        let mut observe = |step: Step| {
            let previous = stages
                .iter()
                .rposition(|stage| [step.branch, Branch::Shared].contains(&stage.branch));
            let fingerprint = fingerprint(step.program, step.plan);
            let same = previous
                .map(|position| &stages[position])
                .filter(|stage| stage.fingerprint == fingerprint);
            // A pass may build values and use none, or leave only a note.
            let reusable = same.filter(|stage| notes(&stage.body) == notes(&step.program.body));
            stages.push(Stage {
                pass: step.pass,
                branch: step.branch,
                form: step.form,
                has_changed: same.is_none(),
                previous,
                fingerprint,
                program: reusable.map_or_else(
                    || step.program.clone().into(),
                    |stage| stage.program.clone(),
                ),
                plan: step.plan.cloned(),
                invocation: None,
                code: OnceCell::new(),
            });
            if step.branch == Branch::Compute {
                stages.extend(stages[stages.len() - 1].with_barriers(stages.len() - 1));
            }
        };
        let outcome = pipeline::compile_observed(world, kernel, options, &mut observe);
        Stages {
            parameters: parameters(world, kernel).into(),
            stages,
            outcome,
        }
    }

    /// The kernel's parameters.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Arguments that a seed draws from the kernel's signature.
    pub fn arguments(&self, seed: u64) -> Arguments {
        Arguments::seeded(self.parameters.clone(), seed)
    }

    /// The stage that a pass started from.
    pub fn previous(&self, stage: &Stage) -> Option<&Stage> {
        stage.previous.map(|position| &self.stages[position])
    }

    /// Changes what a pass has left, as a fault in it would. The later stages stay as they are.
    #[cfg(test)]
    pub fn tamper(mut self, pass: &str, change: impl Fn(&mut Program, &mut ir::Block)) -> Stages {
        let wanted = self.after(pass).name();
        let stage = self
            .stages
            .iter_mut()
            .find(|stage| stage.name() == wanted)
            .unwrap();
        let program = Rc::make_mut(&mut stage.program);
        let mut body = std::mem::take(&mut program.body);
        change(program, &mut body);
        program.body = body;
        if let Some(plan) = &mut stage.plan {
            change(program, &mut plan.host);
            for Task::Parallel(ir::For { body, .. }, _) | Task::Serial(body, _) in &mut plan.tasks {
                change(program, body);
            }
        }
        stage.has_changed = true;
        stage.code.take();
        self
    }

    /// Every stage that was reached: the shared ones, those for compute shaders, and those for fragment shaders.
    pub fn all(&self) -> &[Stage] {
        &self.stages
    }

    /// The IR that a pass left. Panics if the pass did not run.
    #[track_caller]
    pub fn after(&self, pass: &str) -> &Stage {
        let (is_fragment, name) = match pass.strip_prefix("fragment/") {
            Some(name) => (true, name),
            None => (false, pass),
        };
        let is_it = |stage: &&Stage| {
            stage.pass == name && !(is_fragment && stage.branch == Branch::Compute)
        };
        match self.stages.iter().find(is_it) {
            Some(stage) => stage,
            None => panic!("`{pass}` did not run. Errors: {:#?}", self.errors()),
        }
    }

    /// The IR that a pass was given.
    #[track_caller]
    pub fn before(&self, pass: &str) -> &Stage {
        &self.stages[self
            .after(pass)
            .previous
            .expect("nothing comes before `irgen`")]
    }

    /// Whether a pass changed a statement.
    #[track_caller]
    pub fn acts(&self, pass: &str) -> bool {
        self.after(pass).has_changed
    }

    /// Each error as `line 3: message`. There is none if the kernel compiles.
    pub fn errors(&self) -> Vec<String> {
        let errors = self.outcome.as_ref().err().into_iter().flatten();
        errors
            .map(|error| format!("line {}: {}", error.span.line(), error.message))
            .collect()
    }

    /// All that the pipeline made. Panics if the kernel has errors.
    #[track_caller]
    pub fn compiled(&self) -> &Compiled {
        match &self.outcome {
            Ok(compiled) => compiled,
            Err(_) => panic!("the kernel does not compile: {:#?}", self.errors()),
        }
    }

    /// The text of each compute shader.
    #[track_caller]
    pub fn shaders(&self) -> Vec<&str> {
        texts(&self.compiled().compute)
    }

    /// The text of each fragment shader, or what the kernel needs that those back ends lack.
    #[track_caller]
    pub fn fragment_shaders(&self) -> Result<Vec<&str>, String> {
        match self
            .compiled()
            .fragment
            .as_ref()
            .expect("the options leave fragment shaders out")
        {
            Ok(dialect) => Ok(texts(dialect)),
            Err(refusal) => Err(refusal.needs.to_string()),
        }
    }
}

fn parameters(world: &mut World, kernel: &Def) -> Vec<Parameter> {
    let (Ok(signature), Some(function)) = (
        world.signature(kernel, kernel.item().name.span),
        kernel.function(),
    ) else {
        return Vec::new();
    };
    let names = function
        .params
        .iter()
        .map(|(pattern, _)| pattern.name().unwrap_or("_"));
    let parameter = |(name, ty): (&str, &Ty)| Parameter {
        name: name.into(),
        ty: ty.without_refs().clone(),
    };
    names.zip(&signature.params).map(parameter).collect()
}

fn texts(dialect: &Dialect) -> Vec<&str> {
    dialect
        .shaders
        .iter()
        .map(|shader| shader.glsl.as_str())
        .collect()
}

impl Stage {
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
    fn with_barriers(&self, position: usize) -> Option<Stage> {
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
                let strides = !parallel.reductions.is_empty() || !parallel.copies.is_empty();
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

    /// The host program and the tasks, after `split`.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// The pass's name as [`Stages::after`] takes it.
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
                    &parallel.copies,
                    parallel.scans,
                )
                    .hash(&mut hasher),
                _ => {}
            }
        });
    }
    hasher.finish()
}
