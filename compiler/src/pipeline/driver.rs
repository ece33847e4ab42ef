//! Runs a list of passes. After each it verifies the IR, and shows it to an observer.

use super::Options;
use super::passes::{Pass, Passes};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, Block, Form, Plan, Program, Value};
use crate::lower::Shader;
use crate::lower::fragment::Drawing;

/// A stretch of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Branch {
    /// The passes that both kinds of shader go through.
    Shared,
    /// Those that follow for compute shaders.
    Compute,
    /// Those that follow for fragment shaders.
    Fragment,
}

/// The kernel as a pass has left it.
#[cfg_attr(not(any(test, feature = "testing")), expect(dead_code))]
pub struct Step<'a> {
    pub branch: Branch,
    pub pass: &'static str,
    pub form: Form,
    pub program: &'a Program,
    /// From `split` on, this holds the kernel's statements.
    pub plan: Option<&'a Plan>,
}

/// What a compilation does after each pass.
pub struct Driver<'a> {
    pub options: Options,
    branch: Branch,
    form: Form,
    observe: &'a mut dyn FnMut(Step),
}

impl<'a> Driver<'a> {
    pub fn new(options: Options, observe: &'a mut dyn FnMut(Step)) -> Driver<'a> {
        Driver {
            options,
            branch: Branch::Shared,
            form: Form::Sequential,
            observe,
        }
    }

    pub fn enter(&mut self, branch: Branch, options: Options) -> Driver<'_> {
        Driver {
            options,
            branch,
            form: self.form,
            observe: self.observe,
        }
    }

    pub fn run(&mut self, program: &mut Program, passes: Passes) -> Result<(), Vec<Diagnostic>> {
        for (name, pass) in passes {
            match pass {
                Pass::Rewrite(rewrite) => rewrite(program),
                Pass::Advance(rewrite, form) => {
                    rewrite(program);
                    self.form = *form;
                }
                Pass::Check(check, form) => {
                    check(program)?;
                    self.form = *form;
                }
                Pass::Tune(tune) if self.options.optimise => tune(program),
                Pass::Tune(_) => continue,
            }
            self.passed(name, program, None);
        }
        Ok(())
    }

    pub fn passed(&mut self, pass: &'static str, program: &Program, plan: Option<&Plan>) {
        let form = plan.map_or(self.form, |_| Form::Split);
        if self.options.verify
            && let Err(fault) = ir::verify_kernel(program, form, plan)
        {
            panic!("after `{pass}`, {fault}:\n{}", program.listing(plan));
        }
        (self.observe)(Step {
            branch: self.branch,
            pass,
            form,
            program,
            plan,
        });
    }

    /// A fragment shader comes with its drawing.
    pub fn verify_shader(&self, program: &Program, shader: &Shader, drawing: Option<&Drawing>) {
        if !self.options.verify {
            return;
        }
        let verify = |body: &Block, given: &[Value]| {
            if let Err(fault) = ir::verify_shader(program, body, given) {
                panic!("after `lower`, {fault}:\n{program}");
            }
        };
        match drawing {
            Some(drawing) => {
                verify(&shader.body, &[drawing.counter, drawing.digits]);
                drawing
                    .entry_points
                    .iter()
                    .for_each(|(_, body)| verify(body, &[]));
            }
            None => verify(&shader.body, &[]),
        }
        if let Some(resumable) = &shader.resumable {
            self.verify_shader(program, &resumable.shader, resumable.drawing.as_ref());
        }
    }
}
