//! Simple questions about one statement: its form, and where control goes from it.

use super::{Demand, For, Kind, Label, Level, Place, Reduction, Statement, visit};
use crate::diagnostic::Span;

impl For {
    pub fn level(&self) -> Option<Level> {
        self.parallel.as_ref().map(|parallel| parallel.level)
    }

    pub fn demand(&self) -> Option<Demand> {
        self.parallel.as_ref().map(|parallel| parallel.demand)
    }

    pub fn reductions(&self) -> &[Reduction] {
        let parallel = self.parallel.as_ref();
        parallel.map_or(&[], |parallel| &parallel.reductions)
    }

    pub fn scans(&self) -> bool {
        self.parallel
            .as_ref()
            .is_some_and(|parallel| parallel.scans)
    }

    /// The `for` that its body ends in.
    pub fn inner_loop(&self) -> Option<&For> {
        self.body.last()?.kind.as_for()
    }

    /// Takes out the `for` that its body is known to end in.
    pub fn pop_inner_loop(&mut self) -> (For, Span) {
        match self.body.pop().map(|last| (last.kind, last.span)) {
            Some((Kind::For(inner), span)) => (inner, span),
            _ => unreachable!("a nest ends in its inner loop"),
        }
    }

    /// The first jump that keeps later iterations from running.
    pub fn early_exit(&self) -> Option<Span> {
        let mut inside = Vec::new();
        let mut exit = None;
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

    pub fn as_for(&self) -> Option<&For> {
        match self {
            Kind::For(repeat) => Some(repeat),
            _ => None,
        }
    }

    pub fn as_threads(&self) -> Option<&For> {
        self.as_for()
            .filter(|repeat| repeat.level() == Some(Level::Threads))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Kind::Loop(..) | Kind::For(_) | Kind::Strided(..))
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Kind::For(repeat) if repeat.parallel.is_some())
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
                    .any(|inner| inner.kind.jumps_past(inside));
                inside.truncate(outer);
                escapes
            }
        }
    }
}
