//! Which chains of adaptors cost code for the items that they drop, and which are refused.

use super::generated;
use crate::ir::{self, Kind};

/// The loops and checks of a kernel that sums a chain, or its error.
fn statements(chain: &str) -> Result<[usize; 2], String> {
    let program = generated(&format!(
        "fn k(a: &[u32], b: &[u32], n: usize) -> u32 {{ let mut sum = 0; for _ in {chain} {{ sum += 1; }} sum }}"
    ))?;
    Ok([Kind::is_loop, Kind::is_check].map(|test| {
        let mut count = 0;
        ir::visit(&program.body, &mut |statement| {
            count += usize::from(test(&statement.kind))
        });
        count
    }))
}

#[test]
fn calls_that_cannot_be_seen_leave_no_code() {
    for rest in [
        "take(n).rev()",
        "zip(b).rev()",
        "zip(b.iter().rev())",
        "skip(n)",
        "take(n).take(2).rev()",
    ] {
        assert_eq!(
            statements(&format!("a.iter().map(|x| x * 2).{rest}")),
            Ok([1, 0]),
            "{rest}"
        );
    }
}

#[test]
fn a_closure_that_can_panic_runs_for_the_surplus_alone() {
    let after_division = |rest: &str| statements(&format!("a.iter().map(|x| 9 / x).{rest}"));
    assert_eq!(after_division("zip(b).take(n)"), Ok([1, 1]));
    assert_eq!(after_division("take(n).rev()"), Ok([2, 2]));
    assert_eq!(after_division("zip(b.iter().rev())"), Ok([1, 2]));
}

#[test]
fn what_std_does_not_settle_is_refused() {
    for (rest, error) in [
        ("skip(n)", "cannot use `skip`"),
        ("step_by(n)", "cannot use `step_by`"),
        ("take(n).take(2).rev()", "std does not settle"),
        (
            "take(n).rev().zip(b.iter().map(|y| 9 / y))",
            "std does not settle",
        ),
    ] {
        let found = statements(&format!("a.iter().map(|x| 9 / x).{rest}"));
        assert!(
            found.as_ref().is_err_and(|found| found.contains(error)),
            "{rest}: {found:?}"
        );
    }
}
