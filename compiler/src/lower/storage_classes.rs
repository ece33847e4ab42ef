//! Puts a group's variables where their storage classes say.
//!
//! ```text
//! let a: [f32; 256]; threads t { a[t] = x }   =>   let a: [f32; 2]; threads t { a[t / 128] = x }
//! ```
//!
//! Sound because the thread of one number is the same invocation in every loop over threads.

use std::collections::BTreeMap;

use crate::analysis::storage::{self, StorageClass};
use crate::diagnostic::Span;
use crate::ir::{Block, Kind, Op, Program, Root, Statement, Step, Value, Var};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// An array whose elements live in the registers of their threads.
struct Distributed {
    /// The indices that make up a thread's number.
    indices: usize,
    /// An invocation stands in for one thread in each round.
    rounds: u32,
}

/// Returns the variables that are declared outside the loops over threads.
pub fn assign(
    program: &mut Program,
    body: &mut Block,
    notes: &mut Vec<(Span, String)>,
) -> Vec<Var> {
    let classes = storage::classes(program, body);
    let mut distributed = BTreeMap::new();
    for (&var, &(class, declared_at)) in &classes {
        let variable = &mut program.vars[var.0];
        let is_named_array =
            matches!(variable.ty, Ty::Array(..)) && !variable.name.starts_with('_');
        let location = match class {
            StorageClass::Replicated => continue,
            StorageClass::Shared => {
                variable.is_shared = true;
                "shared memory"
            }
            StorageClass::Distributed(indices) => {
                let whole = (1, variable.ty.clone());
                let (threads, element) =
                    (0..indices).fold(whole, |(threads, ty), _| (threads * ty.arity(), ty.part(0)));
                let rounds = threads.div_ceil(GROUP_SIZE);
                variable.ty = if rounds == 1 {
                    element
                } else {
                    Ty::Array(element.into(), rounds)
                };
                distributed.insert(var, Distributed { indices, rounds });
                "registers: each thread uses its own element"
            }
        };
        if is_named_array {
            notes.push((
                declared_at,
                format!("`{}` lives in {location}", variable.name),
            ));
        }
    }
    drop_own_indices(program, body, None, &distributed);
    classes.into_keys().collect()
}

fn drop_own_indices(
    program: &mut Program,
    block: &mut Block,
    thread: Option<Value>,
    distributed: &BTreeMap<Var, Distributed>,
) {
    for Statement { kind, .. } in block {
        if let Some(Root::Var(var)) = kind.place().map(|place| place.root)
            && let Some(&Distributed { indices, rounds }) = distributed.get(&var)
        {
            if let (Kind::Store(_, fill), None) = (&mut *kind, thread) {
                *fill = storage::repeated(&program.values, *fill, indices)
                    .expect("only such an array is distributed");
                if rounds > 1 {
                    *fill = program
                        .values
                        .op(Op::Repeat, program.vars[var.0].ty.clone(), &[*fill]);
                }
            } else if let (Some(place), Some(thread)) = (kind.place_mut(), thread) {
                let round =
                    (rounds > 1).then(|| Step::Index(program.apply(Op::Div, thread, GROUP_SIZE)));
                place.path.splice(..indices, round);
            }
        }
        let thread = kind.as_threads().map(|threads| threads.counter).or(thread);
        for inner in kind.blocks_mut() {
            drop_own_indices(program, inner, thread, distributed);
        }
    }
}
