//! Makes a failing program smaller for as long as it fails in the same way.
//!
//! A build costs far more than a kernel in it, so edits are tried many at a time: first each alone, then those that
//! worked on top of each other.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::tree::{Node, Role};

const EDITS_IN_A_BATCH: usize = 12;

/// Puts other code in the place of the node with this id.
struct Edit(usize, Node);

/// `fails` says for each of some programs whether it still fails.
pub fn shrink(
    mut program: Node,
    mut fails: impl FnMut(&[Node]) -> Result<Vec<bool>>,
) -> Result<Node> {
    let mut ids = 1..;
    program.for_each(&mut |node| node.id = ids.next().unwrap_or_default());
    let (mut tried, mut has_shrunk) = (HashSet::new(), false);
    loop {
        let edits = untried_edits(&program, &mut tried);
        if edits.is_empty() && !std::mem::take(&mut has_shrunk) {
            return Ok(program);
        } else if edits.is_empty() {
            tried.clear();
            continue;
        }
        let verdicts = fails(&Vec::from_iter(
            edits.iter().map(|edit| apply(&program, edit)),
        ))?;
        let mut stacked: Vec<Node> = Vec::new();
        for (edit, _) in edits.iter().zip(verdicts).filter(|(_, fails)| *fails) {
            stacked.push(apply(stacked.last().unwrap_or(&program), edit));
        }
        if let Some(on_top) = stacked.get(1..) {
            let best = fails(on_top)?
                .iter()
                .rposition(|fails| *fails)
                .map_or(0, |position| position + 1);
            (program, has_shrunk) = (stacked.swap_remove(best), true);
        }
    }
}

/// Edits of nodes that do not hold one another, the largest first.
fn untried_edits(program: &Node, tried: &mut HashSet<(usize, String)>) -> Vec<Edit> {
    let mut nodes = program.all();
    nodes.sort_by_cached_key(|node| {
        (
            node.role != Role::Statement,
            Reverse(node.to_string().len()),
        )
    });
    let (mut edits, mut covered, declared) = (Vec::new(), HashSet::new(), first_mentions(program));
    let keeps_declarations = |edited: Node| {
        first_mentions(&edited)
            .iter()
            .all(|(name, id)| declared.get(name) == Some(id))
    };
    for node in nodes {
        if edits.len() == EDITS_IN_A_BATCH
            || node.all().iter().any(|inner| covered.contains(&inner.id))
        {
            continue;
        }
        let len = node.to_string().len();
        let mut smaller = replacements(node)
            .into_iter()
            .filter(|other| other.to_string().len() < len)
            .map(|other| Edit(node.id, other));
        let is_new = |edit: &Edit| {
            tried.insert((edit.0, edit.1.to_string())) && keeps_declarations(apply(program, edit))
        };
        if let Some(edit) = smaller.find(is_new) {
            covered.extend(node.all().iter().map(|inner| inner.id));
            edits.push(edit);
        }
    }
    edits
}

fn replacements(node: &Node) -> Vec<Node> {
    let simplest = match &node.role {
        Role::Frame => return Vec::new(),
        Role::Statement => vec![Node::text("")],
        Role::Value(ty) => [1, 0]
            .map(|number| Node::text(ty.filled_with(number)))
            .into(),
    };
    let alike = node
        .all()
        .into_iter()
        .skip(1)
        .filter(|inner| inner.role == node.role)
        .take(4)
        .cloned();
    let bodies = node.children.iter().filter(|child| {
        child
            .children
            .iter()
            .any(|inner| inner.role == Role::Statement)
    });
    simplest
        .into_iter()
        .chain(bodies.filter(|_| node.role == Role::Statement).cloned())
        .chain(alike)
        .collect()
}

fn apply(program: &Node, Edit(id, replacement): &Edit) -> Node {
    let mut program = program.clone();
    program.for_each(&mut |node| {
        if node.id == *id {
            *node = replacement.clone();
        }
    });
    program
}

/// The node in which each generated name, a letter and a number, first appears. An edit that changes one has removed a
/// declaration, and rustc can be spared it.
fn first_mentions(program: &Node) -> HashMap<&str, usize> {
    let is_generated = |word: &&str| {
        word.strip_prefix(|letter: char| letter.is_lowercase() && !"fiu".contains(letter))
            .is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let mut mentions = HashMap::new();
    for node in program.all() {
        for name in node
            .text
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(is_generated)
        {
            mentions.entry(name).or_insert(node.id);
        }
    }
    mentions
}
