//! The values that a statement defines and needs.

use std::slice::from_mut;

use super::{
    Block, Collective, For, Kind, Poly, Statement, Step, Stride, Substitution, Value, Values, edit,
    visit,
};

impl Values {
    pub fn substitute_in(&mut self, block: &mut Block, replacements: &mut Substitution) {
        edit(block, &mut |kind| {
            kind.map_operands(&mut |value| self.substitute(value, replacements));
        });
    }
}

/// The values that the statements of a block need, at any depth.
pub fn operands(block: &[Statement]) -> Vec<Value> {
    let mut operands = Vec::new();
    visit(block, &mut |statement| {
        operands.extend(statement.kind.operands())
    });
    operands
}

impl Kind {
    /// The values that this statement defines.
    pub fn bound(&self) -> Vec<Value> {
        match self {
            Kind::Load(value, _)
            | Kind::Atomic {
                previous: value, ..
            }
            | Kind::CompareExchange {
                previous: value, ..
            }
            | Kind::Subgroup(value, _)
            | Kind::Strided(For { counter: value, .. }, _) => vec![*value],
            Kind::Call { result, .. } => Vec::from_iter(*result),
            Kind::For(repeat) => {
                let reductions = repeat.reductions().iter();
                let totals = reductions.map(|reduction| reduction.total);
                totals.chain([repeat.counter]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The value that it defines, unless it is a loop.
    pub fn result_mut(&mut self) -> Option<&mut Value> {
        match self {
            Kind::Load(value, _)
            | Kind::Atomic {
                previous: value, ..
            }
            | Kind::CompareExchange {
                previous: value, ..
            }
            | Kind::Subgroup(value, _) => Some(value),
            Kind::Call { result, .. } => result.as_mut(),
            _ => None,
        }
    }

    /// The values that this statement needs, those of the statements inside it aside. `Let` needs none.
    pub fn operands(&self) -> Vec<Value> {
        let mut operands = Vec::new();
        match self {
            Kind::If(value, ..) | Kind::For(For { count: value, .. }) => operands.push(*value),
            Kind::Strided(For { count, .. }, stride) => {
                operands.extend([stride.start, *count, stride.step])
            }
            Kind::Let(_) | Kind::Declare(_) | Kind::Loop(..) | Kind::Block(..) => {}
            _ => self.clone().map_operands(&mut |value| {
                operands.push(value);
                value
            }),
        }
        operands
    }

    pub fn map_operands(&mut self, map: &mut impl FnMut(Value) -> Value) {
        let mut each =
            |values: &mut [Value]| values.iter_mut().for_each(|value| *value = map(*value));
        if let Some(place) = self.place_mut() {
            for step in &mut place.path {
                if let Step::Index(index) = step {
                    each(from_mut(index));
                }
            }
        }
        match self {
            Kind::Let(value)
            | Kind::Store(_, value)
            | Kind::Atomic { value, .. }
            | Kind::Reduce(_, value)
            | Kind::Allocate(_, value)
            | Kind::If(value, ..)
            | Kind::For(For { count: value, .. })
            | Kind::Subgroup(
                _,
                Collective::Reduce(_, value) | Collective::ExclusiveScan(_, value),
            )
            | Kind::Return(Some(value)) => each(from_mut(value)),
            Kind::Strided(For { count, .. }, Stride { start, step }) => {
                for value in [start, count, step] {
                    each(from_mut(value));
                }
            }
            Kind::CompareExchange {
                expected, value, ..
            } => {
                each(from_mut(expected));
                each(from_mut(value));
            }
            Kind::Call {
                arguments: values, ..
            }
            | Kind::Fetch(values) => each(values),
            Kind::Check(ok, panic) => {
                each(from_mut(ok));
                each(&mut panic.arguments);
            }
            Kind::Print(_, message) => each(&mut message.arguments),
            Kind::Require(alternatives, _) => {
                for poly in alternatives.iter_mut().flatten() {
                    let mut terms = Vec::from_iter(poly.terms());
                    terms.iter_mut().for_each(|(atoms, _)| each(atoms));
                    *poly = Poly::from_iter(terms);
                }
            }
            _ => {}
        }
    }
}
