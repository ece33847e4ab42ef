//! Finds a loop's edges without testing every pair of accesses.
//!
//! Two families are first tested as wholes. Only where that leaves a doubt that their single members might not have is
//! one of them halved. Edges come one at a time, so whoever has seen enough pays for no more.

use std::collections::BTreeMap;
use std::slice::from_ref;

use super::accesses::Mode;
use super::condition::Condition;
use super::disjointness::Nest;
use super::families::{Hull, extremes};
use super::{Dependence, Dependences, Edge, Requirement};
use crate::ir::Value;

/// Up to this many pairs of accesses are worth testing one by one.
const FEW_PAIRS: usize = 16;

/// An iterator over a loop's edges.
pub struct Search<'a> {
    dependences: &'a Dependences<'a>,
    nest: Nest<'a>,
    /// The writes and the other accesses that are still to be compared, the next last.
    pending: Vec<[&'a [usize]; 2]>,
    /// Where the order of a read and a write is unknown, the anti-dependence that follows the flow.
    twin: Option<Edge>,
}

impl<'a> Search<'a> {
    pub(super) fn new(dependences: &'a Dependences<'a>, also_by: &[Value]) -> Search<'a> {
        let first = |family: &[usize]| &dependences.accesses[family[0]];
        let mut by_root = BTreeMap::<_, Vec<&[usize]>>::new();
        for family in &dependences.families {
            by_root
                .entry(first(family).place.root)
                .or_default()
                .push(family);
        }
        let mut pending = Vec::new();
        for families in by_root.values() {
            for &writes in families
                .iter()
                .filter(|family| first(family).mode != Mode::Read)
            {
                for &others in families {
                    let is_new = first(others).mode == Mode::Read || others[0] <= writes[0];
                    if is_new && first(writes).place.may_overlap(&first(others).place) {
                        pending.push([writes, others]);
                    }
                }
            }
        }
        // Reads come first, since a stale read is the best place for an error to point at, and reductions last.
        pending.sort_by_key(|[writes, others]| {
            let modes = [first(writes).mode, first(others).mode];
            (
                modes[0].combines_with(modes[1]),
                modes[1] != Mode::Read,
                writes[0],
                others[0],
            )
        });
        pending.reverse();
        Search {
            dependences,
            nest: Nest {
                counters: match dependences.is_carried {
                    true => [&[dependences.repeat.counter], also_by].concat(),
                    false => Vec::new(),
                },
                count: dependences.repeat.count,
                inner: &dependences.inner,
                invariance: &dependences.invariance,
            },
            pending,
            twin: None,
        }
    }

    /// The next edge among the writes and other accesses that `matter` accepts.
    pub fn next_among(
        &mut self,
        mut matter: impl FnMut(&[usize], &[usize]) -> bool,
    ) -> Option<Edge> {
        if let Some(twin) = self.twin.take() {
            return Some(twin);
        }
        loop {
            let [writes, others] = self.pending.pop()?;
            if !matter(writes, others) || self.is_one_statement(writes, others) {
                continue;
            }
            let unless = self.test(writes, others);
            let is_sharp = match &unless {
                Some(requirements) if requirements.is_empty() => continue,
                _ if writes.len() == 1 && others.len() == 1 => true,
                Some(requirements) => self.members_need(requirements, writes, others),
                None => false,
            };
            if is_sharp {
                return Some(self.edge(writes, others, unless));
            }
            self.halve(writes, others);
        }
    }

    /// Within one iteration, what a statement does to itself is the affair of the loops in it.
    fn is_one_statement(&self, writes: &[usize], others: &[usize]) -> bool {
        let statement = |access: &usize| self.dependences.accesses[*access].statement;
        let mut statements = writes.iter().chain(others).map(statement);
        !self.dependences.is_carried && statements.all(|own| own == statement(&writes[0]))
    }

    fn hulls(&self, writes: &[usize], others: &[usize]) -> [Hull<'a>; 2] {
        let Dependences {
            program, accesses, ..
        } = self.dependences;
        [writes, others].map(|members| Hull::of(&program.values, accesses, members))
    }

    fn test(&self, writes: &[usize], others: &[usize]) -> Option<Vec<Requirement>> {
        let hulls = self.hulls(writes, others);
        let requirements = self.dependences.keep_apart(&self.nest, &hulls)?;
        // A condition on one iteration's values is nothing that the host could check.
        (self.dependences.is_carried || requirements.is_empty()).then_some(requirements)
    }

    /// Whether the members that lie furthest apart require as much by themselves, so that halving would gain nothing.
    fn members_need(
        &self,
        requirements: &[Requirement],
        writes: &[usize],
        others: &[usize],
    ) -> bool {
        let [low, high] = extremes(&self.dependences.accesses, writes);
        let [other_low, other_high] = extremes(&self.dependences.accesses, others);
        let mut needed = Condition::always();
        for (write, other) in [(low, other_high), (high, other_low)] {
            let Some(own) = self.test(from_ref(&write), from_ref(&other)) else {
                return false;
            };
            for Requirement { condition, .. } in own {
                needed = needed.and(|| condition);
            }
        }
        // Single pairs may also be apart in ways of their own, as when the loop is too short to span their gap. A few
        // pairs are worth testing for that.
        let is_few = writes.len() * others.len() <= FEW_PAIRS;
        requirements.iter().all(|Requirement { condition, .. }| {
            needed.implies(condition) || (!is_few && needed.implies_in_one_case(condition))
        })
    }

    fn halve(&mut self, writes: &'a [usize], others: &'a [usize]) {
        let halves = |members: &'a [usize]| members.split_at(members.len() / 2);
        if writes == others {
            let (early, late) = halves(writes);
            self.pending
                .extend([[late, early], [late, late], [early, early]]);
        } else if writes.len() >= others.len() {
            let (early, late) = halves(writes);
            self.pending.extend([[late, others], [early, others]]);
        } else {
            let (early, late) = halves(others);
            self.pending.extend([[writes, late], [writes, early]]);
        }
    }

    fn edge(
        &mut self,
        writes: &[usize],
        others: &[usize],
        unless: Option<Vec<Requirement>>,
    ) -> Edge {
        let [write, other] = [writes, others].map(|members| &self.dependences.accesses[members[0]]);
        let is_pair = writes.len() == 1 && others.len() == 1 && self.nest.counters.len() == 1;
        let distances = match is_pair {
            true => (self.dependences).distances(&self.nest, &self.hulls(writes, others)),
            false => Vec::new(),
        };
        let is_carried = self.dependences.is_carried;
        let is_write_first = match is_carried {
            true => distances.first().copied().flatten().map(i128::is_positive),
            false => Some(write.statement < other.statement),
        };
        let edge = Edge {
            carrier: is_carried.then_some(self.dependences.repeat.label),
            kind: match other.mode {
                Mode::Read if is_write_first == Some(false) => Dependence::Anti,
                Mode::Read => Dependence::Flow,
                mode if mode.combines_with(write.mode) => Dependence::Reduction,
                _ => Dependence::Output,
            },
            writes: writes.to_vec(),
            others: others.to_vec(),
            distances,
            unless,
        };
        if edge.kind == Dependence::Flow && is_write_first.is_none() {
            self.twin = Some(Edge {
                kind: Dependence::Anti,
                ..edge.clone()
            });
        }
        edge
    }
}

impl Iterator for Search<'_> {
    type Item = Edge;

    fn next(&mut self) -> Option<Edge> {
        self.next_among(|_, _| true)
    }
}
