//! Has cargo build kernels as one program, runs it, and says what became of each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::runner::ALTERNATE;

const FUZZ: &str = env!("CARGO_MANIFEST_DIR");

/// Nearly all of llvmpipe's time goes into LLVM, which these give less to do.
const QUICK_LLVMPIPE: [(&str, &str); 2] =
    [("GALLIVM_PERF", "nopt"), ("LP_NATIVE_VECTOR_WIDTH", "128")];

const OPTIMISED_MACROS: (&str, &str) = ("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", "1");

/// What became of a kernel.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// How many of its runs ended in each of the right ways.
    Passed(Vec<(String, usize)>),
    /// It compiles, and was not run.
    Built,
    /// It is not Rust, by the generator's fault or the shrinker's.
    Invalid(String),
    /// Vitric refused it or ran it wrongly. Shrinking keeps the kind.
    Failed { kind: String, details: String },
}

/// A generated crate, whose target folder serves batch after batch.
pub struct Workshop {
    folder: PathBuf,
    /// Whether to spend as little as possible on each kernel, for a long run on llvmpipe.
    pub cheap: bool,
    /// Whether batches are built and not run.
    pub build_only: bool,
}

impl Workshop {
    /// Sets the crate up in `folder`.
    pub fn new(folder: &Path) -> Result<Workshop> {
        fs::create_dir_all(folder.join("src"))
            .with_context(|| format!("cannot create {}", folder.display()))?;
        fs::write(
            folder.join("Cargo.toml"),
            include_str!("batch.toml").replace("$FUZZ", FUZZ),
        )?;
        fs::copy(
            Path::new(FUZZ).join("../Cargo.lock"),
            folder.join("Cargo.lock"),
        )?;
        Ok(Workshop {
            folder: folder.canonicalize()?,
            cheap: false,
            build_only: false,
        })
    }

    /// The last batch's program.
    pub fn executable(&self) -> PathBuf {
        self.folder.join("target/debug/batch")
    }

    /// Builds and runs modules, each of which has a `check` for the runner to call.
    pub(crate) fn test(&self, modules: &[String]) -> Result<Vec<Outcome>> {
        for (number, module) in modules.iter().enumerate() {
            fs::write(self.folder.join(format!("src/k{number}.rs")), module)?;
        }
        let mut outcomes = BTreeMap::new();
        let open = |outcomes: &BTreeMap<_, _>| {
            Vec::from_iter((0..modules.len()).filter(|it| !outcomes.contains_key(it)))
        };
        while !open(&outcomes).is_empty() {
            let errors = self.build(&open(&outcomes))?;
            if errors.is_empty() {
                break;
            }
            outcomes.extend(errors);
        }
        if self.build_only {
            outcomes.extend(
                open(&outcomes)
                    .into_iter()
                    .map(|number| (number, Outcome::Built)),
            );
        }
        while let Some(&first) = open(&outcomes).first() {
            let mut batch = Command::new(self.executable());
            if self.cheap {
                batch.arg(ALTERNATE).envs(QUICK_LLVMPIPE);
            }
            let output = batch.arg(first.to_string()).output()?;
            let log = String::from_utf8_lossy(&output.stderr);
            ensure!(
                log.lines().any(|line| line.starts_with("on ")),
                "the batch did not start: {log}"
            );
            for line in String::from_utf8_lossy(&output.stdout).lines() {
                outcomes.extend([
                    parse_line(line).with_context(|| format!("the batch printed {line:?}"))?
                ]);
            }
            if let Some(&next) = open(&outcomes).first() {
                outcomes.insert(
                    next,
                    Outcome::Failed {
                        kind: "crash".into(),
                        details: format!("{}: {log}", output.status),
                    },
                );
            }
        }
        Ok(outcomes.into_values().collect())
    }

    /// Gives the modules that did not compile.
    fn build(&self, numbers: &[usize]) -> Result<BTreeMap<usize, Outcome>> {
        let modules = String::from_iter(numbers.iter().map(|number| format!("mod k{number};\n")));
        let cases = String::from_iter(
            numbers
                .iter()
                .map(|number| format!("({number}, k{number}::check), ")),
        );
        let main = format!(
            "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n\
             #[path = \"{FUZZ}/src/runner/mod.rs\"]\nmod runner;\n{modules}\
             fn main() -> std::process::ExitCode {{ runner::main(&[{cases}]) }}\n"
        );
        fs::write(self.folder.join("src/main.rs"), main)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([
                "build",
                "--offline",
                "--message-format=json",
                "--target-dir=target",
            ])
            .current_dir(&self.folder);
        cargo.envs(self.cheap.then_some(OPTIMISED_MACROS));
        let output = cargo.output().context("cannot run cargo")?;

        let (mut errors, mut log) = (
            BTreeMap::new(),
            String::from_utf8_lossy(&output.stderr).into_owned(),
        );
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let message = &serde_json::from_str::<Value>(line)?["message"];
            let (true, Some(details)) = (message["level"] == "error", message["rendered"].as_str())
            else {
                continue;
            };
            log += details;
            let number = details
                .split_once("src/k")
                .and_then(|(_, rest)| rest.split_once(".rs")?.0.parse().ok());
            // Of the errors that kernels meet, only rustc's own have a code. Some of those are in generated code.
            match (number, message["code"].is_null()) {
                (Some(number), true) => {
                    let words = message["message"]
                        .as_str()
                        .and_then(|it| it.lines().next())
                        .unwrap_or_default()
                        .split('`')
                        .step_by(2);
                    let kind = format!("refused: {}", Vec::from_iter(words).join("_"));
                    errors.entry(number).or_insert(Outcome::Failed {
                        kind,
                        details: details.into(),
                    });
                }
                (Some(number), false) if details.contains("originates in the macro `__vitric") => {
                    let kind = "bad host code".into();
                    errors.entry(number).or_insert(Outcome::Failed {
                        kind,
                        details: details.into(),
                    });
                }
                (Some(number), false) => {
                    _ = errors.insert(number, Outcome::Invalid(details.into()))
                }
                (None, _) => {}
            }
        }
        if errors.is_empty() && !output.status.success() {
            bail!(
                "the batch in {} does not build:\n{log}",
                self.folder.display()
            );
        }
        Ok(errors)
    }
}

fn parse_line(line: &str) -> Option<(usize, Outcome)> {
    let count = |field: &&str| {
        field
            .split_once('=')
            .and_then(|(name, count)| Some((name.into(), count.parse().ok()?)))
    };
    let (number, outcome) = match Vec::from_iter(line.split('\t'))[..] {
        [number, "ok", ref counts @ ..] => (
            number,
            Outcome::Passed(counts.iter().map(count).collect::<Option<_>>()?),
        ),
        [number, "failed", kind, ref rest @ ..] => (
            number,
            Outcome::Failed {
                kind: kind.into(),
                details: rest.join(" "),
            },
        ),
        _ => return None,
    };
    Some((number.parse().ok()?, outcome))
}
