//! Keeps in a variable an element that an inner loop stores to in every round.
//!
//! ```text
//! for k in 0..n { c[i] += a[k] }   =>   if n > 0 { t = c[i] }; for k in 0..n { t += a[k] }; if n > 0 { c[i] = t }
//! ```
//!
//! The other passes then see the same code as for a sum in a local. Sound if the loop reaches the element's buffer
//! through no other place, and has no check left. It adds no access that the loop would not have made: the store is
//! unconditional, and the element is loaded only if the loop loads it, for other iterations may store the same value.

use crate::analysis::effects::{self, Effects};
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Statement};
use crate::types::Ty;

pub fn promote_elements(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut outer, span, block| {
        if let Some(parallel) = &mut outer.parallel {
            ir::rewrite(&mut outer.body, &mut |statement, block| {
                promote_in(program, statement, block, &mut parallel.notes)
            });
        }
        block.push(Kind::For(outer).at(span));
    });
}

fn promote_in(
    program: &mut Program,
    mut statement: Statement,
    block: &mut Block,
    notes: &mut Vec<(Span, String)>,
) {
    let span = statement.span;
    let mut after = Vec::new();
    while let Kind::For(inner) = &mut statement.kind
        && let Some(element) = candidate(program, inner)
    {
        let name = program.describe(&element);
        notes.push((
            span,
            format!("`{name}` stays in a register during this loop"),
        ));
        after.extend(promote(program, inner, &element, span, block));
    }
    block.push(statement);
    block.append(&mut after);
}

fn candidate(program: &Program, inner: &For) -> Option<Place> {
    let round = Effects::of_iteration(program, inner);
    if round.escapes || round.panics {
        return None;
    }
    let invariance = Invariance::of(&program.values, inner);
    let qualifies = |element: &&Place| {
        let is_elsewhere = |kind: &Kind| {
            kind.place()
                .is_some_and(|place| place.root == element.root && place != *element)
        };
        strides::element_of(element).is_some()
            && invariance.holds_for(&program.values, element)
            && !round.touch(element.root).is_atomic()
            && !ir::any(&inner.body, is_elsewhere)
            && !matches!(program.type_of(element), Ty::Array(..))
    };
    let always_run = inner
        .body
        .iter()
        .take_while(|statement| !statement.kind.escapes());
    let mut written = always_run.filter_map(|statement| effects::written(&statement.kind));
    written.find(qualifies).cloned()
}

/// `before` is the block up to the loop. Returns the statements that have to follow it.
fn promote(
    program: &mut Program,
    inner: &mut For,
    element: &Place,
    span: Span,
    before: &mut Block,
) -> Block {
    let var = program.new_var(&program.describe(element), program.type_of(element));
    let declaration = Kind::Declare(var).at(span);
    let is_loaded = Effects::of_iteration(program, inner)
        .touch(element.root)
        .loads;
    let mut to_variable = |kind: &mut Kind| {
        if let Some(place) = kind.place_mut().filter(|place| *place == element) {
            *place = var.into();
        }
    };
    ir::edit(&mut inner.body, &mut to_variable);

    let mut write_back = Vec::new();
    program.transfer(var.into(), element.clone(), span, &mut write_back);
    if let Some(position) = initial_store(program, before, element) {
        to_variable(&mut before[position].kind);
        before.insert(position, declaration);
        return write_back;
    }
    // Only a loop with rounds is known to have its index in range.
    let has_rounds = program.apply(Op::Lt, 0, inner.count);
    before.push(declaration);
    if is_loaded {
        let mut start = Vec::new();
        program.transfer(element.clone(), var.into(), span, &mut start);
        before.push(only_if(has_rounds, start, span));
    }
    vec![only_if(has_rounds, write_back, span)]
}

/// The position of a store to the element that nothing can see before the loop, and so can start the variable off.
fn initial_store(program: &Program, before: &[Statement], element: &Place) -> Option<usize> {
    let latest = before.iter().rposition(|statement| {
        let effects = Effects::of_statement(program, statement);
        effects.escapes || effects.uses(element.root)
    })?;
    matches!(&before[latest].kind, Kind::Store(place, _) if place == element).then_some(latest)
}
