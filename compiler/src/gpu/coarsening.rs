//! Thread coarsening for stencils: an invocation takes several iterations that lie one below the other.
//!
//! ```text
//! parallel for (y, x) { b[y][x] = a[y - 1][x] + a[y + 1][x] + .. }
//!   =>   parallel for (band, x) { the iterations (8 * band, x) to (8 * band + 7, x), statement by statement }
//! ```
//!
//! They share the division that finds their place, all that depends on `x` alone, and the elements that they load from
//! each other's rows. The rows left over at the bottom keep an invocation for each iteration, in the same dispatch.
//!
//! Sound because the iterations are independent, and in a body without jumps they can advance together. It pays if the
//! body is light and straight, and loads from one buffer many times.

use super::invocations::{ALIGNMENT, WIDE, is_within, round_up, spread};
use crate::analysis::axes::Axes;
use crate::analysis::cost::size;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides::element_of;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::only_if;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{Block, Copier, For, Kind, Op, Program, Statement, Value};
use crate::types::Ty;

const FEWEST_LOADS: usize = 4;
/// The rows that a band may have, from the most.
const HEIGHTS: [u32; 2] = [8, 4];
/// For all iterations of an invocation, as `size` counts.
const BUDGET: usize = 800;

pub fn coarsen_stencils(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if let Some(bands) = Bands::of(program, &repeat) {
            bands.map_to_threads(program, &mut repeat, span);
        }
        block.push(Kind::For(repeat).at(span));
    });
}

struct Bands {
    /// Along a row, and across the rows.
    axes: Axes,
    height: u32,
    /// The idle invocations at the start of a band, and all its invocations.
    skew: Value,
    padded_width: Value,
}

impl Bands {
    fn of(program: &mut Program, repeat: &For) -> Option<Bands> {
        if !is_stencil(&repeat.body) {
            return None;
        }
        let values = &mut program.values;
        let axes = Axes::of(values, repeat).at_most(values, 2);
        let size = size(values, &repeat.body, &[repeat.counter]);
        let fits = |height: &u32| axes.len() == 2 && *height as usize * size <= BUDGET;
        let height = HEIGHTS.into_iter().find(fits)?;
        let [skew, padded_width] = padding(program, repeat, &axes);
        Some(Bands {
            axes,
            height,
            skew,
            padded_width,
        })
    }

    /// Makes the loop's first iterations those of the bands, and the others those of the rows left over.
    fn map_to_threads(&self, program: &mut Program, repeat: &mut For, span: Span) {
        let [width, rows] = [0, 1].map(|axis| self.axes[axis].extent);
        let counter = program.values.bind(Ty::USIZE);
        let bands = program.apply(Op::Div, rows, self.height);
        let in_bands = program.apply(Op::Mul, bands, self.padded_width);
        program.values.set_name(in_bands, "columns");
        let busy = program.apply(Op::Mul, bands, width);
        let covered = program.apply(Op::Mul, busy, self.height);
        let saved = program.apply(Op::Sub, covered, in_bands);

        let number = spread(program, counter, in_bands);
        let coarse = self.in_band(program, &repeat.body, number, span);
        let is_in_band = program.apply(Op::Lt, counter, in_bands);
        let left_over = program.apply(Op::Add, counter, saved);
        let single = Copier::with([(repeat.counter, left_over)]).block(program, &repeat.body);

        repeat.counter = counter;
        repeat.count = program.apply(Op::Sub, repeat.count, saved);
        repeat.body = vec![Kind::If(is_in_band, coarse, single).at(span)];
        let height = self.height;
        let text = format!("each invocation takes {height} iterations down a column");
        note(repeat, span, text);
    }

    /// The code of the invocation that has this number among those of all bands.
    fn in_band(
        &self,
        program: &mut Program,
        body: &[Statement],
        number: Value,
        span: Span,
    ) -> Block {
        let [band, position] = program.div_rem(number, self.padded_width);
        let column = program.apply(Op::Sub, position, self.skew);
        let end = program.apply(Op::Add, self.skew, self.axes[0].extent);
        let is_busy = is_within(program, position, self.skew, end);
        let copiers = Vec::from_iter((0..self.height).map(|below| {
            let row = program.affine(band, self.height, below);
            self.axes.copier(&mut program.values, &[column, row])
        }));
        vec![only_if(is_busy, in_step(program, body, copiers), span)]
    }
}

fn is_stencil(body: &[Statement]) -> bool {
    let mut loads = HashMap::<usize, usize>::default();
    for Statement { kind, .. } in body {
        if kind.is_jump() || kind.is_check() || !kind.blocks().is_empty() {
            return false;
        }
        if let Kind::Load(_, place) = kind
            && let Some((buffer, _)) = element_of(place)
        {
            *loads.entry(buffer).or_default() += 1;
        }
    }
    loads.values().any(|count| *count >= FEWEST_LOADS)
}

/// The idle invocations at the start of a band, and all its invocations.
fn padding(program: &mut Program, repeat: &For, axes: &Axes) -> [Value; 2] {
    let width = axes[0].extent;
    let zero = program.values.usize(0);
    let Some(first) = first_stored(program, repeat, axes) else {
        return [zero, width];
    };
    let is_wide = program.apply(Op::Le, WIDE, width);
    let skew = program.apply(Op::Rem, first, ALIGNMENT);
    let end = program.apply(Op::Add, skew, width);
    let padded = round_up(program, end, ALIGNMENT);
    [
        program.values.select(is_wide, skew, zero),
        program.values.select(is_wide, padded, width),
    ]
}

/// The element of its buffer that the first iteration stores to, if that is known before the loop.
fn first_stored(program: &mut Program, repeat: &For, axes: &Axes) -> Option<Value> {
    let (buffer, index) = repeat
        .body
        .iter()
        .find_map(|statement| match &statement.kind {
            Kind::Store(place, _) => element_of(place),
            _ => None,
        })?;
    let values = &mut program.values;
    let invariance = Invariance::of(values, repeat);
    let origin = [values.usize(0); 2];
    let mut at_origin = axes.substitution(values, &origin);
    let first = values.substitute(index, &mut at_origin);
    let view = values.op(Op::Offset(buffer), Ty::USIZE, &[]);
    let is_known = invariance.holds(values, first);
    is_known.then(|| values.binary(Op::Add, view, first))
}
