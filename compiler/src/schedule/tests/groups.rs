use crate::ir::Kind;
use crate::ir::interpreter::{Ending, Settings};
use crate::testing::Stages;

fn in_groups(body: &str) -> Stages {
    let stages = Stages::of(&format!(
        "use vitric::fetch_add;
        fn k(a: &[u32], b: &mut [u32], c: &mut [u32]) {{ #[groups] for g in 0..a.len() / 128 {{ {body} }} }}"
    ));
    stages.assert_sound_on(
        &stages
            .arguments(0)
            .len("a", 256)
            .len("b", 256)
            .len("c", 256),
    );
    stages
}

fn barriers(stages: &Stages) -> usize {
    stages
        .after("place_barriers")
        .count(|kind| matches!(kind, Kind::Barrier(_)))
}

#[test]
fn a_running_total_over_threads_is_a_scan() {
    let stages = in_groups(
        "let mut s = 0; #[threads] for t in 0..128 { b[g * 128 + t] = s; s += a[g * 128 + t]; }",
    );
    let scans = |kind: &Kind| matches!(kind, Kind::For(threads) if threads.scans());
    assert_eq!(stages.after("parallelise").count(scans), 1);
}

#[test]
fn a_total_that_feeds_its_own_terms_is_refused() {
    let source = "fn k(b: &mut [u32]) { #[groups] for g in 0..2 {
        let mut s = 1; #[threads] for t in 0..128 { b[g * 128 + t] = s; s += s / 2; }
    } }";
    assert!(Stages::of(source).errors()[0].contains("depend on each other"));
}

#[test]
fn atomics_whose_old_values_are_used_have_a_barrier_between_them() {
    let two_loops = |first: &str, second: &str| {
        barriers(&in_groups(&format!(
            "let mut n = [0u32; 2];
            #[threads] for t in 0..128 {{ let at = a[g * 128 + t] as usize % 2; {first} }}
            #[threads] for t in 0..128 {{ let at = a[g * 128 + t] as usize / 2 % 2; {second} }}"
        )))
    };
    let update = "n[at] += 1;";
    let commuting = two_loops(update, update);
    assert_eq!(two_loops(update, "n[at] ^= 1;"), commuting + 1);
    assert_eq!(
        two_loops(update, "c[g * 128 + t] = fetch_add(&mut n[at], 1);"),
        commuting + 1
    );
    assert_eq!(
        two_loops("b[g * 128 + t] = fetch_add(&mut n[at], 1);", update),
        commuting + 1
    );
}

#[test]
fn a_scans_inspector_does_not_check_the_overflow_of_a_reduction() {
    in_groups(
        "let mut s = 0;
        let mut product = 1usize << 31;
        #[threads] for t in 0..128 { b[g * 128 + t] = s; s += a[t]; product *= t; }
        c[g] = product as u32;",
    );
}

#[test]
fn a_scans_inspector_leaves_the_panic_to_a_loop_that_prints() {
    let stages = Stages::of(
        r#"fn k(a: &[u32], b: &mut [u32]) { #[groups] for g in 0..2 {
            let mut s = 0;
            #[threads] for t in 0..4 { println!("{t}"); b[g * 4 + t] = s; s += a[a[t] as usize]; }
        } }"#,
    );
    let inputs = stages
        .arguments(0)
        .scalars("a", [0, 1, 99, 1])
        .len("b", 8)
        .inputs();
    let outcome = stages
        .after("parallelise")
        .code()
        .run(&inputs, Settings::in_order(100_000));
    assert!(matches!(outcome.ending, Ending::Panicked(_)));
    assert_eq!(outcome.lines.len(), 3);
}

#[test]
fn a_reduction_that_no_thread_takes_part_in_leaves_its_element_alone() {
    for (ty, update) in [
        ("u32", "*e += t as u32"),
        ("u32", "*e &= t as u32"),
        ("f32", "*e = e.max(t as f32)"),
    ] {
        let stages = Stages::of(&format!(
            "fn k(w: usize, out: &mut [{ty}]) {{ #[groups] for g in 0..3 {{ for x in 0..4 {{
                #[threads] for t in 0..64 {{ if x < w {{ let e = &mut out[g * w + x]; {update}; }} }}
            }} }} }}"
        ));
        stages.assert_sound_on(&stages.arguments(0).value("w", 2).len("out", 8));
    }
}
