//! Merges an iteration's accesses to neighbouring narrow scalars, so that each word is loaded or stored once.
//!
//! ```text
//! r = a[3 * i]; g = a[3 * i + 1]; b = a[3 * i + 2]   =>   w = the two words from byte 3 * i, shifted; r = w & 255; ..
//! ```
//!
//! By itself each byte costs a load, or two atomic operations. Merged, a `[u8; 3]` costs those of at most two words,
//! and a word that is stored whole needs no atomics.
//!
//! The loads of a cluster move up to the first of them, and its stores down to the last. Sound because `clusters` lets
//! none pass a jump or an access that it may depend on, and no load pass a check.

use super::clusters::{self, Cluster};
use super::windows::Window;
use crate::analysis::addresses::has_narrow_buffers;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{Block, Kind, Poly, Program, Substitution, Values};

pub fn merge_neighbours(program: &mut Program) {
    if !has_narrow_buffers(program) {
        return;
    }
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        for (at, text) in merge(program, &mut repeat.body, &[]) {
            note(&mut repeat, at, text);
        }
        block.push(Kind::For(repeat).at(span));
    });
}

/// `aligned` are addresses at which a word is known to start. Returns notes on what it did.
pub fn merge(program: &mut Program, block: &mut Block, aligned: &[Poly]) -> Vec<(Span, String)> {
    let mut notes = Vec::new();
    for statement in block.iter_mut() {
        for inner in statement.kind.blocks_mut() {
            notes.extend(merge(program, inner, aligned));
        }
    }
    let mut clusters = clusters::find(program, block);
    clusters.retain(|cluster| has_several_scalars(&program.values, cluster));
    let mut cluster_at = HashMap::default();
    for cluster in &clusters {
        cluster_at.extend(
            cluster
                .members
                .iter()
                .map(|member| (member.position, cluster)),
        );
    }

    let values = &mut program.values;
    let mut loaded = Substitution::default();
    for (position, statement) in std::mem::take(block).into_iter().enumerate() {
        let Some(cluster) = cluster_at.get(&position) else {
            block.push(statement);
            continue;
        };
        if position != cluster.merged_at() {
            continue;
        }
        let span = statement.span;
        let window = Window::over(values, cluster, aligned);
        let done = if cluster.is_store {
            window.store(values, block, span);
            "stored"
        } else {
            loaded.extend(window.load(values, block, span));
            "loaded"
        };
        let name = &program.buffers[cluster.bytes.buffer].name;
        let text = format!("neighbouring bytes of `{name}` are {done} together");
        notes.push((span, text));
    }
    if !loaded.is_empty() {
        values.substitute_in(block, &mut loaded);
    }
    notes
}

fn has_several_scalars(values: &Values, cluster: &Cluster) -> bool {
    cluster.members.len() > 1 || values[cluster.members[0].value].ty.as_scalar().is_none()
}
