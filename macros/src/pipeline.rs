//! The compiler from end to end, for one kernel that has been parsed and typed.

use crate::diagnostic::Diagnostic;
use crate::ir::{self, Demand, Kind, Program, Sites};
use crate::lower::Lowered;
use crate::typeck::{Def, World};
use crate::{build, glsl, lower, offload, opt};

pub struct Compiled {
    pub program: Program,
    pub lowered: Lowered,
    /// One for each of `lowered.shaders`.
    pub shaders: Vec<glsl::Written>,
    pub sites: Sites,
    /// If a loop is marked `#[independent]`, the variant that checks it.
    pub checked: Option<Box<Compiled>>,
}

type Pass = fn(&mut Program) -> Result<(), Vec<Diagnostic>>;

const PASSES: [(&str, Pass); 6] = [
    ("build", |_| Ok(())),
    ("split_fields", |program| always(opt::split_fields, program)),
    ("hoist_loads", |program| always(opt::hoist_loads, program)),
    ("thin_checks", |program| always(opt::thin_checks, program)),
    ("parallelise", offload::parallelise),
    ("shorten_jumps", |program| always(opt::shorten_jumps, program)),
];

pub fn compile(world: &mut World, kernel: &Def) -> Result<Compiled, Vec<Diagnostic>> {
    variant(world, kernel, false)
}

fn variant(world: &mut World, kernel: &Def, checks_promises: bool) -> Result<Compiled, Vec<Diagnostic>> {
    let mut program = build::kernel(world, kernel).map_err(|error| vec![error])?;
    let is_promise = |kind: &Kind| matches!(kind, Kind::For(it) if it.parallel.as_ref().is_some_and(|it| it.demand == Demand::Trust));
    let checked = match ir::any(&program.body, is_promise) && !checks_promises {
        true => Some(variant(world, kernel, true)?.into()),
        false => None,
    };
    program.checks_promises = checks_promises;
    for (name, pass) in PASSES {
        pass(&mut program)?;
        verify(&program, &program.body, &[], name);
    }
    let (plan, mut sites) = (offload::plan(&mut program), Sites::default());
    let lowered = lower::compute(&mut program, plan, &mut sites).map_err(|error| vec![error])?;
    for shader in &lowered.shaders {
        verify(&program, &shader.body, &shader.given(), "lower");
    }
    let shaders = lowered.shaders.iter().map(|shader| glsl::write(&program, shader, &mut sites)).collect();
    Ok(Compiled { program, lowered, shaders, sites, checked })
}

fn always(pass: fn(&mut Program), program: &mut Program) -> Result<(), Vec<Diagnostic>> {
    pass(program);
    Ok(())
}

/// Vitric's own tests turn the feature on. Users' builds do not pay for it.
fn verify(program: &Program, block: &[ir::Statement], given: &[ir::Value], after: &str) {
    if cfg!(any(test, feature = "__verify"))
        && let Err(fault) = ir::verify(program, block, given)
    {
        panic!("after `{after}`, {fault}:\n{program}");
    }
}
