//! Which of a stencil's iterations each invocation takes.
//!
//! The interior is cut into bands of rows, and an invocation takes one column of a band. So its iterations share the
//! division that finds their place, and the elements between their rows. One dispatch has its invocations in this
//! order:
//!
//! ```text
//! the rows that are all rim | idle | band 0: the ends of its rows, idle, its columns, idle | band 1: .. | ..
//! ```
//!
//! The ends come right before their band: a pass over all the rows' ends by themselves took an H100 as long as the
//! rest.

use super::extent::{Interior, Side};
use crate::gpu::invocations::{ALIGNMENT, WIDE, is_within, round_up, spread};
use crate::ir::builder::Size;
use crate::ir::{Op, Program, Value};
use crate::target::GROUP_SIZE;

pub struct Mapping<'a> {
    pub interior: &'a Interior,
    /// The invocations in the interior of a band, and the bands.
    columns: Value,
    bands: Value,
}

/// Where an invocation works in the interior.
#[derive(Clone, Copy)]
pub struct Position {
    column: Value,
    band: Value,
}

/// A loop over the interior alone.
pub struct Alone {
    pub count: Value,
    pub inside: Position,
}

/// A loop over the rim, and on a GPU the interior too.
pub struct Mixed {
    pub count: Value,
    pub is_on_rim: Value,
    /// There, the counter that the iteration had.
    pub on_rim: Value,
    pub is_inside: Value,
    pub inside: Position,
}

/// The invocations of one band in such a loop.
struct Band {
    /// The first so many take the ends of its rows.
    ends: Value,
    /// Those from `begin` to `end` take its columns.
    begin: Value,
    end: Value,
    len: Value,
}

impl<'a> Mapping<'a> {
    pub fn new(program: &mut Program, interior: &'a Interior) -> Mapping<'a> {
        let Interior { sides, height, .. } = interior;
        let rows = product(program, sides[1..].iter().map(|side| side.len));
        let [columns, bands] = match sides[..] {
            [only] => [program.apply(Op::Div, only.len, *height), rows],
            _ => [sides[0].len, program.apply(Op::Div, rows, *height)],
        };
        Mapping {
            interior,
            columns,
            bands,
        }
    }

    pub fn alone(&self, program: &mut Program, counter: Value) -> Alone {
        let [column, band] = [Op::Rem, Op::Div].map(|op| program.apply(op, counter, self.columns));
        Alone {
            count: program.apply(Op::Mul, self.bands, self.columns),
            inside: Position { column, band },
        }
    }

    /// `all` is the number of iterations.
    pub fn mixed(
        &self,
        program: &mut Program,
        counter: Value,
        all: Value,
        is_software: Value,
    ) -> Mixed {
        let banded = self.banded_rows(program);
        let in_banded_rows = product(program, banded.iter().map(|side| side.len));
        let ends_of_row = program.apply(Op::Sub, banded[0].len, self.interior.sides[0].len);
        let in_rim_rows = program.apply(Op::Sub, all, in_banded_rows);
        let start = round_up(program, in_rim_rows, GROUP_SIZE);
        let layout = self.band(program, ends_of_row, all, is_software);
        let in_bands = program.apply(Op::Mul, self.bands, layout.len);

        let number = beyond(program, counter, start);
        let is_in_band = program.apply(Op::Le, start, counter);
        let number = spread(program, number, in_bands);
        let [band, within] = safe_div_rem(program, number, layout.len);
        let is_in_rim_row = program.apply(Op::Lt, counter, in_rim_rows);
        let is_end = program.apply(Op::Lt, within, layout.ends);
        let is_column = is_within(program, within, layout.begin, layout.end);
        let is_end = program.apply(Op::And, is_in_band, is_end);
        let in_rim_row = nth_of_rim(program, &banded, counter);
        let at_end = self.nth_of_ends(program, band, within, ends_of_row);
        Mixed {
            count: program.apply(Op::Add, start, in_bands),
            is_on_rim: program.apply(Op::Or, is_in_rim_row, is_end),
            on_rim: program.values.select(is_in_rim_row, in_rim_row, at_end),
            is_inside: program.apply(Op::And, is_in_band, is_column),
            inside: Position {
                column: program.apply(Op::Sub, within, layout.begin),
                band,
            },
        }
    }

    /// The interior, widened to whole rows.
    fn banded_rows(&self, program: &mut Program) -> Vec<Side> {
        let mut sides = self.interior.sides.clone();
        if let [along_row, _, ..] = &mut sides[..] {
            along_row.margin = program.values.usize(0);
            along_row.len = along_row.extent;
        }
        sides
    }

    /// Idle invocations let each `ALIGNMENT` neighbours of a wide band store to whole lines of memory.
    fn band(
        &self,
        program: &mut Program,
        ends_of_row: Value,
        all: Value,
        is_software: Value,
    ) -> Band {
        let [zero, one, alignment] = [0, 1, ALIGNMENT].map(|number| program.values.usize(number));
        let ends = program.apply(Op::Mul, ends_of_row, self.interior.height);
        let columns = program.values.select(is_software, zero, self.columns);
        let is_wide = program.apply(Op::Le, WIDE, columns);
        let has_room = program.apply(Op::Le, all, i32::MAX as u32);
        let is_padded = program.apply(Op::And, is_wide, has_room);
        let line = program.values.select(is_padded, alignment, one);
        let after_ends = round_up(program, ends, line);
        let skew = program.apply(Op::Rem, self.interior.sides[0].margin, line);
        let begin = program.apply(Op::Add, after_ends, skew);
        let end = program.apply(Op::Add, begin, columns);
        Band {
            ends,
            begin,
            end,
            len: round_up(program, end, line),
        }
    }

    /// The old counter of one of the iterations at the ends of a band's rows.
    fn nth_of_ends(
        &self,
        program: &mut Program,
        band: Value,
        number: Value,
        ends_of_row: Value,
    ) -> Value {
        let Side { margin, len, .. } = self.interior.sides[0];
        let [below, column] = safe_div_rem(program, number, ends_of_row);
        let is_before = program.apply(Op::Lt, column, margin);
        let after = program.apply(Op::Add, column, len);
        let mut coordinates = self.coordinates(program, Position { column, band }, below);
        coordinates[0] = program.values.select(is_before, column, after);
        self.interior
            .axes
            .counter_at(&mut program.values, &coordinates)
    }

    /// Those of an invocation's iteration so many rows `below` its first.
    pub fn coordinates(
        &self,
        program: &mut Program,
        Position { column, band }: Position,
        below: impl Size,
    ) -> Vec<Value> {
        let Interior { sides, height, .. } = self.interior;
        let below = below.value(&mut program.values);
        let mut steps = vec![column];
        let mut rest = band;
        for (axis, side) in sides.iter().enumerate().skip(1) {
            let rows = if axis == 1 { *height } else { 1 };
            let mut step = rest;
            if axis + 1 < sides.len() {
                let bands = program.apply(Op::Div, side.len, rows);
                [rest, step] = program.div_rem(rest, bands);
            }
            steps.push(program.apply(Op::Mul, step, rows));
        }
        let from_margin = |(side, step): (&Side, Value)| program.apply(Op::Add, side.margin, step);
        let mut coordinates = Vec::from_iter(sides.iter().zip(steps).map(from_margin));
        match &mut coordinates[..] {
            [_, row, ..] => *row = program.apply(Op::Add, *row, below),
            // In one dimension too, neighbouring invocations have to take neighbouring elements.
            only => {
                let distance = program.apply(Op::Mul, below, self.columns);
                only[0] = program.apply(Op::Add, only[0], distance);
            }
        }
        coordinates
    }
}

/// The old counter of an iteration outside a box: in the slabs before it, beside it in one of its slabs, or after.
fn nth_of_rim(program: &mut Program, sides: &[Side], number: Value) -> Value {
    let Some((last, lower)) = sides.split_last() else {
        return number;
    };
    let slab = product(program, lower.iter().map(|side| side.extent));
    let box_in_slab = product(program, lower.iter().map(|side| side.len));
    let before = program.apply(Op::Mul, last.margin, slab);
    let in_box = program.apply(Op::Mul, last.len, box_in_slab);
    let is_before = program.apply(Op::Lt, number, before);
    let mut later = program.apply(Op::Add, number, in_box);
    if !lower.is_empty() {
        let rim_in_slab = program.apply(Op::Sub, slab, box_in_slab);
        let rest = beyond(program, number, before);
        let all_beside = program.apply(Op::Mul, last.len, rim_in_slab);
        let [slabs, within] = safe_div_rem(program, rest, rim_in_slab);
        let skipped = program.apply(Op::Mul, slabs, slab);
        let within = nth_of_rim(program, lower, within);
        let start = program.apply(Op::Add, before, skipped);
        let is_beside = program.apply(Op::Lt, rest, all_beside);
        let beside = program.apply(Op::Add, start, within);
        later = program.values.select(is_beside, beside, later);
    }
    program.values.select(is_before, number, later)
}

fn product(program: &mut Program, factors: impl Iterator<Item = Value>) -> Value {
    factors.fold(program.values.usize(1), |product, factor| {
        program.apply(Op::Mul, product, factor)
    })
}

// Every invocation works out all the cases before it chooses one, so these two are safe for any operands.

/// `number - start`, or zero.
fn beyond(program: &mut Program, number: Value, start: Value) -> Value {
    let at_least = program.apply(Op::Max, number, start);
    program.apply(Op::Sub, at_least, start)
}

/// Takes a divisor of zero for one.
fn safe_div_rem(program: &mut Program, number: Value, divisor: Value) -> [Value; 2] {
    let divisor = program.apply(Op::Max, divisor, 1);
    program.div_rem(number, divisor)
}
