//! Makes one store of the two with which both branches of an `if` end.
//!
//! `if dark { out[i] = 0 } else { out[i] = 255 }` then stores in every iteration, as owning whole words requires.
//!
//! Condition: both store to the same place, which has narrow scalars.

use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Block, Kind, Place, Program, Root, Statement};
use crate::types::Scalar;

pub fn join_stores(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let mut joined = Vec::new();
        ir::rewrite(&mut it.body, &mut |Statement { mut kind, span }, block| {
            let (mut kept, mut loads, mut stores) =
                ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
            if let Kind::If(_, then, otherwise) = &mut kind {
                while let Some(place) = shared_last_store(program, then, otherwise) {
                    let ty = program.type_of(&place);
                    let (var, chosen) = (
                        program.new_var("chosen", ty.clone()),
                        program.values.bind(ty),
                    );
                    for (branch, kept) in [&mut *then, &mut *otherwise].into_iter().zip(&mut kept) {
                        kept.extend(branch.pop());
                        kept.last_mut()
                            .and_then(|it| it.kind.place_mut())
                            .into_iter()
                            .for_each(|it| *it = var.into());
                    }
                    block.push(Kind::Declare(var).at(span));
                    loads.push(Kind::Load(chosen, var.into()).at(span));
                    stores.insert(0, Kind::Store(place, chosen).at(span));
                    joined.push(span);
                }
                [then, otherwise]
                    .into_iter()
                    .zip(kept)
                    .for_each(|(branch, kept)| branch.extend(kept));
            }
            block.push(kind.at(span));
            // The stores come last, for an `if` around this one to find.
            block.extend(loads.into_iter().chain(stores));
        });
        joined.into_iter().for_each(|at| {
            note(
                &mut it,
                at,
                "the stores of both branches are made as one".into(),
            )
        });
        block.push(Kind::For(it).at(span));
    });
}

fn shared_last_store(program: &Program, then: &Block, otherwise: &Block) -> Option<Place> {
    let (Kind::Store(place, _), Kind::Store(other, _)) =
        (&then.last()?.kind, &otherwise.last()?.kind)
    else {
        return None;
    };
    let is_same = place == other && matches!(place.root, Root::Buffer(_));
    (is_same
        && program
            .type_of(place)
            .scalars()
            .into_iter()
            .any(Scalar::is_narrow))
    .then(|| place.clone())
}
