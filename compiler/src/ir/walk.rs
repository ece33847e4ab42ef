//! Ways through the statement tree, so that passes name only the statements that they care about.

use super::{
    Block, Collective, Demand, For, Kind, Label, Level, Place, Poly, Reduction, Statement, Step,
    Stride, Substitution, Value, Values,
};
use crate::diagnostic::Span;

/// Calls `see` on every statement, each before those inside it.
pub fn visit<'a>(block: &'a [Statement], see: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        see(statement);
        let [first, second] = statement.kind.inside();
        if !(first.is_empty() && second.is_empty()) {
            visit(first, see);
            visit(second, see);
        }
    }
}

pub fn any(block: &[Statement], test: impl Fn(&Kind) -> bool + Copy) -> bool {
    !block.is_empty()
        && block.iter().any(|Statement { kind, .. }| {
            let [first, second] = kind.inside();
            test(kind) || any(first, test) || any(second, test)
        })
}

/// Replaces every statement, after those inside it, with what `replace` pushes.
pub fn rewrite(block: &mut Block, replace: &mut impl FnMut(Statement, &mut Block)) {
    for mut statement in std::mem::replace(block, Vec::with_capacity(block.len())) {
        if !matches!(statement.kind.inside(), [[], []]) {
            statement
                .kind
                .blocks_mut()
                .into_iter()
                .for_each(|inner| rewrite(inner, replace));
        }
        replace(statement, block);
    }
}

impl Values {
    pub fn substitute_in(&mut self, block: &mut Block, replacements: &mut Substitution) {
        rewrite(block, &mut |mut statement, block| {
            statement
                .kind
                .map_operands(&mut |value| self.substitute(value, replacements));
            block.push(statement);
        });
    }
}

impl For {
    pub fn level(&self) -> Option<Level> {
        self.parallel.as_ref().map(|it| it.level)
    }

    pub fn demand(&self) -> Option<Demand> {
        self.parallel.as_ref().map(|parallel| parallel.demand)
    }

    pub fn reductions(&self) -> &[Reduction] {
        let parallel = self.parallel.as_ref();
        parallel.map_or(&[], |parallel| &parallel.reductions)
    }

    pub fn scans(&self) -> bool {
        self.parallel.as_ref().is_some_and(|it| it.scans)
    }

    /// The first jump that keeps later iterations from running.
    pub fn early_exit(&self) -> Option<Span> {
        let (mut inside, mut exit) = (Vec::new(), None);
        visit(&self.body, &mut |Statement { kind, span }| match *kind {
            Kind::Continue(label) if label == self.label => {}
            Kind::Break(label) | Kind::Continue(label) if inside.contains(&label) => {}
            _ if kind.is_jump() => _ = exit.get_or_insert(*span),
            _ => inside.extend(kind.label()),
        });
        exit
    }
}

impl Kind {
    /// As `blocks`, but with empty ones in place of none, for the walks that every pass takes.
    fn inside(&self) -> [&[Statement]; 2] {
        match self {
            Kind::If(_, then, otherwise) => [then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => [body, &[]],
            _ => [&[], &[]],
        }
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => vec![body],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::Loop(_, body)
            | Kind::Block(_, body)
            | Kind::For(For { body, .. })
            | Kind::Strided(For { body, .. }, _) => vec![body],
            _ => Vec::new(),
        }
    }

    /// The label that this statement carries.
    pub fn label(&self) -> Option<Label> {
        match self {
            Kind::Loop(label, _)
            | Kind::Block(label, _)
            | Kind::For(For { label, .. })
            | Kind::Strided(For { label, .. }, _) => Some(*label),
            _ => None,
        }
    }

    pub fn place(&self) -> Option<&Place> {
        match self {
            Kind::Load(_, place)
            | Kind::Store(place, _)
            | Kind::Atomic { place, .. }
            | Kind::CompareExchange { place, .. } => Some(place),
            _ => None,
        }
    }

    pub fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Kind::Load(_, place)
            | Kind::Store(place, _)
            | Kind::Atomic { place, .. }
            | Kind::CompareExchange { place, .. } => Some(place),
            _ => None,
        }
    }

    pub fn as_threads(&self) -> Option<&For> {
        if let Kind::For(it) = self {
            Some(it).filter(|it| it.level() == Some(Level::Threads))
        } else {
            None
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Kind::Loop(..) | Kind::For(_) | Kind::Strided(..))
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Kind::For(it) if it.parallel.is_some())
    }

    pub fn is_check(&self) -> bool {
        matches!(self, Kind::Check(..) | Kind::Require(..))
    }

    pub fn is_print(&self) -> bool {
        matches!(self, Kind::Print(..))
    }

    pub fn is_jump(&self) -> bool {
        matches!(self, Kind::Break(_) | Kind::Continue(_) | Kind::Return(_))
    }

    /// Whether control can leave the statement other than through its end or a panic.
    pub fn escapes(&self) -> bool {
        self.jumps_past(&mut Vec::new())
    }

    fn jumps_past(&self, inside: &mut Vec<Label>) -> bool {
        match self {
            Kind::Break(label) | Kind::Continue(label) => !inside.contains(label),
            Kind::Return(_) => true,
            _ => {
                let outer = inside.len();
                inside.extend(self.label());
                let escapes = self
                    .blocks()
                    .into_iter()
                    .flatten()
                    .any(|it| it.kind.jumps_past(inside));
                inside.truncate(outer);
                escapes
            }
        }
    }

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
            Kind::For(it) => {
                let totals = it
                    .parallel
                    .iter()
                    .flat_map(|it| &it.reductions)
                    .map(|reduction| reduction.total);
                totals.chain([it.counter]).collect()
            }
            _ => Vec::new(),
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
                    each(std::slice::from_mut(index));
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
            | Kind::Return(Some(value)) => each(std::slice::from_mut(value)),
            Kind::Strided(For { count, .. }, Stride { start, step }) => {
                for value in [start, count, step] {
                    each(std::slice::from_mut(value));
                }
            }
            Kind::CompareExchange {
                expected, value, ..
            } => {
                each(std::slice::from_mut(expected));
                each(std::slice::from_mut(value));
            }
            Kind::Call {
                arguments: values, ..
            }
            | Kind::Fetch(values) => each(values),
            Kind::Check(ok, panic) => {
                each(std::slice::from_mut(ok));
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
