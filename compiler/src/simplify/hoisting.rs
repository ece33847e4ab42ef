//! Reads a variable before a loop that does not change it.
//!
//! ```text
//! for i { a[i * s] = 0 }   =>   let t = s; for i { a[i * t] = 0 }
//! ```
//!
//! The value is then visibly loop-invariant: the prover can use it in an index, and if the host knows it, it becomes a
//! uniform. Sound because nothing in the loop writes that part of the variable, and a load without indices cannot fail.

use crate::analysis::effects::Changes;
use crate::analysis::fresh_loads::still_holds;
use crate::hash::HashMap;
use crate::ir::{self, Block, Kind, Place, Program, Root, Statement, Substitution};

/// How many statements before a store are searched for the load that it undoes.
const NEARBY: usize = 32;

pub fn hoist_loads(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::rewrite(body, &mut drop_if_idle);
        hoist_in(program, body);
    });
}

/// `s *= 1` folds to a store of what was just loaded, which would make `s` look changed.
fn drop_if_idle(statement: Statement, block: &mut Block) {
    let just_before = &block[block.len().saturating_sub(NEARBY)..];
    match &statement.kind {
        Kind::Store(place, value) if still_holds(just_before, place, *value) => {}
        _ => block.push(statement),
    }
}

fn hoist_in(program: &mut Program, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        let is_loop = statement.kind.is_loop();
        for inner in statement.kind.blocks_mut() {
            if is_loop {
                hoist_from(program, inner, block);
            }
            hoist_in(program, inner);
        }
        block.push(statement);
    }
}

fn hoist_from(program: &mut Program, body: &mut Block, before: &mut Block) {
    let changed = Changes::of(body);
    let is_invariant = |place: &Place| {
        matches!(place.root, Root::Var(_))
            && place.first_index().is_none()
            && !changed.may_reach(place)
    };
    let mut hoisted = HashMap::default();
    let mut replacements = Substitution::default();
    ir::rewrite(body, &mut |statement, body| match &statement.kind {
        Kind::Load(value, place) if is_invariant(place) => {
            let outer = *hoisted.entry(place.clone()).or_insert_with(|| {
                let outer = program.load(place.clone(), statement.span, before);
                let name = program.describe(place);
                program.values.set_name(outer, &name);
                outer
            });
            replacements.insert(*value, outer);
        }
        _ => body.push(statement),
    });
    if !replacements.is_empty() {
        program.values.substitute_in(body, &mut replacements);
    }
}
