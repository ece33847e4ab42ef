//! Spares an iteration of a parallel loop the trips to a buffer that it does not need, as fused loops have many.
//!
//! A load is replaced with what the iteration last stored to that place or loaded from it, and a store is dropped if
//! the iteration overwrites it unread. Both hold as long as nothing between may touch the place. Other iterations do
//! not: after `parallelise`, all that they share is atomic.

use std::slice::from_ref;

use crate::analysis::dependences::may_alias;
use crate::analysis::effects;
use crate::analysis::prover::Facts;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{
    self, Block, Demand, Kind, Level, Place, Program, Root, Statement, Step, Substitution, Value,
    Values,
};
use crate::limits;

/// How many places are kept in mind.
const REMEMBERED: usize = 32;

pub fn forward_stores(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if it
            .parallel
            .as_ref()
            .is_some_and(|it| it.level == Level::Invocations && it.demand != Demand::Trust)
        {
            let (replaced, facts) = Default::default();
            let mut forwarder = Forwarder {
                values: &mut program.values,
                facts,
                replaced,
                loads: 0,
                stores: 0,
            };
            forwarder.block(&mut it.body, Vec::new());
            let Forwarder { loads, stores, .. } = forwarder;
            if loads + stores > 0 {
                note(
                    &mut it,
                    span,
                    format!(
                        "values stay in registers, which saves {loads} of the loads and {stores} of the stores"
                    ),
                );
            }
        }
        block.push(Kind::For(it).at(span));
    });
}

struct Forwarder<'a> {
    values: &'a mut Values,
    facts: Facts,
    replaced: Substitution,
    loads: u32,
    stores: u32,
}

impl Forwarder<'_> {
    /// `known` is what places hold at its start.
    fn block(&mut self, block: &mut Block, mut known: Vec<(Place, Value)>) {
        // The stores that nothing has read yet, by their position.
        let (mut unread, mut kept) = (Vec::<(Place, usize)>::new(), Vec::new());
        for mut statement in std::mem::take(block) {
            if !self.replaced.is_empty() {
                statement
                    .kind
                    .map_operands(&mut |value| self.values.substitute(value, &mut self.replaced));
            }
            match &statement.kind {
                Kind::Load(
                    value,
                    place @ Place {
                        root: Root::Buffer(_),
                        ..
                    },
                ) => {
                    if let Some(held) = self.held(&known, place) {
                        self.values.copy_name(*value, held);
                        self.replaced.insert(*value, held);
                        self.loads += 1;
                        continue;
                    }
                    unread.retain(|(it, _)| !self.may_meet(it, place));
                    known.push((place.clone(), *value));
                }
                Kind::Store(
                    place @ Place {
                        root: Root::Buffer(_),
                        ..
                    },
                    value,
                ) => {
                    for (_, position) in
                        unread.extract_if(.., |(it, _)| rest_of(it, place).is_some())
                    {
                        kept[position] = None;
                        self.stores += 1;
                    }
                    unread.push((place.clone(), kept.len()));
                    known.retain(|(it, _)| !self.may_meet(it, place));
                    known.push((place.clone(), *value));
                }
                kind => {
                    if kind.escapes() {
                        unread.clear();
                    }
                    self.compound(&mut statement, &mut known, &mut unread);
                }
            }
            known.drain(..known.len().saturating_sub(REMEMBERED));
            unread.drain(..unread.len().saturating_sub(REMEMBERED));
            kept.push(Some(statement));
        }
        block.extend(kept.into_iter().flatten());
    }

    fn compound(
        &mut self,
        statement: &mut Statement,
        known: &mut Vec<(Place, Value)>,
        unread: &mut Vec<(Place, usize)>,
    ) {
        let at_start = known.clone();
        ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
            if let Some(place) = effects::written(kind) {
                known.retain(|(it, _)| !it.may_overlap(place));
            }
        });
        let inside = if statement.kind.is_loop() {
            known.clone()
        } else {
            at_start
        };
        statement
            .kind
            .blocks_mut()
            .into_iter()
            .for_each(|inner| self.block(inner, inside.clone()));
        ir::visit(from_ref(statement), &mut |Statement { kind, .. }| {
            if let Some(place) = effects::read(kind) {
                unread.retain(|(it, _)| !it.may_overlap(place));
            }
        });
    }

    fn held(&mut self, known: &[(Place, Value)], place: &Place) -> Option<Value> {
        let (whole, rest) = known
            .iter()
            .rev()
            .find_map(|(it, value)| Some((*value, rest_of(place, it)?)))?;
        let part = rest.iter().try_fold(whole, |whole, step| match step {
            Step::Part(index) => Some(self.values.part(whole, *index)),
            Step::Index(_) => None,
        })?;
        (self.values.height(part) as usize <= limits::NESTING / 2).then_some(part)
    }

    fn may_meet(&mut self, a: &Place, b: &Place) -> bool {
        may_alias(self.values, &mut self.facts, a, b)
    }
}

/// The steps from `whole` to `place`, if that lies within it.
fn rest_of<'a>(place: &'a Place, whole: &Place) -> Option<&'a [Step]> {
    place
        .path
        .strip_prefix(&whole.path[..])
        .filter(|_| place.root == whole.root)
}
