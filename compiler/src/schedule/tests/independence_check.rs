use crate::ir::interpreter::{Code, Ending, Kernel, Settings};
use crate::ir::{Form, Program};
use crate::schedule::parallelise;
use crate::testing::Stages;

/// Runs the variant that checks the promise. If it objects: the writing iteration, the element and the other iteration.
fn objection(body: &str, places: [u32; 3]) -> Option<Vec<u64>> {
    let stages = Stages::of(&format!(
        "fn k(p: &[u32], out: &mut [[u32; 2]]) {{
            #[independent] for i in 0..p.len() {{ let at = p[i] as usize; {body} }}
        }}"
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
    match code
        .run(&arguments.inputs(), Settings::in_order(100_000))
        .ending
    {
        Ending::Returned(_) => None,
        Ending::Panicked(panic) => {
            let shown = panic.message.arguments.iter();
            Some(shown.map(|(_, datum)| datum.bits).collect())
        }
        other => panic!("the kernel {other}"),
    }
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
