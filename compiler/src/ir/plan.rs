//! A kernel once it is split into tasks for the device and a host program.

use super::{Block, For, Predicate};
use crate::diagnostic::Span;
use crate::hash::HashMap;

#[derive(Clone, Default)]
pub struct Plan {
    pub host: Block,
    pub tasks: Vec<Task>,
    /// The predicates of the tasks that have one.
    pub predicates: HashMap<usize, Predicate>,
}

#[derive(Clone)]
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
