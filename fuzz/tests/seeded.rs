//! A small batch of each mode, with fixed seeds.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use vitric::{Backend, Device};
use vitric_fuzz::runner::tuning::PASSES;
use vitric_fuzz::{Mode, Summary, Workshop};

/// One test, because the batches share their build of Vitric.
#[test]
fn random_kernels_agree_with_rust_and_races_are_refused() -> Result<()> {
    if let Some(error) = [Backend::Gl43, Backend::Es31, Backend::Gl33, Backend::Es30]
        .into_iter()
        .find_map(|backend| Device::open(backend).err())
    {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{error}");
        // Written past the test runner's capture, so that a passing run shows it.
        return Ok(writeln!(std::io::stderr(), "skipped: {error}")?);
    }
    let workshop = Workshop::new(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz"))?;
    let [mut kernels, mut edges, mut nests, mut races] = [(); 4].map(|()| Summary::default());
    Mode::Kernels.run(&workshop, 12..22, &mut kernels)?;
    Mode::Edges.run(&workshop, 0..10, &mut edges)?;
    Mode::Nests.run(&workshop, 0..25, &mut nests)?;
    Mode::Races.run(&workshop, 0..16, &mut races)?;
    for summary in [&kernels, &edges, &nests, &races] {
        assert!(summary.findings.is_empty(), "{summary:#?}");
    }

    // Batches that only panic, or only refuse, would prove nothing.
    let count = |summary: &Summary, name: &str| summary.counts.get(name).copied().unwrap_or(0);
    assert_eq!(
        [&kernels, &edges].map(|it| count(it, "kernels: passed")),
        [10, 10],
        "{kernels:#?}\n{edges:#?}"
    );
    let compared = count(&kernels, "runs: same values");
    let excused = [
        "usize too wide",
        "usize below zero",
        "loop limit",
        "overlap",
    ];
    let excused: usize = excused
        .map(|excuse| count(&kernels, &format!("runs: {excuse}")))
        .iter()
        .sum();
    assert!(
        compared > count(&kernels, "runs: both panic") && compared > 20 * excused,
        "{kernels:#?}"
    );
    for outcome in ["runs: both panic", "runs: same values"] {
        assert!(count(&edges, outcome) > 0, "no {outcome} in {edges:#?}");
    }
    for (pass, _) in PASSES {
        assert!(
            count(&nests, &format!("runs: {pass}")) > 0,
            "{pass} never fired in {nests:#?}"
        );
    }
    for outcome in [
        "kernels: refused as dependent",
        "runs: overlap",
        "runs: same values",
    ] {
        assert!(count(&races, outcome) > 0, "no {outcome} in {races:#?}");
    }
    Ok(())
}
