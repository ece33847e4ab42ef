//! What is done to a kernel before it is split into tasks for fragment shaders, and what they cannot do at all.

use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::loops::rewrite_plain_loops;
use crate::ir::{self, Block, For, Kind, Level, Program, Root, Statement, Substitution, Value};
use crate::types::Scalar;

/// Why a kernel has no fragment shaders.
#[derive(Clone, Copy)]
pub struct Refusal {
    pub span: Span,
    /// What a device would have to have.
    pub needs: &'static str,
}

pub fn refusal(program: &Program) -> Option<Refusal> {
    let (mut roots, mut atomics, mut plain) = (Vec::new(), Vec::new(), None);
    ir::visit(&program.body, &mut |Statement { kind, span }| match kind {
        Kind::For(it) if it.level().is_some_and(|level| level != Level::Invocations) => {
            _ = plain.get_or_insert(Refusal {
                span: *span,
                needs: "work groups",
            })
        }
        Kind::Atomic { place, .. } if program.is_directory(place.root) => {
            plain.get_or_insert(Refusal {
                span: *span,
                needs: "atomic operations that change a sparse field",
            });
        }
        Kind::Atomic { previous, .. } => atomics.push((*previous, *span)),
        _ => {}
    });
    if plain.is_some() {
        return plain;
    }
    let oldest = atomics.iter().map(|(previous, _)| *previous).min()?;
    ir::visit(&program.body, &mut |statement| {
        roots.extend(statement.kind.operands())
    });
    let used = program.values.reachable(roots, |value| value < oldest);
    let (_, span) = atomics
        .into_iter()
        .find(|(previous, _)| used.binary_search(previous).is_ok())?;
    Some(Refusal {
        span,
        needs: "the old value of an atomic operation",
    })
}

/// Points are drawn in order, so the last iteration wins by itself, unless the loop may take several rounds.
pub fn drop_elections(program: &mut Program) {
    if program.ballots.is_empty() {
        return;
    }
    let mut settled = HashSet::default();
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if !writes_in_loops(&it) {
            let number = program.values.cast(it.counter, Scalar::U32);
            elect_all(program, &mut it.body, number, &mut settled);
        }
        block.push(Kind::For(it).at(span));
    });
    let is_settled = |kind: &Kind| {
        kind.place()
            .is_some_and(|place| settled.contains(&place.root))
    };
    ir::rewrite(
        &mut program.body,
        &mut |statement, block| match &statement.kind {
            Kind::Allocate(buffer, _) if settled.contains(&Root::Buffer(*buffer)) => {}
            Kind::For(it) if it.parallel.is_some() && ir::any(&it.body, is_settled) => {}
            _ => block.push(statement),
        },
    );
}

fn writes_in_loops(it: &For) -> bool {
    let outer = it.outer_writes();
    let writes = |kind: &Kind| match kind {
        Kind::Store(place, _) => outer.contains(&place.root),
        _ => matches!(kind, Kind::Atomic { .. } | Kind::Print(..)),
    };
    ir::any(&it.body, |kind| {
        kind.is_loop() && ir::any(kind.blocks()[0], writes)
    })
}

fn elect_all(program: &mut Program, body: &mut Block, number: Value, settled: &mut HashSet<Root>) {
    let mut winners = Substitution::default();
    ir::rewrite(body, &mut |statement, block| match &statement.kind {
        Kind::Load(winner, place) if program.ballots.contains(&place.root) => {
            settled.insert(place.root);
            winners.insert(*winner, number);
        }
        _ => block.push(statement),
    });
    if winners.is_empty() {
        return;
    }
    program.values.substitute_in(body, &mut winners);
    ir::rewrite(body, &mut |Statement { kind, span }, block| match kind {
        Kind::If(wins, then, _) if program.values.bits(wins) == Some(1) => block.extend(then),
        _ => block.push(kind.at(span)),
    });
}
