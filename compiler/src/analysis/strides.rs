//! How a loop's accesses move through memory as its counters advance.

use super::effects::Effects;
use super::invariance::Invariance;
use super::prover::Facts;
use crate::ir::{self, Kind, Place, Program, Root, Statement, Step, Value, Values};

/// Elements up to this far apart still share the lines of memory that neighbouring threads touch.
const CLOSE: i128 = 4;

/// The buffer and the index of an access to one.
pub fn element_of(place: &Place) -> Option<(usize, Value)> {
    match (place.root, place.path.first()) {
        (Root::Buffer(buffer), Some(Step::Index(index))) => Some((buffer, *index)),
        _ => None,
    }
}

pub fn moves_with(values: &Values, place: &Place, counter: Value) -> bool {
    place
        .indices()
        .any(|index| values.depends_on(index, counter))
}

/// Whether consecutive values of the counter reach elements that lie close together.
pub fn is_contiguous(values: &Values, place: &Place, counter: Value) -> bool {
    let Some((_, index)) = element_of(place) else {
        return false;
    };
    let invariance = Invariance::within(values, &[counter], &[]);
    let index = Facts::default().modular(values, index, &invariance);
    let (stride, _) = index.split(counter);
    stride
        .as_constant()
        .is_some_and(|stride| (1..=CLOSE).contains(&stride.abs()))
}

/// Whether the place can be worked out from these counters and loop-invariant values.
pub fn is_known_from(
    values: &Values,
    place: &Place,
    counters: &[Value],
    invariance: &Invariance,
) -> bool {
    let sources = invariance.sources(values, place.indices());
    sources.iter().all(|source| counters.contains(source))
}

/// The places in buffers that a block may load from, each once.
pub fn loads<'a>(block: impl IntoIterator<Item = &'a Statement>) -> Vec<Place> {
    let mut places = Vec::new();
    for statement in block {
        ir::visit(std::slice::from_ref(statement), &mut |inner| {
            if let Kind::Load(_, place) = &inner.kind
                && element_of(place).is_some()
                && !places.contains(place)
            {
                places.push(place.clone());
            }
        });
    }
    places
}

/// Those that every run of the block loads from. No check stands before them, so their indices are known to be in
/// range.
pub fn certain_loads(program: &Program, block: &[Statement]) -> Vec<Place> {
    let reached = block.iter().take_while(|statement| {
        let effects = Effects::of_statement(program, statement);
        !effects.escapes && !effects.can_fail()
    });
    loads(reached.filter(|statement| statement.kind.blocks().is_empty()))
}
