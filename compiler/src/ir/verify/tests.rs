use super::verify_kernel;
use crate::ir::{Form, Kind, Plan, Task};
use crate::testing::Stages;

const SOURCE: &str = "fn k(a: &[u32], b: &mut [u32]) -> u32 {
    let sum: u32 = a.iter().sum();
    for x in b.iter_mut() { *x = sum; }
    sum
}";

#[track_caller]
fn assert_refused(fault: &str, change: impl Fn(&mut Plan)) {
    let stages = Stages::of(SOURCE);
    let stage = stages.after("split");
    let mut plan = stage.plan().unwrap().clone();
    change(&mut plan);
    let found = verify_kernel(stage, Form::Split, Some(&plan)).unwrap_err();
    assert!(found.contains(fault), "{found}");
}

#[test]
fn the_host_sees_only_what_it_has_fetched() {
    assert_refused("outside its definition's scope", |plan| {
        plan.host
            .retain(|statement| !matches!(statement.kind, Kind::Fetch(_)))
    });
    assert_refused("fetches what no task has defined", |plan| {
        plan.host
            .retain(|statement| !matches!(statement.kind, Kind::Launch(_)))
    });
}

#[test]
fn a_task_sees_only_what_was_launched_before_it() {
    assert_refused("in task 1, a value is used outside", |plan| {
        plan.host
            .retain(|statement| !matches!(statement.kind, Kind::Launch(0)))
    });
}

#[test]
fn the_host_does_none_of_a_tasks_work() {
    assert_refused("the host does the device's work", |plan| {
        let Task::Parallel(nest, span) = plan.tasks[0].clone() else {
            panic!("the sum comes first")
        };
        plan.host.insert(0, Kind::For(nest).at(span));
    });
}

#[test]
fn a_statement_stands_only_in_the_forms_that_have_it() {
    let stages = Stages::of(SOURCE);
    let found = verify_kernel(stages.after("parallelise"), Form::Sequential, None).unwrap_err();
    assert_eq!(
        found,
        "a statement stands before or after its time (line 2)"
    );
    let stages = Stages::of(
        "use vitric::grid::*; #[vitric::kernel] fn k(a: &mut Field<f32, 1>) { for c in a.cells() { a[c] = 1.0; } }",
    );
    let found = verify_kernel(stages.after("parallelise"), Form::Indexed, None).unwrap_err();
    assert!(found.starts_with("Point"), "{found}");
}

#[test]
fn a_reduction_belongs_to_a_loop_around_it() {
    let stages = Stages::of(SOURCE).tamper("parallelise", |_, body| {
        let sum = body
            .iter()
            .position(|statement| statement.kind.is_parallel())
            .unwrap();
        body.truncate(sum + 1);
        if let Kind::For(nest) = &mut body[sum].kind {
            nest.parallel = None;
        }
    });
    let found = verify_kernel(stages.after("parallelise"), Form::Parallel, None).unwrap_err();
    assert!(
        found.starts_with("no loop around here has this reduction"),
        "{found}"
    );
}
