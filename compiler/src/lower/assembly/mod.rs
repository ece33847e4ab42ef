//! Assembles a task's code into a whole shader, out of only what every shading language has.
//!
//! | Before | After | Module |
//! |---|---|---|
//! | A check | A call that records the panic, and a `return` | `panics` |
//! | An atomic update that devices lack | A compare-and-swap loop | `atomics` |
//! | A loop over threads | A function, and calls of it | `threads` |
//! | A running total of threads | A scan in shared memory | `scans` |
//! | A reduction | An accumulator in each invocation, a tree in each group, and a gathering | `trees`, `totals` |
//! | The parallel loop itself | The entry point, which finds the invocation's iterations | `entry` |
//! | That entry point | Another, which goes on where the last round paused | `resumable` |
//! | A fragment's record, and a load of what it has stored | A place in the store buffer, and a search of a list | `store_buffer` |
//! | A fragment's reduction | The functions that the runtime's passes call | `drawn` |
//!
//! Each shader gets its own copies of the helpers that it calls, since the host program runs the originals.

mod atomics;
mod code;
mod drawn;
mod entry;
mod panics;
mod resumable;
mod scans;
mod store_buffer;
#[cfg(test)]
mod tests;
mod threads;
mod totals;
mod trees;

use std::collections::{BTreeMap, BTreeSet};

use super::{Storage, Word};
use crate::analysis::effects::{Effect, effect};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::words;
use crate::ir::{
    self, Block, Combine, Function, Kind, Label, Op, Place, Program, Root, Sites, Space, Statement,
    Value, Var,
};
use crate::target::{GROUP_SIZE, LISTED_REPEATS};
use crate::types::{Scalar, Ty};

pub use self::entry::Parts;
pub use self::panics::Record;
use self::resumable::Ranks;
use self::store_buffer::StoreBuffer;
use self::totals::Accumulator;

pub struct Assembler<'a> {
    program: &'a mut Program,
    sites: &'a mut Sites,
    storage: &'a mut BTreeMap<Space, Storage>,
    /// The statements so far of the block that is being written, and the source that the next ones stand for.
    block: Block,
    span: Span,
    /// By the original's index.
    helpers: HashMap<usize, Helper>,
    record: Record,
    /// The function that records a panic.
    panic: Option<usize>,
    /// If `panic` only notes it, the function that then records it.
    record_noted: Option<usize>,
    /// The flag by which a helper tells its caller that it has panicked.
    panicked: Option<Var>,
    emulated_atomics: HashMap<(Space, Combine, Scalar), usize>,
    /// By the reduction's total.
    accumulators: HashMap<Value, Accumulator>,
    store_buffer: StoreBuffer,
    /// The shared array through which trees and scans pass values.
    shares: Option<Var>,
    /// Whether an invocation may run a loop for long, those of the entry point aside.
    has_loops: bool,
    /// Those by which the entry point goes through an invocation's iterations.
    iteration_loops: Vec<Label>,
    ranks: Option<Ranks>,
}

#[derive(Clone, Copy)]
struct Helper {
    copy: usize,
    can_panic: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(
        program: &'a mut Program,
        sites: &'a mut Sites,
        storage: &'a mut BTreeMap<Space, Storage>,
        record: Record,
        span: Span,
    ) -> Self {
        Assembler {
            program,
            sites,
            storage,
            block: Vec::new(),
            span,
            helpers: HashMap::default(),
            record,
            panic: None,
            record_noted: None,
            panicked: None,
            emulated_atomics: HashMap::default(),
            accumulators: HashMap::default(),
            store_buffer: StoreBuffer::default(),
            shares: None,
            has_loops: false,
            iteration_loops: Vec::new(),
            ranks: None,
        }
    }

    /// The function that records a panic, if the shader has one.
    pub fn panic_function(&self) -> Option<usize> {
        self.panic
    }

    pub fn has_loops(&self) -> bool {
        self.has_loops
    }

    /// Copies the helpers that the code calls. It has to come before any of that code is translated.
    fn copy_helpers(&mut self, code: &[&Block]) {
        let originals =
            BTreeSet::from_iter(code.iter().flat_map(|part| self.program.functions_of(part)));
        let originals = Vec::from_iter(originals);
        self.choose_how_to_panic(code, &originals);
        self.note_fills(code, &originals);
        for original in originals {
            let mut function = self.program.functions[original].clone();
            let can_panic = ir::any(&function.body, |kind| match effect(kind) {
                Some(Effect::Call(callee)) => self.helpers[&callee].can_panic,
                other => matches!(other, Some(Effect::Check)),
            });
            function.body = self.translated(function.body);
            let copy = self.add(function);
            self.helpers.insert(original, Helper { copy, can_panic });
        }
    }

    /// A long array that repeats an element is filled by a loop that no statement shows.
    fn note_fills(&mut self, code: &[&Block], helpers: &[usize]) {
        let values = &self.program.values;
        let is_filled = |op: &Op, ty: &Ty| *op == Op::Repeat && ty.arity() > LISTED_REPEATS;
        if self.has_loops || !values.any(|node| is_filled(&node.op, &node.ty)) {
            return;
        }
        let mut operands = Vec::new();
        let bodies = helpers
            .iter()
            .map(|index| &self.program.functions[*index].body);
        for block in bodies.chain(code.iter().copied()) {
            operands.extend(ir::operands(block));
        }
        let used = values.reachable(operands, |_| false);
        self.has_loops = used
            .iter()
            .any(|value| is_filled(&values[*value].op, &values[*value].ty));
    }

    fn translated(&mut self, block: Block) -> Block {
        self.collect(|code| code.translate(block))
    }

    fn translate(&mut self, block: Block) {
        let outer = self.span;
        for Statement { kind, span } in block {
            self.span = span;
            self.translate_statement(kind);
        }
        self.span = outer;
    }

    fn translate_statement(&mut self, mut kind: Kind) {
        let is_over_threads = kind.as_threads().is_some();
        match kind {
            Kind::Check(ok, message) => self.check(ok, &message),
            Kind::Call {
                result,
                function,
                arguments,
            } => {
                let Helper { copy, can_panic } = self.helpers[&function];
                self.emit(Kind::Call {
                    result,
                    function: copy,
                    arguments,
                });
                if can_panic {
                    self.return_if_panicked();
                }
            }
            Kind::Reduce(total, value) => {
                let Accumulator { var, op, .. } = self.accumulators[&total];
                self.accumulate(var, op, value);
            }
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            } => match (place.root, &place.path[..]) {
                (Root::Words(space), &[ir::Step::Index(address)]) => {
                    self.atomic(space, address, op, value, previous)
                }
                (Root::Var(total), []) => self.scan(total, op, value, previous),
                _ => unreachable!("all else that iterations share has been lowered to words"),
            },
            Kind::Store(
                Place {
                    root: Root::Words(Space::StoreBuffer(section)),
                    ..
                },
                record,
            ) if self.takes_records(section) => self.append(section, record),
            Kind::Load(
                value,
                Place {
                    root: Root::Words(space),
                    path,
                },
            ) if self.is_recalled(space) => {
                let [ir::Step::Index(address)] = path[..] else {
                    unreachable!("words are indexed once")
                };
                self.recall(value, space, address);
            }
            Kind::For(threads) if is_over_threads => self.threads(threads),
            _ => {
                self.has_loops |= kind.label().is_some();
                for inner in kind.blocks_mut() {
                    *inner = self.translated(std::mem::take(inner));
                }
                self.emit(kind);
            }
        }
    }

    fn add(&mut self, function: Function) -> usize {
        self.program.functions.push(function);
        self.program.functions.len() - 1
    }

    fn global(&mut self, name: &str, ty: Ty) -> Var {
        self.program.new_global(name, ty)
    }

    fn shared(&mut self, name: &str, ty: Ty) -> Var {
        let var = self.program.new_var(name, ty);
        self.program.vars[var.0].is_shared = true;
        let storage = Storage {
            read: true,
            written: true,
            coherent: false,
            word: Word::Uint,
        };
        self.storage.insert(Space::Shared(var.0), storage);
        var
    }

    /// A word that the group shares.
    fn shared_word(&mut self, name: &str) -> Place {
        let var = self.shared(name, Ty::U32);
        words(Space::Shared(var.0), self.program.values.usize(0))
    }

    /// Shared memory with at least so many rows, each of a word for every invocation.
    fn shares(&mut self, rows: u32) -> Space {
        let var = self
            .shares
            .unwrap_or_else(|| self.shared("shares", Ty::U32));
        self.shares = Some(var);
        let ty = &mut self.program.vars[var.0].ty;
        *ty = Ty::Array(Ty::U32.into(), ty.words().max(rows * GROUP_SIZE));
        Space::Shared(var.0)
    }
}
