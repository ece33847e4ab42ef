//! Holds Vitric to its one rule by machine: random kernels must compute, after every pass and on every back end, what
//! they do as Rust.

mod batch;
mod case;
mod generator;
mod interpreter;
mod module;
mod report;
mod shrink;
mod tree;
mod types;

// These are built into each batch, and here only so that they are checked with the rest.
#[cfg(test)]
#[allow(dead_code)]
mod items;
#[cfg(test)]
#[allow(dead_code, unused_imports)]
mod runner;

use anyhow::{Context, Result};

pub use self::batch::Workshop;
pub use self::case::Failure;
use self::generator::{Kernel, generate};
use self::report::Report;
pub use self::report::Summary;
use self::tree::Node;

/// What runs the kernels.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// The compiler's interpreter, which holds the IR after the passes to that before them.
    Interpreter,
    /// The GL back ends, which are held to `cpu` as rustc compiles it.
    Drivers(&'a Workshop),
}

impl Mode<'_> {
    /// Tries the kernels of these seeds, as one batch.
    pub fn run(self, seeds: &[u64], summary: &mut Summary) -> Result<()> {
        let kernels = Vec::from_iter(seeds.iter().copied().map(generate));
        for (kernel, report) in kernels.iter().zip(self.test(&kernels)?) {
            summary.add(kernel.seed, kernel.traits.may_conflict, report);
        }
        Ok(())
    }

    /// A small kernel that fails or is refused as that of the seed is, after a comment that says how.
    pub fn shrink(self, seed: u64) -> Result<String> {
        let mut kernel = generate(seed);
        let kind = self.failure(&kernel)?.kind;
        let still_fail = |kernels: Vec<Kernel>| -> Result<Vec<bool>> {
            let is_alike =
                |report: &Report| report.failure().is_some_and(|failure| failure.kind == kind);
            Ok(self.test(&kernels)?.iter().map(is_alike).collect())
        };
        // A driver spends its time on compiling, and the interpreter on running.
        if let Mode::Interpreter = self {
            for run in kernel.runs.clone() {
                let one = Kernel {
                    runs: vec![run],
                    ..kernel.clone()
                };
                if still_fail(vec![one.clone()])?[0] {
                    kernel = one;
                    break;
                }
            }
        }
        let with = |code: &Node| Kernel {
            code: code.clone(),
            ..kernel.clone()
        };
        let small = shrink::shrink(kernel.code.clone(), |programs| {
            still_fail(programs.iter().map(with).collect())
        })?;
        let details = self.failure(&with(&small))?.details;
        let source = module::formatted(with(&small).without_unused_parameters().source());
        Ok(format!("/* {kind}: {} */\n{source}", details.trim()))
    }

    fn failure(self, kernel: &Kernel) -> Result<Failure> {
        let reports = self.test(std::slice::from_ref(kernel))?;
        let failure = reports[0].failure().cloned();
        failure.with_context(|| format!("seed {} does not fail", kernel.seed))
    }

    fn test(self, kernels: &[Kernel]) -> Result<Vec<Report>> {
        match self {
            Mode::Interpreter => Ok(kernels.iter().map(interpreter::test).collect()),
            Mode::Drivers(workshop) => workshop.test(kernels),
        }
    }
}

/// The kernel of a seed and its helpers, with no list of parameters and not laid out.
pub fn code(seed: u64) -> String {
    generate(seed).code.to_string()
}

/// The kernel that a seed generates.
pub fn source(seed: u64) -> String {
    module::formatted(generate(seed).source())
}

trait Choose {
    fn percent(&mut self, chance: u32) -> bool;
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T;
}

impl Choose for fastrand::Rng {
    fn percent(&mut self, chance: u32) -> bool {
        self.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }
}
