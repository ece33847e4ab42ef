//! Lets a kernel go on after a list or a pool has run out, so that `Error::Full` can tell all that was needed.
//!
//! ```text
//! for i in 0..n { list.push(i); check room }    =>    for i in 0..n { list.push(i) }
//! other.fill(0)                                       other.fill(0)
//!                                                     check room
//! ```
//!
//! Sound because writes that find no room are counted and dropped, and the kernel still fails before it ends. A list is
//! checked again wherever it is read. A pool's lost cells read as zero, so its check does not pass code in which a
//! cell's value decides a branch, an index, a panic or a printed line.

use std::collections::BTreeSet;
use std::slice::from_ref;

use crate::analysis::effects::{Effect, Effects, effect};
use crate::hash::{HashMap, HashSet};
use crate::ir::{
    self, Block, Copier, Kind, MessageKind, Op, Place, Program, Root, Statement, Value,
};

pub fn defer_room_checks(program: &mut Program) {
    let mut counters = BTreeSet::new();
    find_counters(&program.body, &mut counters);
    let mut body = std::mem::take(&mut program.body);
    // Checks that end up together stand in the order of the arguments, which is how `Cpu` chooses among them.
    for counter in counters {
        let start = body
            .iter()
            .position(|statement| Effects::of_statement(program, statement).changes(counter));
        let lost = Lost::of(program, &body[start.unwrap_or(0)..], counter);
        defer(program, &mut body, counter, &lost);
    }
    program.body = body;
}

fn find_counters(block: &Block, counters: &mut BTreeSet<Root>) {
    let checks = block
        .windows(2)
        .filter_map(|pair| room_check(&pair[0], &pair[1]));
    counters.extend(
        checks
            .filter(|(_, kind)| *kind == MessageKind::FullSoon)
            .map(|(counter, _)| counter),
    );
    for inner in block.iter().flat_map(|statement| statement.kind.blocks()) {
        find_counters(inner, counters);
    }
}

/// If the two statements load what is needed and check it: the buffer that counts that, and the kind of check.
fn room_check(load: &Statement, check: &Statement) -> Option<(Root, MessageKind)> {
    match (&load.kind, &check.kind) {
        (Kind::Load(_, place), Kind::Check(_, message))
            if matches!(message.kind, MessageKind::Full | MessageKind::FullSoon) =>
        {
            Some((place.root, message.kind))
        }
        _ => None,
    }
}

fn defer(program: &mut Program, block: &mut Block, counter: Root, lost: &Lost) {
    let mut waiting = None;
    for mut statement in std::mem::take(block) {
        match block.last().and_then(|load| room_check(load, &statement)) {
            Some((root, MessageKind::FullSoon)) if root == counter => {
                let load = block.pop();
                waiting = waiting.or(load.map(|load| [load, statement]));
                continue;
            }
            Some((root, _)) if root == counter => waiting = None,
            _ if statement.kind.escapes() || lost.shows_in(&statement) => {
                block.extend(
                    waiting
                        .take()
                        .into_iter()
                        .flat_map(|check| due(program, &check)),
                );
                for inner in statement.kind.blocks_mut() {
                    defer(program, inner, counter, lost);
                }
            }
            _ => {
                for inner in statement.kind.blocks_mut() {
                    take_out(inner, counter, &mut waiting);
                }
            }
        }
        block.push(statement);
    }
    block.extend(waiting.into_iter().flat_map(|check| due(program, &check)));
}

/// Removes the checks that may wait, and keeps the first.
fn take_out(block: &mut Block, counter: Root, first: &mut Option<[Statement; 2]>) {
    ir::rewrite(block, &mut |statement, block| match block
        .pop_if(|load| room_check(load, &statement) == Some((counter, MessageKind::FullSoon)))
    {
        Some(load) => _ = first.get_or_insert([load, statement]),
        None => block.push(statement),
    });
}

/// A copy of the check that can wait no longer.
fn due(program: &mut Program, check: &[Statement; 2]) -> Block {
    let mut copy = Copier::default().block(program, check);
    if let Kind::Check(_, message) = &mut copy[1].kind {
        message.kind = MessageKind::Full;
    }
    copy
}

/// What may be wrong because a pool has lost cells.
#[derive(Default)]
struct Lost {
    roots: HashSet<Root>,
    /// For each value that the statements use or define, whether it may be.
    values: HashMap<Value, bool>,
    /// The functions in which a wrong argument could show.
    fallible: HashSet<usize>,
}

impl Lost {
    fn of(program: &Program, statements: &[Statement], directory: Root) -> Lost {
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
    fn shows_in(&self, statement: &Statement) -> bool {
        let is_wrong = |value: Value| self.values.get(&value) == Some(&true);
        let shows = |kind: &Kind| match effect(kind) {
            Some(Effect::Load(place) | Effect::Store(place)) => place.indices().any(is_wrong),
            Some(Effect::Call(function)) if !self.fallible.contains(&function) => false,
            _ => kind.operands().into_iter().any(is_wrong),
        };
        !self.roots.is_empty() && ir::any(from_ref(statement), shows)
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{self, Kind, MessageKind};
    use crate::testing::Stages;

    /// How many checks for room the kernel makes at its top level, and how many further in.
    fn checks(body: &str) -> (usize, usize) {
        let stages = Stages::of(&format!(
            "use vitric::grid::*;
            #[vitric::kernel]
            fn k(n: usize, list: &mut List<u32>, field: &mut PagedField<u32, 1>, out: &mut [u32]) {{ {body} }}"
        ));
        let stage = stages.after("defer_room_checks");
        let is_check = |kind: &Kind| matches!(kind, Kind::Check(_, message) if message.kind == MessageKind::Full);
        let waits = |kind: &Kind| matches!(kind, Kind::Check(_, message) if message.kind == MessageKind::FullSoon);
        assert!(!ir::any(&stage.body, waits), "{stage}");
        let outermost = stage
            .body
            .iter()
            .filter(|statement| is_check(&statement.kind))
            .count();
        (outermost, stage.count(is_check) - outermost)
    }

    #[test]
    fn writes_are_checked_once_at_the_end() {
        assert_eq!(
            checks("#[serial] for _ in 0..n { for i in 0..9 { list.push(i); } list.push(0); }"),
            (1, 0)
        );
        assert_eq!(
            checks("#[serial] for i in 1..n { field[[i]] = field[[i - 1]] + 1; } field[[0]] += 1;"),
            (1, 0)
        );
        assert_eq!(
            checks("#[serial] for i in 0..9 { list.push(i); if out[0] == i { return; } }"),
            (1, 0)
        );
    }

    #[test]
    fn a_read_of_the_list_takes_the_place_of_the_check() {
        assert_eq!(
            checks("for i in 0..9 { list.push(i); } out[0] = list.len() as u32;"),
            (1, 0)
        );
    }

    #[test]
    fn a_check_does_not_pass_code_that_a_lost_cell_could_mislead() {
        assert_eq!(checks("while field[[n]] < 9 { field[[n]] += 1; }"), (0, 1));
        assert_eq!(
            checks(
                "#[serial] for i in 0..n { field[[i]] = 1; out[i] = field[[i]]; out[i] = 9 / out[i]; }"
            ),
            (0, 1)
        );
        let asks = "#[serial] for i in 0..n { let c = field.grid().cell([i as i32]); field.activate(c); assert!(field.is_active(c)); }";
        assert_eq!(checks(asks), (0, 1));
    }
}
