//! Splits a kernel into tasks and the host program that launches them.
//!
//! ```text
//! let scale = 1.0 / n as f32;                    host:    scale = 1.0 / n; check 0 < a.len(); launch 0; launch 1
//! let first = a[0];                        =>    task 0:  first = a[0]
//! for x in b { *x = first * scale }              task 1:  for x in b { *x = first * scale }
//! ```
//!
//! Each parallel loop is a task. The device's statements between them are held back, so that they join into few serial
//! tasks, and the host's statements overtake them. That is sound, as the two sides share no memory, and a host
//! statement never overtakes one whose order with it would show: see [`Splitter::must_follow`].
//!
//! Tasks run in order, but the host does not wait for them. The runtime reports a task's panic before a later one of
//! the host's, prints from the host only after a wait, and ends the host's loops once a task has panicked.

use std::collections::VecDeque;
use std::slice::from_ref;

use super::predication;
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::{Placement, is_driven, variable};
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Plan, Predicate, Program, Root, Statement, Task, Value};

pub fn split(program: &mut Program, placement: &mut Placement) -> Plan {
    let mut plan = Plan::default();
    let body = std::mem::take(&mut program.body);
    plan.host = Splitter::split(program, &mut plan, placement, None, body);
    plan
}

/// Splits one block that the host runs.
struct Splitter<'a> {
    program: &'a mut Program,
    plan: &'a mut Plan,
    placement: &'a mut Placement,
    predicate: Option<&'a Predicate>,
    host: Block,
    held: Held,
}

/// The device's statements that are to become one serial task.
#[derive(Default)]
struct Held {
    statements: Block,
    effects: Effects,
}

impl Splitter<'_> {
    fn split(
        program: &mut Program,
        plan: &mut Plan,
        placement: &mut Placement,
        predicate: Option<&Predicate>,
        block: Block,
    ) -> Block {
        let mut splitter = Splitter {
            program,
            plan,
            placement,
            predicate,
            host: Vec::new(),
            held: Held::default(),
        };
        let mut rest = VecDeque::from(block);
        while let Some(mut statement) = rest.pop_front() {
            splitter.join_branches(&mut statement, &mut rest);
            splitter.statement(statement);
        }
        splitter.flush();
        splitter.host
    }

    fn statement(&mut self, statement: Statement) {
        let span = statement.span;
        match statement.kind {
            Kind::Let(_) => {}
            Kind::For(repeat) if repeat.parallel.is_some() => self.parallel(repeat, span),
            Kind::Load(value, _) if self.placement.is_wait(&statement.kind) => {
                self.fetch(vec![value], span);
            }
            _ if is_driven(&statement) => self.drive(statement),
            _ if self.is_serial(&statement) => self.hold(statement),
            _ => self.on_host(statement),
        }
    }

    fn is_serial(&mut self, statement: &Statement) -> bool {
        self.placement.is_serial(&self.program.values, statement)
    }

    fn hold(&mut self, statement: Statement) {
        let effects = Effects::of_statement(self.program, &statement);
        self.held.effects.add(&effects);
        self.held.statements.push(statement);
    }

    fn drive(&mut self, mut statement: Statement) {
        self.flush();
        let predicates = &self.program.predication.blocks;
        let label = statement.kind.label();
        let own = label.and_then(|label| predicates.get(&label).cloned());
        for inner in statement.kind.blocks_mut() {
            *inner = Splitter::split(
                self.program,
                self.plan,
                self.placement,
                own.as_ref().or(self.predicate),
                std::mem::take(inner),
            );
        }
        self.fetch_operands(&statement);
        self.host.push(statement);
    }

    fn on_host(&mut self, mut statement: Statement) {
        for inner in statement.kind.blocks_mut() {
            keep_names(inner, |_| false);
        }
        if self.must_follow(&statement) {
            self.flush();
        }
        self.fetch_operands(&statement);
        match self.predicate {
            Some(predicate) => self
                .host
                .extend(predication::guard_checks(predicate, statement)),
            None => self.host.push(statement),
        }
    }

    /// Whether the held statements have to be launched before the host runs this one.
    fn must_follow(&self, host: &Statement) -> bool {
        if self.held.statements.is_empty() {
            return false;
        }
        let earlier = &self.held.effects;
        let later = Effects::of_statement(self.program, host);
        let may_be_unreachable = earlier.panics || self.may_exit();
        // Only a check that has been launched can end a loop that it was to keep the host from.
        let is_unbounded = |kind: &Kind| match kind {
            Kind::For(repeat) => self.program.values.fixed(repeat.count).is_none(),
            _ => kind.is_loop(),
        };
        ((later.panics || later.prints) && (may_be_unreachable || earlier.prints))
            || (earlier.panics && self.program.reaches(from_ref(host), is_unbounded))
    }

    fn fetch_operands(&mut self, statement: &Statement) {
        let operands = statement.kind.operands();
        let needed = self.placement.sources(&self.program.values, operands);
        if !needed.is_empty() {
            self.fetch(needed, statement.span);
        }
    }

    fn fetch(&mut self, values: Vec<Value>, span: Span) {
        self.flush();
        match self.host.last_mut().map(|last| &mut last.kind) {
            Some(Kind::Fetch(earlier)) => earlier.extend(values),
            _ => self.host.push(Kind::Fetch(values).at(span)),
        }
    }

    /// If both branches of the host's `if` end in a serial task, the serial code around it is copied into them, where
    /// it needs no task of its own.
    fn join_branches(&mut self, statement: &mut Statement, rest: &mut VecDeque<Statement>) {
        let Kind::If(condition, then, otherwise) = &statement.kind else {
            return;
        };
        if !is_driven(statement)
            || statement.kind.escapes()
            || self.is_on_device(*condition)
            || !self.ends_serially(then)
            || !self.ends_serially(otherwise)
        {
            return;
        }
        let before = match self.may_defer() {
            true => std::mem::take(&mut self.held).statements,
            false => Vec::new(),
        };
        let footprint = Footprint::of(self.program, from_ref(statement));
        let mut after = Vec::new();
        while let Some(next) = rest.pop_front() {
            if self.is_serial(&next) {
                after.push(next);
            } else if may_overtake(self.program, &next, &footprint) {
                self.statement(next);
            } else {
                rest.push_front(next);
                break;
            }
        }
        for branch in statement.kind.blocks_mut() {
            *branch = [&before[..], branch, &after].concat();
        }
    }

    fn ends_serially(&mut self, block: &[Statement]) -> bool {
        let is_code = |statement: &&Statement| !matches!(statement.kind, Kind::Let(_));
        let last = block.iter().rfind(is_code);
        last.is_some_and(|last| self.is_serial(last))
    }

    fn is_on_device(&mut self, value: Value) -> bool {
        self.placement.is_on_device(&self.program.values, value)
    }

    fn parallel(&mut self, repeat: For, span: Span) {
        if self.is_on_device(repeat.count) {
            // The task before it sizes its dispatch, so there has to be one.
            self.launch_held(span.first.into());
        } else if !self.held.statements.is_empty() {
            // What the loop has no need of, such as the start of a sum, can join the task after it.
            let footprint = |block| Footprint::of(self.program, block);
            let can_wait = self.may_defer()
                && footprint(&self.held.statements).commutes_with(&footprint(&repeat.body));
            if !can_wait {
                self.flush();
            }
        }
        self.launch(Task::Parallel(repeat, span), span);
    }

    /// Whether the held statements only touch variables, and neither finish reductions nor end a batched loop.
    fn may_defer(&self) -> bool {
        let finishes_reductions = match self.plan.tasks.last() {
            Some(Task::Parallel(repeat, _)) => repeat
                .parallel
                .as_ref()
                .is_some_and(|parallel| !parallel.reductions.is_empty()),
            _ => false,
        };
        let is_plain = |statement: &Statement| variable(&statement.kind).is_some();
        !finishes_reductions && !self.may_exit() && self.held.statements.iter().all(is_plain)
    }

    /// Whether the held statements may end the batched loop around them.
    fn may_exit(&self) -> bool {
        self.predicate
            .is_some_and(|predicate| self.held.effects.changes(Root::Var(predicate.phase)))
    }

    fn flush(&mut self) {
        let is_code = |statement: &&Statement| !matches!(statement.kind, Kind::Declare(_));
        match self.held.statements.iter().find(is_code) {
            Some(first) => self.launch_held(first.span),
            None => self.held = Held::default(),
        }
    }

    fn launch_held(&mut self, start: Span) {
        let mut body = std::mem::take(&mut self.held).statements;
        let span = span_of(&body, start);
        if let Some(predicate) = self.predicate {
            predication::guard_task(self.program, predicate, &mut body);
        }
        self.launch(Task::Serial(body, span), span);
    }

    fn launch(&mut self, mut task: Task, span: Span) {
        let (Task::Parallel(For { body, .. }, _) | Task::Serial(body, _)) = &mut task;
        let operands = ir::operands(body);
        let used = self.program.values.reachable(operands, |_| false);
        keep_names(body, |value| used.binary_search(&value).is_ok());

        let number = self.plan.tasks.len();
        self.plan.tasks.push(task);
        self.host.push(Kind::Launch(number).at(span));
        if let Some(predicate) = self.predicate {
            self.plan.predicates.insert(number, predicate.clone());
        }
    }
}

/// Only what is used crosses between the host and tasks, so a `Let` of anything else may name a value that is not there.
fn keep_names(block: &mut Block, keep: impl Fn(Value) -> bool) {
    ir::rewrite(block, &mut |statement, block| match statement.kind {
        Kind::Let(value) if !keep(value) => {}
        _ => block.push(statement),
    });
}

/// The lines of `start` and of the statements that are in its file.
fn span_of(block: &[Statement], start: Span) -> Span {
    let near = block
        .iter()
        .map(|statement| statement.span)
        .filter(|span| span.file() == start.file())
        .chain([start]);
    let first = near.clone().min_by_key(|span| span.line());
    let last = near.max_by_key(|span| span.last_line());
    first.unwrap_or(start).to(last.unwrap_or(start))
}

/// Whether a statement of the host's could as well come before the `earlier` code.
pub fn may_overtake(program: &Program, host: &Statement, earlier: &Footprint) -> bool {
    matches!(host.kind, Kind::Let(_))
        || (variable(&host.kind).is_some()
            && earlier.commutes_with(&Footprint::of(program, from_ref(host))))
}
