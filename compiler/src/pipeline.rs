//! The compiler from end to end, for one kernel that has been parsed and typed.

use crate::analysis::placement::Placement;
use crate::codegen::glsl;
use crate::diagnostic::Diagnostic;
use crate::frontend::irgen;
use crate::frontend::typeck::{Def, World};
use crate::ir::{self, Demand, For, Form, Kind, Plan, Program, Sites};
use crate::lower::Lowered;
use crate::lower::fragment::{self, Drawing, Refusal};
use crate::{gpu, lower, schedule, simplify, tasks};

/// What to compile a kernel to, and how.
#[derive(Clone, Copy)]
pub struct Options {
    /// Whether to write compute shaders.
    pub compute: bool,
    /// Whether to write fragment shaders.
    pub fragment: bool,
    /// Whether to run the passes that only make a kernel faster.
    pub optimise: bool,
    /// Whether to check the IR after every pass. Users' builds do not pay for that.
    pub verify: bool,
    /// Whether to write the shaders of a test binary into a file beside it.
    pub record: bool,
}

impl Options {
    /// Both kinds of shader, optimised, with the IR checked after every pass.
    pub const VERIFIED: Options = Options {
        compute: true,
        fragment: true,
        optimise: true,
        verify: true,
        record: false,
    };
}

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
struct Driver<'a> {
    options: Options,
    branch: Branch,
    form: Form,
    observe: &'a mut dyn FnMut(Step),
}

enum Pass {
    Rewrite(fn(&mut Program)),
    /// It leaves the program in a later form.
    Advance(fn(&mut Program), Form),
    /// The same, unless it finds that the kernel cannot be compiled.
    Check(fn(&mut Program) -> Result<(), Vec<Diagnostic>>, Form),
    /// It only makes the kernel faster.
    Tune(fn(&mut Program)),
}

const SHARED_PASSES: &[(&str, Pass)] = &[
    (
        "defer_room_checks",
        Pass::Rewrite(schedule::defer_room_checks),
    ),
    ("drop_snapshots", Pass::Tune(simplify::drop_snapshots)),
    ("split_fields", Pass::Rewrite(simplify::split_fields)),
    ("hoist_loads", Pass::Rewrite(simplify::hoist_loads)),
    ("thin_checks", Pass::Rewrite(simplify::thin_checks)),
    ("drop_dead_loads", Pass::Rewrite(simplify::drop_dead_loads)),
    ("name_extremes", Pass::Rewrite(simplify::name_extremes)),
    ("sink_checks", Pass::Tune(schedule::sink_checks)),
    ("fuse_loops", Pass::Tune(schedule::fuse_loops)),
    (
        "parallelise",
        Pass::Check(schedule::parallelise, Form::Parallel),
    ),
    ("expand_chunks", Pass::Rewrite(simplify::expand_chunks)),
    ("note_reaches", Pass::Rewrite(schedule::note_reaches)),
    ("forward_stores", Pass::Tune(simplify::forward_stores)),
    ("drop_scratch", Pass::Tune(simplify::drop_scratch)),
];

const COMPUTE_PASSES: &[(&str, Pass)] = &[
    ("split_interiors", Pass::Tune(gpu::split_interiors)),
    (
        "expand_points",
        Pass::Advance(simplify::expand_points, Form::Indexed),
    ),
    ("version_checks", Pass::Tune(gpu::version_checks)),
    (
        "privatise_or_collapse",
        Pass::Tune(gpu::privatise_or_collapse),
    ),
    ("unroll", Pass::Tune(simplify::unroll)),
    ("promote_elements", Pass::Tune(simplify::promote_elements)),
    ("form_groups", Pass::Tune(gpu::form_groups)),
    ("shorten_jumps", Pass::Rewrite(simplify::shorten_jumps)),
    ("join_stores", Pass::Tune(gpu::join_stores)),
    // From here on a buffer may be reached by its words, which hides that two places are the same.
    (
        "coarsen_narrow_stores",
        Pass::Tune(gpu::coarsen_narrow_stores),
    ),
    ("merge_neighbours", Pass::Tune(gpu::merge_neighbours)),
    ("coarsen_stencils", Pass::Tune(gpu::coarsen_stencils)),
    ("simplify_indices", Pass::Tune(simplify::simplify_indices)),
    ("stage_tables", Pass::Tune(gpu::stage_tables)),
    ("batch_rounds", Pass::Tune(tasks::batch_rounds)),
];

const FRAGMENT_PASSES: &[(&str, Pass)] = &[
    (
        "expand_points",
        Pass::Advance(simplify::expand_points, Form::Indexed),
    ),
    (
        "gather_usize_updates",
        Pass::Rewrite(fragment::gather_usize_updates),
    ),
    ("promote_elements", Pass::Tune(simplify::promote_elements)),
    ("drop_elections", Pass::Tune(fragment::drop_elections)),
    ("shorten_jumps", Pass::Rewrite(simplify::shorten_jumps)),
];

pub fn compile(
    world: &mut World,
    kernel: &Def,
    options: Options,
) -> Result<Compiled, Vec<Diagnostic>> {
    compile_observed(world, kernel, options, &mut |_| {})
}

/// Shows the IR to `observe` after every pass. The variant that checks `#[independent]` is not shown.
pub fn compile_observed(
    world: &mut World,
    kernel: &Def,
    options: Options,
    observe: &mut dyn FnMut(Step),
) -> Result<Compiled, Vec<Diagnostic>> {
    variant(world, kernel, options, false, observe)
}

fn variant(
    world: &mut World,
    kernel: &Def,
    options: Options,
    checks_promises: bool,
    observe: &mut dyn FnMut(Step),
) -> Result<Compiled, Vec<Diagnostic>> {
    let mut program = irgen::kernel(world, kernel).map_err(|error| vec![error])?;
    let is_promise = |kind: &Kind| matches!(kind, Kind::For(For { parallel: Some(parallel), .. }) if parallel.demand == Demand::Trust);
    let checked = match ir::any(&program.body, is_promise) && !checks_promises {
        true => Some(variant(world, kernel, options, true, &mut |_| {})?.into()),
        false => None,
    };
    program.checks_promises = checks_promises;
    let driver = &mut Driver {
        options,
        branch: Branch::Shared,
        form: Form::Sequential,
        observe,
    };
    driver.passed("irgen", &program, None);
    driver.run(&mut program, SHARED_PASSES)?;

    let is_required = kernel.unit.ast.options.requires_fragment;
    let mut sites = Sites::default();
    let copy = (is_required || options.fragment).then(|| program.clone());
    let compute = match for_compute(program, driver, &mut sites) {
        Err(errors) if options.optimise => {
            return unoptimised(world, kernel, options, checks_promises, &errors[0]);
        }
        lowered => lowered?,
    };
    let fragment = copy
        .map(|program| for_fragment(program, driver, &mut sites))
        .transpose()?;
    if let Some(Err(Refusal { span, needs })) = fragment.as_ref().filter(|_| is_required) {
        let message = format!("this needs {needs}, which the fragment back ends lack");
        let help = "do without, or take `require(fragment)` off the kernel";
        return Err(vec![Diagnostic::new(*span, message, help)]);
    }
    Ok(Compiled {
        compute,
        fragment: fragment.filter(|_| options.fragment),
        sites,
        checked,
    })
}

/// The last resort if the optimised kernel does not fit a shader's limits: only the kernel as written may be refused.
fn unoptimised(
    world: &mut World,
    kernel: &Def,
    options: Options,
    checks_promises: bool,
    error: &Diagnostic,
) -> Result<Compiled, Vec<Diagnostic>> {
    let options = Options {
        optimise: false,
        ..options
    };
    let mut compiled = variant(world, kernel, options, checks_promises, &mut |_| {})?;
    if let Some(first) = compiled.compute.lowered.shaders.first_mut() {
        let note = "the kernel is not optimised, as this code would then exceed a shader's limits";
        first.notes.push((error.span, note.into()));
    }
    Ok(compiled)
}

fn for_compute(
    mut program: Program,
    driver: &mut Driver,
    sites: &mut Sites,
) -> Result<Dialect, Vec<Diagnostic>> {
    let options = Options {
        optimise: driver.options.optimise && driver.options.compute,
        ..driver.options
    };
    let driver = &mut driver.enter(Branch::Compute, options);
    driver.run(&mut program, COMPUTE_PASSES)?;
    let mut placement = Placement::of(&program);
    let plan = tasks::split(&mut program, &mut placement);
    driver.passed("split", &program, Some(&plan));
    let lowered = lower::compute(&mut program, plan, &mut placement, sites, options.optimise)
        .map_err(|error| vec![error])?;
    let write = |shader: &lower::Shader| {
        verify_shader(options, &program, shader, &[]);
        if options.compute {
            glsl::write(&program, shader)
        } else {
            glsl::Written::bindings(shader)
        }
    };
    let shaders = lowered.shaders.iter().map(write).collect();
    Ok(Dialect {
        program,
        lowered,
        shaders,
        drawings: Vec::new(),
    })
}

fn for_fragment(
    mut program: Program,
    driver: &mut Driver,
    sites: &mut Sites,
) -> Result<Result<Dialect, Refusal>, Vec<Diagnostic>> {
    let options = driver.options;
    let driver = &mut driver.enter(Branch::Fragment, options);
    driver.run(&mut program, FRAGMENT_PASSES)?;
    Ok(fragment::refusal(&program)
        .map_or(Ok(()), Err)
        .and_then(|()| {
            let mut placement = Placement::of(&program);
            let plan = tasks::split(&mut program, &mut placement);
            driver.passed("split", &program, Some(&plan));
            let (lowered, drawings) = fragment::lower(&mut program, plan, &mut placement, sites)?;
            let write = |(shader, drawing): (&lower::Shader, &Drawing)| {
                verify_shader(
                    options,
                    &program,
                    shader,
                    &[drawing.counter, drawing.digits],
                );
                let written = glsl::fragment::write(&program, shader, drawing);
                if written.needs_f64 {
                    Err(Refusal {
                        span: shader.span,
                        needs: "f64",
                    })
                } else {
                    Ok(written)
                }
            };
            let shaders = lowered
                .shaders
                .iter()
                .zip(&drawings)
                .map(write)
                .collect::<Result<_, _>>()?;
            Ok(Dialect {
                program,
                lowered,
                shaders,
                drawings,
            })
        }))
}

impl Driver<'_> {
    fn enter(&mut self, branch: Branch, options: Options) -> Driver<'_> {
        Driver {
            options,
            branch,
            form: self.form,
            observe: self.observe,
        }
    }

    fn run(
        &mut self,
        program: &mut Program,
        passes: &[(&'static str, Pass)],
    ) -> Result<(), Vec<Diagnostic>> {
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

    fn passed(&mut self, pass: &'static str, program: &Program, plan: Option<&Plan>) {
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
}

fn verify_shader(options: Options, program: &Program, shader: &lower::Shader, given: &[ir::Value]) {
    if options.verify
        && let Err(fault) = ir::verify_shader(program, &shader.body, given)
    {
        panic!("after `lower`, {fault}:\n{program}");
    }
}
