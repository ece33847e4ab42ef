//! What the passes ask of a loop: its axes, and how its accesses move along them.

use super::prover::Facts;
use crate::analysis::invariance::Invariance;
use crate::ir::{
    self, Block, For, Kind, Op, Place, Program, Root, Statement, Step, Substitution, Value, Values,
};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub struct Axis {
    pub counter: Value,
    pub count: Value,
}

/// Takes a loop that was merged from two apart again: the outer axis, the inner one, and the body in their terms.
pub fn two_axes(program: &mut Program, it: &For) -> Option<([Axis; 2], Block)> {
    let values = &mut program.values;
    let mut roots = Vec::new();
    ir::visit(&it.body, &mut |statement| {
        roots.extend(statement.kind.operands())
    });
    let invariance = Invariance::of(values, it);
    let columns = values
        .reachable(roots, |it| invariance.holds(values, it))
        .into_iter()
        .find_map(|value| match values[value].operands[..] {
            [counter, columns]
                if values[value].op == Op::Rem
                    && counter == it.counter
                    && invariance.holds(values, columns) =>
            {
                Some(columns)
            }
            _ => None,
        })?;
    let rows = match (&values[it.count].op, &values[it.count].operands[..]) {
        (Op::Mul, &[a, b]) if a == columns || b == columns => {
            if b == columns {
                a
            } else {
                b
            }
        }
        _ => {
            let (count, columns) = values.fixed(it.count).zip(values.fixed(columns))?;
            values.usize(
                count
                    .checked_div(columns)
                    .filter(|rows| rows * columns == count)?,
            )
        }
    };
    let axes = [rows, columns].map(|count| Axis {
        counter: values.bind(Ty::USIZE),
        count,
    });
    let [row, column] = program.div_rem(it.counter, columns);
    let whole = program.affine(axes[0].counter, columns, axes[1].counter);
    let mut body = it.body.clone();
    program.values.substitute_in(
        &mut body,
        &mut Substitution::from_iter([
            (row, axes[0].counter),
            (column, axes[1].counter),
            (it.counter, whole),
        ]),
    );
    Some((axes, body))
}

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
    let index =
        Facts::default().modular(values, index, &Invariance::within(values, &[counter], &[]));
    index
        .split(counter)
        .0
        .as_constant()
        .is_some_and(|stride| (1..=4).contains(&stride.abs()))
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

/// The places in buffers that a block loads from, each once.
pub fn loads(block: &[Statement]) -> Vec<Place> {
    let mut places = Vec::new();
    ir::visit(block, &mut |statement| match &statement.kind {
        Kind::Load(_, place) if element_of(place).is_some() && !places.contains(place) => {
            places.push(place.clone())
        }
        _ => {}
    });
    places
}
