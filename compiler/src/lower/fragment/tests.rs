use super::{Drawing, Role};
use crate::testing::Stages;

fn each_drawing<T>(source: &str, look: impl Fn(&Drawing) -> T) -> Vec<T> {
    let stages = Stages::of(source);
    let Some(Ok(dialect)) = &stages.compiled().fragment else {
        panic!("refused: {:?}", stages.fragment_shaders());
    };
    dialect.drawings.iter().map(look).collect()
}

/// One loop over `i`, in which `k` is an index that iterations may share.
fn scatter(body: &str) -> String {
    format!(
        "fn k(keys: &[u32], h: &mut [[u32; 2]], out: &mut [u32]) {{
            #[independent]
            for i in 0..keys.len() {{ let k = keys[i] as usize; {body} }}
        }}"
    )
}

fn takes_rounds(source: &str) -> bool {
    each_drawing(source, |drawing| drawing.section(&Role::Saved).is_some()).contains(&true)
}

/// One loop that counts in the first `m` elements, and does more from `n` on. They overlap only if it has one
/// iteration.
fn counting(before: &str, after: &str) -> String {
    format!(
        "fn k(m: usize, n: usize, keys: &[u32], h: &mut [u32], out: &mut [u32]) {{
            for i in 0..keys.len() {{ let k = keys[i] as usize % m; {before} h[k] += 1; {after} }}
        }}"
    )
}

#[test]
fn an_access_that_may_follow_an_update_of_its_place_can_end_the_round() {
    for after in ["out[i] = h[n + i];", "h[n + i] = 7;", "h[n + k] |= 4;"] {
        assert!(takes_rounds(&counting("", after)), "{after}");
    }
    assert!(takes_rounds(&counting("h[n + i] = 7;", "")));
}

#[test]
fn other_accesses_do_not() {
    assert!(!takes_rounds(&counting("out[i] = h[n + i];", "")));
    for after in ["h[n + k] += 2;", "out[i] = 7;"] {
        assert!(!takes_rounds(&counting("", after)), "{after}");
    }
}

#[test]
fn only_a_load_after_a_store_is_served_from_a_list() {
    let recalls = |body| each_drawing(&scatter(body), |drawing| drawing.recalled.len());
    assert_eq!(recalls("h[k][0] = 1; out[i] = h[k + 1][0];"), [1]);
    assert_eq!(recalls("out[i] = h[k + 1][0]; h[k][0] = 1;"), [0]);
    assert_eq!(recalls("h[k][0] = 1; out[i] = h[k + 1][1];"), [0]);
    assert_eq!(
        recalls("if k > 2 { h[k][0] = 1; } else { out[i] = h[k + 1][0]; }"),
        [0]
    );
    assert_eq!(
        recalls("#[serial] for j in 0..k { out[i] = h[j][0]; h[k][0] = 1; }"),
        [1]
    );
}

#[test]
fn a_buffer_is_drawn_if_its_elements_tell_their_iteration() {
    let targets = |store| {
        let source = format!(
            "fn k(n: usize, at: &[u32], out: &mut [u32]) {{
                #[independent] for i in 0..n {{ {store} }}
            }}"
        );
        each_drawing(&source, |drawing| drawing.owners.targets.len())
    };
    assert_eq!(targets("out[2 * i] = 1; out[2 * i + 1] = 2;"), [1]);
    assert_eq!(targets("out[2 * i] = 1; out[3 * i + n] = 2;"), [0]);
    assert_eq!(targets("out[at[i] as usize] = 1;"), [0]);
}

#[test]
fn the_last_writer_is_searched_for_only_if_an_iteration_may_take_rounds() {
    let drops = |store| {
        let source = format!(
            "fn k(n: usize, at: &[u32], out: &mut [u32]) {{
                for i in 0..at.len() {{ {store} }}
            }}"
        );
        Stages::of(&source).acts("drop_last_writer_search")
    };
    assert!(drops("out[at[i] as usize] = i as u32;"));
    assert!(!drops(
        "#[serial] for j in 0..n { out[at[i] as usize + j] = i as u32; }"
    ));
}

#[test]
fn shared_updates_go_by_scratch_only_if_they_are_of_usize() {
    let gathers = |ty| {
        let source = format!(
            "fn k(keys: &[u32]) -> [{ty}; 4] {{
                let mut counts = [0; 4];
                for i in 0..keys.len() {{ counts[keys[i] as usize % 4] += 1; }}
                counts
            }}"
        );
        Stages::of(&source).acts("gather_usize_sums")
    };
    assert!(gathers("usize"));
    assert!(!gathers("u32"));
}

#[test]
fn an_old_value_is_refused_only_if_it_is_used() {
    let needs = |update| {
        let source = format!(
            "use vitric::fetch_add;
            #[kernel]
            fn k(keys: &[u32], h: &mut [u32], out: &mut [u32]) {{
                for i in 0..keys.len() {{ {update} fetch_add(&mut h[keys[i] as usize], 1); }}
            }}"
        );
        Stages::of(&source).fragment_shaders().err()
    };
    assert_eq!(needs(""), None);
    assert_eq!(
        needs("out[i] =").as_deref(),
        Some("the old value of an atomic operation")
    );
}
