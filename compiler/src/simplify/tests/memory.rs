use super::in_a_loop;
use crate::ir::Kind;
use crate::testing::assert_sound;

#[test]
fn a_stored_value_is_forwarded_past_stores_that_cannot_alias() {
    assert!(
        in_a_loop("b[2 * i] = 1; b[2 * i + 1] = 2; b[2 * i + 1] += b[2 * i];")
            .acts("forward_stores")
    );
    assert!(
        !in_a_loop("b[2 * i] = 1; b[2 * i + n % 2] = 2; b[2 * i + 1] = b[2 * i];")
            .acts("forward_stores")
    );
}

#[test]
fn a_store_that_a_jump_may_leave_standing_is_kept() {
    assert!(in_a_loop("b[i] = 1; b[i] = 2;").acts("forward_stores"));
    assert!(!in_a_loop("b[i] = 1; if i > n { continue; } b[i] = 2;").acts("forward_stores"));
}

#[test]
fn an_element_that_every_round_updates_stays_in_a_register() {
    assert!(in_a_loop("for x in a { b[i] ^= x; }").acts("promote_elements"));
    assert!(!in_a_loop("for x in a { if *x > 2 { b[i] ^= x; } }").acts("promote_elements"));
    assert!(
        !in_a_loop("for x in a { b[2 * i] ^= x; b[2 * i + n % 2] += 1; }").acts("promote_elements")
    );
}

#[test]
fn a_variable_is_read_before_a_loop_that_leaves_it_alone() {
    let source = |update: &str| {
        format!(
            "fn k(n: usize, b: &mut [u32]) {{ for x in b {{ let mut s = 1; s += *x; for _ in 0..n {{ *x ^= s; {update} }} }} }}"
        )
    };
    assert!(assert_sound(&source("")).acts("hoist_loads"));
    assert!(!assert_sound(&source("s += 1;")).acts("hoist_loads"));
}

#[test]
fn scratch_that_fusion_has_made_needless_is_dropped() {
    let source = |index: &str| {
        format!(
            "fn k(b: &mut [u32]) {{
            let mut twice = vec![0; b.len()];
            for i in 0..b.len() {{ twice[i] = 2 * b[i]; }}
            for i in 0..b.len() {{ b[i] = twice[{index}]; }}
        }}"
        )
    };
    assert!(assert_sound(&source("i")).acts("drop_scratch"));
    assert!(!assert_sound(&source("i / 2")).acts("drop_scratch"));
}

#[test]
fn an_element_that_is_only_stored_to_is_not_loaded() {
    let stages = in_a_loop("for _ in 0..n { b[i / 2] = 1; }");
    assert!(stages.acts("promote_elements"));
    let loads_buffer =
        |kind: &Kind| matches!(kind, Kind::Load(_, place) if place.first_index().is_some());
    assert_eq!(stages.after("promote_elements").count(loads_buffer), 0);
}

#[test]
fn a_load_that_nothing_uses_is_dropped_before_it_can_race() {
    for unused in ["b[i + 1]", "b[i + 1] as usize + 7"] {
        assert!(
            in_a_loop(&format!("let unused = {unused}; b[i] = u32::MAX;")).acts("drop_dead_loads")
        );
    }
    assert!(!in_a_loop("let x = a[i]; assert!(x != 77); b[i] = 1;").acts("drop_dead_loads"));
}
