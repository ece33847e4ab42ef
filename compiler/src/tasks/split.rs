//! Splits a kernel into tasks and the host program that launches them.

use std::collections::VecDeque;
use std::slice::from_ref;

use super::predication;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::{Placement, is_driven, variable};
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Plan, Predicate, Program, Statement, Task, Value};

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
    /// Device statements that wait to become one serial task. The host's own statements may overtake them.
    waiting: Block,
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
            waiting: Vec::new(),
        };
        let mut rest = VecDeque::from(block);
        while let Some(mut statement) = rest.pop_front() {
            splitter.join_branches(&mut statement, &mut rest);
            splitter.statement(statement);
        }
        splitter.flush();
        splitter.host
    }

    fn statement(&mut self, mut statement: Statement) {
        let (values, alone) = (&self.program.values, from_ref(&statement));
        match statement.kind {
            Kind::Let(_) => return,
            Kind::For(it) if it.parallel.is_some() => return self.parallel(it, statement.span),
            Kind::Load(value, _) if self.placement.is_wait(&statement.kind) => {
                return self.fetch(vec![value], statement.span);
            }
            _ if is_driven(&statement) => {
                self.flush();
                let own = statement
                    .kind
                    .label()
                    .and_then(|label| self.program.predication.blocks.get(&label).cloned());
                for inner in statement.kind.blocks_mut() {
                    *inner = Splitter::split(
                        self.program,
                        self.plan,
                        self.placement,
                        own.as_ref().or(self.predicate),
                        std::mem::take(inner),
                    );
                }
            }
            _ if self.placement.needs_device(values, &statement) => {
                return self.waiting.push(statement);
            }
            _ => {
                // Of two panics, the earlier has to be the one reported, and after an exit there is none.
                if (self.can_panic(alone) && (self.may_exit() || self.can_panic(&self.waiting)))
                    || (ir::any(alone, Kind::is_print) && ir::any(&self.waiting, Kind::is_print))
                {
                    self.flush();
                }
                if let Some(predicate) = self.predicate {
                    return self
                        .host
                        .extend(predication::guard_checks(predicate, &statement));
                }
            }
        }
        let needed = self
            .placement
            .sources(&self.program.values, statement.kind.operands());
        if !needed.is_empty() {
            self.fetch(needed, statement.span);
        }
        self.host.push(statement);
    }

    fn fetch(&mut self, values: Vec<Value>, span: Span) {
        self.flush();
        match self.host.last_mut() {
            Some(Statement {
                kind: Kind::Fetch(earlier),
                ..
            }) => earlier.extend(values),
            _ => self.host.push(Kind::Fetch(values).at(span)),
        }
    }

    /// If both branches of the host's `if` end in a serial task, the serial code around it is copied into them, where
    /// it needs no task of its own.
    fn join_branches(&mut self, statement: &mut Statement, rest: &mut VecDeque<Statement>) {
        let Kind::If(condition, then, otherwise) = &statement.kind else {
            return;
        };
        let ends = [then, otherwise]
            .map(|branch| branch.iter().rfind(|it| !matches!(it.kind, Kind::Let(_))));
        if !is_driven(statement)
            || statement.kind.escapes()
            || self
                .placement
                .is_on_device(&self.program.values, *condition)
            || !ends
                .into_iter()
                .all(|end| end.is_some_and(|end| self.is_serial(end)))
        {
            return;
        }
        let before = if self.may_defer() {
            std::mem::take(&mut self.waiting)
        } else {
            Vec::new()
        };
        let (footprint, mut after) = (Footprint::of(self.program, from_ref(statement)), Vec::new());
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

    fn is_serial(&mut self, statement: &Statement) -> bool {
        !statement.kind.is_parallel()
            && !is_driven(statement)
            && self.placement.needs_device(&self.program.values, statement)
    }

    fn parallel(&mut self, it: For, span: Span) {
        // What the loop has no need of, such as the start of a sum, can join the task after it.
        let footprint = |block: &[Statement]| Footprint::of(self.program, block);
        let can_wait = self.waiting.is_empty()
            || (self.may_defer() && footprint(&self.waiting).commutes_with(&footprint(&it.body)));
        if self.placement.is_on_device(&self.program.values, it.count) {
            self.launch_waiting(span.first.into());
        } else if !can_wait {
            self.flush();
        }
        self.launch(Task::Parallel(it, span), span);
    }

    /// Whether the waiting statements only touch variables, and neither finish reductions nor end a batched loop.
    fn may_defer(&self) -> bool {
        let gathers = matches!(self.plan.tasks.last(), Some(Task::Parallel(For { parallel: Some(it), .. }, _))
            if !it.reductions.is_empty());
        !gathers && !self.may_exit() && self.waiting.iter().all(|it| variable(&it.kind).is_some())
    }

    fn may_exit(&self) -> bool {
        self.predicate
            .is_some_and(|predicate| predication::may_close(predicate, &self.waiting))
    }

    fn flush(&mut self) {
        match self
            .waiting
            .iter()
            .find(|statement| !matches!(statement.kind, Kind::Declare(_)))
        {
            Some(first) => self.launch_waiting(first.span),
            None => self.waiting.clear(),
        }
    }

    fn launch_waiting(&mut self, start: Span) {
        let mut body = std::mem::take(&mut self.waiting);
        let near = body
            .iter()
            .map(|it| it.span)
            .filter(|it| it.file() == start.file())
            .chain([start]);
        let (first, last) = (
            near.clone().min_by_key(|it| it.line()),
            near.max_by_key(|it| it.last_line()),
        );
        let span = first.unwrap_or(start).to(last.unwrap_or(start));
        self.predicate
            .into_iter()
            .for_each(|predicate| predication::guard_task(self.program, predicate, &mut body));
        self.launch(Task::Serial(body, span), span);
    }

    fn launch(&mut self, task: Task, span: Span) {
        self.host.push(Kind::Launch(self.plan.tasks.len()).at(span));
        self.plan.predicates.extend(
            self.predicate
                .map(|predicate| (self.plan.tasks.len(), predicate.clone())),
        );
        self.plan.tasks.push(task);
    }

    fn can_panic(&self, block: &[Statement]) -> bool {
        self.program.reaches(block, Kind::is_check)
    }
}

/// Whether a statement of the host's could as well come before the `earlier` code.
pub fn may_overtake(program: &Program, host: &Statement, earlier: &Footprint) -> bool {
    matches!(host.kind, Kind::Let(_))
        || (variable(&host.kind).is_some()
            && earlier.commutes_with(&Footprint::of(program, from_ref(host))))
}
