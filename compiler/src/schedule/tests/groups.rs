use crate::ir::Kind;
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
