//! Who uses each value in a block.

use crate::hash::HashMap;
use crate::ir::updates::guards_overflow;
use crate::ir::{self, Kind, Op, Program, Statement, Step, Value};

#[derive(Clone, Copy)]
enum User {
    Value(Value),
    Parameter { function: usize, position: usize },
    Statement,
}

/// Overflow checks do not count: they belong to the arithmetic that they guard.
pub struct Uses(HashMap<Value, Vec<User>>);

/// The parts that functions read of their parameters.
pub type PartsRead = HashMap<(usize, usize), Vec<Vec<Step>>>;

impl Uses {
    pub fn of(program: &Program, block: &[Statement]) -> Uses {
        let mut users = HashMap::<Value, Vec<User>>::default();
        ir::visit(block, &mut |Statement { kind, .. }| {
            for (position, operand) in kind
                .operands()
                .into_iter()
                .enumerate()
                .filter(|_| !guards_overflow(program, kind))
            {
                users.entry(operand).or_default().push(match *kind {
                    Kind::Call { function, .. } => User::Parameter { function, position },
                    _ => User::Statement,
                });
            }
        });
        for value in program
            .values
            .reachable(Vec::from_iter(users.keys().copied()), |_| false)
        {
            program.values[value]
                .operands
                .iter()
                .for_each(|it| users.entry(*it).or_default().push(User::Value(value)));
        }
        Uses(users)
    }

    pub fn count(&self, value: Value) -> usize {
        self.0.get(&value).map_or(0, Vec::len)
    }

    /// The paths to the parts of a value that anything depends on.
    pub fn parts_read(
        &self,
        program: &Program,
        value: Value,
        known: &mut PartsRead,
    ) -> Vec<Vec<Step>> {
        let mut paths = Vec::new();
        for user in self.0.get(&value).into_iter().flatten() {
            let found = match *user {
                User::Value(user) => match program.values[user].op {
                    Op::Part(index) => {
                        let inner = self.parts_read(program, user, known);
                        inner
                            .into_iter()
                            .map(|path| [vec![Step::Part(index)], path].concat())
                            .collect()
                    }
                    _ => vec![Vec::new()],
                },
                User::Parameter { function, position } => {
                    if !known.contains_key(&(function, position)) {
                        let callee = &program.functions[function];
                        let read = Uses::of(program, &callee.body).parts_read(
                            program,
                            callee.params[position],
                            known,
                        );
                        known.insert((function, position), read);
                    }
                    known[&(function, position)].clone()
                }
                User::Statement => vec![Vec::new()],
            };
            for path in found {
                if path.is_empty() {
                    return vec![path];
                } else if !paths.contains(&path) {
                    paths.push(path);
                }
            }
        }
        paths
    }
}
