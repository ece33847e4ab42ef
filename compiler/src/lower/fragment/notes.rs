//! Says in a kernel's listing how each write is drawn, and what that costs.

use super::survey::lane_of;
use super::{Drawing, Lane, Role, Update};
use crate::diagnostic::Span;
use crate::ir::{self, Combine, Program, Space, Statement};

pub fn of(
    program: &Program,
    body: &[Statement],
    drawing: &Drawing,
    span: Span,
) -> Vec<(Span, String)> {
    let (mut notes, mut seen) = (Vec::new(), Vec::new());
    ir::visit(body, &mut |statement| {
        if let Some(number) = lane_of(&statement.kind).filter(|number| !seen.contains(number)) {
            seen.push(number);
            notes.extend(
                of_lane(program, &drawing.lanes[number]).map(|note| (statement.span, note)),
            );
        }
    });
    if !drawing.totals.is_empty() {
        notes.push((span, "its reductions are passes of a tree".into()));
    }
    let records = drawing
        .lanes
        .iter()
        .filter(|lane| lane.target.is_none())
        .map(|lane| lane.records)
        .sum::<u32>();
    if records > 4 {
        notes.push((
            span,
            format!(
                "an iteration runs {} times, for {records} records",
                records.div_ceil(4)
            ),
        ));
    }
    notes
}

fn of_lane(
    program: &Program,
    Lane {
        role,
        records,
        target,
        ..
    }: &Lane,
) -> Option<String> {
    let name = match role.space() {
        Some(Space::Buffer(buffer)) => format!("`{}`", program.buffers[buffer].name),
        _ => "variables".into(),
    };
    let (points, gather) = (
        format!("points, up to {records} an iteration"),
        format!(
            "a gather, whose cost is the iterations times {records} times the length of {name}"
        ),
    );
    Some(match role {
        _ if target.is_some() => format!("stores to {name} are a draw over its texels"),
        Role::Words(_) | Role::Update(Update { op: Combine::Exchange, .. }) => format!("stores to {name} are {points}"),
        Role::Update(Update { op: Combine::Mul, .. }) => format!("mul on {name} cannot blend, so it is {gather}"),
        Role::Update(Update { op, .. }) => {
            format!("{} on {name} is blended {points}; where floats do not blend it is {gather}", op.name())
        }
        Role::Saved => "this loop writes without a small bound, so it takes rounds, and the host waits for them".into(),
        Role::Totals | Role::Panic | Role::Lines => return None,
    })
}
