//! The crates whose expansion is timed.

/// Loads Vitric and its macros, and expands nothing.
pub const EMPTY: &str = "pub use vitric::{device, kernel};\n";

/// The example's kernel with all its helpers.
pub fn mpm99() -> String {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    format!(
        "#[path = {:?}] pub mod mpm;
        #[path = {:?}] pub mod materials;
        // The scene's set-up names this, and nothing gets as far as using it.
        extern crate self as fastrand;
        pub struct Rng;",
        format!("{examples}/common/mpm.rs"),
        format!("{examples}/mpm99/materials.rs"),
    )
}

/// One parallel loop of loads, branches and arithmetic.
pub fn long_loop(statements: usize) -> String {
    let body = each(statements, |n| match n % 4 {
        0 => format!("let t{n} = x[i + {n}] * {n}.5;"),
        1 => format!(
            "if t{} > s {{ s += t{0} * 0.5; }} else {{ s -= 1.0; }}",
            n - 1
        ),
        2 => format!("s = s.max(t{}).abs().sqrt();", n - 2),
        _ => format!("s += x[(s as usize + {n}) % x.len()];"),
    });
    kernel(&format!(
        "for i in 0..y.len() {{ let mut s = 0.0f32;\n{body}y[i] = s; }}"
    ))
}

/// Reductions and maps in turn, each a task that needs the one before it.
pub fn many_loops(loops: usize) -> String {
    kernel(&each(loops, |n| match n % 2 {
        0 => format!("let mut s{n} = 0.0; for i in 0..y.len() {{ s{n} += x[i] * y[i]; }}"),
        _ => format!("for i in 0..y.len() {{ y[i] += s{} * x[i + {n}]; }}", n - 1),
    }))
}

/// Statements in a nest that each read and write their own words of a record.
pub fn statements_in_nest(statements: usize) -> String {
    let body = each(statements, |n| {
        let next = (n + 1) % statements;
        format!("x[(r * n + c) * {statements} + {n}] = x[(r * n + c) * {statements} + {next}] / 2;")
    });
    format!(
        "#[vitric::kernel]
        pub fn k(n: usize, x: &mut [u32]) {{ for r in 0..n {{ for c in 0..n {{\n{body}}} }} }}\n"
    )
}

/// Each index is computed from the one before, and used.
pub fn chained_indices(steps: usize) -> String {
    let body = each(steps, |n| {
        let step = ["* 3 + i", "/ 2 + 1", "+ y.len() - 1", "% x.len()"][n % 4];
        format!("let j{} = j{n} {step}; s += x[j{0}];", n + 1)
    });
    kernel(&format!(
        "for i in 0..y.len() {{ let (j0, mut s) = (i, 0.0);\n{body}y[i] = s; }}"
    ))
}

/// One expression, whose literals get their type only at its end.
pub fn long_sum(terms: usize) -> String {
    let terms = each(terms, |n| format!("+ {n}.5 * w"));
    kernel(&format!(
        "for i in 0..y.len() {{ let w = 2.0; y[i] = (0.0\n{terms}) * x[i]; }}"
    ))
}

pub fn many_checks(checks: usize) -> String {
    let body = each(checks, |n| {
        format!("assert!(x[i] != {n}.5); if x[i] == {n}.0 {{ continue; }}")
    });
    kernel(&format!("for i in 0..y.len() {{\n{body}y[i] = 1.0; }}"))
}

pub fn match_on_numbers(arms: usize) -> String {
    let arms = each(arms, |n| format!("{n} => x[i] * {n}.5,"));
    kernel(&format!(
        "for i in 0..y.len() {{ y[i] = match x[i] as u32 {{\n{arms}_ => 0.0 }}; }}"
    ))
}

/// An interpreter: it decodes a number as an enum, and runs that.
pub fn match_on_variants(variants: usize) -> String {
    format!(
        "#[vitric::device] mod m {{
            pub enum Op {{\n{}}}
            fn decode(code: u32) -> Op {{ match code {{\n{}_ => Op::V0 }} }}
            pub fn run(x: f32) -> f32 {{ match decode(x as u32) {{\n{}}} }}
        }}\n{}",
        each(variants, |n| format!("V{n},")),
        each(variants, |n| format!("{n} => Op::V{n},")),
        each(variants, |n| format!("Op::V{n} => x * {n}.5,")),
        mapping("m::run")
    )
}

/// A module whose functions call each other as a binary tree, and a kernel that calls its root.
pub fn wide_module(functions: usize) -> String {
    let call = |n: usize| {
        if n < functions {
            format!("f{n}(t)")
        } else {
            "t".into()
        }
    };
    let items = each(functions, |n| {
        let (left, right) = (call(2 * n + 1), call(2 * n + 2));
        format!(
            "pub fn f{n}(x: f32) -> f32 {{ let t = x * {n}.5 + 1.0; if t > 2.0 {{ {left} }} else {{ {right} }} }}"
        )
    });
    format!(
        "#[vitric::device] mod m {{\n{items}}}\n{}",
        mapping("m::f0")
    )
}

pub fn diamonds_in_module(depth: usize) -> String {
    format!(
        "#[vitric::device] mod m {{\n{}}}\n{}",
        diamonds(depth, "pub"),
        mapping("m::top0")
    )
}

pub fn diamonds_as_items(depth: usize) -> String {
    diamonds(depth, "#[vitric::device]") + &mapping("top0")
}

/// Each level reaches the next in two ways, so there are 2^depth paths to the last.
fn diamonds(depth: usize, prefix: &str) -> String {
    let levels = each(depth, |n| {
        format!(
            "{prefix} fn top{n}(x: f32) -> f32 {{ if x > {n}.0 {{ left{n}(x) }} else {{ right{n}(x) }} }}
            {prefix} fn left{n}(x: f32) -> f32 {{ top{next}(x * 0.5) + 1.0 }}
            {prefix} fn right{n}(x: f32) -> f32 {{ top{next}(x + 1.0) * 0.5 }}",
            next = n + 1
        )
    });
    format!("{levels}{prefix} fn top{depth}(x: f32) -> f32 {{ x }}\n")
}

fn mapping(function: &str) -> String {
    kernel(&format!(
        "for i in 0..y.len() {{ y[i] = {function}(x[i]); }}"
    ))
}

fn kernel(body: &str) -> String {
    format!("#[vitric::kernel]\npub fn k(x: &[f32], y: &mut [f32]) {{\n{body}\n}}\n")
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}
