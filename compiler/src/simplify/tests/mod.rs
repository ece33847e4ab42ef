//! For each pass, where it acts and where it must not. The oracle runs every kernel here after every pass.

mod extremes;
mod grids;
mod memory;

use crate::ir::Kind;
use crate::testing::{Stages, assert_sound};

/// A kernel whose one loop has this body.
fn in_a_loop(body: &str) -> Stages {
    assert_sound(&format!(
        "fn k(n: usize, a: &[u32], b: &mut [u32]) {{ for i in 0..b.len() / 2 {{ {body} }} }}"
    ))
}

/// The checks that every iteration still makes.
fn checks_inside(body: &str) -> usize {
    let stages = in_a_loop(body);
    let mut checks = 0;
    for statement in stages.after("thin_checks").statements() {
        if let Kind::For(repeat) = &statement.kind {
            crate::ir::visit(&repeat.body, &mut |inner| {
                checks += usize::from(inner.kind.is_check())
            });
        }
    }
    checks
}

#[test]
fn linear_checks_leave_the_loop() {
    assert_eq!(checks_inside("b[2 * i + 1] = a[i + n];"), 0);
}

#[test]
fn checks_that_the_ends_do_not_decide_stay() {
    assert_eq!(checks_inside("b[i] = a[i % 7];"), 1);
    assert_eq!(checks_inside("if i % 2 == 0 { b[i] = a[i]; }"), 1);
    assert_eq!(checks_inside("if i > n { continue; } b[i] = a[i];"), 1);
}

#[test]
fn checks_stay_in_a_loop_that_prints_through_a_helper() {
    let hoists = |helper: &str| {
        let stages = assert_sound(&format!(
            "fn tell(i: usize) {{ {helper} }}
            fn k(n: usize, b: &mut [u32]) {{ #[serial] for i in 0..n {{ tell(i); b[i] = 1; }} }}"
        ));
        let body = &stages.after("thin_checks").body;
        body.iter().any(|statement| statement.kind.is_check())
    };
    assert!(hoists("assert!(i != 777);"));
    assert!(!hoists(r#"println!("{i}");"#));
}

#[test]
fn the_marks_on_chunks_are_dropped() {
    let over = |rows: &str| assert_sound(&format!("fn k(w: usize, b: &mut [u32]) {{ {rows} }}"));
    assert!(over("for row in b.chunks_mut(w) { row[0] = 1; }").acts("expand_chunks"));
    assert!(!over("for y in 0..b.len() / w { b[y * w] = 1; }").acts("expand_chunks"));
}

#[test]
fn an_unrolled_sum_needs_no_variable() {
    let variables = |update: &str| {
        let stages = in_a_loop(&format!(
            "let mut s = 0; for j in 0..2 {{ {update} }} b[i] = s;"
        ));
        stages
            .after("unroll")
            .count(|kind| matches!(kind, Kind::Declare(_)))
    };
    assert_eq!(variables("s ^= a[j];"), 0);
    assert_eq!(variables("if j < n { s ^= a[j]; }"), 1);
}

#[test]
fn short_loops_are_unrolled_unless_a_jump_leaves_them() {
    assert!(in_a_loop("for j in 0..2 { b[2 * i + j] = j as u32; }").acts("unroll"));
    assert!(
        !in_a_loop("for j in 0..2 { if a[j] == 1 { break; } b[2 * i + j] = 1; }").acts("unroll")
    );
    assert!(!in_a_loop("for j in 0..100 { b[i] ^= j; }").acts("unroll"));
}

#[test]
fn clamps_that_cannot_bite_are_dropped() {
    assert!(in_a_loop("b[i] = a[(i + 2).max(1) % 3];").acts("simplify_indices"));
    assert!(!in_a_loop("b[i] = a[i.max(1) % 3];").acts("simplify_indices"));
}

#[test]
fn a_carried_tuple_is_an_update_for_each_field() {
    let stages = assert_sound(
        "fn k(a: &[u32]) -> (u32, u32) { a.iter().fold((0, 0), |s, x| (s.0 + x, s.1.max(*x))) }",
    );
    assert!(stages.acts("split_fields"));
    assert_eq!(
        stages
            .after("parallelise")
            .count(|kind| matches!(kind, Kind::Reduce(..))),
        2
    );
}
