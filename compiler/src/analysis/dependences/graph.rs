//! The dependence graph between the statements of a loop's body, and its strongly connected components.
//!
//! An arc says that one statement has to run before another: in one iteration, or in an earlier and a later one. A loop
//! may be cut between components, but not through one.

use std::slice::from_ref;

use super::{Dependences, Edge};
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::prover::Facts;
use crate::ir::{For, Program, Root};

/// A set of statements, by their positions in the body.
type Set = u128;

pub struct Graph {
    /// For each statement, whether it only computes and checks what no iteration changes. Any component may repeat those.
    pub repeatable: Vec<bool>,
    /// For each statement, itself and all that have to follow it.
    later: Vec<Set>,
}

impl Graph {
    /// `None` if the body is too long. `facts` are those before the loop.
    pub fn of(program: &Program, repeat: &For, facts: &Facts) -> Option<Graph> {
        if repeat.body.len() > Set::BITS as usize {
            return None;
        }
        let mut graph = Graph {
            repeatable: repeatable(program, repeat),
            later: (0..repeat.body.len()).map(|own| 1 << own).collect(),
        };
        graph.add_control_and_values(program, repeat);
        graph.add_memory(&Dependences::in_one_iteration(program, repeat, facts));
        graph.add_memory(&Dependences::of(program, repeat, facts));
        Some(graph)
    }

    /// The components of the statements that are not repeatable, in an order in which they may run.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let all = 0..self.later.len();
        let mut left = Vec::from_iter(all.filter(|own| !self.repeatable[*own]));
        let mut components = Vec::new();
        while let Some(first) = left.iter().copied().find(|&own| {
            let is_before = |&other: &usize| self.leads(other, own) && !self.leads(own, other);
            !left.iter().any(is_before)
        }) {
            let component = left.extract_if(.., |other| self.leads(*other, first));
            components.push(component.collect());
        }
        components
    }

    fn leads(&self, from: usize, to: usize) -> bool {
        self.later[from] >> to & 1 == 1
    }

    fn add(&mut self, from: usize, to: usize) {
        let added = self.later[to];
        for later in &mut self.later {
            if *later >> from & 1 == 1 {
                *later |= added;
            }
        }
    }

    fn add_control_and_values(&mut self, program: &Program, repeat: &For) {
        let iteration = Effects::of_iteration(program, repeat);
        let is_local = |root: Root| !iteration.uses(root);
        let mut earlier = Vec::<(usize, Footprint)>::new();
        for (position, statement) in repeat.body.iter().enumerate() {
            if self.repeatable[position] {
                continue;
            }
            let own = Footprint::of(program, from_ref(statement));
            for (before, other) in &earlier {
                // Values, variables and jumps do not outlast their iteration, so they cannot reach another loop.
                let is_tied = other.feeds(&own)
                    || other.effects.escapes
                    || own
                        .roots()
                        .any(|root| is_local(root) && other.effects.uses(root));
                if is_tied {
                    self.add(position, *before);
                }
                // Any later index may rely on a check.
                if is_tied || other.effects.can_fail() {
                    self.add(*before, position);
                }
            }
            earlier.push((position, own));
        }
    }

    fn add_memory(&mut self, dependences: &Dependences) {
        let pairs = |writes: &[usize], others: &[usize]| {
            let statement = |access: &usize| dependences.accesses[*access].statement;
            let with_each = |write| others.iter().map(move |other| [write, statement(other)]);
            Vec::from_iter(writes.iter().map(statement).flat_map(with_each))
        };
        let mut search = dependences.edges();
        while let Some(edge) = search.next_among(|writes, others| {
            let is_cycle = |&[a, b]: &[usize; 2]| self.leads(a, b) && self.leads(b, a);
            !pairs(writes, others).iter().all(is_cycle)
        }) {
            for [write, other] in pairs(&edge.writes, &edge.others) {
                let [write_first, other_first] = orders(&edge, write, other);
                if write_first {
                    self.add(write, other);
                }
                if other_first {
                    self.add(other, write);
                }
            }
        }
    }
}

/// Whether the write may come first, and whether the other access may, given the statements that hold them.
fn orders(edge: &Edge, write: usize, other: usize) -> [bool; 2] {
    match (edge.carrier, edge.distance()) {
        (None, _) => [write < other, other < write],
        (Some(_), Some(distance)) => [distance > 0, distance < 0],
        (Some(_), None) => [true; 2],
    }
}

/// For each statement of the body, whether running it again, at any time during the loop, gives the same and does no harm.
pub fn repeatable(program: &Program, repeat: &For) -> Vec<bool> {
    let changed = Effects::of_accesses(program, &repeat.body);
    let mut others = Footprint::default();
    let mut found = Vec::new();
    for statement in repeat.body.chunks(1) {
        let own = Footprint::of(program, statement);
        let is_repeatable = !own.effects.are_visible()
            && !own.roots().any(|root| changed.changes(root))
            && !others.feeds(&own)
            && !others.effects.escapes;
        if !is_repeatable {
            others.add(program, statement);
        }
        found.push(is_repeatable);
    }
    found
}
