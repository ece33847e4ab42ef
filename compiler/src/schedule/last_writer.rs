//! Last writer wins: where several iterations may store to one element, only the last of them does.
//!
//! ```text
//! for i { out[p[i]] = v }   =>   for i { last[p[i]] = 0 }
//!                                for i { atomic last[p[i]] max= i }
//!                                for i { if last[p[i]] == i { out[p[i]] = v } }
//! ```
//!
//! Sound because the two inspector loops come to the same indices as the loop does, and an iteration's own stores keep
//! their order.

use super::inspector::{self, Role};
use crate::analysis::effects;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::builder::only_if;
use crate::ir::{
    self, Block, Combine, For, Kind, Op, Place, Point, Program, Root, Statement, scratch,
};
use crate::types::{Scalar, Ty};

const OBSTACLE: &str = "two iterations may store to the same element, and which of them do \
                        depends on what the loop writes";
const HELP: &str = "compute the indices in a loop before this one, or mark the loop #[serial], or \
                    #[independent] if you know that no two do";

const CLEARS: &str = "an inspector loop, which clears the table of last writers";
const FINDS: &str = "an inspector loop, which finds the last iteration to store to each element";

/// Guards the stores to the `contested` places. Returns what has to come before the loop.
///
/// Fails, and leaves the loop as it is, if the indices or the way to them depend on an effect of the loop.
pub fn guard_stores(
    program: &mut Program,
    repeat: &mut For,
    contested: &[Place],
    span: Span,
) -> Result<Block> {
    let role = |program: &Program, kind: &Kind| match kind {
        Kind::Store(place, _) if contested.contains(place) => {
            Role::Sought(place.indices().collect())
        }
        // A sparse field's blocks are allocated, since a store's place depends on them.
        _ if effects::read(kind).is_some_and(|place| is_block_table(program, place)) => {
            Role::Idempotent
        }
        _ => Role::Ordinary,
    };
    let inspector = inspector::body(program, repeat, &role)
        .map_err(|at| Diagnostic::new(at, OBSTACLE, HELP))?;

    let mut before = Vec::new();
    let tables = Tables::allocate(program, contested, span, &mut before);
    let zero = program.values.word(0);
    let number = program.values.cast(repeat.counter, Scalar::U32);

    let mut clear = inspector.clone();
    tables.replace_stores(program, &mut clear, |_, entry, store, block| {
        block.push(Kind::Store(entry, zero).at(store.span));
    });
    let mut find = inspector;
    tables.replace_stores(program, &mut find, |program, entry, store, block| {
        program.atomic(entry, Combine::Max, number, store.span, block);
    });
    for (body, note) in [(clear, CLEARS), (find, FINDS)] {
        let parallel = scratch::noted((span, note));
        let ahead = For {
            body,
            parallel,
            ..*repeat
        };
        before.push(Kind::For(ahead).at(span));
    }

    tables.replace_stores(program, &mut repeat.body, |program, entry, store, block| {
        let span = store.span;
        let last = program.load(entry, span, block);
        let is_last = program.values.test(Op::Eq, last, number);
        block.push(only_if(is_last, vec![store], span));
    });
    Ok(before)
}

/// The part of a sparse field's directory that says where its blocks are, and not which cells are active.
fn is_block_table(program: &Program, place: &Place) -> bool {
    program.is_directory(place.root) && Point::at(&program.values, place).is_none()
}

/// For each contested place, the scratch that holds its last writers. Places that differ in their indices alone share one.
struct Tables<'a>(Vec<(&'a Place, Root)>);

impl<'a> Tables<'a> {
    fn allocate(
        program: &mut Program,
        contested: &'a [Place],
        span: Span,
        before: &mut Block,
    ) -> Tables<'a> {
        let mut tables: Vec<(&Place, Root)> = Vec::new();
        for place in contested {
            let alike = tables.iter().find(|(known, _)| known.has_shape_of(place));
            let table = alike.map(|(_, table)| *table).unwrap_or_else(|| {
                let (_, len) = scratch::flattened(program, place);
                let name = format!("last_to_{}", program.describe(place));
                let table = scratch::allocate(program, &name, Ty::U32, len, span, before);
                program.last_writers.push(table);
                table
            });
            tables.push((place, table));
        }
        Tables(tables)
    }

    /// Replaces each contested store with what `replace` pushes, given the store's entry in its table.
    fn replace_stores(
        &self,
        program: &mut Program,
        body: &mut Block,
        replace: impl Fn(&mut Program, Place, Statement, &mut Block),
    ) {
        ir::rewrite(body, &mut |statement, block| {
            if let Kind::Store(place, _) = &statement.kind
                && let Some((_, table)) = self.0.iter().find(|(known, _)| *known == place)
            {
                let entry = scratch::element(*table, scratch::flattened(program, place).0);
                replace(program, entry, statement, block);
            } else {
                block.push(statement);
            }
        });
    }
}
