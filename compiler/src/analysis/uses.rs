//! Who uses each value in a block.

use crate::hash::HashMap;
use crate::ir::updates::guards_overflow;
use crate::ir::{self, Kind, Op, Program, Statement, Step, Value};

#[derive(Clone, Copy)]
enum User {
    Value(Value),
    Parameter(Parameter),
    Statement,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Parameter {
    function: usize,
    position: usize,
}

/// Overflow checks do not count: they belong to the arithmetic that they guard.
pub struct Uses(HashMap<Value, Vec<User>>);

/// The steps from a value to one of its parts. With none, it is the whole value.
type Path = Vec<Step>;

/// The parts that functions read of their parameters.
pub type PartsRead = HashMap<Parameter, Vec<Path>>;

impl Uses {
    pub fn of(program: &Program, block: &[Statement]) -> Uses {
        let mut users = HashMap::<Value, Vec<User>>::default();
        ir::visit(block, &mut |Statement { kind, .. }| {
            if guards_overflow(program, kind) {
                return;
            }
            for (position, operand) in kind.operands().into_iter().enumerate() {
                users.entry(operand).or_default().push(match *kind {
                    Kind::Call { function, .. } => {
                        User::Parameter(Parameter { function, position })
                    }
                    _ => User::Statement,
                });
            }
        });
        for value in program.values.reachable(users.keys().copied(), |_| false) {
            for &operand in &program.values[value].operands {
                users.entry(operand).or_default().push(User::Value(value));
            }
        }
        Uses(users)
    }

    pub fn count(&self, value: Value) -> usize {
        self.0.get(&value).map_or(0, Vec::len)
    }

    /// The paths to the parts of a value that anything depends on.
    pub fn parts_read(&self, program: &Program, value: Value, known: &mut PartsRead) -> Vec<Path> {
        let mut paths = Vec::new();
        for &user in self.0.get(&value).into_iter().flatten() {
            for path in self.parts_read_by(program, user, known) {
                if path.is_empty() {
                    return vec![path];
                } else if !paths.contains(&path) {
                    paths.push(path);
                }
            }
        }
        paths
    }

    fn parts_read_by(&self, program: &Program, user: User, known: &mut PartsRead) -> Vec<Path> {
        if let User::Value(part) = user
            && let Op::Part(index) = program.values[part].op
        {
            let mut paths = self.parts_read(program, part, known);
            for path in &mut paths {
                path.insert(0, Step::Part(index));
            }
            return paths;
        }
        let User::Parameter(parameter) = user else {
            return vec![Path::new()];
        };
        if let Some(paths) = known.get(&parameter) {
            return paths.clone();
        }
        let callee = &program.functions[parameter.function];
        let value = callee.params[parameter.position];
        let paths = Uses::of(program, &callee.body).parts_read(program, value, known);
        known.insert(parameter, paths.clone());
        paths
    }
}
