//! A field's element, as the passes see it until it becomes a plain index.
//!
//! The runtime's `grid::intrinsics::Visit` has these fields in this order, and says what each means.

use super::{Kind, Op, Place, Statement, Value, Values, evaluate, visit};
use crate::hash::HashMap;

/// The most combinations of counters that are tried to list a point's offsets.
const MOST_OFFSETS: u64 = 2197;
/// A value that is higher than this is not evaluated, as shared operands could make that exponential.
const HEIGHT: u32 = 14;

#[derive(Clone)]
pub struct Point {
    pub buffer: usize,
    pub index: Value,
    pub is_inside: Value,
    pub sheet: Value,
    pub serial: Value,
    /// Whether the home is black, if it comes from a sweep over one colour.
    pub colour: Option<Value>,
    pub along: Vec<Along>,
    /// For a load that may be outside: the function that gives its value there, and that function's argument.
    pub beyond: Option<(usize, Value)>,
}

#[derive(Clone, Copy)]
pub struct Along {
    pub home: Value,
    pub offset: Value,
    pub first: Value,
    pub end: Value,
    pub has_slack: bool,
    pub landing: Landing,
    pub clashes: Value,
    pub mirrors: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Landing {
    Inside,
    InsideOrPinned,
    Wrapped,
    Anywhere,
}

impl Along {
    fn of(values: &Values, operands: [Value; 8]) -> Along {
        let [
            home,
            offset,
            first,
            end,
            has_slack,
            landing,
            clashes,
            mirrors,
        ] = operands;
        Along {
            home,
            offset,
            first,
            end,
            has_slack: values.bits(has_slack) != Some(0),
            landing: match values.bits(landing) {
                Some(0) => Landing::Inside,
                Some(1) => Landing::InsideOrPinned,
                Some(2) => Landing::Wrapped,
                _ => Landing::Anywhere,
            },
            clashes,
            mirrors,
        }
    }
}

impl Point {
    pub fn of(values: &Values, value: Value) -> Option<Point> {
        let Op::Point { buffer, beyond } = values[value].op else {
            return None;
        };
        let (&[index, is_inside, sheet, serial, is_swept, is_black], rest) =
            values[value].operands.split_first_chunk()?;
        let (axes, trip) = rest.as_chunks();
        Some(Point {
            buffer,
            index,
            is_inside,
            sheet,
            serial,
            colour: (values.bits(is_swept) == Some(1)).then_some(is_black),
            along: axes.iter().map(|axis| Along::of(values, *axis)).collect(),
            beyond: beyond.zip(trip.first().copied()),
        })
    }

    pub fn at(values: &Values, place: &Place) -> Option<Point> {
        Point::of(values, place.indices().next()?)
    }

    /// Whether the two are one element, in the same iteration.
    pub fn is_same(&self, other: &Point) -> bool {
        let is_same = |(a, b): (&Along, &Along)| {
            (a.home, a.offset) == (b.home, b.offset) && a.landing.max(b.landing) < Landing::Wrapped
        };
        self.sheet == other.sheet && self.along.iter().zip(&other.along).all(is_same)
    }

    /// Each offset that it takes, if they depend on nothing but counters whose counts are constants.
    pub fn offsets(
        &self,
        values: &Values,
        counts: &HashMap<Value, Value>,
    ) -> Option<Vec<Vec<i32>>> {
        let offsets = || self.along.iter().map(|along| along.offset);
        let mut counters = Vec::new();
        let mut combinations = 1u64;
        for source in values.reachable(offsets(), |_| false) {
            if values[source].is_bound() {
                let count = values.bits(*counts.get(&source)?)?;
                combinations = combinations.checked_mul(count)?;
                counters.push((source, count));
            }
        }
        if combinations > MOST_OFFSETS || offsets().any(|offset| values.height(offset) > HEIGHT) {
            return None;
        }
        let offset = |mut number: u64| {
            let mut known = HashMap::default();
            for &(counter, count) in &counters {
                known.insert(counter, number % count);
                number /= count;
            }
            let steps = |offset| Some(scalar(values, &known, offset, &[])? as i32);
            offsets().map(steps).collect()
        };
        (0..combinations).map(offset).collect()
    }
}

/// The count of each `for` in a block, under its counter.
pub fn counts_in(block: &[Statement]) -> HashMap<Value, Value> {
    let mut counts = HashMap::default();
    visit(block, &mut |statement| {
        if let Kind::For(repeat) = &statement.kind {
            counts.insert(repeat.counter, repeat.count);
        }
    });
    counts
}

/// The bits of the scalar at the end of a path into a value.
fn scalar(values: &Values, known: &HashMap<Value, u64>, value: Value, path: &[u64]) -> Option<u64> {
    let node = &values[value];
    let part = |whole, path: &[u64]| scalar(values, known, whole, path);
    match (&node.op, &node.operands[..]) {
        (Op::Const(bits), _) => Some(*bits),
        (Op::Compose, parts) => part(*parts.get(*path.first()? as usize)?, &path[1..]),
        (Op::Repeat, &[element]) => part(element, path.get(1..)?),
        (Op::Part(index), &[whole]) => part(whole, &[&[u64::from(*index)], path].concat()),
        (Op::Index, &[whole, index]) => part(whole, &[&[part(index, &[])?], path].concat()),
        (Op::Select, &[condition, a, b]) => {
            part(if part(condition, &[])? == 1 { a } else { b }, path)
        }
        (_, []) => known.get(&value).copied(),
        (op, operands) => {
            let lane = |&operand: &Value| {
                let is_scalar = values[operand].ty.arity() == 0;
                part(operand, if is_scalar { &[] } else { path })
            };
            let from = values[operands[0]]
                .ty
                .lane()
                .filter(|from| !from.is_float())?;
            let lanes = operands.iter().map(lane).collect::<Option<Vec<_>>>()?;
            evaluate(op, from, node.ty.lane()?, &lanes)
        }
    }
}
