//! Checks a host program and its tasks. The host sees a value of the device's only once it has fetched it, a task sees
//! what the host and earlier tasks have defined, and no variable lives on both sides.

use std::slice::from_ref;

use super::{Verifier, ensure, nests};
use crate::hash::HashSet;
use crate::ir::{self, Form, Kind, Plan, Root, Statement, Task, Value, Var};

/// What the verifier knows of the device while it goes through the host program.
pub struct Device<'a> {
    plan: &'a Plan,
    host_vars: HashSet<Var>,
    /// What the tasks that are sure to have been launched by now define.
    pub defined: Vec<Value>,
}

impl<'a> Device<'a> {
    pub fn of(plan: &'a Plan) -> Device<'a> {
        Device {
            plan,
            host_vars: variables(&plan.host),
            defined: Vec::new(),
        }
    }
}

impl Verifier<'_> {
    /// Checks what is special to a statement on the host. Gives `true` if there is no more to it.
    pub(super) fn host_statement(
        &mut self,
        kind: &Kind,
        entered: &mut Vec<Value>,
    ) -> Result<bool, String> {
        let Some(device) = &self.device else {
            let is_the_hosts = matches!(kind, Kind::Launch(_) | Kind::Fetch(_));
            return ensure(!is_the_hosts, "a task or a function launches or fetches")
                .map(|()| false);
        };
        match kind {
            Kind::Launch(task) => self.launch(*task).map(|()| true),
            Kind::Fetch(fetched) => {
                for value in fetched {
                    let is_watched = self
                        .program
                        .predication
                        .watched
                        .iter()
                        .any(|(_, seen)| seen == value);
                    ensure(
                        is_watched || device.defined.contains(value),
                        "the host fetches what no task has defined",
                    )?;
                    entered.extend(self.sound.insert(*value).then_some(*value));
                }
                Ok(true)
            }
            _ => {
                let has_buffer = kind
                    .place()
                    .is_some_and(|place| !matches!(place.root, Root::Var(_)));
                let is_the_devices =
                    kind.is_parallel() || matches!(kind, Kind::Atomic { .. } | Kind::Reduce(..));
                ensure(
                    !has_buffer && !is_the_devices,
                    "the host does the device's work",
                )
                .map(|()| false)
            }
        }
    }

    fn launch(&mut self, number: usize) -> Result<(), String> {
        let Some(device) = &mut self.device else {
            return Ok(());
        };
        let nest;
        let body = match device
            .plan
            .tasks
            .get(number)
            .ok_or("the host launches no task")?
        {
            Task::Serial(body, _) => {
                ensure(
                    !ir::any(body, Kind::is_parallel),
                    "a serial task holds a parallel loop",
                )?;
                body
            }
            Task::Parallel(repeat, span) => {
                nest = Kind::For(repeat.clone()).at(*span);
                from_ref(&nest)
            }
        };
        let vars = variables(body);
        ensure(
            vars.is_disjoint(&device.host_vars),
            "a variable lives on the host and on the device",
        )?;
        let is_the_hosts = |kind: &Kind| {
            matches!(
                kind,
                Kind::Allocate(..) | Kind::Require(..) | Kind::Return(Some(_))
            )
        };
        ensure(!ir::any(body, is_the_hosts), "a task does the host's work")?;

        let operands = ir::operands(body);
        let mut given = self.program.values.reachable(operands, |_| false);
        given.retain(|value| {
            self.program.values[*value].is_bound()
                && (self.sound.contains(value) || device.defined.contains(value))
        });
        // A variable that outlives a task needs no declaration.
        let mut task = Verifier {
            vars: vars.into_iter().collect(),
            ..Verifier::new(self.program, Form::Split)
        };
        task.block(body, &given)
            .and_then(|()| nests::verify(body, &mut Vec::new()))
            .map_err(|fault| format!("in task {number}, {fault}"))?;

        for Statement { kind, .. } in body {
            let is_counter =
                |value: &Value| matches!(kind, Kind::For(repeat) if repeat.counter == *value);
            device
                .defined
                .extend(kind.bound().into_iter().filter(|value| !is_counter(value)));
        }
        Ok(())
    }
}

/// Those that the block loads from or stores to.
fn variables(block: &[Statement]) -> HashSet<Var> {
    let mut vars = HashSet::default();
    ir::visit(block, &mut |statement| {
        if let Some(Root::Var(var)) = statement.kind.place().map(|place| place.root) {
            vars.insert(var);
        }
    });
    vars
}
