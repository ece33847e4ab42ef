//! A nest that loads along one axis and stores along the other, as a transpose or a rotation does, passes what it loads
//! through a tile in shared memory, so that neighbouring threads touch neighbouring elements both times.
//!
//! It applies where the body has no loop, and such a load is unconditional and from a buffer that it does not write.

use super::Version;
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::{at, groups, only_if, threads};
use crate::ir::{self, Copier, For, Kind, Op, Place, Program, Step};
use crate::types::Ty;

/// The tile's side along the loads.
const WIDTH: u32 = 32;
const TILE_WORDS: u32 = 2200;

pub fn version(program: &mut Program, it: &For, span: Span) -> Option<Version> {
    let (axes, body) = (!ir::any(&it.body, Kind::is_loop))
        .then(|| strides::two_axes(program, it))
        .flatten()?;
    let (values, written) = (&program.values, Effects::of_iteration(program, it));
    let invariance = Invariance::within(values, &axes.map(|axis| axis.counter), &body);
    let stores_along = |side: &usize| {
        ir::any(
            &body,
            |kind| matches!(kind, Kind::Store(place, _) if strides::is_contiguous(values, place, axes[*side].counter)),
        )
    };
    let [side] = Vec::from_iter((0..2).filter(stores_along))[..] else {
        return None;
    };
    let (storing, loading) = (axes[side], axes[1 - side]);

    let mut staged = strides::loads(&Vec::from_iter(
        body.iter()
            .take_while(|it| matches!(it.kind, Kind::Let(_) | Kind::Load(..)))
            .cloned(),
    ));
    staged.retain(|place| {
        strides::is_contiguous(values, place, loading.counter)
            && strides::moves_with(values, place, storing.counter)
            && strides::is_known_from(
                values,
                place,
                &[storing.counter, loading.counter],
                &invariance,
            )
            && !written.changes(place.root)
    });
    let words: u32 = staged
        .iter()
        .map(|place| program.type_of(place).words())
        .sum();
    let height = [64, 32, 16]
        .into_iter()
        .find(|height| words > 0 && height * (WIDTH + 1) * words <= TILE_WORDS)?;

    let (across, down) = (
        program.apply(Op::DivCeil, loading.count, WIDTH),
        program.apply(Op::DivCeil, storing.count, height),
    );
    let count = program.apply(Op::Mul, across, down);
    let note = format!(
        "for large sizes: loads and stores run along different axes, so tiles of {WIDTH} x {height} pass through shared memory"
    );
    let code = groups(program, it, count, (span, note), |program, group| {
        let ([row, column], mut block) = (program.div_rem(group, across), Vec::new());
        let tiles = Vec::from_iter(staged.iter().map(|place| {
            let ty = Ty::Array(program.type_of(place).into(), height * (WIDTH + 1));
            program.declare(
                &format!(
                    "_{}_tile",
                    program.describe(&Place {
                        path: Vec::new(),
                        ..*place
                    })
                ),
                ty,
                span,
                &mut block,
            )
        }));
        block.push(threads(program, WIDTH * height, span, |program, thread| {
            let [y, x] = program.div_rem(thread, WIDTH);
            let positions = [
                (storing, program.affine(row, height, y)),
                (loading, program.affine(column, WIDTH, x)),
            ];
            let mut copier = Copier::with(
                positions
                    .map(|(axis, position)| (axis.counter, program.clamped(position, axis.count))),
            );
            let (slot, mut block) = (program.affine(y, WIDTH + 1, x), Vec::new());
            for (mut from, tile) in staged.iter().cloned().zip(&tiles) {
                from.path.iter_mut().for_each(|step| {
                    *step = if let Step::Index(index) = *step {
                        Step::Index(copier.value(program, index))
                    } else {
                        *step
                    }
                });
                let value = program.load(from, span, &mut block);
                block.push(Kind::Store(at(tile, slot), value).at(span));
            }
            block
        }));
        block.push(threads(program, WIDTH * height, span, |program, thread| {
            let [x, y] = program.div_rem(thread, height);
            let positions = [
                (storing, program.affine(row, height, y)),
                (loading, program.affine(column, WIDTH, x)),
            ];
            let [a, b] =
                positions.map(|(axis, position)| program.apply(Op::Lt, position, axis.count));
            let (slot, mut body) = (program.affine(y, WIDTH + 1, x), body.clone());
            for statement in &mut body {
                if let Kind::Load(_, place) = &mut statement.kind
                    && let Some(index) = staged.iter().position(|it| it == place)
                {
                    *place = at(&tiles[index], slot);
                }
            }
            let body = Copier::with(positions.map(|(axis, position)| (axis.counter, position)))
                .round(program, it.label, &body, span);
            vec![only_if(program.values.binary(Op::And, a, b), body, span)]
        }));
        block
    });
    Some(Version {
        when: program.all_at_most([(WIDTH / 2, loading.count), (height / 2, storing.count)]),
        code: vec![code],
    })
}
