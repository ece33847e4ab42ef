//! Gives an invocation of a wide stencil several iterations that lie one below the other.
//!
//! They share the division that finds their place, all that depends on the column alone, and the elements that they
//! load from each other's rows. The rows left over at the bottom keep an invocation for each iteration.
//!
//! Condition: the loop is a merged nest with a light, straight body that loads from one buffer many times.

use std::collections::HashMap;

use super::grid::Grid;
use super::loops::{in_step, note, rewrite_plain_loops, size};
use crate::diagnostic::Span;
use crate::ir::{Copier, For, Kind, Op, Place, Program, Root};
use crate::types::Ty;

/// With five, a stencil is as fast when its iterations are dealt along the row.
const FEWEST_LOADS: usize = 6;
/// For all iterations of an invocation, as `size` counts.
const BUDGET: usize = 800;

pub fn deal_columns(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if is_wide_stencil(&it)
            && let Some(grid) = Grid::of(&mut program.values, &it)
            && let size = size(&program.values, &it.body, it.counter)
            && let Some(down) = [8, 4].into_iter().find(|down| *down as usize * size <= BUDGET)
        {
            deal(program, &mut it, grid, down, span);
        }
        block.push(Kind::For(it).at(span));
    });
}

fn is_wide_stencil(it: &For) -> bool {
    let mut loads = HashMap::<usize, usize>::new();
    for statement in &it.body {
        match &statement.kind {
            Kind::Load(_, Place { root: Root::Buffer(buffer), .. }) => *loads.entry(*buffer).or_default() += 1,
            kind if kind.is_jump() || kind.is_check() || !kind.blocks().is_empty() => return false,
            _ => {}
        }
    }
    loads.values().any(|count| *count >= FEWEST_LOADS)
}

fn deal(program: &mut Program, it: &mut For, grid: Grid, down: u32, span: Span) {
    let values = &mut program.values;
    let (counter, height) = (values.bind(Ty::USIZE, values.loop_depth(it.counter)), values.usize(down));
    let rows = values.binary(Op::Div, it.count, grid.width);
    let bands = values.binary(Op::Div, rows, height);
    let columns = values.binary(Op::Mul, bands, grid.width);
    values.set_name(columns, "columns");
    let taken = values.binary(Op::Mul, columns, height);
    let saved = values.binary(Op::Sub, taken, columns);

    let (band, column) = grid.split(values, counter, grid.width);
    let top = values.binary(Op::Mul, band, height);
    let copiers = Vec::from_iter((0..down).map(|below| {
        let below = values.usize(below);
        let row = values.binary(Op::Add, top, below);
        grid.copier(values, it.counter, row, column)
    }));
    let (is_column, alone) = (values.test(Op::Lt, counter, columns), values.binary(Op::Add, counter, saved));
    let count = values.binary(Op::Sub, it.count, saved);

    let together = in_step(program, &it.body, copiers);
    let alone = Copier::with([(it.counter, alone)]).block(program, &it.body);
    (it.counter, it.count, it.body) = (counter, count, vec![Kind::If(is_column, together, alone).at(span)]);
    note(it, span, format!("each invocation takes {down} iterations down a column"));
}
