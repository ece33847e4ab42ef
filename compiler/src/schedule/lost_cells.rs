//! Follows, for `room_checks`, the values that may be wrong because a pool has run out and lost cells.

use std::slice::from_ref;

use crate::analysis::effects::{Effect, Effects, effect};
use crate::hash::{HashMap, HashSet};
use crate::ir::{self, Kind, Op, Place, Program, Root, Statement, Value};

#[derive(Default)]
pub struct Lost {
    roots: HashSet<Root>,
    /// For each value that the statements use or define, whether it may be.
    values: HashMap<Value, bool>,
    /// The functions in which a wrong argument could show.
    fallible: HashSet<usize>,
}

impl Lost {
    pub fn of(program: &Program, statements: &[Statement], directory: Root) -> Lost {
        let is_paged =
            |buffer: &usize| program.buffers[*buffer].paged_by.map(Root::Buffer) == Some(directory);
        let mut lost = Lost::default();
        lost.roots.extend(
            (0..program.buffers.len())
                .filter(is_paged)
                .map(Root::Buffer),
        );
        // A store makes the loads before it wrong too, in the next round of a loop.
        let mut known = 0;
        while lost.roots.len() > known {
            known = lost.roots.len();
            lost.values.clear();
            ir::visit(statements, &mut |statement| {
                lost.follow(program, &statement.kind, directory)
            });
        }
        lost
    }

    fn follow(&mut self, program: &Program, kind: &Kind, directory: Root) {
        let operands = kind.operands().into_iter();
        let mut is_wrong = operands
            .filter(|operand| self.note(program, *operand))
            .count()
            > 0;
        // The directory is read by points where the kernel asks which cells are active.
        let is_activity = |place: &Place| {
            place.root == directory
                && place
                    .indices()
                    .any(|index| matches!(program.values[index].op, Op::Point { .. }))
        };
        match effect(kind) {
            Some(Effect::Load(place)) => {
                is_wrong |= self.roots.contains(&place.root) || is_activity(place)
            }
            Some(Effect::Store(place) | Effect::Atomic { place, .. }) if is_wrong => {
                _ = self.roots.insert(place.root)
            }
            Some(Effect::Call(function))
                if is_wrong
                    && Effects::of_scope(program, &program.functions[function].body).can_fail() =>
            {
                self.fallible.insert(function);
            }
            _ => {}
        }
        self.values
            .extend(kind.bound().into_iter().map(|value| (value, is_wrong)));
    }

    fn note(&mut self, program: &Program, value: Value) -> bool {
        if let Some(is_wrong) = self.values.get(&value) {
            return *is_wrong;
        }
        let mut operands = program.values[value].operands.iter();
        let is_wrong = operands.any(|operand| self.note(program, *operand));
        self.values.insert(value, is_wrong);
        is_wrong
    }

    /// Whether the statement does more with a wrong value than to pass it on.
    pub fn shows_in(&self, statement: &Statement) -> bool {
        let is_wrong = |value: Value| self.values.get(&value) == Some(&true);
        let shows = |kind: &Kind| match effect(kind) {
            Some(Effect::Load(place) | Effect::Store(place)) => place.indices().any(is_wrong),
            Some(Effect::Call(function)) if !self.fallible.contains(&function) => false,
            _ => kind.operands().into_iter().any(is_wrong),
        };
        !self.roots.is_empty() && ir::any(from_ref(statement), shows)
    }
}
