//! Finds how far a loop's loads reach into each field.

use super::placement::Placement;
use super::ranges::Ranges;
use crate::hash::HashMap;
use crate::ir::{self, Along, For, Kind, Point, Value, Values};
use crate::types::Scalar;

/// The least and the greatest offset along each axis, as `i64`s for the host.
pub type Reach = Vec<[Value; 2]>;

/// Every use of a field in a loop, with whether it is a load.
pub fn points_in(values: &Values, repeat: &For) -> Vec<(Point, bool)> {
    let mut points = Vec::new();
    ir::visit(&repeat.body, &mut |statement| {
        if let Some(place) = statement.kind.place()
            && let Some(point) = Point::at(values, place)
        {
            points.push((point, matches!(statement.kind, Kind::Load(..))));
        }
    });
    points
}

/// For the loop with this counter, and these counts of the loops inside it. `None` if the point is not near the
/// iteration's own, as far as the host can tell.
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
    let bounds = point.along.iter().map(|along| ranges.bounds(along.offset));
    let reach = bounds.collect::<Option<Reach>>()?;
    // An offset that goes along with the loop spans the grid.
    let is_near = |(along, ends): (&Along, &[Value; 2])| {
        !values.depends_on(along.offset, counter) || ends.iter().all(|end| values.is_constant(*end))
    };
    point.along.iter().zip(&reach).all(is_near).then_some(reach)
}
