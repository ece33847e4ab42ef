//! Makes one store of the two with which both branches of an `if` end.
//!
//! ```text
//! if dark { out[i] = 0 } else { out[i] = 255 }   =>   if dark { chosen = 0 } else { chosen = 255 }; out[i] = chosen
//! ```
//!
//! The loop then stores in every iteration, which thread coarsening needs in order to store whole words.
//!
//! Sound if both store to the same place, as nothing comes between either store and the end of the `if`. It pays if
//! that place has narrow scalars.

use crate::diagnostic::Span;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{self, Block, Kind, Place, Program, Root, Statement};
use crate::types::Scalar;

pub fn join_stores(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        let mut joined_at = Vec::new();
        ir::rewrite(
            &mut repeat.body,
            &mut |Statement { mut kind, span }, block| {
                let after = match &mut kind {
                    Kind::If(_, then, otherwise) => join(program, [then, otherwise], span, block),
                    _ => Vec::new(),
                };
                joined_at.extend((!after.is_empty()).then_some(span));
                block.push(kind.at(span));
                block.extend(after);
            },
        );
        for at in joined_at {
            let text = "the stores of both branches are made as one";
            note(&mut repeat, at, text.into());
        }
        block.push(Kind::For(repeat).at(span));
    });
}

/// Has the branches end in stores to variables, which it declares `before` them. Returns the code that has to follow.
fn join(
    program: &mut Program,
    mut branches: [&mut Block; 2],
    span: Span,
    before: &mut Block,
) -> Block {
    let places = common_ending(program, branches[0], branches[1]);
    let mut loads = Vec::new();
    let mut stores = Vec::new();
    for (from_end, place) in places.into_iter().enumerate() {
        let chosen = program.declare("chosen", program.type_of(&place), span, before);
        for branch in &mut branches {
            let position = branch.len() - 1 - from_end;
            if let Some(stored_to) = branch[position].kind.place_mut() {
                *stored_to = chosen.clone();
            }
        }
        let value = program.load(chosen, span, &mut loads);
        stores.insert(0, Kind::Store(place, value).at(span));
    }
    // The stores come last, for an `if` around this one to find.
    [loads, stores].concat()
}

/// The narrow places that both blocks store to as the last thing that they do, from the very last.
fn common_ending(program: &Program, then: &[Statement], otherwise: &[Statement]) -> Vec<Place> {
    let is_narrow = |place: &Place| {
        let scalars = program.type_of(place).scalars();
        matches!(place.root, Root::Buffer(_)) && scalars.into_iter().any(Scalar::is_narrow)
    };
    let pairs = then.iter().rev().zip(otherwise.iter().rev());
    pairs
        .map_while(|(one, other)| match (&one.kind, &other.kind) {
            (Kind::Store(place, _), Kind::Store(same, _)) if place == same && is_narrow(place) => {
                Some(place.clone())
            }
            _ => None,
        })
        .collect()
}
