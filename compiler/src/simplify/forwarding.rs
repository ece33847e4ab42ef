//! Spares an iteration of a parallel loop the trips to a buffer that it does not need, as fused loops have many.
//!
//! ```text
//! b[i] = x; c[i] = b[i]; b[i] = y   =>   c[i] = x; b[i] = y
//! ```
//!
//! A load is replaced with what the iteration last stored to that place or loaded from it, and a store is dropped if
//! the iteration overwrites it unread. Sound as long as nothing between may touch the place. Other iterations do not:
//! after `parallelise`, all that they share is atomic. A loop that is only trusted to be independent is left alone.

use std::slice::from_ref;

use crate::analysis::dependences::may_alias;
use crate::analysis::effects;
use crate::analysis::prover::Facts;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{
    self, Block, Demand, Kind, Place, Program, Root, Statement, Step, Substitution, Value, Values,
};
use crate::limits;

/// How many places are kept in mind.
const REMEMBERED: usize = 32;

pub fn forward_stores(program: &mut Program) {
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if repeat.demand() != Some(Demand::Trust) {
            let mut forwarder = Forwarder::new(&mut program.values);
            forwarder.block(&mut repeat.body, Vec::new());
            let Forwarder { loads, stores, .. } = forwarder;
            if loads + stores > 0 {
                let saved = format!("{loads} of the loads and {stores} of the stores");
                note(
                    &mut repeat,
                    span,
                    format!("values stay in registers, which saves {saved}"),
                );
            }
        }
        block.push(Kind::For(repeat).at(span));
    });
}

struct Forwarder<'a> {
    values: &'a mut Values,
    facts: Facts,
    replaced: Substitution,
    /// How many have been saved.
    loads: u32,
    stores: u32,
}

/// The state at a point in a block.
struct Progress {
    /// What places hold.
    known: Vec<(Place, Value)>,
    /// The stores that nothing has read yet, each with its position in `kept`.
    unread: Vec<(Place, usize)>,
    /// The block so far, with a gap for each store that was dropped.
    kept: Vec<Option<Statement>>,
}

impl Forwarder<'_> {
    fn new(values: &mut Values) -> Forwarder<'_> {
        Forwarder {
            values,
            facts: Facts::default(),
            replaced: Substitution::default(),
            loads: 0,
            stores: 0,
        }
    }

    /// `known` is what places hold at its start.
    fn block(&mut self, block: &mut Block, known: Vec<(Place, Value)>) {
        let mut progress = Progress {
            known,
            unread: Vec::new(),
            kept: Vec::new(),
        };
        for mut statement in std::mem::take(block) {
            if !self.replaced.is_empty() {
                let mut replace = |value| self.values.substitute(value, &mut self.replaced);
                statement.kind.map_operands(&mut replace);
            }
            match &statement.kind {
                Kind::Load(value, place) if is_in_buffer(place) => {
                    if self.forward(&mut progress, *value, place) {
                        continue;
                    }
                }
                Kind::Store(place, value) if is_in_buffer(place) => {
                    self.store(&mut progress, place, *value)
                }
                _ => self.other(&mut progress, &mut statement),
            }
            forget_oldest(&mut progress.known);
            forget_oldest(&mut progress.unread);
            progress.kept.push(Some(statement));
        }
        block.extend(progress.kept.into_iter().flatten());
    }

    /// Returns whether the load has become needless.
    fn forward(&mut self, progress: &mut Progress, loaded: Value, place: &Place) -> bool {
        if let Some(held) = self.held(&progress.known, place) {
            self.values.copy_name(loaded, held);
            self.replaced.insert(loaded, held);
            self.loads += 1;
            return true;
        }
        progress
            .unread
            .retain(|(stored, _)| !self.may_alias(stored, place));
        progress.known.push((place.clone(), loaded));
        false
    }

    fn store(&mut self, progress: &mut Progress, place: &Place, value: Value) {
        let is_overwritten =
            |(earlier, _): &mut (Place, usize)| path_within(earlier, place).is_some();
        for (_, position) in progress.unread.extract_if(.., is_overwritten) {
            progress.kept[position] = None;
            self.stores += 1;
        }
        progress.unread.push((place.clone(), progress.kept.len()));
        progress
            .known
            .retain(|(known, _)| !self.may_alias(known, place));
        progress.known.push((place.clone(), value));
    }

    /// Any other statement, with all that is inside it.
    fn other(&mut self, progress: &mut Progress, statement: &mut Statement) {
        let Progress { known, unread, .. } = progress;
        if statement.kind.escapes() {
            unread.clear();
        }
        let at_start = known.clone();
        forget_touched(known, statement, effects::written);
        // A loop's stores also come before its loads, in the next round.
        let inside = if statement.kind.is_loop() {
            &*known
        } else {
            &at_start
        };
        for inner in statement.kind.blocks_mut() {
            self.block(inner, inside.clone());
        }
        forget_touched(unread, statement, effects::read);
    }

    fn held(&mut self, known: &[(Place, Value)], place: &Place) -> Option<Value> {
        let mut latest_first = known.iter().rev();
        let (whole, path) =
            latest_first.find_map(|(whole, value)| Some((*value, path_within(place, whole)?)))?;
        let part = self.values.part_at(whole, path)?;
        (self.values.height(part) as usize <= limits::NESTING / 2).then_some(part)
    }

    fn may_alias(&mut self, a: &Place, b: &Place) -> bool {
        may_alias(self.values, &mut self.facts, a, b)
    }
}

fn is_in_buffer(place: &Place) -> bool {
    matches!(place.root, Root::Buffer(_))
}

fn forget_oldest<T>(places: &mut Vec<T>) {
    places.drain(..places.len().saturating_sub(REMEMBERED));
}

/// Forgets the places that the statement, or one inside it, may touch in the given way.
fn forget_touched<T>(
    places: &mut Vec<(Place, T)>,
    statement: &Statement,
    touched: fn(&Kind) -> Option<&Place>,
) {
    ir::visit(from_ref(statement), &mut |inner| {
        if let Some(touched) = touched(&inner.kind) {
            places.retain(|(place, _)| !place.may_overlap(touched));
        }
    });
}

/// The steps from `whole` to `place`, if that lies within it.
fn path_within<'a>(place: &'a Place, whole: &Place) -> Option<&'a [Step]> {
    let path = place.path.strip_prefix(&whole.path[..]);
    path.filter(|_| place.root == whole.root)
}
