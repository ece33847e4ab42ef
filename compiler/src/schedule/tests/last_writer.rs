use super::parallel_loops;
use crate::ir::interpreter::{Ending, Settings};
use crate::testing::{Stages, Verdict};

fn scatter(helpers: &str, body: &str) -> Stages {
    Stages::of(&format!(
        "{helpers} fn k(s: usize, p: &[u32], out: &mut [u32]) {{ for i in 0..p.len() {{ {body} }} }}"
    ))
}

fn run(stages: &Stages, stride: usize, places: &[u32]) -> Verdict {
    let arguments = stages.arguments(0).value("s", stride).len("out", 40);
    stages.assert_sound_on(&arguments.scalars("p", places.iter().copied()))
}

#[test]
fn stores_at_computed_places_never_ask_anything_of_the_arguments() {
    for body in [
        "out[p[i] as usize] = i as u32;",
        "let rgb = &mut out[p[i] as usize..][..3]; rgb[0] = i as u32; rgb[1] = 1; rgb[2] = 2;",
        "out[(i * s).min(3) + i] = i as u32; out[i + 1] = 1;",
        "out[(i + s) / 2] = i as u32; out[i * s] = 7;",
        "out[i + (p[i] as usize).min(s)] = i as u32;",
        "out[i * s + p[i] as usize % 4] = i as u32;",
    ] {
        let stages = scatter("", body);
        for stride in [0, 1, 4] {
            assert!(
                matches!(
                    run(&stages, stride, &[3, 0, 2, 2, 1, 0]),
                    Verdict::Returns { .. }
                ),
                "{body}"
            );
        }
    }
}

#[test]
fn the_host_spares_the_inspectors_where_the_arguments_allow() {
    assert_eq!(
        parallel_loops(&scatter("", "out[p[i] as usize] = i as u32;")),
        3
    );
    assert_eq!(
        parallel_loops(&scatter("", "out[i * s + p[i] as usize % 4] = i as u32;")),
        1 + 3
    );
    assert_eq!(
        parallel_loops(&scatter("", "out[i * 4 + p[i] as usize % 4] = i as u32;")),
        1
    );
    assert_eq!(parallel_loops(&scatter("", "out[p[i] as usize] = 7;")), 1);
}

#[test]
fn inspectors_print_nothing_and_leave_the_panic_to_a_loop_that_does() {
    let helper = r#"fn loud(at: u32) -> usize { println!("{at}"); at as usize }"#;
    let stages = scatter(helper, "out[loud(p[i])] = i as u32;");
    assert!(matches!(
        run(&stages, 0, &[3, 0, 3]),
        Verdict::Returns { .. }
    ));
    assert_eq!(run(&stages, 0, &[0, 1, 99]), Verdict::Panics);
}

#[test]
fn an_index_that_the_loop_writes_is_refused() {
    let source = "fn k(q: &mut [u32], out: &mut [u32]) { for i in 0..q.len() { q[i] /= 2; out[q[i] as usize] = i as u32; } }";
    assert!(Stages::of(source).errors()[0].contains("depends on what the loop writes"));
}

#[test]
fn inspectors_leave_out_what_needs_an_old_value() {
    for other in [
        "counts[p[i] as usize] += 1;",
        "let at = fetch_add(&mut counts[0], 1); if at < 2 { log[at] = 1; }",
    ] {
        let stages = Stages::of(&format!(
            "use vitric::fetch_add;
            fn k(s: usize, p: &[u32], out: &mut [u32], log: &mut [u32]) -> usize {{
                let mut counts = [0usize; 4];
                for i in 0..p.len() {{ out[p[i] as usize] = i as u32; {other} }}
                counts[0]
            }}"
        ));
        let arguments = stages
            .arguments(0)
            .len("out", 4)
            .len("log", 2)
            .scalars("p", [3, 0, 3]);
        assert!(matches!(
            stages.assert_sound_on(&arguments),
            Verdict::Returns { .. }
        ));
    }
}

#[test]
fn a_branch_on_an_old_value_around_the_store_is_refused() {
    let stages = Stages::of(
        "fn k(p: &[u32], out: &mut [u32]) {
            let mut n = 0u32;
            for i in 0..p.len() { if vitric::fetch_add(&mut n, 1) < 3 { out[p[i] as usize] = i as u32; } }
        }",
    );
    assert!(stages.errors()[0].contains("depends on what the loop writes"));
}

#[test]
fn a_helpers_panic_is_left_to_the_loop_too() {
    let helpers = r#"
        fn small(at: u32) { assert!(at < 40); }
        fn place(at: u32) -> usize { println!("{at}"); small(at); at as usize }"#;
    let stages = scatter(helpers, "out[place(p[i])] = i as u32;");
    assert!(matches!(
        run(&stages, 0, &[3, 0, 3]),
        Verdict::Returns { .. }
    ));

    let inputs = stages
        .arguments(0)
        .len("out", 40)
        .scalars("p", [0, 1, 99, 2])
        .inputs();
    let outcome = stages
        .after("parallelise")
        .code()
        .run(&inputs, Settings::in_order(100_000));
    assert!(matches!(outcome.ending, Ending::Panicked(_)));
    assert_eq!(outcome.lines.len(), 3);
}
