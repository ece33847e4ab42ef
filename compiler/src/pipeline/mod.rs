//! The compiler from end to end, for one kernel that has been parsed and typed. `passes` lists the passes.

mod driver;
mod passes;

use self::driver::Driver;
use crate::analysis::placement::Placement;
use crate::codegen::glsl;
use crate::diagnostic::Diagnostic;
use crate::frontend::irgen;
use crate::frontend::typeck::{Def, World};
use crate::ir::{self, Demand, For, Kind, Program, Sites};
use crate::lower::fragment::{self, Drawing, Refusal};
use crate::lower::{self, Lowered, Shader};
use crate::tasks;

pub use self::driver::{Branch, Step};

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

/// Compiles the kernel itself, or with `checks_promises` the variant that looks for a false `#[independent]`.
fn variant(
    world: &mut World,
    kernel: &Def,
    options: Options,
    checks_promises: bool,
    observe: &mut dyn FnMut(Step),
) -> Result<Compiled, Vec<Diagnostic>> {
    let mut program = irgen::kernel(world, kernel).map_err(|error| vec![error])?;
    let is_promise = |kind: &Kind| kind.as_for().and_then(For::demand) == Some(Demand::Trust);
    let checked = match ir::any(&program.body, is_promise) && !checks_promises {
        true => Some(variant(world, kernel, options, true, &mut |_| {})?.into()),
        false => None,
    };
    program.checks_promises = checks_promises;
    let driver = &mut Driver::new(options, observe);
    driver.passed("irgen", &program, None);
    driver.run(&mut program, passes::SHARED)?;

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
    if let Some(error) = fragment.as_ref().filter(|_| is_required).and_then(unmet) {
        return Err(vec![error]);
    }
    Ok(Compiled {
        compute,
        fragment: fragment.filter(|_| options.fragment),
        sites,
        checked,
    })
}

/// Why the kernel does not run on every fragment back end, as `require(fragment)` promises.
fn unmet(fragment: &Result<Dialect, Refusal>) -> Option<Diagnostic> {
    let (span, message, way_out) = match fragment {
        Err(Refusal { span, needs }) => (
            *span,
            format!("this needs {needs}, which the fragment back ends lack"),
            "do without",
        ),
        Ok(Dialect { shaders, .. }) => {
            let glsl::Excess { span, limit } =
                shaders.iter().find_map(|written| written.beyond_webgl)?;
            let message = format!("this needs {}, which WebGL lacks", limit.needs());
            (span, message, limit.way_out())
        }
    };
    let help = format!("{way_out}, or take `require(fragment)` off the kernel");
    Some(Diagnostic::new(span, message, help))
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
    driver.run(&mut program, passes::COMPUTE)?;
    let mut placement = Placement::of(&program);
    let plan = tasks::split(&mut program, &mut placement);
    driver.passed("split", &program, Some(&plan));
    let lowered = lower::compute(&mut program, plan, &mut placement, sites, options.optimise)
        .map_err(|error| vec![error])?;
    let write = |shader: &Shader| {
        driver.verify_shader(&program, shader, None);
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
    let driver = &mut driver.enter(Branch::Fragment, driver.options);
    driver.run(&mut program, passes::FRAGMENT)?;
    Ok(fragment_shaders(program, driver, sites))
}

fn fragment_shaders(
    mut program: Program,
    driver: &mut Driver,
    sites: &mut Sites,
) -> Result<Dialect, Refusal> {
    if let Some(refusal) = fragment::refusal(&program) {
        return Err(refusal);
    }
    let mut placement = Placement::of(&program);
    let plan = tasks::split(&mut program, &mut placement);
    driver.passed("split", &program, Some(&plan));
    let (lowered, drawings) = fragment::lower(&mut program, plan, &mut placement, sites)?;
    let mut shaders = Vec::new();
    for (shader, drawing) in lowered.shaders.iter().zip(&drawings) {
        driver.verify_shader(&program, shader, Some(drawing));
        let written = glsl::fragment::write(&program, shader, drawing);
        if written.needs_f64 {
            return Err(Refusal {
                span: shader.span,
                needs: "f64",
            });
        }
        shaders.push(written);
    }
    Ok(Dialect {
        program,
        lowered,
        shaders,
        drawings,
    })
}
