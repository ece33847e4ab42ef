use crate::testing::Stages;

/// What the listing says of the field `a`.
fn reach(body: &str) -> String {
    let stages = Stages::of(&format!(
        "use vitric::grid::*;
        fn k(r: i32, a: &Field<f32, 2>, b: &mut Field<f32, 2>) {{ for c in b.grid().cells() {{ {body} }} }}"
    ));
    assert!(!stages.acts("note_reaches"));
    let notes = stages.after("note_reaches").notes();
    assert!(
        notes.contains(&"writes the field `b` with no offset"),
        "{notes:?}"
    );
    let read = notes
        .iter()
        .find_map(|note| note.strip_prefix("reads the field `a` "));
    read.unwrap_or_default().into()
}

#[test]
fn the_reach_spans_all_taps() {
    assert_eq!(reach("b[c] = a[c];"), "with no offset");
    assert_eq!(
        reach("b[c] = a[c + [2, 0]]; for d in -1..=1 { b[c] += a[c + [d, d]]; }"),
        "at offsets -1..=2 in x, -1..=1 in y"
    );
}

#[test]
fn no_reach_is_claimed_that_is_not_known() {
    assert_eq!(
        reach("b[c] = a[c + [r, 0]];"),
        "at offsets that depend on the arguments"
    );
    assert_eq!(
        reach("b[c] = a[c] + a[c + [a[c] as i32, 0]];"),
        "at computed points"
    );
    assert_eq!(reach("b[c] = 1.0;"), "");
}
