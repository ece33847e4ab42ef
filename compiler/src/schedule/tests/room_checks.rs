use crate::ir::{self, Kind, MessageKind};
use crate::testing::Stages;

/// How many checks for room the kernel makes at its top level, and how many further in.
fn checks(body: &str) -> (usize, usize) {
    let stages = Stages::of(&format!(
        "use vitric::grid::*;
        #[vitric::kernel]
        fn k(n: usize, list: &mut List<u32>, field: &mut PagedField<u32, 1>, out: &mut [u32]) {{ {body} }}"
    ));
    let stage = stages.after("defer_room_checks");
    let has = |kind: &Kind, wanted| matches!(kind, Kind::Check(_, panic) if panic.kind == wanted);
    let is_check = |kind: &Kind| has(kind, MessageKind::Full);
    let waits = |kind: &Kind| has(kind, MessageKind::FullSoon);
    assert!(!ir::any(&stage.body, waits), "{stage}");
    let outermost = stage
        .body
        .iter()
        .filter(|statement| is_check(&statement.kind))
        .count();
    (outermost, stage.count(is_check) - outermost)
}

#[test]
fn writes_are_checked_once_at_the_end() {
    assert_eq!(
        checks("#[serial] for _ in 0..n { for i in 0..9 { list.push(i); } list.push(0); }"),
        (1, 0)
    );
    assert_eq!(
        checks("#[serial] for i in 1..n { field[[i]] = field[[i - 1]] + 1; } field[[0]] += 1;"),
        (1, 0)
    );
    assert_eq!(
        checks("#[serial] for i in 0..9 { list.push(i); if out[0] == i { return; } }"),
        (1, 0)
    );
}

#[test]
fn a_read_of_the_list_takes_the_place_of_the_check() {
    assert_eq!(
        checks("for i in 0..9 { list.push(i); } out[0] = list.len() as u32;"),
        (1, 0)
    );
}

#[test]
fn a_check_does_not_pass_code_that_a_lost_cell_could_mislead() {
    assert_eq!(checks("while field[[n]] < 9 { field[[n]] += 1; }"), (0, 1));
    assert_eq!(
        checks(
            "#[serial] for i in 0..n { field[[i]] = 1; out[i] = field[[i]]; out[i] = 9 / out[i]; }"
        ),
        (0, 1)
    );
    let asks = "#[serial] for i in 0..n { let c = field.grid().cell([i as i32]); field.activate(c); assert!(field.is_active(c)); }";
    assert_eq!(checks(asks), (0, 1));
}
