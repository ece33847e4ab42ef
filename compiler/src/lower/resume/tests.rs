//! The oracle runs each of these in rounds of two laps, as its stage `make_resumable`.

use crate::ir::{self, Kind};
use crate::lower::Resumable;
use crate::testing::{Stages, assert_sound};

const HELPERS: &str = "
    fn churn(mut x: u32, rounds: u32) -> u32 {
        for k in 0..rounds { x = x.wrapping_mul(5) ^ k; if x % 11 == 0 { return k; } }
        x
    }
    fn twice(x: u32) -> u32 { churn(x, x % 7) ^ churn(x / 2, x % 5) }";

fn source(body: &str) -> String {
    format!(
        "{HELPERS}
        fn k(a: &[u32], out: &mut [u32]) -> u32 {{
            let mut total = 0u32;
            for (&x, out) in a.iter().zip(out) {{ let mut x = x; {body} *out = x; total ^= x; }}
            total
        }}"
    )
}

fn resumable(stages: &Stages) -> Option<&Resumable> {
    let shaders = &stages.compiled().compute.lowered.shaders;
    shaders
        .iter()
        .find_map(|shader| shader.resumable.as_deref())
}

#[test]
fn code_goes_on_where_it_paused() {
    for body in [
        "let y = x / 3; while x > 9 { x /= 2; } x ^= y; while x % 8 != 0 { x = x.wrapping_add(1); }",
        "for j in 0..x % 5 { if j == 1 { continue; } for k in 0..j + 3 { x = x / 2 ^ k; } x ^= j; }",
        "if x % 2 == 0 { while x > 9 { x /= 3; } } else { while x > 5 { x /= 2; } }",
        "'outer: loop { loop { x /= 2; if x < 4 { break 'outer; } if x % 3 == 0 { break; } } }",
        "let mut seen = [0u32; 40]; while x > 0 { seen[x as usize % 40] += 1; x /= 2; } x = seen[1];",
        "for _ in 0..x % 4 { x = twice(x) ^ x; } x = churn(x, 9);",
        "while x > 7 { x /= 2; total ^= x; } if x == 5 { continue; }",
    ] {
        assert!(assert_sound(&source(body)).acts("make_resumable"), "{body}");
    }
}

#[test]
fn a_serial_loop_goes_on_where_it_paused() {
    let stages = assert_sound(
        "fn k(a: &mut [u32]) -> u32 {
            let mut last = 1u32;
            #[serial] for x in a { last = last.wrapping_mul(3) ^ *x; *x = last; }
            last
        }",
    );
    assert!(stages.acts("make_resumable") && resumable(&stages).is_some());
}

#[test]
fn only_a_task_that_may_be_long_has_a_second_shader() {
    let has_second = |body: &str| resumable(&Stages::of(&source(body))).is_some();
    assert!(!has_second(""));
    assert!(!has_second("for k in 0..500 { x = x * x + k; }"));
    assert!(!has_second("x = twice(x);"));
    assert!(has_second("for k in 0..5000 { x = x * x + k; }"));
    assert!(has_second("x = churn(x, x);"));
}

#[test]
fn only_what_lives_across_a_pause_is_kept() {
    let words = |body: &str| {
        let stages = Stages::of(&source(body));
        resumable(&stages).map(|resumable| resumable.spill.words / 128)
    };
    let with_table = |len: u32, inside: &str| {
        words(&format!(
            "let mut t = [1u32; {len}]; t[x as usize % {len}] = x; x = t[x as usize % 7];
            while x > 9 {{ x = x / 2 + 1 {inside}; }}"
        ))
    };
    assert!(with_table(40, "").unwrap() < 20);
    assert!(with_table(40, "- t[x as usize % 40]").unwrap() > 40);
    let too_large = "let mut u = [1u32; 16000]; let mut v = [2u32; 16000];
        while x > 9 { let k = x as usize % 16000; u[k] += v[k]; v[k] = x; x = x / 2 - u[0]; }";
    assert_eq!(words(too_large), None);
}

#[test]
fn a_group_votes_once_after_its_threads_and_at_each_lap_in_step() {
    let votes = |group: &str| {
        let stages = Stages::of(&format!(
            "fn k(n: u32, out: &mut [u32]) {{
                #[groups]
                for out in out.chunks_exact_mut(512) {{ let mut tile = [0u32; 512]; {group} }}
            }}"
        ));
        let program = &stages.compiled().compute.program;
        let entry = &resumable(&stages).unwrap().shader.body;
        let mut votes = 0;
        for index in program.functions_of(entry) {
            ir::visit(&program.functions[index].body, &mut |statement| {
                if let Kind::Call { function, .. } = statement.kind {
                    votes += usize::from(program.functions[function].name == "vote_to_pause");
                }
            });
        }
        votes
    };
    let put = "#[threads] for t in 0..512 { out[t] = tile[511 - t]; }";
    let alone = "#[threads] for t in 0..512 { for k in 0..n { tile[t] = tile[t] * 3 + k; } }";
    assert_eq!(votes(&format!("{alone} {put}")), 1);
    let take = "#[threads] for t in 0..512 { tile[t] = out[t] + 1; }";
    assert_eq!(votes(&format!("for _ in 0..n {{ {take} {put} }}")), 1);
}
