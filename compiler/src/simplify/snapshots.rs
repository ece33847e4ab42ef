//! Lets a loop over a sparse field read its directory itself, and not a copy from before the loop.
//!
//! ```text
//! old = directory; for c { if old.is_active(c) { .. } }   =>   for c { if directory.is_active(c) { .. } }
//! ```
//!
//! Sound if one parallel loop alone uses the copy, nothing changes the directory before it, and it activates or
//! deactivates no cell but its own. New blocks do no harm, as they come after those that it goes over.

use crate::analysis::effects::{self, Effects};
use crate::ir::{self, Block, For, Kind, Point, Program, Root, Statement, Step, Values};

/// The statements that make a snapshot: its allocation, and the loop that fills it.
const MAKING: usize = 2;

#[derive(Clone, Copy)]
struct Snapshot {
    copy: Root,
    directory: Root,
}

pub fn drop_snapshots(program: &mut Program) {
    if program
        .buffers
        .iter()
        .any(|buffer| buffer.snapshot_of.is_some())
    {
        program.with_body(|program, body| drop_in(program, body));
    }
}

fn drop_in(program: &Program, block: &mut Block) {
    for inner in block
        .iter_mut()
        .flat_map(|statement| statement.kind.blocks_mut())
    {
        drop_in(program, inner);
    }
    for start in (0..block.len()).rev() {
        if let Some(snapshot) = Snapshot::allocated_by(program, &block[start].kind)
            && let Some(user) = snapshot.only_user(program, &mut block[start + MAKING..])
            && snapshot.is_needless_in(program, user)
        {
            snapshot.bypass(&program.values, user);
            block.drain(start..start + MAKING);
        }
    }
}

impl Snapshot {
    fn allocated_by(program: &Program, kind: &Kind) -> Option<Snapshot> {
        let Kind::Allocate(copy, _) = *kind else {
            return None;
        };
        Some(Snapshot {
            copy: Root::Buffer(copy),
            directory: Root::Buffer(program.buffers[copy].snapshot_of?),
        })
    }

    /// The one parallel loop that uses the copy, if the directory is still the same when it begins.
    fn only_user<'a>(self, program: &Program, later: &'a mut [Statement]) -> Option<&'a mut For> {
        let uses =
            |statement: &Statement| Effects::of_statement(program, statement).uses(self.copy);
        let user = later.iter().position(uses)?;
        if later[user + 1..].iter().any(uses)
            || Effects::of(program, &later[..user]).changes(self.directory)
        {
            return None;
        }
        match &mut later[user].kind {
            Kind::For(repeat) if repeat.parallel.is_some() => Some(repeat),
            _ => None,
        }
    }

    /// Whether no iteration changes what another looks up in the copy.
    fn is_needless_in(self, program: &Program, user: &For) -> bool {
        let point = |place| Point::at(&program.values, place);
        let mut own = None;
        let mut marked = Vec::new();
        ir::visit(&user.body, &mut |Statement { kind, .. }| {
            let looked_up = effects::read(kind).filter(|place| place.root == self.copy);
            own = looked_up.and_then(point).or(own.take());
            let changed = effects::written(kind).filter(|place| place.root == self.directory);
            marked.extend(changed.and_then(point));
        });
        own.is_some_and(|own: Point| {
            let is_harmless = |cell: &Point| cell.sheet != own.sheet || cell.is_same(&own);
            own.serial == user.counter && marked.iter().all(is_harmless)
        })
    }

    /// The lookups lose their points, by which the dependence test would take them for reads of other iterations' cells.
    fn bypass(self, values: &Values, user: &mut For) {
        ir::edit(&mut user.body, &mut |kind| {
            if let Some(place) = kind.place_mut().filter(|place| place.root == self.copy) {
                if let Some(point) = Point::at(values, place) {
                    place.path[0] = Step::Index(point.index);
                }
                place.root = self.directory;
            }
        });
    }
}
