//! Which loaded values a place still holds, at a point in a block.

use std::slice::from_ref;

use super::effects;
use crate::ir::{self, Kind, Place, Statement, Value};

/// The values that were loaded from a place since it may last have changed, the latest first. `before` is the block up
/// to the point in question.
pub fn fresh_loads<'a>(
    before: &'a [Statement],
    place: &'a Place,
) -> impl Iterator<Item = Value> + 'a {
    let changes = |kind: &Kind| effects::written(kind).is_some_and(|to| to.may_overlap(place));
    let backwards = before.iter().rev();
    let since = backwards.take_while(move |statement| !ir::any(from_ref(*statement), changes));
    since.filter_map(move |statement| match &statement.kind {
        Kind::Load(value, from) if from == place => Some(*value),
        _ => None,
    })
}

pub fn still_holds(before: &[Statement], place: &Place, value: Value) -> bool {
    fresh_loads(before, place).any(|loaded| loaded == value)
}
