//! Checks what may stand inside parallel loops, once they are parallel.

use super::ensure;
use crate::ir::{For, Kind, Level, Statement};

/// `around` are the parallel loops that hold the block, the outermost first.
pub fn verify<'a>(block: &'a [Statement], around: &mut Vec<&'a For>) -> Result<(), String> {
    for Statement { kind, span } in block {
        own(kind, around).map_err(|fault| format!("{fault} (line {})", span.line()))?;
        let depth = around.len();
        if let Kind::For(nest) = kind {
            around.extend(nest.parallel.as_ref().map(|_| nest));
        }
        kind.blocks()
            .into_iter()
            .try_for_each(|inner| verify(inner, around))?;
        around.truncate(depth);
    }
    Ok(())
}

fn own(kind: &Kind, around: &[&For]) -> Result<(), String> {
    let innermost = around.last().and_then(|nest| nest.level());
    match kind {
        Kind::For(nest) => match nest.level() {
            Some(Level::Threads) => ensure(
                innermost == Some(Level::Groups),
                "a loop over threads stands outside a group's own code",
            ),
            Some(Level::Invocations | Level::Groups) => {
                ensure(around.is_empty(), "a parallel loop stands in another")
            }
            None => Ok(()),
        },
        Kind::Reduce(total, _) => {
            let mut reductions = around.iter().flat_map(|nest| nest.reductions());
            ensure(
                reductions.any(|reduction| reduction.total == *total),
                "no loop around here has this reduction",
            )
        }
        Kind::Break(label) => ensure(
            around.iter().all(|nest| nest.label != *label),
            "an iteration ends its parallel loop",
        ),
        Kind::Return(Some(_))
        | Kind::Allocate(..)
        | Kind::Require(..)
        | Kind::Launch(_)
        | Kind::Fetch(_) => ensure(
            around.is_empty(),
            "a statement of the host's stands in a parallel loop",
        ),
        _ => Ok(()),
    }
}
