//! Merges an iteration's accesses to neighbouring narrow scalars, so that each word is loaded or stored once.
//!
//! By itself each byte costs a load, or two atomic operations. Merged, a `[u8; 3]` costs those of at most two words,
//! and a word that is stored whole needs no atomics.
//!
//! Condition: the accesses are in one block, and their addresses differ by small constants. The loads move up to the
//! first of them, but not past a check, and the stores down to the last. Neither passes a jump, or an access to the
//! same buffer that it may depend on.

use super::windows::Window;
use crate::analysis::addresses::{Bytes, Locator, has_narrow_scalars};
use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{Block, Kind, Poly, Program, Root, Statement, Substitution, Value};

/// The most bytes that are merged, and the most unused ones between two of them.
pub const WIDEST: i128 = 64;
const GAP: i128 = 8;

/// Accesses that become one.
pub struct Cluster {
    /// From the first byte of any to the last.
    pub bytes: Bytes,
    /// Where each starts, and what it loads or stores.
    pub members: Vec<(i128, Value)>,
    is_store: bool,
    /// The members' positions in the block.
    positions: Vec<usize>,
    is_open: bool,
}

pub fn merge_neighbours(program: &mut Program) {
    if !(0..program.buffers.len()).any(|buffer| has_narrow_scalars(program, buffer)) {
        return;
    }
    rewrite_plain_loops(program, |program, mut it, span, block| {
        for (at, text) in merge(program, &mut it.body, &[]) {
            note(&mut it, at, text);
        }
        block.push(Kind::For(it).at(span));
    });
}

/// `aligned` are addresses at which a word is known to start. Returns notes on what it did.
pub fn merge(program: &mut Program, block: &mut Block, aligned: &[Poly]) -> Vec<(Span, String)> {
    let mut notes = Vec::new();
    for inner in block
        .iter_mut()
        .flat_map(|statement| statement.kind.blocks_mut())
    {
        notes.extend(merge(program, inner, aligned));
    }
    let mut clusters = clusters(program, block);
    clusters.retain(|it| {
        it.members.len() > 1 || program.values[it.members[0].1].ty.as_scalar().is_none()
    });
    let cluster_at: HashMap<_, _> = clusters
        .iter()
        .flat_map(|it| it.positions.iter().map(move |position| (*position, it)))
        .collect();
    let mut loaded = Substitution::default();
    for (position, statement) in std::mem::take(block).into_iter().enumerate() {
        let Some(cluster) = cluster_at.get(&position) else {
            block.push(statement);
            continue;
        };
        let (name, span) = (&program.buffers[cluster.bytes.buffer].name, statement.span);
        if cluster.is_store && cluster.positions.last() == Some(&position) {
            Window::over(&mut program.values, cluster, aligned).store(
                &mut program.values,
                block,
                span,
            );
            notes.push((
                span,
                format!("neighbouring bytes of `{name}` are stored together"),
            ));
        } else if !cluster.is_store && cluster.positions[0] == position {
            let parts = Window::over(&mut program.values, cluster, aligned).load(
                &mut program.values,
                block,
                span,
            );
            loaded.extend(parts);
            notes.push((
                span,
                format!("neighbouring bytes of `{name}` are loaded together"),
            ));
        }
    }
    if !loaded.is_empty() {
        program.values.substitute_in(block, &mut loaded);
    }
    notes
}

fn clusters(program: &mut Program, block: &[Statement]) -> Vec<Cluster> {
    let (mut finder, mut locator) = (Finder::default(), Locator::default());
    for statement in block {
        if let Kind::Store(place, _) = &statement.kind {
            finder.written.insert(place.root);
        }
    }
    for (position, statement) in block.iter().enumerate() {
        let (kind, whole) = (&statement.kind, std::slice::from_ref(statement));
        match (
            kind,
            kind.place()
                .and_then(|place| locator.locate(program, place)),
        ) {
            (Kind::Load(value, _), Some(bytes)) => finder.access(bytes, *value, false, position),
            (Kind::Store(_, value), Some(bytes)) => finder.access(bytes, *value, true, position),
            _ => {
                let effects = Effects::of(program, whole);
                let stops = effects.escapes || program.reaches(whole, Kind::is_loop);
                finder.close(|cluster| {
                    let touch = effects.touch(Root::Buffer(cluster.bytes.buffer));
                    let blocks = if cluster.is_store {
                        touch.loads
                    } else {
                        effects.panics
                    };
                    stops || touch.changes() || blocks
                });
            }
        }
    }
    finder.clusters
}

#[derive(Default)]
struct Finder {
    clusters: Vec<Cluster>,
    written: HashSet<Root>,
    /// For each buffer that is written, the base that its latest accesses share, and the bytes stored among them.
    stretches: HashMap<usize, (Poly, Vec<(i128, i128)>)>,
}

impl Finder {
    fn access(&mut self, bytes: Bytes, value: Value, is_store: bool, position: usize) {
        if self.written.contains(&Root::Buffer(bytes.buffer)) {
            self.keep_order(&bytes, is_store);
        }
        if !bytes.is_narrow || !(1..=WIDEST).contains(&(bytes.end - bytes.start)) {
            return;
        }
        let is_near = |it: &&mut Cluster| {
            let Bytes {
                buffer,
                base,
                start,
                end,
                ..
            } = &it.bytes;
            it.is_open
                && (it.is_store, *buffer, base) == (is_store, bytes.buffer, &bytes.base)
                && (bytes.start - end).max(start - bytes.end) <= GAP
                && bytes.end.max(*end) - bytes.start.min(*start) <= WIDEST
        };
        let member = (bytes.start, value);
        match self.clusters.iter_mut().find(is_near) {
            Some(it) => {
                (it.bytes.start, it.bytes.end) =
                    (it.bytes.start.min(bytes.start), it.bytes.end.max(bytes.end));
                it.members.push(member);
                it.positions.push(position);
            }
            None => {
                let (members, positions) = (vec![member], vec![position]);
                self.clusters.push(Cluster {
                    bytes,
                    members,
                    is_store,
                    positions,
                    is_open: true,
                });
            }
        }
    }

    /// An access may pass those of its stretch, as it touches nothing that they store. Any other starts a new one.
    fn keep_order(&mut self, bytes: &Bytes, is_store: bool) {
        let is_apart = |(start, end): &(i128, i128)| *end <= bytes.start || bytes.end <= *start;
        let stretch = self.stretches.get(&bytes.buffer);
        if !stretch.is_some_and(|(base, stored)| *base == bytes.base && stored.iter().all(is_apart))
        {
            self.close(|it| it.bytes.buffer == bytes.buffer);
            self.stretches.remove(&bytes.buffer);
        }
        let (_, stored) = self
            .stretches
            .entry(bytes.buffer)
            .or_insert_with(|| (bytes.base.clone(), Vec::new()));
        stored.extend(is_store.then_some((bytes.start, bytes.end)));
    }

    fn close(&mut self, test: impl Fn(&Cluster) -> bool) {
        self.clusters
            .iter_mut()
            .for_each(|it| it.is_open &= !test(it));
    }
}
