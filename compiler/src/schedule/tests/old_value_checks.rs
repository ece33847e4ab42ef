use crate::ir::{Combine, Kind, MessageKind};
use crate::testing::{Stages, Verdict};

fn with_keys(body: &str) -> Stages {
    Stages::of(&format!(
        "use vitric::fetch_add;
        fn k(keys: &[u32], starts: &mut [u32], out: &mut [u32], more: &mut [f64]) {{
            let mut filled = [0u32; 3];
            {body}
        }}"
    ))
}

fn each_key(body: &str) -> Stages {
    with_keys(&format!(
        "for i in 0..keys.len() {{ let key = keys[i] as usize; {body} }}"
    ))
}

/// Whether the kernel returns, and does not panic that iterations collide. The oracle allows no race in either case.
fn returns(stages: &Stages, keys: &[u32], starts: [u32; 3]) -> bool {
    stages.compiled();
    let mut arguments = stages
        .arguments(1)
        .scalars("keys", keys.iter().copied())
        .scalars("starts", starts)
        .len("out", 70)
        .len("more", 70);
    arguments.keep_promises = true;
    match stages.check(&arguments) {
        Ok(Verdict::Returns { .. }) => true,
        Ok(Verdict::Unfit) => false,
        Ok(other) => panic!("the call is {other:?}"),
        Err(unsound) => panic!("{unsound}"),
    }
}

fn checks(stages: &Stages) -> usize {
    let is_collision = |kind: &Kind| matches!(kind, Kind::Check(_, message) if message.kind == MessageKind::Collision);
    stages.after("parallelise").count(is_collision)
}

const AT: &str = "let at = (starts[key] + fetch_add(&mut filled[key], 1)) as usize;";

#[test]
fn ranges_of_keys_may_lie_anywhere_but_must_not_overlap() {
    for body in [
        &format!("{AT} out[at] = i as u32;"),
        &format!("{AT} out[at] = out[at] * 2 + 1;"),
        &format!("{AT} out[at] += 1; more[i] = out[at] as f64;"),
        &format!("{AT} more[at] += 1.0;"),
        &format!("{AT} if i % 2 == 0 {{ out[at] = 1; }} else {{ out[at] = i as u32; }}"),
        "out[fetch_add(&mut starts[key], 1) as usize] = i as u32;",
    ] {
        let stages = each_key(body);
        assert!(returns(&stages, &[0, 1, 0, 1, 2], [0, 2, 4]), "{body}");
        assert!(returns(&stages, &[0, 2, 0, 2], [63, 63, 31]), "{body}");
        assert!(!returns(&stages, &[0, 1, 0, 1], [32, 33, 9]), "{body}");
    }
}

#[test]
fn an_iteration_may_come_back_to_its_own_elements() {
    let stages = each_key(
        "let first = (starts[key] + fetch_add(&mut filled[key], 2)) as usize;
        for round in 0..keys[0] + 3 { for k in 0..2 { out[first + k] = round + i as u32; } }",
    );
    assert!(returns(&stages, &[0, 1, 0], [0, 4, 0]));
    assert!(!returns(&stages, &[0, 1, 0], [0, 3, 0]));
}

#[test]
fn one_bit_serves_all_that_an_iteration_does_at_one_index() {
    let stages = each_key(&format!("{AT} out[at] = i as u32; more[at] = i as f64;"));
    let sets_bit = |kind: &Kind| {
        matches!(
            kind,
            Kind::Atomic {
                op: Combine::Or,
                ..
            }
        )
    };
    assert_eq!(stages.after("parallelise").count(sets_bit), 1);
    assert_eq!(checks(&stages), 1);

    // Here each key has an array of its own.
    let apart = each_key(&format!(
        "{AT} if key == 0 {{ out[at] = i as u32; }} else {{ more[at] = i as f64; }}"
    ));
    assert!(returns(&apart, &[0, 1, 0, 1], [0; 3]));
    assert!(!returns(&apart, &[2, 1], [0; 3]));
}

#[test]
fn a_counter_that_comes_back_to_a_value_is_caught() {
    for down in ["u32::MAX", "1 << 31"] {
        let stages = each_key(&format!(
            "let at = fetch_add(&mut filled[0], {down}).wrapping_add(9);
            if at < 70 {{ out[at as usize] = i as u32; if key == 1 {{ out[at as usize + 1] = 0; }} }}"
        ));
        assert!(returns(&stages, &[0, 0], [0; 3]), "{down}");
        assert!(!returns(&stages, &[1, 1, 1], [0; 3]), "{down}");
    }
    let stack = with_keys(
        "let mut top = 9;
        for i in 0..keys.len() {
            out[fetch_add(&mut top, 1i32) as usize] = i as u32;
            if keys[i] == 1 { fetch_add(&mut top, -1); }
        }",
    );
    assert!(returns(&stack, &[0, 0, 0], [0; 3]));
    assert!(!returns(&stack, &[1, 1, 1], [0; 3]));
}

#[test]
fn a_counter_or_its_product_must_not_wrap_around() {
    let body = |index: &str| {
        each_key(&format!(
            "let amount = keys[i];
            let old = fetch_add(&mut filled[0], amount);
            if amount > 0 && ({index}) < 70 {{ out[({index}) as usize] = i as u32; }}"
        ))
    };
    assert!(returns(&body("old"), &[1 << 30; 3], [0; 3]));
    assert!(!returns(&body("old"), &[1 << 31; 3], [0; 3]));
    assert!(returns(&body("old * 4"), &[1; 3], [0; 3]));
    assert!(!returns(&body("old * 4"), &[1 << 30; 3], [0; 3]));
}

#[test]
fn what_cannot_go_wrong_is_not_checked() {
    for body in [
        "if key > 0 { out[fetch_add(&mut filled[0], 1) as usize] = i as u32; }",
        &format!("{AT} out[at] = 7;"),
        &format!("{AT} out[at] += i as u32;"),
    ] {
        let stages = each_key(body);
        assert_eq!(checks(&stages), 0, "{body}");
        assert!(returns(&stages, &[0, 1, 2], [0; 3]), "{body}");
    }
    let trusted = with_keys(&format!(
        "#[independent] for i in 0..keys.len() {{ let key = keys[i] as usize; {AT} out[at] = i as u32; }}"
    ));
    assert_eq!(checks(&trusted), 0);
}

#[test]
fn a_nest_that_is_collapsed_is_checked_as_one_loop() {
    let stages = with_keys(&format!(
        "let w = keys.len() / 2;
        let keys = &keys[..2 * w];
        for y in 0..2 {{ for x in 0..w {{
            let key = keys[y * w + x] as usize; {AT}
            if x == 0 {{ out[at] = y as u32; }} else {{ out[at] = x as u32; }}
        }} }}"
    ));
    assert!(returns(&stages, &[0, 1, 2, 2], [0, 1, 2]));
    assert!(!returns(&stages, &[0, 1, 2, 2], [0, 0, 2]));
}

#[test]
fn each_run_of_a_loop_over_threads_is_checked_by_itself() {
    let stages = with_keys(&format!(
        "#[groups] for g in 0..2 {{
            let mut tile = [0u32; 8];
            #[serial] for round in 0..2 {{
                let mut filled = [0u32; 3];
                #[threads] for i in 0..keys.len() {{ let key = keys[i] as usize; {AT} tile[at] = i as u32 + round; }}
            }}
            #[threads] for t in 0..8 {{ out[g * 8 + t] = tile[t]; }}
        }}"
    ));
    assert!(returns(&stages, &[0, 1, 0, 1, 2], [0, 2, 4]));
    assert!(!returns(&stages, &[0, 1, 0, 1, 2], [0, 1, 4]));
}
