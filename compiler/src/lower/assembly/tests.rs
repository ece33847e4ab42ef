use crate::ir::{self, Barrier, Feature, Kind, Op, Statement};
use crate::testing::Stages;

/// How many statements of a task's shader and its functions pass the test, on a device that has these features.
fn count(
    stages: &Stages,
    task: usize,
    features: &[Feature],
    test: impl Fn(&Kind) -> bool,
) -> usize {
    let dialect = &stages.compiled().compute;
    let program = &dialect.program;
    let entry = &dialect.lowered.shaders[task].body;
    let functions = program
        .functions_of(entry)
        .into_iter()
        .map(|index| &program.functions[index].body);
    let mut found = 0;
    for body in functions.chain([entry]) {
        let mut body = body.clone();
        ir::rewrite(
            &mut body,
            &mut |Statement { kind, span }, block| match kind {
                Kind::If(condition, then, otherwise) => match program.values[condition].op {
                    Op::Has(feature) if features.contains(&feature) => block.extend(then),
                    Op::Has(_) => block.extend(otherwise),
                    _ => block.push(Kind::If(condition, then, otherwise).at(span)),
                },
                _ => block.push(kind.at(span)),
            },
        );
        ir::visit(&body, &mut |statement| {
            found += usize::from(test(&statement.kind))
        });
    }
    found
}

fn is_barrier(kind: &Kind) -> bool {
    matches!(kind, Kind::Barrier(barrier) if *barrier != Barrier::Fence)
}

fn is_subgroup(kind: &Kind) -> bool {
    matches!(kind, Kind::Subgroup(..))
}

fn is_exchange(kind: &Kind) -> bool {
    matches!(kind, Kind::CompareExchange { .. })
}

fn sums(how_many: usize) -> Stages {
    let each = |line: fn(usize) -> String| String::from_iter((0..how_many).map(line));
    Stages::of(&format!(
        "fn k(x: &[f32], out: &mut [f32]) {{ {} for &x in x {{ {} }} {} }}",
        each(|n| format!("let mut s{n} = 0.0;")),
        each(|n| format!("s{n} += x * {n}.5;")),
        each(|n| format!("out[{n}] = s{n};")),
    ))
}

#[test]
fn the_barriers_of_a_tree_do_not_grow_with_its_reductions() {
    for how_many in [1, 6, 60] {
        assert_eq!(count(&sums(how_many), 1, &[], is_barrier), 9);
    }
}

#[test]
fn subgroups_combine_eight_sums_between_two_barriers() {
    let barriers = |how_many| count(&sums(how_many), 1, &[Feature::Subgroups], is_barrier);
    assert_eq!([barriers(1), barriers(8), barriers(9)], [2, 2, 4]);
}

#[test]
fn subgroups_do_not_take_the_maximum_of_floats_which_may_be_nan() {
    let stages = Stages::of(
        "fn k(x: &[f32]) -> f32 { let mut top = 0f32; for &x in x { top = top.max(x); } top }",
    );
    assert_eq!(count(&stages, 0, &[Feature::Subgroups], is_subgroup), 0);
}

#[test]
fn only_a_scan_of_integers_uses_subgroups() {
    let subgroups = |ty: &str| {
        let stages = Stages::of(&format!(
            "fn k(x: &[{ty}], out: &mut [{ty}]) {{
                #[groups]
                for (x, out) in x.chunks_exact(128).zip(out.chunks_exact_mut(128)) {{
                    let mut total = 0 as {ty};
                    #[threads]
                    for t in 0..128 {{ out[t] = total; total += x[t]; }}
                }}
            }}"
        ));
        assert!(stages.shaders()[0].contains("scan_total("));
        count(&stages, 0, &[Feature::Subgroups], is_subgroup)
    };
    assert_eq!([subgroups("u32"), subgroups("f32")], [3, 0]);
}

#[test]
fn only_the_updates_that_a_device_lacks_are_loops() {
    let exchanges = |ty: &str, operator: &str, features: &[Feature]| {
        let source = format!(
            "fn k(x: &[{ty}], sums: &mut [{ty}]) {{ for &x in x {{ sums[x as usize] {operator} x; }} }}"
        );
        let stages = Stages::of(&source);
        let last = stages.shaders().len() - 1;
        let panics = usize::from(
            stages.compiled().compute.lowered.shaders[last]
                .panic
                .is_some(),
        );
        count(&stages, last, features, is_exchange) - panics
    };
    assert_eq!(exchanges("u32", "+=", &[]), 0);
    assert_eq!(exchanges("f32", "+=", &[Feature::FloatAtomics]), 0);
    assert_eq!(exchanges("f32", "+=", &[]), 1);
    assert_eq!(exchanges("u32", "*=", &[]), 1);
    assert_eq!(exchanges("u8", "+=", &[]), 1);
}

#[test]
fn few_rounds_of_threads_are_written_out_and_many_are_a_loop() {
    let calls = |threads: u32| {
        let stages = Stages::of(&format!(
            "fn k(out: &mut [u32]) {{
                #[groups]
                for out in out.chunks_exact_mut({threads}) {{
                    #[threads]
                    for t in 0..{threads} {{ out[t] = 1; }}
                }}
            }}"
        ));
        stages.shaders()[0].matches(" threads_5(").count() - 1
    };
    assert_eq!([calls(100), calls(300), calls(3000)], [1, 3, 1]);
}

#[test]
fn a_caller_looks_for_a_panic_only_after_a_helper_that_can() {
    let looks = |helper: &str| {
        let source = format!(
            "fn f(mut x: u32) -> u32 {{ while x > 9 {{ x = {helper}; }} x }} fn k(a: &mut [u32]) {{ for x in a {{ *x = f(*x); }} }}"
        );
        Stages::of(&source).shaders()[0].contains("if (panicked)")
    };
    assert!(looks("100 / x"));
    assert!(!looks("x / 100"));
}

#[test]
fn many_checks_note_their_panics_unless_a_message_is_long() {
    let notes = |checks: usize, last: &str| {
        let chase = "*x = a[*x as usize];".repeat(checks);
        let stages = Stages::of(&format!(
            "fn k(a: &[u32], out: &mut [u32]) {{ for x in out {{ {chase} {last} }} }}"
        ));
        stages.shaders()[0].contains("record_noted_panic();")
    };
    assert!(!notes(10, ""));
    assert!(notes(100, ""));
    assert!(!notes(100, r#"assert!(*x > 0, "{:?}", [*x, a[0], a[1]]);"#));
}
