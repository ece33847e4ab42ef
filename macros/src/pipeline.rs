//! The compiler from end to end, for one kernel that has been parsed and typed.

use crate::diagnostic::Diagnostic;
use crate::ir::{self, Demand, Kind, Program, Sites};
use crate::lower::Lowered;
use crate::lower::fragment::{self, Drawing, Refusal};
use crate::typeck::{Def, World};
use crate::{build, glsl, lower, offload, opt, tune};

pub struct Compiled {
    /// If the build leaves these shaders out, they have bindings but no text.
    pub compute: Dialect,
    /// Unless the build leaves it out.
    pub fragment: Option<Result<Dialect, Refusal>>,
    pub sites: Sites,
    /// If a loop is marked `#[independent]`, the variant that checks it.
    pub checked: Option<Box<Compiled>>,
}

/// The kernel as one kind of shaders.
pub struct Dialect {
    pub program: Program,
    pub lowered: Lowered,
    /// One for each of `lowered.shaders`.
    pub shaders: Vec<glsl::Written>,
    /// Likewise, for fragment shaders.
    pub drawings: Vec<Drawing>,
}

enum Pass {
    Rewrite(fn(&mut Program)),
    /// It may find that the kernel cannot be compiled.
    Check(fn(&mut Program) -> Result<(), Vec<Diagnostic>>),
    /// It only makes the kernel faster.
    Tune(fn(&mut Program)),
}

const SHARED_PASSES: &[(&str, Pass)] = &[
    ("drop_snapshots", Pass::Tune(opt::drop_snapshots)),
    ("split_fields", Pass::Rewrite(opt::split_fields)),
    ("hoist_loads", Pass::Rewrite(opt::hoist_loads)),
    ("thin_checks", Pass::Rewrite(opt::thin_checks)),
    ("name_extremes", Pass::Rewrite(opt::name_extremes)),
    ("sink_checks", Pass::Tune(opt::sink_checks)),
    ("fuse_loops", Pass::Tune(offload::fuse_loops)),
    ("parallelise", Pass::Check(offload::parallelise)),
    ("note_reaches", Pass::Rewrite(opt::note_reaches)),
    ("forward_stores", Pass::Tune(opt::forward_stores)),
    ("drop_scratch", Pass::Tune(opt::drop_scratch)),
];

const COMPUTE_PASSES: &[(&str, Pass)] = &[
    ("split_interiors", Pass::Tune(opt::split_interiors)),
    ("expand_points", Pass::Rewrite(opt::expand_points)),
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

const FRAGMENT_PASSES: &[(&str, Pass)] = &[
    ("expand_points", Pass::Rewrite(opt::expand_points)),
    ("check_sums_afterwards", Pass::Rewrite(fragment::check_sums_afterwards)),
    ("promote_elements", Pass::Tune(tune::promote_elements)),
    ("drop_elections", Pass::Tune(fragment::drop_elections)),
    ("shorten_jumps", Pass::Rewrite(opt::shorten_jumps)),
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
    run(&mut program, SHARED_PASSES, tunes())?;

    let (is_required, mut sites) = (kernel.unit.ast.options.requires_fragment, Sites::default());
    let copy = (is_required || cfg!(feature = "fragment")).then(|| program.clone());
    let compute = for_compute(program, &mut sites)?;
    let fragment = copy.map(|program| for_fragment(program, &mut sites)).transpose()?;
    if let Some(Err(Refusal { span, needs })) = fragment.as_ref().filter(|_| is_required) {
        let message = format!("this needs {needs}, which the fragment back ends lack");
        let help = "do without, or take `require(fragment)` off the kernel";
        return Err(vec![Diagnostic::new(*span, message, help)]);
    }
    Ok(Compiled { compute, fragment: fragment.filter(|_| cfg!(feature = "fragment")), sites, checked })
}

fn for_compute(mut program: Program, sites: &mut Sites) -> Result<Dialect, Vec<Diagnostic>> {
    let tunes = tunes() && cfg!(feature = "compute");
    run(&mut program, COMPUTE_PASSES, tunes)?;
    let plan = offload::plan(&mut program);
    let lowered = lower::compute(&mut program, plan, sites, tunes).map_err(|error| vec![error])?;
    let write = |shader: &lower::Shader| {
        verify(&program, &shader.body, &shader.given(), "lower");
        if cfg!(feature = "compute") { glsl::write(&program, shader, sites) } else { glsl::Written::bindings(shader) }
    };
    let shaders = lowered.shaders.iter().map(write).collect();
    Ok(Dialect { program, lowered, shaders, drawings: Vec::new() })
}

fn for_fragment(mut program: Program, sites: &mut Sites) -> Result<Result<Dialect, Refusal>, Vec<Diagnostic>> {
    run(&mut program, FRAGMENT_PASSES, tunes())?;
    Ok(fragment::refusal(&program).map_or(Ok(()), Err).and_then(|()| {
        let plan = offload::plan(&mut program);
        let (lowered, drawings) = fragment::lower(&mut program, plan, sites)?;
        let write = |(shader, drawing): (&lower::Shader, &Drawing)| {
            verify(&program, &shader.body, &[drawing.counter, drawing.digits], "lower");
            let written = glsl::fragment::write(&program, shader, drawing, sites);
            if written.needs_f64 { Err(Refusal { span: shader.span, needs: "f64" }) } else { Ok(written) }
        };
        let shaders = lowered.shaders.iter().zip(&drawings).map(write).collect::<Result<_, _>>()?;
        Ok(Dialect { program, lowered, shaders, drawings })
    }))
}

fn run(program: &mut Program, passes: &[(&str, Pass)], tunes: bool) -> Result<(), Vec<Diagnostic>> {
    for (name, pass) in passes {
        match pass {
            Pass::Rewrite(rewrite) => rewrite(program),
            Pass::Check(check) => check(program)?,
            Pass::Tune(tune) if tunes => tune(program),
            Pass::Tune(_) => continue,
        }
        verify(program, &program.body, &[], name);
    }
    Ok(())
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
