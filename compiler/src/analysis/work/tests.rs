use super::Bound;
use crate::lower::Load;
use crate::testing::Stages;

/// That of the last task, untuned.
fn load(source: &str) -> Load {
    let options = crate::pipeline::Options {
        optimise: false,
        ..crate::pipeline::Options::VERIFIED
    };
    let stages = Stages::with(source, options);
    let shaders = &stages.compiled().compute.lowered.shaders;
    // A reduction is followed by a task that gathers it.
    let parallel = shaders.iter().rfind(|shader| shader.is_parallel);
    parallel.or(shaders.last()).unwrap().load.clone()
}

fn laps(body: &str) -> Bound {
    let source = format!(
        "fn steps(n: usize, mut x: u32) -> u32 {{ for _ in 0..n {{ x = x * x + 1; }} x }}
        fn k(n: usize, r: usize, a: &[u32], out: &mut [u32]) {{
            for i in 0..out.len() {{ let mut x = 1u32; {body} out[i] = x; }}
        }}"
    );
    load(&source).laps
}

/// The most factors in a term, unless it is infinite.
fn degree(bound: &Bound) -> Option<usize> {
    let degrees = bound.terms().iter().map(|(factors, _)| factors.len());
    bound.is_finite().then(|| degrees.max().unwrap_or(0))
}

#[test]
fn a_nest_is_bounded_by_a_product_of_uniforms() {
    let step = "x = x * x + 1;";
    for (body, expected) in [
        (format!("for _ in 0..900 {{ {step} }}"), 0),
        (format!("for _ in 0..n {{ {step} }}"), 1),
        (format!("for j in 0..n {{ for _ in 0..j {{ {step} }} }}"), 2),
        ("for _ in 0..r { x = steps(n, x); }".into(), 2),
        (
            format!("for _ in 0..(a[i] as i32).min(r as i32) {{ {step} }}"),
            1,
        ),
        ("x = steps(7, x);".into(), 0),
        (format!("for _ in 0..a[i] % 50 {{ {step} }}"), 0),
        (format!("for _ in 0..a[i] as u8 {{ {step} }}"), 0),
    ] {
        assert_eq!(degree(&laps(&body)), Some(expected), "{body}");
    }
}

#[test]
fn a_while_that_counts_is_bounded() {
    let step = "x = x * x + 1;";
    for (body, expected) in [
        (
            format!("let mut k = 0; while k < n {{ {step} k += 2; }}"),
            1,
        ),
        (
            format!("let mut k = 0i32; while x != a[i] && k < 500 && x > 3 {{ {step} k += 1; }}"),
            0,
        ),
        (
            format!("let mut k = 0; loop {{ {step} if x == 0 || k == n {{ break; }} k += 1; }}"),
            1,
        ),
        (
            format!("let mut k = n; while k > 0 {{ k -= 1; if x == 4 {{ continue; }} {step} }}"),
            1,
        ),
        (
            format!("let mut k = a[i]; while k != 0 {{ {step} k /= 10; }}"),
            0,
        ),
    ] {
        assert_eq!(degree(&laps(&body)), Some(expected), "{body}");
    }
}

#[test]
fn a_while_whose_counter_may_stall_or_escape_is_not() {
    for body in [
        "let mut k = 0; while k < n { x = x * x + 1; if x == 4 { continue; } k += 1; }",
        "let mut k = 0; while k < n { x = x * x + 1; if x == 4 { k += 1; } }",
        "let mut k = 0; while k < n { x = x * x + 1; k += 1; if x == 4 { k = 0; } }",
        "let mut k = 0; while k < n || x > 3 { x = x * x + 1; k += 1; }",
        "let mut k = 0; while k != n { x = x * x + 1; k += 2; }",
        "let mut k = a[i] as i32; while k < 9 { x = x * x + 1; k += 1; }",
        "let mut k = 9; while k > n { x = x * x + 1; k += 1; }",
    ] {
        assert_eq!(degree(&laps(body)), None, "{body}");
    }
}

#[test]
fn a_window_is_bounded_by_its_width() {
    let body = "for j in i.saturating_sub(2)..(i + 3).min(a.len()) { x = x * x + a[j]; }";
    assert!(laps(body).is_at_most(16), "{:?}", laps(body));
}

#[test]
fn a_count_from_memory_has_no_bound() {
    for body in [
        "for _ in 0..a[i] { x = x * x + 1; }",
        "while x != a[i] { x = x * 5 + 1; }",
        "x = steps(a[i] as usize, x);",
    ] {
        assert_eq!(degree(&laps(body)), None, "{body}");
    }
}

#[test]
fn laps_count_the_pass_that_ends_a_loop_and_both_sides_of_a_branch() {
    let run = "for _ in 0..999 { x = x * x + 1; }";
    let of = |body: &str| laps(body).as_constant().unwrap();
    let once = of(run);
    assert!((1000.0..1010.0).contains(&once), "{once}");
    assert_eq!(
        of(&format!("if n > i {{ {run} }} else {{ {run} }}")),
        once + 1000.0
    );
}

#[test]
fn a_count_from_the_device_is_bounded_by_the_buffer_that_the_loop_walks() {
    let groups = |index: &str| {
        let source = format!(
            "fn k(n: &[u32], out: &mut [u32]) {{
                for i in 0..n[0] as usize {{ out[{index}] += 1; }}
            }}"
        );
        degree(&load(&source).groups)
    };
    assert_eq!(groups("2 * i + 1"), Some(1));
    assert_eq!(groups("i % 9"), Some(0));

    let sum = load(
        "fn k(x: &[u32]) -> u32 { let mut sum = 0; for i in 0..x[0] as usize { sum += x[i]; } sum }",
    );
    assert_eq!(degree(&sum.groups), Some(1));
    assert!(sum.most_groups.is_some());
}
