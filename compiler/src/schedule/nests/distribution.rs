//! Loop distribution: cuts a loop into several, so that what one iteration needs from another is done by then.
//!
//! ```text
//! for i { b[i] = a[i - 1]; a[i] = c[i] }   =>   for i { a[i] = c[i] }; for i { b[i] = a[i - 1] }
//! ```
//!
//! Sound because the parts are made of whole components of the dependence graph, and run in an order of that graph.

use std::slice::from_ref;

use super::{Scheduler, note_on_first};
use crate::analysis::dependences::Graph;
use crate::analysis::footprint::Footprint;
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::{Block, Copier, For, Kind};

const NOTE: &str = "this loop is split, and its parts run one after another";

impl Scheduler<'_> {
    pub(super) fn distributed(&mut self, repeat: &For, span: Span, facts: &Facts) -> Option<Block> {
        if !self.may_reorder(repeat) {
            return None;
        }
        let graph = Graph::of(self.program, repeat, facts)?;
        // Each part is a dispatch, so neighbours that are parallel together stay together.
        let mut parts = Vec::<Vec<usize>>::new();
        for component in graph.components() {
            if let Some(last) = parts.last_mut() {
                let both = [&last[..], &component].concat();
                let together = self.part(repeat, &graph, &both, false);
                if self.parallelism(&together, &[], facts).is_some() {
                    *last = both;
                    continue;
                }
            }
            parts.push(component);
        }
        if parts.len() < 2 {
            return None;
        }

        let mut code = Vec::new();
        for (number, members) in parts.iter().enumerate() {
            let part = self.part(repeat, &graph, members, number + 1 == parts.len());
            let mut copy = Copier::default().block(self.program, &[Kind::For(part).at(span)]);
            let Kind::For(part) = copy.remove(0).kind else {
                unreachable!("a loop is copied as a loop")
            };
            code.extend(self.scheduled(part, span, facts)?);
        }
        note_on_first(&mut code, span, NOTE);
        Some(code)
    }

    /// The loop with these statements, and the repeatable ones that compute or check something for them. The last part
    /// also makes the checks that no statement follows.
    fn part(&self, repeat: &For, graph: &Graph, members: &[usize], is_last: bool) -> For {
        let mut kept = Footprint::default();
        let mut body = Vec::new();
        for (position, statement) in repeat.body.iter().enumerate().rev() {
            let is_needed = || {
                let own = Footprint::of(self.program, from_ref(statement));
                let guards = own.effects.can_fail() || own.effects.escapes;
                matches!(statement.kind, Kind::Let(value) if kept.needs(value))
                    || own.feeds(&kept)
                    || (guards && (is_last || !body.is_empty()))
            };
            if members.contains(&position) || (graph.repeatable[position] && is_needed()) {
                kept.add(self.program, from_ref(statement));
                body.push(statement.clone());
            }
        }
        body.reverse();
        For {
            body,
            parallel: repeat.parallel.clone(),
            ..*repeat
        }
    }
}
