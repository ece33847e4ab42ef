//! Finds how far a loop's loads reach into each field, and says so in the kernel's listing.

use std::collections::BTreeMap;

use super::loops::{note, rewrite_parallel_loops};
use super::ranges::Ranges;
use crate::hash::HashMap;
use crate::ir::{self, For, Kind, Op, Point, Program, Value, Values};
use crate::offload::Placement;
use crate::types::{LANES, Scalar};

/// The least and the greatest offset along each axis, as `i64`s for the host.
pub type Reach = Vec<[Value; 2]>;

/// Every use of a field in a loop, with whether it is a load.
pub fn points_in(values: &Values, it: &For) -> Vec<(Point, bool)> {
    let mut points = Vec::new();
    ir::visit(&it.body, &mut |statement| {
        let point = statement.kind.place().and_then(|place| Point::at(values, place));
        points.extend(point.map(|point| (point, matches!(statement.kind, Kind::Load(..)))));
    });
    points
}

/// `None` if the point is not near the iteration's own, as far as the host can tell.
pub fn reach_of(
    values: &mut Values,
    placement: &mut Placement,
    (counter, counts): (Value, &HashMap<Value, Value>),
    point: &Point,
) -> Option<Reach> {
    if let Some(offsets) = point.offsets(values, counts) {
        let ends = |axis: usize| {
            let along = offsets.iter().map(|offset| offset[axis]);
            [along.clone().min(), along.max()].map(|end| values.number(Scalar::I64, end.unwrap_or(0)))
        };
        return Some((0..point.along.len()).map(ends).collect());
    }
    let mut ranges = Ranges::new(values, placement, counts.clone());
    let reach = point.along.iter().map(|it| ranges.bounds(it.offset)).collect::<Option<Reach>>()?;
    // An offset that goes along with the loop spans the grid.
    let is_near = |(along, ends): (&ir::Along, &[Value; 2])| {
        !values.depends_on(along.offset, counter) || ends.iter().all(|end| values.is_constant(*end))
    };
    point.along.iter().zip(&reach).all(is_near).then_some(reach)
}

pub fn note_reaches(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_parallel_loops(program, |program, mut it, span, block| {
        let (values, counts) = (&mut program.values, ir::counts_in(&it.body));
        let mut uses = BTreeMap::<(bool, usize), Option<Reach>>::new();
        for (point, is_load) in points_in(values, &it) {
            let follows = point.along.iter().any(|along| values.depends_on(along.home, it.counter));
            let reach = reach_of(values, &mut placement, (it.counter, &counts), &point).filter(|_| follows);
            let all = uses.entry((!is_load, point.buffer)).or_insert_with(|| reach.clone());
            let widest = |(a, b): ([Value; 2], [Value; 2])| {
                [values.binary(Op::Min, a[0], b[0]), values.binary(Op::Max, a[1], b[1])]
            };
            *all = all.take().zip(reach).map(|(all, reach)| all.into_iter().zip(reach).map(widest).collect());
        }
        for ((writes, buffer), reach) in uses {
            let (verb, name) = (if writes { "writes" } else { "reads" }, &program.buffers[buffer].name);
            note(&mut it, span, format!("{verb} the field `{name}` {}", describe(&program.values, reach)));
        }
        block.push(Kind::For(it).at(span));
    });
}

fn describe(values: &Values, reach: Option<Reach>) -> String {
    let Some(reach) = reach else { return "at computed points".into() };
    let ends = reach.iter().map(|&[low, high]| values.integer(low).zip(values.integer(high)));
    match ends.collect::<Option<Vec<_>>>() {
        None => "at offsets that depend on the arguments".into(),
        Some(ends) if ends.iter().all(|ends| *ends == (0, 0)) => "with no offset".into(),
        Some(ends) => {
            let along = ends.iter().zip(LANES).map(|((low, high), axis)| format!("{low}..={high} in {axis}"));
            format!("at offsets {}", Vec::from_iter(along).join(", "))
        }
    }
}
