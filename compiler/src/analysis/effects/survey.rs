//! The walk that sums up the effects of a run of statements.

use super::touch::{Atomics, Touch};
use super::{Effect, Effects, effect, memory, used_values};
use crate::hash::HashSet;
use crate::ir::{Label, Program, Root, Statement, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Later statements may use what these declare and define.
    Open,
    /// All that they declare and define ends with them.
    Closed,
}

pub struct Survey<'a> {
    program: &'a Program,
    statements: &'a [Statement],
    found: Effects,
    ignores_lifetimes: bool,
    /// Computed for the first atomic, as most code has none.
    used: Option<HashSet<Value>>,
    /// Those that stand around here, to which a jump does not escape.
    labels: Vec<Label>,
    called: HashSet<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(program: &'a Program, statements: &'a [Statement]) -> Survey<'a> {
        Survey {
            program,
            statements,
            found: Effects::default(),
            ignores_lifetimes: false,
            used: None,
            labels: Vec::new(),
            called: HashSet::default(),
        }
    }

    /// Takes no note of where a variable's life starts and ends.
    pub fn ignoring_lifetimes(self) -> Survey<'a> {
        Survey {
            ignores_lifetimes: true,
            ..self
        }
    }

    pub fn finish(mut self, scope: Scope) -> Effects {
        self.block(self.statements, scope);
        self.found
    }

    fn block(&mut self, block: &[Statement], scope: Scope) {
        let mut own = Vec::new();
        for Statement { kind, .. } in block {
            match effect(kind) {
                Some(Effect::Declare(_)) if self.ignores_lifetimes => {}
                Some(Effect::Declare(var)) if scope == Scope::Closed => own.push(var),
                Some(effect) => self.note(effect, scope),
                None => {}
            }
            let around = self.labels.len();
            self.labels.extend(kind.label());
            for inner in kind.blocks() {
                self.block(inner, Scope::Closed);
            }
            self.labels.truncate(around);
            if kind.is_parallel() {
                for total in kind.bound() {
                    self.found.reductions.remove(&total);
                }
            }
        }
        for var in own {
            self.found.memory.remove(&Root::Var(var));
        }
    }

    fn note(&mut self, effect: Effect, scope: Scope) {
        match effect {
            Effect::Load(place) => self.touch(place.root).loads = true,
            Effect::Store(place) => self.touch(place.root).stores = true,
            Effect::Atomic {
                place,
                op,
                previous,
            } => {
                let commutes = op.commutes() && scope == Scope::Closed && !self.is_used(previous);
                let atomics = match commutes {
                    true => Atomics::Commuting(op),
                    false => Atomics::Ordered,
                };
                let touch = self.touch(place.root);
                touch.atomics = touch.atomics.join(atomics);
            }
            Effect::Declare(var) => self.touch(Root::Var(var)).creates = true,
            Effect::Allocate(buffer) => {
                self.touch(Root::Buffer(buffer)).creates = true;
                self.found.allocates = true;
            }
            Effect::Reduce(total) => _ = self.found.reductions.insert(total),
            Effect::Call(function) => {
                if self.called.insert(function) {
                    // Its `return` comes back here.
                    let escapes = self.found.escapes;
                    self.block(&self.program.functions[function].body, Scope::Closed);
                    self.found.escapes = escapes;
                }
            }
            Effect::Print => self.found.prints = true,
            Effect::Check => self.found.panics = true,
            Effect::Loop => self.found.may_not_end = true,
            Effect::Jump(target) => {
                self.found.escapes |= target.is_none_or(|label| !self.labels.contains(&label));
            }
            Effect::Synchronise => self.found.synchronises = true,
        }
    }

    fn touch(&mut self, root: Root) -> &mut Touch {
        self.found.memory.entry(memory(root)).or_default()
    }

    fn is_used(&mut self, value: Value) -> bool {
        self.used
            .get_or_insert_with(|| used_values(self.program, self.statements))
            .contains(&value)
    }
}
