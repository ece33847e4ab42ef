//! Gives a stencil a way for the interior of its grid, where no load has to ask whether it crosses a wall.
//!
//! The loop's iterations are dealt anew: first the rim, one for each invocation, and then the interior, several for
//! each. So all but a few groups take one way together, and the rim's slow loads overlap with the rest. The interior is
//! a guess from the offsets, which the host confirms from the ranges of the points, or else leaves empty.
//!
//! Condition: the loop's counter is cut into a coordinate for each axis, and the host knows their extents.

use super::loops::{in_step, note, rewrite_plain_loops};
use super::ranges::Ranges;
use super::reach::{Reach, points_in, reach_of};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::{self, Copier, For, Kind, Landing, Op, Point, Program, Substitution, Value, Values};
use crate::offload::Placement;
use crate::prove::Facts;
use crate::types::{Scalar, Ty};

/// For all the loads and other statements of an invocation's iterations in the interior.
const BUDGET: usize = 64;

/// One coordinate of the loop. The interior has `span` values of it, from `margin` on.
#[derive(Clone, Copy)]
struct Digit {
    value: Value,
    extent: Value,
    margin: Value,
    span: Value,
}

pub fn split_interiors(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut it, span, block| {
        split(program, &mut placement, &mut it, span);
        block.push(Kind::For(it).at(span));
    });
}

fn split(program: &mut Program, placement: &mut Placement, it: &mut For, span: Span) -> Option<()> {
    let (values, counts) = (&mut program.values, ir::counts_in(&it.body));
    let mut near = Vec::new();
    for (point, _) in points_in(values, it).into_iter().filter(|(point, _)| point.beyond.is_some()) {
        let mut unsure = point.along.iter().filter(|along| along.landing != Landing::Inside);
        if unsure.all(|along| values.depends_on(along.home, it.counter)) {
            near.extend(reach_of(values, placement, (it.counter, &counts), &point).map(|reach| (point, reach)));
        }
    }
    let mut digits = digits(values, it, &near.first()?.0)?;
    near.retain(|(point, _)| point.along.len() == digits.len());
    if !placement.sources(values, digits.iter().map(|digit| digit.extent)).is_empty() {
        return None;
    }
    (0..digits.len()).for_each(|axis| guess_interior(values, &mut digits[axis], axis, &near));

    // An invocation's iterations share the division that finds their place, and the elements between their rows.
    let (dealt, down) = (usize::from(digits.len() > 1), together(it));
    let values = &mut program.values;
    let height = values.usize(down);
    let bands = values.binary(Op::Div, digits[dealt].span, height);
    digits[dealt].span = values.binary(Op::Mul, bands, height);

    let confirmed = confirm(values, placement, it, &digits, &near);
    let holds = confirmed.iter().map(|(_, holds)| *holds).reduce(|a, b| values.binary(Op::And, a, b))?;
    let (zero, yes) = (values.usize(0), values.bool(true));
    digits[0].span = values.select(holds, digits[0].span, zero);
    let interior = product(values, digits.iter().map(|digit| digit.span));
    let (rim, invocations) = (values.binary(Op::Sub, it.count, interior), values.binary(Op::Div, interior, height));
    values.set_name(rim, "rim");

    let counter = values.bind(Ty::USIZE, values.loop_depth(it.counter));
    let (is_rim, on_rim) = (values.test(Op::Lt, counter, rim), nth_of_rim(values, &digits, counter));
    let number = values.binary(Op::Sub, counter, rim);
    let copiers = Vec::from_iter((0..down).map(|below| {
        let coordinates = in_interior(values, &digits, number, (dealt, below, down));
        let old_counter = digits.iter().zip(&coordinates).rev().fold(zero, |above, (digit, coordinate)| {
            let rows = values.binary(Op::Mul, above, digit.extent);
            values.binary(Op::Add, rows, *coordinate)
        });
        let sure = confirmed.iter().map(|(is_inside, _)| (*is_inside, yes));
        Copier::with(
            digits.iter().map(|digit| digit.value).zip(coordinates).chain(sure).chain([(it.counter, old_counter)]),
        )
    }));
    let count = values.binary(Op::Add, rim, invocations);

    let (general, quick) =
        (Copier::with([(it.counter, on_rim)]).block(program, &it.body), in_step(program, &it.body, copiers));
    (it.counter, it.count, it.body) = (counter, count, vec![Kind::If(is_rim, general, quick).at(span)]);
    let each = if down > 1 { format!(", and each invocation there takes {down} iterations") } else { String::new() };
    note(it, span, format!("boundaries are applied on the rim alone; the interior has plain loads{each}"));
    Some(())
}

/// The remainders that the point's homes are made of, and the last quotient.
fn digits(values: &mut Values, it: &For, point: &Point) -> Option<Vec<Digit>> {
    let used = values.reachable(point.along.iter().map(|along| along.home), |value| value < it.counter);
    let (mut rest, mut left, mut digits, zero) = (it.counter, it.count, Vec::new(), values.usize(0));
    for _ in 1..point.along.len() {
        let value = *used.iter().find(|it| values[**it].op == Op::Rem && values[**it].operands[0] == rest)?;
        let extent = values[value].operands[1];
        digits.push(Digit { value, extent, margin: zero, span: extent });
        (rest, left) = (values.binary(Op::Div, rest, extent), values.binary(Op::Div, left, extent));
    }
    digits.push(Digit { value: rest, extent: left, margin: zero, span: left });
    Some(digits)
}

fn guess_interior(values: &mut Values, digit: &mut Digit, axis: usize, near: &[(Point, Reach)]) {
    let mut margin = values.number(Scalar::I64, 0);
    for (point, reach) in near.iter().filter(|(point, _)| point.along[axis].landing != Landing::Inside) {
        let (along, [low, high]) = (point.along[axis], reach[axis]);
        let (back, slack) = (values.unary(Op::Neg, low), values.number(Scalar::I64, along.has_slack));
        let furthest = values.binary(Op::Max, back, high);
        let mut needed = values.binary(Op::Add, furthest, slack);
        // A parent's offset spans two cells.
        if !Facts::default().poly(values, along.home).atoms().any(|atom| atom == digit.value) {
            needed = values.binary(Op::Add, needed, needed);
        }
        margin = values.binary(Op::Max, margin, needed);
    }
    let (two, extent) = (values.number(Scalar::I64, 2), values.cast(digit.extent, Scalar::I64));
    let half = values.binary(Op::Div, extent, two);
    let margin = values.binary(Op::Min, margin, half);
    digit.margin = values.cast(margin, Scalar::Usize);
    let both = values.binary(Op::Add, digit.margin, digit.margin);
    digit.span = values.binary(Op::Sub, digit.extent, both);
}

/// How many iterations an invocation takes in the interior.
fn together(it: &For) -> u32 {
    let mut statements = 0;
    ir::visit(&it.body, &mut |statement| statements += usize::from(!matches!(statement.kind, Kind::Let(_))));
    let is_straight = !it.body.iter().any(|statement| statement.kind.escapes()) && !ir::any(&it.body, Kind::is_loop);
    [8, 4, 2].into_iter().find(|down| is_straight && *down as usize * statements <= BUDGET).unwrap_or(1)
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
        let step = values.bind(Ty::USIZE, values.loop_depth(it.counter));
        placement.add([step]);
        counts.insert(step, digit.span);
        within.insert(digit.value, values.binary(Op::Add, digit.margin, step));
    }
    let mut stays_inside = |(point, reach): &(Point, Reach)| {
        let mut holds = values.bool(true);
        for (along, [back, on]) in point.along.iter().zip(reach).filter(|(along, _)| along.landing != Landing::Inside) {
            let home = values.substitute(along.home, &mut within);
            if values.depends_on(home, it.counter) || !placement.sources(values, [along.first, along.end]).is_empty() {
                return None;
            }
            let [low, high] = Ranges::new(values, placement, counts.clone()).bounds(home)?;
            let [first, end] = [along.first, along.end].map(|it| values.cast(it, Scalar::I64));
            let (low, high) = (values.binary(Op::Add, low, *back), values.binary(Op::Add, high, *on));
            for test in [values.test(Op::Le, first, low), values.test(Op::Lt, high, end)] {
                holds = values.binary(Op::And, holds, test);
            }
        }
        Some((point.is_inside, holds))
    };
    near.iter().filter_map(&mut stays_inside).collect()
}

fn product(values: &mut Values, factors: impl Iterator<Item = Value>) -> Value {
    factors.fold(values.usize(1), |product, factor| values.binary(Op::Mul, product, factor))
}

/// The old counter of an iteration on the rim: in the slabs before the interior, on the rim of one of its slabs, or after.
fn nth_of_rim(values: &mut Values, digits: &[Digit], number: Value) -> Value {
    let Some((last, lower)) = digits.split_last() else { return number };
    let (slab, inner) =
        (product(values, lower.iter().map(|it| it.extent)), product(values, lower.iter().map(|it| it.span)));
    let (before, skipped) = (values.binary(Op::Mul, last.margin, slab), values.binary(Op::Mul, last.span, inner));
    let (is_before, mut later) = (values.test(Op::Lt, number, before), values.binary(Op::Add, number, skipped));
    if !lower.is_empty() {
        let (around, one) = (values.binary(Op::Sub, slab, inner), values.usize(1));
        let (at_least, divisor) = (values.binary(Op::Max, number, before), values.binary(Op::Max, around, one));
        let (rest, beside) = (values.binary(Op::Sub, at_least, before), values.binary(Op::Mul, last.span, around));
        let (slabs, within) = (values.binary(Op::Div, rest, divisor), values.binary(Op::Rem, rest, divisor));
        let (slabs, within) = (values.binary(Op::Mul, slabs, slab), nth_of_rim(values, lower, within));
        let (start, is_beside) = (values.binary(Op::Add, before, slabs), values.test(Op::Lt, rest, beside));
        let found = values.binary(Op::Add, start, within);
        later = values.select(is_beside, found, later);
    }
    values.select(is_before, number, later)
}

/// The coordinates of one of an invocation's `down` iterations, which differ along the axis `dealt`.
fn in_interior(
    values: &mut Values,
    digits: &[Digit],
    mut number: Value,
    (dealt, below, down): (usize, u32, u32),
) -> Vec<Value> {
    let (below, down) = (values.usize(below), values.usize(down));
    let coordinate = |(axis, digit): (usize, &Digit)| {
        let invocations = if axis == dealt { values.binary(Op::Div, digit.span, down) } else { digit.span };
        let mut step = if axis + 1 < digits.len() { values.binary(Op::Rem, number, invocations) } else { number };
        number = values.binary(Op::Div, number, invocations);
        let mut extra = values.usize(0);
        if axis == dealt && axis > 0 {
            (step, extra) = (values.binary(Op::Mul, step, down), below);
        } else if axis == dealt {
            // Along the first axis, neighbouring invocations have to take neighbouring elements.
            extra = values.binary(Op::Mul, below, invocations);
        }
        let first = values.binary(Op::Add, digit.margin, step);
        values.binary(Op::Add, first, extra)
    };
    digits.iter().enumerate().map(coordinate).collect()
}
