//! Queues the rounds of a loop in batches, where the host would else wait in each round to learn whether it goes on.
//!
//! Every `break` becomes a store to a word on the device, after which the loop's tasks do nothing. The host looks at
//! that word after 2 rounds, then after 4 more, 6 more and so on. For n rounds it thus waits about sqrt(n) times, and
//! queues about as many empty ones, each of which costs much the same as a wait.
//!
//! The host runs ahead, so nothing that it does may show. The `break` keeps a copy of the host's variables, which the
//! host takes back. If one of its checks fails, and before it first allocates, it waits to see if the round is real.
//!
//! This is done to a `while`, `loop` or `#[serial] for` that holds parallel loops, if only its exits need a wait. It
//! must not print, `continue` or hold another loop that launches tasks. The host's share of a round must be of known
//! length, call no helper that can fail, and allocate the same in every round.

use std::slice::from_ref;

use super::rounds;
use crate::analysis::footprint::{Footprint, can_fail};
use crate::analysis::placement::{Placement, is_driven};
use crate::ir::{self, Block, Kind, Label, Phase, Program, Root, Statement, Value, Var};
use crate::target;
use crate::types::{Scalar, Ty};

/// The most scalars that may come to a serial task as uniforms, of each kind that batching adds.
const ADDED_UNIFORMS: u32 = target::UNIFORM_WORDS / 4;

pub fn batch_rounds(program: &mut Program) {
    let mut on_host = OnHost::default();
    for label in candidates(&program.body) {
        let (body, watched) = (program.body.clone(), program.predication.watched.len());
        if batch(program, label, &mut on_host).is_none() {
            program.body = body;
            program.predication.watched.truncate(watched);
        }
    }
}

/// The host's loops that hold parallel ones and have a `break`.
fn candidates(block: &[Statement]) -> Vec<Label> {
    let mut labels = Vec::new();
    for Statement { kind, .. } in block.iter().filter(|it| is_driven(it)) {
        let leaves =
            |inner: &Kind| matches!(inner, Kind::Break(label) if kind.label() == Some(*label));
        for inner in kind.blocks() {
            labels.extend(candidates(inner));
            labels.extend(kind.label().filter(|_| {
                kind.is_loop() && ir::any(inner, Kind::is_parallel) && ir::any(inner, leaves)
            }));
        }
    }
    labels
}

/// What the loops batched so far count on the host to know. Batching another must not move it to the device.
#[derive(Default)]
struct OnHost {
    vars: Vec<Var>,
    values: Vec<Value>,
}

fn batch(program: &mut Program, label: Label, on_host: &mut OnHost) -> Option<()> {
    let (mut before, original) = (Placement::of(program), find(&program.body, label)?.clone());
    let round = original.kind.blocks()[0];
    let is_obstacle =
        |kind: &Kind| kind.is_print() || matches!(kind, Kind::Continue(target) if *target == label);
    if !waits(program, &mut before, round)
        || program.reaches(round, is_obstacle)
        || may_add_f64(program, round)
    {
        return None;
    }

    let (phase, ended) = (
        rounds::watch(program, "phase", Ty::U32),
        program.values.word(Phase::Ended as u32),
    );
    ir::rewrite(
        &mut program.body,
        &mut |statement, block| match statement.kind {
            Kind::Break(target) if target == label => {
                block.push(Kind::Store(phase.0.into(), ended).at(statement.span))
            }
            _ => block.push(statement),
        },
    );
    let (mut placement, converted) = (Placement::of(program), find(&program.body, label)?.clone());
    let (footprint, round) = (
        Footprint::of(program, from_ref(&converted)),
        converted.kind.blocks()[0],
    );
    let mut serial = Footprint::default();
    if waits(program, &mut placement, from_ref(&converted))
        || !can_run_ahead(program, &mut placement, round, &footprint, &mut serial)
        || on_host.vars.iter().any(|var| placement.holds(*var))
        || on_host
            .values
            .iter()
            .any(|value| placement.is_on_device(&program.values, *value))
    {
        return None;
    }

    let vars = || (0..program.vars.len()).map(Var);
    let is_declared = |var| {
        ir::any(
            round,
            |kind| matches!(kind, Kind::Declare(it) if *it == var),
        )
    };
    let carried = vars().filter(|var| {
        footprint.changes(Root::Var(*var)) && !placement.holds(*var) && !is_declared(*var)
    });
    let (carried, moved) = (
        Vec::from_iter(carried),
        vars().filter(|var| placement.holds(*var) && !before.holds(*var)),
    );
    let copied: u32 = moved
        .chain(carried.iter().copied())
        .map(|var| program.vars[var.0].ty.words())
        .sum();
    if copied.max(
        serial
            .inputs(program)
            .map(|it| program.values[it].ty.words())
            .sum(),
    ) > ADDED_UNIFORMS
    {
        return None;
    }
    on_host
        .vars
        .extend(vars().filter(|var| footprint.touches(Root::Var(*var)) && !placement.holds(*var)));
    on_host.values.extend(
        footprint
            .inputs(program)
            .filter(|it| !placement.is_on_device(&program.values, *it)),
    );

    let mut batched = rounds::batched(program, &mut placement, converted, phase, &carried);
    ir::rewrite(
        &mut program.body,
        &mut |statement, block| match statement.kind.label() {
            Some(found) if found == label => block.append(&mut batched),
            _ => block.push(statement),
        },
    );
    Some(())
}

/// The statement with this label, if there is just one.
fn find(block: &Block, label: Label) -> Option<&Statement> {
    let mut found = Vec::new();
    ir::visit(block, &mut |statement| {
        found.extend((statement.kind.label() == Some(label)).then_some(statement))
    });
    found.pop().filter(|_| found.is_empty())
}

/// Whether the host needs a value from the device to get through the block.
fn waits(program: &Program, placement: &mut Placement, block: &[Statement]) -> bool {
    block
        .iter()
        .filter(|it| is_driven(it) || matches!(it.kind, Kind::Require(..)))
        .any(|Statement { kind, .. }| {
            kind.operands()
                .into_iter()
                .any(|operand| placement.is_on_device(&program.values, operand))
                || kind
                    .blocks()
                    .into_iter()
                    .any(|inner| waits(program, placement, inner))
        })
}

/// Whether the host's part of a round is quick and harmless if the round is not real. The rest is added to `serial`.
fn can_run_ahead(
    program: &Program,
    placement: &mut Placement,
    block: &[Statement],
    whole: &Footprint,
    serial: &mut Footprint,
) -> bool {
    block.iter().all(|statement| match &statement.kind {
        kind if kind.is_parallel() => true,
        // These are done once, after a wait.
        Kind::Require(..) | Kind::Allocate(..) => {
            !whole.feeds(&Footprint::of(program, from_ref(statement)))
        }
        _ if !is_driven(statement) && placement.needs_device(&program.values, statement) => {
            serial.add(program, from_ref(statement));
            true
        }
        Kind::Call { .. } => {
            !can_fail(program, from_ref(statement))
                && !program.reaches(from_ref(statement), Kind::is_loop)
        }
        kind => {
            let is_brief = match kind {
                Kind::For(it) => !is_driven(statement) && !whole.feeds_value(program, it.count),
                _ => !kind.is_loop(),
            };
            is_brief
                && kind
                    .blocks()
                    .into_iter()
                    .all(|it| can_run_ahead(program, placement, it, whole, serial))
        }
    })
}

/// The host has `f64` where the device may not, so what it computes stays there, unless the loops need that anyway.
fn may_add_f64(program: &Program, round: &Block) -> bool {
    let has_f64 = |ty: &Ty| ty.scalars().contains(&Scalar::F64);
    let (mut operands, mut is_needed) = (Vec::new(), false);
    program
        .functions
        .iter()
        .map(|it| &it.body)
        .chain([&program.body])
        .for_each(|body| {
            ir::visit(body, &mut |statement| {
                operands.extend(statement.kind.operands())
            });
        });
    ir::visit(round, &mut |statement| {
        let place = statement
            .kind
            .place()
            .filter(|place| matches!(place.root, Root::Buffer(_)));
        is_needed |= place.is_some_and(|place| has_f64(&program.type_of(place)));
    });
    !is_needed
        && program
            .values
            .reachable(operands, |_| false)
            .into_iter()
            .any(|it| has_f64(&program.values[it].ty))
}
