use crate::ir::{Kind, Point};
use crate::testing::{Stages, assert_sound};

fn over_active_cells(between: &str, body: &str) -> Stages {
    assert_sound(&format!(
        "use vitric::grid::*;
        fn k(f: &mut PagedField<u32, 1>) {{ let cells = f.cells(); {between} for c in cells {{ {body} }} }}"
    ))
}

#[test]
fn a_loop_that_changes_only_its_own_cell_needs_no_snapshot() {
    assert!(over_active_cells("", "f[c] += 1;").acts("drop_snapshots"));
    assert!(over_active_cells("", "f.deactivate(c);").acts("drop_snapshots"));
}

#[test]
fn the_snapshot_stays_if_other_cells_may_change() {
    assert!(!over_active_cells("", "f.activate(c + [1]);").acts("drop_snapshots"));
    assert!(!over_active_cells("f[[0usize]] = 1;", "f[c] += 1;").acts("drop_snapshots"));
    assert!(!over_active_cells("f.clear();", "f[c] += 1;").acts("drop_snapshots"));
}

/// The branches that `expand_points` adds.
fn added_branches(element: &str) -> usize {
    let stages = assert_sound(&format!(
        "use vitric::grid::*;
        fn k(a: &Field<f32, 1>, b: &mut Field<f32, 1>) {{ for c in a.grid().cells() {{ b[c] = {element}; }} }}"
    ));
    let stage = stages.after("expand_points");
    let has_point = |kind: &Kind| {
        kind.place()
            .is_some_and(|place| Point::at(&stage.values, place).is_some())
    };
    assert_eq!(stage.count(has_point), 0);
    let is_branch = |kind: &Kind| matches!(kind, Kind::If(..));
    stage.count(is_branch) - stages.before("expand_points").count(is_branch)
}

#[test]
fn only_a_load_that_may_be_outside_becomes_a_branch() {
    assert_eq!(added_branches("a[c]"), 0);
    assert!(added_branches("a[c + [1]]") > 0);
}
