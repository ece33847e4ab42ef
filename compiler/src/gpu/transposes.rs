//! A nest that loads along one axis and stores along the other, as a transpose or a rotation does, passes what it loads
//! through a tile in shared memory. Neighbouring threads then touch neighbouring elements both times.
//!
//! ```text
//! parallel for (y, x) { b[x * h + y] = a[y * w + x] }
//!   =>   groups { threads (y, x) { tile[y][x] = a[y * w + x] }; threads (x, y) { b[x * h + y] = tile[y][x] } }
//! ```
//!
//! Sound if every iteration makes such a load, from a buffer that the loop does not change. A tile that reaches past an
//! end loads the last element again. It pays if the body has no loop.

use super::Version;
use crate::analysis::axes::{Axes, Axis};
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::{at, groups, only_if, threads};
use crate::ir::{self, Block, Copier, For, Kind, Op, Place, Program, Statement, Value, Values};
use crate::types::Ty;

/// The tile's side along the loads.
const WIDTH: u32 = 32;
/// Padding keeps threads that walk down a column in different banks.
const ROW_LEN: u32 = WIDTH + 1;
/// Its side along the stores, from the longest.
const HEIGHTS: [u32; 3] = [64, 32, 16];
/// Shared words for all tiles.
const TILE_WORDS: u32 = 2200;

struct Transpose<'a> {
    original: &'a For,
    /// The axes along which it stores and loads, and the body in their terms.
    storing: Axis,
    loading: Axis,
    body: Block,
    staged: Vec<Place>,
    height: u32,
    span: Span,
}

pub fn version(program: &mut Program, repeat: &For, span: Span) -> Option<Version> {
    let transpose = Transpose::of(program, repeat, span)?;
    let Transpose {
        storing,
        loading,
        height,
        ..
    } = transpose;
    let across = program.apply(Op::DivCeil, loading.extent, WIDTH);
    let down = program.apply(Op::DivCeil, storing.extent, height);
    let count = program.apply(Op::Mul, across, down);
    let note = format!(
        "for large sizes: loads and stores run along different axes, so tiles of {WIDTH} x {height} pass through shared memory"
    );
    let code = groups(program, repeat, count, (span, note), |program, group| {
        let tile = program.div_rem(group, across);
        transpose.group(program, tile)
    });
    Some(Version {
        when: program.all_at_most([(WIDTH / 2, loading.extent), (height / 2, storing.extent)]),
        code: vec![code],
    })
}

impl<'a> Transpose<'a> {
    fn of(program: &mut Program, original: &'a For, span: Span) -> Option<Transpose<'a>> {
        if ir::any(&original.body, Kind::is_loop) {
            return None;
        }
        let values = &mut program.values;
        let axes = Axes::of(values, original).at_most(values, 2);
        let (axes, body) = (axes.len() == 2).then(|| axes.as_nest(values, &original.body))?;
        let [storing, loading] = match [0, 1].map(|axis| stores_along(values, &body, axes[axis])) {
            [true, false] => [axes[0], axes[1]],
            [false, true] => [axes[1], axes[0]],
            _ => return None,
        };

        let values = &program.values;
        let counters = [storing.coordinate, loading.coordinate];
        let invariance = Invariance::within(values, &counters, &body);
        let iteration = Effects::of_iteration(program, original);
        let crosses = |place: &Place| {
            strides::is_contiguous(values, place, loading.coordinate)
                && strides::moves_with(values, place, storing.coordinate)
                && strides::is_known_from(values, place, &counters, &invariance)
                && !iteration.changes(place.root)
        };
        let mut staged = Vec::new();
        let mut words = 0;
        for place in strides::certain_loads(program, &body) {
            let more = words + program.type_of(&place).words();
            if crosses(&place) && height_for(more).is_some() {
                staged.push(place);
                words = more;
            }
        }
        Some(Transpose {
            original,
            storing,
            loading,
            body,
            staged,
            height: height_for(words)?,
            span,
        })
    }

    /// The code of the group that has the tile at this row and column.
    fn group(&self, program: &mut Program, tile: [Value; 2]) -> Block {
        let mut block = Vec::new();
        let tiles = Vec::from_iter(self.staged.iter().map(|place| {
            let name = format!("_{}_tile", program.describe(&place.root.into()));
            let ty = Ty::Array(program.type_of(place).into(), self.height * ROW_LEN);
            program.declare(&name, ty, self.span, &mut block)
        }));
        let count = WIDTH * self.height;
        block.push(threads(program, count, self.span, |program, thread| {
            let [y, x] = program.div_rem(thread, WIDTH);
            self.stage(program, &tiles, tile, [y, x])
        }));
        block.push(threads(program, count, self.span, |program, thread| {
            let [x, y] = program.div_rem(thread, self.height);
            vec![self.iteration(program, &tiles, tile, [y, x])]
        }));
        block
    }

    /// Where this element of this tile lies along each axis.
    fn positions(
        &self,
        program: &mut Program,
        [row, column]: [Value; 2],
        [y, x]: [Value; 2],
    ) -> [(Axis, Value); 2] {
        [
            (self.storing, program.affine(row, self.height, y)),
            (self.loading, program.affine(column, WIDTH, x)),
        ]
    }

    /// Fills one element of each tile.
    fn stage(
        &self,
        program: &mut Program,
        tiles: &[Place],
        tile: [Value; 2],
        [y, x]: [Value; 2],
    ) -> Block {
        let positions = self.positions(program, tile, [y, x]);
        let mut copier = Copier::with(
            positions
                .map(|(axis, position)| (axis.coordinate, program.clamped(position, axis.extent))),
        );
        let slot = program.affine(y, ROW_LEN, x);
        let mut block = Vec::new();
        for (place, tile) in self.staged.iter().zip(tiles) {
            let from = copier.indices(program, place);
            let value = program.load(from, self.span, &mut block);
            block.push(Kind::Store(at(tile, slot), value).at(self.span));
        }
        block
    }

    /// The iteration at one element of the tiles, if there is one.
    fn iteration(
        &self,
        program: &mut Program,
        tiles: &[Place],
        tile: [Value; 2],
        [y, x]: [Value; 2],
    ) -> Statement {
        let positions = self.positions(program, tile, [y, x]);
        let [has_row, has_column] =
            positions.map(|(axis, position)| program.apply(Op::Lt, position, axis.extent));
        let slot = program.affine(y, ROW_LEN, x);
        let mut body = self.body.clone();
        for statement in &mut body {
            if let Kind::Load(_, place) = &mut statement.kind
                && let Some(index) = self.staged.iter().position(|staged| staged == place)
            {
                *place = at(&tiles[index], slot);
            }
        }
        let mut copier =
            Copier::with(positions.map(|(axis, position)| (axis.coordinate, position)));
        let body = copier.round(program, self.original.label, &body, self.span);
        only_if(program.apply(Op::And, has_row, has_column), body, self.span)
    }
}

fn stores_along(values: &Values, body: &[Statement], axis: Axis) -> bool {
    ir::any(body, |kind| match kind {
        Kind::Store(place, _) => strides::is_contiguous(values, place, axis.coordinate),
        _ => false,
    })
}

/// For tiles whose elements have so many words together.
fn height_for(words: u32) -> Option<u32> {
    let fits = |height: &u32| (1..=TILE_WORDS / (height * ROW_LEN)).contains(&words);
    HEIGHTS.into_iter().find(fits)
}
