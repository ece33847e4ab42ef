//! For each pass, where it acts and where it must not. The oracle runs every kernel here after every pass, at sizes for
//! which the host takes the new version.

mod inner_loops;
mod scatters;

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
fn a_product_is_tiled_unless_its_inner_loop_has_an_effect() {
    let product = |more: &str| {
        let body = format!(
            "for y in 0..h {{ for x in 0..h {{
                let mut s = 0;
                for k in 0..w {{ s += a[y * w + k] * a[k * h + x]; {more} }}
                b[y * h + x] = s;
            }} }}"
        );
        let (stages, _) = over_rows(&body, [18, 34]);
        says(&stages, "form_groups", "stages `a[..]`")
    };
    assert!(product(""));
    assert!(!product("c[s as usize % 4] += 1;"));
    assert!(!product("if s > 900 { break; }"));
}

#[test]
fn a_transpose_goes_through_a_tile_where_one_fits() {
    let transpose = |more: &str| {
        let body = format!(
            "for y in 0..h {{ for x in 0..w {{ let v = a[y * w + x]; b[x * h + y] = v; {more} }} }}"
        );
        over_rows(&body, [40, 34])
    };
    assert!(transpose("").1);
    // Beside the larger copy of a histogram there is no room for a tile.
    let (stages, _) = transpose("c[v as usize] += 1;");
    assert!(says(&stages, "form_groups", "pass through shared memory"));
    assert!(says(&stages, "form_groups", "up to 3584 elements"));
}

#[test]
fn a_stencil_is_coarsened_if_its_body_is_straight() {
    let stencil = |store: &str| {
        let body = format!(
            "for y in 1..h - 1 {{ for x in 1..w - 1 {{
                let i = y * w + x;
                let s = a[i - 1] + a[i + 1] + a[i - w] + a[i + w];
                {store}
            }} }}"
        );
        over_rows(&body, [21, 20]).0.acts("coarsen_stencils")
    };
    assert!(stencil("b[i] = s;"));
    assert!(!stencil("if s > 3 { b[i] = s; }"));
}

#[test]
fn checks_that_ranges_decide_get_a_version_without_them() {
    let acts = |index: &str| {
        let body = format!("for i in 0..h {{ b[i] = c[{index}]; }}");
        over_rows(&body, [20, 20]).0.acts("split_versions")
    };
    assert!(acts("a[i] as usize % 16"));
    assert!(!acts("a[i] as usize"));
}

#[test]
fn an_invocation_owns_the_words_of_bytes_stored_without_gaps() {
    let of = |body: &str| {
        let stages = Stages::of(&format!(
            "fn k(a: &[u8], b: &mut [u8]) {{ for i in 0..a.len() / 2 {{ {body} }} }}"
        ));
        for offset in 0..4 {
            stages.assert_sound_on(
                &stages
                    .arguments(0)
                    .len("a", 90)
                    .len("b", 200)
                    .offset("b", offset),
            );
        }
        stages
    };
    assert!(of("b[i] = a[i];").acts("own_words"));
    assert!(of("if a[i] > 2 { b[i] = 0 } else { b[i] = 255 }").acts("join_stores"));
    assert!(!of("b[2 * i] = a[i];").acts("own_words"));
    assert!(of("b[4 * i] = a[2 * i]; b[4 * i + 1] = a[2 * i + 1];").acts("merge_neighbours"));
    of("b[4 * i] = 1; if a[i] > 2 { b[4 * i + 2] = b[4 * i]; } b[4 * i + 1] = b[4 * i + 2];");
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
