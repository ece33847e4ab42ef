//! The fuzzer's command line.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use vitric_fuzz::{Mode, Summary, Workshop, usual_loops};

/// Compares random kernels on each GL back end with the same Rust on the host.
#[derive(Parser)]
enum Action {
    /// Builds and runs the kernels of many seeds.
    Run {
        mode: Mode,
        /// The first seed.
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many kernels to try.
        #[arg(long, default_value_t = 200)]
        count: u64,
        /// How many to build as one program.
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
        batch: u64,
        /// Copies each batch's program into this folder, to run on another machine.
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
        /// Leaves the running to whoever gets the kept programs.
        #[arg(long, requires = "keep")]
        build_only: bool,
        /// Gives the GL back ends the kernels in turn, builds the macros optimised, and has llvmpipe not optimise.
        #[arg(long)]
        cheap: bool,
        #[command(flatten)]
        work: Work,
    },
    /// Prints a small kernel that fails as that of a seed does.
    Shrink {
        mode: Mode,
        seed: u64,
        #[command(flatten)]
        work: Work,
    },
    /// Prints the kernel of a seed.
    Show { mode: Mode, seed: u64 },
    /// Lists the usual safe loops that the race check refuses.
    Usual(Work),
}

#[derive(Args)]
struct Work {
    /// Where to build. Runs at the same time each need their own.
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/fuzz"))]
    work: PathBuf,
}

fn main() -> Result<ExitCode> {
    let mut summary = Summary::default();
    match Action::parse() {
        Action::Run {
            mode,
            seed,
            count,
            batch,
            keep,
            build_only,
            cheap,
            work,
        } => {
            let mut workshop = Workshop::new(&work.work)?;
            (workshop.build_only, workshop.cheap) = (build_only, cheap);
            let end = seed
                .checked_add(count)
                .context("the last seed does not fit 64 bits")?;
            for first in (seed..end).step_by(batch as usize) {
                let (seeds, known) = (
                    first..end.min(first.saturating_add(batch)),
                    summary.findings.len(),
                );
                mode.run(&workshop, seeds.clone(), &mut summary)?;
                for finding in &summary.findings[known..] {
                    println!(
                        "seed {}: {}: {}",
                        finding.seed, finding.kind, finding.details
                    );
                }
                if let Some(folder) = &keep {
                    fs::create_dir_all(folder)
                        .with_context(|| format!("cannot create {}", folder.display()))?;
                    fs::copy(
                        workshop.executable(),
                        folder.join(format!("from-seed-{first}")),
                    )?;
                }
                eprintln!(
                    "{} of {count} tried, {} failed",
                    seeds.end - seed,
                    summary.findings.len()
                );
            }
            if mode != Mode::Races {
                summary
                    .refusals
                    .iter()
                    .for_each(|it| println!("allowed, seed {}: {}", it.seed, it.details));
            }
            summary
                .counts
                .iter()
                .for_each(|(name, count)| println!("{count:8} {name}"));
        }
        Action::Shrink { mode, seed, work } => {
            let workshop = Workshop::new(&work.work)?;
            mode.run(&workshop, seed..seed.saturating_add(1), &mut summary)?;
            let finding = summary.findings.pop().or(summary.refusals.pop());
            let finding = finding.with_context(|| format!("seed {seed} does not fail"))?;
            print!("{}", mode.shrink(&workshop, &finding)?);
        }
        Action::Show { mode, seed } => print!("{}", mode.source(seed)),
        Action::Usual(work) => {
            usual_loops(&Workshop::new(&work.work)?)?
                .iter()
                .for_each(|(form, why)| println!("{why}: {form}"));
        }
    }
    Ok(if summary.findings.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
