//! Keeps in a variable an element that an inner loop updates in every round, as in `c[i * n + j] += ..`.
//!
//! It applies where that loop reaches the element's buffer through no other place, stores to it unconditionally, and
//! has no check left. The other passes then see the same code as for a sum in a local.

use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Statement};
use crate::types::Ty;

pub fn promote_elements(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if let Some(parallel) = &mut it.parallel {
            ir::rewrite(&mut it.body, &mut |statement, block| {
                promote(program, statement, block, &mut parallel.notes)
            });
        }
        block.push(Kind::For(it).at(span));
    });
}

fn promote(
    program: &mut Program,
    mut statement: Statement,
    block: &mut Block,
    notes: &mut Vec<(Span, String)>,
) {
    let (span, mut after) = (statement.span, Vec::new());
    while let Kind::For(it) = &mut statement.kind
        && let Some(place) = candidate(program, it)
    {
        let (ty, name) = (program.type_of(&place), program.describe(&place));
        notes.push((
            span,
            format!("`{name}` stays in a register during this loop"),
        ));
        let declared = program.new_var(&name, ty.clone());
        let var = Place::from(declared);
        let [first, last] = [(); 2].map(|()| program.values.bind(ty.clone()));
        let write_back = vec![
            Kind::Load(last, var.clone()).at(span),
            Kind::Store(place.clone(), last).at(span),
        ];
        let latest = block.iter().rposition(|it| {
            ir::any(std::slice::from_ref(it), |kind| {
                kind.is_jump() || kind.place().is_some_and(|it| it.root == place.root)
            })
        });
        let declare = Kind::Declare(declared).at(span);
        match latest.map(|index| (index, &mut block[index].kind)) {
            // A store just before the loop starts the variable off instead.
            Some((index, Kind::Store(start, _))) if *start == place => {
                *start = var.clone();
                block.insert(index, declare);
                after.extend(write_back);
            }
            // Only a loop with rounds is known to have its index in range.
            _ => {
                let runs = program.apply(Op::Lt, 0, it.count);
                block.extend([
                    declare,
                    only_if(
                        runs,
                        vec![
                            Kind::Load(first, place.clone()).at(span),
                            Kind::Store(var.clone(), first).at(span),
                        ],
                        span,
                    ),
                ]);
                after.push(only_if(runs, write_back, span));
            }
        }
        ir::rewrite(&mut it.body, &mut |mut statement, block| {
            statement
                .kind
                .place_mut()
                .filter(|it| **it == place)
                .into_iter()
                .for_each(|it| *it = var.clone());
            block.push(statement);
        });
    }
    block.push(statement);
    block.append(&mut after);
}

fn candidate(program: &Program, it: &For) -> Option<Place> {
    let invariance = Invariance::of(&program.values, it);
    if it.early_exit().is_some() || program.reaches(&it.body, Kind::is_check) {
        return None;
    }
    it.body
        .iter()
        .take_while(|it| !it.kind.escapes())
        .find_map(|statement| {
            let Kind::Store(place, _) = &statement.kind else {
                return None;
            };
            let is_steady = strides::element_of(place).is_some()
                && place
                    .indices()
                    .all(|index| invariance.holds(&program.values, index));
            let is_other = |kind: &Kind| {
                kind.place().is_some_and(|it| {
                    it.root == place.root && (it != place || matches!(kind, Kind::Atomic { .. }))
                })
            };
            (is_steady
                && !ir::any(&it.body, is_other)
                && !matches!(program.type_of(place), Ty::Array(..)))
            .then(|| place.clone())
        })
}
