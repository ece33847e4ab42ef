use super::{over_rows, says};
use crate::testing::Stages;

fn scatter(body: &str) -> Stages {
    over_rows(
        &format!("for i in 0..h {{ let at = a[i] as usize % 8; {body} }}"),
        [12, 12],
    )
    .0
}

#[test]
fn a_target_of_commuting_updates_gets_private_copies() {
    let is_private = |body| {
        says(
            &scatter(body),
            "privatise_or_collapse",
            "a copy in shared memory",
        )
    };
    assert!(is_private("b[at] += 1;"));
    assert!(!is_private("c[i] = fetch_add(&mut b[at], 1);"));
    assert!(!is_private("b[at] += 1; b[20 + i] = 2;"));
}

#[test]
fn a_short_loop_of_commuting_updates_is_collapsed() {
    let is_collapsed = |body| {
        says(
            &scatter(body),
            "privatise_or_collapse",
            "each round of this loop",
        )
    };
    assert!(is_collapsed("for k in 0..3 { b[at + k] += 1; }"));
    assert!(!is_collapsed(
        "let mut s = 1; for k in 0..3 { b[at + k] += s; s *= 2; }"
    ));
    assert!(!is_collapsed(
        "c[at] += 1; for k in 0..3 { b[at + k] += 1; }"
    ));
    assert!(!is_collapsed(
        "for k in 0..3 { b[at + k] += 1; b[20 + at + k] ^= 1; }"
    ));
}
