//! Compiles a kernel without rustc, and has the compiler's oracle hold the IR after each pass to that before them all.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::{Duration, Instant};

use vitric_compiler::Options;
use vitric_compiler::testing::interpreter::{Ending, Settings};
use vitric_compiler::testing::{Arguments, Bits, MessageKind, Stages, Unsound, Verdict};

use crate::case::{Excuses, Failure, HARMLESS_OVERLAP, Inputs, Run, Scale};
use crate::generator::{Kernel, Source};
use crate::report::Report;

/// What a run may take as the kernel is written. The generator's sizes mostly stay well below.
const STEPS: u64 = 30_000_000;

/// A kernel that takes longer to compile is pointed out.
const SLOW: Duration = Duration::from_secs(if cfg!(debug_assertions) { 20 } else { 2 });

const LIST_CAPACITY: usize = 5000;

/// These leave the host a choice of versions, so only they are worth the largest run.
const PASSES_FOR_LARGE_SIZES: [&str; 3] =
    ["form_groups", "privatise_or_collapse", "coarsen_stencils"];

/// What a pass does besides its main job, or one of its several forms, by words from the note that it leaves.
const FORMS: &[(&str, &str)] = &[
    ("atomic updates", "atomic"),
    ("reductions", "reduction"),
    ("last writer wins", "guarded store"),
    ("running totals", "what the earlier ones left"),
    ("loops in order", "this loop runs in order"),
    ("distribution", "this loop is split"),
    ("interchange", "moved below"),
    ("skewing", "by diagonals"),
    ("private copies", "a copy in shared memory"),
    ("collapsed updates", "neighbours update neighbours"),
    ("tiles", "and stages"),
    ("transposes", "different axes"),
    ("segmented reductions", "threads share"),
    ("split-K", "parts of the inner loop"),
];

thread_local! {
    /// While this thread compiles: what its last panic said.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub fn test(kernel: &Kernel) -> Report {
    let source = format!(
        "{}\nmod items {{\n{}}}",
        kernel.source(),
        include_str!("items.rs")
    );
    let report = without_panic(|| {
        let start = Instant::now();
        let stages = Stages::of(&source);
        if start.elapsed() > SLOW {
            eprintln!(
                "seed {} takes {:.1?} to compile",
                kernel.seed,
                start.elapsed()
            );
        }
        match stages.errors().first() {
            Some(error) => refusal(&source, error),
            None => run(kernel, &stages).map_or_else(Report::Failed, Report::Passed),
        }
    });
    // Spans keep each source text alive.
    proc_macro2::extra::invalidate_current_thread_spans();
    report.unwrap_or_else(Report::Failed)
}

fn refusal(source: &str, error: &str) -> Report {
    let plain = Options {
        optimise: false,
        ..Options::VERIFIED
    };
    if Stages::with(source, plain).errors().is_empty() {
        return Report::Failed(Failure::new("refused only if optimised", error));
    }
    let message = error.split_once(": ").map_or(error, |(_, message)| message);
    Report::of_error(message, error)
}

/// Gives what to count: the passes that acted, and how each run ended.
fn run(kernel: &Kernel, stages: &Stages) -> Result<Vec<(String, usize)>, Failure> {
    let passes = stages.all().iter().skip(1);
    let mut counts = Vec::from_iter(
        passes.map(|stage| (format!("pass: {}", stage.name()), stage.has_changed.into())),
    );
    let notes = Vec::from_iter(stages.all().iter().flat_map(|stage| stage.notes()));
    for (form, words) in FORMS {
        let is_noted = notes.iter().any(|note| note.contains(words));
        counts.push((format!("form: {form}"), is_noted.into()));
    }

    let has_versions = PASSES_FOR_LARGE_SIZES.iter().any(|pass| stages.acts(pass));
    let runs = kernel
        .runs
        .iter()
        .filter(|run| has_versions || run.scale != Scale::Large);
    for run in runs {
        let inputs = Inputs::new(*run, kernel.traits);
        let arguments = arguments(kernel, stages, inputs);
        let word = check(stages, &arguments, *run, Excuses::of(kernel.traits, *run));
        let word = word.map_err(|failure| failure.at(format!("{run:?}")))?;
        counts.push((format!("runs: {word}"), 1));
    }
    Ok(counts)
}

fn check(
    stages: &Stages,
    arguments: &Arguments,
    run: Run,
    excuses: Excuses,
) -> Result<&'static str, Failure> {
    let panic_as_written = || {
        let outcome = stages.all()[0]
            .code()
            .run(&arguments.inputs(), Settings::in_order(STEPS));
        match outcome.ending {
            Ending::Panicked(panic) => Some(panic.kind),
            _ => None,
        }
    };
    let verdict = match run.scale {
        Scale::Small => stages.check(arguments),
        Scale::Middling | Scale::Large => stages.check_ends(arguments),
    };
    match verdict {
        Err(Unsound { pass, difference }) => {
            Err(Failure::new(format!("wrong after {pass}"), difference))
        }
        Ok(Verdict::Returns { ran_groups: false }) => Ok("same values"),
        Ok(Verdict::Returns { ran_groups: true }) => Ok("same values, by groups"),
        Ok(Verdict::TooLong) => Ok("too long"),
        Ok(Verdict::Unfit) if excuses.overlap => Ok("overlap"),
        Ok(Verdict::Unfit) => Ok(HARMLESS_OVERLAP),
        // The oracle starts from the front end's IR, so it takes that IR's own checks of `usize` for granted.
        Ok(Verdict::Panics)
            if !excuses.narrow_usize && panic_as_written() == Some(MessageKind::UsizeOverflow) =>
        {
            Err(Failure::new(
                "false usize too wide",
                "the front end's IR panics",
            ))
        }
        Ok(Verdict::Panics) => Ok("both panic"),
    }
}

fn arguments(kernel: &Kernel, stages: &Stages, mut inputs: Inputs) -> Arguments {
    let run = inputs.run;
    // This draws the compound value, and the fields' elements and walls.
    let mut all = stages
        .arguments(inputs.below(usize::MAX) as u64)
        .steps(STEPS);
    all = all.grids(&[run.w.clamp(1, 300), run.h.clamp(1, 40)], &[]);
    all.keep_promises = true;
    for parameter in &kernel.parameters {
        let name = parameter.name;
        all = match parameter.source {
            Source::Size(of) => all.value(name, of(&run)),
            Source::Scalar => all.value(name, Bits(inputs.scalar(&parameter.ty.to_string()))),
            Source::Buffer { role, .. } => {
                let window = inputs.window(role, &parameter.layout());
                let scalars = window.scalars[window.view()].iter().copied().map(Bits);
                all.scalars(name, scalars)
                    .offset(name, window.inside.start as u32)
            }
            Source::List => all.list(name, [0u32; 0], LIST_CAPACITY),
            Source::Literals(_) | Source::Field => all,
        };
    }
    all
}

/// Turns a panic of the compiler into a failure, without printing it.
fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let otherwise = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANIC.with_borrow_mut(|said| match said {
                Some(said) => *said = info.to_string(),
                None => otherwise(info),
            })
        }));
    });
    PANIC.set(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let said = PANIC.take().unwrap_or_default();
    // The verifier goes on with a whole listing, and its lines and names change as a kernel shrinks.
    let start = Vec::from_iter(said.lines().take(2));
    let message = start
        .last()
        .and_then(|line| line.split(" (line").next())
        .unwrap_or_default();
    let kind = format!("panic: {}", message.replace(char::is_numeric, ""));
    result.map_err(|_| Failure::new(kind, start.join(" ")))
}
