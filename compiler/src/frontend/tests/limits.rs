//! Each limit of `docs/language.md`, from both sides.

use super::generated;
use crate::expand;
use crate::testing::{Stages, on_rustcs_stack};

const TOO_DEEP: &str = "nested too deeply";
const TOO_LONG: &str = "800 operators in a row";

fn kernel(body: &str) -> String {
    format!("fn k(x: u32, a: &mut [u32]) -> u32 {{ {body} }}")
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Asserts that the front end takes the body for `limit`, and refuses that for one more.
fn assert_limit(limit: usize, error: &str, body: impl Fn(usize) -> String + Sync) {
    on_rustcs_stack(|| {
        assert_eq!(generated(&kernel(&body(limit))).err(), None);
        let found = generated(&kernel(&body(limit + 1))).err();
        assert!(
            found.as_ref().is_some_and(|found| found.contains(error)),
            "{found:?}"
        );
    });
}

/// Asserts that the attribute and all passes take it.
fn assert_compiles(body: &str) {
    on_rustcs_stack(|| {
        let source = kernel(body);
        let expanded = expand::kernel(Default::default(), source.parse().unwrap());
        assert!(!expanded.to_string().contains("compile_error"));
        assert_eq!(Stages::of(&source).errors(), [""; 0]);
    });
}

#[test]
fn brackets() {
    // The function's braces are the first.
    let within = |open: &'static str, close: &'static str| {
        move |brackets: usize| {
            format!(
                "{}x{}",
                open.repeat(brackets - 1),
                close.repeat(brackets - 1)
            )
        }
    };
    assert_limit(100, TOO_DEEP, within("(", ")"));
    assert_limit(100, TOO_DEEP, within("x.min(", ")"));
    assert_limit(100, TOO_DEEP, within("if x > 1 { ", " } else { 0 }"));
    assert_compiles(&within("a[", " as usize]")(100));
}

#[test]
fn operators_in_a_row() {
    let sum = |operators: usize| format!("x{}", " + !a[0].min(x)".repeat(operators));
    assert_limit(800, TOO_LONG, sum);
    assert_limit(800, TOO_LONG, |operators| {
        format!(
            "(x{}){}",
            " ^ x".repeat(400),
            " - x".repeat(operators - 400)
        )
    });
    assert_limit(800, TOO_LONG, |operators| {
        format!("let b = x > 1; (b{}) as u32", " && b".repeat(operators))
    });
    assert_limit(800, TOO_LONG, |operators| {
        format!("let n = a.len(); (n{}) as u32", " & n".repeat(operators))
    });
    assert_limit(800, TOO_LONG, |operators| {
        format!("let n = a.len(); (n{}) as u32", " * n".repeat(operators))
    });
    assert_compiles(&format!(
        "for v in a {{ *v = x{}; }} x",
        each(800, |term| format!(" + (*v ^ {term})"))
    ));
}

#[test]
fn expressions_within_expressions() {
    let calls = |levels: usize| format!("x{}", ".min(x)".repeat(levels - 1));
    assert_limit(200, TOO_DEEP, calls);
    assert_limit(200, TOO_DEEP, |levels| {
        format!("{}x", "!".repeat(levels - 1))
    });
    assert_limit(200, TOO_DEEP, |levels| {
        format!("{}x; x", "|| ".repeat(levels - 1))
    });
    assert_limit(200, TOO_DEEP, |levels| {
        format!(
            "let b = x > 1; {}{{ x }}",
            "if b { x } else ".repeat(levels - 2)
        )
    });
    assert_limit(200, TOO_DEEP, |adaptors| {
        format!(
            "let i = 0..x; {} i.sum()",
            "let i = i.rev();".repeat(adaptors)
        )
    });
    assert_compiles(&calls(200));
}

#[test]
fn expressions_through_helpers() {
    // Each helper is a block and a call. The last one makes up the levels that are left.
    let chain = |levels: usize| {
        let helpers = (levels - 3) / 2;
        let calls = each(helpers - 1, |n| {
            format!("fn g{n}(x: f32) -> f32 {{ g{}(x) }}", n + 1)
        });
        let signs = "-".repeat(levels - 3 - 2 * helpers);
        format!(
            "{calls} fn g{}(x: f32) -> f32 {{ {signs}x }} g0(x as f32) as u32",
            helpers - 1
        )
    };
    assert_limit(600, TOO_DEEP, chain);
    assert_compiles(&chain(600));
}

#[test]
fn definitions_by_way_of_others() {
    assert_limit(100, TOO_DEEP, |types| {
        let aliases = each(types - 1, |n| format!("type T{n} = T{};", n + 1));
        format!("{aliases} type T{} = u32; let y: T0 = x; y", types - 1)
    });
}

#[test]
fn size_once_inlined() {
    // A call comes to 10,000 expressions, and a few more.
    let calls = |count: usize| {
        let helper = format!("fn f(a: &mut [u32]) {{ {} }}", "a;".repeat(10_000));
        kernel(&format!("{helper} {} x", "f(a);".repeat(count)))
    };
    assert!(generated(&calls(39)).is_ok());
    assert!(generated(&calls(40)).is_err_and(|error| error.contains("too large")));
}

#[test]
fn operations_of_a_constant() {
    // A round is a test, a branch, a load, a sum, a store and a jump, or little more.
    let rounds = |count: usize| {
        kernel(&format!(
            "const N: u32 = {{ let mut n = 0; while n != {count} {{ n += 1; }} n }}; N"
        ))
    };
    assert_eq!(generated(&rounds(1_500_000)).err(), None);
    assert!(generated(&rounds(4_000_000)).is_err_and(|error| error.contains("too many steps")));
}

#[test]
fn scalars_in_a_value() {
    assert_limit(16_384, "that one value may", |len| {
        format!("let b = [x; {len}]; b[1]")
    });
    assert_limit(8_192, "that one value may", |len| {
        format!("let b = [x as u64; {len}]; x")
    });
}

#[test]
fn scalars_in_a_message() {
    let shown = |call: &'static str, ty: &'static str| {
        move |len: usize| format!("{call}!(\"{{:?}}\", [x as {ty}; {len}]); x")
    };
    assert_limit(30, "more than 30 scalars", shown("panic", "u32"));
    assert_limit(15, "more than 30 scalars", shown("panic", "u64"));
    assert_limit(1024, "more than 1024 scalars", shown("println", "u32"));
}

#[test]
fn what_is_long_and_flat_has_no_limit() {
    let arms = each(2000, |n| format!("{n} => {{ a[0] = {n}; 1 }} "));
    let choices = each(2000, |n| format!("| {n}"));
    let branches = "if x < a[0] { a[0] = 1; }".repeat(2000);
    let tests = "x < x, ".repeat(2000);
    for body in [
        format!("match x {{ {arms} _ => 0 }}"),
        format!("match x {{ {choices} => 1, _ => 0 }}"),
        format!("{branches} x"),
        format!("[{tests}][0] as u32"),
    ] {
        on_rustcs_stack(|| assert_eq!(generated(&kernel(&body)).err(), None));
    }
}

#[test]
fn far_past_a_limit_there_is_an_error_and_no_overflow() {
    let many = |text: &str| text.repeat(30_000);
    let bodies = [
        format!("{}x{}", "(".repeat(1000), ")".repeat(1000)),
        format!("x{}", many(" + x")),
        format!("assert!(x{} > 0); x", many(" + x")),
        format!(
            "{}x{}",
            "(".repeat(90),
            format!("{})", " + x".repeat(700)).repeat(90)
        ),
        format!("x{}", many(".min(x)")),
        format!("x{}", many(" as u32")),
        format!("a{}", many("[0]")),
        format!("{}x", many("!")),
        format!("{}x", many("&mut ")),
        format!("{}x", many("return ")),
        format!("{}x", many("x = ")),
        format!("{}x", many("|a, b| ")),
        format!("{}{{ x }}", many("if x > 1 { x } else ")),
        format!("let y: {}u8{}; x", many("Pair<u8, "), many(">")),
    ];
    for body in bodies {
        on_rustcs_stack(|| {
            let expanded = expand::kernel(Default::default(), kernel(&body).parse().unwrap());
            let text = expanded.to_string();
            assert!(
                text.contains(TOO_DEEP) || text.contains(TOO_LONG),
                "{}",
                &body[..40]
            );
        });
    }
}
