use crate::ir::interpreter::{Code, Ending, Kernel, Settings};
use crate::ir::{Form, Program};
use crate::schedule::parallelise;
use crate::testing::Stages;

/// Runs the variant that checks the promise. If it objects: the writing iteration, the element and the other iteration.
fn objection(body: &str, places: [u32; 3]) -> Option<Vec<u64>> {
    let each = format!("#[independent] for i in 0..p.len() {{ let at = p[i] as usize; {body} }}");
    objection_to(&each, places)
}

/// The same for each of several rounds of a loop over threads. It gives two threads and the element.
fn objection_of_threads(body: &str, places: [u32; 3]) -> Option<Vec<u64>> {
    let groups = format!(
        "#[groups] for out in out.chunks_exact_mut(4) {{
            let mut tile = [0u32; 4];
            #[serial] for round in 0..2 {{
                #[threads] #[independent]
                for i in 0..p.len() {{ let at = (p[i] as usize + round) % 4; {body} }}
            }}
            out[0][1] = tile[0];
        }}"
    );
    objection_to(&groups, places)
}

/// What the panic shows when iterations run in order. Other orders must agree on whether there is one.
fn objection_to(body: &str, places: [u32; 3]) -> Option<Vec<u64>> {
    let stages = Stages::of(&format!(
        "fn k(p: &[u32], out: &mut [[u32; 2]]) {{ {body} }}"
    ));
    let mut program = Program::clone(stages.before("parallelise"));
    program.checks_promises = true;
    assert!(parallelise(&mut program).is_ok());
    let code = Code::of(Kernel {
        program: &program,
        form: Form::Parallel,
        plan: None,
        invocation: None,
    });
    let arguments = stages.arguments(0).scalars("p", places).len("out", 9);
    let run = |shuffle| {
        let settings = Settings {
            shuffle,
            ..Settings::in_order(100_000)
        };
        match code.run(&arguments.inputs(), settings).ending {
            Ending::Returned(_) => None,
            Ending::Panicked(panic) => {
                let shown = panic.message.arguments.iter();
                Some(shown.map(|(_, datum)| datum.bits).collect())
            }
            other => panic!("the kernel {other}"),
        }
    };
    let in_order = run(None);
    for seed in 0..20 {
        assert_eq!(run(Some(seed)).is_some(), in_order.is_some(), "{body}");
    }
    in_order
}

#[test]
fn two_stores_to_one_scalar_break_the_promise() {
    let body = "out[at][0] = i as u32;";
    assert_eq!(objection(body, [5, 4, 3]), None);
    assert_eq!(objection(body, [5, 4, 5]), Some(vec![2, 5, 0]));
}

#[test]
fn a_load_of_what_another_iteration_stores_breaks_it() {
    let body = "out[i][0] = out[at][0] + 1;";
    assert_eq!(objection(body, [0, 8, 8]), None);
    assert_eq!(objection(body, [0, 8, 1]), Some(vec![1, 1, 2]));
}

#[test]
fn only_the_parts_that_are_used_count() {
    assert_eq!(
        objection("let pair = out[at]; out[i][0] = pair[1];", [1, 2, 0]),
        None
    );
}

#[test]
fn an_atomic_update_may_meet_only_its_like() {
    let body = "out[i / 2][0] += 1; out[4 + i][1] = out[at][0];";
    assert_eq!(objection(body, [3, 3, 1]), None);
    assert_eq!(objection(body, [3, 3, 0]), Some(vec![1, 0, 0]));

    let mixed = "out[i / 2][0] += 1; out[at + i / 2][0] |= 4;";
    assert_eq!(objection(mixed, [3, 4, 5]), None);
    assert!(objection(mixed, [1, 4, 5]).is_some());
}

#[test]
fn threads_that_store_to_one_scalar_break_the_promise() {
    for (body, element) in [("tile[at] = i as u32;", 1), ("out[at][0] = i as u32;", 1)] {
        assert_eq!(objection_of_threads(body, [1, 0, 3]), None);
        assert_eq!(
            objection_of_threads(body, [1, 0, 1]),
            Some(vec![0, 2, element])
        );
    }
}

#[test]
fn threads_may_share_what_none_of_them_writes() {
    let body = "let seen = tile[p[i] as usize]; if i == 1 { tile[i] = seen; } out[i][0] = seen;";
    assert_eq!(objection_of_threads(body, [3, 3, 3]), None);
    assert_eq!(objection_of_threads(body, [0, 1, 0]), None);
    for places in [[1, 1, 0], [0, 1, 1], [1, 0, 1]] {
        assert!(objection_of_threads(body, places).is_some(), "{places:?}");
    }
}

#[test]
fn a_thread_may_load_what_it_alone_updates() {
    let body = "out[i][0] = tile[p[i] as usize]; tile[i / 2] += 1;";
    assert_eq!(objection_of_threads(body, [3, 3, 1]), None);
    for places in [[0, 3, 3], [3, 0, 3], [1, 3, 3]] {
        assert!(objection_of_threads(body, places).is_some(), "{places:?}");
    }
}
