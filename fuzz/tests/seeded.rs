//! Small batches with fixed seeds.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use vitric::{Backend, Device};
use vitric_fuzz::{Mode, Summary, Workshop};

/// Kernels that are not wild, and that the compiler does not refuse.
const USUAL: &[u64] = &[1, 2, 3, 5, 7, 9, 10, 11, 15, 16];

/// Kernels on which the rarer passes act. When the generator or a pass has changed, a longer run's summary names others.
const RARE: &[u64] = &[
    4, 6, 26, 28, 33, 36, 49, 60, 61, 63, 133, 146, 151, 259, 879, 1080, 1139,
];

/// One needs a sparse field, which the generator lacks, and the other leaves nothing but a note.
const NEVER_ACT: &[&str] = &["pass: drop_snapshots", "pass: note_reaches"];

#[test]
fn no_pass_changes_what_random_kernels_do() -> Result<()> {
    let seeds = [USUAL, RARE].concat();
    let mut summary = Summary::default();
    Mode::Interpreter.run(&seeds, &mut summary)?;
    assert_clean(&summary);

    // Kernels that only panic, are refused or are left alone would prove nothing.
    assert!(10 * summary.refusals.len() < seeds.len(), "{summary}");
    let compared: usize = summary
        .counts_of("runs: same values")
        .map(|(_, count)| count)
        .sum();
    assert!(compared > summary.count("runs: both panic"), "{summary}");
    for (name, count) in summary
        .counts_of("pass: ")
        .chain(summary.counts_of("form: "))
    {
        assert!(
            count > 0 || NEVER_ACT.contains(&name),
            "no {name} in\n{summary}"
        );
    }
    for name in [
        "runs: same values, by groups",
        "runs: both panic",
        "runs: overlap",
        "kernels: refused, and may conflict",
    ] {
        assert!(summary.count(name) > 0, "no {name} in\n{summary}");
    }
    Ok(())
}

#[test]
fn random_kernels_agree_with_rust_on_the_drivers() -> Result<()> {
    if std::env::var_os("VITRIC_TEST_ON").is_none() {
        return skip("building a batch takes minutes; set VITRIC_TEST_ON to run it");
    }
    let backends = [Backend::Gl43, Backend::Es31, Backend::Gl33, Backend::Es30];
    if let Some(error) = backends
        .into_iter()
        .find_map(|backend| Device::open(backend).err())
    {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{error}");
        return skip(&error.to_string());
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    let workshop = Workshop::new(&folder, &Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let mut summary = Summary::default();
    Mode::Drivers(&workshop).run(USUAL, &mut summary)?;
    assert_clean(&summary);

    assert_eq!(summary.count("kernels: passed"), USUAL.len(), "{summary}");
    let compared = summary.count("runs: same values");
    let excuses = ["usize too wide", "usize below zero", "overlap"];
    let excused: usize = excuses
        .map(|excuse| summary.count(&format!("runs: {excuse}")))
        .iter()
        .sum();
    assert!(
        (1..compared).contains(&summary.count("runs: both panic")),
        "{summary}"
    );
    assert!(compared > 20 * excused, "{summary}");
    Ok(())
}

#[track_caller]
fn assert_clean(summary: &Summary) {
    assert!(summary.failures.is_empty(), "{:#?}", summary.failures);
    let unproved = summary.count("runs: overlap, though harmless");
    assert_eq!(unproved, 0, "{summary}");
}

/// Writes past the test runner's capture, so that a passing run shows it.
fn skip(reason: &str) -> Result<()> {
    Ok(writeln!(std::io::stderr(), "skipped: {reason}")?)
}
