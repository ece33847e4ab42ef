//! Rewrites `if x > m { m = x }` in a parallel loop as `m = m.max(x)`, which is an update, and likewise for `<`.

use crate::hash::HashSet;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Root, Statement};

pub fn name_extremes(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::rewrite(body, &mut |mut statement, block| {
            let (span, mut floats) = (statement.span, Vec::new());
            if let Kind::For(
                it @ For {
                    parallel: Some(_), ..
                },
            ) = &mut statement.kind
            {
                let shared = it.outer_writes();
                ir::rewrite(&mut it.body, &mut |statement, block| {
                    let update = as_update(program, &statement.kind, block, &shared, &mut floats);
                    block.push(update.unwrap_or(statement.kind).at(statement.span));
                });
            }
            // A variable that starts as NaN stays so under the `if`, where `max` would replace it.
            let mut after = Vec::new();
            for place in floats {
                let start = program.values.bind(program.type_of(&place));
                block.push(Kind::Load(start, place.clone()).at(span));
                let is_number = program.values.test(Op::Eq, start, start);
                after.push(
                    Kind::If(
                        is_number,
                        Vec::new(),
                        vec![Kind::Store(place, start).at(span)],
                    )
                    .at(span),
                );
            }
            block.push(statement);
            block.append(&mut after);
        });
    });
}

/// `before` is the block so far. The variables that hold floats are added to `floats`.
fn as_update(
    program: &mut Program,
    kind: &Kind,
    before: &Block,
    shared: &HashSet<Root>,
    floats: &mut Vec<Place>,
) -> Option<Kind> {
    let Kind::If(condition, then, otherwise) = kind else {
        return None;
    };
    let (
        Statement {
            kind: Kind::Store(place, stored),
            ..
        },
        reloads,
    ) = then.split_last().filter(|_| otherwise.is_empty())?
    else {
        return None;
    };
    let test = program.values[*condition].clone();
    let (Op::Lt | Op::Le, &[lesser, greater]) = (test.op, &test.operands[..]) else {
        return None;
    };

    let quiet = before
        .iter()
        .rev()
        .take_while(|it| matches!(it.kind, Kind::Let(_) | Kind::Load(..) | Kind::Check(..)));
    let loaded = |from: &Place| {
        quiet.clone().find_map(|it| {
            if let Kind::Load(value, place) = &it.kind {
                (place == from).then_some(*value)
            } else {
                None
            }
        })
    };
    let old = loaded(place).filter(|_| shared.contains(&place.root))?;
    let (op, new) = if old == lesser {
        (Op::Max, greater)
    } else {
        (Op::Min, lesser)
    };
    // The branch may load again what the condition did.
    let mut same = ir::Substitution::default();
    for statement in reloads {
        let Kind::Load(again, from) = &statement.kind else {
            return None;
        };
        same.insert(*again, loaded(from)?);
    }
    let is_float = program.type_of(place).lane()?.is_float();
    let is_plain_variable = matches!(place.root, Root::Var(_)) && place.indices().next().is_none();
    let stored = program.values.substitute(*stored, &mut same);
    if stored != new || ![lesser, greater].contains(&old) || (is_float && !is_plain_variable) {
        return None;
    }
    floats.extend((is_float && !floats.contains(place)).then(|| place.clone()));
    Some(Kind::Store(
        place.clone(),
        program.values.binary(op, old, new),
    ))
}
