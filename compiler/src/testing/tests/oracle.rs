//! The oracle finds each kind of fault that a pass can have, and names that pass. It excuses no more than it should.

use crate::ir::{
    self, Barrier, Block, Combine, Demand, Kind, Level, Op, Parallel, Program, Root, Statement,
    Step,
};
use crate::testing::{Arguments, Stages, Verdict, assert_sound};
use crate::types::{Scalar, Ty};

/// Rewrites each statement of what a pass has left, and asserts that the oracle then blames it in these words.
#[track_caller]
fn assert_caught(
    source: &str,
    pass: &str,
    words: &str,
    arguments: impl Fn(Arguments) -> Arguments,
    fault: impl Fn(&mut Program, Statement, &mut Block),
) {
    let stages = Stages::of(source);
    let arguments = arguments(stages.arguments(1));
    stages.assert_sound_on(&arguments);
    let stages = stages.tamper(pass, |program, body| {
        ir::rewrite(body, &mut |statement, block| {
            fault(program, statement, block)
        })
    });
    let unsound = stages.check(&arguments).expect_err("the fault is missed");
    assert!(
        unsound.pass == pass && unsound.difference.contains(words),
        "{unsound}"
    );
}

fn drop_where(test: impl Fn(&Kind) -> bool) -> impl Fn(&mut Program, Statement, &mut Block) {
    move |_, statement, block| block.extend((!test(&statement.kind)).then_some(statement))
}

fn in_parallel(_: &mut Program, mut statement: Statement, block: &mut Block) {
    if let Kind::For(nest) = &mut statement.kind {
        nest.parallel = Some(Parallel::new(Level::Invocations, Demand::Proof));
    }
    block.push(statement);
}

fn stores_to_buffer(kind: &Kind) -> bool {
    matches!(kind, Kind::Store(place, _) if matches!(place.root, Root::Buffer(_)))
}

const DOUBLE: &str = "fn k(a: &mut [u32]) { for x in a.iter_mut() { *x = 2 * *x + 1; } }";
const GATHER: &str = "fn k(at: &[u32], a: &[u32], b: &mut [u32]) { for (b, at) in b.iter_mut().zip(at) { *b = a[*at as usize]; } }";
const SUM: &str = "fn k(a: &[f32]) -> f32 { a.iter().sum() }";

#[test]
fn a_lost_store_is_put_down_to_its_pass() {
    for pass in [
        "hoist_loads",
        "unroll",
        "split",
        "fragment/promote_elements",
    ] {
        assert_caught(
            DOUBLE,
            pass,
            "`a[0]` holds 3, and as written 7",
            |arguments| arguments.scalars("a", [3, 4]),
            drop_where(stores_to_buffer),
        );
    }
}

#[test]
fn a_race_is_found_even_if_no_order_shows_it() {
    let shift = "fn k(a: &mut [u32]) { #[serial] for i in 1..a.len() { a[i] = a[i - 1]; } }";
    assert_caught(
        shift,
        "parallelise",
        "while another",
        |arguments| arguments.scalars("a", [5, 5, 5]),
        in_parallel,
    );
    let last = "fn k(a: &[u32], b: &mut [u32]) { #[serial] for x in a { b[0] = *x; } }";
    assert_caught(
        last,
        "parallelise",
        "while another stores to it",
        |arguments| arguments.scalars("a", [1, 2]).len("b", 1),
        in_parallel,
    );
}

#[test]
fn updates_that_do_not_commute_are_a_race() {
    let source = "fn k(at: &[u32], a: &mut [u32]) { for i in at { a[*i as usize] += 1; a[*i as usize / 2] += 1; } }";
    let is_first = std::cell::Cell::new(true);
    let arguments = |arguments: Arguments| arguments.scalars("at", [1, 2]).len("a", 3);
    assert_caught(
        source,
        "parallelise",
        "while another updates it",
        arguments,
        |_, mut statement, block| {
            if let Kind::Atomic { op, .. } = &mut statement.kind
                && is_first.replace(false)
            {
                *op = Combine::Xor;
            }
            block.push(statement);
        },
    );
}

#[test]
fn a_lost_check_is_an_access_out_of_range() {
    let arguments = |arguments: Arguments| arguments.scalars("at", [0, 9]).len("a", 4).len("b", 2);
    assert_caught(
        GATHER,
        "thin_checks",
        "no check keeps the index 9 into `a` below 4",
        arguments,
        drop_where(Kind::is_check),
    );
}

#[test]
fn a_lost_panic_and_a_lost_line_show() {
    let source = r#"fn k(n: u32) { println!("{n}"); assert!(n > 3); }"#;
    let arguments = |arguments: Arguments| arguments.value("n", 2);
    assert_caught(
        source,
        "thin_checks",
        "returns (), and as written it panics",
        arguments,
        drop_where(Kind::is_check),
    );
    assert_caught(
        source,
        "split",
        "0 lines are printed, and as written 1",
        arguments,
        drop_where(Kind::is_print),
    );
}

#[test]
fn only_a_parallel_loops_lines_may_change_places() {
    let parallel = r#"fn k(a: &[u32]) { println!("first"); for x in a { println!("{x}"); } println!("last"); }"#;
    assert_sound(parallel);
    let serial = r#"fn k(a: &[u32]) { #[serial] for x in a { println!("{x}"); } }"#;
    assert_caught(
        serial,
        "parallelise",
        "is not printed in its place",
        |arguments| arguments.scalars("a", 0..50),
        in_parallel,
    );
}

#[test]
fn memory_that_nothing_has_stored_to_is_undefined() {
    let source = "fn k(n: usize, a: &mut [u32]) { let mut at = [0; 4]; at[n] = 1; a[at[2]] = 7; }";
    let clears = |kind: &Kind| matches!(kind, Kind::Store(place, _) if place.path.is_empty());
    assert_caught(
        source,
        "hoist_loads",
        "undefined",
        |arguments| arguments.value("n", 0).len("a", 2),
        drop_where(clears),
    );
}

#[test]
fn a_loop_that_never_ends_is_a_difference() {
    let source = "fn k(start: u32) -> u32 { let mut n = start; while n > 0 { n /= 2; } n }";
    assert_caught(
        source,
        "hoist_loads",
        "does not end",
        |arguments| arguments.value("start", 9),
        drop_where(|kind| matches!(kind, Kind::Break(_))),
    );
}

#[test]
fn a_float_sum_may_differ_by_its_order_and_no_more() {
    let stages = Stages::of(SUM);
    for numbers in [
        vec![1e8, 1.0, -1e8, 1.0, 0.1],
        vec![3e38, 3e38, -3e38],
        Vec::from_iter((1..999).map(|n| 1.0 / n as f32)),
    ] {
        for seed in 0..8 {
            stages.assert_sound_on(&stages.arguments(seed).scalars("a", numbers.clone()));
        }
    }
    let scale = |program: &mut Program, mut statement: Statement, block: &mut Block| {
        if let Kind::Reduce(_, term) = &mut statement.kind {
            let factor = program
                .values
                .constant(Scalar::F32, 1.0001f32.to_bits().into());
            *term = program.values.binary(Op::Mul, *term, factor);
        }
        block.push(statement);
    };
    assert_caught(
        SUM,
        "parallelise",
        "returns",
        |arguments| arguments.scalars("a", (1..99).map(|n| 1.0 / n as f32)),
        scale,
    );
}

#[test]
fn a_precise_kernel_may_not_be_regrouped() {
    let source = |options: &str| {
        format!("#[kernel({options})] fn k(x: f32, y: f32, z: f32) -> f32 {{ x + y + z }}")
    };
    let regroup = |program: &mut Program, body: &mut Block| {
        let values = &mut program.values;
        let [x, y, z] = [0, 1, 2].map(|word| values.op(Op::Argument(word), Ty::F32, &[]));
        let last_two = values.binary(Op::Add, y, z);
        body.last_mut().unwrap().kind = Kind::Return(Some(values.binary(Op::Add, x, last_two)));
    };
    let is_excused = |options: &str| {
        let stages = Stages::of(&source(options)).tamper("hoist_loads", regroup);
        stages
            .check(
                &stages
                    .arguments(0)
                    .value("x", 1)
                    .value("y", 1e8)
                    .value("z", -1e8),
            )
            .is_ok()
    };
    assert!(is_excused("") && !is_excused("precise"));
}

#[test]
fn to_load_a_part_that_nothing_uses_is_no_race() {
    let source = "fn k(a: &mut [IVec2]) { #[serial] for i in 0..a.len() { let first = a[0]; a[i].x = first.y; } }";
    let stages = Stages::of(source).tamper("parallelise", |program, body| {
        ir::rewrite(body, &mut |statement, block| {
            in_parallel(program, statement, block)
        })
    });
    stages.assert_sound_on(&stages.arguments(0).scalars("a", 5..11));
}

#[test]
fn old_values_are_exact_in_order_and_free_when_shuffled() {
    let source = "use vitric::fetch_add;
        fn k(a: &[u32], out: &mut [u32]) -> u32 {
            let mut len = 0u32;
            for x in a { if *x % 2 == 1 { out[fetch_add(&mut len, 1) as usize] = *x; } }
            len
        }";
    assert_caught(
        source,
        "forward_stores",
        "`out[0]` holds",
        |arguments| arguments.scalars("a", 10..30).len("out", 20),
        drop_where(stores_to_buffer),
    );
}

const TURN: &str = "fn k(a: &[u32], b: &mut [u32]) {
    #[groups]
    for (a, b) in a.chunks_exact(200).zip(b.chunks_exact_mut(200)) {
        let mut tile = [0; 200];
        #[threads]
        for t in 0..200 { tile[t] = a[t]; }
        #[threads]
        for t in 0..200 { b[t] = tile[199 - t]; }
    }
}";

#[test]
fn a_missing_barrier_is_found() {
    let arguments = |arguments: Arguments| arguments.len("a", 400).len("b", 400);
    assert_caught(
        TURN,
        "place_barriers",
        "no barrier stands",
        arguments,
        drop_where(|kind| matches!(kind, Kind::Barrier(_))),
    );
}

#[test]
fn a_barrier_for_shared_memory_does_not_order_a_buffer() {
    let source = "fn k(a: &mut [u32], b: &mut [u32]) {
        #[groups]
        for (a, b) in a.chunks_exact_mut(64).zip(b.chunks_exact_mut(64)) {
            #[threads]
            for t in 0..64 { a[t] += 1; }
            #[threads]
            for t in 0..64 { b[t] = a[63 - t]; }
        }
    }";
    assert_caught(
        source,
        "place_barriers",
        "of `a`, and no barrier",
        |arguments| arguments.len("a", 64).len("b", 64),
        |_, mut statement, block| {
            if let Kind::Barrier(barrier) = &mut statement.kind {
                *barrier = Barrier::Shared;
            }
            block.push(statement);
        },
    );
}

#[test]
fn threads_of_one_loop_must_not_meet() {
    assert_caught(
        TURN,
        "parallelise",
        "of `tile` while another stores",
        |arguments| arguments.scalars("a", 0..200).len("b", 200),
        |program, mut statement, block| {
            if let Kind::Store(place, _) = &mut statement.kind
                && let (Root::Var(_), [step @ Step::Index(_)]) = (place.root, &mut place.path[..])
            {
                *step = Step::Index(program.values.usize(0));
            }
            block.push(statement);
        },
    );
}

#[test]
fn a_word_that_is_stored_whole_must_lie_within_the_view() {
    let source = "fn k(a: &mut [[u8; 3]]) { for pixel in a.iter_mut() { *pixel = [1, 2, 3]; } }";
    assert_caught(
        source,
        "merge_neighbours",
        "a byte next to `a`",
        |arguments| arguments.len("a", 1).offset("a", 3),
        |_, mut statement, block| {
            if let Kind::Atomic { place, value, .. } = statement.kind {
                statement.kind = Kind::Store(place, value);
            }
            block.push(statement);
        },
    );
}

#[test]
fn a_batched_loop_runs_with_its_predicate() {
    let source = "fn k(a: &mut [u32]) -> u32 {
        let mut rounds = 0;
        loop {
            let mut most = 0;
            for x in a.iter_mut() { *x /= 2; most = most.max(*x); }
            rounds += 1;
            if most < 4 { break rounds; }
        }
    }";
    assert!(assert_sound(source).acts("batch_rounds"));
    let ends_task = |kind: &Kind| matches!(kind, Kind::Return(None));
    assert_caught(
        source,
        "split",
        "as written it returns (3)",
        |arguments| arguments.scalars("a", [1, 31]),
        drop_where(ends_task),
    );
}

#[test]
fn a_false_promise_is_put_down_to_the_arguments() {
    let stages = Stages::of(
        "fn k(at: &[u32], a: &mut [u32]) { #[independent] for i in 0..at.len() { a[at[i] as usize] = i as u32; } }",
    );
    let call = |at: [u32; 2]| stages.arguments(0).scalars("at", at).len("a", 2);
    assert_eq!(
        stages.check(&call([1, 0])).unwrap(),
        Verdict::Returns { ran_groups: false }
    );
    let mut colliding = call([1, 1]);
    assert_eq!(stages.check(&colliding).unwrap(), Verdict::Unfit);
    colliding.keep_promises = true;
    assert_eq!(stages.check(&colliding).unwrap_err().pass, "parallelise");
}

#[test]
fn large_arguments_reach_the_tuned_versions() {
    let stages = Stages::of(
        "fn k(a: &[f32], b: &mut [f32]) { for i in 0..b.len() { let mut sum = 0.0; for x in a { sum += x * b[i]; } b[i] = sum; } }",
    );
    let ran_groups = |len| {
        stages.assert_sound_on(&stages.arguments(0).len("a", len).len("b", len))
            == Verdict::Returns { ran_groups: true }
    };
    assert!(ran_groups(130) && !ran_groups(3));
}

#[test]
fn containers_are_drawn_from_the_signature() {
    let bodies = [
        "(a: &Field<Vec2, 2>, b: &mut Field<Vec2, 2>) { for c in a.cells() { b[c] = a[c + [2, -1]]; } }",
        "(a: &FaceField<f32, 2>, b: &mut Field<f32, 2>) { for f in a.grid().faces(Axis::Y) { if f.index()[1] == 0 { b[f.high_cell()] = a[f]; } } }",
        "(a: &PagedField<u32, 2>, b: &mut BitmaskedField<u32, 2>) { for c in a.cells() { b[c] += a[c]; } }",
        "(a: &[u32], b: &mut List<u32>) -> usize { for x in a { if x % 2 == 0 { b.push(*x); } } b.len() }",
    ];
    for body in bodies {
        assert_sound(&format!(
            "use vitric::grid::*; #[vitric::kernel] fn k{body}"
        ));
    }
}
