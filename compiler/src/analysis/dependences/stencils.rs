//! What the dependence test knows of a field's points.
//!
//! A field counts as an array with an index for its sheet and one for each axis. An axis on which a point may cross a
//! wall tells nothing, unless the loop is a sweep over one colour and the point comes to the other.

use super::Danger;
use crate::analysis::invariance::Invariance;
use crate::hash::HashMap;
use crate::ir::{Landing, Point, Value, Values};

/// Pairs of indices that are equal if the two points are the same element.
pub fn indices(values: &Values, [a, b]: [&Point; 2], invariance: &Invariance) -> Vec<[Value; 2]> {
    let comparable = a.along.iter().zip(&b.along).filter(|(a, b)| {
        let alike = a.landing.max(b.landing) < Landing::Wrapped
            || [a.landing, b.landing] == [Landing::Wrapped; 2];
        alike && a.offset == b.offset && invariance.holds(values, a.offset)
    });
    let homes = Vec::from_iter(comparable.map(|(a, b)| [a.home, b.home]));
    let is_one_home =
        homes.len() == a.along.len() && homes.iter().all(|[a, b]| a == b) && a.serial == b.serial;
    let serials = (is_one_home && !values.is_constant(a.serial)).then_some([a.serial; 2]);
    // A sheet that is chosen in the loop, as by an `if`, would be taken for an index with a stride.
    let are_sheets_known = [a.sheet, b.sheet]
        .iter()
        .all(|sheet| invariance.holds(values, *sheet));
    (a.sheet != b.sheet && are_sheets_known)
        .then_some([a.sheet, b.sheet])
        .into_iter()
        .chain(serials)
        .chain(homes)
        .collect()
}

/// If `read` comes to the other colour than `write` has, or to its own cell: what has to be false for that, and what is
/// wrong if it is not. `counts` are those of the loops inside.
pub fn other_colour(
    values: &Values,
    [write, read]: [&Point; 2],
    invariance: &Invariance,
    counts: &HashMap<Value, Value>,
) -> Option<Vec<(Value, Danger)>> {
    let is_invariant = |value: Value| invariance.holds(values, value);
    let is_own_cell = write
        .along
        .iter()
        .zip(&read.along)
        .all(|(write, read)| write.home == read.home && values.bits(write.offset) == Some(0));
    write
        .colour
        .filter(|colour| is_own_cell && is_invariant(*colour))?;
    let mut obstacles = Vec::new();
    for offset in read.offsets(values, counts)? {
        let distance: u64 = offset
            .iter()
            .map(|steps| u64::from(steps.unsigned_abs()))
            .sum();
        if distance > 0 && distance.is_multiple_of(2) {
            return None;
        }
        for (along, _) in read
            .along
            .iter()
            .zip(offset)
            .filter(|(_, steps)| *steps != 0)
        {
            // One step over a mirror leads back to the cell itself.
            obstacles.extend(
                [(along.clashes, Danger::OddPeriod)]
                    .into_iter()
                    .chain((distance > 1).then_some((along.mirrors, Danger::Mirror))),
            );
        }
    }
    obstacles
        .iter()
        .all(|(obstacle, _)| is_invariant(*obstacle))
        .then_some(obstacles)
}
