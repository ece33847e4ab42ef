//! Drops the search for the last writer of each element, where drawing the points in order lets it win anyway.
//!
//! ```text
//! for i { atomic last[p[i]] = max(i) }
//! for i { if last[p[i]] == i { out[p[i]] = v } }    =>    for i { out[p[i]] = v }
//! ```
//!
//! It is sound if every iteration ends in its first round, for then the stores are applied in the order of the
//! iterations.

use super::hazards;
use crate::analysis::work::Estimate;
use crate::hash::HashSet;
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::{self, Block, For, Kind, Program, Root, Statement, Substitution, Value};
use crate::target::LISTED_REPEATS;
use crate::types::Scalar;

pub fn drop_last_writer_search(program: &mut Program) {
    if program.last_writers.is_empty() {
        return;
    }
    let mut settled = HashSet::default();
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if !may_take_rounds(program, &repeat) {
            let number = program.values.cast(repeat.counter, Scalar::U32);
            let_all_win(program, &mut repeat.body, number, &mut settled);
        }
        block.push(Kind::For(repeat).at(span));
    });
    let is_settled = |kind: &Kind| {
        kind.place()
            .is_some_and(|place| settled.contains(&place.root))
    };
    ir::rewrite(
        &mut program.body,
        &mut |statement, block| match &statement.kind {
            Kind::Allocate(buffer, _) if settled.contains(&Root::Buffer(*buffer)) => {}
            Kind::For(repeat) if repeat.parallel.is_some() && ir::any(&repeat.body, is_settled) => {
            }
            _ => block.push(statement),
        },
    );
}

/// Any loop may pause, also the one that fills an array.
fn may_take_rounds(program: &Program, repeat: &For) -> bool {
    let laps = Estimate::of(program, &repeat.body).work.laps;
    program.reaches(&repeat.body, Kind::is_loop)
        || !laps.is_at_most(LISTED_REPEATS)
        || hazards::exist(program, &repeat.body)
}

fn let_all_win(
    program: &mut Program,
    body: &mut Block,
    number: Value,
    settled: &mut HashSet<Root>,
) {
    let mut winners = Substitution::default();
    ir::rewrite(body, &mut |statement, block| match &statement.kind {
        Kind::Load(winner, place) if program.last_writers.contains(&place.root) => {
            settled.insert(place.root);
            winners.insert(*winner, number);
        }
        _ => block.push(statement),
    });
    if winners.is_empty() {
        return;
    }
    program.values.substitute_in(body, &mut winners);
    ir::rewrite(body, &mut |Statement { kind, span }, block| match kind {
        Kind::If(wins, then, _) if program.values.bits(wins) == Some(1) => block.extend(then),
        _ => block.push(kind.at(span)),
    });
}
