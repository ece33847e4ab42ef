use super::{over_rows, says};

/// Whether threads share the inner loops of this row.
fn is_segmented(row: &str) -> bool {
    over_rows(&format!("for y in 0..h {{ {row} }}"), [3, 140]).1
}

#[test]
fn threads_share_rounds_that_are_independent_but_for_reductions() {
    assert!(is_segmented(
        "let mut s = 0; for x in 0..w { s += a[y * w + x]; } b[y] = s;"
    ));
    assert!(is_segmented(
        "let mut m = 0; for x in 0..w { m = m.max(b[y * w + x]); } for x in 0..w { b[y * w + x] += m; }"
    ));
    assert!(is_segmented(
        "let mut s = 0; for x in 0..w { s += 1; c[a[y * w + x] as usize] += 1; } b[y] = s;"
    ));
}

#[test]
fn all_threads_read_before_any_overwrites() {
    assert!(is_segmented(
        "let first = b[y * w]; for x in 0..w { b[y * w + x] += first + 1; }"
    ));
    assert!(is_segmented(
        "let skip = b[y * w + 1] as usize % 2; for x in skip..w { b[y * w + x] += 1; }"
    ));
}

#[test]
fn rounds_whose_order_shows_stay_with_one_thread() {
    for row in [
        "let mut s = 0; for x in 0..w { s += a[y * w + x]; b[y * w + x] = s; }",
        "for x in 1..w { b[y * w + x] = b[y * w + x - 1] + a[y * w + x]; }",
        "let mut s = 0; for x in 0..w { s += a[y * w + x]; c[y * w + x] = fetch_add(&mut b[0], 1); } b[y + 1] = s;",
        r#"let mut s = 0; for x in 0..w { s += a[y * w + x]; println!("{x}"); } b[y] = s;"#,
        "c[0] += 1; let mut s = 0; for x in 0..w { s += a[y * w + x]; } b[y] = s;",
    ] {
        assert!(!is_segmented(row), "{row}");
    }
}

#[test]
fn a_long_reduction_in_a_short_loop_is_split() {
    let is_split = |round: &str| {
        let body =
            format!("for y in 0..h {{ let mut s = 0; for x in 0..w {{ {round} }} b[y] = s; }}");
        says(
            &over_rows(&body, [2, 300]).0,
            "form_groups",
            "reduces parts",
        )
    };
    assert!(is_split("s += a[x * h + y];"));
    assert!(!is_split("s += a[x * h + y]; c[x * h + y] = 1;"));
}
