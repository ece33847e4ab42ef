//! Inspector loops, which run ahead of a parallel loop to learn something about it.
//!
//! ```text
//! log[fetch_add(n, 1)] = i; k = p[i]; out[k] = v   =>   k = p[i]; out[k] = v       if the indices of `out` are sought
//! ```
//!
//! An inspector's body is the loop's without its visible effects. Some values are then unknown: the old values of
//! updates, what the iteration reads back after writing it, and all that depends on those. The statements that need
//! them are left out too. So what stays computes the same values as the loop will, and if a statement that is sought
//! cannot stay, the loop has no inspector.

mod silence;

use std::slice::from_ref;

use crate::analysis::effects::{self, Effects};
use crate::analysis::invariance::Invariance;
use crate::analysis::reductions;
use crate::analysis::uses::Uses;
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::updates::guards_overflow;
use crate::ir::{self, Block, For, Kind, Place, Program, Root, Statement, Value};

/// What a statement is to an inspector.
pub enum Role {
    /// The inspector has to reach it whenever the loop does, and to know these values there.
    Sought(Vec<Value>),
    /// It may stay, but the value that it gives is not the loop's.
    Blind,
    /// It may stay whatever it reads or changes, for the loop does the same whether or not it has run before.
    Idempotent,
    Ordinary,
}

/// The access that keeps a statement out of the inspector.
type Cause = Span;

/// The body of the loop's inspector. It shares its values, variables and labels with the loop.
pub fn body(
    program: &mut Program,
    repeat: &For,
    role: &dyn Fn(&Program, &Kind) -> Role,
) -> Result<Block, Cause> {
    let mut inspector = Inspector::of(program, repeat, role);
    let prints = inspector.iteration.prints;
    let mut body = inspector.settle(&repeat.body)?;
    if prints {
        silence::silence(program, &mut body, repeat.label);
    }
    Ok(body)
}

struct Inspector<'a> {
    program: &'a Program,
    role: &'a dyn Fn(&Program, &Kind) -> Role,
    iteration: Effects,
    invariance: Invariance,
    /// The loads that are part of an update, and so may have to see those of other iterations.
    olds: HashSet<Value>,
    unknown: HashMap<Value, Cause>,
    /// The iteration's own variables that a statement which is left out writes.
    unknown_variables: HashMap<Root, Cause>,
    /// The places outside the loop that the iteration may have written by now.
    written: Vec<&'a Place>,
    /// Set once a check is left out, as a later index may rely on it.
    unchecked: Option<Cause>,
}

impl<'a> Inspector<'a> {
    fn of(
        program: &'a Program,
        repeat: &For,
        role: &'a dyn Fn(&Program, &Kind) -> Role,
    ) -> Inspector<'a> {
        let updates = reductions::find(program, &Uses::of(program, &repeat.body), &repeat.body);
        Inspector {
            program,
            role,
            iteration: Effects::of_iteration(program, repeat),
            invariance: Invariance::of(&program.values, repeat),
            olds: updates.values().map(|update| update.old).collect(),
            unknown: HashMap::default(),
            unknown_variables: HashMap::default(),
            written: Vec::new(),
            unchecked: None,
        }
    }

    /// A variable that turns out unknown takes its earlier loads along, so this goes on until no other does.
    fn settle(&mut self, body: &'a [Statement]) -> Result<Block, Cause> {
        loop {
            let before = self.unknown_variables.len();
            self.written.clear();
            self.unchecked = None;
            let kept = self.block(body)?;
            if self.unknown_variables.len() == before {
                return Ok(kept);
            }
        }
    }

    fn block(&mut self, block: &'a [Statement]) -> Result<Block, Cause> {
        let mut kept = Vec::new();
        for statement in block {
            if !matches!(statement.kind, Kind::Let(_)) {
                match self.keep(statement) {
                    Ok(copy) => kept.push(copy),
                    Err(cause) => self.leave_out(statement, cause)?,
                }
            }
        }
        Ok(kept)
    }

    fn keep(&mut self, statement: &'a Statement) -> Result<Statement, Cause> {
        let Statement { kind, span } = statement;
        match (self.role)(self.program, kind) {
            Role::Sought(needed) => {
                self.knows(needed)?;
                self.is_checked(kind)?;
                self.note_writes(statement);
            }
            Role::Blind => self.forget(kind, *span),
            Role::Idempotent => {
                self.knows(kind.operands())?;
                self.is_checked(kind)?;
            }
            Role::Ordinary => {
                self.knows(kind.operands())?;
                self.can_run_ahead(statement)?;
            }
        }
        // A loop's writes also come before its loads, in the next round.
        if kind.is_loop() {
            self.note_writes(statement);
        }
        let mut copy = statement.clone();
        for (to, from) in copy.kind.blocks_mut().into_iter().zip(kind.blocks()) {
            *to = self.block(from)?;
        }
        Ok(copy)
    }

    /// Fails if the statement has a say in what is sought.
    fn leave_out(&mut self, statement: &'a Statement, cause: Cause) -> Result<(), Cause> {
        let mut matters = statement.kind.escapes();
        self.note_writes(statement);
        ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
            matters |= matches!((self.role)(self.program, kind), Role::Sought(_));
            self.forget(kind, cause);
            if let Some(place) = effects::written(kind).filter(|place| !self.is_outer(place)) {
                self.unknown_variables.entry(place.root).or_insert(cause);
            }
            if kind.is_check() && !guards_overflow(self.program, kind) {
                self.unchecked.get_or_insert(cause);
            }
        });
        if matters { Err(cause) } else { Ok(()) }
    }

    /// Whether the statement itself is unseen, and finds in memory what the loop will.
    fn can_run_ahead(&self, statement: &Statement) -> Result<(), Cause> {
        let Statement { kind, span } = statement;
        let variable = kind
            .place()
            .and_then(|place| self.unknown_variables.get(&place.root));
        if let Some(cause) = variable {
            return Err(*cause);
        }
        let is_impossible = match kind {
            Kind::Load(value, place) => {
                self.is_checked(kind)?;
                (self.is_outer(place) && self.olds.contains(value))
                    || self
                        .written
                        .iter()
                        .any(|earlier| earlier.may_overlap(place))
            }
            // A function only computes a value.
            Kind::Call { .. } => false,
            _ if !kind.blocks().is_empty() => false,
            _ => {
                Effects::of_statement(self.program, statement).are_visible_outside(&self.iteration)
            }
        };
        if is_impossible { Err(*span) } else { Ok(()) }
    }

    fn knows(&self, needed: Vec<Value>) -> Result<(), Cause> {
        let sources = self.invariance.sources(&self.program.values, needed);
        let cause = sources.iter().find_map(|source| self.unknown.get(source));
        cause.map_or(Ok(()), |cause| Err(*cause))
    }

    fn is_checked(&self, kind: &Kind) -> Result<(), Cause> {
        let has_index = kind
            .place()
            .is_some_and(|place| place.first_index().is_some());
        self.unchecked.filter(|_| has_index).map_or(Ok(()), Err)
    }

    fn is_outer(&self, place: &Place) -> bool {
        self.iteration.uses(place.root)
    }

    fn forget(&mut self, kind: &Kind, cause: Cause) {
        for value in kind.bound() {
            self.unknown.entry(value).or_insert(cause);
        }
    }

    fn note_writes(&mut self, statement: &'a Statement) {
        ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
            if let Some(place) = effects::written(kind)
                && self.is_outer(place)
                && !matches!((self.role)(self.program, kind), Role::Idempotent)
            {
                self.written.push(place);
            }
        });
    }
}
