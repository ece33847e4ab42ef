//! Finds how far a loop's loads reach into each field.

use super::placement::Placement;
use super::ranges::Ranges;
use crate::hash::HashMap;
use crate::ir::{self, For, Kind, Point, Value, Values};
use crate::types::Scalar;

/// The least and the greatest offset along each axis, as `i64`s for the host.
pub type Reach = Vec<[Value; 2]>;

/// Every use of a field in a loop, with whether it is a load.
pub fn points_in(values: &Values, it: &For) -> Vec<(Point, bool)> {
    let mut points = Vec::new();
    ir::visit(&it.body, &mut |statement| {
        let point = statement
            .kind
            .place()
            .and_then(|place| Point::at(values, place));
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
            [along.clone().min(), along.max()]
                .map(|end| values.number(Scalar::I64, end.unwrap_or(0)))
        };
        return Some((0..point.along.len()).map(ends).collect());
    }
    let mut ranges = Ranges::new(values, placement, counts.clone());
    let reach = point
        .along
        .iter()
        .map(|it| ranges.bounds(it.offset))
        .collect::<Option<Reach>>()?;
    // An offset that goes along with the loop spans the grid.
    let is_near = |(along, ends): (&ir::Along, &[Value; 2])| {
        !values.depends_on(along.offset, counter) || ends.iter().all(|end| values.is_constant(*end))
    };
    point.along.iter().zip(&reach).all(is_near).then_some(reach)
}
