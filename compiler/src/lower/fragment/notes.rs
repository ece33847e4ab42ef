//! Says in a kernel's listing how each write is drawn, and what that costs.

use super::survey::section_of;
use super::{Drawing, Role, Section, Update};
use crate::diagnostic::Span;
use crate::ir::{self, Combine, Program, Space, Statement};

pub fn of(
    program: &Program,
    body: &[Statement],
    drawing: &Drawing,
    span: Span,
) -> Vec<(Span, String)> {
    let mut notes = Vec::new();
    let mut seen = Vec::new();
    ir::visit(body, &mut |statement| {
        if let Some(number) = section_of(&statement.kind).filter(|number| !seen.contains(number)) {
            seen.push(number);
            notes.extend(
                of_section(program, &drawing.sections[number]).map(|note| (statement.span, note)),
            );
        }
    });
    if !drawing.totals.is_empty() {
        notes.push((span, "its reductions are passes of a tree".into()));
    }
    let records = drawing
        .sections
        .iter()
        .filter(|section| section.target.is_none())
        .map(|section| section.records)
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

fn of_section(
    program: &Program,
    Section {
        role,
        records,
        target,
        ..
    }: &Section,
) -> Option<String> {
    let name = match role.space() {
        Some(Space::Buffer(buffer)) => format!("`{}`", program.buffers[buffer].name),
        _ => "variables".into(),
    };
    let points = format!("points, up to {records} an iteration");
    let gather = format!(
        "a gather, whose cost is the iterations times {records} times the length of {name}"
    );
    Some(match role {
        _ if target.is_some() => format!("stores to {name} are a draw over its texels"),
        Role::Words(_) | Role::Update(Update { op: Combine::Exchange, .. }) => format!("stores to {name} are {points}"),
        Role::Update(Update { op: Combine::Mul, .. }) => format!("mul on {name} cannot blend, so it is {gather}"),
        Role::Update(Update { op, .. }) => {
            format!("{} on {name} is blended {points}; where floats do not blend it is {gather}", op.name())
        }
        Role::Saved => "an iteration writes without a small bound or may come back to what it has updated, so it takes rounds, and the host waits for them".into(),
        Role::Totals | Role::Panic | Role::Lines => return None,
    })
}
