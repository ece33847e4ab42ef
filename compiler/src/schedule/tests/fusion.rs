use super::parallel_loops;
use crate::testing::{Stages, assert_sound};

fn fuses(first: &str, between: &str, second: &str) -> bool {
    let stages = assert_sound(&format!(
        "fn k(a: &mut [u32], b: &mut [u32]) -> u32 {{
            assert!(a.len() >= 40 && b.len() >= 40);
            let mut s = 0;
            for i in 0..39 {{ {first} }}
            {between}
            for i in 0..39 {{ {second} }}
            s
        }}"
    ));
    parallel_loops(&stages) == 1
}

#[test]
fn loops_that_pass_on_their_own_elements_are_fused() {
    assert!(fuses("a[i] += 1;", "", "b[i] = a[i];"));
    assert!(fuses(
        "for k in 0..b[i] % 99 { a[i] ^= k; }",
        "",
        "s += a[i];"
    ));
    assert!(fuses("s += a[i];", "", "b[i] = 0;"));
}

#[test]
fn loops_are_not_fused_across_a_dependence() {
    assert!(!fuses("a[i] += 1;", "", "b[i] = a[i + 1];"));
    assert!(!fuses("s += a[i];", "", "b[i] = s;"));
    assert!(!fuses("a[i] += 1;", "b[0] = a[0];", "b[i] += a[i];"));
    assert!(!fuses(
        "a[i] += 1;",
        r#"println!("between");"#,
        "b[i] = a[i];"
    ));
}

#[test]
fn checks_between_two_loops_move_into_the_inner_one() {
    let source = |head: &str| {
        format!(
            "fn k(h: usize, w: usize, a: &[u32], b: &mut [u32]) {{
            for y in 0..h {{ {head} for x in 0..w {{ b[y * w + x] = x as u32; }} }}
        }}"
        )
    };
    assert!(assert_sound(&source("assert!(y * y % 7 != 5);")).acts("sink_checks"));
    assert!(!assert_sound(&source("assert!(a[y] != 77);")).acts("sink_checks"));
}

#[test]
fn a_loop_whose_last_writer_wins_is_not_fused() {
    let stages = Stages::of(
        "fn k(s: usize, p: &[u32], out: &mut [u32]) {
            for i in 0..p.len() { out[i * s + p[i] as usize % 4] = i as u32; }
            for i in 0..p.len() { out[i * s + 3] = 77; }
        }",
    );
    assert!(!stages.acts("fuse_loops"));
    stages.assert_sound_on(
        &stages
            .arguments(0)
            .value("s", 1)
            .scalars("p", [0; 6])
            .len("out", 30),
    );
}

#[test]
fn a_continue_skips_its_own_loop_alone() {
    assert!(fuses(
        "if a[i] == 1 { continue; } a[i] += 1;",
        "",
        "if a[i] == 3 { continue; } b[i] = a[i];"
    ));
}
