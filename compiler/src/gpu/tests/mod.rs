//! For each pass, where it acts and where it must not. The oracle runs every kernel here after every pass, at sizes for
//! which the host takes the new version.

mod atomics;
mod inner_loops;
mod stencils;
mod subword;
mod tiles;

use crate::testing::{Stages, Verdict};

/// A kernel over `h` rows of `w` elements.
fn over_rows(body: &str, [height, width]: [usize; 2]) -> (Stages, bool) {
    let stages = Stages::of(&format!(
        "use vitric::fetch_add;
        fn k(h: usize, w: usize, a: &[u32], b: &mut [u32], c: &mut [u32]) {{ {body} }}"
    ));
    let len = height.max(8) * width.max(height);
    let arguments = stages.arguments(0).value("h", height).value("w", width);
    let verdict = stages.assert_sound_on(&arguments.len("a", len).len("b", len).len("c", len));
    let Verdict::Returns { ran_groups } = verdict else {
        panic!("the kernel panics: {body}");
    };
    (stages, ran_groups)
}

fn says(stages: &Stages, pass: &str, note: &str) -> bool {
    stages
        .after(pass)
        .notes()
        .iter()
        .any(|text| text.contains(note))
}

#[test]
fn checks_that_ranges_decide_get_a_version_without_them() {
    let acts = |index: &str| {
        let body = format!("for i in 0..h {{ b[i] = c[{index}]; }}");
        over_rows(&body, [20, 20]).0.acts("version_checks")
    };
    assert!(acts("a[i] as usize % 16"));
    assert!(!acts("a[i] as usize"));
}

#[test]
fn a_table_is_staged_if_data_index_it() {
    let acts = |index: &str| {
        let stages = Stages::of(&format!(
            "fn k(table: [u32; 32], a: &[u32], b: &mut [u32]) {{ for i in 0..b.len() {{ b[i] = table[{index} % 32]; }} }}"
        ));
        stages.assert_sound_on(&stages.arguments(0).len("a", 600).len("b", 600));
        stages.acts("stage_tables")
    };
    assert!(acts("a[i] as usize"));
    assert!(!acts("i"));
}

#[test]
fn what_follows_from_a_total_goes_into_every_version() {
    let stages = Stages::of(
        "use vitric::grid::Field;
        fn k(field: &Field<f32, 2>, bins: &mut [u32]) -> u32 {
            let mut sum = 0;
            for c in field.cells() {
                let bin = field[c + [0, 1]] as u32 & 3;
                sum += bin;
                bins[bin as usize] += 1;
            }
            sum
        }",
    );
    assert!(stages.acts("split_interiors") && stages.acts("privatise_or_collapse"));
    for is_software in [false, true] {
        let arguments = stages.arguments(0).grids(&[9, 11], &[]).len("bins", 4);
        stages.assert_sound_on(&arguments.software(is_software));
    }
}

#[test]
fn threads_note_a_panic_only_where_later_pieces_rely_on_the_check() {
    let notes_panics = |before: &str, round: &str| {
        let body = format!(
            "for y in 0..h {{ {before} let mut s = 0; for x in 0..w {{ {round} }} b[y] = s; }}"
        );
        let (stages, ran_groups) = over_rows(&body, [64, 32]);
        assert!(ran_groups);
        let mut vars = stages.after("form_groups").vars.iter();
        vars.any(|variable| variable.name == "_passed")
    };
    for round in ["s += a[y * w + x];", "s = s / 2 + a[x];"] {
        assert!(notes_panics("assert!(c[y] < 9);", round));
        assert!(!notes_panics("", &format!("{round} assert!(c[x] < 9);")));
    }
}
