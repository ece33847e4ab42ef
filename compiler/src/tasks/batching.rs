//! Queues the rounds of a loop in batches, where the host would else wait in each round to learn whether it goes on.
//!
//! ```text
//! loop {                              phase = Running
//!     let error = step(x);            loop {
//!     if error < 1e-6 { break }  =>       let error = step(x);                  // does nothing once `Ended`
//! }                                       if error < 1e-6 { phase = Ended }     // on the device
//!                                         if batch_is_full { wait; if phase == Ended { break } }
//!                                     }
//! ```
//!
//! The host looks at the phase after 2 rounds, then after 4 more, 6 more and so on. For n rounds it thus waits about
//! sqrt(n) times, and queues about as many empty ones, each of which costs much the same as a wait.
//!
//! It is sound because nothing shows of the rounds past the exit. Their tasks do nothing (`predication`). The `break`
//! keeps a copy of the host's variables, which the host takes back (`rounds`). If one of the host's checks fails, and
//! before it first allocates, it waits to see if the round is real (`speculation`).
//!
//! This is done to a `while`, `loop` or `#[serial] for` that holds parallel loops, if only its exits need a wait. It
//! must not print, `continue` or hold another loop that launches tasks. The host's share of a round must be of known
//! length, call no helper that can fail, and allocate the same in every round.

use std::slice::from_ref;

use super::rounds::{self, Watched};
use super::speculation::needs_real_round;
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::{Placement, is_driven};
use crate::ir::{self, Block, Kind, Label, Phase, Program, Root, Statement, Value, Var};
use crate::target;
use crate::types::{Scalar, Ty};

/// The most scalars that may come to a serial task as uniforms, of each kind that batching adds.
const ADDED_UNIFORMS: u32 = target::UNIFORM_WORDS / 4;

pub fn batch_rounds(program: &mut Program) {
    let mut on_host = OnHost::default();
    for label in candidates(&program.body) {
        let body = program.body.clone();
        let watched = program.predication.watched.len();
        if batch(program, label, &mut on_host).is_none() {
            program.body = body;
            program.predication.watched.truncate(watched);
        }
    }
}

/// The host's loops that hold parallel ones and have a `break`.
fn candidates(block: &[Statement]) -> Vec<Label> {
    let mut labels = Vec::new();
    for Statement { kind, .. } in block.iter().filter(|statement| is_driven(statement)) {
        let leaves =
            |inner: &Kind| matches!(inner, Kind::Break(label) if kind.label() == Some(*label));
        for inner in kind.blocks() {
            labels.extend(candidates(inner));
            if kind.is_loop() && ir::any(inner, Kind::is_parallel) && ir::any(inner, leaves) {
                labels.extend(kind.label());
            }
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

impl OnHost {
    fn survives(&self, program: &Program, placement: &mut Placement) -> bool {
        let has_moved = |value: &Value| placement.is_on_device(&program.values, *value);
        !self.values.iter().any(has_moved) && !self.vars.iter().any(|var| placement.holds(*var))
    }
}

/// If it gives up, it may have changed the body and the watched variables.
fn batch(program: &mut Program, label: Label, on_host: &mut OnHost) -> Option<()> {
    let mut before = Placement::of(program);
    let round = find(&program.body, label)?.kind.blocks()[0];
    let continues = |kind: &Kind| matches!(kind, Kind::Continue(target) if *target == label);
    if !waits(program, &mut before, round)
        || Effects::of_scope(program, round).prints
        || ir::any(round, continues)
        || may_add_f64(program, round)
    {
        return None;
    }

    let phase = Watched::new(program, "phase", Ty::U32);
    replace_breaks(program, label, phase.var);
    let mut placement = Placement::of(program);
    let converted = find(&program.body, label)?.clone();
    let whole = Footprint::of(program, from_ref(&converted));
    let round = converted.kind.blocks()[0];
    let mut serial = Footprint::default();
    if waits(program, &mut placement, from_ref(&converted))
        || !can_run_ahead(program, &mut placement, round, &whole, &mut serial)
        || !on_host.survives(program, &mut placement)
    {
        return None;
    }

    let effects = Effects::of_statement(program, &converted);
    let vars = (0..program.vars.len()).map(Var);
    let (on_device, hosts): (Vec<_>, Vec<_>) = vars.partition(|var| placement.holds(*var));
    let those = |test: fn(&Effects, Root) -> bool| {
        let passes = |var: &Var| test(&effects, Root::Var(*var));
        Vec::from_iter(hosts.iter().copied().filter(passes))
    };
    let carried = those(Effects::changes);
    let moved = on_device.iter().filter(|var| !before.holds(**var));
    let var_words = |var: &Var| program.vars[var.0].ty.words();
    let value_words = |value: Value| program.values[value].ty.words();
    if moved.chain(&carried).map(var_words).sum::<u32>() > ADDED_UNIFORMS
        || serial.inputs(program).map(value_words).sum::<u32>() > ADDED_UNIFORMS
    {
        return None;
    }
    on_host.vars.extend(those(Effects::uses));
    let is_hosts = |value: &Value| !placement.is_on_device(&program.values, *value);
    on_host
        .values
        .extend(whole.inputs(program).filter(is_hosts));

    let mut batched = rounds::batched(program, &mut placement, converted, phase, &carried);
    ir::rewrite(&mut program.body, &mut |statement, block| {
        if statement.kind.label() == Some(label) {
            block.append(&mut batched);
        } else {
            block.push(statement);
        }
    });
    Some(())
}

fn replace_breaks(program: &mut Program, label: Label, phase: Var) {
    let ended = program.values.word(Phase::Ended as u32);
    ir::rewrite(&mut program.body, &mut |mut statement, block| {
        if matches!(statement.kind, Kind::Break(target) if target == label) {
            statement.kind = Kind::Store(phase.into(), ended);
        }
        block.push(statement);
    });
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
        .filter(|statement| is_driven(statement) || needs_real_round(&statement.kind))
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
    block.iter().all(|statement| {
        let alone = from_ref(statement);
        match &statement.kind {
            kind if kind.is_parallel() => true,
            // It is done once, after a wait.
            kind if needs_real_round(kind) => !whole.feeds(&Footprint::of(program, alone)),
            _ if placement.is_serial(&program.values, statement) => {
                serial.add(program, alone);
                true
            }
            Kind::Call { .. } => {
                !Effects::of(program, alone).can_fail() && !program.reaches(alone, Kind::is_loop)
            }
            kind => {
                let is_brief = match kind {
                    Kind::For(repeat) => {
                        !is_driven(statement) && !whole.feeds_value(program, repeat.count)
                    }
                    _ => !kind.is_loop(),
                };
                is_brief
                    && kind
                        .blocks()
                        .into_iter()
                        .all(|inner| can_run_ahead(program, placement, inner, whole, serial))
            }
        }
    })
}

/// The host has `f64` where the device may not, so what it computes stays there, unless the loops need that anyway.
fn may_add_f64(program: &Program, round: &Block) -> bool {
    let has_f64 = |ty: &Ty| ty.scalars().contains(&Scalar::F64);
    let is_needed = ir::any(round, |kind| {
        kind.place().is_some_and(|place| {
            matches!(place.root, Root::Buffer(_)) && has_f64(&program.type_of(place))
        })
    });
    let mut operands = Vec::new();
    let functions = program.functions.iter().map(|function| &function.body);
    for body in functions.chain([&program.body]) {
        operands.extend(ir::operands(body));
    }
    let used = program.values.reachable(operands, |_| false);
    !is_needed && used.iter().any(|value| has_f64(&program.values[*value].ty))
}
