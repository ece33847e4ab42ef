//! Which of a stencil's iterations each invocation takes.
//!
//! The interior is cut into bands of `down` rows, and an invocation takes one column of a band. So its iterations share
//! the division that finds their place, and the elements between their rows. The cells at the ends of a band's rows come
//! right before the band: a pass over all the rows' ends by themselves took an H100 as long as the rest.

use super::extent::Digit;
use crate::gpu::coarsening::{ALIGNMENT, WIDE, spread};
use crate::ir::{Op, Value, Values};
use crate::target::GROUP_SIZE;

pub struct Dealing<'a> {
    digits: &'a [Digit],
    pub down: u32,
    /// The invocations in the interior of a band, and the bands.
    columns: Value,
    bands: Value,
}

/// A loop over the interior alone.
pub struct Alone {
    pub count: Value,
    /// The invocation's column and band.
    pub inside: [Value; 2],
}

/// A loop over the rim, and on a GPU the interior too.
pub struct Mixed {
    pub count: Value,
    pub is_on_rim: Value,
    /// There, the counter that the iteration had.
    pub on_rim: Value,
    pub is_inside: Value,
    pub inside: [Value; 2],
}

impl Dealing<'_> {
    pub fn new<'a>(values: &mut Values, digits: &'a [Digit], down: u32) -> Dealing<'a> {
        let (rows, height) = (
            product(values, digits[1..].iter().map(|digit| digit.span)),
            values.usize(down),
        );
        let (columns, bands) = match digits {
            [only] => (values.binary(Op::Div, only.span, height), rows),
            _ => (digits[0].span, values.binary(Op::Div, rows, height)),
        };
        Dealing {
            digits,
            down,
            columns,
            bands,
        }
    }

    pub fn alone(&self, values: &mut Values, counter: Value) -> Alone {
        let inside = [Op::Rem, Op::Div].map(|op| values.binary(op, counter, self.columns));
        Alone {
            count: values.binary(Op::Mul, self.bands, self.columns),
            inside,
        }
    }

    /// `all` is the number of iterations.
    pub fn mixed(
        &self,
        values: &mut Values,
        counter: Value,
        all: Value,
        is_software: Value,
    ) -> Mixed {
        let [zero, one, down, group] = [0, 1, self.down, GROUP_SIZE].map(|it| values.usize(it));
        // First come the rows that are all rim.
        let (first, mut in_rows) = (self.digits[0], self.digits.to_vec());
        if in_rows.len() > 1 {
            (in_rows[0].margin, in_rows[0].span) = (zero, first.extent);
        }
        let (banded, side) = (
            product(values, in_rows.iter().map(|it| it.span)),
            values.binary(Op::Sub, in_rows[0].span, first.span),
        );
        let (outer, ends) = (
            values.binary(Op::Sub, all, banded),
            values.binary(Op::Mul, side, down),
        );
        let start = round_up(values, outer, group);

        // Idle invocations let each `ALIGNMENT` neighbours of a wide band store to whole lines of memory.
        let [wide, alignment, most] = [WIDE, ALIGNMENT, i32::MAX as u32].map(|it| values.usize(it));
        let columns = values.select(is_software, zero, self.columns);
        let (is_wide, has_room) = (
            values.test(Op::Le, wide, columns),
            values.test(Op::Le, all, most),
        );
        let is_padded = values.binary(Op::And, is_wide, has_room);
        let line = values.select(is_padded, alignment, one);
        let (after_ends, skew) = (
            round_up(values, ends, line),
            values.binary(Op::Rem, first.margin, line),
        );
        let begin = values.binary(Op::Add, after_ends, skew);
        let end = values.binary(Op::Add, begin, columns);
        let each = round_up(values, end, line);
        let in_bands = values.binary(Op::Mul, self.bands, each);

        let (later, is_banded) = (
            values.binary(Op::Max, counter, start),
            values.test(Op::Le, start, counter),
        );
        let number = values.binary(Op::Sub, later, start);
        let (number, divisor) = (
            spread(values, number, in_bands),
            values.binary(Op::Max, each, one),
        );
        let [position, band] = [Op::Rem, Op::Div].map(|op| values.binary(op, number, divisor));
        let (is_outer, is_end) = (
            values.test(Op::Lt, counter, outer),
            values.test(Op::Lt, position, ends),
        );
        let (has_begun, goes_on) = (
            values.test(Op::Le, begin, position),
            values.test(Op::Lt, position, end),
        );
        let (is_end, is_column) = (
            values.binary(Op::And, is_banded, is_end),
            values.binary(Op::And, has_begun, goes_on),
        );
        let (in_outer, at_end) = (
            nth_of_rim(values, &in_rows, counter),
            self.at_end(values, [position, band], side),
        );
        Mixed {
            count: values.binary(Op::Add, start, in_bands),
            is_on_rim: values.binary(Op::Or, is_outer, is_end),
            on_rim: values.select(is_outer, in_outer, at_end),
            is_inside: values.binary(Op::And, is_banded, is_column),
            inside: [values.binary(Op::Sub, position, begin), band],
        }
    }

    /// The old counter of one of the cells at the ends of a band's rows, of which each has `side`.
    fn at_end(&self, values: &mut Values, [number, band]: [Value; 2], side: Value) -> Value {
        let (first, one) = (self.digits[0], values.usize(1));
        let side = values.binary(Op::Max, side, one);
        let [step, below] = [Op::Rem, Op::Div].map(|op| values.binary(op, number, side));
        let (is_low, high) = (
            values.test(Op::Lt, step, first.margin),
            values.binary(Op::Add, step, first.span),
        );
        let mut coordinates = self.coordinates(values, [step, band], below);
        coordinates[0] = values.select(is_low, step, high);
        self.counter_at(values, &coordinates)
    }

    /// Those of one of an invocation's iterations in the interior.
    pub fn coordinates(
        &self,
        values: &mut Values,
        [column, mut band]: [Value; 2],
        below: Value,
    ) -> Vec<Value> {
        let (down, zero) = (values.usize(self.down), values.usize(0));
        let coordinate = |(axis, digit): (usize, &Digit)| {
            let (step, extra) = match (axis, self.digits.len()) {
                // In one dimension too, neighbouring invocations have to take neighbouring elements.
                (0, 1) => (column, values.binary(Op::Mul, below, self.columns)),
                (0, _) => (column, zero),
                (1, 2) => (values.binary(Op::Mul, band, down), below),
                (1, _) => {
                    let in_slab = values.binary(Op::Div, digit.span, down);
                    let within = values.binary(Op::Rem, band, in_slab);
                    band = values.binary(Op::Div, band, in_slab);
                    (values.binary(Op::Mul, within, down), below)
                }
                _ => (band, zero),
            };
            let first = values.binary(Op::Add, digit.margin, step);
            values.binary(Op::Add, first, extra)
        };
        self.digits.iter().enumerate().map(coordinate).collect()
    }

    pub fn counter_at(&self, values: &mut Values, coordinates: &[Value]) -> Value {
        self.digits.iter().zip(coordinates).rev().fold(
            values.usize(0),
            |above, (digit, coordinate)| {
                let rows = values.binary(Op::Mul, above, digit.extent);
                values.binary(Op::Add, rows, *coordinate)
            },
        )
    }
}

fn round_up(values: &mut Values, number: Value, step: Value) -> Value {
    let steps = values.binary(Op::DivCeil, number, step);
    values.binary(Op::Mul, steps, step)
}

fn product(values: &mut Values, factors: impl Iterator<Item = Value>) -> Value {
    factors.fold(values.usize(1), |product, factor| {
        values.binary(Op::Mul, product, factor)
    })
}

/// The old counter of an iteration on the rim: in the slabs before the interior, on the rim of one of its slabs, or after.
fn nth_of_rim(values: &mut Values, digits: &[Digit], number: Value) -> Value {
    let Some((last, lower)) = digits.split_last() else {
        return number;
    };
    let (slab, inner) = (
        product(values, lower.iter().map(|it| it.extent)),
        product(values, lower.iter().map(|it| it.span)),
    );
    let (before, skipped) = (
        values.binary(Op::Mul, last.margin, slab),
        values.binary(Op::Mul, last.span, inner),
    );
    let (is_before, mut later) = (
        values.test(Op::Lt, number, before),
        values.binary(Op::Add, number, skipped),
    );
    if !lower.is_empty() {
        let (around, one) = (values.binary(Op::Sub, slab, inner), values.usize(1));
        let (at_least, divisor) = (
            values.binary(Op::Max, number, before),
            values.binary(Op::Max, around, one),
        );
        let (rest, beside) = (
            values.binary(Op::Sub, at_least, before),
            values.binary(Op::Mul, last.span, around),
        );
        let (slabs, within) = (
            values.binary(Op::Div, rest, divisor),
            values.binary(Op::Rem, rest, divisor),
        );
        let (slabs, within) = (
            values.binary(Op::Mul, slabs, slab),
            nth_of_rim(values, lower, within),
        );
        let (start, is_beside) = (
            values.binary(Op::Add, before, slabs),
            values.test(Op::Lt, rest, beside),
        );
        let found = values.binary(Op::Add, start, within);
        later = values.select(is_beside, found, later);
    }
    values.select(is_before, number, later)
}
