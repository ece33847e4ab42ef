//! Loop versioning: the host chooses, by the sizes of a call, among several ways to run a loop.
//!
//! ```text
//! parallel for i { .. }; s += total
//!   =>   if large { groups { .. }; s += total } else { parallel for i { .. }; s += total }
//! ```
//!
//! A loop binds its totals, so the statements that need them go into each branch. So do those that need anything which
//! these in turn define.

use crate::analysis::footprint::Footprint;
use crate::analysis::placement::Placement;
use crate::analysis::storage;
use crate::diagnostic::Span;
use crate::ir::loops::rewrite_with_rest;
use crate::ir::{Block, For, Kind, Level, Program, Root, Statement, Value};
use crate::target;

/// Code that can replace a loop, and when it is to. It ends in a loop with the original's reductions.
pub struct Version {
    pub when: Value,
    pub code: Block,
}

/// Replaces each loop that has an invocation for every iteration by a choice: the first of its versions that applies,
/// or else the loop itself.
pub fn offer(
    program: &mut Program,
    versions_of: impl Fn(&mut Program, &For, Span) -> Vec<Version>,
) {
    let mut placement = Placement::of(program);
    rewrite_with_rest(program, |program, repeat, span, rest, block| {
        let mut versions = match repeat.level() {
            Some(Level::Invocations) => versions_of(program, &repeat, span),
            _ => Vec::new(),
        };
        versions.retain(|version| version.can_be_chosen(program, &mut placement));
        let original = Kind::For(repeat).at(span);
        if versions.is_empty() {
            return block.push(original);
        }
        let dependents = dependents(program, &original, rest.make_contiguous());
        let after = Vec::from_iter(rest.drain(..dependents));
        let mut choice = [vec![original], after.clone()].concat();
        for Version { when, code } in versions.into_iter().rev() {
            let then = [code, after.clone()].concat();
            choice = match program.values.bits(when) {
                Some(_) => then,
                None => vec![Kind::If(when, then, choice).at(span)],
            };
        }
        block.extend(choice);
    });
}

impl Version {
    fn can_be_chosen(&self, program: &Program, placement: &mut Placement) -> bool {
        // The host would have to wait to learn a size that the device computed.
        program.values.bits(self.when) != Some(0)
            && !placement.is_on_device(&program.values, self.when)
            && self.fits(program)
    }

    /// Whether every device has the shared memory for it, beside what earlier passes have taken.
    fn fits(&self, program: &Program) -> bool {
        self.code.iter().all(|statement| match &statement.kind {
            Kind::For(repeat) => storage::shared_words(program, repeat) <= target::SHARED_WORDS,
            _ => true,
        })
    }
}

/// How many of the statements after a loop have to stay in one block with it.
fn dependents(program: &Program, repeat: &Statement, rest: &[Statement]) -> usize {
    let binds_only_its_counter = repeat.kind.bound().len() == 1;
    if binds_only_its_counter {
        return 0;
    }
    let mut together = Footprint::of(program, std::slice::from_ref(repeat));
    let mut taken = 0;
    for position in 0..rest.len() {
        let next = Footprint::of(program, &rest[position..=position]);
        let is_declared =
            |root: Root| matches!(root, Root::Var(_)) && together.effects.touch(root).creates;
        if together.feeds(&next) || next.roots().any(is_declared) {
            together.add(program, &rest[taken..=position]);
            taken = position + 1;
        }
    }
    taken
}
