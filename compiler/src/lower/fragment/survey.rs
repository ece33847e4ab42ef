//! Measures an iteration: its records, its loops, and whether it may read what it has stored.

use std::collections::BTreeSet;

use super::{Drawing, Owners, PAYLOAD, Role, Section};
use crate::analysis::own_writes::{self, Write};
use crate::ir::{self, Kind, Op, Place, Program, Root, Space, Statement};
use crate::lower::state::State;
use crate::target::LISTED_REPEATS;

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
            Some(_) if role == Role::Saved => longest_run(body, &is_mine),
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

/// The most that the statements directly in any one block add up to.
fn longest_run(block: &[Statement], weigh: &impl Fn(&Kind) -> u32) -> u32 {
    let inner = block
        .iter()
        .flat_map(|statement| statement.kind.blocks())
        .map(|inner| longest_run(inner, weigh));
    inner.fold(
        block.iter().map(|statement| weigh(&statement.kind)).sum(),
        u32::max,
    )
}

/// Adds the sections that no statement appends to, and lays all out.
pub fn complete(program: &Program, body: &[Statement], drawing: &mut Drawing) {
    let remembered = drawing
        .sections
        .iter()
        .filter(|section| drawing.remembers(&section.role));
    drawing.remembered = remembered
        .map(|section| section.records * PAYLOAD as u32)
        .sum();
    drawing.is_long = laps(program, body, drawing) > FEW_LAPS;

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

fn laps(program: &Program, body: &[Statement], drawing: &Drawing) -> u32 {
    // A long array is filled by a loop that no statement shows.
    if program
        .values
        .any(|node| node.op == Op::Repeat && node.ty.arity() > LISTED_REPEATS)
    {
        return u32::MAX;
    }
    let mut of_functions = vec![0; program.functions.len()];
    let count = |block, of_functions: &[u32]| {
        most(program, block, &|kind| match kind {
            Kind::Call { function, .. } => of_functions[*function],
            Kind::Load(
                value,
                Place {
                    root: Root::Words(space),
                    ..
                },
            ) if drawing.recalled.contains(space) => drawing
                .remembered
                .saturating_mul(program.values[*value].ty.words()),
            _ => kind.label().is_some().into(),
        })
    };
    for function in program.functions_of(body) {
        of_functions[function] = count(&program.functions[function].body, &of_functions);
    }
    count(body, &of_functions)
}
