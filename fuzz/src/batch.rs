//! Has cargo build kernels as one program, runs it, and says what became of each.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::case::Failure;
use crate::generator::Kernel;
use crate::report::Report;

const FUZZ: &str = env!("CARGO_MANIFEST_DIR");

/// Nearly all of llvmpipe's time goes into LLVM, which these give less to do.
const QUICK_LLVMPIPE: [(&str, &str); 2] =
    [("GALLIVM_PERF", "nopt"), ("LP_NATIVE_VECTOR_WIDTH", "128")];

const OPTIMISED_MACROS: (&str, &str) = ("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", "1");

/// A generated crate, whose target folder serves batch after batch.
pub struct Workshop {
    folder: PathBuf,
    /// Whether each kernel gets one GL back end only, the macros are optimised, and llvmpipe does not optimise.
    pub is_cheap: bool,
    /// Whether batches are built and not run.
    pub only_builds: bool,
    /// The seconds after which a kernel is taken to hang.
    pub patience: u64,
}

impl Workshop {
    /// Sets the crate up in `folder`, to test the Vitric whose repository is at `vitric`.
    pub fn new(folder: &Path, vitric: &Path) -> Result<Workshop> {
        fs::create_dir_all(folder.join("src"))
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let vitric = vitric
            .canonicalize()
            .with_context(|| format!("cannot find {}", vitric.display()))?;
        let manifest = include_str!("batch.toml").replace("$VITRIC", &vitric.to_string_lossy());
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(vitric.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Workshop {
            folder: folder.canonicalize()?,
            is_cheap: false,
            only_builds: false,
            patience: 120,
        })
    }

    /// The last batch's program.
    pub fn executable(&self) -> PathBuf {
        self.folder.join("target/debug/batch")
    }

    pub(crate) fn test(&self, kernels: &[Kernel]) -> Result<Vec<Report>> {
        for (number, kernel) in kernels.iter().enumerate() {
            fs::write(
                self.folder.join(format!("src/k{number}.rs")),
                kernel.module(number),
            )?;
        }
        let mut reports = BTreeMap::new();
        let mut rest = Vec::from_iter(0..kernels.len());
        while !rest.is_empty() {
            let errors = self.build(&rest)?;
            if errors.is_empty() {
                break;
            }
            rest.retain(|number| !errors.contains_key(number));
            reports.extend(errors);
        }
        if self.only_builds {
            reports.extend(
                rest.iter()
                    .map(|number| (*number, Report::Passed(Vec::new()))),
            );
        } else if !rest.is_empty() {
            reports.extend(self.run()?);
        }
        Ok(reports.into_values().collect())
    }

    fn run(&self) -> Result<Vec<(usize, Report)>> {
        let mut batch = Command::new(self.executable());
        batch.arg(format!("--patience={}", self.patience));
        if self.is_cheap {
            batch.arg("--alternate").envs(QUICK_LLVMPIPE);
        }
        let output = batch.output()?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let parse = |line| parse_line(line).with_context(|| format!("the batch printed {line:?}"));
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(parse)
            .collect()
    }

    /// Gives the modules that did not compile.
    fn build(&self, numbers: &[usize]) -> Result<BTreeMap<usize, Report>> {
        let shared = [
            ("case", "case/mod.rs"),
            ("items", "items.rs"),
            ("runner", "runner/mod.rs"),
        ]
        .map(|(name, path)| format!("#[path = \"{FUZZ}/src/{path}\"]\nmod {name};\n"))
        .concat();
        let modules = String::from_iter(numbers.iter().map(|number| format!("mod k{number};\n")));
        let cases = String::from_iter(numbers.iter().map(|number| format!("k{number}::CASE, ")));
        let main = format!(
            "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n{shared}{modules}\
             fn main() -> std::process::ExitCode {{ runner::main(&[{cases}]) }}\n"
        );
        fs::write(self.folder.join("src/main.rs"), main)?;
        let output = Command::new(env!("CARGO"))
            .args([
                "build",
                "--offline",
                "--message-format=json",
                "--target-dir=target",
            ])
            .current_dir(&self.folder)
            .envs(self.is_cheap.then_some(OPTIMISED_MACROS))
            .output()
            .context("cannot run cargo")?;

        let mut errors = BTreeMap::new();
        let mut log = String::from_utf8_lossy(&output.stderr).into_owned();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let message = &serde_json::from_str::<Value>(line)?["message"];
            let Some(details) = message["rendered"]
                .as_str()
                .filter(|_| message["level"] == "error")
            else {
                continue;
            };
            log += details;
            let file = details.split_once("src/k");
            let Some(number) = file.and_then(|(_, rest)| rest.split_once(".rs")?.0.parse().ok())
            else {
                continue;
            };
            // Of the errors that kernels meet, only rustc's own have a code. Some of those are in generated code.
            if message["code"].is_null() {
                let text = message["message"].as_str().unwrap_or_default();
                errors
                    .entry(number)
                    .or_insert(Report::of_error(text, details));
            } else if details.contains("originates in the macro `__vitric")
                || details.contains("vitric::__private")
            {
                errors
                    .entry(number)
                    .or_insert(Report::Failed(Failure::new("bad host code", details)));
            } else {
                errors.insert(number, Report::Failed(Failure::new("not Rust", details)));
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

fn parse_line(line: &str) -> Option<(usize, Report)> {
    let count = |field: &&str| {
        let (name, count) = field.split_once('=')?;
        Some((format!("runs: {name}"), count.parse().ok()?))
    };
    let (number, report) = match Vec::from_iter(line.split('\t'))[..] {
        [number, _, "ok", ref counts @ ..] => (
            number,
            Report::Passed(counts.iter().map(count).collect::<Option<_>>()?),
        ),
        [number, _, "failed", kind, ref rest @ ..] => {
            (number, Report::Failed(Failure::new(kind, rest.join(" "))))
        }
        _ => return None,
    };
    Some((number.parse().ok()?, report))
}
