//! The fuzzer's command line.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use vitric_fuzz::{Mode, Summary, Workshop};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const WORK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/fuzz");

/// Holds random kernels to what they compute as Rust.
#[derive(Parser)]
enum Action {
    /// Runs kernels through the interpreter, before the passes and after them.
    Interpret(Seeds),
    /// Has cargo build kernels, and compares each GL back end with `cpu`.
    Compare {
        #[command(flatten)]
        seeds: Seeds,
        #[command(flatten)]
        building: Building,
    },
    /// Writes programs that do that comparison on a machine without cargo.
    Export {
        /// The folder for them.
        folder: PathBuf,
        #[command(flatten)]
        seeds: Seeds,
        #[command(flatten)]
        building: Building,
    },
    /// Prints a small kernel that fails as that of a seed does.
    Shrink {
        seed: u64,
        /// Compares on the drivers, and not through the interpreter.
        #[arg(long)]
        drivers: bool,
        #[command(flatten)]
        building: Building,
    },
    /// Prints the kernel of a seed.
    Show { seed: u64 },
}

#[derive(Args)]
struct Seeds {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try.
    #[arg(long, default_value_t = 200)]
    count: usize,
    /// How many to try at a time, which on the drivers is as one program.
    #[arg(long, default_value = "100")]
    batch: NonZeroUsize,
    /// Skips the kernels that lack this text.
    #[arg(long, value_name = "TEXT")]
    containing: Vec<String>,
    /// Skips the kernels that are longer than this.
    #[arg(long, value_name = "BYTES", default_value_t = usize::MAX, hide_default_value = true)]
    longest: usize,
    /// Also lists the harmless kernels that are refused.
    #[arg(long)]
    refusals: bool,
}

#[derive(Args)]
struct Building {
    /// Where to build. Runs at the same time each need their own.
    #[arg(long, value_name = "DIR", default_value = WORK)]
    work: PathBuf,
    /// The checkout of Vitric to test.
    #[arg(long, value_name = "DIR", default_value = REPOSITORY)]
    vitric: PathBuf,
    /// Gives the GL back ends the kernels in turn, builds the macros optimised, and has llvmpipe not optimise.
    #[arg(long)]
    cheap: bool,
    /// The seconds after which a kernel is taken to hang.
    #[arg(long, default_value_t = 120)]
    patience: u64,
}

impl Building {
    fn workshop(&self) -> Result<Workshop> {
        let mut workshop = Workshop::new(&self.work, &self.vitric)?;
        workshop.is_cheap = self.cheap;
        workshop.patience = self.patience;
        Ok(workshop)
    }
}

impl Seeds {
    /// Tries them all, and prints the failures as they come and a summary at the end.
    fn run(&self, mode: Mode, after_batch: impl Fn(u64) -> Result<()>) -> Result<ExitCode> {
        let is_wanted = |seed: &u64| {
            let code = vitric_fuzz::code(*seed);
            code.len() <= self.longest && self.containing.iter().all(|text| code.contains(text))
        };
        let mut seeds = (self.seed..=u64::MAX)
            .filter(is_wanted)
            .take(self.count)
            .peekable();
        let mut summary = Summary::default();
        let mut tried = 0;
        while let Some(&first) = seeds.peek() {
            let batch = Vec::from_iter(seeds.by_ref().take(self.batch.get()));
            let known = summary.failures.len();
            mode.run(&batch, &mut summary)?;
            for (seed, failure) in &summary.failures[known..] {
                println!("seed {seed}: {}: {}", failure.kind, failure.details);
            }
            after_batch(first)?;
            tried += batch.len();
            eprintln!(
                "{tried} of {} tried, {} failed",
                self.count,
                summary.failures.len()
            );
        }
        for (seed, refusal) in summary.refusals.iter().filter(|_| self.refusals) {
            println!("allowed, seed {seed}: {}", refusal.details);
        }
        print!("{summary}");
        Ok(ExitCode::from(u8::from(!summary.failures.is_empty())))
    }
}

fn main() -> Result<ExitCode> {
    match Action::parse() {
        Action::Interpret(seeds) => return seeds.run(Mode::Interpreter, |_| Ok(())),
        Action::Compare { seeds, building } => {
            return seeds.run(Mode::Drivers(&building.workshop()?), |_| Ok(()));
        }
        Action::Export {
            folder,
            seeds,
            building,
        } => {
            let mut workshop = building.workshop()?;
            workshop.only_builds = true;
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
            return seeds.run(Mode::Drivers(&workshop), |first| {
                fs::copy(
                    workshop.executable(),
                    folder.join(format!("from-seed-{first}")),
                )?;
                Ok(())
            });
        }
        Action::Shrink {
            seed,
            drivers: true,
            building,
        } => {
            print!("{}", Mode::Drivers(&building.workshop()?).shrink(seed)?);
        }
        Action::Shrink { seed, .. } => print!("{}", Mode::Interpreter.shrink(seed)?),
        Action::Show { seed } => print!("{}", vitric_fuzz::source(seed)),
    }
    Ok(ExitCode::SUCCESS)
}
