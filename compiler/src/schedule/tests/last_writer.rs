use super::parallel_loops;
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
