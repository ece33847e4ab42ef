use crate::ir::Kind;
use crate::testing::Stages;

/// The first iteration's factor is zero, and any two others overflow.
fn with_factors(body: &str) -> Stages {
    Stages::of(&format!(
        "fn k(m: usize, n: usize, out: &mut [u32]) -> [usize; 4] {{
            let mut p = [1usize; 4];
            for i in 0..9 {{ let k = (i * m) % 4; let factor = i << 20; {body} }}
            p
        }}"
    ))
}

#[test]
fn all_factors_of_an_element_are_gathered_together() {
    for body in [
        "p[k] *= factor;",
        "if i > 0 { p[0] *= factor; } else { p[k] *= factor; }",
        "if i > 0 { p[m] *= factor; } else { p[n] *= factor; }",
    ] {
        let stages = with_factors(body);
        stages.assert_sound_on(&stages.arguments(0).value("m", 0).value("n", 0));
        // One loop applies all factors, which meet in the two parts of one product.
        let stage = stages.after("parallelise");
        assert_eq!(
            stage.count(|kind| matches!(kind, Kind::Reduce(..))),
            0,
            "{body}"
        );
        assert_eq!(
            stage.count(|kind| matches!(kind, Kind::Allocate(..))),
            2,
            "{body}"
        );
    }
}

#[test]
fn a_product_that_is_needed_before_the_loop_ends_is_refused() {
    let stages = Stages::of(
        "fn k(a: &[u32], out: &mut [u32]) {
            #[groups] for g in 0..2 {
                let mut p = [1usize; 4];
                #[threads] for t in 0..64 { p[t % 4] *= a[t] as usize; }
                out[g] = p[g] as u32;
            }
        }",
    );
    assert!(stages.errors()[0].contains("may multiply the same `usize`"));
}

#[test]
fn an_iteration_that_comes_back_to_an_element_applies_what_waits_for_it() {
    for update in ["h[k] += 1;", "h[k] += m + 2;", "h[k] *= m + 2;"] {
        for access in ["out[i] = h[n + i] as u32;", "h[n + i] = 7;"] {
            let stages = Stages::of(&format!(
                "fn k(m: usize, n: usize, keys: &[u32], out: &mut [u32]) -> usize {{
                    let mut h = vec![3usize; 16];
                    for i in 0..keys.len() {{ let k = keys[i] as usize % m; {update} {access} {update} }}
                    h[0]
                }}"
            ));
            assert_eq!(stages.fragment_shaders().err(), None, "{update} {access}");
            // The two ranges may overlap if the loop has one iteration.
            for [n, len] in [[0, 1], [1, 5]] {
                let arguments = stages.arguments(0).value("m", 1).value("n", n);
                stages.assert_sound_on(&arguments.len("keys", len).len("out", len));
            }
        }
    }
}

#[test]
fn that_holds_for_every_usize_within_what_it_comes_back_to() {
    let stages = Stages::of(
        "fn k(m: usize, n: usize, keys: &[u32], out: &mut [u32]) {
            let mut h = vec![(0u32, [0usize; 2]); 8];
            for i in 0..keys.len() {
                h[keys[i] as usize % m].1[i % 2] += 2;
                let all = h[n + i];
                out[i] = all.0 + (all.1[0] + h[n + i].1[1]) as u32;
            }
        }",
    );
    assert_eq!(stages.fragment_shaders().err(), None);
    let arguments = stages.arguments(0).value("m", 1).value("n", 0);
    stages.assert_sound_on(&arguments.len("keys", 1).len("out", 1));
}
