use super::flatten;
use crate::ir::nesting::Gauge;
use crate::ir::{self, Block, Kind, Program};
use crate::target::{NESTED_CHOICES, NESTING, Nesting};
use crate::testing::{Stages, on_rustcs_stack};

fn repeated(times: u32, piece: impl Fn(u32) -> String) -> String {
    (0..times).map(piece).collect()
}

fn kernel(body: &str) -> String {
    format!(
        "fn k(a: &[u32], out: &mut [u32]) {{
            for i in 0..out.len() {{ let mut x = a[i] % 64; {body} out[i] = x; }}
        }}"
    )
}

fn is_flattened(shader: &str) -> bool {
    shader.contains("next = 0u;")
}

/// The verifier has held both kinds of shader to the limit.
#[track_caller]
fn assert_flattened(source: &str) {
    let stages = Stages::of(source);
    assert!(stages.shaders().into_iter().any(is_flattened));
    assert!(
        stages
            .fragment_shaders()
            .unwrap()
            .into_iter()
            .any(is_flattened)
    );
}

/// Fits each iteration into so few branches, and has the interpreter compare it with the source.
#[track_caller]
fn assert_same_within(branches: u32, source: &str) {
    let room = Nesting {
        branches,
        ..NESTING
    };
    let fit = |program: &mut Program, body: &mut Block| {
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::For(nest) = &mut statement.kind
                && nest.parallel.is_some()
            {
                assert!(
                    Gauge::check(program, &nest.body, room).is_err(),
                    "it fits as it is"
                );
                flatten(program, &mut nest.body, room).unwrap();
            }
            block.push(statement);
        });
    };
    Stages::of(source)
        .tamper("fragment/shorten_jumps", fit)
        .assert_sound();
}

#[test]
fn code_that_fits_is_left_as_it_is() {
    let stages = Stages::of(&kernel(&"x = a[x as usize];".repeat(30)));
    assert!(!stages.shaders().into_iter().any(is_flattened));
}

#[test]
fn hundreds_of_checks_in_a_row_are_flat() {
    assert_flattened(&kernel(&"x = a[x as usize];".repeat(300)));
}

#[test]
fn hundreds_of_arms_are_flat() {
    let arms = repeated(200, |key| format!("{key} => x += a[{key}],"));
    assert_flattened(&kernel(&format!("match x {{ {arms} _ => {{}} }}")));
}

#[test]
fn long_chains_of_conditions_are_flat() {
    let chain = repeated(60, |key| {
        format!("if x == {key} {{ x += a[{key}]; }} else ")
    });
    on_rustcs_stack(|| assert_flattened(&kernel(&format!("{chain} {{ x = 0; }}"))));
    let all = repeated(60, |key| format!("(a[x as usize + {key}] > 0 && "));
    let nested = format!("x += {all} true {} as u32;", ")".repeat(60));
    on_rustcs_stack(|| assert_flattened(&kernel(&nested)));
}

#[test]
fn hundreds_of_early_exits_are_flat() {
    assert_flattened(&kernel(&repeated(200, |key| {
        format!("if x == {key} {{ continue; }}")
    })));
    let steps = "left = left.checked_sub(1)?;".repeat(200);
    let helper = format!("fn spend(mut left: u32) -> Option<u32> {{ {steps} Some(left) }}");
    assert_flattened(&(helper + &kernel("x = spend(x).unwrap_or(0);")));
}

#[test]
fn a_long_chain_of_helpers_is_flat() {
    let helpers = repeated(50, |n| {
        format!("fn h{}(x: u32) -> u32 {{ h{n}(1000 / x) + 1 }}", n + 1)
    });
    assert_flattened(&format!(
        "fn h0(x: u32) -> u32 {{ x }} {helpers} {}",
        kernel("x = h50(x);")
    ));
}

#[test]
fn a_long_chain_of_values_is_not_computed_again_in_each_segment() {
    let size = |steps| {
        let source = kernel(&"let x = x.wrapping_mul(3) ^ 5; assert!(x != 7);".repeat(steps));
        Stages::of(&source).shaders()[0].len()
    };
    assert!(size(400) < 12 * size(40));
}

#[test]
fn an_expression_nests_few_choices() {
    let arms = repeated(30, |key| format!("{key} => {},", key * key));
    let stages = Stages::of(&kernel(&format!("x = match x * 2 {{ {arms} _ => 1 }};")));
    let choices = stages.shaders()[0]
        .lines()
        .map(|line| line.matches('?').count());
    assert_eq!(choices.max(), Some(NESTED_CHOICES as usize));
}

#[test]
fn loops_that_really_nest_too_deeply_are_an_error_at_their_line() {
    let nest = |depth| {
        let heads = repeated(depth, |key| {
            format!("\nx = a[x as usize]; while x % 97 != {key} {{")
        });
        Stages::of(&kernel(&format!(
            "{heads} x += 1; {}",
            "}".repeat(depth as usize)
        )))
        .errors()
    };
    assert_eq!(nest(25), [""; 0]);
    let errors = nest(40);
    assert!(
        errors[0].starts_with("line 3") && errors[0].contains("within more loops"),
        "{errors:?}"
    );
}

#[test]
fn exits_and_values_cross_segments_as_they_did() {
    let steps = repeated(12, |key| {
        format!(
            "let y = a[x as usize % a.len()] ^ x; if y % 13 == {key} {{ out[i] = y; continue; }} x = x / 2 + y % 50;"
        )
    });
    assert_same_within(3, &kernel(&steps));
}

#[test]
fn branches_with_two_long_legs_are_taken_as_they_were() {
    fn tree(depth: u32) -> String {
        match depth {
            0 => "x += a[i] % 5; if x % 7 == 0 { continue; }".into(),
            _ => format!(
                "let y = x * 3; if (x >> {depth}) & 1 == 0 {{ {0} x ^= y; }} else {{ x += 1; {0} }} x += y % 3;",
                tree(depth - 1)
            ),
        }
    }
    assert_same_within(2, &kernel(&tree(4)));
    assert_same_within(4, &kernel(&tree(4)));
}

#[test]
fn jumps_leave_loops_and_blocks_as_they_did() {
    let body = "'outer: for j in 0..x % 6 {
        if x % 5 == 0 { x += 1; continue; }
        'block: {
            if x % 3 == 0 { break 'block; }
            for n in 0..x % 4 {
                if (x + n) % 7 == 0 { continue 'outer; }
                if (x + n) % 11 == 0 { break 'outer; }
                if (x + n) % 23 == 0 { x += 5; continue; }
                if (x + n) % 13 == 0 { break; }
                if (x + n) % 17 == 0 { continue 'all; }
                x += j;
            }
            if x % 4 == 1 { break 'block; }
            x += 2;
        }
        if x % 19 == 0 { break; }
        x += 3;
    }";
    assert_same_within(5, &kernel(body).replace("for i", "'all: for i"));
}

#[test]
fn a_helper_that_takes_its_condition_does_what_it_did() {
    let helper = "fn root(x: u32) -> u32 {
        if x < 2 { return x; }
        if x % 9 == 0 { return 3; }
        for n in 0..x { if n * n > x { return n - 1; } if n == 6 { break; } }
        if x % 2 == 0 { return 7; }
        8
    }";
    assert_same_within(
        4,
        &format!(
            "{helper} {}",
            kernel("if x > 0 { x += root(x) * 8 + root(x + 5); }")
        ),
    );
}

#[test]
fn a_helper_that_is_not_called_does_not_panic() {
    let helpers = "fn inner(mut x: u32) -> u32 { while x > 50 { if x % 2 == 0 { if x % 3 == 0 { x /= 6; } } x -= 1; } 100 / x }
        fn outer(mut x: u32) -> u32 { while x > 60 { x /= 2; } if x % 4 != 0 { inner(x) } else { x } }";
    assert_same_within(
        3,
        &format!("{helpers} {}", kernel("if x % 3 != 0 { x = outer(x); }")),
    );
}

#[test]
fn calls_that_part_and_meet_again_are_not_multiplied() {
    let functions = |depth: u32| {
        let levels = repeated(depth, |n| {
            format!(
                "fn top{next}(x: u32) -> u32 {{ if x > {n} {{ left{n}(x) }} else {{ right{n}(x) }} }}
                fn left{n}(x: u32) -> u32 {{ top{n}(x / 2) + 1 }}
                fn right{n}(x: u32) -> u32 {{ top{n}(x + 1) * 3 }}",
                next = n + 1
            )
        });
        let start = "fn top0(mut x: u32) -> u32 { while x > 9 { x /= 3; } x }";
        let stages = Stages::of(&format!(
            "{start} {levels} {}",
            kernel(&format!("x = top{depth}(x);"))
        ));
        stages.shaders()[0]
            .lines()
            .filter(|line| *line == "}")
            .count()
    };
    assert!(on_rustcs_stack(|| functions(50)) < 12 * functions(5));
}
