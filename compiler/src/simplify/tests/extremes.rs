use crate::ir::Kind;
use crate::testing::Stages;

const NAN: f32 = f32::NAN;

/// Runs a kernel with a NaN at the start, in the first elements, in the last, and nowhere.
fn with_nans(source: &str) -> Stages {
    let stages = Stages::of(source);
    for (start, holes) in [
        (NAN, 0..0),
        (NAN, 0..130),
        (NAN, 0..256),
        (0.5, 0..3),
        (0.5, 200..256),
        (0.5, 0..0),
    ] {
        let a = (0..256).map(|i| {
            if holes.contains(&i) {
                NAN
            } else {
                (i * 37 % 101) as f32
            }
        });
        let b = (0..256).map(|i| if i % 50 == 7 { NAN } else { (256 - i) as f32 });
        let arguments = stages.arguments(0).value("start", start).len("out", 256);
        stages.assert_sound_on(&arguments.scalars("a", a).scalars("b", b));
    }
    stages
}

const SIGNATURE: &str = "fn k(start: f32, a: &[f32], b: &[f32], out: &mut [f32]) -> f32";

fn over_elements(start: &str, body: &str) -> Stages {
    with_nans(&format!(
        "{SIGNATURE} {{ let mut m = {start}; for i in 0..a.len() {{ {body} }} m }}"
    ))
}

fn loops(stages: &Stages) -> usize {
    stages.after("name_extremes").count(Kind::is_loop)
}

#[test]
fn a_branch_alone_is_a_reduction_from_any_start() {
    for body in [
        "if a[i] > m { m = a[i] }",
        "let x = a[i]; if m >= x { m = x } if b[i] < m { m = b[i] }",
    ] {
        for start in ["start", "0.0f32"] {
            assert_eq!(loops(&over_elements(start, body)), 1);
        }
    }
}

#[test]
fn beside_max_iterations_are_peeled_unless_the_start_is_a_number() {
    for body in [
        "m = m.max(a[i]); if b[i] > m { m = b[i] }",
        "if b[i] > m { m = b[i] } m = a[i].max(m); out[i] = 1.0;",
    ] {
        assert_eq!(loops(&over_elements("start", body)), 2);
        assert_eq!(loops(&over_elements("f32::NEG_INFINITY", body)), 1);
    }
}

#[test]
fn a_writer_that_may_store_nan_keeps_the_branch() {
    let stages = with_nans(&format!(
        "fn peak(start: f32, hole: f32) -> f32 {{
            let mut m = start;
            for i in 0..10 {{
                let v = ((i as f32 - hole).abs() - 0.5).sqrt();
                if v.is_nan() {{ m = v }}
                if v > m {{ m = v }}
            }}
            m
        }}
        {SIGNATURE} {{ peak(start, a[0] + 3.0) }}"
    ));
    assert!(!stages.acts("name_extremes"));
}

#[test]
fn groups_and_threads_keep_a_nan_too() {
    let branch = "if a[g * 128 + t] > m { m = a[g * 128 + t] }";
    for body in [
        format!(
            "let mut m = start; #[groups] for g in 0..2 {{ #[threads] for t in 0..128 {{ {branch} }} }} m"
        ),
        format!(
            "let mut m = start; #[groups] for g in 0..2 {{ #[threads] for t in 0..128 {{ {branch} m = m.max(b[t]); }} }} m"
        ),
        format!(
            "#[groups] for g in 0..2 {{ let mut m = start; #[threads] for t in 0..128 {{ {branch} }} out[g] = m; }} 0.0"
        ),
        format!(
            "#[groups] for g in 0..2 {{ let mut m = start; #[threads] for t in 0..128 {{ out[g * 128 + t] = m; {branch} }} }} 0.0"
        ),
        format!(
            "#[groups] for g in 0..2 {{ let mut m = a[g]; #[threads] for t in 0..128 {{ {branch} out[g * 128 + t] = m; }} }} 0.0"
        ),
    ] {
        with_nans(&format!("{SIGNATURE} {{ {body} }}"));
    }
}
