use crate::testing::Stages;

/// A loop over bytes, which the oracle runs with `b` at each place in a word.
fn over_bytes(body: &str) -> Stages {
    let stages = Stages::of(&format!(
        "fn k(a: &[u8], b: &mut [u8], c: &mut [u32]) {{ for i in 0..a.len() / 2 {{ {body} }} }}"
    ));
    for offset in 0..4 {
        let arguments = stages.arguments(0).len("a", 90).len("b", 200).len("c", 90);
        stages.assert_sound_on(&arguments.offset("b", offset));
    }
    stages
}

#[test]
fn an_invocation_owns_the_words_of_bytes_stored_without_gaps() {
    let acts = |body| over_bytes(body).acts("coarsen_narrow_stores");
    assert!(acts("b[i] = a[i];"));
    assert!(acts(
        "b[180 - 3 * i] = 1; b[181 - 3 * i] = a[i]; b[182 - 3 * i] += 1;"
    ));
    assert!(!acts("b[2 * i] = a[i];"));
    assert!(!acts("if a[i] > 2 { continue; } b[i] = 1;"));
}

#[test]
fn branches_that_end_in_a_store_to_one_narrow_place_share_it() {
    let acts = |body| over_bytes(body).acts("join_stores");
    assert!(acts("if a[i] > 2 { b[i] = 0 } else { b[i] = 255 }"));
    assert!(!acts(
        "if a[i] > 2 { b[2 * i] = 0 } else { b[2 * i + 1] = 255 }"
    ));
    assert!(!acts(
        "if a[i] > 2 { b[i] = 0; c[i] = b[i] as u32 } else { b[i] = 255 }"
    ));
    assert!(!acts("if a[i] > 2 { c[i] = 0 } else { c[i] = 255 }"));
}

#[test]
fn neighbouring_bytes_are_merged_unless_something_between_depends_on_them() {
    let acts = |body| over_bytes(body).acts("merge_neighbours");
    assert!(acts("b[4 * i] = a[2 * i]; b[4 * i + 1] = a[2 * i + 1];"));
    assert!(!acts(
        "b[4 * i] = 1; if a[i] > 2 { c[i] = b[4 * i + i % 2] as u32; } b[4 * i + 1] = 2;"
    ));
    assert!(!acts(
        "let at = c[i] as usize; c[i] = (b[at] ^ b[at + 1]) as u32;"
    ));
    over_bytes(
        "b[4 * i] = 1; if a[i] > 2 { b[4 * i + 2] = b[4 * i]; } b[4 * i + 1] = b[4 * i + 2];",
    );
}
