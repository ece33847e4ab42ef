//! Finds the interior of a stencil's loop. It is a guess from the offsets, which the host confirms from the ranges of
//! the points, or else leaves empty.

use crate::analysis::axes::{Axes, Axis};
use crate::analysis::placement::Placement;
use crate::analysis::prover::Facts;
use crate::analysis::ranges::Ranges;
use crate::analysis::reach::{Reach, points_in, reach_of};
use crate::hash::HashMap;
use crate::ir::{self, Along, For, Landing, Op, Point, Program, Substitution, Value, Values};
use crate::types::{Scalar, Ty};

pub struct Interior {
    pub axes: Axes,
    /// One for each axis.
    pub sides: Vec<Side>,
    /// The interior's length along the second axis, or the only one, is a multiple of this.
    pub height: u32,
    /// The tests of being inside that are true throughout it.
    pub certain: Vec<Value>,
}

/// Of an axis's `extent` coordinates, the interior has `len`, from `margin` on.
#[derive(Clone, Copy)]
pub struct Side {
    pub extent: Value,
    pub margin: Value,
    pub len: Value,
}

/// A load near the iteration's own point, which may lie beyond a wall.
struct Neighbour {
    point: Point,
    reach: Reach,
}

impl Interior {
    pub fn of(
        program: &mut Program,
        placement: &mut Placement,
        repeat: &For,
        height: u32,
    ) -> Option<Interior> {
        let values = &mut program.values;
        let mut neighbours = neighbours(values, placement, repeat);
        let axes = axes_of(values, placement, repeat, &neighbours.first()?.point)?;
        neighbours.retain(|neighbour| neighbour.point.along.len() == axes.len());
        let mut sides = Vec::from_iter(
            (0..axes.len()).map(|axis| guess_side(values, &axes, axis, &neighbours)),
        );
        let banded = &mut sides[usize::from(axes.len() > 1)];
        let bands = program.apply(Op::Div, banded.len, height);
        banded.len = program.apply(Op::Mul, bands, height);

        let values = &mut program.values;
        let mut within = Within::new(values, placement, repeat, &axes, &sides);
        let confirm = |neighbour: &Neighbour| {
            Some((neighbour.point.is_inside, within.stays_inside(neighbour)?))
        };
        let (certain, conditions): (_, Vec<_>) = neighbours.iter().filter_map(confirm).unzip();
        let is_confirmed = conditions
            .into_iter()
            .reduce(|all, condition| values.binary(Op::And, all, condition))?;
        let empty = values.usize(0);
        sides[0].len = values.select(is_confirmed, sides[0].len, empty);
        Some(Interior {
            axes,
            sides,
            height,
            certain,
        })
    }
}

fn may_cross_wall(along: &Along) -> bool {
    along.landing != Landing::Inside
}

fn neighbours(values: &mut Values, placement: &mut Placement, repeat: &For) -> Vec<Neighbour> {
    let counts = ir::counts_in(&repeat.body);
    let mut found = Vec::new();
    for (point, _) in points_in(values, repeat) {
        let mut crossing = point.along.iter().filter(|along| may_cross_wall(along));
        if point.beyond.is_some()
            && crossing.all(|along| values.depends_on(along.home, repeat.counter))
            && let Some(reach) = reach_of(values, placement, (repeat.counter, &counts), &point)
        {
            found.push(Neighbour { point, reach });
        }
    }
    found
}

/// The loop's axes, if the point's homes use one for each of its own, and the host knows their extents.
fn axes_of(
    values: &mut Values,
    placement: &mut Placement,
    repeat: &For,
    point: &Point,
) -> Option<Axes> {
    let mut is_on_host = |values: &Values, value| !placement.is_on_device(values, value);
    if !is_on_host(values, repeat.count) {
        return None;
    }
    let homes = point.along.iter().map(|along| along.home);
    let axes = Axes::in_indices(values, Axis::of(repeat), homes, is_on_host);
    (axes.len() >= point.along.len()).then(|| axes.at_most(values, point.along.len()))
}

/// Leaves out at both ends of an axis as much as any neighbour reaches.
fn guess_side(values: &mut Values, axes: &Axes, axis: usize, neighbours: &[Neighbour]) -> Side {
    let Axis { coordinate, extent } = axes[axis];
    let mut margin = values.number(Scalar::I64, 0);
    for Neighbour { point, reach } in neighbours {
        if may_cross_wall(&point.along[axis]) {
            let needed = margin_for(values, coordinate, &point.along[axis], reach[axis]);
            margin = values.binary(Op::Max, margin, needed);
        }
    }
    let two = values.number(Scalar::I64, 2);
    let wide_extent = values.cast(extent, Scalar::I64);
    let half = values.binary(Op::Div, wide_extent, two);
    let margin = values.binary(Op::Min, margin, half);
    let margin = values.cast(margin, Scalar::Usize);
    let both = values.binary(Op::Add, margin, margin);
    Side {
        extent,
        margin,
        len: values.binary(Op::Sub, extent, both),
    }
}

/// For one point whose offsets go from `low` to `high`, as an `i64`.
fn margin_for(
    values: &mut Values,
    coordinate: Value,
    along: &Along,
    [low, high]: [Value; 2],
) -> Value {
    let back = values.unary(Op::Neg, low);
    let slack = values.number(Scalar::I64, along.has_slack);
    let furthest = values.binary(Op::Max, back, high);
    let needed = values.binary(Op::Add, furthest, slack);
    let home = Facts::default().poly(values, along.home);
    if home.atoms().any(|atom| atom == coordinate) {
        return needed;
    }
    // A parent's offset spans two cells.
    values.binary(Op::Add, needed, needed)
}

/// The iterations of the interior, as the host can reason about them.
struct Within<'a> {
    values: &'a mut Values,
    placement: &'a mut Placement,
    counter: Value,
    /// Each coordinate as its margin plus a new counter, and the counts of those.
    coordinates: Substitution,
    counts: HashMap<Value, Value>,
}

impl<'a> Within<'a> {
    fn new(
        values: &'a mut Values,
        placement: &'a mut Placement,
        repeat: &For,
        axes: &Axes,
        sides: &[Side],
    ) -> Within<'a> {
        let mut coordinates = Substitution::default();
        let mut counts = HashMap::default();
        for (axis, side) in axes.iter().zip(sides) {
            let step = values.bind(Ty::USIZE);
            placement.add([step]);
            counts.insert(step, side.len);
            coordinates.insert(axis.coordinate, values.binary(Op::Add, side.margin, step));
        }
        Within {
            values,
            placement,
            counter: repeat.counter,
            coordinates,
            counts,
        }
    }

    /// What the host can find true to know that the neighbour crosses no wall.
    fn stays_inside(&mut self, Neighbour { point, reach }: &Neighbour) -> Option<Value> {
        let mut all = self.values.bool(true);
        for (along, offsets) in point.along.iter().zip(reach) {
            if may_cross_wall(along) {
                let holds = self.stays_between_walls(along, *offsets)?;
                all = self.values.binary(Op::And, all, holds);
            }
        }
        Some(all)
    }

    fn stays_between_walls(&mut self, along: &Along, [back, on]: [Value; 2]) -> Option<Value> {
        let values = &mut *self.values;
        let home = values.substitute(along.home, &mut self.coordinates);
        let walls = [along.first, along.end];
        let is_on_device = |wall| self.placement.is_on_device(values, wall);
        if walls.into_iter().any(is_on_device) || values.depends_on(home, self.counter) {
            return None;
        }
        let [low, high] = Ranges::new(values, self.placement, self.counts.clone()).bounds(home)?;
        let [first, end] = walls.map(|wall| values.cast(wall, Scalar::I64));
        let lowest = values.binary(Op::Add, low, back);
        let highest = values.binary(Op::Add, high, on);
        let clears_first = values.test(Op::Le, first, lowest);
        let clears_end = values.test(Op::Lt, highest, end);
        Some(values.binary(Op::And, clears_first, clears_end))
    }
}
