//! Reads a variable before a loop that does not change it.
//!
//! The value is then visibly the same in all iterations: the prover can use it in an index, and if the host knows
//! it, it becomes a uniform.

use crate::analysis::effects;
use crate::hash::{HashMap, HashSet};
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
    if let Kind::Store(place, value) = &statement.kind {
        let changes_nothing = |it: &&Statement| {
            effects::written(&it.kind).is_none_or(|to| !to.may_overlap(place))
                && it.kind.blocks().is_empty()
        };
        let mut just_before = block.iter().rev().take(NEARBY).take_while(changes_nothing);
        if just_before.any(
            |it| matches!(&it.kind, Kind::Load(loaded, from) if loaded == value && from == place),
        ) {
            return;
        }
    }
    block.push(statement);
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
    let (mut declared, mut written) = (HashSet::default(), HashMap::<Root, Vec<Place>>::default());
    ir::visit(body, &mut |statement| match &statement.kind {
        Kind::Declare(var) => _ = declared.insert(*var),
        kind => {
            if let Some(place) = effects::written(kind) {
                written.entry(place.root).or_default().push(place.clone());
            }
        }
    });
    let is_steady = |place: &Place| {
        matches!(place.root, Root::Var(var) if !declared.contains(&var))
            && place.indices().next().is_none()
            && !written
                .get(&place.root)
                .is_some_and(|written| written.iter().any(|it| it.may_overlap(place)))
    };

    let (mut hoisted, mut replacements) = (HashMap::default(), Substitution::default());
    ir::rewrite(body, &mut |statement, body| match &statement.kind {
        Kind::Load(value, place) if is_steady(place) => {
            let outer = *hoisted.entry(place.clone()).or_insert_with(|| {
                let (ty, name) = (program.type_of(place), program.describe(place));
                let outer = program.values.bind(ty);
                program.values.set_name(outer, &name);
                before.push(Kind::Load(outer, place.clone()).at(statement.span));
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
