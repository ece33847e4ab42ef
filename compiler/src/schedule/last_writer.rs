//! Last writer wins: where several iterations may store to one element, only the last of them does.
//!
//! ```text
//! for i { out[p[i]] = v }   =>   for i { last[p[i]] = 0 }
//!                                for i { atomic last[p[i]] max= i }
//!                                for i { if last[p[i]] == i { out[p[i]] = v } }
//! ```
//!
//! The two inspector loops are the loop itself without its visible effects. Sound if they come to the same indices as it
//! does, which they do unless an index or a branch depends on such an effect.

use std::slice::from_ref;

use crate::analysis::effects::{self, Effects};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashSet;
use crate::ir::builder::only_if;
use crate::ir::scratch;
use crate::ir::{
    self, Block, Combine, For, Kind, Op, Place, Point, Program, Root, Statement, Step, Value,
};
use crate::types::{Scalar, Ty};

const OBSTACLE: &str = "two iterations may store to the same element, and which of them do depends on what the loop writes";
const HELP: &str = "compute the indices in a loop before this one, or mark the loop #[serial], or #[independent] if you know that no two do";

/// Fails at an atomic's old value that the inspector loops would need, or a load that has to see a store which they leave out.
pub fn can_inspect(program: &Program, repeat: &For, contested: &[Place]) -> Result<()> {
    let inspector = Inspector::of(program, repeat);
    let mut roots = Vec::new();
    ir::visit(&repeat.body, &mut |statement| match &statement.kind {
        Kind::Store(place, _) if contested.contains(place) => roots.extend(place.indices()),
        _ if inspector.leaves_out(program, statement) => {}
        kind => roots.extend(kind.operands()),
    });
    let needed = HashSet::from_iter(program.values.reachable(roots, |_| false));
    let stale = inspector.stale_load(program, &repeat.body, &needed, &mut Vec::new());
    stale.map_or(Ok(()), |at| Err(Diagnostic::new(at, OBSTACLE, HELP)))
}

struct Inspector {
    iteration: Effects,
}

impl Inspector {
    fn of(program: &Program, repeat: &For) -> Inspector {
        Inspector {
            iteration: Effects::of_iteration(program, repeat),
        }
    }

    /// It does allocate a sparse field's blocks, since a store's place depends on them.
    fn leaves_out(&self, program: &Program, statement: &Statement) -> bool {
        let is_block_table = |place: &Place| is_block_table(program, place);
        statement.kind.blocks().is_empty()
            && !matches!(&statement.kind, Kind::Atomic { place, .. } if is_block_table(place))
            && !matches!(statement.kind, Kind::Call { .. })
            && Effects::of_statement(program, statement).are_visible_outside(&self.iteration)
    }

    /// `stored` are the places whose writes may have been left out before the block.
    fn stale_load<'a>(
        &self,
        program: &Program,
        block: &'a [Statement],
        needed: &HashSet<Value>,
        stored: &mut Vec<&'a Place>,
    ) -> Option<Span> {
        block.iter().find_map(|statement| {
            // A loop's stores also come before its loads, in the next round.
            if statement.kind.is_loop() || statement.kind.blocks().is_empty() {
                ir::visit(from_ref(statement), &mut |inner| {
                    stored.extend(
                        effects::written(&inner.kind).filter(|_| self.leaves_out(program, inner)),
                    );
                });
            }
            let is_stale = match &statement.kind {
                Kind::Load(value, place) => {
                    needed.contains(value)
                        && !is_block_table(program, place)
                        && stored.iter().any(|earlier| earlier.may_overlap(place))
                }
                Kind::Store(_, value) => {
                    let node = &program.values[*value];
                    matches!(node.op, Op::FetchAdd | Op::Exchange)
                        && self.leaves_out(program, statement)
                        && needed.contains(&node.operands[0])
                }
                _ => false,
            };
            let mut blocks = statement.kind.blocks().into_iter();
            is_stale.then_some(statement.span).or_else(|| {
                blocks.find_map(|inner| self.stale_load(program, inner, needed, stored))
            })
        })
    }

    /// The loop's body without its visible effects, and with what `record` gives in place of a store.
    fn body(
        &self,
        program: &mut Program,
        repeat: &For,
        record: impl Fn(&mut Program, &Place) -> Option<Kind>,
    ) -> Block {
        let mut body = repeat.body.clone();
        ir::rewrite(&mut body, &mut |statement, block| {
            if let Kind::Store(place, _) = &statement.kind
                && let Some(record) = record(program, place)
            {
                block.push(record.at(statement.span));
            } else if let Kind::Check(ok, _) = statement.kind
                && self.iteration.prints
            {
                // The panic is left to the loop itself, which prints first.
                let skip = vec![Kind::Continue(repeat.label).at(statement.span)];
                block.push(Kind::If(ok, Vec::new(), skip).at(statement.span));
            } else if !self.leaves_out(program, &statement)
                && !matches!(statement.kind, Kind::Let(_))
            {
                block.push(statement);
            }
        });
        program.silence(&mut body);
        body
    }
}

/// The part of a sparse field's directory that says where its blocks are, and not which cells are active.
fn is_block_table(program: &Program, place: &Place) -> bool {
    program.is_directory(place.root) && Point::at(&program.values, place).is_none()
}

/// Guards the stores to the `contested` places. What has to come before the loop goes into `before`.
pub fn guard_stores(
    program: &mut Program,
    repeat: &mut For,
    contested: &[Place],
    span: Span,
    before: &mut Block,
) {
    let mut tables: Vec<(&Place, Root)> = Vec::new();
    for place in contested {
        if !tables.iter().any(|(known, _)| known.has_shape_of(place)) {
            let (_, len) = flattened(program, place);
            let name = format!("last_to_{}", program.describe(place));
            let table = scratch::allocate(program, &name, Ty::U32, len, span, before);
            program.last_writers.push(table);
            tables.push((place, table));
        }
    }
    let last_writer = |program: &mut Program, place: &Place| {
        let (_, table) = tables.iter().find(|(known, _)| known.has_shape_of(place))?;
        contested
            .contains(place)
            .then(|| scratch::element(*table, flattened(program, place).0))
    };
    let zero = program.values.word(0);
    let number = program.values.cast(repeat.counter, Scalar::U32);

    let inspector = Inspector::of(program, repeat);
    let clear = inspector.body(program, repeat, |program, place| {
        Some(Kind::Store(last_writer(program, place)?, zero))
    });
    let find = inspector.body(program, repeat, |program, place| {
        Some(Kind::Atomic {
            place: last_writer(program, place)?,
            op: Combine::Max,
            value: number,
            previous: program.values.bind(Ty::U32),
        })
    });
    for (body, note) in [
        (
            clear,
            "an inspector loop, which clears the table of last writers",
        ),
        (
            find,
            "an inspector loop, which finds the last iteration to store to each element",
        ),
    ] {
        let parallel = scratch::noted((span, note));
        before.push(
            Kind::For(For {
                body,
                parallel,
                ..*repeat
            })
            .at(span),
        );
    }

    ir::rewrite(&mut repeat.body, &mut |statement, block| {
        if let Kind::Store(place, _) = &statement.kind
            && let Some(entry) = last_writer(program, place)
        {
            let span = statement.span;
            let last = program.load(entry, span, block);
            block.push(only_if(
                program.values.test(Op::Eq, last, number),
                vec![statement],
                span,
            ));
        } else {
            block.push(statement);
        }
    });
}

/// A place's indices as one, and how many values that can take.
fn flattened(program: &mut Program, place: &Place) -> (Value, Value) {
    let mut ty = program.root_type(place.root);
    let mut index = program.values.usize(0);
    let mut len = program.values.usize(1);
    for step in &place.path {
        if let Step::Index(next) = *step {
            let extent = scratch::extent(program, place.root, &ty);
            index = program.affine(index, extent, next);
            len = program.apply(Op::Mul, len, extent);
        }
        ty = step.within(&ty);
    }
    (index, len)
}
