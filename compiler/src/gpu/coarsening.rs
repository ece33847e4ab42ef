//! Gives an invocation of a stencil several iterations that lie one below the other.
//!
//! They share the division that finds their place, all that depends on the column alone, and the elements that they
//! load from each other's rows. The rows left over at the bottom keep an invocation for each iteration.
//!
//! Condition: the loop is a merged nest with a light, straight body that loads from one buffer many times.

use crate::analysis::cost::size;
use crate::analysis::grid::Grid;
use crate::analysis::invariance::Invariance;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{Copier, For, Kind, Op, Place, Program, Root, Substitution, Value, Values};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

const FEWEST_LOADS: usize = 4;
/// For all iterations of an invocation, as `size` counts.
const BUDGET: usize = 800;
/// Rows of at least `WIDE` iterations get idle invocations at their ends, so that each `ALIGNMENT` neighbours store to
/// whole lines of memory.
pub const WIDE: u32 = 256;
pub const ALIGNMENT: u32 = 32;
/// Groups that start together work in so many far-apart stretches. In plain order, a loop over two large buffers is up
/// to 20% slower on an H100, depending on where they lie.
const STRETCHES: u32 = 8;

pub fn coarsen_stencils(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if is_stencil(&it)
            && let Some(grid) = Grid::of(&mut program.values, &it)
            && let size = size(&program.values, &it.body, &[it.counter])
            && let Some(down) = [8, 4]
                .into_iter()
                .find(|down| *down as usize * size <= BUDGET)
        {
            deal(program, &mut it, grid, down, span);
        }
        block.push(Kind::For(it).at(span));
    });
}

fn is_stencil(it: &For) -> bool {
    let mut loads = HashMap::<usize, usize>::default();
    for statement in &it.body {
        match &statement.kind {
            Kind::Load(
                _,
                Place {
                    root: Root::Buffer(buffer),
                    ..
                },
            ) => *loads.entry(*buffer).or_default() += 1,
            kind if kind.is_jump() || kind.is_check() || !kind.blocks().is_empty() => return false,
            _ => {}
        }
    }
    loads.values().any(|count| *count >= FEWEST_LOADS)
}

fn deal(program: &mut Program, it: &mut For, grid: Grid, down: u32, span: Span) {
    let values = &mut program.values;
    let (counter, height) = (values.bind(Ty::USIZE), values.usize(down));
    let rows = values.binary(Op::Div, it.count, grid.width);
    let bands = values.binary(Op::Div, rows, height);
    let (skew, padded) = padding(values, it, grid);
    let (columns, real) = (
        values.binary(Op::Mul, bands, padded),
        values.binary(Op::Mul, bands, grid.width),
    );
    values.set_name(columns, "columns");
    let taken = values.binary(Op::Mul, real, height);
    let saved = values.binary(Op::Sub, taken, columns);

    let number = spread(values, counter, columns);
    let (band, position) = grid.split(values, number, padded);
    let (column, end) = (
        values.binary(Op::Sub, position, skew),
        values.binary(Op::Add, skew, grid.width),
    );
    let (has_begun, goes_on) = (
        values.test(Op::Le, skew, position),
        values.test(Op::Lt, position, end),
    );
    let is_real = values.binary(Op::And, has_begun, goes_on);
    let top = values.binary(Op::Mul, band, height);
    let copiers = Vec::from_iter((0..down).map(|below| {
        let below = values.usize(below);
        let row = values.binary(Op::Add, top, below);
        grid.copier(values, it.counter, row, column)
    }));
    let (is_column, alone) = (
        values.test(Op::Lt, counter, columns),
        values.binary(Op::Add, counter, saved),
    );
    let count = values.binary(Op::Sub, it.count, saved);

    let together =
        vec![Kind::If(is_real, in_step(program, &it.body, copiers), Vec::new()).at(span)];
    let alone = Copier::with([(it.counter, alone)]).block(program, &it.body);
    (it.counter, it.count, it.body) = (
        counter,
        count,
        vec![Kind::If(is_column, together, alone).at(span)],
    );
    note(
        it,
        span,
        format!("each invocation takes {down} iterations down a column"),
    );
}

/// The idle invocations at the start of a row, and all its invocations.
fn padding(values: &mut Values, it: &For, grid: Grid) -> (Value, Value) {
    let [zero, wide, alignment] = [0, WIDE, ALIGNMENT].map(|it| values.usize(it));
    let Some(first) = first_stored(values, it, grid) else {
        return (zero, grid.width);
    };
    let (is_wide, skew) = (
        values.test(Op::Le, wide, grid.width),
        values.binary(Op::Rem, first, alignment),
    );
    let end = values.binary(Op::Add, skew, grid.width);
    let lines = values.binary(Op::DivCeil, end, alignment);
    let padded = values.binary(Op::Mul, lines, alignment);
    (
        values.select(is_wide, skew, zero),
        values.select(is_wide, padded, grid.width),
    )
}

/// The element of its buffer that the first iteration stores to, if that is known before the loop.
fn first_stored(values: &mut Values, it: &For, grid: Grid) -> Option<Value> {
    let (buffer, index) = it.body.iter().find_map(|statement| match &statement.kind {
        Kind::Store(
            place @ Place {
                root: Root::Buffer(buffer),
                ..
            },
            _,
        ) => Some((*buffer, place.indices().next()?)),
        _ => None,
    })?;
    let invariance = Invariance::of(values, it);
    let (zero, start) = (
        values.usize(0),
        values.op(Op::Offset(buffer), Ty::USIZE, &[]),
    );
    let at_origin = [it.counter, grid.column]
        .into_iter()
        .chain(grid.row)
        .map(|it| (it, zero));
    let first = values.substitute(index, &mut Substitution::from_iter(at_origin));
    (invariance.holds(values, first)).then(|| values.binary(Op::Add, start, first))
}

/// Reorders the numbers below `count`, a group's worth at a time, so that each next group is in the next stretch.
pub fn spread(values: &mut Values, number: Value, count: Value) -> Value {
    let [size, stretches, turn] =
        [GROUP_SIZE, STRETCHES, GROUP_SIZE * STRETCHES].map(|it| values.usize(it));
    let (group, lane) = (
        values.binary(Op::Div, number, size),
        values.binary(Op::Rem, number, size),
    );
    let (stretch, step) = (
        values.binary(Op::Rem, group, stretches),
        values.binary(Op::Div, group, stretches),
    );
    let steps = values.binary(Op::Div, count, turn);
    let start = values.binary(Op::Mul, stretch, steps);
    let moved = values.binary(Op::Add, start, step);
    let is_moved = values.test(Op::Lt, step, steps);
    let group = values.select(is_moved, moved, group);
    let first = values.binary(Op::Mul, group, size);
    values.binary(Op::Add, first, lane)
}
