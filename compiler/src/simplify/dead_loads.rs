//! Drops the loads from buffers whose values nothing uses.
//!
//! ```text
//! let unused = row[1]; row[j] ^= 1   =>   row[j] ^= 1
//! ```
//!
//! Sound because the check of the index stays. The dependence test does not count such a load as a read, so it must not
//! be left to race with another iteration's store. A check that the value's arithmetic fits a `usize` goes with it.

use crate::analysis::effects::used_values;
use crate::hash::HashSet;
use crate::ir::updates::guards_overflow;
use crate::ir::{self, Block, Kind, Place, Point, Program, Root, Value};

pub fn drop_dead_loads(program: &mut Program) {
    program.with_body(|program, body| drop_in(program, body));
}

pub(super) fn drop_in(program: &Program, body: &mut Block) {
    // A load may have served only as the index of another that is dropped.
    while drop_unused(program, body) {}
}

/// Returns whether there was any.
fn drop_unused(program: &Program, body: &mut Block) -> bool {
    let values = &program.values;
    let used = used_values(program, body);
    // The way beyond a field's walls may panic.
    let is_plain = |place: &Place| {
        matches!(place.root, Root::Buffer(_))
            && Point::at(values, place).is_none_or(|point| point.beyond.is_none())
    };
    let mut dead = HashSet::default();
    ir::retain(body, &mut |statement| {
        let is_gone = |value: Value| {
            let sources = values.reachable([value], |source| used.contains(&source));
            sources.iter().any(|source| dead.contains(source))
        };
        match &statement.kind {
            Kind::Load(value, place) if is_plain(place) && !used.contains(value) => {
                dead.insert(*value);
                false
            }
            _ if dead.is_empty() => true,
            Kind::Let(value) => !is_gone(*value),
            kind @ Kind::Check(ok, _) if guards_overflow(program, kind) => !is_gone(*ok),
            _ => true,
        }
    });
    !dead.is_empty()
}
