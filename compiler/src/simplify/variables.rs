//! Replaces a load of an iteration's own small variable with what the same block stored there, and drops the
//! variables that nothing loads any more. After unrolling, that turns `sum += ..` into one expression.

use crate::hash::{HashMap, HashSet};
use crate::ir::{
    self, Block, Kind, Op, Place, Program, Root, Statement, Step, Substitution, Value, Values, Var,
};

const MOST_WORDS: u32 = 16;
/// A longer chain of operations stays cut by its variable, which bounds every recursion over values.
const MOST_HEIGHT: u32 = 64;

pub fn forward(program: &mut Program, body: &mut Block) {
    let mut own = HashSet::default();
    ir::visit(body, &mut |statement| match statement.kind {
        Kind::Declare(var) if program.vars[var.0].ty.words() <= MOST_WORDS => _ = own.insert(var),
        _ => {}
    });
    forward_in(
        &mut program.values,
        body,
        &own,
        &mut Substitution::default(),
    );
    ir::visit(body, &mut |statement| {
        if let Kind::Load(
            _,
            Place {
                root: Root::Var(var),
                ..
            },
        ) = &statement.kind
        {
            own.remove(var);
        }
    });
    ir::rewrite(body, &mut |statement, block| match &statement.kind {
        Kind::Declare(var)
        | Kind::Store(
            Place {
                root: Root::Var(var),
                ..
            },
            _,
        ) if own.contains(var) => {}
        _ => block.push(statement),
    });
}

fn forward_in(
    values: &mut Values,
    block: &mut Block,
    own: &HashSet<Var>,
    loaded: &mut Substitution,
) {
    let mut held = HashMap::<Var, Value>::default();
    for Statement { mut kind, span } in std::mem::take(block) {
        kind.map_operands(&mut |value| values.substitute(value, loaded));
        match &kind {
            Kind::Load(
                value,
                Place {
                    root: Root::Var(var),
                    path,
                },
            ) => {
                if let Some(part) = held
                    .get(var)
                    .and_then(|whole| part_at(values, *whole, path))
                {
                    loaded.insert(*value, part);
                    continue;
                }
            }
            Kind::Store(
                Place {
                    root: Root::Var(var),
                    path,
                },
                value,
            ) if own.contains(var) => {
                let whole = with_part(values, held.remove(var), path, *value);
                held.extend(
                    whole
                        .filter(|it| values.height(*it) <= MOST_HEIGHT)
                        .map(|it| (*var, it)),
                );
            }
            _ => {}
        }
        for inner in kind.blocks_mut() {
            forward_in(values, inner, own, loaded);
            ir::visit(inner, &mut |statement| {
                if let Kind::Store(
                    Place {
                        root: Root::Var(var),
                        ..
                    },
                    _,
                ) = &statement.kind
                {
                    held.remove(var);
                }
            });
        }
        block.push(kind.at(span));
    }
}

fn part_at(values: &mut Values, whole: Value, path: &[Step]) -> Option<Value> {
    path.iter().try_fold(whole, |whole, step| match *step {
        Step::Part(index) => Some(values.part(whole, index)),
        Step::Index(_) => None,
    })
}

fn with_part(
    values: &mut Values,
    whole: Option<Value>,
    path: &[Step],
    new: Value,
) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else {
        return Some(new);
    };
    let (Step::Part(index), Some(whole)) = (*step, whole) else {
        return None;
    };
    let ty = values[whole].ty.clone();
    let mut parts = Vec::from_iter((0..ty.arity()).map(|it| values.part(whole, it)));
    parts[index as usize] = with_part(values, Some(parts[index as usize]), rest, new)?;
    Some(values.op(Op::Compose, ty, &parts))
}
