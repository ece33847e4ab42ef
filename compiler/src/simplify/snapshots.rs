//! Lets a loop over a sparse field read its directory itself, and not a copy from before the loop.
//!
//! Condition: one parallel loop alone uses the copy, nothing changes the directory before it, and it activates or
//! deactivates no cell but its own. New blocks do no harm, as they come after those that it goes over.

use std::slice::from_ref;

use crate::ir::{self, Block, Kind, Point, Program, Root, Statement, Step};

pub fn drop_snapshots(program: &mut Program) {
    if program
        .buffers
        .iter()
        .any(|buffer| buffer.snapshot_of.is_some())
    {
        let mut body = std::mem::take(&mut program.body);
        drop_in(program, &mut body);
        program.body = body;
    }
}

fn drop_in(program: &Program, block: &mut Block) {
    block
        .iter_mut()
        .flat_map(|statement| statement.kind.blocks_mut())
        .for_each(|inner| drop_in(program, inner));
    for start in (0..block.len()).rev() {
        let Kind::Allocate(copy, _) = block[start].kind else {
            continue;
        };
        let Some(directory) = program.buffers[copy].snapshot_of else {
            continue;
        };
        let (copy, directory) = (Root::Buffer(copy), Root::Buffer(directory));
        // The loop that fills the copy comes right after its allocation.
        let Some(user) = only_user(program, &block[start + 2..], copy, directory) else {
            continue;
        };
        for inner in block[start + 2 + user].kind.blocks_mut() {
            ir::rewrite(inner, &mut |mut statement, block| {
                if let Some(place) = statement
                    .kind
                    .place_mut()
                    .filter(|place| place.root == copy)
                {
                    let plain =
                        Point::at(&program.values, place).map(|point| Step::Index(point.index));
                    (place.root, place.path[0]) = (directory, plain.unwrap_or(place.path[0]));
                }
                block.push(statement);
            });
        }
        block.drain(start..start + 2);
    }
}

/// The position of the loop that can do without the copy.
fn only_user(program: &Program, later: &[Statement], copy: Root, directory: Root) -> Option<usize> {
    let uses = |statement: &Statement| {
        ir::any(from_ref(statement), |kind| {
            kind.place().is_some_and(|it| it.root == copy)
        })
    };
    let user = later
        .iter()
        .position(uses)
        .filter(|user| !later[user + 1..].iter().any(uses))?;
    let changes =
        |kind: &Kind| matches!(kind, Kind::Atomic { place, .. } if place.root == directory);
    if !later[user].kind.is_parallel() || ir::any(&later[..user], changes) {
        return None;
    }
    let (mut own, mut marks) = (None, Vec::new());
    ir::visit(from_ref(&later[user]), &mut |Statement { kind, .. }| {
        let Some((root, point)) = kind
            .place()
            .and_then(|it| Some((it.root, Point::at(&program.values, it)?)))
        else {
            return;
        };
        if root == copy {
            own = Some(point);
        } else if changes(kind) {
            marks.push(point);
        }
    });
    let Kind::For(it) = &later[user].kind else {
        return None;
    };
    let own = own.filter(|own| own.serial == it.counter)?;
    marks
        .iter()
        .all(|mark| mark.sheet != own.sheet || mark.is_same(&own))
        .then_some(user)
}
