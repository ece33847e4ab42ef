//! The storage class of each variable that a group declares outside its loops over threads.

use std::collections::BTreeMap;

use super::effects;
use crate::diagnostic::Span;
use crate::ir::{For, Kind, Op, Place, Program, Root, Statement, Step, Value, Values, Var};
use crate::types::Ty;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StorageClass {
    /// No thread writes it, so every invocation computes it for itself.
    Replicated,
    /// An array of which each thread touches only the element of its own number, which takes so many indices.
    Distributed(usize),
    Shared,
}

#[derive(Default)]
struct Usage {
    written_by_threads: bool,
    /// For each access, how many of its indices come to the thread's own number.
    own_indices: Vec<Option<usize>>,
    /// The values that the whole array is filled with.
    fills: Vec<Value>,
}

/// Each such variable of a group's body, with where it is declared.
pub fn classes(program: &Program, body: &[Statement]) -> BTreeMap<Var, (StorageClass, Span)> {
    let mut usages = BTreeMap::new();
    survey(program, body, None, &mut usages);
    let classify =
        |(var, (usage, span)): (Var, (Usage, Span))| (var, (usage.class(&program.values), span));
    usages.into_iter().map(classify).collect()
}

/// The words of shared memory that a loop over groups takes for its variables and private copies.
pub fn shared_words(program: &Program, groups: &For) -> u32 {
    let classes = classes(program, &groups.body).into_iter();
    let shared = classes.filter(|(_, (class, _))| *class == StorageClass::Shared);
    let variables = shared.map(|(var, _)| program.vars[var.0].ty.words());
    let copies = groups
        .parallel
        .iter()
        .flat_map(|parallel| &parallel.privatised);
    let copies = copies.map(|(root, elements)| program.root_type(*root).part(0).words() * elements);
    variables.chain(copies).sum()
}

impl Usage {
    fn class(&self, values: &Values) -> StorageClass {
        if !self.written_by_threads {
            return StorageClass::Replicated;
        }
        let suits_all = |depth: &usize| {
            self.own_indices.iter().all(|own| *own == Some(*depth))
                && self
                    .fills
                    .iter()
                    .all(|fill| repeated(values, *fill, *depth).is_some())
        };
        self.own_indices[0]
            .filter(suits_all)
            .map_or(StorageClass::Shared, StorageClass::Distributed)
    }
}

fn survey(
    program: &Program,
    block: &[Statement],
    threads: Option<&For>,
    usages: &mut BTreeMap<Var, (Usage, Span)>,
) {
    for Statement { kind, span } in block {
        if let (Kind::Declare(var), None) = (kind, threads) {
            usages.insert(*var, (Usage::default(), *span));
        } else if let Some(place) = kind.place()
            && let Root::Var(var) = place.root
            && let Some((usage, _)) = usages.get_mut(&var)
        {
            let is_atomic = matches!(kind, Kind::Atomic { .. });
            let is_scan = is_atomic && threads.is_some_and(For::scans);
            usage.written_by_threads |=
                threads.is_some() && !is_scan && effects::written(kind).is_some();
            match (kind, threads) {
                (Kind::Store(_, value), None) if place.path.is_empty() => usage.fills.push(*value),
                (_, Some(threads)) if !is_atomic => {
                    usage
                        .own_indices
                        .push(own_indices(program, threads.counter, place))
                }
                _ => usage.own_indices.push(None),
            }
        }
        for inner in kind.blocks() {
            survey(program, inner, kind.as_threads().or(threads), usages);
        }
    }
}

/// `[t]` is one, and `[t / n][t % n]` for rows of `n` is two.
fn own_indices(program: &Program, thread: Value, place: &Place) -> Option<usize> {
    let Ty::Array(row, _) = program.root_type(place.root) else {
        return None;
    };
    let is = |index: Value, op: Op| {
        let node = &program.values[index];
        node.op == op
            && node.operands[0] == thread
            && program.values.fixed(node.operands[1]) == Some(row.arity())
    };
    match place.path[..] {
        [Step::Index(index), ..] if index == thread => Some(1),
        [Step::Index(row), Step::Index(column), ..] if is(row, Op::Div) && is(column, Op::Rem) => {
            Some(2)
        }
        _ => None,
    }
}

/// The element that lies so many levels down in an array that repeats it.
pub fn repeated(values: &Values, array: Value, depth: usize) -> Option<Value> {
    (0..depth).try_fold(array, |outer, _| {
        (values[outer].op == Op::Repeat).then(|| values[outer].operands[0])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Stages;

    /// The class of `tile`, which threads pass to `update` and then read as `read` says.
    fn class(update: &str, read: &str) -> StorageClass {
        let stages = Stages::of(&format!(
            "fn k(a: &[u32], b: &mut [u32]) {{
                #[groups] for g in 0..2 {{
                    let mut tile = [1u32; 200];
                    {update}
                    #[threads] for t in 0..200 {{ b[g * 200 + t] = {read}; }}
                }}
            }}"
        ));
        stages.assert_sound_on(&stages.arguments(0).len("a", 200).len("b", 400));
        let stage = stages.after("parallelise");
        let mut statements = stage.statements().into_iter();
        let groups = statements.find(|statement| statement.kind.is_parallel());
        let mut classes = classes(stage, groups.unwrap().kind.blocks()[0]).into_iter();
        let (_, (class, _)) = classes
            .find(|(var, _)| stage.vars[var.0].name == "tile")
            .unwrap();
        class
    }

    #[test]
    fn only_what_threads_write_and_others_touch_is_shared() {
        let own = "#[threads] for t in 0..200 { tile[t] += a[t]; }";
        assert_eq!(
            class("tile[g] = 2;", "tile[199 - t]"),
            StorageClass::Replicated
        );
        assert_eq!(class(own, "tile[t]"), StorageClass::Distributed(1));
        assert_eq!(class(own, "tile[199 - t]"), StorageClass::Shared);
        assert_eq!(
            class(&format!("{own} tile[g] = 2;"), "tile[t]"),
            StorageClass::Shared
        );
    }
}
