//! What statements do besides computing values. This is the only place that knows it for each kind of statement.
//!
//! [`effect`] classifies one statement. [`Effects`] sums up a run of statements, with those inside them and the functions
//! that they call, by buffer and variable. To tell elements apart, ask `dependences`.

mod changes;
mod survey;
mod touch;

use std::collections::{BTreeMap, BTreeSet};
use std::slice::from_ref;

use self::survey::{Scope, Survey};
use crate::hash::HashSet;
use crate::ir::updates::guards_overflow;
use crate::ir::{
    self, Combine, For, Kind, Label, Place, Program, Root, Space, Statement, Value, Var,
};

pub use self::changes::Changes;
pub use self::touch::Touch;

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
        let survey = Survey::new(program, statements).ignoring_lifetimes();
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
