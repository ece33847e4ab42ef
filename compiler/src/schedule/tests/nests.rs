use crate::ir::{Block, Kind};
use crate::testing::{Stages, Verdict};

const SIGNATURE: &str =
    "fn k(n: usize, m: usize, a: &mut [u32], b: &mut [u32], f: &mut [f32], keys: &[u32]) -> u32";

fn compiled(attribute: &str, body: &str) -> Stages {
    Stages::of(&format!(
        "#[vitric::kernel({attribute})] {SIGNATURE} {{ let mut s = 0u32; {body} s }}"
    ))
}

/// The loops, with `P` for a parallel one and `o` for one in order, and those inside each in brackets.
fn shape(block: &Block) -> String {
    let mut text = String::new();
    for statement in block {
        let inside = String::from_iter(statement.kind.blocks().into_iter().map(shape));
        if let Kind::For(repeat) = &statement.kind {
            text.push(if repeat.parallel.is_some() { 'P' } else { 'o' });
            if !inside.is_empty() {
                text += &format!("({inside})");
            }
        } else {
            text += &inside;
        }
    }
    text
}

/// The kernel's loops, once the oracle has passed it on thin, wide and empty boxes.
#[track_caller]
fn scheduled(body: &str) -> String {
    let stages = compiled("", body);
    let mut returns = 0;
    for [n, m] in [[7usize, 7], [9, 4], [3, 8], [1, 5], [5, 1], [4, 0], [0, 0]] {
        let numbers = |step: u32| (0..100).map(move |index| index * step % 23);
        let arguments = (stages.arguments(1).value("n", n).value("m", m))
            .scalars("a", numbers(5))
            .scalars("b", numbers(7))
            .scalars("f", numbers(3).map(|number| number as f32 + 1.0))
            .scalars("keys", numbers(11));
        let verdict = stages.assert_sound_on(&arguments);
        returns += usize::from(matches!(verdict, Verdict::Returns { .. }));
    }
    assert!(returns >= 3, "{body} mostly panics");
    shape(&stages.after("parallelise").body)
}

#[track_caller]
fn assert_refused(attribute: &str, body: &str) {
    let errors = compiled(attribute, body).errors();
    assert!(
        errors.len() == 1 && errors[0].contains("depend on each other"),
        "{body} gives {errors:?}"
    );
}

#[test]
fn time_steps_stay_in_order_around_their_loops() {
    let jacobi = "for _ in 0..m {
        for i in 1..n { b[i] = a[i - 1] + a[i + 1]; }
        for i in 1..n { a[i] = b[i - 1] ^ b[i + 1]; }
    }";
    assert_eq!(scheduled(jacobi), "o(PP)");
    let until_it_settles = "for _ in 0..m {
        let mut change = 0;
        for i in 0..n { change += a[i] / 2; a[i] /= 2; }
        if change == 0 { break; }
        s += change;
    }";
    assert_eq!(scheduled(until_it_settles), "o(P)");
    let substitution = "for i in 0..n {
        let mut sum = 0;
        for j in 0..i { sum += a[i * n + j] * b[j]; }
        b[i] = sum % 7 + 1;
    }";
    assert_eq!(scheduled(substitution), "o(P)");
}

#[test]
fn a_short_loop_needs_no_parallel_level() {
    assert_eq!(scheduled("for i in 1..65 { a[i] += a[i - 1]; }"), "o");
    assert_refused("", "for i in 1..66 { a[i] += a[i - 1]; }");
    assert_refused(
        "",
        "for t in 0..n { for i in 0..64 { a[i] += a[64 + i % 3] ^ b[t]; b[t + 1] = 1; } }",
    );
}

#[test]
fn every_long_loop_needs_one() {
    assert_refused(
        "",
        "for _ in 0..m { for i in 0..n { b[i] = a[i]; } for i in 1..n { a[i] = a[i - 1] + b[i]; } }",
    );
}

#[test]
fn an_inner_loop_whose_order_shows_is_not_parallel() {
    let around = |inner: &str| {
        format!("for t in 0..m {{ for i in 0..n {{ {inner} }} s = s * 3 + b[t]; f[t] += f[99]; }}")
    };
    assert_eq!(
        scheduled(&around("f[99] += a[i] as f32; s ^= a[i];")),
        "o(P)"
    );
    assert_refused("precise", &around("f[99] += a[i] as f32; s ^= a[i];"));
    assert_refused("", &around("println!(\"{i}\"); s ^= a[i];"));
    assert_refused("", &around("a[i] = vitric::fetch_add(&mut s, 1);"));
}

#[test]
fn an_inner_loop_that_only_some_arguments_allow_is_not_parallel() {
    assert_refused(
        "",
        "for _ in 0..n { for i in 0..n { a[i * m] = a[i * m] * 3 + s; } s = a[0] / 2; }",
    );
}

#[test]
fn a_loop_is_split_between_its_components() {
    assert_eq!(
        scheduled("for i in 1..n { a[i] = keys[i]; b[i] = a[i - 1]; }"),
        "PP"
    );
    assert_eq!(
        scheduled("for i in 1..n { b[i] = a[i - 1]; a[i] = keys[i]; }"),
        "PP"
    );
    assert_eq!(
        scheduled("for i in 0..n { a[i] = keys[i]; b[i] = a[i + 1]; }"),
        "PP"
    );
    let three = "for i in 1..n {
        let key = keys[i];
        if key % 3 == 0 { continue; }
        a[i] = key; f[i] = 2.0; b[i] = a[i - 1] + key; s += b[i];
        assert!(key < 99);
    }";
    assert_eq!(scheduled(three), "PP");
}

#[test]
fn a_cycle_is_not_split() {
    for body in [
        "a[i] = b[i - 1]; b[i] = a[i - 1];",
        // Through the same iteration, a value, a variable, a jump and a check.
        "b[i] = a[i - 1] + a[i]; a[i] = keys[i];",
        "let x = b[i]; b[i] = a[i - 1] + x; a[i] = x;",
        "let mut x = 0; if i > 3 { x = a[i - 1]; } b[i] = x; if i > 4 { x = 1; } a[i] = x;",
        "if a[i - 1] == 3 { continue; } a[i] = keys[i];",
        "assert!(a[i - 1] != 3); a[i] = keys[i];",
        "a[i] = keys[i]; println!(\"{}\", a[i - 1]);",
    ] {
        assert_refused("", &format!("for i in 1..n {{ {body} }}"));
    }
}

#[test]
fn a_dependent_loop_sinks_below_parallel_ones() {
    let columns = "for r in 1..n { for c in 0..m { a[r * m + c] += a[(r - 1) * m + c]; } }";
    assert_eq!(scheduled(columns), "P(o)");
    let steps = "for t in 0..m { for r in 0..n { for c in 0..n {
        if c == t { continue; }
        a[r * n + c] = a[r * n + c] * 3 + t as u32;
        s += a[r * n + c];
    } } }";
    assert_eq!(scheduled(steps), "P(o)");
    let with_checks = "for t in 0..n { let x = keys[t]; assert!(x != 10 || m > 0); for c in 0..m { a[c] = a[c] * 3 + x; } }";
    assert_eq!(scheduled(with_checks), "PP(o)");
}

#[test]
fn an_inner_count_is_not_used_where_the_outer_loop_is_empty() {
    for body in [
        "for _ in 0..n { for c in 0..m - 1 { a[c] = a[c] * 3 + 1; } }",
        "for t in 0..n { for r in 0..m - 1 { for c in 0..m - 1 { a[r * m + c] = a[r * m + c] * 3 + t as u32; } } }",
        "for r in 1..n { for c in 1..m - 1 { a[r * m + c] += a[(r - 1) * m + c] + a[r * m + c - 1]; } }",
    ] {
        assert!(scheduled(body).contains('P'));
    }
}

#[test]
fn old_values_that_may_meet_in_different_steps_keep_the_steps_outside() {
    let stages = compiled(
        "",
        "for _ in 0..n { for c in 0..m {
            f[c] = f[c] * 3.0 + 1.0;
            a[(keys[c] + vitric::fetch_add(&mut b[c], 1)) as usize] = f[c] as u32;
        } }",
    );
    assert_eq!(shape(&stages.after("parallelise").body), "o(PP)");
}

#[test]
fn a_dependence_across_columns_keeps_it_outside() {
    let slanted = "for r in 1..n { for c in 1..m { a[r * m + c] += a[(r - 1) * m + c - 1]; } }";
    assert_eq!(scheduled(slanted), "o(P)");
}

#[test]
fn two_dependent_loops_run_by_diagonals() {
    let at = |r: i32, c: i32| format!("a[(r + {} - 1) * w + c + {} - 1]", r + 1, c + 1);
    let nest =
        |body: String| format!("let w = m + 2; for r in 1..n {{ for c in 1..w - 1 {{ {body} }} }}");
    let own = at(0, 0);
    let integral = nest(format!("{own} += {} + {};", at(-1, 0), at(0, -1)));
    assert_eq!(scheduled(&integral), "o(P)");
    let nine_points = nest(format!(
        "{own} = ({} + {} + {} + {}) / 3; s = s.max({own});",
        at(-1, 1),
        at(0, -1),
        at(1, -1),
        at(1, 1)
    ));
    assert_eq!(scheduled(&nine_points), "o(P)");
    assert_eq!(
        scheduled(&format!("for _ in 0..n {{ {nine_points} }}")),
        "o(o(P))"
    );
}

#[test]
fn a_distance_that_is_not_constant_allows_no_diagonals() {
    for body in [
        // A row's first element follows the last of the row before.
        "for c in 0..m { a[r * m + c] += a[r * m + c - 1]; }",
        "for c in 1..m { a[r * m + c] += a[r * m + c - 1] + a[(r - 1) * m + m - c]; }",
        "for c in 1..m { a[r * m + c] += a[r * m + c - 1] + a[(r - 1) * m + c]; s = s * 3 + 1; }",
        "for c in 1..m { a[r * m + c] += a[r * m + c - 1] + a[(r - 1) * m + c]; b[keys[c] as usize] += a[r * m + c]; }",
    ] {
        assert_refused("", &format!("for r in 1..n {{ {body} }}"));
    }
}
