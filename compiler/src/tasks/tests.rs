use crate::analysis::placement::Placement;
use crate::ir::{self, Kind, Statement, Task};
use crate::testing::{Stage, Stages, assert_sound};

/// The host program's outline: `P` and `s` for a parallel and a serial task, and a word for each other step that shows.
fn host(source: &str) -> String {
    let stages = assert_sound(source);
    let plan = stages.after("split").plan().expect("it has been split");
    outline(&plan.host, &plan.tasks)
}

fn outline(block: &[Statement], tasks: &[Task]) -> String {
    let step = |Statement { kind, .. }: &Statement| {
        let inside = Vec::from_iter(kind.blocks().iter().map(|inner| outline(inner, tasks)));
        let inside = inside.join(" ").trim().to_owned();
        match kind {
            Kind::Launch(task) if matches!(tasks[*task], Task::Serial(..)) => "s".into(),
            Kind::Launch(_) => "P".into(),
            Kind::Fetch(_) => "wait".into(),
            Kind::Check(..) => "check".into(),
            Kind::Print(..) => "print".into(),
            Kind::Call { .. } => "call".into(),
            Kind::Allocate(..) => "allocate".into(),
            Kind::If(..) if !inside.is_empty() => format!("if({inside})"),
            _ if kind.is_loop() => format!("loop({inside})"),
            _ => inside,
        }
    };
    let steps = block.iter().map(step).filter(|step| !step.is_empty());
    Vec::from_iter(steps).join(" ")
}

/// The outline of a body in which `x[0]` needs no check.
fn with_an_element(body: &str) -> String {
    let kernel = format!("fn k(n: u32, x: &mut [u32]) {{ assert!(!x.is_empty()); {body} }}");
    let helper = "fn root(n: u32) -> u32 { let mut r = 0; while r * r < n { r += 1; } r }";
    host(&format!("{helper} {kernel}")).replacen("check ", "", 1)
}

#[test]
fn the_host_overtakes_serial_code_whose_order_cannot_show() {
    for (between, outline) in [
        ("assert!(n > 0);", "check s"),
        ("println!(\"{n}\");", "print s"),
        ("let n = root(n);", "call s"),
    ] {
        let body = format!("x[0] ^= 1; {between} x[0] ^= n;");
        assert_eq!(with_an_element(&body), outline, "{between}");
    }
}

#[test]
fn panics_and_prints_stay_in_their_order() {
    for device in ["assert!(x[0] > 0);", "println!(\"{}\", x[0]);"] {
        for (host, outline) in [
            ("assert!(n > 0);", "s check"),
            ("println!(\"{n}\");", "s print"),
        ] {
            let found = with_an_element(&format!("{device} {host}"));
            assert_eq!(found, outline, "{device} {host}");
        }
    }
}

#[test]
fn a_check_is_launched_before_a_loop_of_the_hosts_that_may_be_long() {
    for (host, outline) in [
        ("let m = root(n);", "s call s"),
        ("let mut m = n; while m > 1 { m /= 2; }", "s loop() s"),
        (
            "let mut m = 1; #[serial] for i in 0..n { m = m * 3 ^ i; }",
            "s loop() s",
        ),
        (
            "let mut m = n; #[serial] for i in 0..99 { m = m * 3 ^ i; }",
            "loop() s",
        ),
    ] {
        let body = format!("assert!(x[0] > 0); {host} x[0] = m;");
        assert_eq!(with_an_element(&body), outline, "{host}");
    }
}

#[test]
fn a_check_on_the_device_makes_the_host_wait_for_nothing() {
    let body = "assert!(x[0] > 0); #[serial] for _ in 0..n { x.fill(n); }";
    assert_eq!(with_an_element(body), "s loop(P)");
}

#[test]
fn the_host_waits_for_what_decides_its_way() {
    assert_eq!(
        with_an_element("if x[0] > 0 { x.fill(n); }"),
        "s wait if(P)"
    );
}

#[test]
fn the_start_of_a_sum_joins_the_task_that_finishes_it() {
    let source = "fn k(x: &[u32]) -> u32 { let mut sum = 0; for v in x { sum += *v; } sum }";
    assert_eq!(host(source), "P s wait");
}

#[test]
fn what_depends_on_a_counter_of_the_device_is_on_the_device() {
    let stages = assert_sound(
        "fn k(n: usize, a: &mut [f32]) {
            #[serial] for i in 0..n { #[serial] for j in 0..i { a[i] += a[j]; } }
        }",
    );
    let program = stages.before("split");
    let mut placement = Placement::of(program);
    let mut checked = 0;
    ir::visit(&program.body, &mut |statement| {
        for value in program
            .values
            .reachable(statement.kind.operands(), |_| false)
        {
            let has_source = !placement.sources(&program.values, [value]).is_empty();
            assert_eq!(placement.is_on_device(&program.values, value), has_source);
            checked += usize::from(has_source);
        }
    });
    assert!(checked > 4, "{program}");
}

/// A loop that goes on until the device says otherwise, with `more` in each round.
fn converging(more: &str) -> String {
    format!(
        "fn k(n: usize, x: &mut [u32], y: &mut [u32]) {{
            loop {{
                let mut most = 0;
                for v in x.iter_mut() {{ *v /= 2; most = most.max(*v); }}
                if most == 0 {{ break; }}
                {more}
            }}
        }}"
    )
}

#[test]
fn a_round_is_queued_without_a_wait() {
    assert_eq!(host(&converging("")), "s loop(P s if(wait))");
}

#[test]
fn a_check_of_the_hosts_waits_only_if_it_fails() {
    let outline = host(&converging("assert!(n > 0);"));
    assert_eq!(outline, "s loop(P s if(wait check) if(wait))");
}

#[test]
fn the_host_allocates_only_after_a_wait() {
    let more =
        "let mut z = vec![0; n]; for i in 0..n { z[i] = i as u32; } y[0] = z[y[1] as usize];";
    let outline = host(&converging(more));
    assert!(outline.contains("s if(wait allocate)"), "{outline}");
}

#[test]
fn rounds_whose_host_code_would_show_are_not_batched() {
    assert!(Stages::of(&converging("y.fill(1);")).acts("batch_rounds"));
    for more in [
        "println!(\"more\");",
        "if most == 1 { continue; } y.fill(1);",
        "if most == 1 { y.fill(1); }",
        "#[serial] for _ in 0..n { y.fill(1); }",
        "let mut m = n; while m > 1 { m /= 2; } y.fill(m as u32);",
    ] {
        assert!(
            !Stages::of(&converging(more)).acts("batch_rounds"),
            "{more}"
        );
    }
}

#[test]
fn an_exit_moves_up_past_a_loop_unless_it_needs_that() {
    let has_ending = |last: &str| {
        let stages = assert_sound(&format!(
            "fn k(x: &mut [u32], y: &mut [u32]) {{
                if y.is_empty() {{ return; }}
                loop {{
                    let mut most = 0;
                    for v in x.iter_mut() {{ *v /= 2; most = most.max(*v); }}
                    for v in y.iter_mut() {{ *v ^= most; }}
                    if {last} == 0 {{ break; }}
                }}
            }}"
        ));
        let predicates = &stages.after("batch_rounds").predication.blocks;
        assert!(!predicates.is_empty());
        predicates
            .values()
            .any(|predicate| predicate.open_until == ir::Phase::Ending)
    };
    assert!(has_ending("most"));
    assert!(!has_ending("y[0]"));
}

#[test]
fn a_name_that_nothing_uses_needs_no_value_from_the_other_side() {
    for source in [
        "fn k(w: usize) { let mut v = 1; for j in 0..w { let u = v; } }",
        "fn k(w: usize, x: &mut [u32]) {
            let mut v = 1u32;
            for j in 0..w { let k = (v & 63) as usize % x.len(); x[k] = 1u32.min(x[k]); }
        }",
        "fn k(w: usize, x: &[u32]) -> usize {
            let first = x[0];
            let mut m = w;
            while m > 1 { let unused = first + 1; m /= 2; }
            m
        }",
    ] {
        let stages = assert_sound(source);
        let names = |stage: &Stage| stage.count(|kind| matches!(kind, Kind::Let(_)));
        assert!(names(stages.after("split")) < names(stages.before("split")));
    }
}
