//! Lists what a loop does to the memory that its iterations share and change.

use super::disjointness::Subscript;
use crate::analysis::effects::{Effect, Effects, effect};
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::analysis::reductions;
use crate::analysis::uses::{PartsRead, Uses};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::updates::Update;
use crate::ir::{Combine, For, Kind, Op, Place, Point, Program, Statement, Value};

pub struct Access {
    pub place: Place,
    pub mode: Mode,
    /// How it updates its place, if it does so by a load and a store and is not atomic yet.
    pub update: Option<Update>,
    pub span: Span,
    /// The position in the loop's body of the statement that it is, or is inside.
    pub(super) statement: usize,
    /// The counters of the `for`s between the loop and it.
    pub(super) loops: Vec<Value>,
    /// Its first index, if it has any.
    pub(super) subscript: Option<Subscript>,
    /// For each block around it, outermost first: which block that is, and what is known at the statement that holds it.
    scopes: Vec<(usize, Facts)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Read,
    /// Stores this value.
    Write(Value),
    /// Combines the place with a value, and shows what it held to nothing else.
    Update(Combine),
    /// An update whose old value the iteration goes on to use, as with `fetch_add`.
    Fetch(Combine),
    /// Activates or deactivates a sparse field's cell, atomically.
    Mark(Combine),
}

impl Mode {
    /// Whether two such accesses may come in either order, provided that each is atomic.
    pub fn combines_with(self, other: Mode) -> bool {
        self == other && !matches!(self, Mode::Read | Mode::Write(_))
    }
}

impl Access {
    /// What is known both here and at a later access, and so at all those between.
    pub(super) fn facts_until(&self, later: &Access) -> &Facts {
        let both = self.scopes.iter().zip(&later.scopes);
        let shared = both.take_while(|(own, other)| own.0 == other.0).count();
        &self.scopes[shared - 1].1
    }
}

/// `facts` are those before the loop.
pub fn list(
    program: &Program,
    repeat: &For,
    invariance: &Invariance,
    facts: &Facts,
) -> Vec<Access> {
    let effects = Effects::of_iteration(program, repeat);
    if !effects.changes_memory() {
        return Vec::new();
    }
    let uses = Uses::of(program, &repeat.body);
    let updates = reductions::find(program, &uses, &repeat.body);
    let mut lister = Lister {
        program,
        invariance,
        effects,
        uses,
        parts_read: PartsRead::default(),
        olds: updates.values().map(|update| update.old).collect(),
        updates,
        scopes: Vec::new(),
        blocks: 0,
        statement: 0,
        loops: Vec::new(),
        found: Vec::new(),
    };
    let mut facts = facts.clone();
    facts.enter_loop(&program.values, repeat);
    lister.block(&repeat.body, facts);
    lister.found
}

struct Lister<'a> {
    program: &'a Program,
    invariance: &'a Invariance,
    effects: Effects,
    uses: Uses,
    parts_read: PartsRead,
    /// Each under the value that it stores.
    updates: HashMap<Value, Update>,
    /// The loads that are part of an update.
    olds: HashSet<Value>,
    scopes: Vec<(usize, Facts)>,
    blocks: usize,
    statement: usize,
    loops: Vec<Value>,
    found: Vec<Access>,
}

impl Lister<'_> {
    fn block(&mut self, block: &[Statement], mut facts: Facts) {
        let values = &self.program.values;
        let number = self.blocks;
        self.blocks += 1;
        for (position, Statement { kind, span }) in block.iter().enumerate() {
            if number == 0 {
                self.statement = position;
            }
            for (place, mode, update) in self.accesses(kind) {
                let first = place.indices().next();
                let subscript =
                    first.map(|index| Subscript::of(values, &mut facts, index, self.invariance));
                self.found.push(Access {
                    place,
                    mode,
                    update,
                    span: *span,
                    statement: self.statement,
                    loops: self.loops.clone(),
                    subscript,
                    scopes: [&self.scopes[..], &[(number, facts.clone())]].concat(),
                });
            }
            let depth = self.loops.len();
            self.loops.extend(kind.as_for().map(|inner| inner.counter));
            for (index, inner) in kind.blocks().into_iter().enumerate() {
                let mut inside = facts.clone();
                inside.enter(values, kind, index);
                self.scopes.push((number, facts.clone()));
                self.block(inner, inside);
                self.scopes.pop();
            }
            self.loops.truncate(depth);
            // That an index lies within its buffer tells nothing about which iterations share it.
            let is_len = |value: &Value| matches!(values[*value].op, Op::Len(_));
            if !matches!(kind, Kind::Check(_, panic) if panic.arguments.iter().any(is_len)) {
                facts.pass(values, kind);
            }
        }
    }

    fn accesses(&mut self, kind: &Kind) -> Vec<(Place, Mode, Option<Update>)> {
        let Some(place) = kind.place().filter(|place| self.is_watched(place)) else {
            return Vec::new();
        };
        let is_directory = self.program.is_directory(place.root);
        let (mode, update) = match effect(kind) {
            Some(Effect::Load(..)) if is_directory => (Mode::Read, None),
            Some(Effect::Load(..)) => return self.reads(kind.bound()[0], place),
            Some(Effect::Atomic { op, .. }) if is_directory => (Mode::Mark(op), None),
            Some(Effect::Atomic { op, previous, .. }) => {
                (updating(op, self.uses.count(previous) > 0), None)
            }
            _ => {
                let Kind::Store(_, stored) = *kind else {
                    unreachable!("dependences are tested before lowering")
                };
                match self.updates.get(&stored) {
                    Some(update) => (updating(update.op, update.shows_old), Some(update.clone())),
                    None => (Mode::Write(stored), None),
                }
            }
        };
        vec![(place.clone(), mode, update)]
    }

    /// A load reads only the parts of its value that something uses.
    fn reads(&mut self, loaded: Value, place: &Place) -> Vec<(Place, Mode, Option<Update>)> {
        if self.olds.contains(&loaded) {
            return Vec::new();
        }
        let parts = self
            .uses
            .parts_read(self.program, loaded, &mut self.parts_read);
        let read = |part: Vec<_>| {
            let path = [&place.path[..], &part].concat();
            (Place { path, ..*place }, Mode::Read, None)
        };
        parts.into_iter().map(read).collect()
    }

    fn is_watched(&self, place: &Place) -> bool {
        let touch = self.effects.touch(place.root);
        if !self.program.is_directory(place.root) {
            return touch.changes();
        }
        // A directory's atomics keep its blocks consistent by themselves. Only the activity of its cells can be seen.
        let is_cell = Point::at(&self.program.values, place).is_some();
        touch.stores || (touch.is_atomic() && is_cell)
    }
}

fn updating(op: Combine, shows_old: bool) -> Mode {
    if shows_old || !op.commutes() {
        Mode::Fetch(op)
    } else {
        Mode::Update(op)
    }
}
