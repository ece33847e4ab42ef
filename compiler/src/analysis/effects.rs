//! What statements do besides computing values. This is the only place that knows it for each kind of statement.
//!
//! [`effect`] classifies one statement. [`Effects`] sums up a run of statements, with those inside them and the functions
//! that they call, by buffer and variable. To tell elements apart, ask `dependences`.

use std::collections::{BTreeMap, BTreeSet};
use std::slice::from_ref;

use crate::hash::HashSet;
use crate::ir::updates::guards_overflow;
use crate::ir::{
    self, Combine, For, Kind, Label, Place, Program, Root, Space, Statement, Value, Var,
};

#[derive(Clone, Copy)]
pub enum Effect<'a> {
    Load(&'a Place),
    Store(&'a Place),
    Atomic {
        place: &'a Place,
        op: Combine,
        previous: Value,
    },
    Declare(Var),
    Allocate(usize),
    /// Contributes to the reduction that has this total.
    Reduce(Value),
    /// Has the effects of this function's body.
    Call(usize),
    Print,
    /// May panic.
    Check,
    /// May never end.
    Loop,
    /// Leaves for a label, or else returns.
    Jump(Option<Label>),
    /// Orders work among invocations, or between the host and the device. Nothing moves past it.
    Synchronise,
}

/// The statement's own effect, apart from those of the statements inside it.
pub fn effect(kind: &Kind) -> Option<Effect<'_>> {
    // No wildcard arm, so that a new kind of statement cannot be forgotten.
    Some(match kind {
        Kind::Let(_) | Kind::If(..) | Kind::For(_) | Kind::Strided(..) | Kind::Block(..) => {
            return None;
        }
        Kind::Load(_, place) => Effect::Load(place),
        Kind::Store(place, _) => Effect::Store(place),
        Kind::Atomic {
            place,
            op,
            previous,
            ..
        } => Effect::Atomic {
            place,
            op: *op,
            previous: *previous,
        },
        Kind::CompareExchange {
            place, previous, ..
        } => Effect::Atomic {
            place,
            op: Combine::Exchange,
            previous: *previous,
        },
        Kind::Declare(var) => Effect::Declare(*var),
        Kind::Allocate(buffer, _) => Effect::Allocate(*buffer),
        Kind::Reduce(total, _) => Effect::Reduce(*total),
        Kind::Call { function, .. } => Effect::Call(*function),
        Kind::Print(..) => Effect::Print,
        Kind::Check(..) | Kind::Require(..) => Effect::Check,
        Kind::Loop(..) => Effect::Loop,
        Kind::Break(label) | Kind::Continue(label) => Effect::Jump(Some(*label)),
        Kind::Return(_) => Effect::Jump(None),
        Kind::Barrier(_) | Kind::Subgroup(..) | Kind::Launch(_) | Kind::Fetch(_) => {
            Effect::Synchronise
        }
    })
}

/// The place that the statement itself may change.
pub fn written(kind: &Kind) -> Option<&Place> {
    match effect(kind)? {
        Effect::Store(place) | Effect::Atomic { place, .. } => Some(place),
        _ => None,
    }
}

/// The place whose contents the statement itself depends on.
pub fn read(kind: &Kind) -> Option<&Place> {
    match effect(kind)? {
        Effect::Load(place) | Effect::Atomic { place, .. } => Some(place),
        _ => None,
    }
}

/// The buffer or variable itself, also where it is reached by its words.
pub fn memory(root: Root) -> Root {
    match root {
        Root::Words(Space::Buffer(buffer)) => Root::Buffer(buffer),
        Root::Words(Space::Shared(var)) => Root::Var(Var(var)),
        _ => root,
    }
}

/// What is done to one buffer or variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Touch {
    pub loads: bool,
    pub stores: bool,
    pub atomics: Atomics,
    /// Whether it is declared or allocated, which ends what it held.
    pub creates: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Atomics {
    #[default]
    None,
    /// All have this operation and nothing uses their old values, so their order cannot be seen.
    Commuting(Combine),
    Ordered,
}

impl Touch {
    pub fn changes(self) -> bool {
        self.stores || self.creates || self.is_atomic()
    }

    pub fn is_atomic(self) -> bool {
        self.atomics != Atomics::None
    }

    /// The operation, if nothing is done but atomic updates whose order cannot be seen.
    pub fn only_updates(self) -> Option<Combine> {
        match self.atomics {
            Atomics::Commuting(op) if !self.loads && !self.stores && !self.creates => Some(op),
            _ => None,
        }
    }

    pub fn commutes_with(self, other: Touch) -> bool {
        let both = self.join(other);
        self == Touch::default()
            || other == Touch::default()
            || !both.changes()
            || both.only_updates().is_some()
    }

    pub fn join(self, other: Touch) -> Touch {
        Touch {
            loads: self.loads || other.loads,
            stores: self.stores || other.stores,
            atomics: self.atomics.join(other.atomics),
            creates: self.creates || other.creates,
        }
    }
}

impl Atomics {
    fn join(self, other: Atomics) -> Atomics {
        match (self, other) {
            (Atomics::None, only) | (only, Atomics::None) => only,
            _ if self == other => self,
            _ => Atomics::Ordered,
        }
    }
}

/// All that some statements may do, as seen from outside. Variables and reductions that end inside are left out.
#[derive(Clone, Default)]
pub struct Effects {
    memory: BTreeMap<Root, Touch>,
    /// The totals of the reductions that they contribute to.
    pub reductions: BTreeSet<Value>,
    pub prints: bool,
    pub panics: bool,
    pub allocates: bool,
    pub may_not_end: bool,
    /// Whether a jump leads out of them.
    pub escapes: bool,
    pub synchronises: bool,
}

impl Effects {
    /// Of statements that others may follow, which may use the variables and old values that these define.
    pub fn of(program: &Program, statements: &[Statement]) -> Effects {
        Survey::new(program, statements).finish(Scope::Open)
    }

    pub fn of_statement(program: &Program, statement: &Statement) -> Effects {
        Effects::of(program, from_ref(statement))
    }

    /// Of a whole block, with which all that it defines ends.
    pub fn of_scope(program: &Program, block: &[Statement]) -> Effects {
        Survey::new(program, block).finish(Scope::Closed)
    }

    /// Of the loads, stores and atomics alone, for memory that outlives its declaration, as shared memory does.
    pub fn of_accesses(program: &Program, statements: &[Statement]) -> Effects {
        let survey = Survey {
            ignores_lifetimes: true,
            ..Survey::new(program, statements)
        };
        Effects {
            memory: survey.finish(Scope::Open).memory,
            ..Effects::default()
        }
    }

    /// Of any one iteration. A `continue` of this loop does not count as an escape.
    pub fn of_iteration(program: &Program, repeat: &For) -> Effects {
        Effects {
            escapes: repeat.early_exit().is_some(),
            ..Effects::of_scope(program, &repeat.body)
        }
    }

    pub fn touch(&self, root: Root) -> Touch {
        let touch = self.memory.get(&memory(root));
        touch.copied().unwrap_or_default()
    }

    /// Each buffer and variable that is touched, in a fixed order.
    pub fn touches(&self) -> impl Iterator<Item = (Root, Touch)> {
        self.memory.iter().map(|(root, touch)| (*root, *touch))
    }

    pub fn uses(&self, root: Root) -> bool {
        self.memory.contains_key(&memory(root))
    }

    pub fn changes(&self, root: Root) -> bool {
        self.touch(root).changes()
    }

    pub fn changes_memory(&self) -> bool {
        self.memory.values().any(|touch| touch.changes())
    }

    /// Whether any change to memory is not atomic.
    pub fn stores(&self) -> bool {
        self.memory.values().any(|touch| touch.stores)
    }

    /// Whether they might not reach their end, jumps aside. Two such runs have to stay in their order.
    pub fn can_fail(&self) -> bool {
        self.panics || self.may_not_end || self.allocates
    }

    /// Whether running them twice would differ from running them once.
    pub fn are_visible(&self) -> bool {
        self.changes_memory() || !self.reductions.is_empty() || self.prints || self.synchronises
    }

    /// The same for a part of an iteration, which may change that iteration's own variables unseen.
    pub fn are_visible_outside(&self, iteration: &Effects) -> bool {
        self.touches()
            .any(|(root, touch)| touch.changes() && iteration.uses(root))
            || !self.reductions.is_disjoint(&iteration.reductions)
            || self.prints
            || self.synchronises
    }

    /// Whether the two leave memory the same in either order, and read the same from it.
    pub fn memory_commutes_with(&self, other: &Effects) -> bool {
        !self.synchronises
            && !other.synchronises
            && self
                .touches()
                .all(|(root, touch)| touch.commutes_with(other.touch(root)))
    }

    pub fn add(&mut self, other: &Effects) {
        for (root, touch) in other.touches() {
            let known = self.memory.entry(root).or_default();
            *known = known.join(touch);
        }
        self.reductions.extend(&other.reductions);
        self.prints |= other.prints;
        self.panics |= other.panics;
        self.allocates |= other.allocates;
        self.may_not_end |= other.may_not_end;
        self.escapes |= other.escapes;
        self.synchronises |= other.synchronises;
    }

    /// Forgets the memory that `keep` rejects.
    pub fn retain(&mut self, mut keep: impl FnMut(Root) -> bool) {
        self.memory.retain(|root, _| keep(*root));
    }
}

/// The values that the statements need. An overflow check belongs to the arithmetic that it guards, and is no use.
pub fn used_values(program: &Program, statements: &[Statement]) -> HashSet<Value> {
    let mut operands = Vec::new();
    ir::visit(statements, &mut |Statement { kind, .. }| {
        if !guards_overflow(program, kind) {
            operands.extend(kind.operands());
        }
    });
    HashSet::from_iter(program.values.reachable(operands, |_| false))
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Open,
    Closed,
}

struct Survey<'a> {
    program: &'a Program,
    statements: &'a [Statement],
    found: Effects,
    ignores_lifetimes: bool,
    /// Computed for the first atomic, as most code has none.
    used: Option<HashSet<Value>>,
    labels: Vec<Label>,
    called: HashSet<usize>,
}

impl<'a> Survey<'a> {
    fn new(program: &'a Program, statements: &'a [Statement]) -> Survey<'a> {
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

    fn finish(mut self, scope: Scope) -> Effects {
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
