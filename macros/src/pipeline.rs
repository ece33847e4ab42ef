//! The compiler from end to end, for one kernel that has been parsed and typed.

use crate::diagnostic::Diagnostic;
use crate::ir::{self, Demand, Kind, Program, Sites};
use crate::lower::Lowered;
use crate::typeck::{Def, World};
use crate::{build, glsl, lower, offload, opt, tune};

pub struct Compiled {
    pub program: Program,
    pub lowered: Lowered,
    /// One for each of `lowered.shaders`.
    pub shaders: Vec<glsl::Written>,
    pub sites: Sites,
    /// If a loop is marked `#[independent]`, the variant that checks it.
    pub checked: Option<Box<Compiled>>,
}

enum Pass {
    Rewrite(fn(&mut Program)),
    /// It may find that the kernel cannot be compiled.
    Check(fn(&mut Program) -> Result<(), Vec<Diagnostic>>),
    /// It only makes the kernel faster.
    Tune(fn(&mut Program)),
}

const PASSES: &[(&str, Pass)] = &[
    ("split_fields", Pass::Rewrite(opt::split_fields)),
    ("hoist_loads", Pass::Rewrite(opt::hoist_loads)),
    ("thin_checks", Pass::Rewrite(opt::thin_checks)),
    ("name_extremes", Pass::Rewrite(opt::name_extremes)),
    ("sink_checks", Pass::Tune(opt::sink_checks)),
    ("fuse_loops", Pass::Tune(offload::fuse_loops)),
    ("parallelise", Pass::Check(offload::parallelise)),
    ("note_reaches", Pass::Rewrite(opt::note_reaches)),
    ("split_interiors", Pass::Tune(opt::split_interiors)),
    ("expand_points", Pass::Rewrite(opt::expand_points)),
    ("forward_stores", Pass::Tune(opt::forward_stores)),
    ("drop_scratch", Pass::Tune(opt::drop_scratch)),
    ("split_versions", Pass::Tune(opt::split_versions)),
    ("deal_scatters", Pass::Tune(tune::deal_scatters)),
    ("unroll", Pass::Tune(opt::unroll)),
    ("promote_elements", Pass::Tune(tune::promote_elements)),
    ("form_groups", Pass::Tune(tune::form_groups)),
    ("shorten_jumps", Pass::Rewrite(opt::shorten_jumps)),
    ("batch_rounds", Pass::Tune(offload::batch_rounds)),
    ("join_stores", Pass::Tune(opt::join_stores)),
    // From here on a buffer may be reached by its words, which hides that two places are the same.
    ("own_words", Pass::Tune(lower::own_words)),
    ("merge_neighbours", Pass::Tune(lower::merge_neighbours)),
    ("deal_columns", Pass::Tune(opt::deal_columns)),
    ("simplify_indices", Pass::Tune(opt::simplify_indices)),
    ("stage_tables", Pass::Tune(opt::stage_tables)),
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
    verify(&program, &program.body, &[], "build");
    for (name, pass) in PASSES {
        match pass {
            Pass::Rewrite(rewrite) => rewrite(&mut program),
            Pass::Check(check) => check(&mut program)?,
            Pass::Tune(tune) if tunes() => tune(&mut program),
            Pass::Tune(_) => continue,
        }
        verify(&program, &program.body, &[], name);
    }
    let (plan, mut sites) = (offload::plan(&mut program), Sites::default());
    let lowered = lower::compute(&mut program, plan, &mut sites, tunes()).map_err(|error| vec![error])?;
    for shader in &lowered.shaders {
        verify(&program, &shader.body, &shader.given(), "lower");
    }
    let shaders = lowered.shaders.iter().map(|shader| glsl::write(&program, shader, &mut sites)).collect();
    Ok(Compiled { program, lowered, shaders, sites, checked })
}

/// The fuzzer compiles its kernels both with and without.
fn tunes() -> bool {
    !cfg!(feature = "__verify") || std::env::var_os("VITRIC_UNTUNED").is_none()
}

/// Vitric's own tests turn the feature on. Users' builds do not pay for it.
fn verify(program: &Program, block: &[ir::Statement], given: &[ir::Value], after: &str) {
    if cfg!(any(test, feature = "__verify"))
        && let Err(fault) = ir::verify(program, block, given)
    {
        panic!("after `{after}`, {fault}:\n{program}");
    }
}
