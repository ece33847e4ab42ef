//! Measures an iteration: its records, its loops, and whether it may read what it has stored.

use std::collections::BTreeSet;

use super::{Drawing, Owners, PAYLOAD, Role, Section};
use crate::analysis::own_writes::{self, Write};
use crate::analysis::work::{Bound, Estimate};
use crate::ir::{self, Kind, Place, Program, Root, Space, Statement};
use crate::lower::state::State;

/// A fragment may run 64 iterations with so many laps of their loops each, within what llvmpipe allows.
const FEW_LAPS: u32 = 512;

/// The section that a statement appends to.
pub fn section_of(kind: &Kind) -> Option<usize> {
    if let Kind::Store(
        Place {
            root: Root::Words(Space::StoreBuffer(section)),
            ..
        },
        _,
    ) = kind
    {
        Some(*section)
    } else {
        None
    }
}

/// The most that a run of the block adds up to, where `weigh` gives each statement's share. It saturates.
fn most(program: &Program, block: &[Statement], weigh: &impl Fn(&Kind) -> u32) -> u32 {
    let each = |Statement { kind, .. }: &Statement| {
        let inside = kind
            .blocks()
            .into_iter()
            .map(|inner| most(program, inner, weigh))
            .max()
            .unwrap_or(0);
        let times = match kind {
            Kind::For(repeat) => program.values.fixed(repeat.count).unwrap_or(u32::MAX),
            Kind::Loop(..) => u32::MAX,
            _ => 1,
        };
        inside.saturating_add(weigh(kind)).saturating_mul(times)
    };
    block.iter().map(each).fold(0, u32::saturating_add)
}

pub fn records(program: &Program, body: &[Statement]) -> u32 {
    most(program, body, &|kind| section_of(kind).is_some().into())
}

/// The memory in which a load may follow a store of the same iteration to the same place.
pub fn recalled(state: &State, body: &[Statement]) -> BTreeSet<Space> {
    let space = |root| match root {
        Root::Buffer(buffer) => Some(Space::Buffer(buffer)),
        Root::Var(var) => state.vars.contains_key(&var).then_some(Space::State),
        Root::Words(_) => None,
    };
    own_writes::accesses(body, |root| space(root).is_some())
        .into_iter()
        .filter(|access| access.write.is_none() && access.after.contains(&Write::Store))
        .filter_map(|access| space(access.root))
        .collect()
}

/// Gives each section room for one iteration's records, or with a `quota` for one round's.
pub fn sections(
    program: &Program,
    body: &[Statement],
    roles: Vec<Role>,
    quota: Option<u32>,
    owners: &Owners,
) -> Vec<Section> {
    let section = |(number, role): (usize, Role)| {
        let is_mine = |kind: &Kind| u32::from(section_of(kind) == Some(number));
        let records = match quota {
            None => most(program, body, &is_mine),
            // From the head of one loop to the next, no statement that writes runs twice.
            Some(quota) => {
                let mut statements = 0;
                ir::visit(body, &mut |statement| {
                    statements += is_mine(&statement.kind)
                });
                most(program, body, &is_mine).min(quota - 1 + statements)
            }
        };
        let target = owners
            .targets
            .iter()
            .position(|target| role.space() == Some(Space::Buffer(target.buffer)));
        Section {
            role,
            first: 0,
            records,
            target,
        }
    };
    roles.into_iter().enumerate().map(section).collect()
}

/// The stores that an iteration may have to remember.
pub fn remembered(drawing: &Drawing) -> u32 {
    let sections = drawing.sections.iter();
    let remembered = sections.filter(|section| drawing.remembers(&section.role));
    remembered
        .map(|section| section.records * PAYLOAD as u32)
        .sum()
}

/// A load looks through those stores in a loop.
pub fn estimate(program: &Program, body: &[Statement], drawing: &Drawing) -> Estimate {
    Estimate::with_hidden_laps(program, body, &|kind| match kind {
        Kind::Load(value, place) if matches!(place.root, Root::Words(space) if drawing.recalled.contains(&space)) => {
            (drawing.remembered + 1).saturating_mul(program.values[*value].ty.words())
        }
        _ => 0,
    })
}

/// Adds the sections that no statement appends to, and lays all out. An iteration takes up to so many `laps`.
pub fn complete(program: &Program, body: &[Statement], laps: Bound, drawing: &mut Drawing) {
    drawing.is_long = !laps.is_at_most(FEW_LAPS);

    let mut words = (drawing.has_checks || drawing.is_long).then_some(0);
    for block in program
        .functions_of(body)
        .into_iter()
        .map(|function| &program.functions[function].body[..])
        .chain([body])
    {
        ir::visit(block, &mut |statement| {
            if let Kind::Check(_, message) = &statement.kind {
                words = words.max(Some(
                    message
                        .arguments
                        .iter()
                        .map(|argument| program.values[*argument].ty.words())
                        .sum::<u32>(),
                ));
            }
        });
    }
    let panic = words.map_or(0, |words| (2 + words).div_ceil(4));
    for (role, records) in [
        (Role::Totals, drawing.totals.len() as u32),
        (Role::Panic, panic),
    ] {
        drawing.sections.extend((records > 0).then_some(Section {
            role,
            first: 0,
            records,
            target: None,
        }));
    }

    // The passes of a tree need only the first section, and none needs those whose buffers are drawn.
    let mut order = Vec::from_iter(&mut drawing.sections);
    order.sort_by_key(|section| (section.target.is_some(), section.role != Role::Totals));
    let mut next = 0;
    for section in order {
        (section.first, next) = (next, next + section.records);
    }
}
