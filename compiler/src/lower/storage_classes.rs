//! Where a group's variables live.
//!
//! One that threads write is shared, unless each touches only the element of its own number: that element then lives
//! in the thread's registers. Every invocation computes any other variable for itself.

use std::collections::BTreeMap;

use crate::diagnostic::Span;
use crate::ir::{Block, For, Kind, Op, Place, Program, Root, Statement, Step, Value, Values, Var};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

struct Usage {
    declared_at: Span,
    written_by_threads: bool,
    /// For each access, how many of its indices come to the thread's own number.
    own_indices: Vec<Option<usize>>,
    /// The values that the whole array is filled with.
    fills: Vec<Value>,
}

/// Returns the variables that are declared outside the loops over threads.
pub fn assign(
    program: &mut Program,
    body: &mut Block,
    notes: &mut Vec<(Span, String)>,
) -> Vec<Var> {
    let (mut usages, mut own) = (BTreeMap::new(), BTreeMap::new());
    survey(program, body, None, &mut usages);
    for (&var, usage) in usages.iter().filter(|(_, usage)| usage.written_by_threads) {
        let depth = usage.own_indices[0].filter(|&depth| {
            usage.own_indices.iter().all(|it| *it == Some(depth))
                && usage
                    .fills
                    .iter()
                    .all(|it| repeated(&program.values, *it, depth).is_some())
        });
        let variable = &mut program.vars[var.0];
        if matches!(variable.ty, Ty::Array(..)) && !variable.name.starts_with('_') {
            let home = if depth.is_some() {
                "registers: each thread uses its own element"
            } else {
                "shared memory"
            };
            notes.push((
                usage.declared_at,
                format!("`{}` lives in {home}", variable.name),
            ));
        }
        variable.is_shared = depth.is_none();
        if let Some(depth) = depth {
            let (threads, element) = (0..depth)
                .fold((1, variable.ty.clone()), |(threads, ty), _| {
                    (threads * ty.arity(), ty.part(0))
                });
            // An invocation stands in for one thread in each round.
            let rounds = threads.div_ceil(GROUP_SIZE);
            variable.ty = if rounds == 1 {
                element
            } else {
                Ty::Array(element.into(), rounds)
            };
            own.insert(var, (depth, rounds));
        }
    }
    drop_own_indices(program, body, None, &own);
    usages.into_keys().collect()
}

fn survey(
    program: &Program,
    block: &[Statement],
    threads: Option<&For>,
    usages: &mut BTreeMap<Var, Usage>,
) {
    for Statement { kind, span } in block {
        if let (Kind::Declare(var), None) = (kind, threads) {
            usages.insert(
                *var,
                Usage {
                    declared_at: *span,
                    written_by_threads: false,
                    own_indices: Vec::new(),
                    fills: Vec::new(),
                },
            );
        } else if let Some(
            place @ Place {
                root: Root::Var(var),
                path,
            },
        ) = kind.place()
            && let Some(usage) = usages.get_mut(var)
        {
            let is_scan = matches!(kind, Kind::Atomic { .. }) && threads.is_some_and(For::scans);
            usage.written_by_threads |=
                threads.is_some() && !is_scan && !matches!(kind, Kind::Load(..));
            match (kind, threads) {
                (Kind::Store(_, value), None) if path.is_empty() => usage.fills.push(*value),
                (Kind::Atomic { .. }, _) | (_, None) => usage.own_indices.push(None),
                (_, Some(threads)) => {
                    usage
                        .own_indices
                        .push(own_indices(program, threads.counter, place))
                }
            }
        }
        kind.blocks()
            .into_iter()
            .for_each(|inner| survey(program, inner, kind.as_threads().or(threads), usages));
    }
}

/// `[t]` is one, and `[t / n][t % n]` for rows of `n` is two.
fn own_indices(program: &Program, thread: Value, place: &Place) -> Option<usize> {
    let (values, Ty::Array(row, _)) = (&program.values, program.root_type(place.root)) else {
        return None;
    };
    let is = |index: Value, op: Op| {
        values[index].op == op
            && values[index].operands[0] == thread
            && values.fixed(values[index].operands[1]) == Some(row.arity())
    };
    match place.path[..] {
        [Step::Index(index), ..] if index == thread => Some(1),
        [Step::Index(row), Step::Index(column), ..] if is(row, Op::Div) && is(column, Op::Rem) => {
            Some(2)
        }
        _ => None,
    }
}

/// `own` has the number of such indices of each array, and its rounds.
fn drop_own_indices(
    program: &mut Program,
    block: &mut Block,
    thread: Option<Value>,
    own: &BTreeMap<Var, (usize, u32)>,
) {
    for Statement { kind, .. } in block {
        if let Some(&Place {
            root: Root::Var(var),
            ..
        }) = kind.place()
            && let Some(&(depth, rounds)) = own.get(&var)
        {
            let values = &mut program.values;
            if let (Kind::Store(_, value), None) = (&mut *kind, thread) {
                let element = repeated(values, *value, depth).expect("only such an array is split");
                *value = if rounds == 1 {
                    element
                } else {
                    values.op(Op::Repeat, program.vars[var.0].ty.clone(), &[element])
                };
            } else if let (Some(place), Some(thread)) = (kind.place_mut(), thread) {
                let size = values.usize(GROUP_SIZE);
                place.path.splice(
                    ..depth,
                    (rounds > 1).then(|| Step::Index(values.binary(Op::Div, thread, size))),
                );
            }
        }
        let thread = kind.as_threads().map(|it| it.counter).or(thread);
        kind.blocks_mut()
            .into_iter()
            .for_each(|inner| drop_own_indices(program, inner, thread, own));
    }
}

/// The element that lies so many levels down in an array that repeats it.
fn repeated(values: &Values, array: Value, depth: usize) -> Option<Value> {
    (0..depth).try_fold(array, |it, _| {
        (values[it].op == Op::Repeat).then(|| values[it].operands[0])
    })
}
