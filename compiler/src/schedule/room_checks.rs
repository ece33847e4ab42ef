//! Lets a kernel go on after a list or a pool has run out, so that `Error::Full` can tell all that was needed.
//!
//! ```text
//! for i in 0..n { list.push(i); check room }    =>    for i in 0..n { list.push(i) }
//! other.fill(0)                                       other.fill(0)
//!                                                     check room
//! ```
//!
//! Sound because writes that find no room are counted and dropped, and the kernel still fails before it ends. A list is
//! checked again wherever it is read. A pool's lost cells read as zero, so its check does not pass code in which a
//! cell's value decides a branch, an index, a panic or a printed line.

use std::collections::BTreeSet;

use super::lost_cells::Lost;
use crate::analysis::effects::Effects;
use crate::ir::{self, Block, Copier, Kind, MessageKind, Program, Root, Statement};

pub fn defer_room_checks(program: &mut Program) {
    let mut counters = BTreeSet::new();
    find_counters(&program.body, &mut counters);
    // Checks that end up together stand in the order of the arguments, which is how `Cpu` chooses among them.
    for counter in counters {
        program.with_body(|program, body| {
            let fills = |statement| Effects::of_statement(program, statement).changes(counter);
            let start = body.iter().position(fills).unwrap_or(0);
            let lost = Lost::of(program, &body[start..], counter);
            defer(program, body, counter, &lost);
        });
    }
}

fn find_counters(block: &Block, counters: &mut BTreeSet<Root>) {
    let checks = block
        .windows(2)
        .filter_map(|pair| room_check(&pair[0], &pair[1]));
    counters.extend(
        checks
            .filter(|(_, kind)| *kind == MessageKind::FullSoon)
            .map(|(counter, _)| counter),
    );
    for inner in block.iter().flat_map(|statement| statement.kind.blocks()) {
        find_counters(inner, counters);
    }
}

/// If the two statements load what is needed and check it: the buffer that counts that, and the kind of check.
fn room_check(load: &Statement, check: &Statement) -> Option<(Root, MessageKind)> {
    match (&load.kind, &check.kind) {
        (Kind::Load(_, place), Kind::Check(_, message))
            if matches!(message.kind, MessageKind::Full | MessageKind::FullSoon) =>
        {
            Some((place.root, message.kind))
        }
        _ => None,
    }
}

fn defer(program: &mut Program, block: &mut Block, counter: Root, lost: &Lost) {
    let mut waiting = None;
    for mut statement in std::mem::take(block) {
        match block.last().and_then(|load| room_check(load, &statement)) {
            Some((root, MessageKind::FullSoon)) if root == counter => {
                let load = block.pop();
                waiting = waiting.or(load.map(|load| [load, statement]));
                continue;
            }
            Some((root, _)) if root == counter => waiting = None,
            _ if statement.kind.escapes() || lost.shows_in(&statement) => {
                if let Some(check) = waiting.take() {
                    block.extend(due(program, &check));
                }
                for inner in statement.kind.blocks_mut() {
                    defer(program, inner, counter, lost);
                }
            }
            _ => {
                for inner in statement.kind.blocks_mut() {
                    take_out(inner, counter, &mut waiting);
                }
            }
        }
        block.push(statement);
    }
    block.extend(waiting.into_iter().flat_map(|check| due(program, &check)));
}

/// Removes the checks that may wait, and keeps the first.
fn take_out(block: &mut Block, counter: Root, first: &mut Option<[Statement; 2]>) {
    ir::rewrite(block, &mut |statement, block| {
        let may_wait = |load: &mut Statement| {
            room_check(load, &statement) == Some((counter, MessageKind::FullSoon))
        };
        match block.pop_if(may_wait) {
            Some(load) => _ = first.get_or_insert([load, statement]),
            None => block.push(statement),
        }
    });
}

/// A copy of the check that can wait no longer.
fn due(program: &mut Program, check: &[Statement; 2]) -> Block {
    let mut copy = Copier::default().block(program, check);
    if let Kind::Check(_, message) = &mut copy[1].kind {
        message.kind = MessageKind::Full;
    }
    copy
}
