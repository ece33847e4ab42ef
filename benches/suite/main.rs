//! Times plainly written kernels beside their peers in raw OpenGL, checks both results, and prints the ratios.

mod bench;
mod cases;
mod check;
mod clock;
mod gl;
#[path = "../../examples/common/mpm.rs"]
mod mpm;
mod random;
mod table;
#[path = "../../examples/mpm88/water.rs"]
mod water;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};
use vitric::{Backend, Device};

use bench::{Bench, Case, Times};

/// Times plainly written kernels beside tuned shaders, copies and raw GL calls
#[derive(Parser)]
struct Options {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(cases::all().map(|case| case.name)))]
    names: Vec<String>,
    /// Use sizes that a software renderer gets through in seconds
    #[arg(long)]
    small: bool,
    /// Where the kernels run [default: the best that opens]
    #[arg(long)]
    backend: Option<BackendName>,
    /// Print what the compiler made of each kernel, and run nothing
    #[arg(long)]
    show: bool,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    Gl43,
    Es31,
    Gl33,
    Es30,
    Cpu,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let selected = cases::all().filter(|case| {
        options.names.is_empty() || options.names.iter().any(|name| name == case.name)
    });
    if options.show {
        selected.for_each(show);
        return Ok(());
    }

    let gpu = match options.backend {
        None => Device::new(),
        Some(BackendName::Gl43) => Device::open(Backend::Gl43),
        Some(BackendName::Es31) => Device::open(Backend::Es31),
        Some(BackendName::Gl33) => Device::open(Backend::Gl33),
        Some(BackendName::Es30) => Device::open(Backend::Es30),
        Some(BackendName::Cpu) => Device::open(Backend::Cpu),
    }?;
    let bench = Bench {
        gpu,
        small: options.small,
    };

    table::print_head(&bench);
    let mut failed = Vec::new();
    for case in selected {
        let outcome = run(case, &bench);
        table::print_row(case, &outcome);
        failed.extend(outcome.is_err().then_some(case.name));
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn show(case: &Case) {
    match case.kernel {
        Some(kernel) => println!("{}: {kernel}", case.name),
        None => println!("{}: no listing\n", case.name),
    }
}

/// Runs a case, and leaves neither its panic nor its kernel's to the next one.
fn run(case: &Case, bench: &Bench) -> Result<Times> {
    let outcome = catch_unwind(AssertUnwindSafe(|| (case.run)(bench)))
        .unwrap_or_else(|_| Err(anyhow!("it panicked")));
    let drained = bench.gpu.sync();
    outcome.and_then(|times| Ok(drained.map(|()| times)?))
}
