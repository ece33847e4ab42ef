//! A kernel's IR after each pass, and what became of it in the end.

use std::rc::Rc;

use super::{Arguments, Parameter, Sources, Stage};
use crate::diagnostic::Diagnostic;
use crate::frontend::typeck::{Def, World};
#[cfg(test)]
use crate::ir::{Block, Program};
use crate::pipeline::{self, Branch, Compiled, Dialect, Options, Step};
use crate::types::Ty;

/// One kernel's way through the compiler. The verifier has passed every stage.
pub struct Stages {
    parameters: Rc<[Parameter]>,
    stages: Vec<Stage>,
    outcome: Result<Compiled, Vec<Diagnostic>>,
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
            stages.push(Stage::of(
                &step,
                previous.map(|position| (position, &stages[position])),
            ));
            if step.branch == Branch::Compute {
                let last = stages.len() - 1;
                stages.extend(stages[last].in_rounds(last));
                stages.extend(stages[last].with_barriers(last));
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
    pub fn tamper(mut self, pass: &str, change: impl Fn(&mut Program, &mut Block)) -> Stages {
        let wanted = self.after(pass).name();
        let stage = self
            .stages
            .iter_mut()
            .find(|stage| stage.name() == wanted)
            .unwrap();
        stage.tamper(change);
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
        let is_wanted = |stage: &&Stage| {
            stage.pass == name && !(is_fragment && stage.branch == Branch::Compute)
        };
        match self.stages.iter().find(is_wanted) {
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
