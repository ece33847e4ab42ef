//! Holds Vitric to its one rule by machine: random kernels must compute on every back end what they do as Rust.

mod batch;
mod edges;
mod kernels;
mod loops;
mod nests;
pub mod runner;
mod shrink;
mod tree;
mod types;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::process::{Command, Stdio};

use anyhow::Result;

use self::batch::Outcome;
pub use self::batch::Workshop;
use self::tree::Node;

const DEPENDENT: &str = "refused: iterations of this loop depend on each other";

/// What Vitric may refuse though it is harmless, since it cannot prove so. Generated kernels seldom meet these.
const LIMITS: [(&str, &str); 3] = [
    (DEPENDENT, "dependent"),
    (
        "refused: two iterations may store to the same element",
        "dependent",
    ),
    ("refused: this _ does not fit the 32 bits", "too wide"),
];

/// What to generate, and what to hold it to.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Whole kernels, which must compile and agree with the host.
    Kernels,
    /// Accesses at the edge of a buffer, which must panic just when they do on the host.
    Edges,
    /// The nests that tuning passes rewrite, which must agree with the host. `VITRIC_UNTUNED=1` turns the passes off.
    Nests,
    /// Loops over one buffer, which must be refused if their iterations conflict.
    Races,
}

/// A kernel that Vitric got wrong.
#[derive(Debug)]
pub struct Finding {
    /// What generates it.
    pub seed: u64,
    /// The way in which it fails.
    pub kind: String,
    /// The arguments and values, or the compiler's message.
    pub details: String,
}

/// What came of some kernels.
#[derive(Debug, Default)]
pub struct Summary {
    /// How many kernels, and how many runs, ended in each way.
    pub counts: BTreeMap<String, usize>,
    /// The failures.
    pub findings: Vec<Finding>,
    /// The kernels that met one of Vitric's stated limits.
    pub refusals: Vec<Finding>,
}

impl Mode {
    /// Builds and runs the kernels of these seeds as one batch.
    pub fn run(self, workshop: &Workshop, seeds: Range<u64>, summary: &mut Summary) -> Result<()> {
        let modules = Vec::from_iter(
            seeds
                .clone()
                .map(|seed| self.module(seed, &self.generate(seed))),
        );
        for (seed, outcome) in seeds.zip(workshop.test(&modules)?) {
            let mut count = |name: String, count| *summary.counts.entry(name).or_default() += count;
            match outcome {
                Outcome::Passed(runs) => {
                    count("kernels: passed".into(), 1);
                    runs.into_iter()
                        .for_each(|(name, runs)| count(format!("runs: {name}"), runs));
                }
                Outcome::Failed { kind, details } => {
                    match LIMITS.iter().find(|(start, _)| kind.starts_with(start)) {
                        Some((_, limit)) => {
                            count(format!("kernels: refused as {limit}"), 1);
                            summary.refusals.push(Finding {
                                seed,
                                kind,
                                details,
                            });
                        }
                        None => summary.findings.push(Finding {
                            seed,
                            kind,
                            details,
                        }),
                    }
                }
                Outcome::Built => count("kernels: built".into(), 1),
                Outcome::Invalid(details) => summary.findings.push(Finding {
                    seed,
                    kind: "not Rust".into(),
                    details,
                }),
            }
        }
        Ok(())
    }

    /// A small module that fails as the finding does, after a comment that says how.
    pub fn shrink(self, workshop: &Workshop, finding: &Finding) -> Result<String> {
        let test = |programs: &[Node]| {
            workshop.test(&Vec::from_iter(
                programs.iter().map(|it| self.module(finding.seed, it)),
            ))
        };
        let fails = |outcome: &Outcome| matches!(outcome, Outcome::Failed { kind, .. } if *kind == finding.kind);
        let small = shrink::shrink(self.generate(finding.seed), |programs| {
            Ok(test(programs)?.iter().map(fails).collect())
        })?;
        let details = match test(std::slice::from_ref(&small))?.remove(0) {
            Outcome::Failed { details, .. } => details,
            _ => finding.details.clone(),
        };
        Ok(format!(
            "/* {}: {} */\n{}",
            finding.kind,
            details.trim(),
            self.formatted(finding.seed, &small)
        ))
    }

    /// The module that a seed generates.
    pub fn source(self, seed: u64) -> String {
        self.formatted(seed, &self.generate(seed))
    }

    fn generate(self, seed: u64) -> Node {
        match self {
            Mode::Kernels => kernels::generate(seed),
            Mode::Edges => edges::generate(seed),
            Mode::Nests => nests::generate(seed),
            Mode::Races => loops::generate(seed),
        }
    }

    fn module(self, seed: u64, program: &Node) -> String {
        let items = match self {
            Mode::Kernels | Mode::Edges | Mode::Nests => program.to_string(),
            Mode::Races => {
                let (body, sizes) = (program.to_string(), "n: usize, w: usize, h: usize, d: i32");
                let [plain, traced] =
                    ["", "x.next_iteration();"].map(|it| body.replace(loops::ITERATION, it));
                format!(
                    "#[kernel]\nfn k({sizes}, x: &mut [u32]) {{\n{plain}}}\n\
                     fn traced({sizes}, x: &mut races::Trace) {{\n{traced}}}\n\
                     pub fn check(devices: &Devices) -> Report {{ races::check(devices, {seed}, k, traced) }}\n"
                )
            }
        };
        format!(
            "use vitric::{{device, glam::*, kernel}};\nuse crate::runner::{{items::*, *}};\n\n{items}"
        )
    }

    /// The module as rustfmt lays it out, if rustfmt is there.
    fn formatted(self, seed: u64, program: &Node) -> String {
        let module = self.module(seed, program);
        let format = || {
            let mut rustfmt = Command::new("rustfmt")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .ok()?;
            rustfmt.stdin.take()?.write_all(module.as_bytes()).ok()?;
            String::from_utf8(
                rustfmt
                    .wait_with_output()
                    .ok()
                    .filter(|it| it.status.success())?
                    .stdout,
            )
            .ok()
        };
        format().unwrap_or(module)
    }
}

/// Tries the race check on safe loops that people write, and gives those that do not simply run, each with why.
pub fn usual_loops(workshop: &Workshop) -> Result<Vec<(&'static str, String)>> {
    let (forms, modules): (Vec<_>, Vec<_>) = loops::usual()
        .map(|(form, it)| (form, Mode::Races.module(0, &it)))
        .unzip();
    let complaint = |(form, outcome)| match outcome {
        Outcome::Passed(runs) => {
            let (name, count) = runs
                .into_iter()
                .find(|(name, _)| name == "needless overlap")?;
            Some((form, format!("{name} in {count} runs")))
        }
        Outcome::Built => None,
        Outcome::Failed { kind, .. } if kind.starts_with(DEPENDENT) => {
            Some((form, "refused".into()))
        }
        Outcome::Failed { details, .. } | Outcome::Invalid(details) => {
            Some((form, format!("failed: {details}")))
        }
    };
    Ok(forms
        .into_iter()
        .zip(workshop.test(&modules)?)
        .filter_map(complaint)
        .collect())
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
