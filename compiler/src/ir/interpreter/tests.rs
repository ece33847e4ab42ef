//! The reference run against what Rust computes.

use super::{Ending, Outcome, Settings};
use crate::testing::{Arguments, Stages};
use crate::types::Scalar;

fn run(source: &str, arguments: impl Fn(Arguments) -> Arguments) -> Outcome {
    let stages = Stages::of(source);
    stages.after("irgen").code().run(
        &arguments(stages.arguments(0)).inputs(),
        Settings::in_order(100_000),
    )
}

fn ending(source: &str, arguments: impl Fn(Arguments) -> Arguments) -> String {
    run(source, arguments).ending.to_string()
}

/// Asserts that a kernel's body comes to the same numbers in the interpreter as in Rust.
macro_rules! assert_as_in_rust {
    (($($name:ident: $ty:ty = $value:expr),*) -> $result:ty $body:block) => {{
        fn k($($name: $ty),*) -> $result $body
        let source = stringify!(fn k($($name: $ty),*) -> $result $body);
        let found = ending(source, |arguments| arguments$(.value(stringify!($name), $value as $ty))*);
        assert_eq!(found, format!("returns {:?}", k($($value as $ty),*)));
    }};
}

#[test]
fn scalars_keep_to_their_types() {
    assert_as_in_rust!((a: i8 = -100, b: u64 = u64::MAX - 6, x: f32 = -2.7) -> (i8, i8, u64, i32, u8, u32, f64, f32) {
        (a.wrapping_mul(3), a >> 2, b / 5 + (b >> 60), x as i32 % 2, x as u8, b.count_ones(), x as f64 / 3.0, x.abs().sqrt().max(x))
    });
}

#[test]
fn jumps_and_calls_go_where_they_do_in_rust() {
    assert_as_in_rust!((n: u32 = 27) -> (u32, u32) {
        fn next(n: u32) -> Option<u32> {
            if n == 1 { return None; }
            Some(if n & 1 == 0 { n / 2 } else { 3 * n + 1 })
        }
        let mut seen = [0; 3];
        let mut at = n;
        'steps: while let Some(found) = next(at) {
            at = found;
            let mut k = 0;
            loop {
                if at as usize % 3 == k { seen[k] += 1; continue 'steps; }
                k += 1;
            }
        }
        (seen[1], seen[2])
    });
}

#[test]
fn matrices_multiply_in_columns() {
    let source = "fn k(m: Mat2, v: Vec2) -> (Vec2, Mat2, f32) { (m * v, m * m.transpose() * 2.0, v.dot(v)) }";
    let found = ending(source, |arguments| {
        arguments.scalars("m", [1, 2, 3, 4]).scalars("v", [10, 1])
    });
    assert_eq!(found, "returns (13.0, 24.0, 20.0, 28.0, 28.0, 40.0, 101.0)");
}

#[test]
fn a_point_beyond_a_wall_holds_what_the_boundary_says() {
    let source = "use vitric::grid::*;
        #[vitric::kernel]
        fn k(a: &mut Field<u32, 1>) -> (u32, u32) {
            for c in a.cells() { a[c] = 10 + c.index()[0] as u32; }
            (a[a.grid().cell([-2])], a[a.grid().cell([5])])
        }";
    let [mirror, periodic] =
        [0, 2].map(|wall| ending(source, |arguments| arguments.grids(&[5], &[[wall; 2]])));
    assert_eq!([mirror, periodic], ["returns (11, 14)", "returns (13, 10)"]);
}

#[test]
fn a_panic_keeps_the_lines_and_stores_before_it() {
    let source = r#"fn k(a: &mut [u16]) { #[serial] for i in 0..3 { println!("at {i}"); a[i as usize] += 1; } }"#;
    let outcome = run(source, |arguments| arguments.scalars("a", [7, 9]));
    assert!(matches!(outcome.ending, Ending::Panicked(_)));
    assert_eq!(outcome.lines.len(), 3);
    assert_eq!(
        Vec::from_iter(
            outcome.buffers[0]
                .iter()
                .map(|datum| datum.text(Scalar::U16))
        ),
        ["8", "10"]
    );
}

#[test]
fn only_a_sum_that_rounds_has_an_error() {
    let error =
        |numbers: &[f32]| match run("fn k(a: &[f32]) -> f32 { a.iter().sum() }", |arguments| {
            arguments.scalars("a", numbers.to_vec())
        })
        .ending
        {
            Ending::Returned(result) => result[0].1.error,
            other => panic!("it {other}"),
        };
    assert_eq!(error(&[1.5, -4.0, 1000.0]), 0.0);
    assert_eq!(error(&[1e8, 1.0, -1e8]), 1.0);
    assert_eq!(error(&[f32::INFINITY, 1.0]), 0.0);
    assert_eq!(error(&[3e38, 3e38, -3e38]), f64::INFINITY);
}
