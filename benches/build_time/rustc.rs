//! Has rustc expand a crate and do little else.
//!
//! Asked only for `--emit=dep-info`, it stops once macros are expanded and names resolved, before it checks types.
//! So the time covers Vitric's compiler, the `macro_rules!` that carry items to it, and reading what they emit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub struct Rustc {
    /// Holds Vitric's build and the programs, which are kept for a profiler's sake.
    folder: PathBuf,
    runs: u32,
}

impl Rustc {
    /// Builds Vitric alone, so that no feature of the tests is turned on, and unoptimised, as cargo builds macros.
    pub fn with_debug_vitric(runs: u32) -> Result<Self> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build_time");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args([
            "build",
            "--package",
            "vitric",
            "--target-dir",
        ]);
        ensure!(
            cargo
                .arg(&folder)
                .status()
                .context("cannot run cargo")?
                .success(),
            "cannot build Vitric"
        );
        Ok(Self { folder, runs })
    }

    /// The least CPU time that expanding `program` takes.
    pub fn milliseconds(&self, name: &str, program: &str) -> Result<f64> {
        let file = format!("{name}.rs");
        fs::write(self.folder.join(&file), program)?;
        let mut rustc = Command::new("rustc");
        rustc.current_dir(&self.folder).args([
            &file,
            "--edition=2024",
            "--crate-type=lib",
            "--emit=dep-info",
        ]);
        rustc.args([
            "--extern=vitric=debug/libvitric.rlib",
            "-Ldependency=debug/deps",
        ]);

        let mut least = f64::INFINITY;
        for _ in 0..self.runs {
            let before = childrens_milliseconds()?;
            let output = rustc.output().context("cannot run rustc")?;
            least = least.min(childrens_milliseconds()? - before);
            ensure!(
                output.status.success(),
                "{file} does not compile:\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        Ok(least)
    }
}

#[cfg(unix)]
fn childrens_milliseconds() -> Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3)
}

#[cfg(not(unix))]
fn childrens_milliseconds() -> Result<f64> {
    anyhow::bail!("this benchmark needs Unix's `getrusage`")
}
