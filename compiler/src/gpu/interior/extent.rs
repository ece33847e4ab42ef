//! Finds the interior of a stencil's loop. It is a guess from the offsets, which the host confirms from the ranges of
//! the points, or else leaves empty.

use crate::analysis::placement::Placement;
use crate::analysis::prover::Facts;
use crate::analysis::ranges::Ranges;
use crate::analysis::reach::{Reach, points_in, reach_of};
use crate::hash::HashMap;
use crate::ir::{self, For, Landing, Op, Point, Substitution, Value, Values};
use crate::types::{Scalar, Ty};

/// One coordinate of the loop. The interior has `span` values of it, from `margin` on.
#[derive(Clone, Copy)]
pub struct Digit {
    pub value: Value,
    pub extent: Value,
    pub margin: Value,
    pub span: Value,
}

pub struct Interior {
    pub digits: Vec<Digit>,
    /// The tests of being inside that are true throughout it.
    pub sure: Vec<Value>,
}

impl Interior {
    /// Its span along the second axis, or the only one, is a multiple of `down`.
    pub fn of(
        values: &mut Values,
        placement: &mut Placement,
        it: &For,
        down: u32,
    ) -> Option<Interior> {
        let (counts, mut near) = (ir::counts_in(&it.body), Vec::new());
        for (point, _) in points_in(values, it)
            .into_iter()
            .filter(|(point, _)| point.beyond.is_some())
        {
            let mut unsure = point
                .along
                .iter()
                .filter(|along| along.landing != Landing::Inside);
            if unsure.all(|along| values.depends_on(along.home, it.counter)) {
                near.extend(
                    reach_of(values, placement, (it.counter, &counts), &point)
                        .map(|reach| (point, reach)),
                );
            }
        }
        let mut digits = digits(values, it, &near.first()?.0)?;
        near.retain(|(point, _)| point.along.len() == digits.len());
        if !placement
            .sources(values, digits.iter().map(|digit| digit.extent))
            .is_empty()
        {
            return None;
        }
        (0..digits.len()).for_each(|axis| guess_interior(values, &mut digits[axis], axis, &near));
        let (dealt, down) = (usize::from(digits.len() > 1), values.usize(down));
        let bands = values.binary(Op::Div, digits[dealt].span, down);
        digits[dealt].span = values.binary(Op::Mul, bands, down);

        let (sure, conditions): (_, Vec<_>) = confirm(values, placement, it, &digits, &near)
            .into_iter()
            .unzip();
        let (holds, zero) = (
            conditions
                .into_iter()
                .reduce(|a, b| values.binary(Op::And, a, b))?,
            values.usize(0),
        );
        digits[0].span = values.select(holds, digits[0].span, zero);
        Some(Interior { digits, sure })
    }
}

/// The remainders that the point's homes are made of, and the last quotient.
fn digits(values: &mut Values, it: &For, point: &Point) -> Option<Vec<Digit>> {
    let used = values.reachable(point.along.iter().map(|along| along.home), |value| {
        value < it.counter
    });
    let (mut rest, mut left, mut digits, zero) =
        (it.counter, it.count, Vec::new(), values.usize(0));
    for _ in 1..point.along.len() {
        let value = *used
            .iter()
            .find(|it| values[**it].op == Op::Rem && values[**it].operands[0] == rest)?;
        let extent = values[value].operands[1];
        digits.push(Digit {
            value,
            extent,
            margin: zero,
            span: extent,
        });
        (rest, left) = (
            values.binary(Op::Div, rest, extent),
            values.binary(Op::Div, left, extent),
        );
    }
    digits.push(Digit {
        value: rest,
        extent: left,
        margin: zero,
        span: left,
    });
    Some(digits)
}

fn guess_interior(values: &mut Values, digit: &mut Digit, axis: usize, near: &[(Point, Reach)]) {
    let mut margin = values.number(Scalar::I64, 0);
    for (point, reach) in near
        .iter()
        .filter(|(point, _)| point.along[axis].landing != Landing::Inside)
    {
        let (along, [low, high]) = (point.along[axis], reach[axis]);
        let (back, slack) = (
            values.unary(Op::Neg, low),
            values.number(Scalar::I64, along.has_slack),
        );
        let furthest = values.binary(Op::Max, back, high);
        let mut needed = values.binary(Op::Add, furthest, slack);
        // A parent's offset spans two cells.
        if !Facts::default()
            .poly(values, along.home)
            .atoms()
            .any(|atom| atom == digit.value)
        {
            needed = values.binary(Op::Add, needed, needed);
        }
        margin = values.binary(Op::Max, margin, needed);
    }
    let (two, extent) = (
        values.number(Scalar::I64, 2),
        values.cast(digit.extent, Scalar::I64),
    );
    let half = values.binary(Op::Div, extent, two);
    let margin = values.binary(Op::Min, margin, half);
    digit.margin = values.cast(margin, Scalar::Usize);
    let both = values.binary(Op::Add, digit.margin, digit.margin);
    digit.span = values.binary(Op::Sub, digit.extent, both);
}

/// For each point that the host can vouch for: its test of being inside, and what makes that true in all the interior.
fn confirm(
    values: &mut Values,
    placement: &mut Placement,
    it: &For,
    digits: &[Digit],
    near: &[(Point, Reach)],
) -> Vec<(Value, Value)> {
    let (mut counts, mut within) = (HashMap::default(), Substitution::default());
    for digit in digits {
        let step = values.bind(Ty::USIZE);
        placement.add([step]);
        counts.insert(step, digit.span);
        within.insert(digit.value, values.binary(Op::Add, digit.margin, step));
    }
    let mut stays_inside = |(point, reach): &(Point, Reach)| {
        let mut holds = values.bool(true);
        for (along, [back, on]) in point
            .along
            .iter()
            .zip(reach)
            .filter(|(along, _)| along.landing != Landing::Inside)
        {
            let home = values.substitute(along.home, &mut within);
            if values.depends_on(home, it.counter)
                || !placement
                    .sources(values, [along.first, along.end])
                    .is_empty()
            {
                return None;
            }
            let [low, high] = Ranges::new(values, placement, counts.clone()).bounds(home)?;
            let [first, end] = [along.first, along.end].map(|it| values.cast(it, Scalar::I64));
            let (low, high) = (
                values.binary(Op::Add, low, *back),
                values.binary(Op::Add, high, *on),
            );
            for test in [
                values.test(Op::Le, first, low),
                values.test(Op::Lt, high, end),
            ] {
                holds = values.binary(Op::And, holds, test);
            }
        }
        Some((point.is_inside, holds))
    };
    near.iter().filter_map(&mut stays_inside).collect()
}
