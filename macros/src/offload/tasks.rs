//! Splits a kernel into tasks and the host program that launches them.

use super::placement::{Placement, is_driven, variable};
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Program, Statement, Values};

pub struct Plan {
    pub host: Block,
    pub tasks: Vec<Task>,
    pub placement: Placement,
}

pub enum Task {
    Parallel(For, Span),
    /// Code for one invocation. If the task before it has reductions, it first gathers their totals. If the task
    /// after it has a count that only the device knows, it sizes that task's dispatch.
    Serial(Block, Span),
}

impl Task {
    pub fn body(&self) -> &Block {
        let (Task::Parallel(For { body, .. }, _) | Task::Serial(body, _)) = self;
        body
    }
}

pub fn plan(program: &mut Program) -> Plan {
    let mut plan = Plan { host: Vec::new(), tasks: Vec::new(), placement: Placement::of(program) };
    let body = std::mem::take(&mut program.body);
    plan.host = Splitter::split(program, &mut plan, body);
    plan
}

/// Splits one block that the host runs.
struct Splitter<'a> {
    program: &'a Program,
    plan: &'a mut Plan,
    host: Block,
    /// Device statements that wait to become one serial task. The host's own statements may overtake them.
    waiting: Block,
}

impl Splitter<'_> {
    fn split(program: &Program, plan: &mut Plan, block: Block) -> Block {
        let mut splitter = Splitter { program, plan, host: Vec::new(), waiting: Vec::new() };
        block.into_iter().for_each(|statement| splitter.statement(statement));
        splitter.flush();
        splitter.host
    }

    fn values(&self) -> &Values {
        &self.program.values
    }

    fn statement(&mut self, mut statement: Statement) {
        let values = &self.program.values;
        match statement.kind {
            Kind::Let(_) => return,
            Kind::For(it) if it.parallel.is_some() => return self.parallel(it, statement.span),
            _ if is_driven(&statement) => {
                self.flush();
                for inner in statement.kind.blocks_mut() {
                    *inner = Splitter::split(self.program, self.plan, std::mem::take(inner));
                }
            }
            _ if self.plan.placement.needs_device(values, &statement) => return self.waiting.push(statement),
            // Of two panics, the earlier has to be the one reported.
            _ if self.can_panic(std::slice::from_ref(&statement)) && self.can_panic(&self.waiting) => self.flush(),
            _ if ir::any(std::slice::from_ref(&statement), Kind::is_print)
                && ir::any(&self.waiting, Kind::is_print) =>
            {
                self.flush()
            }
            _ => {}
        }
        let needed = self.plan.placement.sources(self.values(), statement.kind.operands());
        if !needed.is_empty() {
            self.flush();
            self.host.push(Kind::Fetch(needed).at(statement.span));
        }
        self.host.push(statement);
    }

    fn parallel(&mut self, it: For, span: Span) {
        // What only starts off a variable that the loop does not touch, such as a sum's, can join the task after it.
        let can_wait = |statement: &Statement| match (&statement.kind, variable(&statement.kind)) {
            (Kind::Declare(_) | Kind::Store(..), Some(var)) => !ir::any(&it.body, |kind| variable(kind) == Some(var)),
            _ => false,
        };
        if self.plan.placement.is_on_device(&self.program.values, it.count) {
            self.launch_waiting(span.first.into());
        } else if !self.waiting.iter().all(can_wait) {
            self.flush();
        }
        self.launch(Task::Parallel(it, span), span);
    }

    fn flush(&mut self) {
        match self.waiting.iter().find(|statement| !matches!(statement.kind, Kind::Declare(_))) {
            Some(first) => self.launch_waiting(first.span),
            None => self.waiting.clear(),
        }
    }

    fn launch_waiting(&mut self, start: Span) {
        let body = std::mem::take(&mut self.waiting);
        let near = body.iter().map(|it| it.span).filter(|it| it.file() == start.file()).chain([start]);
        let (first, last) = (near.clone().min_by_key(|it| it.line()), near.max_by_key(|it| it.last_line()));
        let span = first.unwrap_or(start).to(last.unwrap_or(start));
        self.launch(Task::Serial(body, span), span);
    }

    fn launch(&mut self, task: Task, span: Span) {
        self.host.push(Kind::Launch(self.plan.tasks.len()).at(span));
        self.plan.tasks.push(task);
    }

    fn can_panic(&self, block: &[Statement]) -> bool {
        self.program.reaches(block, Kind::is_check)
    }
}
