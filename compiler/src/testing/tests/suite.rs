//! Holds every pass to the kernels of the driver tests, on seeded arguments and with no driver.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::thread;

use crate::Options;
use crate::testing::{Sources, Verdict};

const SEEDS: u64 = 6;
const STEPS: u64 = 60_000;
/// That of rustc's own thread.
const STACK_BYTES: usize = 8 << 20;

/// Checks every `threads`th kernel from `first` on. Gives for each whether a call returned, or what is wrong.
fn check_share(first: usize, threads: usize) -> Vec<Result<bool, String>> {
    let sources =
        Sources::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/kernels/main.rs"));
    let check = |(kernel, name): (usize, String)| {
        let stages = catch_unwind(AssertUnwindSafe(|| {
            sources.compile(kernel, Options::VERIFIED)
        }));
        let stages = stages.map_err(|_| format!("`{name}` makes the compiler panic"))?;
        for seed in 0..SEEDS {
            let arguments = stages.arguments(kernel as u64 * SEEDS + seed).steps(STEPS);
            match stages.check(&arguments) {
                Ok(Verdict::Returns { .. }) => return Ok(true),
                Ok(_) => {}
                Err(unsound) => return Err(format!("`{name}`: {unsound}\n    with {arguments}")),
            }
        }
        Ok(false)
    };
    sources
        .kernels()
        .into_iter()
        .enumerate()
        .skip(first)
        .step_by(threads)
        .map(check)
        .collect()
}

#[test]
fn no_pass_changes_a_kernel_of_the_driver_tests() {
    let threads = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(8);
    let outcomes = thread::scope(|scope| {
        let spawn = |first| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || check_share(first, threads))
        };
        let shares = Vec::from_iter((0..threads).map(|first| spawn(first).unwrap()));
        Vec::from_iter(shares.into_iter().flat_map(|share| share.join().unwrap()))
    });
    let faults = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.clone().err()));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let returned = outcomes
        .iter()
        .filter(|outcome| **outcome == Ok(true))
        .count();
    assert!(
        returned > 350 && 5 * returned > 4 * outcomes.len(),
        "only {returned} of {} kernels return",
        outcomes.len()
    );
}
