use super::{atomics, parallel_loops};
use crate::ir::Kind;
use crate::testing::{Stages, Verdict, assert_sound};

fn strided(body: &str) -> Stages {
    let stages = Stages::of(&format!(
        "use vitric::fetch_add;
        fn k(n: usize, s: usize, b: &mut [u32], c: &mut [u32]) {{ for i in 0..n {{ {body} }} }}"
    ));
    let arguments = stages
        .arguments(0)
        .value("n", 9)
        .value("s", 2)
        .len("b", 40)
        .len("c", 400);
    stages.assert_sound_on(&arguments);
    stages
}

#[test]
fn an_update_of_an_own_element_stays_plain() {
    for body in [
        "b[i * s] += 1; c[i] = b[i * s];",
        "c[i] = fetch_add(&mut b[i * s], 2) + b[i * s];",
        "c[i] = fetch_add(&mut b[i], 2);",
        "b[i * s] = 0; for j in 0..40 { b[i * s] += c[i * 40 + j]; } b[i * s] /= 3;",
        "for j in 0..40 { b[i * s] += 1; c[i * 40 + j] = b[i * s]; }",
        "for d in 0..6 { b[i * s + d / 3] += 7; b[i * s + d / 3] ^= 9; }",
    ] {
        assert_eq!(atomics(&strided(body)), 0, "{body}");
    }
}

#[test]
fn an_update_that_iterations_may_share_asks_nothing_of_the_arguments() {
    let stages = strided("b[i * s] += 1;");
    assert_eq!(atomics(&stages), 1);
    assert_eq!(
        stages
            .after("parallelise")
            .count(|kind| matches!(kind, Kind::Require(..))),
        0
    );
}

#[test]
fn an_update_that_is_shared_and_also_read_keeps_its_order() {
    assert_eq!(
        atomics(&strided(
            "for d in 0..3 { b[i * 2 + d] += 1; c[i * 3 + d] = b[i * 2 + 1] * 0; }"
        )),
        1
    );
}

fn trusted(body: &str) -> Stages {
    Stages::of(&format!(
        "fn k(n: usize, p: &[u32], a: &[u32], out: &mut [u32]) {{ #[independent] for i in 0..p.len() {{ {body} }} }}"
    ))
}

#[test]
fn independent_keeps_the_atomics_of_plain_collisions() {
    for body in [
        "for j in 0..n { out[j] += a[i * n + j]; }",
        "let mut h = 1; while h < n { out[h] += a[i]; h *= 2; }",
        "for j in 0..n { out[p[j] as usize] += a[i]; }",
        "out[i / 2] += a[i];",
        "out[i % 8] += a[i];",
        "for j in 0..n { out[i / 2 * n + j / 2] += a[i]; }",
        "for j in 0..n { out[(i + j) / 2] += a[i]; }",
        "for j in 0..3 { out[i + j] += a[i]; }",
        "for j in 0..n { if a[i] > out[j] { out[j] = a[i]; } }",
    ] {
        let stages = trusted(body);
        assert_eq!(atomics(&stages), 1, "{body}");
        stages.assert_sound_on(
            &stages
                .arguments(0)
                .value("n", 4)
                .scalars("p", [1, 1, 0, 2, 3, 1, 0, 2, 2])
                .len("a", 40)
                .len("out", 20),
        );
    }
    assert_eq!(
        atomics(&trusted(
            "out[i] += 1; out[i + 1] += 1; out[p[i] as usize] += 1;"
        )),
        3
    );
}

#[test]
fn independent_vouches_for_what_cannot_be_seen() {
    for body in [
        "out[p[i] as usize] += a[i];",
        "out[i * n] += a[i];",
        "out[i * 7 % n] += a[i];",
        "let mut at = 0; if i % 2 == 0 { at = i; } out[at] += a[i];",
        "for j in 0..n { out[i * n + p[j] as usize] += a[i]; }",
    ] {
        assert_eq!(atomics(&trusted(body)), 0, "{body}");
    }
}

#[test]
fn a_trusted_iteration_sees_its_own_update_of_a_fixed_place() {
    let stages = trusted("if i == n { out[0] += 5; } out[i + 10] = out[p[i] as usize];");
    stages.assert_sound_on(
        &stages
            .arguments(0)
            .value("n", 1)
            .scalars("p", [1, 0, 2])
            .len("out", 20),
    );
}

#[test]
fn a_nest_is_collapsed_only_at_no_cost() {
    let levels = |body: &str| {
        let stages = assert_sound(&format!(
            "fn k(h: usize, w: usize, a: &[u32], b: &mut [u32]) {{ for y in 0..h {{ for x in 0..w {{ {body} }} }} }}"
        ));
        assert_eq!(parallel_loops(&stages), 1);
        2 - stages.after("parallelise").count(Kind::is_loop)
    };
    assert_eq!(levels("b[y * w + x] = a[x];"), 1);
    assert_eq!(levels("b[y] += a[x];"), 0);
}

#[test]
fn a_refusal_says_how_far_the_dependence_reaches() {
    let errors =
        Stages::of("fn k(a: &mut [u32]) { for i in 2..a.len() { a[i] = a[i - 2]; } }").errors();
    assert!(errors[0].contains("2 iterations earlier"), "{errors:?}");
}

#[test]
fn an_update_at_an_old_value_is_atomic_if_old_values_may_repeat() {
    let count = |body: &str| {
        let stages = Stages::of(&format!(
            "use vitric::fetch_add;
            fn k(n: &mut [i32], out: &mut [u32]) {{ let mut m = 0i32; for i in 0..n.len() {{ {body} }} }}"
        ));
        stages.assert_sound_on(&stages.arguments(0).scalars("n", [0, 0, 1, 0]).len("out", 9));
        atomics(&stages)
    };
    assert_eq!(count("out[fetch_add(&mut m, 1) as usize] += 1;"), 1);
    assert_eq!(count("out[fetch_add(&mut n[i], 1) as usize] += 1;"), 1);
    assert_eq!(
        count("out[fetch_add(&mut m, 1) as usize] += 1; fetch_add(&mut m, -1);"),
        3
    );
}

#[test]
fn a_loop_that_is_too_short_to_race_takes_any_stride() {
    let verdict = |total: &str, n: usize| {
        let stages = Stages::of(&format!(
            "fn k(n: usize, s: usize, b: &mut [u32], c: &mut [u32]) {{
                for i in 0..n {{ b[i * s + 1] = i as u32; {total} += 1; }}
            }}"
        ));
        let arguments = stages.arguments(0).value("n", n).value("s", 0);
        stages.check(&arguments.len("b", 2).len("c", 1)).unwrap()
    };
    assert!(matches!(verdict("c[0]", 1), Verdict::Returns { .. }));
    assert!(matches!(verdict("b[0]", 0), Verdict::Returns { .. }));
    assert_eq!(verdict("c[0]", 2), Verdict::Unfit);
}

#[test]
fn a_mirror_may_meet_itself_in_the_middle() {
    for (range, body) in [
        ("0..n.div_ceil(2)", "b[i] = i as u32; b[n - 1 - i] = 7;"),
        ("0..(n + 1) / 2", "b.swap(i, n - 1 - i);"),
        ("1..n / 2 + 1", "b[i] = i as u32; b[n - i] += 7;"),
    ] {
        let stages = Stages::of(&format!(
            "fn k(b: &mut [u32]) {{ let n = b.len(); for i in {range} {{ {body} }} }}"
        ));
        for len in 0..8 {
            stages.assert_sound_on(&stages.arguments(0).len("b", len));
        }
    }
}
