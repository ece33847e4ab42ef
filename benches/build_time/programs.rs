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
