//! Code that must not compile, and the errors that it gets.
//!
//! Each case holds one mistake, which should get one error that says what to write instead. It also calls its kernel,
//! so that follow-on errors show. After changing a message, run `TRYBUILD=overwrite cargo test --test ui` and read the
//! difference.

use std::io::Write;
use std::process::Command;

/// The expected output holds rustc's own words too, which change between its versions.
const RUSTC: &str = "rustc 1.95.";

#[test]
fn each_mistake_gets_its_error() {
    let version = Command::new("rustc")
        .arg("--version")
        .output()
        .expect("cargo has a rustc")
        .stdout;
    if !version.starts_with(RUSTC.as_bytes()) {
        let why = format!("the compile-error tests need {RUSTC}x");
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{why}");
        // Written past the test runner's capture, so that a passing run shows it.
        let _ = writeln!(std::io::stderr(), "skipped: {why}");
        return;
    }
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}
